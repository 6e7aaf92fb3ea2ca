//! The hook for OpenCode and for Kilo, which is a fork of it: a plugin file that Backtrail owns whole.

use std::path::PathBuf;

use serde_json::Value;

use super::adapter::{
    Adapter, AgentEvent, FileFault, HookCall, InputFault, ToolAction, ToolCall, WriteKind,
    absolute_path, resolve,
};
use crate::config::Context;
use crate::sources;

const PLUGIN: &str = include_str!("opencode.js");
/// Every version of the plugin starts with this.
const PLUGIN_MARK: &str = "// Backtrail's hook";
const PATCH_HEADINGS: [&str; 4] = [
    "*** Add File:",
    "*** Update File:",
    "*** Delete File:",
    "*** Move to:",
];

pub(super) const OPENCODE: PluginAgent = PluginAgent {
    name: "opencode",
    title: "OpenCode",
};
pub(super) const KILO: PluginAgent = PluginAgent {
    name: "kilo",
    title: "Kilo",
};

pub(super) struct PluginAgent {
    name: &'static str,
    title: &'static str,
}

impl Adapter for PluginAgent {
    fn name(&self) -> &'static str {
        self.name
    }

    fn title(&self) -> &'static str {
        self.title
    }

    fn parse_call(&self, input: &Value, context: &Context) -> Result<Option<HookCall>, InputFault> {
        // Outside a repository, OpenCode gives "/" as the worktree.
        let worktree = absolute_path(&input["worktree"]).filter(|folder| folder.parent().is_some());
        let folder = absolute_path(&input["directory"])
            .or(worktree.clone())
            .ok_or(InputFault::NoFolder)?;
        let tool = input["tool"].as_str().unwrap_or_default().to_lowercase();
        let arguments = &input["args"];
        let write =
            |kind| ToolAction::write(kind, &tool, files_named_in(arguments), &folder, context);
        let action = match tool.as_str() {
            "bash" | "powershell" | "shell" => {
                ToolAction::OtherShell(arguments["command"].as_str().unwrap_or_default().into())
            }
            "edit" | "multiedit" => write(WriteKind::Edit)?,
            "write" => write(WriteKind::Write)?,
            "apply_patch" | "patch" => write(WriteKind::Patch)?,
            "" => return Err(InputFault::NoTool),
            _ => return Ok(None),
        };
        // A command may have a working folder of its own, even outside the session's.
        let (working_dir, session_dir) = match arguments["workdir"].as_str() {
            Some(workdir) => (
                resolve(workdir, &folder, context),
                worktree.or(Some(folder)),
            ),
            None => (folder, worktree),
        };
        Ok(Some(HookCall {
            event: AgentEvent::BeforeTool(ToolCall { id: None, action }),
            prompt: None,
            transcript: None,
            session: input["session"].as_str().map(String::from),
            working_dir,
            session_dir,
        }))
    }

    fn settings_dir(&self, context: &Context) -> PathBuf {
        sources::agent_config_dir(context, self.name)
    }

    fn hook_file(&self, context: &Context) -> PathBuf {
        self.settings_dir(context).join("plugins/backtrail.js")
    }

    fn install(&self, text: Option<&str>, program: &str) -> Result<String, FileFault> {
        text.map_or(Ok(()), ensure_ours)?;
        Ok(PLUGIN
            .replace("__AGENT__", self.name)
            .replace("\"__PROGRAM__\"", &Value::from(program).to_string()))
    }

    fn uninstall(&self, text: &str) -> Result<Option<String>, FileFault> {
        ensure_ours(text).map(|()| None)
    }

    fn installed_program(&self, text: &str) -> Option<PathBuf> {
        ensure_ours(text).ok()?;
        let literal = text
            .lines()
            .find_map(|line| line.strip_prefix("const PROGRAM = "))?;
        serde_json::from_str(literal.trim_end_matches(';')).ok()
    }

    fn is_outdated(&self, text: &str) -> bool {
        let program = self.installed_program(text).unwrap_or_default();
        let current = self.install(None, &program.to_string_lossy());
        current.is_ok_and(|current| !current.lines().eq(text.lines()))
    }
}

fn ensure_ours(text: &str) -> Result<(), FileFault> {
    if text.starts_with(PLUGIN_MARK) {
        Ok(())
    } else {
        Err(FileFault::NotOurs)
    }
}

fn files_named_in(arguments: &Value) -> impl Iterator<Item = &str> {
    let named = ["filePath", "path"]
        .into_iter()
        .filter_map(|key| arguments[key].as_str());
    let patch_lines = arguments["patchText"].as_str().unwrap_or_default().lines();
    let patched = patch_lines.filter_map(|line| {
        PATCH_HEADINGS
            .iter()
            .find_map(|heading| line.strip_prefix(heading))
    });
    named.chain(patched)
}
