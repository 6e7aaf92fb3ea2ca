//! What an agent's file holds of our hook, and what may keep the agent from running it.

use std::path::Path;

use serde::Serialize;

use super::launch::Launch;
use crate::config::Context;
use crate::model::AbsPath;

/// An installed hook asks its agent to wait this long, which is enough to save 5 GiB at 20 MB a second.
pub(super) const HOOK_TIMEOUT_SECONDS: u64 = 300;
/// What the hooks of the first release ask for.
pub(super) const RELEASED_TIMEOUT_SECONDS: u64 = 10;

/// How the hook is written into an agent's files.
pub(super) trait HookFormat: Sync {
    /// The file's text with the hook. `text` is `None` if there is no file yet. A hook is up to date if this changes nothing.
    fn install(
        &self,
        file: &Path,
        text: Option<&str>,
        launch: &Launch,
    ) -> Result<String, FileFault>;

    /// The file's text without the hook, or `None` to delete the file.
    fn uninstall(&self, file: &Path, text: &str) -> Result<Option<String>, FileFault>;

    /// `None` if the file has no hook of ours.
    fn installed(&self, text: &str) -> Option<Installed>;

    /// Whether the agent runs the file itself.
    fn is_executable(&self) -> bool {
        false
    }
}

pub(super) struct Installed {
    pub launch: Launch,
    /// How long the agent waits for the hook before a tool.
    pub timeout_seconds: u64,
    /// It does not report the ends of steps.
    pub is_before_only: bool,
}

/// What an adapter is given to judge its installed hook.
pub(super) struct Checkup<'a> {
    pub context: &'a Context,
    /// The first of the hook's files, and its text.
    pub file: &'a Path,
    pub text: &'a str,
    /// The projects whose own settings count.
    pub projects: &'a [AbsPath],
    /// The hook has run since that file last changed, which settles any doubt that the agent takes the file.
    pub has_run_since: bool,
}

/// What kind of thing is wrong with a hook.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum HookTrouble {
    /// Its program is gone.
    Broken,
    /// A setting of the agent's turns it off.
    Disabled,
    /// The agent waits for the person to trust the hook, or the project.
    Untrusted,
    /// The agent cannot read the file that holds it.
    Unreadable,
    /// It ran in the last day, and did not save everything.
    Failed,
    /// The agent has made a tool call since the hook last ran.
    Missed,
    Outdated,
}

pub(super) struct Obstacle {
    pub trouble: HookTrouble,
    /// Whole sentences, with the next step.
    pub message: String,
}

/// Why an agent's file cannot be changed. It reads after "Cannot change FILE:".
#[derive(Debug, thiserror::Error)]
pub(super) enum FileFault {
    #[error("{0}")]
    Unreadable(String),
    #[error("it is not UTF-8, which is all that the agent reads; save it as UTF-8")]
    NotUtf8,
    #[error("it is not valid JSON ({0})")]
    NotJson(String),
    #[error("its \"hooks\" are not laid out as the agent documents them")]
    UnknownLayout,
    #[error("Backtrail did not write it")]
    NotOurs,
    #[error("the path of Backtrail or of its vault cannot be written as a shell command")]
    Unquotable,
}
