//! Queries for the stores that the index knows, and for their problems.

use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension, Row};
use serde::Serialize;

use super::Index;
use super::rows::{STORE_COLUMNS, problem_from, store_from};
use super::sql::{KNOWN_KINDS, collect, in_known_store};
use super::writing::facts::REPLAYED;
use crate::error::Result;
use crate::model::{AbsPath, Millis, Problem, Store};

/// The id of a store that has no row yet.
pub(super) const NO_ID: i64 = 0;

#[derive(Debug, Clone)]
pub(super) struct IndexedStore {
    pub store: Store,
    pub cursor: Option<String>,
    pub revision: i64,
    pub id: i64,
    pub generation: i64,
    /// The fingerprint of the moves by which its paths were placed.
    pub moves: String,
}

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct StoreSummary {
    pub kind: String,
    pub path: AbsPath,
    pub project: Option<AbsPath>,
    pub snapshots: usize,
    pub bytes: u64,
    pub problems: usize,
}

pub(super) fn find(
    connection: &Connection,
    path: &AbsPath,
) -> rusqlite::Result<Option<IndexedStore>> {
    let sql = format!(
        "SELECT id, cursor, generation, revision, moves, {STORE_COLUMNS} FROM stores WHERE path = ?1 AND kind IN {}",
        *KNOWN_KINDS
    );
    let convert = |row: &Row<'_>| {
        Ok(IndexedStore {
            id: row.get(0)?,
            cursor: row.get(1)?,
            generation: row.get(2)?,
            revision: row.get(3)?,
            moves: row.get(4)?,
            store: store_from(row, 5)?,
        })
    };
    connection
        .prepare_cached(&sql)?
        .query_row([path], convert)
        .optional()
}

/// A search cannot tell that the user's settings name a store, so a store that is trusted stays so when a search finds
/// it too; a store that gains trust, or whose `moves` have changed, is read afresh.
pub(super) fn current(
    connection: &Connection,
    store: &Store,
    moves: &str,
) -> rusqlite::Result<Option<IndexedStore>> {
    Ok(find(connection, &store.path)?
        .filter(|known| !store.trusted || (known.store == *store && known.moves == moves)))
}

impl Index {
    pub fn stores(&self) -> Result<Vec<Store>> {
        let sql = format!(
            "SELECT {STORE_COLUMNS} FROM stores WHERE kind IN {} ORDER BY path",
            *KNOWN_KINDS
        );
        self.read(|connection| collect(connection, &sql, [], |row| store_from(row, 0)))
    }

    pub fn store_summaries(&self) -> Result<Vec<StoreSummary>> {
        // A replayed record with no files is no snapshot to anyone.
        let sql = format!(
            "SELECT kind, path, project, (SELECT count(*) FROM snapshots WHERE store = stores.id)
                          - (SELECT count(*) FROM snapshots WHERE store = stores.id AND key >= '{REPLAYED}' AND files = 0), bytes,
                          (SELECT count(DISTINCT problems.path || message) FROM problems
                           WHERE store = stores.id AND problems.kind != 'unused')
                   FROM stores WHERE kind IN {} ORDER BY path",
            *KNOWN_KINDS
        );
        self.read(|connection| {
            collect(connection, &sql, [], |row| {
                let (kind, path, project, snapshots, bytes, problems) = row.try_into()?;
                Ok(StoreSummary {
                    kind,
                    path,
                    project,
                    snapshots,
                    bytes,
                    problems,
                })
            })
        })
    }

    pub fn problems(&self) -> Result<Vec<Problem>> {
        let sql = format!(
            "SELECT DISTINCT kind, path, message FROM problems
             WHERE kind != 'unused' AND (store IS NULL OR {}) ORDER BY path, message",
            in_known_store("store")
        );
        self.read(|connection| collect(connection, &sql, [], problem_from))
    }

    /// Every problem of one store, including those that cost no history.
    pub fn problems_in(&self, store: &AbsPath) -> Result<Vec<Problem>> {
        let sql =
            "SELECT DISTINCT kind, path, message FROM problems WHERE store = (SELECT id FROM stores WHERE path = ?1)
                   ORDER BY kind = 'unused', path, message";
        self.read(|connection| collect(connection, sql, [store], problem_from))
    }

    /// The project of all a store's snapshots, if they share one.
    pub fn only_project_in(&self, store: &AbsPath) -> Result<Option<AbsPath>> {
        let sql = "SELECT path FROM projects
                   WHERE id IN (SELECT project FROM snapshots WHERE store = (SELECT id FROM stores WHERE path = ?1)) LIMIT 2";
        let mut projects =
            self.read(|connection| collect(connection, sql, [store], |row| row.get(0)))?;
        Ok(projects.pop().filter(|_| projects.is_empty()))
    }

    /// The times of a store's oldest and newest snapshots that can still be read.
    pub fn span(&self, store: &AbsPath) -> Result<Option<(Timestamp, Timestamp)>> {
        let sql = "SELECT min(time), max(time) FROM snapshots
                   WHERE store = (SELECT id FROM stores WHERE path = ?1) AND unavailable IS NULL";
        self.read(|connection| {
            connection.query_row(sql, [store], |row| {
                Ok(Millis::optional(row, 0)?.zip(Millis::optional(row, 1)?))
            })
        })
    }

    /// The store as it is known, or else a blank one that its first update adds. `None` if a newer release has indexed
    /// the same path as a kind of store that this one does not know.
    pub(super) fn store(&self, store: &Store, moves: &str) -> Result<Option<IndexedStore>> {
        self.read(|connection| {
            if let Some(known) = current(connection, store, moves)? {
                return Ok(Some(known));
            }
            let sql = format!(
                "SELECT 1 FROM stores WHERE path = ?1 AND kind NOT IN {}",
                *KNOWN_KINDS
            );
            if connection.prepare_cached(&sql)?.exists([&store.path])? {
                return Ok(None);
            }
            Ok(Some(IndexedStore {
                store: store.clone(),
                cursor: None,
                revision: 0,
                id: NO_ID,
                generation: 0,
                moves: moves.into(),
            }))
        })
    }
}
