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
    /// The answer in Claude Code's format, which other agents have taken up. `decision` is "ask" or "deny".
    pub fn as_permission_decision(&self, decision: &str) -> Value {
        let reason = if decision == "deny" {
            self.refusal()
        } else {
            self.reason.clone()
        };
        json!({ "hookSpecificOutput": {
            "hookEventName": "PreToolUse",
            "permissionDecision": decision,
            "permissionDecisionReason": reason,
        } })
    }

    /// The reason for a model whose agent cannot ask, and refuses the command instead.
    pub fn refusal(&self) -> String {
        format!(
            "{} It was not run. If it is really meant, ask the user to run it themselves.",
            self.reason
        )
    }
}
