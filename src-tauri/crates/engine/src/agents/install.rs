//! Adding our hook to an agent's settings and taking it out again. Everything else stays as it was typed.

use std::path::{Path, PathBuf};

use jsonc_parser::common::Ranged;
use jsonc_parser::cst::{CstNode, CstRootNode};
use jsonc_parser::{ParseOptions, ast, json};
use serde::Serialize;

use super::Agent;
use crate::config::Context;
use crate::error::{Code, Error, Result, cause};
use crate::history::History;
use crate::model::{AbsPath, Digest};
use crate::text::diff::patch;
use crate::{disk, restore, sources};

const PLUGIN: &str = include_str!("plugin.js");
const PLUGIN_MARK: &str = "// Backtrail's hook";
const ARGUMENTS: &str = " hook run claude-code";
const MATCHER: &str = "Bash|PowerShell|Edit|MultiEdit|Write|NotebookEdit";

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct HookStatus {
    pub agent: Agent,
    pub title: String,
    pub file: AbsPath,
    pub installed: bool,
    /// The program that it runs is not there any more.
    pub broken: bool,
}

/// A change to one file of an agent's, worked out and not yet made.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct HookPlan {
    /// The plan's id. It is the same for as long as the change is.
    pub plan: String,
    pub agent: Agent,
    pub file: AbsPath,
    /// The lines that change, as a patch's hunks. Empty if it is as it should be already.
    pub patch: String,
    /// `None` is no file.
    #[serde(skip)]
    before: Option<String>,
    #[serde(skip)]
    after: Option<String>,
}

fn file_of(agent: Agent, context: &Context) -> AbsPath {
    AbsPath::new(&match agent {
        Agent::ClaudeCode => {
            context.env_path("CLAUDE_CONFIG_DIR").unwrap_or_else(|| context.home.join(".claude")).join("settings.json")
        }
        Agent::Opencode | Agent::Kilo => sources::agent_config_dir(context, agent.name()).join("plugins/backtrail.js"),
    })
}

/// With any BOM. The error completes "Cannot change …:".
fn read(file: &AbsPath) -> Result<Option<String>, String> {
    if disk::read_text_file(&file.to_path()).map_err(|error| cause(&error))?.is_none() {
        return Ok(None);
    }
    let text = String::from_utf8(std::fs::read(file.to_path()).map_err(|error| cause(&error))?).ok();
    text.filter(|text| !text.contains('\0'))
        .map(Some)
        .ok_or_else(|| "it is UTF-16, which the agent does not read; save it as UTF-8".into())
}

/// One string for a shell: older versions drop a separate list of arguments.
fn command(program: &str) -> String {
    let program = program.replace(std::path::MAIN_SEPARATOR, "/");
    let escaped =
        program.chars().flat_map(|letter| "\"$`\\".contains(letter).then_some('\\').into_iter().chain([letter]));
    format!("\"{}\"{ARGUMENTS}", String::from_iter(escaped))
}

fn command_in(hook: &CstNode) -> Option<String> {
    let command = hook.as_object()?.get("command")?.value()?.as_string_lit()?.decoded_value().ok()?;
    command.trim_end().ends_with(ARGUMENTS).then_some(command)
}

fn parse(text: &str) -> Result<CstRootNode, String> {
    let strictly =
        ParseOptions { allow_loose_object_property_names: false, allow_missing_commas: false, ..Default::default() };
    CstRootNode::parse(text.trim_start_matches('\u{feff}'), &strictly)
        .map_err(|error| format!("it is not valid JSON ({error})"))
}

/// Ours under every event, each with the group that it is in.
fn our_hooks(root: &CstRootNode) -> Vec<(CstNode, CstNode)> {
    let events = root.object_value().and_then(|top| top.object_value("hooks")).map(|hooks| hooks.properties());
    let groups =
        events.into_iter().flatten().filter_map(|event| event.array_value()).flat_map(|groups| groups.elements());
    let hooks = groups.flat_map(|group| hooks_in(&group).into_iter().map(move |hook| (group.clone(), hook)));
    hooks.filter(|(_, hook)| command_in(hook).is_some()).collect()
}

fn hooks_in(group: &CstNode) -> Vec<CstNode> {
    group.as_object().and_then(|group| group.array_value("hooks")).map(|hooks| hooks.elements()).unwrap_or_default()
}

fn edit_settings(text: &str, program: Option<&str>) -> Result<String, String> {
    let (root, misshapen) = (parse(text)?, "its \"hooks\" are not laid out as Claude Code documents them");
    let ours = our_hooks(&root);
    match program.map(command) {
        Some(command) if ours.is_empty() => {
            let hooks = root.object_value_or_create().and_then(|top| top.object_value_or_create("hooks"));
            let groups = hooks.and_then(|hooks| hooks.array_value_or_create("PreToolUse")).ok_or(misshapen)?;
            let group = serde_json::json!({ "matcher": MATCHER, "hooks": [{ "type": "command", "command": command, "timeout": 10 }] });
            groups.append(
                json!({ "matcher": MATCHER, "hooks": [{ "type": "command", "command": command, "timeout": 10 }] }),
            );
            if let Some(text) = added_within_a_line(text, &group) {
                return Ok(text);
            }
        }
        // The program may have moved. Whatever else the user has made of the hook stays.
        Some(command) => {
            for (_, hook) in ours.iter().filter(|(_, hook)| command_in(hook).as_ref() != Some(&command)) {
                hook.as_object()
                    .and_then(|hook| hook.get("command"))
                    .ok_or(misshapen)?
                    .set_value(command.as_str().into());
            }
        }
        None => ours.into_iter().for_each(|(group, hook)| remove_with_what_it_empties(group, hook)),
    }
    Ok(format!("{}{root}", if text.starts_with('\u{feff}') { "\u{feff}" } else { "" }))
}

