//! What passes between the index and a source when a store is read.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;
use serde_json::Value;

use crate::model::{AbsPath, Coverage, Entry, Problem, Snapshot, Turn};
use crate::text::MASK;
use crate::vault::ForgottenLabels;

/// Which snapshots to read again although they are known already.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Recheck<'a> {
    None,
    One(&'a str),
    All,
}

/// What was read from a store before.
pub(crate) struct Known<'a> {
    /// Each snapshot's stamp, by its key.
    pub stamps: HashMap<String, String>,
    /// Each part's stamp, by its name.
    pub parts: HashMap<String, String>,
    pub recheck: Recheck<'a>,
    pub memory: &'a dyn Memory,
}

/// What the index can tell a source that asks. Each answer only saves work or improves a guess.
pub(crate) trait Memory {
    fn memo(&self, part: &str) -> Option<String>;

    /// The folders that agents have said they worked in.
    fn named_projects(&self) -> Vec<AbsPath>;

    /// Every file that has history.
    fn files(&self) -> Vec<AbsPath>;
}

impl Known<'_> {
    pub(super) fn stamp(&self, key: &str) -> Option<&str> {
        self.stamps.get(key).map(String::as_str)
    }

    pub(super) fn must_recheck(&self, key: &str) -> bool {
        self.recheck == Recheck::All || self.recheck == Recheck::One(key)
    }

    /// Whether a part is as it was when it was last read.
    pub(super) fn part_stands(&self, name: &str, stamp: Option<&str>) -> bool {
        self.recheck != Recheck::All && stamp.is_some_and(|stamp| self.parts.get(name).is_some_and(|old| old == stamp))
    }

    /// The keys of the known snapshots, by their part: what comes before the last "/".
    pub(super) fn keys_by_part(&self) -> HashMap<&str, Vec<String>> {
        let mut keys = HashMap::<_, Vec<String>>::new();
        for key in self.stamps.keys() {
            keys.entry(key.rsplit_once('/').map_or("", |(part, _)| part)).or_default().push(key.clone());
        }
        keys
    }
}

#[derive(Default)]
pub(crate) struct Update {
    /// The keys of known snapshots that stand as they are. The other known ones are dropped.
    pub unchanged: Vec<String>,
    pub records: Vec<Record>,
    /// The same two for parts.
    pub unchanged_parts: Vec<String>,
    pub parts: Vec<Part>,
    /// New or changed ones. The others last as long as the snapshots that they start from.
    pub turns: Vec<Turn>,
    /// Those that belong to no snapshot or part.
    pub problems: Vec<Problem>,
    /// The size of whatever no record or part accounts for.
    pub shared_bytes: u64,
    /// The tool may be in mid-write: look again soon.
    pub unsettled: bool,
    /// Some of it could not be read, so it must be read again even if it has not changed.
    pub is_partial: bool,
    /// Nothing is left of the store.
    pub is_gone: bool,
}

impl Update {
    /// Masks each forgotten label, wherever this would have the index keep it.
    pub fn hide_labels(&mut self, forgotten: &ForgottenLabels) {
        let mut hidden = HashSet::new();
        for Record { snapshot, .. } in &mut self.records {
            if let Some(label) = snapshot.label.clone().filter(|label| forgotten.contains(label)) {
                snapshot.relabel(MASK);
                hidden.insert(label);
            }
        }
        for text in self.turns.iter_mut().filter_map(|turn| turn.text.as_mut()).filter(|text| forgotten.contains(text))
        {
            hidden.insert(std::mem::replace(text, MASK.into()));
        }
        // Memos are JSON, in which a label is some field's value.
        let as_value = |text: &str| format!(":{}", Value::from(text));
        for label in &hidden {
            for part in &mut self.parts {
                part.memo = part.memo.replace(&as_value(label), &as_value(MASK));
            }
        }
    }

    /// For a snapshot that builds on no other.
    pub(super) fn add_unless_known(&mut self, record: Record, known: &Known<'_>) {
        match known.stamp(&record.key) == Some(&record.stamp) {
            true => self.unchanged.push(record.key),
            false => self.records.push(record),
        }
    }
}

/// A piece of a store that is read by itself, such as one transcript.
#[derive(Default)]
pub(crate) struct Part {
    pub name: String,
    /// Whatever lets the source tell later that the part has not changed.
    pub stamp: String,
    /// What the source needs in order to go on from where it stopped.
    pub memo: String,
    pub bytes: u64,
    pub problems: Vec<Problem>,
}

/// A snapshot that is new, or no longer what it was.
pub(crate) struct Record {
    pub snapshot: Snapshot,
    /// Its name within its store.
    pub key: String,
    /// Whatever lets the source tell later that the snapshot has not changed.
    pub stamp: String,
    pub coverage: Coverage,
    pub bytes: u64,
    pub listing: Listing,
    pub problems: Vec<Problem>,
    /// When it was copied from the store that took it first, whose ids it keeps.
    pub copied: Option<Timestamp>,
    /// Why it must never be pruned. It completes "It stays: …".
    pub objection: Option<&'static str>,
    /// Its paths outside the project count.
    pub is_trusted: bool,
    /// How many of its entries are unavailable. Of two records of one snapshot, that with fewer is shown.
    pub gaps: usize,
}

impl Record {
    /// One that goes by its native id, and speaks only for its own entries.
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
        }
    }
}

pub(crate) enum Listing {
    Whole(Vec<Entry>),
    /// The entries of `base`, with these changes. No snapshot that still stands may have the same base.
    Changes {
        base: String,
        changed: Vec<Entry>,
        removed: Vec<AbsPath>,
    },
}
