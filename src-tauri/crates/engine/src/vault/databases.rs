//! What the vault keeps for SQLite databases, beyond their bytes.

use std::io::{
    BufWriter, Write, {self},
};

use rusqlite::params;

use super::Vault;
use crate::error::Result;
use crate::model::{AbsPath, Content, Json};
use crate::sqlite::TempDatabase;

impl Vault {
    /// `path` is as an entry's. Call within [`Vault::durably`].
    pub fn add_capture(&self, snapshot: i64, path: &str, tables: &[String]) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO captures VALUES (?1, ?2, ?3)";
        self.run(|connection| connection.execute(sql, params![snapshot, path, Json(tables)]).map(drop))
    }

    pub fn captures_in(&self, snapshot: i64) -> Result<Vec<(String, Vec<String>)>> {
        let rows = self.rows(&format!("SELECT path, tables FROM captures WHERE snapshot = {snapshot}"))?;
        Ok(rows.into_iter().map(|(path, Json(tables))| (path, tables)).collect())
    }

    /// The blob of a step that edits a database, as a file. The inner error is that it cannot be read.
    pub fn edit(&self, content: Content, cache_dir: &AbsPath) -> Result<io::Result<TempDatabase>> {
        let image = TempDatabase::new(cache_dir)?;
        let written = image
            .create_part("")
            .map(BufWriter::new)
            .and_then(|mut out| self.read_blob(content.hash, &mut out).and_then(|()| out.flush()));
        Ok(written.map(|()| image))
    }
}
