//! A snapshot's entries, and a file's.

use rusqlite::{Row, params};

use super::snapshots::{SNAPSHOT_COLUMN_COUNT, select_snapshots, snapshot_from};
use super::{IN_RUN, Index, IndexedSnapshot, beneath, collect};
use crate::error::Result;
use crate::model::{AbsPath, Entry, EntryState, Hash, Millis, Store, Stored};

pub(super) const ENTRY_COLUMNS: &str =
    "e.series, e.file, e.since, files.path, e.kind, e.mode, e.size, e.detail, e.hash, e.modified, e.touched";

#[derive(Debug, Clone, Copy)]
pub(crate) struct EntryKey(pub(super) [i64; 3]);

#[derive(Debug, Clone)]
pub(crate) struct IndexedEntry {
    pub key: EntryKey,
    pub entry: Entry,
    /// Set where a copy in the vault lacks this file, and the entry is that of its original in this store.
    pub in_original: Option<Box<Store>>,
}

/// Reads [`ENTRY_COLUMNS`], starting at `first`.
pub(super) fn entry_from(row: &Row<'_>, first: usize) -> rusqlite::Result<IndexedEntry> {
    let (mode, size, detail) = (first + 5, first + 6, first + 7);
    let held = match row.get_ref(first + 4)?.as_str()? {
        "absent" => EntryState::Absent,
        "unavailable" => EntryState::Unavailable { reason: row.get(detail)?, size: row.get(size)? },
        kind => EntryState::Present(Stored {
            is_link: kind == "link",
            mode: row.get(mode)?,
            size: row.get(size)?,
            locator: row.get(detail)?,
            hash: row.get::<_, Option<[u8; 32]>>(first + 8)?.map(Hash::from_bytes),
        }),
    };
    let key = EntryKey([row.get(first)?, row.get(first + 1)?, row.get(first + 2)?]);
    let (modified, touched) = (Millis::optional(row, first + 9)?, Millis::optional(row, first + 10)?);
    Ok(IndexedEntry { key, entry: Entry { path: row.get(first + 3)?, held, modified, touched }, in_original: None })
}

impl Index {
    /// In the order of their paths.
    pub fn entries(&self, snapshot: &IndexedSnapshot) -> Result<Vec<IndexedEntry>> {
        self.own_entries(snapshot)?.into_iter().map(|entry| self.or_original(entry)).collect()
    }

    /// The same, where a gap in a copy stays a gap.
    pub fn own_entries(&self, snapshot: &IndexedSnapshot) -> Result<Vec<IndexedEntry>> {
        let sql = format!(
            "SELECT {ENTRY_COLUMNS} FROM entries e CROSS JOIN files ON files.id = file
             WHERE series = ?1 AND since <= ?2 AND ?2 < until"
        );
        let parameters = [snapshot.series, snapshot.number];
        let mut entries = self.read(|connection| collect(connection, &sql, parameters, |row| entry_from(row, 0)))?;
        // They are mostly in order already, and SQLite would copy every row to sort them.
        entries.sort_unstable_by(|a, b| a.entry.path.cmp(&b.entry.path));
        Ok(entries)
    }

    pub fn entry(&self, snapshot: &IndexedSnapshot, path: &AbsPath) -> Result<Option<IndexedEntry>> {
        let sql = format!(
            "SELECT {ENTRY_COLUMNS} FROM files CROSS JOIN entries e ON files.id = file
             WHERE files.path = ?3 AND series = ?1 AND since <= ?2 AND ?2 < until"
        );
        let parameters = params![snapshot.series, snapshot.number, path];
        let entry = self.read(|connection| collect(connection, &sql, parameters, |row| entry_from(row, 0)))?.pop();
        entry.map(|entry| self.or_original(entry)).transpose()
    }

    /// Each entry for a path, with the newest snapshot that has it and how many have. Newest first.
    pub fn holders(&self, path: &AbsPath) -> Result<Vec<(IndexedSnapshot, IndexedEntry, usize)>> {
        let columns = format!(", (SELECT count(*) {IN_RUN}), {ENTRY_COLUMNS}");
        let from = format!(
            "files CROSS JOIN entries e ON files.id = file CROSS JOIN snapshots s ON s.number = (SELECT max(number) {IN_RUN})"
        );
        let sql =
            format!("{} WHERE files.path = ?1 ORDER BY s.time DESC, s.number DESC", select_snapshots(&columns, &from));
        let holders = self.read(|connection| {
            collect(connection, &sql, [path], |row| {
                Ok((snapshot_from(row)?, entry_from(row, SNAPSHOT_COLUMN_COUNT + 1)?, row.get(SNAPSHOT_COLUMN_COUNT)?))
            })
        })?;
        holders.into_iter().map(|(holder, entry, count)| Ok((holder, self.or_original(entry)?, count))).collect()
    }

    /// Whether any snapshot mentions this path, or one beneath it.
    pub fn knows(&self, path: &AbsPath) -> Result<bool> {
        let sql = format!("SELECT 1 FROM files WHERE {}", beneath("path", "?1"));
        self.read(|connection| connection.prepare_cached(&sql)?.exists([path]))
    }

    /// A short secret could be guessed from its hash, so those go too, from free pages and the log as well.
    pub fn erase_hashes(&self, paths: &[AbsPath]) -> Result<()> {
        let sql = format!(
            "UPDATE entries SET hash = NULL WHERE file IN (SELECT id FROM files WHERE {})",
            beneath("path", "?1")
        );
        self.write(|connection| paths.iter().try_for_each(|path| connection.execute(&sql, [path]).map(drop)))?;
        self.scrub()
    }

    /// Keeps hashes that the stores lack, so that each copy is read for its hash only once.
    pub fn keep_hashes(&self, hashes: &[(EntryKey, Hash)]) -> Result<()> {
        self.write(|connection| {
            let mut keep = connection
                .prepare_cached("UPDATE entries SET hash = ?4 WHERE series = ?1 AND file = ?2 AND since = ?3")?;
            hashes.iter().try_for_each(|(EntryKey([series, file, since]), hash)| {
                keep.execute(params![series, file, since, hash.as_bytes()]).map(drop)
            })
        })
    }
}
