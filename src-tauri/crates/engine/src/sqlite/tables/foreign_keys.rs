//! An edit must not break a foreign key that held before it.

use std::collections::BTreeMap;

use rusqlite::Connection;

use super::edit::TableEdit;
use super::schema::{Kind, Schema};
use super::{Fault, Result};
use crate::model::count_of;

/// By child and parent table in lower case, the rowids of the rows that refer to nothing; 0 where there is no rowid.
/// With no parent, a key that names no unique column.
pub(super) type Broken = BTreeMap<(String, String), Vec<i64>>;

fn is_edited(tables: &[TableEdit], name: &str) -> bool {
    tables.iter().any(|table| table.name.eq_ignore_ascii_case(name))
}

/// Only where the child or the parent is among `tables`.
pub(super) fn broken(connection: &Connection, schema: &Schema, tables: &[TableEdit]) -> Result<Broken> {
    let mut broken = Broken::new();
    for (child, _) in schema.iter().filter(|(_, table)| table.kind == Kind::Table) {
        let mut parents = connection.prepare_cached("SELECT \"table\" FROM pragma_foreign_key_list(?1)")?;
        let parents = parents.query_map([child], |row| row.get(0))?.collect::<Result<Vec<String>, _>>()?;
        if !parents.iter().any(|parent| is_edited(tables, parent) || is_edited(tables, child)) {
            continue;
        }
        let mut check =
            connection.prepare_cached("SELECT lower(parent), coalesce(rowid, 0) FROM pragma_foreign_key_check(?1)")?;
        for found in check.query_map([child], |row| row.try_into())? {
            match found {
                Ok((parent, rowid)) => broken.entry((child.clone(), parent)).or_default().push(rowid),
                Err(error) if error.to_string().contains("foreign key mismatch") => {
                    broken.insert((child.clone(), String::new()), vec![0]);
                    break;
                }
                Err(error) => return Err(error.into()),
            }
        }
    }
    broken.values_mut().for_each(|rowids| rowids.sort_unstable());
    Ok(broken)
}

pub(super) fn ensure_none_added(
    connection: &Connection,
    schema: &Schema,
    tables: &[TableEdit],
    mut before: Broken,
) -> Result<()> {
    for (pair, rowids) in broken(connection, schema, tables)? {
        let known = before.remove(&pair).unwrap_or_default();
        let added = rowids.iter().filter(|rowid| known.binary_search(rowid).is_err()).count();
        let added = added.max(rowids.len().saturating_sub(known.len()));
        let [child, parent] = [&pair.0, &pair.1].map(|name| schema.get(name).map_or(name, |table| &table.name));
        let advice = match (is_edited(tables, child), is_edited(tables, parent)) {
            _ if added == 0 => continue,
            _ if parent.is_empty() => {
                let why = format!(
                    "a foreign key of {child} would name a column that its parent lacks. Add the table {child} (--table {child})"
                );
                return Err(Fault::Refused(why));
            }
            (true, false) => format!("Add the table {parent} (--table {parent})"),
            (false, _) => {
                format!("Add the table {child} (--table {child}), with --remove-extra, or with --purge if it is new")
            }
            (true, true) => format!("Restore all of {parent} and {child}, with --remove-extra"),
        };
        let rows = count_of(added, "row");
        return Err(Fault::Refused(format!(
            "{rows} of {child} would refer to a row that {parent} does not have. {advice}"
        )));
    }
    Ok(())
}
