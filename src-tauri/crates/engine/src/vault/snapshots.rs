//! Snapshots' own rows.

use jiff::Timestamp;
use rusqlite::{Params, Row, params};

use super::{Vault, project_id};
use crate::error::Result;
use crate::model::{AbsPath, Coverage, Json, Millis, Snapshot, SnapshotId};

pub(crate) const KIND: &str = "vault";
/// The action of a checkpoint that someone asked for, which automatic pruning spares.
pub(crate) const MANUAL: &str = "checkpoint";

/// One of our own, or a copy under the ids of the store that took it.
#[derive(Clone)]
pub(crate) struct SnapshotRow {
    /// 0 until it has been added.
    pub number: i64,
    pub series: i64,
    pub snapshot: Snapshot,
    pub coverage: Coverage,
    pub is_trusted: bool,
    pub copied: Option<Timestamp>,
}

impl SnapshotRow {
    pub fn own(id: String, project: &AbsPath, time: Timestamp, title: String, tool: &str) -> Self {
        let snapshot = Snapshot {
            title,
            agent: Some("backtrail".into()),
            tool: Some(tool.into()),
            ..Snapshot::new(id, KIND, String::new(), project.clone(), time)
        };
        Self { number: 0, series: 0, snapshot, coverage: Coverage::Files, is_trusted: true, copied: None }
    }

    /// The id of a copy's row. Two copies of a project have equal ids of their own.
    pub(super) fn id_of_copy(id: &str, project: &AbsPath) -> String {
        SnapshotId::new("copy", id).add(project.as_str()).finish()
    }

