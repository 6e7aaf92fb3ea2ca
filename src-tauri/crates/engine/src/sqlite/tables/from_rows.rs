//! Builds a database from rows that a tool captured, for when the tool did not keep the file.

use std::collections::HashSet;

use rusqlite::types::Value;
use rusqlite::{Connection, params_from_iter};

use super::database::WorkingCopy;
use super::fault::{Result, TableError};
use super::schema::{self, Table};
use super::sql::{list, quoted};
use crate::sqlite::TempDatabase;

pub(crate) struct FromRows {
    connection: Connection,
    file: TempDatabase,
    /// The table that rows are being added to.
    table: Option<Table>,
    incomplete: HashSet<String>,
}

impl FromRows {
    pub fn new(file: TempDatabase) -> Result<Self> {
        let connection = file.connect()?;
        connection.execute_batch("BEGIN")?;
        Ok(Self {
            connection,
            file,
            table: None,
            incomplete: HashSet::new(),
        })
    }

    pub fn is_virtual(ddl: &str) -> bool {
        schema::module_of(ddl).is_some()
    }

    /// Creates a table, to which the following rows are added. Returns whether it has a primary key.
    pub fn begin_table(&mut self, name: &str, ddl: &str) -> Result<bool> {
        self.connection.execute_batch("SAVEPOINT creating")?;
        let created = schema::create(&mut self.connection, name, ddl)
            .and_then(|()| schema::read(&self.connection));
        self.table = created
            .as_ref()
            .ok()
            .and_then(|schema| schema.get(&name.to_ascii_lowercase()).cloned());
        let Some(table) = self
            .table
            .as_ref()
            .filter(|table| table.kind == schema::TableKind::Table)
        else {
            self.connection.execute_batch("ROLLBACK TO creating")?;
            return Err(created.err().unwrap_or_else(|| {
                TableError::Refused(format!("the stored statement for {name} makes no table"))
            }));
        };
        // Of a table with no key, a capture holds only the last row.
        if table.key.is_empty() {
            self.incomplete.insert(name.to_ascii_lowercase());
        }
        Ok(!table.key.is_empty())
    }

    /// Adds a row; `None` is one that could not be read. Returns false for such a row, and for one that the table
    /// rejects.
    pub fn add(&mut self, row: Option<Vec<(String, Value)>>) -> Result<bool> {
        let Some(table) = &self.table else {
            return Ok(false);
        };
        let (names, values): (Vec<_>, Vec<_>) = row
            .into_iter()
            .flatten()
            .filter(|(name, _)| table.column(name).is_some())
            .unzip();
        let placeholders = list(names.iter().map(|_| "?".into()));
        let sql = format!(
            "INSERT OR ABORT INTO {} ({}) VALUES ({placeholders})",
            quoted(&table.name),
            list(names.iter().map(|name| quoted(name)))
        );
        match self
            .connection
            .prepare_cached(&sql)
            .and_then(|mut insert| insert.execute(params_from_iter(values)))
        {
            Ok(_) => Ok(true),
            Err(error)
                if self.connection.is_autocommit()
                    || error.sqlite_error_code() == Some(rusqlite::ErrorCode::DiskFull) =>
            {
                Err(error.into())
            }
            Err(_) => {
                self.incomplete.insert(table.name.to_ascii_lowercase());
                Ok(false)
            }
        }
    }

    pub fn finish(self) -> Result<WorkingCopy> {
        self.connection.execute_batch("COMMIT")?;
        drop(self.connection);
        let mut database = WorkingCopy::open(self.file)?;
        database.is_inexact = true;
        database.incomplete = self.incomplete;
        Ok(database)
    }
}
