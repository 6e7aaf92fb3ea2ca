//! A checkpoint: a snapshot of a project, or of some paths in it, that is saved whole or not at all. Its files are read
//! and compressed with no lock, and read again if a restore or a pruning has come between.

use serde::Serialize;

use super::delivery::{Delivery, changed};
use super::live_databases::LiveDatabase;
use super::new_row::{describe, new_pending};
use super::reading::read_changed_files;
use super::repositories::Repositories;
use super::request::{CheckpointOptions, CheckpointRequest};
use super::scan::Scan;
use super::survey::Survey;
use crate::error::{Code, Error, Result};
use crate::git::Selection;
use crate::history::{History, SaveFilter, WriteGuard};
use crate::model::Unavailability;
use crate::model::{AbsPath, Coverage, EntryState, Reason, Remark, Snapshot};
use crate::vault::{self, Files, Pending, Previous, Vault, join_by_path};
use crate::{disk, sqlite};

/// A folder that is moved during a checkpoint would look deleted, so the checkpoint starts again.
const ATTEMPTS_FOR_TORN: usize = 3;
/// So it does if a restore, a pruning or a later checkpoint has come between.
const ATTEMPTS: usize = 20;
/// This many files may vanish during a checkpoint without its starting again. Temporary files do that all the time.
const MOST_FILES_GONE: usize = 4;

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct CheckpointReport {
    #[serde(flatten)]
    pub snapshot: Snapshot,
    /// The files and folders that should be in it, and could not be saved.
    pub skipped: Vec<Remark>,
}

pub(crate) struct Taken {
    /// `None` if nothing had changed, and so no snapshot was added.
    pub snapshot: Option<Snapshot>,
    pub skipped: Vec<Remark>,
    pub scan: Scan,
}

pub(crate) fn checkpoint(
    history: &History,
    request: &CheckpointRequest,
) -> Result<CheckpointReport> {
    let Taken {
        snapshot, skipped, ..
    } = take(history, request, &CheckpointOptions::manual(request))?;
    Ok(CheckpointReport {
        snapshot: snapshot
            .ok_or_else(|| Error::new(Code::NothingToDo, "There is nothing to save."))?,
        skipped,
    })
}

/// It never sees a restore half done. A hook waits for no other writer.
pub(crate) fn take(
    history: &History,
    request: &CheckpointRequest,
    options: &CheckpointOptions<'_>,
) -> Result<Taken> {
    let project = &request.project;
    let guard = WriteGuard::load_or_default(history);
    let filter = SaveFilter::new(&guard);
    let paths = paths_to_save(request);
    if paths.is_empty() || paths.contains(project) {
        ensure_savable_as_a_whole(history, filter, project)?;
    }
    let failed = |error: Error| Error {
        message: format!("{} Nothing was saved.", error.message),
        ..error
    };
    let whole = std::slice::from_ref(project);
    let places = if paths.is_empty() { whole } else { &paths };
    let outcome = deliver(history, options, places, |delivery, attempt| {
        if options.hook.is_some()
            && paths.is_empty()
            && project
                .to_path()
                .metadata()
                .is_err_and(|error| disk::is_missing(&error))
            && has_checkpoint(&delivery, project)?
        {
            return save_gone(history, request, options, delivery);
        }
        let saved_rules = delivery
            .vault
            .map(|vault| vault::saved_rules(vault, project));
        let saved_rules = saved_rules.transpose()?.unwrap_or_default();
        let selection = Selection::new(project, &history.context, saved_rules);
        let survey = Survey::make(history, request, options, &paths, filter, selection)?;
        save(delivery, survey, attempt >= ATTEMPTS_FOR_TORN)
    });
    outcome.map_err(failed)
}

