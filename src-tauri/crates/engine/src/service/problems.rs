//! What has gone wrong in this process's background jobs, which have no caller to fail to.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::model::{Event, Events, Problem};

pub(crate) struct JobProblems {
    events: Arc<Events>,
    by_job: Mutex<BTreeMap<&'static str, Vec<Problem>>>,
}

impl JobProblems {
    pub fn new(events: Arc<Events>) -> Self {
        Self { events, by_job: Mutex::default() }
    }

    /// Replaces what that job reported before.
    pub fn set(&self, job: &'static str, problems: Vec<Problem>) {
        let earlier = self.by_job.lock().insert(job, problems.clone());
        if earlier.unwrap_or_default() != problems {
            self.events.announce(Event::HistoryChanged);
        }
    }

    pub fn of(&self, job: &str) -> Vec<Problem> {
        self.by_job.lock().get(job).cloned().unwrap_or_default()
    }

    pub fn all(&self) -> Vec<Problem> {
        self.by_job.lock().values().flatten().cloned().collect()
    }
}
