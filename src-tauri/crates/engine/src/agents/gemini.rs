//! The hook for Gemini CLI. A hook that exits with more than 1 blocks the tool, as a missing program would.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::adapter::{Adapter, AgentEvent, HookCall, InputFault, absolute_path, resolve, text_of};
use super::hook_file::{Checkup, HookFormat, HookTrouble, Obstacle};
use super::kit::json_hooks::JsonHooks;
use super::kit::switches::{disabled_by, read_json, turned_off};
use super::kit::tools::Tools;
use super::launch::Launch;
use super::question::Question;
use super::transcripts::{Mention, Transcripts, items};
use crate::config::Context;
use crate::disk;
use crate::model::{AbsPath, Outcome};

const HOOKS: JsonHooks = JsonHooks {
    agent: "gemini",
    tool_events: &["BeforeTool", "AfterTool"],
    other_events: &["BeforeAgent", "AfterAgent"],
    matcher: Some(|| TOOLS.matcher()),
    ticks_per_second: 1000,
    ..JsonHooks::USUAL
};

const TOOLS: Tools = Tools {
    shell: "run_shell_command",
    edit: "replace",
    write: "write_file",
    stepless: "read_file|read_many_files|list_directory|glob|grep_search|google_web_search|web_fetch|write_todos|\
        activate_skill|ask_user|invoke_agent|complete_task|enter_plan_mode|exit_plan_mode|get_internal_docs|\
        list_mcp_resources|read_mcp_resource|update_topic|tracker_*",
};

pub(super) struct Gemini;

impl Adapter for Gemini {
    fn name(&self) -> &'static str {
        HOOKS.agent
    }

    fn parse_call(&self, input: &Value, context: &Context) -> Result<Option<HookCall>, InputFault> {
        let session_dir = absolute_path(&input["cwd"]).ok_or(InputFault::NoFolder)?;
        let call = || TOOLS.call_in(input, &session_dir, context);
        let event = match input["hook_event_name"].as_str() {
            Some("BeforeAgent") => Some(AgentEvent::Prompt(
                text_of(&input["prompt"]).unwrap_or_default(),
            )),
            Some("BeforeTool") => call()?.map(AgentEvent::BeforeTool),
            Some("AfterTool") => {
                call()?.map(|call| AgentEvent::AfterTool(call, outcome_of(input), None))
            }
            Some("AfterAgent") => Some(AgentEvent::TurnEnd),
            _ => None,
        };
        let folder = input["tool_input"]["dir_path"].as_str();
        Ok(event.map(|event| HookCall {
            event,
            session: text_of(&input["session_id"]),
            prompt: None,
            transcript: None,
            working_dir: folder.map_or(session_dir.clone(), |folder| {
                resolve(folder, &session_dir, context)
            }),
            session_dir: Some(session_dir),
        }))
    }

    fn repeats_call_ids(&self) -> bool {
        true
    }

    /// With no terminal it would wait for an answer for ever, and nothing says whether it has one.
    fn reply(&self, question: &Question) -> Option<Value> {
        Some(
            json!({ "decision": "deny", "reason": question.refusal()?, "systemMessage": question.reason }),
        )
    }

    fn settings_dir(&self, context: &Context) -> PathBuf {
        let home = context.env_path("GEMINI_CLI_HOME");
        home.as_ref().unwrap_or(&context.home).join(".gemini")
    }

    fn hook_files(&self, context: &Context) -> Vec<PathBuf> {
        vec![self.settings_dir(context).join("settings.json")]
    }

    fn hook_format(&self) -> &dyn HookFormat {
        &HOOKS
    }

    fn obstacle(&self, checkup: &Checkup<'_>) -> Option<Obstacle> {
        let settings = read_json(checkup.file);
        let mut disabled = items(&settings["hooksConfig"]["disabled"]).filter_map(Value::as_str);
        if disabled.any(|command| Launch::of_line(command, HOOKS.agent).is_some()) {
            return Some(disabled_by(
                "its line under \"hooksConfig.disabled\"",
                checkup.file,
            ));
        }
        turned_off(
            checkup,
            &[".gemini/settings.json"],
            "hooksConfig.enabled",
            false,
        )
        .or_else(|| {
            let asks_for_trust = settings["security"]["folderTrust"]["enabled"] != false;
            untrusted_project(checkup).filter(|_| asks_for_trust)
        })
    }

    fn transcripts(&self, context: &Context) -> Option<Transcripts> {
        Some(Transcripts {
            folders: vec![self.settings_dir(context).join("tmp")],
            depth: 3,
            ending: ".jsonl",
            mentions,
        })
    }
}

fn outcome_of(input: &Value) -> Outcome {
    let response = &input["tool_response"];
    let shown = response["returnDisplay"].as_str().unwrap_or_default();
    let told = response["llmContent"].as_str().unwrap_or_default();
    let is_command = input["tool_name"] == TOOLS.shell;
    if shown.starts_with("Command cancelled") {
        Outcome::Interrupted
    } else if shown.starts_with("Command moved to background") {
        Outcome::Background
    } else if !response["error"].is_null() || (is_command && told.contains("\nExit Code: ")) {
        Outcome::Failed
    } else {
        Outcome::Done
    }
}

/// No hook runs in a folder that the person has declined to trust. The rule for the closest folder counts.
fn untrusted_project(checkup: &Checkup<'_>) -> Option<Obstacle> {
    let rules = read_json(&checkup.file.with_file_name("trustedFolders.json"));
    let rules = rules.as_object()?.iter();
    let rules =
        Vec::from_iter(rules.map(|(folder, rule)| (disk::real_path(folder.as_ref()), rule)));
    let is_untrusted = |project: &&AbsPath| {
        let around = rules.iter().filter(|(folder, _)| folder.contains(project));
        let closest = around.max_by_key(|(folder, _)| folder.as_str().len());
        closest.is_some_and(|(_, rule)| *rule == "DO_NOT_TRUST")
    };
    let project = checkup.projects.iter().find(is_untrusted)?;
    Some(Obstacle {
        trouble: HookTrouble::Untrusted,
        message: format!(
            "Nothing is saved in {project}, because Gemini CLI runs no hook in a folder that it does not trust. \
             To trust it, type /permissions in Gemini CLI."
        ),
    })
}

/// A message is written again as each of its calls ends, and keeps its time.
fn mentions(row: &Value) -> Vec<Mention<'_>> {
    let ran = items(&row["toolCalls"]).filter(|call| {
        call["status"] == "success"
            && [TOOLS.shell, TOOLS.edit, TOOLS.write]
                .iter()
                .any(|name| call["name"] == *name)
    });
    ran.flat_map(|call| [Mention::Asked(&call["id"]), Mention::Ran(&call["id"])])
        .collect()
}
