//! Pruning the vault unasked.

use super::{Limits, PrunePlan, apply, cap, plan};
use crate::disk;
use crate::error::{Code, Error, Result};
use crate::history::History;
use crate::model::{Problem, ProblemKind};
use crate::settings::Settings;
use crate::vault::Vault;

/// At most once in each hour, unless the limits have changed or the vault has grown past its cap. With settings that
/// cannot be read, nothing is pruned, since they may have said to keep everything.
pub(crate) fn prune_if_due(history: &History) -> Result<()> {
    let (Ok(settings), Ok(used)) = (Settings::load(&history.context), cap::vault_use(history)) else { return Ok(()) };
    settings.remember_limits(&history.context)?;
    let limits = Limits::of(settings);
    let marker = history.cache_dir.to_path().join("last-pruned");
    // In twentieths of the cap, so that a vault which cannot be brought under it is not surveyed after every save.
    let occasion = |used: cap::VaultUse| {
        let excess = used.excess().div_ceil(used.limit().div_ceil(20));
        format!("{} {limits:?} {} {excess}", history.context.now().as_second() / 3600, used.cap)
    };
    if !history.vault_path.to_path().exists() || disk::read_text_file(&marker).ok().flatten() == Some(occasion(used)) {
        return Ok(());
    }
    if let Some(vault) = Vault::open_existing(&history.vault_path)? {
        // If there is no room for it now, pruning may make some.
        let _ = vault.finish_erasing();
    }
    prune(history, &history.healing(|| history.refresh_vault().and_then(|()| plan(history, limits, true)))?)?;
    if let excess @ 1.. = cap::vault_use(history)?.excess() {
        prune(history, &history.healing(|| cap::plan(history, excess))?)?;
    }
    // Without the marker it is only tried again sooner.
    let _ = disk::open_private(&marker)
        .and_then(|_| std::fs::write(&marker, occasion(cap::vault_use(history).unwrap_or(used))));
    Ok(())
}

/// For a background job, whose failure is shown among the problems.
pub(crate) fn prune_in_passing(history: &History) {
    let failure = prune_if_due(history).err();
    let problem = failure.map(|error| {
        Problem::new(ProblemKind::Unreadable, error.path.as_ref().unwrap_or(&history.vault_path), &error.message)
    });
    history.set_passing_problems("prune", Vec::from_iter(problem));
}

fn prune(history: &History, plan: &PrunePlan) -> Result<()> {
    let report = apply(history, plan)?;
    match report.skipped.first().and_then(|verdict| verdict.reason.as_ref()).filter(|_| report.removed.is_empty()) {
        Some(reason) => Err(Error::at(Code::Vault, &history.vault_path, format!("The vault was not pruned: {reason}"))),
        None => Ok(()),
    }
}
