//! The files and folders that a command changes.

use gix::glob::wildmatch;

use super::parse::{self, Call};
use super::paths::join;
use super::programs;
use super::word::Word;

/// A file or folder that a command plainly writes to, replaces or removes.
#[derive(Debug, PartialEq)]
pub(crate) struct Target {
    /// With `/` between its names, and no `.` among them.
    pub path: String,
    /// The path is a pattern, in which the shell would expand `*`, `?` and `[`.
    pub is_glob: bool,
    /// If the path is a folder, the files in it are changed too.
    pub is_recursive: bool,
}

impl Target {
    /// Whether the target is `path`, or a folder above it that is changed recursively.
    pub fn covers(&self, path: &str) -> bool {
        let folders = path
            .match_indices('/')
            .map(|(end, _)| &path[..end])
            .filter(|_| self.is_recursive);
        let mut candidates = folders.chain([path]);
        if self.is_glob {
            let mode = wildmatch::Mode::NO_MATCH_SLASH_LITERAL;
            candidates.any(|candidate| wildmatch(self.path.as_str().into(), candidate.into(), mode))
        } else {
            candidates.any(|candidate| candidate == self.path)
        }
    }
}

/// The paths that `command` plainly changes when it is started in `folder`.
///
/// Anything less than plain is left out: a path that depends on a variable, a program that is not in the table, and all
/// of a command that does not parse. Callers undo what is listed here, so a wrong guess would undo a person's own work.
pub(crate) fn targets(command: &str, folder: &str) -> Vec<Target> {
    let mut targets = Vec::new();
    for Call {
        folder,
        words,
        outputs,
    } in parse::calls(command, folder)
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
