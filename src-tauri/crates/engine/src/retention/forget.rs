//! Erasing a secret that was saved. It is a plan, then that plan applied, and it cannot be undone.

use std::collections::{BTreeSet, HashSet};

use serde::Serialize;

use crate::changes::load_change;
use crate::error::{Code, Error, Result};
use crate::history::History;
use crate::index::{Indexer, Scope};
use crate::model::NextStep;
use crate::model::{AbsPath, Change, Digest, EntryState, Reason, Remark, SnapshotRef, Store};
use crate::sources::vault_store;
use crate::text::MASK;
use crate::vault::{
    Traces, Vault, VaultWriteLock, VaultWriter, attend_to_spool, erase, erase_label,
};
use crate::{external_tools, sources, sqlite};

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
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

/// A database's rows are in its companions too.
fn with_its_database(path: &AbsPath) -> Vec<AbsPath> {
    let database = sqlite::database_named_by(path)
        .filter(|_| sqlite::is_companion(path))
        .unwrap_or_else(|| path.clone());
    // "-journal" is a word, so such a file is a part only of what is or may have been a database.
    let is_part = |part: &AbsPath| {
        *part == database
            || !database.to_path().exists()
            || !part.to_path().exists()
            || sqlite::is_companion(part)
    };
    sqlite::parts(&database).filter(is_part).collect()
}

/// Names the other tools' stores, and the damaged vaults, that still have what is being forgotten. Backtrail never changes those.
fn still_held_in(history: &History, mut stores: Vec<&Store>) -> Vec<Remark> {
    stores.retain(|store| **store != vault_store(&history.context));
    stores.sort_by_key(|store| &store.path);
    stores.dedup();
    let remark = |store: &Store| {
        let source = sources::by_kind(store.kind)?;
        Some(Remark::new(
            source.whole_folder(store),
            Reason::HeldByTool(source.tool(store).to_string()),
        ))
    };
    let kept = crate::vault::kept_by_repairs(&history.context.data_dir).into_iter();
    let kept = kept.map(|file| Remark::new(file, Reason::HeldByDamagedVault));
    stores.into_iter().filter_map(remark).chain(kept).collect()
}

fn describe(history: &History, path: &AbsPath, traces: &Traces) -> Result<ForgetPlan> {
    let ledger = history
        .index
        .ledger(Scope::Paths(&with_its_database(path)))?;
    let copies = ledger
        .files
        .iter()
        .flatten()
        .filter(|run| matches!(run.entry.entry.held, EntryState::Present(_)));
    let in_stores = still_held_in(
        history,
        copies
            .map(|run| &ledger.snapshots[run.newest()].indexed.store)
            .collect(),
    );
    let twins = traces
        .twins
        .iter()
        .map(|twin| Remark::new(twin.clone(), Reason::SameBytesElsewhere));
    let vault = Vault::open_existing(&history.context.vault_path())?;
    let projects = vault
        .as_ref()
        .map(Vault::projects_with_repositories)
        .transpose()?;
    let repositories = projects
        .into_iter()
        .flatten()
        .filter(|project| project.contains(path) && !path.contains(&project.child(".git")))
        .map(|project| Remark::new(project.child(".git"), Reason::InSavedRepository));
    let on_disk = path
        .to_path()
        .symlink_metadata()
        .ok()
        .map(|_| Remark::new(path.clone(), Reason::StillOnDisk));
    let contents: BTreeSet<_> = traces
        .contents
        .iter()
        .map(|(path, hash)| (path, hash.as_bytes()))
        .collect();
    let mut id = Digest::new("forget", path.as_str());
    contents
        .iter()
        .for_each(|(path, hash)| _ = id.add(path.as_str()).add(hash));
    Ok(ForgetPlan {
        plan: id.finish(),
        path: path.clone(),
        files: BTreeSet::from_iter(contents.iter().map(|(path, _)| (*path).clone()))
            .into_iter()
            .collect(),
        versions: contents.len(),
        restores: traces.restores.len(),
        still_held: in_stores
            .into_iter()
            .chain(twins)
            .chain(repositories)
            .chain(on_disk)
            .collect(),
    })
}

