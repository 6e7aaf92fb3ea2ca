//! The progress of a migration. It is kept in a file, because the process that migrates is often a hook's, and the
//! window or a command only waits.

use std::cell::Cell;
use std::fs;
use std::io::Write;
use std::path::PathBuf;

use super::lock::SideLock;
use crate::disk;
use crate::error::Result;
use crate::model::AbsPath;

const UPGRADING: &str = "upgrade.lock";

fn progress_file(vault: &AbsPath) -> PathBuf {
    vault.to_path().with_file_name("upgrade.progress")
}

/// One process's turn to migrate. The others wait for it, however long that takes.
pub(super) struct Upgrade {
    file: PathBuf,
    percent: Cell<Option<u64>>,
    _lock: SideLock,
}

impl Upgrade {
    pub fn begin(vault: &AbsPath) -> Result<Self> {
        Ok(Self {
            _lock: SideLock::alone(vault, UPGRADING)?,
            file: progress_file(vault),
            percent: Cell::new(None),
        })
    }

    /// It never reaches 100, since the commit is still to come.
    pub fn report(&self, done: u64, total: u64) {
        let percent = (done.saturating_mul(100) / total.max(1)).min(99);
        if self.percent.replace(Some(percent)) != Some(percent) {
            // Progress that cannot be shown stops nothing.
            let _ = disk::open_private(&self.file)
                .and_then(|mut file| file.write_all(format!("{percent:02}").as_bytes()));
        }
    }
}

impl Drop for Upgrade {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.file);
    }
}

/// In percent. `None` unless some process is migrating the vault.
pub(crate) fn upgrade_progress(vault: &AbsPath) -> Option<usize> {
    let percent = fs::read_to_string(progress_file(vault)).ok()?;
    let is_running = SideLock::try_alone(vault, UPGRADING).ok()?.is_none();
    is_running.then(|| percent.parse().unwrap_or(0))
}
