//! Chooses and starts the editor and the diff tool.
//!
//! A file is only ever an argument to a program that is named here or by the user. It is never handed to the system's
//! opener (`open::that`), which would run some files instead of showing them.

use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use super::program::{Program, chosen_command, not_found};
use super::terminal;
use crate::config::{Context, Settings};
use crate::error::{Code, Error, Result, cause};
use crate::model::AbsPath;

const EDITORS: &[&str] = if cfg!(target_os = "macos") {
    &["code", "cursor", "zed", "subl", "TextEdit"]
} else if cfg!(windows) {
    &["code", "cursor", "notepad"]
} else {
    &[
        "code",
        "codium",
        "cursor",
        "zed",
        "subl",
        "gnome-text-editor",
        "gedit",
        "kate",
        "kwrite",
        "mousepad",
        "xed",
        "pluma",
        "nano",
        "vim",
        "vi",
    ]
};

const DIFF_TOOLS: &[&str] = &[
    "code --diff",
    "codium --diff",
    "cursor --diff",
    "meld",
    "kdiff3",
    "kompare",
    "opendiff",
    "vimdiff",
];

/// How long a program is watched after it starts, to see whether it fails at once.
const WATCHED_FOR: Duration = Duration::from_millis(600);

/// What a program is started for.
struct Role {
    noun: &'static str,
    /// The environment variables that can name the program, in order of priority.
    variables: &'static [&'static str],
    /// The commands to try if the user has named none.
    defaults: &'static [&'static str],
    /// The lowest exit status that is a failure. A diff tool may exit with 1 to say that the files differ.
    lowest_failure: i32,
}

const EDITOR: Role = Role {
    noun: "editor",
    variables: &["OPENCODE_BACKUP_EDITOR", "VISUAL", "EDITOR"],
    defaults: EDITORS,
    lowest_failure: 1,
};
const DIFF_TOOL: Role = Role {
    noun: "diff tool",
    variables: &["OPENCODE_BACKUP_DIFF_CMD"],
    defaults: DIFF_TOOLS,
    lowest_failure: 2,
};

/// The editors, and the diff tools, that the environment names or that are well known and installed.
pub(crate) fn found_programs(context: &Context) -> [Vec<String>; 2] {
    [EDITOR, DIFF_TOOL].map(|role| {
        let named = chosen_command(context, "", role.variables);
        let known = role
            .defaults
            .iter()
            .filter(|command| named.as_deref() != Some(command));
        let commands = named
            .clone()
            .into_iter()
            .chain(known.map(ToString::to_string));
        commands
            .filter(|command| Program::find(context, command).is_some())
            .collect()
    })
}

pub(crate) fn edit(context: &Context, file: &AbsPath) -> Result<()> {
    // Unreadable settings are already reported as a problem, and the user needs an editor to repair them.
    let settings = Settings::load(context).unwrap_or_default();
    start(
        context,
        &EDITOR,
        command_for(
            context,
            &EDITOR,
            &settings.editor,
            &settings.terminal,
            &[file],
        )?,
    )
}

pub(super) fn compare(context: &Context, files: [&AbsPath; 2]) -> Result<()> {
    let settings = Settings::load(context).unwrap_or_default();
    start(
        context,
        &DIFF_TOOL,
        command_for(
            context,
            &DIFF_TOOL,
            &settings.diff_command,
            &settings.terminal,
            &files,
        )?,
    )
}

fn command_for(
    context: &Context,
    role: &Role,
    setting: &str,
    terminal_setting: &str,
    files: &[&AbsPath],
) -> Result<Command> {
    let chosen = chosen_command(context, setting, role.variables);
    let found = match &chosen {
        Some(command) => Program::find(context, command),
        None => role
            .defaults
            .iter()
            .find_map(|command| Program::find(context, command)),
    };
    let Some(program) = found else {
        // On macOS an editor is usually an application, such as "TextEdit", which is not on PATH.
        if cfg!(target_os = "macos")
            && let [file] = files
            && let Some(application) = chosen.as_deref().or(role.defaults.last().copied())
        {
            return Ok(open::with_command(file.to_path(), application));
        }
        return Err(not_found(role.noun, chosen.as_deref()));
    };

    let mut words = program.words();
    words.extend(files.iter().map(|file| file.to_path().into()));
    if program.needs_terminal() {
        return terminal::command(
            context,
            terminal_setting,
            &words,
            program.prints_and_exits(),
        )
        .map_err(|error| {
            // Someone who has named no program is missing an editor, and never asked for a terminal.
            let is_unasked =
                chosen.is_none() && terminal_setting.is_empty() && error.code == Code::NotFound;
            if is_unasked {
                not_found(role.noun, None)
            } else {
                error
            }
        });
    }
    // `open` takes one file and no other argument. On macOS it starts only applications, and on Windows it hides the
    // console, which an editor that the user named may need.
    let suits_open = !cfg!(target_os = "macos") && (!cfg!(windows) || chosen.is_none());
    if suits_open
        && let [_, file] = &words[..]
        && let Some(application) = program.path.to_str()
    {
        return Ok(open::with_command(file, application));
    }
    let mut command = Command::new(&program.path);
    command.args(&words[1..]);
    Ok(command)
}

/// Starts the program in a process group of its own, so that it outlives Backtrail.
fn start(context: &Context, role: &Role, mut command: Command) -> Result<()> {
    let name = command.get_program().display().to_string();
    let failed = |why: String| {
        Error::new(
            Code::Io,
            format!(
                "Cannot start the {} with {name}: {why}. Check it in Settings.",
                role.noun
            ),
        )
    };
    command
        .env_clear()
        .envs(&context.env)
        .current_dir(&context.home);
    command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    let mut child = command.spawn().map_err(|error| failed(cause(&error)))?;
    let (sender, exit) = mpsc::channel();
    std::thread::spawn(move || sender.send(child.wait()));
    match exit
        .recv_timeout(WATCHED_FOR)
        .ok()
        .and_then(|status| status.ok()?.code())
    {
        Some(code) if code >= role.lowest_failure => {
            Err(failed(format!("it ended at once, with status {code}")))
        }
        _ => Ok(()),
    }
}
