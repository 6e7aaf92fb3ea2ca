//! The cap on the vault's size. It is enforced by pruning after a save, so it never blocks a save.

use jiff::Timestamp;
use serde::Serialize;

use super::limits::{Limits, cutoff};
use crate::config::{Context, DEFAULT_CAP_BYTES, DEFAULT_RETENTION_DAYS, Settings};
use crate::disk::{self};
use crate::error::Result;
use crate::history::History;
use crate::model::{AbsPath, Millis, Problem, ProblemKind};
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

/// A project whose history the cap has made shorter than the limit of days would.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct CapCut {
    pub project: AbsPath,
    /// Some of what was on disk up to this time has gone. All that was there later is kept.
    #[cfg_attr(test, ts(type = "string"))]
    pub until: Timestamp,
}

/// A cut counts until the limit of days would have taken the same. With no such limit, it counts for 30 days.
pub(crate) fn cap_cuts(history: &History) -> Result<Vec<CapCut>> {
    let context = &history.context;
    let Some(vault) = Vault::open_existing(&context.vault_path())? else {
        return Ok(Vec::new());
    };
    let mut cuts = vault::cap_cuts(&vault)?;
    if !cuts.is_empty() {
        let limit = cutoff(Limits::load(context)?.days, context);
        cuts.retain(|(_, Millis(time), Millis(until))| match limit {
            Some(limit) => *until >= limit,
            None => Some(*time) >= cutoff(DEFAULT_RETENTION_DAYS, context),
        });
    }
    let cuts = cuts.into_iter();
    Ok(cuts
        .map(|(project, _, Millis(until))| CapCut { project, until })
        .collect())
}

/// That the vault is over its cap, and where the cap has cut history short: anywhere, or in and around one place.
pub(crate) fn warnings(history: &History, around: Option<&AbsPath>) -> Vec<Problem> {
    let context = &history.context;
    let over = vault_use(history).ok().filter(|used| used.excess() > 0);
    let over = over.map(|used| {
        let message = format!(
            "The vault is over its cap of {}. Saving goes on, and old versions go two days after they were last on \
             disk; pins, checkpoints and last copies stay. Raise the cap, or prune by hand.",
            disk::size_in_words(used.cap)
        );
        Problem::new(ProblemKind::OverCap, &context.vault_path(), message)
    });
    let mut cuts = cap_cuts(history).unwrap_or_default();
    cuts.retain(|cut| around.is_none_or(|place| place.overlaps(&cut.project)));
    let cuts = cuts.iter().map(|cut| {
        let message = format!(
            "To fit the vault's cap, some versions from {} and before were pruned sooner than your setting says. \
             Everything since then is kept. Raise the cap to keep more.",
            context.time_zone.to_datetime(cut.until).date()
        );
        Problem::new(ProblemKind::CutShort, &cut.project, message)
    });
    over.into_iter().chain(cuts).collect()
}
