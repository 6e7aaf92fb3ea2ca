//! How long snapshots are kept. Pruning is a plan, then that plan applied; only the vault is ever pruned unasked.

mod ageing;
mod apply;
mod automatic;
mod cap;
pub(crate) mod forget;
mod needs;
mod plan;
mod survey;
mod tools;

pub use forget::{ForgetPlan, LabelPlan};
use serde::{Deserialize, Serialize};

pub use apply::PruneReport;
pub(crate) use apply::apply;
pub(crate) use automatic::prune_if_due;
pub use cap::VaultUse;
pub(crate) use cap::{set_cap, vault_use, warning as cap_warning};
pub(crate) use plan::plan_prune;
pub use plan::{PrunePlan, StorePrune, Verdict};
pub use tools::ToolRetention;
pub(crate) use tools::{set_tool_retention, tool_retention};

use crate::config::{Context, DEFAULT_RETENTION_DAYS, Settings};
use crate::error::Result;

/// A snapshot may go once it is past either limit. 0 is no limit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Limits {
    pub days: u32,
    /// Versions of each file.
    pub keep: u32,
}

impl Limits {
    pub fn new(days: u32, keep: u32) -> Self {
        Self { days, keep }
    }

    pub(crate) fn load(context: &Context) -> Result<Self> {
        Settings::load(context).map(Self::of)
    }

    fn of(settings: Settings) -> Self {
        Self {
            days: settings.retention_days.unwrap_or(DEFAULT_RETENTION_DAYS),
            keep: settings.keep_versions.unwrap_or(0),
        }
    }

    pub(crate) fn save(self, context: &Context) -> Result<()> {
        Settings::update(context, |settings| {
            settings.retention_days = Some(self.days);
            settings.keep_versions = Some(self.keep).filter(|keep| *keep > 0);
            Ok(())
        })
    }
}

/// What is older than this is past a limit of `days`.
fn cutoff(days: u32, context: &Context) -> Option<jiff::Timestamp> {
    context.now().checked_sub(jiff::SignedDuration::from_hours(24 * i64::from(days))).ok().filter(|_| days > 0)
}
