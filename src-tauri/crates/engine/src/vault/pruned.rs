//! The versions that pruning has taken. Only when each was on disk is kept, and enough to know another copy of it by.

use jiff::{SignedDuration, Timestamp};
use rusqlite::params;

use super::database::Vault;
use super::entries::{IS_HELD, list_staying, stays};
use super::rows::{entry_path, project_id, readable};
use super::transaction::Transaction;
use crate::error::Result;
use crate::model::{AbsPath, Hash, Json, Millis, Unavailability, VersionMark};

/// Of each file's pruned versions, this many of the newest are always told apart.
const NEWEST_TOLD_APART: usize = 20;

#[derive(Clone)]
pub(crate) struct PrunedVersion {
    pub path: AbsPath,
    /// When it was recorded.
    pub time: Timestamp,
    /// When the path had come to hold it, where the store said.
    pub modified: Option<Timestamp>,
    /// `None` if the file was missing.
    pub mark: Option<VersionMark>,
    /// Set if it stands for many versions, of which the last was recorded then.
    pub until: Option<Timestamp>,
}

pub(crate) fn note_pruned(transaction: &Transaction<'_>, versions: &[PrunedVersion]) -> Result<()> {
    transaction.run(|connection| {
        let mut insert = connection
            .prepare_cached("INSERT OR IGNORE INTO pruned VALUES (?1, ?2, ?3, ?4, ?5)")?;
        for PrunedVersion {
            path,
            time,
            modified,
            mark,
            until,
        } in versions
        {
            insert.execute(params![
                path,
                time.as_millisecond(),
                Millis::of(*modified),
                mark.map(|mark| mark.0),
                Millis::of(*until)
            ])?;
        }
        Ok(())
    })
}

/// Notes what only these snapshots of the vault record. Call it before deleting them.
pub(super) fn note_going(transaction: &Transaction<'_>, numbers: &[i64]) -> Result<()> {
    list_staying(transaction, numbers)?;
    let stays = stays();
    // First the versions that go, or lose their first sighting; a series' first snapshot saw no change, so its files
    // count only once they go. Then the deletions, and then what restores wrote. A file that was missing just before a
    // write did not stay missing.
    let sql = format!(
        "WITH going AS (SELECT value FROM json_each(?1))
         SELECT p.path, e.path, max(first.time, coalesce(touched, 0)), modified, hash,
                kind = 'absent' AND touched IS NULL, FALSE, reason
         FROM entries e LEFT JOIN blobs ON blobs.id = blob
         CROSS JOIN snapshots first ON first.number = (SELECT min(number) FROM snapshots s WHERE {IS_HELD})
         CROSS JOIN projects p ON p.id = first.project
         WHERE e.series IN (SELECT series FROM snapshots WHERE number IN going)
           AND ((since IN going AND since != e.series)
                OR NOT {stays})
         UNION ALL SELECT p.path, e.path, s.time, NULL, NULL, TRUE, FALSE, NULL
         FROM snapshots s CROSS JOIN entries e ON e.until = s.number CROSS JOIN projects p ON p.id = s.project
         WHERE s.number IN going AND whole
           AND NOT EXISTS (SELECT 1 FROM entries next WHERE (next.series, next.path, next.since) = (e.series, e.path, e.until))
         UNION ALL SELECT p.path, steps.path, time, NULL, hash, after_kind IN ('absent', 'folder'), TRUE, NULL
         FROM restores CROSS JOIN steps ON restore = number CROSS JOIN projects p ON p.id = anchor
         LEFT JOIN blobs ON blobs.id = after_blob
         WHERE pre_restore IN going AND finished AND coalesce(before_blob, after_blob) IS NOT NULL"
    );
    let mut versions = transaction.run(|connection| {
        readable(connection.prepare(&sql)?.query([Json(numbers)])?, |row| {
            let Millis(time) = row.get(2)?;
            let hash = row.get::<_, Option<[u8; 32]>>(4)?.map(Hash::from_bytes);
            let is_missing: bool = row.get(5)?;
            // A restore wrote just after its snapshot was taken.
            let delay = SignedDuration::from_millis(row.get(6)?);
            let reason: Option<Unavailability> = row.get(7)?;
            let mark = reason.and_then(|reason| reason.mark());
            Ok(PrunedVersion {
                path: entry_path(&row.get(0)?, row.get(1)?),
                time: time.checked_add(delay).unwrap_or(time),
                modified: Millis::optional(row, 3)?,
                mark: (!is_missing).then(|| mark.unwrap_or(VersionMark::of(hash))),
                until: None,
            })
        })
    })?;
    versions.retain(|version| !version.path.ancestors().any(|part| part.name() == ".git"));
    note_pruned(transaction, &versions)
}

