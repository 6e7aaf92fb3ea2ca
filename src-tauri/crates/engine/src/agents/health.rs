//! Whether each agent's hook really runs, and if not, why not.

use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use super::failures;
use super::hook_file::{Checkup, HookTrouble, Obstacle};
use super::install::{launch_of, plan_rewrite, read};
use super::list::Agent;
use crate::config::Context;
use crate::history::History;
use crate::index::ChangeFilter;
use crate::model::AbsPath;
use crate::vault::Vault;

/// An agent may write down a call a moment after its hook has run.
const SKEW: SignedDuration = SignedDuration::from_secs(1);
const MISS_SHOWN_FOR: SignedDuration = SignedDuration::from_hours(7 * 24);

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct HookStatus {
    pub agent: Agent,
    pub title: String,
    pub file: AbsPath,
    /// The agent has its folder or its program on this computer.
    pub found: bool,
    pub installed: bool,
    /// The program that the hook runs no longer exists.
    pub broken: bool,
    /// It still works, but installing it again would change it.
    pub outdated: bool,
    /// The hook follows the agent's documentation, and has never been tried in the agent.
    pub untested: bool,
    /// When it last recorded a call, in any project.
    #[cfg_attr(test, ts(type = "string | null"))]
    pub last_ran: Option<Timestamp>,
    /// The worst thing that is wrong with it.
    pub trouble: Option<HookTrouble>,
    /// The same in sentences, with the next step.
    pub problem: Option<String>,
}

/// `projects` are those whose own settings count, since a project can turn an agent's hooks off.
pub(crate) fn statuses(history: &History, projects: &[AbsPath]) -> Vec<HookStatus> {
    let status = |&agent: &Agent| status_of(history, agent, projects);
    Agent::ALL.iter().map(status).collect()
}

pub(crate) fn status_of(history: &History, agent: Agent, projects: &[AbsPath]) -> HookStatus {
    let context = &*history.context;
    // A vault that cannot be read is among the problems already.
    let vault = Vault::open_existing(&context.vault_path()).ok().flatten();
    let last_ran = vault.and_then(|vault| vault.last_hook_call(agent.name()).ok()?);
    let adapter = agent.adapter();
    let format = adapter.hook_format();
    let text_of = |file: &PathBuf| read(&AbsPath::new(file)).ok().flatten();
    let files = adapter.hook_files(context);
    let texts = Vec::from_iter(files.iter().map(text_of));
    let hook = texts
        .iter()
        .flatten()
        .find_map(|text| format.installed(text));
    let mut status = HookStatus {
        agent,
        title: agent.title().into(),
        file: AbsPath::new(&files[0]),
        found: agent.is_found(context),
        installed: hook.is_some(),
        broken: false,
        outdated: false,
        untested: adapter.is_untested(),
        last_ran,
        trouble: None,
        problem: None,
    };
    let failure = || {
        let problem = failures::last_problem(context, agent.name())?;
        Some(obstacle(HookTrouble::Failed, &problem.message))
    };
    let Some(hook) = hook else {
        let launch = launch_of(context, agent, "backtrail");
        let refusal = files
            .iter()
            .find_map(|file| plan_rewrite(agent, file, Some(&launch)).err());
        let refusal = refusal
            .filter(|_| status.found)
            .map(|error| obstacle(HookTrouble::Unreadable, &error.message));
        return status.with(refusal.or_else(failure));
    };

    let program = Path::new(&hook.launch.program);
    status.broken = program.is_absolute() && !program.exists();
    let current = launch_of(context, agent, &hook.launch.program);
    status.outdated = files.iter().zip(&texts).any(|(file, text)| {
        let wanted = format.install(file, text.as_deref(), &current);
        wanted.is_ok_and(|wanted| {
            !wanted
                .lines()
                .eq(text.as_deref().unwrap_or_default().lines())
        })
    });
    let changed = files[0].metadata().and_then(|found| found.modified()).ok();
    let changed = changed.and_then(|time| Timestamp::try_from(time).ok());
    let checkup = Checkup {
        context,
        file: &files[0],
        text: texts[0].as_deref().unwrap_or_default(),
        projects,
        has_run_since: last_ran > changed,
    };
    let gone = "The hook's program is gone, so nothing is saved. Install the hook again.";
    let stale = "The hook is out of date, so it saves less than it could. Install it again.";
    let worst = (status.broken.then(|| obstacle(HookTrouble::Broken, gone)))
        .or_else(|| adapter.obstacle(&checkup))
        .or_else(failure)
        .or_else(|| {
            status
                .outdated
                .then(|| obstacle(HookTrouble::Outdated, stale))
        })
        .or_else(|| {
            missed_call(
                history,
                agent,
                changed.max(last_ran.map(|time| time + SKEW)),
            )
        });
    status.with(worst)
}

impl HookStatus {
    /// Whether it is installed, and the agent will not run it until the person does something.
    pub fn is_waiting(&self) -> bool {
        use HookTrouble::{Disabled, Unreadable, Untrusted};
        self.installed && matches!(self.trouble, Some(Disabled | Unreadable | Untrusted))
    }

    /// Whether its file seems to have the hook, even if the file cannot be understood.
    pub(crate) fn is_mentioned(&self) -> bool {
        let words = format!(" hook run {}", self.agent.name());
        let bytes = crate::disk::read_text_file(&self.file.to_path());
        bytes.is_ok_and(|text| text.is_some_and(|text| text.contains(&words)))
    }

    fn with(self, obstacle: Option<Obstacle>) -> Self {
        Self {
            trouble: obstacle.as_ref().map(|it| it.trouble),
            problem: obstacle.map(|it| it.message),
            ..self
        }
    }
}

fn obstacle(trouble: HookTrouble, message: &str) -> Obstacle {
    Obstacle {
        trouble,
        message: message.into(),
    }
}

/// Whatever the cause, a hook that does not run shows as a call that the agent made after `since`.
fn missed_call(history: &History, agent: Agent, since: Option<Timestamp>) -> Option<Obstacle> {
    let context: &Context = &history.context;
    let since = since.max(Some(context.now() - MISS_SHOWN_FOR))?;
    let time = match agent.adapter().transcripts(context) {
        Some(transcripts) => transcripts.last_call_after(since)?,
        // Such a change can only have come from the agent's own store.
        None => {
            let filter = ChangeFilter {
                agent: Some(agent.name().into()),
                since: Some(since),
                ..ChangeFilter::default()
            };
            *history.index.change_times(&filter).ok()?.first()?
        }
    };
    let when = context
        .time_zone
        .to_datetime(time)
        .strftime("%Y-%m-%d %H:%M");
    let title = agent.title();
    let message = format!(
        "The hook did not run when {title} used a tool at {when}, so nothing was saved first. Restart {title}. \
         If this stays, update it, and check that it is not started with hooks off or inside a sandbox."
    );
    Some(obstacle(HookTrouble::Missed, &message))
}
