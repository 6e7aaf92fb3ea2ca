//! The limits on how long snapshots are kept, and how many versions of each file.

use serde::{Deserialize, Serialize};

use crate::config::{Context, DEFAULT_RETENTION_DAYS, Settings};
use crate::error::Result;

/// A snapshot may go once it is past either limit. 0 is no limit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Limits {
    pub days: u32,
    /// How many versions of each file are kept.
    pub keep: u32,
}

impl Limits {
    pub fn new(days: u32, keep: u32) -> Self {
        Self { days, keep }
    }

    pub(crate) fn load(context: &Context) -> Result<Self> {
        Settings::load(context).map(Self::of)
    }

    pub(super) fn of(settings: Settings) -> Self {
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

/// Whatever is older than this time is past a limit of `days`. `None` if there is no limit.
pub(super) fn cutoff(days: u32, context: &Context) -> Option<jiff::Timestamp> {
    context
        .now()
        .checked_sub(jiff::SignedDuration::from_hours(24 * i64::from(days)))
        .ok()
        .filter(|_| days > 0)
}

/// Records the limits in force beside the vault, in case the settings file goes missing before the first pruning would
/// record them. Nothing is written if the record is current, and a failure only leaves it to that pruning.
pub(crate) fn note_limits(context: &Context) {
    if context.vault_path().to_path().exists() {
        let _ = Settings::load(context).and_then(|settings| settings.remember_limits(context));
    }
}
