//! Which files an agent changed for one prompt.

use std::collections::{BTreeMap, BTreeSet};

use super::guard::WriteGuard;
use super::pair::Pair;
use super::{Contents, History, Side, ensure_available};
use crate::error::{Code, Error, Result};
use crate::index::{IndexedSnapshot, IndexedTurn};
use crate::model::{AbsPath, EntryState, SnapshotRef};
use crate::text::diff::Status;

/// What one store knows of a prompt.
pub(crate) struct PromptChanges {
    pub before: IndexedSnapshot,
    /// The snapshot from the end of the prompt, if the store took one.
    pub after: Option<IndexedSnapshot>,
    pub text: Option<String>,
    pub paths: Vec<AbsPath>,
    /// The prompt may have changed more files than the store can show.
    pub is_partial: bool,
}

/// What each store knows of the prompt that this snapshot was taken under. Oldest first.
pub(crate) fn prompt_changes(history: &History, name: &SnapshotRef) -> Result<Vec<PromptChanges>> {
    let snapshot = history.index.resolve(name)?.snapshot;
    let turns = snapshot
        .prompt
        .as_ref()
        .map_or(Ok(Vec::new()), |prompt| history.index.turns(prompt))?;
    let mut by_start = BTreeMap::<String, PromptChanges>::new();
    for turn in turns
        .into_iter()
        .filter(|turn| turn.before.snapshot.project == snapshot.project)
    {
        // One turn can be listed twice: a forked session repeats its parent's prompts, and the vault repeats what it copied.
        if !by_start.contains_key(&turn.before.snapshot.id) {
            by_start.insert(turn.before.snapshot.id.clone(), changes_of(history, turn)?);
        }
    }
    if by_start.is_empty() {
        let message = format!(
            "No store says what a prompt changed around snapshot {}. Restore the snapshot itself.",
            snapshot.id
        );
        return Err(Error::new(Code::NotFound, message));
    }
    let mut all: Vec<PromptChanges> = by_start.into_values().collect();
    all.sort_by_key(|changes| changes.before.snapshot.time);
    Ok(all)
}

fn changes_of(
    history: &History,
    IndexedTurn {
        before,
        after,
        turn,
    }: IndexedTurn,
) -> Result<PromptChanges> {
    ensure_available(&before.snapshot)?;
    let mut paths = BTreeSet::from_iter(turn.changed);
    let is_end_lost = turn.after.is_some()
        && after
            .as_ref()
            .is_none_or(|after| after.snapshot.unavailable.is_some());
    let after = after.filter(|_| !is_end_lost);
    if let Some(after) = &after {
        let sides = |snapshot: &IndexedSnapshot| -> Result<BTreeMap<AbsPath, (EntryState, Side)>> {
            let entries = history.index.entries(snapshot)?.into_iter();
            Ok(entries
                .map(|indexed| {
                    (
                        indexed.entry.path.clone(),
                        (
                            without_hash(indexed.entry.held.clone()),
                            Side::stored(&snapshot.store, &indexed),
                        ),
                    )
                })
                .collect())
        };
        let old = sides(&before)?;
        let new = sides(after)?;
        let guard = WriteGuard::load(history)?;
        let mut contents = Contents::new(history, &guard);
        let mut differs = |path: &&AbsPath| match (old.get(*path), new.get(*path)) {
            (Some((old, _)), Some((new, _))) if old == new => false,
            // One of the two may be a copy in the vault, which has a different locator for the same bytes.
            (Some((_, old)), Some((_, new))) if before.store != after.store => {
                Pair {
                    old: old.clone(),
                    new: new.clone(),
                }
                .status(&mut contents)
                    != Status::Identical
            }
            _ => true,
        };
        paths.extend(
            old.keys()
                .chain(new.keys().filter(|path| !old.contains_key(*path)))
                .filter(&mut differs)
                .cloned(),
        );
    }
    Ok(PromptChanges {
        before,
        after,
        text: turn.text,
        paths: paths.into_iter().collect(),
        is_partial: turn.is_partial || is_end_lost,
    })
}

/// Drops the hash, so that two entries do not differ merely because only one has been hashed yet.
fn without_hash(held: EntryState) -> EntryState {
    match held {
        EntryState::Present(stored) => EntryState::Present(crate::model::Stored {
            hash: None,
            ..stored
        }),
        held => held,
    }
}
