//! Comparing contents. Nothing here reads a store or the disk.

mod lines;
mod marks;
pub(crate) mod patch;
mod splice;
mod text;

use std::time::{Duration, Instant};

use serde::Serialize;

pub use marks::Hunk;
pub(crate) use marks::hunks;
pub(crate) use splice::Lines;
pub(crate) use text::{Text, picture_type};

/// Larger contents are compared by hash alone. They restore like any other.
pub(crate) const SIZE_LIMIT: u64 = 16 << 20;

/// After this, what is left of a diff is shown as replaced: still true, only less exact.
const TIME_LIMIT: Duration = Duration::from_secs(2);

/// How a file went from the old side to the new.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Identical,
    Modified,
    Deleted,
    Added,
    ModeOnly,
    LineEndingsOnly,
    /// Modified, and not text.
    Binary,
    /// Modified, and too large to compare line by line.
    TooLarge,
    /// A side's bytes cannot be read.
    Unavailable,
    /// A side says nothing of the file.
    Unknown,
}

/// Two texts, compared line by line without regard to line endings.
pub(crate) struct TextDiff {
    pub status: Status,
    pub added: usize,
    pub removed: usize,
    /// What the lines themselves do not show.
    pub notes: Vec<String>,
    ops: Vec<similar::DiffOp>,
}

impl TextDiff {
    /// For two files whose bytes differ.
    pub fn new(old: &Text, new: &Text) -> Self {
        let deadline = Instant::now() + TIME_LIMIT;
        let ops = lines::diff(&lines::split(old.text.as_bytes()), &lines::split(new.text.as_bytes()), deadline);
        let changes = || ops.iter().filter(|op| op.tag() != similar::DiffTag::Equal);
        let (added, removed) =
            (changes().map(|op| op.new_range().len()).sum(), changes().map(|op| op.old_range().len()).sum());

        let is_same_text = added + removed == 0;
        let opening = |subject| if is_same_text { format!("Only the {subject}") } else { format!("The {subject}") };
        let mut notes = Vec::new();
        let is_same_encoding = old.encoding == new.encoding || old.text.is_empty() != new.text.is_empty();
        let endings = old.endings.zip(new.endings).filter(|(old, new)| old != new);
        if !is_same_encoding {
            let subject = if endings.is_some() { "The encoding".into() } else { opening("encoding") };
            notes.push(format!("{subject} differs: {} → {}.", old.encoding, new.encoding));
        }
        match endings {
            Some((old, new)) if is_same_encoding => {
                notes.push(format!("{} differ: {old} → {new}.", opening("line endings")))
            }
            Some((old, new)) => notes.push(format!("The line endings differ: {old} → {new}.")),
            None if is_same_text && is_same_encoding => {
                notes.push("Only the line endings differ: both mix them.".into())
            }
            None => {}
        }
        if !old.text.is_empty() && !new.text.is_empty() && old.text.ends_with('\n') != new.text.ends_with('\n') {
            let side = if old.text.ends_with('\n') { "new" } else { "old" };
            notes.push(format!("The {side} side has no newline at its end."));
        }
        if Instant::now() > deadline {
            notes.push("Comparing took too long, so some equal lines are shown as replaced.".into());
        }
        let status = if is_same_text && is_same_encoding { Status::LineEndingsOnly } else { Status::Modified };
        Self { status, added, removed, notes, ops }
    }
}

#[cfg(test)]
mod tests;