/// The library would break a list that was typed on one line into several. `None` if the group's place is not such a list.
fn added_within_a_line(text: &str, group: &serde_json::Value) -> Option<String> {
    let body = text.trim_start_matches('\u{feff}');
    let top = jsonc_parser::parse_to_ast(body, &Default::default(), &Default::default()).ok()?.value?;
    let top = top.as_object()?;
    let last_of = |object: &ast::Object<'_>| object.properties.last().map(Ranged::end);
    let (list, last, addition) = match top.get_object("hooks").map(|hooks| (hooks, hooks.get_array("PreToolUse"))) {
        None => (top.range, last_of(top)?, format!(r#""hooks":{{"PreToolUse":[{group}]}}"#)),
        Some((hooks, None)) => (hooks.range, last_of(hooks)?, format!(r#""PreToolUse":[{group}]"#)),
        Some((_, Some(groups))) => (groups.range, groups.elements.last()?.end(), group.to_string()),
    };
    let (before, after) = text.split_at(text.len() - body.len() + last);
    (!body[list.start..list.end].contains('\n')).then(|| format!("{before},{addition}{after}"))
}

fn remove_with_what_it_empties(group: CstNode, hook: CstNode) {
    if hooks_in(&group).len() > 1 {
        return hook.remove();
    }
    let properties: Vec<_> = group.ancestors().filter_map(|outer| outer.as_object_prop()).collect();
    group.remove();
    for property in properties {
        // One that still holds a comment is the user's.
        if property.value().is_some_and(|value| {
            value.to_string().chars().all(|letter| letter.is_whitespace() || "[]{}".contains(letter))
        }) {
            property.remove();
        }
    }
}

/// With no `program`, takes the hook out.
pub(crate) fn plan_hook(context: &Context, agent: Agent, program: Option<&Path>) -> Result<HookPlan> {
    let file = file_of(agent, context);
    let refused = |why: String| {
        Error::at(
            Code::Settings,
            &file,
            format!("Cannot change {file}: {why}. It is left as it is; mend it, then try again."),
        )
    };
    let not_text = || {
        Error::new(
            Code::Refused,
            "Backtrail's own path is not UTF-8, so no agent could run it. Install it somewhere else.",
        )
    };
    let program = program.map(|program| program.to_str().ok_or_else(not_text)).transpose()?;
    let before = read(&file).map_err(refused)?;
    let after = match (agent, &before, program) {
        (Agent::ClaudeCode, None, None) => None,
        (Agent::ClaudeCode, ..) => Some(edit_settings(before.as_deref().unwrap_or("{}\n"), program).map_err(refused)?),
        (_, Some(text), _) if !text.starts_with(PLUGIN_MARK) => {
            return Err(refused("Backtrail did not write it".into()));
        }
        _ => program.map(|program| {
            PLUGIN
                .replace("__AGENT__", agent.name())
                .replace("\"__PROGRAM__\"", &serde_json::Value::from(program).to_string())
        }),
    };
    let mut hunks = Vec::new();
    let [old, new] = [&before, &after].map(|text| text.as_deref().unwrap_or_default().as_bytes());
    patch::write_hunks(old, new, None, &mut hunks);
    let plan = Digest::new("hook", file.as_str()).add(old).add(new).finish();
    Ok(HookPlan { plan, agent, patch: String::from_utf8_lossy(&hunks).into(), file, before, after })
}

/// As a restore, so that what it replaces is saved first.
pub(crate) fn apply(history: &History, HookPlan { agent, file, before, after, .. }: &HookPlan) -> Result<()> {
    // People link their settings into a dotfiles repository, and a link stays one.
    let target = if after.is_some() { disk::real_path(&file.to_path()) } else { disk::in_real_folder(&file.to_path()) };
    let plan = restore::plan_rewrite(history, &target, after.as_deref(), format!("{}'s settings", agent.title()))?;
    if read(file).ok().as_ref() != Some(before) {
        let message = format!("{file} changed after the plan was made, so nothing was written. Try again.");
        return Err(Error::at(Code::Changed, file, message));
    }
    restore::apply(history, &plan).map(drop)
}

/// The program that an installed hook runs.
fn program_in(agent: Agent, text: &str) -> Option<PathBuf> {
    if agent == Agent::ClaudeCode {
        let root = parse(text).ok()?;
        return Some(shlex::split(&command_in(&our_hooks(&root).first()?.1)?)?.first()?.into());
    }
    let line = text
        .lines()
        .find_map(|line| line.strip_prefix("const PROGRAM = "))
        .filter(|_| text.starts_with(PLUGIN_MARK))?;
    serde_json::from_str(line.trim_end_matches(';')).ok()
}

pub(crate) fn statuses(context: &Context) -> Vec<HookStatus> {
    let status = |agent: &Agent| {
        let file = file_of(*agent, context);
        let program = read(&file).ok().flatten().and_then(|text| program_in(*agent, &text));
        let broken = program.as_ref().is_some_and(|program| program.is_absolute() && !program.exists());
        HookStatus { agent: *agent, title: agent.title().into(), file, installed: program.is_some(), broken }
    };
    Agent::ALL.iter().map(status).collect()
}
