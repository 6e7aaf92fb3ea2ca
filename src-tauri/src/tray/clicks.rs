//! What a click in the tray does. It writes only if the disk is as the item said; otherwise the window shows why.

use backtrail_engine::{
    AbsPath, CheckpointRequest, Code, Control, Filter, Offer, Preview, Request, RestoreRequest,
    Result, SnapshotRef, UndoRequest,
};
use tauri::AppHandle;

use super::notices::{notify, notify_with_action};
use crate::messages::OpenRequest;
use crate::next_steps;
use crate::{open_requests, state, window};

#[derive(Clone, PartialEq)]
pub enum Click {
    /// `disk` identifies the file's content as it was when the item was drawn.
    Restore {
        snapshot: SnapshotRef,
        path: AbsPath,
        disk: String,
    },
    Plan(Vec<(SnapshotRef, AbsPath)>),
    Undelete(Vec<AbsPath>),
    /// A project, and the id of its loss.
    BringBack(AbsPath, String),
    Checkpoint(AbsPath),
    Undo(i64),
    UndoChange(String),
    /// The project, and the id of the change that lost its files.
    ShowLoss(AbsPath, Option<String>),
    History(AbsPath),
    Open,
    Quit,
}

impl Click {
    pub fn carry_out(self, app: &AppHandle) {
        if let Err(failure) = self.run(app) {
            let failure = failure.worded(next_steps::as_button);
            open_requests::show(app, OpenRequest::Failure { failure });
        }
    }

    fn run(self, app: &AppHandle) -> Result<()> {
        match self {
            Self::Restore {
                snapshot,
                path,
                disk,
            } => restore(app, snapshot, path, disk)?,
            Self::Undo(number) => undo(app, number)?,
            Self::UndoChange(id) => undo_change(app, id)?,
            Self::ShowLoss(project, change) => show_loss(app, project, change)?,
            Self::Plan(files) => show_plan(app, Request::Files(files))?,
            Self::Undelete(paths) => show_plan(
                app,
                Request::Undelete(Filter {
                    paths: Some(paths),
                    ..Filter::default()
                }),
            )?,
            Self::BringBack(project, loss) => show_plan(
                app,
                Request::BringBack {
                    project,
                    loss: Some(loss),
                },
            )?,
            Self::Checkpoint(project) => checkpoint(app, project)?,
            Self::History(path) => open_requests::show_history(app, vec![path.to_path()], None),
            Self::Open => window::open_soon(app),
            Self::Quit => app.exit(0),
        }
        Ok(())
    }
}

/// Where the system allows, a click on the notification shows what happened.
pub fn tell_of_loss(app: &AppHandle, project: &AbsPath, change: Option<&str>, sentence: &str) {
    let click = Click::ShowLoss(project.clone(), change.map(Into::into));
    let handle = app.clone();
    let advice = "Bring them back from the tray menu or the window.";
    notify_with_action(app, sentence, advice, move || click.carry_out(&handle));
}

fn show_loss(app: &AppHandle, project: AbsPath, change: Option<String>) -> Result<()> {
    let latest = state::engine(app)
        .losses()?
        .into_iter()
        .find(|loss| loss.project == project);
    match change {
        // One change's review would show only a part of it.
        _ if latest.is_some_and(|loss| loss.change == change && !loss.is_one_change) => {
            show_plan(
                app,
                Request::BringBack {
                    project,
                    loss: None,
                },
            )?;
        }
        Some(id) => open_requests::show_change(app, id),
        None => window::open_soon(app),
    }
    Ok(())
}

/// The menu names none of the change's files, so the window always asks first. A plan that needs a choice, or that
/// cannot do it all, is better seen in the change's review.
fn undo_change(app: &AppHandle, id: String) -> Result<()> {
    let preview = plan(app, Request::Undo(UndoRequest::new(&id)))?.preview;
    if preview.is_empty() || !preview.conflicts.is_empty() || !preview.skipped.is_empty() {
        open_requests::show_change(app, id);
    } else {
        show_preview(app, preview);
    }
    Ok(())
}

fn checkpoint(app: &AppHandle, project: AbsPath) -> Result<()> {
    let title = format!("Saved a checkpoint of {}", project.name());
    let report = state::engine(app).checkpoint(&CheckpointRequest::new(project))?;
    let left = "Some files could not be saved. The Protection page names them.";
    notify(
        app,
        &title,
        if report.skipped.is_empty() {
            "It is on the timeline."
        } else {
            left
        },
    );
    Ok(())
}

fn plan(app: &AppHandle, request: Request) -> Result<Offer> {
    state::plans(app).plan_restore(request, Control::Tray)
}

fn show_preview(app: &AppHandle, preview: Preview) {
    open_requests::show(
        app,
        OpenRequest::Plan {
            preview: Box::new(preview),
        },
    );
}

fn show_plan(app: &AppHandle, request: Request) -> Result<()> {
    plan(app, request).map(|offer| show_preview(app, offer.preview))
}

/// Applies a plan and says so. Returns false if a file changed at the last moment, and so nothing was written.
fn apply(app: &AppHandle, preview: &Preview, verb: &str, advice: &str) -> Result<bool> {
    match state::plans(app).apply_restore(&preview.plan, Control::Tray) {
        Ok(report) => {
            notify(app, &format!("{verb} {}", report.subject), advice);
            Ok(true)
        }
        Err(error) if error.code == Code::Changed => Ok(false),
        Err(error) => Err(error),
    }
}

/// Restores one version. If the file is no longer as the menu said, opens its diff instead.
fn restore(app: &AppHandle, snapshot: SnapshotRef, path: AbsPath, disk: String) -> Result<()> {
    let request = RestoreRequest {
        paths: vec![path.clone()],
        shown: Some(disk),
        ..RestoreRequest::new(snapshot.clone())
    };
    let Offer {
        preview,
        applies_at_once,
    } = plan(app, Request::Restore(request))?;
    let has_nothing_to_do = preview.is_empty() && preview.skipped.is_empty();
    let show_diff = || open_requests::show_history(app, vec![path.to_path()], Some(snapshot));
    if !preview.changed.is_empty() || has_nothing_to_do {
        show_diff();
    } else if !applies_at_once {
        show_preview(app, preview);
    } else if !apply(
        app,
        &preview,
        "Restored",
        "What was there is saved. Undo is at the top of the tray menu.",
    )? {
        show_diff();
    }
    Ok(())
}

fn undo(app: &AppHandle, restore: i64) -> Result<()> {
    let Offer {
        preview,
        applies_at_once,
    } = plan(app, Request::Reverse(restore))?;
    if !applies_at_once {
        show_preview(app, preview);
    } else if !apply(
        app,
        &preview,
        "Undid the restore of",
        "The window's Redo brings it back.",
    )? {
        show_plan(app, Request::Reverse(restore))?;
    }
    Ok(())
}
