//! Commands that plan and apply. A destination comes only from the system's own dialog, never from the page.

use std::collections::HashMap;

use backtrail_engine::{
    AbsPath, Choice, DatabaseRequest, Destination, Filter, HunkRequest, LoggedRestore, Preview, Report, Request,
    RestoreRequest, Result, RevertRequest, SnapshotRef, TableScope, TimeRequest, UndoState,
};
use jiff::Timestamp;
use tauri::{AppHandle, command};

use crate::host::off_thread;
use crate::roots::{file_dialog, pick_folder};

/// `None` if the user closed the dialog that asks where to.
#[command]
pub async fn plan_restore(
    app: AppHandle,
    snapshot: SnapshotRef,
    paths: Vec<AbsPath>,
    elsewhere: bool,
    one_file: bool,
    purge: bool,
    shown: Option<String>,
) -> Result<Option<Preview>> {
    let dialog = file_dialog(&app);
    off_thread(app, move |host| {
        let dialog = dialog.set_directory(host.engine.context().home());
        let destination = match &paths[..] {
            _ if !elsewhere => Some(Destination::InPlace),
            [file] if one_file => {
                let chosen = dialog.set_title("Save this version as").set_file_name(file.name()).blocking_save_file();
                chosen.and_then(|file| file.into_path().ok()).map(Destination::File)
            }
            _ => pick_folder(dialog, "Restore into", host).map(Destination::Folder),
        };
        let plan = |destination| {
            let mut request = RestoreRequest::new(snapshot);
            (request.paths, request.destination, request.purge, request.shown) = (paths, destination, purge, shown);
            host.plan(Request::Restore(request))
        };
        destination.map(plan).transpose()
    })
    .await
}

/// With no time, the last that is known of each file. `None` if the user closed the dialog that asks where to.
#[command]
pub async fn plan_at(
    app: AppHandle,
    paths: Vec<AbsPath>,
    time: Option<Timestamp>,
    elsewhere: bool,
) -> Result<Option<Preview>> {
    let dialog = file_dialog(&app);
    off_thread(app, move |host| {
        let mut request = TimeRequest::new(paths, time);
        if elsewhere {
            let Some(folder) = pick_folder(dialog, "Restore into", host) else { return Ok(None) };
            request.destination = Destination::Folder(folder);
        }
        host.plan(Request::At(request)).map(Some)
    })
    .await
}

#[command]
pub async fn plan_before_prompt(app: AppHandle, snapshot: SnapshotRef) -> Result<Preview> {
    off_thread(app, move |host| host.plan(Request::BeforePrompt { snapshot, purge: false })).await
}

#[command]
pub async fn plan_hunk(
    app: AppHandle,
    snapshot: SnapshotRef,
    path: AbsPath,
    lines: [usize; 4],
    shown: String,
) -> Result<Preview> {
    off_thread(app, move |host| host.plan(Request::Hunk(HunkRequest::new(snapshot, path, lines, shown)))).await
}

#[command]
pub async fn plan_revert(
    app: AppHandle,
    snapshot: SnapshotRef,
    paths: Vec<AbsPath>,
    prompt: bool,
    choices: HashMap<String, Choice>,
) -> Result<Preview> {
    let mut request = RevertRequest::new(snapshot);
    (request.paths, request.prompt, request.choices) = (paths, prompt, choices);
    off_thread(app, |host| host.plan(Request::Revert(request))).await
}

#[command]
pub async fn plan_tables(app: AppHandle, snapshot: SnapshotRef, path: AbsPath, scope: TableScope) -> Result<Preview> {
    let mut request = DatabaseRequest::new(snapshot, path);
    request.scope = scope;
    off_thread(app, |host| host.plan(Request::Database(request))).await
}

#[command]
pub async fn plan_undelete(app: AppHandle, filter: Filter) -> Result<Preview> {
    off_thread(app, move |host| host.plan(Request::Undelete(filter))).await
}

#[command]
pub async fn plan_reverse(app: AppHandle, restore: i64) -> Result<Preview> {
    off_thread(app, move |host| host.plan(Request::Reverse(restore))).await
}

#[command]
pub async fn plan_finish(app: AppHandle, restore: i64) -> Result<Preview> {
    off_thread(app, move |host| host.plan(Request::Finish(restore))).await
}

/// The same request against the disk as it is now, with the purge turned on or off if `purge` says so.
#[command]
pub async fn plan_again(app: AppHandle, plan: String, purge: Option<bool>) -> Result<Preview> {
    off_thread(app, move |host| {
        let mut request = host.request_of(&plan)?;
        if let Some(purge) = purge {
            request.set_purge(purge);
        }
        host.plan(request)
    })
    .await
}

#[command]
pub async fn apply(app: AppHandle, plan: String) -> Result<Report> {
    off_thread(app, move |host| host.apply(&plan)).await
}

#[command]
pub async fn undo_state(app: AppHandle, project: Option<AbsPath>) -> Result<UndoState> {
    off_thread(app, move |host| host.engine.undo_state(project.as_ref())).await
}

#[command]
pub async fn restores(app: AppHandle) -> Result<Vec<LoggedRestore>> {
    off_thread(app, |host| host.engine.restores()).await
}
