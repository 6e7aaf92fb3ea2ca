//! Compares two versions of a database, and gives a grid of differing rows for each table.

use serde::{Deserialize, Serialize};

use super::database::WorkingCopy;
use super::fault::Result;
use super::layout::{ColumnLayout, RowPair};
use super::merge::{is_unchanged, merge, rows_of};
use super::row::{EncodedRow, literal};
use super::schema::{Table, TableKind};
use super::shape::alterations;
use crate::model::AbsPath;

/// Which tables to compare, and which of the rows that differ to give for each.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct TablePage {
    /// The tables to compare. If it is empty, all are compared.
    pub tables: Vec<String>,
    pub offset: usize,
    pub limit: usize,
}

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct DatabaseDiff {
    pub path: AbsPath,
    pub tables: Vec<TableDiff>,
    /// The tables that a restore takes by default, where the capture was of only some.
    pub captured: Vec<String>,
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum TableStatus {
    Identical,
    /// Only its rows differ.
    Modified,
    Added,
    Dropped,
    /// Its columns, constraints, indexes or triggers differ, and maybe its rows.
    Altered,
}

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct TableDiff {
    pub name: String,
    pub is_view: bool,
    pub status: TableStatus,
    pub columns: Vec<ColumnDiff>,
    /// Rows that only the old side has.
    pub missing: usize,
    pub changed: usize,
    /// Rows that only the new side has.
    pub extra: usize,
    /// One page of the rows that differ, in key order.
    pub rows: Vec<RowDiff>,
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ColumnDiff {
    pub name: String,
    pub is_key: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum RowStatus {
    Missing,
    Changed,
    Extra,
}

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct RowDiff {
    /// Identifies the row in [`TableScope::rows`](crate::TableScope::rows). In a table with no key, equal rows share
    /// one.
    pub key: String,
    pub status: RowStatus,
    pub cells: Vec<CellDiff>,
}

/// A cell's values as SQL literals, cut short with "…" if they are long. A side is `None` if it lacks the row or the
/// column.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct CellDiff {
    pub old: Option<String>,
    pub new: Option<String>,
    pub changed: bool,
}

pub(crate) fn compare(
    path: &AbsPath,
    old: &mut WorkingCopy,
    new: &mut WorkingCopy,
    page: &TablePage,
) -> Result<DatabaseDiff> {
    let mut diff = DatabaseDiff {
        path: path.clone(),
        tables: Vec::new(),
        captured: Vec::new(),
        notes: Vec::new(),
    };
    let is_inexact = old.is_inexact || new.is_inexact;
    for name in old.names_with(new, &page.tables) {
        // A capture of rows says nothing of the tables that it lacks.
        if [&*old, &*new]
            .iter()
            .any(|side| side.is_inexact && !side.has(&name))
        {
            continue;
        }
        let layout = ColumnLayout {
            is_inexact: old.is_inexact,
            ..ColumnLayout::new(old.table(&name), new.table(&name))
        };
        let Some(mut table) =
            compare_definitions(old.table(&name), new.table(&name), &layout, is_inexact)
        else {
            continue;
        };
        std::thread::scope(|threads| {
            let sides = [
                rows_of(threads, old, &name, &layout),
                rows_of(threads, new, &name, &layout),
            ];
            merge(&layout, sides, |[old, new]| {
                if !is_unchanged(old, new) {
                    layout
                        .pairs(old, new)
                        .into_iter()
                        .for_each(|pair| table.add(pair, &layout, page));
                }
                Ok(())
            })
        })?;
        if table.missing + table.changed + table.extra > 0 && table.status == TableStatus::Identical
        {
            table.status = TableStatus::Modified;
        }
        if layout.is_keyless && table.missing > 0 && table.extra > 0 {
            table.notes.push(
                "It has no key, so a row that changed shows as one missing and one extra.".into(),
            );
        }
        diff.tables.push(table);
    }
    if old.header_ids.user_version != new.header_ids.user_version && !is_inexact {
        diff.notes.push(format!(
            "Its user_version went from {} to {}.",
            old.header_ids.user_version, new.header_ids.user_version
        ));
    }
    Ok(diff)
}

/// Compares a table's definitions. The result has no rows yet.
fn compare_definitions(
    old: Option<&Table>,
    new: Option<&Table>,
    layout: &ColumnLayout,
    is_inexact: bool,
) -> Option<TableDiff> {
    let mut notes = Vec::new();
    let table = old.or(new)?;
    let status = match (old, new) {
        (Some(old), Some(new)) => {
            // Rows in JSON say nothing of indexes or triggers.
            let comparable = |table: &Table| Table {
                settings: Vec::new(),
                attached: if is_inexact {
                    Vec::new()
                } else {
                    table.attached.clone()
                },
                ..table.clone()
            };
            let sentence = |(subject, verb): (String, &str)| {
                format!(
                    "{}{} was {verb}.",
                    subject[..1].to_uppercase(),
                    &subject[1..]
                )
            };
            notes.extend(
                alterations(&comparable(old), &comparable(new))
                    .into_iter()
                    .map(sentence),
            );
            if notes.is_empty() {
                TableStatus::Identical
            } else {
                TableStatus::Altered
            }
        }
        (Some(_), None) => TableStatus::Dropped,
        _ => TableStatus::Added,
    };
    if table.kind == TableKind::Virtual && table.columns.is_empty() {
        notes.push("Its rows cannot be read without its program's SQLite extension.".into());
    }
    let column = |(index, name): (usize, &String)| ColumnDiff {
        name: name.clone(),
        is_key: !layout.is_keyless && index < layout.key.len(),
    };
    let name = table.name.clone();
    let columns = layout.columns.iter().enumerate().map(column).collect();
    Some(TableDiff {
        name,
        is_view: table.kind == TableKind::View,
        status,
        columns,
        missing: 0,
        changed: 0,
        extra: 0,
        rows: Vec::new(),
        notes,
    })
}

impl TableDiff {
    /// Counts a row that differs, and lists it if it falls on the requested page.
    fn add(&mut self, pair: RowPair<'_>, layout: &ColumnLayout, page: &TablePage) {
        let index = self.missing + self.changed + self.extra;
        let no_row = EncodedRow::default();
        let (count, status, old, new) = match pair {
            RowPair::Same(_) => return,
            RowPair::Changed(old, new) => (&mut self.changed, RowStatus::Changed, old, new),
            RowPair::Missing(old) => (&mut self.missing, RowStatus::Missing, old, &no_row),
            RowPair::Extra(new) => (&mut self.extra, RowStatus::Extra, &no_row, new),
        };
        *count += 1;
        if index >= page.offset && self.rows.len() < page.limit {
            let cells = layout.cells_of(old, new).map(|(old, new)| CellDiff {
                old: old.map(literal),
                new: new.map(literal),
                changed: status == RowStatus::Changed && !layout.keeps(old, new),
            });
            let key = layout.key_of(if status == RowStatus::Extra { new } else { old });
            self.rows.push(RowDiff {
                key,
                status,
                cells: cells.collect(),
            });
        }
    }
}
