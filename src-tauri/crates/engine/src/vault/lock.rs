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

fn open_beside(vault: &AbsPath, name: &str) -> Result<(File, AbsPath)> {
    let path = AbsPath::new(&vault.to_path().with_file_name(name));
    let file =
        disk::open_private(&path.to_path()).map_err(|error| Error::io("open", &path, &error))?;
    Ok((file, path))
}

impl VaultWriteLock {
    fn open(vault: &AbsPath) -> Result<(File, AbsPath)> {
        open_beside(vault, "restore.lock")
    }

    /// `None` if another writer holds the lock.
    pub fn try_acquire(vault: &AbsPath) -> Result<Option<Self>> {
        let (file, path) = Self::open(vault)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self {
                file,
                vault_path: vault.clone(),
            })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(Error::io("lock", &path, &error)),
        }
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

/// A lock on another file beside the vault. The system frees it too if its holder dies.
pub(crate) struct SideLock(File);

impl Drop for SideLock {
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}

impl SideLock {
    pub(super) fn alone(vault: &AbsPath, name: &str) -> Result<Self> {
        let (file, path) = open_beside(vault, name)?;
        file.lock()
            .map_err(|error| Error::io("lock", &path, &error))?;
        Ok(Self(file))
    }

    pub(super) fn shared(vault: &AbsPath, name: &str) -> Result<Self> {
        let (file, path) = open_beside(vault, name)?;
        file.lock_shared()
            .map_err(|error| Error::io("lock", &path, &error))?;
        Ok(Self(file))
    }

    /// `None` if anyone else has it.
    pub(super) fn try_alone(vault: &AbsPath, name: &str) -> Result<Option<Self>> {
        let (file, path) = open_beside(vault, name)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(Error::io("lock", &path, &error)),
        }
    }
}
