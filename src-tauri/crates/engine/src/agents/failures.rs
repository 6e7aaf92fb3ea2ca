//! Hooks' failures. A hook must not print or fail, so it leaves each failure in a file for the window and `status` to show.

use std::io::Write;
use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::config::Context;
use crate::disk;
use crate::error::{Code, Error};
use crate::model::{AbsPath, Digest, Problem, ProblemKind};

const SHOWN_FOR: SignedDuration = SignedDuration::from_hours(24);

#[derive(Serialize, Deserialize)]
struct HookFailure {
    time: Timestamp,
    agent: String,
    path: AbsPath,
    message: String,
    /// The hook declined to save, and could still record the call.
    #[serde(default)]
    is_refusal: bool,
}

/// The cache may be usable when the vault's folder is not, and the other way round.
fn folders(context: &Context) -> [PathBuf; 2] {
    [&context.cache_dir, &context.data_dir].map(|folder| folder.to_path().join("hook-failures"))
}

/// A failure that repeats replaces its earlier file.
pub(super) fn record(context: &Context, agent: &str, error: &Error) {
    let path = error
        .path
        .clone()
        .unwrap_or_else(|| AbsPath::new(&context.home));
    let name = Digest::new(agent, path.as_str())
        .add(format!("{:?}", error.code))
        .finish();
    let failure = HookFailure {
        time: context.now(),
        agent: agent.into(),
        path,
        message: error.message.clone(),
        is_refusal: error.code == Code::Refused,
    };
    let write = |folder: &PathBuf| {
        let mut file = disk::ReadOnlyFile::create(&folder.join(&name))?;
        file.write_all(&serde_json::to_vec(&failure)?)
            .and_then(|()| file.finish())
    };
    // If neither folder can be written, there is nowhere left to report it.
    let _ = folders(context).iter().find(|folder| write(folder).is_ok());
}

/// A value that changes when a failure is recorded.
pub(crate) fn stamp(context: &Context) -> [Option<std::time::SystemTime>; 2] {
    folders(context).map(|folder| folder.metadata().and_then(|found| found.modified()).ok())
}

/// The failures of the last day, newest first. It deletes the files of older ones.
fn recent(context: &Context) -> Vec<HookFailure> {
    let mut failures = Vec::new();
    for file in folders(context)
        .iter()
        .filter_map(|folder| folder.read_dir().ok())
        .flatten()
        .flatten()
    {
        match std::fs::read(file.path())
            .ok()
            .and_then(|bytes| serde_json::from_slice::<HookFailure>(&bytes).ok())
        {
            Some(failure) if context.now().duration_since(failure.time) > SHOWN_FOR => {
                drop(std::fs::remove_file(file.path()))
            }
            failure => failures.extend(failure),
        }
    }
    failures.sort_by_key(|failure| std::cmp::Reverse(failure.time));
    failures
}

impl HookFailure {
    fn problem(&self, context: &Context) -> Problem {
        let Self { agent, message, .. } = self;
        let when = context
            .time_zone
            .to_datetime(self.time)
            .strftime("%Y-%m-%d %H:%M");
        Problem::new(
            ProblemKind::HookFailed,
            &self.path,
            format!("The {agent} hook failed at {when}. {message}"),
        )
    }
}

/// The failures of the last day, newest first.
pub(crate) fn problems(context: &Context) -> Vec<Problem> {
    recent(context)
        .iter()
        .map(|failure| failure.problem(context))
        .collect()
}

/// The agent's latest failure of the last day.
pub(super) fn last_problem(context: &Context, agent: &str) -> Option<Problem> {
    let last = recent(context)
        .into_iter()
        .find(|failure| failure.agent == agent)?;
    Some(last.problem(context))
}

/// Whether a call of the agent's hook since `time` may have left no row.
pub(super) fn has_lost_call_since(context: &Context, agent: &str, time: Timestamp) -> bool {
    recent(context)
        .iter()
        .any(|failure| failure.agent == agent && !failure.is_refusal && failure.time >= time)
}
