//! What the vault must note of the snapshots that a pruning takes, so that no older record stands in for them.
//!
//! All stores' records of a file, and the notes so far, make one sequence. A record that goes needs a note if it differs
//! from the one before it.

use std::collections::{BTreeSet, HashMap, HashSet};

use jiff::Timestamp;

use super::Verdict;
use super::records::{Reader, Record, Stretch};
use crate::error::Result;
use crate::history::{History, WriteGuard};
use crate::index::{Holder, Scope};
use crate::model::{AbsPath, Store};
use crate::vault::{PrunedVersion, Vault, pruned_within};

pub(super) struct Note {
    /// The key of the snapshot whose going calls for it.
    pub key: String,
    pub version: PrunedVersion,
}

/// Call it before the snapshots go, since it may read their copies.
pub(super) fn needed_for(history: &History, store: &Store, going: &[Verdict]) -> Result<Vec<Note>> {
    let keys = HashSet::<_>::from_iter(going.iter().map(|verdict| &verdict.key));
    if keys.is_empty() {
        return Ok(Vec::new());
    }
    let goes =
        |holder: &Holder| keys.contains(&holder.indexed.key) && holder.indexed.store == *store;
    let projects = BTreeSet::from_iter(going.iter().map(|verdict| &verdict.project));
    let outside = held_outside(history, store, &projects, &goes)?;
    let places = projects.into_iter().map(std::slice::from_ref);

    // A vault that cannot be read must not keep another store from being pruned.
    let vault = Vault::open_existing(&history.context.vault_path())
        .ok()
        .flatten();
    let guard = WriteGuard::load(history)?;
    let mut notes = Vec::new();
    for paths in places.chain([outside.as_slice()]) {
        let ledger = history.index.ledger(Scope::Paths(paths))?;
        let going = ledger.snapshots.iter().filter(|holder| goes(holder));
        let Some(end) = going.map(|holder| holder.indexed.snapshot.time).max() else {
            continue;
        };
        let mut files = HashMap::<_, (&[_], Vec<_>)>::new();
        for runs in &ledger.files {
            files.entry(runs[0].entry.entry.path.clone()).or_default().0 = runs;
        }
        for (vault, place) in vault
            .iter()
            .flat_map(|vault| paths.iter().map(move |place| (vault, place)))
        {
            for note in pruned_within(vault, place).unwrap_or_default() {
                files.entry(note.path.clone()).or_default().1.push(note);
            }
        }
        files.retain(|path, _| path.ancestors().all(|part| part.name() != ".git"));
        let mut reader = Reader::new(history, &guard, &ledger);
        for (path, (runs, noted)) in &files {
            let stretches = reader.stretches(path, runs, noted);
            notes.extend(of_file(&mut reader, path, &stretches, end, &goes));
        }
    }
    Ok(notes)
}

/// The files beyond `projects` of which a going snapshot has a copy.
fn held_outside(
    history: &History,
    store: &Store,
    projects: &BTreeSet<&AbsPath>,
    goes: &impl Fn(&Holder) -> bool,
) -> Result<Vec<AbsPath>> {
    let ledger = history.index.ledger(Scope::Copies(Some(&store.path)))?;
    let outside = ledger.files.iter().filter_map(|runs| {
        let path = &runs[0].entry.entry.path;
        let mut holders = runs
            .iter()
            .flat_map(|run| &ledger.snapshots[run.holders.clone()]);
        let is_inside = projects.iter().any(|project| project.contains(path));
        (!is_inside && holders.any(goes)).then(|| path.clone())
    });
    Ok(outside.collect())
}

/// `end` is the time of the last snapshot that goes.
fn of_file<'a>(
    reader: &mut Reader<'a>,
    path: &AbsPath,
    stretches: &[Stretch<'a>],
    end: Timestamp,
    goes: &impl Fn(&Holder) -> bool,
) -> Vec<Note> {
    // Most tools' trees show a file as missing only beside a copy of it, so that record goes with the last of the copy.
    let goes_with = |stretch: &Stretch<'a>| {
        let copy = stretch.beside;
        copy.last().filter(|_| copy.iter().rev().all(goes))
    };
    let last_to_go = stretches
        .iter()
        .filter(|stretch| goes_with(stretch).is_some());
    let end = last_to_go.map(Stretch::start).fold(end, Timestamp::max);
    let turns = reader.turns(path, stretches, end);

    let mut notes = Vec::new();
    for (place, record) in turns.iter().enumerate() {
        let Record { stretch, time, .. } = *record;
        let going = record.holder.filter(|holder| goes(holder));
        let Some(cause) = going.or_else(|| goes_with(stretch)) else {
            continue;
        };
        // Nothing is older than a file's first record, so it needs a note only if its version would seem to start later.
        if place == 0 {
            let next = turns.get(1).map_or(Timestamp::MAX, |next| next.time);
            let staying = stretch.holders.iter().find(|holder| !goes(holder));
            if stretch.is_missing() || staying.is_some_and(|holder| stretch.time_of(holder) < next)
            {
                continue;
            }
        }
        notes.push(Note {
            key: cause.indexed.key.clone(),
            version: PrunedVersion {
                path: path.clone(),
                time,
                modified: stretch.modified(),
                mark: reader.mark(stretch),
                until: None,
            },
        });
    }
    notes
}
