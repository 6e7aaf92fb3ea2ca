//! Planning the restore of a SQLite database's tables and rows. A database that exists is changed through SQLite.

use super::destination::destination;
use super::draft::Draft;
use super::logged_edit::edit_file;
use super::{DatabaseRequest, Destination, Plan};
use crate::disk;
use crate::error::{Code, Error, Result, cause};
use crate::history::{
    ContentRef, History, StoredDatabase, WriteGuard, empty_database, ensure_tables, live_database,
    stored_database,
};
use crate::index::IndexedSnapshot;
use crate::model::NextStep;
use crate::model::{AbsPath, Action, Reason, Remark, RowsStep};
use crate::sqlite;
use crate::sqlite::TempDatabase;
use crate::sqlite::tables::{self, Edit, EditSummary, Replay, TableScope, WorkingCopy};
use crate::vault::Vault;

pub(super) fn plan(history: &History, request: &DatabaseRequest) -> Result<Plan> {
    let DatabaseRequest {
        snapshot,
        path,
        scope,
        ..
    } = request;
    if !scope.rows.is_empty() && scope.tables.len() != 1 {
        return Err(Error::new(Code::Usage, "Rows are chosen within one table.")
            .then(NextStep::NameOneTable));
    }
    let snapshot = history.index.resolve_to_restore(snapshot)?;
    let guard = WriteGuard::load(history)?;
    let project = &snapshot.snapshot.project;
    let (folder, new_name) = destination(&request.destination, project)?;
    let (anchor, target) = match new_name.or(path.relative_to(project)).or(path.last_part()) {
        Some(place) if request.destination != Destination::InPlace => {
            (folder.clone(), folder.join(&place))
        }
        _ => (snapshot.base_of(path), path.clone()),
    };
    if let Some(reason) = guard.refusal_in_place(&anchor, &target) {
        return Err(Error::at(
            Code::Refused,
            path,
            format!("Cannot restore {path}: {reason}. Restore it into another folder."),
        ));
    }
    let mut draft = Draft::new(history, &guard, &anchor, &folder)?;
    let live = live_database(history, &anchor, &target, &mut draft.contents)?;
    let stored = stored_database(history, &snapshot, path, live.as_ref(), &mut draft.contents)?;
    want_tables(&mut draft, history, &target, stored, live, scope, false)?;
    let mut plan = draft.into_plan(Action::Restore, project, None);
    plan.preview.snapshot = Some(snapshot.snapshot.clone());
    plan.preview.needs_review = true;
    Ok(plan)
}

/// Plans a captured database that is among a snapshot's files. Returns false if it should be restored as a plain file.
pub(super) fn want_captured(
    draft: &mut Draft<'_>,
    history: &History,
    snapshot: &IndexedSnapshot,
    path: &AbsPath,
    purge: bool,
) -> Result<bool> {
    let is_there = path.to_path().is_file();
    let is_in_use = is_there
        && (sqlite::parts(path)
            .skip(1)
            .any(|part| part.to_path().exists())
            || disk::is_open_to_write(path));
    let Ok(stored) = stored_database(history, snapshot, path, None, &mut draft.contents) else {
        return Ok(false);
    };
    if stored.file.is_some() && !is_in_use && (stored.captured.is_empty() || !is_there) {
        return Ok(false);
    }
    let wanted = match live_database(history, &snapshot.base_of(path), path, &mut draft.contents) {
        // The file on disk is not a readable database, so it has no tables worth keeping.
        Err(error) if error.code == Code::Unavailable && stored.file.is_some() && !is_in_use => {
            return Ok(false);
        }
        live => live.and_then(|live| {
            want_tables(
                draft,
                history,
                path,
                stored,
                live,
                &TableScope {
                    purge,
                    ..Default::default()
                },
                !is_in_use,
            )
        }),
    };
    if let Err(error) = wanted {
        let why = error
            .worded(NextStep::in_plain_words)
            .message
            .trim_end_matches('.')
            .replace(&format!("Cannot restore {path}: "), "");
        draft.skip(path, Reason::Tables(why));
    }
    Ok(true)
}

