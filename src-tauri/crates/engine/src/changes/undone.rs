//! Which changes have been undone, and by which restore.

use std::collections::{HashMap, HashSet};

use crate::error::Result;
use crate::history::History;
use crate::model::Action;
use crate::vault::{self, Vault};

/// In the vault, this before a change's id says that only some of the change was meant.
pub(super) const PART_OF: &str = "part:";

pub(crate) fn part_of(change: &str) -> String {
    format!("{PART_OF}{change}")
}

#[derive(Default)]
pub(super) struct Undone {
    /// The ids of the changes whose undoing still stands.
    pub changes: HashSet<String>,
    /// The numbers of the restores that have been taken back.
    pub restores: HashSet<i64>,
    /// For each restore that undid a change, that change's id.
    pub targets: HashMap<i64, String>,
}

impl Undone {
    /// A vault that cannot be read is among the problems already. Nothing then counts as undone.
    pub fn load(history: &History) -> Result<Self> {
        let mut undone = Self::default();
        let Ok(Some(vault)) = Vault::open_existing(&history.context.vault_path()) else {
            return Ok(undone);
        };
        let mut reverted = HashMap::<i64, Vec<String>>::new();
        for (restore, change) in vault::reverted_changes(&vault).unwrap_or_default() {
            undone
                .targets
                .entry(restore)
                .or_insert_with(|| change.clone());
            reverted.entry(restore).or_default().push(change);
        }
        // Newest first, so a restore is known to have been taken back before its own effect is counted.
        for logged in vault.restores().unwrap_or_default() {
            if undone.restores.contains(&logged.number) {
                continue;
            }
            if logged.restore.action != Action::Restore {
                undone.restores.extend(logged.restore.follows);
            }
            for id in reverted.remove(&logged.number).unwrap_or_default() {
                let restore = history.index.changes_with_id_prefix(&id)?.pop();
                undone
                    .restores
                    .extend(restore.and_then(|row| row.change.restore));
                undone.changes.insert(id);
            }
        }
        Ok(undone)
    }
}
