//! Looking at the disk for what a command's words mean there: globs, folders and scripts. Nothing is written.

use std::fs::DirEntry;
use std::path::PathBuf;

use gix::glob::wildmatch;

use super::argument::{Argument, Certainty};
use super::parse::LONGEST_COMMAND;
use super::walk::{Made, Walk};
use crate::model::AbsPath;

/// A glob or a search that finds more is endless.
pub(super) const MOST_MATCHES: usize = 50_000;

pub(super) fn on_disk(path: &str) -> PathBuf {
    AbsPath::from_stored(path).to_path()
}

pub(super) fn name_of(entry: &DirEntry) -> String {
    AbsPath::new(&entry.path()).name().into()
}

pub(super) fn matches(pattern: &str, text: &str) -> bool {
    wildmatch(pattern.into(), text.into(), wildmatch::Mode::empty())
}

/// Takes off the backslashes with which a pattern marks the letters that were quoted.
pub(super) fn unescaped(pattern: &str) -> String {
    let mut letters = pattern.chars();
    let next = || match letters.next()? {
        '\\' => letters.next(),
        letter => Some(letter),
    };
    std::iter::from_fn(next).collect()
}

/// The letters of a pattern that were not quoted, with their places.
pub(super) fn bare_letters(pattern: &str) -> impl Iterator<Item = (usize, char)> {
    let mut is_escaped = false;
    pattern.char_indices().filter(move |(_, letter)| {
        let is_bare = !is_escaped && *letter != '\\';
        is_escaped = !is_escaped && *letter == '\\';
        is_bare
    })
}

pub(super) fn has_wildcard(pattern: &str) -> bool {
    bare_letters(pattern).any(|(place, letter)| {
        matches!(letter, '*' | '?') || (letter == '[' && pattern[place..].contains(']'))
    })
}

impl Walk<'_> {
    /// `None` if there is no disk to look at.
    pub fn is_folder(&self, argument: &Argument) -> Option<bool> {
        self.surroundings?;
        let path = self.resolve(&format!("{}/", argument.known()?))?;
        Some(matches!(self.made.get(&path), Some(Made::Folder)) || on_disk(&path).is_dir())
    }

    /// The text of a script or a list, if it is small.
    pub fn text_of_file(&self, argument: &Argument) -> Option<String> {
        let path = self.path_of(argument)?;
        if let Some(Made::Text(text)) = self.made.get(&path) {
            return Some(text.clone());
        }
        self.surroundings.filter(|system| !system.is_late())?;
        let file = on_disk(&path);
        let found = file.metadata().ok()?;
        // Opening a pipe could wait for ever, and the kernel's files claim to be empty.
        (found.is_file() && (1..=LONGEST_COMMAND as u64).contains(&found.len()))
            .then(|| std::fs::read_to_string(file).ok())?
    }

    /// Expands the patterns among `arguments`. They stay as they are if there is no disk to look at.
    pub fn globbed(&mut self, arguments: &[Argument]) -> Vec<Argument> {
        let mut all = Vec::new();
        for argument in arguments {
            if argument.certainty != Certainty::Pattern || self.surroundings.is_none() {
                all.push(argument.clone());
                continue;
            }
            let found = self.glob(&argument.text);
            if found.is_empty() {
                all.push(Argument::plain(unescaped(&argument.text)));
            } else if self.spend(found.iter().map(|found| found.text.len()).sum()) {
                all.extend(found);
            }
        }
        all
    }

    fn glob(&self, pattern: &str) -> Vec<Argument> {
        let names = Vec::from_iter(pattern.split('/'));
        let fixed = names.iter().take_while(|name| !has_wildcard(name)).count();
        let start = String::from_iter(names[..fixed].iter().map(|name| unescaped(name) + "/"));
        // Each is empty or ends in a slash, until the last name is added.
        let mut found = vec![start.clone()];
        for (place, name) in names.iter().enumerate().skip(fixed) {
            let is_last = place + 1 == names.len();
            let Some(next) = self.matches_in(found, name, is_last) else {
                return vec![Argument::plain(start + ".").at_best(Certainty::Endless)];
            };
            found = next;
        }
        let certainty = match names[fixed..] {
            ["*"] | ["*", ""] => Certainty::OneOfAll,
            _ => Certainty::Plain,
        };
        let exists = |text: &String| {
            let path = self.resolve(text);
            path.is_some_and(|path| on_disk(&path).symlink_metadata().is_ok())
        };
        found.retain(exists);
        found.sort();
        Vec::from_iter(found.into_iter().map(|text| Argument { text, certainty }))
    }

    /// `None` if there are too many.
    fn matches_in(
        &self,
        mut folders: Vec<String>,
        pattern: &str,
        is_last: bool,
    ) -> Option<Vec<String>> {
        let slash = if is_last { "" } else { "/" };
        if !has_wildcard(pattern) {
            let name = unescaped(pattern);
            return Some(Vec::from_iter(
                folders
                    .iter()
                    .map(|folder| format!("{folder}{name}{slash}")),
            ));
        }
        // zsh, and bash with `globstar`, take it for any number of folders.
        let is_deep = pattern == "**" && !is_last;
        let mut found = if is_deep { folders.clone() } else { Vec::new() };
        while let Some(folder) = folders.pop() {
            let Some(path) = self.resolve(&format!("{folder}./")) else {
                continue;
            };
            for entry in on_disk(&path).read_dir().into_iter().flatten().flatten() {
                let system = self.surroundings?;
                if found.len() > MOST_MATCHES || system.is_late() {
                    return None;
                }
                let name = name_of(&entry);
                let is_hidden = name.starts_with('.') && !pattern.starts_with('.');
                if is_hidden || !matches(pattern, &name) || !(is_last || entry.path().is_dir()) {
                    continue;
                }
                let text = format!("{folder}{name}{slash}");
                if is_deep {
                    if entry.path().is_symlink() || system.passes_over(&AbsPath::new(&entry.path()))
                    {
                        continue;
                    }
                    folders.push(text.clone());
                }
                found.push(text);
            }
        }
        Some(found)
    }
}
