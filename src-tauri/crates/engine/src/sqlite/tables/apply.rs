//! Making an [`Edit`] in one transaction. Each row that it replaces is checked against the plan first.

use rusqlite::types::ValueRef;
use rusqlite::{Connection, ErrorCode, OptionalExtension, params, params_from_iter};

use super::definition::mentions;
use super::edit::{TableEdit, When};
use super::layout::Layout;
use super::row::{
    Row, {self},
};
use super::schema::{
    Kind, Schema, Table, {self},
};
use super::{Edit, Fault, Result, foreign_keys, list, quoted};

/// Leaves the transaction open, for the caller to commit. On trial, it is made on the very copy that it was planned
/// from, so a row in the way is the plan's fault; otherwise that row is new.
pub(crate) fn apply(connection: &mut Connection, edit: &Edit, is_trial: bool) -> Result<()> {
    connection.execute_batch("BEGIN IMMEDIATE")?;
    let (before, tables) = (schema::read(connection)?, &edit.manifest.tables);
    let present = |table: &TableEdit| before.get(&table.name.to_ascii_lowercase());
    for table in tables {
        match (present(table), &table.before) {
            (Some(present), Some(planned)) if present.has_shape_of(planned) => {
                check_rows(connection, edit, table, planned)?
            }
            (None, None) => {}
            _ => return Err(Fault::Changed),
        }
    }
    let broken = edit.manifest.guards_keys.then(|| foreign_keys::broken(connection, &before, tables)).transpose()?;
    tables.iter().try_for_each(|table| delete_and_drop(connection, edit, table))?;

    let explained = |table: &TableEdit, fault| match fault {
        Fault::Sql(error)
            if matches!(error.sqlite_error_code(), Some(ErrorCode::ConstraintViolation | ErrorCode::TypeMismatch)) =>
        {
            let advice = match edit.manifest.guards_keys {
                true => {
                    "Add --remove-extra to delete the rows that are in the way, naming them too if you use --row, or --purge for added indexes and columns"
                }
                false => "Change or delete the rows that have been written since and are in the way",
            };
            if is_trial {
                Fault::Refused(format!("the rows of {} would not fit ({error}). {advice}", table.name))
            } else {
                Fault::Changed
            }
        }
        fault => fault,
    };
    for (table, after) in tables.iter().filter_map(|table| Some((table, table.after.as_ref()?))) {
        create_and_insert(connection, edit, table, after).map_err(|fault| explained(table, fault))?;
        set_sequence(connection, table, after, present(table))?;
    }
    for (table, after) in tables.iter().filter_map(|table| Some((table, table.after.as_ref()?))) {
        let is_there = |attached| {
            !table.is_rebuilt() && table.before.as_ref().is_some_and(|before| before.attached.contains(attached))
        };
        for attached in after.attached.iter().filter(|attached| !is_there(attached)) {
            schema::create(connection, &attached.name, &attached.sql).map_err(|fault| explained(table, fault))?;
        }
    }
    let after = schema::read(connection)?;
    rebuild_text_indexes(connection, &after, tables)?;
    if let Some([_, [version, application]]) = edit.manifest.marks {
        connection.execute_batch(&format!("PRAGMA user_version = {version}; PRAGMA application_id = {application}"))?;
    }
    broken.map_or(Ok(()), |broken| foreign_keys::ensure_none_added(connection, &after, tables, broken))
}

/// Finds one row: by its rowid, or where that is the key or there is none, by its key.
struct Address {
    condition: String,
    /// Of the key's cells.
    places: Vec<usize>,
}

impl Address {
    fn of(table: &Table, layout: &Layout) -> Self {
        if let Some(rowid) = &table.rowid {
            return Self { condition: format!("WHERE {rowid} = ?"), places: Vec::new() };
        }
        let terms = Vec::from_iter(table.key.iter().map(|column| format!("{} = ?", quoted(&column.name))));
        let place = |name: &str| layout.columns.iter().position(|column| column.eq_ignore_ascii_case(name));
        Self {
            condition: format!("WHERE {}", terms.join(" AND ")),
            places: table.key.iter().filter_map(|column| place(&column.name)).collect(),
        }
    }

    fn values<'a>(&self, row: &'a Row) -> Vec<ValueRef<'a>> {
        match &self.places[..] {
            [] => vec![row.rowid.map_or(ValueRef::Null, ValueRef::Integer)],
            places => places.iter().map(|place| row.cells().nth(*place).flatten().unwrap_or(ValueRef::Null)).collect(),
        }
    }
}

fn check_rows(connection: &Connection, edit: &Edit, table: &TableEdit, before: &Table) -> Result<()> {
    if before.columns.is_empty() {
        return Ok(());
    }
    let (address, presence, mut count) = (Address::of(before, &table.layout), table.layout.presence(before), 0);
    let mut select = connection.prepare(&format!("{} {}", table.layout.select(before), address.condition))?;
    for row in edit.rows(table, When::Before)? {
        let row = row?;
        let found = select.query_row(params_from_iter(address.values(&row)), |found| {
            Layout::row_from(found, &presence, row.bytes.len())
        });
        if found.optional()?.is_none_or(|found| found.bytes != row.bytes) {
            return Err(Fault::Changed);
        }
        count += 1;
    }
    let in_all = || {
        connection.query_row(&format!("SELECT count(*) FROM {}", quoted(&before.name)), [], |row| row.get::<_, u64>(0))
    };
    if table.is_rebuilt() && in_all()? != count { Err(Fault::Changed) } else { Ok(()) }
}

