//! The `snapshots` table: one row for each snapshot, without its files.

use jiff::{SignedDuration, Timestamp};
use rusqlite::{Connection, OptionalExtension, Params, Row, params};
use serde::{Deserialize, Serialize};

use super::database::Vault;
use super::rows::{project_id, readable};
use super::transaction::Transaction;
use crate::error::Result;
use crate::model::{
    AbsPath, Coverage, Digest, HookRecord, Json, Millis, Snapshot, Trigger, VAULT_KIND,
};

/// A hook's title is stored with this in the place of its label, so that a long command takes its room only once.
const LABEL_HERE: &str = "\u{fffc}";

/// A clock that goes back further than this was wrong before, and must not date all that follows.
const LARGEST_CLOCK_CORRECTION: SignedDuration = SignedDuration::from_hours(2);

/// A snapshot that Backtrail took, or a copy of another store's, which keeps that store's ids.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct SnapshotRow {
    /// 0 until the row has been added.
    pub number: i64,
    pub series: i64,
    pub snapshot: Snapshot,
    pub coverage: Coverage,
    pub is_trusted: bool,
    pub copied: Option<Timestamp>,
    /// `None` unless an agent's hook took it, and for what the hooks of format 3 took.
    pub hook: Option<HookRecord>,
}

impl SnapshotRow {
    pub fn own(
        id: String,
        project: &AbsPath,
        time: Timestamp,
        title: String,
        trigger: Trigger,
    ) -> Self {
        let snapshot = Snapshot {
            title,
            agent: Some("backtrail".into()),
            tool: Some(trigger.name().into()),
            ..Snapshot::new(id, VAULT_KIND, String::new(), project.clone(), time)
        };
        Self {
            number: 0,
            series: 0,
            snapshot,
            coverage: Coverage::Files,
            is_trusted: true,
            copied: None,
            hook: None,
        }
    }

    /// As [`Vault::time_for_next`], for the snapshot that follows this one.
    pub fn time_for_next(&self, now: Timestamp) -> Timestamp {
        time_after(self.snapshot.time, now)
    }

    /// The id of a copy's row. The original's id is not unique: a duplicated project has the same ids as its source.
    pub(super) fn id_of_copy(id: &str, project: &AbsPath) -> String {
        Digest::new("copy", id).add(project.as_str()).finish()
    }
}

fn time_after(last: Timestamp, now: Timestamp) -> Timestamp {
    if last.duration_since(now) <= LARGEST_CLOCK_CORRECTION {
        last.max(now)
    } else {
        now
    }
}

/// A snapshot's name within the vault.
pub(crate) fn key_of(number: i64) -> String {
    format!("saved-{number}")
}

pub(crate) fn number_of(key: &str) -> Option<i64> {
    key.strip_prefix("saved-")?.parse().ok()
}

fn row_from(row: &Row<'_>) -> rusqlite::Result<SnapshotRow> {
    let number = row.get(0)?;
    let mut snapshot = Snapshot {
        id: row.get(1)?,
        store: row
            .get::<_, Option<_>>(2)?
            .unwrap_or_else(|| VAULT_KIND.into()),
        native_id: row
            .get::<_, Option<_>>(3)?
            .unwrap_or_else(|| key_of(number)),
        project: row.get(4)?,
        time: row.get::<_, Millis>(5)?.0,
        label: row.get(6)?,
        title: row.get(7)?,
        agent: row.get(8)?,
        tool: row.get(9)?,
        session: row.get(10)?,
        before_edit: row.get(11)?,
        files: row.get(12)?,
        pinned: row.get(13)?,
        tags: row.get::<_, Json<_>>(14)?.0,
        prompt: row.get(15)?,
        note: row.get(16)?,
        unavailable: None,
    };
    // A damaged record must not hide the snapshot's files.
    let hook = row.get(21).ok().map(|Json(hook)| hook);
    if let Some(label) = &snapshot.label {
        snapshot.title = snapshot
            .title
            .replacen(LABEL_HERE, label, usize::from(hook.is_some()));
    }
    let series = row.get(17)?;
    // If the shared coverage is damaged, its snapshots still have their files, and claim nothing about any other.
    let own_coverage = row.get(18)?;
    let coverage = row.get(22).unwrap_or(own_coverage);
    let is_trusted = row.get(19)?;
    Ok(SnapshotRow {
        number,
        series,
        snapshot,
        coverage,
        is_trusted,
        copied: Millis::optional(row, 20)?,
        hook,
    })
}

impl Vault {
    pub(super) fn select(&self, ending: &str, parameters: impl Params) -> Result<Vec<SnapshotRow>> {
        let sql = format!(
            "SELECT number, coalesce(origin, s.id), store, native_id, p.path, time, label, title, agent, nullif(tool, ''),
                    session, before_edit, files, pinned, tags, prompt, note, series, coverage, trusted, copied,
                    hook, (SELECT json FROM coverages c WHERE c.id = shared_coverage)
             FROM snapshots s JOIN projects p ON p.id = s.project {ending}"
        );
        self.run(|connection| {
            readable(
                connection.prepare_cached(&sql)?.query(parameters)?,
                row_from,
            )
        })
    }

