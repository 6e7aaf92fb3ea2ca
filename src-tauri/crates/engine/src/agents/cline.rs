//! The hook for Cline: a script for each event, named after it.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::adapter::{Adapter, AgentEvent, HookCall, InputFault, absolute_path, text_of};
use super::hook_file::{Checkup, FileFault, HookFormat, HookTrouble, Installed, Obstacle};
use super::kit::has_extension;
use super::kit::tools::Tools;
use super::launch::{Exit, Launch, Shell};
use super::question::Question;
use super::transcripts::{Mention, Transcripts, items};
use crate::config::Context;
use crate::disk;
use crate::model::Outcome;

const NAME: &str = "cline";
const EVENTS: [&str; 5] = [
    "PreToolUse",
    "PostToolUse",
    "UserPromptSubmit",
    "TaskStart",
    "TaskComplete",
];
const MARK: &str = "# Backtrail's hook. `backtrail hook uninstall cline` removes it.";
const SHELL: Shell = Shell::here(Shell::PowerShell);
/// No setting changes it. The command line waits longer, but a hook cannot count on being called by that.
const EXTENSION_TIMEOUT_SECONDS: u64 = 30;

/// The names of today, and then those of the 3.x extension.
const TOOLS: Tools = Tools {
    shell: "run_commands|execute_command",
    edit: "editor|apply_patch|replace_in_file",
    write: "write_to_file",
    stepless: "read_files|search_codebase|fetch_web_content|ask_question|skills|spawn_agent|submit_and_exit|team_*|\
        read_file|list_files|search_files|list_code_definition_names|web_fetch|web_search|ask_followup_question|\
        attempt_completion|plan_mode_respond|focus_chain|new_task|access_mcp_resource",
};

pub(super) struct Cline;

impl Adapter for Cline {
    fn name(&self) -> &'static str {
        NAME
    }

    fn parse_call(&self, input: &Value, context: &Context) -> Result<Option<HookCall>, InputFault> {
        let folder = absolute_path(&input["workspaceRoots"][0]).ok_or(InputFault::NoFolder)?;
        let call = |older: &Value, newer: &Value| {
            let parts = if newer.is_object() {
                [&newer["name"], &newer["input"], &newer["id"]]
            } else {
                [&older["toolName"], &older["parameters"], &Value::Null]
            };
            TOOLS.call(parts, &folder, context)
        };
        let event = match input["hookName"].as_str() {
            Some("tool_call" | "PreToolUse") => {
                call(&input["preToolUse"], &input["tool_call"])?.map(AgentEvent::BeforeTool)
            }
            Some("tool_result" | "PostToolUse") => {
                let (after, result) = (&input["postToolUse"], &input["tool_result"]);
                let output = &result["output"];
                let has_failed = [after, output]
                    .into_iter()
                    .chain(items(output))
                    .any(|it| it["success"] == false);
                let outcome = if has_failed {
                    Outcome::Failed
                } else {
                    Outcome::Done
                };
                call(after, result)?.map(|call| {
                    AgentEvent::AfterTool(call, outcome, after["executionTimeMs"].as_i64())
                })
            }
            // A subagent's steps belong to the prompt that started it.
            _ if !input["parent_agent_id"].is_null() => None,
            // Cline's own reminders to its model arrive as prompts.
            _ if text_of(&input["userPromptSubmit"]["prompt"])
                .is_some_and(|text| text.starts_with("[SYSTEM]")) =>
            {
                None
            }
            // The command line reports only that a turn starts, and not the prompt's text.
            Some("agent_start" | "prompt_submit" | "UserPromptSubmit") => Some(AgentEvent::Prompt(
                text_of(&input["userPromptSubmit"]["prompt"]).unwrap_or_default(),
            )),
            Some("agent_end" | "TaskComplete") => Some(AgentEvent::TurnEnd),
            _ => None,
        };
        Ok(event.map(|event| HookCall {
            event,
            session: text_of(&input["sessionContext"]["rootSessionId"])
                .or(text_of(&input["taskId"])),
            prompt: None,
            transcript: None,
            session_dir: Some(folder.clone()),
            working_dir: folder,
        }))
    }

    fn repeats_call_ids(&self) -> bool {
        true
    }

    fn reply(&self, question: &Question) -> Option<Value> {
        Some(json!({ "cancel": true, "errorMessage": question.refusal()? }))
    }

    fn settings_dir(&self, context: &Context) -> PathBuf {
        context
            .env_path("CLINE_DIR")
            .unwrap_or_else(|| context.home.join(".cline"))
    }

    fn has_other_signs(&self, context: &Context) -> bool {
        has_extension(context, "saoudrizwan.claude-dev-")
    }

    /// Both the extension and the command line read `Documents`. If a name there is the person's own, ours goes where
    /// only the command line looks, and stays there.
    fn hook_files(&self, context: &Context) -> Vec<PathBuf> {
        let file = |event: &str| {
            let [shared_name, own_name] = match SHELL {
                Shell::Posix => [event.into(), format!("{event}.sh")],
                _ => [format!("{event}.ps1"), format!("{event}.ps1")],
            };
            let shared = shared_folder(context).join(shared_name);
            let aside = self.settings_dir(context).join("hooks").join(own_name);
            let is_taken = shared.exists() && !is_ours(&shared);
            if is_taken || is_ours(&aside) {
                aside
            } else {
                shared
            }
        };
        EVENTS.map(file).into()
    }

    fn hook_format(&self) -> &dyn HookFormat {
        self
    }

    fn obstacle(&self, checkup: &Checkup<'_>) -> Option<Obstacle> {
        let (context, file) = (checkup.context, checkup.file);
        let shared = shared_folder(context);
        let message = if !file.starts_with(&shared) && self.has_other_signs(context) {
            format!(
                "Nothing is saved in Cline's editor extension, which runs your own PreToolUse in {}. Have that script run {} too.",
                shared.display(),
                file.display()
            )
        } else if SHELL == Shell::Posix
            && which::which_in(file, None::<&str>, &context.home).is_err()
        {
            "The hook is disabled, so nothing is saved. Turn PreToolUse on among Cline's hooks, or make its file executable.".into()
        } else {
            return None;
        };
        let is_answered = checkup.has_run_since && !file.starts_with(&shared);
        (!is_answered).then_some(Obstacle {
            trouble: HookTrouble::Disabled,
            message,
        })
    }

    fn transcripts(&self, context: &Context) -> Option<Transcripts> {
        let data = context.env_path("CLINE_DATA_DIR");
        Some(Transcripts {
            folders: vec![
                data.unwrap_or_else(|| self.settings_dir(context).join("data"))
                    .join("sessions"),
            ],
            depth: 2,
            ending: ".messages.json",
            mentions,
        })
    }
}

