//! A hook has nobody to tell, so it leaves its failures for the window and `scan` to show.

use std::io::Write;
use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::config::Context;
use crate::disk;
use crate::error::Error;
use crate::model::{AbsPath, Digest, Problem, ProblemKind};

const SHOWN_FOR: SignedDuration = SignedDuration::from_hours(24);

#[derive(Serialize, Deserialize)]
struct Failure {
    time: Timestamp,
    agent: String,
    path: AbsPath,
    message: String,
}

/// The cache may be usable when the vault's folder is not, and the other way round.
fn folders(context: &Context) -> [PathBuf; 2] {
    [&context.cache_dir, &context.data_dir].map(|folder| folder.to_path().join("hook-failures"))
}

/// One that repeats is kept once.
pub(crate) fn record(context: &Context, agent: &str, error: &Error) {
    let path = error.path.clone().unwrap_or_else(|| AbsPath::new(&context.home));
    let name = Digest::new(agent, path.as_str()).add(format!("{:?}", error.code)).finish();
    let failure = Failure { time: context.now(), agent: agent.into(), path, message: error.message.clone() };
    let write = |folder: &PathBuf| {
        let mut file = disk::ReadOnlyFile::create(&folder.join(&name))?;
        file.write_all(&serde_json::to_vec(&failure)?).and_then(|()| file.finish())
    };
    // If neither can be written, the hook's standard error is all that is left.
    let _ = folders(context).iter().find(|folder| write(folder).is_ok());
}

/// Changes when a failure is left.
pub(crate) fn stamp(context: &Context) -> [Option<std::time::SystemTime>; 2] {
    folders(context).map(|folder| folder.metadata().and_then(|found| found.modified()).ok())
}

/// Those of the last day, newest first. Older ones are removed.
pub(crate) fn problems(context: &Context) -> Vec<Problem> {
    let mut failures = Vec::new();
    for file in folders(context).iter().filter_map(|folder| folder.read_dir().ok()).flatten().flatten() {
        match std::fs::read(file.path()).ok().and_then(|bytes| serde_json::from_slice::<Failure>(&bytes).ok()) {
            Some(failure) if context.now().duration_since(failure.time) > SHOWN_FOR => {
                drop(std::fs::remove_file(file.path()))
            }
            failure => failures.extend(failure),
        }
    }
    failures.sort_by_key(|failure| std::cmp::Reverse(failure.time));
    let problem = |Failure { time, agent, path, message }| {
        let when = context.time_zone.to_datetime(time).strftime("%Y-%m-%d %H:%M");
        Problem::new(ProblemKind::HookFailed, &path, format!("The {agent} hook failed at {when}. {message}"))
    };
    failures.into_iter().map(problem).collect()
}
