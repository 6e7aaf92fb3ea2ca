//! A copy in the vault is shown in place of its original. Where the copy fails, the original stands in, file by file.

use super::entries::{ENTRY_COLUMNS, entry_from};
use super::snapshots::{select_snapshots, snapshot_from};
use super::stores::{STORE_COLUMNS, store_from};
use super::{EntryKey, Index, IndexedEntry, IndexedSnapshot, beneath, collect};
use crate::error::Result;
use crate::model::{AbsPath, EntryState};
use crate::vault::FORGOTTEN;

/// Joins the copy `s` to its `original`, and to that one's entry `theirs` for the file of the entry `e`.
const WITH_ORIGINAL: &str = "
    CROSS JOIN snapshots original ON original.id = s.id AND original.project = s.project AND NOT original.is_copy
    CROSS JOIN entries theirs ON theirs.series = original.series AND theirs.file = e.file
        AND theirs.since <= original.number AND original.number < theirs.until AND theirs.kind IN ('file', 'link')";

/// SQL for "the entry `e` is a gap in the copy `s`, and its original has the file". What was forgotten is no gap.
pub(super) fn is_fillable_gap() -> String {
    format!(
        "(e.kind = 'unavailable' AND s.is_copy AND e.detail != '{FORGOTTEN}' AND EXISTS (SELECT 1 FROM (SELECT 1) {WITH_ORIGINAL}))"
    )
}

impl Index {
    /// The original's entry for the same file, if `key` is an entry of a copy and the original has the bytes.
    pub fn original_entry(&self, EntryKey(key): EntryKey) -> Result<Option<IndexedEntry>> {
        let sql = format!(
            "SELECT {STORE_COLUMNS}, {} FROM entries e
             CROSS JOIN snapshots s ON s.number =
                 (SELECT max(number) FROM snapshots WHERE series = e.series AND number >= e.since AND number < e.until)
             {WITH_ORIGINAL} CROSS JOIN stores ON stores.id = original.store CROSS JOIN files ON files.id = e.file
             WHERE e.series = ?1 AND e.file = ?2 AND e.since = ?3 AND s.is_copy LIMIT 1",
            ENTRY_COLUMNS.replace("e.", "theirs.")
        );
        let convert = |row: &rusqlite::Row<'_>| {
            Ok(IndexedEntry { in_original: Some(Box::new(store_from(row, 0)?)), ..entry_from(row, 4)? })
        };
        Ok(self.read(|connection| collect(connection, &sql, key, convert))?.pop())
    }

    pub(super) fn or_original(&self, indexed: IndexedEntry) -> Result<IndexedEntry> {
        match &indexed.entry.held {
            EntryState::Unavailable { reason, .. } if reason != FORGOTTEN => {
                Ok(self.original_entry(indexed.key)?.unwrap_or(indexed))
            }
            _ => Ok(indexed),
        }
    }

    /// The copies in and around `project` that lack a file which their original has.
    pub fn copies_with_gaps(&self, project: &AbsPath) -> Result<Vec<IndexedSnapshot>> {
        let sql = format!(
            "{} WHERE s.is_copy AND s.gaps > 0 AND ({} OR {}) AND EXISTS
                 (SELECT 1 FROM entries e WHERE e.series = s.series AND e.since = s.number AND {})",
            select_snapshots("", "snapshots s"),
            beneath("projects.path", "?1"),
            beneath("?1", "projects.path"),
            is_fillable_gap()
        );
        self.read(|connection| collect(connection, &sql, [project], snapshot_from))
    }
}
