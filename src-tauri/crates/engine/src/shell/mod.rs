//! What a shell command would do, worked out from bash's grammar. No part of a command is ever run.

mod parse;
mod programs;
#[cfg(test)]
mod tests;
mod word;

use gix::glob::wildmatch;

use parse::Call;
use word::Word;

/// A file or folder that a command plainly writes to, replaces or removes.
#[derive(Debug, PartialEq)]
pub(crate) struct Target {
    /// With `/` between its names, and no `.` among them.
    pub path: String,
    /// The path is a pattern, in which the shell would expand `*`, `?` and `[`.
    pub is_glob: bool,
}

impl Target {
    /// Whether the target is `path` or a folder above it.
    pub fn covers(&self, path: &str) -> bool {
        let folders = path.match_indices('/').map(|(end, _)| &path[..end]);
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
    for Call { folder, words, outputs } in parse::calls(command, folder) {
        let changed = programs::changed_by(&words);
        for word in changed.iter().chain(&outputs) {
            let Word::Known { text, is_glob } = word else { continue };
            if let Some(path) = join(folder.as_deref(), text).filter(|path| !path.starts_with("/dev/")) {
                targets.push(Target { path, is_glob: *is_glob });
            }
        }
    }
    targets
}

fn is_absolute(path: &str) -> bool {
    path.starts_with('/') || matches!(path.as_bytes(), [drive, b':', b'/', ..] if drive.is_ascii_alphabetic())
}

/// Resolves `path` from `folder` by its text alone. `None` if it is empty, or is relative and the folder is unknown.
pub(crate) fn join(folder: Option<&str>, path: &str) -> Option<String> {
    let start = if is_absolute(path) { "" } else { folder.filter(|_| !path.is_empty())? };
    let mut names = Vec::new();
    for name in start.split('/').chain(path.split('/')) {
        match name {
            "" | "." => {}
            ".." if names.last().is_some_and(|last| *last != "..") => drop(names.pop()),
            name => names.push(name),
        }
    }
    let root = if path.starts_with('/') || start.starts_with('/') { "/" } else { "" };
    Some(format!("{root}{}", names.join("/")))
}
