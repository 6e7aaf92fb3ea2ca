//! What a click in the tray does. It writes only if the disk is as the item said; otherwise the window shows why.

use backtrail_engine::{AbsPath, Code, Plan, Request, RestoreRequest, Result, SnapshotRef};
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
    Plan {
        snapshot: SnapshotRef,
        paths: Vec<AbsPath>,
    },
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
            Self::Plan { snapshot, paths } => visits::show(app, Visit::Plan { snapshot, paths }),
            Self::History(path) => visits::bring(app, vec![path.to_path()], None),
            Self::Open => window::open_soon(app),
            Self::Quit => app.exit(0),
        }
        if let Err(failure) = done {
            visits::show(app, Visit::Failure { failure });
        }
    }
}

/// False if a file changed at the last moment, and nothing was written.
fn apply(app: &AppHandle, plan: &Plan, verb: &str, advice: &str) -> Result<bool> {
    match app.state::<Host>().uninterrupted(|engine| engine.apply(plan)) {
        Err(error) if error.code == Code::Changed => Ok(false),
        applied => {
            // The name goes in the title, because some desktops read a notification's body as markup.
            let title = format!("{verb} {}", visible(&applied?.subject));
            // The menu's Undo item says the same to whoever has notifications off.
            let _ = app.notification().builder().title(title).body(advice).show();
            Ok(true)
        }
    }
}

fn restore(app: &AppHandle, snapshot: SnapshotRef, path: AbsPath, disk: String) -> Result<()> {
    let mut request = RestoreRequest::new(snapshot.clone());
    (request.paths, request.shown) = (vec![path.clone()], Some(disk));
    let plan = app.state::<Host>().engine.plan(&Request::Restore(request))?;
    let preview = plan.preview();
    let is_as_drawn = preview.changed.is_empty() && !(preview.is_empty() && preview.skipped.is_empty());
    if is_as_drawn && preview.needs_review {
        visits::show(app, Visit::Plan { snapshot, paths: vec![path] });
    } else if !is_as_drawn
        || !apply(app, &plan, "Restored", "What was there is saved. Undo is at the top of the tray menu.")?
    {
        visits::bring(app, vec![path.to_path()], Some(snapshot));
    }
    Ok(())
}

fn undo(app: &AppHandle, restore: i64) -> Result<()> {
    let plan = app.state::<Host>().engine.plan(&Request::Reverse(restore))?;
    let preview = plan.preview();
    let is_plain = !preview.needs_review && preview.write.len() + preview.delete.len() <= 1;
    if !is_plain || !apply(app, &plan, "Undid the restore of", "The window's Redo brings it back.")? {
        visits::show(app, Visit::Reverse { restore });
    }
    Ok(())
}
