//! Loads the stretch of history that changes are derived from: all that was recorded from some time on, and as much of
//! what came before as says what each of those files held then.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use rusqlite::{Connection, params};

use super::Index;
use super::rows::{
    ENTRY_COLUMNS, IndexedEntry, IndexedSnapshot, SNAPSHOT_COLUMN_COUNT, entry_from,
    select_snapshots, snapshot_from,
};
use super::sql::{OPEN_ENDED, beneath, collect};
use crate::error::Result;
use crate::model::{AbsPath, Coverage, EntryState, HookRecord, Json, Millis};

/// How many of a file's earlier runs are loaded. The newest may be the recorder's stale copy of a busy file.
const EARLIER_RUNS: usize = 2;
/// SQL for "the snapshot `s` is listed, or is a hook's record with no state".
const COUNTS: &str = "(NOT s.shadowed OR s.hook IS NOT NULL)";

pub(crate) struct Stretch {
    /// In Unix milliseconds. The snapshots from before this only give the files' earlier versions.
    pub start: i64,
    pub snapshots: Vec<(IndexedSnapshot, Option<HookRecord>)>,
    pub files: BTreeMap<AbsPath, Vec<StretchRun>>,
    pub turns: Vec<StretchTurn>,
}

/// An entry, and the numbers of the snapshots of its series that have it.
pub(crate) struct StretchRun {
    pub entry: IndexedEntry,
    pub series: i64,
    pub numbers: std::ops::Range<i64>,
}

/// A [`Turn`](crate::model::Turn) whose snapshots go by their numbers.
pub(crate) struct StretchTurn {
    pub prompt: String,
    pub text: Option<String>,
    pub before: i64,
    pub after: Option<i64>,
    pub changed: Vec<AbsPath>,
    pub is_partial: bool,
    pub started: Option<i64>,
    pub ended: Option<i64>,
}

impl Index {
    /// With `i64::MIN` for `start`, it loads everything.
    pub fn stretch(&self, start: i64) -> Result<Stretch> {
        self.read(|connection| {
            let mut stretch = Stretch {
                start,
                snapshots: snapshots_where(connection, "s.time >= ?1", [start])?,
                files: BTreeMap::new(),
                turns: turns_since(connection, start)?,
            };
            if start == i64::MIN {
                add_runs(connection, &mut stretch, "TRUE", [])?;
            } else {
                add_changed_files(connection, &mut stretch)?;
            }
            Ok(stretch)
        })
    }
}

fn snapshots_where(
    connection: &Connection,
    condition: &str,
    parameters: impl rusqlite::Params,
) -> rusqlite::Result<Vec<(IndexedSnapshot, Option<HookRecord>)>> {
    let select = select_snapshots(", s.hook", "snapshots s");
    let sql = format!("{select} WHERE {COUNTS} AND {condition}");
    collect(connection, &sql, parameters, |row| {
        let hook: Option<Json<HookRecord>> = row.get(SNAPSHOT_COLUMN_COUNT)?;
        Ok((snapshot_from(row)?, hook.map(|Json(hook)| hook)))
    })
}

/// The turns of other tools' own stores come before the vault's copies of them, which lack their times.
fn turns_since(connection: &Connection, start: i64) -> rusqlite::Result<Vec<StretchTurn>> {
    let shown = |key: &str| {
        format!(
            "snapshots named CROSS JOIN snapshots s ON s.id = named.id AND s.project = named.project AND NOT s.shadowed
             WHERE named.store = t.store AND named.key = t.{key}"
        )
    };
    let sql = format!(
        "SELECT t.prompt, text, s.number, (SELECT s.number FROM {}), changed, partial, t.after IS NOT NULL, started, ended
         FROM turns t CROSS JOIN {} AND s.time >= ?1 ORDER BY named.is_copy, s.time, s.number",
        shown("after"),
        shown("before")
    );
    collect(connection, &sql, [start], |row| {
        let (prompt, text, before, after, Json(changed), is_partial, had_after, started, ended): (
            _,
            _,
            _,
            Option<i64>,
            _,
            bool,
            bool,
            _,
            _,
        ) = row.try_into()?;
        Ok(StretchTurn {
            prompt,
            text,
            before,
            after,
            changed,
            is_partial: is_partial || (had_after && after.is_none()),
            started,
            ended,
        })
    })
}

fn add_runs(
    connection: &Connection,
    stretch: &mut Stretch,
    condition: &str,
    parameters: impl rusqlite::Params,
) -> rusqlite::Result<()> {
    let sql = format!(
        "SELECT e.series, e.since, e.until, {ENTRY_COLUMNS} FROM entries e CROSS JOIN files ON files.id = e.file WHERE {condition}"
    );
    let mut statement = connection.prepare_cached(&sql)?;
    let mut rows = statement.query(parameters)?;
    while let Some(row) = rows.next()? {
        let run = StretchRun {
            entry: entry_from(row, 3)?,
            series: row.get(0)?,
            numbers: row.get(1)?..row.get(2)?,
        };
        let path = run.entry.entry.path.clone();
        stretch.files.entry(path).or_default().push(run);
    }
    Ok(())
}

/// Adds the files that may have changed within the stretch, and the earlier snapshots that say what they held.
fn add_changed_files(connection: &Connection, stretch: &mut Stretch) -> rusqlite::Result<()> {
    let start = stretch.start;
    let mut earlier = last_whole_states(connection, stretch)?;
    let (files, cuts) = changed_files(connection, stretch)?;
    earlier.extend(cuts.values().flatten());
    for file in files {
        add_runs(connection, stretch, "e.file = ?1", [file])?;
    }
    for runs in stretch.files.values() {
        earlier.extend(earlier_holders(connection, runs, &cuts)?);
    }
    let condition = "s.number IN (SELECT value FROM json_each(?1)) AND +s.time < ?2";
    let earlier = snapshots_where(connection, condition, params![Json(&earlier), start])?;
    stretch.snapshots.extend(earlier);
    Ok(())
}

