//! The one case in which a hook is not silent: a command that plainly removes what Backtrail could not give back.

use serde_json::{Value, json};

/// What the command would remove.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Danger {
    Home,
    Vault,
    /// More than can be saved in time. An agent that cannot ask lets this one through.
    TooMuch,
}

/// Why the person should be asked before a command runs. A hook never approves anything.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Question {
    pub danger: Danger,
    /// Whole sentences, for the person.
    pub reason: String,
}

impl Question {
    /// For an agent that cannot ask: why the command is refused, in words for its model. `None` lets it run.
    pub fn refusal(&self) -> Option<String> {
        let advice = "It was not run. If it is really meant, ask the user to run it themselves.";
        (self.danger != Danger::TooMuch).then(|| format!("{} {advice}", self.reason))
    }
}

/// An answer in Claude Code's format, which other agents have taken up. `decision` is "ask" or "deny".
pub(super) fn permission_decision(decision: &str, reason: &str) -> Value {
    json!({ "hookSpecificOutput": {
        "hookEventName": "PreToolUse",
        "permissionDecision": decision,
        "permissionDecisionReason": reason,
    } })
}
