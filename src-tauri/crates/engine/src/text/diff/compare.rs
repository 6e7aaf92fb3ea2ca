//! Compares two texts line by line, and describes the differences that the lines do not show.

use std::ops::Range;
use std::time::Instant;

use serde::Serialize;
use similar::{DiffOp, DiffTag};

use super::lines::{self, CONTEXT_LINES, TIME_LIMIT};
use super::text::Text;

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
    /// Sentences about the differences that the lines do not show, such as a change of encoding.
    pub notes: Vec<String>,
    pub(super) ops: Vec<DiffOp>,
}

/// Some lines of the old text, and those that replace them in the new.
pub(crate) type Replacement = (Range<usize>, Range<usize>);

impl TextDiff {
    /// The replacements of each hunk. On screen each is a hunk of its own. A patch joins those that lie close together.
    pub fn hunks(&self, as_patch: bool) -> Vec<Vec<Replacement>> {
        let context = if as_patch { CONTEXT_LINES } else { 0 };
        let groups = similar::group_diff_ops(self.ops.clone(), context).into_iter();
        let hunks = groups.map(|ops| {
            let replaced = ops.iter().filter(|op| op.tag() != DiffTag::Equal);
            Vec::from_iter(replaced.map(|op| (op.old_range(), op.new_range())))
        });
        hunks.filter(|hunk| !hunk.is_empty()).collect()
    }

    /// Compares two files whose bytes are known to differ.
    pub fn new(old: &Text, new: &Text) -> Self {
        let deadline = Instant::now() + TIME_LIMIT;
        let ops = lines::diff(
            &lines::split(old.text.as_bytes()),
            &lines::split(new.text.as_bytes()),
            deadline,
        );
        let changes = || ops.iter().filter(|op| op.tag() != DiffTag::Equal);
        let added = changes().map(|op| op.new_range().len()).sum();
        let removed = changes().map(|op| op.old_range().len()).sum();

        let is_same_text = added + removed == 0;
        // An empty file has no encoding to differ from.
        let is_same_encoding =
            old.encoding == new.encoding || old.text.is_empty() != new.text.is_empty();
        let changed_endings = old.endings.zip(new.endings).filter(|(old, new)| old != new);
        let mut notes = Vec::new();
        if !is_same_encoding {
            let opening = if is_same_text && changed_endings.is_none() {
                "Only the"
            } else {
                "The"
            };
            // An edit alone can change the detector's guess.
            let is_doubtful =
                old.encoding.is_guessed() && new.encoding.is_guessed() && !is_same_text;
            let verb = if is_doubtful { "may differ" } else { "differs" };
            notes.push(format!(
                "{opening} encoding {verb}: {} → {}.",
                old.encoding, new.encoding
            ));
        }
        let only_endings_differ = is_same_text && is_same_encoding;
        if let Some((old, new)) = changed_endings {
            let opening = if only_endings_differ {
                "Only the"
            } else {
                "The"
            };
            notes.push(format!("{opening} line endings differ: {old} → {new}."));
        } else if only_endings_differ {
            notes.push("Only the line endings differ: both mix them.".into());
        }
        if !old.text.is_empty()
            && !new.text.is_empty()
            && old.text.ends_with('\n') != new.text.ends_with('\n')
        {
            let side = if old.text.ends_with('\n') {
                "new"
            } else {
                "old"
            };
            notes.push(format!("The {side} side has no newline at its end."));
        }
        if Instant::now() > deadline {
            notes
                .push("Comparing took too long, so some equal lines are shown as replaced.".into());
        }
        let status = if only_endings_differ {
            Status::LineEndingsOnly
        } else {
            Status::Modified
        };
        Self {
            status,
            added,
            removed,
            notes,
            ops,
        }
    }
}
