//! The requests that a restore plan can be made from.
//!
//! The window sends them as JSON. A destination is never deserialized, so the page cannot choose where a restore
//! writes: the app takes that from the system's dialog.

use std::collections::HashMap;

use serde::Deserialize;

use super::Choice;
use crate::index::Filter;
use crate::model::{AbsPath, SnapshotRef};
use crate::sqlite::tables::TableScope;

#[derive(Debug, Clone, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "type", content = "details", rename_all = "snake_case")]
pub enum Request {
    Restore(RestoreRequest),
    /// Files of one project, each from its own snapshot.
    #[serde(skip)]
    Files(Vec<(SnapshotRef, AbsPath)>),
    /// Restores the deleted files that match the filter, within one project, each from its last non-empty copy.
    Undelete(Filter),
    Rescue(RescueRequest),
    /// Each file as it was at some time, from whichever store has it.
    At(TimeRequest),
    /// The files that were changed for the prompt that this snapshot was taken under, as they were before it. With
    /// `purge`, those that it created are deleted.
    BeforePrompt {
        snapshot: SnapshotRef,
        purge: bool,
    },
    /// The files of this project's latest [`Loss`](crate::Loss).
    BringBack {
        project: AbsPath,
        /// The `id` of one of its losses. `None` means the latest.
        loss: Option<String>,
    },
    Hunk(HunkRequest),
    Undo(UndoRequest),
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
            | Self::Rescue(_)
            | Self::At(_)
            | Self::BringBack { .. }
            | Self::Undo(_)
            | Self::Reverse(_)
            | Self::Finish(_) => None,
        }
    }

    /// Where the restore writes, or `None` for a kind of request that always writes in place.
    pub fn destination_mut(&mut self) -> Option<&mut Destination> {
        match self {
            Self::Restore(RestoreRequest { destination, .. })
            | Self::Rescue(RescueRequest { destination, .. })
            | Self::At(TimeRequest { destination, .. })
            | Self::Database(DatabaseRequest { destination, .. }) => Some(destination),
            Self::Files(_)
            | Self::Undelete(_)
            | Self::BeforePrompt { .. }
            | Self::BringBack { .. }
            | Self::Undo(_)
            | Self::Hunk(_)
            | Self::Revert(_)
            | Self::Reverse(_)
            | Self::Finish(_) => None,
        }
    }

    /// Turns purging on or off. Does nothing to a kind of request that never purges.
    pub fn set_purge(&mut self, on: bool) {
        if let Self::Restore(RestoreRequest { purge, .. })
        | Self::At(TimeRequest { purge, .. })
        | Self::Database(DatabaseRequest {
            scope: TableScope { purge, .. },
            ..
        })
        | Self::BeforePrompt { purge, .. } = self
        {
            *purge = on;
        }
    }
}

#[derive(Debug, Clone, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
pub struct RestoreRequest {
    pub snapshot: SnapshotRef,
    /// Files and folders. An empty list means the whole snapshot.
    pub paths: Vec<AbsPath>,
    #[serde(skip)]
    pub destination: Destination,
    /// Also delete what the snapshot shows was not there.
    pub purge: bool,
    /// For one file, the [`FileDiff::disk`](crate::FileDiff::disk) that the user was looking at. If the file is no
    /// longer that, the plan needs review.
    pub shown: Option<String>,
    /// True if an agent made the request. An agent may not change a file that is ignored or looks secret.
    #[serde(skip)]
    pub is_for_agent: bool,
}

