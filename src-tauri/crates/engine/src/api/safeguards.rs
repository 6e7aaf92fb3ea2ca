//! The true state of each agent's hook and each project, and the one plan that turns all of them on.

use std::path::Path;

use jiff::Timestamp;
use serde::Serialize;

use super::engine::Engine;
use crate::agents::{self, Agent, HookPlan, HookStatus};
use crate::error::Result;
use crate::external_tools;
use crate::index::ChangeFilter;
use crate::model::{AbsPath, Digest};
use crate::vault::Vault;

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Safeguards {
    pub agents: Vec<AgentState>,
    pub projects: Vec<ProjectState>,
    /// The app or `backtrail record` is running.
    pub recording: bool,
    /// The agents and the projects that protecting everything would turn on.
    pub open_agents: Vec<Agent>,
    pub open_projects: Vec<AbsPath>,
}

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct AgentState {
    pub hook: HookStatus,
    /// It has settings on this computer, or has made changes.
    pub found: bool,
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

/// All that protecting everything would change.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ProtectAllPlan {
    /// The plan's id. It is the same for as long as the plan is.
    pub plan: String,
    pub hooks: Vec<HookPlan>,
    pub projects: Vec<AbsPath>,
    /// Why some agents' hooks cannot be installed.
    pub refusals: Vec<String>,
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
        self.protected()?;
        let context = self.context();
        let active = self.change_agents()?;
        let agents = Vec::from_iter(agents::statuses(context).into_iter().map(|hook| {
            let mut above = hook.file.ancestors().skip(1);
            let own_folder = above.find(|folder| folder.name() != "plugins");
            AgentState {
                found: own_folder.is_some_and(|folder| folder.to_path().is_dir())
                    || active.iter().any(|name| name == hook.agent.name()),
                hook,
            }
        }));
        // With no agent here yet, whichever comes first must be covered from its first command.
        let is_none_found = agents.iter().all(|agent| !agent.found);
        let open_agents = agents.iter().filter(|AgentState { hook, found }| {
            (*found || is_none_found) && (!hook.installed || hook.broken || hook.outdated)
        });

        let projects = self.project_states()?;
        let mut open_projects = Vec::<AbsPath>::new();
        for project in &projects {
            let is_open = project.protected.is_none()
                && !project.missing
                && !context.is_home_or_above(&project.path)
                && !open_projects.iter().any(|top| top.contains(&project.path));
            if is_open && self.has_agents_work(&project.path)? {
                open_projects.push(project.path.clone());
            }
        }
        Ok(Safeguards {
            open_agents: open_agents.map(|state| state.hook.agent).collect(),
            agents,
            projects,
            recording: self.status.is_service_running(),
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

    fn has_agents_work(&self, project: &AbsPath) -> Result<bool> {
        let filter = ChangeFilter {
            project: Some(project.clone()),
            only_agents: true,
            ..ChangeFilter::default()
        };
        self.query(|history| Ok(!history.index.changes(&filter, 0, 1)?.is_empty()))
    }

    /// Plans hooks that run `program` for the agents that are found, and protecting the projects that they work in.
    pub fn plan_protect_all(&self, program: &Path) -> Result<ProtectAllPlan> {
        let state = self.safeguards()?;
        let mut hooks = Vec::new();
        let mut refusals = Vec::new();
        for agent in state.open_agents {
            match self.plan_hook(agent, Some(program)) {
                Ok(hook) => hooks.push(hook),
                Err(error) => refusals.push(error.message),
            }
        }
        let parts = hooks.iter().map(|hook| hook.plan.as_str());
        let parts = Vec::from_iter(parts.chain(state.open_projects.iter().map(AbsPath::as_str)));
        Ok(ProtectAllPlan {
            plan: Digest::new("protect all", parts.join("\n").as_str()).finish(),
            hooks,
            projects: state.open_projects,
            refusals,
        })
    }

    /// One part that fails does not stop the others. Returns what went wrong, as sentences.
    pub fn protect_all(&self, plan: &ProtectAllPlan) -> Vec<String> {
        let hooks = plan.hooks.iter().map(|hook| self.apply_hook(hook));
        let projects = plan
            .projects
            .iter()
            .map(|project| self.protect(&project.to_path()).map(drop));
        let failures = hooks.chain(projects).filter_map(Result::err);
        let failures = failures.map(|error| error.message);
        plan.refusals.iter().cloned().chain(failures).collect()
    }

    pub fn found_programs(&self) -> FoundPrograms {
        let [editors, diff_tools] = external_tools::found_programs(self.context());
        FoundPrograms {
            editors,
            diff_tools,
        }
    }
}
