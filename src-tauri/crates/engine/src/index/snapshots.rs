//! Queries for snapshots, their projects, and the turns that agents took between them.

use jiff::Timestamp;
use rusqlite::types::Value;
use rusqlite::{params, params_from_iter};
use serde::Serialize;

use super::filter::Subject;
use super::rows::{problem_from, select_snapshots, snapshot_from};
use super::sql::{OPEN_ENDED, beneath, collect, in_known_store};
use super::{Filter, Index, IndexedSnapshot};
use crate::error::Result;
use crate::model::{AbsPath, Coverage, Json, Millis, Problem, Turn};
use crate::sources;

/// A search term that is in the paths of more entries than this, and of one for every 25 snapshots, is common. Tests have few entries.
const COMMON_ENTRIES: usize = if cfg!(test) { 2 } else { 5000 };
const SHORT_PAGE: usize = 500;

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

pub(crate) struct IndexedTurn {
    pub before: IndexedSnapshot,
    pub after: Option<IndexedSnapshot>,
    pub turn: Turn,
}

impl Index {
    /// One page of the snapshots that match `filter`, newest first.
    pub fn page(
        &self,
        filter: &Filter,
        offset: usize,
        limit: Option<usize>,
    ) -> Result<Vec<IndexedSnapshot>> {
        let is_near_top = limit.is_some_and(|limit| limit.saturating_add(offset) <= SHORT_PAGE);
        let common = if is_near_top {
            self.common_terms(filter)?
        } else {
            Vec::new()
        };
        let (condition, mut values) = filter.to_sql_for_page(Subject::Snapshots, &common);
        let as_value = |count: usize| Value::Integer(count.try_into().unwrap_or(i64::MAX));
        values.extend([as_value(limit.unwrap_or(usize::MAX)), as_value(offset)]);
        let newest_first = "ORDER BY s.time DESC, s.number DESC";
        let page = format!(
            "(SELECT number FROM snapshots s WHERE {condition} {newest_first} LIMIT ? OFFSET ?) CROSS JOIN snapshots s USING (number)"
        );
        let sql = format!("{} {newest_first}", select_snapshots("", &page));
        self.read(|connection| collect(connection, &sql, params_from_iter(values), snapshot_from))
    }

    fn common_terms(&self, filter: &Filter) -> Result<Vec<String>> {
        let sql =
            "SELECT 1 FROM files CROSS JOIN entries ON file = files.id WHERE instr(folded, ?1)
                   LIMIT 1 OFFSET max(?2, (SELECT coalesce(max(number), 0) / 25 FROM snapshots))";
        let mut common = Vec::new();
        for term in filter.terms() {
            if self.read(|connection| {
                connection
                    .prepare_cached(sql)?
                    .exists(params![term, COMMON_ENTRIES])
            })? {
                common.push(term);
            }
        }
        Ok(common)
    }

