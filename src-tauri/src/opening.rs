//! Commands that hand a version to another program.

use backtrail_engine::{AbsPath, Code, Error, Result, SnapshotRef};
use tauri::{AppHandle, command};

use crate::host::off_thread;

#[command]
pub async fn open_in_editor(app: AppHandle, snapshot: SnapshotRef, path: AbsPath) -> Result<()> {
    off_thread(app, move |host| host.engine.open_in_editor(&snapshot, &path)).await
}

#[command]
pub async fn open_in_diff_tool(
    app: AppHandle,
    path: AbsPath,
    old: Option<SnapshotRef>,
    new: Option<SnapshotRef>,
) -> Result<()> {
    off_thread(app, move |host| host.engine.open_in_diff_tool(&path, old.as_ref(), new.as_ref())).await
}

/// A copy of that snapshot's version; with no snapshot, the file on disk.
#[command]
pub async fn reveal(app: AppHandle, snapshot: Option<SnapshotRef>, path: AbsPath) -> Result<()> {
    off_thread(app, move |host| {
        let file = match snapshot {
            Some(snapshot) => host.engine.copy_out(&snapshot, &path)?,
            None if host.engine.versions(&path)?.is_empty() => {
                return Err(Error::new(Code::NotFound, format!("{path} has no history any more.")));
            }
            None => path,
        };
        // Only a folder goes to the system's opener, which would run some files.
        let open_folder = |_| match file.to_path().parent().filter(|folder| folder.is_dir()) {
            Some(folder) => open::that_detached(folder),
            None => Err(std::io::ErrorKind::NotFound.into()),
        };
        tauri_plugin_opener::reveal_item_in_dir(file.to_path())
            .or_else(open_folder)
            .map_err(|error| Error::new(Code::Io, format!("Cannot open a file manager ({error}). The file is {file}.")))
    })
    .await
}
