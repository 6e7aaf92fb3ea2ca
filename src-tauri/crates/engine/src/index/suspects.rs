//! Queries for finding losses without loading every change.

use jiff::Timestamp;
use rusqlite::params;

use super::Index;
use super::change_rows::{Held, Link, VersionRef};
use super::sql::{IN_RUN, collect};
use crate::error::Result;
use crate::model::{AbsPath, Hash, Json, Millis};

/// A change that removed or emptied a file, touched several, or ends at the disk.
pub(crate) struct Suspect {
    pub id: String,
    pub project: AbsPath,
    pub agent: Option<String>,
    /// The index's number for its prompt.
    pub prompt: Option<i64>,
    pub started: Timestamp,
    pub latest: Timestamp,
    pub links: usize,
    pub removals: usize,
    /// It ends at the disk, so that the counts say nothing.
    pub is_open: bool,
}

impl Index {
    /// Those that were not over before `since`, in no order. A restore is never one.
    pub fn suspects(&self, since: Timestamp) -> Result<Vec<Suspect>> {
        let sql = "SELECT id, project, agent, parent, started, latest, links, removals, open_states != '[]'
                   FROM changes INDEXED BY suspects
                   WHERE latest >= ?1 AND kind != 'restore' AND (removals > 0 OR links >= 3 OR open_states != '[]')";
        self.read(|connection| {
            collect(connection, sql, [since.as_millisecond()], |row| {
                Ok(Suspect {
                    id: row.get(0)?,
                    project: row.get(1)?,
                    agent: row.get(2)?,
                    prompt: row.get(3)?,
                    started: row.get::<_, Millis>(4)?.0,
                    latest: row.get::<_, Millis>(5)?.0,
                    links: row.get(6)?,
                    removals: row.get(7)?,
                    is_open: row.get(8)?,
                })
            })
        })
    }

    /// The links at `path` of the changes that were not over before the Unix millisecond `since`.
    pub fn links_since(&self, path: &AbsPath, since: i64) -> Result<Vec<Link>> {
        let sql = "SELECT link FROM change_links l CROSS JOIN changes c ON c.number = l.change
                   WHERE l.path = ?1 AND c.until >= ?2";
        self.read(|connection| {
            collect(connection, sql, params![path, since], |row| {
                Ok(row.get::<_, Json<Link>>(0)?.0)
            })
        })
    }

    /// The links by which files appeared in the changes that reach between two Unix milliseconds.
    pub fn arrivals(&self, [since, until]: [i64; 2]) -> Result<Vec<Link>> {
        let sql = "SELECT link FROM changes c INDEXED BY changes_by_until CROSS JOIN change_links l ON l.top = c.number
                   WHERE c.parent IS NULL AND c.until >= ?1 AND c.since <= ?2 AND link ->> '$.before.held' = 'Absent'";
        self.read(|connection| {
            collect(connection, sql, [since, until], |row| {
                Ok(row.get::<_, Json<Link>>(0)?.0)
            })
        })
    }

    /// The copies of `path` with this size that any store had taken by the Unix millisecond `time`.
    pub fn copies_by(&self, path: &AbsPath, size: u64, time: i64) -> Result<Vec<VersionRef>> {
        let sql = format!(
            "SELECT s.number, e.hash FROM files CROSS JOIN entries e ON e.file = files.id
             CROSS JOIN snapshots s ON s.number = (SELECT min(number) {IN_RUN})
             WHERE files.path = ?1 AND e.kind = 'file' AND e.size = ?2 AND s.time <= ?3"
        );
        self.read(|connection| {
            collect(connection, &sql, params![path, size, time], |row| {
                let hash = row.get::<_, Option<[u8; 32]>>(1)?;
                let hash = hash.map(|bytes| Hash::from_bytes(bytes).to_string());
                Ok(VersionRef {
                    snapshot: row.get(0)?,
                    held: Held::Stored { size, hash },
                })
            })
        })
    }

    /// Rises whenever a snapshot is added, from any store.
    pub fn highest_snapshot_number(&self) -> Result<i64> {
        let sql = "SELECT coalesce(max(number), 0) FROM snapshots";
        self.read(|connection| connection.query_row(sql, [], |row| row.get(0)))
    }
}