/// Gives `save` a new delivery and the attempt's number, until it fails with something else than [`Code::Changed`].
fn deliver<T>(
    history: &History,
    options: &CheckpointOptions<'_>,
    places: &[AbsPath],
    save: impl Fn(Delivery<'_>, usize) -> Result<T>,
) -> Result<T> {
    let path = history.context.vault_path();
    let is_hook = options.hook.is_some();
    let mut is_damaged = false;
    let mut attempt = 1;
    loop {
        let vault = match (is_hook, is_damaged) {
            (false, _) => Vault::open_existing(&path)?,
            (true, false) => Vault::open_at_once(&path),
            (true, true) => None,
        };
        let outcome = Delivery::begin(&path, vault.as_ref(), options, places.to_vec())
            .and_then(|delivery| save(delivery, attempt));
        vault
            .iter()
            .filter(|_| is_hook)
            .for_each(Vault::close_lazily);
        match outcome {
            Err(error) if error.code == Code::Changed && attempt < ATTEMPTS => attempt += 1,
            // A hook can do without the vault.
            Err(error) if error.code == Code::Vault && is_hook && vault.is_some() => {
                is_damaged = true
            }
            outcome => return outcome,
        }
    }
}

/// Records a hook's call in a row that holds no state, and so says nothing about the disk.
pub(crate) fn record_without_state(
    history: &History,
    request: &CheckpointRequest,
    options: &CheckpointOptions<'_>,
) -> Result<()> {
    deliver(history, options, &[], |delivery, _| {
        let mut pending = new_pending(request, options, delivery.time(history.context.now())?);
        pending.row.hook.get_or_insert_default().has_no_state = true;
        delivery.finish(pending, None).map(drop)
    })
}

fn has_checkpoint(delivery: &Delivery<'_>, project: &AbsPath) -> Result<bool> {
    let in_vault = |vault: &Vault| Ok(vault.last_checkpoint(project)?.is_some());
    Ok(delivery.spooled_checkpoint(project).is_some()
        || delivery.vault.map_or(Ok(false), in_vault)?)
}

/// For a project whose folder has gone since its last checkpoint: a checkpoint with no files.
fn save_gone(
    history: &History,
    request: &CheckpointRequest,
    options: &CheckpointOptions<'_>,
    delivery: Delivery<'_>,
) -> Result<Taken> {
    let mut pending = new_pending(request, options, delivery.time(history.context.now())?);
    pending.row.coverage = Coverage::Checkpoint {
        folders: vec![String::new()],
        left_out: Vec::new(),
    };
    // A linked worktree's repository outlives it.
    let old = match (
        delivery.spooled_checkpoint(&request.project),
        delivery.vault,
    ) {
        (None, Some(vault)) => vault
            .last_checkpoint(&request.project)?
            .map(|last| vault.files(&last))
            .transpose()?,
        (spooled, _) => spooled.map(|previous| previous.files),
    };
    let repositories = Repositories::new(history, &request.project);
    pending.files = Some(repositories.stage(&delivery, &old.unwrap_or_default(), options)?);
    Ok(Taken {
        snapshot: delivery.finish(pending, None)?,
        skipped: Vec::new(),
        scan: Scan::default(),
    })
}

/// The request's paths, resolved. Empty means the whole project and nothing else.
fn paths_to_save(request: &CheckpointRequest) -> Vec<AbsPath> {
    let project = &request.project;
    let mut paths: Vec<AbsPath> = request
        .paths
        .iter()
        .map(|path| disk::in_real_folder(path))
        .collect();
    // Naming a part of a database names all of it.
    for path in paths.iter_mut().filter(|path| sqlite::is_companion(path)) {
        *path = sqlite::database_named_by(path).unwrap_or_else(|| path.clone());
    }
    if paths.contains(project) {
        paths.retain(|path| !project.contains(path));
        if !paths.is_empty() {
            paths.push(project.clone());
        }
    }
    paths
}

fn ensure_savable_as_a_whole(
    history: &History,
    filter: SaveFilter<'_>,
    project: &AbsPath,
) -> Result<()> {
    let message = if history.context.is_home_or_above(project) {
        format!(
            "{project} is a home folder or a disk's root, and too much to take as one project. Choose a folder inside it."
        )
    } else if filter.exclusion(project).is_some() {
        format!(
            "{project} is part of a store or of a repository's own folder. Choose the project around it."
        )
    } else {
        return Ok(());
    };
    Err(Error::at(Code::Refused, project, message))
}

/// With `is_torn_taken`, a project that changed while it was being read is saved as it was found.
fn save(delivery: Delivery<'_>, mut survey: Survey<'_>, is_torn_taken: bool) -> Result<Taken> {
    let project = &survey.request.project;
    let time = delivery.time(survey.history.context.now())?;
    let mut pending = new_pending(survey.request, survey.options, time);
    pending.row.coverage = survey.coverage.clone();
    pending.rules = Vec::from_iter(survey.selection.changed_rules());
    let is_whole = survey.coverage.is_whole_checkpoint();
    let can_fingerprint =
        is_whole && survey.databases.is_empty() && survey.scan.unlisted.is_empty();
    let repositories = is_whole.then(|| {
        Repositories::new(survey.history, project)
            .find(&survey.scan.repositories, &survey.selection)
    });
    pending.fingerprint = (repositories.as_ref().filter(|_| can_fingerprint))
        .and_then(|found| found.add_to_fingerprint(survey.scan.fingerprint()));
    pending.folders = std::mem::take(&mut survey.scan.folder_modes);

    let mut basis = is_whole
        .then(|| delivery.spooled_checkpoint(project))
        .flatten();
    if let Some(vault) = delivery.vault.filter(|_| is_whole && basis.is_none()) {
        let _view = vault.view()?;
        if let Some(row) = vault.last_checkpoint(project)? {
            // If every name and stat is as the previous checkpoint found it, no file or entry need be read.
            match pending.fingerprint {
                Some(fingerprint)
                    if row.snapshot.time <= time && vault.has_fingerprint(&row, fingerprint)? =>
                {
                    pending.files = None;
                }
                _ => {
                    basis = Some(Previous {
                        files: vault.files(&row)?,
                        row,
                    })
                }
            }
        }
    }
    let mut skipped = Vec::new();
    if pending.files.is_some() {
        let mut files = read_files(
            &delivery,
            &mut survey,
            basis.as_ref(),
            &mut pending,
            is_torn_taken,
        )?;
        skipped = unsaved(&files);
        if let Some(repositories) = repositories {
            let nothing = Files::new();
            let old = basis.as_ref().map_or(&nothing, |previous| &previous.files);
            files.append(&mut repositories.stage(&delivery, old, survey.options)?);
        }
        if survey.options.title.is_none() {
            pending.row.snapshot.title = match &basis {
                Some(basis) => describe(project, &basis.files, &files),
                None => "First checkpoint".into(),
            };
        }
        // This is a hook for a file that `.backtrailignore` keeps out.
        if files.is_empty() && survey.coverage == Coverage::Files && !survey.options.is_strict {
            pending.row.hook.get_or_insert_default().has_no_state = true;
        }
        pending.files = Some(files);
    }
    skipped.extend(survey.selection.undecodable_rules());
    let has_state = !pending
        .row
        .hook
        .as_ref()
        .is_some_and(|hook| hook.has_no_state);
    let has_news =
        pending.files.is_some() || pending.is_always_recorded || !pending.rules.is_empty();
    let snapshot = if has_news {
        delivery.finish(pending, basis.as_ref())?
    } else {
        None
    };
    Ok(Taken {
        snapshot: snapshot.filter(|_| has_state),
        skipped,
        scan: survey.scan,
    })
}

/// Stages what has changed since `basis`, and returns all the checkpoint's entries.
fn read_files(
    delivery: &Delivery<'_>,
    survey: &mut Survey<'_>,
    basis: Option<&Previous>,
    pending: &mut Pending,
    is_torn_taken: bool,
) -> Result<Files> {
    let nothing = Files::new();
    let old = basis.map_or(&nothing, |basis| &basis.files);
    let live = LiveDatabase::take_from(&mut survey.scan.files, old);
    let since = basis.map(|basis| basis.row.snapshot.time);
    let mut files = read_changed_files(survey, delivery, &live, old, since, pending)?;
    let gone = join_by_path(&survey.scan.files, &files)
        .filter(|(.., file)| file.is_none())
        .count();
    if !is_torn_taken && (survey.scan.is_torn || gone > MOST_FILES_GONE) {
        return Err(changed(&survey.request.project));
    }
    pending.fingerprint =
        (pending.fingerprint).filter(|_| have_stat_marks(&survey.scan, &live, &files));
    survey
        .scan
        .files
        .extend(live.into_iter().flat_map(|database| database.parts));
    for database in &survey.databases {
        let path = &database.path;
        files.insert(
            path.clone(),
            (database.save(&delivery.staging)?.into(), None),
        );
        pending
            .captures
            .insert(path.clone(), database.tables.clone());
        if survey.selection.is_ignored(path) {
            pending.ignored.push(path.clone());
        }
    }
    Ok(files)
}

/// Whether every file was read as the scan found it, and is old enough for its stat to vouch for its content.
fn have_stat_marks(scan: &Scan, live: &[LiveDatabase], files: &Files) -> bool {
    join_by_path(&scan.files, files)
        .all(|(_, stat, file)| file.is_some_and(|(_, mark)| *mark == Some(stat.mark())))
        && live.iter().all(|database| {
            files
                .get(&database.path)
                .is_some_and(|(_, mark)| mark.is_some())
        })
}

/// The files that could not be saved. A file that was forgotten is left out on purpose, and is not among them.
/// Nor is one that the spool holds.
fn unsaved(files: &Files) -> Vec<Remark> {
    let remarks = files.values().filter_map(|(entry, _)| match &entry.held {
        EntryState::Unavailable {
            reason: Unavailability::Other(reason),
            ..
        } => Some(Remark::new(
            entry.path.clone(),
            Reason::Unavailable(reason.clone()),
        )),
        _ => None,
    });
    remarks.collect()
}
