//! What an agent is about to do, from what it wrote to the hook.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::Agent;
use crate::config::Context;
use crate::text::json;

const PATCH_HEADINGS: [&str; 4] = ["*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"];

pub(super) enum ToolAction {
    Write(Vec<PathBuf>),
    Shell(String),
    Prompt(String),
}

pub(super) struct Call {
    pub deed: ToolAction,
    pub tool: String,
    pub session: Option<String>,
    /// Where the agent stands now, which follows a shell's `cd`.
    pub folder: PathBuf,
    /// Where its session began.
    pub top: Option<PathBuf>,
}

/// `None` for a call that changes no file. The error completes "The hook's input …".
pub(super) fn parse(agent: Agent, bytes: &[u8], context: &Context) -> Result<Option<Call>, String> {
    let input: Value = json::parse(bytes).map_err(|error| format!("is not JSON ({error})"))?;
    let absolute = |value: &Value| value.as_str().map(PathBuf::from).filter(|path| path.is_absolute());
    let (tool, arguments, session, folder, top) = match agent {
        Agent::ClaudeCode => ("tool_name", "tool_input", "session_id", "cwd", context.env_path("CLAUDE_PROJECT_DIR")),
        Agent::Opencode | Agent::Kilo => ("tool", "args", "session", "directory", absolute(&input["worktree"])),
    };
    // Outside a repository, OpenCode gives "/" as the worktree.
    let top = top.filter(|top| top.parent().is_some());
    let folder = absolute(&input[folder]).or(top.clone()).ok_or("names no folder")?;
    let (tool, arguments) = (input[tool].as_str().unwrap_or_default().to_lowercase(), &input[arguments]);
    let place =
        |path: &str| if path.starts_with("~/") { context.expand(path) } else { folder.join(Path::new(path.trim())) };
    let deed = match (input["hook_event_name"].as_str(), tool.as_str()) {
        (Some("UserPromptSubmit"), _) => ToolAction::Prompt(input["prompt"].as_str().unwrap_or_default().into()),
        (Some("PreToolUse") | None, "bash" | "powershell" | "shell") => {
            ToolAction::Shell(arguments["command"].as_str().unwrap_or_default().into())
        }
        (Some("PreToolUse") | None, "edit" | "multiedit" | "write" | "notebookedit" | "apply_patch" | "patch") => {
            let named =
                ["file_path", "filePath", "notebook_path", "path"].iter().filter_map(|key| arguments[key].as_str());
            let lines = arguments["patchText"].as_str().unwrap_or_default().lines();
            let patched = lines.filter_map(|line| PATCH_HEADINGS.iter().find_map(|heading| line.strip_prefix(heading)));
            let paths: Vec<PathBuf> = named.chain(patched).filter(|path| !path.trim().is_empty()).map(place).collect();
            if paths.is_empty() {
                return Err(format!("names no file for the tool \"{tool}\""));
            }
            ToolAction::Write(paths)
        }
        (None, "") => return Err("names no tool".into()),
        _ => return Ok(None),
    };
    // A command's own working folder may lie outside the session's.
    let top = top.or_else(|| arguments["workdir"].is_string().then(|| folder.clone()));
    let folder = arguments["workdir"].as_str().map_or_else(|| folder.clone(), place);
    Ok(Some(Call { deed, tool, session: input[session].as_str().map(String::from), folder, top }))
}
