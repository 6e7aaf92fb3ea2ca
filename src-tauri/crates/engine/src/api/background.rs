//! The engine's calls for protected projects, the background service, and agents' hooks.

use std::io::Read;
use std::path::Path;

use super::engine::Engine;
use crate::agents::{self, Agent, HookAnswer, HookFollowUp, HookPlan, HookStatus};
use crate::changes::{LOSS_REMEMBERED_FOR, Loss, losses};
use crate::config::protected_projects;
use crate::error::Result;
use crate::history::WriteGuard;
use crate::model::{AbsPath, Problem};
use crate::service::{EngineParts, ProtectReport, Protection, Service, protect};
use crate::{retention, vault};

impl Engine {
    pub(crate) fn service_parts(&self) -> EngineParts {
        EngineParts {
            history: self.history.clone(),
            indexer: self.indexer.clone(),
            status: self.status.clone(),
        }
    }

    /// Starts the background service, which runs until it is dropped. An engine runs one service at a time.
    ///
    /// The service keeps the index fresh and announces changes. While it holds the lease, it also records the
    /// protected projects, imports their snapshots, and prunes the vault.
    pub fn start_service(&self) -> Service {
        Service::start(self.service_parts())
    }

    /// The problems of the service, the hooks and the vault. `around` leaves out hooks' failures in other projects.
    pub(super) fn own_problems(&self, around: Option<&AbsPath>) -> Vec<Problem> {
        let mut hook_failures = agents::problems(self.context());
        if let Some(path) = around {
            let is_own = |path: &AbsPath| WriteGuard::without_index(self.context()).is_own(path);
            hook_failures.retain(|failure| path.overlaps(&failure.path) || is_own(&failure.path));
        }
        self.status
            .problems()
            .into_iter()
            .chain(hook_failures)
            .chain(retention::cap_warnings(&self.history, around))
            .collect()
    }

    /// Takes a first checkpoint of the folder and imports other tools' snapshots of it. From then on the [`Service`]
    /// records it.
    pub fn protect(&self, folder: &Path) -> Result<ProtectReport> {
        protect::protect(&self.service_parts(), folder)
    }

    pub fn unprotect(&self, folder: &Path) -> Result<AbsPath> {
        protect::unprotect(&self.history, folder)
    }

    pub fn protected(&self) -> Result<Vec<AbsPath>> {
        protected_projects(self.context())
    }

    pub fn protection(&self, project: &AbsPath) -> Result<Protection> {
        protect::protection(&self.service_parts(), project)
    }

    /// Each time in the past week that a project lost many files which have not come back. Newest first.
    pub fn losses(&self) -> Result<Vec<Loss>> {
        self.note_vault_changed();
        self.query_changes(|history| losses(history, LOSS_REMEMBERED_FOR, None, &self.harmless))
    }

    /// Plans to install a hook that runs `program`, or with `None`, to remove the hook. It writes nothing.
    pub fn plan_hook(&self, agent: Agent, program: Option<&Path>) -> Result<HookPlan> {
        agents::plan_hook(self.context(), agent, program)
    }

    /// `projects` are those whose own settings count.
    pub fn hook_status(&self, agent: Agent, projects: &[AbsPath]) -> HookStatus {
        agents::status_of(&self.history, agent, projects)
    }

    pub fn apply_hook(&self, plan: &HookPlan) -> Result<()> {
        // Applying must not run twice, so a corrupt index is rebuilt by this read beforehand.
        self.query(WriteGuard::load)?;
        agents::apply(&self.history, plan).inspect(|()| self.note_vault_changed())
    }

    /// How many bytes of each project's ignored and large files its checkpoints save. What now fits in a protected
    /// project is saved at once.
    pub fn set_project_budget(&self, bytes: u64) -> Result<()> {
        protect::set_budget(&self.service_parts(), bytes).inspect(|()| self.note_vault_changed())
    }

    /// Records what the agent's `input` reports, with the files that it concerns, and returns before the agent's time limit.
    /// A failure is shown among the problems for a day.
    pub fn answer_hook(&self, agent_name: &str, input: impl Read + Send + 'static) -> HookAnswer {
        let mut answer = agents::answer_hook(&self.history, agent_name, input);
        if answer.follow_up.is_none() && vault::is_spool_unattended(&self.context().vault_path()) {
            answer.follow_up = Some(HookFollowUp::default());
        }
        answer
    }

    /// Takes the spool in, and saves what a hook had no time for. It then prunes, unless a service is running and will: someone who uses only
    /// hooks has nothing else to prune their vault. It reads no other tool's store.
    pub fn follow_up_hook(&self, follow_up: &HookFollowUp) -> Result<()> {
        let taken_in = vault::attend_to_spool(&self.context().vault_path());
        let saved = agents::catch_up(&self.history, &follow_up.unsaved).and(taken_in);
        if self.status.is_service_running() {
            return saved;
        }
        saved.and(retention::prune_if_due(&self.history, &self.indexer))
    }
}

/// Single steps of the service and of a hook, which tests take without timers or threads.
#[cfg(test)]
impl Engine {
    pub(crate) fn keep(&self) -> Result<usize> {
        self.service_parts().import(&|| true)
    }

    pub(crate) fn run_hook(
        &self,
        agent: Agent,
        input: &[u8],
        will_save: &dyn Fn(&AbsPath),
    ) -> Result<()> {
        agents::record_call(
            &self.history,
            agent,
            input,
            will_save,
            &agents::Findings::default(),
        )
    }

    pub(crate) fn catch_up(&self, project: &AbsPath) -> Result<()> {
        agents::catch_up(&self.history, std::slice::from_ref(project))
    }
}
