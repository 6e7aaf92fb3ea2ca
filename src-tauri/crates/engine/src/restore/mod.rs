//! The one path by which the user's files are changed: plan, save, stage, then put in place.
//!
//! Every kind of request becomes the same thing, a list of steps from one state of a path to another. A step's new
//! bytes reach the disk only by way of the vault, so where they come from (a store, a merge, an edit to a database)
//! matters only to the plan.

mod apply;
mod databases;
mod destination;
mod draft;
mod equal;
mod folders;
mod from_change;
mod from_files;
mod from_lines;
mod from_log;
mod from_next_version;
mod from_prompt;
mod from_rescue;
mod from_snapshot;
mod from_tables;
mod from_time;
mod git;
mod git_of_change;
mod last_change;
mod logged_edit;
mod merge;
mod merge_rows;
mod modes;
mod plan;
mod purge;
mod request;
mod saved_folders;
mod ticks;
mod with_git;
mod write;

pub use apply::Report;
pub(crate) use apply::apply;
pub(crate) use from_lines::plan_rewrite;
pub use from_log::{LoggedRestore, UndoState};
pub(crate) use from_log::{interrupted, log, undo_state};
pub(crate) use last_change::last_change;
pub use plan::{Basis, Choice, Conflict, FileOrigin, Plan, PlanPatch, Preview};
pub use request::{
    DatabaseRequest, Destination, FileChoice, HunkRequest, Request, RescueRequest, RestoreRequest,
    RevertRequest, TimeRequest, UndoRequest,
};

use crate::changes::{Harmless, LOSS_REMEMBERED_FOR, losses};
use crate::error::Result;
use crate::history::History;

/// Reads, and writes nothing.
pub(crate) fn plan(history: &History, request: &Request) -> Result<Plan> {
    match request {
        Request::Restore(request) => from_snapshot::plan(history, request),
        Request::Files(files) => from_files::plan(history, files),
        Request::Undelete(filter) => from_files::undelete(history, filter),
        Request::BringBack { project, loss: id } => {
            let mut all = losses(
                history,
                LOSS_REMEMBERED_FOR,
                Some(project),
                &Harmless::default(),
            )?
            .into_iter();
            match all.find(|loss| id.as_ref().is_none_or(|id| loss.id == *id)) {
                Some(loss) if loss.is_found => {
                    let paths = loss.lost.into_iter().map(|file| file.path).collect();
                    from_rescue::plan(history, &RescueRequest::new(loss.project, Some(paths)))
                }
                latest => from_files::bring_back(history, latest),
            }
        }
        Request::Rescue(request) => from_rescue::plan(history, request),
        Request::At(request) => from_time::plan(history, request),
        Request::BeforePrompt { snapshot, purge } => from_prompt::plan(history, snapshot, *purge),
        Request::Hunk(request) => from_lines::plan_hunk(history, request),
        Request::Undo(request) => from_change::plan(history, request),
        Request::Revert(request) => from_next_version::plan(history, request),
        Request::Database(request) => from_tables::plan(history, request),
        Request::Reverse(number) => from_log::reverse(history, *number),
        Request::Finish(number) => from_log::finish(history, *number),
    }
}
