//! Reading what Claude Code sends to its hooks.

use std::path::Path;

use serde_json::Value;

use super::tools::makes_step;
use crate::agents::adapter::{
    AgentEvent, HookCall, InputFault, ToolAction, ToolCall, WriteKind, absolute_path, text_of,
};
use crate::config::Context;
use crate::model::Outcome;

/// Claude Code tells the model that a background task is over by sending it a prompt that starts with this.
const NOTIFICATION: &str = "<task-notification>";

pub(super) fn parse(input: &Value, context: &Context) -> Result<Option<HookCall>, InputFault> {
    let session_dir = context
        .env_path("CLAUDE_PROJECT_DIR")
        .filter(|folder| folder.parent().is_some());
    let working_dir = absolute_path(&input["cwd"])
        .or(session_dir.clone())
        .ok_or(InputFault::NoFolder)?;
    let tool_call = || tool_call(input, &working_dir, context);
    let after = |outcome| {
        let duration = input["duration_ms"].as_i64();
        tool_call().map(|call| call.map(|call| AgentEvent::AfterTool(call, outcome, duration)))
    };
    let response = &input["tool_response"];
    let is_interrupted = response["interrupted"] == true || input["is_interrupt"] == true;
    let event = match input["hook_event_name"].as_str() {
        Some("UserPromptSubmit") => Some(prompt(input["prompt"].as_str().unwrap_or_default())),
        Some("PreToolUse") | None => tool_call()?.map(AgentEvent::BeforeTool),
        // A command that times out is sent to the background too.
        Some("PostToolUse") if response["backgroundTaskId"].is_string() => {
            after(Outcome::Background)?
        }
        Some("PostToolUse" | "PostToolUseFailure") if is_interrupted => {
            after(Outcome::Interrupted)?
        }
        Some("PostToolUse") => after(Outcome::Done)?,
        Some("PostToolUseFailure") => after(Outcome::Failed)?,
        Some("PostToolBatch") => batch(&input["tool_calls"]),
        Some("Stop" | "SubagentStop") => Some(AgentEvent::TurnEnd),
        Some(_) => None,
    };
    Ok(event.map(|event| HookCall {
        event,
        session: text_of(&input["session_id"]),
        prompt: text_of(&input["prompt_id"]),
        transcript: absolute_path(&input["transcript_path"]),
        working_dir,
        session_dir,
    }))
}

fn tool_call(
    input: &Value,
    folder: &Path,
    context: &Context,
) -> Result<Option<ToolCall>, InputFault> {
    let name = input["tool_name"].as_str().unwrap_or_default();
    let tool = name.to_lowercase();
    let arguments = &input["tool_input"];
    let command = || text_of(&arguments["command"]).unwrap_or_default();
    let files = ["file_path", "notebook_path"]
        .into_iter()
        .filter_map(|key| arguments[key].as_str());
    let write = |kind| ToolAction::write(kind, &tool, files, folder, context);
    let action = match tool.as_str() {
        "bash" => ToolAction::Bash(command()),
        "powershell" => ToolAction::OtherShell(command()),
        "edit" | "multiedit" | "notebookedit" => write(WriteKind::Edit)?,
        "write" => write(WriteKind::Write)?,
        "" => return Err(InputFault::NoTool),
        _ if makes_step(name) => ToolAction::Other(name.into(), arguments.clone()),
        _ => return Ok(None),
    };
    let id = text_of(&input["tool_use_id"]);
    Ok(Some(ToolCall { id, action }))
}

fn batch(calls: &Value) -> Option<AgentEvent> {
    let steps = calls
        .as_array()?
        .iter()
        .filter(|call| call["tool_name"].as_str().is_none_or(makes_step));
    let ids = Vec::from_iter(steps.filter_map(|call| text_of(&call["tool_use_id"])));
    (!ids.is_empty()).then_some(AgentEvent::CallsOver(ids))
}

fn prompt(text: &str) -> AgentEvent {
    if !text.trim_start().starts_with(NOTIFICATION) {
        return AgentEvent::Prompt(text.into());
    }
    let ended = text.split(NOTIFICATION).filter_map(|notice| {
        let outcome = match element(notice, "status")? {
            "running" | "pending" => return None,
            "completed" => Outcome::Done,
            _ => Outcome::Failed,
        };
        Some((element(notice, "tool-use-id")?.into(), outcome))
    });
    AgentEvent::TasksEnded(ended.collect())
}

fn element<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(&format!("<{name}>"))?;
    Some(rest.split_once('<')?.0.trim())
}
