//! Pruning the vault unasked.

use super::{Limits, apply, plan};
use crate::disk;
use crate::error::{Code, Error, Result};
use crate::history::History;

/// At most once in each hour, unless the limits have changed. With settings that cannot be read nothing is pruned,
/// since they may say to keep everything.
pub(crate) fn prune_if_due(history: &History) -> Result<()> {
    let Ok(limits) = Limits::load(&history.context) else { return Ok(()) };
    let marker = history.cache_dir.to_path().join("last-pruned");
    let occasion = format!("{} {limits:?}", history.context.now().as_second() / 3600);
    if !history.vault_path.to_path().exists()
        || disk::read_text_file(&marker).ok().flatten().as_ref() == Some(&occasion)
    {
        return Ok(());
    }
    let planned = history.healing(|| history.refresh_vault().and_then(|()| plan(history, limits, true)))?;
    let report = apply(history, &planned)?;
    if let Some(reason) =
        report.skipped.first().and_then(|verdict| verdict.reason.as_ref()).filter(|_| report.removed.is_empty())
    {
        return Err(Error::at(Code::Vault, &history.vault_path, format!("The vault was not pruned: {reason}")));
    }
    // Without the marker it is only tried again sooner.
    let _ = disk::open_private(&marker).and_then(|_| std::fs::write(&marker, occasion));
    Ok(())
}
