//! Taking snapshots out of the vault. Which ones may go is decided in `retention`.

use std::collections::BTreeSet;

use super::blobs::BlobStore;
use super::database::Vault;
use super::entries::{IS_HELD, tidy_series};
use super::pruned::note_going;
use super::reverted::mark_gaps;
use super::transaction::Transaction;
use crate::error::Result;

/// SQL for the snapshot numbers in the first parameter.
const GOING: &str = "(SELECT value FROM json_each(?1))";

fn as_json(numbers: &[i64]) -> String {
    serde_json::Value::from(numbers).to_string()
}

/// Deletes the snapshots' rows and entries, and leaves their blobs.
pub(super) fn drop_snapshots(transaction: &Transaction<'_>, numbers: &[i64]) -> Result<()> {
    transaction.run(|connection| {
        let mut delete = connection.prepare(&format!(
            "DELETE FROM snapshots WHERE number IN {GOING} RETURNING series"
        ))?;
        let series: BTreeSet<i64> = delete
            .query_map([as_json(numbers)], |row| row.get(0))?
            .collect::<Result<_, _>>()?;
        series
            .into_iter()
            .try_for_each(|series| tidy_series(connection, series))
    })
}

/// Deletes one snapshot, and leaves its blobs for the snapshot that takes its place.
pub(crate) fn drop_snapshot(transaction: &Transaction<'_>, number: i64) -> Result<()> {
    drop_snapshots(transaction, &[number])
}

/// The stored size of the blobs that only these snapshots, and the restores that they belong to, need.
pub(crate) fn bytes_freed_by_removing(vault: &Vault, numbers: &[i64]) -> Result<u64> {
    let staying = format!(
        "SELECT blob FROM entries e WHERE blob IS NOT NULL
             AND EXISTS (SELECT 1 FROM snapshots s WHERE {IS_HELD} AND +s.number NOT IN {GOING})
         UNION SELECT blob FROM captured_rows WHERE snapshot NOT IN {GOING}
         UNION SELECT blobs.id FROM restores JOIN steps ON restore = number
               JOIN blobs ON blobs.id IN (before_blob, after_blob) WHERE coalesce(pre_restore, 0) NOT IN {GOING}"
    );
    BlobStore::of(vault).size_except(&staying, &as_json(numbers))
}

/// Deletes the snapshots with their blobs. The restores that they belong to go too, and can no longer be undone.
pub(crate) fn remove_snapshots(transaction: &Transaction<'_>, numbers: &[i64]) -> Result<()> {
    note_going(transaction, numbers)?;
    mark_gaps(transaction, &as_json(numbers))?;
    let theirs = format!("FROM restores WHERE pre_restore IN {GOING}");
    let statements = [
        format!("UPDATE restores SET settled = 1 WHERE number IN (SELECT follows {theirs})"),
        format!("UPDATE restores SET follows = NULL WHERE follows IN (SELECT number {theirs})"),
        format!("DELETE {theirs}"),
    ];
    for sql in statements {
        transaction.run(|connection| connection.execute(&sql, [as_json(numbers)]))?;
    }
    drop_snapshots(transaction, numbers)?;
    let unused = "DELETE FROM coverages
                  WHERE id NOT IN (SELECT shared_coverage FROM snapshots WHERE shared_coverage IS NOT NULL)";
    transaction.run(|connection| connection.execute(unused, []))?;
    BlobStore::remove_unused(transaction)
}

/// Deletes a copy with its blobs. Its original has all that it had, so no version is lost.
pub(crate) fn remove_copy(transaction: &Transaction<'_>, number: i64) -> Result<()> {
    drop_snapshot(transaction, number)?;
    BlobStore::remove_unused(transaction)
}
