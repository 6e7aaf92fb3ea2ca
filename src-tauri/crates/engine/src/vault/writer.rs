//! The one way to write to the vault.

use std::ops::Deref;

use rusqlite::config::DbConfig;

use super::database::Vault;
use super::erase::wipe_free_space;
use super::lock::VaultWriteLock;
use super::open::open_or_create;
use super::transaction::{Transaction, in_transaction};
use crate::error::Result;

const LONGEST_LOG_LEFT: u64 = 512 << 10;

/// A connection to the vault that cannot outlive the write lock.
pub(crate) struct VaultWriter<'a> {
    vault: Vault,
    _lock: &'a VaultWriteLock,
}

impl Deref for VaultWriter<'_> {
    type Target = Vault;

    fn deref(&self) -> &Vault {
        &self.vault
    }
}

impl<'a> VaultWriter<'a> {
    /// Creates the vault if there is none.
    pub fn open(lock: &'a VaultWriteLock) -> Result<Self> {
        Ok(Self {
            vault: open_or_create(lock.vault_path())?,
            _lock: lock,
        })
    }

    /// `None` if there is no vault yet.
    pub fn open_existing(lock: &'a VaultWriteLock) -> Result<Option<Self>> {
        Ok(Vault::open_existing(lock.vault_path())?.map(|vault| Self { vault, _lock: lock }))
    }

    /// When this returns, either all that `work` wrote is synced to the disk, or none of it was written.
    pub fn transaction<T>(&self, work: impl FnOnce(&Transaction<'_>) -> Result<T>) -> Result<T> {
        in_transaction(&self.vault, work)
    }

    /// Call after a transaction that erased something. It rewrites the file, which SQLite cannot do in a transaction.
    pub fn finish_erasing(&self) -> Result<()> {
        wipe_free_space(&self.vault)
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
