use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde::Serialize;

use super::AbsPath;

/// What the engine tells its host while it works and watches.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "EngineEvent"))]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Event {
    Progress(Progress),
    SearchFinished,
    /// Snapshots, stores or problems came or went.
    HistoryChanged,
    /// Files in these projects changed.
    DiskChanged {
        projects: Vec<AbsPath>,
    },
    /// A project has lost many files at once. The fields are those of its [`Loss`](crate::Loss).
    FilesLost {
        project: AbsPath,
        files: usize,
        snapshot: String,
        change: Option<String>,
        sentence: String,
    },
}

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Progress {
    pub phase: Phase,
    pub done: usize,
    /// Unknown while searching.
    pub total: Option<usize>,
    pub path: Option<AbsPath>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    Searching,
    /// A store that has many large transcripts.
    Reading,
    Comparing,
    Saving,
    Writing,
    Checking,
    /// The vault is being brought to a new format. It counts in percent, and reaches 100 when that is over.
    Upgrading,
}

const PROGRESS_INTERVAL: Duration = Duration::from_millis(80);

/// Hands events to the host's listener, from any thread.
pub(crate) struct Events {
    listener: Box<dyn Fn(Event) + Send + Sync>,
    last_progress: Mutex<Instant>,
}

impl Events {
    pub fn new(listener: impl Fn(Event) + Send + Sync + 'static) -> Self {
        Self {
            listener: Box::new(listener),
            last_progress: Mutex::new(Instant::now()),
        }
    }

    pub fn announce(&self, event: Event) {
        (self.listener)(event);
    }

    /// Cheap enough to call for every file: most calls are dropped, and then `path` is not called.
    pub fn progress(
        &self,
        phase: Phase,
        done: usize,
        total: Option<usize>,
        path: impl FnOnce() -> Option<AbsPath>,
    ) {
        let mut last = self.last_progress.lock();
        if last.elapsed() >= PROGRESS_INTERVAL {
            *last = Instant::now();
            drop(last);
            self.announce(Event::Progress(Progress {
                phase,
                done,
                total,
                path: path(),
            }));
        }
    }
}
