//! Taking snapshots out of the vault, and giving their room back.

use std::collections::BTreeSet;

use rusqlite::Connection;

use super::Vault;
use super::entries::{IS_HELD, tidy_series};
use crate::error::Result;

const GOING: &str = "(SELECT value FROM json_each(?1))";

fn as_json(numbers: &[i64]) -> String {
    serde_json::Value::from(numbers).to_string()
}

/// Call within a transaction.
pub(super) fn remove_unused_blobs(connection: &Connection) -> rusqlite::Result<()> {
    connection.execute_batch(
        "DELETE FROM blobs
         WHERE NOT EXISTS (SELECT 1 FROM entries WHERE blob = blobs.id)
           AND NOT EXISTS (SELECT 1 FROM steps WHERE before_blob = blobs.id)
           AND NOT EXISTS (SELECT 1 FROM steps WHERE after_blob = blobs.id)",
    )?;
    // It frees one page for each row that is asked of it.
    connection.prepare("PRAGMA incremental_vacuum")?.query_map([], |_| Ok(()))?.collect()
}

/// Leaves their blobs. Call within a transaction.
pub(super) fn drop_snapshots(connection: &Connection, numbers: &[i64]) -> rusqlite::Result<()> {
    let mut delete = connection.prepare(&format!("DELETE FROM snapshots WHERE number IN {GOING} RETURNING series"))?;
    let series: BTreeSet<i64> = delete.query_map([as_json(numbers)], |row| row.get(0))?.collect::<Result<_, _>>()?;
    series.into_iter().try_for_each(|series| tidy_series(connection, series))
}

impl Vault {
    /// Leaves its blobs, for the snapshot that takes its place. Call within [`Vault::durably`].
    pub fn drop_snapshot(&self, number: i64) -> Result<()> {
        self.run(|connection| drop_snapshots(connection, &[number]))
    }

    /// The stored size of the blobs that only these snapshots, and the restores that they belong to, need.
    pub fn weigh(&self, numbers: &[i64]) -> Result<u64> {
        let sql = format!(
            "SELECT coalesce(sum(length(data)), 0) FROM chunks WHERE blob NOT IN (
                 SELECT blob FROM entries e WHERE blob IS NOT NULL
                     AND EXISTS (SELECT 1 FROM snapshots s WHERE {IS_HELD} AND +s.number NOT IN {GOING})
                 UNION SELECT blobs.id FROM restores JOIN steps ON restore = number
                       JOIN blobs ON blobs.id IN (before_blob, after_blob) WHERE coalesce(pre_restore, 0) NOT IN {GOING})"
        );
        self.run(|connection| connection.query_row(&sql, [as_json(numbers)], |row| row.get(0)))
    }

    /// The restores that they belong to go with them, and can no longer be undone. Hold the restore lock.
    pub fn remove_snapshots(&self, numbers: &[i64]) -> Result<()> {
        let theirs = format!("FROM restores WHERE pre_restore IN {GOING}");
        let statements = [
            format!("UPDATE restores SET settled = 1 WHERE number IN (SELECT follows {theirs})"),
            format!("UPDATE restores SET follows = NULL WHERE follows IN (SELECT number {theirs})"),
            format!("DELETE {theirs}"),
        ];
        self.durably(|| {
            self.run(|connection| {
                statements.iter().try_for_each(|sql| connection.execute(sql, [as_json(numbers)]).map(drop))?;
                drop_snapshots(connection, numbers)?;
                remove_unused_blobs(connection)
            })
        })?;
        // The file shrinks only now. If a reader is in the way, it does when the last one closes.
        let _ = self.connection.execute_batch("PRAGMA busy_timeout = 2000; PRAGMA wal_checkpoint(TRUNCATE)");
        Ok(())
    }
}
