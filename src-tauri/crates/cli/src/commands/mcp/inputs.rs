//! What each tool takes. The comments here are what the agent reads.

use std::path::PathBuf;

use rmcp::schemars;
use serde::Deserialize;

#[derive(Deserialize, schemars::JsonSchema)]
pub struct List {
    /// Words that must each be in a path, the label, a tag or the tool.
    pub search: Option<String>,
    /// 30 by default.
    pub limit: Option<usize>,
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Checkpoint {
    pub label: Option<String>,
    #[serde(default)]
    pub tags: Vec<String>,
    /// Files and folders, relative to the project. All of it by default.
    #[serde(default)]
    pub paths: Vec<PathBuf>,
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Diff {
    /// An id from `list`, to compare with the disk.
    pub snapshot: Option<String>,
    /// An id from `changes`, to see what that change did.
    pub change: Option<String>,
    /// Files and folders, relative to the project. All of it by default.
    #[serde(default)]
    pub paths: Vec<PathBuf>,
    /// The most bytes of patches to return. 40,000 by default, and at most.
    pub budget: Option<usize>,
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Restore {
    /// An id from `list`.
    pub snapshot: String,
    /// Files and folders, relative to the project. All of it by default.
    #[serde(default)]
    pub paths: Vec<PathBuf>,
    #[serde(default)]
    pub confirm: bool,
    /// The id of the plan that a call without `confirm` returned.
    pub plan: Option<String>,
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Undo {
    #[serde(default)]
    pub confirm: bool,
    /// The id of the plan that a call without `confirm` returned.
    pub plan: Option<String>,
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Changes {
    /// Words that must each be in a prompt, a command or a path.
    pub search: Option<String>,
    /// Such as "30m", "2pm" or "yesterday".
    pub since: Option<String>,
    /// 30 by default.
    pub limit: Option<usize>,
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Revert {
    /// An id from `changes`. Give this, `last` or `last_prompt`.
    pub change: Option<String>,
    /// An agent's latest step that changed something and is not undone.
    #[serde(default)]
    pub last: bool,
    /// All the steps of the latest such prompt.
    #[serde(default)]
    pub last_prompt: bool,
    /// Files and folders, relative to the project. All of the change by default.
    #[serde(default)]
    pub paths: Vec<PathBuf>,
    /// Where later edits conflict: "keep" keeps them, and "undo" replaces them.
    pub on_conflict: Option<OnConflict>,
    #[serde(default)]
    pub confirm: bool,
    /// The id of the plan that a call without `confirm` returned.
    pub plan: Option<String>,
}

#[derive(Clone, Copy, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum OnConflict {
    Keep,
    Undo,
}