    /// Whether something that was erased may still linger in the file's free space.
    pub fn needs_wiping(&self) -> bool {
        self.unwiped_erasure()
            .is_ok_and(|erasure| erasure.is_some())
    }

    /// The count of [`Self::erasures`], if the file has not been rewritten since the last of them.
    pub(super) fn unwiped_erasure(&self) -> Result<Option<i64>> {
        let pending = self
            .rows::<(i64,)>("SELECT count FROM erasures WHERE is_pending")?
            .pop();
        Ok(pending.map(|(count,)| count))
    }

    /// A counter that rises whenever existing entries or labels are altered, so that the index reads them again.
    pub fn erasures(&self) -> Result<i64> {
        self.run(|connection| {
            connection.query_row("SELECT count FROM erasures", [], |row| row.get(0))
        })
    }

    /// Oldest first.
    pub fn snapshots(&self) -> Result<Vec<SnapshotRow>> {
        self.select("ORDER BY number", [])
    }

    /// Oldest first.
    pub fn snapshots_after(&self, number: i64) -> Result<Vec<SnapshotRow>> {
        self.select("WHERE number > ?1 ORDER BY number", [number])
    }

    /// Counts damaged rows too, which the lists of snapshots leave out.
    pub fn count_after(&self, number: i64) -> Result<usize> {
        let sql = "SELECT count(*) FROM snapshots WHERE number > ?1";
        self.run(|connection| connection.query_row(sql, [number], |row| row.get(0)))
    }

    /// A text that changes if any snapshot up to this number is removed, pinned, unpinned or altered.
    pub fn mark_up_to(&self, number: i64) -> Result<String> {
        let sql = "SELECT json_array((SELECT count(*) FROM snapshots) - (SELECT count(*) FROM snapshots WHERE number > ?1),
                                     (SELECT id FROM snapshots WHERE number <= ?1 ORDER BY number DESC LIMIT 1),
                                     (SELECT group_concat(number) FROM snapshots WHERE pinned AND +number <= ?1),
                                     (SELECT count FROM erasures))";
        self.run(|connection| connection.query_row(sql, [number], |row| row.get(0)))
    }

    pub fn previous_in_series(&self, row: &SnapshotRow) -> Result<Option<SnapshotRow>> {
        let ending = "WHERE series = ?1 AND number < ?2 ORDER BY number DESC LIMIT 1";
        Ok(self.select(ending, [row.series, row.number])?.pop())
    }

    pub fn snapshot(&self, number: i64) -> Result<Option<SnapshotRow>> {
        Ok(self.select("WHERE number = ?1", [number])?.pop())
    }

    pub fn has_snapshot(&self, id: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM snapshots WHERE id = ?1";
        self.run(|connection| connection.prepare_cached(sql)?.exists([id]))
    }

    /// The newest checkpoint of the whole project.
    pub fn last_checkpoint(&self, project: &AbsPath) -> Result<Option<SnapshotRow>> {
        Ok(self
            .select(
                "WHERE whole AND p.path = ?1 ORDER BY number DESC LIMIT 1",
                [project],
            )?
            .pop())
    }

    pub(super) fn is_last_of_series(&self, row: &SnapshotRow) -> Result<bool> {
        let sql = "SELECT 1 FROM snapshots WHERE series = ?1 AND number > ?2";
        self.run(|connection| {
            Ok(!connection
                .prepare_cached(sql)?
                .exists([row.series, row.number])?)
        })
    }

    /// Whether the project had this fingerprint when `row` was taken, and `row` can still be built on.
    pub fn has_fingerprint(&self, row: &SnapshotRow, fingerprint: [u8; 32]) -> Result<bool> {
        let sql = "SELECT 1 FROM snapshots WHERE number = ?1 AND fingerprint = ?2";
        Ok(self.run(|connection| {
            connection
                .prepare_cached(sql)?
                .exists(params![row.number, fingerprint])
        })? && self.is_last_of_series(row)?)
    }

    /// The time to give a snapshot that is taken `now`. If the clock has been set back a little, it is the last snapshot's,
    /// so that what happened later is never listed as earlier.
    pub fn time_for_next(&self, now: Timestamp) -> Result<Timestamp> {
        let sql = "SELECT time FROM snapshots WHERE copied IS NULL AND (hook IS NOT NULL OR tool != 'edit') ORDER BY number DESC LIMIT 1";
        let last = self
            .readable_rows::<(Millis,)>(sql)?
            .pop()
            .map(|(Millis(time),)| time);
        Ok(last.map_or(now, |last| time_after(last, now)))
    }

    /// The highest snapshot number so far. Numbers are never reused, even after pruning.
    pub fn last_number(&self) -> Result<i64> {
        Ok(self
            .rows::<(i64,)>("SELECT seq FROM sqlite_sequence WHERE name = 'snapshots'")?
            .pop()
            .map_or(0, |(number,)| number))
    }
}