    /// Since when the vault has had it.
    pub fn kept_since(&self) -> Timestamp {
        self.copied.unwrap_or(self.snapshot.time)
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
    let snapshot = Snapshot {
        id: row.get(1)?,
        store: row.get::<_, Option<_>>(2)?.unwrap_or_else(|| KIND.into()),
        native_id: row.get::<_, Option<_>>(3)?.unwrap_or_else(|| key_of(number)),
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
    let (series, coverage, is_trusted) = (row.get(17)?, row.get(18)?, row.get(19)?);
    Ok(SnapshotRow { number, series, snapshot, coverage, is_trusted, copied: Millis::optional(row, 20)? })
}

impl Vault {
    /// Sets the row's number and series. With no `base` it starts a series; a base must be the last of its own.
    pub(super) fn insert_snapshot(&self, row: &mut SnapshotRow, base: Option<&SnapshotRow>) -> Result<()> {
        let (snapshot, is_copy) = (&row.snapshot, row.copied.is_some());
        let copy_id = is_copy.then(|| SnapshotRow::id_of_copy(&snapshot.id, &snapshot.project));
        let sql = "INSERT INTO snapshots (id, project, time, title, tool, pinned, label, tags, agent, session, prompt,
                                          before_edit, note, files, coverage, trusted, origin, store, native_id, copied, whole)
                   VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
        let of_copy = |text| is_copy.then_some(text);
        let (number, series) = self.run(|connection| {
            let number = connection.prepare_cached(sql)?.insert(params![
                copy_id.as_ref().unwrap_or(&snapshot.id),
                project_id(connection, &snapshot.project)?,
                snapshot.time.as_millisecond(),
                snapshot.title,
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
                row.coverage,
                row.is_trusted,
                of_copy(&snapshot.id),
                of_copy(&snapshot.store),
                of_copy(&snapshot.native_id),
                Millis::of(row.copied),
                row.coverage.is_whole_checkpoint(),
            ])?;
            let series = base.map_or(number, |base| base.series);
            connection
                .prepare_cached("UPDATE snapshots SET series = ?2 WHERE number = ?1")?
                .execute([number, series])?;
            Ok((number, series))
        })?;
        (row.number, row.series) = (number, series);
        if !is_copy {
            row.snapshot.native_id = key_of(number);
        }
        Ok(())
    }

    pub fn set_pinned(&self, number: i64, pinned: bool) -> Result<()> {
        let sql = "UPDATE snapshots SET pinned = ?2 WHERE number = ?1";
        self.run(|connection| connection.execute(sql, params![number, pinned]).map(drop))
    }

    pub(super) fn select(&self, ending: &str, parameters: impl Params) -> Result<Vec<SnapshotRow>> {
        let sql = format!(
            "SELECT number, coalesce(origin, s.id), store, native_id, p.path, time, label, title, agent, nullif(tool, ''),
                    session, before_edit, files, pinned, tags, prompt, note, series, coverage, trusted, copied
             FROM snapshots s JOIN projects p ON p.id = s.project {ending}"
        );
        self.run(|connection| connection.prepare_cached(&sql)?.query_map(parameters, row_from)?.collect())
    }

    /// Oldest first.
    pub fn snapshots(&self) -> Result<Vec<SnapshotRow>> {
        self.select("ORDER BY number", [])
    }

    pub fn snapshot(&self, number: i64) -> Result<Option<SnapshotRow>> {
        Ok(self.select("WHERE number = ?1", [number])?.pop())
    }

    /// The newest checkpoint of the whole project.
    pub fn last_checkpoint(&self, project: &AbsPath) -> Result<Option<SnapshotRow>> {
        Ok(self.select("WHERE whole AND p.path = ?1 ORDER BY number DESC LIMIT 1", [project])?.pop())
    }

    pub fn has_fingerprint(&self, row: &SnapshotRow, fingerprint: [u8; 32]) -> Result<bool> {
        let sql = "SELECT 1 FROM snapshots WHERE number = ?1 AND fingerprint = ?2";
        Ok(self.run(|connection| connection.prepare_cached(sql)?.exists(params![row.number, fingerprint]))?
            && self.is_last_of_series(row)?)
    }

    pub fn set_fingerprint(&self, row: &SnapshotRow, fingerprint: [u8; 32]) -> Result<()> {
        let sql = "UPDATE snapshots SET fingerprint = ?2 WHERE number = ?1";
        self.run(|connection| connection.execute(sql, params![row.number, fingerprint]).map(drop))
    }

    /// One that holds just what `base` does, which must be the last of its series.
    pub fn add_twin(&self, row: &mut SnapshotRow, base: &SnapshotRow) -> Result<()> {
        row.snapshot.files = base.snapshot.files;
        self.insert_snapshot(row, Some(base))
    }

    /// Does nothing unless the last checkpoint was for a command, and no snapshot of the file has been taken since.
    pub fn mark_untouched(&self, project: &AbsPath, path: &AbsPath) -> Result<()> {
        let Some(last) = self.last_checkpoint(project)?.filter(|last| last.snapshot.before_edit) else { return Ok(()) };
        let sql = "INSERT OR IGNORE INTO untouched SELECT ?1, ?2 WHERE NOT EXISTS
                       (SELECT 1 FROM entries e JOIN snapshots ON number = since WHERE e.path = ?2 AND +since > ?1
                        AND copied IS NULL AND project = (SELECT id FROM projects WHERE path = ?3))";
        self.run(|connection| {
            connection.execute(sql, params![last.number, path.shown_from(project), project]).map(drop)
        })
    }

    /// The checkpoint now stands for another command too, which may touch anything.
    pub fn clear_untouched(&self, checkpoint: &SnapshotRow) -> Result<()> {
        self.run(|connection| {
            connection.execute("DELETE FROM untouched WHERE snapshot = ?1", [checkpoint.number]).map(drop)
        })
    }

    pub fn untouched_after(&self, snapshot: &Snapshot) -> Result<Vec<AbsPath>> {
        let sql = "SELECT path FROM untouched JOIN snapshots ON number = snapshot WHERE id = ?1";
        let path = |row: &Row<'_>| Ok(super::entry_path(&snapshot.project, row.get(0)?));
        self.run(|connection| connection.prepare(sql)?.query_map([&snapshot.id], path)?.collect())
    }

    /// It never repeats, even after pruning.
    pub fn last_number(&self) -> Result<i64> {
        Ok(self
            .rows::<(i64,)>("SELECT seq FROM sqlite_sequence WHERE name = 'snapshots'")?
            .pop()
            .map_or(0, |(number,)| number))
    }
}
