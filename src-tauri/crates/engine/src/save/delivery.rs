//! The second half of a checkpoint: handing what has been read to the vault or, for a hook that cannot have the vault at
//! once, to the spool.

use std::cell::RefCell;

use jiff::Timestamp;

use super::request::CheckpointOptions;
use crate::disk::Stat;
use crate::error::{Code, Error, Result};
use crate::model::{AbsPath, Snapshot};
use crate::vault::{
    Arrival, BlobStore, Hold, NewEntry, Pending, Previous, RestoreWatch, Spool, Staging, Vault,
    VaultWriteLock, VaultWriter, add_pending,
};

/// What one attempt at a checkpoint knows of the vault, and has staged for it.
pub(super) struct Delivery<'a> {
    path: &'a AbsPath,
    options: &'a CheckpointOptions<'a>,
    /// `None` if there is none yet, or if a hook cannot read it.
    pub vault: Option<&'a Vault>,
    pub staging: Staging<'a>,
    erasures: Option<i64>,
    restores: RestoreWatch,
    /// It is begun early if it has to hold files.
    entry: RefCell<Option<NewEntry>>,
}

impl<'a> Delivery<'a> {
    /// Waits for any restore that is writing in `places`, which are what the checkpoint will read.
    pub fn begin(
        path: &'a AbsPath,
        vault: Option<&'a Vault>,
        options: &'a CheckpointOptions<'a>,
        places: Vec<AbsPath>,
    ) -> Result<Self> {
        let of_new_vault = (!path.to_path().metadata().is_ok_and(|found| found.len() > 0)
            || options.hook.is_none())
        .then_some(0);
        Ok(Self {
            restores: RestoreWatch::begin(vault, places)?,
            erasures: vault.map(Vault::erasures).transpose()?.or(of_new_vault),
            staging: Staging::new(path, vault),
            entry: RefCell::default(),
            path,
            options,
            vault,
        })
    }

    /// The time to give a snapshot that is taken `now`.
    pub fn time(&self, now: Timestamp) -> Result<Timestamp> {
        let time = self
            .vault
            .map_or(Ok(now), |vault| vault.time_for_next(now))?;
        let last = Spool::beside(self.path).heads().next();
        Ok(last.map_or(time, |(_, head)| head.row.time_for_next(time)))
    }

    /// The project's last checkpoint, if that waits in the spool.
    pub fn spooled_checkpoint(&self, project: &AbsPath) -> Option<Previous> {
        let (entry, _) = Spool::beside(self.path).heads().find(|(_, head)| {
            head.row.snapshot.project == *project && head.row.coverage.is_whole_checkpoint()
        })?;
        let Pending { row, files, .. } = entry.pending().ok()?;
        Some(Previous { row, files: files? })
    }

    /// Holds a large file in the spool, where the vault takes it from later. If this fails, it must be read now.
    pub fn hold(&self, path: &AbsPath, listed: &Stat, hold: Hold) -> bool {
        let mut entry = self.entry.borrow_mut();
        if entry.is_none() && self.options.hook.is_some() {
            *entry = Spool::beside(self.path).begin_entry().ok();
        }
        (entry.as_mut()).is_some_and(|entry| entry.hold(path, listed, hold))
    }

    /// `None` if nothing had changed. It fails with [`Code::Changed`] if the files must be read again.
    pub fn finish(
        self,
        mut pending: Pending,
        basis: Option<&Previous>,
    ) -> Result<Option<Snapshot>> {
        pending.erasures = self.erasures;
        self.staging.finish()?;
        if self.options.hook.is_none() {
            let lock = VaultWriteLock::acquire(self.path)?;
            let writer = VaultWriter::open(&lock)?;
            let added = self.add(&writer, &mut pending, basis);
            // Its file's room is needed as the writer closes.
            drop(self.staging);
            return added;
        }
        let mut fault = None;
        let entry = self.entry.take().filter(NewEntry::holds_any);
        if entry.is_none() {
            match self.add_at_once(&mut pending, basis) {
                Ok(Some(snapshot)) => return Ok(snapshot),
                Ok(None) => {}
                Err(error) if error.code == Code::Changed => return Err(error),
                Err(error) => fault = Some(error),
            }
        }
        let words = fault.as_ref().map(|fault| fault.message.clone());
        match (self.spool(entry, &mut pending, words), fault) {
            (Ok(()), _) => Ok(Some(pending.row.snapshot)),
            (Err(error), Some(fault)) if error.code != Code::Changed => Err(fault),
            (Err(error), _) => Err(error),
        }
    }

    fn ensure_no_restore(&self, vault: &Vault, pending: &Pending) -> Result<()> {
        let has_state = !pending
            .row
            .hook
            .as_ref()
            .is_some_and(|hook| hook.has_no_state);
        if has_state && self.restores.has_seen_any(vault)? {
            return Err(changed(&pending.row.snapshot.project));
        }
        Ok(())
    }

    fn add(
        &self,
        writer: &VaultWriter<'_>,
        pending: &mut Pending,
        basis: Option<&Previous>,
    ) -> Result<Option<Snapshot>> {
        self.ensure_no_restore(writer, pending)?;
        writer.transaction(|transaction| {
            BlobStore::put_staged(transaction, &self.staging)?;
            add_pending(transaction, pending, &Arrival::Fresh(basis))
        })
    }

    /// `None` if the hook would have to wait.
    fn add_at_once(
        &self,
        pending: &mut Pending,
        basis: Option<&Previous>,
    ) -> Result<Option<Option<Snapshot>>> {
        let Some(lock) = VaultWriteLock::try_acquire(self.path)? else {
            return Ok(None);
        };
        let Some(writer) = VaultWriter::open_at_once(&lock)? else {
            return Ok(None);
        };
        // What has been forgotten is not known here. It is left out as the spool is taken in.
        if self.erasures.is_none() {
            return Ok(None);
        }
        // Only what an action is about to destroy must be on the disk before the agent goes on.
        let has_state = !pending
            .row
            .hook
            .as_ref()
            .is_some_and(|hook| hook.has_no_state);
        if !(has_state && self.options.is_before_action) {
            writer.sync_later()?;
        }
        let added = self.add(&writer, pending, basis);
        writer.close_lazily();
        added.map(Some)
    }

    fn spool(
        &self,
        entry: Option<NewEntry>,
        pending: &mut Pending,
        fault: Option<String>,
    ) -> Result<()> {
        if let Some(vault) = self.vault {
            // A vault whose log cannot be read allows no restore.
            match self.ensure_no_restore(vault, pending) {
                Err(error) if error.code == Code::Changed => return Err(error),
                _ => {}
            }
            // An entry lists its files, since the checkpoint that has them may not be the last one for long.
            if let (None, Some(fingerprint)) = (&pending.files, pending.fingerprint) {
                let project = &pending.row.snapshot.project;
                let _view = vault.view()?;
                match vault.last_checkpoint(project)? {
                    Some(last) if vault.has_fingerprint(&last, fingerprint)? => {
                        pending.files = Some(vault.files(&last)?);
                    }
                    _ => return Err(changed(project)),
                }
            }
        }
        let entry = entry.map_or_else(|| Spool::beside(self.path).begin_entry(), Ok)?;
        entry.finish(pending, &self.staging, fault)
    }
}

pub(super) fn changed(project: &AbsPath) -> Error {
    let message = format!("{project} kept changing while it was being read. Try again.");
    Error::at(Code::Changed, project, message)
}
