//! The hook for OpenCode and for Kilo, which is a fork of it: a plugin file that Backtrail owns whole.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::adapter::{
    Adapter, AgentEvent, FileFault, HookCall, InputFault, ToolAction, ToolCall, WriteKind,
    absolute_path, resolve, text_of,
};
use crate::config::Context;
use crate::model::Outcome;
use crate::sources;

const PLUGIN: &str = include_str!("opencode.js");
/// Every version of the plugin starts with this.
const PLUGIN_MARK: &str = "// Backtrail's hook";
const PATCH_HEADINGS: [&str; 4] = [
    "*** Add File:",
    "*** Update File:",
    "*** Delete File:",
    "*** Move to:",
];

/// How the errors of calls that never ran begin: the person said no, in either generation, or one of their rules did.
const REFUSALS: [&str; 3] = [
    "The user rejected permission",
    "The user declined this tool call",
    "The user has specified a rule",
];
/// Kilo's tool for commands that go on running.
const BACKGROUND_TOOL: &str = "background_process";

pub(super) const OPENCODE: PluginAgent = PluginAgent {
    name: "opencode",
    title: "OpenCode",
};
pub(super) const KILO: PluginAgent = PluginAgent {
    name: "kilo",
    title: "Kilo",
};

pub(super) struct PluginAgent {
    name: &'static str,
    title: &'static str,
}

impl Adapter for PluginAgent {
    fn name(&self) -> &'static str {
        self.name
    }

    fn title(&self) -> &'static str {
        self.title
    }

    fn parse_call(&self, input: &Value, context: &Context) -> Result<Option<HookCall>, InputFault> {
        // Outside a repository, OpenCode gives "/" as the worktree.
        let worktree = absolute_path(&input["worktree"]).filter(|folder| folder.parent().is_some());
        let folder = absolute_path(&input["directory"])
            .or(worktree.clone())
            .ok_or(InputFault::NoFolder)?;
        let arguments = &input["args"];
        let id = text_of(&input["call"]);
        let tool_call = || tool_call(input, &folder, context);
        let event = match input["event"].as_str() {
            // The plugin of the first release reports nothing else.
            Some("before") | None => tool_call()?.map(AgentEvent::BeforeTool),
            Some("after") => match outcome_of(input) {
                Outcome::Refused => Some(AgentEvent::CallsOver(Vec::from_iter(id))),
                outcome => tool_call()?
                    .map(|call| AgentEvent::AfterTool(call, outcome, input["duration"].as_i64())),
            },
            Some("exited") => {
                let outcome = if input["exit"] == 0 {
                    Outcome::Done
                } else {
                    Outcome::Failed
                };
                id.map(|id| AgentEvent::TasksEnded(vec![(id, outcome)]))
            }
            Some("prompt") => Some(AgentEvent::Prompt(
                text_of(&input["text"]).unwrap_or_default(),
            )),
            Some("idle") => Some(AgentEvent::TurnEnd),
            Some(_) => None,
        };
        let Some(event) = event else {
            return Ok(None);
        };
        // A command may have a working folder of its own, even outside the session's.
        let (working_dir, session_dir) = match arguments["workdir"].as_str() {
            Some(workdir) => (
                resolve(workdir, &folder, context),
                worktree.or(Some(folder)),
            ),
            None => (folder, worktree),
        };
        Ok(Some(HookCall {
            event,
            session: text_of(&input["session"]),
            prompt: text_of(&input["prompt"]),
            transcript: None,
            working_dir,
            session_dir,
        }))
    }

    fn settings_dir(&self, context: &Context) -> PathBuf {
        sources::agent_config_dir(context, self.name)
    }

    fn hook_file(&self, context: &Context) -> PathBuf {
        self.settings_dir(context).join("plugins/backtrail.js")
    }

    fn install(&self, text: Option<&str>, program: &str) -> Result<String, FileFault> {
        text.map_or(Ok(()), ensure_ours)?;
        Ok(PLUGIN
            .replace("__AGENT__", self.name)
            .replace("\"__PROGRAM__\"", &Value::from(program).to_string()))
    }

    fn uninstall(&self, text: &str) -> Result<Option<String>, FileFault> {
        ensure_ours(text).map(|()| None)
    }

    fn installed_program(&self, text: &str) -> Option<PathBuf> {
        ensure_ours(text).ok()?;
        let literal = text
            .lines()
            .find_map(|line| line.strip_prefix("const PROGRAM = "))?;
        serde_json::from_str(literal.trim_end_matches(';')).ok()
    }

    fn is_outdated(&self, text: &str) -> bool {
        let program = self.installed_program(text).unwrap_or_default();
        let current = self.install(None, &program.to_string_lossy());
        current.is_ok_and(|current| !current.lines().eq(text.lines()))
    }
}

fn tool_call(
    input: &Value,
    folder: &Path,
    context: &Context,
) -> Result<Option<ToolCall>, InputFault> {
    let name = input["tool"].as_str().unwrap_or_default();
    let tool = name.to_lowercase();
    let arguments = &input["args"];
    let command = text_of(&arguments["command"]);
    let write = |kind| ToolAction::write(kind, &tool, files_named_in(arguments), folder, context);
    // Whatever its name, the tool runs the person's own shell.
    let is_bash = !cfg!(windows)
        && !context
            .env_text("SHELL")
            .is_some_and(|shell| shell.ends_with("pwsh"));
    let action = match tool.as_str() {
        // With no command, it only looks at a process or stops it.
        BACKGROUND_TOOL if command.is_none() => return Ok(None),
        "bash" | "shell" | BACKGROUND_TOOL if is_bash => {
            ToolAction::Bash(command.unwrap_or_default())
        }
        "bash" | "shell" | BACKGROUND_TOOL | "powershell" => {
            ToolAction::OtherShell(command.unwrap_or_default())
        }
        "edit" | "multiedit" => write(WriteKind::Edit)?,
        "write" => write(WriteKind::Write)?,
        "apply_patch" | "patch" => write(WriteKind::Patch)?,
        "" => return Err(InputFault::NoTool),
        _ => ToolAction::Other(name.into(), arguments.clone()),
    };
    let id = text_of(&input["call"]);
    Ok(Some(ToolCall { id, action }))
}

fn outcome_of(input: &Value) -> Outcome {
    match input["error"].as_str() {
        Some(error) if REFUSALS.iter().any(|start| error.starts_with(start)) => Outcome::Refused,
        _ if input["aborted"] == true => Outcome::Interrupted,
        Some("Tool execution aborted") => Outcome::Interrupted,
        Some(_) => Outcome::Failed,
        None if input["background"] == true || input["tool"] == BACKGROUND_TOOL => {
            Outcome::Background
        }
        // A command that was killed has an exit status of null.
        None if input.get("exit").is_some_and(|exit| exit != 0) => Outcome::Failed,
        None => Outcome::Done,
    }
}

fn ensure_ours(text: &str) -> Result<(), FileFault> {
    if text.starts_with(PLUGIN_MARK) {
        Ok(())
    } else {
        Err(FileFault::NotOurs)
    }
}

fn files_named_in(arguments: &Value) -> impl Iterator<Item = &str> {
    let named = ["filePath", "path"]
        .into_iter()
        .filter_map(|key| arguments[key].as_str());
    let patch_lines = arguments["patchText"].as_str().unwrap_or_default().lines();
    let patched = patch_lines.filter_map(|line| {
        PATCH_HEADINGS
            .iter()
            .find_map(|heading| line.strip_prefix(heading))
    });
    named.chain(patched)
}
