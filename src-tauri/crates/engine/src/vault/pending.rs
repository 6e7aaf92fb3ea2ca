//! A checkpoint that has been read with no lock, and adding it to the vault: at once, or later from the spool.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::blobs::BlobStore;
use super::copies::add_capture;
use super::entries::Files;
use super::folders::Folders;
use super::rules::{mark_ignored, save_rules};
use super::snapshots::SnapshotRow;
use super::staged::has_changed;
use super::transaction::Transaction;
use crate::error::Result;
use crate::model::{AbsPath, Coverage, Entry, EntryState, Snapshot, Stored, Trigger};
use crate::text::MASK;

/// The spool keeps it as JSON, so the names here are part of its format.
#[derive(Serialize, Deserialize)]
pub(crate) struct Pending {
    pub row: SnapshotRow,
    /// `None` if the project has the fingerprint of its last checkpoint, and so its files.
    pub files: Option<Files>,
    /// They count only along with `files`.
    pub folders: Folders,
    pub fingerprint: Option<[u8; 32]>,
    /// It is added even if nothing has changed.
    pub is_always_recorded: bool,
    /// For the end of a step, the id of the snapshot from before it.
    pub step_start: Option<String>,
    /// The vault's count of erasures when the files were read. `None` if the vault could not be read.
    pub erasures: Option<i64>,
    /// Each `.backtrailignore` that is not as the vault has it, by its folder.
    pub rules: Vec<(AbsPath, Vec<u8>)>,
    pub ignored: Vec<AbsPath>,
    /// The databases that were named, each with the tables that a restore takes by default.
    pub captures: BTreeMap<AbsPath, Vec<String>>,
}

/// The last checkpoint when a pending one was read. Files whose stat marks matched kept its entries.
pub(crate) struct Previous {
    pub row: SnapshotRow,
    pub files: Files,
}

impl Pending {
    /// One with no files.
    pub fn new(row: SnapshotRow) -> Self {
        Self {
            row,
            files: Some(Files::new()),
            folders: Folders::new(),
            fingerprint: None,
            is_always_recorded: true,
            step_start: None,
            erasures: None,
            rules: Vec::new(),
            ignored: Vec::new(),
            captures: BTreeMap::new(),
        }
    }
}

pub(crate) enum Arrival<'a> {
    /// Its files have just been read, and can be read again: if the vault no longer fits, adding it fails with
    /// [`Code::Changed`](crate::Code::Changed).
    Fresh(Option<&'a Previous>),
    /// From the spool. Its files may be gone by now, so whatever can be added is.
    Late,
}

/// Its blobs must be in the vault already. `None` if it adds no snapshot, because nothing has changed.
pub(crate) fn add_pending(
    transaction: &Transaction<'_>,
    pending: &mut Pending,
    arrival: &Arrival<'_>,
) -> Result<Option<Snapshot>> {
    for (folder, bytes) in &pending.rules {
        save_rules(transaction, folder, bytes)?;
    }
    for path in &pending.ignored {
        mark_ignored(transaction, path)?;
    }
    let mut row = pending.row.clone();
    mask_if_forgotten(transaction, &mut row)?;
    let previous = (row.coverage.is_whole_checkpoint())
        .then(|| transaction.last_checkpoint(&row.snapshot.project))
        .transpose()?
        .flatten();
    // A checkpoint that overtook this one was taken while this was still being read.
    let is_overtaken = previous.as_ref().is_some_and(|previous| {
        let own_time = row.snapshot.time;
        row.snapshot.time = previous.time_for_next(own_time);
        row.snapshot.time.as_millisecond() > own_time.as_millisecond()
    });
    // A series must be in the order of time. After the clock has been set back a long way, a new series starts.
    let base = (previous.as_ref()).filter(|previous| previous.snapshot.time <= row.snapshot.time);

    let Some(files) = &mut pending.files else {
        return add_unchanged(transaction, pending, row, base);
    };
    let is_fresh = matches!(arrival, Arrival::Fresh(_));
    if is_fresh && !files.is_empty() && pending.erasures != Some(transaction.erasures()?) {
        return Err(has_changed(transaction));
    }
    let loaded;
    let old = match (arrival, &previous) {
        (Arrival::Fresh(Some(basis)), Some(previous))
            if basis.row.snapshot.id == previous.snapshot.id =>
        {
            &basis.files
        }
        (Arrival::Fresh(None), None) => &Files::new(),
        _ => {
            let old = previous
                .as_ref()
                .map(|previous| transaction.files(previous));
            loaded = old.transpose()?.unwrap_or_default();
            if !fit_to(transaction, files, &loaded) {
                if is_fresh {
                    return Err(has_changed(transaction));
                }
                pending.fingerprint = None;
            }
            &loaded
        }
    };
    let is_same = (old.values().map(|(entry, _)| entry)).eq(files.values().map(|(entry, _)| entry));
    if is_fresh && is_overtaken && !is_same {
        return Err(has_changed(transaction));
    }
    let set_fingerprint = |row: &SnapshotRow| {
        (pending.fingerprint).map_or(Ok(()), |fingerprint| {
            transaction.set_fingerprint(row, fingerprint)
        })
    };
    if let Some(previous) = (previous.as_ref()).filter(|_| is_same && !pending.is_always_recorded)
        && transaction.folders(previous)? == pending.folders
    {
        transaction.keep_stats(previous, old, files)?;
        return set_fingerprint(previous).map(|()| None);
    }
    let twin = base.filter(|_| is_same);
    shorten_if_unchanged(transaction, &mut row, pending.step_start.as_deref(), twin)?;
    transaction.add_snapshot(&mut row, files, base.zip(Some(old)))?;
    transaction.set_folders(&row, &pending.folders)?;
    set_fingerprint(&row)?;
    for (path, tables) in &pending.captures {
        add_capture(
            transaction,
            row.number,
            &path.shown_from(&row.snapshot.project),
            tables,
        )?;
    }
    Ok(Some(row.snapshot))
}

