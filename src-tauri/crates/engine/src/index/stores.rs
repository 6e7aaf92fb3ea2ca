//! Which stores are known, and their problems.

use std::collections::HashMap;

use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension, Row, params};
use serde::Serialize;

use super::{Index, beneath, collect, update};
use crate::error::Result;
use crate::model::{AbsPath, Millis, Problem, Store};
use crate::sources;

pub(super) const STORE_COLUMNS: &str = "stores.kind, stores.path, stores.project, stores.trusted";
/// Of a store that has no row yet.
const NO_ID: i64 = 0;

#[derive(Debug, Clone)]
pub(crate) struct IndexedStore {
    pub store: Store,
    pub cursor: Option<String>,
    pub revision: i64,
    pub id: i64,
    generation: i64,
    basis: String,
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

/// Reads [`STORE_COLUMNS`], starting at `first`.
pub(super) fn store_from(row: &Row<'_>, first: usize) -> rusqlite::Result<Store> {
    let source = sources::by_kind(row.get_ref(first)?.as_str()?).ok_or(rusqlite::types::FromSqlError::InvalidType)?;
    Ok(Store {
        kind: source.kind(),
        path: row.get(first + 1)?,
        project: row.get(first + 2)?,
        trusted: row.get(first + 3)?,
    })
}

fn find(connection: &Connection, path: &AbsPath) -> rusqlite::Result<Option<IndexedStore>> {
    let sql = format!("SELECT id, cursor, generation, revision, basis, {STORE_COLUMNS} FROM stores WHERE path = ?1");
    let convert = |row: &Row<'_>| {
        Ok(IndexedStore {
            id: row.get(0)?,
            cursor: row.get(1)?,
            generation: row.get(2)?,
            revision: row.get(3)?,
            basis: row.get(4)?,
            store: store_from(row, 5)?,
        })
    };
    connection.prepare_cached(&sql)?.query_row([path], convert).optional()
}

/// A search cannot tell that the user's settings name a store, so a store that is trusted stays so when a search finds
/// it too; one that gains trust, or whose `basis` has changed, is read afresh.
fn current(connection: &Connection, store: &Store, basis: &str) -> rusqlite::Result<Option<IndexedStore>> {
    Ok(find(connection, &store.path)?.filter(|known| !store.trusted || (known.store == *store && known.basis == basis)))
}

/// The store's id, adding it if it is blank. `None` if another thread or process has updated it since it was read.
pub(super) fn claim(connection: &Connection, read: &IndexedStore) -> rusqlite::Result<Option<i64>> {
    let IndexedStore { store, basis, id, generation, .. } = read;
    if *id != NO_ID {
        let sql = "SELECT id FROM stores WHERE id = ?1 AND generation = ?2";
        return connection.prepare_cached(sql)?.query_row([id, generation], |row| row.get(0)).optional();
    } else if current(connection, store, basis)?.is_some() {
        return Ok(None);
    }
    remove(connection, &store.path)?;
    let sql = "INSERT INTO stores (kind, path, project, trusted, basis) VALUES (?1, ?2, ?3, ?4, ?5)";
    connection.prepare(sql)?.insert(params![store.kind, store.path, store.project, store.trusted, basis]).map(Some)
}

fn remove(connection: &Connection, path: &AbsPath) -> rusqlite::Result<bool> {
    let Some(IndexedStore { id, .. }) = find(connection, path)? else { return Ok(false) };
    let numbers = collect(connection, "SELECT number FROM snapshots WHERE store = ?1", [id], |row| row.get(0))?;
    update::remove_snapshots(connection, &numbers)?;
    for table in ["problems", "parts", "turns"] {
        connection.execute(&format!("DELETE FROM {table} WHERE store = ?1"), [id])?;
    }
    connection.execute("DELETE FROM stores WHERE id = ?1", [id])?;
    Ok(true)
}

pub(super) fn problem_from(row: &Row<'_>) -> rusqlite::Result<Problem> {
    Ok(Problem { kind: row.get(0)?, path: row.get(1)?, message: row.get(2)? })
}

/// What a problem comes and goes with, besides its store.
#[derive(Clone, Copy)]
pub(super) enum Owner {
    Nothing,
    Snapshot(i64),
    Part(i64),
}

