//! Reading the bytes of a store's copies, and the database rows that a store holds.

use std::io::{self, Write};

use crate::model::Stored;

/// An open store.
pub(crate) trait OpenStore {
    /// Checks, as cheaply as possible, that a copy is still there.
    fn probe(&mut self, stored: &Stored) -> io::Result<()>;

    /// Writes a copy's bytes to `out`. It may find out only at the end that they were wrong, and fail then.
    /// The error completes the sentence "It is unavailable: …".
    fn read(&mut self, stored: &Stored, out: &mut dyn Write) -> io::Result<()>;

    /// The databases that the snapshot with this key captured table by table.
    fn captures(&mut self, _key: &str) -> io::Result<Vec<Capture>> {
        Ok(Vec::new())
    }

    /// Passes each row of one table to `take`, or `None` for a damaged row, until `take` returns false.
    fn captured_rows(
        &mut self,
        _key: &str,
        _path: &str,
        _table: &str,
        _take: &mut dyn FnMut(Option<CapturedRow>) -> bool,
    ) -> io::Result<()> {
        Ok(())
    }
}

/// A database that a snapshot captured table by table. Every field is untrusted.
pub(crate) struct Capture {
    /// Relative to the project. It may lead out of the project.
    pub path: String,
    /// An empty list means every table.
    pub tables: Vec<CapturedTable>,
    /// Whether the store has the tables' rows, apart from any copy of the file.
    pub has_rows: bool,
}

pub(crate) struct CapturedTable {
    pub name: String,
    pub ddl: Option<String>,
}

/// Each value, with the name of its column.
pub(crate) type CapturedRow = Vec<(String, rusqlite::types::Value)>;
