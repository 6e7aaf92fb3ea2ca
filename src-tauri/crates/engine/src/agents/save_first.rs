//! Choosing what to save before an agent's action, and saving it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::adapter::{HookCall, InputFault, ToolAction, WriteKind};
use super::list::Agent;
use crate::config::{Context, Settings, protector_of, repository_of};
use crate::error::{Code, Error, Result};
use crate::history::History;
use crate::index::repository_or_project_of;
use crate::model::{AbsPath, Remark, Trigger, count_of};
use crate::save::{self, CheckpointOptions, CheckpointRequest, Scan};
use crate::text::{command_label, json};
use crate::vault::Vault;
use crate::{disk, retention};

/// Saves what the agent's `input` says it is about to change. Before a command or a prompt, `will_save` is told of
/// every project that is to be saved whole, before the first of them is begun.
pub(crate) fn save_before_call(
    history: &History,
    agent: Agent,
    input: &[u8],
    will_save: &dyn Fn(&AbsPath),
) -> Result<()> {
    let context = &history.context;
    let call = json::parse(input)
        .map_err(|error| InputFault::NotJson(error.to_string()))
        .and_then(|input| agent.adapter().parse_call(&input, context))
        .map_err(|fault| {
            Error::new(
                Code::Usage,
                format!("Its input {fault}. Install the hook again, or update Backtrail."),
            )
        })?;
    let Some(HookCall {
        action,
        session,
        working_dir,
        session_dir,
    }) = call
    else {
        return Ok(());
    };
    let session_dir = session_dir
        .map(|dir| disk::real_path(&dir))
        .filter(|dir| !context.is_home_or_above(dir));
    let saver = HookSaver {
        history,
        agent,
        session,
        session_dir,
    };
    let working_dir = disk::real_path(&working_dir);
    let project = saver
        .project_of(&working_dir)
        .or(saver.session_dir.clone())
        .unwrap_or(working_dir);
    match action {
        ToolAction::Write(kind, files) => saver.save_files(&project, kind, &files),
        ToolAction::Shell(command) => saver.save_projects(
            project,
            Trigger::Shell,
            &command,
            |label| format!("Before $ {label}"),
            will_save,
        ),
        ToolAction::Prompt(prompt) => saver.save_projects(
            project,
            Trigger::Prompt,
            &prompt,
            |label| format!("Before “{label}”"),
            will_save,
        ),
    }
}

/// Takes the checkpoints that a hook had no time for, so that the next hook has only the changes to save.
pub(crate) fn catch_up(history: &History, projects: &[AbsPath]) -> Result<()> {
    save_widest(&history.context, projects, |folder| {
        let options = CheckpointOptions::catch_up(size_limit(history, folder));
        save::take(history, &CheckpointRequest::new(folder.clone()), &options)
            .map(|taken| Some(taken.scan))
    })
}

/// What the checkpoints of one hook call have in common.
struct HookSaver<'a> {
    history: &'a History,
    agent: Agent,
    session: Option<String>,
    session_dir: Option<AbsPath>,
}

