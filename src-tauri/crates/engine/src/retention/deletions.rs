//! The deletions that only the snapshots which are being pruned show.
//!
//! A whole tree shows a deletion by not listing the file. Without a note of that, the file's last copy would stand for
//! every later time, and going back to one would bring the file back.

use std::collections::{BTreeSet, HashMap, HashSet};

use jiff::Timestamp;

use super::Verdict;
use crate::error::Result;
use crate::history::{Covered, History, WriteGuard};
use crate::index::{IndexedSnapshot, Ledger, Run, Scope};
use crate::model::{AbsPath, Coverage, EntryState, Store};
use crate::vault::{PrunedVersion, Vault, pruned_within};

/// The index must still list the snapshots that are `going`.
pub(super) fn shown_by(
    history: &History,
    vault: &Vault,
    store: &Store,
    going: &[Verdict],
) -> Result<Vec<PrunedVersion>> {
    let keys = HashSet::<_>::from_iter(going.iter().map(|verdict| &verdict.key));
    let guard = WriteGuard::load(history)?;
    let mut deletions = Vec::new();
    for project in BTreeSet::from_iter(going.iter().map(|verdict| &verdict.project)) {
        let ledger = history
            .index
            .ledger(Scope::Paths(std::slice::from_ref(project)))?;
        let trees = trees_of(&ledger, store, project);
        let noted = noted_deletions(vault, project)?;
        let mut coverages = HashMap::new();
        for runs in &ledger.files {
            let path = &runs[0].entry.entry.path;
            for seen in runs.iter().filter_map(|run| last_seen(&ledger, run)) {
                let later = &trees[trees.partition_point(|tree| tree.snapshot.time <= seen)..];
                let next = later.iter().find(|tree| tree.has_looked_at(path));
                let Some(tree) = next.filter(|tree| keys.contains(&tree.key)) else {
                    continue;
                };
                let time = tree.snapshot.time;
                // The tree that showed it first may have gone in an earlier pruning.
                let mut times = noted.get(path).into_iter().flatten();
                let is_new = !times.any(|noted| (seen..=time).contains(noted));
                if is_new
                    && !runs.iter().any(|run| ledger.is_holder(run, tree))
                    && coverages
                        .entry(&tree.key)
                        .or_insert_with(|| Covered::new(history, tree, &guard))
                        .includes(path)
                {
                    deletions.push(PrunedVersion {
                        path: path.clone(),
                        time,
                        modified: None,
                        mark: None,
                        until: None,
                    });
                }
            }
        }
    }
    Ok(deletions)
}

/// The store's snapshots of the project's whole tree, oldest first.
fn trees_of<'a>(ledger: &'a Ledger, store: &Store, project: &AbsPath) -> Vec<&'a IndexedSnapshot> {
    let is_whole = |coverage: &Coverage| match coverage {
        Coverage::Files => false,
        Coverage::Checkpoint { .. } => coverage.is_whole_checkpoint(),
        Coverage::Tree { .. } | Coverage::Repositories { .. } => true,
    };
    let all = ledger.snapshots.iter().map(|holder| &holder.indexed);
    let mut trees = Vec::from_iter(all.filter(|tree| {
        tree.store == *store && tree.snapshot.project == *project && is_whole(&tree.coverage)
    }));
    trees.sort_by_key(|tree| tree.snapshot.time);
    trees
}

/// `None` unless the run is a copy.
fn last_seen(ledger: &Ledger, run: &Run) -> Option<Timestamp> {
    let entry = &run.entry.entry;
    let taken = ledger.snapshots[run.newest()].indexed.snapshot.time;
    matches!(entry.held, EntryState::Present(_))
        .then(|| entry.touched.map_or(taken, |touched| touched.max(taken)))
}

fn noted_deletions(vault: &Vault, project: &AbsPath) -> Result<HashMap<AbsPath, Vec<Timestamp>>> {
    let mut times = HashMap::<_, Vec<_>>::new();
    for version in pruned_within(vault, project)? {
        if version.mark.is_none() {
            times.entry(version.path).or_default().push(version.time);
        }
    }
    Ok(times)
}
