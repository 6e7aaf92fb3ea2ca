//! A change: who did what, and when. It is the unit of the timeline and of undoing.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::hook_record::Outcome;
use super::path::AbsPath;
use super::ref_change::RefChange;

#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Change {
    pub id: String,
    pub kind: ChangeKind,
    /// `None` if no agent made it.
    pub agent: Option<String>,
    /// A prompt's or a command's first line, or else a description of what happened to the files.
    pub title: String,
    /// The id of the prompt that it is a step of.
    pub prompt: Option<String>,
    pub project: AbsPath,
    #[cfg_attr(test, ts(type = "string"))]
    pub started: Timestamp,
    /// `None` while it ends at the disk, because nothing has been recorded since it started.
    #[cfg_attr(test, ts(type = "string | null"))]
    pub ended: Option<Timestamp>,
    /// False if some of its effect was not saved.
    pub complete: bool,
    /// In the order of their paths. A query may ask for only the first few; `counts` is of them all.
    pub files: Vec<ChangedFile>,
    pub counts: FileCounts,
    /// What it did to git's branches, stashes, index and the like.
    pub refs: Vec<RefChange>,
    /// How it ended. `None` if nobody saw its end, so that it ends at the next state or at the disk.
    pub outcome: Option<Outcome>,
    /// What it changed, or may have changed, and cannot come back.
    pub unsaved: Vec<AbsPath>,
    /// It has been undone as a whole, and that still stands.
    pub undone: bool,
    /// The time to go back to, for the project as it was before this change.
    #[cfg_attr(test, ts(type = "string"))]
    pub before: Timestamp,
    /// The snapshot from before it, or the checkpoint or note that it is.
    pub snapshot: Option<String>,
    /// A restore's number in the restore log.
    pub restore: Option<i64>,
}

impl Change {
    /// Every change's id starts with this, and no snapshot's does.
    pub const ID_PREFIX: &str = "ch-";

    /// Whether a name that someone typed is meant as a change, and not as a snapshot.
    pub fn is_id(name: &str) -> bool {
        name.to_ascii_lowercase()
            .strip_prefix(Self::ID_PREFIX)
            .is_some_and(|rest| rest.bytes().all(|byte| byte.is_ascii_hexdigit()))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    /// All that an agent did for one message.
    Prompt,
    Edit,
    Command,
    /// A step by any other tool.
    Tool,
    Restore,
    /// It happened outside any agent's step, so it is the person's.
    Other,
    /// A checkpoint that somebody asked for. It changes nothing, and is listed only on request.
    Checkpoint,
    /// An agent's note on where its session stood. It too is listed only on request.
    Note,
}

impl ChangeKind {
    pub fn is_step(self) -> bool {
        matches!(self, Self::Edit | Self::Command | Self::Tool)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ChangedFile {
    pub path: AbsPath,
    pub change: FileChange,
    /// Where a renamed file was.
    pub from: Option<AbsPath>,
    pub ownership: Ownership,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum FileChange {
    Added,
    Modified,
    Deleted,
    Renamed,
}

/// How sure it is that a step, and nobody else, changed a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Ownership {
    Certain,
    /// Another command ran at the same time, and neither named the file.
    Shared,
    /// The command did not name the file, and the person had time to change it.
    Uncertain,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct FileCounts {
    pub added: usize,
    pub modified: usize,
    pub deleted: usize,
    pub renamed: usize,
}

impl FileCounts {
    pub fn of(files: &[ChangedFile]) -> Self {
        let count = |change| files.iter().filter(|file| file.change == change).count();
        Self {
            added: count(FileChange::Added),
            modified: count(FileChange::Modified),
            deleted: count(FileChange::Deleted),
            renamed: count(FileChange::Renamed),
        }
    }

    pub fn total(self) -> usize {
        self.added + self.modified + self.deleted + self.renamed
    }
}
