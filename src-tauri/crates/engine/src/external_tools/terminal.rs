//! Runs a command in a terminal, without knowing which terminal it is.
//!
//! Terminals disagree about `-e`: some take the words after it as a command, and others take a single string and
//! split it themselves. One word means the same to both, so the command goes into a script unless the user's setting
//! says how their terminal takes a command.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::Command;

use super::program::{Program, chosen_command, not_found};
use crate::config::Context;
use crate::error::{Code, Error, Result, cause};

/// The folder in the cache that holds what is handed to other programs. Old entries are removed from it.
pub(super) const OPENED_FOLDER: &str = "opened";

/// The two standard ways to ask for the user's default terminal: freedesktop.org's and Debian's.
const DEFAULT_TERMINAL_LAUNCHERS: [&str; 2] = ["xdg-terminal-exec -e", "x-terminal-emulator -e"];

/// A command that runs `words` in a new terminal. With `must_stay_open`, the terminal then waits for Enter.
pub(super) fn command(
    context: &Context,
    setting: &str,
    words: &[OsString],
    must_stay_open: bool,
) -> Result<Command> {
    let script = || {
        write_script(context, words, must_stay_open).map_err(|error| {
            let message = format!(
                "Cannot write to {} to start a terminal: {}.",
                context.cache_dir,
                cause(&error)
            );
            Error::new(Code::Io, message)
        })
    };
    let chosen = chosen_command(context, setting, &["TERMINAL"]);
    let found = match &chosen {
        Some(command) => Program::find(context, command),
        None => DEFAULT_TERMINAL_LAUNCHERS
            .iter()
            .find_map(|launcher| Program::find(context, launcher)),
    };
    let Some(terminal) = found else {
        if cfg!(target_os = "macos") {
            return Ok(open::with_command(
                script()?,
                chosen.as_deref().unwrap_or("Terminal"),
            ));
        }
        return Err(not_found("terminal", chosen.as_deref()));
    };

    let mut command = Command::new(&terminal.path);
    command.args(&terminal.arguments);
    let takes_words = terminal
        .arguments
        .iter()
        .any(|word| ["--", "-e", "-x"].contains(&word.as_str()));
    if !takes_words {
        command.arg("-e");
    }
    if takes_words && !must_stay_open {
        command.args(words);
    } else {
        command.arg(script()?);
    }
    Ok(command)
}

/// Writes a script that runs exactly these words. Each is quoted, so the shell expands nothing in a file's name.
fn write_script(
    context: &Context,
    words: &[OsString],
    must_stay_open: bool,
) -> io::Result<PathBuf> {
    let quoted = shlex::bytes::try_join(words.iter().map(|word| word.as_encoded_bytes()))
        .map_err(io::Error::other)?;
    let ending: &[u8] = if must_stay_open {
        b"\necho\necho 'Press Enter to close.'\nread -r _\n"
    } else {
        b"\n"
    };

    let parent = context.cache_dir.to_path().join(OPENED_FOLDER);
    let mut folders = std::fs::DirBuilder::new();
    let mut options = std::fs::File::options();
    #[cfg(unix)]
    {
        std::os::unix::fs::DirBuilderExt::mode(&mut folders, 0o700);
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o700);
    }
    folders.recursive(true).create(&parent)?;
    let script = tempfile::Builder::new()
        .prefix("terminal-")
        .tempdir_in(parent)?
        .keep()
        .join("run.command");
    options
        .write(true)
        .create_new(true)
        .open(&script)?
        .write_all(&[b"#!/bin/sh\n", &quoted[..], ending].concat())?;
    Ok(script)
}
