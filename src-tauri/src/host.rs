//! What the commands share.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

use backtrail_engine::{Code, Context, Engine, Error, Plan, Preview, Report, Request, Result, Watch};
use tauri::{AppHandle, Emitter, Manager};

const PLANS_KEPT: usize = 4;

pub struct Host {
    pub engine: Engine,
    pub watch: Watch,
    /// The page holds only a plan's id, so what is applied is what the engine itself worked out.
    plans: Mutex<VecDeque<Arc<(Request, Plan)>>>,
    restoring: Mutex<()>,
}

impl Host {
    pub fn start(context: Context, app: AppHandle) -> Self {
        // With no page to hear it, an event is of no use.
        let engine = Engine::open(context, move |event| drop(app.emit("engine", event)));
        Self { watch: engine.watch(), engine, plans: Mutex::default(), restoring: Mutex::default() }
    }

    pub fn plan(&self, request: Request) -> Result<Preview> {
        let plan = self.engine.plan(&request)?;
        let preview = plan.preview().clone();
        let mut plans = self.plans.lock().unwrap_or_else(PoisonError::into_inner);
        plans.push_front(Arc::new((request, plan)));
        plans.truncate(PLANS_KEPT);
        Ok(preview)
    }

    fn planned(&self, id: &str) -> Result<Arc<(Request, Plan)>> {
        let plans = self.plans.lock().unwrap_or_else(PoisonError::into_inner);
        let found = plans.iter().find(|planned| planned.1.preview().plan == id);
        found.cloned().ok_or_else(|| Error::new(Code::NotFound, "That plan has expired. Start the restore again."))
    }

    pub fn request_of(&self, plan: &str) -> Result<Request> {
        Ok(self.planned(plan)?.0.clone())
    }

    pub fn apply(&self, plan: &str) -> Result<Report> {
        let _running = self.restoring.lock();
        self.engine.apply(&self.planned(plan)?.1)
    }

    /// Closing the window must not interrupt a restore.
    pub fn wait_for_restore(&self) {
        drop(self.restoring.lock());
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
