//! When files were missing, where only the snapshots that are being pruned show it.
//!
//! A whole tree shows a deletion by not listing the file. Without a note of that, the file's last copy would stand for
//! every later time. Likewise the deletion would stand for every later time, without a note of the file's return.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use jiff::Timestamp;

use super::Verdict;
use crate::error::Result;
use crate::history::{Contents, Covered, History, WriteGuard};
use crate::index::{IndexedSnapshot, Ledger, Run, Scope};
use crate::model::{AbsPath, Coverage, EntryState, Store};
use crate::vault::{PrunedVersion, Vault, pruned_within};

/// The notes to add, of deletions and of returns. The index must still list the snapshots that are `going`.
pub(super) fn shown_by(
    history: &History,
    vault: &Vault,
    store: &Store,
    going: &[Verdict],
) -> Result<Vec<PrunedVersion>> {
    let keys = HashSet::from_iter(going.iter().map(|verdict| &verdict.key));
    let guard = WriteGuard::load(history)?;
    let mut contents = Contents::new(history, &guard);
    let mut added = Vec::new();
    for project in BTreeSet::from_iter(going.iter().map(|verdict| &verdict.project)) {
        let ledger = history
            .index
            .ledger(Scope::Paths(std::slice::from_ref(project)))?;
        let pruning = Pruning {
            ledger: &ledger,
            trees: trees_by_store(&ledger, project),
            store,
            keys: &keys,
        };
        let mut noted = HashMap::<_, Vec<_>>::new();
        for note in pruned_within(vault, project)? {
            noted.entry(note.path.clone()).or_default().push(note);
        }
        let mut coverages = HashMap::new();
        for runs in &ledger.files {
            let path = &runs[0].entry.entry.path;
            let mut notes = noted.remove(path).unwrap_or_default();
            let known = notes.len();
            pruning.add_notes(runs, &mut notes, &mut contents, |tree| {
                coverages
                    .entry(tree.order())
                    .or_insert_with(|| Covered::new(history, tree, &guard))
                    .includes(path)
            });
            added.extend(notes.drain(known..));
        }
    }
    Ok(added)
}

/// What a pruning of one store takes from one project.
struct Pruning<'a> {
    ledger: &'a Ledger,
    trees: Vec<Vec<&'a IndexedSnapshot>>,
    store: &'a Store,
    keys: &'a HashSet<&'a String>,
}

impl<'a> Pruning<'a> {
    fn takes(&self, snapshot: &IndexedSnapshot) -> bool {
        self.keys.contains(&snapshot.key) && snapshot.store == *self.store
    }

    /// Adds to one file's `notes`. `covers` says whether a tree would have listed the file, which is slow to find out.
    fn add_notes(
        &self,
        runs: &[Run],
        notes: &mut Vec<PrunedVersion>,
        contents: &mut Contents<'_>,
        mut covers: impl FnMut(&'a IndexedSnapshot) -> bool,
    ) {
        let deletions = notes.iter().filter(|note| note.mark.is_none());
        let mut missing = BTreeSet::from_iter(deletions.map(|note| note.time));
        for (seen, tree) in self.first_without(runs) {
            let time = tree.snapshot.time;
            // The tree that showed it first may have gone in an earlier pruning.
            let is_noted =
                |note: &PrunedVersion| note.mark.is_none() && (seen..=time).contains(&note.time);
            let needs_note = self.takes(tree) && !notes.iter().any(is_noted);
            if (needs_note || self.return_taken(runs, time).is_some()) && covers(tree) {
                missing.insert(time);
                notes.extend(needs_note.then(|| PrunedVersion {
                    path: runs[0].entry.entry.path.clone(),
                    time,
                    modified: None,
                    mark: None,
                    until: None,
                }));
            }
        }
        for since in missing {
            let Some((run, time)) = self.return_taken(runs, since) else {
                continue;
            };
            let mut versions = notes.iter().filter(|note| note.mark.is_some());
            if !versions.any(|note| (since..=time).contains(&note.time)) {
                notes.push(PrunedVersion {
                    path: run.entry.entry.path.clone(),
                    time,
                    modified: run.entry.entry.modified,
                    mark: Some(contents.mark(self.store, &run.entry)),
                    until: None,
                });
            }
        }
    }

    /// Each time that the file was last seen, with each store's next tree if that lacks it.
    fn first_without(&self, runs: &[Run]) -> Vec<(Timestamp, &'a IndexedSnapshot)> {
        let path = &runs[0].entry.entry.path;
        let lacks =
            |tree: &&IndexedSnapshot| !runs.iter().any(|run| self.ledger.is_holder(run, tree));
        let mut found = Vec::new();
        for run in runs.iter().filter(|run| shows_file(run)) {
            let seen = seen_at(run, &self.ledger.snapshots[run.newest()].indexed);
            for trees in &self.trees {
                let later = &trees[trees.partition_point(|tree| tree.snapshot.time <= seen)..];
                let next = later.iter().copied().find(|tree| tree.has_looked_at(path));
                found.extend(next.filter(lacks).map(|tree| (seen, tree)));
            }
        }
        found
    }

    /// The store's first sighting of the file after `time`, and when that was, if the pruning takes it.
    fn return_taken<'r>(&self, runs: &'r [Run], time: Timestamp) -> Option<(&'r Run, Timestamp)> {
        let path = &runs[0].entry.entry.path;
        let sightings = runs.iter().filter(|run| shows_file(run)).filter_map(|run| {
            let holders = &self.ledger.snapshots[run.holders.clone()];
            let first = holders.partition_point(|holder| seen_at(run, &holder.indexed) <= time);
            let mut later = holders[first..].iter().map(|holder| &holder.indexed);
            Some((run, later.find(|holder| holder.has_looked_at(path))?))
        });
        let (run, holder) = sightings
            .filter(|(_, holder)| holder.store == *self.store && holder.is_trusted_for(path))
            .min_by_key(|(run, holder)| seen_at(run, holder))?;
        self.takes(holder).then(|| (run, seen_at(run, holder)))
    }
}

fn shows_file(run: &Run) -> bool {
    run.entry.entry.held != EntryState::Absent
}

/// Each store's snapshots of the project's whole tree, oldest first.
fn trees_by_store<'a>(ledger: &'a Ledger, project: &AbsPath) -> Vec<Vec<&'a IndexedSnapshot>> {
    let is_whole = |coverage: &Coverage| match coverage {
        Coverage::Files => false,
        Coverage::Checkpoint { .. } => coverage.is_whole_checkpoint(),
        Coverage::Tree { .. } | Coverage::Repositories { .. } => true,
    };
    let all = ledger.snapshots.iter().map(|holder| &holder.indexed);
    let mut trees = Vec::from_iter(
        all.filter(|tree| tree.snapshot.project == *project && is_whole(&tree.coverage)),
    );
    trees.sort_by_key(|tree| tree.snapshot.time);
    let mut by_store = BTreeMap::<_, Vec<_>>::new();
    for tree in trees {
        by_store.entry(&tree.store.path).or_default().push(tree);
    }
    by_store.into_values().collect()
}

/// When `holder` looked at the run's file, which may be after the snapshot began.
fn seen_at(run: &Run, holder: &IndexedSnapshot) -> Timestamp {
    let taken = holder.snapshot.time;
    run.entry.entry.touched.map_or(taken, |at| at.max(taken))
}
