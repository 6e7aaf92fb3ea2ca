//! A file that looks lost, and its copies.

use super::harm::{Harm, Judge};
use crate::history::Side;
use crate::index::{IndexedEntry, IndexedSnapshot};
use crate::model::{AbsPath, Change, Dropped, Method, Provenance, Shape};
use jiff::Timestamp;
use std::collections::HashSet;

pub(crate) struct LooksLost {
    pub path: AbsPath,
    pub(super) harm: Harm,
    /// The newest snapshot that names it.
    pub named_by: IndexedSnapshot,
    /// `None` if it has no copy that may be used.
    pub best: Option<Copy>,
    /// It had a newer version than `best`, of which there is no such copy.
    pub has_newer: bool,
    /// It has an approximate copy, which was not asked for.
    pub has_guess: bool,
    /// What deleted it or threw it back, if that is known.
    pub cause: Option<Change>,
}

#[derive(Clone)]
pub(crate) struct Copy {
    pub holder: IndexedSnapshot,
    pub entry: IndexedEntry,
    /// When the file was last seen so.
    pub time: Timestamp,
}

impl Copy {
    pub(super) fn new(holder: IndexedSnapshot, entry: IndexedEntry) -> Self {
        let time = match entry.entry.touched {
            // A step's snapshot repeats the last version that was known, however old.
            Some(seen) if holder.snapshot.is_replayed() => seen,
            touched => touched.unwrap_or(Timestamp::MIN).max(holder.snapshot.time),
        };
        // The Trash has whole seconds, and nothing of the file comes after it.
        let is_trashed = entry
            .entry
            .provenance
            .is_some_and(|known| known.method == Method::Trash);
        let time = time
            .checked_add(jiff::SignedDuration::from_millis(
                999 * i64::from(is_trashed),
            ))
            .unwrap_or(time);
        Self {
            holder,
            entry,
            time,
        }
    }

    pub fn provenance(&self) -> Option<Provenance> {
        self.entry.entry.provenance
    }

    pub fn is(&self, method: Method) -> bool {
        self.provenance()
            .is_some_and(|known| known.method == method)
    }

    pub(super) fn side(&self) -> Side {
        Side::stored(&self.holder.store, &self.entry)
    }
}

#[derive(Default)]
pub(crate) struct Wanted {
    pub is_exact_only: bool,
    /// These count as lost if they are missing, or whoever threw them back.
    pub named: HashSet<AbsPath>,
}

impl Judge<'_> {
    /// Whether the copy is what the disk has, but for what its record may have dropped.
    pub(super) fn is_like(&mut self, copy: &Copy, disk: &Side) -> bool {
        let (mut side, mut disk) = (copy.side(), disk.clone());
        let Some((stored, live)) = side.copy().zip(disk.copy()) else {
            return false;
        };
        if stored.size == live.size && self.contents.have_same_bytes(stored, live) {
            return true;
        }
        let is_vague = copy.provenance().is_some_and(Provenance::is_approximate)
            || matches!(
                copy.holder.coverage,
                crate::model::Coverage::Repositories { .. }
            );
        is_vague
            && self
                .contents
                .load(&mut side)
                .zip(self.contents.load(&mut disk))
                .is_some_and(|(a, b)| Shape::of(&a).matches(Shape::of(&b), Dropped::Ends))
    }
}
