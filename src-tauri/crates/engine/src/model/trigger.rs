//! Why Backtrail took one of its own snapshots.

use serde::Serialize;

/// The vault stores this by name, and a snapshot's `tool` shows that name, so the names must not change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Trigger {
    /// Somebody asked for a checkpoint. Automatic pruning spares it.
    Manual,
    /// The recorder saw a change.
    Recorder,
    /// A restore was about to replace these files.
    PreRestore,
    /// An agent's hook ran before this kind of action.
    Edit,
    Write,
    Patch,
    Shell,
    Prompt,
}

impl Trigger {
    const ALL: [Self; 8] = [
        Self::Manual,
        Self::Recorder,
        Self::PreRestore,
        Self::Edit,
        Self::Write,
        Self::Patch,
        Self::Shell,
        Self::Prompt,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Manual => "checkpoint",
            Self::Recorder => "record",
            Self::PreRestore => "pre-restore",
            Self::Edit => "edit",
            Self::Write => "write",
            Self::Patch => "patch",
            Self::Shell => "shell",
            Self::Prompt => "prompt",
        }
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|trigger| trigger.name() == name)
    }
}
