//! Takes one change's rows out of a SQLite database that has been written since.

use super::draft::Draft;
use super::from_tables::tell_of;
use super::plan::Choice;
use crate::error::Result;
use crate::history::{ContentRef, Side, open_database};
use crate::model::{AbsPath, Reason};
use crate::sqlite::tables::{self, Replay, TableScope};
use crate::sqlite::{SMALLEST_PAGE, TempDatabase};

pub(super) struct RowMerge {
    /// `None` if no row changes.
    pub merged: Option<ContentRef>,
    /// The tables in which some of the change's rows have been changed again.
    pub overtaken: Vec<String>,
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
/// a side is no readable database, or the merged rows would break a constraint.
pub(super) fn merge(
    draft: &mut Draft<'_>,
    path: &AbsPath,
    sides: &[Side; 3],
    on_conflict: Choice,
) -> Option<RowMerge> {
    let history = draft.history;
    let scratch = || TempDatabase::new(&history.context.cache_dir).ok();
    let [before, after, now] = sides
        .each_ref()
        .map(|side| open_database(history, path, side.copy()?, &mut draft.contents).ok());
    let (mut before, mut after, mut now) = (before?, after?, now?);
    let (reverse, summary) =
        tables::plan_restore(path, &mut before, &mut after, &everything(), scratch()?).ok()?;
    if !summary.skipped.is_empty() {
        return None;
    }
    let replay = match on_conflict {
        Choice::Old => Replay::Finish,
        Choice::Now => Replay::FinishAroundLaterChanges,
    };
    let (edit, summary) = tables::plan_replay(path, &reverse, replay, &mut now, scratch()?).ok()?;
    let mode = sides[2].copy()?.mode;
    let merged = if edit.is_empty() {
        None
    } else {
        Some(ContentRef::of_temp_database(now.edited(&edit).ok()?, mode))
    };
    Some(RowMerge {
        merged,
        overtaken: summary.overtaken,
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
