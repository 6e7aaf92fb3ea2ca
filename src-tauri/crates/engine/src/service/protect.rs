//! Protecting and unprotecting a project, and reporting how well one is covered.

use std::path::Path;

use jiff::Timestamp;
use serde::Serialize;

use super::budget::{Budget, is_unfit};
use super::parts::EngineParts;
use super::status::{JobName, ServiceStatus};
use crate::agents::{self, HookStatus};
use crate::config::{self, Settings, project_budget, protector_of};
use crate::disk;
use crate::error::{Code, Error, Result};
use crate::git::Inclusion;
use crate::history::{History, selection_of};
use crate::model::NextStep;
use crate::model::{AbsPath, Coverage, EntryState, Event, Reason, RelPath, Remark};
use crate::save::{self, CheckpointReport, CheckpointRequest};
use crate::vault::{SnapshotRow, Vault};

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ProtectReport {
    #[serde(flatten)]
    pub checkpoint: CheckpointReport,
    /// How many of other tools' snapshots were copied into the vault.
    pub kept: usize,
    /// The app or `backtrail record` is running.
    pub recording: bool,
}

/// How well one project is covered.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Protection {
    pub project: AbsPath,
    /// The outermost protected project at or above this one.
    pub protected: Option<AbsPath>,
    /// The project is protected, and the app or `backtrail record` is running.
    pub recording: bool,
    /// The service that records all protected projects, if one is running.
    pub service: Option<ServiceStatus>,
    /// Why the service polls the project and does not watch it, or why it cannot record it.
    pub polling: Option<String>,
    pub hooks: Vec<HookStatus>,
    /// The time of the last checkpoint of the whole project.
    #[cfg_attr(test, ts(type = "string | null"))]
    pub last_saved: Option<Timestamp>,
    /// How many files that checkpoint saved.
    pub files: usize,
    /// The paths that the last checkpoint skipped.
    pub left_out: Vec<Remark>,
    pub budget: Budget,
}

/// If the first checkpoint fails, nothing is protected.
pub(crate) fn protect(parts: &EngineParts, folder: &Path) -> Result<ProtectReport> {
    let context = parts.context();
    let project = disk::real_path(folder);
    // Settings that cannot be read must fail this before anything is saved.
    Settings::load(context)?;
    let request = CheckpointRequest {
        label: Some("When it was protected".into()),
        ..CheckpointRequest::new(project.clone())
    };
    let checkpoint = save::checkpoint(&parts.history, &request)?;
    Settings::update(context, |settings| {
        if !context.real_folders(&settings.protected).contains(&project) {
            settings.protected.push(project.to_string());
        }
        settings
            .unprotected
            .retain(|written| context.real_folder(written) != project);
        Ok(())
    })?;
    parts
        .indexer
        .retry_after_rebuild(|| parts.indexer.refresh_around(&project, false))?;
    let kept = parts.import(&|| true)?;
    parts.announce(Event::HistoryChanged);
    Ok(ProtectReport {
        checkpoint,
        kept,
        recording: parts.status.is_service_running(),
    })
}

pub(crate) fn set_budget(parts: &EngineParts, bytes: u64) -> Result<()> {
    let context = parts.context();
    let is_raised = bytes > config::project_budget(context);
    config::set_project_budget(context, bytes)?;
    for project in config::protected_projects(context)? {
        if is_raised
            && project.to_path().is_dir()
            && !protection(parts, &project)?.budget.unfit.is_empty()
        {
            let request = CheckpointRequest {
                label: Some("When its budget was raised".into()),
                ..CheckpointRequest::new(project)
            };
            save::checkpoint(&parts.history, &request)?;
        }
    }
    Ok(())
}

/// The project's history stays, and ages like any other.
pub(crate) fn unprotect(history: &History, folder: &Path) -> Result<AbsPath> {
    let context = &history.context;
    let project = disk::real_path(folder);
    Settings::update(context, |settings| {
        let protected = context.real_folders(&settings.protected);
        if protected.contains(&project) {
            settings
                .protected
                .retain(|written| context.real_folder(written) != project);
            if settings.protect_agent_projects == Some(true) {
                settings.unprotected.push(project.to_string());
            }
            return Ok(());
        }
        let not_found = |message| Error::at(Code::NotFound, &project, message);
        Err(
            match protected.iter().find(|outer| outer.contains(&project)) {
                Some(outer) => not_found(format!(
                    "{project} is protected as part of {outer}. Name that folder."
                )),
                None => {
                    not_found(format!("{project} is not protected.")).then(NextStep::ListProtected)
                }
            },
        )
    })?;
    history.events.announce(Event::HistoryChanged);
    Ok(project)
}