fn shared_folder(context: &Context) -> PathBuf {
    context.home.join("Documents/Cline/Hooks")
}

fn is_ours(script: &Path) -> bool {
    disk::read_text_file(script).is_ok_and(|text| text.is_some_and(|text| text.contains(MARK)))
}

impl HookFormat for Cline {
    fn install(&self, _: &Path, text: Option<&str>, launch: &Launch) -> Result<String, FileFault> {
        if text.is_some_and(|text| !text.contains(MARK)) {
            return Err(FileFault::NotOurs);
        }
        let line = launch
            .line(SHELL, Exit::Zero)
            .ok_or(FileFault::Unquotable)?;
        // With no BOM, Windows PowerShell reads a script in the system's code page.
        let start = if SHELL == Shell::Posix {
            "#!/bin/sh\n"
        } else {
            "\u{feff}"
        };
        Ok(format!("{start}{MARK}\n{line}\n"))
    }

    fn uninstall(&self, _: &Path, text: &str) -> Result<Option<String>, FileFault> {
        Ok((!text.contains(MARK)).then(|| text.into()))
    }

    fn installed(&self, text: &str) -> Option<Installed> {
        let (_, script) = text.split_once(MARK)?;
        Some(Installed {
            launch: script
                .lines()
                .find_map(|line| Launch::of_line(line, NAME))?,
            timeout_seconds: EXTENSION_TIMEOUT_SECONDS,
            is_before_only: false,
        })
    }

    fn is_executable(&self) -> bool {
        true
    }
}

fn mentions(row: &Value) -> Vec<Mention<'_>> {
    let steps = items(&row["content"])
        .filter(|block| block["name"] == "run_commands" || block["name"] == "editor");
    let mentions = steps.filter_map(|block| match block["type"].as_str()? {
        "tool_use" => Some(Mention::Asked(&block["id"])),
        "tool_result" if block["is_error"] != true => Some(Mention::Ran(&block["tool_use_id"])),
        _ => None,
    });
    mentions.collect()
}