/// The id of a checkpoint's row in `coverages`, which is added if it is new. `None` for any other coverage.
fn share_coverage(connection: &Connection, coverage: &Coverage) -> rusqlite::Result<Option<i64>> {
    let Coverage::Checkpoint { .. } = coverage else {
        return Ok(None);
    };
    // Checkpoints mostly repeat a recent one. If an older one is missed, it is merely stored twice.
    let find = "SELECT id FROM (SELECT id, json FROM coverages ORDER BY id DESC LIMIT 100) WHERE json = ?1";
    let known = connection
        .prepare_cached(find)?
        .query_row([coverage], |row| row.get(0))
        .optional()?;
    match known {
        Some(id) => Ok(Some(id)),
        None => connection
            .prepare_cached("INSERT INTO coverages (json) VALUES (?1)")?
            .insert([coverage])
            .map(Some),
    }
}

impl Transaction<'_> {
    /// Sets the row's number and series. With no `base` it starts a new series. A base must be the last of its series.
    pub(super) fn insert_snapshot(
        &self,
        row: &mut SnapshotRow,
        base: Option<&SnapshotRow>,
    ) -> Result<()> {
        let snapshot = &row.snapshot;
        let is_copy = row.copied.is_some();
        let copy_id = is_copy.then(|| SnapshotRow::id_of_copy(&snapshot.id, &snapshot.project));
        let sql = "INSERT INTO snapshots (id, project, time, title, tool, pinned, label, tags, agent, session, prompt,
                                          before_edit, note, files, coverage, trusted, origin, store, native_id, copied, whole,
                                          shared_coverage, hook)
                   VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
        let of_copy = |text| is_copy.then_some(text);
        let title = match snapshot.label.as_ref().filter(|_| row.hook.is_some()) {
            Some(label) => snapshot.title.replacen(label, LABEL_HERE, 1),
            None => snapshot.title.clone(),
        };
        let (number, series) = self.run(|connection| {
            let shared = share_coverage(connection, &row.coverage)?;
            let number = connection.prepare_cached(sql)?.insert(params![
                copy_id.as_ref().unwrap_or(&snapshot.id),
                project_id(connection, &snapshot.project)?,
                snapshot.time.as_millisecond(),
                title,
                snapshot.tool.as_deref().unwrap_or_default(),
                snapshot.pinned,
                snapshot.label,
                Json(&snapshot.tags),
                snapshot.agent,
                snapshot.session,
                snapshot.prompt,
                snapshot.before_edit,
                snapshot.note,
                snapshot.files,
                if shared.is_some() {
                    &Coverage::Files
                } else {
                    &row.coverage
                },
                row.is_trusted,
                of_copy(&snapshot.id),
                of_copy(&snapshot.store),
                of_copy(&snapshot.native_id),
                Millis::of(row.copied),
                row.coverage.is_whole_checkpoint(),
                shared,
                row.hook.as_ref().map(Json),
            ])?;
            let series = base.map_or(number, |base| base.series);
            connection
                .prepare_cached("UPDATE snapshots SET series = ?2 WHERE number = ?1")?
                .execute([number, series])?;
            Ok((number, series))
        })?;
        row.number = number;
        row.series = series;
        if !is_copy {
            row.snapshot.native_id = key_of(number);
        }
        Ok(())
    }

    pub fn set_pinned(&self, number: i64, pinned: bool) -> Result<()> {
        let sql = "UPDATE snapshots SET pinned = ?2 WHERE number = ?1";
        self.run(|connection| connection.execute(sql, params![number, pinned]).map(drop))
    }

    pub fn set_fingerprint(&self, row: &SnapshotRow, fingerprint: [u8; 32]) -> Result<()> {
        let sql = "UPDATE snapshots SET fingerprint = ?2 WHERE number = ?1";
        self.run(|connection| {
            connection
                .execute(sql, params![row.number, fingerprint])
                .map(drop)
        })
    }

    /// Adds a snapshot with exactly the files of `base`, which must be the last of its series.
    pub fn add_twin(&self, row: &mut SnapshotRow, base: &SnapshotRow) -> Result<()> {
        row.snapshot.files = base.snapshot.files;
        // Only the last of a series has a use for its fingerprint.
        let sql = "UPDATE snapshots SET fingerprint = NULL WHERE number = ?1";
        self.run(|connection| connection.execute(sql, [base.number]))?;
        self.insert_snapshot(row, Some(base))
    }
}
