//! The files that have history.

use jiff::Timestamp;
use rusqlite::params_from_iter;

use super::filter::Subject;
use super::{Filter, IN_RUN, Index, collect};
use crate::error::Result;
use crate::model::{AbsPath, Millis};

/// A file, and the newest snapshot that has a copy of it.
pub(crate) struct IndexedFile {
    pub path: AbsPath,
    pub project: AbsPath,
    pub snapshot: String,
    pub store: String,
    pub time: Timestamp,
    pub size: u64,
    /// No store has seen it change.
    pub has_one_copy: bool,
}

impl Index {
    /// In no order.
    pub fn files(&self, filter: &Filter) -> Result<Vec<IndexedFile>> {
        let (condition, values) = filter.to_sql(Subject::Files);
        // With `max`, SQLite takes the other columns from the row that has the maximum.
        let sql = format!(
            "SELECT files.path, projects.path, s.id, s.kind, max(s.time), coalesce(e.size, 0), count(*) = 1
             FROM files CROSS JOIN entries e ON e.file = files.id
             CROSS JOIN snapshots s ON s.number = (SELECT max(number) {IN_RUN})
             CROSS JOIN projects ON projects.id = s.project
             WHERE e.kind IN ('file', 'link') AND {condition} GROUP BY files.id"
        );
        self.read(|connection| {
            collect(connection, &sql, params_from_iter(values), |row| {
                let (path, project, snapshot, store, Millis(time), size, has_one_copy) = row.try_into()?;
                Ok(IndexedFile { path, project, snapshot, store, time, size, has_one_copy })
            })
        })
    }
}
