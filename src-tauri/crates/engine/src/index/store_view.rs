//! Answers the questions that are asked of the index while one store is read.

use std::collections::HashMap;

use rusqlite::params;

use super::Index;
use super::sql::collect;
use super::writing::facts::REPLAYED;
use crate::error::Result;
use crate::model::AbsPath;
use crate::sources::{CONSTANT_STAMP, IndexView, Indexed, IndexedRecord};

pub(super) struct StoreView<'a> {
    pub index: &'a Index,
    pub store_id: i64,
}

// An index that fails to give an optional answer fails again when the update is written, and is dealt with then.
impl IndexView for StoreView<'_> {
    fn indexed(&self) -> Result<Indexed> {
        self.index.read(|connection| {
            let mut parts =
                connection.prepare_cached("SELECT name, stamp FROM parts WHERE store = ?1")?;
            let mut parts: HashMap<String, String> = parts
                .query_map([self.store_id], |row| row.try_into())?
                .collect::<rusqlite::Result<_>>()?;
            let mut snapshots = connection.prepare_cached(
                "SELECT key, part, stamp FROM snapshots WHERE store = ?1 AND key < ?2",
            )?;
            let snapshots = snapshots.query_map(params![self.store_id, REPLAYED], |row| {
                let (key, part, stamp) = row.try_into()?;
                Ok((key, IndexedRecord { part, stamp }))
            })?;
            let snapshots: HashMap<_, IndexedRecord> =
                snapshots.collect::<rusqlite::Result<_>>()?;
            // A part that never changes, and has nothing but its snapshots, has no row of its own.
            for IndexedRecord { part, .. } in snapshots.values() {
                if !parts.contains_key(part) {
                    parts.insert(part.clone(), CONSTANT_STAMP.into());
                }
            }
            Ok(Indexed { parts, snapshots })
        })
    }

    fn memo(&self, part: &str) -> Option<String> {
        let sql = "SELECT memo FROM parts WHERE store = ?1 AND name = ?2";
        self.index
            .read(|connection| {
                collect(connection, sql, params![self.store_id, part], |row| {
                    row.get(0)
                })
            })
            .ok()?
            .pop()
    }

    fn named_projects(&self) -> Vec<AbsPath> {
        self.index.named_projects().unwrap_or_default()
    }

    fn files(&self) -> Vec<AbsPath> {
        let files = self
            .index
            .read(|connection| collect(connection, "SELECT path FROM files", [], |row| row.get(0)));
        files.unwrap_or_default()
    }
}
