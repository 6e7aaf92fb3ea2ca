//! Keeps the derived changes: notes from when they are out of date, and replaces those.

use std::collections::BTreeSet;

use rusqlite::{Connection, params};

use crate::error::Result;
use crate::index::Index;
use crate::index::change_rows::{Awaits, ChangeRow};
use crate::index::sql::{beneath, collect};
use crate::model::{AbsPath, Coverage, HookRecord, Json, Millis, fold};

/// Which of the changes have to be derived again.
pub(crate) struct Outdated {
    /// Those from this Unix millisecond on. No change that stays reaches past it.
    pub start: i64,
    progress: Progress,
}

/// The highest snapshot number so far, and the count of all other edits to the snapshots and turns.
type Progress = (i64, i64);

fn progress(connection: &Connection) -> rusqlite::Result<Progress> {
    let sql = "SELECT coalesce((SELECT seq FROM sqlite_sequence WHERE name = 'snapshots'), 0), edits FROM derived";
    connection
        .prepare_cached(sql)?
        .query_row([], |row| row.try_into())
}

/// Notes that what was recorded at `time` has been removed or altered. New snapshots are found by their numbers.
pub(super) fn mark_outdated(connection: &Connection, time: i64) -> rusqlite::Result<()> {
    let sql = "UPDATE derived SET outdated_since = min(coalesce(outdated_since, ?1), ?1), edits = edits + 1";
    connection.prepare_cached(sql)?.execute([time]).map(drop)
}

/// The same for a turn, which alters its whole prompt.
pub(super) fn mark_turn_outdated(
    connection: &Connection,
    store: i64,
    before: &str,
    prompt: &str,
) -> rusqlite::Result<()> {
    let sql = "SELECT time FROM snapshots WHERE store = ?1 AND key = ?2 UNION SELECT since FROM changes WHERE joins = ?3";
    let times = collect(connection, sql, params![store, before, prompt], |row| {
        row.get(0)
    })?;
    times
        .into_iter()
        .try_for_each(|time| mark_outdated(connection, time))
}

impl Index {
    /// They are all derived again when they are next asked for.
    pub(in crate::index) fn remove_changes(&self) -> Result<()> {
        let sql = "DELETE FROM change_links; DELETE FROM changes; UPDATE derived SET last_number = 0, edits = edits + 1";
        self.write(|connection| connection.execute_batch(sql))
    }

    /// `None` if the changes are up to date.
    pub fn outdated_changes(&self) -> Result<Option<Outdated>> {
        self.read(|connection| {
            let progress = progress(connection)?;
            let (derived, edited): (i64, Option<i64>) = connection
                .prepare_cached("SELECT last_number, outdated_since FROM derived")?
                .query_row([], |row| row.try_into())?;
            if derived == progress.0 && edited.is_none() {
                return Ok(None);
            }
            let start = if derived == 0 {
                i64::MIN
            } else {
                let start = reached_by_new_snapshots(connection, derived)?;
                start_of_whole_changes(connection, start.min(edited.unwrap_or(i64::MAX)))?
            };
            Ok(Some(Outdated { start, progress }))
        })
    }

    /// Returns false, and writes nothing, if snapshots have come or gone since `outdated` was read.
    pub(in crate::index) fn replace_changes(
        &self,
        outdated: &Outdated,
        rows: &[ChangeRow],
    ) -> Result<bool> {
        self.write(|connection| {
            let now = progress(connection)?;
            // Newer snapshots only leave more to derive next time, unless another process has derived them already.
            let derived: i64 =
                connection.query_row("SELECT last_number FROM derived", [], |row| row.get(0))?;
            if now.1 != outdated.progress.1 || derived > outdated.progress.0 {
                return Ok(false);
            }
            let going = "SELECT number FROM changes WHERE parent IS NULL AND until >= ?1";
            for sql in [
                format!("DELETE FROM change_links WHERE top IN ({going})"),
                format!("DELETE FROM changes WHERE parent IN ({going})"),
                format!("DELETE FROM changes WHERE number IN ({going})"),
            ] {
                connection.execute(&sql, [outdated.start])?;
            }
            for row in rows {
                insert(connection, row, None)?;
            }
            let sql = "UPDATE derived SET last_number = ?1, outdated_since = NULL";
            connection.execute(sql, [outdated.progress.0]).map(|_| true)
        })
    }
}

