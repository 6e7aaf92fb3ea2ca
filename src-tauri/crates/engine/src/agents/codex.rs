//! The hook for Codex. It does nothing until the person has trusted it in Codex.

use std::path::PathBuf;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::adapter::{Adapter, AgentEvent, HookCall, InputFault, absolute_path, text_of};
use super::hook_file::{Checkup, HookFormat, HookTrouble, Obstacle};
use super::kit::json_hooks::JsonHooks;
use super::kit::switches::{disabled_by, not_plain_json, read_json};
use super::kit::tools::Tools;
use super::launch::{Launch, Shell};
use super::question::{Question, permission_decision};
use super::transcripts::{Mention, Transcripts, items};
use crate::config::Context;
use crate::disk;
use crate::model::Outcome;

/// Its patterns cannot say "all but these", so there is no matcher.
const HOOKS: JsonHooks = JsonHooks {
    agent: "codex",
    tool_events: &["PreToolUse", "PostToolUse"],
    other_events: &["UserPromptSubmit", "Stop", "SubagentStop", "Interrupt"],
    time_limits: &[("Interrupt", 3)],
    is_only_for_hooks: true,
    shell: Shell::here(Shell::AnyOnWindows),
    ..JsonHooks::USUAL
};

const TOOLS: Tools = Tools {
    shell: "Bash",
    edit: "apply_patch",
    write: "",
    stepless: "update_plan|view_image|web_search|tool_search|request_user_input|collaboration*|spawn_agent|send_input|\
        wait|wait_agent|close_agent|resume_agent|list_mcp_resource*|read_mcp_resource|get_goal|create_goal|update_goal",
};

pub(super) struct Codex;

impl Adapter for Codex {
    fn name(&self) -> &'static str {
        HOOKS.agent
    }

    fn parse_call(&self, input: &Value, context: &Context) -> Result<Option<HookCall>, InputFault> {
        let working_dir = absolute_path(&input["cwd"]).ok_or(InputFault::NoFolder)?;
        // A patch that is sent through the shell starts as both tools, and only the inner one ends. It is one step.
        let outer = input
            .get("parent_tool_use_id")
            .filter(|id| id.is_string() && input["tool_name"] == TOOLS.edit);
        let call = || {
            let (name, arguments) = (&input["tool_name"], &input["tool_input"]);
            let is_patch =
                name == TOOLS.shell && arguments["command"].as_str().is_some_and(is_only_a_patch);
            let name = if is_patch { &TOOLS.edit.into() } else { name };
            TOOLS.call(
                [name, arguments, outer.unwrap_or(&input["tool_use_id"])],
                &working_dir,
                context,
            )
        };
        let event = match input["hook_event_name"].as_str() {
            // A subagent's steps belong to the prompt that started it.
            Some("UserPromptSubmit") if input["agent_id"].is_null() => Some(AgentEvent::Prompt(
                text_of(&input["prompt"]).unwrap_or_default(),
            )),
            Some("PreToolUse") if outer.is_some() => None,
            Some("PreToolUse") => call()?.map(AgentEvent::BeforeTool),
            // It does not say how a command ended.
            Some("PostToolUse") => {
                call()?.map(|call| AgentEvent::AfterTool(call, Outcome::Done, None))
            }
            Some("Stop" | "SubagentStop" | "Interrupt") => Some(AgentEvent::TurnEnd),
            _ => None,
        };
        Ok(event.map(|event| HookCall {
            event,
            session: text_of(&input["session_id"]),
            prompt: text_of(&input["turn_id"]),
            transcript: None,
            working_dir,
            session_dir: absolute_path(&input["workspace_cwd"]),
        }))
    }

    /// It takes a question for a failed hook, and runs the command.
    fn reply(&self, question: &Question) -> Option<Value> {
        question
            .refusal()
            .map(|reason| permission_decision("deny", &reason))
    }

    fn settings_dir(&self, context: &Context) -> PathBuf {
        context
            .env_path("CODEX_HOME")
            .unwrap_or_else(|| context.home.join(".codex"))
    }

    fn hook_files(&self, context: &Context) -> Vec<PathBuf> {
        vec![self.settings_dir(context).join("hooks.json")]
    }

    fn hook_format(&self) -> &dyn HookFormat {
        &HOOKS
    }

    fn obstacle(&self, checkup: &Checkup<'_>) -> Option<Obstacle> {
        let file = checkup.file.with_file_name("config.toml");
        let text = disk::read_text_file(&file)
            .ok()
            .flatten()
            .unwrap_or_default();
        let config: Value = toml::from_str(&text).unwrap_or_default();
        if let Some(key) = ["hooks", "codex_hooks"]
            .into_iter()
            .find(|key| config["features"][key] == false)
        {
            return Some(disabled_by(&format!("\"{key} = false\""), &file));
        }
        not_plain_json(checkup).or_else(|| lack_of_trust(checkup, &config))
    }

    fn transcripts(&self, context: &Context) -> Option<Transcripts> {
        Some(Transcripts {
            folders: vec![self.settings_dir(context).join("sessions")],
            depth: 4,
            ending: ".jsonl",
            mentions,
        })
    }
}