/// Every row goes before any comes, so that two can swap a unique value.
fn delete_and_drop(connection: &Connection, edit: &Edit, table: &TableEdit) -> Result<()> {
    let Some(before) = &table.before else { return Ok(()) };
    let name = quoted(&before.name);
    if table.is_rebuilt() {
        // An internal table has gone with its owner.
        let kind = if before.kind == Kind::View { "VIEW" } else { "TABLE" };
        return Ok(connection.execute_batch(&format!("DROP {kind} IF EXISTS {name}"))?);
    }
    for attached in
        before.attached.iter().filter(|one| table.after.as_ref().is_none_or(|after| !after.attached.contains(one)))
    {
        let kind = if attached.kind == "index" { "INDEX" } else { "TRIGGER" };
        connection.execute_batch(&format!("DROP {kind} {}", quoted(&attached.name)))?;
    }
    let address = Address::of(before, &table.layout);
    for row in edit.rows(table, When::Before)? {
        let mut delete = connection.prepare_cached(&format!("DELETE FROM {name} {}", address.condition))?;
        delete.execute(params_from_iter(address.values(&row?)))?;
    }
    Ok(())
}

fn create_and_insert(connection: &mut Connection, edit: &Edit, table: &TableEdit, after: &Table) -> Result<()> {
    let (name, layout) = (quoted(&after.name), &table.layout);
    if table.is_rebuilt() && after.owner.is_some() && connection.table_exists(None, after.name.as_str())? {
        connection.execute_batch(&format!("DELETE FROM {name}"))?;
    } else if table.is_rebuilt() {
        schema::create(connection, &after.name, &after.sql)?;
    }
    let (address, presence) = (Address::of(after, layout), layout.presence(after));
    let select = format!("{} {}", layout.select(after), address.condition);
    let find = |row: &Row| {
        let mut select = connection.prepare_cached(&select)?;
        select
            .query_row(params_from_iter(address.values(row)), |found| Layout::row_from(found, &presence, 0))
            .optional()
    };
    let (mut given, mut sql) = (Vec::new(), String::new());
    for row in edit.rows(table, When::After)? {
        let mut row = row?;
        // A column that the row lacks gets its default.
        let cells = || row.cells().zip(&presence).map(|(cell, is_there)| cell.filter(|_| *is_there));
        if !cells().map(|cell| cell.is_some()).eq(given.iter().copied()) {
            given = cells().map(|cell| cell.is_some()).collect();
            let named =
                layout.columns.iter().zip(&given).filter(|(_, is_given)| **is_given).map(|(name, _)| quoted(name));
            let names = Vec::from_iter(named.chain(after.rowid.clone()));
            // The table's own ON CONFLICT could replace a row that is in the way.
            sql = format!(
                "INSERT OR ABORT INTO {name} ({}) VALUES ({})",
                names.join(", "),
                list(names.iter().map(|_| "?".into()))
            );
        }
        let rowid = match row.rowid {
            _ if after.rowid.is_none() => None,
            Some(rowid) if find(&row)?.is_none() => Some(ValueRef::Integer(rowid)),
            _ => Some(ValueRef::Null),
        };
        connection.prepare_cached(&sql)?.execute(params_from_iter(cells().flatten().chain(rowid)))?;

        // A column of another type converts what is put in it.
        row.rowid = Some(connection.last_insert_rowid());
        let has_address = after.rowid.is_some() || address.values(&row).iter().all(|value| *value != ValueRef::Null);
        let is_kept = |found: Row| {
            layout
                .cells_of(&row, &found)
                .all(|(put, found)| put.zip(found).is_none_or(|(put, found)| row::is_same(put, found)))
        };
        if has_address && table.before.is_some() && !find(&row)?.is_some_and(is_kept) {
            let why = format!(
                "a column of {} has changed its type, which would alter the row {}",
                after.name,
                layout.key_of(&row)
            );
            return Err(Fault::Refused(format!("{why}. Restore the whole table, with --remove-extra")));
        }
    }
    Ok(())
}

/// If a program has drawn an id since the plan was made, the counter does not go back.
fn set_sequence(connection: &Connection, table: &TableEdit, after: &Table, present: Option<&Table>) -> Result<()> {
    let (planned, found) =
        (table.before.as_ref().and_then(|table| table.sequence), present.and_then(|table| table.sequence));
    if connection.table_exists(None, "sqlite_sequence")? {
        connection.execute("DELETE FROM sqlite_sequence WHERE name = ?1", [&after.name])?;
        if let Some(sequence) = if found == planned { after.sequence } else { after.sequence.max(found) } {
            connection.execute("INSERT INTO sqlite_sequence VALUES (?1, ?2)", params![after.name, sequence])?;
        }
    }
    Ok(())
}

/// The triggers that keep these in step have not fired.
fn rebuild_text_indexes(connection: &Connection, schema: &Schema, tables: &[TableEdit]) -> Result<()> {
    let is_edited = |name: &str| tables.iter().any(|table| table.name.eq_ignore_ascii_case(name));
    for index in schema.values() {
        let Kind::IndexOf(content) = &index.kind else { continue };
        let Some(content) = schema.get(&content.to_ascii_lowercase()) else { continue };
        let is_over_edited =
            content.kind == Kind::View && tables.iter().any(|table| mentions(&content.sql, &table.name));
        if is_edited(&index.name) || is_edited(&content.name) || is_over_edited {
            connection.execute_batch(&format!("INSERT INTO {0} ({0}) VALUES ('rebuild')", quoted(&index.name)))?;
        }
    }
    Ok(())
}
