//! The system's file dialogs. Each blocks until it is closed, and returns nothing if the user cancels.

use std::path::PathBuf;

use tauri::{AppHandle, Wry};
use tauri_plugin_dialog::{DialogExt, FileDialogBuilder, FilePath};

use crate::{state, window};

fn dialog(app: &AppHandle, title: &str) -> FileDialogBuilder<Wry> {
    let dialog = app
        .dialog()
        .file()
        .set_title(title)
        .set_directory(state::engine(app).context().home());
    match window::current(app) {
        Some(window) => dialog.set_parent(&window),
        None => dialog,
    }
}

fn local_paths(chosen: Option<Vec<FilePath>>) -> Vec<PathBuf> {
    chosen
        .into_iter()
        .flatten()
        .filter_map(|path| path.into_path().ok())
        .collect()
}

pub fn pick_folder(app: &AppHandle, title: &str) -> Option<PathBuf> {
    dialog(app, title).blocking_pick_folder()?.into_path().ok()
}

pub fn pick_folders(app: &AppHandle, title: &str) -> Vec<PathBuf> {
    local_paths(dialog(app, title).blocking_pick_folders())
}

pub fn pick_files(app: &AppHandle, title: &str) -> Vec<PathBuf> {
    local_paths(dialog(app, title).blocking_pick_files())
}

pub fn pick_new_file(
    app: &AppHandle,
    title: &str,
    suggested_name: impl Into<String>,
) -> Option<PathBuf> {
    dialog(app, title)
        .set_file_name(suggested_name)
        .blocking_save_file()?
        .into_path()
        .ok()
}
