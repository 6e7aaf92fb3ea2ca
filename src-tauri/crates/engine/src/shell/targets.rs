//! The files and folders that a command changes.

use super::parse::{self, Call};
use super::paths::join;
use super::programs;
use super::word::Word;
use crate::model::Target;

/// The paths that `command` plainly changes when it is started in `folder`.
///
/// Anything less than plain is left out: a path that depends on a variable, a program that is not in the table, and all
/// of a command that does not parse. Callers undo what is listed here, so a wrong guess would undo a person's own work.
pub(crate) fn targets(command: &str, folder: &str, home: Option<&str>) -> Vec<Target> {
    let mut targets = Vec::new();
    for Call {
        folder,
        words,
        outputs,
    } in parse::calls(command, folder, home)
    {
        let changed = programs::changed_by(&words);
        let is_recursive = programs::is_recursive(&words);
        for word in changed.iter().chain(&outputs) {
            let Word::Known { text, is_glob } = word else {
                continue;
            };
            if let Some(path) =
                join(folder.as_deref(), text).filter(|path| !path.starts_with("/dev/"))
            {
                targets.push(Target {
                    path,
                    is_glob: *is_glob,
                    is_recursive,
                });
            }
        }
    }
    targets
}
