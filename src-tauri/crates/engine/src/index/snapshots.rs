//! Finding snapshots.

use jiff::Timestamp;
use rusqlite::types::Value;
use rusqlite::{Row, params_from_iter};
use serde::Serialize;

use super::filter::Subject;
use super::stores::{STORE_COLUMNS, problem_from, store_from};
use super::{Filter, Index, OPEN_ENDED, beneath, collect};
use crate::error::Result;
use crate::model::{AbsPath, Coverage, Json, Millis, Problem, RelPath, Snapshot, Store};
use crate::sources;

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ProjectSummary {
    pub path: AbsPath,
    pub snapshots: usize,
    /// When its newest snapshot was taken.
    #[cfg_attr(test, ts(type = "string"))]
    pub latest: Timestamp,
    /// Its folder is not there any more.
    pub missing: bool,
}

#[derive(Debug, Clone)]
pub(crate) struct IndexedSnapshot {
    pub snapshot: Snapshot,
    pub store: Store,
    /// Its name within that store.
    pub key: String,
    pub coverage: Coverage,
    /// Its paths outside the project count.
    pub is_trusted: bool,
    pub(super) number: i64,
    pub(super) series: i64,
}

impl IndexedSnapshot {
    /// Where the walk to one of its files starts: the project or, for a trusted path outside it, the file's own folder.
    pub fn base_of(&self, path: &AbsPath) -> AbsPath {
        base_of(&self.snapshot.project, self.is_trusted, path)
    }

    /// Whether its word counts for what belongs at `path`.
    pub fn speaks_for(&self, path: &AbsPath) -> bool {
        (self.is_trusted || self.snapshot.project.contains(path)) && !self.store.path.contains(path)
    }

    /// A tool that looks in one folder may still list the rest of the tree, as it last saw it.
    pub fn has_looked_at(&self, path: &AbsPath) -> bool {
        let Coverage::Repositories { folders, .. } = &self.coverage else { return true };
        let inside = path.relative_to(&self.snapshot.project);
        let holds = |folder: &String| {
            RelPath::from_stored(folder)
                .is_none_or(|folder| inside.as_ref().is_some_and(|path| *path == folder || path.is_beneath(&folder)))
        };
        folders.iter().any(holds)
    }

    /// Whether it looked at this folder, or at some part of it.
    pub fn has_looked_within(&self, folder: &AbsPath) -> bool {
        let Coverage::Repositories { folders, .. } = &self.coverage else { return true };
        self.has_looked_at(folder) || folders.iter().any(|inner| folder.contains(&self.snapshot.project.child(inner)))
    }

    /// Whether it holds just the files that were about to be written.
    pub fn is_before_write(&self) -> bool {
        self.coverage == Coverage::Files && self.snapshot.before_edit
    }

    /// Settles which of two snapshots of one millisecond is the later.
    pub fn order(&self) -> i64 {
        self.number
    }

    /// Whether both are kept as changes, one from the other.
    pub fn shares_series_with(&self, other: &Self) -> bool {
        self.series == other.series
    }
}

pub(super) fn base_of(project: &AbsPath, is_trusted: bool, path: &AbsPath) -> AbsPath {
    path.parent().filter(|_| is_trusted && !project.contains(path)).unwrap_or_else(|| project.clone())
}

pub(super) const SNAPSHOT_COLUMN_COUNT: usize = 26;

/// Joins `snapshots s` to what [`snapshot_from`] reads, and appends `more_columns`.
pub(super) fn select_snapshots(more_columns: &str, from: &str) -> String {
    format!(
        "SELECT s.id, s.native_id, projects.path, s.time, s.label, s.title, s.agent, s.tool, s.session, s.before_edit,
                s.files, s.coverage, s.number, s.series, s.key, s.kind, s.pinned,
                s.tags, s.prompt, s.note, s.unavailable, s.trusted, {STORE_COLUMNS} {more_columns}
         FROM {from} CROSS JOIN stores ON stores.id = s.store CROSS JOIN projects ON projects.id = s.project"
    )
}

pub(super) fn snapshot_from(row: &Row<'_>) -> rusqlite::Result<IndexedSnapshot> {
    let snapshot = Snapshot {
        id: row.get(0)?,
        store: row.get(15)?,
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
        pinned: row.get(16)?,
        tags: row.get::<_, Json<_>>(17)?.0,
        prompt: row.get(18)?,
        note: row.get(19)?,
        unavailable: row.get(20)?,
    };
    Ok(IndexedSnapshot {
        snapshot,
        is_trusted: row.get(21)?,
        store: store_from(row, 22)?,
        key: row.get(14)?,
        coverage: row.get(11)?,
        number: row.get(12)?,
        series: row.get(13)?,
    })
}

