//! The true state of each agent's hook and each project.

use jiff::Timestamp;
use serde::Serialize;

use super::engine::Engine;
use crate::agents::{self, Agent, HookStatus};
use crate::config::{Settings, project_budget};
use crate::error::Result;
use crate::external_tools;
use crate::model::AbsPath;
use crate::service::{agent_projects, login};
use crate::vault::Vault;

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Safeguards {
    pub agents: Vec<HookStatus>,
    pub projects: Vec<ProjectState>,
    /// The app or `backtrail record` is running.
    pub recording: bool,
    /// Recording starts at login.
    pub from_login: bool,
    /// Each project that an agent works in later will be protected.
    pub later_projects: bool,
    /// How many bytes of each project's ignored and large files are saved.
    pub project_budget: u64,
    /// The agents and the projects that protecting everything would turn on.
    pub open_agents: Vec<Agent>,
    pub open_projects: Vec<AbsPath>,
}

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ProjectState {
    pub path: AbsPath,
    pub missing: bool,
    /// The outermost protected project at or above this one.
    pub protected: Option<AbsPath>,
    /// The time of the last checkpoint of all of it.
    #[cfg_attr(test, ts(type = "string | null"))]
    pub last_saved: Option<Timestamp>,
    /// Why it is polled, or not recorded.
    pub problem: Option<String>,
}

/// The commands of the well-known programs that are installed, the default first.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct FoundPrograms {
    pub editors: Vec<String>,
    pub diff_tools: Vec<String>,
}

impl Engine {
    pub fn safeguards(&self) -> Result<Safeguards> {
        // Settings that cannot be read must not pass for settings that protect nothing.
        let context = self.context();
        let settings = Settings::load(context)?;
        let open_projects = agent_projects::unprotected(&self.service_parts())?;
        let projects = self.project_states()?;
        let paths = Vec::from_iter(projects.iter().map(|project| project.path.clone()));
        let active = self.change_agents()?;
        let mut agents = agents::statuses(&self.history, &paths);
        for hook in &mut agents {
            hook.found |= active.iter().any(|name| name == hook.agent.name());
        }
        // With no agent here yet, the commonest are covered from their first command.
        let is_none_found = agents.iter().all(|hook| !hook.found);
        let commonest = [Agent::ClaudeCode, Agent::Opencode, Agent::Kilo];
        let is_wanted =
            |hook: &HookStatus| hook.found || is_none_found && commonest.contains(&hook.agent);
        let open_agents = agents
            .iter()
            .filter(|hook| is_wanted(hook) && !hook.installed || hook.broken || hook.outdated);
        Ok(Safeguards {
            open_agents: open_agents.map(|hook| hook.agent).collect(),
            agents,
            project_budget: project_budget(context),
            projects,
            recording: self.status.is_service_running(),
            from_login: login::entry(context).is_some() || settings.start_at_login == Some(true),
            later_projects: settings.protect_agent_projects == Some(true),
            open_projects,
        })
    }

    /// A project comes before those inside it.
    fn project_states(&self) -> Result<Vec<ProjectState>> {
        let overview = self.overview()?;
        let known = overview.projects.iter().map(|project| &project.path);
        let mut paths = Vec::from_iter(known.chain(&overview.protected));
        paths.sort();
        paths.dedup();
        // A vault that cannot be read is among the problems already.
        let vault = Vault::open_existing(&self.context().vault_path()).unwrap_or_default();
        let problems = self.status.problems();
        let states = paths.into_iter().map(|path| {
            let around = overview.protected.iter().filter(|top| top.contains(path));
            let protected = around.min();
            let last = vault
                .as_ref()
                .and_then(|vault| vault.last_checkpoint(protected.unwrap_or(path)).ok()?);
            let problem = problems.iter().find(|it| Some(&it.path) == protected);
            ProjectState {
                path: path.clone(),
                missing: !path.to_path().is_dir(),
                protected: protected.cloned(),
                last_saved: last.map(|last| last.snapshot.time),
                problem: problem.map(|problem| problem.message.clone()),
            }
        });
        Ok(states.collect())
    }

    /// Where `program` is installed as the `backtrail` command, if it is.
    pub fn command_place(&self, program: &std::path::Path) -> Option<external_tools::CommandPlace> {
        external_tools::command_place(self.context(), program)
    }

    /// Puts `program` on the `PATH`. On macOS it may ask for an administrator's password.
    pub fn link_command(&self, program: &std::path::Path) -> Result<()> {
        external_tools::link_command(self.context(), program)
    }

    pub fn found_programs(&self) -> FoundPrograms {
        let [editors, diff_tools] = external_tools::found_programs(self.context());
        FoundPrograms {
            editors,
            diff_tools,
        }
    }
}
