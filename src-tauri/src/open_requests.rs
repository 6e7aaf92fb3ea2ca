//! Asks the window to show something. The request waits here until the page takes it, as there may be no page yet.

use std::path::PathBuf;

use backtrail_engine::SnapshotRef;
use parking_lot::Mutex;
use tauri::{AppHandle, Manager};

use crate::messages::{AppEvent, OpenRequest};
use crate::window;

#[derive(Default)]
pub struct OpenRequests {
    waiting: Mutex<Option<OpenRequest>>,
    /// The paths that the user last dropped or opened. They stay here because the page may not name a path to search.
    brought: Mutex<Vec<PathBuf>>,
}

pub fn show(app: &AppHandle, request: OpenRequest) {
    *app.state::<OpenRequests>().waiting.lock() = Some(request);
    window::emit(app, AppEvent::OpenRequestWaiting);
    window::open_soon(app);
}

/// Shows the history of these files and folders, starting at `version`. With no paths, only opens the window.
pub fn show_history(app: &AppHandle, paths: Vec<PathBuf>, version: Option<SnapshotRef>) {
    if paths.is_empty() {
        return window::open_soon(app);
    }
    *app.state::<OpenRequests>().brought.lock() = paths;
    show(
        app,
        OpenRequest::History {
            version,
            change: None,
        },
    );
}

/// Opens the review of the change with this id.
pub fn show_change(app: &AppHandle, id: String) {
    show(
        app,
        OpenRequest::History {
            version: None,
            change: Some(id),
        },
    );
}

pub fn take(app: &AppHandle) -> Option<OpenRequest> {
    app.state::<OpenRequests>().waiting.lock().take()
}

pub fn brought_paths(app: &AppHandle) -> Vec<PathBuf> {
    app.state::<OpenRequests>().brought.lock().clone()
}
