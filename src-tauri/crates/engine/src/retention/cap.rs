//! The cap on the vault's size. It is enforced by pruning after a save, so it never blocks a save.

use std::collections::HashSet;

use serde::Serialize;

use super::PrunePlan;
use super::planning::plan_before;
use super::step_ends::ends_of_staying;
use crate::config::{Context, DEFAULT_CAP_BYTES, Settings};
use crate::disk::{self};
use crate::error::Result;
use crate::history::History;
use crate::model::{Problem, ProblemKind};
use crate::sqlite;
use crate::vault::{self, Vault};

#[derive(Debug, Clone, Copy, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct VaultUse {
    pub bytes: u64,
    /// 0 is no cap.
    pub cap: u64,
}

impl VaultUse {
    pub(crate) fn limit(self) -> u64 {
        if self.cap == 0 { u64::MAX } else { self.cap }
    }

    pub(super) fn excess(self) -> u64 {
        self.bytes.saturating_sub(self.limit())
    }
}

pub(crate) fn vault_use(history: &History) -> Result<VaultUse> {
    let cap = Settings::load(&history.context)?
        .vault_cap_bytes
        .unwrap_or(DEFAULT_CAP_BYTES);
    Ok(VaultUse {
        bytes: sqlite::size(&history.context.vault_path()),
        cap,
    })
}

pub(crate) fn set_cap(context: &Context, cap: u64) -> Result<()> {
    Settings::update(context, |settings| {
        settings.vault_cap_bytes = Some(cap);
        Ok(())
    })
}

pub(crate) fn warning(history: &History) -> Option<Problem> {
    let cap = disk::size_in_words(
        vault_use(history)
            .ok()
            .filter(|used| used.excess() > 0)?
            .cap,
    );
    let message = format!(
        "The vault is over its cap of {cap}. Saving goes on, and automatic snapshots go two days after their files \
         were last on disk; pins, checkpoints and last copies stay. Raise the cap, or prune by hand."
    );
    Some(Problem::new(
        ProblemKind::OverCap,
        &history.context.vault_path(),
        message,
    ))
}

/// Plans to remove as few snapshots as will free `excess` bytes, starting with those that have been off the disk longest.
pub(super) fn plan(history: &History, excess: u64) -> Result<PrunePlan> {
    let mut plan = plan_before(history, history.context.now())?;
    let (Some(vault), Some(store)) = (
        Vault::open_existing(&history.context.vault_path())?,
        plan.stores.first_mut(),
    ) else {
        return Ok(plan);
    };
    store
        .remove
        .sort_by_key(|verdict| (verdict.ages_from, vault::number_of(&verdict.key)));
    let numbers: Vec<i64> = store
        .remove
        .iter()
        .filter_map(|verdict| vault::number_of(&verdict.key))
        .collect();
    let mut low = 0_usize;
    let mut high = numbers.len();
    while low < high {
        let middle = low.midpoint(high);
        (low, high) = if vault::bytes_freed_by_removing(&vault, &numbers[..middle])? >= excess {
            (low, middle)
        } else {
            (middle + 1, high)
        };
    }
    store.remove.truncate(low);
    let reprieved: HashSet<&i64> = numbers[low..].iter().collect();
    let ends = ends_of_staying(&vault.snapshots()?, |number| reprieved.contains(&number));
    store.remove.retain(|verdict| {
        vault::number_of(&verdict.key).is_none_or(|number| !ends.contains(&number))
    });
    Ok(plan.only(|_| true))
}
