//! Recording from login, with no window.
//!
//! Each system starts what a file in the right folder names, so this only writes and removes files, and never talks to a
//! service manager. The recorder stops by itself once its file is gone.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use super::detached::start_detached;
use super::lease::Lease;
use crate::config::Context;
use crate::error::{Code, Error, Result};
use crate::model::AbsPath;

const ARGUMENTS: [&str; 2] = ["record", "--at-login"];
/// The recorder that the login entry starts holds this, so there is one at most.
const LOCK: &str = "login.lock";
/// A login session lacks what a shell's profile sets.
const VARIABLES: [&str; 3] = ["XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"];
const LONGEST_WAIT: Duration = Duration::from_secs(10);
const POLL: Duration = Duration::from_millis(100);

#[derive(Debug, Clone, Copy, PartialEq)]
enum Starter {
    Systemd,
    XdgAutostart,
    Launchd,
    StartupFolder,
}

impl Starter {
    const ALL: [Self; 4] = [
        Self::Systemd,
        Self::XdgAutostart,
        Self::Launchd,
        Self::StartupFolder,
    ];

    fn here(context: &Context) -> Self {
        let runtime = context.env_path("XDG_RUNTIME_DIR");
        if cfg!(windows) {
            Self::StartupFolder
        } else if cfg!(target_os = "macos") {
            Self::Launchd
        } else if runtime.is_some_and(|folder| folder.join("systemd").is_dir()) {
            Self::Systemd
        } else {
            Self::XdgAutostart
        }
    }

    fn file(self, context: &Context) -> PathBuf {
        let beside_settings = |name| context.config_dir.with_file_name(name);
        match self {
            Self::Systemd => beside_settings("systemd/user/backtrail.service"),
            Self::XdgAutostart => beside_settings("autostart/backtrail-record.desktop"),
            Self::Launchd => context
                .home
                .join("Library/LaunchAgents/app.backtrail.record.plist"),
            Self::StartupFolder => beside_settings(
                "Microsoft/Windows/Start Menu/Programs/Startup/backtrail-record.cmd",
            ),
        }
    }

    /// `words` are the whole command.
    fn text(self, words: &[String]) -> String {
        let line = |quote: fn(&str) -> String| {
            Vec::from_iter(words.iter().map(|word| quote(word))).join(" ")
        };
        match self {
            Self::Systemd => format!(
                "[Unit]\nDescription=Backtrail's recorder\n\n[Service]\nExecStart={}\nRestart=on-failure\n\n[Install]\nWantedBy=default.target\n",
                line(|word| format!(
                    "\"{}\"",
                    escaped(word, "\\\"").replace('%', "%%").replace('$', "$$")
                ))
            ),
            // The file's own escapes are taken out before those of the command.
            Self::XdgAutostart => format!(
                "[Desktop Entry]\nType=Application\nName=Backtrail's recorder\nExec={}\nTerminal=false\n",
                line(|word| format!(
                    "\"{}\"",
                    escaped(&escaped(word, "\\\"`$"), "\\").replace('%', "%%")
                ))
            ),
            Self::Launchd => format!(
                "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<plist version=\"1.0\"><dict>\n\
                 <key>Label</key><string>app.backtrail.record</string>\n\
                 <key>ProgramArguments</key><array>{}</array>\n\
                 <key>RunAtLoad</key><true/>\n\
                 <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>\n</dict></plist>\n",
                line(|word| format!(
                    "<string>{}</string>",
                    word.replace('&', "&amp;").replace('<', "&lt;")
                ))
            ),
            // A console program would otherwise keep a window open.
            Self::StartupFolder => format!(
                "@chcp 65001 >nul\r\n@start \"\" conhost --headless {}\r\n",
                line(|word| format!("\"{}\"", word.replace('%', "%%")))
            ),
        }
    }
}

fn escaped(word: &str, special: &str) -> String {
    let escape = |c| special.contains(c).then_some('\\').into_iter().chain([c]);
    word.chars().flat_map(escape).collect()
}

/// The link that `systemctl --user enable` would make.
fn systemd_link(context: &Context) -> PathBuf {
    Starter::Systemd
        .file(context)
        .with_file_name("default.target.wants/backtrail.service")
}

/// The file that starts the recorder at login, if there is one.
pub(crate) fn entry(context: &Context) -> Option<AbsPath> {
    let mut files = Starter::ALL.iter().map(|starter| starter.file(context));
    files
        .find(|file| file.is_file())
        .map(|file| AbsPath::new(&file))
}

/// The file that `backtrail-app` keeps for starting in the tray, if there is one. On Windows that is in the registry.
pub(crate) fn app_entry(context: &Context) -> Option<AbsPath> {
    let files = [
        ".config/autostart/Backtrail.desktop",
        "Library/LaunchAgents/Backtrail.plist",
    ];
    let is_ours =
        |file: &PathBuf| fs::read_to_string(file).is_ok_and(|text| text.contains("backtrail-app"));
    let file = files
        .map(|name| context.home.join(name))
        .into_iter()
        .find(is_ours)?;
    Some(AbsPath::new(&file))
}

