//! The parts of the engine that the service works with.

use std::sync::Arc;

use super::status::{JobName, StatusBoard};
use crate::config::Context;
use crate::error::{Error, Result};
use crate::history::History;
use crate::index::Indexer;
use crate::model::{Event, Problem, ProblemKind};
use crate::save::import;

#[derive(Clone)]
pub(crate) struct EngineParts {
    pub history: Arc<History>,
    pub indexer: Arc<Indexer>,
    pub status: Arc<StatusBoard>,
}

impl EngineParts {
    pub fn context(&self) -> &Context {
        &self.history.context
    }

    pub fn announce(&self, event: Event) {
        self.history.events.announce(event);
    }

    /// Copies other tools' snapshots of the protected projects into the vault. Returns how many it copied.
    pub fn import(&self, go_on: &dyn Fn() -> bool) -> Result<usize> {
        self.indexer.retry_after_rebuild(|| {
            let report = import::import_protected(&self.history, go_on)?;
            self.status
                .set_problems(JobName::Upkeep, "not imported", report.problems);
            self.indexer.refresh_vault()?;
            Ok(report.copied)
        })
    }

    /// A job has no caller to return an error to, so the error is shown among the problems until `task` next succeeds.
    pub(super) fn report<T>(&self, job: JobName, task: &'static str, outcome: Result<T>) {
        let problem = outcome.err().map(|Error { path, message, .. }| {
            Problem::new(
                ProblemKind::Unreadable,
                &path.unwrap_or_else(|| self.context().vault_path()),
                message,
            )
        });
        self.status.set_problems(job, task, Vec::from_iter(problem));
    }
}
