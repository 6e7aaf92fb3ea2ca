//! The hook for Claude Code: one `PreToolUse` entry in its `settings.json`. The rest of that file stays as typed.

use std::path::PathBuf;

use jsonc_parser::cst::{CstNewlineKind, CstNode, CstRootNode};
use jsonc_parser::{ParseOptions, json};
use serde_json::Value;

use super::adapter::{
    Adapter, FileFault, HOOK_TIMEOUT_SECONDS, HookCall, InputFault, ToolAction, WriteKind,
    absolute_path,
};
use crate::config::Context;

/// A hook is ours if its command ends with this.
const ARGUMENTS: &str = " hook run claude-code";
const MATCHER: &str = "Bash|PowerShell|Edit|MultiEdit|Write|NotebookEdit";
const BOM: &str = "\u{feff}";

pub(super) struct ClaudeCode;

impl Adapter for ClaudeCode {
    fn name(&self) -> &'static str {
        "claude-code"
    }

    fn title(&self) -> &'static str {
        "Claude Code"
    }

    fn parse_call(&self, input: &Value, context: &Context) -> Result<Option<HookCall>, InputFault> {
        let session_dir = context
            .env_path("CLAUDE_PROJECT_DIR")
            .filter(|folder| folder.parent().is_some());
        let working_dir = absolute_path(&input["cwd"])
            .or(session_dir.clone())
            .ok_or(InputFault::NoFolder)?;
        let tool = input["tool_name"]
            .as_str()
            .unwrap_or_default()
            .to_lowercase();
        let arguments = &input["tool_input"];
        let files = ["file_path", "notebook_path"]
            .into_iter()
            .filter_map(|key| arguments[key].as_str());
        let write = |kind| ToolAction::write(kind, &tool, files, &working_dir, context);
        let action = match (input["hook_event_name"].as_str(), tool.as_str()) {
            (Some("UserPromptSubmit"), _) => {
                ToolAction::Prompt(input["prompt"].as_str().unwrap_or_default().into())
            }
            (Some("PreToolUse") | None, "bash" | "powershell") => {
                ToolAction::Shell(arguments["command"].as_str().unwrap_or_default().into())
            }
            (Some("PreToolUse") | None, "edit" | "multiedit" | "notebookedit") => {
                write(WriteKind::Edit)?
            }
            (Some("PreToolUse") | None, "write") => write(WriteKind::Write)?,
            (None, "") => return Err(InputFault::NoTool),
            _ => return Ok(None),
        };
        Ok(Some(HookCall {
            action,
            session: input["session_id"].as_str().map(String::from),
            working_dir,
            session_dir,
        }))
    }

    fn hook_file(&self, context: &Context) -> PathBuf {
        context
            .env_path("CLAUDE_CONFIG_DIR")
            .unwrap_or_else(|| context.home.join(".claude"))
            .join("settings.json")
    }

    fn install(&self, text: Option<&str>, program: &str) -> Result<String, FileFault> {
        let program = program.replace(std::path::MAIN_SEPARATOR, "/");
        // The command is one string for a shell, because older versions of Claude Code drop a list of arguments.
        let command = format!(
            "{}{ARGUMENTS}",
            shlex::try_quote(&program).map_err(|_| FileFault::Unquotable)?
        );
        let text = text.unwrap_or("{}\n");
        let mut root = parse(text)?;
        let installed = our_hooks(&root);
        if installed.is_empty() {
            root = add_hook(root, &command)?;
        }
        // The program may have moved. The user's other changes to the hook stay, and so does its style of quoting.
        for hook in installed
            .iter()
            .filter(|hook| shlex::split(&hook.command) != shlex::split(&command))
        {
            let property = hook.node.as_object().and_then(|hook| hook.get("command"));
            property
                .ok_or(FileFault::UnknownLayout)?
                .set_value(command.as_str().into());
        }
        Ok(print(&root, text))
    }

    fn uninstall(&self, text: &str) -> Result<Option<String>, FileFault> {
        let root = parse(text)?;
        our_hooks(&root).into_iter().for_each(InstalledHook::remove);
        Ok(Some(print(&root, text)))
    }

    fn installed_program(&self, text: &str) -> Option<PathBuf> {
        let root = parse(text).ok()?;
        let words = shlex::split(&our_hooks(&root).first()?.command)?;
        words.first().map(PathBuf::from)
    }
}

/// The syntax tree keeps comments and spacing.
fn parse(text: &str) -> Result<CstRootNode, FileFault> {
    let strict = ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        ..Default::default()
    };
    CstRootNode::parse(text.trim_start_matches(BOM), &strict)
        .map_err(|error| FileFault::NotJson(error.to_string()))
}

