//! What can be asked for.

use std::collections::HashMap;

use super::Choice;
use crate::index::Filter;
use crate::model::{AbsPath, SnapshotRef};
use crate::sqlite::tables::TableScope;

#[derive(Debug, Clone)]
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
    Hunk(HunkRequest),
    Revert(RevertRequest),
    Database(DatabaseRequest),
    /// Undoes the restore or redo with this number, or redoes the undo.
    Reverse(i64),
    /// Completes the interrupted restore with this number.
    Finish(i64),
}

impl Request {
    /// The one snapshot that the request is about, if it names one.
    pub fn snapshot(&self) -> Option<&SnapshotRef> {
        match self {
            Self::Restore(RestoreRequest { snapshot, .. })
            | Self::BeforePrompt { snapshot, .. }
            | Self::Hunk(HunkRequest { snapshot, .. })
            | Self::Revert(RevertRequest { snapshot, .. })
            | Self::Database(DatabaseRequest { snapshot, .. }) => Some(snapshot),
            Self::Files(_)
            | Self::Undelete(_)
            | Self::At(_)
            | Self::BringBack(_)
            | Self::Reverse(_)
            | Self::Finish(_) => None,
        }
    }

    /// Does nothing to a kind of request that never purges.
    pub fn set_purge(&mut self, on: bool) {
        if let Self::Restore(RestoreRequest { purge, .. })
        | Self::At(TimeRequest { purge, .. })
        | Self::Database(DatabaseRequest { scope: TableScope { purge, .. }, .. })
        | Self::BeforePrompt { purge, .. } = self
        {
            *purge = on;
        }
    }
}

#[derive(Debug, Clone)]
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
    /// An agent asks for it, and may not change a file that is ignored or looks secret.
    pub is_for_agent: bool,
}

impl RestoreRequest {
    /// All of a snapshot, in place.
    pub fn new(snapshot: SnapshotRef) -> Self {
        Self {
            snapshot,
            paths: Vec::new(),
            destination: Destination::InPlace,
            purge: false,
            shown: None,
            is_for_agent: false,
        }
    }
}

#[derive(Debug, Clone)]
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
pub enum Destination {
    InPlace,
    /// Each file goes to its path within the project, beneath this folder.
    Folder(std::path::PathBuf),
    /// One file, under this name.
    File(std::path::PathBuf),
}

/// One hunk of a file's diff with the disk.
#[derive(Debug, Clone)]
pub struct HunkRequest {
    pub snapshot: SnapshotRef,
    pub path: AbsPath,
    /// As [`Hunk::lines`](crate::Hunk::lines) has them.
    pub lines: [usize; 4],
    /// The [`FileDiff::disk`](crate::FileDiff::disk) of that diff.
    pub shown: String,
}

impl HunkRequest {
    pub fn new(snapshot: SnapshotRef, path: AbsPath, lines: [usize; 4], shown: String) -> Self {
        Self { snapshot, path, lines, shown }
    }
}

/// Takes out the change that was made right after a snapshot, and keeps later edits.
#[derive(Debug, Clone)]
pub struct RevertRequest {
    pub snapshot: SnapshotRef,
    /// Files and folders. None means all that changed.
    pub paths: Vec<AbsPath>,
    /// All that was done for the prompt that the snapshot was taken under.
    pub prompt: bool,
    /// By the id of each [`Conflict`](crate::Conflict).
    pub choices: HashMap<String, Choice>,
}

impl RevertRequest {
    pub fn new(snapshot: SnapshotRef) -> Self {
        Self { snapshot, paths: Vec::new(), prompt: false, choices: HashMap::new() }
    }
}

/// Tables and rows of a SQLite database.
#[derive(Debug, Clone)]
pub struct DatabaseRequest {
    pub snapshot: SnapshotRef,
    pub path: AbsPath,
    pub scope: TableScope,
    pub destination: Destination,
}

impl DatabaseRequest {
    /// All of it, in place.
    pub fn new(snapshot: SnapshotRef, path: AbsPath) -> Self {
        Self { snapshot, path, scope: TableScope::default(), destination: Destination::InPlace }
    }
}