/// For each series that reaches into the stretch, the number of its last snapshot from before that, if it has one.
type Cuts = HashMap<i64, Option<i64>>;

/// The first and the last snapshot, from before the stretch, of each of a file's newest runs.
fn earlier_holders(
    connection: &Connection,
    runs: &[StretchRun],
    cuts: &Cuts,
) -> rusqlite::Result<Vec<i64>> {
    let end_of = |run: &StretchRun| match cuts.get(&run.series) {
        Some(cut) => run.numbers.end.min(cut.map_or(0, |last| last + 1)),
        None => run.numbers.end,
    };
    let is_readable =
        |run: &&StretchRun| !matches!(run.entry.entry.held, EntryState::Unavailable { .. });
    let mut earlier = Vec::from_iter(
        runs.iter()
            .filter(is_readable)
            .filter(|run| run.numbers.start < end_of(run)),
    );
    earlier.sort_by_key(|run| (run.series, Reverse(run.numbers.start)));
    let in_run =
        "FROM snapshots WHERE series = ?1 AND number >= ?2 AND number < ?3 AND NOT shadowed";
    let sql = format!(
        "SELECT time, number, (SELECT min(number) {in_run}) {in_run} ORDER BY number DESC LIMIT 1"
    );
    let mut found = Vec::<(i64, i64, i64)>::new();
    for run in earlier
        .chunk_by(|a, b| a.series == b.series)
        .flat_map(|series| series.iter().take(EARLIER_RUNS))
    {
        let touched = Millis::of(run.entry.entry.touched).unwrap_or(i64::MIN);
        found.extend(collect(
            connection,
            &sql,
            [run.series, run.numbers.start, end_of(run)],
            |row| Ok((touched.max(row.get(0)?), row.get(1)?, row.get(2)?)),
        )?);
    }
    found.sort_unstable();
    let newest = found.into_iter().rev().take(EARLIER_RUNS);
    Ok(newest.flat_map(|(_, last, first)| [first, last]).collect())
}

/// The numbers of the last whole snapshots from before the stretch, of each project in it or around one that is.
fn last_whole_states(
    connection: &Connection,
    stretch: &Stretch,
) -> rusqlite::Result<BTreeSet<i64>> {
    let projects = stretch.snapshots.iter();
    let projects = BTreeSet::from_iter(projects.map(|(indexed, _)| &indexed.snapshot.project));
    let sql = format!(
        "SELECT (SELECT number FROM snapshots WHERE project = p.id AND NOT shadowed AND time < ?2 AND coverage != 'Files'
                 ORDER BY time DESC, number DESC LIMIT 1)
         FROM projects p WHERE {} OR {}",
        beneath("p.path", "?1"),
        beneath("?1", "p.path")
    );
    let mut numbers = BTreeSet::new();
    for project in projects {
        let found = collect(connection, &sql, params![project, stretch.start], |row| {
            row.get::<_, Option<i64>>(0)
        })?;
        numbers.extend(found.into_iter().flatten());
    }
    Ok(numbers)
}

/// The ids of the files that may have changed.
fn changed_files(
    connection: &Connection,
    stretch: &Stretch,
) -> rusqlite::Result<(BTreeSet<i64>, Cuts)> {
    let mut cuts = Cuts::new();
    let mut firsts = HashMap::<i64, &IndexedSnapshot>::new();
    for (indexed, _) in &stretch.snapshots {
        let first = firsts.entry(indexed.series).or_insert(indexed);
        if indexed.number < first.number {
            *first = indexed;
        }
    }
    let mut files = BTreeSet::new();
    let mut add = |sql: &str, parameters: &[&dyn rusqlite::ToSql]| {
        collect(connection, sql, parameters, |row| row.get::<_, i64>(0))
            .map(|found| files.extend(found))
    };
    let beneath_project = format!("SELECT id FROM files WHERE {}", beneath("path", "?1"));
    // A file that another series saw change, and that changed back, is no news in this series' own entries.
    let seen_by_others = format!(
        "SELECT file FROM snapshots s CROSS JOIN entries e ON e.series = s.series AND (e.since = s.number OR e.until = s.number)
         WHERE s.project IN (SELECT id FROM projects WHERE {} OR {}) AND NOT s.shadowed AND s.time >= ?2 AND s.time < ?3 AND s.series != ?4",
        beneath("path", "?1"),
        beneath("?1", "path")
    );
    for (series, first) in firsts {
        let sql = "SELECT number, time FROM snapshots WHERE series = ?1 AND number < ?2 AND NOT shadowed ORDER BY number DESC LIMIT 1";
        let previous: Option<(i64, i64)> =
            collect(connection, sql, [series, first.number], |row| {
                row.try_into()
            })?
            .pop();
        let after = previous.map_or(0, |(number, _)| number);
        add(
            "SELECT file FROM entries WHERE series = ?1 AND (since > ?2 OR (until > ?2 AND until != ?3))",
            params![series, after, OPEN_ENDED],
        )?;
        let project = &first.snapshot.project;
        match previous {
            _ if first.coverage == Coverage::Files => {}
            Some((_, time)) => add(
                &seen_by_others,
                params![project, time, stretch.start, series],
            )?,
            None => add(&beneath_project, params![project])?,
        }
        cuts.insert(series, previous.map(|(number, _)| number));
    }
    for path in stretch.turns.iter().flat_map(|turn| &turn.changed) {
        add("SELECT id FROM files WHERE path = ?1", params![path])?;
    }
    Ok((files, cuts))
}
