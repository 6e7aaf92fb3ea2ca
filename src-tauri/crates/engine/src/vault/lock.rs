use std::fs::{File, TryLockError};

use crate::disk;
use crate::error::{Error, Result};
use crate::model::AbsPath;

/// Held, across processes, for as long as a restore or anything else writes to the vault. The system frees it if the holder dies, which is how an
/// interrupted restore is told from a running one.
pub(crate) struct VaultWriteLock {
    file: File,
}

/// Closing is not enough: a program that another thread is starting shares the file until it has started.
impl Drop for VaultWriteLock {
    fn drop(&mut self) {
        let _ = self.file.unlock();
    }
}

impl VaultWriteLock {
    fn open(vault: &AbsPath) -> Result<(File, AbsPath)> {
        let path = AbsPath::new(&vault.to_path().with_file_name("restore.lock"));
        let file = disk::open_private(&path.to_path()).map_err(|error| Error::io("open", &path, &error))?;
        Ok((file, path))
    }

    /// Waits for any other restore to end.
    pub fn acquire(vault: &AbsPath) -> Result<Self> {
        let (file, path) = Self::open(vault)?;
        file.lock().map_err(|error| Error::io("lock", &path, &error))?;
        Ok(Self { file })
    }

    /// Runs `look` while no restore can start, after waiting for any that is running.
    pub fn when_idle<T>(vault: &AbsPath, look: impl FnOnce() -> Result<T>) -> Result<T> {
        let (file, path) = Self::open(vault)?;
        file.lock_shared().map_err(|error| Error::io("lock", &path, &error))?;
        look()
    }

    /// Runs `look` while no restore can start; `None` if one is running.
    pub fn if_idle<T>(vault: &AbsPath, look: impl FnOnce() -> Result<T>) -> Result<Option<T>> {
        let (file, path) = Self::open(vault)?;
        match file.try_lock_shared() {
            Ok(()) => look().map(Some),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(Error::io("lock", &path, &error)),
        }
    }
}

/// Held by every process that is recording, so that the others can tell.
pub(crate) struct RecorderLock {
    _file: File,
}

impl RecorderLock {
    fn path(vault: &AbsPath) -> std::path::PathBuf {
        vault.to_path().with_file_name("recorder.lock")
    }

    pub fn hold(vault: &AbsPath) -> std::io::Result<Self> {
        let file = disk::open_private(&Self::path(vault))?;
        file.lock_shared().map(|()| Self { _file: file })
    }

    pub fn is_held(vault: &AbsPath) -> bool {
        File::open(Self::path(vault)).is_ok_and(|file| matches!(file.try_lock(), Err(TryLockError::WouldBlock)))
    }
}
