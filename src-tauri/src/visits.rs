//! Asking the window to show something. A visit waits here, since the page may not exist yet.

use parking_lot::Mutex;
use std::path::PathBuf;

use backtrail_engine::{Lookup, Result, SnapshotRef};
use tauri::{AppHandle, Manager, State, command};

use crate::host::off_thread;
use crate::messages::{AppEvent, Visit};
use crate::roots::file_dialog;
use crate::window;

#[derive(Default)]
pub struct Visits {
    waiting: Mutex<Option<Visit>>,
    /// The page cannot name a path to search; only the user brings one.
    brought: Mutex<Vec<PathBuf>>,
}

pub fn show(app: &AppHandle, visit: Visit) {
    *app.state::<Visits>().waiting.lock() = Some(visit);
    window::tell(app, AppEvent::VisitWaiting);
    window::open_soon(app);
}

/// Shows the history of these files and folders.
pub fn bring(app: &AppHandle, paths: Vec<PathBuf>, version: Option<SnapshotRef>) {
    if paths.is_empty() {
        return window::open_soon(app);
    }
    *app.state::<Visits>().brought.lock() = paths;
    show(app, Visit::History { version });
}

#[command]
pub fn take_visit(visits: State<'_, Visits>) -> Option<Visit> {
    visits.waiting.lock().take()
}

#[command]
pub async fn look_for_brought(app: AppHandle) -> Result<Vec<Lookup>> {
    let paths = app.state::<Visits>().brought.lock().clone();
    off_thread(app, move |host| host.engine.look_for(&paths).inspect(|_| host.watch.review())).await
}

/// What a drop does, for the keyboard.
#[command]
pub async fn choose_files(app: AppHandle) -> Result<()> {
    let dialog = file_dialog(&app).set_title("Show the history of");
    off_thread(app.clone(), move |host| {
        let chosen = dialog.set_directory(host.engine.context().home()).blocking_pick_files();
        bring(&app, chosen.into_iter().flatten().filter_map(|file| file.into_path().ok()).collect(), None);
        Ok(())
    })
    .await
}
