//! Protected projects: which they are, and how well each is covered.

use std::path::Path;

use jiff::Timestamp;
use serde::Serialize;

use crate::agents::{
    HookStatus, {self},
};
use crate::config::{Settings, protector_of};
use crate::disk;
use crate::error::{Code, Error, Result};
use crate::git::Verdict;
use crate::history::{History, selection_of};
use crate::model::{AbsPath, Coverage, EntryState, Event, RelPath, Remark};
use crate::save::{
    CheckpointReport, CheckpointRequest, {self},
};
use crate::service::jobs::Jobs;
use crate::vault::{RecorderLock, SnapshotRow, Vault};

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
    /// The protected project that it is, or lies in.
    pub protected: Option<AbsPath>,
    /// It is protected, and the app or `backtrail record` is running.
    pub recording: bool,
    /// Why this process polls it.
    pub polling: Option<String>,
    pub hooks: Vec<HookStatus>,
    /// The last checkpoint of all of it.
    #[cfg_attr(test, ts(type = "string | null"))]
    pub last_saved: Option<Timestamp>,
    pub files: usize,
    /// By that checkpoint. `.git` always is.
    pub left_out: Vec<Remark>,
}

/// If the first checkpoint fails, nothing is protected.
pub(crate) fn protect(jobs: &Jobs, folder: &Path) -> Result<ProtectReport> {
    let Jobs { history, indexer, .. } = jobs;
    let project = disk::real_path(folder);
    Settings::load(&history.context)?;
    let request =
        CheckpointRequest { label: Some("When it was protected".into()), ..CheckpointRequest::new(project.clone()) };
    let checkpoint = save::checkpoint(history, &request)?;
    Settings::update(&history.context, |settings| {
        if !history.context.real_folders(&settings.protected).contains(&project) {
            settings.protected.push(project.to_string());
        }
        Ok(())
    })?;
    indexer.retry_after_rebuild(|| indexer.refresh_around(&project, false))?;
    let kept = jobs.import(&|| true)?;
    history.events.announce(Event::HistoryChanged);
    Ok(ProtectReport { checkpoint, kept, recording: RecorderLock::is_held(&history.context.vault_path()) })
}

/// Its history stays, and ages like any other.
pub(crate) fn unprotect(history: &History, folder: &Path) -> Result<AbsPath> {
    let project = disk::real_path(folder);
    Settings::update(&history.context, |settings| {
        let places = history.context.real_folders(&settings.protected);
        let message = match places.iter().find(|outer| outer.contains(&project)) {
            _ if places.contains(&project) => {
                settings.protected = places
                    .iter()
                    .zip(&settings.protected)
                    .filter(|(place, _)| **place != project)
                    .map(|(_, written)| written.clone())
                    .collect();
                return Ok(());
            }
            Some(outer) => format!("{project} is protected as part of {outer}. Name that folder."),
            None => format!("{project} is not protected. `backtrail status` shows what is."),
        };
        Err(Error::at(Code::NotFound, &project, message))
    })?;
    history.events.announce(Event::HistoryChanged);
    Ok(project)
}

pub(crate) fn protection(Jobs { history, problems, .. }: &Jobs, project: &AbsPath) -> Result<Protection> {
    let protected = protector_of(&history.context, project);
    let vault = Vault::open_existing(&history.context.vault_path())?;
    let last =
        vault.as_ref().map(|vault| vault.last_checkpoint(protected.as_ref().unwrap_or(project))).transpose()?.flatten();
    let (mut left_out, mut files) =
        (vec![Remark::new(project.child(".git"), "commits, branches and stashes are never saved")], 0);
    if let Some((vault, last)) = vault.as_ref().zip(last.as_ref()) {
        for entry in vault.entries(last)?.into_iter().filter(|entry| project.contains(&entry.path)) {
            match entry.held {
                EntryState::Unavailable { reason, .. } => left_out.push(Remark::new(entry.path, reason)),
                _ => files += 1,
            }
        }
        left_out.extend(passed_over(history, last).into_iter().filter(|remark| project.overlaps(&remark.path)));
    }
    Ok(Protection {
        project: project.clone(),
        recording: protected.is_some() && RecorderLock::is_held(&history.context.vault_path()),
        polling: problems
            .of("record")
            .into_iter()
            .find(|problem| Some(&problem.path) == protected.as_ref())
            .map(|problem| problem.message),
        protected,
        hooks: agents::statuses(&history.context),
        last_saved: last.map(|last| last.snapshot.time),
        files,
        left_out,
    })
}

fn passed_over(history: &History, last: &SnapshotRow) -> Vec<Remark> {
    let Coverage::Checkpoint { left_out, .. } = &last.coverage else { return Vec::new() };
    let selection = selection_of(history, &last.snapshot.project);
    let remark = |name: &String| {
        let (path, is_folder) =
            (last.snapshot.project.join(&RelPath::from_stored(name.trim_end_matches('/'))?), name.ends_with('/'));
        let reason = match if is_folder { selection.of_folder(&path) } else { selection.of_file(&path, || u64::MAX) } {
            Verdict::Take => return None,
            Verdict::Sift => "only the tracked files, repositories and exceptions in it are saved",
            Verdict::Dependency => "it is a folder of dependencies or caches",
            Verdict::Excluded if selection.has_gone_rules() => {
                "it is in .backtrailignore, whose last copy counts until there is a new one"
            }
            Verdict::Excluded => "it is in .backtrailignore",
            Verdict::Ignored if is_folder => "it is an ignored folder",
            Verdict::Ignored => "it is ignored, and larger than 1 MiB",
        };
        Some(Remark::new(path, reason))
    };
    left_out.iter().filter_map(remark).collect()
}
