//! The hook for Claude Code.

mod input;
mod tools;
mod transcript;

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::adapter::{Adapter, HookCall, InputFault, PastResult};
use super::hook_file::{Checkup, HookFormat, Obstacle};
use super::kit::json_hooks::JsonHooks;
use super::kit::switches;
use super::question::{Question, permission_decision};
use super::transcripts::{Mention, Transcripts, items};
use crate::config::{Context, Settings};

const HOOKS: JsonHooks = JsonHooks {
    agent: "claude-code",
    other_events: &["PostToolBatch", "UserPromptSubmit", "Stop", "SubagentStop"],
    matcher: Some(tools::matcher),
    old_matchers: &["Bash|PowerShell|Edit|MultiEdit|Write|NotebookEdit"],
    names_shell: true,
    ..JsonHooks::USUAL
};

/// An organisation's settings, which override the person's.
const MANAGED_SETTINGS: &str = if cfg!(windows) {
    r"C:\Program Files\ClaudeCode\managed-settings.json"
} else if cfg!(target_os = "macos") {
    "/Library/Application Support/ClaudeCode/managed-settings.json"
} else {
    "/etc/claude-code/managed-settings.json"
};

pub(super) struct ClaudeCode;

impl Adapter for ClaudeCode {
    fn name(&self) -> &'static str {
        "claude-code"
    }

    fn parse_call(&self, input: &Value, context: &Context) -> Result<Option<HookCall>, InputFault> {
        input::parse(input, context)
    }

    fn can_ask(&self) -> bool {
        true
    }

    fn reply(&self, question: &Question) -> Option<Value> {
        Some(permission_decision("ask", &question.reason))
    }

    fn unreported_results(&self, transcript: &Path, between_turns: bool) -> Vec<PastResult> {
        transcript::recent_errors(transcript, between_turns)
    }

    fn settings_dir(&self, context: &Context) -> PathBuf {
        context
            .env_path("CLAUDE_CONFIG_DIR")
            .unwrap_or_else(|| context.home.join(".claude"))
    }

    fn programs(&self) -> Vec<&'static str> {
        vec!["claude"]
    }

    fn hook_files(&self, context: &Context) -> Vec<PathBuf> {
        let folders = self.settings_dirs(context);
        Vec::from_iter(folders.iter().map(|folder| folder.join("settings.json")))
    }

    fn hook_format(&self) -> &dyn HookFormat {
        &HOOKS
    }

    fn obstacle(&self, checkup: &Checkup<'_>) -> Option<Obstacle> {
        let managed = [PathBuf::from(MANAGED_SETTINGS)];
        let in_projects = [".claude/settings.local.json", ".claude/settings.json"];
        let off = |files: &[PathBuf], key| switches::first_setting(files, key, true);
        off(&managed, "allowManagedHooksOnly")
            .or_else(|| off(&managed, "disableAllHooks"))
            .or_else(|| switches::turned_off(checkup, &in_projects, "disableAllHooks", true))
            .or_else(|| switches::not_plain_json(checkup))
    }

    fn transcripts(&self, context: &Context) -> Option<Transcripts> {
        let folders = self.settings_dirs(context);
        Some(Transcripts {
            folders: Vec::from_iter(folders.iter().map(|folder| folder.join("projects"))),
            depth: 2,
            ending: ".jsonl",
            mentions,
        })
    }
}

impl ClaudeCode {
    /// A `CLAUDE_CONFIG_DIR` that only the agent's shell has is known by the store that the person added.
    fn settings_dirs(&self, context: &Context) -> Vec<PathBuf> {
        let usual = self.settings_dir(context);
        let added = Settings::load(context).map(|settings| context.real_folders(&settings.stores));
        let added = added.into_iter().flatten().map(|store| store.to_path());
        let others = added.filter(|folder| {
            folder.join(".claude.json").is_file()
                && *folder != crate::disk::real_path(&usual).to_path()
        });
        [usual.clone()].into_iter().chain(others).collect()
    }
}

fn mentions(row: &Value) -> Vec<Mention<'_>> {
    let blocks = items(&row["message"]["content"]);
    let mentions = blocks.filter_map(|block| match block["name"].as_str() {
        Some("Bash" | "PowerShell" | "Edit" | "MultiEdit" | "Write") => {
            Some(Mention::Asked(&block["id"]))
        }
        None if block["type"] == "tool_result" && block["is_error"] != true => {
            Some(Mention::Ran(&block["tool_use_id"]))
        }
        _ => None,
    });
    mentions.collect()
}
