//! The files that have history.

use jiff::Timestamp;
use rusqlite::{params, params_from_iter};

use super::filter::Subject;
use super::originals::is_fillable_gap;
use super::snapshots::base_of;
use super::{Filter, IN_RUN, Index, IndexedSnapshot, collect};
use crate::error::Result;
use crate::model::{AbsPath, Millis, fold};

/// A file, and the newest snapshot that has a copy of it.
pub(crate) struct IndexedFile {
    pub path: AbsPath,
    pub project: AbsPath,
    /// See [`IndexedSnapshot::base_of`].
    pub base: AbsPath,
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
        let (condition, mut values) = filter.to_sql(Subject::Files);
        values.push(filter.paths_as_json().into());
        // A file that is asked for by name is listed even with no copy, so that its versions can say why.
        let is_named = format!("files.path IN (SELECT value FROM json_each(?{}))", values.len());
        // With `max`, SQLite takes the other columns from the row that has the maximum.
        let sql = format!(
            "SELECT files.path, projects.path, s.id, s.kind, max(s.time), coalesce(e.size, 0), count(*) = 1, s.trusted
             FROM files CROSS JOIN entries e ON e.file = files.id
             CROSS JOIN snapshots s ON s.number = (SELECT max(number) {IN_RUN})
             CROSS JOIN projects ON projects.id = s.project
             WHERE (e.kind IN ('file', 'link') OR {is_named} OR {}) AND {condition} GROUP BY files.id",
            is_fillable_gap()
        );
        self.read(|connection| {
            collect(connection, &sql, params_from_iter(values), |row| {
                let (path, project, snapshot, store, Millis(time), size, has_one_copy, is_trusted) = row.try_into()?;
                let base = base_of(&project, is_trusted, &path);
                Ok(IndexedFile { path, project, base, snapshot, store, time, size, has_one_copy })
            })
        })
    }

    /// The first path in a snapshot that has one of `search`'s terms, of those that nothing else about it has.
    pub fn matching_path(&self, snapshot: &IndexedSnapshot, search: &str) -> Result<Option<AbsPath>> {
        let sql = "SELECT files.path FROM snapshots s CROSS JOIN projects ON projects.id = s.project
                   CROSS JOIN entries e ON e.series = s.series AND since <= number AND number < until
                   CROSS JOIN files ON files.id = file
                   WHERE number = ?1 AND NOT instr(s.folded, ?2) AND NOT instr(projects.folded, ?2) AND instr(files.folded, ?2)
                   LIMIT 1";
        self.read(|connection| {
            let find = |term| collect(connection, sql, params![snapshot.number, fold(term)], |row| row.get(0));
            search.split_whitespace().find_map(|term| find(term).map(|mut found| found.pop()).transpose()).transpose()
        })
    }
}
