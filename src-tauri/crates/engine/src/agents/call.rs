//! Saving what an agent is about to change.

use std::collections::BTreeMap;

use super::Agent;
use super::payload::{
    Call, ToolAction, {self},
};
use crate::config::{Settings, protector_of, repository_of};
use crate::error::{Code, Error, Result};
use crate::history::History;
use crate::index::repository_or_project_of;
use crate::model::{AbsPath, Remark, count_of};
use crate::save::{
    CheckpointRequest, Occasion, {self},
};
use crate::text::command_label;
use crate::vault::Vault;
use crate::{disk, retention};

/// `beginning` hears of each project as a checkpoint of all of it begins.
pub(crate) fn run(history: &History, agent: Agent, input: &[u8], beginning: &dyn Fn(&AbsPath)) -> Result<()> {
    let parsed = payload::parse(agent, input, &history.context);
    let parsed = parsed.map_err(|fault| {
        Error::new(Code::Usage, format!("Its input {fault}. Install the hook again, or update Backtrail."))
    })?;
    let Some(Call { deed, tool, session, folder, top }) = parsed else { return Ok(()) };
    let (folder, top) = (
        disk::real_path(&folder),
        top.map(|top| disk::real_path(&top)).filter(|top| !history.context.is_home_or_above(top)),
    );
    let project_of = |place: &AbsPath| {
        let named = top.clone().filter(|top| top.contains(place));
        protector_of(&history.context, place).or(named).or_else(|| repository_or_project_of(&history.context, place))
    };
    let project = project_of(&folder).or(top.clone()).unwrap_or_else(|| folder.clone());
    let take = |project: &AbsPath, paths, label, tool: &str, title| {
        let request = CheckpointRequest {
            paths,
            label,
            agent: Some(agent.name().into()),
            ..CheckpointRequest::new(project.clone())
        };
        let most_bytes = most_bytes(history, project);
        save::take(history, &request, &Occasion::Hook { tool, title, session: session.clone(), most_bytes })
    };
    let (text, tool, title): (_, _, fn(&str) -> String) = match deed {
        ToolAction::Write(paths) => {
            // The agent writes through a link, to whatever it points at.
            let mut by_project = BTreeMap::<AbsPath, Vec<AbsPath>>::new();
            for file in paths.iter().map(|path| disk::real_path(path)) {
                let home =
                    file.parent().filter(|_| !project.contains(&file) || history.context.is_home_or_above(&project));
                let project = home.map_or_else(|| project.clone(), |home| project_of(&home).unwrap_or(home));
                by_project.entry(project).or_default().push(file);
            }
            let tool = if tool.contains("patch") {
                "patch"
            } else if tool == "write" {
                "write"
            } else {
                "edit"
            };
            let save = |(project, files): (AbsPath, Vec<AbsPath>)| {
                let subject = if let [only] = &files[..] { only.name().into() } else { count_of(files.len(), "file") };
                let paths = files.iter().map(AbsPath::to_path).collect();
                let taken = take(&project, paths, None, tool, format!("Before {tool} of {subject}"))?;
                taken.skipped.first().map_or(Ok(()), |Remark { path, reason }| {
                    Err(Error::at(Code::NotSaved, path, format!("{path} was not saved: {reason}.")))
                })
            };
            return save_each(by_project, save);
        }
        ToolAction::Shell(command) => (command, "shell", |label| format!("Before $ {label}")),
        ToolAction::Prompt(prompt) => (prompt, "prompt", |label| format!("Before “{label}”")),
    };
    let label = command_label(&text);
    let save_project = |project: &AbsPath| {
        if is_debounced(history, project) {
            return Ok(());
        }
        beginning(project);
        take(project, Vec::new(), label.clone(), tool, title(label.as_deref().unwrap_or("…"))).map(drop)
    };
    // A command can reach its whole repository, wherever in it the agent was started.
    let reach_of = |project: &AbsPath| repository_of(&history.context, project).unwrap_or_else(|| project.clone());
    let save = |project: &AbsPath| {
        let repository = reach_of(project);
        let outcome = save_project(&repository);
        // A repository may be too large to save where the part that the agent works in is not.
        if outcome.is_err() && repository != *project {
            save_project(project)?;
        }
        outcome
    };
    // After a `cd` out of the session's project, the command may reach either.
    let session_project = top.as_ref().and_then(project_of).filter(|other| !reach_of(&project).contains(other));
    save_each(session_project.iter().chain([&project]), save)
}

/// One that fails must not cost the others.
fn save_each<T>(projects: impl IntoIterator<Item = T>, save: impl Fn(T) -> Result<()>) -> Result<()> {
    Vec::from_iter(projects.into_iter().map(save)).into_iter().collect()
}

fn most_bytes(history: &History, project: &AbsPath) -> u64 {
    let used = protector_of(&history.context, project).is_none().then(|| retention::vault_use(history).ok()).flatten();
    used.map_or(u64::MAX, |used| used.limit())
}

/// Takes the checkpoint that a hook had no time for, so that the next has only the changes to save.
pub(crate) fn catch_up(history: &History, project: &AbsPath) -> Result<()> {
    let occasion = Occasion::CatchUp { most_bytes: most_bytes(history, project) };
    save::take(history, &CheckpointRequest::new(project.clone()), &occasion).map(drop)
}

/// In any doubt it is not, and the project is saved.
fn is_debounced(history: &History, project: &AbsPath) -> bool {
    let within = || {
        let seconds = Settings::load(&history.context).ok()?.hook_debounce_seconds?;
        let last = Vault::open_existing(&history.context.vault_path()).ok()??.last_checkpoint(project).ok()??;
        Some((0..i64::from(seconds)).contains(&history.context.now().duration_since(last.snapshot.time).as_secs()))
    };
    within() == Some(true)
}