/// The text of the edited tree, with a BOM if the `original` had one.
fn print(root: &CstRootNode, original: &str) -> String {
    let bom = if original.starts_with(BOM) { BOM } else { "" };
    format!("{bom}{root}")
}

/// The innermost list or object that exists on the way to `hooks.PreToolUse`. Installing adds one item to it.
fn place_for_hook(root: &CstRootNode) -> Option<CstNode> {
    let top = root.object_value()?;
    let Some(events) = top.object_value("hooks") else {
        return Some(top.into());
    };
    Some(
        events
            .array_value("PreToolUse")
            .map_or_else(|| events.into(), CstNode::from),
    )
}

/// The library spreads an object that was typed on one line over several, and drops its spaces, unless the object
/// already has a line break. So this lends it one, and afterwards takes out the line breaks that the user did not type.
fn add_hook(mut root: CstRootNode, command: &str) -> Result<CstRootNode, FileFault> {
    let typed = place_for_hook(&root)
        .map(|place| place.children())
        .unwrap_or_default();
    let has_items = typed
        .iter()
        .any(|child| !child.is_trivia() && !child.is_token());
    let is_one_line = has_items && !typed.iter().any(CstNode::is_newline);
    let space = typed.iter().find_map(CstNode::as_whitespace);
    if is_one_line && let Some(space) = &space {
        let line_break = if root.newline_kind() == CstNewlineKind::LineFeed {
            "\n"
        } else {
            "\r\n"
        };
        space.set_value(format!("{line_break}{}", space.value()));
        root = parse(&root.to_string())?;
    }
    let place = place_for_hook(&root);

    let events = root
        .object_value_or_create()
        .and_then(|top| top.object_value_or_create("hooks"));
    let groups = events.and_then(|events| events.array_value_or_create("PreToolUse"));
    groups.ok_or(FileFault::UnknownLayout)?.append(json!({
        "matcher": MATCHER,
        "hooks": [{ "type": "command", "command": command, "timeout": HOOK_TIMEOUT_SECONDS }]
    }));

    if is_one_line && let Some(place) = place {
        let was_added =
            |child: &CstNode| child.is_newline() || (child.is_whitespace() && space.is_none());
        place
            .children()
            .into_iter()
            .filter(was_added)
            .for_each(CstNode::remove);
    }
    Ok(root)
}

/// The settings have the shape `{ "hooks": { EVENT: [GROUP] } }`, and a group is `{ "matcher": …, "hooks": [HOOK] }`.
struct InstalledHook {
    group: CstNode,
    node: CstNode,
    command: String,
}

/// Our hooks under every event, since the user may have added one for prompts.
fn our_hooks(root: &CstRootNode) -> Vec<InstalledHook> {
    let events = root
        .object_value()
        .and_then(|top| top.object_value("hooks"))
        .map(|hooks| hooks.properties());
    let groups = events
        .into_iter()
        .flatten()
        .filter_map(|event| event.array_value())
        .flat_map(|groups| groups.elements());
    let mut ours = Vec::new();
    for group in groups {
        for node in hooks_in(&group) {
            if let Some(command) =
                command_of(&node).filter(|command| command.trim_end().ends_with(ARGUMENTS))
            {
                ours.push(InstalledHook {
                    group: group.clone(),
                    node,
                    command,
                });
            }
        }
    }
    ours
}

fn hooks_in(group: &CstNode) -> Vec<CstNode> {
    group
        .as_object()
        .and_then(|group| group.array_value("hooks"))
        .map(|hooks| hooks.elements())
        .unwrap_or_default()
}

fn command_of(hook: &CstNode) -> Option<String> {
    hook.as_object()?
        .get("command")?
        .value()?
        .as_string_lit()?
        .decoded_value()
        .ok()
}

impl InstalledHook {
    /// Removes the hook, and each list or object around it that is then empty.
    fn remove(self) {
        if hooks_in(&self.group).len() > 1 {
            return self.node.remove();
        }
        let properties: Vec<_> = self
            .group
            .ancestors()
            .filter_map(|outer| outer.as_object_prop())
            .collect();
        self.group.remove();
        // A list that still holds a comment is not empty.
        let is_empty = |value: CstNode| {
            value
                .to_string()
                .chars()
                .all(|c| c.is_whitespace() || "[]{}".contains(c))
        };
        for property in properties {
            if property.value().is_some_and(is_empty) {
                property.remove();
            }
        }
    }
}
