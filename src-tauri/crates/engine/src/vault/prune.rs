//! Taking snapshots and versions out of the vault. Which ones may go is decided in `retention`.

use std::collections::{BTreeSet, HashSet};

use rusqlite::params;
use serde_json::json;

use super::blobs::BlobStore;
use super::database::Vault;
use super::entries::{list_staying, stays, tidy_series};
use super::pruned::{note_content_going, note_going};
use super::reverted::mark_gaps;
use super::transaction::Transaction;
use crate::error::Result;
use crate::model::{AbsPath, Hash, Unavailability, VersionMark};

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

/// SQL for the blobs that are needed by anything but a working file's entry, once the snapshots whose numbers `going` selects have gone.
fn in_other_use(going: &str) -> String {
    let stays = stays();
    format!(
        "SELECT blob FROM captured_rows WHERE snapshot NOT IN {going}
         UNION SELECT blob FROM entries e WHERE path GLOB '.git/*' AND blob IS NOT NULL
               AND {stays}
         UNION SELECT blobs.id FROM restores JOIN steps ON restore = number
               JOIN blobs ON blobs.id IN (before_blob, after_blob) WHERE coalesce(pre_restore, 0) NOT IN {going}"
    )
}

/// The contents that stay in the vault whatever becomes of the working files, once these snapshots have gone.
pub(crate) fn contents_in_other_use(vault: &Vault, numbers: &[i64]) -> Result<HashSet<Hash>> {
    list_staying(vault, numbers)?;
    let sql = format!(
        "SELECT hash FROM blobs WHERE id IN ({})",
        in_other_use(GOING)
    );
    vault.run(|connection| {
        connection
            .prepare(&sql)?
            .query_map([as_json(numbers)], |row| row.get(0).map(Hash::from_bytes))?
            .collect()
    })
}

/// The room that is freed by removing these snapshots with their restores, and these contents from every other snapshot.
pub(crate) fn bytes_freed_by_removing(
    vault: &Vault,
    numbers: &[i64],
    contents: &[Hash],
) -> Result<u64> {
    list_staying(vault, numbers)?;
    let (going, stays) = ("(SELECT value FROM json_each(?1, '$[0]'))", stays());
    let staying = format!(
        "SELECT blob FROM entries e WHERE blob IS NOT NULL
             AND blob NOT IN (SELECT blobs.id FROM json_each(?1, '$[1]') given CROSS JOIN blobs ON hash = unhex(given.value))
             AND {stays}
         UNION {}",
        in_other_use(going)
    );
    let contents = Vec::from_iter(contents.iter().map(Hash::to_string));
    BlobStore::of(vault).size_except(&staying, &json!([numbers, contents]).to_string())
}

/// Each project that has snapshots, with the room that it alone takes.
pub(crate) fn project_sizes(vault: &Vault) -> Result<Vec<(AbsPath, u64)>> {
    let projects = "SELECT id, path FROM projects WHERE id IN (SELECT project FROM snapshots)";
    let of_others = "SELECT blob FROM entries WHERE blob IS NOT NULL
                         AND series IN (SELECT series FROM snapshots WHERE project != CAST(?1 AS INTEGER))";
    let measure = |(id, path): (i64, AbsPath)| {
        let size = BlobStore::of(vault).size_except(of_others, &id.to_string())?;
        Ok((path, size))
    };
    vault.rows(projects)?.into_iter().map(measure).collect()
}

/// Deletes the snapshots, takes the contents out of those that stay, and frees the blobs.
pub(crate) fn remove_old(
    transaction: &Transaction<'_>,
    numbers: &[i64],
    contents: &[Hash],
) -> Result<()> {
    if !numbers.is_empty() {
        remove_snapshots(transaction, numbers)?;
    }
    if !contents.is_empty() {
        remove_versions(transaction, contents)?;
    }
    BlobStore::remove_unused(transaction)
}

/// The entries stay, as unavailable, so that no snapshot seems to say that the file was not there.
fn remove_versions(transaction: &Transaction<'_>, contents: &[Hash]) -> Result<()> {
    let blob = "(SELECT id FROM blobs WHERE hash = ?1)";
    // A checkpoint that finds the project's fingerprint unchanged would take the entry over as it is.
    let unsettle = format!(
        "UPDATE snapshots SET fingerprint = NULL
         WHERE fingerprint IS NOT NULL AND series IN (SELECT series FROM entries WHERE blob = {blob} AND +until IS NULL)"
    );
    let blank = format!(
        "UPDATE entries SET kind = 'unavailable', mode = NULL, blob = NULL, stat = NULL, reason = ?2,
                            claimed_size = (SELECT size FROM blobs WHERE hash = ?1)
         WHERE blob = {blob}"
    );
    for hash in contents {
        note_content_going(transaction, *hash)?;
        let reason = Unavailability::Pruned(VersionMark::of(Some(*hash)));
        transaction.run(|connection| {
            connection
                .prepare_cached(&unsettle)?
                .execute([hash.as_bytes()])?;
            connection
                .prepare_cached(&blank)?
                .execute(params![hash.as_bytes(), reason])
        })?;
    }
    transaction.run(|connection| connection.execute_batch("UPDATE erasures SET count = count + 1"))
}

/// The restores that the snapshots belong to go too, and can no longer be undone.
fn remove_snapshots(transaction: &Transaction<'_>, numbers: &[i64]) -> Result<()> {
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
    transaction.run(|connection| connection.execute(unused, []).map(drop))
}

/// Deletes a copy with its blobs. Its original has all that it had, so no version is lost.
pub(crate) fn remove_copy(transaction: &Transaction<'_>, number: i64) -> Result<()> {
    drop_snapshot(transaction, number)?;
    BlobStore::remove_unused(transaction)
}
