//! Queries for entries and files.
//!
//! A snapshot's copy in the vault is shown in place of its original. Where the copy lacks a file, the original's entry
//! stands in.

use jiff::Timestamp;
use rusqlite::{params, params_from_iter};

use super::filter::Subject;
use super::rows::{
    ENTRY_COLUMNS, SNAPSHOT_COLUMN_COUNT, STORE_COLUMNS, base_of, entry_from, select_snapshots,
    snapshot_from, store_from,
};
use super::sql::{IN_RUN, KNOWN_KINDS, beneath, collect, in_known_store};
use super::{EntryKey, Filter, Index, IndexedEntry, IndexedSnapshot, Ledger, Scope};
use crate::error::Result;
use crate::model::Unavailability;
use crate::model::{AbsPath, EntryState, Millis, Provenance, fold};

/// Joins the copy `s` to its `original`, and to that one's entry `theirs` for the file of the entry `e`.
const WITH_ORIGINAL: &str = "
    CROSS JOIN snapshots original ON original.id = s.id AND original.project = s.project AND NOT original.is_copy
    CROSS JOIN entries theirs ON theirs.series = original.series AND theirs.file = e.file
        AND theirs.since <= original.number AND original.number < theirs.until AND theirs.kind IN ('file', 'link')";

/// SQL for "the entry `e` is a gap in the copy `s`, and its original has the file". What was forgotten is no gap.
fn is_fillable_gap() -> String {
    format!(
        "(e.kind = 'unavailable' AND s.is_copy AND e.detail != '{}' AND EXISTS (SELECT 1 FROM (SELECT 1) {WITH_ORIGINAL} WHERE {}))",
        Unavailability::FORGOTTEN,
        in_known_store("original.store")
    )
}

/// A file, and the newest snapshot that has a copy of it.
pub(crate) struct IndexedFile {
    pub path: AbsPath,
    pub project: AbsPath,
    /// See [`IndexedSnapshot::base_of`].
    pub base: AbsPath,
    pub snapshot: String,
    pub store: String,
    pub time: Timestamp,
    pub size: u64,
    pub provenance: Option<Provenance>,
    /// No store has seen it change.
    pub has_one_copy: bool,
}

impl Index {
    /// A snapshot's entries, in the order of their paths.
    pub fn entries(&self, snapshot: &IndexedSnapshot) -> Result<Vec<IndexedEntry>> {
        self.own_entries(snapshot)?
            .into_iter()
            .map(|entry| self.or_original(entry))
            .collect()
    }

    /// The same, without filling a copy's gaps from its original.
    pub fn own_entries(&self, snapshot: &IndexedSnapshot) -> Result<Vec<IndexedEntry>> {
        let sql = format!(
            "SELECT {ENTRY_COLUMNS} FROM entries e CROSS JOIN files ON files.id = file
             WHERE series = ?1 AND since <= ?2 AND ?2 < until"
        );
        let parameters = [snapshot.series, snapshot.number];
        let mut entries = self
            .read(|connection| collect(connection, &sql, parameters, |row| entry_from(row, 0)))?;
        // They are mostly in order already, and SQLite would copy every row to sort them.
        entries.sort_unstable_by(|a, b| a.entry.path.cmp(&b.entry.path));
        Ok(entries)
    }

    pub fn entry(
        &self,
        snapshot: &IndexedSnapshot,
        path: &AbsPath,
    ) -> Result<Option<IndexedEntry>> {
        let sql = format!(
            "SELECT {ENTRY_COLUMNS} FROM files CROSS JOIN entries e ON files.id = file
             WHERE files.path = ?3 AND series = ?1 AND since <= ?2 AND ?2 < until"
        );
        let parameters = params![snapshot.series, snapshot.number, path];
        let entry = self
            .read(|connection| collect(connection, &sql, parameters, |row| entry_from(row, 0)))?
            .pop();
        entry.map(|entry| self.or_original(entry)).transpose()
    }

