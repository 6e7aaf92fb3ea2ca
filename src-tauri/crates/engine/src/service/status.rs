//! The service's status and problems. The lease holder writes its own to disk, where any window or command can read them.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use jiff::Timestamp;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::lease::Lease;
use crate::config::Context;
use crate::disk;
use crate::error::Result;
use crate::model::{AbsPath, Event, Events, Problem, ProblemKind};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum JobName {
    Monitor,
    Dispatcher,
    Follower,
    Searcher,
    LossAlarm,
    Recorder,
    Upkeep,
}

/// The running service that holds the lease.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ServiceStatus {
    /// The id of its process.
    pub pid: u32,
    /// When it took the lease.
    #[cfg_attr(test, ts(type = "string"))]
    pub since: Timestamp,
}

#[derive(Serialize, Deserialize)]
struct StatusFile {
    #[serde(flatten)]
    service: ServiceStatus,
    problems: Vec<JobProblem>,
}

#[derive(Serialize, Deserialize)]
struct JobProblem {
    job: JobName,
    kind: ProblemKind,
    path: AbsPath,
    message: String,
}

/// Holds this process's job problems and its lease, if it has it, and reads the status of a holder in another process.
pub(crate) struct StatusBoard {
    context: Arc<Context>,
    events: Arc<Events>,
    state: Mutex<BoardState>,
}

#[derive(Default)]
struct BoardState {
    /// By job, and by the task of that job which reported them.
    problems: BTreeMap<(JobName, &'static str), Vec<Problem>>,
    held: Option<(Lease, ServiceStatus)>,
    /// False if the last write of the status file failed, as on a full disk.
    is_published: bool,
}

impl BoardState {
    fn job_problems(&self) -> Vec<JobProblem> {
        let mut all = Vec::new();
        for (&(job, _), problems) in &self.problems {
            for Problem {
                kind,
                path,
                message,
            } in problems.iter().cloned()
            {
                all.push(JobProblem {
                    job,
                    kind,
                    path,
                    message,
                });
            }
        }
        all
    }
}

impl StatusBoard {
    pub fn new(context: Arc<Context>, events: Arc<Events>) -> Self {
        Self {
            context,
            events,
            state: Mutex::default(),
        }
    }

    fn file(&self) -> PathBuf {
        self.context.data_dir.child("service.json").to_path()
    }

    /// Takes the lease if it is free, and otherwise keeps what this process has.
    pub(super) fn claim_lease(&self) -> Result<()> {
        let mut state = self.state.lock();
        state.held.take_if(|(lease, _)| !lease.is_valid());
        if state.held.is_none() {
            let Some(lease) = Lease::try_acquire(&self.context)? else {
                return Ok(());
            };
            // A holder that was killed has left its status, which would now pass for this one's.
            let _ = std::fs::remove_file(self.file());
            state.held = Some((
                lease,
                ServiceStatus {
                    pid: std::process::id(),
                    since: self.context.now(),
                },
            ));
            state.is_published = false;
        }
        if !state.is_published {
            self.publish(&mut state);
        }
        Ok(())
    }

    /// Gives up the lease and drops the problems of a service that has stopped.
    pub(super) fn clear(&self) {
        let mut state = self.state.lock();
        if state.held.is_some() {
            let _ = std::fs::remove_file(self.file());
        }
        *state = BoardState::default();
    }

    pub(super) fn holds_lease(&self) -> bool {
        self.state.lock().held.is_some()
    }

    /// Whether a service holds the lease, in this process or in another.
    pub fn is_service_running(&self) -> bool {
        Lease::is_held(&self.context)
    }

    /// Replaces what that task of the job reported before.
    pub(super) fn set_problems(&self, job: JobName, task: &'static str, problems: Vec<Problem>) {
        let mut state = self.state.lock();
        let reported = state.problems.entry((job, task)).or_default();
        if *reported == problems {
            return;
        }
        *reported = problems;
        self.publish(&mut state);
        // The listener may ask for the problems.
        drop(state);
        self.events.announce(Event::HistoryChanged);
    }

    fn publish(&self, state: &mut BoardState) {
        let Some((_, service)) = &state.held else {
            return;
        };
        let status = StatusFile {
            service: service.clone(),
            problems: state.job_problems(),
        };
        state.is_published = disk::save_json(&self.file(), &status).is_ok();
    }

    /// The status file counts only while the lease is held, since a service that was killed leaves its file behind.
    fn read_live_file(&self) -> Option<StatusFile> {
        if !self.is_service_running() {
            return None;
        }
        serde_json::from_slice(&std::fs::read(self.file()).ok()?).ok()
    }

    pub(super) fn service(&self) -> Option<ServiceStatus> {
        self.read_live_file().map(|file| file.service)
    }

    /// A value that changes when the status does, or when its service starts or dies.
    pub(super) fn stamp(&self) -> (bool, Option<SystemTime>) {
        (
            self.is_service_running(),
            self.file()
                .metadata()
                .and_then(|found| found.modified())
                .ok(),
        )
    }

    /// The problems of this process's jobs, and of the lease holder's.
    pub fn problems(&self) -> Vec<Problem> {
        self.problems_of(|_| true)
    }

    pub(super) fn problems_of(&self, is_wanted: impl Fn(JobName) -> bool) -> Vec<Problem> {
        let mut reported = self.state.lock().job_problems();
        if !self.holds_lease() {
            reported.extend(
                self.read_live_file()
                    .into_iter()
                    .flat_map(|file| file.problems),
            );
        }
        let mut problems = Vec::new();
        for JobProblem {
            job,
            kind,
            path,
            message,
        } in reported
        {
            let problem = Problem::new(kind, &path, message);
            // Two services follow the same stores, and so meet the same problems.
            if is_wanted(job) && !problems.contains(&problem) {
                problems.push(problem);
            }
        }
        problems
    }
}
