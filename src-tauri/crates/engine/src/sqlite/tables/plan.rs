//! Working out an [`Edit`]: from a stored database, or from an earlier edit that is to be reversed or finished.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::edit::{EditWriter, TableEdit, When};
use super::layout::{Layout, Pair};
use super::merge::{is_unchanged, merge, rows_of};
use super::row::Row;
use super::schema::{Kind, Table, is_creatable};
use super::shape::{Wish, alterations};
use super::{Database, Edit, Fault, Result, list};
use crate::model::{AbsPath, count_of};
use crate::sqlite::TempDatabase;

/// How much of a database to restore. The default is every table, removing nothing.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct TableScope {
    /// None means those that were captured, or else all.
    pub tables: Vec<String>,
    /// Only the rows with these [keys](crate::RowDiff::key).
    pub rows: Vec<String>,
    /// Also delete the rows that were added since.
    pub remove_extra: bool,
    /// That, and drop the tables, columns, indexes, triggers and views that were added since.
    pub purge: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum TableAction {
    Create,
    Drop,
    /// Its columns, constraints, indexes or triggers change.
    Alter,
    /// Only its rows do.
    Change,
}

/// What a plan does to one table or view.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct TableChange {
    pub database: AbsPath,
    pub table: String,
    pub action: TableAction,
    pub inserted: usize,
    pub updated: usize,
    pub deleted: usize,
    /// Such as "the column age is dropped".
    pub alterations: Vec<String>,
}

/// The three lists of text are each about the database, as a plan's remarks are.
#[derive(Default)]
pub(crate) struct Planned {
    pub changes: Vec<TableChange>,
    pub left: Vec<String>,
    pub warnings: Vec<String>,
    pub skipped: Vec<String>,
    /// Something is not as the earlier edit left it.
    pub is_overtaken: bool,
}

struct Planner<'a> {
    path: &'a AbsPath,
    out: EditWriter,
    planned: Planned,
}

/// One table's edit in the making.
struct Tally<'a> {
    out: &'a mut EditWriter,
    edit: TableEdit,
    change: TableChange,
    extra_left: usize,
}

impl Tally<'_> {
    /// Takes the rows that share one key.
    fn settle(&mut self, old: &[Row], live: &[Row], removes_extra: bool) -> Result<()> {
        let is_rebuilt = self.edit.is_rebuilt();
        if !is_rebuilt && is_unchanged(old, live) {
            return Ok(());
        }
        let (layout, mut after, mut is_touched) = (&self.edit.layout, Vec::new(), is_rebuilt);
        let has_no_room = self.edit.after.as_ref().is_none_or(|table| table.columns.is_empty());
        for pair in layout.pairs(old, live) {
            let (count, row) = match pair {
                Pair::Same(row) => (None, Some(row.clone())),
                Pair::Changed(old, live) => (Some(&mut self.change.updated), Some(layout.restored(old, live))),
                Pair::Missing(old) => (Some(&mut self.change.inserted), Some(old.clone())),
                Pair::Extra(_) if removes_extra || has_no_room => (Some(&mut self.change.deleted), None),
                Pair::Extra(row) => {
                    self.extra_left += 1;
                    (None, Some(row.clone()))
                }
            };
            is_touched |= count.map(|count| *count += 1).is_some();
            after.extend(row);
        }
        let rows = live.iter().map(|row| (When::Before, row)).chain(after.iter().map(|row| (When::After, row)));
        rows.filter(|_| is_touched).try_for_each(|(when, row)| self.out.add(when, row))
    }
}

impl Planner<'_> {
    /// Returns how many extra rows stay.
    fn table(
        &mut self,
        [before, after]: [Option<Table>; 2],
        layout: Layout,
        fill: impl FnOnce(&mut Tally<'_>) -> Result<()>,
    ) -> Result<usize> {
        let (name, action) = match (&before, &after) {
            (None, None) => return Ok(0),
            (None, Some(table)) => (table.name.clone(), TableAction::Create),
            (Some(table), None) => (table.name.clone(), TableAction::Drop),
            (Some(before), Some(after)) if before.has_shape_of(after) => (after.name.clone(), TableAction::Change),
            (_, Some(table)) => (table.name.clone(), TableAction::Alter),
        };
        let change = TableChange {
            database: self.path.clone(),
            table: name.clone(),
            action,
            inserted: 0,
            updated: 0,
            deleted: 0,
            alterations: before
                .iter()
                .zip(&after)
                .flat_map(|(before, after)| alterations(before, after))
                .map(|(thing, fate)| format!("{thing} is {fate}"))
                .collect(),
        };
        let edit = TableEdit { name, before, after, layout, bytes: self.out.length..0 };
        let mut tally = Tally { out: &mut self.out, edit, change, extra_left: 0 };
        fill(&mut tally)?;
        let Tally { mut edit, change, extra_left, .. } = tally;
        edit.bytes.end = self.out.length;
        if !edit.bytes.is_empty() || edit.before != edit.after {
            self.out.manifest.tables.push(edit);
            self.planned.changes.push(change);
        }
        Ok(extra_left)
    }

    /// An index keeps its name when its table is renamed, and two cannot share one.
    fn leave_out_taken_names(&mut self, table: &mut Table, live: &Database, will_go: impl Fn(&Table) -> bool) {
        let Table { name, attached, .. } = table;
        attached.retain(|one| {
            let others = live.schema.values().filter(|other| !other.name.eq_ignore_ascii_case(name) && !will_go(other));
            let holder = others.into_iter().find(|other| other.attached(&one.name).is_some());
            let warning = holder.map(|holder| {
                format!("the {} {} is on {} now, so {name} goes without it", one.kind, one.name, holder.name)
            });
            self.planned.warnings.extend(warning);
            holder.is_none()
        });
    }
}