impl HookSaver<'_> {
    fn project_of(&self, folder: &AbsPath) -> Option<AbsPath> {
        let context = &self.history.context;
        protector_of(context, folder)
            .or_else(|| self.session_dir.clone().filter(|dir| dir.contains(folder)))
            .or_else(|| repository_or_project_of(context, folder))
    }

    fn request(&self, project: &AbsPath) -> CheckpointRequest {
        CheckpointRequest {
            agent: Some(self.agent.name().into()),
            ..CheckpointRequest::new(project.clone())
        }
    }

    fn options(
        &self,
        project: &AbsPath,
        trigger: Trigger,
        title: String,
    ) -> CheckpointOptions<'static> {
        CheckpointOptions::hook(
            trigger,
            title,
            self.session.clone(),
            size_limit(self.history, project),
        )
    }

    /// Saves each file in the project that holds it. `project` is the one that the agent works in.
    fn save_files(&self, project: &AbsPath, kind: WriteKind, files: &[PathBuf]) -> Result<()> {
        let mut by_project = BTreeMap::<AbsPath, Vec<AbsPath>>::new();
        // The agent writes through a link, to whatever it points at.
        for file in files.iter().map(|path| disk::real_path(path)) {
            let is_elsewhere =
                !project.contains(&file) || self.history.context.is_home_or_above(project);
            let holder = match file.parent() {
                Some(folder) if is_elsewhere => self.project_of(&folder).unwrap_or(folder),
                _ => project.clone(),
            };
            by_project.entry(holder).or_default().push(file);
        }
        // A project that fails must not keep the others from being saved.
        let mut outcome = Ok(());
        for (project, files) in by_project {
            outcome = outcome.and(self.save_files_of(&project, kind, &files));
        }
        outcome
    }

    fn save_files_of(&self, project: &AbsPath, kind: WriteKind, files: &[AbsPath]) -> Result<()> {
        let trigger = match kind {
            WriteKind::Edit => Trigger::Edit,
            WriteKind::Write => Trigger::Write,
            WriteKind::Patch => Trigger::Patch,
        };
        let subject = if let [only] = files {
            only.name().into()
        } else {
            count_of(files.len(), "file")
        };
        let request = CheckpointRequest {
            paths: files.iter().map(AbsPath::to_path).collect(),
            ..self.request(project)
        };
        let options = self.options(
            project,
            trigger,
            format!("Before {} of {subject}", trigger.name()),
        );
        match save::take(self.history, &request, &options)?
            .skipped
            .first()
        {
            Some(Remark { path, reason, .. }) => Err(Error::at(
                Code::NotSaved,
                path,
                format!("{path} was not saved: {reason}."),
            )),
            None => Ok(()),
        }
    }

    /// Saves all that a command or a prompt, whose text is `text`, can reach from `project`.
    fn save_projects(
        &self,
        project: AbsPath,
        trigger: Trigger,
        text: &str,
        title: fn(&str) -> String,
        will_save: &dyn Fn(&AbsPath),
    ) -> Result<()> {
        let context = &self.history.context;
        // After a `cd` out of the session's project, the command may reach either.
        let session_project = self
            .session_dir
            .as_ref()
            .and_then(|dir| self.project_of(dir));
        let mut projects = Vec::from_iter(session_project.filter(|other| !project.contains(other)));
        projects.push(project);
        projects
            .retain(|project| !is_debounced(self.history, &outermost_repository(context, project)));
        projects.iter().for_each(will_save);

        let label = command_label(text);
        save_widest(context, &projects, |folder| {
            if is_debounced(self.history, folder) {
                return Ok(None);
            }
            let request = CheckpointRequest {
                label: label.clone(),
                ..self.request(folder)
            };
            let options = self.options(folder, trigger, title(label.as_deref().unwrap_or("…")));
            save::take(self.history, &request, &options).map(|taken| Some(taken.scan))
        })
    }
}

/// The outermost repository at or above `project` and below the home folder, or else the project itself.
fn outermost_repository(context: &Context, project: &AbsPath) -> AbsPath {
    let repositories = std::iter::successors(repository_of(context, project), |inner| {
        repository_of(context, &inner.parent()?)
    });
    repositories.last().unwrap_or_else(|| project.clone())
}

/// Saves the widest folder around each project that can be saved, and returns the first failure.
///
/// A command can reach its whole repository wherever in it the agent works, and from a submodule it can reach the
/// repository around that. So this tries the outermost repository, then the closest, then the project alone, since the
/// wider ones may be too large. `save` returns what it walked, or `None` if the folder needed no checkpoint.
fn save_widest(
    context: &Context,
    projects: &[AbsPath],
    save: impl Fn(&AbsPath) -> Result<Option<Scan>>,
) -> Result<()> {
    let mut tried = BTreeMap::new();
    let mut first_failure = None;
    for project in projects {
        let closest = repository_of(context, project).unwrap_or_else(|| project.clone());
        for folder in [
            outermost_repository(context, project),
            closest.clone(),
            project.clone(),
        ] {
            let is_outer = !closest.contains(&folder);
            match tried.entry(folder).or_insert_with_key(&save) {
                // The outer repository's rules leave the inner one out, so that needs a checkpoint of its own.
                Ok(Some(scan)) if is_outer && !scan.folders.contains(&closest) => {}
                Ok(_) => break,
                Err(error) => _ = first_failure.get_or_insert_with(|| error.clone()),
            }
        }
    }
    first_failure.map_or(Ok(()), Err)
}

/// The most bytes that a hook may save at once. Only a project that the user has protected may exceed the vault's cap.
fn size_limit(history: &History, project: &AbsPath) -> u64 {
    if protector_of(&history.context, project).is_some() {
        return u64::MAX;
    }
    retention::vault_use(history).map_or(u64::MAX, |used| used.limit())
}

/// True if the project's last checkpoint is within `hookDebounceSeconds`. On any error it is false, so the hook saves.
fn is_debounced(history: &History, project: &AbsPath) -> bool {
    let is_recent = || {
        let seconds = Settings::load(&history.context)
            .ok()?
            .hook_debounce_seconds?;
        let last = Vault::open_existing(&history.context.vault_path())
            .ok()??
            .last_checkpoint(project)
            .ok()??;
        Some(
            (0..i64::from(seconds)).contains(
                &history
                    .context
                    .now()
                    .duration_since(last.snapshot.time)
                    .as_secs(),
            ),
        )
    };
    is_recent() == Some(true)
}