/// The earliest time of the snapshots whose numbers are above `derived`, and of the changes that they add to or end.
fn reached_by_new_snapshots(connection: &Connection, derived: i64) -> rusqlite::Result<i64> {
    let sql = "SELECT time, path, coverage, session, hook FROM snapshots CROSS JOIN projects ON projects.id = project
               WHERE number > ?1";
    let mut start = i64::MAX;
    let mut projects = BTreeSet::new();
    let mut sessions = BTreeSet::new();
    let mut joined = BTreeSet::new();
    type New = (
        i64,
        AbsPath,
        Coverage,
        Option<String>,
        Option<Json<HookRecord>>,
    );
    for (time, project, coverage, session, hook) in
        collect(connection, sql, [derived], |row| New::try_from(row))?
    {
        start = start.min(time);
        let settles = if coverage == Coverage::Files {
            Awaits::AnySnapshot
        } else {
            Awaits::WholeState
        };
        projects.insert((project, settles));
        sessions.extend(session);
        if let Some(Json(hook)) = hook {
            joined.extend(hook.endings.into_iter().map(|ending| ending.call));
            joined.extend(hook.call.into_iter().chain(hook.prompt));
        }
    }
    let mut reach = |sql: &str, parameters: &[&dyn rusqlite::ToSql]| {
        let earliest: Option<i64> = connection
            .prepare_cached(sql)?
            .query_row(parameters, |row| row.get(0))?;
        start = start.min(earliest.unwrap_or(i64::MAX));
        Ok::<_, rusqlite::Error>(())
    };
    let awaiting = format!(
        "SELECT min(since) FROM changes INDEXED BY awaiting WHERE awaits > 0 AND awaits >= ?2 AND ({} OR {})",
        beneath("project", "?1"),
        beneath("?1", "project")
    );
    for (project, settles) in projects {
        reach(&awaiting, params![project, settles as i64])?;
    }
    for session in sessions {
        reach(
            "SELECT max(since) FROM changes WHERE kind = 'prompt' AND session = ?1",
            params![session],
        )?;
    }
    for id in joined {
        reach(
            "SELECT min(since) FROM changes WHERE joins = ?1",
            params![id],
        )?;
    }
    reach(
        "SELECT min(c.since) FROM change_links l INDEXED BY open_links CROSS JOIN changes c ON c.number = l.top WHERE l.is_open
         AND EXISTS (SELECT 1 FROM files CROSS JOIN entries e ON e.file = files.id WHERE files.path = l.path AND e.since > ?1)",
        params![derived],
    )?;
    Ok(start)
}

/// Moves `start` back until it cuts through no change.
fn start_of_whole_changes(connection: &Connection, mut start: i64) -> rusqlite::Result<i64> {
    let sql = "SELECT since, until FROM changes WHERE parent IS NULL ORDER BY until DESC";
    let mut statement = connection.prepare_cached(sql)?;
    let mut rows = statement.query([])?;
    while let Some(row) = rows.next()? {
        let (since, until): (i64, i64) = row.try_into()?;
        if until < start {
            break;
        }
        start = start.min(since);
    }
    Ok(start)
}

/// All that a search looks in. A prompt has its steps' words too.
fn searchable(row: &ChangeRow) -> String {
    let mut words = vec![row.change.project.as_str()];
    let mut paths = BTreeSet::new();
    for part in std::iter::once(row).chain(&row.steps) {
        words.extend([part.change.id.as_str(), &part.change.title]);
        words.extend(part.change.agent.as_deref());
        paths.extend(
            part.links
                .iter()
                .map(|link| link.path.shown_from(&row.change.project)),
        );
    }
    words.extend(paths.iter().map(String::as_str));
    fold(&words.join("\n"))
}

fn insert(connection: &Connection, row: &ChangeRow, parent: Option<i64>) -> rusqlite::Result<()> {
    let change = &row.change;
    let latest = std::iter::once(row).chain(&row.steps);
    let latest = latest.map(|part| part.change.ended.unwrap_or(part.change.started));
    let sql = "INSERT OR IGNORE INTO changes
        (id, parent, kind, agent, project, started, latest, folded, title, ended, complete, outcome, unsaved, before,
         snapshot, restore, session, joins, since, until, awaits, open_states, git_spans, described, links, removals)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
    let inserted = connection.prepare_cached(sql)?.execute(params![
        change.id,
        parent,
        change.kind,
        change.agent,
        change.project,
        change.started.as_millisecond(),
        Millis::of(latest.max()),
        parent.is_none().then(|| searchable(row)),
        change.title,
        Millis::of(change.ended),
        change.complete,
        change.outcome,
        Json(&change.unsaved),
        change.before.as_millisecond(),
        change.snapshot,
        change.restore,
        row.session,
        row.joins,
        row.span[0],
        row.span[1],
        row.awaits as i64,
        Json(&row.open_states),
        Json(&row.git_spans),
        row.is_described,
        row.links.len(),
        row.links.iter().filter(|link| link.is_removal()).count(),
    ])?;
    if inserted == 0 {
        return Ok(());
    }
    let number = connection.last_insert_rowid();
    let mut add_link =
        connection.prepare_cached("INSERT INTO change_links VALUES (?, ?, ?, ?, ?, ?)")?;
    for link in &row.links {
        add_link.execute(params![
            number,
            parent.unwrap_or(number),
            link.path,
            link.renamed_from,
            link.after.held.is_on_disk(),
            Json(link)
        ])?;
    }
    row.steps
        .iter()
        .try_for_each(|step| insert(connection, step, Some(number)))
}
