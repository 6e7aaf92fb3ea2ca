//! The versions that pruning has taken. Only when each was on disk is kept, and enough to know another copy of it by.

use jiff::{SignedDuration, Timestamp};
use rusqlite::params;

use super::database::Vault;
use super::entries::IS_HELD;
use super::rows::{entry_path, readable};
use super::transaction::Transaction;
use crate::error::Result;
use crate::model::{AbsPath, Hash, Json, Millis};

/// The mark of a content whose hash is not known. No copy has it.
const UNKNOWN: i64 = 0;

pub(crate) struct PrunedVersion {
    pub path: AbsPath,
    /// When it was recorded.
    pub time: Timestamp,
    /// When the path had come to hold it, where the store said.
    pub modified: Option<Timestamp>,
    /// `None` if the file was missing.
    pub mark: Option<i64>,
}

impl PrunedVersion {
    pub fn mark_of(hash: Option<Hash>) -> i64 {
        hash.map_or(UNKNOWN, |hash| {
            i64::from_le_bytes(std::array::from_fn(|place| hash.as_bytes()[place]))
        })
    }
}

pub(crate) fn note_pruned(transaction: &Transaction<'_>, versions: &[PrunedVersion]) -> Result<()> {
    transaction.run(|connection| {
        let mut insert =
            connection.prepare_cached("INSERT OR IGNORE INTO pruned VALUES (?1, ?2, ?3, ?4)")?;
        for PrunedVersion {
            path,
            time,
            modified,
            mark,
        } in versions
        {
            insert.execute(params![
                path,
                time.as_millisecond(),
                Millis::of(*modified),
                mark
            ])?;
        }
        Ok(())
    })
}

/// Notes what only these snapshots of the vault record. Call it before deleting them.
pub(super) fn note_going(transaction: &Transaction<'_>, numbers: &[i64]) -> Result<()> {
    // First the versions that go, or lose their first sighting; a series' first snapshot saw no change, so its files
    // count only once they go. Then the deletions, and then what restores wrote. A file that was missing just before a
    // write did not stay missing.
    let sql = format!(
        "WITH going AS (SELECT value FROM json_each(?1))
         SELECT p.path, e.path, max(first.time, coalesce(touched, 0)), modified, hash,
                kind = 'absent' AND touched IS NULL, FALSE
         FROM entries e LEFT JOIN blobs ON blobs.id = blob
         CROSS JOIN snapshots first ON first.number = (SELECT min(number) FROM snapshots s WHERE {IS_HELD})
         CROSS JOIN projects p ON p.id = first.project
         WHERE e.series IN (SELECT series FROM snapshots WHERE number IN going)
           AND ((since IN going AND since != e.series)
                OR NOT EXISTS (SELECT 1 FROM snapshots s WHERE {IS_HELD} AND +s.number NOT IN going))
         UNION ALL SELECT p.path, e.path, s.time, NULL, NULL, TRUE, FALSE
         FROM snapshots s CROSS JOIN entries e ON e.until = s.number CROSS JOIN projects p ON p.id = s.project
         WHERE s.number IN going AND whole
           AND NOT EXISTS (SELECT 1 FROM entries next WHERE (next.series, next.path, next.since) = (e.series, e.path, e.until))
         UNION ALL SELECT p.path, steps.path, time, NULL, hash, after_kind IN ('absent', 'folder'), TRUE
         FROM restores CROSS JOIN steps ON restore = number CROSS JOIN projects p ON p.id = anchor
         LEFT JOIN blobs ON blobs.id = after_blob
         WHERE pre_restore IN going AND finished AND coalesce(before_blob, after_blob) IS NOT NULL"
    );
    let versions = transaction.run(|connection| {
        readable(connection.prepare(&sql)?.query([Json(numbers)])?, |row| {
            let Millis(time) = row.get(2)?;
            let hash = row.get::<_, Option<[u8; 32]>>(4)?.map(Hash::from_bytes);
            let is_missing: bool = row.get(5)?;
            // A restore wrote just after its snapshot was taken.
            let delay = SignedDuration::from_millis(row.get(6)?);
            Ok(PrunedVersion {
                path: entry_path(&row.get(0)?, row.get(1)?),
                time: time.checked_add(delay).unwrap_or(time),
                modified: Millis::optional(row, 3)?,
                mark: (!is_missing).then(|| PrunedVersion::mark_of(hash)),
            })
        })
    })?;
    note_pruned(transaction, &versions)
}

/// SQL for the rows at the path `?1`, or beneath it: `?2` is that path with a separator at its end.
const WITHIN: &str = "path = ?1 OR (path > ?2 AND path < ?2 || char(1114111))";

/// At or beneath `place`. Each file's are in the order of time.
pub(crate) fn pruned_within(vault: &Vault, place: &AbsPath) -> Result<Vec<PrunedVersion>> {
    let sql = format!("SELECT path, time, modified, mark FROM pruned WHERE {WITHIN} ORDER BY time");
    vault.run(|connection| {
        let mut statement = connection.prepare_cached(&sql)?;
        readable(statement.query(params![place, place.as_prefix()])?, |row| {
            Ok(PrunedVersion {
                path: row.get(0)?,
                time: row.get::<_, Millis>(1)?.0,
                modified: Millis::optional(row, 2)?,
                mark: row.get(3)?,
            })
        })
    })
}

pub(super) fn move_pruned(
    transaction: &Transaction<'_>,
    from: &AbsPath,
    to: &AbsPath,
) -> Result<()> {
    let sql = format!(
        "UPDATE OR IGNORE pruned SET path = ?3 || substr(path, length(?1) + 1) WHERE {WITHIN}"
    );
    transaction.run(|connection| {
        connection
            .execute(&sql, params![from, from.as_prefix(), to])
            .map(drop)
    })
}
