//! Handles Tauri's events: for the window, for its page, and for the app as a whole.

use backtrail_engine::PlanStore;
use tauri::webview::PageLoadEvent;
use tauri::{AppHandle, DragDropEvent, Manager, RunEvent, WindowEvent};

use crate::messages::AppEvent;
use crate::{calls, open_requests, settings, state, tray, window};

pub fn on_window_event(app: &AppHandle, event: &WindowEvent) {
    match event {
        // The user may have edited the settings while they were elsewhere.
        WindowEvent::Focused(true) => {
            calls::folders::update_watches(app);
            let app = app.clone();
            std::thread::spawn(move || settings::sync_start_at_login(&app));
        }
        WindowEvent::DragDrop(DragDropEvent::Over { .. }) => {}
        WindowEvent::DragDrop(event) => {
            let is_over = matches!(event, DragDropEvent::Enter { paths, .. } if !paths.is_empty());
            window::emit(app, AppEvent::Dragging { is_over });
            if let DragDropEvent::Drop { paths, .. } = event {
                // Dragged text and web addresses arrive here too.
                let paths = paths
                    .iter()
                    .filter(|path| path.is_absolute())
                    .cloned()
                    .collect();
                open_requests::show_history(app, paths, None);
            }
        }
        _ => {}
    }
}

pub fn on_page_load(app: &AppHandle, event: PageLoadEvent) {
    if event == PageLoadEvent::Started {
        calls::search::restart_numbering();
        state::plans(app).start_new_window();
    }
}

pub fn on_app_event(app: &AppHandle, event: RunEvent) {
    match event {
        // An exit with no code means that the last window has closed.
        RunEvent::ExitRequested {
            code: None, api, ..
        } if tray::is_showing(app) => api.prevent_exit(),
        RunEvent::Exit if let Some(plans) = app.try_state::<PlanStore>() => plans.wait_for_writes(),
        #[cfg(target_os = "macos")]
        RunEvent::Opened { urls } => open_requests::show_history(
            app,
            urls.iter()
                .filter_map(|url| url.to_file_path().ok())
                .collect(),
            None,
        ),
        #[cfg(target_os = "macos")]
        RunEvent::Reopen { .. } => window::open_soon(app),
        _ => {}
    }
}
