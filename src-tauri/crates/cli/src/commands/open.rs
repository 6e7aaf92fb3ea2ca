//! `open`: starts the app, which hands the paths to the one that is running, if there is one.

use std::io::{self, ErrorKind, Seek};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use backtrail_engine::{AbsPath, Code, Error, Result, start_detached};

use crate::Done;
use crate::session::Session;

/// Long enough to see the app fail to start.
const WATCHED_FOR: Duration = Duration::from_millis(700);

pub fn open(session: &Session<'_>, typed: &[PathBuf]) -> Result<Done> {
    let paths: Vec<AbsPath> = typed
        .iter()
        .map(|path| AbsPath::new(&session.absolute(path)))
        .collect();
    let name = format!("backtrail-app{}", std::env::consts::EXE_SUFFIX);
    let beside = std::env::current_exe()
        .and_then(|own| own.canonicalize())
        .map(|own| own.with_file_name(&name));
    let failed = |error: io::Error| match error.kind() {
        ErrorKind::NotFound => Error::new(
            Code::NotFound,
            format!("Cannot find {name} beside this program or on PATH. Install it."),
        ),
        _ => Error::new(Code::Io, format!("Cannot start {name}: {error}.")),
    };
    let mut command = Command::new(
        beside
            .ok()
            .filter(|app| app.exists())
            .unwrap_or_else(|| name.clone().into()),
    );
    // As text, since a name that is not UTF-8 would not survive being handed on.
    command
        .args(paths.iter().map(AbsPath::as_str))
        .stdin(Stdio::null())
        .stdout(Stdio::null());
    // On Windows the app has no standard error to complain on.
    if cfg!(windows) {
        drop(start_detached(&mut command).map_err(failed)?);
    } else if let Some(said) = complaint_of(&mut command).map_err(failed)? {
        let message = format!("The window did not open. {}", said.trim());
        return Err(Error::new(Code::Io, message));
    }
    if session.output.is_json {
        session.output.json(&serde_json::json!({ "paths": paths }));
    }
    Ok(Done::Fully)
}

/// Starts the app, and gives what it said if it failed at once.
fn complaint_of(command: &mut Command) -> io::Result<Option<String>> {
    // Not a pipe, which the app could neither outlive nor let a caller see the end of.
    let mut complaints = tempfile::tempfile()?;
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    let mut app = command.stderr(complaints.try_clone()?).spawn()?;
    let started = Instant::now();
    while app.try_wait()?.is_none() && started.elapsed() < WATCHED_FOR {
        std::thread::sleep(Duration::from_millis(20));
    }
    if app.try_wait()?.is_none_or(|status| status.success()) {
        return Ok(None);
    }
    complaints.rewind()?;
    io::read_to_string(complaints).map(Some)
}