impl Index {
    /// Newest first.
    pub fn page(&self, filter: &Filter, offset: usize, limit: Option<usize>) -> Result<Vec<IndexedSnapshot>> {
        let (condition, mut values) = filter.to_sql(Subject::Snapshots);
        let as_value = |count: usize| Value::Integer(count.try_into().unwrap_or(i64::MAX));
        values.extend([as_value(limit.unwrap_or(usize::MAX)), as_value(offset)]);
        let newest_first = "ORDER BY s.time DESC, s.number DESC";
        let page = format!(
            "(SELECT number FROM snapshots s WHERE {condition} {newest_first} LIMIT ? OFFSET ?) CROSS JOIN snapshots s USING (number)"
        );
        let sql = format!("{} {newest_first}", select_snapshots("", &page));
        self.read(|connection| collect(connection, &sql, params_from_iter(values), snapshot_from))
    }

    /// Calls `visit` with each snapshot's time in Unix milliseconds, its kind of store and its prompt, oldest first.
    pub fn for_each_time(&self, filter: &Filter, mut visit: impl FnMut(i64, &'static str, Option<&str>)) -> Result<()> {
        let (condition, values) = filter.to_sql(Subject::Snapshots);
        self.read(|connection| {
            let mut statement = connection.prepare_cached(&format!(
                "SELECT time, kind, prompt FROM snapshots s WHERE {condition} ORDER BY time, number"
            ))?;
            let mut rows = statement.query(params_from_iter(values))?;
            while let Some(row) = rows.next()? {
                // A newer release may have copied it from a kind of store that this one does not know.
                visit(
                    row.get(0)?,
                    sources::by_kind(row.get_ref(1)?.as_str()?).map_or("", |source| source.kind()),
                    row.get_ref(2)?.as_str_or_null()?,
                );
            }
            Ok(())
        })
    }

    pub fn with_id_prefix(&self, prefix: &str) -> Result<Vec<IndexedSnapshot>> {
        let sql =
            format!("{} WHERE s.id >= ?1 AND s.id < ?1 || 'g' AND NOT s.shadowed", select_snapshots("", "snapshots s"));
        self.read(|connection| collect(connection, &sql, [prefix], snapshot_from))
    }

    pub fn with_native_id(&self, native_id: &str) -> Result<Vec<IndexedSnapshot>> {
        let sql = format!("{} WHERE s.native_id = ?1 AND NOT s.shadowed", select_snapshots("", "snapshots s"));
        self.read(|connection| collect(connection, &sql, [native_id], snapshot_from))
    }

    /// Whether the same kind of store took all of the project again later.
    pub fn has_whole_tree_after(&self, IndexedSnapshot { snapshot, .. }: &IndexedSnapshot) -> Result<bool> {
        let sql = "SELECT 1 FROM snapshots WHERE time > ?1 AND kind = ?2 AND coverage != ?3
                   AND project = (SELECT id FROM projects WHERE path = ?4)";
        let parameters =
            rusqlite::params![snapshot.time.as_millisecond(), snapshot.store, Coverage::Files, snapshot.project];
        self.read(|connection| connection.prepare_cached(sql)?.exists(parameters))
    }

    /// For each project that overlaps `paths`, its last whole checkpoint up to `time` and its first one after.
    pub fn checkpoints_around(&self, paths: &[AbsPath], time: Timestamp) -> Result<Vec<IndexedSnapshot>> {
        let nearest = |side: &str, order: &str| {
            format!(
                r#"SELECT (SELECT number FROM snapshots WHERE project = p.id AND NOT shadowed AND time {side} ?2
                               AND instr(coverage, '{{"Checkpoint":{{"folders":[""],') = 1 ORDER BY time {order}, number {order} LIMIT 1)
                   FROM projects p WHERE EXISTS (SELECT 1 FROM json_each(?1) given WHERE {} OR {})"#,
                beneath("p.path", "given.value"),
                beneath("given.value", "p.path")
            )
        };
        let sql = format!(
            "{} WHERE s.number IN ({} UNION {})",
            select_snapshots("", "snapshots s"),
            nearest("<=", "DESC"),
            nearest(">", "ASC")
        );
        let parameters = rusqlite::params![Json(paths), time.as_millisecond()];
        self.read(|connection| collect(connection, &sql, parameters, snapshot_from))
    }

