//! Telling from a tool's name and arguments what it will do.

use std::path::Path;

use serde_json::Value;

use crate::agents::adapter::{InputFault, ToolAction, ToolCall, WriteKind, text_of};
use crate::agents::transcripts::items;
use crate::config::Context;

const PATCH_HEADINGS: [&str; 4] = [
    "*** Add File:",
    "*** Update File:",
    "*** Delete File:",
    "*** Move to:",
];
const FILE_KEYS: [&str; 4] = ["file_path", "filePath", "path", "notebook_path"];
/// How agents name the tools of Backtrail's own MCP server. What it writes is a restore, and is recorded as one.
const OWN_SERVER: [&str; 4] = [
    "mcp__backtrail__",
    "mcp_backtrail_",
    "backtrail__",
    "backtrail-",
];

/// An agent's tools, as names with `|` between them. A name that ends in `*` is a prefix. Any other tool may write anything.
pub(in crate::agents) struct Tools {
    pub shell: &'static str,
    pub edit: &'static str,
    pub write: &'static str,
    /// These change no file, or start a subagent, whose own calls fire the hooks.
    pub stepless: &'static str,
}

fn is_among(names: &str, tool: &str) -> bool {
    names.split('|').any(|name| match name.strip_suffix('*') {
        Some(start) => tool.starts_with(start),
        None => name == tool,
    })
}

impl Tools {
    /// A JavaScript pattern for the tools that make a step, so that no process is started for the others.
    pub fn matcher(&self) -> String {
        format!("^(?!({})$).*", self.stepless.replace('*', ".*"))
    }

    /// The call in the `tool_name`, `tool_input` and `tool_use_id` that most agents send.
    pub fn call_in(
        &self,
        input: &Value,
        folder: &Path,
        context: &Context,
    ) -> Result<Option<ToolCall>, InputFault> {
        self.call(
            [
                &input["tool_name"],
                &input["tool_input"],
                &input["tool_use_id"],
            ],
            folder,
            context,
        )
    }

    /// `None` if the tool makes no step. A call with no id is known by what it does.
    pub fn call(
        &self,
        [name, arguments, id]: [&Value; 3],
        folder: &Path,
        context: &Context,
    ) -> Result<Option<ToolCall>, InputFault> {
        let name = name
            .as_str()
            .filter(|name| !name.is_empty())
            .ok_or(InputFault::NoTool)?;
        if is_among(self.stepless, name) || OWN_SERVER.iter().any(|start| name.starts_with(start)) {
            return Ok(None);
        }
        let arguments = &decoded(arguments);
        let write = |kind, files| ToolAction::write(kind, name, files, folder, context).ok();
        let patched = Vec::from_iter(files_in_patch(patch_in(arguments)));
        let known = if is_among(self.shell, name) {
            let is_bash = !cfg!(windows) && !name.eq_ignore_ascii_case("powershell");
            command_in(arguments).map(if is_bash {
                ToolAction::Bash
            } else {
                ToolAction::OtherShell
            })
        } else if is_among(self.edit, name) && !patched.is_empty() {
            write(WriteKind::Patch, patched)
        } else if is_among(self.edit, name) {
            write(WriteKind::Edit, files_in(arguments))
        } else if is_among(self.write, name) {
            write(WriteKind::Write, files_in(arguments))
        } else {
            None
        };
        let deed = match &known {
            Some(ToolAction::Bash(command) | ToolAction::OtherShell(command)) => command.clone(),
            Some(ToolAction::Write(_, files)) => format!("{files:?}"),
            _ => String::new(),
        };
        Ok(Some(ToolCall {
            id: text_of(id).or(Some(format!("{name} {deed}"))),
            // Arguments of a shape that is not known are a doubt, so the whole project is saved.
            action: known.unwrap_or_else(|| ToolAction::Other(name.into(), arguments.clone())),
        }))
    }
}

/// Some agents send an object or a list as JSON inside a string.
fn decoded(value: &Value) -> Value {
    let inner = value
        .as_str()
        .and_then(|text| serde_json::from_str::<Value>(text).ok());
    inner
        .filter(|inner| inner.is_object() || inner.is_array())
        .unwrap_or_else(|| value.clone())
}

/// A list of commands becomes one script. Each has a shell of its own, so a `cd` lasts only to its end.
fn command_in(arguments: &Value) -> Option<String> {
    let listed = decoded(&arguments["commands"]);
    let Some(commands) = listed.as_array() else {
        return text_of(&arguments["command"]).or(text_of(&listed));
    };
    let lines = commands.iter().map(|command| match command.as_str()? {
        moves if commands.len() > 1 && moves.contains("cd ") => Some(format!("( {moves}\n)")),
        command => Some(command.into()),
    });
    Some(lines.collect::<Option<Vec<String>>>()?.join("\n"))
}

fn files_in(arguments: &Value) -> Vec<&str> {
    let edits = [arguments]
        .into_iter()
        .chain(items(&arguments["replacements"]));
    edits
        .flat_map(|edit| FILE_KEYS.map(|key| edit[key].as_str()))
        .flatten()
        .collect()
}

fn patch_in(arguments: &Value) -> &str {
    let places = [
        arguments,
        &arguments["command"],
        &arguments["input"],
        &arguments["patch"],
    ];
    places
        .into_iter()
        .find_map(Value::as_str)
        .unwrap_or_default()
}

pub(in crate::agents) fn files_in_patch(patch: &str) -> impl Iterator<Item = &str> {
    patch.lines().filter_map(|line| {
        PATCH_HEADINGS
            .iter()
            .find_map(|heading| line.strip_prefix(heading))
    })
}
