//! Protected projects, the background service, and agents' hooks.

use super::engine::Engine;
use std::path::Path;

use crate::agents::{
    Agent, HookPlan, {self},
};
use crate::config::protected_projects;
use crate::error::{Error, Result};
use crate::history::{Loss, WriteGuard, recent_losses};
use crate::model::{AbsPath, Problem};
use crate::retention::{self};
use crate::service::Jobs;
use crate::service::protect::{
    ProtectReport, Protection, {self},
};
use crate::service::record::Recorder;
use crate::service::watch::Watch;

impl Engine {
    fn jobs(&self) -> Jobs {
        Jobs { history: self.history.clone(), indexer: self.indexer.clone(), problems: self.job_problems.clone() }
    }

    /// Searches the roots, then keeps the index fresh and the vault pruned until the result is dropped.
    pub fn watch(&self) -> Watch {
        Watch::start(self.jobs())
    }

    /// Those of the background jobs, the hooks and the vault.
    pub(super) fn own_problems(&self, around: Option<&AbsPath>) -> Vec<Problem> {
        let failures = agents::problems(self.context()).into_iter();
        let failures = failures.filter(|failure| {
            around.is_none_or(|path| {
                path.overlaps(&failure.path) || WriteGuard::without_index(self.context()).is_own(&failure.path)
            })
        });
        self.job_problems.all().into_iter().chain(failures).chain(retention::cap_warning(&self.history)).collect()
    }

    /// Takes a first checkpoint and keeps other tools' snapshots of it. From then on any [`Recorder`] records it.
    pub fn protect(&self, folder: &Path) -> Result<ProtectReport> {
        protect::protect(&self.jobs(), folder)
    }

    pub fn unprotect(&self, folder: &Path) -> Result<AbsPath> {
        protect::unprotect(&self.history, folder)
    }

    pub fn protected(&self) -> Result<Vec<AbsPath>> {
        protected_projects(&self.history.context)
    }

    pub fn protection(&self, project: &AbsPath) -> Result<Protection> {
        protect::protection(&self.jobs(), project)
    }

    /// Records the protected projects until the result is dropped.
    pub fn record(&self) -> Recorder {
        Recorder::start(self.jobs())
    }

    /// What a [`Recorder`] does as snapshots appear: copies those of protected projects into the vault.
    pub fn keep(&self) -> Result<usize> {
        self.jobs().import(&|| true)
    }

    /// For each protected project, the last time in the past day that many of its files went and have not come back.
    pub fn losses(&self) -> Result<Vec<Loss>> {
        recent_losses(&self.history)
    }

    /// Works out installing a hook that runs `program`, or with none, removing it. Writes nothing.
    pub fn plan_hook(&self, agent: Agent, program: Option<&Path>) -> Result<HookPlan> {
        agents::plan_hook(self.context(), agent, program)
    }

    pub fn apply_hook(&self, plan: &HookPlan) -> Result<()> {
        self.query(WriteGuard::load)?;
        agents::apply(&self.history, plan).inspect(|()| self.note_vault_changed())
    }

    /// Saves what the agent's `input` says it is about to change. `beginning` hears of each whole project first.
    pub fn run_hook(&self, agent: Agent, input: &[u8], beginning: &dyn Fn(&AbsPath)) -> Result<()> {
        agents::run(&self.history, agent, input, beginning)
    }

    /// Takes the checkpoint that a hook had no time for, unless nothing has changed.
    pub fn catch_up(&self, project: &AbsPath) -> Result<()> {
        agents::catch_up(&self.history, project)
    }

    /// It is among the problems for a day.
    pub fn report_hook_failure(&self, agent: &str, error: &Error) {
        agents::record_failure(self.context(), agent, error);
    }
}
