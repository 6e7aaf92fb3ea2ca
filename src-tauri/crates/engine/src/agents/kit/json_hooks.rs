//! Our entries in an agent's JSON file, one for each event. The rest of that file stays as typed.

use std::path::Path;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNewlineKind, CstNode, CstRootNode};

use crate::agents::hook_file::{
    FileFault, HOOK_TIMEOUT_SECONDS, HookFormat, Installed, RELEASED_TIMEOUT_SECONDS,
};
use crate::agents::launch::{Exit, Launch, Shell};

const BOM: &str = "\u{feff}";

/// How one agent lays out `{ "hooks": { EVENT: [ENTRY] } }`.
pub(in crate::agents) struct JsonHooks {
    pub agent: &'static str,
    /// The event before a tool, the one after it, and any other that takes a matcher.
    pub tool_events: &'static [&'static str],
    pub other_events: &'static [&'static str],
    /// The events for which the agent allows only so many seconds.
    pub time_limits: &'static [(&'static str, u64)],
    /// A pattern for the tools that make a step. Without one, the program is started for every tool.
    pub matcher: Option<fn() -> String>,
    /// The matchers that earlier releases installed. Any other is the user's own, and stays.
    pub old_matchers: &'static [&'static str],
    /// An entry is a hook, and the file has a `version`. Otherwise it is a group: `{ "matcher": …, "hooks": [HOOK] }`.
    pub is_flat: bool,
    /// The file holds nothing but hooks, so it goes with the last of them.
    pub is_only_for_hooks: bool,
    /// How many of the units of `timeout` make a second.
    pub ticks_per_second: u64,
    pub shell: Shell,
    /// The agent may pick another shell, unless the hook names PowerShell.
    pub names_shell: bool,
    pub exit: Exit,
}

impl JsonHooks {
    /// The layout that Claude Code began, and that most others follow.
    pub const USUAL: Self = Self {
        agent: "",
        tool_events: &["PreToolUse", "PostToolUse", "PostToolUseFailure"],
        other_events: &["UserPromptSubmit", "Stop", "SubagentStop"],
        time_limits: &[],
        matcher: None,
        old_matchers: &[],
        is_flat: false,
        is_only_for_hooks: false,
        ticks_per_second: 1,
        shell: Shell::here(Shell::PowerShell),
        names_shell: false,
        exit: Exit::Zero,
    };

    fn blank(&self) -> &'static str {
        if self.is_flat {
            "{\n  \"version\": 1\n}\n"
        } else {
            "{}\n"
        }
    }

    fn timeout(&self, event: &str) -> u64 {
        let limit = self.time_limits.iter().find(|(name, _)| *name == event);
        limit.map_or(HOOK_TIMEOUT_SECONDS, |(_, seconds)| *seconds) * self.ticks_per_second
    }

    fn named_shell(&self) -> Option<&'static str> {
        (self.names_shell && self.shell == Shell::PowerShell).then_some("powershell")
    }

    /// The events that should have our hook, and do not.
    fn missing_events(&self, root: &CstRootNode) -> Vec<&'static str> {
        let ours = self.our_hooks(root);
        let events = self.tool_events.iter().chain(self.other_events).copied();
        events
            .filter(|event| !ours.iter().any(|hook| hook.event == *event))
            .collect()
    }

    /// Our hooks under every event.
    fn our_hooks(&self, root: &CstRootNode) -> Vec<InstalledHook> {
        let events = root
            .object_value()
            .and_then(|top| top.object_value("hooks"))
            .map(|hooks| hooks.properties());
        let mut ours = Vec::new();
        for property in events.into_iter().flatten() {
            let event = property.name().and_then(|name| name.decoded_value().ok());
            let entries = property.array_value().map(|entries| entries.elements());
            for entry in entries.into_iter().flatten() {
                let nodes = if self.is_flat {
                    vec![entry.clone()]
                } else {
                    hooks_in(&entry)
                };
                ours.extend(nodes.into_iter().filter_map(|node| {
                    Some(InstalledHook {
                        launch: Launch::of_line(&text_in(&node, "command")?, self.agent)?,
                        event: event.clone()?,
                        entry: entry.clone(),
                        node,
                    })
                }));
            }
        }
        ours
    }

    /// `is_in_typed_list` says that the event's list was there before us.
    fn entry(&self, event: &str, command: &str, is_in_typed_list: bool) -> CstInputValue {
        let mut hook: Vec<(String, CstInputValue)> = vec![
            ("type".into(), "command".into()),
            ("command".into(), command.into()),
            ("timeout".into(), self.timeout(event).into()),
        ];
        // The order of the keys means nothing to the agent. It tells `remove` to leave a list that the user typed.
        if is_in_typed_list {
            hook.swap(0, 1);
        }
        hook.extend(
            self.named_shell()
                .map(|shell| ("shell".into(), shell.into())),
        );
        let hook = CstInputValue::Object(hook);
        if self.is_flat {
            return hook;
        }
        let matcher = self.matcher.filter(|_| self.tool_events.contains(&event));
        let matcher = matcher.map(|matcher| ("matcher".into(), matcher().into()));
        let hooks = ("hooks".into(), CstInputValue::Array(vec![hook]));
        CstInputValue::Object(matcher.into_iter().chain([hooks]).collect())
    }

    /// The program may have moved. The user's other changes to the hook stay, and so does its style of quoting.
    fn bring_up_to_date(&self, hook: InstalledHook, command: &str) {
        let matcher = text_in(&hook.entry, "matcher");
        if let Some(current) = self.matcher
            && matcher.is_some_and(|matcher| self.old_matchers.contains(&&*matcher))
        {
            // The matcher is also that of the user's own hooks, so ours moves to a group of its own.
            if hooks_in(&hook.entry).len() > 1 {
                return hook.remove();
            }
            set(&hook.entry, "matcher", current().into());
        }
        let typed = text_in(&hook.node, "command").unwrap_or_default();
        if shlex::split(&typed) != shlex::split(command) {
            set(&hook.node, "command", command.into());
        }
        if hook
            .timeout()
            .is_none_or(|ticks| ticks == RELEASED_TIMEOUT_SECONDS)
        {
            set(&hook.node, "timeout", self.timeout(&hook.event).into());
        }
        if let Some(shell) = self.named_shell() {
            set(&hook.node, "shell", shell.into());
        }
    }
}

