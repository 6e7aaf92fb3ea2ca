//! One side of a comparison: a private copy of a database.

use std::collections::HashSet;

use rusqlite::Connection;

use super::apply::apply;
use super::edit::{Edit, HeaderIds};
use super::fault::{Result, TableError};
use super::layout::UTF8_COLLATION;
use super::schema::{self, Schema, Table, TableKind};
use crate::sqlite::TempDatabase;

/// An open working copy of a database, with its schema.
pub(crate) struct WorkingCopy {
    pub(super) connection: Connection,
    pub(super) schema: Schema,
    pub(super) header_ids: HeaderIds,
    pub(super) is_utf16: bool,
    /// True if it was rebuilt from rows that a tool captured as JSON, which loses some values and all indexes and
    /// triggers.
    pub(super) is_inexact: bool,
    /// The lower-case names of the tables that are known to lack some rows.
    pub(super) incomplete: HashSet<String>,
    file: TempDatabase,
}

impl WorkingCopy {
    pub fn open(file: TempDatabase) -> Result<Self> {
        let connection = file.connect()?;
        connection.create_collation(UTF8_COLLATION, str::cmp)?;
        let sql = "SELECT user_version, application_id, encoding != 'UTF-8' FROM pragma_user_version, pragma_application_id, pragma_encoding";
        let schema = schema::read(&connection)?;
        let (user_version, application_id, is_utf16) =
            connection.query_row(sql, [], |row| row.try_into())?;
        Ok(Self {
            connection,
            schema,
            header_ids: HeaderIds {
                user_version,
                application_id,
            },
            is_utf16,
            is_inexact: false,
            incomplete: HashSet::new(),
            file,
        })
    }

    /// Checks for corruption. A file that was copied with no lock held may be torn.
    pub fn verify(&self) -> Result<()> {
        let found = self
            .connection
            .query_row("PRAGMA quick_check(1)", [], |row| row.get::<_, String>(0));
        match found {
            // Only structural damage counts, which SQLite reports with "***". Rows that break a constraint are the
            // user's own data, and a missing extension is not damage.
            Ok(finding) if finding.starts_with("***") => {
                let corrupt = rusqlite::ffi::Error::new(rusqlite::ffi::SQLITE_CORRUPT);
                Err(rusqlite::Error::SqliteFailure(
                    corrupt,
                    finding.lines().last().map(String::from),
                )
                .into())
            }
            Err(error) if crate::sqlite::is_damage(&error) => Err(error.into()),
            _ => Ok(()),
        }
    }

    /// Like [`Self::verify`], and also checks that indexes agree with their tables. Use it for a file that is restored
    /// whole.
    pub fn verify_with_indexes(&self) -> Result<()> {
        self.verify()?;
        let sql =
            "SELECT 1 FROM pragma_integrity_check(100) WHERE integrity_check LIKE '% index %'";
        // An index that needs an extension cannot be checked.
        if self
            .connection
            .prepare(sql)
            .and_then(|mut check| check.exists([]))
            .unwrap_or(false)
        {
            return Err(rusqlite::Error::SqliteFailure(
                rusqlite::ffi::Error::new(rusqlite::ffi::SQLITE_CORRUPT),
                None,
            )
            .into());
        }
        Ok(())
    }

    pub(super) fn table(&self, name: &str) -> Option<&Table> {
        self.schema.get(&name.to_ascii_lowercase())
    }

    pub fn has(&self, name: &str) -> bool {
        self.table(name).is_some()
    }

    /// The CREATE statement of a table or view.
    pub fn ddl_of(&self, name: &str) -> Option<&str> {
        self.table(name).map(|table| table.sql.as_str())
    }

    /// The names of the tables, without views.
    pub fn table_names(&self) -> impl Iterator<Item = &str> {
        self.schema
            .values()
            .filter(|table| table.kind != TableKind::View)
            .map(|table| table.name.as_str())
    }

    /// The lower-case names of the `named` tables and of their shadow tables, from either database. If `named` is
    /// empty, it returns every table.
    pub(super) fn names_with(&self, other: &Self, named: &[String]) -> Vec<String> {
        let is_named = |name: &String| named.iter().any(|named| named.eq_ignore_ascii_case(name));
        let tables = self.schema.iter().chain(&other.schema);
        let wanted = tables.filter(|(name, table)| {
            named.is_empty() || is_named(name) || table.owner.as_ref().is_some_and(is_named)
        });
        Vec::from_iter(std::collections::BTreeSet::from_iter(
            wanted.map(|(name, _)| name.clone()),
        ))
    }

    /// Applies the edit to this copy and returns the file. Success shows that the edit can be applied.
    pub fn edited(mut self, edit: &Edit) -> Result<TempDatabase> {
        apply(&mut self.connection, edit, true)?;
        self.connection.execute_batch("COMMIT")?;
        self.into_file()
    }

    /// Closes the connection, and returns the file.
    pub fn into_file(self) -> Result<TempDatabase> {
        self.connection
            .close()
            .map_err(|(_, error)| TableError::Sql(error))?;
        Ok(self.file)
    }
}
