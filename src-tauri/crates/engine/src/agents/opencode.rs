//! The hook for OpenCode and for Kilo, which is a fork of it: a plugin file that Backtrail owns whole.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::adapter::{
    Adapter, AgentEvent, HookCall, InputFault, ToolAction, ToolCall, WriteKind, absolute_path,
    resolve, text_of,
};
use super::hook_file::{
    FileFault, HOOK_TIMEOUT_SECONDS, HookFormat, Installed, RELEASED_TIMEOUT_SECONDS,
};
use super::kit::tools::files_in_patch;
use super::launch::Launch;
use super::question::Question;
use crate::config::Context;
use crate::model::Outcome;
use crate::sources;

const PLUGIN: &str = include_str!("opencode.js");
/// Every version of the plugin starts with this.
const PLUGIN_MARK: &str = "// Backtrail's hook";

/// How the errors of calls that never ran begin: the person said no, in either generation, or one of their rules did.
const REFUSALS: [&str; 3] = [
    "The user rejected permission",
    "The user declined this tool call",
    "The user has specified a rule",
];
/// Kilo's tool for commands that go on running.
const BACKGROUND_TOOL: &str = "background_process";

pub(super) const OPENCODE: PluginAgent = PluginAgent { name: "opencode" };
pub(super) const KILO: PluginAgent = PluginAgent { name: "kilo" };

pub(super) struct PluginAgent {
    name: &'static str,
}

impl Adapter for PluginAgent {
    fn name(&self) -> &'static str {
        self.name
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

    /// A plugin cannot ask. It can only fail the call.
    fn reply(&self, question: &Question) -> Option<Value> {
        Some(json!({ "refusal": question.refusal()? }))
    }

    fn settings_dir(&self, context: &Context) -> PathBuf {
        sources::agent_config_dir(context, self.name)
    }

    fn hook_files(&self, context: &Context) -> Vec<PathBuf> {
        vec![self.settings_dir(context).join("plugins/backtrail.js")]
    }

    fn hook_format(&self) -> &dyn HookFormat {
        self
    }
}

impl HookFormat for PluginAgent {
    fn install(&self, _: &Path, text: Option<&str>, launch: &Launch) -> Result<String, FileFault> {
        text.map_or(Ok(()), ensure_ours)?;
        let literal = |text: Option<&str>| Value::from(text).to_string();
        Ok(PLUGIN
            .replace("__AGENT__", self.name)
            .replace("\"__SECONDS__\"", &HOOK_TIMEOUT_SECONDS.to_string())
            .replace("\"__VAULT__\"", &literal(launch.vault.as_deref()))
            .replace("\"__PROGRAM__\"", &literal(Some(&launch.program))))
    }

    fn uninstall(&self, _: &Path, text: &str) -> Result<Option<String>, FileFault> {
        ensure_ours(text).map(|()| None)
    }

    fn installed(&self, text: &str) -> Option<Installed> {
        ensure_ours(text).ok()?;
        let constant = |name: &str| -> Value {
            let start = format!("const {name} = ");
            let literal = text.lines().find_map(|line| line.strip_prefix(&start));
            serde_json::from_str(literal.unwrap_or_default().trim_end_matches(';'))
                .unwrap_or_default()
        };
        Some(Installed {
            launch: Launch {
                agent: self.name,
                program: text_of(&constant("PROGRAM"))?,
                vault: text_of(&constant("VAULT")),
            },
            timeout_seconds: constant("LONGEST_WAIT_SECONDS")
                .as_u64()
                .unwrap_or(RELEASED_TIMEOUT_SECONDS),
            // The released plugin reports no prompt either, so no end is expected of it.
            is_before_only: false,
        })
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
    named.chain(files_in_patch(
        arguments["patchText"].as_str().unwrap_or_default(),
    ))
}
