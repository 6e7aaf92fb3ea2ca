//! The calls that change where Backtrail looks. The page cannot name a folder to add: the user picks it.

use std::path::PathBuf;

use backtrail_engine::{AbsPath, Lookup, Result};
use tauri::{AppHandle, Manager};

use crate::host::Host;
use crate::state::engine;
use crate::{dialogs, open_requests};

/// Makes the background service read the settings and the index again, and watch the folders that they now name.
pub fn update_watches(app: &AppHandle) {
    app.state::<Host>().service.review();
}

/// Starts a search of every root in the background.
pub fn search(app: &AppHandle) {
    app.state::<Host>().service.search();
}

pub fn is_searching(app: &AppHandle) -> bool {
    app.state::<Host>().service.is_searching()
}

pub fn begin(app: &AppHandle) -> Result<()> {
    if engine(app).add_home_at_first_start()? {
        search(app);
    }
    Ok(())
}

pub fn add_roots(app: &AppHandle, folders: &[PathBuf]) -> Result<()> {
    if folders.is_empty() {
        return Ok(());
    }
    let added = folders
        .iter()
        .try_for_each(|folder| engine(app).add_root(folder));
    // The folders before one that failed have been added, so they are searched in any case.
    search(app);
    added
}

pub fn remove_root(app: &AppHandle, root: &AbsPath) -> Result<()> {
    engine(app)
        .remove_root(&root.to_path())
        .inspect(|()| update_watches(app))
}

pub fn choose_store(app: &AppHandle) -> Result<()> {
    let Some(folder) = dialogs::pick_folder(app, "Choose a tool's data folder") else {
        return Ok(());
    };
    engine(app)
        .add_store(&folder)
        .inspect(|()| update_watches(app))
}

pub fn remove_store(app: &AppHandle, place: &AbsPath) -> Result<()> {
    engine(app)
        .remove_store(&place.to_path())
        .inspect(|()| update_watches(app))
}

pub fn locate(app: &AppHandle, project: &AbsPath) -> Result<Option<AbsPath>> {
    let Some(folder) = dialogs::pick_folder(app, "Choose where the project is now") else {
        return Ok(None);
    };
    engine(app)
        .relink(&project.to_path(), &folder)
        .inspect(|_| update_watches(app))
        .map(Some)
}

pub fn look_for_brought(app: &AppHandle) -> Result<Vec<Lookup>> {
    engine(app)
        .look_for(&open_requests::brought_paths(app))
        .inspect(|_| update_watches(app))
}
