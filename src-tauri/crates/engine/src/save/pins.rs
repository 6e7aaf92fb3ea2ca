//! Pinning: a snapshot is copied into the vault, where it outlives its store and no pruning takes it.

use std::io;

use serde::Serialize;

use super::copy::Copier;
use crate::config::protected_or_none;
use crate::error::Result;
use crate::history::{Contents, History, Side, WriteGuard};
use crate::index::{IndexedSnapshot, Indexer};
use crate::model::{EntryState, Hashing, Reason, Remark, Snapshot, SnapshotRef};
use crate::sources::{Recheck, vault_store, write_rows};
use crate::vault::{self, KeptTable, VaultWriteLock, VaultWriter};

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct PinReport {
    #[serde(flatten)]
    pub snapshot: Snapshot,
    /// The files whose bytes its store could not give.
    pub skipped: Vec<Remark>,
    /// It is read from the vault. If it is not pinned, it will be pruned like any snapshot there.
    pub in_vault: bool,
}

pub(crate) fn set_pinned(
    history: &History,
    indexer: &Indexer,
    name: &SnapshotRef,
    pinned: bool,
) -> Result<PinReport> {
    // The name is resolved before the lock is taken, so that a wrong name does not create a vault.
    let Snapshot {
        id,
        project,
        pinned: was_pinned,
        ..
    } = history.index.resolve(name)?.snapshot;
    let name = SnapshotRef::new(id, project);
    if pinned || was_pinned {
        let lock = VaultWriteLock::acquire(&history.context.vault_path())?;
        let writer = VaultWriter::open(&lock)?;
        indexer.refresh_vault()?;
        let snapshot = history.index.resolve(&name)?;
        let guard = WriteGuard::load(history)?;
        let is_protected = protected_or_none(&history.context)
            .iter()
            .any(|project| project.overlaps(&name.project));
        let number = vault::number_of(&snapshot.key)
            .filter(|_| snapshot.store == vault_store(&history.context));
        match (number, original_of(indexer, &snapshot)?) {
            (None, _) if pinned => writer.transaction(|transaction| {
                Copier::new(history, transaction, &guard)?.copy(&snapshot, true)
            })?,
            (None, _) => {}
            // Pinning again fills the gaps in what was saved before, and replaces none of it.
            (Some(number), Some(original)) if pinned && original.snapshot.unavailable.is_none() => {
                writer.transaction(|transaction| {
                    Copier::new(history, transaction, &guard)?.complete(number, &original, true)
                })?
            }
            (Some(number), Some(original))
                if !pinned
                    && !is_protected
                    && has_every_byte(
                        history,
                        &original,
                        &snapshot,
                        &writer.kept_tables(number)?,
                    )? =>
            {
                writer.transaction(|transaction| vault::remove_copy(transaction, number))?;
                writer.shrink_file();
            }
            (Some(number), _) => {
                writer.transaction(|transaction| transaction.set_pinned(number, pinned))?
            }
        }
        indexer.refresh_vault()?;
    }
    let snapshot = history.index.resolve(&name)?;
    let skipped = history
        .index
        .own_entries(&snapshot)?
        .into_iter()
        .filter_map(|indexed| match indexed.entry.held {
            EntryState::Unavailable { reason, .. } if pinned => Some(Remark::new(
                indexed.entry.path,
                Reason::Unavailable(reason.to_string()),
            )),
            _ => None,
        });
    let in_vault = snapshot.store == vault_store(&history.context);
    Ok(PinReport {
        skipped: skipped.collect(),
        in_vault,
        snapshot: snapshot.snapshot,
    })
}

/// The snapshot that `copy` was made from, reread from its store.
fn original_of(indexer: &Indexer, copy: &IndexedSnapshot) -> Result<Option<IndexedSnapshot>> {
    if let Some(original) = indexer.index.original_of(copy)? {
        indexer.refresh_store(&original.store, Recheck::One(&original.key))?;
    }
    indexer.index.original_of(copy)
}

fn has_every_byte(
    history: &History,
    original: &IndexedSnapshot,
    copy: &IndexedSnapshot,
    tables: &[KeptTable],
) -> Result<bool> {
    let guard = WriteGuard::load(history)?;
    let mut contents = Contents::new(history, &guard);
    for ours in history.index.own_entries(copy)? {
        let EntryState::Present(stored) = &ours.entry.held else {
            continue;
        };
        let theirs = history
            .index
            .entry(original, &ours.entry.path)?
            .map(|entry| Side::stored(&original.store, &entry));
        let read = theirs
            .as_ref()
            .and_then(Side::copy)
            .and_then(|copy| contents.read(copy, &mut io::sink()).ok());
        if read.map(|content| content.hash) != stored.hash {
            return Ok(false);
        }
    }
    Ok(tables.iter().all(|table| {
        let mut theirs = Hashing::new(io::sink());
        contents.reader(&original.store).is_ok_and(|reader| {
            write_rows(
                reader.as_mut(),
                &original.key,
                &table.path,
                &table.name,
                &mut theirs,
            )
            .is_ok()
        }) && theirs.content() == table.rows
    }))
}
