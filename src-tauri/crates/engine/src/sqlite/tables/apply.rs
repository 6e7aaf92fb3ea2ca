//! Applies an [`Edit`] in one transaction. Each row that it replaces is first checked against the plan.

use rusqlite::types::ValueRef;
use rusqlite::{Connection, ErrorCode, OptionalExtension, params, params_from_iter};

use super::definition::mentions;
use super::edit::{Edit, EditSide, HeaderIds, TableEdit};
use super::fault::{Result, TableError};
use super::foreign_keys;
use super::layout::ColumnLayout;
use super::row::{self, EncodedRow};
use super::schema::{self, Schema, Table, TableKind};
use super::sql::{list, quoted};
use crate::model::NextStep;

/// Applies the edit, and leaves the transaction open for the caller to commit. `is_trial` means that the database is
/// the copy that the edit was planned from. A conflicting row is then a flaw in the plan; otherwise it was written
/// after the plan was made.
pub(crate) fn apply(connection: &mut Connection, edit: &Edit, is_trial: bool) -> Result<()> {
    connection.execute_batch("BEGIN IMMEDIATE")?;
    let before = schema::read(connection)?;
    let tables = &edit.manifest.tables;
    let present = |table: &TableEdit| before.get(&table.name.to_ascii_lowercase());
    for table in tables {
        match (present(table), &table.before) {
            (Some(present), Some(planned)) if present.has_shape_of(planned) => {
                check_rows(connection, edit, table, planned)?
            }
            (None, None) => {}
            _ => return Err(TableError::Changed),
        }
    }
    let known_violations = if edit.manifest.checks_foreign_keys {
        Some(foreign_keys::violations(connection, &before, tables)?)
    } else {
        None
    };
    tables
        .iter()
        .try_for_each(|table| delete_and_drop(connection, edit, table))?;

    let explain_conflict = |table: &TableEdit, fault| match fault {
        TableError::Sql(error)
            if matches!(
                error.sqlite_error_code(),
                Some(ErrorCode::ConstraintViolation | ErrorCode::TypeMismatch)
            ) =>
        {
            let why = format!("the rows of {} would not fit ({error})", table.name);
            if !is_trial {
                TableError::Changed
            } else if edit.manifest.checks_foreign_keys {
                TableError::RefusedUntil(why, NextStep::RemoveWhatIsInTheWay)
            } else {
                TableError::Refused(format!(
                    "{why}. Change or delete the rows that have been written since and are in the way"
                ))
            }
        }
        fault => fault,
    };
    for (table, after) in tables
        .iter()
        .filter_map(|table| Some((table, table.after.as_ref()?)))
    {
        create_and_insert(connection, edit, table, after)
            .map_err(|fault| explain_conflict(table, fault))?;
        set_sequence(connection, table, after, present(table))?;
    }
    for (table, after) in tables
        .iter()
        .filter_map(|table| Some((table, table.after.as_ref()?)))
    {
        let is_there = |attached| {
            !table.is_rebuilt()
                && table
                    .before
                    .as_ref()
                    .is_some_and(|before| before.attached.contains(attached))
        };
        for attached in after.attached.iter().filter(|attached| !is_there(attached)) {
            schema::create(connection, &attached.name, &attached.sql)
                .map_err(|fault| explain_conflict(table, fault))?;
        }
    }
    let after = schema::read(connection)?;
    rebuild_full_text_indexes(connection, &after, tables)?;
    if let Some(
        [
            _,
            HeaderIds {
                user_version,
                application_id,
            },
        ],
    ) = edit.manifest.header_ids
    {
        connection.execute_batch(&format!(
            "PRAGMA user_version = {user_version}; PRAGMA application_id = {application_id}"
        ))?;
    }
    if let Some(known) = known_violations {
        foreign_keys::ensure_none_added(connection, &after, tables, known)?;
    }
    Ok(())
}

/// A WHERE clause that finds one row: by its rowid if the table has one apart from its key, and otherwise by its key.
struct RowLookup {
    condition: String,
    /// The positions of the key's cells in a row. Empty when the rowid is used.
    key_indexes: Vec<usize>,
}

