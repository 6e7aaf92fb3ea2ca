//! What a click in the tray does. It writes only if the disk is as the item said; otherwise the window shows why.

use backtrail_engine::{
    AbsPath, CheckpointRequest, Code, Filter, Preview, Request, RestoreRequest, Result, SnapshotRef,
};
use tauri::{AppHandle, Manager};
use tauri_plugin_notification::NotificationExt;

use super::visible;
use crate::host::Host;
use crate::messages::Visit;
use crate::{visits, window};

#[derive(Clone, PartialEq)]
pub enum Click {
    /// `disk` names the file as it was when the item was drawn.
    Restore {
        snapshot: SnapshotRef,
        path: AbsPath,
        disk: String,
    },
    Plan(Vec<(SnapshotRef, AbsPath)>),
    Undelete(Vec<AbsPath>),
    BringBack(AbsPath),
    Checkpoint(AbsPath),
    Undo(i64),
    History(AbsPath),
    Open,
    Quit,
}

impl Click {
    pub fn carry_out(self, app: &AppHandle) {
        let mut done = Ok(());
        match self {
            Self::Restore { snapshot, path, disk } => done = restore(app, snapshot, path, disk),
            Self::Undo(number) => done = undo(app, number),
            Self::Plan(files) => done = show_plan(app, Request::Files(files)),
            Self::Undelete(paths) => {
                let filter = Filter { paths: Some(paths), ..Filter::default() };
                done = show_plan(app, Request::Undelete(filter));
            }
            Self::BringBack(project) => done = show_plan(app, Request::BringBack(project)),
            Self::Checkpoint(project) => done = checkpoint(app, project),
            Self::History(path) => visits::bring(app, vec![path.to_path()], None),
            Self::Open => window::open_soon(app),
            Self::Quit => app.exit(0),
        }
        if let Err(failure) = done {
            visits::show(app, Visit::Failure { failure });
        }
    }
}

/// Names go in the title, because some desktops read a notification's body as markup.
fn notify(app: &AppHandle, title: &str, advice: &str) {
    // The menu and the window say the same to whoever has notifications off.
    let _ = app.notification().builder().title(visible(title)).body(advice).show();
}

pub fn tell_of_loss(app: &AppHandle, project: &AbsPath, files: usize) {
    let advice = "They are saved. Bring them back from the tray menu or the window.";
    notify(app, &format!("{files} files were deleted from {}", project.name()), advice);
}

fn checkpoint(app: &AppHandle, project: AbsPath) -> Result<()> {
    let title = format!("Saved a checkpoint of {}", project.name());
    let report = app.state::<Host>().engine.checkpoint(&CheckpointRequest::new(project))?;
    let left = "Some files could not be saved. The project's coverage names them.";
    notify(app, &title, if report.skipped.is_empty() { "It is on the timeline." } else { left });
    Ok(())
}

fn show(app: &AppHandle, preview: Preview) {
    visits::show(app, Visit::Plan { preview: Box::new(preview) });
}

fn show_plan(app: &AppHandle, request: Request) -> Result<()> {
    app.state::<Host>().plan(request).map(|preview| show(app, preview))
}

/// False if a file changed at the last moment, and nothing was written.
fn apply(app: &AppHandle, preview: &Preview, verb: &str, advice: &str) -> Result<bool> {
    match app.state::<Host>().apply(&preview.plan) {
        Err(error) if error.code == Code::Changed => Ok(false),
        applied => {
            notify(app, &format!("{verb} {}", applied?.subject), advice);
            Ok(true)
        }
    }
}

fn restore(app: &AppHandle, snapshot: SnapshotRef, path: AbsPath, disk: String) -> Result<()> {
    let mut request = RestoreRequest::new(snapshot.clone());
    (request.paths, request.shown) = (vec![path.clone()], Some(disk));
    let preview = app.state::<Host>().plan(Request::Restore(request))?;
    let is_as_drawn = preview.changed.is_empty() && !(preview.is_empty() && preview.skipped.is_empty());
    let advice = "What was there is saved. Undo is at the top of the tray menu.";
    if is_as_drawn && preview.needs_review {
        show(app, preview);
    } else if !is_as_drawn || !apply(app, &preview, "Restored", advice)? {
        visits::bring(app, vec![path.to_path()], Some(snapshot));
    }
    Ok(())
}

/// Only the last thing done here goes at once, so that one click too many never takes back a forgotten restore.
fn undo(app: &AppHandle, restore: i64) -> Result<()> {
    let host = app.state::<Host>();
    let preview = host.plan(Request::Reverse(restore))?;
    if !host.last_applied(restore) || preview.needs_review || preview.write.len() + preview.delete.len() > 1 {
        show(app, preview);
    } else if !apply(app, &preview, "Undid the restore of", "The window's Redo brings it back.")? {
        show_plan(app, Request::Reverse(restore))?;
    }
    Ok(())
}