/// Notes each entry that has this content. Call it before taking that out of them.
pub(super) fn note_content_going(transaction: &Transaction<'_>, hash: Hash) -> Result<()> {
    let sql = format!(
        "SELECT p.path, e.path, max(first.time, coalesce(touched, 0)), modified FROM entries e
         CROSS JOIN snapshots first ON first.number = (SELECT min(number) FROM snapshots s WHERE {IS_HELD})
         CROSS JOIN projects p ON p.id = first.project WHERE blob = (SELECT id FROM blobs WHERE hash = ?1)"
    );
    let versions = transaction.run(|connection| {
        readable(
            connection.prepare_cached(&sql)?.query([hash.as_bytes()])?,
            |row| {
                Ok(PrunedVersion {
                    path: entry_path(&row.get(0)?, row.get(1)?),
                    time: row.get::<_, Millis>(2)?.0,
                    modified: Millis::optional(row, 3)?,
                    mark: Some(VersionMark::of(Some(hash))),
                    until: None,
                })
            },
        )
    })?;
    note_pruned(transaction, &versions)
}

/// Makes one row of each file's versions from before `time`, except for its newest.
pub(crate) fn merge_pruned(transaction: &Transaction<'_>, time: Timestamp) -> Result<()> {
    let spans = transaction.rows::<(AbsPath, i64, i64)>(&format!(
        "SELECT path, min(time), max(coalesce(until, time))
         FROM (SELECT *, row_number() OVER (PARTITION BY path ORDER BY time DESC) AS age FROM pruned)
         WHERE age > {NEWEST_TOLD_APART} AND time < {} GROUP BY path HAVING count(*) > 1",
        time.as_millisecond()
    ))?;
    let merge = [
        "DELETE FROM pruned WHERE path = ?1 AND time > ?2 AND time <= ?3",
        "UPDATE pruned SET mark = 0, until = ?3 WHERE path = ?1 AND time = ?2",
    ];
    transaction.run(|connection| {
        for (path, first, last) in &spans {
            for sql in merge {
                connection
                    .prepare_cached(sql)?
                    .execute(params![path, first, last])?;
            }
        }
        Ok(())
    })
}

/// The files whose pruned versions are all from before `time`.
pub(crate) fn paths_pruned_before(vault: &Vault, time: Timestamp) -> Result<Vec<AbsPath>> {
    let paths = vault.readable_rows::<(AbsPath,)>(&format!(
        "SELECT path FROM pruned GROUP BY path HAVING max(coalesce(until, time)) < {}",
        time.as_millisecond()
    ))?;
    Ok(paths.into_iter().map(|(path,)| path).collect())
}

pub(crate) fn drop_pruned(transaction: &Transaction<'_>, paths: &[AbsPath]) -> Result<()> {
    let sql = "DELETE FROM pruned WHERE path IN (SELECT value FROM json_each(?1))";
    transaction.run(|connection| connection.execute(sql, [Json(paths)]).map(drop))
}

/// Notes that the cap has taken, at `time`, something of this project that was on disk until `until`.
pub(crate) fn note_cap_cut(
    transaction: &Transaction<'_>,
    project: &AbsPath,
    time: Timestamp,
    until: Timestamp,
) -> Result<()> {
    let sql = "INSERT INTO cap_cuts VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET time = ?2, until = max(until, ?3)";
    transaction.run(|connection| {
        let [time, until] = [time, until].map(Timestamp::as_millisecond);
        let project = project_id(connection, project)?;
        connection.execute(sql, [project, time, until]).map(drop)
    })
}

/// Each project that the cap has taken from, with the last `time` and the latest `until` of [`note_cap_cut`].
pub(crate) fn cap_cuts(vault: &Vault) -> Result<Vec<(AbsPath, Millis, Millis)>> {
    vault.readable_rows(
        "SELECT path, time, until FROM cap_cuts JOIN projects ON id = project ORDER BY path",
    )
}

/// SQL for the rows at the path `?1`, or beneath it: `?2` is that path with a separator at its end.
const WITHIN: &str = "path = ?1 OR (path > ?2 AND path < ?2 || char(1114111))";

/// At or beneath `place`. Each file's are in the order of time.
pub(crate) fn pruned_within(vault: &Vault, place: &AbsPath) -> Result<Vec<PrunedVersion>> {
    let sql = format!(
        "SELECT path, time, modified, mark, until FROM pruned WHERE {WITHIN} ORDER BY time"
    );
    vault.run(|connection| {
        let mut statement = connection.prepare_cached(&sql)?;
        readable(statement.query(params![place, place.as_prefix()])?, |row| {
            Ok(PrunedVersion {
                path: row.get(0)?,
                time: row.get::<_, Millis>(1)?.0,
                modified: Millis::optional(row, 2)?,
                mark: row.get::<_, Option<i64>>(3)?.map(VersionMark),
                until: Millis::optional(row, 4)?,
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
