//! Keeping checkpoints out of restores. A checkpoint reads its files with no lock, and a restore that is half done must
//! never be recorded as a state. A restore is logged before it touches a file, so the log tells whether one came between.

use super::database::Vault;
use super::lock::{SideLock, VaultWriteLock};
use crate::error::Result;
use crate::model::AbsPath;

/// It tells a running restore from one that was interrupted, whoever else has the write lock.
const RESTORING: &str = "restoring.lock";

impl VaultWriteLock {
    /// Keep this from before a restore is logged until it has been settled.
    pub fn begin_restore(&self) -> Result<SideLock> {
        SideLock::alone(self.vault_path(), RESTORING)
    }
}

/// Where the restore log stood when a checkpoint began to read.
pub(crate) struct RestoreWatch {
    /// The folders and files that the checkpoint reads.
    places: Vec<AbsPath>,
    last: i64,
}

fn last_restore(vault: &Vault) -> Result<i64> {
    let last = vault.rows::<(i64,)>("SELECT seq FROM sqlite_sequence WHERE name = 'restores'")?;
    Ok(last.first().map_or(0, |(number,)| *number))
}

impl RestoreWatch {
    /// Waits for a restore that is writing in these places, and for no other.
    pub fn begin(vault: Option<&Vault>, places: Vec<AbsPath>) -> Result<Self> {
        let last = vault.map_or(Ok(0), last_restore)?;
        let watch = Self { places, last };
        if let Some(vault) = vault.filter(|_| last > 0) {
            let unfinished =
                format!("SELECT 1 FROM restores WHERE number = {last} AND NOT finished");
            if !vault.rows::<(i64,)>(&unfinished)?.is_empty() && watch.concerns(vault, last)? {
                SideLock::shared(&vault.path, RESTORING)?;
            }
        }
        Ok(watch)
    }

    /// Whether a restore has begun in those places since.
    pub fn has_seen_any(&self, vault: &Vault) -> Result<bool> {
        for number in self.last + 1..=last_restore(vault)? {
            if self.concerns(vault, number)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// A restore whose log has been withdrawn may have written anywhere.
    fn concerns(&self, vault: &Vault, restore: i64) -> Result<bool> {
        let sql = format!(
            "SELECT path FROM restores JOIN projects p ON p.id = anchor WHERE number = {restore}"
        );
        let Some((anchor,)) = vault.rows::<(AbsPath,)>(&sql)?.pop() else {
            return Ok(true);
        };
        let is_read = |path: &AbsPath| self.places.iter().any(|place| place.overlaps(path));
        Ok(is_read(&anchor)
            && (vault.steps(restore)?.iter()).any(|step| is_read(&anchor.join(step.path()))))
    }
}