/// Why a table can be neither read nor made here.
fn obstacle(name: &str, old: &Database, live: &Database, purge: bool) -> Result<Option<String>> {
    let Some(table) = old.table(name).or(live.table(name).filter(|_| purge)) else { return Ok(None) };
    let top = table.owner.as_deref().unwrap_or(name);
    let sides: Vec<&Table> = [old.table(top), live.table(top)].into_iter().flatten().collect();
    let is_made_anew = old.ddl_of(top) != live.ddl_of(top);
    for side in sides {
        if (side.kind == Kind::Virtual && side.columns.is_empty())
            || (is_made_anew && !is_creatable(&live.connection, side)?)
        {
            return Ok(Some(format!("{} needs a SQLite extension; restore the database as a whole file", side.name)));
        }
    }
    let has_no_address = |table: &Table| !table.columns.is_empty() && table.key.is_empty() && table.rowid.is_none();
    let is_unreachable = has_no_address(table) || live.table(name).is_some_and(has_no_address);
    Ok(is_unreachable
        .then(|| format!("{} has no key, and columns that hide its rowid; restore the whole file", table.name)))
}

pub(crate) fn plan_restore(
    path: &AbsPath,
    old: &mut Database,
    live: &mut Database,
    scope: &TableScope,
    file: TempDatabase,
) -> Result<(Edit, Planned)> {
    let mut planner = Planner { path, out: EditWriter::new(file)?, planned: Planned::default() };
    let names = old.names_with(live, &scope.tables);
    let (is_by_row, mut unmatched) =
        (!scope.rows.is_empty(), HashSet::<&str>::from_iter(scope.rows.iter().map(String::as_str)));
    let chosen = unmatched.clone();
    // Rows in JSON say nothing of indexes or triggers.
    let purges = scope.purge && !is_by_row && !old.is_inexact;
    let mut has_additions = false;
    for name in &names {
        if let Some(reason) = obstacle(name, old, live, purges)? {
            planner.planned.skipped.extend((!planner.planned.skipped.contains(&reason)).then_some(reason));
            continue;
        }
        let (wanted, present) = (old.table(name).cloned(), live.table(name).cloned());
        // An index that is part old and part new would be corrupt.
        let is_internal = wanted.as_ref().is_some_and(|table| table.owner.is_some());
        let removes_extra = (scope.remove_extra || scope.purge || is_internal) && !old.incomplete.contains(name);
        let may_rewind = removes_extra && !is_by_row && !old.is_inexact;
        let wish = Wish {
            wanted: wanted.as_ref(),
            present: present.as_ref(),
            keeps_columns: is_by_row,
            may_remove: &|_| purges,
            may_rewind,
        };
        let mut left = Vec::new();
        let mut after = wish.shape(&mut left)?;
        if let Some((after, present)) = after.as_mut().zip(present.as_ref()).filter(|_| is_by_row) {
            after.attached = present.attached.clone();
        } else if !(old.is_inexact && after.as_ref().map(|table| &table.sql) == wanted.as_ref().map(|table| &table.sql))
        {
            has_additions |= !left.is_empty();
            planner.planned.left.append(&mut left);
        }
        if wanted.is_none() && after.is_some() && !is_by_row {
            continue;
        }
        let mut layout = Layout { is_inexact: old.is_inexact, ..Layout::new(wanted.as_ref(), present.as_ref()) };
        if let Some(after) = &mut after {
            planner
                .leave_out_taken_names(after, live, |other| purges && names.contains(&other.name.to_ascii_lowercase()));
            let lost =
                layout.columns.extract_if(layout.key.len().., |column| is_by_row && after.column(column).is_none());
            if let lost @ [_, ..] = &Vec::from_iter(lost)[..] {
                let warning = format!(
                    "{} no longer has {}; restore the table to bring that back",
                    after.name,
                    list(lost.to_vec())
                );
                planner.planned.warnings.push(warning);
            }
        }
        let shown = wanted.as_ref().map_or_else(|| name.clone(), |table| table.name.clone());
        let extra_left = planner.table([present, after], layout.clone(), |tally| {
            std::thread::scope(|threads| {
                let sides = [rows_of(threads, old, name, &layout), rows_of(threads, live, name, &layout)];
                merge(&layout, sides, |[old, live]| {
                    if !is_by_row {
                        return tally.settle(old, live, removes_extra);
                    }
                    let Some(key) = old.iter().chain(live).next().map(|row| layout.key_of(row)) else { return Ok(()) };
                    let unquoted = key.strip_prefix('\'').and_then(|key| key.strip_suffix('\''));
                    // Only with its quotes is '7' told from 7.
                    let unquoted =
                        unquoted.filter(|text| text.parse::<f64>().is_err() && *text != "NULL" && !text.contains('\''));
                    let Some(typed) = chosen.get(key.as_str()).or(unquoted.and_then(|key| chosen.get(key))) else {
                        return Ok(());
                    };
                    unmatched.remove(typed);
                    tally.settle(old, live, removes_extra)
                })
            })
        })?;
        if extra_left > 0 {
            let doubt = if layout.is_keyless { " or changed" } else { "" };
            planner.planned.left.push(format!("{} of {shown}, added{doubt} since", count_of(extra_left, "row")));
        }
    }
    if let Some(key) = scope.rows.iter().find(|key| unmatched.contains(key.as_str())) {
        return Err(Fault::Refused(format!("no row has the key {key}. `backtrail diff --db` shows the keys")));
    }
    if scope.tables.is_empty() && !is_by_row && old.marks != live.marks {
        // With what a migration added still there, its program would try to add that again.
        let goal = [if has_additions { live.marks[0] } else { old.marks[0] }, old.marks[1]];
        planner.planned.left.extend(
            (goal != old.marks).then(|| format!("user_version, which was {} and is {}", old.marks[0], goal[0])),
        );
        planner.out.manifest.marks = (goal != live.marks).then_some([live.marks, goal]);
    }
    planner.out.manifest.guards_keys = true;
    Ok((planner.out.finish()?, planner.planned))
}

