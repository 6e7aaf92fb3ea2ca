//! The lock that makes writers take turns.

use std::fs::{File, TryLockError};

use crate::disk;
use crate::error::{Error, Result};
use crate::model::AbsPath;

/// Held for as long as a checkpoint, restore, pin, import, pruning, relink or erasure writes to the vault. There is one
/// for all projects and processes. The system frees it if its holder dies, which is how an interrupted restore is told
/// from a running one.
pub(crate) struct VaultWriteLock {
    file: File,
    vault_path: AbsPath,
}

/// Closing the file is not enough: a child process that another thread is spawning shares it until it calls `exec`.
impl Drop for VaultWriteLock {
    fn drop(&mut self) {
        let _ = self.file.unlock();
    }
}

impl VaultWriteLock {
    fn open(vault: &AbsPath) -> Result<(File, AbsPath)> {
        let path = AbsPath::new(&vault.to_path().with_file_name("restore.lock"));
        let file = disk::open_private(&path.to_path())
            .map_err(|error| Error::io("open", &path, &error))?;
        Ok((file, path))
    }

    /// Waits until no other writer holds the lock.
    pub fn acquire(vault: &AbsPath) -> Result<Self> {
        let (file, path) = Self::open(vault)?;
        file.lock()
            .map_err(|error| Error::io("lock", &path, &error))?;
        Ok(Self {
            file,
            vault_path: vault.clone(),
        })
    }

    pub(super) fn vault_path(&self) -> &AbsPath {
        &self.vault_path
    }

    /// Runs `look` while no writer can start, after waiting for any that is running.
    pub fn when_idle<T>(vault: &AbsPath, look: impl FnOnce() -> Result<T>) -> Result<T> {
        let (file, path) = Self::open(vault)?;
        file.lock_shared()
            .map_err(|error| Error::io("lock", &path, &error))?;
        look()
    }

    /// Runs `look` while no writer can start. `None` if one is running.
    pub fn if_idle<T>(vault: &AbsPath, look: impl FnOnce() -> Result<T>) -> Result<Option<T>> {
        let (file, path) = Self::open(vault)?;
        match file.try_lock_shared() {
            Ok(()) => look().map(Some),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(Error::io("lock", &path, &error)),
        }
    }
}
