//! Removing what a plan showed, and nothing that has come to be needed since.

use std::collections::HashSet;

use serde::Serialize;

use super::plan::candidates;
use super::survey::{Stage, pruner_of, survey};
use super::{PrunePlan, StorePrune, Verdict, vault_rules};
use crate::error::Result;
use crate::history::History;
use crate::index::Indexer;
use crate::model::{Reason, Remark};
use crate::save;
use crate::sources::{Recheck, Removal};
use crate::vault::{VaultWriteLock, VaultWriter, remove_snapshots};

#[derive(Debug, Clone, Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct PruneReport {
    pub removed: Vec<Verdict>,
    /// How many bytes were freed.
    pub bytes: u64,
    /// The snapshots that the plan would have removed, and that were kept after all.
    pub skipped: Vec<Verdict>,
    /// Stores whose room has not come back.
    pub warnings: Vec<Remark>,
}

pub(crate) fn apply(history: &History, indexer: &Indexer, plan: &PrunePlan) -> Result<PruneReport> {
    let unread = plan.stores.iter().filter_map(|store| {
        Some(Remark::new(
            store.path.clone(),
            Reason::Unavailable(store.failure.clone()?),
        ))
    });
    let mut report = PruneReport {
        warnings: unread.collect(),
        ..PruneReport::default()
    };
    if !plan.is_automatic {
        tidy(indexer)?;
    }
    if plan.stores.iter().all(|store| store.remove.is_empty()) {
        return Ok(report);
    }
    // No restore or pin may come between the last look and the removal.
    let lock = VaultWriteLock::acquire(&history.context.vault_path())?;
    let now = indexer.retry_after_rebuild(|| {
        indexer.refresh_known_stores()?;
        survey(history, plan, Stage::Applying)
    })?;
    for shown in &plan.stores {
        let now = now.iter().find(|now| now.store == shown.store);
        let found: HashSet<&String> = now
            .iter()
            .flat_map(|now| now.remove.iter().chain(&now.spared))
            .map(|found| &found.key)
            .collect();
        let lost = shown
            .remove
            .iter()
            .filter(|shown| !found.contains(&shown.key))
            .cloned();
        let reason = Some(Reason::ChangedSincePlan);
        report.skipped.extend(lost.map(|lost| Verdict {
            reason: reason.clone(),
            ..lost
        }));
        report
            .skipped
            .extend(now.iter().flat_map(|now| now.spared.clone()));
        if let Some(now) = now.filter(|now| !now.remove.is_empty()) {
            remove(history, &lock, now, &mut report);
            // What was removed must be reported, and an index that missed it will catch up at its next refresh.
            let _ = indexer.refresh_store(&now.store, Recheck::None);
        }
    }
    Ok(report)
}

/// Clears away what interrupted prunings left. It looks in every store, since such a store may be in no later plan.
fn tidy(indexer: &Indexer) -> Result<()> {
    let stores = indexer.retry_after_rebuild(|| indexer.known_stores())?;
    let _lock = VaultWriteLock::acquire(&indexer.context.vault_path())?;
    for store in &stores {
        if let Some(pruner) = pruner_of(store) {
            pruner.tidy(store);
        }
    }
    Ok(())
}

fn remove_from_vault(lock: &VaultWriteLock, going: &[Verdict]) -> Result<()> {
    let writer = VaultWriter::open(lock)?;
    writer
        .transaction(|transaction| remove_snapshots(transaction, &vault_rules::numbers(going)))?;
    writer.shrink_file();
    Ok(())
}

fn remove(
    history: &History,
    lock: &VaultWriteLock,
    StorePrune {
        store,
        remove,
        bytes,
        ..
    }: &StorePrune,
    report: &mut PruneReport,
) {
    let removal = match pruner_of(store) {
        Some(pruner) => save::import::keep_captured_rows(history, lock)
            .map_err(|error| error.message)
            .and_then(|()| pruner.remove(store, &candidates(remove), &history.context)),
        None => remove_from_vault(lock, remove)
            .map(|()| Removal::default())
            .map_err(|error| error.message),
    };
    let judged = remove.iter().map(|verdict| {
        let reason = removal
            .as_ref()
            .map_or_else(Some, |removal| removal.kept.get(&verdict.key))
            .cloned()
            .map(Reason::StoreObjects);
        Verdict {
            reason,
            ..verdict.clone()
        }
    });
    let (removed, kept): (Vec<Verdict>, Vec<Verdict>) =
        judged.partition(|verdict| verdict.reason.is_none());
    if pruner_of(store).is_some() {
        let keys = removed.iter().map(|verdict| &verdict.key).collect();
        // They have gone by now, and that must be reported even if the vault cannot take note of it.
        let _ = save::note_pruned(history, lock, store, &keys);
    }

    // If only some of the snapshots were removed, the bytes that they share are divided evenly among them.
    let own_bytes =
        |verdicts: &[Verdict]| verdicts.iter().map(|verdict| verdict.bytes).sum::<u64>();
    let freed = own_bytes(&removed)
        + (bytes - own_bytes(remove)) * removed.len() as u64 / remove.len() as u64;
    match removal.ok().and_then(|removal| removal.warning) {
        Some(warning) => report.warnings.push(Remark::new(
            store.path.clone(),
            Reason::StoreObjects(warning),
        )),
        None => report.bytes += freed,
    }
    report.removed.extend(removed);
    report.skipped.extend(kept);
}
