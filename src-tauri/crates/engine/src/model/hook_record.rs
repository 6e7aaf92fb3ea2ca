//! What one call of an agent's hook saw. The vault keeps it as JSON on the call's snapshot, so the names here are part
//! of its format.

use serde::{Deserialize, Serialize};

use super::path::AbsPath;
use super::target::Target;

/// The agent, the session, the kind of tool and the masked command or prompt are in the snapshot itself.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct HookRecord {
    pub event: HookEvent,
    /// A short hash of the agent's id for the tool call. It joins a step's end to its start.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call: Option<String>,
    /// A short hash of the agent's id for the prompt. Without one, a step belongs to its session's latest prompt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prompt: Option<String>,
    /// What a command plainly changes. A path inside the project is relative to it, and "" is the project itself.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub targets: Vec<Target>,
    /// The shell's grammar proves that the command changes nothing, so the disk was not looked at.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_read_only: bool,
    /// The snapshot holds no state, and says nothing about the disk. Unless the call is read-only, something is unsaved.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_no_state: bool,
    /// The command names files that no checkpoint of a project holds, and a later row of this call is to have them.
    /// In a replayed snapshot: it may have changed more than is listed.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub names_more: bool,
    /// In a replayed snapshot: what is new here may be an earlier command's doing, so it is not put down to the person.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_unexplained: bool,
    /// On a prompt: the installed hook will not report the ends of its steps.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_before_only: bool,
    /// The steps that this call shows to be over, or to have gone into the background.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub endings: Vec<Ending>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum HookEvent {
    /// The person has sent a message.
    Prompt,
    /// A tool is about to run.
    #[default]
    BeforeTool,
    /// A tool has returned. Its own ending is among the `endings`.
    AfterTool,
    /// The agent, or one of its subagents, has finished its turn.
    TurnEnd,
    /// Only the `endings` are news, as when a background command has finished.
    Notice,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ending {
    /// The step's [`HookRecord::call`].
    pub call: String,
    pub outcome: Outcome,
    /// When it ended, in Unix milliseconds, if that was before this hook call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub time: Option<i64>,
    /// How many milliseconds it ran. The time that it waited for approval is not among them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub duration: Option<i64>,
}

/// How a step ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Done,
    /// It ran, and reported an error.
    Failed,
    /// It never ran.
    Refused,
    /// The person stopped it.
    Interrupted,
    /// It goes on running. A later ending may say when it finished.
    Background,
}

impl HookRecord {
    /// Whether the command, run in `project`, plainly changes `path`.
    pub fn names(&self, project: &AbsPath, path: &AbsPath) -> bool {
        let with_slashes = path.as_str().replace(std::path::MAIN_SEPARATOR, "/");
        let inside = path.relative_to(project);
        self.targets.iter().any(|target| {
            target.covers(&with_slashes)
                || inside.as_ref().is_some_and(|inside| {
                    target.covers(inside.as_str())
                        || (target.path.is_empty() && target.is_recursive)
                })
        })
    }
}
