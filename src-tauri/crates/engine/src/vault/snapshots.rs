use jiff::Timestamp;
use rusqlite::{Row, params};

use super::{Vault, entry_path, project_id};
use crate::error::Result;
use crate::model::{AbsPath, Content, Coverage, Entry, Hash, Held, Json, Millis, Stored};

/// A snapshot's own row.
pub(crate) struct SnapshotRow {
    pub id: String,
    pub project: AbsPath,
    pub time: Timestamp,
    pub title: String,
    /// Empty for a copy whose store did not say.
    pub tool: String,
    pub pinned: bool,
    pub tags: Vec<String>,
    pub origin: Option<Origin>,
}

/// What another store said of a snapshot that was copied from it.
pub(crate) struct Origin {
    pub id: String,
    pub store: String,
    pub native_id: String,
    pub label: Option<String>,
    pub agent: Option<String>,
    pub session: Option<String>,
    pub before_edit: bool,
    pub prompt: Option<String>,
    pub note: bool,
    pub is_trusted: bool,
    pub coverage: Coverage,
    pub copied: Timestamp,
}

/// A snapshot's name within the vault.
pub(crate) fn key_of(number: i64) -> String {
    format!("saved-{number}")
}

pub(crate) fn number_of(key: &str) -> Option<i64> {
    key.strip_prefix("saved-")?.parse().ok()
}

/// An entry whose bytes are a blob of the vault's.
pub(crate) fn held_blob(content: Content, is_link: bool, mode: Option<u32>) -> Held {
    let Content { hash, size } = content;
    Held::Present(Stored { is_link, mode, size, locator: hash.to_string(), hash: Some(hash) })
}

fn origin_from(row: &Row<'_>) -> rusqlite::Result<Option<Origin>> {
    let Some(id) = row.get("origin")? else { return Ok(None) };
    Ok(Some(Origin {
        id,
        store: row.get("store")?,
        native_id: row.get("native_id")?,
        label: row.get("label")?,
        agent: row.get("agent")?,
        session: row.get("session")?,
        before_edit: row.get("before_edit")?,
        prompt: row.get("prompt")?,
        note: row.get("note")?,
        is_trusted: row.get("trusted")?,
        coverage: row.get("coverage")?,
        copied: row.get::<_, Millis>("copied")?.0,
    }))
}

impl Vault {
    /// The blobs must be in the vault already. Call within [`Vault::durably`].
    pub fn add_snapshot(&self, snapshot: &SnapshotRow, entries: &[Entry]) -> Result<()> {
        self.run(|connection| {
            let SnapshotRow { id, project, time, title, tool, pinned, tags, origin } = snapshot;
            connection.execute(
                "INSERT INTO snapshots (id, project, time, label, tool, pinned, tags) VALUES (?, ?, ?, ?, ?, ?, ?)",
                params![id, project_id(connection, project)?, time.as_millisecond(), title, tool, pinned, Json(tags)],
            )?;
            let number = connection.last_insert_rowid();
            if let Some(origin) = origin {
                let Origin { id, store, native_id, label, agent, session, before_edit, coverage, .. } = origin;
                let (copied, Origin { prompt, note, is_trusted, .. }) = (origin.copied.as_millisecond(), origin);
                connection.execute(
                    "INSERT INTO origins VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    params![
                        number,
                        id,
                        store,
                        native_id,
                        label,
                        agent,
                        session,
                        before_edit,
                        coverage,
                        copied,
                        prompt,
                        note,
                        is_trusted
                    ],
                )?;
            }
            let mut insert = connection.prepare(
                "INSERT INTO entries (snapshot, path, kind, mode, blob, reason, claimed_size, modified, touched)
                 VALUES (?1, ?2, ?3, ?4, (SELECT id FROM blobs WHERE hash = ?5), ?6, ?7, ?8, ?9)",
            )?;
            for Entry { path, held, modified, touched } in entries {
                let (kind, mode, hash, reason, size) = match held {
                    Held::Present(Stored { is_link, mode, hash, .. }) => {
                        (if *is_link { "link" } else { "file" }, *mode, hash.map(<[u8; 32]>::from), None, None)
                    }
                    Held::Absent => ("absent", None, None, None, None),
                    Held::Unavailable { reason, size } => ("unavailable", None, None, Some(reason), *size),
                };
                let (path, modified, touched) = (path.shown_from(project), Millis::of(*modified), Millis::of(*touched));
                insert.execute(params![number, path, kind, mode, hash, reason, size, modified, touched])?;
            }
            Ok(())
        })
    }

    /// Leaves its blobs, for the snapshot that takes its place. Call within [`Vault::durably`].
    pub fn forget_snapshot(&self, number: i64) -> Result<()> {
        self.run(|connection| connection.execute("DELETE FROM snapshots WHERE number = ?1", [number]).map(drop))
    }

    pub fn set_pinned(&self, number: i64, pinned: bool) -> Result<()> {
        let sql = "UPDATE snapshots SET pinned = ?2 WHERE number = ?1";
        self.run(|connection| connection.execute(sql, params![number, pinned]).map(drop))
    }

    /// Every snapshot with its number, oldest first.
    pub fn snapshots(&self) -> Result<Vec<(i64, SnapshotRow)>> {
        let sql = "SELECT number, s.id, p.path, time, s.label AS title, tool, pinned, tags, prompt, note, trusted,
                          o.id AS origin, store, native_id, o.label AS label, agent, session, before_edit, coverage, copied
                   FROM snapshots s JOIN projects p ON p.id = s.project LEFT JOIN origins o ON o.snapshot = number
                   ORDER BY number";
        self.run(|connection| {
            let mut statement = connection.prepare(sql)?;
            let rows = statement.query_map([], |row| {
                let (number, id, project, Millis(time), title, tool, pinned, Json(tags)) = row.try_into()?;
                Ok((number, SnapshotRow { id, project, time, title, tool, pinned, tags, origin: origin_from(row)? }))
            })?;
            rows.collect()
        })
    }

    pub fn entries(&self, snapshot: i64, project: &AbsPath) -> Result<Vec<Entry>> {
        let sql = "SELECT path, kind, mode, hash, size, reason, claimed_size, modified, touched
                   FROM entries LEFT JOIN blobs ON id = blob WHERE snapshot = ?1";
        let entry = |row: &Row<'_>| {
            let held = match row.get_ref(1)?.as_str()? {
                "absent" => Held::Absent,
                "unavailable" => Held::Unavailable { reason: row.get(5)?, size: row.get(6)? },
                kind => {
                    // A lost blob row gives a content that no blob has, which is reported when its bytes are asked for.
                    let hash = Hash::from_bytes(row.get::<_, Option<[u8; 32]>>(3)?.unwrap_or_default());
                    let size = row.get::<_, Option<u64>>(4)?.unwrap_or_default();
                    held_blob(Content { hash, size }, kind == "link", row.get(2)?)
                }
            };
            let (modified, touched) = (Millis::optional(row, 7)?, Millis::optional(row, 8)?);
            Ok(Entry { path: entry_path(project, row.get(0)?), held, modified, touched })
        };
        self.run(|connection| connection.prepare_cached(sql)?.query_map([snapshot], entry)?.collect())
    }
}
