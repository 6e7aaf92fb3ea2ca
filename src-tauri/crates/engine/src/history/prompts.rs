//! Which files an agent changed for one prompt.

use std::collections::{BTreeMap, BTreeSet};

use super::{History, ensure_available};
use crate::error::{Code, Error, Result};
use crate::index::{IndexedSnapshot, IndexedTurn};
use crate::model::{AbsPath, Held, SnapshotRef};

/// What one store knows of a prompt.
pub(crate) struct PromptChanges {
    pub before: IndexedSnapshot,
    pub text: Option<String>,
    pub paths: Vec<AbsPath>,
    /// It may have changed more.
    pub is_partial: bool,
}

impl History {
    /// For the prompt that this snapshot was taken under, from every store that knows of it.
    pub fn prompt_changes(&self, name: &SnapshotRef) -> Result<Vec<PromptChanges>> {
        let snapshot = self.resolve(name)?.snapshot;
        let turns = snapshot.prompt.as_ref().map_or(Ok(Vec::new()), |prompt| self.index.turns(prompt))?;
        let mut by_start = BTreeMap::<String, PromptChanges>::new();
        for turn in turns.into_iter().filter(|turn| turn.before.snapshot.project == snapshot.project) {
            let changes = self.changes_of(turn)?;
            // A forked session repeats its parent's prompts.
            by_start.entry(changes.before.snapshot.id.clone()).or_insert(changes);
        }
        if by_start.is_empty() {
            let message = format!(
                "No store says what a prompt changed around snapshot {}. Restore the snapshot itself.",
                snapshot.id
            );
            return Err(Error::new(Code::NotFound, message));
        }
        Ok(by_start.into_values().collect())
    }

    fn changes_of(&self, IndexedTurn { before, after, turn }: IndexedTurn) -> Result<PromptChanges> {
        ensure_available(&before.snapshot)?;
        let mut paths = BTreeSet::from_iter(turn.changed);
        let is_end_lost =
            turn.after.is_some() && after.as_ref().is_none_or(|after| after.snapshot.unavailable.is_some());
        if let Some(after) = after.filter(|_| !is_end_lost) {
            // A snapshot and its pinned copy have different locators, so the two are read from the stores that took them.
            let held = |snapshot: &IndexedSnapshot| -> Result<BTreeMap<AbsPath, Held>> {
                let original = self.index.original_of(snapshot)?.filter(|_| snapshot.store == self.vault_store());
                let entries =
                    self.index.entries(original.as_ref().unwrap_or(snapshot))?.into_iter().map(|indexed| indexed.entry);
                Ok(entries.map(|entry| (entry.path, without_hash(entry.held))).collect())
            };
            let (old, new) = (held(&before)?, held(&after)?);
            paths.extend(old.keys().chain(new.keys()).filter(|path| old.get(*path) != new.get(*path)).cloned());
        }
        Ok(PromptChanges {
            before,
            text: turn.text,
            paths: paths.into_iter().collect(),
            is_partial: turn.is_partial || is_end_lost,
        })
    }
}

/// Whether a hash has been computed yet says nothing of the content.
fn without_hash(held: Held) -> Held {
    match held {
        Held::Present(stored) => Held::Present(crate::model::Stored { hash: None, ..stored }),
        held => held,
    }
}
