//! The calls that take a version out of Backtrail: to a place that the user picks, or to the file manager.

use backtrail_engine::{
    AbsPath, Code, Control, Destination, Engine, Error, Offer, Request, RestoreRequest, Result,
    SnapshotRef,
};
use tauri::AppHandle;

use crate::{dialogs, state};

/// The destination comes only from the system's dialog, never from the page.
pub fn plan_elsewhere(
    app: &AppHandle,
    mut request: Request,
    is_one_file: bool,
) -> Result<Option<Offer>> {
    let chosen = if is_one_file
        && let Request::Restore(RestoreRequest { paths, .. }) = &request
        && let [file] = &paths[..]
    {
        dialogs::pick_new_file(app, "Save this version as", file.name()).map(Destination::File)
    } else {
        dialogs::pick_folder(app, "Copy to a folder").map(Destination::Folder)
    };
    let Some(chosen) = chosen else {
        return Ok(None);
    };
    let Some(destination) = request.destination_mut() else {
        return Err(Error::new(
            Code::Usage,
            "This kind of restore can be made only in place.",
        ));
    };
    *destination = chosen;
    state::plans(app)
        .plan_restore(request, Control::Window)
        .map(Some)
}

pub fn reveal(engine: &Engine, snapshot: Option<&SnapshotRef>, path: AbsPath) -> Result<()> {
    let file = match snapshot {
        Some(snapshot) => engine.copy_out(snapshot, &path)?,
        None if engine.stored_versions(&path)?.is_empty() => {
            return Err(Error::new(
                Code::NotFound,
                format!("{path} has no history any more."),
            ));
        }
        None => path,
    };
    // Not every file manager can select a file. Only its folder goes to the system's opener, which would run some files.
    let open_folder = |_| match file.to_path().parent().filter(|folder| folder.is_dir()) {
        Some(folder) => open::that_detached(folder),
        None => Err(std::io::ErrorKind::NotFound.into()),
    };
    tauri_plugin_opener::reveal_item_in_dir(file.to_path())
        .or_else(open_folder)
        .map_err(|error| {
            Error::new(
                Code::Io,
                format!("Cannot open a file manager ({error}). The file is {file}."),
            )
        })
}
