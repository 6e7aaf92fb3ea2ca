//! Choosing and starting the editor and the diff tool. A file is only ever an argument to a program that is named here
//! or by the user: never a shell's text, and never handed to the system's opener, which would run some files.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use crate::config::{Context, Settings};
use crate::error::{Code, Error, Result, cause};
use crate::model::AbsPath;

const EDITORS: &[&str] = if cfg!(target_os = "macos") {
    &["code", "cursor", "zed", "subl", "open -t"]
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

const DIFF_TOOLS: &[&str] =
    &["code --diff", "codium --diff", "cursor --diff", "meld", "kdiff3", "kompare", "opendiff", "vimdiff"];

const FOR_A_TERMINAL: &str = "vi view vim vimdiff rvim nvim nvi vis nano pico micro hx helix kak joe jed ne mg mcedit ed \
                              editor sensible-editor less more";
/// These print and end, so their terminal has to stay open.
const PRINTING: &str = "diff sdiff colordiff icdiff wdiff delta difft git cat bat";

/// Each with the words that come before a command, and the flag that keeps it open. All of them take the command as
/// separate arguments; those that join it into a shell's text are left out.
const TERMINALS: [(&str, &[&str], Option<&str>); 14] = [
    ("xdg-terminal-exec", &[], None),
    ("ptyxis", &["--"], None),
    ("gnome-terminal", &["--"], None),
    ("kgx", &["--"], None),
    ("konsole", &["-e"], Some("--hold")),
    ("xfce4-terminal", &["-x"], Some("--hold")),
    ("mate-terminal", &["-x"], None),
    ("alacritty", &["-e"], Some("--hold")),
    ("kitty", &[], Some("--hold")),
    ("foot", &[], Some("--hold")),
    ("wezterm", &["start", "--"], None),
    ("ghostty", &["-e"], None),
    ("x-terminal-emulator", &["-e"], None),
    ("xterm", &["-e"], Some("-hold")),
];

/// Long enough to see a program fail to start.
const WATCHED_FOR: Duration = Duration::from_millis(600);

struct Role {
    noun: &'static str,
    variables: &'static [&'static str],
    usual: &'static [&'static str],
    /// A diff tool may end with 1 to say that the files differ.
    least_failure: i32,
}

const EDITOR: Role = Role {
    noun: "editor",
    variables: &["OPENCODE_BACKUP_EDITOR", "VISUAL", "EDITOR"],
    usual: EDITORS,
    least_failure: 1,
};
const DIFF_TOOL: Role =
    Role { noun: "diff tool", variables: &["OPENCODE_BACKUP_DIFF_CMD"], usual: DIFF_TOOLS, least_failure: 2 };

pub(crate) fn edit(context: &Context, file: &AbsPath) -> Result<()> {
    // Settings that cannot be read are among the problems already, and it takes an editor to mend them.
    let settings = Settings::load(context).unwrap_or_default();
    start(context, &EDITOR, &settings.editor, &settings.terminal, &[file])
}

pub(super) fn compare(context: &Context, files: [&AbsPath; 2]) -> Result<()> {
    let settings = Settings::load(context).unwrap_or_default();
    start(context, &DIFF_TOOL, &settings.diff_command, &settings.terminal, &files)
}

struct Program {
    path: PathBuf,
    arguments: Vec<String>,
}

impl Program {
    /// `command` is a program, or words quoted as for a shell. Nothing in it is expanded but a leading `~`.
    fn find(context: &Context, command: &str) -> Option<Self> {
        let find = |program: &str| {
            let program = if program.starts_with('~') { context.expand(program) } else { program.into() };
            which::which_in(program, context.env_text("PATH"), &context.home).ok()
        };
        if let Some(path) = find(command) {
            return Some(Self { path, arguments: Vec::new() });
        }
        let words = shlex::split(&if cfg!(windows) { command.replace('\\', "\\\\") } else { command.into() })?;
        let (program, arguments) = words.split_first()?;
        Some(Self { path: find(program)?, arguments: arguments.to_vec() })
    }

