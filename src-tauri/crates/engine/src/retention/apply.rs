//! Removing what a plan showed, and nothing that has come to be needed since.

use std::collections::{BTreeMap, HashSet};

use jiff::Timestamp;
use serde::Serialize;

use super::limits::cutoff;
use super::notes::Note;
use super::plan::{OldVersion, Scheme, candidates};
use super::survey::{Stage, pruner_of, survey};
use super::{PrunePlan, StorePrune, Verdict, notes, vault_rules};
use crate::error::Result;
use crate::history::History;
use crate::index::Indexer;
use crate::model::{Reason, Remark};
use crate::save;
use crate::sources::{Recheck, Removal};
use crate::vault::{self, VaultWriteLock, VaultWriter};

/// Pruned versions that are older than this may share one note, which says only that something was there.
const DAYS_TOLD_APART: u32 = 30;
/// For this long, a file that has no copy left is still known to have been pruned.
const DAYS_NOTED: u32 = 365;

#[derive(Debug, Clone, Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct PruneReport {
    pub removed: Vec<Verdict>,
    /// The versions that went from snapshots which stayed.
    pub versions: Vec<OldVersion>,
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
    if !plan.scheme.is_automatic() {
        tidy(indexer)?;
    }
    if plan.is_empty() {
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
        let failure = now.and_then(|now| now.failure.clone());
        let failure = failure
            .filter(|_| shown.failure.is_none())
            .map(Reason::Unavailable);
        let has_fewer = now.map_or(0, |now| now.versions.len()) < shown.versions.len();
        let doubt = failure.or(has_fewer.then_some(Reason::ChangedSincePlan));
        let doubt = doubt.filter(|_| !plan.scheme.is_automatic());
        report
            .warnings
            .extend(doubt.map(|reason| Remark::new(shown.store.path.clone(), reason)));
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
        if let Some(now) = now.filter(|now| !now.is_empty()) {
            remove(history, &lock, now, plan.scheme, &mut report);
            // What was removed must be reported, and an index that missed it will catch up at its next refresh.
            let _ = indexer.refresh_store(&now.store, Recheck::None);
        }
    }
    // If this fails, the notes merely stay as they are until the next pruning.
    let _ = shorten_notes(history, &lock);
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

/// Keeps the vault's notes on what was pruned from growing for ever.
fn shorten_notes(history: &History, lock: &VaultWriteLock) -> Result<()> {
    let Some(writer) = VaultWriter::open_existing(lock)? else {
        return Ok(());
    };
    let ago = |days| cutoff(days, &history.context).unwrap_or(Timestamp::MIN);
    // The notes keep an older copy from being passed off as a pruned one. These files have no copy left, in any store.
    let mut gone = vault::paths_pruned_before(&writer, ago(DAYS_NOTED))?;
    gone.retain(|path| {
        history
            .index
            .holders(path)
            .is_ok_and(|holders| holders.is_empty())
    });
    writer.transaction(|transaction| {
        vault::drop_pruned(transaction, &gone)?;
        vault::merge_pruned(transaction, ago(DAYS_TOLD_APART))
    })
}

fn remove_from_vault(
    history: &History,
    lock: &VaultWriteLock,
    going: &StorePrune,
    scheme: Scheme,
) -> Result<()> {
    let snapshots = going
        .remove
        .iter()
        .map(|gone| (&gone.project, gone.ages_from));
    let versions = going
        .versions
        .iter()
        .map(|gone| (&gone.project, gone.last_on_disk));
    let mut cuts = BTreeMap::new();
    for (project, until) in snapshots.chain(versions).filter(|_| scheme.is_for_cap()) {
        let latest = cuts.entry(project).or_insert(until);
        *latest = until.max(*latest);
    }
    let contents = Vec::from_iter(going.versions.iter().map(|version| version.hash));
    let writer = VaultWriter::open(lock)?;
    let notes = notes::needed_for(history, &going.store, &going.remove)?;
    let notes = Vec::from_iter(notes.into_iter().map(|note| note.version));
    writer.transaction(|transaction| {
        vault::note_pruned(transaction, &notes)?;
        for (project, until) in &cuts {
            vault::note_cap_cut(transaction, project, history.context.now(), *until)?;
        }
        vault::remove_old(transaction, &vault_rules::numbers(&going.remove), &contents)
    })?;
    writer.shrink_file();
    Ok(())
}

/// Keeps those of `notes` whose snapshots another tool's store did give up.
fn note_removed(lock: &VaultWriteLock, notes: Vec<Note>, removed: &[Verdict]) -> Result<()> {
    let keys = HashSet::<_>::from_iter(removed.iter().map(|verdict| &verdict.key));
    let needed = notes.into_iter().filter(|note| keys.contains(&note.key));
    let versions = Vec::from_iter(needed.map(|note| note.version));
    if versions.is_empty() {
        return Ok(());
    }
    VaultWriter::open(lock)?.transaction(|transaction| vault::note_pruned(transaction, &versions))
}

fn remove(
    history: &History,
    lock: &VaultWriteLock,
    going: &StorePrune,
    scheme: Scheme,
    report: &mut PruneReport,
) {
    let StorePrune {
        store,
        remove,
        bytes,
        versions,
        ..
    } = going;
    let mut notes = Vec::new();
    let removal = match pruner_of(store) {
        Some(pruner) => save::import::keep_captured_rows(history, lock)
            .and_then(|()| notes::needed_for(history, store, remove))
            .map(|needed| notes = needed)
            .map_err(|error| error.message)
            .and_then(|()| pruner.remove(store, &candidates(remove), &history.context)),
        None => remove_from_vault(history, lock, going, scheme)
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
    // They have gone by now, and that must be reported even if the vault cannot take note of it.
    let _ = note_removed(lock, notes, &removed);

    // If only some of the snapshots were removed, the bytes that they share are divided evenly among them.
    let own_bytes =
        |verdicts: &[Verdict]| verdicts.iter().map(|verdict| verdict.bytes).sum::<u64>();
    let shared = bytes - own_bytes(remove);
    let part = (shared * removed.len() as u64).checked_div(remove.len() as u64);
    let freed = own_bytes(&removed) + part.unwrap_or(shared);
    match &removal {
        Ok(_) => report.versions.extend(versions.iter().cloned()),
        // There is no snapshot to name the failure by.
        Err(failure) if remove.is_empty() => {
            let reason = Reason::StoreObjects(failure.clone());
            return report
                .warnings
                .push(Remark::new(store.path.clone(), reason));
        }
        Err(_) => {}
    }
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
