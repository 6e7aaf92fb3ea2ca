//! Finds the program that a command in the settings names, and tells whether it needs a terminal.

use std::ffi::OsString;
use std::path::PathBuf;

use crate::config::Context;
use crate::error::{Code, Error};

const TERMINAL_EDITORS: &str = "vi view vim vimdiff rvim nvim nvi vis nano pico micro hx helix kak joe jed ne mg mcedit ed \
                                editor sensible-editor less more";
/// These programs print and exit, so their terminal has to stay open afterwards.
const PRINTING_PROGRAMS: &str = "diff sdiff colordiff icdiff wdiff delta difft git cat bat";

pub(super) struct Program {
    pub path: PathBuf,
    pub arguments: Vec<String>,
}

impl Program {
    /// `command` is a program, or words quoted as for a shell. Nothing in it is expanded but a leading `~`.
    pub fn find(context: &Context, command: &str) -> Option<Self> {
        let find = |program: &str| {
            let program = if program.starts_with('~') {
                context.expand(program)
            } else {
                program.into()
            };
            which::which_in(program, context.search_path(), &context.home).ok()
        };
        if let Some(path) = find(command) {
            return Some(Self {
                path,
                arguments: Vec::new(),
            });
        }
        let words = shlex::split(&if cfg!(windows) {
            command.replace('\\', "\\\\")
        } else {
            command.into()
        })?;
        let (program, arguments) = words.split_first()?;
        Some(Self {
            path: find(program)?,
            arguments: arguments.to_vec(),
        })
    }

    /// The program's path, then its arguments.
    pub fn words(&self) -> Vec<OsString> {
        std::iter::once(self.path.clone().into())
            .chain(self.arguments.iter().map(Into::into))
            .collect()
    }

    fn is_among(&self, names: &str) -> bool {
        names
            .split(' ')
            .any(|name| self.path.file_stem().is_some_and(|stem| stem == name))
    }

    fn has_any(&self, flags: &[&str]) -> bool {
        self.arguments
            .iter()
            .any(|argument| flags.contains(&argument.as_str()))
    }

    pub fn prints_and_exits(&self) -> bool {
        self.is_among(PRINTING_PROGRAMS)
    }

    /// Always false on Windows, which gives a console to any program that needs one.
    pub fn needs_terminal(&self) -> bool {
        let is_terminal_editor = self.is_among(TERMINAL_EDITORS) && !self.has_any(&["-g"]);
        let is_terminal_emacs = self.is_among("emacs emacsclient")
            && self.has_any(&["-nw", "-t", "--tty", "--no-window-system"]);
        !cfg!(windows) && (is_terminal_editor || is_terminal_emacs || self.prints_and_exits())
    }
}

/// The command that the user chose: the setting, or else the first of these environment variables that is set.
pub(super) fn chosen_command(
    context: &Context,
    setting: &str,
    variables: &[&str],
) -> Option<String> {
    let from_environment = variables.iter().filter_map(|name| context.env_text(name));
    [setting]
        .into_iter()
        .chain(from_environment)
        .map(str::trim)
        .find(|command| !command.is_empty())
        .map(String::from)
}

pub(super) fn not_found(noun: &str, command: Option<&str>) -> Error {
    let which = command.map_or_else(
        || format!("any {noun}"),
        |command| format!("the {noun} \"{command}\""),
    );
    Error::new(
        Code::NotFound,
        format!("Cannot find {which}. Install it, or name another in Settings."),
    )
}
