//! Checks that an edit breaks no foreign key that held before it.

use std::collections::BTreeMap;

use rusqlite::Connection;

use super::edit::TableEdit;
use super::fault::{Result, TableError};
use super::schema::{Schema, TableKind};
use crate::model::NextStep;
use crate::model::count_of;

/// Maps the lower-case names of a child table and its parent to the rowids of the child's rows that refer to nothing. A
/// row with no rowid is listed as 0. An empty parent name stands for a foreign key that names no unique column.
pub(super) type Violations = BTreeMap<(String, String), Vec<i64>>;

fn is_edited(tables: &[TableEdit], name: &str) -> bool {
    tables
        .iter()
        .any(|table| table.name.eq_ignore_ascii_case(name))
}

/// Finds the violations in tables that are among `tables`, or that refer to one of them.
pub(super) fn violations(
    connection: &Connection,
    schema: &Schema,
    tables: &[TableEdit],
) -> Result<Violations> {
    let mut violations = Violations::new();
    for (child, _) in schema
        .iter()
        .filter(|(_, table)| table.kind == TableKind::Table)
    {
        let mut parents =
            connection.prepare_cached("SELECT \"table\" FROM pragma_foreign_key_list(?1)")?;
        let parents = parents
            .query_map([child], |row| row.get(0))?
            .collect::<Result<Vec<String>, _>>()?;
        if !parents
            .iter()
            .any(|parent| is_edited(tables, parent) || is_edited(tables, child))
        {
            continue;
        }
        let mut check = connection.prepare_cached(
            "SELECT lower(parent), coalesce(rowid, 0) FROM pragma_foreign_key_check(?1)",
        )?;
        for found in check.query_map([child], |row| row.try_into())? {
            match found {
                Ok((parent, rowid)) => violations
                    .entry((child.clone(), parent))
                    .or_default()
                    .push(rowid),
                Err(error) if error.to_string().contains("foreign key mismatch") => {
                    violations.insert((child.clone(), String::new()), vec![0]);
                    break;
                }
                Err(error) => return Err(error.into()),
            }
        }
    }
    violations
        .values_mut()
        .for_each(|rowids| rowids.sort_unstable());
    Ok(violations)
}

/// Fails, and says what else to restore, if there are violations that were not there `before`.
pub(super) fn ensure_none_added(
    connection: &Connection,
    schema: &Schema,
    tables: &[TableEdit],
    mut before: Violations,
) -> Result<()> {
    for (pair, rowids) in violations(connection, schema, tables)? {
        let known = before.remove(&pair).unwrap_or_default();
        let added = rowids
            .iter()
            .filter(|rowid| known.binary_search(rowid).is_err())
            .count();
        let added = added.max(rowids.len().saturating_sub(known.len()));
        let [child, parent] =
            [&pair.0, &pair.1].map(|name| schema.get(name).map_or(name, |table| &table.name));
        if added == 0 {
            continue;
        }
        if parent.is_empty() {
            let why = format!("a foreign key of {child} would name a column that its parent lacks");
            return Err(TableError::RefusedUntil(
                why,
                NextStep::AddTable(child.to_string()),
            ));
        }
        let step = match (is_edited(tables, child), is_edited(tables, parent)) {
            (true, false) => NextStep::AddTable(parent.to_string()),
            (false, _) => NextStep::AddTableExactly(child.to_string()),
            (true, true) => NextStep::RestoreTablesExactly {
                parent: parent.to_string(),
                child: child.to_string(),
            },
        };
        let rows = count_of(added, "row");
        let why = format!("{rows} of {child} would refer to a row that {parent} does not have");
        return Err(TableError::RefusedUntil(why, step));
    }
    Ok(())
}
