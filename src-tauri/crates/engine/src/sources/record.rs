//! A snapshot with its entries, as a reader hands it to the index.

use jiff::Timestamp;

use crate::model::{AbsPath, Coverage, Entry, EntryState, HookRecord, Problem, Snapshot};

pub(crate) struct Record {
    pub snapshot: Snapshot,
    /// The snapshot's name, which is unique within its store.
    pub key: String,
    /// Optional. When a changed part is parsed again, a record that has the same stamp as before stays in the index
    /// untouched. The stamp must therefore change whenever the record, or the bytes of one of its copies, does.
    pub stamp: String,
    pub coverage: Coverage,
    /// The disk space that this snapshot alone takes up.
    pub bytes: u64,
    pub listing: Listing,
    pub problems: Vec<Problem>,
    /// When the snapshot was copied from the store that took it first. A copy keeps the original's ids.
    pub copied: Option<Timestamp>,
    /// Why the snapshot must never be pruned. It completes the sentence "It stays: …".
    pub objection: Option<&'static str>,
    /// Whether paths outside the project may be restored in place. This holds only in a trusted store.
    pub is_trusted: bool,
    /// How many entries are unavailable. Of two records of one snapshot, the one with fewer is shown.
    pub gaps: usize,
    /// What Backtrail's own hook saw, if it took the snapshot.
    pub hook: Option<HookRecord>,
}

impl Record {
    /// A record that lists every one of its entries, and counts them.
    pub(crate) fn with_entries(mut snapshot: Snapshot, entries: Vec<Entry>) -> Self {
        snapshot.files = entries.len();
        let gaps = count_gaps(&entries);
        Self {
            gaps,
            ..Self::new(snapshot, String::new(), Listing::Whole(entries))
        }
    }

    /// A record whose key is its native id, and which says nothing about paths that it does not list.
    pub(super) fn new(snapshot: Snapshot, stamp: String, listing: Listing) -> Self {
        Self {
            key: snapshot.native_id.clone(),
            snapshot,
            stamp,
            coverage: Coverage::Files,
            bytes: 0,
            listing,
            problems: Vec::new(),
            copied: None,
            objection: None,
            is_trusted: false,
            gaps: 0,
            hook: None,
        }
    }
}

pub(super) fn count_gaps<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> usize {
    entries
        .into_iter()
        .filter(|entry| matches!(entry.held, EntryState::Unavailable { .. }))
        .count()
}

pub(crate) enum Listing {
    Whole(Vec<Entry>),
    /// The entries of the snapshot whose key is `base`, with these changes. No two snapshots may have the same base.
    /// `Output::add_chain` picks bases that keep this rule.
    Changes {
        base: String,
        changed: Vec<Entry>,
        removed: Vec<AbsPath>,
    },
}
