//! Many files that a protected project has lost at once.

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use super::History;
use super::files::Gap;
use crate::config::protected_or_none;
use crate::error::Result;
use crate::model::{AbsPath, EntryState, SnapshotRef};
use crate::vault::{Vanished, Vault};

/// A deletion is a loss if it takes this many files, or half of a small project.
const MANY: usize = 10;
const FEWEST: usize = 3;
const REMEMBERED_FOR: SignedDuration = SignedDuration::from_hours(24);
/// A long deletion spans several checkpoints, with at most this between them.
const LONGEST_PAUSE: SignedDuration = SignedDuration::from_secs(30);

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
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

pub(crate) fn recent_losses(history: &History) -> Result<Vec<Loss>> {
    protected_or_none(&history.context)
        .iter()
        .filter_map(|project| loss_in(history, project).transpose())
        .collect()
}

/// The project's latest loss whose files are still missing.
pub(crate) fn loss_in(history: &History, project: &AbsPath) -> Result<Option<Loss>> {
    let Some(vault) = Vault::open_existing(&history.context.vault_path())? else {
        return Ok(None);
    };
    let Some(last) = vault.last_checkpoint(project)? else {
        return Ok(None);
    };
    let is_gone = !project.to_path().exists();
    let mut vanished = vault.vanished(
        &last,
        history
            .context
            .now()
            .checked_sub(REMEMBERED_FOR)
            .unwrap_or_default(),
    )?;
    if is_gone {
        let time = Gap::around(project).latest.max(last.snapshot.time);
        let held = vault
            .entries(&last)?
            .into_iter()
            .filter(|entry| matches!(entry.held, EntryState::Present(_)));
        vanished.splice(
            ..0,
            held.map(|entry| Vanished {
                path: entry.path,
                snapshot: last.snapshot.id.clone(),
                time,
            }),
        );
    }
    vanished.retain(|file| file.path.to_path().symlink_metadata().is_err());
    let is_many = |burst: &&[Vanished]| {
        is_gone || burst.len() >= MANY || burst.len() >= last.snapshot.files.max(FEWEST)
    };
    let burst = vanished
        .chunk_by(|later, earlier| later.time.duration_since(earlier.time) <= LONGEST_PAUSE)
        .find(is_many);
    Ok(burst.map(|burst| Loss {
        project: project.clone(),
        time: burst[0].time,
        files: burst.len(),
        snapshot: burst[burst.len() - 1].snapshot.clone(),
        copies: burst
            .iter()
            .map(|file| {
                (
                    SnapshotRef::new(&file.snapshot, project.clone()),
                    file.path.clone(),
                )
            })
            .collect(),
    }))
}
