//! A database put together from captured rows, for when its file was not kept.

use std::collections::HashSet;

use rusqlite::types::Value;
use rusqlite::{Connection, params_from_iter};

use super::schema::{
    Table, {self},
};
use super::{Database, Fault, Result, list, quoted};
use crate::sqlite::TempDatabase;

pub(crate) struct FromRows {
    connection: Connection,
    image: TempDatabase,
    table: Option<Table>,
    incomplete: HashSet<String>,
}

impl FromRows {
    pub fn new(image: TempDatabase) -> Result<Self> {
        let connection = image.connect()?;
        connection.execute_batch("BEGIN")?;
        Ok(Self { connection, image, table: None, incomplete: HashSet::new() })
    }

    pub fn is_virtual(ddl: &str) -> bool {
        schema::module_of(ddl).is_some()
    }

    /// The rows that follow go into it. Returns whether it has a key.
    pub fn begin_table(&mut self, name: &str, ddl: &str) -> Result<bool> {
        self.connection.execute_batch("SAVEPOINT creating")?;
        let created = schema::create(&mut self.connection, name, ddl).and_then(|()| schema::read(&self.connection));
        self.table = created.as_ref().ok().and_then(|schema| schema.get(&name.to_ascii_lowercase()).cloned());
        let Some(table) = self.table.as_ref().filter(|table| table.kind == schema::Kind::Table) else {
            self.connection.execute_batch("ROLLBACK TO creating")?;
            return Err(created
                .err()
                .unwrap_or_else(|| Fault::Refused(format!("the stored statement for {name} makes no table"))));
        };
        self.incomplete.extend(table.key.is_empty().then(|| name.to_ascii_lowercase()));
        Ok(!table.key.is_empty())
    }

    /// False for a row that could not be read, or that its table does not take.
    pub fn add(&mut self, row: Option<Vec<(String, Value)>>) -> Result<bool> {
        let Some(table) = &self.table else { return Ok(false) };
        let (names, values): (Vec<_>, Vec<_>) =
            row.into_iter().flatten().filter(|(name, _)| table.column(name).is_some()).unzip();
        let marks = list(names.iter().map(|_| "?".into()));
        let sql = format!(
            "INSERT OR ABORT INTO {} ({}) VALUES ({marks})",
            quoted(&table.name),
            list(names.iter().map(|name| quoted(name)))
        );
        match self.connection.prepare_cached(&sql).and_then(|mut insert| insert.execute(params_from_iter(values))) {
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

    pub fn finish(self) -> Result<Database> {
        self.connection.execute_batch("COMMIT")?;
        drop(self.connection);
        let mut database = Database::open(self.image)?;
        (database.is_inexact, database.incomplete) = (true, self.incomplete);
        Ok(database)
    }
}
