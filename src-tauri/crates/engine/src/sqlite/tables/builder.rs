//! Builds an edit table by table, along with the summary that a plan shows of it.

use serde::Serialize;

use super::database::WorkingCopy;
use super::edit::{EditSide, EditWriter, TableEdit};
use super::fault::Result;
use super::layout::{ColumnLayout, RowPair};
use super::merge::is_unchanged;
use super::row::EncodedRow;
use super::schema::Table;
use super::shape::alterations;
use crate::model::AbsPath;
use crate::sqlite::TempDatabase;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum TableAction {
    Create,
    Drop,
    /// Its columns, constraints, indexes or triggers change.
    Alter,
    /// Only its rows change.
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
    /// The changes to its definition, such as "the column age is dropped".
    pub alterations: Vec<String>,
}

/// What a plan tells the user about an edit. Each line of text becomes a remark about the database.
#[derive(Default)]
pub(crate) struct EditSummary {
    pub changes: Vec<TableChange>,
    /// What was added since the snapshot and stays.
    pub left: Vec<String>,
    pub warnings: Vec<String>,
    /// The tables that cannot be restored, each with the reason.
    pub skipped: Vec<String>,
    /// The tables in which a row, or the definition, has changed since the earlier edit that is being replayed.
    pub overtaken: Vec<String>,
}

/// Collects the edits of a database's tables, and what to tell the user about them.
pub(super) struct EditBuilder<'a> {
    path: &'a AbsPath,
    pub out: EditWriter,
    pub planned: EditSummary,
}

/// Builds the edit of one table, and counts its changes.
pub(super) struct TableEditBuilder<'a> {
    out: &'a mut EditWriter,
    pub edit: TableEdit,
    change: TableChange,
    /// How many rows that were added since are kept.
    extra_left: usize,
}

impl TableEditBuilder<'_> {
    /// Decides what becomes of the rows that share one key, and writes them to the edit if any of them changes.
    pub fn add_rows(
        &mut self,
        old: &[EncodedRow],
        live: &[EncodedRow],
        removes_extra: bool,
    ) -> Result<()> {
        let is_rebuilt = self.edit.is_rebuilt();
        if !is_rebuilt && is_unchanged(old, live) {
            return Ok(());
        }
        let layout = &self.edit.layout;
        let mut after = Vec::new();
        let mut is_touched = is_rebuilt;
        let will_hold_no_rows = self
            .edit
            .after
            .as_ref()
            .is_none_or(|table| table.columns.is_empty());
        for pair in layout.pairs(old, live) {
            let (count, row) = match pair {
                RowPair::Same(row) => (None, Some(row.clone())),
                RowPair::Changed(old, live) => (
                    Some(&mut self.change.updated),
                    Some(layout.restored(old, live)),
                ),
                RowPair::Missing(old) => (Some(&mut self.change.inserted), Some(old.clone())),
                RowPair::Extra(_) if removes_extra || will_hold_no_rows => {
                    (Some(&mut self.change.deleted), None)
                }
                RowPair::Extra(row) => {
                    self.extra_left += 1;
                    (None, Some(row.clone()))
                }
            };
            if let Some(count) = count {
                *count += 1;
                is_touched = true;
            }
            after.extend(row);
        }
        if is_touched {
            live.iter()
                .try_for_each(|row| self.out.add(EditSide::Before, row))?;
            after
                .iter()
                .try_for_each(|row| self.out.add(EditSide::After, row))?;
        }
        Ok(())
    }
}

impl<'a> EditBuilder<'a> {
    pub fn new(path: &'a AbsPath, file: TempDatabase) -> Result<Self> {
        Ok(Self {
            path,
            out: EditWriter::new(file)?,
            planned: EditSummary::default(),
        })
    }

    /// Adds one table's edit, unless it turns out to change nothing. `fill` supplies the rows. Returns how many extra
    /// rows stay.
    pub fn add_table(
        &mut self,
        [before, after]: [Option<Table>; 2],
        layout: ColumnLayout,
        fill: impl FnOnce(&mut TableEditBuilder<'_>) -> Result<()>,
    ) -> Result<usize> {
        let (name, action) = match (&before, &after) {
            (None, None) => return Ok(0),
            (None, Some(table)) => (table.name.clone(), TableAction::Create),
            (Some(table), None) => (table.name.clone(), TableAction::Drop),
            (Some(before), Some(after)) if before.has_shape_of(after) => {
                (after.name.clone(), TableAction::Change)
            }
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
                .map(|(subject, verb)| format!("{subject} is {verb}"))
                .collect(),
        };
        let edit = TableEdit {
            name,
            before,
            after,
            layout,
            bytes: self.out.length..0,
        };
        let mut table_edit = TableEditBuilder {
            out: &mut self.out,
            edit,
            change,
            extra_left: 0,
        };
        fill(&mut table_edit)?;
        let TableEditBuilder {
            mut edit,
            change,
            extra_left,
            ..
        } = table_edit;
        edit.bytes.end = self.out.length;
        if !edit.bytes.is_empty() || edit.before != edit.after {
            self.out.manifest.tables.push(edit);
            self.planned.changes.push(change);
        }
        Ok(extra_left)
    }

    /// Leaves out of `table` each index or trigger whose name another table is using. An index keeps its name when its
    /// table is renamed, and two indexes cannot share a name.
    pub fn leave_out_taken_names(
        &mut self,
        table: &mut Table,
        live: &WorkingCopy,
        will_go: impl Fn(&Table) -> bool,
    ) {
        let Table { name, attached, .. } = table;
        attached.retain(|one| {
            let others = live
                .schema
                .values()
                .filter(|other| !other.name.eq_ignore_ascii_case(name) && !will_go(other));
            let holder = others
                .into_iter()
                .find(|other| other.attached(&one.name).is_some());
            let warning = holder.map(|holder| {
                format!(
                    "the {} {} is on {} now, so {name} goes without it",
                    one.kind, one.name, holder.name
                )
            });
            self.planned.warnings.extend(warning);
            holder.is_none()
        });
    }
}