/// What starting `program` at login takes.
#[derive(Debug, Clone)]
pub(crate) struct Login {
    pub file: AbsPath,
    starter: Starter,
    program: PathBuf,
    text: String,
}

impl Login {
    pub fn new(context: &Context, program: &Path) -> Self {
        let mut existing = Starter::ALL
            .into_iter()
            .filter(|starter| starter.file(context).is_file());
        let starter = existing.next().unwrap_or_else(|| Starter::here(context));
        let set = VARIABLES.iter().filter(|_| cfg!(target_os = "linux"));
        let mut words = Vec::from_iter(
            set.filter_map(|name| Some(format!("{name}={}", context.env_text(name)?))),
        );
        if !words.is_empty() {
            words.insert(0, "/usr/bin/env".into());
        }
        words.push(program.to_string_lossy().into());
        words.extend(ARGUMENTS.map(String::from));
        Self {
            file: AbsPath::new(&starter.file(context)),
            text: starter.text(&words),
            program: program.into(),
            starter,
        }
    }

    /// Whether the entry is as it should be, and its recorder is running.
    pub fn is_on(&self, context: &Context) -> bool {
        fs::read_to_string(self.file.to_path()).is_ok_and(|text| text == self.text)
            && (self.starter != Starter::Systemd || systemd_link(context).exists())
            && Lease::is_held_at(&context.data_dir.child(LOCK))
    }

    /// Writes the entry, and starts the recorder now.
    pub fn turn_on(&self, context: &Context) -> Result<()> {
        self.write(context)
            .map_err(|error| Error::io("write", &self.file, &error))?;
        let program = AbsPath::new(&self.program);
        let mut command = Command::new(&self.program);
        command
            .args(ARGUMENTS)
            .current_dir(&context.home)
            .env_clear()
            .envs(&context.env);
        // It must outlive the terminal that it was started from.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let wait =
            start_detached(&mut command).map_err(|error| Error::io("start", &program, &error))?;
        let waiter = std::thread::spawn(wait);
        let is_recording =
            || Lease::is_held_at(&context.data_dir.child(LOCK)) && Lease::is_held(context);
        wait_until(|| is_recording() || waiter.is_finished());
        if is_recording() {
            return Ok(());
        }
        let message = "The recorder did not start. Run `backtrail record` to see why.";
        Err(Error::at(Code::Io, &program, message))
    }

    fn write(&self, context: &Context) -> io::Result<()> {
        let make_folder_of = |file: &Path| fs::create_dir_all(file.parent().unwrap_or(file));
        let file = self.file.to_path();
        make_folder_of(&file)?;
        fs::write(&file, &self.text)?;
        let link = systemd_link(context);
        if self.starter == Starter::Systemd && !link.is_symlink() {
            make_folder_of(&link)?;
            #[cfg(unix)]
            std::os::unix::fs::symlink(&file, &link)?;
        }
        Ok(())
    }
}

/// Removes every login entry of ours, and waits for the recorder to stop.
pub(crate) fn turn_off(context: &Context) -> Result<()> {
    let files = Starter::ALL
        .map(|starter| starter.file(context))
        .into_iter();
    for file in files
        .chain([systemd_link(context)])
        .chain(app_entry(context).map(|file| file.to_path()))
    {
        if file.symlink_metadata().is_ok() {
            fs::remove_file(&file)
                .map_err(|error| Error::io("remove", &AbsPath::new(&file), &error))?;
        }
    }
    wait_until(|| !Lease::is_held_at(&context.data_dir.child(LOCK)));
    Ok(())
}

/// Keeps what `start` returns for as long as there is a login entry. It returns at once if another process does so.
pub(crate) fn while_wanted<T>(context: &Context, start: impl FnOnce() -> T) -> Result<()> {
    if entry(context).is_some()
        && let Some(_lease) = Lease::try_acquire_at(context.data_dir.child(LOCK))?
    {
        let _running = start();
        while entry(context).is_some() {
            std::thread::sleep(POLL * 10);
        }
    }
    Ok(())
}

fn wait_until(is_done: impl Fn() -> bool) {
    let started = Instant::now();
    while !is_done() && started.elapsed() < LONGEST_WAIT {
        std::thread::sleep(POLL);
    }
}

#[test]
fn each_system_is_given_the_path_as_one_word() {
    let words = ["/R&D 100%/$b".into(), "record".into()];
    let commands = [
        r#"ExecStart="/R&D 100%%/$$b" "record""#,
        r#"Exec="/R&D 100%%/\\$b" "record""#,
        "<array><string>/R&amp;D 100%/$b</string> <string>record</string></array>",
        r#"--headless "/R&D 100%%/$b" "record""#,
    ];
    for (starter, command) in Starter::ALL.into_iter().zip(commands) {
        assert!(
            starter.text(&words).contains(command),
            "{}",
            starter.text(&words)
        );
    }
}
