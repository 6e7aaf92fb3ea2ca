//! Finding snapshots.

use jiff::Timestamp;
use rusqlite::types::Value;
use rusqlite::{Row, params_from_iter};
use serde::{Deserialize, Serialize};

use super::stores::{STORE_COLUMNS, problem_from, store_from};
use super::{Index, beneath, collect};
use crate::error::Result;
use crate::model::{AbsPath, Coverage, Millis, Problem, Snapshot, Store, fold};

/// Which snapshots to list. The default is all of them.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(default)]
#[non_exhaustive]
pub struct Filter {
    /// This project, and those inside it.
    pub project: Option<AbsPath>,
    /// A kind of store.
    pub store: Option<String>,
    pub tool: Option<String>,
    #[cfg_attr(test, ts(optional, type = "string"))]
    pub since: Option<Timestamp>,
    /// Exclusive.
    #[cfg_attr(test, ts(optional, type = "string"))]
    pub until: Option<Timestamp>,
    /// Words, each of which must be in a path, the project, the label, the tool or an id.
    pub search: Option<String>,
}

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct ProjectSummary {
    pub path: AbsPath,
    pub snapshots: usize,
    /// When its newest snapshot was taken.
    #[cfg_attr(test, ts(type = "string"))]
    pub latest: Timestamp,
}

#[derive(Debug, Clone)]
pub(crate) struct IndexedSnapshot {
    pub snapshot: Snapshot,
    pub store: Store,
    pub coverage: Coverage,
    pub(super) number: i64,
    pub(super) series: i64,
}

pub(super) const SNAPSHOT_COLUMN_COUNT: usize = 18;

/// Joins `snapshots s` to what [`snapshot_from`] reads, and appends `more_columns`.
pub(super) fn select_snapshots(more_columns: &str, from: &str) -> String {
    format!(
        "SELECT s.id, s.native_id, projects.path, s.time, s.label, s.title, s.agent, s.tool, s.session, s.before_edit,
                s.files, s.coverage, s.number, s.series, {STORE_COLUMNS} {more_columns}
         FROM {from} CROSS JOIN stores ON stores.id = s.store CROSS JOIN projects ON projects.id = s.project"
    )
}

pub(super) fn snapshot_from(row: &Row<'_>) -> rusqlite::Result<IndexedSnapshot> {
    let store = store_from(row, 14)?;
    let snapshot = Snapshot {
        id: row.get(0)?,
        store: store.kind.into(),
        native_id: row.get(1)?,
        project: row.get(2)?,
        time: row.get::<_, Millis>(3)?.0,
        label: row.get(4)?,
        title: row.get(5)?,
        agent: row.get(6)?,
        tool: row.get(7)?,
        session: row.get(8)?,
        before_edit: row.get(9)?,
        files: row.get(10)?,
    };
    Ok(IndexedSnapshot { snapshot, store, coverage: row.get(11)?, number: row.get(12)?, series: row.get(13)? })
}

impl Filter {
    /// A condition on `snapshots s`, and its parameters. The `+` signs keep SQLite on the index by time.
    fn to_sql(&self) -> (String, Vec<Value>) {
        let (mut conditions, mut values) = (vec!["1".to_owned()], Vec::new());
        let mut require = |value: Value, condition: &dyn Fn(usize) -> String| {
            values.push(value);
            conditions.push(condition(values.len()));
        };
        if let Some(project) = &self.project {
            require(project.to_string().into(), &|n| {
                format!("+s.project IN (SELECT id FROM projects WHERE {})", beneath("path", n))
            });
        }
        if let Some(kind) = &self.store {
            require(kind.clone().into(), &|n| format!("+s.store IN (SELECT id FROM stores WHERE kind = ?{n})"));
        }
        if let Some(tool) = &self.tool {
            require(tool.clone().into(), &|n| format!("s.tool = ?{n} COLLATE NOCASE"));
        }
        if let Some(since) = self.since {
            require(since.as_millisecond().into(), &|n| format!("s.time >= ?{n}"));
        }
        if let Some(until) = self.until {
            require(until.as_millisecond().into(), &|n| format!("s.time < ?{n}"));
        }
        for term in self.search.iter().flat_map(|words| words.split_whitespace()) {
            require(fold(term).into(), &|n| {
                format!(
                    "(+s.project IN (SELECT id FROM projects WHERE instr(folded, ?{n})) OR instr(s.folded, ?{n})
                      OR +s.number IN (
                          SELECT holder.number
                          FROM (SELECT DISTINCT series, since, until FROM files CROSS JOIN entries ON file = files.id
                                WHERE instr(files.folded, ?{n})) run
                          CROSS JOIN snapshots holder
                          ON holder.series = run.series AND holder.number >= since AND holder.number < until))"
                )
            });
        }
        (conditions.join(" AND "), values)
    }
}

