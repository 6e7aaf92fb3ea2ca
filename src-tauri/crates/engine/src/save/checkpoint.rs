//! A checkpoint: a snapshot of a project, or of some paths in it, that is saved whole or not at all.

use jiff::Timestamp;
use serde::Serialize;

use super::databases::CapturedDatabase;
use super::live_databases::LiveDatabase;
use super::new_row::{describe, new_row, shorten_if_unchanged};
use super::reading::read_changed_files;
use super::request::{CheckpointOptions, CheckpointRequest};
use super::scan::Scan;
use super::survey::Survey;
use crate::error::{Code, Error, Result};
use crate::git::Selection;
use crate::history::{History, SaveFilter, WriteGuard};
use crate::model::Unavailability;
use crate::model::{AbsPath, Coverage, EntryState, Reason, Remark, Snapshot};
use crate::vault::{
    self, Files, SnapshotRow, Transaction, VaultWriteLock, VaultWriter, join_by_path,
};
use crate::{disk, sqlite};

/// A folder that is moved during a checkpoint would look deleted, so the checkpoint starts again.
const ATTEMPTS: usize = 3;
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

/// Waits for any restore or other checkpoint, so that it never sees one half done.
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
    let lock = VaultWriteLock::acquire(&history.context.vault_path()).map_err(failed)?;
    let writer = VaultWriter::open(&lock).map_err(failed)?;
    // Only what an action is about to destroy must be on the disk before the agent goes on.
    if options.hook.is_some() && !options.is_before_action {
        writer.sync_later().map_err(failed)?;
    }
    let saved_rules = vault::saved_rules(&writer, project).map_err(failed)?;
    let attempt = |is_last: bool| {
        if options.hook.is_some()
            && paths.is_empty()
            && project
                .to_path()
                .metadata()
                .is_err_and(|error| disk::is_missing(&error))
            && let Some(previous) = writer.last_checkpoint(project)?
        {
            return writer.transaction(|transaction| {
                save_gone(
                    transaction,
                    request,
                    options,
                    &previous,
                    transaction.time_for_next(history.context.now())?,
                )
            });
        }
        let selection = Selection::new(project, &history.context, saved_rules.clone());
        let survey = Survey::make(history, request, options, &paths, filter, selection)?;
        writer.transaction(|transaction| save(transaction, survey, is_last))
    };
    let is_final = |outcome: &Result<Taken>| {
        !outcome
            .as_ref()
            .is_err_and(|error| error.code == Code::Changed)
    };
    let outcome = (1..ATTEMPTS)
        .map(|_| attempt(false))
        .find(is_final)
        .unwrap_or_else(|| attempt(true));
    if options.hook.is_some() {
        writer.close_lazily();
    }
    outcome.map_err(failed)
}

/// Records a hook's call in a row that holds no state, and so says nothing about the disk.
pub(crate) fn record_without_state(
    history: &History,
    request: &CheckpointRequest,
    options: &CheckpointOptions<'_>,
) -> Result<()> {
    let lock = VaultWriteLock::acquire(&history.context.vault_path())?;
    let writer = VaultWriter::open(&lock)?;
    writer.sync_later()?;
    writer.transaction(|transaction| {
        add_stateless(
            transaction,
            request,
            options,
            transaction.time_for_next(history.context.now())?,
        )
    })?;
    writer.close_lazily();
    Ok(())
}

fn add_stateless(
    transaction: &Transaction<'_>,
    request: &CheckpointRequest,
    options: &CheckpointOptions<'_>,
    time: Timestamp,
) -> Result<()> {
    let mut row = new_row(transaction, request, options, time, String::new)?;
    row.hook.get_or_insert_default().has_no_state = true;
    shorten_if_unchanged(transaction, &mut row, options, None)?;
    transaction.add_snapshot(&mut row, &Files::new(), None)
}

