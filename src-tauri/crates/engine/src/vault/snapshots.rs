use jiff::Timestamp;
use rusqlite::params;

use super::{Vault, project_id, state_columns, state_from};
use crate::error::Result;
use crate::model::{AbsPath, Millis, RelPath, State};

/// A snapshot's own row.
pub(crate) struct SnapshotRow {
    pub id: String,
    pub project: AbsPath,
    pub time: Timestamp,
    pub label: String,
    pub tool: String,
}

impl Vault {
    /// The blobs must be in the vault already. Call within [`Vault::durably`].
    pub fn add_snapshot(&self, snapshot: &SnapshotRow, entries: &[(RelPath, State)]) -> Result<()> {
        self.run(|connection| {
            let SnapshotRow { id, project, time, label, tool } = snapshot;
            connection.execute(
                "INSERT INTO snapshots (id, project, time, label, tool) VALUES (?1, ?2, ?3, ?4, ?5)",
                params![id, project_id(connection, project)?, time.as_millisecond(), label, tool],
            )?;
            let number = connection.last_insert_rowid();
            let mut insert = connection.prepare(
                "INSERT INTO entries (snapshot, path, kind, mode, blob)
                 VALUES (?1, ?2, ?3, ?4, (SELECT id FROM blobs WHERE hash = ?5))",
            )?;
            for (path, state) in entries {
                let (kind, mode, hash) = state_columns(state);
                insert.execute(params![number, path, kind, mode, hash])?;
            }
            Ok(())
        })
    }

    /// Every snapshot with its number, oldest first.
    pub fn snapshots(&self) -> Result<Vec<(i64, SnapshotRow)>> {
        let sql = "SELECT number, s.id, p.path, time, label, tool
                   FROM snapshots s JOIN projects p ON p.id = s.project ORDER BY number";
        self.run(|connection| {
            let mut statement = connection.prepare(sql)?;
            let rows = statement.query_map([], |row| {
                let (number, id, project, Millis(time), label, tool) = row.try_into()?;
                Ok((number, SnapshotRow { id, project, time, label, tool }))
            })?;
            rows.collect()
        })
    }

    pub fn entries(&self, snapshot: i64) -> Result<Vec<(RelPath, State)>> {
        let sql = "SELECT path, kind, mode, hash, size FROM entries LEFT JOIN blobs ON id = blob WHERE snapshot = ?1";
        self.run(|connection| {
            connection
                .prepare_cached(sql)?
                .query_map([snapshot], |row| Ok((row.get(0)?, state_from(row, 1)?)))?
                .collect()
        })
    }
}
