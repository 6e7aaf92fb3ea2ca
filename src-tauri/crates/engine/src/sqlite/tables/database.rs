//! One side of a comparison: a private copy of a database.

use std::collections::HashSet;

use rusqlite::Connection;

use super::schema::{
    Kind, Schema, Table, {self},
};
use super::{Edit, Fault, Result, apply};
use crate::sqlite::TempDatabase;

/// Orders text by its UTF-8 bytes, as we do, in a database that holds UTF-16.
pub(super) const AS_UTF8: &str = "backtrail_utf8";

pub(crate) struct Database {
    pub(super) connection: Connection,
    pub(super) schema: Schema,
    /// `user_version`, by which programs count their migrations, and `application_id`.
    pub(super) marks: [i64; 2],
    pub(super) is_utf16: bool,
    /// It was put together from rows in JSON.
    pub(super) is_inexact: bool,
    /// The tables that are known to lack rows, by name in lower case.
    pub(super) incomplete: HashSet<String>,
    image: TempDatabase,
}

impl Database {
    pub fn open(image: TempDatabase) -> Result<Self> {
        let connection = image.connect()?;
        connection.create_collation(AS_UTF8, str::cmp)?;
        let sql = "SELECT user_version, application_id, encoding != 'UTF-8' FROM pragma_user_version, pragma_application_id, pragma_encoding";
        let (schema, (version, application, is_utf16)) =
            (schema::read(&connection)?, connection.query_row(sql, [], |row| row.try_into())?);
        Ok(Self {
            connection,
            schema,
            marks: [version, application],
            is_utf16,
            is_inexact: false,
            incomplete: HashSet::new(),
            image,
        })
    }

    /// For a file that was copied with no lock held, and so may be torn.
    pub fn verify(&self) -> Result<()> {
        let found = self.connection.query_row("PRAGMA quick_check(1)", [], |row| row.get::<_, String>(0));
        match found {
            // Rows that break a constraint are the user's own, and a missing extension is no damage.
            Ok(finding) if finding.starts_with("***") => {
                let corrupt = rusqlite::ffi::Error::new(rusqlite::ffi::SQLITE_CORRUPT);
                Err(rusqlite::Error::SqliteFailure(corrupt, finding.lines().last().map(String::from)).into())
            }
            Err(error) if crate::sqlite::is_damage(&error) => Err(error.into()),
            _ => Ok(()),
        }
    }

    /// The same for a file that is restored whole, whose indexes must agree with its tables too.
    pub fn verify_with_indexes(&self) -> Result<()> {
        self.verify()?;
        let sql = "SELECT 1 FROM pragma_integrity_check(100) WHERE integrity_check LIKE '% index %'";
        // An index that needs an extension cannot be checked.
        if self.connection.prepare(sql).and_then(|mut check| check.exists([])).unwrap_or(false) {
            return Err(
                rusqlite::Error::SqliteFailure(rusqlite::ffi::Error::new(rusqlite::ffi::SQLITE_CORRUPT), None).into()
            );
        }
        Ok(())
    }

    pub(super) fn table(&self, name: &str) -> Option<&Table> {
        self.schema.get(&name.to_ascii_lowercase())
    }

    pub fn has(&self, name: &str) -> bool {
        self.table(name).is_some()
    }

    pub fn ddl_of(&self, name: &str) -> Option<&str> {
        self.table(name).map(|table| table.sql.as_str())
    }

    /// Without views.
    pub fn table_names(&self) -> impl Iterator<Item = &str> {
        self.schema.values().filter(|table| table.kind != Kind::View).map(|table| table.name.as_str())
    }

    /// Those named and their internal tables, from either side; all if none is named. In lower case.
    pub(super) fn names_with(&self, other: &Self, named: &[String]) -> Vec<String> {
        let is_named = |name: &String| named.iter().any(|named| named.eq_ignore_ascii_case(name));
        let tables = self.schema.iter().chain(&other.schema);
        let wanted = tables
            .filter(|(name, table)| named.is_empty() || is_named(name) || table.owner.as_ref().is_some_and(is_named));
        Vec::from_iter(std::collections::BTreeSet::from_iter(wanted.map(|(name, _)| name.clone())))
    }

    /// This copy with the edit made, which also shows that it can be.
    pub fn edited(mut self, edit: &Edit) -> Result<TempDatabase> {
        apply(&mut self.connection, edit, true)?;
        self.connection.execute_batch("COMMIT")?;
        self.into_image()
    }

    pub fn into_image(self) -> Result<TempDatabase> {
        self.connection.close().map_err(|(_, error)| Fault::Sql(error))?;
        Ok(self.image)
    }
}