    /// Calls `visit` with each snapshot's time in Unix milliseconds, its kind of store and its prompt, oldest first.
    pub fn for_each_time(
        &self,
        filter: &Filter,
        mut visit: impl FnMut(i64, &'static str, Option<&str>),
    ) -> Result<()> {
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

    pub fn has_snapshot_before(&self, time: Timestamp) -> Result<bool> {
        let sql = "SELECT 1 FROM snapshots WHERE time < ?1";
        self.read(|connection| {
            connection
                .prepare_cached(sql)?
                .exists([time.as_millisecond()])
        })
    }

    pub fn with_id_prefix(&self, prefix: &str) -> Result<Vec<IndexedSnapshot>> {
        let sql = format!(
            "{} WHERE s.id >= ?1 AND s.id < ?1 || 'g' AND NOT s.shadowed",
            select_snapshots("", "snapshots s")
        );
        self.read(|connection| collect(connection, &sql, [prefix], snapshot_from))
    }

    pub fn with_native_id(&self, native_id: &str) -> Result<Vec<IndexedSnapshot>> {
        let sql = format!(
            "{} WHERE s.native_id = ?1 AND NOT s.shadowed",
            select_snapshots("", "snapshots s")
        );
        self.read(|connection| collect(connection, &sql, [native_id], snapshot_from))
    }

    /// Whether the same kind of store took all of the project again later.
    pub fn has_whole_tree_after(
        &self,
        IndexedSnapshot { snapshot, .. }: &IndexedSnapshot,
    ) -> Result<bool> {
        let sql = "SELECT 1 FROM snapshots WHERE time > ?1 AND kind = ?2 AND coverage != ?3
                   AND project = (SELECT id FROM projects WHERE path = ?4)";
        let parameters = params![
            snapshot.time.as_millisecond(),
            snapshot.store,
            Coverage::Files,
            snapshot.project
        ];
        self.read(|connection| connection.prepare_cached(sql)?.exists(parameters))
    }

    /// For each project that overlaps `paths`, its last whole checkpoint up to `time` and its first one after.
    pub fn checkpoints_around(
        &self,
        paths: &[AbsPath],
        time: Timestamp,
    ) -> Result<Vec<IndexedSnapshot>> {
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
        let parameters = params![Json(paths), time.as_millisecond()];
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

    /// Every record of a snapshot with this label, shadowed or not.
    pub fn with_label(&self, label: &str) -> Result<Vec<IndexedSnapshot>> {
        let sql = format!(
            "{} WHERE s.label = ?1 ORDER BY s.time, s.number",
            select_snapshots("", "snapshots s")
        );
        self.read(|connection| collect(connection, &sql, [label], snapshot_from))
    }

    /// The snapshot that `copy` is shown in place of.
    pub fn original_of(&self, copy: &IndexedSnapshot) -> Result<Option<IndexedSnapshot>> {
        let sql = format!(
            "{} WHERE s.id = ?1 AND projects.path = ?2 AND s.shadowed ORDER BY s.gaps DESC",
            select_snapshots("", "snapshots s")
        );
        let parameters = params![copy.snapshot.id, copy.snapshot.project];
        self.read(|connection| Ok(collect(connection, &sql, parameters, snapshot_from)?.pop()))
    }

    /// The snapshots that hold anything of `project` and have no copy in the vault, oldest first.
    pub fn uncopied(&self, project: &AbsPath) -> Result<Vec<IndexedSnapshot>> {
        let is_inside = beneath("projects.path", "?1");
        let is_file_inside = beneath("files.path", "?1");
        let sql = format!(
            "{} WHERE NOT stores.own AND NOT s.shadowed AND s.unavailable IS NULL AND s.files > 0 AND ({is_inside} OR ({} AND EXISTS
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
        let sql = format!(
            "SELECT DISTINCT tool FROM snapshots WHERE tool > '' AND {} ORDER BY tool",
            in_known_store("store")
        );
        self.read(|connection| collect(connection, &sql, [], |row| row.get(0)))
    }

    pub fn pinned_count(&self) -> Result<usize> {
        self.read(|connection| {
            connection.query_row("SELECT count(*) FROM snapshots WHERE pinned", [], |row| {
                row.get(0)
            })
        })
    }

    pub fn problems_of(&self, snapshot: &IndexedSnapshot) -> Result<Vec<Problem>> {
        let sql = "SELECT kind, path, message FROM problems WHERE snapshot = ?1";
        self.read(|connection| collect(connection, sql, [snapshot.number], problem_from))
    }

    /// Whether `path` is one of [`Self::projects`]. This is quicker, as it counts no snapshots.
    pub fn has_project(&self, path: &AbsPath) -> Result<bool> {
        let sql = format!(
            "SELECT 1 FROM projects CROSS JOIN snapshots ON project = projects.id WHERE path = ?1 AND NOT shadowed AND {}",
            in_known_store("store")
        );
        self.read(|connection| connection.prepare_cached(&sql)?.exists([path]))
    }

    /// The paths of [`Self::projects`], without counting their snapshots.
    pub fn project_paths(&self) -> Result<Vec<AbsPath>> {
        let sql = format!(
            "SELECT path FROM projects WHERE EXISTS (SELECT 1 FROM snapshots WHERE project = projects.id AND NOT shadowed AND {})",
            in_known_store("store")
        );
        self.read(|connection| collect(connection, &sql, [], |row| row.get(0)))
    }

    pub fn projects(&self) -> Result<Vec<ProjectSummary>> {
        let sql = format!(
            "SELECT path, count, latest
             FROM (SELECT project, count(*) AS count, max(time) AS latest FROM snapshots
                   WHERE NOT shadowed AND {} GROUP BY project)
             JOIN projects ON id = project ORDER BY path",
            in_known_store("store")
        );
        self.read(|connection| {
            collect(connection, &sql, [], |row| {
                let (path, snapshots, Millis(latest)) = row.try_into()?;
                Ok(ProjectSummary {
                    path,
                    snapshots,
                    latest,
                    missing: false,
                })
            })
        })
    }

    /// Every store's turns for a prompt, with the vault's last. Their snapshots are the records that are not shadowed.
    pub fn turns(&self, prompt: &str) -> Result<Vec<IndexedTurn>> {
        let from = "snapshots named CROSS JOIN snapshots s ON s.id = named.id AND s.project = named.project";
        let shown = format!(
            "{} WHERE named.store = ?1 AND named.key = ?2 AND NOT s.shadowed",
            select_snapshots("", from)
        );
        self.read(|connection| {
            let sql =
                "SELECT store, text, before, after, changed, partial FROM turns WHERE prompt = ?1
                       ORDER BY (SELECT own FROM stores WHERE id = store)";
            let rows = collect(connection, sql, [prompt], |row| {
                let (store, text, before, after, Json(changed), is_partial): (i64, _, _, _, _, _) =
                    row.try_into()?;
                Ok((
                    store,
                    Turn {
                        prompt: prompt.into(),
                        text,
                        before,
                        after,
                        changed,
                        is_partial,
                        started: None,
                        ended: None,
                    },
                ))
            })?;
            let mut turns = Vec::new();
            for (store, turn) in rows {
                let find = |key: Option<&String>| {
                    collect(connection, &shown, params![store, key], snapshot_from)
                        .map(|mut found| found.pop())
                };
                let after = find(turn.after.as_ref())?;
                turns.extend(find(Some(&turn.before))?.map(|before| IndexedTurn {
                    before,
                    after,
                    turn,
                }));
            }
            Ok(turns)
        })
    }

    /// Other stores' turns in and around `project`, each with its own project. They name snapshots by id.
    pub fn turns_around(&self, project: &AbsPath) -> Result<Vec<(AbsPath, Turn)>> {
        let sql = format!(
            "SELECT projects.path, t.prompt, text, s.id, (SELECT id FROM snapshots WHERE store = t.store AND key = after), changed, partial
             FROM turns t CROSS JOIN snapshots s ON s.store = t.store AND s.key = before CROSS JOIN projects ON projects.id = s.project
             WHERE NOT s.is_copy AND {} AND ({} OR {})",
            in_known_store("s.store"),
            beneath("projects.path", "?1"),
            beneath("?1", "projects.path")
        );
        self.read(|connection| {
            collect(connection, &sql, [project], |row| {
                let (project, prompt, text, before, after, Json(changed), is_partial) =
                    row.try_into()?;
                Ok((
                    project,
                    Turn {
                        prompt,
                        text,
                        before,
                        after,
                        changed,
                        is_partial,
                        started: None,
                        ended: None,
                    },
                ))
            })
        })
    }

    /// The folders that agents have said they worked in.
    pub fn named_projects(&self) -> Result<Vec<AbsPath>> {
        let sql = "SELECT path FROM projects
                   WHERE EXISTS (SELECT 1 FROM snapshots WHERE project = projects.id AND prompt IS NOT NULL) ORDER BY path";
        self.read(|connection| collect(connection, sql, [], |row| row.get(0)))
    }
}
