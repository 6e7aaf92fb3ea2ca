//! The one way to write to the vault.

use std::ops::Deref;

use rusqlite::config::DbConfig;

use super::database::Vault;
use super::erase::wipe_free_space;
use super::lock::{SideLock, VaultWriteLock};
use super::open::{open_or_create, open_or_create_at_once};
use super::spool::Spool;
use super::take_in::take_in;
use super::transaction::{Transaction, in_transaction};
use super::unfinished;
use crate::error::Result;
use crate::model::AbsPath;

const LONGEST_LOG_LEFT: u64 = 512 << 10;
/// A hook takes in no more of the spool than this, since it may be other projects' work.
const MOST_TAKEN_IN_BY_A_HOOK: u64 = 16 << 10;
/// Held by the one process that waits to take the spool in.
const WAITING: &str = "spool-waiter.lock";

/// A connection to the vault that cannot outlive the write lock.
pub(crate) struct VaultWriter<'a> {
    vault: Vault,
    lock: &'a VaultWriteLock,
}

impl Deref for VaultWriter<'_> {
    type Target = Vault;

    fn deref(&self) -> &Vault {
        &self.vault
    }
}

impl<'a> VaultWriter<'a> {
    /// Takes the spool in first. If that fails, the entries wait on: a restore or a pruning must not depend on them.
    fn new(vault: Vault, lock: &'a VaultWriteLock) -> Self {
        let _ = take_in(&vault, false);
        let _ = unfinished::remove(lock.vault_path());
        Self { vault, lock }
    }

    /// Creates the vault if there is none.
    pub fn open(lock: &'a VaultWriteLock) -> Result<Self> {
        Ok(Self::new(open_or_create(lock.vault_path())?, lock))
    }

    /// `None` if nothing has been saved yet.
    pub fn open_existing(lock: &'a VaultWriteLock) -> Result<Option<Self>> {
        if !Spool::beside(lock.vault_path()).is_empty() {
            return Self::open(lock).map(Some);
        }
        Ok(Vault::open_existing(lock.vault_path())?.map(|vault| Self::new(vault, lock)))
    }

    /// For a hook. `None` if a migration, or much in the spool, would have to come first.
    pub fn open_at_once(lock: &'a VaultWriteLock) -> Result<Option<Self>> {
        let Some(vault) = open_or_create_at_once(lock.vault_path())? else {
            return Ok(None);
        };
        let spool = Spool::beside(&vault.path);
        if spool.size() > MOST_TAKEN_IN_BY_A_HOOK && !spool.is_empty() {
            return Ok(None);
        }
        take_in(&vault, false)?;
        Ok(Some(Self { vault, lock }))
    }

    /// Call before and after erasing. It leaves nothing in the spool, not even what cannot be read.
    pub fn empty_spool(&self) -> Result<()> {
        take_in(&self.vault, true)
    }

    /// When this returns, either all that `work` wrote is synced to the disk, or none of it was written.
    pub fn transaction<T>(&self, work: impl FnOnce(&Transaction<'_>) -> Result<T>) -> Result<T> {
        in_transaction(&self.vault, work)
    }

    /// Call after a transaction that erased something. It rewrites the file, which SQLite cannot do in a transaction.
    pub fn finish_erasing(&self) -> Result<()> {
        unfinished::remove(self.lock.vault_path())?;
        wipe_free_space(&self.vault).map_err(|mut error| {
            if error.is_vault_damage {
                error
                    .message
                    .insert_str(0, "It is erased, but traces may be left in the file. ");
            }
            error
        })
    }

    /// Call after a transaction that removed snapshots: the file shrinks only once its log is folded in. If a reader is
    /// in the way, it shrinks when the last connection closes.
    pub fn shrink_file(&self) {
        let _ = self
            .connection
            .execute_batch("PRAGMA busy_timeout = 2000; PRAGMA wal_checkpoint(TRUNCATE)");
    }

    /// From now on, a transaction is still all or nothing, but a power cut may lose it until a later one is synced.
    pub fn sync_later(&self) -> Result<()> {
        self.run(|connection| connection.pragma_update(None, "synchronous", "NORMAL"))
    }
}

impl Vault {
    /// Closing folds the log into the database, with two more syncs. Nothing needs that yet, so a hook
    /// leaves that to a later program while the log is short.
    pub fn close_lazily(&self) {
        let is_short = self
            .path
            .with_suffix("-wal")
            .to_path()
            .metadata()
            .is_ok_and(|log| log.len() < LONGEST_LOG_LEFT);
        // If this cannot be set, closing only takes longer.
        let _ = self
            .connection
            .set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, is_short);
    }
}

/// Takes the spool in, unless another writer is at work.
pub(crate) fn take_in_spool_if_idle(vault: &AbsPath) -> Result<()> {
    if !Spool::beside(vault).is_empty()
        && let Some(lock) = VaultWriteLock::try_acquire(vault)?
    {
        take_in(&open_or_create(lock.vault_path())?, false)?;
    }
    Ok(())
}

/// Whether the spool has entries that no process is waiting to take in.
pub(crate) fn is_spool_unattended(vault: &AbsPath) -> bool {
    !Spool::beside(vault).is_empty() && !matches!(SideLock::try_alone(vault, WAITING), Ok(None))
}

/// Waits for its turn, and takes the spool in.
pub(crate) fn attend_to_spool(vault: &AbsPath) -> Result<()> {
    if Spool::beside(vault).is_empty() {
        return Ok(());
    }
    let waiting = SideLock::alone(vault, WAITING)?;
    let lock = VaultWriteLock::acquire(vault)?;
    drop(waiting);
    take_in(&open_or_create(lock.vault_path())?, false)
}
