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
    /// An agent's hook ran before an MCP tool, or another that may write.
    Tool,
    /// An agent's hook ran after an action of any kind.
    After,
    /// An agent or its subagent finished its turn.
    TurnEnd,
}

impl Trigger {
    const ALL: [Self; 11] = [
        Self::Manual,
        Self::Recorder,
        Self::PreRestore,
        Self::Edit,
        Self::Write,
        Self::Patch,
        Self::Shell,
        Self::Prompt,
        Self::Tool,
        Self::After,
        Self::TurnEnd,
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
            Self::Tool => "tool",
            Self::After => "after",
            Self::TurnEnd => "turn-end",
        }
    }

    /// Whether the action changes only the files that it names.
    pub(crate) fn is_edit(self) -> bool {
        matches!(self, Self::Edit | Self::Write | Self::Patch)
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|trigger| trigger.name() == name)
    }
}
