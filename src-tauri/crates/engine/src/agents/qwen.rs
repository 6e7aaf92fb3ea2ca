//! The hook for Qwen Code, which has Gemini CLI's tools and Claude Code's events.

use std::path::PathBuf;

use serde_json::Value;

use super::adapter::{Adapter, AgentEvent, HookCall, InputFault, absolute_path, resolve, text_of};
use super::hook_file::{Checkup, HookFormat, Obstacle};
use super::kit::json_hooks::JsonHooks;
use super::kit::switches::turned_off;
use super::kit::tools::Tools;
use super::question::{Question, permission_decision};
use super::transcripts::{Mention, Transcripts, items};
use crate::config::Context;
use crate::model::Outcome;

/// Older versions read `timeout` as milliseconds, and newer ones still do from 1000 up.
const HOOKS: JsonHooks = JsonHooks {
    agent: "qwen",
    matcher: Some(|| TOOLS.matcher()),
    ticks_per_second: 1000,
    names_shell: true,
    ..JsonHooks::USUAL
};

const TOOLS: Tools = Tools {
    shell: "run_shell_command|monitor",
    edit: "edit|notebook_edit",
    write: "write_file",
    stepless: "read_file|list_directory|glob|grep_search|lsp|web_fetch|web_search|todo_write|skill|agent|list_agents|\
        ask_user_question|enter_plan_mode|exit_plan_mode|tool_search|read_mcp_resource|send_message|structured_output|\
        zoom_image|get_goal|update_goal|task_*|cron_*",
};

pub(super) struct Qwen;

impl Adapter for Qwen {
    fn name(&self) -> &'static str {
        HOOKS.agent
    }

    fn parse_call(&self, input: &Value, context: &Context) -> Result<Option<HookCall>, InputFault> {
        let session_dir = absolute_path(&input["cwd"]).ok_or(InputFault::NoFolder)?;
        let arguments = &input["tool_input"];
        let call = || TOOLS.call_in(input, &session_dir, context);
        let after = |outcome| {
            let duration = input["duration_ms"].as_i64();
            call().map(|call| call.map(|call| AgentEvent::AfterTool(call, outcome, duration)))
        };
        let event = match input["hook_event_name"].as_str() {
            // It also comes after every tool, with no text.
            Some("UserPromptSubmit") => text_of(&input["submitted_prompt"])
                .or(text_of(&input["prompt"]))
                .filter(|prompt| !prompt.is_empty())
                .map(AgentEvent::Prompt),
            Some("PreToolUse") => call()?.map(AgentEvent::BeforeTool),
            Some("PostToolUse") if arguments["is_background"] == true => {
                after(Outcome::Background)?
            }
            Some("PostToolUse") => after(Outcome::Done)?,
            Some("PostToolUseFailure") if input["is_interrupt"] == true => {
                after(Outcome::Interrupted)?
            }
            Some("PostToolUseFailure") => after(Outcome::Failed)?,
            Some("Stop" | "SubagentStop") => Some(AgentEvent::TurnEnd),
            _ => None,
        };
        let folder = arguments["directory"].as_str();
        Ok(event.map(|event| HookCall {
            event,
            session: text_of(&input["session_id"]),
            // Its `prompt_id` is a count, which a resumed session may begin again.
            prompt: None,
            transcript: None,
            working_dir: folder.map_or(session_dir.clone(), |folder| {
                resolve(folder, &session_dir, context)
            }),
            session_dir: Some(session_dir),
        }))
    }

    /// Nothing says whether a person is there to answer.
    fn reply(&self, question: &Question) -> Option<Value> {
        question
            .refusal()
            .map(|reason| permission_decision("deny", &reason))
    }

    fn settings_dir(&self, context: &Context) -> PathBuf {
        context
            .env_path("QWEN_HOME")
            .unwrap_or_else(|| context.home.join(".qwen"))
    }

    fn hook_files(&self, context: &Context) -> Vec<PathBuf> {
        vec![self.settings_dir(context).join("settings.json")]
    }

    fn hook_format(&self) -> &dyn HookFormat {
        &HOOKS
    }

    fn obstacle(&self, checkup: &Checkup<'_>) -> Option<Obstacle> {
        turned_off(checkup, &[".qwen/settings.json"], "disableAllHooks", true)
    }

    fn transcripts(&self, context: &Context) -> Option<Transcripts> {
        let root = context.env_path("QWEN_RUNTIME_DIR");
        Some(Transcripts {
            folders: vec![
                root.unwrap_or_else(|| self.settings_dir(context))
                    .join("projects"),
            ],
            depth: 3,
            ending: ".jsonl",
            mentions,
        })
    }
}

fn mentions(row: &Value) -> Vec<Mention<'_>> {
    let result = &row["toolCallResult"];
    if result["status"] == "success" {
        return vec![Mention::Ran(&result["callId"])];
    }
    let calls = items(&row["message"]["parts"]).map(|part| &part["functionCall"]);
    let steps = calls.filter(|call| {
        matches!(
            call["name"].as_str(),
            Some("run_shell_command" | "edit" | "write_file")
        )
    });
    steps.map(|call| Mention::Asked(&call["id"])).collect()
}
