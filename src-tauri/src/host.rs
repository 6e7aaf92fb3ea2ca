//! The state that the window's calls and the tray share: the engine and its background service.

use backtrail_engine::{Code, Context, Engine, Error, Event, Result, Service};
use tauri::{AppHandle, Manager};

pub struct Host {
    pub engine: Engine,
    pub service: Service,
}

impl Host {
    pub fn start(context: Context, listener: impl Fn(Event) + Send + Sync + 'static) -> Self {
        let engine = Engine::open(context, listener);
        engine.report_upgrade();
        Self {
            service: engine.start_service(),
            engine,
        }
    }
}

/// Runs `work` away from the window's thread, so that no command ever blocks it.
pub async fn off_thread<T: Send + 'static>(
    app: AppHandle,
    work: impl FnOnce(&Host) -> Result<T> + Send + 'static,
) -> Result<T> {
    let finished = tokio::task::spawn_blocking(move || work(&app.state::<Host>())).await;
    finished.map_err(|panic| {
        Error::new(
            Code::Io,
            format!("Backtrail hit a fault of its own ({panic}). Please report it."),
        )
    })?
}
