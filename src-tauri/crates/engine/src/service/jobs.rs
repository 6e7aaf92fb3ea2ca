//! The parts of the engine that background jobs work with.

use std::sync::Arc;

use super::problems::JobProblems;
use crate::error::Result;
use crate::history::History;
use crate::index::Indexer;
use crate::model::{Problem, ProblemKind};
use crate::retention;
use crate::save::import;

#[derive(Clone)]
pub(crate) struct Jobs {
    pub history: Arc<History>,
    pub indexer: Arc<Indexer>,
    pub problems: Arc<JobProblems>,
}

impl Jobs {
    /// Copies other tools' snapshots of the protected projects into the vault. Returns how many it copied.
    pub fn import(&self, go_on: &dyn Fn() -> bool) -> Result<usize> {
        self.indexer.retry_after_rebuild(|| {
            let report = import::import_protected(&self.history, go_on)?;
            self.problems.set("keep", report.problems);
            self.indexer.refresh_vault()?;
            Ok(report.copied)
        })
    }

    pub fn prune_if_due(&self) {
        let vault = self.history.context.vault_path();
        let failure = retention::prune_if_due(&self.history, &self.indexer).err();
        let problem = failure
            .map(|error| Problem::new(ProblemKind::Unreadable, error.path.as_ref().unwrap_or(&vault), &error.message));
        self.problems.set("prune", Vec::from_iter(problem));
    }
}
