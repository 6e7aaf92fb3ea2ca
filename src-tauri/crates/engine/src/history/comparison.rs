//! The result of a comparison, and how much detail to ask for.

use serde::Serialize;

use crate::model::{AbsPath, Grade, Presence, Remark, Snapshot};
use crate::text::diff::Status;

/// One path of a snapshot, and how it compares.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ComparedFile {
    pub path: AbsPath,
    /// The path within the project.
    pub name: String,
    /// Whether the snapshot has the file.
    pub state: Presence,
    pub size: Option<u64>,
    #[serde(flatten)]
    pub grade: Grade,
    /// The other side's grade, unless that is the disk or a plain copy.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub to_grade: Option<Grade>,
    pub status: Status,
    /// How many lines were added. `None` unless both sides are text and the lines were counted.
    pub added: Option<usize>,
    pub removed: Option<usize>,
    pub reason: Option<String>,
    /// Why it cannot be restored in place.
    pub save_as_only: Option<String>,
}

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Comparison {
    #[serde(flatten)]
    pub snapshot: Snapshot,
    pub whole_tree: bool,
    pub entries: Vec<ComparedFile>,
    /// How many files are the same on both sides, whether or not they are among the entries.
    pub identical: usize,
    /// What could not be compared at all.
    pub skipped: Vec<Remark>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// Every entry, with its lines counted.
    Full,
    /// For a list on screen: a whole tree's equal files are left out, and lines are counted only while that is quick.
    Brief,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PatchStyle {
    /// The exact bytes, in a form that `git apply` accepts.
    Exact,
    /// The hunks alone, as decoded text.
    Readable,
    /// Like `Readable`, but withheld if the hunks show what looks like a secret.
    ForAgent,
}

pub struct FilePatch {
    pub change: ComparedFile,
    /// `None` if the change is one that a patch cannot carry.
    pub patch: Option<Vec<u8>>,
    /// The patch is withheld from an agent, as the file seems to hold a secret.
    pub is_secret: bool,
}
