//! What Backtrail needs to know about one agent: how to read its hook's input, and how to install that hook.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::config::Context;

/// An installed hook asks its agent to wait this long for it.
pub(super) const HOOK_TIMEOUT_SECONDS: u64 = 10;

pub(super) trait Adapter: Sync {
    /// The name on the command line. It must be the kebab-case form of the agent's name in `list.rs`.
    fn name(&self) -> &'static str;

    fn title(&self) -> &'static str;

    /// Reads the JSON that the agent sends to `backtrail hook run`. Returns `None` if the call changes no file.
    fn parse_call(&self, input: &Value, context: &Context) -> Result<Option<HookCall>, InputFault>;

    /// The one file that installing the hook changes.
    fn hook_file(&self, context: &Context) -> PathBuf;

    /// The file's text with a hook that runs `program`. `text` is `None` if there is no file yet.
    fn install(&self, text: Option<&str>, program: &str) -> Result<String, FileFault>;

    /// The file's text without the hook, or `None` to delete the file.
    fn uninstall(&self, text: &str) -> Result<Option<String>, FileFault>;

    /// The program that the hook in the file runs, or `None` if the file has no hook of ours.
    fn installed_program(&self, text: &str) -> Option<PathBuf>;
}

/// What an agent is about to do, and where.
pub(super) struct HookCall {
    pub action: ToolAction,
    pub session: Option<String>,
    /// The folder that the action runs in. It follows a shell's `cd`.
    pub working_dir: PathBuf,
    /// The folder that the agent's session began in.
    pub session_dir: Option<PathBuf>,
}

pub(super) enum ToolAction {
    Write(WriteKind, Vec<PathBuf>),
    Shell(String),
    Prompt(String),
}

#[derive(Clone, Copy)]
pub(super) enum WriteKind {
    Edit,
    Write,
    Patch,
}

impl ToolAction {
    /// A write to the files that the tool `tool` names. A name may be relative to `folder`, or start with `~/`.
    pub fn write<'a>(
        kind: WriteKind,
        tool: &str,
        names: impl IntoIterator<Item = &'a str>,
        folder: &Path,
        context: &Context,
    ) -> Result<Self, InputFault> {
        let names = names.into_iter().filter(|name| !name.trim().is_empty());
        let paths: Vec<PathBuf> = names.map(|name| resolve(name, folder, context)).collect();
        if paths.is_empty() {
            return Err(InputFault::NoFile { tool: tool.into() });
        }
        Ok(Self::Write(kind, paths))
    }
}

/// The path that an agent working in `folder` means by `name`.
pub(super) fn resolve(name: &str, folder: &Path, context: &Context) -> PathBuf {
    if name.starts_with("~/") {
        context.expand(name)
    } else {
        folder.join(name.trim())
    }
}

pub(super) fn absolute_path(value: &Value) -> Option<PathBuf> {
    value
        .as_str()
        .map(PathBuf::from)
        .filter(|path| path.is_absolute())
}

/// What is wrong with a hook's input. It reads after "Its input".
#[derive(Debug, thiserror::Error)]
pub(super) enum InputFault {
    #[error("is not JSON ({0})")]
    NotJson(String),
    #[error("names no folder")]
    NoFolder,
    #[error("names no tool")]
    NoTool,
    #[error("names no file for the tool \"{tool}\"")]
    NoFile { tool: String },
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
    #[error("Backtrail's own path cannot be written as a shell command")]
    Unquotable,
}
