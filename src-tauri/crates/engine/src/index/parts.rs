//! What sources keep between one reading of a store and the next.

use std::collections::{HashMap, HashSet};

use rusqlite::{Connection, params};

use super::stores::{Owner, add_problems, problem_from};
use super::{Index, IndexedStore, collect};
use crate::error::Result;
use crate::model::AbsPath;
use crate::sources::{Memory, Update};

pub(crate) struct StoreMemory<'a>(pub &'a Index, pub &'a IndexedStore);

// An index that fails here fails again when the update is written, and is dealt with then.
impl Memory for StoreMemory<'_> {
    fn memo(&self, part: &str) -> Option<String> {
        let sql = "SELECT memo FROM parts WHERE store = ?1 AND name = ?2";
        self.0.read(|connection| collect(connection, sql, params![self.1.id, part], |row| row.get(0))).ok()?.pop()
    }

    fn named_projects(&self) -> Vec<AbsPath> {
        self.0.named_projects().unwrap_or_default()
    }

    fn files(&self) -> Vec<AbsPath> {
        self.0
            .read(|connection| collect(connection, "SELECT path FROM files", [], |row| row.get(0)))
            .unwrap_or_default()
    }
}

impl Index {
    /// Each part's stamp, by its name.
    pub fn part_stamps(&self, store: &IndexedStore) -> Result<HashMap<String, String>> {
        let sql = "SELECT name, stamp FROM parts WHERE store = ?1";
        self.read(|connection| connection.prepare_cached(sql)?.query_map([store.id], |row| row.try_into())?.collect())
    }
}

/// Returns whether any problem came or went.
pub(super) fn update(connection: &Connection, store: i64, update: &Update) -> rusqlite::Result<bool> {
    let unchanged: HashSet<&String> = update.unchanged_parts.iter().collect();
    let known: Vec<(i64, String)> =
        collect(connection, "SELECT id, name FROM parts WHERE store = ?1", [store], |row| row.try_into())?;
    let mut earlier = Vec::new();
    for (id, _) in known.iter().filter(|(_, name)| !unchanged.contains(name)) {
        connection.prepare_cached("DELETE FROM parts WHERE id = ?1")?.execute([id])?;
        let sql = "DELETE FROM problems WHERE part = ?1 RETURNING kind, path, message";
        earlier.extend(collect(connection, sql, [id], problem_from)?);
    }
    for part in &update.parts {
        let mut insert = connection.prepare_cached("INSERT OR REPLACE INTO parts VALUES (NULL, ?, ?, ?, ?, ?)")?;
        let id = insert.insert(params![store, part.name, part.stamp, part.bytes, part.memo])?;
        add_problems(connection, Some(store), Owner::Part(id), &part.problems)?;
    }
    Ok(!earlier.iter().eq(update.parts.iter().flat_map(|part| &part.problems)))
}
