//! Automatic pruning, which is of the vault alone.

use std::path::PathBuf;

use super::{Limits, PrunePlan, apply, cap, over_cap, plan_prune};
use crate::config::Settings;
use crate::disk;
use crate::error::{Code, Error, Result};
use crate::history::History;
use crate::index::Indexer;
use crate::vault::{Vault, VaultWriteLock, VaultWriter};

/// Each round for the cap takes one kind of thing, and may free a little less than it reckoned.
const MOST_ROUNDS: usize = 6;

fn marker(history: &History) -> PathBuf {
    history.context.cache_dir.to_path().join("last-pruned")
}

/// Pruning is due whenever this differs from what the marker holds.
fn occasion(history: &History, limits: Limits, used: cap::VaultUse) -> String {
    // The excess is counted in twentieths of the cap, so that a vault which cannot be brought under its cap is not surveyed
    // again after every save.
    let excess = used.excess().div_ceil(used.limit().div_ceil(20));
    let hour = history.context.now().as_second() / 3600;
    format!("{hour} {limits:?} {} {excess}", used.cap)
}

fn is_due(history: &History, limits: Limits, used: cap::VaultUse) -> bool {
    history.context.vault_path().to_path().exists()
        && disk::read_text_file(&marker(history)).ok().flatten()
            != Some(occasion(history, limits, used))
}

/// Whether [`prune_if_due`] would do anything. A hook asks this before it starts a process for that.
pub(crate) fn is_prune_due(history: &History) -> bool {
    match (Settings::load(&history.context), cap::vault_use(history)) {
        (Ok(settings), Ok(used)) => is_due(history, Limits::of(settings), used),
        _ => false,
    }
}

/// Prunes at most once in each hour, unless the limits have changed or the vault has grown past its cap. With settings that
/// cannot be read, nothing is pruned, since they may have said to keep everything.
pub(crate) fn prune_if_due(history: &History, indexer: &Indexer) -> Result<()> {
    let (Ok(settings), Ok(used)) = (Settings::load(&history.context), cap::vault_use(history))
    else {
        return Ok(());
    };
    // On a full disk this fails, and that is just when pruning is needed.
    let _ = settings.remember_limits(&history.context);
    let limits = Limits::of(settings);
    if !is_due(history, limits, used) {
        return Ok(());
    }
    if Vault::open_existing(&history.context.vault_path())?
        .is_some_and(|vault| vault.needs_wiping())
    {
        let lock = VaultWriteLock::acquire(&history.context.vault_path())?;
        // If there is no room for it now, pruning may make some.
        let _ = VaultWriter::open(&lock)?.finish_erasing();
    }
    prune(
        history,
        indexer,
        &indexer.retry_after_rebuild(|| {
            indexer
                .refresh_vault()
                .and_then(|()| plan_prune(history, limits, true))
        })?,
    )?;
    for _ in 0..MOST_ROUNDS {
        let excess @ 1.. = cap::vault_use(history)?.excess() else {
            break;
        };
        let plan = indexer.retry_after_rebuild(|| over_cap::plan(history, excess))?;
        if plan.is_empty() {
            break;
        }
        prune(history, indexer, &plan)?;
        // While a reader keeps the file from shrinking, its size does not show what was freed.
        if cap::vault_use(history)?.excess() > excess {
            break;
        }
    }
    // If the marker cannot be written, pruning merely runs again sooner.
    let marker = marker(history);
    let occasion = occasion(history, limits, cap::vault_use(history).unwrap_or(used));
    let _ = disk::open_private(&marker).and_then(|_| std::fs::write(&marker, occasion));
    Ok(())
}

fn prune(history: &History, indexer: &Indexer, plan: &PrunePlan) -> Result<()> {
    let report = apply(history, indexer, plan)?;
    match report
        .skipped
        .first()
        .and_then(|verdict| verdict.reason.as_ref())
        .or(report.warnings.first().map(|remark| &remark.reason))
        .filter(|_| report.removed.is_empty() && report.versions.is_empty())
    {
        Some(reason) => Err(Error::at(
            Code::Vault,
            &history.context.vault_path(),
            format!("The vault was not pruned: {reason}"),
        )),
        None => Ok(()),
    }
}