impl HookFormat for JsonHooks {
    fn install(&self, _: &Path, text: Option<&str>, launch: &Launch) -> Result<String, FileFault> {
        // The command is one string for a shell, because older versions of Claude Code drop a list of arguments.
        let command = launch
            .line(self.shell, self.exit)
            .ok_or(FileFault::Unquotable)?;
        let text = text.unwrap_or(self.blank());
        let mut root = parse(text)?;
        for hook in self.our_hooks(&root) {
            self.bring_up_to_date(hook, &command);
        }
        for event in self.missing_events(&root) {
            root = add_entry(root, event, |is_typed| {
                self.entry(event, &command, is_typed)
            })?;
        }
        if let Some(top) = root.object_value().filter(|_| self.is_flat)
            && top.get("version").is_none()
        {
            top.insert(0, "version", 1.into());
        }
        Ok(print(&root, text))
    }

    fn uninstall(&self, file: &Path, text: &str) -> Result<Option<String>, FileFault> {
        let root = parse(text)?;
        let ours = self.our_hooks(&root);
        let had_ours = !ours.is_empty();
        ours.into_iter().rev().for_each(InstalledHook::remove);
        let left = print(&root, text);
        // Deleting a link would leave the hook in the file that it points at.
        let goes = had_ours && self.is_only_for_hooks && left == self.blank() && !file.is_symlink();
        Ok((!goes).then_some(left))
    }

    fn installed(&self, text: &str) -> Option<Installed> {
        let root = parse(text).ok()?;
        let ours = self.our_hooks(&root);
        let under = |place: usize| {
            ours.iter()
                .find(|hook| hook.event == self.tool_events[place])
        };
        let hook = under(0).or(ours.first())?;
        let seconds = hook.timeout().map(|ticks| ticks / self.ticks_per_second);
        Some(Installed {
            launch: hook.launch.clone(),
            timeout_seconds: seconds.unwrap_or(RELEASED_TIMEOUT_SECONDS),
            is_before_only: under(1).is_none(),
        })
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
fn add_entry(
    mut root: CstRootNode,
    event: &str,
    entry: impl Fn(bool) -> CstInputValue,
) -> Result<CstRootNode, FileFault> {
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
    events
        .and_then(|events| events.array_value_or_create(event))
        .ok_or(FileFault::UnknownLayout)?
        .append(entry(was_typed));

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

struct InstalledHook {
    event: String,
    /// The item of the event's list: the hook itself, or the group that holds it.
    entry: CstNode,
    node: CstNode,
    launch: Launch,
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

fn set(object: &CstNode, key: &str, value: CstInputValue) {
    let Some(object) = object.as_object() else {
        return;
    };
    match object.get(key) {
        Some(property) => property.set_value(value),
        None => _ = object.append(key, value),
    }
}

impl InstalledHook {
    fn timeout(&self) -> Option<u64> {
        let value = self.node.as_object()?.get("timeout")?.value()?;
        value.to_string().parse().ok()
    }

    /// Removes the hook, and each list or object around it that we added and that is then empty.
    fn remove(self) {
        if hooks_in(&self.entry).len() > 1 {
            return self.node.remove();
        }
        let properties: Vec<_> = self
            .entry
            .ancestors()
            .filter_map(|outer| outer.as_object_prop())
            .collect();
        let first_key = self
            .node
            .as_object()
            .and_then(|hook| hook.properties().first()?.name()?.decoded_value().ok());
        self.entry.remove();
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
