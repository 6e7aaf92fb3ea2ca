//! What Backtrail needs to know about one agent: how to read its hook's input, and how to install that hook.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde_json::Value;

use super::hook_file::{Checkup, HookFormat, Obstacle};
use super::question::Question;
use super::transcripts::Transcripts;
use crate::config::Context;
use crate::model::Outcome;
use crate::shell;

pub(super) trait Adapter: Sync {
    /// The name on the command line. It must be the kebab-case form of the agent's name in `list.rs`.
    fn name(&self) -> &'static str;

    /// Reads the JSON that the agent sends to `backtrail hook run`. Returns `None` if there is nothing to record.
    fn parse_call(&self, input: &Value, context: &Context) -> Result<Option<HookCall>, InputFault>;

    /// The calls that the end of the session's transcript shows to be over, although no hook said so. It looks further
    /// `between_turns`, when no tool is waiting for the answer.
    fn unreported_results(&self, _transcript: &Path, _between_turns: bool) -> Vec<PastResult> {
        Vec::new()
    }

    /// Whether its [reply](Self::reply) asks the person, and so leaves open whether the command runs.
    fn can_ask(&self) -> bool {
        false
    }

    /// The JSON that has the agent ask the person or, if it cannot ask, refuse the command. `None` lets the command run.
    fn reply(&self, _question: &Question) -> Option<Value> {
        None
    }

    /// Where the agent keeps its settings, plans and memory.
    fn settings_dir(&self, context: &Context) -> PathBuf;

    /// The names of its programs. Like its settings folder, each shows that it is on this computer.
    fn programs(&self) -> Vec<&'static str> {
        vec![self.name()]
    }

    /// Whether it is here in some other form, such as an editor's extension.
    fn has_other_signs(&self, _context: &Context) -> bool {
        false
    }

    /// The files that installing the hook changes. The first has the hook for before a tool.
    fn hook_files(&self, context: &Context) -> Vec<PathBuf>;

    fn hook_format(&self) -> &dyn HookFormat;

    /// What keeps the agent from running a hook that is installed.
    fn obstacle(&self, _checkup: &Checkup<'_>) -> Option<Obstacle> {
        None
    }

    /// Where the agent writes down its tool calls, which shows whether the hook missed one.
    fn transcripts(&self, _context: &Context) -> Option<Transcripts> {
        None
    }

    /// Whether a call's id may be only what the call does, and so be that of an earlier call too.
    fn repeats_call_ids(&self) -> bool {
        false
    }

    /// Whether the hook follows the agent's documentation alone, and has never been run in the agent.
    fn is_untested(&self) -> bool {
        false
    }
}

/// What an agent reports, and from where. The ids are the agent's own.
pub(super) struct HookCall {
    pub event: AgentEvent,
    pub session: Option<String>,
    pub prompt: Option<String>,
    pub transcript: Option<PathBuf>,
    /// The folder that the action runs in. It follows a shell's `cd`.
    pub working_dir: PathBuf,
    /// The folder that the agent's session began in.
    pub session_dir: Option<PathBuf>,
}

pub(super) enum AgentEvent {
    Prompt(String),
    BeforeTool(ToolCall),
    /// With how many milliseconds it ran.
    AfterTool(ToolCall, Outcome, Option<i64>),
    TurnEnd,
    /// These calls, which ran in the background, have finished.
    TasksEnded(Vec<(String, Outcome)>),
    /// These calls are over. Each one that ran has had its [`Self::AfterTool`].
    CallsOver(Vec<String>),
}

impl AgentEvent {
    pub fn ended_calls(&self) -> Vec<&str> {
        match self {
            Self::AfterTool(call, ..) => Vec::from_iter(call.id.as_deref()),
            Self::TasksEnded(tasks) => tasks.iter().map(|(id, _)| &**id).collect(),
            Self::CallsOver(ids) => ids.iter().map(String::as_str).collect(),
            Self::Prompt(_) | Self::BeforeTool(_) | Self::TurnEnd => Vec::new(),
        }
    }
}

pub(super) struct ToolCall {
    pub id: Option<String>,
    pub action: ToolAction,
}

pub(super) enum ToolAction {
    Write(WriteKind, Vec<PathBuf>),
    Bash(String),
    /// A command for a shell with another grammar, such as PowerShell.
    OtherShell(String),
    /// A tool that may write anything: its name, and its arguments.
    Other(String, Value),
}

/// A call that was refused or stopped, as a transcript shows it.
pub(super) struct PastResult {
    pub id: String,
    pub may_have_run: bool,
    pub time: Option<Timestamp>,
}

#[derive(Clone, Copy)]
pub(super) enum WriteKind {
    Edit,
    Write,
    Patch,
}

impl ToolAction {
    pub fn is_read_only(&self) -> bool {
        matches!(self, Self::Bash(command) if shell::is_read_only(command))
    }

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

pub(super) fn text_of(value: &Value) -> Option<String> {
    value.as_str().map(String::from)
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