/// Touches only the rows that `earlier` did, whatever else has happened to the database since.
pub(crate) fn plan_again(
    path: &AbsPath,
    earlier: &Edit,
    reverses: bool,
    live: &mut Database,
    file: TempDatabase,
) -> Result<(Edit, Planned)> {
    let mut planner = Planner { path, out: EditWriter::new(file)?, planned: Planned::default() };
    let mut is_overtaken = false;
    for edit in &earlier.manifest.tables {
        let mut sides = [(When::Before, edit.before.as_ref()), (When::After, edit.after.as_ref())];
        sides.rotate_left(usize::from(!reverses));
        let ([(goal, wanted), (start, expected)], present) = (sides, live.table(&edit.name).cloned());
        let has_shape = |table: Option<&Table>| match (table, &present) {
            (Some(table), Some(present)) => table.has_shape_of(present),
            (table, present) => table.is_none() && present.is_none(),
        };
        is_overtaken |= !has_shape(expected) && !has_shape(wanted);
        let had = |name: &str| {
            expected.is_some_and(|table| {
                (wanted.is_none() && table.name == name) || table.has_column(name) || table.attached(name).is_some()
            })
        };
        let is_lost = |name: &str| had(name) && present.as_ref().is_some_and(|table| !table.has_column(name));
        if let Some(lost) = edit.layout.key.iter().find(|column| is_lost(&column.name) && !has_shape(wanted)) {
            let why = format!(
                "{} no longer has the column {}. Restore the table from the pre-restore snapshot",
                edit.name, lost.name
            );
            return Err(Fault::Refused(why));
        }
        let may_rewind = present.as_ref().map(|table| table.sequence) == expected.map(|table| table.sequence);
        let wish =
            Wish { wanted, present: present.as_ref(), keeps_columns: !edit.is_rebuilt(), may_remove: &had, may_rewind };
        let after = wish.shape(&mut Vec::new())?;
        let layout = present.iter().fold(edit.layout.clone(), Layout::widened);
        planner.table([present, after], layout.clone(), |tally| {
            std::thread::scope(|threads| {
                let sides = [
                    earlier.rows(edit, goal)?,
                    earlier.rows(edit, start)?,
                    rows_of(threads, live, &edit.name, &layout),
                ];
                merge(&layout, sides, |[wanted, expected, live]| {
                    let is_like = |rows: &[Row]| {
                        rows.len() == live.len()
                            && rows.iter().all(|row| live.iter().any(|live| layout.agree(row, live)))
                    };
                    let is_ours = !wanted.is_empty() || !expected.is_empty();
                    is_overtaken |= (is_ours || tally.edit.is_rebuilt()) && !is_like(expected) && !is_like(wanted);
                    if is_ours || tally.edit.is_rebuilt() { tally.settle(wanted, live, is_ours) } else { Ok(()) }
                })
            })
        })?;
    }
    let goal = earlier.manifest.marks.map(|[before, after]| if reverses { before } else { after });
    planner.out.manifest.marks = goal.filter(|goal| *goal != live.marks).map(|goal| [live.marks, goal]);
    Ok((planner.out.finish()?, Planned { is_overtaken, ..planner.planned }))
}