impl Index {
    /// Newest first.
    pub fn page(&self, filter: &Filter, offset: usize, limit: Option<usize>) -> Result<Vec<IndexedSnapshot>> {
        let (condition, mut values) = filter.to_sql();
        let as_value = |count: usize| Value::Integer(count.try_into().unwrap_or(i64::MAX));
        values.extend([as_value(limit.unwrap_or(usize::MAX)), as_value(offset)]);
        let newest_first = "ORDER BY s.time DESC, s.number DESC";
        let page = format!(
            "(SELECT number FROM snapshots s WHERE {condition} {newest_first} LIMIT ? OFFSET ?) CROSS JOIN snapshots s USING (number)"
        );
        let sql = format!("{} {newest_first}", select_snapshots("", &page));
        self.read(|connection| collect(connection, &sql, params_from_iter(values), snapshot_from))
    }

    /// Calls `visit` with each snapshot's time in Unix milliseconds and its kind of store, oldest first.
    pub fn for_each_time(&self, filter: &Filter, mut visit: impl FnMut(i64, &'static str)) -> Result<()> {
        let (condition, values) = filter.to_sql();
        self.read(|connection| {
            let kinds =
                collect(connection, &format!("SELECT id, {STORE_COLUMNS} FROM stores ORDER BY id"), [], |row| {
                    Ok((row.get::<_, i64>(0)?, store_from(row, 1)?.kind))
                })?;
            let mut statement = connection
                .prepare_cached(&format!("SELECT time, store FROM snapshots s WHERE {condition} ORDER BY time"))?;
            let mut rows = statement.query(params_from_iter(values))?;
            while let Some(row) = rows.next()? {
                if let Ok(position) = kinds.binary_search_by_key(&row.get(1)?, |(id, _)| *id) {
                    visit(row.get(0)?, kinds[position].1);
                }
            }
            Ok(())
        })
    }

    pub fn with_id_prefix(&self, prefix: &str) -> Result<Vec<IndexedSnapshot>> {
        let sql = format!("{} WHERE s.id >= ?1 AND s.id < ?1 || 'g'", select_snapshots("", "snapshots s"));
        self.read(|connection| collect(connection, &sql, [prefix], snapshot_from))
    }

    pub fn with_native_id(&self, native_id: &str) -> Result<Vec<IndexedSnapshot>> {
        let from = "stores every CROSS JOIN snapshots s ON s.store = every.id AND s.native_id = ?1";
        self.read(|connection| collect(connection, &select_snapshots("", from), [native_id], snapshot_from))
    }

    pub fn problems_of(&self, snapshot: &IndexedSnapshot) -> Result<Vec<Problem>> {
        let sql = "SELECT kind, path, message FROM problems WHERE snapshot = ?1";
        self.read(|connection| collect(connection, sql, [snapshot.number], problem_from))
    }

    pub fn projects(&self) -> Result<Vec<ProjectSummary>> {
        let sql = "SELECT path, count, latest
                   FROM (SELECT project, count(*) AS count, max(time) AS latest FROM snapshots GROUP BY project)
                   JOIN projects ON id = project ORDER BY path";
        self.read(|connection| {
            collect(connection, sql, [], |row| {
                Ok(ProjectSummary { path: row.get(0)?, snapshots: row.get(1)?, latest: row.get::<_, Millis>(2)?.0 })
            })
        })
    }
}