    /// The last of the hook calls that came straight after `snapshot` and found just what it holds.
    pub fn last_repeat_of(&self, snapshot: &IndexedSnapshot) -> Result<Option<IndexedSnapshot>> {
        let sql = format!(
            "{} WHERE s.series = ?1 AND s.number > ?2 AND s.number < min(
                 (SELECT coalesce(min(iif(since > ?2, since, until)), ?3) FROM entries WHERE series = ?1 AND until > ?2),
                 (SELECT coalesce(min(number), ?3) FROM snapshots WHERE series = ?1 AND number > ?2 AND NOT before_edit))
             ORDER BY s.number DESC LIMIT 1",
            select_snapshots("", "snapshots s")
        );
        let parameters = [snapshot.series, snapshot.number, OPEN_ENDED];
        self.read(|connection| Ok(collect(connection, &sql, parameters, snapshot_from)?.pop()))
    }

    /// Every record of a snapshot with this label, on show or not.
    pub fn with_label(&self, label: &str) -> Result<Vec<IndexedSnapshot>> {
        let sql = format!("{} WHERE s.label = ?1 ORDER BY s.time, s.number", select_snapshots("", "snapshots s"));
        self.read(|connection| collect(connection, &sql, [label], snapshot_from))
    }

    /// The snapshot that `copy` is shown in place of.
    pub fn original_of(&self, copy: &IndexedSnapshot) -> Result<Option<IndexedSnapshot>> {
        let sql = format!(
            "{} WHERE s.id = ?1 AND projects.path = ?2 AND s.shadowed ORDER BY s.gaps DESC",
            select_snapshots("", "snapshots s")
        );
        let parameters = rusqlite::params![copy.snapshot.id, copy.snapshot.project];
        self.read(|connection| Ok(collect(connection, &sql, parameters, snapshot_from)?.pop()))
    }

    /// Oldest first, the snapshots on show that hold anything of `project` and are not in the vault.
    pub fn uncopied(&self, project: &AbsPath) -> Result<Vec<IndexedSnapshot>> {
        let (is_inside, is_file_inside) = (beneath("projects.path", "?1"), beneath("files.path", "?1"));
        let sql = format!(
            "{} WHERE stores.kind != 'vault' AND NOT s.shadowed AND s.unavailable IS NULL AND s.files > 0 AND ({is_inside} OR ({} AND EXISTS
                 (SELECT 1 FROM entries e CROSS JOIN files ON files.id = file
                  WHERE e.series = s.series AND since <= s.number AND s.number < until AND {is_file_inside})))
             ORDER BY s.kind, s.time, s.number",
            select_snapshots("", "snapshots s"),
            beneath("?1", "projects.path")
        );
        self.read(|connection| collect(connection, &sql, [project], snapshot_from))
    }

    /// The actions that snapshots were taken for, such as "edit".
    pub fn tools(&self) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT tool FROM snapshots WHERE tool > '' ORDER BY tool";
        self.read(|connection| collect(connection, sql, [], |row| row.get(0)))
    }

    pub fn pinned_count(&self) -> Result<usize> {
        self.read(|connection| {
            connection.query_row("SELECT count(*) FROM snapshots WHERE pinned", [], |row| row.get(0))
        })
    }

    pub fn problems_of(&self, snapshot: &IndexedSnapshot) -> Result<Vec<Problem>> {
        let sql = "SELECT kind, path, message FROM problems WHERE snapshot = ?1";
        self.read(|connection| collect(connection, sql, [snapshot.number], problem_from))
    }

    /// Whether it is one of [`Self::projects`], which has to count every snapshot.
    pub fn has_project(&self, path: &AbsPath) -> Result<bool> {
        let sql =
            "SELECT 1 FROM projects CROSS JOIN snapshots ON project = projects.id WHERE path = ?1 AND NOT shadowed";
        self.read(|connection| connection.prepare_cached(sql)?.exists([path]))
    }

    pub fn projects(&self) -> Result<Vec<ProjectSummary>> {
        let sql = "SELECT path, count, latest
                   FROM (SELECT project, count(*) AS count, max(time) AS latest FROM snapshots WHERE NOT shadowed GROUP BY project)
                   JOIN projects ON id = project ORDER BY path";
        self.read(|connection| {
            collect(connection, sql, [], |row| {
                let (path, snapshots, Millis(latest)) = row.try_into()?;
                Ok(ProjectSummary { path, snapshots, latest, missing: false })
            })
        })
    }
}
