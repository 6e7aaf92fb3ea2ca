//! Takes one change's rows out of a SQLite database that has been written since.

use super::draft::Draft;
use super::from_tables::tell_of;
use super::plan::Choice;
use crate::error::Result;
use crate::history::{ContentRef, Side, open_database};
use crate::model::{AbsPath, Reason};
use crate::sqlite::tables::{self, Replay, TableError, TableScope, WorkingCopy};
use crate::sqlite::{SMALLEST_PAGE, TempDatabase};

pub(super) struct RowMerge {
    /// `None` if no row changes.
    pub merged: Option<ContentRef>,
    /// The tables in which some of the change's rows have been changed again.
    pub overtaken: Vec<String>,
    /// Why some tables cannot be merged.
    pub refused: Vec<String>,
}

fn everything() -> TableScope {
    TableScope {
        purge: true,
        ..TableScope::default()
    }
}

/// One consistent copy of the file at `path`, if it is a database that SQLite can read.
pub(super) fn copy_if_database(
    draft: &mut Draft<'_>,
    path: &AbsPath,
    on_disk: &Side,
) -> Option<ContentRef> {
    let file = on_disk
        .copy()
        .filter(|copy| copy.size > 0 && copy.size.is_multiple_of(SMALLEST_PAGE))?;
    if !draft.contents.is_database(file) {
        return None;
    } else if file.modified().is_none() {
        // It has a log, so it is such a copy already.
        return Some(file.clone());
    }
    let image = TempDatabase::of_live(path, &draft.history.context.cache_dir).ok()?;
    Some(ContentRef::of_temp_database(image, file.mode))
}

/// The sides are before the change, after it, and now. `on_conflict` decides the rows that were changed again. `None` if
/// a side is no readable database.
pub(super) fn merge(
    draft: &mut Draft<'_>,
    path: &AbsPath,
    sides: &[Side; 3],
    on_conflict: Choice,
) -> Option<RowMerge> {
    let replay = match on_conflict {
        Choice::Old => Replay::Finish,
        Choice::Now => Replay::FinishAroundLaterChanges,
    };
    let mut attempt = |tables: &[String]| {
        let history = draft.history;
        let [before, after, now] = sides
            .each_ref()
            .map(|side| open_database(history, path, side.copy()?, &mut draft.contents).ok());
        let files = [(); 2].map(|()| TempDatabase::new(&history.context.cache_dir).ok());
        let [reverse, edit] = files;
        let copies = [before?, after?, now?];
        Some(merge_tables(
            path,
            copies,
            [reverse?, edit?],
            tables,
            replay,
            sides[2].copy()?.mode,
        ))
    };
    let (tables, first_fault) = match attempt(&[])? {
        Ok(merged) => return Some(merged),
        Err(failure) => failure,
    };
    // A later row is in the way, as by a UNIQUE constraint. That must cost only the tables that it concerns.
    let mut result = RowMerge {
        merged: None,
        overtaken: Vec::new(),
        refused: Vec::new(),
    };
    let mut merged_tables = Vec::new();
    let mut refused = Vec::new();
    // A table that another refers to may come later in the list, so the refused ones get a second try.
    for table in tables.iter().chain(&tables) {
        if merged_tables.contains(table) {
            continue;
        }
        refused.retain(|(name, _)| name != table);
        merged_tables.push(table.clone());
        match attempt(&merged_tables)? {
            Ok(merged) => result = merged,
            Err((_, fault)) => refused.extend(merged_tables.pop().map(|table| (table, fault))),
        }
    }
    result.refused.extend(
        refused
            .into_iter()
            .map(|(table, fault)| format!("the table {table} stays as it is: {fault}")),
    );
    result
        .refused
        .extend(tables.is_empty().then_some(first_fault));
    Some(result)
}

/// Merges these tables, or all. A failure gives the tables that the change touched, and the cause.
fn merge_tables(
    path: &AbsPath,
    [mut before, mut after, mut now]: [WorkingCopy; 3],
    [reverse, edit]: [TempDatabase; 2],
    tables: &[String],
    replay: Replay,
    mode: Option<u32>,
) -> Result<RowMerge, (Vec<String>, String)> {
    let scope = TableScope {
        tables: tables.to_vec(),
        ..everything()
    };
    let (reverse, change) = tables::plan_restore(path, &mut before, &mut after, &scope, reverse)
        .map_err(|fault| (Vec::new(), fault.to_string()))?;
    let failed = |fault: TableError| {
        (
            change
                .changes
                .iter()
                .map(|table| table.table.clone())
                .collect(),
            fault.to_string(),
        )
    };
    let (edit, summary) =
        tables::plan_replay(path, &reverse, replay, &mut now, edit).map_err(failed)?;
    let merged = if edit.is_empty() {
        None
    } else {
        Some(ContentRef::of_temp_database(
            now.edited(&edit).map_err(failed)?,
            mode,
        ))
    };
    Ok(RowMerge {
        merged,
        overtaken: summary.overtaken,
        refused: change.skipped,
    })
}

/// Wants the rows that differ between two copies of the database at `path` to be as `wanted` has them. Other rows may be
/// written meanwhile. Returns false if `wanted` is no readable database.
pub(super) fn want_rows(
    draft: &mut Draft<'_>,
    path: &AbsPath,
    now: &ContentRef,
    wanted: &ContentRef,
) -> Result<bool> {
    let history = draft.history;
    let [now, wanted] =
        [now, wanted].map(|copy| open_database(history, path, copy, &mut draft.contents));
    let (Ok(mut now), Ok(mut wanted)) = (now, wanted) else {
        return Ok(false);
    };
    let file = TempDatabase::new(&history.context.cache_dir)?;
    let planned = tables::plan_restore(path, &mut wanted, &mut now, &everything(), file)
        .and_then(|(edit, summary)| now.edited(&edit).map(|_| (edit, summary)));
    match planned {
        Ok((edit, summary)) => {
            if !edit.is_empty() {
                draft.want_edit(path, edit, false)?;
            }
            tell_of(draft, path, summary);
        }
        Err(fault) => draft.skip(path, Reason::Tables(fault.to_string())),
    }
    Ok(true)
}