pub(crate) fn protection(parts: &EngineParts, project: &AbsPath) -> Result<Protection> {
    let context = parts.context();
    let protected = protector_of(context, project);
    let mut left_out = Vec::new();
    let mut files = 0;
    let mut last_saved = None;
    let mut entries = Vec::new();
    let saved_as = protected.as_ref().unwrap_or(project);
    if let Some(vault) = Vault::open_existing(&context.vault_path())?
        && let Some(last) = vault.last_checkpoint(saved_as)?
    {
        entries = vault.entries(&last)?;
        entries.retain(|entry| project.contains(&entry.path));
        for entry in entries.iter().filter(|entry| !is_unfit(entry)) {
            match &entry.held {
                EntryState::Unavailable { reason, .. } => left_out.push(Remark::new(
                    entry.path.clone(),
                    Reason::Unavailable(reason.to_string()),
                )),
                _ => files += 1,
            }
        }
        for (place, outline) in vault.repositories(&last)?.unwrap_or_default().outlines {
            if outline.is_unknown {
                left_out.push(Remark::new(place, Reason::RepositoryNotSaved));
            } else if outline.is_partial {
                left_out.push(Remark::new(place, Reason::RepositoryPartlySaved));
            }
        }
        let by_rules = left_out_by_rules(&parts.history, &last);
        left_out.extend(
            by_rules
                .into_iter()
                .filter(|remark| project.overlaps(&remark.path)),
        );
        last_saved = Some(last.snapshot.time);
    }
    let budget = Budget::of(&parts.history, saved_as, &entries);
    let unfit = budget.unfit.iter();
    left_out.extend(unfit.map(|unfit| Remark::new(unfit.path.clone(), Reason::OverBudget)));
    let mut recorder_problems = parts
        .status
        .problems_of(|job| job == JobName::Recorder)
        .into_iter();
    let polling = recorder_problems.find(|problem| Some(&problem.path) == protected.as_ref());
    Ok(Protection {
        project: project.clone(),
        recording: protected.is_some() && parts.status.is_service_running(),
        service: parts.status.service(),
        polling: polling.map(|problem| problem.message),
        protected,
        hooks: agents::statuses(&parts.history, std::slice::from_ref(project)),
        last_saved,
        files,
        left_out,
        budget,
    })
}

/// The paths that ignore rules kept out of a checkpoint, and that today's rules still would.
fn left_out_by_rules(history: &History, checkpoint: &SnapshotRow) -> Vec<Remark> {
    let Coverage::Checkpoint { left_out, .. } = &checkpoint.coverage else {
        return Vec::new();
    };
    let project = &checkpoint.snapshot.project;
    let selection = selection_of(history, project);
    let has_budget = project_budget(&history.context) > 0;
    let remark = |name: &String| {
        let path = project.join(&RelPath::from_stored(name.trim_end_matches('/'))?);
        let is_folder = name.ends_with('/');
        let verdict = if is_folder {
            selection.of_folder(&path)
        } else {
            selection.of_file(&path, || u64::MAX)
        };
        let reason = match verdict {
            Inclusion::Take => return None,
            Inclusion::Sift => Reason::PartlySaved,
            Inclusion::Dependency => Reason::Dependencies,
            Inclusion::Excluded if selection.has_gone_rules() => Reason::ExcludedBySavedRules,
            Inclusion::Excluded => Reason::Excluded,
            Inclusion::BuildOutput => Reason::BuildOutput,
            Inclusion::Ignored if is_folder && has_budget => Reason::TooManyIgnored,
            Inclusion::Ignored if is_folder => Reason::IgnoredFolder,
            Inclusion::Ignored => Reason::IgnoredAndLarge,
        };
        Some(Remark::new(path, reason))
    };
    left_out.iter().filter_map(remark).collect()
}
