//! Pinning: a snapshot is copied into the vault, where it outlives its store and no pruning takes it.

use std::collections::HashSet;
use std::io;

use serde::Serialize;

use crate::error::{Code, Error, Result};
use crate::history::{Contents, History, Side};
use crate::index::IndexedSnapshot;
use crate::model::{Entry, Held, Phase, Remark, Snapshot, SnapshotId, SnapshotRef};
use crate::sources::Recheck;
use crate::vault::{self, Origin, RestoreLock, SnapshotRow, Vault};

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct PinReport {
    #[serde(flatten)]
    pub snapshot: Snapshot,
    /// The files whose bytes its store could not give.
    pub skipped: Vec<Remark>,
    /// It is read from the vault. If it is not pinned, it will be pruned like any snapshot there.
    pub in_vault: bool,
}

pub(crate) fn set_pinned(history: &History, name: &SnapshotRef, pinned: bool) -> Result<PinReport> {
    // Before the lock, so that a wrong name makes no vault.
    let Snapshot { id, project, pinned: was_pinned, .. } = history.resolve(name)?.snapshot;
    let name = SnapshotRef::new(id, project);
    if pinned || was_pinned {
        let lock = RestoreLock::acquire(&history.vault_path)?;
        let vault = Vault::open_or_create(&history.vault_path, &lock)?;
        history.refresh_vault()?;
        let snapshot = history.resolve(&name)?;
        let number = vault::number_of(&snapshot.key).filter(|_| snapshot.store == history.vault_store());
        match (number, original_of(history, &snapshot)?) {
            (None, _) if pinned => vault.durably(|| copy(history, &vault, &snapshot, &[]))?,
            (None, _) => {}
            (Some(number), Some(original)) if pinned => vault.durably(|| {
                let saved = vault.entries(number, &snapshot.snapshot.project)?;
                vault.forget_snapshot(number)?;
                copy(history, &vault, &original, &saved)
            })?,
            (Some(number), Some(original)) if has_every_byte(history, &original, &snapshot)? => {
                vault.remove_snapshots(&[number])?;
            }
            (Some(number), _) => vault.set_pinned(number, pinned)?,
        }
        history.refresh_vault()?;
    }
    let snapshot = history.resolve(&name)?;
    let skipped = history.index.entries(&snapshot)?.into_iter().filter_map(|indexed| match indexed.entry.held {
        Held::Unavailable { reason, .. } if pinned => Some(Remark::new(indexed.entry.path, reason)),
        _ => None,
    });
    let in_vault = snapshot.store == history.vault_store();
    Ok(PinReport { skipped: skipped.collect(), in_vault, snapshot: snapshot.snapshot })
}

/// As its store has it at this moment.
fn original_of(history: &History, copy: &IndexedSnapshot) -> Result<Option<IndexedSnapshot>> {
    if let Some(original) = history.index.original_of(copy)? {
        history.refresh_store(&original.store, Recheck::One(&original.key))?;
    }
    history.index.original_of(copy)
}

/// Pinning again fills the gaps in what was `saved` before, and replaces none of it.
fn copy(history: &History, vault: &Vault, original: &IndexedSnapshot, saved: &[Entry]) -> Result<()> {
    let (listed, fences) = (history.index.entries(original)?, history.fences()?);
    let mut contents = Contents::new(history, &fences);
    let cannot_pin = |reason: &str| {
        let id = &original.snapshot.id;
        Error::new(Code::Unavailable, format!("Cannot pin snapshot {id}: {reason}. Try again, or pin another."))
    };
    if let Some(reason) = &original.snapshot.unavailable {
        return Err(cannot_pin(reason));
    }
    let is_present = |entry: &Entry| matches!(entry.held, Held::Present(_));
    let mut entries: Vec<Entry> = saved.iter().filter(|entry| is_present(entry)).cloned().collect();
    let (have, mut failure) = (entries.iter().map(|entry| entry.path.clone()).collect::<HashSet<_>>(), None);
    for (done, indexed) in listed.iter().enumerate().filter(|(_, indexed)| !have.contains(&indexed.entry.path)) {
        let mut entry = indexed.entry.clone();
        history.progress(Phase::Saving, done, Some(listed.len()), || Some(entry.path.clone()));
        if let Side::Present(copy) = Side::stored(&original.store, indexed) {
            entry.held = match contents.read(&copy, &mut io::sink()) {
                Ok(content) => {
                    vault
                        .put_blob(content, |out| contents.read(&copy, out).map(drop).map_err(|why| cannot_pin(&why)))?;
                    vault::held_blob(content, copy.is_link, copy.mode)
                }
                Err(reason) => Held::Unavailable { reason: failure.insert(reason).clone(), size: Some(copy.size) },
            };
        }
        entries.push(entry);
    }
    // Most likely the store is locked, and an empty copy would hide the snapshot once it is not.
    if let Some(reason) = failure.filter(|_| !entries.iter().any(is_present)) {
        return Err(cannot_pin(&reason));
    }

    let Snapshot {
        id,
        store,
        native_id,
        project,
        time,
        label,
        title,
        agent,
        tool,
        session,
        before_edit,
        tags,
        prompt,
        note,
        ..
    } = original.snapshot.clone();
    let (coverage, copied) = (original.coverage.clone(), history.context.now());
    let row = SnapshotRow {
        id: SnapshotId::new("copy", &id).add(project.as_str()).finish(),
        project,
        time,
        title,
        tool: tool.unwrap_or_default(),
        pinned: true,
        tags,
        origin: Some(Origin {
            id,
            store,
            native_id,
            label,
            agent,
            session,
            before_edit,
            prompt,
            note,
            is_trusted: original.is_trusted,
            coverage,
            copied,
        }),
    };
    vault.add_snapshot(&row, &entries)
}

fn has_every_byte(history: &History, original: &IndexedSnapshot, copy: &IndexedSnapshot) -> Result<bool> {
    let fences = history.fences()?;
    let mut contents = Contents::new(history, &fences);
    for ours in history.index.entries(copy)? {
        let Held::Present(stored) = &ours.entry.held else { continue };
        let theirs =
            history.index.entry(original, &ours.entry.path)?.map(|entry| Side::stored(&original.store, &entry));
        let read = theirs.as_ref().and_then(Side::copy).and_then(|copy| contents.read(copy, &mut io::sink()).ok());
        if read.map(|content| content.hash) != stored.hash {
            return Ok(false);
        }
    }
    Ok(true)
}
