//! The folders of a checkpoint, with their modes. Like entries, a row is stored once for the run of snapshots that have it.

use std::collections::BTreeMap;

use jiff::Timestamp;
use rusqlite::{OptionalExtension, params};

use super::database::Vault;
use super::rows::{entry_path, readable};
use super::snapshots::SnapshotRow;
use super::transaction::Transaction;
use crate::error::Result;
use crate::model::AbsPath;

/// Each folder's permission bits.
pub(crate) type Folders = BTreeMap<AbsPath, u32>;

/// SQL for "the row belongs to the snapshot whose series is `?1` and whose number is `?2`".
const IS_IN_SNAPSHOT: &str = "series = ?1 AND +since <= ?2 AND (until IS NULL OR +until > ?2)";

fn name_of(folder: &AbsPath, project: &AbsPath) -> String {
    if folder == project {
        String::new()
    } else {
        folder.shown_from(project)
    }
}

impl Vault {
    /// Empty for a snapshot that did not record its folders.
    pub fn folders(&self, row: &SnapshotRow) -> Result<Folders> {
        let project = &row.snapshot.project;
        let sql = format!("SELECT path, mode FROM folders WHERE {IS_IN_SNAPSHOT}");
        let folders = self.run(|connection| {
            let mut select = connection.prepare_cached(&sql)?;
            readable(select.query([row.series, row.number])?, |found| {
                let name: String = found.get(0)?;
                let folder = if name.is_empty() {
                    project.clone()
                } else {
                    entry_path(project, name)
                };
                Ok((folder, found.get(1)?))
            })
        })?;
        Ok(Folders::from_iter(folders))
    }

    pub fn folder_mode(&self, row: &SnapshotRow, folder: &AbsPath) -> Result<Option<u32>> {
        let sql = format!("SELECT mode FROM folders WHERE {IS_IN_SNAPSHOT} AND path = ?3");
        let name = name_of(folder, &row.snapshot.project);
        self.run(|connection| {
            connection
                .prepare_cached(&sql)?
                .query_row(params![row.series, row.number, name], |found| found.get(0))
                .optional()
        })
    }

    /// Whether the snapshot lists any file beneath this folder.
    pub fn has_files_in(&self, row: &SnapshotRow, folder: &AbsPath) -> Result<bool> {
        let project = &row.snapshot.project;
        let prefix = match folder.relative_to(project) {
            Some(name) => format!("{}/", name.as_str()),
            None if folder == project => String::new(),
            None => folder.as_prefix(),
        };
        let sql = format!(
            "SELECT 1 FROM entries WHERE {IS_IN_SNAPSHOT} AND path > ?3 AND path < ?3 || char(1114111) AND kind != 'absent'"
        );
        self.run(|connection| {
            connection
                .prepare_cached(&sql)?
                .exists(params![row.series, row.number, prefix])
        })
    }

    pub fn snapshot_with_id(&self, id: &str) -> Result<Option<SnapshotRow>> {
        Ok(self.select("WHERE s.id = ?1", [id])?.pop())
    }

    /// The project's last whole checkpoint up to `time`.
    pub fn checkpoint_until(
        &self,
        project: &AbsPath,
        time: Timestamp,
    ) -> Result<Option<SnapshotRow>> {
        let ending = "WHERE whole AND p.path = ?1 AND time <= ?2 ORDER BY number DESC LIMIT 1";
        let values = params![project, time.as_millisecond()];
        Ok(self.select(ending, values)?.pop())
    }

    /// The project's first whole checkpoint from `time` on, among those whose numbers are above `after`.
    pub fn checkpoint_from(
        &self,
        project: &AbsPath,
        time: Timestamp,
        after: i64,
    ) -> Result<Option<SnapshotRow>> {
        let ending =
            "WHERE whole AND p.path = ?1 AND time >= ?2 AND number > ?3 ORDER BY number LIMIT 1";
        let values = params![project, time.as_millisecond(), after];
        Ok(self.select(ending, values)?.pop())
    }
}

impl Transaction<'_> {
    /// For a snapshot that has just been added. Without this, it has the folders of the one that it builds on.
    pub fn set_folders(&self, row: &SnapshotRow, folders: &Folders) -> Result<()> {
        let old = self.folders(row)?;
        let name = |folder| name_of(folder, &row.snapshot.project);
        self.run(|connection| {
            let close =
                "UPDATE folders SET until = ?2 WHERE series = ?1 AND path = ?3 AND until IS NULL";
            for (folder, mode) in &old {
                if folders.get(folder) != Some(mode) {
                    let values = params![row.series, row.number, name(folder)];
                    connection.prepare_cached(close)?.execute(values)?;
                }
            }
            let insert = "INSERT INTO folders (series, since, path, mode) VALUES (?1, ?2, ?3, ?4)";
            for (folder, mode) in folders {
                if old.get(folder) != Some(mode) {
                    let values = params![row.series, row.number, name(folder), mode];
                    connection.prepare_cached(insert)?.execute(values)?;
                }
            }
            Ok(())
        })
    }
}
