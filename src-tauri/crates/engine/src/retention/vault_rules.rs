//! What pruning spares in the vault, beyond the rules that hold for every store.

use std::collections::HashMap;

use super::plan::Verdict;
use crate::error::{Error, Result};
use crate::history::History;
use crate::model::{AbsPath, Reason, Trigger};
use crate::vault::{self, SnapshotRow, Vault};

/// Automatic pruning leaves this many of each project's restores to be undone, whatever the limits.
const UNDO_POINTS_KEPT: usize = 20;

/// The vault's snapshots, and why some of them must stay.
pub(super) struct Rules {
    pub vault: Vault,
    pub rows: Vec<SnapshotRow>,
    /// By the snapshots' keys.
    pub reasons: HashMap<String, Reason>,
}

impl Rules {
    /// The error is why the vault cannot be read.
    pub fn load(history: &History, is_automatic: bool) -> Result<Self, String> {
        let load = || {
            let Some(vault) = Vault::open_existing(&history.context.vault_path())? else {
                return Ok(None);
            };
            let rows = vault.snapshots()?;
            let reasons = must_stay(&vault, &rows, is_automatic)?;
            Ok(Some(Self {
                vault,
                rows,
                reasons,
            }))
        };
        let loaded = load().map_err(|error: Error| error.message)?;
        loaded.ok_or_else(|| "the vault is gone".into())
    }
}

/// The vault's own numbers for these snapshots.
pub(super) fn numbers<'a>(snapshots: impl IntoIterator<Item = &'a Verdict>) -> Vec<i64> {
    snapshots
        .into_iter()
        .filter_map(|snapshot| vault::number_of(&snapshot.key))
        .collect()
}

/// Why snapshots must stay, by their keys. `snapshots` are all of the vault's.
fn must_stay(
    vault: &Vault,
    snapshots: &[SnapshotRow],
    is_automatic: bool,
) -> Result<HashMap<String, Reason>> {
    let mut reasons = HashMap::new();
    for row in snapshots
        .iter()
        .filter(|row| is_automatic && row.snapshot.trigger() == Some(Trigger::Manual))
    {
        reasons.insert(vault::key_of(row.number), Reason::ManualCheckpoint);
    }
    let numbers: HashMap<&String, i64> = snapshots
        .iter()
        .map(|row| (&row.snapshot.id, row.number))
        .collect();
    let log = vault.restores()?;
    let mut undo_points = HashMap::<&AbsPath, usize>::new();
    for logged in log.iter().filter(|logged| !logged.followed) {
        let count = undo_points.entry(&logged.restore.project).or_default();
        *count += 1;
        let reason = if logged.is_interrupted() {
            Reason::RestoreInterrupted
        } else if is_automatic && *count <= UNDO_POINTS_KEPT {
            Reason::RecentUndoPoint
        } else {
            continue;
        };
        if let Some(number) = logged
            .restore
            .pre_restore
            .as_ref()
            .and_then(|id| numbers.get(id))
        {
            reasons.insert(vault::key_of(*number), reason);
        }
    }
    Ok(reasons)
}