    /// Each entry for a path, with the newest snapshot that has it and how many have. Newest first.
    pub fn holders(&self, path: &AbsPath) -> Result<Vec<(IndexedSnapshot, IndexedEntry, usize)>> {
        let columns = format!(", (SELECT count(*) {IN_RUN}), {ENTRY_COLUMNS}");
        let from = format!(
            "files CROSS JOIN entries e ON files.id = file CROSS JOIN snapshots s ON s.number = (SELECT max(number) {IN_RUN})"
        );
        let sql = format!(
            "{} WHERE files.path = ?1 ORDER BY s.time DESC, s.number DESC",
            select_snapshots(&columns, &from)
        );
        let holders = self.read(|connection| {
            collect(connection, &sql, [path], |row| {
                Ok((
                    snapshot_from(row)?,
                    entry_from(row, SNAPSHOT_COLUMN_COUNT + 1)?,
                    row.get(SNAPSHOT_COLUMN_COUNT)?,
                ))
            })
        })?;
        holders
            .into_iter()
            .map(|(holder, entry, count)| Ok((holder, self.or_original(entry)?, count)))
            .collect()
    }

    /// The time and the title of the first listed snapshot that has this entry.
    pub fn first_holder(&self, entry: &IndexedEntry) -> Result<Option<(Timestamp, String)>> {
        let sql = "SELECT time, title FROM snapshots WHERE series = ?1 AND number >= ?2 AND NOT shadowed ORDER BY number LIMIT 1";
        let EntryKey([series, _, since]) = entry.key;
        let convert = |row: &rusqlite::Row<'_>| Ok((row.get::<_, Millis>(0)?.0, row.get(1)?));
        self.read(|connection| Ok(collect(connection, sql, [series, since], convert)?.pop()))
    }

    /// Whether any snapshot mentions this path, or one beneath it.
    pub fn knows(&self, path: &AbsPath) -> Result<bool> {
        let sql = format!("SELECT 1 FROM files WHERE {}", beneath("path", "?1"));
        self.read(|connection| connection.prepare_cached(&sql)?.exists([path]))
    }

