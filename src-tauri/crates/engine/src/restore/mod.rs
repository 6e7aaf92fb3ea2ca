//! The one path by which the user's files are changed: plan, save, stage, then put in place.
//!
//! Every kind of request becomes the same thing, a list of steps from one state of a path to another. A step's new
//! bytes reach the disk only by way of the vault, so where they come from (a store today, a computed merge later)
//! matters only to the plan.

mod apply;
mod databases;
mod draft;
mod folders;
mod from_files;
mod from_log;
mod from_prompt;
mod from_snapshot;
mod from_time;
mod modes;
mod plan;
mod purge;
mod write;

pub use apply::Report;
pub(crate) use apply::apply;
pub use from_log::{LoggedRestore, UndoState};
pub(crate) use from_log::{interrupted, log, undo_state};
pub use plan::{Basis, FileOrigin, Plan, Preview};

use crate::error::Result;
use crate::history::History;
use crate::index::Filter;
use crate::model::{AbsPath, SnapshotRef};

#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Request {
    Restore(RestoreRequest),
    /// Files of one project, each from its own snapshot.
    Files(Vec<(SnapshotRef, AbsPath)>),
    /// Those of one project's deleted files that the filter lists, each from its last copy that is not empty.
    Undelete(Filter),
    /// Each file as it was at some time, from whichever store has it.
    At(TimeRequest),
    /// The files that were changed for the prompt that this snapshot was taken under, as they were before it. With
    /// `purge`, those that it created are deleted.
    BeforePrompt {
        snapshot: SnapshotRef,
        purge: bool,
    },
    /// The files of this project's [`Loss`](crate::Loss).
    BringBack(AbsPath),
    /// Undoes the restore or redo with this number, or redoes the undo.
    Reverse(i64),
    /// Completes the interrupted restore with this number.
    Finish(i64),
}

impl Request {
    /// Does nothing to a kind of request that never purges.
    pub fn set_purge(&mut self, on: bool) {
        if let Self::Restore(RestoreRequest { purge, .. })
        | Self::At(TimeRequest { purge, .. })
        | Self::BeforePrompt { purge, .. } = self
        {
            *purge = on;
        }
    }
}

#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct RestoreRequest {
    pub snapshot: SnapshotRef,
    /// Files and folders. None means the whole snapshot.
    pub paths: Vec<AbsPath>,
    pub destination: Destination,
    /// Also delete what the snapshot shows was not there.
    pub purge: bool,
    /// For one file, the [`FileDiff::disk`](crate::FileDiff::disk) that the user was looking at. If the file is no
    /// longer that, the plan needs review.
    pub shown: Option<String>,
}

impl RestoreRequest {
    /// All of a snapshot, in place.
    pub fn new(snapshot: SnapshotRef) -> Self {
        Self { snapshot, paths: Vec::new(), destination: Destination::InPlace, purge: false, shown: None }
    }
}

#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct TimeRequest {
    /// Files and folders, which need not exist any more.
    pub paths: Vec<AbsPath>,
    /// `None` asks for the last that is known of each file.
    pub time: Option<jiff::Timestamp>,
    pub destination: Destination,
    /// Also delete the files that are known not to have existed then.
    pub purge: bool,
}

impl TimeRequest {
    /// In place.
    pub fn new(paths: Vec<AbsPath>, time: Option<jiff::Timestamp>) -> Self {
        Self { paths, time, destination: Destination::InPlace, purge: false }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Destination {
    InPlace,
    /// Each file goes to its path within the project, beneath this folder.
    Folder(std::path::PathBuf),
    /// One file, under this name.
    File(std::path::PathBuf),
}

/// Reads, and writes nothing.
pub(crate) fn plan(history: &History, request: &Request) -> Result<Plan> {
    match request {
        Request::Restore(request) => from_snapshot::plan(history, request),
        Request::Files(files) => from_files::plan(history, files),
        Request::Undelete(filter) => from_files::undelete(history, filter),
        Request::BringBack(project) => from_files::bring_back(history, project),
        Request::At(request) => from_time::plan(history, request),
        Request::BeforePrompt { snapshot, purge } => from_prompt::plan(history, snapshot, *purge),
        Request::Reverse(number) => from_log::reverse(history, *number),
        Request::Finish(number) => from_log::finish(history, *number),
    }
}