/// Whether the command is `apply_patch <<'END'`, a patch, and `END`.
fn is_only_a_patch(command: &str) -> bool {
    let mut lines = command.trim().lines();
    let end = lines
        .next()
        .and_then(|first| first.strip_prefix("apply_patch <<'")?.strip_suffix('\''));
    end.is_some_and(|end| lines.next_back() == Some(end) && lines.all(|line| line != end))
}

/// Codex keeps the person's answer under the hook's file and position, with a hash of the hook as they saw it. That
/// record is Codex's to write.
fn lack_of_trust(checkup: &Checkup<'_>, config: &Value) -> Option<Obstacle> {
    let settings = read_json(checkup.file);
    let (position, group, hook) = items(&settings["hooks"]["PreToolUse"])
        .enumerate()
        .find_map(|(outer, group)| {
            let is_ours = |hook: &Value| Launch::of_line(hook["command"].as_str()?, HOOKS.agent);
            let (inner, hook) = items(&group["hooks"])
                .enumerate()
                .find(|(_, hook)| is_ours(hook).is_some())?;
            Some((format!(":pre_tool_use:{outer}:{inner}"), group, hook))
        })?;
    let mut states = config["hooks"]["state"].as_object().into_iter().flatten();
    let is_our_file = |file: &str| disk::real_path(file.as_ref()) == disk::real_path(checkup.file);
    let state = states.find(|(key, _)| key.strip_suffix(&position).is_some_and(is_our_file));
    let state = state.map_or(&Value::Null, |(_, state)| state);
    let (trouble, message) = match state["trusted_hash"].as_str() {
        _ if state["enabled"] == false => (
            HookTrouble::Disabled,
            "The hook is disabled in Codex, so nothing is saved. Type /hooks in Codex, and turn it on.",
        ),
        // Another version of Codex may hash it differently.
        Some(hash) if checkup.has_run_since || hash == hash_of(group, hook) => return None,
        _ => (
            HookTrouble::Untrusted,
            "Nothing is saved until you trust the hook. Start Codex, and trust Backtrail's hooks when it asks.",
        ),
    };
    Some(Obstacle {
        trouble,
        message: message.into(),
    })
}

fn hash_of(group: &Value, hook: &Value) -> String {
    // The keys are in sorted order.
    let mut identity = json!({
        "event_name": "pre_tool_use",
        "hooks": [{ "async": false, "command": hook["command"], "timeout": hook["timeout"], "type": "command" }],
    });
    if let Some(matcher) = group.get("matcher") {
        identity["matcher"] = matcher.clone();
    }
    format!(
        "sha256:{}",
        hex::encode(Sha256::digest(identity.to_string()))
    )
}

fn mentions(row: &Value) -> Vec<Mention<'_>> {
    let call = &row["payload"];
    // Newer models call tools from a script.
    let is_command = call["name"] == "exec_command"
        || (call["name"] == "exec"
            && call["input"]
                .as_str()
                .is_some_and(|script| script.contains("exec_command(")));
    match call["type"].as_str() {
        Some("function_call" | "custom_tool_call") if is_command => {
            vec![Mention::Asked(&call["call_id"])]
        }
        Some("function_call_output" | "custom_tool_call_output") => {
            vec![Mention::Ran(&call["call_id"])]
        }
        _ => Vec::new(),
    }
}
