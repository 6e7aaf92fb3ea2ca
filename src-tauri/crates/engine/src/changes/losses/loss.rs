//! What is shown of a loss.

use std::collections::HashSet;

use jiff::Timestamp;
use serde::Serialize;

use super::harm::LostFile;
use crate::model::{AbsPath, ChangeKind};

/// Harm is a loss if it takes this many files, or half of a small project.
pub(super) const MANY: usize = 10;
/// Harm to fewer files than this is no loss, however small the project.
pub(super) const FEWEST: usize = 3;

/// The counts are of the files that have not come back.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Loss {
    /// It stays the same while the loss grows.
    pub id: String,
    pub project: AbsPath,
    #[cfg_attr(test, ts(type = "string"))]
    pub time: Timestamp,
    /// The id of the change to show. `None` if the project's folder went with nothing recording it.
    pub change: Option<String>,
    /// Undoing `change` brings back all the files, and takes out no other work. Otherwise use
    /// [`Request::BringBack`](crate::Request::BringBack).
    pub is_one_change: bool,
    /// Nothing of ours recorded it, so its files come back by [`Request::Rescue`](crate::Request::Rescue).
    pub is_found: bool,
    pub kind: ChangeKind,
    pub title: String,
    pub agent: Option<String>,
    /// The title of the prompt that it happened under.
    pub prompt: Option<String>,
    pub files: usize,
    pub deleted: usize,
    pub emptied: usize,
    /// Thrown back to an older content.
    pub discarded: usize,
    /// How many of them cannot come back.
    pub without_copy: usize,
    /// How many of the others have no exact copy.
    pub rebuilt: usize,
    pub approximate: usize,
    /// A snapshot that has the first of them as it was before.
    pub snapshot: String,
    /// Such as "`rm -rf src` deleted 34 files in storefront."
    pub sentence: String,
    #[serde(skip)]
    pub(crate) lost: Vec<LostFile>,
}

impl Loss {
    /// Agents have git throw a file or two away all day. Home lists that, and nobody is interrupted for it.
    pub(crate) fn is_alarming(&self) -> bool {
        !self.is_found || self.files >= MANY || self.deleted >= FEWEST
    }

    /// Whether both are one event, of which one may have seen more.
    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        let files = HashSet::<&AbsPath>::from_iter(self.lost.iter().map(|file| &file.path));
        let is_new = |file: &LostFile| !files.contains(&file.path);
        // Files that were brought back can be lost again before anyone has looked.
        let has_one_start = self.id == other.id || self.snapshot == other.snapshot;
        self.project == other.project && has_one_start && !other.lost.iter().all(is_new)
    }
}
