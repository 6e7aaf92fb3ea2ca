//! Many files that a protected project has lost at once.

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use super::History;
use super::files::Gap;
use crate::error::Result;
use crate::model::{AbsPath, Held, SnapshotRef};
use crate::vault::{Vanished, Vault};

/// This many, or else half of a small project.
const MANY: usize = 10;
const FEWEST: usize = 3;
const REMEMBERED_FOR: SignedDuration = SignedDuration::from_hours(24);
/// A long deletion spans several checkpoints, with at most this between them.
const LONGEST_PAUSE: SignedDuration = SignedDuration::from_secs(30);

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Loss {
    pub project: AbsPath,
    #[cfg_attr(test, ts(type = "string"))]
    pub time: Timestamp,
    /// How many are still missing.
    pub files: usize,
    /// The checkpoint from just before the first of them went.
    pub snapshot: String,
    #[serde(skip)]
    pub(crate) copies: Vec<(SnapshotRef, AbsPath)>,
}

impl History {
    pub fn losses(&self) -> Result<Vec<Loss>> {
        self.protected().iter().filter_map(|project| self.loss_in(project).transpose()).collect()
    }

    /// The latest that has not been made good.
    pub fn loss_in(&self, project: &AbsPath) -> Result<Option<Loss>> {
        let Some(vault) = Vault::open_existing(&self.vault_path)? else { return Ok(None) };
        let Some(last) = vault.last_checkpoint(project)? else { return Ok(None) };
        let is_gone = !project.to_path().exists();
        let mut vanished = vault.vanished(&last, self.context.now().checked_sub(REMEMBERED_FOR).unwrap_or_default())?;
        if is_gone {
            let time = Gap::around(project).latest.max(last.snapshot.time);
            let held = vault.entries(&last)?.into_iter().filter(|entry| matches!(entry.held, Held::Present(_)));
            vanished
                .splice(..0, held.map(|entry| Vanished { path: entry.path, snapshot: last.snapshot.id.clone(), time }));
        }
        vanished.retain(|file| file.path.to_path().symlink_metadata().is_err());
        let is_many =
            |burst: &&[Vanished]| is_gone || burst.len() >= MANY || burst.len() >= last.snapshot.files.max(FEWEST);
        let burst =
            vanished.chunk_by(|later, earlier| later.time.duration_since(earlier.time) <= LONGEST_PAUSE).find(is_many);
        Ok(burst.map(|burst| Loss {
            project: project.clone(),
            time: burst[0].time,
            files: burst.len(),
            snapshot: burst[burst.len() - 1].snapshot.clone(),
            copies: burst
                .iter()
                .map(|file| (SnapshotRef::new(&file.snapshot, project.clone()), file.path.clone()))
                .collect(),
        }))
    }
}
