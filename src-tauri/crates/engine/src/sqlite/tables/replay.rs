//! Plans an [`Edit`] from an earlier one, to undo that or to finish it after an interruption.

use super::builder::{EditBuilder, EditSummary};
use super::database::WorkingCopy;
use super::edit::{Edit, EditSide, TableEdit};
use super::fault::{Result, TableError};
use super::layout::ColumnLayout;
use super::merge::{merge, rows_of};
use super::row::EncodedRow;
use super::schema::Table;
use super::shape::ShapeGoal;
use crate::model::AbsPath;
use crate::sqlite::TempDatabase;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Replay {
    Reverse,
    Finish,
    /// Like `Finish`, but the rows and tables that have been changed since stay as they are.
    FinishAroundLaterChanges,
}

/// Plans the edit that undoes `earlier` or finishes it. It touches only the rows that `earlier` did,
/// whatever else has happened to the database since.
pub(crate) fn plan_replay(
    path: &AbsPath,
    earlier: &Edit,
    replay: Replay,
    live: &mut WorkingCopy,
    file: TempDatabase,
) -> Result<(Edit, EditSummary)> {
    let mut builder = EditBuilder::new(path, file)?;
    let reverses = replay == Replay::Reverse;
    let keeps_later = replay == Replay::FinishAroundLaterChanges;
    let mut overtaken = Vec::new();
    for edit in &earlier.manifest.tables {
        let mut sides = [
            (EditSide::Before, edit.before.as_ref()),
            (EditSide::After, edit.after.as_ref()),
        ];
        if !reverses {
            sides.reverse();
        }
        // `wanted` is the table to end with, and `expected` is the one that should be there now.
        let [(goal, wanted), (start, expected)] = sides;
        let present = live.table(&edit.name).cloned();
        let has_shape = |table: Option<&Table>| match (table, &present) {
            (Some(table), Some(present)) => table.has_shape_of(present),
            (table, present) => table.is_none() && present.is_none(),
        };
        let mut is_overtaken = !has_shape(expected) && !has_shape(wanted);
        // Dropping a table or a column would take whatever has been written to it since.
        let drops_something = present.as_ref().is_some_and(|present| {
            let is_dropped = |column: &String| {
                expected.is_some_and(|table| table.has_column(column))
                    && !wanted.is_some_and(|table| table.has_column(column))
            };
            present
                .columns
                .iter()
                .any(|column| is_dropped(&column.name))
        });
        let would_drop_later_rows =
            keeps_later && drops_something && !has_only(earlier, edit, start, live)?;
        if keeps_later && (is_overtaken || would_drop_later_rows) {
            overtaken.push(edit.name.clone());
            continue;
        }
        let is_expected = |name: &str| {
            expected.is_some_and(|table| {
                (wanted.is_none() && table.name == name)
                    || table.has_column(name)
                    || table.attached(name).is_some()
            })
        };
        let is_lost = |name: &str| {
            is_expected(name)
                && present
                    .as_ref()
                    .is_some_and(|table| !table.has_column(name))
        };
        if let Some(lost) = edit
            .layout
            .key
            .iter()
            .find(|column| is_lost(&column.name) && !has_shape(wanted))
        {
            let why = format!(
                "{} no longer has the column {}. Restore the table from the pre-restore snapshot",
                edit.name, lost.name
            );
            return Err(TableError::Refused(why));
        }
        let may_rewind =
            present.as_ref().map(|table| table.sequence) == expected.map(|table| table.sequence);
        let shape_goal = ShapeGoal {
            wanted,
            present: present.as_ref(),
            keeps_columns: !edit.is_rebuilt(),
            may_remove: &is_expected,
            may_rewind,
        };
        let after = shape_goal.shape(&mut Vec::new())?;
        let layout = present
            .iter()
            .fold(edit.layout.clone(), ColumnLayout::widened);
        builder.add_table([present, after], layout.clone(), |table_edit| {
            std::thread::scope(|threads| {
                let sides = [
                    earlier.rows(edit, goal)?,
                    earlier.rows(edit, start)?,
                    rows_of(threads, live, &edit.name, &layout),
                ];
                merge(&layout, sides, |[wanted, expected, live]| {
                    let matches_live = |rows: &[EncodedRow]| {
                        rows.len() == live.len()
                            && rows
                                .iter()
                                .all(|row| live.iter().any(|live| layout.agree(row, live)))
                    };
                    let is_in_earlier_edit = !wanted.is_empty() || !expected.is_empty();
                    let is_row_overtaken = (is_in_earlier_edit
                        || (table_edit.edit.is_rebuilt() && !keeps_later))
                        && !matches_live(expected)
                        && !matches_live(wanted);
                    is_overtaken |= is_row_overtaken;
                    if is_row_overtaken && keeps_later {
                        table_edit.add_rows(&[], live, false)
                    } else if is_in_earlier_edit || table_edit.edit.is_rebuilt() {
                        table_edit.add_rows(wanted, live, is_in_earlier_edit)
                    } else {
                        Ok(())
                    }
                })
            })
        })?;
        overtaken.extend(is_overtaken.then(|| edit.name.clone()));
    }
    let goal = earlier
        .manifest
        .header_ids
        .map(|[before, after]| if reverses { before } else { after });
    builder.out.manifest.header_ids = goal
        .filter(|goal| *goal != live.header_ids)
        .map(|goal| [live.header_ids, goal]);
    Ok((
        builder.out.finish()?,
        EditSummary {
            overtaken,
            ..builder.planned
        },
    ))
}

/// Whether the live table has just the rows that one side of the earlier edit has for it.
fn has_only(
    earlier: &Edit,
    edit: &TableEdit,
    side: EditSide,
    live: &mut WorkingCopy,
) -> Result<bool> {
    let mut is_same = true;
    std::thread::scope(|threads| {
        let sides = [
            earlier.rows(edit, side)?,
            rows_of(threads, live, &edit.name, &edit.layout),
        ];
        merge(&edit.layout, sides, |[expected, live]| {
            is_same &= live
                .iter()
                .all(|row| expected.iter().any(|other| edit.layout.agree(other, row)));
            Ok(())
        })
    })?;
    Ok(is_same)
}