/// With `as_file`, the result takes the place of a database that is closed, so that an undo gives back its very bytes.
fn want_tables(
    draft: &mut Draft<'_>,
    history: &History,
    target: &AbsPath,
    mut stored: StoredDatabase,
    live: Option<WorkingCopy>,
    scope: &TableScope,
    as_file: bool,
) -> Result<()> {
    let failed = |fault: tables::TableError| fault.at(target);
    let is_gone = live.is_none();
    let mode = stored.file.as_ref().and_then(|copy| copy.mode);
    if is_gone && stored.file.is_some() && scope.tables.is_empty() {
        return draft.want_deleted_database(
            target,
            &ContentRef::of_temp_database(stored.database.into_file().map_err(failed)?, mode),
        );
    }
    let mut live = live.map_or_else(|| empty_database(history, target), Ok)?;
    ensure_tables(target, &scope.tables, [&stored.database, &live])?;
    let mut scope = scope.clone();
    if scope.tables.is_empty() && (!stored.captured.is_empty() || stored.file.is_none()) {
        scope.tables = stored.captured;
        let has_others = live.table_names().any(|name| {
            !scope
                .tables
                .iter()
                .any(|named| named.eq_ignore_ascii_case(name))
        });
        draft
            .left
            .extend(has_others.then(|| Remark::new(target.clone(), Reason::TablesNotCaptured)));
    }
    let remarks = |reasons: Vec<String>| {
        reasons
            .into_iter()
            .map(|reason| Remark::new(target.clone(), Reason::Tables(reason)))
    };
    draft.skipped.extend(remarks(stored.skipped));
    if scope.tables.is_empty() && stored.file.is_none() {
        return Ok(());
    }
    let file = TempDatabase::new(&history.context.cache_dir)?;
    let (edit, mut planned) =
        tables::plan_restore(target, &mut stored.database, &mut live, &scope, file)
            .map_err(failed)?;
    planned.warnings.extend(stored.warnings);
    if !edit.is_empty() {
        if is_gone || as_file {
            let result = ContentRef::of_temp_database(
                live.edited(&edit).map_err(failed)?,
                mode.filter(|_| is_gone),
            );
            if is_gone {
                draft.want_deleted_database(target, &result)
            } else {
                draft.want_copy(target, &result)
            }?;
        } else {
            live.edited(&edit).map_err(failed)?;
            draft.want_edit(target, edit, false)?;
        }
    }
    tell_of(draft, target, planned);
    Ok(())
}

pub(super) fn tell_of(
    draft: &mut Draft<'_>,
    path: &AbsPath,
    EditSummary {
        changes,
        left,
        warnings,
        skipped,
        ..
    }: EditSummary,
) {
    draft.tables.extend(changes);
    for (remarks, reasons) in [
        (&mut draft.left, left),
        (&mut draft.warnings, warnings),
        (&mut draft.skipped, skipped),
    ] {
        remarks.extend(
            reasons
                .into_iter()
                .map(|reason| Remark::new(path.clone(), Reason::Tables(reason))),
        );
    }
}

/// Reverses or finishes an edit from the restore log.
pub(super) fn want_logged(
    draft: &mut Draft<'_>,
    history: &History,
    vault: &Vault,
    path: &AbsPath,
    step: &RowsStep,
) -> Result<()> {
    let failed = |fault: tables::TableError| fault.at(path);
    let anchor = draft.tree.path().clone();
    let earlier = match edit_file(vault, step, &history.context.cache_dir)? {
        Ok(image) => Edit::open(image).map_err(failed)?,
        Err(error) => {
            draft.skip(path, Reason::Unavailable(cause(&error)));
            return Ok(());
        }
    };
    let Some(mut live) = live_database(history, &anchor, path, &mut draft.contents)? else {
        draft.skip(path, Reason::DatabaseGone);
        return Ok(());
    };
    let (edit, planned) = tables::plan_replay(
        path,
        &earlier,
        if step.is_reversed {
            Replay::Reverse
        } else {
            Replay::Finish
        },
        &mut live,
        TempDatabase::new(&history.context.cache_dir)?,
    )
    .map_err(failed)?;
    if !edit.is_empty() {
        live.edited(&edit).map_err(failed)?;
        draft.want_edit(path, edit, !planned.overtaken.is_empty())?;
    }
    tell_of(draft, path, planned);
    Ok(())
}
