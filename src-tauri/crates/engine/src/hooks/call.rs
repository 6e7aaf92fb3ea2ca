//! Saving what an agent is about to change.

use super::payload::{self, Call, Deed};
use super::{Agent, mask};
use crate::capture::{self, CheckpointRequest, Occasion};
use crate::disk;
use crate::error::{Code, Error, Result};
use crate::history::History;
use crate::model::{AbsPath, count_of};
use crate::retention;
use crate::settings::Settings;
use crate::vault::Vault;

/// `beginning` hears of each project as a checkpoint of all of it begins.
pub(crate) fn run(history: &History, agent: Agent, input: &[u8], beginning: &dyn Fn(&AbsPath)) -> Result<()> {
    let parsed = payload::parse(agent, input, &history.context);
    let parsed = parsed.map_err(|fault| {
        Error::new(Code::Usage, format!("Its input {fault}. Install the hook again, or update Backtrail."))
    })?;
    let Some(Call { deed, tool, session, folder, top }) = parsed else { return Ok(()) };
    let (folder, top) =
        (disk::real_path(&folder), top.map(|top| disk::real_path(&top)).filter(|top| !history.is_vast(top)));
    let project_of = |place: &AbsPath| {
        let named = top.clone().filter(|top| top.contains(place));
        history.protector_of(place).or(named).or_else(|| history.repository_or_project_of(place))
    };
    let project = project_of(&folder).or(top.clone()).unwrap_or_else(|| folder.clone());
    let most_bytes = retention::vault_use(history).map_or(u64::MAX, |used| used.limit());
    let take = |project: &AbsPath, paths, label, tool: &str, title| {
        let request = CheckpointRequest {
            paths,
            label,
            agent: Some(agent.name().into()),
            ..CheckpointRequest::new(project.clone())
        };
        let most_bytes = if history.protector_of(project).is_some() { u64::MAX } else { most_bytes };
        capture::take(history, &request, &Occasion::Hook { tool, title, session: session.clone(), most_bytes })
    };
    let (text, tool, title): (_, _, fn(&str) -> String) = match deed {
        Deed::Write(paths) => {
            // The agent writes through a link, to whatever it points at.
            let files: Vec<AbsPath> = paths.iter().map(|path| disk::real_path(path)).collect();
            let home = files[0].parent().filter(|_| !project.contains(&files[0]) || history.is_vast(&project));
            let project = home.map(|home| project_of(&home).unwrap_or(home)).unwrap_or(project);
            let tool = if tool.contains("patch") {
                "patch"
            } else if tool == "write" {
                "write"
            } else {
                "edit"
            };
            let subject = if let [only] = &files[..] { only.name().into() } else { count_of(files.len(), "file") };
            let taken = take(
                &project,
                files.iter().map(AbsPath::to_path).collect(),
                None,
                tool,
                format!("Before {tool} of {subject}"),
            )?;
            return taken.skipped.first().map_or(Ok(()), |missed| {
                Err(Error::at(
                    Code::NotSaved,
                    &missed.path,
                    format!("{} was not saved: {}.", missed.path, missed.reason),
                ))
            });
        }
        Deed::Shell(command) => (command, "shell", |label| format!("Before $ {label}")),
        Deed::Prompt(prompt) => (prompt, "prompt", |label| format!("Before “{label}”")),
    };
    let label = mask::label(&text);
    // After a `cd` out of the session's project, the command may reach either.
    let session_project = top.as_ref().and_then(project_of).filter(|other| !project.contains(other));
    let projects = session_project.iter().chain([&project]).filter(|project| !is_debounced(history, project));
    let save = |project: &AbsPath| {
        beginning(project);
        take(project, Vec::new(), label.clone(), tool, title(label.as_deref().unwrap_or("…"))).map(drop)
    };
    // One that fails must not cost the other.
    Vec::from_iter(projects.map(save)).into_iter().collect()
}

/// In any doubt it is not, and the project is saved.
fn is_debounced(history: &History, project: &AbsPath) -> bool {
    let within = || {
        let seconds = Settings::load(&history.context).ok()?.hook_debounce_seconds?;
        let last = Vault::open_existing(&history.vault_path).ok()??.last_checkpoint(project).ok()??;
        Some((0..i64::from(seconds)).contains(&history.context.now().duration_since(last.snapshot.time).as_secs()))
    };
    within() == Some(true)
}