pub(super) fn add_problems(
    connection: &Connection,
    store: Option<i64>,
    owner: Owner,
    problems: &[Problem],
) -> rusqlite::Result<()> {
    let (snapshot, part) = match owner {
        Owner::Nothing => (None, None),
        Owner::Snapshot(number) => (Some(number), None),
        Owner::Part(id) => (None, Some(id)),
    };
    for problem in problems {
        let mut insert = connection.prepare_cached("INSERT INTO problems VALUES (?1, ?2, ?3, ?4, ?5, ?6)")?;
        insert.execute(params![store, snapshot, part, problem.kind, problem.path, problem.message])?;
    }
    Ok(())
}

impl Index {
    pub fn stores(&self) -> Result<Vec<Store>> {
        let sql = format!("SELECT {STORE_COLUMNS} FROM stores ORDER BY path");
        self.read(|connection| collect(connection, &sql, [], |row| store_from(row, 0)))
    }

    /// The store as it is known, or else a blank one that its first [`Index::update`] adds.
    pub fn store(&self, store: &Store, basis: &str) -> Result<IndexedStore> {
        let blank = || IndexedStore {
            store: store.clone(),
            cursor: None,
            revision: 0,
            id: NO_ID,
            generation: 0,
            basis: basis.into(),
        };
        Ok(self.read(|connection| current(connection, store, basis))?.unwrap_or_else(blank))
    }

    /// Whether it was known.
    pub fn forget_store(&self, path: &AbsPath) -> Result<bool> {
        Ok(self.read(|connection| find(connection, path))?.is_some()
            && self.write(|connection| remove(connection, path))?)
    }

    /// Each snapshot's stamp, by its key.
    pub fn stamps(&self, store: &IndexedStore) -> Result<HashMap<String, String>> {
        let sql = "SELECT key, stamp FROM snapshots WHERE store = ?1";
        self.read(|connection| connection.prepare_cached(sql)?.query_map([store.id], |row| row.try_into())?.collect())
    }

    pub fn store_summaries(&self) -> Result<Vec<StoreSummary>> {
        let sql = "SELECT kind, path, project, (SELECT count(*) FROM snapshots WHERE store = stores.id), bytes,
                          (SELECT count(DISTINCT problems.path || message) FROM problems
                           WHERE store = stores.id AND problems.kind != 'unused')
                   FROM stores ORDER BY path";
        self.read(|connection| {
            collect(connection, sql, [], |row| {
                let (kind, path, project, snapshots, bytes, problems) = row.try_into()?;
                Ok(StoreSummary { kind, path, project, snapshots, bytes, problems })
            })
        })
    }

    pub fn problems(&self) -> Result<Vec<Problem>> {
        let sql = "SELECT DISTINCT kind, path, message FROM problems WHERE kind != 'unused' ORDER BY path, message";
        self.read(|connection| collect(connection, sql, [], problem_from))
    }

    /// All that there is to say of one store, what costs no history included.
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
        let mut projects = self.read(|connection| collect(connection, sql, [store], |row| row.get(0)))?;
        Ok(projects.pop().filter(|_| projects.is_empty()))
    }

    /// The times of a store's oldest and newest snapshots that can still be read.
    pub fn span(&self, store: &AbsPath) -> Result<Option<(Timestamp, Timestamp)>> {
        let sql = "SELECT min(time), max(time) FROM snapshots
                   WHERE store = (SELECT id FROM stores WHERE path = ?1) AND unavailable IS NULL";
        self.read(|connection| {
            connection.query_row(sql, [store], |row| Ok(Millis::optional(row, 0)?.zip(Millis::optional(row, 1)?)))
        })
    }

    /// Replaces the problems that earlier searches met beneath `root`. Returns whether they differ.
    pub fn set_search_problems(&self, root: &AbsPath, problems: &[Problem]) -> Result<bool> {
        let theirs = format!("FROM problems WHERE store IS NULL AND {}", beneath("path", "?1"));
        let listing = format!("SELECT kind, path, message {theirs} ORDER BY rowid");
        if self.read(|connection| collect(connection, &listing, [root], problem_from))? == problems {
            return Ok(false);
        }
        self.write(|connection| {
            connection.execute(&format!("DELETE {theirs}"), [root])?;
            add_problems(connection, None, Owner::Nothing, problems).map(|()| true)
        })
    }
}
