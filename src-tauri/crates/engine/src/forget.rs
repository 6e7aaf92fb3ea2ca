//! Erasing a secret that was saved. It is a plan, then that plan applied, and it cannot be undone.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::error::{Code, Error, Result};
use crate::history::History;
use crate::index::Scope;
use crate::model::{AbsPath, Held, Remark, SnapshotId};
use crate::outside;
use crate::sources;
use crate::vault::{RestoreLock, Traces, Vault};

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct ForgetPlan {
    /// The plan's id. It is the same for as long as the same contents would go.
    pub plan: String,
    pub path: AbsPath,
    /// The files at or beneath it that the vault has contents of.
    pub files: Vec<AbsPath>,
    /// How many distinct contents that is.
    pub versions: usize,
    /// How many restores can then no longer be undone for those files.
    pub restores: usize,
    /// Other tools' stores, other saved files with the same bytes, and the file itself.
    pub still_held: Vec<Remark>,
}

fn describe(history: &History, path: &AbsPath, traces: &Traces) -> Result<ForgetPlan> {
    let ledger = history.index.ledger(Scope::Paths(std::slice::from_ref(path)))?;
    let copies = ledger.files.iter().flatten().filter(|run| matches!(run.entry.entry.held, Held::Present(_)));
    let mut stores: Vec<_> = copies
        .map(|run| &ledger.snapshots[run.newest()].indexed.store)
        .filter(|store| **store != history.vault_store())
        .collect();
    stores.sort_by_key(|store| &store.path);
    stores.dedup();
    let in_stores = stores.into_iter().filter_map(|store| {
        Some(Remark::new(
            store.path.clone(),
            format!(
                "this store of {} has its own copy, which Backtrail leaves alone",
                sources::by_kind(store.kind)?.tool(store)
            ),
        ))
    });
    let twins = traces
        .twins
        .iter()
        .map(|twin| Remark::new(twin.clone(), "the vault has the same bytes under this name; forget it too"));
    let on_disk = path.to_path().symlink_metadata().ok().map(|_| {
        Remark::new(
            path.clone(),
            "it is still on disk, and is saved again once it changes, unless a .backtrailignore names it",
        )
    });
    let contents: BTreeSet<_> = traces.contents.iter().map(|(path, hash)| (path, hash.as_bytes())).collect();
    let mut id = SnapshotId::new("forget", path.as_str());
    contents.iter().for_each(|(path, hash)| _ = id.add(path.as_str()).add(hash));
    Ok(ForgetPlan {
        plan: id.finish(),
        path: path.clone(),
        files: BTreeSet::from_iter(contents.iter().map(|(path, _)| (*path).clone())).into_iter().collect(),
        versions: contents.len(),
        restores: traces.restores.len(),
        still_held: in_stores.chain(twins).chain(on_disk).collect(),
    })
}

pub(crate) fn plan(history: &History, path: &AbsPath) -> Result<ForgetPlan> {
    history.refresh_stores(&history.known_stores()?)?;
    if !history.index.knows(path)? {
        return Err(Error::at(Code::NotFound, path, format!("No store has anything at {path}. Check the path.")));
    }
    let traces = Vault::open_existing(&history.vault_path)?.map(|vault| vault.traces(path)).transpose()?;
    describe(history, path, &traces.unwrap_or_default())
}

pub(crate) fn apply(history: &History, plan: &ForgetPlan) -> Result<()> {
    let lock = RestoreLock::acquire(&history.vault_path)?;
    if let Some(vault) = Vault::open_existing(&history.vault_path)? {
        let traces = vault.traces(&plan.path)?;
        if history.healing(|| describe(history, &plan.path, &traces))?.plan != plan.plan {
            let message = format!(
                "More of {} has been saved since the plan was made, so nothing was erased. Look at the new plan.",
                plan.path
            );
            return Err(Error::at(Code::Changed, &plan.path, message));
        } else if vault
            .restores()?
            .iter()
            .any(|logged| logged.is_interrupted() && traces.restores.contains(&logged.number))
        {
            let message = "An interrupted restore needs it, so nothing was erased. Finish or undo that first (`backtrail recover`).";
            return Err(Error::at(Code::Interrupted, &plan.path, message));
        }
        vault.erase(&traces)?;
    }
    drop(lock);
    outside::remove_copies(history)?;
    crate::disk::database::Image::remove_leftovers(&history.cache_dir, std::time::Duration::ZERO);
    history.healing(|| history.refresh_vault().and_then(|()| history.index.erase_hashes(&plan.path)))
}