/// For a project that was exactly as `base` found it.
fn add_unchanged(
    transaction: &Transaction<'_>,
    pending: &Pending,
    mut row: SnapshotRow,
    base: Option<&SnapshotRow>,
) -> Result<Option<Snapshot>> {
    let (base, fingerprint) = base
        .zip(pending.fingerprint)
        .ok_or_else(|| has_changed(transaction))?;
    if !transaction.has_fingerprint(base, fingerprint)? {
        return Err(has_changed(transaction));
    } else if !pending.is_always_recorded {
        return Ok(None);
    }
    shorten_if_unchanged(
        transaction,
        &mut row,
        pending.step_start.as_deref(),
        Some(base),
    )?;
    transaction.add_twin(&mut row, base)?;
    transaction.set_fingerprint(&row, fingerprint)?;
    Ok(Some(row.snapshot))
}

/// Fits files to a checkpoint that they were not compared with. Returns false if the vault lacks the bytes of any.
fn fit_to(transaction: &Transaction<'_>, files: &mut Files, old: &Files) -> bool {
    let mut is_whole = true;
    for (path, (entry, mark)) in files {
        if let Some((same, _)) = old.get(path).filter(|(old, _)| old.held == entry.held) {
            *entry = same.clone();
        } else if let EntryState::Present(Stored {
            hash: Some(hash),
            size,
            ..
        }) = entry.held
            && BlobStore::of(transaction).find(hash).is_err()
        {
            let lost = EntryState::Unavailable {
                reason: "its copy had gone from the vault by the time this was saved".into(),
                size: Some(size),
            };
            (*entry, *mark) = (Rc::new(Entry::new(path.clone(), lost)), None);
            is_whole = false;
        }
    }
    is_whole
}

fn mask_if_forgotten(transaction: &Transaction<'_>, row: &mut SnapshotRow) -> Result<()> {
    if let Some((label, hook)) = row.snapshot.label.as_ref().zip(row.hook.as_mut())
        && transaction.forgotten_labels()?.contains(label)
    {
        row.snapshot.relabel(MASK);
        hook.targets.clear();
    }
    Ok(())
}

/// Takes the label and targets off the end of a step that shows no change, since the row from before it has them.
///
/// `twin` is the earlier checkpoint that has just the files of this one, if there is one.
fn shorten_if_unchanged(
    transaction: &Transaction<'_>,
    row: &mut SnapshotRow,
    step_start: Option<&str>,
    twin: Option<&SnapshotRow>,
) -> Result<()> {
    let start = step_start.filter(|_| row.snapshot.label.is_some());
    let start = start.map(|id| transaction.select("WHERE s.id = ?1", [id]));
    let Some(start) = start.transpose()?.and_then(|mut rows| rows.pop()) else {
        return Ok(());
    };
    let is_unchanged = match twin {
        _ if row.coverage == Coverage::Files => true,
        Some(twin) if twin.series == start.series => {
            transaction.changes(&start, twin)?.iter().all(Vec::is_empty)
        }
        _ => false,
    };
    if is_unchanged {
        let is_tool = start.snapshot.trigger() == Some(Trigger::Tool);
        row.snapshot.title = if is_tool {
            "After a tool"
        } else {
            "After a command"
        }
        .into();
        row.snapshot.label = None;
        row.hook.iter_mut().for_each(|hook| hook.targets.clear());
    }
    Ok(())
}