    fn is_among(&self, names: &str) -> bool {
        names.split(' ').any(|name| self.path.file_stem().is_some_and(|stem| stem == name))
    }

    fn has_any(&self, flags: &[&str]) -> bool {
        self.arguments.iter().any(|argument| flags.contains(&argument.as_str()))
    }

    /// Windows gives a console to any program that needs one.
    fn needs_terminal(&self) -> bool {
        !cfg!(windows)
            && ((self.is_among(FOR_A_TERMINAL) && !self.has_any(&["-g"]))
                || self.is_among(PRINTING)
                || (self.is_among("emacs emacsclient") && self.has_any(&["-nw", "-t", "--tty", "--no-window-system"])))
    }
}

fn given(context: &Context, setting: &str, variables: &[&str]) -> Option<String> {
    let from_environment = variables.iter().filter_map(|name| context.env_text(name));
    [setting].into_iter().chain(from_environment).map(str::trim).find(|command| !command.is_empty()).map(String::from)
}

fn not_found(noun: &str, command: Option<&str>) -> Error {
    let which = command.map_or_else(|| format!("any {noun}"), |command| format!("the {noun} \"{command}\""));
    Error::new(Code::NotFound, format!("Cannot find {which}. Install it, or name another in Settings."))
}

fn terminal(context: &Context, setting: &str, must_stay_open: bool) -> Result<Program> {
    let chosen = given(context, setting, &["TERMINAL"]);
    let mut terminal = match &chosen {
        Some(command) => Program::find(context, command),
        None => {
            let able = TERMINALS.iter().filter(|(.., hold)| must_stay_open && hold.is_some());
            able.chain(&TERMINALS).find_map(|(name, ..)| Program::find(context, name))
        }
    }
    .ok_or_else(|| not_found("terminal", chosen.as_deref()))?;
    let known = TERMINALS.iter().find(|(name, ..)| terminal.is_among(name));
    let guess: &[&str] = if terminal.arguments.is_empty() { &["-e"] } else { &[] };
    let (before, hold) = known.map_or((guess, None), |(_, before, hold)| (*before, *hold));
    if !terminal.has_any(&["-e", "-x", "--"]) {
        let words = hold.filter(|_| must_stay_open).into_iter().chain(before.iter().copied());
        let missing: Vec<String> = words.filter(|word| !terminal.has_any(&[word])).map(String::from).collect();
        terminal.arguments.extend(missing);
    }
    Ok(terminal)
}

fn start(context: &Context, role: &Role, setting: &str, terminal_setting: &str, files: &[&AbsPath]) -> Result<()> {
    let chosen = given(context, setting, role.variables);
    let program = match &chosen {
        Some(command) => Program::find(context, command),
        None => role.usual.iter().find_map(|command| Program::find(context, command)),
    }
    .ok_or_else(|| not_found(role.noun, chosen.as_deref()))?;
    let terminal = program.needs_terminal().then(|| terminal(context, terminal_setting, program.is_among(PRINTING)));

    let mut words = Vec::<OsString>::new();
    for Program { path, arguments } in terminal.transpose()?.into_iter().chain([program]) {
        words.push(path.into());
        words.extend(arguments.into_iter().map(Into::into));
    }
    words.extend(files.iter().map(|file| file.to_path().into()));
    let name = Path::new(&words[0]).display().to_string();
    let failed = |why: String| {
        Error::new(Code::Io, format!("Cannot start the {} with {name}: {why}. Check it in Settings.", role.noun))
    };

    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).env_clear().envs(&context.env).current_dir(&context.home);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    let mut child = command.spawn().map_err(|error| failed(cause(&error)))?;
    let (ended, has_ended) = mpsc::channel();
    std::thread::spawn(move || ended.send(child.wait()));
    match has_ended.recv_timeout(WATCHED_FOR).ok().and_then(|status| status.ok()?.code()) {
        Some(code) if code >= role.least_failure => Err(failed(format!("it ended at once, with status {code}"))),
        _ => Ok(()),
    }
}
