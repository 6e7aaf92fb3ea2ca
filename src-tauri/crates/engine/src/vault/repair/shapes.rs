//! What the records of each table and index look like. A tree whose name is lost is known by that.

use std::path::Path;

use rusqlite::Connection;
use rusqlite::types::Value;

use super::pages::Record;
use crate::model::Change;

/// The tables that a migration gave new columns. Their older records end before those.
const WIDENED: [&str; 4] = ["blobs", "snapshots", "steps", "erasures"];

pub(super) struct Shape {
    /// As `sqlite_schema` has it.
    pub name: String,
    /// For an index, its table.
    pub table: String,
    pub has_rowids: bool,
    /// In the order in which a record has them.
    pub columns: Vec<Column>,
}

pub(super) struct Column {
    pub name: String,
    kind: String,
    may_be_null: bool,
    has_default: bool,
    /// It is another name for the rowid, and a table's record has null in its place.
    is_rowid: bool,
}

fn columns(
    connection: &Connection,
    table: &str,
    index: Option<&str>,
) -> rusqlite::Result<Vec<Column>> {
    let order = match index {
        Some(_) => {
            "pragma_index_xinfo(?2) place LEFT JOIN pragma_table_info(?1) c ON c.cid = place.cid ORDER BY seqno"
        }
        None => "pragma_table_info(?1) c WHERE ?2 IS NULL",
    };
    let sql = format!(
        "SELECT coalesce(c.name, 'row_id'), coalesce(type, 'INTEGER'), \"notnull\" IS 0 AND pk IS 0, dflt_value IS NOT NULL,
                ?2 IS NULL AND type = 'INTEGER' AND pk AND (SELECT max(pk) FROM pragma_table_info(?1)) = 1 FROM {order}"
    );
    let mut statement = connection.prepare(&sql)?;
    let columns = statement.query_map((table, index), |row| {
        let (name, kind, may_be_null, has_default, is_rowid) = row.try_into()?;
        Ok(Column {
            name,
            kind,
            may_be_null,
            has_default,
            is_rowid,
        })
    })?;
    columns.collect()
}

/// Those of a new, empty vault. In an index's columns, the rowid of its table is called `row_id`.
pub(super) fn shapes_of(connection: &Connection) -> rusqlite::Result<Vec<Shape>> {
    let sql = "SELECT s.name, tbl_name, type = 'index' OR wr FROM sqlite_schema s
               JOIN (SELECT name AS tbl_name, wr FROM pragma_table_list WHERE schema = 'main') USING (tbl_name)
               WHERE tbl_name != 'sqlite_sequence'";
    let mut statement = connection.prepare(sql)?;
    let shapes = statement.query_map([], |row| {
        let (name, table, is_keyed): (String, String, bool) = row.try_into()?;
        let columns = columns(connection, &table, is_keyed.then_some(&name))?;
        Ok(Shape {
            name,
            table,
            has_rowids: !is_keyed,
            columns,
        })
    })?;
    shapes.collect()
}

impl Shape {
    pub fn is_table(&self) -> bool {
        self.name == self.table
    }

    /// The record's values as a row of this shape, which may lack the last columns. `None` if it is not one.
    pub fn row_of(&self, Record { rowid, mut values }: Record) -> Option<Vec<Value>> {
        let lacking = self.columns.get(values.len()..)?;
        let may_lack = |column: &Column| {
            WIDENED.contains(&&*self.name) && (column.may_be_null || column.has_default)
        };
        (self.has_rowids == rowid.is_some() && lacking.iter().all(may_lack)).then_some(())?;
        for (column, value) in self.columns.iter().zip(&mut values) {
            if column.is_rowid {
                (*value == Value::Null).then_some(())?;
                *value = Value::Integer(rowid?);
            }
            let is_of_its_type = match value {
                Value::Null => column.may_be_null,
                _ => value
                    .data_type()
                    .to_string()
                    .eq_ignore_ascii_case(&column.kind),
            };
            (is_of_its_type && is_plausible(&self.table, &column.name, value)).then_some(())?;
        }
        Some(values)
    }
}

/// Tells apart the tables whose columns have the same types.
fn is_plausible(table: &str, column: &str, value: &Value) -> bool {
    match ((table, column), value) {
        (("blobs", "hash"), Value::Blob(hash)) => hash.len() == 32,
        (("gaps", _), Value::Integer(number)) => u32::try_from(*number).is_ok(),
        (("forgotten", _), Value::Integer(mark)) => u32::try_from(*mark).is_err(),
        (("projects" | "ignored", "path"), Value::Text(path)) => Path::new(path).has_root(),
        (("reverted" | "passed_over", "change"), Value::Text(id)) => {
            Change::is_id(id.rsplit(':').next().unwrap_or(id))
        }
        (("chunk_lists", _), Value::Text(runs)) => runs.starts_with('['),
        (("coverages", _), Value::Text(json)) => json.starts_with("{\"Checkpoint\""),
        (("relinks", _), Value::Text(json)) => json.contains("\"restores\":["),
        _ => true,
    }
}
