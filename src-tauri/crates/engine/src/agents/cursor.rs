//! The hook for Cursor. It follows Cursor's documentation, and has not been run in Cursor.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::adapter::{Adapter, AgentEvent, HookCall, InputFault, absolute_path, resolve, text_of};
use super::hook_file::HookFormat;
use super::kit::json_hooks::JsonHooks;
use super::kit::tools::Tools;
use super::launch::Exit;
use super::question::Question;
use super::transcripts::items;
use crate::config::Context;
use crate::model::Outcome;

/// Cursor has no answer for "no opinion". Some versions block on silence with 0, and all go on after 1.
const HOOKS: JsonHooks = JsonHooks {
    agent: "cursor",
    tool_events: &["preToolUse", "postToolUse", "postToolUseFailure"],
    other_events: &["beforeSubmitPrompt", "stop"],
    is_flat: true,
    is_only_for_hooks: true,
    exit: Exit::OneIfSilent,
    ..JsonHooks::USUAL
};

/// `Delete` is not among the edits, because it may take a folder.
const TOOLS: Tools = Tools {
    shell: "Shell",
    edit: "Edit|StrReplace",
    write: "Write",
    stepless: "Read|ReadLints|Grep|Glob|List|LS|SemanticSearch|WebSearch|WebFetch|Fetch|Task|TodoWrite|AskQuestion",
};

pub(super) struct Cursor;

/// Whether Cursor sent this. It also runs Claude Code's hook, with its own input.
pub(super) fn has_sent(input: &Value) -> bool {
    input["cursor_version"].is_string()
}

impl Adapter for Cursor {
    fn name(&self) -> &'static str {
        HOOKS.agent
    }

    fn parse_call(&self, input: &Value, context: &Context) -> Result<Option<HookCall>, InputFault> {
        let roots = Vec::from_iter(items(&input["workspace_roots"]).filter_map(folder_in));
        let folder = folder_in(&input["cwd"])
            .or(roots.first().cloned())
            .ok_or(InputFault::NoFolder)?;
        let named = input["tool_input"]["working_directory"]
            .as_str()
            .or(input["tool_input"]["cwd"].as_str());
        let working_dir = named.map_or(folder.clone(), |named| resolve(named, &folder, context));
        let call = || TOOLS.call_in(input, &folder, context);
        let after = |outcome| {
            let duration = input["duration"]
                .as_f64()
                .map(|milliseconds| milliseconds as i64);
            call().map(|call| call.map(|call| AgentEvent::AfterTool(call, outcome, duration)))
        };
        // Claude Code's hook may be given Claude Code's spelling.
        let name = input["hook_event_name"].as_str().map(str::to_lowercase);
        let event = match name.as_deref() {
            Some("beforesubmitprompt" | "userpromptsubmit") => Some(AgentEvent::Prompt(
                text_of(&input["prompt"]).unwrap_or_default(),
            )),
            Some("pretooluse") => call()?.map(AgentEvent::BeforeTool),
            Some("posttooluse") => after(Outcome::Done)?,
            Some("posttoolusefailure") if input["is_interrupt"] == true => {
                after(Outcome::Interrupted)?
            }
            Some("posttoolusefailure") => after(Outcome::Failed)?,
            Some("stop") => Some(AgentEvent::TurnEnd),
            _ => None,
        };
        let around = roots.iter().find(|root| working_dir.starts_with(root));
        let session_dir = around.or(roots.first()).cloned();
        Ok(event.map(|event| HookCall {
            event,
            session: text_of(&input["conversation_id"]),
            prompt: text_of(&input["generation_id"]),
            transcript: None,
            working_dir,
            session_dir,
        }))
    }

    fn repeats_call_ids(&self) -> bool {
        true
    }

    fn reply(&self, question: &Question) -> Option<Value> {
        Some(
            json!({ "permission": "deny", "agent_message": question.refusal()?, "user_message": question.reason }),
        )
    }

    fn settings_dir(&self, context: &Context) -> PathBuf {
        context.home.join(".cursor")
    }

    fn programs(&self) -> Vec<&'static str> {
        vec!["cursor", "cursor-agent"]
    }

    fn hook_files(&self, context: &Context) -> Vec<PathBuf> {
        vec![self.settings_dir(context).join("hooks.json")]
    }

    fn hook_format(&self) -> &dyn HookFormat {
        &HOOKS
    }

    fn is_untested(&self) -> bool {
        true
    }
}

/// On Windows, Cursor writes `/C:/…`.
fn folder_in(value: &Value) -> Option<PathBuf> {
    match value.as_str()?.strip_prefix('/') {
        Some(rest) if cfg!(windows) => absolute_path(&rest.into()),
        _ => absolute_path(value),
    }
}
