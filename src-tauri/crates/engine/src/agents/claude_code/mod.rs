//! The hook for Claude Code.

mod input;
mod settings;
mod tools;
mod transcript;

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::adapter::{Adapter, FileFault, HookCall, InputFault, PastResult};
use super::question::Question;
use crate::config::Context;

pub(super) struct ClaudeCode;

impl Adapter for ClaudeCode {
    fn name(&self) -> &'static str {
        "claude-code"
    }

    fn title(&self) -> &'static str {
        "Claude Code"
    }

    fn parse_call(&self, input: &Value, context: &Context) -> Result<Option<HookCall>, InputFault> {
        input::parse(input, context)
    }

    fn reply(&self, question: &Question) -> Option<Value> {
        Some(question.as_permission_decision("ask"))
    }

    fn unreported_results(&self, transcript: &Path, between_turns: bool) -> Vec<PastResult> {
        transcript::recent_errors(transcript, between_turns)
    }

    fn settings_dir(&self, context: &Context) -> PathBuf {
        context
            .env_path("CLAUDE_CONFIG_DIR")
            .unwrap_or_else(|| context.home.join(".claude"))
    }

    fn hook_file(&self, context: &Context) -> PathBuf {
        self.settings_dir(context).join("settings.json")
    }

    fn install(&self, text: Option<&str>, program: &str) -> Result<String, FileFault> {
        settings::install(text, program)
    }

    fn uninstall(&self, text: &str) -> Result<Option<String>, FileFault> {
        settings::uninstall(text).map(Some)
    }

    fn installed_program(&self, text: &str) -> Option<PathBuf> {
        settings::installed_program(text)
    }

    fn is_outdated(&self, text: &str) -> bool {
        settings::is_outdated(text)
    }

    fn is_before_only(&self, text: &str) -> bool {
        settings::is_before_only(text)
    }
}
