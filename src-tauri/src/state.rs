//! Gives the window and the tray the one engine and the one store of plans that they share.

use backtrail_engine::{Engine, PlanStore};
use tauri::{AppHandle, Manager};

/// Call once, before the window or the tray starts.
pub fn share(app: &AppHandle, engine: Engine) {
    app.manage(PlanStore::new(engine.clone()));
    app.manage(engine);
}

pub fn engine(app: &AppHandle) -> &Engine {
    app.state::<Engine>().inner()
}

pub fn plans(app: &AppHandle) -> &PlanStore {
    app.state::<PlanStore>().inner()
}
