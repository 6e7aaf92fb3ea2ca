//! Plans an [`Edit`] from an earlier one, to undo that or to finish it after an interruption.

use super::builder::{EditBuilder, EditSummary};
use super::database::WorkingCopy;
use super::edit::{Edit, EditSide};
use super::fault::{Result, TableError};
use super::layout::ColumnLayout;
use super::merge::{merge, rows_of};
use super::row::EncodedRow;
use super::schema::Table;
use super::shape::ShapeGoal;
use crate::model::AbsPath;
use crate::sqlite::TempDatabase;

/// Plans the edit that undoes `earlier` (if `reverses`) or finishes it. It touches only the rows that `earlier` did,
/// whatever else has happened to the database since.
pub(crate) fn plan_replay(
    path: &AbsPath,
    earlier: &Edit,
    reverses: bool,
    live: &mut WorkingCopy,
    file: TempDatabase,
) -> Result<(Edit, EditSummary)> {
    let mut builder = EditBuilder::new(path, file)?;
    let mut is_overtaken = false;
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
        is_overtaken |= !has_shape(expected) && !has_shape(wanted);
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
                    is_overtaken |= (is_in_earlier_edit || table_edit.edit.is_rebuilt())
                        && !matches_live(expected)
                        && !matches_live(wanted);
                    if is_in_earlier_edit || table_edit.edit.is_rebuilt() {
                        table_edit.add_rows(wanted, live, is_in_earlier_edit)
                    } else {
                        Ok(())
                    }
                })
            })
        })?;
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
            is_overtaken,
            ..builder.planned
        },
    ))
}