pub(crate) fn plan(history: &History, path: &AbsPath) -> Result<ForgetPlan> {
    attend_to_spool(&history.context.vault_path())?;
    let traces = Vault::open_existing(&history.context.vault_path())?
        .map(|vault| Traces::find(&vault, &with_its_database(path)))
        .transpose()?
        .unwrap_or_default();
    // The index does not list what is saved of a repository.
    if traces.contents.is_empty() && !history.index.knows(path)? {
        return Err(Error::at(
            Code::NotFound,
            path,
            format!("No store has anything at {path}. Check the path."),
        ));
    }
    describe(history, path, &traces)
}

pub(crate) fn apply(history: &History, indexer: &Indexer, plan: &ForgetPlan) -> Result<()> {
    let lock = VaultWriteLock::acquire(&history.context.vault_path())?;
    if let Some(vault) = VaultWriter::open_existing(&lock)? {
        vault.empty_spool()?;
        let traces = Traces::find(&vault, &with_its_database(&plan.path))?;
        if indexer
            .retry_after_rebuild(|| describe(history, &plan.path, &traces))?
            .plan
            != plan.plan
        {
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
            let message =
                "Nothing was erased, because this is needed by a restore that was interrupted.";
            return Err(Error::at(Code::Interrupted, &plan.path, message).then(NextStep::Recover));
        }
        vault.transaction(|transaction| erase(transaction, &traces))?;
        // A hook may have read it meanwhile. What is forgotten is left out as that entry is taken in.
        vault.empty_spool()?;
        vault.finish_erasing()?;
    }
    drop(lock);
    external_tools::remove_copies(history)?;
    sqlite::TempDatabase::remove_leftovers(&history.context.cache_dir, std::time::Duration::ZERO);
    indexer.retry_after_rebuild(|| {
        indexer
            .refresh_vault()
            .and_then(|()| indexer.erase_hashes(&with_its_database(&plan.path)))
    })
}

/// Erasing one command or prompt from the timeline. The snapshots that it labels stay.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct LabelPlan {
    /// The plan's id. It is the same for as long as the label is.
    pub plan: String,
    pub label: String,
    /// The ids of all the snapshots that have this very label.
    pub snapshots: Vec<String>,
    /// Other tools' stores. Backtrail no longer shows or copies the label from them.
    pub still_held: Vec<Remark>,
}

/// `name` may be a change's id too, since a read-only command has no snapshot to name it by.
pub(crate) fn plan_label(history: &History, name: &SnapshotRef) -> Result<LabelPlan> {
    let label = if Change::is_id(&name.id) {
        Some(load_change(history, &name.id)?.change.title)
    } else {
        history.index.resolve(name)?.snapshot.label
    };
    let label = label.filter(|label| label != MASK).unwrap_or_default();
    let labelled = history.index.with_label(&label)?;
    if labelled.is_empty() {
        let message = format!("{} has no label, so there is nothing to erase.", name.id);
        return Err(Error::new(Code::NothingToDo, message));
    }
    let ids = BTreeSet::from_iter(labelled.iter().map(|indexed| indexed.snapshot.id.clone()));
    Ok(LabelPlan {
        plan: Digest::new("forget label", &label).finish(),
        snapshots: ids.into_iter().collect(),
        still_held: still_held_in(
            history,
            labelled.iter().map(|indexed| &indexed.store).collect(),
        ),
        label,
    })
}

pub(crate) fn apply_label(
    history: &History,
    indexer: &Indexer,
    LabelPlan { label, .. }: &LabelPlan,
) -> Result<()> {
    let lock = VaultWriteLock::acquire(&history.context.vault_path())?;
    let writer = VaultWriter::open(&lock)?;
    let erased = writer
        .transaction(|transaction| erase_label(transaction, label))
        .and_then(|()| writer.empty_spool())
        .and_then(|()| writer.finish_erasing());
    drop(writer);
    drop(lock);
    indexer.retry_after_rebuild(|| {
        let stores = HashSet::<Store>::from_iter(
            history
                .index
                .with_label(label)?
                .into_iter()
                .map(|indexed| indexed.store),
        );
        stores
            .iter()
            .try_for_each(|store| indexer.forget_store(&store.path))?;
        indexer.refresh_stores(&stores)?;
        indexer.scrub()
    })?;
    erased
}