impl RowLookup {
    fn of(table: &Table, layout: &ColumnLayout) -> Self {
        if let Some(rowid) = &table.rowid {
            return Self {
                condition: format!("WHERE {rowid} = ?"),
                key_indexes: Vec::new(),
            };
        }
        let terms = Vec::from_iter(
            table
                .key
                .iter()
                .map(|column| format!("{} = ?", quoted(&column.name))),
        );
        let index = |name: &str| {
            layout
                .columns
                .iter()
                .position(|column| column.eq_ignore_ascii_case(name))
        };
        Self {
            condition: format!("WHERE {}", terms.join(" AND ")),
            key_indexes: table
                .key
                .iter()
                .filter_map(|column| index(&column.name))
                .collect(),
        }
    }

    fn values<'a>(&self, row: &'a EncodedRow) -> Vec<ValueRef<'a>> {
        match &self.key_indexes[..] {
            [] => vec![row.rowid.map_or(ValueRef::Null, ValueRef::Integer)],
            key_indexes => key_indexes
                .iter()
                .map(|index| row.cells().nth(*index).flatten().unwrap_or(ValueRef::Null))
                .collect(),
        }
    }
}

/// Fails if the rows that the edit replaces are no longer as they were when it was planned.
fn check_rows(
    connection: &Connection,
    edit: &Edit,
    table: &TableEdit,
    before: &Table,
) -> Result<()> {
    if before.columns.is_empty() {
        return Ok(());
    }
    let lookup = RowLookup::of(before, &table.layout);
    let presence = table.layout.presence(before);
    let mut count = 0;
    let mut select = connection.prepare(&format!(
        "{} {}",
        table.layout.select(before),
        lookup.condition
    ))?;
    for row in edit.rows(table, EditSide::Before)? {
        let row = row?;
        let found = select.query_row(params_from_iter(lookup.values(&row)), |found| {
            ColumnLayout::row_from(found, &presence, row.bytes.len())
        });
        if found
            .optional()?
            .is_none_or(|found| found.bytes != row.bytes)
        {
            return Err(TableError::Changed);
        }
        count += 1;
    }
    let total_rows = || {
        connection.query_row(
            &format!("SELECT count(*) FROM {}", quoted(&before.name)),
            [],
            |row| row.get::<_, u64>(0),
        )
    };
    if table.is_rebuilt() && total_rows()? != count {
        Err(TableError::Changed)
    } else {
        Ok(())
    }
}

/// Deletes the rows, and drops the objects, that the edit replaces. All deletions come before any insertion, so that
/// two rows can swap a unique value.
fn delete_and_drop(connection: &Connection, edit: &Edit, table: &TableEdit) -> Result<()> {
    let Some(before) = &table.before else {
        return Ok(());
    };
    let name = quoted(&before.name);
    if table.is_rebuilt() {
        // A shadow table may already have been dropped with its virtual table, hence IF EXISTS.
        let kind = if before.kind == TableKind::View {
            "VIEW"
        } else {
            "TABLE"
        };
        return Ok(connection.execute_batch(&format!("DROP {kind} IF EXISTS {name}"))?);
    }
    for attached in before.attached.iter().filter(|one| {
        table
            .after
            .as_ref()
            .is_none_or(|after| !after.attached.contains(one))
    }) {
        let kind = if attached.kind == "index" {
            "INDEX"
        } else {
            "TRIGGER"
        };
        connection.execute_batch(&format!("DROP {kind} {}", quoted(&attached.name)))?;
    }
    let lookup = RowLookup::of(before, &table.layout);
    for row in edit.rows(table, EditSide::Before)? {
        let mut delete =
            connection.prepare_cached(&format!("DELETE FROM {name} {}", lookup.condition))?;
        delete.execute(params_from_iter(lookup.values(&row?)))?;
    }
    Ok(())
}

