//! Agents' hooks: putting them in place, and saving files when one of them calls.

mod call;
mod failures;
mod install;
mod payload;

use serde::{Deserialize, Serialize};

pub(crate) use call::{catch_up, run};
pub(crate) use failures::{problems, record as record_failure, stamp as failures_stamp};
pub use install::{HookPlan, HookStatus};
pub(crate) use install::{apply, plan_hook, statuses};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum Agent {
    ClaudeCode,
    Opencode,
    Kilo,
}

impl Agent {
    pub const ALL: &[Self] = &[Self::ClaudeCode, Self::Opencode, Self::Kilo];

    /// As the command line spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude-code",
            Self::Opencode => "opencode",
            Self::Kilo => "kilo",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::ClaudeCode => "Claude Code",
            Self::Opencode => "OpenCode",
            Self::Kilo => "Kilo",
        }
    }
}
