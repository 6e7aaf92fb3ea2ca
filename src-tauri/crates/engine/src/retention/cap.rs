//! The cap on the vault's size. It is kept by pruning afterwards, so it never stands in the way of saving.

use std::collections::HashMap;

use serde::Serialize;

use super::plan::plan_before;
use super::{PrunePlan, Verdict};
use crate::disk::{self, sqlite};
use crate::error::Result;
use crate::history::History;
use crate::model::{AbsPath, Problem, ProblemKind};
use crate::settings::Settings;
use crate::vault::{self, Vault};

const DEFAULT_CAP: u64 = 2 << 30;

#[derive(Debug, Clone, Copy, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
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
    let cap = Settings::load(&history.context)?.vault_cap_bytes.unwrap_or(DEFAULT_CAP);
    Ok(VaultUse { bytes: sqlite::size(&history.vault_path), cap })
}

pub(crate) fn set_cap(history: &History, cap: u64) -> Result<()> {
    Settings::update(&history.context, |settings| {
        settings.vault_cap_bytes = Some(cap);
        Ok(())
    })
}

pub(crate) fn warning(history: &History) -> Option<Problem> {
    let cap = disk::size_in_words(vault_use(history).ok().filter(|used| used.excess() > 0)?.cap);
    let message = format!(
        "The vault is over its cap of {cap}. Saving goes on, and automatic snapshots go once they are two days old; pins, \
         checkpoints and last copies stay. Raise the cap, or prune by hand."
    );
    Some(Problem::new(ProblemKind::OverCap, &history.vault_path, message))
}

/// The oldest of what automatic pruning may take, as few as will free `excess`.
pub(super) fn plan(history: &History, excess: u64) -> Result<PrunePlan> {
    let mut plan = plan_before(history, history.context.now())?;
    let (Some(vault), Some(store)) = (Vault::open_existing(&history.vault_path)?, plan.stores.first_mut()) else {
        return Ok(plan);
    };
    let rows: HashMap<String, _> = vault.snapshots()?.into_iter().map(|row| (vault::key_of(row.number), row)).collect();
    let (mut oldest_first, protected) = (std::mem::take(&mut store.remove), history.protected());
    oldest_first.retain(|verdict| rows.contains_key(&verdict.key));
    oldest_first.sort_by_key(|verdict| (rows[&verdict.key].kept_since(), rows[&verdict.key].number));

    // Wherever the cut falls, a protected project's state at that moment stays.
    let going = |count: usize| -> Vec<&Verdict> {
        let cut = oldest_first.get(count).map_or(jiff::Timestamp::MAX, |first_kept| rows[&first_kept.key].kept_since());
        let states = rows.values().filter(|row| row.coverage.is_whole_checkpoint() && row.snapshot.time <= cut);
        let state_of = |project: &AbsPath| {
            states.clone().filter(|row| row.snapshot.project == *project).map(|row| row.number).max()
        };
        let spared: Vec<i64> = protected.iter().filter_map(state_of).collect();
        oldest_first[..count].iter().filter(|verdict| !spared.contains(&rows[&verdict.key].number)).collect()
    };
    let (mut low, mut high) = (0_usize, oldest_first.len());
    while low < high {
        let middle = low.midpoint(high);
        let numbers: Vec<i64> = going(middle).iter().map(|verdict| rows[&verdict.key].number).collect();
        (low, high) = if vault.weigh(&numbers)? >= excess { (low, middle) } else { (middle + 1, high) };
    }
    store.remove = going(low).into_iter().cloned().collect();
    Ok(plan.only(|_| true))
}
