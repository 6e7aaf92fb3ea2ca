//! The lease: an exclusive file lock that says which process records, imports and prunes.

use std::fs::{File, TryLockError};

use crate::config::Context;
use crate::disk;
use crate::error::{Error, Result};
use crate::model::AbsPath;

/// [`Lease::is_held`] locks the file for an instant, which must not be mistaken for a holder.
const ATTEMPTS: usize = 20;

/// The system frees the lock when its holder dies, so a lease never goes stale and needs no time limit.
pub(super) struct Lease {
    file: File,
    path: AbsPath,
}

fn lock_path(context: &Context) -> AbsPath {
    context.data_dir.child("service.lock")
}

impl Lease {
    /// Returns `None` if another service holds the lease.
    pub fn try_acquire(context: &Context) -> Result<Option<Self>> {
        Self::try_acquire_at(lock_path(context))
    }

    pub fn try_acquire_at(path: AbsPath) -> Result<Option<Self>> {
        let file = disk::open_private(&path.to_path())
            .map_err(|error| Error::io("open", &path, &error))?;
        for _ in 0..ATTEMPTS {
            match file.try_lock() {
                Ok(()) => return Ok(Some(Self { file, path })),
                Err(TryLockError::WouldBlock) if Self::is_held_at(&path) => break,
                Err(TryLockError::WouldBlock) => std::thread::yield_now(),
                Err(TryLockError::Error(error)) => return Err(Error::io("lock", &path, &error)),
            }
        }
        Ok(None)
    }

    /// Whether any service holds the lease. It tests with a shared lock, so two callers never take each other for one.
    pub fn is_held(context: &Context) -> bool {
        Self::is_held_at(&lock_path(context))
    }

    pub fn is_held_at(path: &AbsPath) -> bool {
        let Ok(file) = File::open(path.to_path()) else {
            return false;
        };
        let is_held = matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock));
        let _ = file.unlock();
        is_held
    }

    /// False once the lock file has been deleted, because another service can then lock a new file of the same name.
    pub fn is_valid(&self) -> bool {
        #[cfg(unix)]
        if self
            .file
            .metadata()
            .is_ok_and(|found| std::os::unix::fs::MetadataExt::nlink(&found) == 0)
        {
            return false;
        }
        self.path.to_path().exists()
    }
}

/// Closing the file is not enough: a program that another thread is starting shares the lock until it has started.
impl Drop for Lease {
    fn drop(&mut self) {
        let _ = self.file.unlock();
    }
}
