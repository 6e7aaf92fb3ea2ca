//! The hook for GitHub Copilot. One file serves its command line and its chat in VS Code. A hook that does not exit
//! with 0 blocks the tool, as a missing program would.

use std::path::PathBuf;

use serde_json::Value;

use super::adapter::{Adapter, AgentEvent, HookCall, InputFault, absolute_path, text_of};
use super::hook_file::{Checkup, HookFormat, Obstacle};
use super::kit::has_extension;
use super::kit::json_hooks::JsonHooks;
use super::kit::switches::{first_setting, turned_off};
use super::kit::tools::Tools;
use super::question::{Question, permission_decision};
use super::transcripts::{Mention, Transcripts, items};
use crate::config::Context;
use crate::model::Outcome;

/// VS Code ignores a matcher. The events' spelling picks the form of the input.
const HOOKS: JsonHooks = JsonHooks {
    agent: "copilot",
    is_flat: true,
    is_only_for_hooks: true,
    ..JsonHooks::USUAL
};

/// The command line's names, in both spellings, and then VS Code's.
const TOOLS: Tools = Tools {
    shell: "Bash|bash|powershell|run_in_terminal",
    edit: "Edit|edit|apply_patch|replace_string_in_file|multi_replace_string_in_file|insert_edit_into_file|edit_notebook_file",
    write: "Write|create|create_file",
    stepless: "Read|Grep|Glob|WebFetch|WebSearch|Agent|Task|TodoWrite|AskUserQuestion|view|grep|rg|glob|web_fetch|\
        web_search|task|skill|ask_user|report_intent|update_todo|sql|read_bash|list_bash|read_powershell|list_powershell|\
        read_agent|list_agents|fetch_copilot_cli_documentation|task_complete|exit_plan_mode|\
        read_file|list_dir|file_search|grep_search|semantic_search|get_errors|get_changed_files|get_terminal_output|\
        fetch_webpage|manage_todo_list|list_code_usages|runSubagent",
};

/// Copilot tells the model that a background command is over by sending it a prompt that starts with this.
const NOTIFICATION: &str = "<system_notification";

pub(super) struct Copilot;

impl Adapter for Copilot {
    fn name(&self) -> &'static str {
        HOOKS.agent
    }

    fn parse_call(&self, input: &Value, context: &Context) -> Result<Option<HookCall>, InputFault> {
        let working_dir = absolute_path(&input["cwd"])
            .or_else(|| context.env_path("PWD"))
            .ok_or(InputFault::NoFolder)?;
        let call = || TOOLS.call_in(input, &working_dir, context);
        let after = |outcome| {
            call().map(|call| call.map(|call| AgentEvent::AfterTool(call, outcome, None)))
        };
        let prompt = text_of(&input["prompt"]).unwrap_or_default();
        // A subagent has a session and turns of its own. Its steps belong to the prompt that started it.
        let parent = text_of(&input["parent_agent_id"]);
        let event = match input["hook_event_name"].as_str() {
            Some("UserPromptSubmit" | "Stop") if parent.is_some() => None,
            Some("UserPromptSubmit") if prompt.starts_with(NOTIFICATION) => {
                Some(AgentEvent::TasksEnded(Vec::new()))
            }
            Some("UserPromptSubmit") => Some(AgentEvent::Prompt(prompt)),
            Some("PreToolUse") => call()?.map(AgentEvent::BeforeTool),
            Some("PostToolUse") => after(outcome_of(&input["tool_result"]))?,
            Some("PostToolUseFailure") => after(Outcome::Failed)?,
            Some("Stop" | "SubagentStop") => Some(AgentEvent::TurnEnd),
            _ => None,
        };
        Ok(event.map(|event| HookCall {
            event,
            session: parent.or(text_of(&input["session_id"])),
            prompt: None,
            transcript: None,
            session_dir: Some(working_dir.clone()),
            working_dir,
        }))
    }

    fn repeats_call_ids(&self) -> bool {
        true
    }

    fn can_ask(&self) -> bool {
        true
    }

    fn reply(&self, question: &Question) -> Option<Value> {
        Some(permission_decision("ask", &question.reason))
    }

    fn settings_dir(&self, context: &Context) -> PathBuf {
        context
            .env_path("COPILOT_HOME")
            .unwrap_or_else(|| context.home.join(".copilot"))
    }

    fn has_other_signs(&self, context: &Context) -> bool {
        has_extension(context, "github.copilot-chat-")
    }

    fn hook_files(&self, context: &Context) -> Vec<PathBuf> {
        vec![self.settings_dir(context).join("hooks/backtrail.json")]
    }

    fn hook_format(&self) -> &dyn HookFormat {
        &HOOKS
    }

    fn obstacle(&self, checkup: &Checkup<'_>) -> Option<Obstacle> {
        let folder = self.settings_dir(checkup.context);
        let own = ["settings.json", "config.json"].map(|name| folder.join(name));
        let in_projects = [
            ".github/copilot/settings.local.json",
            ".github/copilot/settings.json",
        ];
        first_setting(&own, "disableAllHooks", true)
            .or_else(|| turned_off(checkup, &in_projects, "disableAllHooks", true))
    }

    fn transcripts(&self, context: &Context) -> Option<Transcripts> {
        Some(Transcripts {
            folders: vec![self.settings_dir(context).join("session-state")],
            depth: 2,
            ending: "events.jsonl",
            mentions,
        })
    }
}

/// Every command is a "success". Only the last line of its result says how it ended.
fn outcome_of(result: &Value) -> Outcome {
    let text = result["text_result_for_llm"].as_str().unwrap_or_default();
    let last = text
        .lines()
        .last()
        .filter(|line| line.starts_with('<'))
        .unwrap_or_default();
    match last.split_once("with exit code ") {
        Some((_, "0>")) => Outcome::Done,
        Some(_) => Outcome::Failed,
        None if last.contains("in background") || last.contains("still running") => {
            Outcome::Background
        }
        None => Outcome::Done,
    }
}

fn mentions(row: &Value) -> Vec<Mention<'_>> {
    let data = &row["data"];
    if row["type"] == "tool.execution_complete" && data["success"] == true {
        return vec![Mention::Ran(&data["toolCallId"])];
    }
    let steps = items(&data["toolRequests"]).filter(|call| {
        matches!(
            call["name"].as_str(),
            Some("bash" | "powershell" | "create" | "edit" | "apply_patch")
        )
    });
    steps
        .map(|call| Mention::Asked(&call["toolCallId"]))
        .collect()
}