    /// The original's entry for the same file, if `key` is an entry of a copy and the original has the bytes.
    pub fn original_entry(&self, EntryKey(key): EntryKey) -> Result<Option<IndexedEntry>> {
        // This is asked at every read of the vault, and most of that is no copy.
        let is_copy =
            "SELECT 1 FROM (SELECT is_copy FROM snapshots WHERE series = ?1 LIMIT 1) WHERE is_copy";
        if !self.read(|connection| connection.prepare_cached(is_copy)?.exists([key[0]]))? {
            return Ok(None);
        }
        let sql = format!(
            "SELECT {STORE_COLUMNS}, {} FROM entries e
             CROSS JOIN snapshots s ON s.number =
                 (SELECT max(number) FROM snapshots WHERE series = e.series AND number >= e.since AND number < e.until)
             {WITH_ORIGINAL} CROSS JOIN stores ON stores.id = original.store CROSS JOIN files ON files.id = e.file
             WHERE e.series = ?1 AND e.file = ?2 AND e.since = ?3 AND s.is_copy AND stores.kind IN {} LIMIT 1",
            ENTRY_COLUMNS.replace("e.", "theirs."),
            *KNOWN_KINDS
        );
        let convert = |row: &rusqlite::Row<'_>| {
            Ok(IndexedEntry {
                in_original: Some(Box::new(store_from(row, 0)?)),
                ..entry_from(row, 4)?
            })
        };
        Ok(self
            .read(|connection| collect(connection, &sql, key, convert))?
            .pop())
    }

    /// Where a copy in the vault lacks a file, gives the original's entry in its place.
    fn or_original(&self, indexed: IndexedEntry) -> Result<IndexedEntry> {
        match &indexed.entry.held {
            EntryState::Unavailable {
                reason:
                    Unavailability::Other(_) | Unavailability::Pruned(_) | Unavailability::Lost(_),
                ..
            } => Ok(self.original_entry(indexed.key)?.unwrap_or(indexed)),
            _ => Ok(indexed),
        }
    }

    /// The copies in and around `project` that lack a file which their original has. What was pruned is not wanted back.
    pub fn copies_with_gaps(&self, project: &AbsPath) -> Result<Vec<IndexedSnapshot>> {
        let sql = format!(
            "{} WHERE s.is_copy AND s.gaps > 0 AND ({} OR {}) AND EXISTS
                 (SELECT 1 FROM entries e WHERE e.series = s.series AND e.since = s.number AND {} AND instr(e.detail, '{}') != 1)",
            select_snapshots("", "snapshots s"),
            beneath("projects.path", "?1"),
            beneath("?1", "projects.path"),
            is_fillable_gap(),
            Unavailability::PRUNED
        );
        self.read(|connection| collect(connection, &sql, [project], snapshot_from))
    }

    /// The files that match `filter`, in no order.
    pub fn files(&self, filter: &Filter) -> Result<Vec<IndexedFile>> {
        let (condition, mut values) = filter.to_sql(Subject::Files);
        values.push(filter.paths_as_json().into());
        // A file that is asked for by name is listed even with no copy, so that its versions can say why.
        let is_named = format!(
            "files.path IN (SELECT value FROM json_each(?{}))",
            values.len()
        );
        let has_copy = format!("e.kind IN ('file', 'link') OR {}", is_fillable_gap());
        // With `max`, SQLite takes the other columns from the row that has the maximum. A guess counts only if there is
        // nothing else.
        let sql = format!(
            "SELECT files.path, projects.path, s.id, s.kind, s.time, coalesce(e.size, 0), count(*) = 1, s.trusted, e.provenance,
                    max(s.time - iif(e.provenance GLOB 'approximate *' OR e.provenance GLOB '* unsaved', 1 << 50, 0) - iif({has_copy}, 0, 1 << 51))
             FROM files CROSS JOIN entries e ON e.file = files.id
             CROSS JOIN snapshots s ON s.number = (SELECT max(number) {IN_RUN})
             CROSS JOIN projects ON projects.id = s.project
             WHERE ({has_copy} OR {is_named}) AND {condition} GROUP BY files.id"
        );
        self.read(|connection| {
            collect(connection, &sql, params_from_iter(values), |row| {
                let (path, project, snapshot, store, Millis(time), size, has_one_copy, is_trusted) =
                    row.try_into()?;
                let base = base_of(&project, is_trusted, &path);
                Ok(IndexedFile {
                    path,
                    project,
                    base,
                    snapshot,
                    store,
                    time,
                    size,
                    provenance: row
                        .get_ref(8)?
                        .as_str_or_null()?
                        .map(Provenance::from_stored),
                    has_one_copy,
                })
            })
        })
    }

    /// The first path in a snapshot that contains a term of `search` which nothing else about the snapshot contains.
    pub fn matching_path(
        &self,
        snapshot: &IndexedSnapshot,
        search: &str,
    ) -> Result<Option<AbsPath>> {
        let sql = "SELECT files.path FROM snapshots s CROSS JOIN projects ON projects.id = s.project
                   CROSS JOIN entries e ON e.series = s.series AND since <= number AND number < until
                   CROSS JOIN files ON files.id = file
                   WHERE number = ?1 AND NOT instr(s.folded, ?2) AND NOT instr(projects.folded, ?2) AND instr(files.folded, ?2)
                   LIMIT 1";
        self.read(|connection| {
            let find = |term| {
                collect(
                    connection,
                    sql,
                    params![snapshot.number, fold(term)],
                    |row| row.get(0),
                )
            };
            search
                .split_whitespace()
                .find_map(|term| find(term).map(|mut found| found.pop()).transpose())
                .transpose()
        })
    }

    pub fn ledger(&self, scope: Scope<'_>) -> Result<Ledger> {
        Ledger::load(self, scope)
    }
}
