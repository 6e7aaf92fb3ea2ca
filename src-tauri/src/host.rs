//! The state that the window's commands and the tray share: the engine, its background service, and recent plans.

use std::collections::VecDeque;
use std::sync::Arc;

use backtrail_engine::{
    Code, Context, Engine, Error, Event, Limits, Plan, Preview, PrunePlan, Report, Request, Result, Service,
};
use tauri::{AppHandle, Emitter, Manager};

use crate::tray;
use parking_lot::Mutex;

const PLANS_KEPT: usize = 4;

pub struct Host {
    pub engine: Engine,
    pub watch: Service,
    /// The page holds only a plan's id, so what is applied is what the engine itself worked out.
    plans: Mutex<VecDeque<Arc<(Request, Plan)>>>,
    prune_plan: Mutex<Option<PrunePlan>>,
    last_applied: Mutex<Option<i64>>,
    writing: Mutex<()>,
}

impl Host {
    pub fn start(context: Context, app: AppHandle) -> Self {
        let engine = Engine::open(context, move |event| {
            if !matches!(event, Event::Progress(_)) {
                tray::redraw_soon(&app);
            }
            if let Event::FilesLost { project, files, .. } = &event {
                tray::tell_of_loss(&app, project, *files);
            }
            // If no window is open, the event is dropped.
            let _ = app.emit("engine", event);
        });
        Self {
            watch: engine.start_service(),
            engine,
            plans: Mutex::default(),
            prune_plan: Mutex::default(),
            last_applied: Mutex::default(),
            writing: Mutex::default(),
        }
    }

    pub fn plan(&self, request: Request) -> Result<Preview> {
        let plan = self.engine.plan(&request)?;
        let preview = plan.preview().clone();
        let mut plans = self.plans.lock();
        plans.push_front(Arc::new((request, plan)));
        plans.truncate(PLANS_KEPT);
        Ok(preview)
    }

    fn planned(&self, id: &str) -> Result<Arc<(Request, Plan)>> {
        let plans = self.plans.lock();
        let found = plans.iter().find(|planned| planned.1.preview().plan == id);
        found.cloned().ok_or_else(|| Error::new(Code::NotFound, "That plan has expired. Start the restore again."))
    }

    pub fn request_of(&self, plan: &str) -> Result<Request> {
        Ok(self.planned(plan)?.0.clone())
    }

    pub fn apply(&self, plan: &str) -> Result<Report> {
        let planned = self.planned(plan)?;
        self.uninterrupted(|engine| {
            engine.apply(&planned.1).inspect(|report| *self.last_applied.lock() = report.restore)
        })
    }

    /// Whether the restore with this number is the last that this app made. Waits for a running one.
    pub fn last_applied(&self, restore: i64) -> bool {
        self.uninterrupted(|_| *self.last_applied.lock() == Some(restore))
    }

    pub fn plan_prune(&self, limits: Limits) -> Result<PrunePlan> {
        self.engine.plan_prune(limits).inspect(|plan| *self.prune_plan.lock() = Some(plan.clone()))
    }

    pub fn planned_prune(&self, id: &str) -> Result<PrunePlan> {
        let found = self.prune_plan.lock().clone().filter(|planned| planned.plan == id);
        found.ok_or_else(|| Error::new(Code::NotFound, "That plan has expired. Review it again."))
    }

    /// Runs work that writes to the disk or the vault. Quitting waits until it has finished.
    pub fn uninterrupted<T>(&self, work: impl FnOnce(&Engine) -> T) -> T {
        let _writing = self.writing.lock();
        work(&self.engine)
    }
}

/// Runs `work` away from the window's thread, so that no command ever blocks it.
pub async fn off_thread<T: Send + 'static>(
    app: AppHandle,
    work: impl FnOnce(&Host) -> Result<T> + Send + 'static,
) -> Result<T> {
    let finished = tokio::task::spawn_blocking(move || work(&app.state::<Host>())).await;
    finished.map_err(|panic| {
        Error::new(Code::Io, format!("Backtrail hit a fault of its own ({panic}). Please report it."))
    })?
}
