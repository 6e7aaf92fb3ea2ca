//! The one plan that turns all protection on, and the one that takes it out again.

use std::path::Path;

use serde::Serialize;

use super::engine::Engine;
use crate::agents::{self, Agent, HookPlan, HookStatus};
use crate::config::Settings;
use crate::error::Result;
use crate::model::{AbsPath, Digest, Event};
use crate::service::login::{self, Login};

/// All that `setup` would change. A part that is already as wanted is not in it.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ProtectAllPlan {
    /// The plan's id. It is the same for as long as the plan is.
    pub plan: String,
    /// Each part is to be turned off.
    pub removes: bool,
    pub hooks: Vec<HookPlan>,
    pub projects: Vec<AbsPath>,
    /// Protecting each project that an agent works in later.
    pub later_projects: bool,
    /// The file that starts recording at login.
    pub login: Option<AbsPath>,
    /// Why some agents' hooks cannot be changed.
    pub refusals: Vec<String>,
    #[serde(skip)]
    new_login: Option<Login>,
}

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct SetupReport {
    /// The parts that were not done, as sentences. All the others were.
    pub failures: Vec<String>,
    /// The hooks that are installed, and need something more of the person.
    pub waiting: Vec<HookStatus>,
}

impl ProtectAllPlan {
    pub fn is_empty(&self) -> bool {
        self.hooks.is_empty()
            && self.projects.is_empty()
            && !self.later_projects
            && self.login.is_none()
    }

    /// For a person who does not want that part, or an app that starts at login itself.
    pub fn without_login(self) -> Self {
        Self {
            login: None,
            new_login: None,
            ..self
        }
    }
}

impl Engine {
    /// Plans hooks that run `program` for the agents that are found, protecting the projects that they work in, and
    /// recording from login. With `None`, plans to take all of that out. It writes nothing.
    pub fn plan_setup(&self, program: Option<&Path>) -> Result<ProtectAllPlan> {
        let context = self.context();
        let removes = program.is_none();
        let follows_agents = Settings::load(context)?.protect_agent_projects == Some(true);
        // Removing must work even if the index or the vault cannot be read.
        let (agents, projects): (Vec<Agent>, _) = if removes {
            let hooks = agents::statuses(&self.history, &[]).into_iter();
            let ours = hooks.filter(|hook| hook.installed || hook.is_mentioned());
            (ours.map(|hook| hook.agent).collect(), self.protected()?)
        } else {
            let state = self.safeguards()?;
            (state.open_agents, state.open_projects)
        };
        let mut hooks = Vec::new();
        let mut refusals = Vec::new();
        for agent in agents {
            match self.plan_hook(agent, program) {
                Ok(hook) if hook.patch.is_empty() => {}
                Ok(hook) => hooks.push(hook),
                Err(error) => refusals.push(error.message),
            }
        }
        let new_login = program
            .map(|program| Login::new(context, program))
            .filter(|login| !login.is_on(context));
        let login = if removes {
            login::entry(context).or_else(|| login::app_entry(context))
        } else {
            new_login.as_ref().map(|login| login.file.clone())
        };
        let later_projects = follows_agents == removes;

        let mut digest = Digest::new("setup", &format!("{removes} {later_projects}"));
        let paths = projects.iter().chain(&login).map(AbsPath::as_str);
        for part in hooks.iter().map(|hook| hook.plan.as_str()).chain(paths) {
            digest.add(part);
        }
        Ok(ProtectAllPlan {
            plan: digest.finish(),
            removes,
            hooks,
            projects,
            later_projects,
            login,
            refusals,
            new_login,
        })
    }

    /// One part that fails does not stop the others. No history is removed.
    pub fn apply_setup(&self, plan: &ProtectAllPlan) -> SetupReport {
        let context = self.context();
        let mut outcomes = Vec::from_iter(plan.hooks.iter().map(|hook| self.apply_hook(hook)));
        if plan.removes {
            outcomes.push(Settings::update(context, |settings| {
                settings
                    .protected
                    .retain(|written| !plan.projects.contains(&context.real_folder(written)));
                settings.unprotected.clear();
                settings.protect_agent_projects = None;
                // The app then takes out whatever else starts it.
                settings.start_at_login = settings.start_at_login.map(|_| false);
                Ok(())
            }));
            outcomes.push(login::turn_off(context));
        } else {
            outcomes.extend(plan.projects.iter().map(|project| {
                self.protect(&project.to_path())
                    .map(drop)
                    .map_err(|mut error| {
                        error.message = format!("{project} is not protected. {}", error.message);
                        error
                    })
            }));
            outcomes.push(Settings::update(context, |settings| {
                settings.protect_agent_projects = Some(true);
                Ok(())
            }));
            outcomes.extend(plan.new_login.iter().map(|login| login.turn_on(context)));
        }
        self.history.events.announce(Event::HistoryChanged);
        let failures = outcomes
            .into_iter()
            .filter_map(Result::err)
            .map(|error| error.message);
        let mut waiting = agents::statuses(&self.history, &plan.projects);
        waiting.retain(|hook| !plan.removes && hook.is_waiting());
        SetupReport {
            failures: plan.refusals.iter().cloned().chain(failures).collect(),
            waiting,
        }
    }

    /// Runs the service for as long as `setup`'s login entry exists, unless another process does.
    pub fn record_from_login(&self) -> Result<()> {
        login::while_wanted(self.context(), || self.start_service())
    }
}
