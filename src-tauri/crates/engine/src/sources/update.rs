//! What passes between the index and `reading.rs` when a store is read.

use std::collections::HashMap;

use serde_json::Value;

use super::record::Record;
use crate::error::Result;
use crate::model::{AbsPath, Fact, Problem, Turn};

/// Which snapshots to read again although they seem unchanged.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Recheck<'a> {
    None,
    /// The snapshot with this key.
    One(&'a str),
    All,
}

/// What the index can be asked while a store is read. Apart from `indexed`, each answer only saves work or improves a
/// guess, so a failure gives an empty answer.
pub(crate) trait IndexView: Sync {
    fn indexed(&self) -> Result<Indexed>;

    fn memo(&self, part: &str) -> Option<String>;

    /// The folders that agents have said they worked in.
    fn named_projects(&self) -> Vec<AbsPath>;

    /// Every file that has history.
    fn files(&self) -> Vec<AbsPath>;
}

/// What the index has of one store.
#[derive(Default)]
pub(crate) struct Indexed {
    /// Each part's stamp, by the part's name.
    pub parts: HashMap<String, String>,
    /// Each snapshot, by its key.
    pub snapshots: HashMap<String, IndexedRecord>,
}

pub(crate) struct IndexedRecord {
    pub part: String,
    pub stamp: String,
}

/// The changes that bring the index up to date with one store. Whatever is not named here stays.
#[derive(Default)]
pub(crate) struct Update {
    /// The keys of the snapshots that are gone, or that `parts` replaces.
    pub removed_snapshots: Vec<String>,
    /// The names of the parts that are gone.
    pub removed_parts: Vec<String>,
    /// The parts that were parsed. Each replaces any earlier part of the same name.
    pub parts: Vec<ParsedPart>,
    /// The problems of the store as a whole. They replace the earlier ones.
    pub problems: Vec<Problem>,
    /// The disk space that no part or record accounts for.
    pub unused_bytes: u64,
    /// The stamp of the whole store. `None` if the next refresh has to read the store again.
    pub cursor: Option<String>,
    /// Whether the tool may be in the middle of a write, so that the store should be read again soon.
    pub is_unsettled: bool,
    /// Set if the store is large, and only these of its changed parts have been read so far.
    pub batch: Option<Vec<String>>,
}

pub(crate) struct ParsedPart {
    pub name: String,
    /// Empty if the part has to be parsed again.
    pub stamp: String,
    pub memo: String,
    pub bytes: u64,
    pub problems: Vec<Problem>,
    /// The part's snapshots that are new or have changed.
    pub records: Vec<Record>,
    pub turns: Vec<Turn>,
    pub facts: Vec<Fact>,
    pub has_only_new_facts: bool,
}

impl Update {
    /// Reports a problem and keeps all that was read before, as for a store that is locked or damaged.
    pub(super) fn failed(problem: Problem) -> Self {
        Self {
            problems: vec![problem],
            ..Self::default()
        }
    }

    /// Every label and prompt that the index would keep, with repeats.
    pub fn labels(&self) -> impl Iterator<Item = &String> {
        let facts = self.parts.iter().flat_map(|part| &part.facts);
        self.labels_of_records()
            .chain(facts.filter_map(|fact| fact.label.as_ref()))
    }

    pub(super) fn labels_of_records(&self) -> impl Iterator<Item = &String> {
        self.parts.iter().flat_map(|part| {
            let labels = part
                .records
                .iter()
                .filter_map(|record| record.snapshot.label.as_ref());
            labels.chain(part.turns.iter().filter_map(|turn| turn.text.as_ref()))
        })
    }

    /// Replaces each label that is a key of `replacements`, wherever the index would keep it.
    pub fn replace_labels(&mut self, replacements: &HashMap<String, String>) {
        if replacements.is_empty() {
            return;
        }
        // A memo is JSON, in which a label is the value of some field.
        let as_value = |text: &str| format!(":{}", Value::from(text));
        for part in &mut self.parts {
            for Record { snapshot, .. } in &mut part.records {
                if let Some(new) = snapshot
                    .label
                    .as_ref()
                    .and_then(|label| replacements.get(label))
                {
                    snapshot.relabel(new);
                }
            }
            let labels = part.facts.iter_mut().filter_map(|fact| fact.label.as_mut());
            for text in labels.chain(part.turns.iter_mut().filter_map(|turn| turn.text.as_mut())) {
                if let Some(new) = replacements.get(text) {
                    text.clone_from(new);
                }
            }
            if !part.memo.is_empty() {
                for (old, new) in replacements {
                    part.memo = part.memo.replace(&as_value(old), &as_value(new));
                }
            }
        }
    }
}
