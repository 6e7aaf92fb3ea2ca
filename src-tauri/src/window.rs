//! The one window. It exists only while it is open, so that the tray alone holds no web view.

use std::path::PathBuf;

use backtrail_engine::Result;
use tauri::{AppHandle, DragDropEvent, Emitter, Manager, WebviewWindow, WebviewWindowBuilder, WindowEvent, command};

use crate::host::{Host, off_thread};
use crate::messages::{AppEvent, Geometry};
use crate::{settings, visits};

pub fn current(app: &AppHandle) -> Option<WebviewWindow> {
    app.get_webview_window("main")
}

/// Apart from the settings, which people keep in version control and would not want rewritten by every resize.
fn geometry_file(host: &Host) -> PathBuf {
    host.engine.context().config_dir().join("window.json")
}

fn saved_geometry(host: &Host) -> Geometry {
    std::fs::read(geometry_file(host)).ok().and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default()
}

pub fn open(app: &AppHandle) -> tauri::Result<()> {
    if let Some(window) = current(app) {
        return window.unminimize().and_then(|()| window.set_focus());
    }
    let (saved, mut config) = (saved_geometry(&app.state()), app.config().app.windows[0].clone());
    let at_least = |size: Option<f64>, least: Option<f64>| size.map(|size| size.max(least.unwrap_or(0.0)));
    config.width = at_least(saved.width, config.min_width).unwrap_or(config.width);
    config.height = at_least(saved.height, config.min_height).unwrap_or(config.height);
    config.maximized = saved.maximized;
    WebviewWindowBuilder::from_config(app, &config)?.build().map(drop)
}

/// From a thread of its own: on Windows, building a window inside an event handler deadlocks.
pub fn open_soon(app: &AppHandle) {
    let app = app.clone();
    std::thread::spawn(move || {
        if let Err(error) = open(&app) {
            eprintln!("Backtrail cannot open its window: {error}");
        }
    });
}

pub fn tell(app: &AppHandle, event: AppEvent) {
    // With no page to hear it, an event is of no use.
    let _ = app.emit("app", event);
}

pub fn on_event(app: &AppHandle, event: &WindowEvent) {
    match event {
        WindowEvent::Focused(true) => {
            app.state::<Host>().watch.review();
            let app = app.clone();
            std::thread::spawn(move || settings::follow_file(&app));
        }
        WindowEvent::DragDrop(DragDropEvent::Over { .. }) => {}
        WindowEvent::DragDrop(event) => {
            let is_over = matches!(event, DragDropEvent::Enter { paths, .. } if !paths.is_empty());
            tell(app, AppEvent::Dragging { is_over });
            if let DragDropEvent::Drop { paths, .. } = event {
                // Dragged text and web addresses arrive here too.
                let paths: Vec<PathBuf> = paths.iter().filter(|path| path.is_absolute()).cloned().collect();
                visits::bring(app, paths, None);
            }
        }
        _ => {}
    }
}

#[command]
pub async fn geometry(app: AppHandle) -> Result<Geometry> {
    off_thread(app, |host| Ok(saved_geometry(host))).await
}

/// The page measures itself, since the window's own size counts its shadows on some desktops and would creep.
#[command]
pub async fn save_geometry(app: AppHandle, window: WebviewWindow, mut geometry: Geometry) -> Result<()> {
    off_thread(app, move |host| {
        geometry.maximized = window.is_maximized().unwrap_or(false);
        if geometry.maximized {
            let saved = saved_geometry(host);
            (geometry.width, geometry.height) = (saved.width, saved.height);
        }
        // A size that is not remembered is no reason to trouble the user.
        let _ = std::fs::create_dir_all(host.engine.context().config_dir())
            .and_then(|()| std::fs::write(geometry_file(host), serde_json::to_vec_pretty(&geometry)?));
        Ok(())
    })
    .await
}
