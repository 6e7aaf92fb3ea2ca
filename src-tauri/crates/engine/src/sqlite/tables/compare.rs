//! How two versions of a database differ, as a grid for each table.

use serde::{Deserialize, Serialize};

use super::layout::{Layout, Pair};
use super::merge::{is_unchanged, merge, rows_of};
use super::row::{Row, literal};
use super::schema::{Kind, Table};
use super::shape::alterations;
use super::{Database, Result};
use crate::model::AbsPath;

/// Which tables to compare, and which of the rows that differ to give for each.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct TablePage {
    /// None means all.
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
    /// One page of those, in the order of their keys.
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
    /// Names it for [`TableScope::rows`](crate::TableScope::rows). Equal rows of a table with no key share one.
    pub key: String,
    pub status: RowStatus,
    pub cells: Vec<CellDiff>,
}

/// Values as SQL spells them, cut short with "…" if they are long. `None` where a side lacks the row or the column.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct CellDiff {
    pub old: Option<String>,
    pub new: Option<String>,
    pub changed: bool,
}

pub(crate) fn compare(
    path: &AbsPath,
    old: &mut Database,
    new: &mut Database,
    page: &TablePage,
) -> Result<DatabaseDiff> {
    let mut diff = DatabaseDiff { path: path.clone(), tables: Vec::new(), captured: Vec::new(), notes: Vec::new() };
    let is_inexact = old.is_inexact || new.is_inexact;
    for name in old.names_with(new, &page.tables) {
        // A capture of rows says nothing of the tables that it lacks.
        if [&*old, &*new].iter().any(|side| side.is_inexact && !side.has(&name)) {
            continue;
        }
        let layout = Layout { is_inexact: old.is_inexact, ..Layout::new(old.table(&name), new.table(&name)) };
        let Some(mut table) = outline(old.table(&name), new.table(&name), &layout, is_inexact) else { continue };
        std::thread::scope(|threads| {
            let sides = [rows_of(threads, old, &name, &layout), rows_of(threads, new, &name, &layout)];
            merge(&layout, sides, |[old, new]| {
                if !is_unchanged(old, new) {
                    layout.pairs(old, new).into_iter().for_each(|pair| table.add(pair, &layout, page));
                }
                Ok(())
            })
        })?;
        if table.missing + table.changed + table.extra > 0 && table.status == TableStatus::Identical {
            table.status = TableStatus::Modified;
        }
        if layout.is_keyless && table.missing > 0 && table.extra > 0 {
            table.notes.push("It has no key, so a row that changed shows as one missing and one extra.".into());
        }
        diff.tables.push(table);
    }
    if old.marks[0] != new.marks[0] && !is_inexact {
        diff.notes.push(format!("Its user_version went from {} to {}.", old.marks[0], new.marks[0]));
    }
    Ok(diff)
}

fn outline(old: Option<&Table>, new: Option<&Table>, layout: &Layout, is_inexact: bool) -> Option<TableDiff> {
    let (mut notes, table) = (Vec::new(), old.or(new)?);
    let status = match (old, new) {
        (Some(old), Some(new)) => {
            // Rows in JSON say nothing of indexes or triggers.
            let bare = |table: &Table| Table {
                attached: if is_inexact { Vec::new() } else { table.attached.clone() },
                ..table.clone()
            };
            let sentence =
                |(thing, fate): (String, &str)| format!("{}{} was {fate}.", thing[..1].to_uppercase(), &thing[1..]);
            notes.extend(alterations(&bare(old), &bare(new)).into_iter().map(sentence));
            if notes.is_empty() { TableStatus::Identical } else { TableStatus::Altered }
        }
        (Some(_), None) => TableStatus::Dropped,
        _ => TableStatus::Added,
    };
    if table.kind == Kind::Virtual && table.columns.is_empty() {
        notes.push("Its rows cannot be read without its program's SQLite extension.".into());
    }
    let column = |(place, name): (usize, &String)| ColumnDiff {
        name: name.clone(),
        is_key: !layout.is_keyless && place < layout.key.len(),
    };
    let (name, columns) = (table.name.clone(), layout.columns.iter().enumerate().map(column).collect());
    Some(TableDiff {
        name,
        is_view: table.kind == Kind::View,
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
    fn add(&mut self, pair: Pair<'_>, layout: &Layout, page: &TablePage) {
        let (place, nothing) = (self.missing + self.changed + self.extra, Row::default());
        let (count, status, old, new) = match pair {
            Pair::Same(_) => return,
            Pair::Changed(old, new) => (&mut self.changed, RowStatus::Changed, old, new),
            Pair::Missing(old) => (&mut self.missing, RowStatus::Missing, old, &nothing),
            Pair::Extra(new) => (&mut self.extra, RowStatus::Extra, &nothing, new),
        };
        *count += 1;
        if place >= page.offset && self.rows.len() < page.limit {
            let cells = layout.cells_of(old, new).map(|(old, new)| CellDiff {
                old: old.map(literal),
                new: new.map(literal),
                changed: status == RowStatus::Changed && !layout.keeps(old, new),
            });
            let key = layout.key_of(if status == RowStatus::Extra { new } else { old });
            self.rows.push(RowDiff { key, status, cells: cells.collect() });
        }
    }
}