impl RestoreRequest {
    /// A request to restore a whole snapshot in place.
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

#[derive(Debug, Clone, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
pub struct TimeRequest {
    /// Files and folders, which need not exist any more.
    pub paths: Vec<AbsPath>,
    /// `None` asks for the last known version of each file.
    #[cfg_attr(test, ts(type = "string | null"))]
    pub time: Option<jiff::Timestamp>,
    #[serde(skip)]
    pub destination: Destination,
    /// Also delete the files that are known not to have existed then.
    pub purge: bool,
}

impl TimeRequest {
    /// A request to restore in place, without purging.
    pub fn new(paths: Vec<AbsPath>, time: Option<jiff::Timestamp>) -> Self {
        Self {
            paths,
            time,
            destination: Destination::InPlace,
            purge: false,
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Destination {
    #[default]
    InPlace,
    /// Each file goes to its path within the project, beneath this folder.
    Folder(std::path::PathBuf),
    /// One file, under this name.
    File(std::path::PathBuf),
}

/// One hunk of a file's diff with the disk.
#[derive(Debug, Clone, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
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
        Self {
            snapshot,
            path,
            lines,
            shown,
        }
    }
}

/// Takes a [`Change`](crate::Change) out of the files, and keeps later work.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
pub struct UndoRequest {
    /// Its id, or the start of that.
    pub change: String,
    /// Exactly these files. `None` takes those that start ticked.
    pub files: Option<Vec<FileChoice>>,
    /// Whether to put back what it did to git. `None` does so unless only some files are chosen.
    #[cfg_attr(test, ts(optional))]
    pub with_refs: Option<bool>,
    /// Without `files`: only these files and folders, if there are any. A file that is named counts as ticked.
    #[serde(skip)]
    pub paths: Vec<AbsPath>,
    /// Without `files`: also the files that start unticked, because the person may have changed them.
    #[serde(skip)]
    pub with_uncertain: bool,
    /// The side to keep, by the id of each [`Conflict`](crate::Conflict).
    pub choices: HashMap<String, Choice>,
    /// The side to keep in the other conflicts.
    #[serde(skip)]
    pub on_conflict: Option<Choice>,
    /// Set if an agent made the request. It may neither see nor change secret files, or any outside this project.
    #[serde(skip)]
    pub agents_project: Option<AbsPath>,
}

impl UndoRequest {
    pub fn new(change: &str) -> Self {
        Self {
            change: change.into(),
            ..Self::default()
        }
    }

    /// Whether the change counts as undone afterwards.
    pub(super) fn is_whole(&self) -> bool {
        self.files.is_none() && self.paths.is_empty() && self.with_refs != Some(false)
    }
}

/// One file of a change, or some of its hunks.
#[derive(Debug, Clone, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
pub struct FileChoice {
    pub path: AbsPath,
    /// Places in the [`FileDiff::hunks`](crate::FileDiff::hunks) of the change's diff, from 0. `None` is the whole file.
    pub hunks: Option<Vec<usize>>,
    /// The `version` of that diff's new side. If the change ends at the disk and that has changed, the plan fails.
    pub shown: Option<String>,
    /// The hunks are counted as the change's patch has them, which joins those that lie close together.
    #[serde(skip)]
    pub counts_as_patch: bool,
}

/// Takes out the change that was made right after a snapshot, and keeps later edits.
#[derive(Debug, Clone, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
pub struct RevertRequest {
    pub snapshot: SnapshotRef,
    /// Files and folders. An empty list means every file that changed.
    pub paths: Vec<AbsPath>,
    /// Revert everything that was done for the snapshot's prompt, not only the next change.
    pub prompt: bool,
    /// The side to keep, by the id of each [`Conflict`](crate::Conflict).
    pub choices: HashMap<String, Choice>,
    /// The side to keep in the other conflicts.
    #[serde(skip)]
    pub on_conflict: Option<Choice>,
}

impl RevertRequest {
    pub fn new(snapshot: SnapshotRef) -> Self {
        Self {
            snapshot,
            paths: Vec::new(),
            prompt: false,
            choices: HashMap::new(),
            on_conflict: None,
        }
    }
}

/// Tables and rows of a SQLite database.
#[derive(Debug, Clone, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
pub struct DatabaseRequest {
    pub snapshot: SnapshotRef,
    pub path: AbsPath,
    pub scope: TableScope,
    #[serde(skip)]
    pub destination: Destination,
}

impl DatabaseRequest {
    /// A request to restore the whole database in place.
    pub fn new(snapshot: SnapshotRef, path: AbsPath) -> Self {
        Self {
            snapshot,
            path,
            scope: TableScope::default(),
            destination: Destination::InPlace,
        }
    }
}

/// Brings back everything that looks lost, each file from its best copy.
#[derive(Debug, Clone, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
pub struct RescueRequest {
    /// It need not exist any more.
    pub folder: AbsPath,
    /// Only these of its files.
    pub paths: Option<Vec<AbsPath>>,
    /// Leave out the approximate versions.
    pub is_exact_only: bool,
    #[serde(skip)]
    pub destination: Destination,
}

impl RescueRequest {
    pub fn new(folder: AbsPath, paths: Option<Vec<AbsPath>>) -> Self {
        Self {
            folder,
            paths,
            is_exact_only: false,
            destination: Destination::InPlace,
        }
    }
}
