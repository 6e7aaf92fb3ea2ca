//! What an agent's action names: a command by its shell's grammar, and any other tool by the names of its arguments.

use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

use serde_json::Value;

use super::adapter::{ToolAction, resolve};
use crate::config::{Context, is_cache};
use crate::git::is_dependency;
use crate::model::{AbsPath, Target, is_among};
use crate::shell::{self, Certainty, Effect, Effects, Grammar, Harm, Surroundings};

/// How long a command's globs and searches may take.
const TIME_TO_SEARCH: Duration = Duration::from_secs(3);

/// The words in the name of a tool that say what it does to the paths that it is given.
const VERBS: &[(&str, Harm)] = &[
    (
        "delete remove unlink rm rmdir trash erase purge clear",
        Harm::Removes,
    ),
    ("move rename mv", Harm::Moves),
    (
        "write edit replace patch append insert update modify save create copy overwrite truncate format apply put download export",
        Harm::Changes,
    ),
];
/// The last words of the names of arguments that hold paths.
const PATH_WORDS: &str = "path paths file files filename filepath dir directory folder source destination src dst dest target from to";
const DESTINATION_WORDS: &str = "destination dst dest target to new";
const DEEPEST_ARGUMENT: usize = 4;

struct System<'a> {
    context: &'a Context,
    deadline: Instant,
}

impl Surroundings for System<'_> {
    fn variable(&self, name: &str) -> Option<String> {
        self.context.env_text(name).map(String::from)
    }

    fn passes_over(&self, folder: &AbsPath) -> bool {
        folder.name() == ".git" || is_dependency(folder) || is_cache(self.context, folder)
    }

    fn is_late(&self) -> bool {
        Instant::now() > self.deadline
    }

    fn now(&self) -> SystemTime {
        (self.context.disk_clock)()
    }
}

/// The command that an action runs. Tools that start a process have one among their arguments.
fn command_of(action: &ToolAction) -> Option<(Grammar, &str)> {
    match action {
        ToolAction::Bash(command) => Some((Grammar::Bash, command)),
        ToolAction::OtherShell(command) => Some((Grammar::Windows, command)),
        ToolAction::Other(_, arguments) => Some((Grammar::NATIVE, arguments["command"].as_str()?)),
        ToolAction::Write(..) => None,
    }
}

fn home_of(context: &Context) -> String {
    Target::spelling_of(&AbsPath::new(&context.home))
}

/// What the action plainly changes, by its text alone.
pub(super) fn targets_of(context: &Context, action: &ToolAction, folder: &AbsPath) -> Vec<Target> {
    let Some((grammar, command)) = command_of(action) else {
        return Vec::new();
    };
    let mut targets = shell::targets_in(
        grammar,
        command,
        &Target::spelling_of(folder),
        Some(&home_of(context)),
    );
    targets.dedup();
    targets
}

/// All that the action may do to the paths that it names, if it is started in `folder` now.
pub(super) fn effects_of(context: &Context, action: &ToolAction, folder: &AbsPath) -> Effects {
    let system = System {
        context,
        deadline: Instant::now() + TIME_TO_SEARCH,
    };
    let mut effects = command_of(action).map_or_else(Effects::default, |(grammar, command)| {
        shell::effects(
            grammar,
            command,
            &Target::spelling_of(folder),
            Some(&home_of(context)),
            Some(&system),
        )
    });
    if let ToolAction::Other(tool, arguments) = action {
        effects.before_first_write = Some(0);
        let own_name = words_of(tool.rsplit("__").next().unwrap_or(tool));
        let verb = VERBS
            .iter()
            .find(|(verbs, _)| own_name.iter().any(|word| is_among(verbs, word)));
        if let Some((_, harm)) = verb {
            let mut add = |key: &[String], text: &str| {
                effects
                    .on_paths
                    .push(effect(context, &folder.to_path(), *harm, key, text))
            };
            visit_paths(arguments, &[], 0, &mut add);
        }
    }
    effects
}

/// The path may be on another machine, so it is never certain, and never a reason to ask.
fn effect(context: &Context, folder: &Path, harm: Harm, key: &[String], text: &str) -> Effect {
    let is_destination = key.iter().any(|word| is_among(DESTINATION_WORDS, word));
    let harm = if harm == Harm::Moves && is_destination {
        Harm::Changes
    } else {
        harm
    };
    let path = resolve(
        text.strip_prefix("file://").unwrap_or(text),
        folder,
        context,
    );
    Effect {
        path: Target::spelling_of(&AbsPath::new(&path)),
        harm,
        certainty: Certainty::Possible,
        is_recursive: harm != Harm::Changes,
        follows_link: harm == Harm::Changes,
        source: None,
    }
}

fn visit_paths(value: &Value, key: &[String], depth: usize, take: &mut dyn FnMut(&[String], &str)) {
    match value {
        _ if depth > DEEPEST_ARGUMENT => {}
        Value::String(text) => {
            let is_path =
                !text.trim().is_empty() && text.len() < 4096 && !text.contains(['\n', '\0']);
            if is_path && key.last().is_some_and(|word| is_among(PATH_WORDS, word)) {
                take(key, text);
            }
        }
        Value::Array(items) => items
            .iter()
            .for_each(|item| visit_paths(item, key, depth + 1, take)),
        Value::Object(fields) => fields
            .iter()
            .for_each(|(key, value)| visit_paths(value, &words_of(key), depth + 1, take)),
        _ => {}
    }
}

/// `write_file` or `writeFile` as "write" and "file".
fn words_of(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut is_in_word = false;
    for letter in name.chars() {
        spaced.extend((is_in_word && letter.is_uppercase()).then_some(' '));
        is_in_word = letter.is_lowercase();
        spaced.push(if letter.is_alphanumeric() {
            letter.to_ascii_lowercase()
        } else {
            ' '
        });
    }
    spaced.split_whitespace().map(String::from).collect()
}
