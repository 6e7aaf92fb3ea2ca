//! Opens the one window and remembers its size. It exists only while it is open, so the tray alone holds no web view.

use std::path::PathBuf;

use tauri::{AppHandle, Emitter, Manager, WebviewWindow, WebviewWindowBuilder};

use crate::messages::{AppEvent, Geometry};
use crate::state;

pub fn current(app: &AppHandle) -> Option<WebviewWindow> {
    app.get_webview_window("main")
}

/// Opens the window, or brings it to the front if it is open already.
pub fn open(app: &AppHandle) -> tauri::Result<()> {
    if let Some(window) = current(app) {
        return window.unminimize().and_then(|()| window.set_focus());
    }
    let saved = saved_geometry(app);
    let mut config = app.config().app.windows[0].clone();
    let at_least =
        |size: Option<f64>, least: Option<f64>| size.map(|size| size.max(least.unwrap_or(0.0)));
    config.width = at_least(saved.width, config.min_width).unwrap_or(config.width);
    config.height = at_least(saved.height, config.min_height).unwrap_or(config.height);
    config.maximized = saved.maximized;
    WebviewWindowBuilder::from_config(app, &config)?
        .build()
        .map(drop)
}

/// Opens the window from a new thread, because on Windows building a window inside an event handler deadlocks.
pub fn open_soon(app: &AppHandle) {
    let app = app.clone();
    std::thread::spawn(move || {
        if let Err(error) = open(&app) {
            eprintln!("Backtrail cannot open its window: {error}");
        }
    });
}

/// Sends an event to the page. If there is no page, the event is dropped.
pub fn emit(app: &AppHandle, event: AppEvent) {
    let _ = app.emit("app", event);
}

/// The size has its own file, because people keep their settings in version control and a resize must not change them.
fn geometry_file(app: &AppHandle) -> PathBuf {
    state::engine(app)
        .context()
        .config_dir()
        .join("window.json")
}

pub fn saved_geometry(app: &AppHandle) -> Geometry {
    std::fs::read(geometry_file(app))
        .ok()
        .and_then(|json| serde_json::from_slice(&json).ok())
        .unwrap_or_default()
}

/// The page measures itself, because on some desktops the window's size includes its shadows and would grow each time.
pub fn save_geometry(app: &AppHandle, mut geometry: Geometry) {
    geometry.maximized = current(app).is_some_and(|window| window.is_maximized().unwrap_or(false));
    if geometry.maximized {
        let saved = saved_geometry(app);
        geometry.width = saved.width;
        geometry.height = saved.height;
    }
    // A size that is not remembered is no reason to trouble the user.
    let _ = std::fs::create_dir_all(state::engine(app).context().config_dir())
        .and_then(|()| std::fs::write(geometry_file(app), serde_json::to_vec_pretty(&geometry)?));
}
