//! Taking the spool's entries into the vault. An entry is deleted only once the vault durably has it.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io;
use std::rc::Rc;

use super::database::Vault;
use super::entries::{Files, held_blob};
use super::forgotten::ForgottenContents;
use super::pending::{Arrival, add_pending};
use super::spool::Spool;
use super::spool_entry::{Body, HeldFile};
use super::staged::{Frames, add_staged};
use super::staging::Staging;
use super::transaction::{Transaction, in_transaction};
use crate::config::Moves;
use crate::error::{Error, Result, cause};
use crate::model::{Entry, EntryState, Hash};

/// Stops at the first entry that the vault does not take, so that their order is kept. The write lock must be held.
pub(super) fn take_in(vault: &Vault, is_erasing: bool) -> Result<()> {
    let spool = Spool::beside(&vault.path);
    for entry in spool.entries() {
        let path = &entry.0;
        match entry.open() {
            Ok((head, body)) => {
                in_transaction(vault, |transaction| {
                    add_entry(transaction, &spool, &head.held, body)
                })?;
                fs::remove_file(path.to_path())
                    .map_err(|error| Error::io("delete", path, &error))?;
            }
            Err(error) if error.kind() == io::ErrorKind::InvalidData => spool.set_aside(&entry)?,
            Err(error) => return Err(Error::io("read", path, &error)),
        }
    }
    spool.remove_leftovers(is_erasing)
}

fn add_entry(
    transaction: &Transaction<'_>,
    spool: &Spool,
    held: &[HeldFile],
    Body {
        mut pending,
        staged,
        mut frames,
    }: Body,
) -> Result<()> {
    // The last writer was killed before it could delete the entry.
    if transaction.has_snapshot(&pending.row.snapshot.id)? {
        return Ok(());
    }
    let files = pending.files.get_or_insert_default();
    let staging = Staging::new(&transaction.path, Some(transaction));
    for file in held {
        if let Some((entry, _)) = files.get_mut(&file.path) {
            Rc::make_mut(entry).held = stage_held(&staging, spool, file)?;
        }
    }
    let mut forgotten = HashSet::new();
    if !held.is_empty() || pending.erasures != Some(transaction.erasures()?) {
        forgotten = leave_out_forgotten(transaction, files)?;
        pending.fingerprint = None;
    }
    let is_wanted = |hash| !forgotten.contains(&hash);
    staging.hand_over(|staged, frames| {
        add_staged(transaction, staged, (frames, Frames::Fresh), is_wanted)
    })?;
    add_staged(
        transaction,
        &staged,
        (&mut frames, Frames::Spooled),
        is_wanted,
    )?;
    add_pending(transaction, &mut pending, &Arrival::Late).map(drop)
}

fn stage_held(staging: &Staging<'_>, spool: &Spool, held: &HeldFile) -> Result<EntryState> {
    let staged = staging.add(|out| {
        let file = File::open(spool.folder().child(&held.name).to_path())?;
        io::copy(
            &mut io::BufReader::with_capacity(256 << 10, io::Read::take(&file, held.size)),
            out,
        )?;
        let found = file.metadata()?;
        if (found.len(), found.modified()?) == (held.size, held.modified) {
            Ok(())
        } else {
            Err(io::Error::other("it was written to first"))
        }
    })?;
    Ok(match staged {
        Ok(content) => held_blob(content, false, Some(held.mode)),
        Err(error) => EntryState::Unavailable {
            reason: format!("it could not be read in time: {}", cause(&error)).into(),
            size: Some(held.size),
        },
    })
}

fn hash_of(entry: &Entry) -> Option<Hash> {
    match &entry.held {
        EntryState::Present(stored) => stored.hash,
        _ => None,
    }
}

/// For files that were read before something was forgotten. Returns the contents that must not be added.
fn leave_out_forgotten(transaction: &Transaction<'_>, files: &mut Files) -> Result<HashSet<Hash>> {
    let forgotten = ForgottenContents::load(transaction, Moves::default())?;
    let mut left_out = HashSet::new();
    for (path, (entry, mark)) in files.iter_mut() {
        if let Some(hash) = hash_of(entry)
            && let Some(instead) = forgotten.instead_of(path, hash)
        {
            (Rc::make_mut(entry).held, *mark) = (instead, None);
            left_out.insert(hash);
        }
    }
    for hash in files.values().filter_map(|(entry, _)| hash_of(entry)) {
        left_out.remove(&hash);
    }
    Ok(left_out)
}
