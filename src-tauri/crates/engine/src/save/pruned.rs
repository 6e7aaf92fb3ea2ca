//! Noting the versions that went when another tool's store was pruned.

use std::collections::HashSet;

use crate::error::Result;
use crate::history::{Contents, History, WriteGuard};
use crate::index::{Holder, Scope};
use crate::model::{EntryState, Store, VersionMark};
use crate::vault::{self, PrunedVersion, VaultWriteLock, VaultWriter};

/// `keys` name the snapshots that were removed. The index must still list them.
pub(crate) fn note_pruned(
    history: &History,
    lock: &VaultWriteLock,
    store: &Store,
    keys: &HashSet<&String>,
) -> Result<()> {
    let ledger = history.index.ledger(Scope::Copies(Some(&store.path)))?;
    let has_gone = |holder: &Holder| keys.contains(&holder.indexed.key);
    let guard = WriteGuard::load(history)?;
    let mut contents = Contents::new(history, &guard);
    let mut versions = Vec::new();
    for runs in &ledger.files {
        for (place, run) in runs.iter().enumerate() {
            let holders = &ledger.snapshots[run.holders.clone()];
            let entry = &run.entry.entry;
            // If a version stays, losing its first sighting matters only where an older one could pass for it.
            let has_older = place + 1 < runs.len();
            let stays = !holders.iter().all(has_gone);
            if let (EntryState::Present(stored), [first, ..]) = (&entry.held, holders)
                && has_gone(first)
                && (has_older || !stays)
                && first.indexed.is_trusted_for(&entry.path)
            {
                let taken = first.indexed.snapshot.time;
                versions.push(PrunedVersion {
                    path: entry.path.clone(),
                    time: entry.touched.map_or(taken, |touched| touched.max(taken)),
                    modified: entry.modified,
                    mark: Some(if stays {
                        contents.mark(store, &run.entry)
                    } else {
                        VersionMark::of(stored.hash)
                    }),
                    until: None,
                });
            }
        }
    }
    if versions.is_empty() {
        return Ok(());
    }
    VaultWriter::open(lock)?.transaction(|transaction| vault::note_pruned(transaction, &versions))
}
