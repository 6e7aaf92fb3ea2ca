//! How a hook's snapshot is named.

use super::adapter::{ToolAction, WriteKind};
use crate::model::{AbsPath, Trigger, count_of};
use crate::shell::without_preamble;
use crate::text::command_label;

#[derive(Clone)]
pub(super) struct Caption {
    pub trigger: Trigger,
    pub title: String,
    pub label: Option<String>,
}

/// Which side of a step a snapshot is on.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum When {
    Before,
    After,
}

impl Caption {
    pub fn plain(trigger: Trigger, title: &str) -> Self {
        Self {
            trigger,
            title: title.into(),
            label: None,
        }
    }

    pub fn of_prompt(prompt: &str) -> Self {
        let label = command_label(prompt);
        Self {
            trigger: Trigger::Prompt,
            title: format!("Before “{}”", label.as_deref().unwrap_or("…")),
            label,
        }
    }

    /// `files` are those that an edit names in the snapshot's project.
    pub fn of_step(when: When, action: &ToolAction, files: &[AbsPath]) -> Self {
        let (trigger, label, subject) = match action {
            ToolAction::Write(kind, _) => {
                let trigger = match kind {
                    WriteKind::Edit => Trigger::Edit,
                    WriteKind::Write => Trigger::Write,
                    WriteKind::Patch => Trigger::Patch,
                };
                let named = match files {
                    [only] => only.name().into(),
                    _ => count_of(files.len(), "file"),
                };
                (trigger, None, format!("{} of {named}", trigger.name()))
            }
            ToolAction::Bash(command) | ToolAction::OtherShell(command) => {
                let label = script_label(command);
                let subject = format!("$ {}", label.as_deref().unwrap_or("…"));
                (Trigger::Shell, label, subject)
            }
            ToolAction::Other(tool, _) => {
                let label = command_label(tool);
                (Trigger::Tool, label.clone(), label.unwrap_or_default())
            }
        };
        let (trigger, title) = match when {
            When::Before => (trigger, format!("Before {subject}")),
            When::After => (Trigger::After, format!("After {subject}")),
        };
        Self {
            trigger,
            title,
            label,
        }
    }
}

/// A script is labelled by its first line that does something, since `set -e` or `cd` says nothing.
fn script_label(command: &str) -> Option<String> {
    let preamble = &command[..command.len() - without_preamble(command).len()];
    if preamble.trim_start().contains('\n') {
        command_label(&command[preamble.len()..]).map(|label| format!("… {label}"))
    } else {
        command_label(command)
    }
}
