//! Queries for the transcripts' facts, and for what the other stores say of the files that those name.

use rusqlite::params;

use super::rows::{ENTRY_COLUMNS, STORE_COLUMNS, entry_from, store_from};
use super::sql::{IN_RUN, KNOWN_KINDS, beneath, collect};
use super::{Index, IndexedEntry};
use crate::error::Result;
use crate::model::{AbsPath, Fact, Json, REPLAYED_TOOL, Store};

/// A fact, and the store that it was read from.
pub(crate) struct IndexedFact {
    pub store: i64,
    pub kind: String,
    pub fact: Fact,
}

/// One entry for a file, with the first and the last millisecond at which its store saw it so.
pub(crate) struct Sighting {
    pub store: Store,
    pub entry: IndexedEntry,
    pub times: [i64; 2],
}

impl Index {
    /// Oldest first. It goes past `most` only to finish a millisecond. Also gives the time of the next fact.
    pub fn facts_from(&self, since: i64, most: usize) -> Result<(Vec<IndexedFact>, Option<i64>)> {
        let next = "SELECT min(time) FROM facts WHERE time > (SELECT time FROM facts WHERE time >= ?1 ORDER BY time LIMIT 1 OFFSET ?2)";
        let sql = format!(
            "SELECT store, stores.kind, fact FROM facts CROSS JOIN stores ON stores.id = store AND stores.kind IN {}
             WHERE time >= ?1 AND time < ?2 ORDER BY time, facts.rowid",
            *KNOWN_KINDS
        );
        self.read(|connection| {
            let next: Option<i64> =
                connection.query_row(next, params![since, most], |row| row.get(0))?;
            let facts = collect(connection, &sql, [since, next.unwrap_or(i64::MAX)], |row| {
                let (store, kind, Json(fact)) = row.try_into()?;
                Ok(IndexedFact { store, kind, fact })
            })?;
            Ok((facts, next))
        })
    }

    /// The last commands before `time` that may have written something, newest first.
    pub fn commands_before(&self, time: i64, most: usize) -> Result<Vec<Fact>> {
        let sql = "SELECT fact FROM facts INDEXED BY commands WHERE may_write AND time < ?1 ORDER BY time DESC LIMIT ?2";
        self.read(|connection| {
            collect(connection, sql, params![time, most], |row| {
                Ok(row.get::<_, Json<Fact>>(0)?.0)
            })
        })
    }

    /// The time, the agent and the project of each call of our own hooks between two milliseconds, oldest first.
    pub fn hook_calls(&self, [since, until]: [i64; 2]) -> Result<Vec<(i64, String, AbsPath)>> {
        let sql = "SELECT time, agent, path FROM snapshots CROSS JOIN projects ON projects.id = project
                   WHERE time BETWEEN ?1 AND ?2 AND kind = 'vault' AND agent IS NOT NULL AND tool != 'checkpoint' ORDER BY time";
        self.read(|connection| collect(connection, sql, [since, until], |row| row.try_into()))
    }

    /// The files with history at or beneath `folder`.
    pub fn paths_beneath(&self, folder: &AbsPath) -> Result<Vec<AbsPath>> {
        let sql = format!(
            "SELECT path FROM files WHERE {} ORDER BY path",
            beneath("path", "?1")
        );
        self.read(|connection| collect(connection, &sql, [folder], |row| row.get(0)))
    }

    /// The same, for only the files of which some version was found and not simply copied.
    pub fn found_beneath(&self, folder: &AbsPath) -> Result<Vec<AbsPath>> {
        let sql = format!(
            "SELECT path FROM files WHERE {} AND EXISTS (SELECT 1 FROM entries e CROSS JOIN snapshots s ON s.number = e.since
                 WHERE e.file = files.id AND (e.provenance IS NOT NULL OR s.tool = '{REPLAYED_TOOL}')) ORDER BY path",
            beneath("path", "?1")
        );
        self.read(|connection| collect(connection, &sql, [folder], |row| row.get(0)))
    }

    /// Newest first, without what was replayed from `since` on. Of those that end before `since`, at most `earlier` are given.
    pub fn sightings(&self, path: &AbsPath, since: i64, earlier: usize) -> Result<Vec<Sighting>> {
        let is_inside = beneath(
            "files.path",
            "(SELECT path FROM projects WHERE id = s.project)",
        );
        let sql = format!(
            "SELECT max((SELECT time {IN_RUN} ORDER BY number LIMIT 1), coalesce(e.touched, 0)), max(s.time, coalesce(e.touched, 0)),
                    {STORE_COLUMNS}, {ENTRY_COLUMNS}
             FROM files CROSS JOIN entries e ON e.file = files.id CROSS JOIN snapshots s ON s.number = (SELECT max(number) {IN_RUN})
             CROSS JOIN stores ON stores.id = s.store AND stores.kind IN {}
             WHERE files.path = ?1 AND NOT (s.tool IS '{REPLAYED_TOOL}' AND s.time >= ?2) AND (s.trusted OR {is_inside})
             ORDER BY 2 DESC, s.number DESC",
            *KNOWN_KINDS
        );
        self.read(|connection| {
            let mut statement = connection.prepare_cached(&sql)?;
            let mut rows = statement.query(params![path, since])?;
            let (mut found, mut left) = (Vec::new(), earlier);
            while let Some(row) = rows.next()?.filter(|_| left > 0) {
                let times = [row.get(0)?, row.get(1)?];
                left -= usize::from(times[1] < since);
                found.push(Sighting {
                    store: store_from(row, 2)?,
                    entry: entry_from(row, 6)?,
                    times,
                });
            }
            Ok(found)
        })
    }
}