/// For a project whose folder has gone since `previous`: a checkpoint with no files.
fn save_gone(
    transaction: &Transaction<'_>,
    request: &CheckpointRequest,
    options: &CheckpointOptions<'_>,
    previous: &SnapshotRow,
    time: Timestamp,
) -> Result<Taken> {
    let old = transaction.files(previous)?;
    let mut row = new_row(transaction, request, options, time, String::new)?;
    row.coverage = Coverage::Checkpoint {
        folders: vec![String::new()],
        left_out: Vec::new(),
    };
    shorten_if_unchanged(
        transaction,
        &mut row,
        options,
        old.is_empty().then_some(previous),
    )?;
    let base = (previous.snapshot.time <= time).then_some((previous, &old));
    transaction.add_snapshot(&mut row, &Files::new(), base)?;
    transaction.set_folders(&row, &Default::default())?;
    Ok(Taken {
        snapshot: Some(row.snapshot),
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

fn save(
    transaction: &Transaction<'_>,
    mut survey: Survey<'_>,
    is_last_attempt: bool,
) -> Result<Taken> {
    let project = &survey.request.project;
    let time = transaction.time_for_next(survey.history.context.now())?;
    for (folder, bytes) in survey.selection.changed_rules() {
        vault::save_rules(transaction, &folder, &bytes)?;
    }
    let is_whole = survey.coverage.is_whole_checkpoint();
    let previous = if is_whole {
        transaction.last_checkpoint(project)?
    } else {
        None
    };
    // A series must be in the order of time. After the clock has been set back, a new series starts.
    let base = previous
        .as_ref()
        .filter(|previous| previous.snapshot.time <= time);

    // If every name and stat is as the previous checkpoint found it, no file or entry need be read.
    let can_fingerprint =
        is_whole && survey.databases.is_empty() && survey.scan.unlisted.is_empty();
    let fingerprint = can_fingerprint.then(|| survey.scan.fingerprint());
    if let Some((base, fingerprint)) = base.zip(fingerprint)
        && transaction.has_fingerprint(base, fingerprint)?
    {
        return save_unchanged(transaction, survey, base, fingerprint, time);
    }

    let old = previous
        .as_ref()
        .map(|previous| transaction.files(previous))
        .transpose()?
        .unwrap_or_default();
    let live = LiveDatabase::take_from(&mut survey.scan.files, &old);
    let since = previous.as_ref().map(|previous| previous.snapshot.time);
    let mut files = read_changed_files(&survey, transaction, &live, &old, since, time)?;
    let gone = join_by_path(&survey.scan.files, &files)
        .filter(|(.., file)| file.is_none())
        .count();
    if !is_last_attempt && (survey.scan.is_torn || gone > MOST_FILES_GONE) {
        return Err(Error::at(
            Code::Changed,
            project,
            format!("{project} changed while it was being read."),
        ));
    }
    let fingerprint = fingerprint.filter(|_| have_stat_marks(&survey.scan, &live, &files));
    let set_fingerprint = |row: &SnapshotRow| {
        fingerprint.map_or(Ok(()), |fingerprint| {
            transaction.set_fingerprint(row, fingerprint)
        })
    };
    survey
        .scan
        .files
        .extend(live.into_iter().flat_map(|database| database.parts));
    for database in &survey.databases {
        files.insert(
            database.path.clone(),
            (database.save(transaction)?.into(), None),
        );
        if survey.selection.is_ignored(&database.path) {
            vault::mark_ignored(transaction, &database.path)?;
        }
    }
    let mut skipped = unsaved(&files);
    skipped.extend(survey.selection.undecodable_rules());

    let is_same = old
        .values()
        .map(|(entry, _)| entry)
        .eq(files.values().map(|(entry, _)| entry));
    if let Some(previous) = previous
        .as_ref()
        .filter(|_| is_same && !survey.options.is_always_recorded)
        && transaction.folders(previous)? == survey.scan.folder_modes
    {
        transaction.keep_stats(previous, &old, &files)?;
        set_fingerprint(previous)?;
        return Ok(Taken {
            snapshot: None,
            skipped,
            scan: survey.scan,
        });
    }
    // This is a hook for a file that `.backtrailignore` keeps out.
    if files.is_empty() && survey.coverage == Coverage::Files && !survey.options.is_strict {
        add_stateless(transaction, survey.request, survey.options, time)?;
        return Ok(Taken {
            snapshot: None,
            skipped,
            scan: survey.scan,
        });
    }
    let title = || match previous {
        Some(_) => describe(project, &old, &files),
        None => "First checkpoint".into(),
    };
    let mut row = new_row(transaction, survey.request, survey.options, time, title)?;
    row.coverage = survey.coverage.clone();
    shorten_if_unchanged(
        transaction,
        &mut row,
        survey.options,
        base.filter(|_| is_same),
    )?;
    transaction.add_snapshot(&mut row, &files, base.zip(Some(&old)))?;
    transaction.set_folders(&row, &survey.scan.folder_modes)?;
    set_fingerprint(&row)?;
    for CapturedDatabase { path, tables, .. } in &survey.databases {
        vault::add_capture(transaction, row.number, &path.shown_from(project), tables)?;
    }
    Ok(Taken {
        snapshot: Some(row.snapshot),
        skipped,
        scan: survey.scan,
    })
}

/// For a project that is exactly as `base` found it.
fn save_unchanged(
    transaction: &Transaction<'_>,
    survey: Survey<'_>,
    base: &SnapshotRow,
    fingerprint: [u8; 32],
    time: Timestamp,
) -> Result<Taken> {
    let mut snapshot = None;
    if survey.options.is_always_recorded {
        let mut row = new_row(
            transaction,
            survey.request,
            survey.options,
            time,
            String::new,
        )?;
        row.coverage = survey.coverage.clone();
        shorten_if_unchanged(transaction, &mut row, survey.options, Some(base))?;
        transaction.add_twin(&mut row, base)?;
        transaction.set_fingerprint(&row, fingerprint)?;
        snapshot = Some(row.snapshot);
    }
    Ok(Taken {
        snapshot,
        skipped: survey.selection.undecodable_rules(),
        scan: survey.scan,
    })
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
