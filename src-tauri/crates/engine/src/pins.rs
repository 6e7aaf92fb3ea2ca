//! Pinning: a snapshot is copied into the vault, where it outlives its store and no pruning takes it.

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
}

pub(crate) fn set_pinned(history: &History, name: &SnapshotRef, pinned: bool) -> Result<PinReport> {
    // Before the lock, so that a wrong name makes no vault.
    let Snapshot { id, project, pinned: was_pinned, .. } = history.resolve(name)?.snapshot;
    let name = SnapshotRef::new(id, project);
    if pinned != was_pinned {
        let lock = RestoreLock::acquire(&history.vault_path)?;
        let vault = Vault::open_or_create(&history.vault_path, &lock)?;
        history.refresh_vault()?;
        let snapshot = history.resolve(&name)?;
        match vault::number_of(&snapshot.key).filter(|_| snapshot.store == history.vault_store()) {
            Some(number) if !pinned && is_redundant(history, &snapshot)? => vault.remove_snapshots(&[number])?,
            Some(number) => vault.set_pinned(number, pinned)?,
            None if pinned => vault.durably(|| copy(history, &vault, &snapshot))?,
            None => {}
        }
        history.refresh_vault()?;
    }
    let snapshot = history.resolve(&name)?;
    let skipped = history.index.entries(&snapshot)?.into_iter().filter_map(|indexed| match indexed.entry.held {
        Held::Unavailable { reason, .. } if pinned => Some(Remark::new(indexed.entry.path, reason)),
        _ => None,
    });
    Ok(PinReport { skipped: skipped.collect(), snapshot: snapshot.snapshot })
}

fn copy(history: &History, vault: &Vault, original: &IndexedSnapshot) -> Result<()> {
    let (listed, fences) = (history.index.entries(original)?, history.fences()?);
    let mut contents = Contents::new(history, &fences);
    let cannot_pin = |reason: &str| {
        let id = &original.snapshot.id;
        Error::new(Code::Unavailable, format!("Cannot pin snapshot {id}: {reason}. Try again, or pin another."))
    };
    let (mut entries, mut failure) = (Vec::new(), None);
    for (done, indexed) in listed.iter().enumerate() {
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
    if let Some(reason) = failure.filter(|_| !entries.iter().any(|Entry { held, .. }| matches!(held, Held::Present(_))))
    {
        return Err(cannot_pin(&reason));
    }

    let Snapshot { id, store, native_id, project, time, label, title, agent, tool, session, before_edit, .. } =
        original.snapshot.clone();
    let (coverage, copied) = (original.coverage.clone(), history.context.now());
    let row = SnapshotRow {
        id: SnapshotId::new("copy", &id).add(project.as_str()).finish(),
        project,
        time,
        title,
        tool: tool.unwrap_or_default(),
        pinned: true,
        origin: Some(Origin { id, store, native_id, label, agent, session, before_edit, coverage, copied }),
    };
    vault.add_snapshot(&row, &entries)
}

/// Whether this is a copy whose original still gives every byte of it.
fn is_redundant(history: &History, copy: &IndexedSnapshot) -> Result<bool> {
    if let Some(original) = history.index.original_of(copy)? {
        history.refresh_store(&original.store, Recheck::One(&original.key))?;
    }
    let (Some(original), fences) = (history.index.original_of(copy)?, history.fences()?) else { return Ok(false) };
    let mut contents = Contents::new(history, &fences);
    for ours in history.index.entries(copy)? {
        let Held::Present(stored) = &ours.entry.held else { continue };
        let theirs =
            history.index.entry(&original, &ours.entry.path)?.map(|entry| Side::stored(&original.store, &entry));
        let read = theirs.as_ref().and_then(Side::copy).and_then(|copy| contents.read(copy, &mut io::sink()).ok());
        if read.map(|content| content.hash) != stored.hash {
            return Ok(false);
        }
    }
    Ok(true)
}
