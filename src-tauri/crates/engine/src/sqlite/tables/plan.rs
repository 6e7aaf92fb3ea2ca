//! Plans the [`Edit`] that restores a database's tables from a stored version.

use std::collections::HashSet;

use serde::Deserialize;

use super::builder::{EditBuilder, EditSummary};
use super::database::WorkingCopy;
use super::edit::{Edit, HeaderIds};
use super::fault::{Result, TableError};
use super::layout::ColumnLayout;
use super::merge::{merge, rows_of};
use super::schema::{Table, TableKind, is_creatable};
use super::shape::ShapeGoal;
use super::sql::list;
use crate::model::NextStep;
use crate::model::{AbsPath, count_of};
use crate::sqlite::TempDatabase;

/// How much of a database to restore. The default is every table, removing nothing.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct TableScope {
    /// The tables to restore. If it is empty, those that were captured are restored, or else all.
    pub tables: Vec<String>,
    /// If this is not empty, only the rows with these [keys](crate::RowDiff::key) are restored.
    pub rows: Vec<String>,
    /// Also delete the rows that were added since.
    pub remove_extra: bool,
    /// Like `remove_extra`, and also drop the tables, columns, indexes, triggers and views that were added since.
    pub purge: bool,
}

/// Returns the reason why a table cannot be restored by rows, if there is one.
fn reason_to_skip(
    name: &str,
    old: &WorkingCopy,
    live: &WorkingCopy,
    purge: bool,
) -> Result<Option<String>> {
    let Some(table) = old.table(name).or(live.table(name).filter(|_| purge)) else {
        return Ok(None);
    };
    let top = table.owner.as_deref().unwrap_or(name);
    let sides: Vec<&Table> = [old.table(top), live.table(top)]
        .into_iter()
        .flatten()
        .collect();
    let is_recreated = old.ddl_of(top) != live.ddl_of(top);
    for side in sides {
        if (side.kind == TableKind::Virtual && side.columns.is_empty())
            || (is_recreated && !is_creatable(&live.connection, side)?)
        {
            return Ok(Some(format!(
                "{} needs a SQLite extension; restore the database as a whole file",
                side.name
            )));
        }
    }
    let cannot_look_up_rows =
        |table: &Table| !table.columns.is_empty() && table.key.is_empty() && table.rowid.is_none();
    let is_unreachable =
        cannot_look_up_rows(table) || live.table(name).is_some_and(cannot_look_up_rows);
    Ok(is_unreachable.then(|| {
        format!(
            "{} has no key, and columns that hide its rowid; restore the whole file",
            table.name
        )
    }))
}

/// A text key as the user may also type it. Returns `None` if it needs its quotes: only they tell '7' from 7.
fn without_quotes(key: &str) -> Option<&str> {
    let text = key.strip_prefix('\'')?.strip_suffix('\'')?;
    (text.parse::<f64>().is_err() && text != "NULL" && !text.contains('\'')).then_some(text)
}

