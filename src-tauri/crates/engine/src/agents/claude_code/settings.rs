//! Our entries in Claude Code's `settings.json`, one for each event. The rest of that file stays as typed.

use std::path::PathBuf;

use jsonc_parser::cst::{CstInputValue, CstNewlineKind, CstNode, CstRootNode};
use jsonc_parser::{ParseOptions, json};

use super::tools::matcher;
use crate::agents::adapter::{FileFault, HOOK_TIMEOUT_SECONDS};

/// A hook is ours if its command ends with this.
const ARGUMENTS: &str = " hook run claude-code";
const TOOL_EVENTS: [&str; 3] = ["PreToolUse", "PostToolUse", "PostToolUseFailure"];
const OTHER_EVENTS: [&str; 4] = ["PostToolBatch", "UserPromptSubmit", "Stop", "SubagentStop"];
/// The matchers that earlier releases installed. Any other is the user's own, and stays.
const OLD_MATCHERS: [&str; 1] = ["Bash|PowerShell|Edit|MultiEdit|Write|NotebookEdit"];
const BOM: &str = "\u{feff}";

pub(super) fn install(text: Option<&str>, program: &str) -> Result<String, FileFault> {
    let program = program.replace(std::path::MAIN_SEPARATOR, "/");
    // The command is one string for a shell, because older versions of Claude Code drop a list of arguments.
    let command = format!(
        "{}{ARGUMENTS}",
        shlex::try_quote(&program).map_err(|_| FileFault::Unquotable)?
    );
    let text = text.unwrap_or("{}\n");
    let mut root = parse(text)?;
    for hook in our_hooks(&root) {
        hook.bring_up_to_date(&command)?;
    }
    for event in missing_events(&root) {
        root = add_hook(root, event, &command)?;
    }
    Ok(print(&root, text))
}

pub(super) fn uninstall(text: &str) -> Result<String, FileFault> {
    let root = parse(text)?;
    our_hooks(&root)
        .into_iter()
        .rev()
        .for_each(InstalledHook::remove);
    Ok(print(&root, text))
}

pub(super) fn installed_program(text: &str) -> Option<PathBuf> {
    let root = parse(text).ok()?;
    let words = shlex::split(&our_hooks(&root).first()?.command)?;
    words.first().map(PathBuf::from)
}

pub(super) fn is_outdated(text: &str) -> bool {
    parse(text).is_ok_and(|root| {
        !missing_events(&root).is_empty()
            || our_hooks(&root).iter().any(InstalledHook::has_old_matcher)
    })
}

pub(super) fn is_before_only(text: &str) -> bool {
    parse(text).is_ok_and(|root| {
        !our_hooks(&root).is_empty() && missing_events(&root).contains(&"PostToolUse")
    })
}

/// The events that should have our hook, and do not.
fn missing_events(root: &CstRootNode) -> Vec<&'static str> {
    let event_of = |hook: InstalledHook| {
        let event = hook
            .group
            .ancestors()
            .find_map(|outer| outer.as_object_prop())?;
        event.name()?.decoded_value().ok()
    };
    let installed = Vec::from_iter(our_hooks(root).into_iter().filter_map(event_of));
    let events = TOOL_EVENTS.into_iter().chain(OTHER_EVENTS);
    events
        .filter(|event| !installed.iter().any(|has| has == event))
        .collect()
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

/// The innermost list or object that exists on the way to `hooks.EVENT`. Installing adds one item to it.
fn place_for_hook(root: &CstRootNode, event: &str) -> Option<CstNode> {
    let top = root.object_value()?;
    let Some(events) = top.object_value("hooks") else {
        return Some(top.into());
    };
    Some(
        events
            .array_value(event)
            .map_or_else(|| events.into(), CstNode::from),
    )
}

/// The library spreads an object that was typed on one line over several, and drops its spaces, unless the object
/// already has a line break. So this lends it one, and afterwards takes out the line breaks that the user did not type.
fn add_hook(mut root: CstRootNode, event: &str, command: &str) -> Result<CstRootNode, FileFault> {
    let typed = place_for_hook(&root, event)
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
    let place = place_for_hook(&root, event);

    let events = root
        .object_value_or_create()
        .and_then(|top| top.object_value_or_create("hooks"));
    let was_typed = events
        .as_ref()
        .is_some_and(|events| events.array_value(event).is_some());
    let groups = events.and_then(|events| events.array_value_or_create(event));
    // The order of the keys means nothing to the agent. It tells `remove` to leave a list that the user typed.
    let hooks = if was_typed {
        json!([{ "command": command, "type": "command", "timeout": HOOK_TIMEOUT_SECONDS }])
    } else {
        json!([{ "type": "command", "command": command, "timeout": HOOK_TIMEOUT_SECONDS }])
    };
    let matcher = TOOL_EVENTS
        .contains(&event)
        .then(|| ("matcher".into(), matcher().into()));
    let group = Vec::from_iter(matcher.into_iter().chain([("hooks".into(), hooks)]));
    groups
        .ok_or(FileFault::UnknownLayout)?
        .append(CstInputValue::Object(group));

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

/// Our hooks under every event.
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
                text_in(&node, "command").filter(|command| command.trim_end().ends_with(ARGUMENTS))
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

fn text_in(object: &CstNode, key: &str) -> Option<String> {
    object
        .as_object()?
        .get(key)?
        .value()?
        .as_string_lit()?
        .decoded_value()
        .ok()
}

fn set_text(object: &CstNode, key: &str, text: &str) -> Result<(), FileFault> {
    let property = object.as_object().and_then(|object| object.get(key));
    property
        .ok_or(FileFault::UnknownLayout)?
        .set_value(text.into());
    Ok(())
}

impl InstalledHook {
    fn has_old_matcher(&self) -> bool {
        text_in(&self.group, "matcher").is_some_and(|matcher| OLD_MATCHERS.contains(&&*matcher))
    }

    /// The program may have moved. The user's other changes to the hook stay, and so does its style of quoting.
    fn bring_up_to_date(self, command: &str) -> Result<(), FileFault> {
        if self.has_old_matcher() {
            // The matcher is also that of the user's own hooks, so ours moves to a group of its own.
            if hooks_in(&self.group).len() > 1 {
                self.remove();
                return Ok(());
            }
            set_text(&self.group, "matcher", &matcher())?;
        }
        if shlex::split(&self.command) != shlex::split(command) {
            set_text(&self.node, "command", command)?;
        }
        Ok(())
    }

    /// Removes the hook, and each list or object around it that we added and that is then empty.
    fn remove(self) {
        if hooks_in(&self.group).len() > 1 {
            return self.node.remove();
        }
        let properties: Vec<_> = self
            .group
            .ancestors()
            .filter_map(|outer| outer.as_object_prop())
            .collect();
        let first_key = self
            .node
            .as_object()
            .and_then(|hook| hook.properties().first()?.name()?.decoded_value().ok());
        self.group.remove();
        if first_key.is_some_and(|key| key == "command") {
            return;
        }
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