/// Creates the table if the edit rebuilds it, and inserts its rows from after the edit.
fn create_and_insert(
    connection: &mut Connection,
    edit: &Edit,
    table: &TableEdit,
    after: &Table,
) -> Result<()> {
    let name = quoted(&after.name);
    let layout = &table.layout;
    if table.is_rebuilt()
        && after.owner.is_some()
        && connection.table_exists(None, after.name.as_str())?
    {
        connection.execute_batch(&format!("DELETE FROM {name}"))?;
    } else if table.is_rebuilt() {
        schema::create(connection, &after.name, &after.sql)?;
        for (key, value) in &after.settings {
            let sql = format!("INSERT INTO {name} ({name}, rank) VALUES (?1, ?2 ->> '$')");
            connection.execute(&sql, [key, value])?;
        }
    }
    let lookup = RowLookup::of(after, layout);
    let presence = layout.presence(after);
    let select = format!("{} {}", layout.select(after), lookup.condition);
    let find = |row: &EncodedRow| {
        let mut select = connection.prepare_cached(&select)?;
        select
            .query_row(params_from_iter(lookup.values(row)), |found| {
                ColumnLayout::row_from(found, &presence, 0)
            })
            .optional()
    };
    let mut given = Vec::new();
    let mut sql = String::new();
    for row in edit.rows(table, EditSide::After)? {
        let mut row = row?;
        // A column that the row lacks gets its default.
        let cells = || {
            row.cells()
                .zip(&presence)
                .map(|(cell, is_there)| cell.filter(|_| *is_there))
        };
        if !cells().map(|cell| cell.is_some()).eq(given.iter().copied()) {
            given = cells().map(|cell| cell.is_some()).collect();
            let named = layout
                .columns
                .iter()
                .zip(&given)
                .filter(|(_, is_given)| **is_given)
                .map(|(name, _)| quoted(name));
            let names = Vec::from_iter(named.chain(after.rowid.clone()));
            // The table's own ON CONFLICT could replace a row that is in the way.
            sql = format!(
                "INSERT OR ABORT INTO {name} ({}) VALUES ({})",
                names.join(", "),
                list(names.iter().map(|_| "?".into()))
            );
        }
        // The row gets its old rowid back if that is still free. With NULL, SQLite picks a new one.
        let rowid = match (&after.rowid, row.rowid) {
            (None, _) => None,
            (Some(_), Some(rowid)) if find(&row)?.is_none() => Some(ValueRef::Integer(rowid)),
            (Some(_), _) => Some(ValueRef::Null),
        };
        connection
            .prepare_cached(&sql)?
            .execute(params_from_iter(cells().flatten().chain(rowid)))?;

        // A column whose type has changed may convert the value, so the row is read back and compared.
        row.rowid = Some(connection.last_insert_rowid());
        let can_look_up = after.rowid.is_some()
            || lookup
                .values(&row)
                .iter()
                .all(|value| *value != ValueRef::Null);
        let is_unconverted = |found: EncodedRow| {
            layout.cells_of(&row, &found).all(|(put, found)| {
                put.zip(found)
                    .is_none_or(|(put, found)| row::is_same(put, found))
            })
        };
        if can_look_up && table.before.is_some() && !find(&row)?.is_some_and(is_unconverted) {
            let why = format!(
                "a column of {} has changed its type, which would alter the row {}",
                after.name,
                layout.key_of(&row)
            );
            return Err(TableError::RefusedUntil(why, NextStep::RestoreTableExactly));
        }
    }
    Ok(())
}

/// Sets the AUTOINCREMENT counter. If a program has taken an id since the plan was made, the counter does not go back.
fn set_sequence(
    connection: &Connection,
    table: &TableEdit,
    after: &Table,
    present: Option<&Table>,
) -> Result<()> {
    let planned = table.before.as_ref().and_then(|table| table.sequence);
    let found = present.and_then(|table| table.sequence);
    if connection.table_exists(None, "sqlite_sequence")? {
        connection.execute("DELETE FROM sqlite_sequence WHERE name = ?1", [&after.name])?;
        if let Some(sequence) = if found == planned {
            after.sequence
        } else {
            after.sequence.max(found)
        } {
            connection.execute(
                "INSERT INTO sqlite_sequence VALUES (?1, ?2)",
                params![after.name, sequence],
            )?;
        }
    }
    Ok(())
}

/// Rebuilds the full-text indexes of edited tables, because the triggers that normally update them are disabled.
fn rebuild_full_text_indexes(
    connection: &Connection,
    schema: &Schema,
    tables: &[TableEdit],
) -> Result<()> {
    let is_edited = |name: &str| {
        tables
            .iter()
            .any(|table| table.name.eq_ignore_ascii_case(name))
    };
    for index in schema.values() {
        let TableKind::IndexOf(content) = &index.kind else {
            continue;
        };
        let Some(content) = schema.get(&content.to_ascii_lowercase()) else {
            continue;
        };
        let is_over_edited = content.kind == TableKind::View
            && tables
                .iter()
                .any(|table| mentions(&content.sql, &table.name));
        if is_edited(&index.name) || is_edited(&content.name) || is_over_edited {
            connection.execute_batch(&format!(
                "INSERT INTO {0} ({0}) VALUES ('rebuild')",
                quoted(&index.name)
            ))?;
        }
    }
    Ok(())
}