/// Plans the edit that takes `live` back to `old`, as far as `scope` asks. The edit is written to `file`.
pub(crate) fn plan_restore(
    path: &AbsPath,
    old: &mut WorkingCopy,
    live: &mut WorkingCopy,
    scope: &TableScope,
    file: TempDatabase,
) -> Result<(Edit, EditSummary)> {
    let mut builder = EditBuilder::new(path, file)?;
    let names = old.names_with(live, &scope.tables);
    let is_by_row = !scope.rows.is_empty();
    let mut unmatched = HashSet::<&str>::from_iter(scope.rows.iter().map(String::as_str));
    let chosen = unmatched.clone();
    // Rows in JSON say nothing of indexes or triggers.
    let purges = scope.purge && !is_by_row && !old.is_inexact;
    let mut has_additions = false;
    for name in &names {
        if let Some(reason) = reason_to_skip(name, old, live, purges)? {
            if !builder.planned.skipped.contains(&reason) {
                builder.planned.skipped.push(reason);
            }
            continue;
        }
        let wanted = old.table(name).cloned();
        let present = live.table(name).cloned();
        // A shadow table loses its extra rows too, since an index that is part old and part new would be corrupt.
        let is_shadow = wanted.as_ref().is_some_and(|table| table.owner.is_some());
        let removes_extra =
            (scope.remove_extra || scope.purge || is_shadow) && !old.incomplete.contains(name);
        let may_rewind = removes_extra && !is_by_row && !old.is_inexact;
        let shape_goal = ShapeGoal {
            wanted: wanted.as_ref(),
            present: present.as_ref(),
            keeps_columns: is_by_row,
            may_remove: &|_| purges,
            may_rewind,
        };
        let mut left = Vec::new();
        let mut after = shape_goal.shape(&mut left)?;
        if let Some((after, present)) = after.as_mut().zip(present.as_ref()).filter(|_| is_by_row) {
            after.attached = present.attached.clone();
        } else if !(old.is_inexact
            && after.as_ref().map(|table| &table.sql) == wanted.as_ref().map(|table| &table.sql))
        {
            has_additions |= !left.is_empty();
            builder.planned.left.append(&mut left);
        }
        if wanted.is_none() && after.is_some() && !is_by_row {
            continue;
        }
        let mut layout = ColumnLayout {
            is_inexact: old.is_inexact,
            ..ColumnLayout::new(wanted.as_ref(), present.as_ref())
        };
        if let Some(after) = &mut after {
            builder.leave_out_taken_names(after, live, |other| {
                purges && names.contains(&other.name.to_ascii_lowercase())
            });
            let lost = layout.columns.extract_if(layout.key.len().., |column| {
                is_by_row && after.column(column).is_none()
            });
            if let lost @ [_, ..] = &Vec::from_iter(lost)[..] {
                let warning = format!(
                    "{} no longer has {}; restore the table to bring that back",
                    after.name,
                    list(lost.to_vec())
                );
                builder.planned.warnings.push(warning);
            }
        }
        let shown = wanted
            .as_ref()
            .map_or_else(|| name.clone(), |table| table.name.clone());
        let extra_left = builder.add_table([present, after], layout.clone(), |table_edit| {
            std::thread::scope(|threads| {
                let sides = [
                    rows_of(threads, old, name, &layout),
                    rows_of(threads, live, name, &layout),
                ];
                merge(&layout, sides, |[old, live]| {
                    if !is_by_row {
                        return table_edit.add_rows(old, live, removes_extra);
                    }
                    let Some(key) = old.iter().chain(live).next().map(|row| layout.key_of(row))
                    else {
                        return Ok(());
                    };
                    let Some(typed) = chosen
                        .get(key.as_str())
                        .or_else(|| chosen.get(without_quotes(&key)?))
                    else {
                        return Ok(());
                    };
                    unmatched.remove(typed);
                    table_edit.add_rows(old, live, removes_extra)
                })
            })
        })?;
        if extra_left > 0 {
            let or_changed = if layout.is_keyless { " or changed" } else { "" };
            builder.planned.left.push(format!(
                "{} of {shown}, added{or_changed} since",
                count_of(extra_left, "row")
            ));
        }
    }
    if let Some(key) = scope
        .rows
        .iter()
        .find(|key| unmatched.contains(key.as_str()))
    {
        return Err(TableError::RefusedUntil(
            format!("no row has the key {key}"),
            NextStep::ListRowKeys,
        ));
    }
    if scope.tables.is_empty() && !is_by_row && old.header_ids != live.header_ids {
        // The version stays if a migration's additions stay. Otherwise the program would run that migration again, and
        // fail.
        let user_version = if has_additions {
            live.header_ids.user_version
        } else {
            old.header_ids.user_version
        };
        let goal = HeaderIds {
            user_version,
            ..old.header_ids
        };
        if goal != old.header_ids {
            builder.planned.left.push(format!(
                "user_version, which was {} and is {user_version}",
                old.header_ids.user_version
            ));
        }
        builder.out.manifest.header_ids =
            (goal != live.header_ids).then_some([live.header_ids, goal]);
    }
    builder.out.manifest.checks_foreign_keys = true;
    Ok((builder.out.finish()?, builder.planned))
}
