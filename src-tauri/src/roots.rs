//! Commands that change where Backtrail looks. The page cannot name a folder to add; the user picks it.

use std::path::PathBuf;

use backtrail_engine::{AbsPath, Result};
use tauri::{AppHandle, State, Wry, command};
use tauri_plugin_dialog::{DialogExt, FileDialogBuilder};

use crate::host::{Host, off_thread};
use crate::window;

pub fn file_dialog(app: &AppHandle) -> FileDialogBuilder<Wry> {
    let dialog = app.dialog().file();
    match window::current(app) {
        Some(window) => dialog.set_parent(&window),
        None => dialog,
    }
}

pub fn pick_folder(dialog: FileDialogBuilder<Wry>, title: &str, host: &Host) -> Option<PathBuf> {
    dialog.set_title(title).set_directory(host.engine.context().home()).blocking_pick_folder()?.into_path().ok()
}

#[command]
pub async fn choose_store(app: AppHandle) -> Result<()> {
    let dialog = file_dialog(&app);
    off_thread(app, |host| {
        let chosen = pick_folder(dialog, "Choose a tool's data folder", host);
        chosen.map_or(Ok(()), |folder| host.engine.add_store(&folder).map(|()| host.watch.review()))
    })
    .await
}

#[command]
pub async fn remove_store(app: AppHandle, place: AbsPath) -> Result<()> {
    off_thread(app, move |host| host.engine.remove_store(&place.to_path()).map(|()| host.watch.review())).await
}

/// Asks where a project has moved to, and returns that. `None` if the user closed the dialog.
#[command]
pub async fn locate(app: AppHandle, project: AbsPath) -> Result<Option<AbsPath>> {
    let dialog = file_dialog(&app);
    off_thread(app, move |host| {
        let chosen = pick_folder(dialog, "Choose where the project is now", host);
        chosen
            .map(|folder| host.engine.relink(&project.to_path(), &folder).inspect(|_| host.watch.review()))
            .transpose()
    })
    .await
}

#[command]
pub async fn add_home(app: AppHandle) -> Result<()> {
    off_thread(app, |host| host.engine.add_root(host.engine.context().home()).map(|()| host.watch.search())).await
}

#[command]
pub async fn choose_roots(app: AppHandle) -> Result<()> {
    let dialog = file_dialog(&app).set_title("Choose folders to search");
    off_thread(app, |host| {
        let chosen = dialog.set_directory(host.engine.context().home()).blocking_pick_folders();
        let Some(chosen) = chosen else { return Ok(()) };
        let mut folders = chosen.into_iter().filter_map(|folder| folder.into_path().ok());
        let added = folders.try_for_each(|folder| host.engine.add_root(&folder));
        host.watch.search();
        added
    })
    .await
}

#[command]
pub async fn remove_root(app: AppHandle, root: AbsPath) -> Result<()> {
    off_thread(app, move |host| host.engine.remove_root(&root.to_path()).map(|()| host.watch.review())).await
}

#[command]
pub fn search_again(host: State<'_, Host>) {
    host.watch.search();
}

#[command]
pub fn is_searching(host: State<'_, Host>) -> bool {
    host.watch.is_searching()
}
