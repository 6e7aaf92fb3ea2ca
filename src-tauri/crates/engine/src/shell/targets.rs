//! The files and folders that a command changes.

use super::argument::Certainty;
use super::effect::{Effects, Harm};
use super::walk::{Surroundings, Walk};
use crate::model::Target;

/// A command that names more says too little about each for that to be worth recording.
const MOST_TARGETS: usize = 1000;

#[derive(Clone, Copy)]
pub(crate) enum Grammar {
    Bash,
    /// PowerShell or cmd.
    Windows,
}

impl Grammar {
    /// For an agent that does not say which shell it used.
    pub const NATIVE: Self = if cfg!(windows) {
        Self::Windows
    } else {
        Self::Bash
    };
}

/// All that `command` may do if it is started in `folder` now. It errs on the side of listing too much.
pub(crate) fn effects(
    grammar: Grammar,
    command: &str,
    folder: &str,
    home: Option<&str>,
    surroundings: Option<&dyn Surroundings>,
) -> Effects {
    let mut walk = Walk::new(folder, home, surroundings);
    match grammar {
        Grammar::Bash => drop(walk.script(command, &[])),
        Grammar::Windows => walk.windows_script(command),
    }
    walk.effects
}

/// The paths that a command for bash plainly changes when it is started in `folder`, going by its text alone.
///
/// Anything less than plain is left out: a path that depends on the environment, a program that is not in the table, and
/// all of a command that does not parse. Callers undo what is listed here, so a wrong guess would undo a person's own work.
pub(crate) fn targets(command: &str, folder: &str, home: Option<&str>) -> Vec<Target> {
    targets_in(Grammar::Bash, command, folder, home)
}

/// As [`targets`], for any shell.
pub(crate) fn targets_in(
    grammar: Grammar,
    command: &str,
    folder: &str,
    home: Option<&str>,
) -> Vec<Target> {
    let effects = effects(grammar, command, folder, home, None).on_paths;
    let plain = effects.into_iter().filter(|effect| {
        effect.certainty <= Certainty::Pattern
            && !matches!(effect.harm, Harm::Mentions | Harm::Cleans)
    });
    let targets = plain.take(MOST_TARGETS).map(|effect| Target {
        path: effect.path,
        is_glob: effect.certainty == Certainty::Pattern,
        is_recursive: effect.is_recursive,
    });
    targets.collect()
}
