//! Snapshots' entries. The snapshots of one series share rows: a row is stored once for the run of snapshots that have it.

use std::collections::BTreeMap;
use std::rc::Rc;

use rusqlite::{Connection, Params, Row, params};

use super::database::Vault;
use super::rows::entry_path;
use super::snapshots::SnapshotRow;
use super::transaction::Transaction;
use crate::error::Result;
use crate::model::{AbsPath, Content, Entry, EntryState, Hash, Json, Millis, Provenance, Stored};

/// A snapshot's entries by path. Each has its stat mark: a hash of the file's size, times and inode when it was read.
/// A checkpoint shares unchanged entries with the previous checkpoint, or it would need twice the memory.
pub(crate) type Files = BTreeMap<AbsPath, (Rc<Entry>, Option<i64>)>;

/// SQL for "the entry `e` belongs to the snapshot `s`".
/// Both ends are plain comparisons, so that SQLite reads only that range of the series.
pub(super) const IS_HELD: &str = "s.series = e.series AND s.number >= e.since AND s.number < coalesce(e.until, 9223372036854775807)";

/// SQL for "a snapshot that stays has the entry `e`". Call [`list_staying`] first.
pub(super) fn stays() -> String {
    format!("EXISTS (SELECT 1 FROM temp.staying s WHERE {IS_HELD})")
}

/// With a table of the snapshots that are not going, each entry takes one lookup, however many that do go share it.
pub(super) fn list_staying(vault: &Vault, going: &[i64]) -> Result<()> {
    vault.run(|connection| {
        connection.execute_batch(
            "CREATE TEMP TABLE IF NOT EXISTS staying (series INTEGER, number INTEGER, PRIMARY KEY (series, number)) WITHOUT ROWID;
             DELETE FROM temp.staying",
        )?;
        let sql = "INSERT INTO temp.staying SELECT series, number FROM snapshots
                   WHERE +number NOT IN (SELECT value FROM json_each(?1))";
        connection.execute(sql, [Json(going)]).map(drop)
    })
}

/// SQL for the number of files that the snapshot `s` lists.
pub(super) fn files_listed() -> String {
    format!(
        "SELECT count(*) FROM entries e WHERE {IS_HELD} AND (s.copied IS NOT NULL OR e.path NOT GLOB '.git/*')"
    )
}

/// Whether an entry of one of our own snapshots is among those that `repositories.rs` describes.
pub(crate) fn is_git_entry(project: &AbsPath, path: &AbsPath) -> bool {
    let rest = path.as_str().strip_prefix(project.as_str());
    matches!(
        rest.map(str::as_bytes),
        Some([b'/' | b'\\', b'.', b'g', b'i', b't', b'/' | b'\\', ..])
    )
}

/// Whether it is a file of the project, and no part of a saved repository.
fn is_listed(row: &SnapshotRow, path: &AbsPath) -> bool {
    row.copied.is_some() || !is_git_entry(&row.snapshot.project, path)
}

/// An entry whose bytes are a blob of the vault's.
pub(crate) fn held_blob(content: Content, is_link: bool, mode: Option<u32>) -> EntryState {
    let Content { hash, size } = content;
    EntryState::Present(Stored {
        is_link,
        mode,
        size,
        locator: hash.to_string(),
        hash: Some(hash),
    })
}

/// Makes an item of [`Files`].
pub(crate) fn by_path(entry: Entry, mark: Option<i64>) -> (AbsPath, (Rc<Entry>, Option<i64>)) {
    (entry.path.clone(), (Rc::new(entry), mark))
}

pub(crate) fn files_of(entries: impl IntoIterator<Item = Entry>) -> Files {
    entries
        .into_iter()
        .map(|entry| by_path(entry, None))
        .collect()
}

/// Pairs each item of `ours` with what `theirs` has at the same path. Walking both maps in step saves a lookup per path.
pub(crate) fn join_by_path<'a, Ours, Theirs>(
    ours: &'a BTreeMap<AbsPath, Ours>,
    theirs: &'a BTreeMap<AbsPath, Theirs>,
) -> impl Iterator<Item = (&'a AbsPath, &'a Ours, Option<&'a Theirs>)> {
    let mut theirs = theirs.iter().peekable();
    ours.iter().map(move |(path, ours)| {
        while theirs.next_if(|(other, _)| *other < path).is_some() {}
        (
            path,
            ours,
            theirs
                .next_if(|(other, _)| *other == path)
                .map(|(_, theirs)| theirs),
        )
    })
}

/// The entries of `ours` that are missing from `theirs`, or different there.
fn unlike<'a>(
    ours: &'a Files,
    theirs: &'a Files,
) -> impl Iterator<Item = (&'a Entry, Option<i64>)> {
    let differing = join_by_path(ours, theirs)
        .filter(|(_, ours, theirs)| theirs.is_none_or(|theirs| theirs.0 != ours.0));
    differing.map(|(_, (entry, mark), _)| (&**entry, *mark))
}

/// A damaged row becomes an unavailable entry, so that it hides no other.
fn entry_from(row: &Row<'_>, project: &AbsPath) -> rusqlite::Result<(Entry, Option<i64>)> {
    let held = held_from(row).unwrap_or_else(|_| EntryState::Unavailable {
        reason: "its record in the vault is damaged, and `backtrail repair` may mend it".into(),
        size: None,
    });
    let [modified, touched] =
        [7, 8].map(|column| Millis::optional(row, column).unwrap_or_default());
    let words = row
        .get_ref(5)?
        .as_str()
        .ok()
        .filter(|_| matches!(held, EntryState::Present(_)));
    let provenance = words.map(Provenance::from_stored);
    let path = String::from_utf8_lossy(row.get_ref(0)?.as_bytes().unwrap_or_default());
    Ok((
        Entry {
            path: entry_path(project, path.into()),
            held,
            modified,
            touched,
            provenance,
        },
        row.get(9).unwrap_or_default(),
    ))
}

fn held_from(row: &Row<'_>) -> rusqlite::Result<EntryState> {
    Ok(match row.get_ref(1)?.as_str()? {
        "absent" => EntryState::Absent,
        "unavailable" => EntryState::Unavailable {
            reason: row.get(5)?,
            size: row.get(6)?,
        },
        kind => {
            // A lost blob row gives a content that no blob has, which is reported when its bytes are asked for.
            let hash = Hash::from_bytes(row.get::<_, Option<[u8; 32]>>(3)?.unwrap_or_default());
            let size = row.get::<_, Option<u64>>(4)?.unwrap_or_default();
            held_blob(Content { hash, size }, kind == "link", row.get(2)?)
        }
    })
}

/// Deletes the entries and folders that no snapshot of the series has any more. Call after deleting some of its snapshots.
pub(super) fn tidy_series(connection: &Connection, series: i64) -> rusqlite::Result<()> {
    for table in ["entries", "folders"] {
        let unused = format!(
            "DELETE FROM {table} AS e WHERE series = ?1 AND NOT EXISTS (SELECT 1 FROM snapshots s WHERE {IS_HELD})"
        );
        // If the newest snapshot was deleted, the next one will build on the snapshot before it.
        let reopen = format!(
            "UPDATE {table} SET until = NULL WHERE series = ?1 AND until > (SELECT max(number) FROM snapshots WHERE series = ?1)"
        );
        for sql in [unused, reopen] {
            connection.prepare_cached(&sql)?.execute([series])?;
        }
    }
    Ok(())
}

impl Vault {
    pub(super) fn entries_where<T>(
        &self,
        project: &AbsPath,
        ending: &str,
        parameters: impl Params,
        keep: impl Fn(Entry, Option<i64>) -> T,
    ) -> Result<Vec<T>> {
        let sql = format!(
            "SELECT e.path, kind, mode, hash, size, reason, claimed_size, modified, touched, stat
             FROM entries e LEFT JOIN blobs ON blobs.id = blob WHERE {ending}"
        );
        let convert =
            |row: &Row<'_>| entry_from(row, project).map(|(entry, mark)| keep(entry, mark));
        self.run(|connection| {
            connection
                .prepare_cached(&sql)?
                .query_map(parameters, convert)?
                .collect()
        })
    }

    fn entries_of<T>(
        &self,
        row: &SnapshotRow,
        keep: impl Fn(Entry, Option<i64>) -> T,
    ) -> Result<Vec<T>> {
        let held = "series = ?1 AND +since <= ?2 AND (until IS NULL OR +until > ?2)";
        self.entries_where(&row.snapshot.project, held, [row.series, row.number], keep)
    }

    pub fn files(&self, row: &SnapshotRow) -> Result<Files> {
        self.entries_of(row, by_path).map(Files::from_iter)
    }

    /// In the order of their paths, and without its repositories.
    pub fn entries(&self, row: &SnapshotRow) -> Result<Vec<Entry>> {
        let mut entries = self.entries_of(row, |entry, _| entry)?;
        entries.retain(|entry| is_listed(row, &entry.path));
        entries.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        // A damaged vault may list a path twice.
        entries.dedup_by(|a, b| a.path == b.path);
        Ok(entries)
    }

    /// The entries that `row` has and `earlier` lacks, then those that only `earlier` has. Both must be of one series.
    pub fn changes(&self, earlier: &SnapshotRow, row: &SnapshotRow) -> Result<[Vec<Entry>; 2]> {
        let numbers = [row.series, earlier.number, row.number];
        let find = |condition| {
            let mut found =
                self.entries_where(&row.snapshot.project, condition, numbers, |entry, _| entry)?;
            found.retain(|entry| is_listed(row, &entry.path));
            Ok::<_, crate::error::Error>(found)
        };
        Ok([
            find("+series = ?1 AND since > ?2 AND since <= ?3 AND (until IS NULL OR +until > ?3)")?,
            find("+series = ?1 AND until > ?2 AND until <= ?3 AND +since <= ?2")?,
        ])
    }

    pub(super) fn entry(&self, row: &SnapshotRow, path: &AbsPath) -> Result<Option<Entry>> {
        let project = &row.snapshot.project;
        let held = "series = ?1 AND e.path = ?3 AND since <= ?2 AND (until IS NULL OR until > ?2)";
        Ok(self
            .entries_where(
                project,
                held,
                params![row.series, row.number, path.shown_from(project)],
                |entry, _| entry,
            )?
            .pop())
    }
}

impl Transaction<'_> {
    /// Adds a snapshot. It is stored as changes from `base` if that is the last of its series. The blobs must be in the vault
    /// already.
    pub fn add_snapshot(
        &self,
        row: &mut SnapshotRow,
        files: &Files,
        base: Option<(&SnapshotRow, &Files)>,
    ) -> Result<()> {
        let is_last = base.map_or(Ok(false), |(base, _)| self.is_last_of_series(base))?;
        let base = base.filter(|_| is_last);
        row.snapshot.files = files.keys().filter(|path| is_listed(row, path)).count();
        self.insert_snapshot(row, base.map(|(base, _)| base))?;
        let project = &row.snapshot.project;
        let nothing = Files::new();
        let old = base.map_or(&nothing, |(_, files)| files);
        self.run(|connection| {
            let mut close = connection.prepare_cached("UPDATE entries SET until = ?3 WHERE series = ?1 AND path = ?2 AND until IS NULL")?;
            for (Entry { path, .. }, _) in unlike(old, files) {
                close.execute(params![row.series, path.shown_from(project), row.number])?;
            }
            let mut insert = connection.prepare_cached(
                "INSERT INTO entries VALUES (?, ?, ?, NULL, ?, ?, (SELECT id FROM blobs WHERE hash = ?), ?, ?, ?, ?, ?)",
            )?;
            for (Entry { path, held, modified, touched, provenance }, stat) in unlike(files, old) {
                let (kind, mode, hash, reason, size) = match held {
                    EntryState::Present(Stored { is_link, mode, hash, .. }) => {
                        (if *is_link { "link" } else { "file" }, *mode, hash.map(<[u8; 32]>::from), provenance.map(Provenance::stored), None)
                    }
                    EntryState::Absent => ("absent", None, None, None, None),
                    EntryState::Unavailable { reason, size } => ("unavailable", None, None, Some(reason.stored().into_owned()), size.and_then(|size| i64::try_from(size).ok())),
                };
                let path = path.shown_from(project);
                let modified = Millis::of(*modified);
                let touched = Millis::of(*touched);
                insert.execute(params![row.series, path, row.number, kind, mode, hash, reason, size, modified, touched, stat])?;
            }
            Ok(())
        })?;
        self.keep_stats(row, old, files)
    }

    /// Updates the stat marks of files whose times changed while their contents did not. Only a series' last snapshot has marks.
    pub fn keep_stats(&self, last: &SnapshotRow, old: &Files, new: &Files) -> Result<()> {
        if !self.is_last_of_series(last)? {
            return Ok(());
        }
        self.run(|connection| {
            let mut update = connection.prepare_cached(
                "UPDATE entries SET stat = ?3 WHERE series = ?1 AND path = ?2 AND until IS NULL",
            )?;
            let restated = join_by_path(new, old).filter(|(_, (entry, stat), old)| {
                stat.is_some()
                    && old.is_some_and(|(before, old_stat)| before == entry && old_stat != stat)
            });
            for (path, (_, stat), _) in restated {
                update.execute(params![
                    last.series,
                    path.shown_from(&last.snapshot.project),
                    stat
                ])?;
            }
            Ok(())
        })
    }

    /// Makes the next checkpoint of each project read every file, and so mend any damaged blob whose file is still there.
    pub fn forget_stats(&self) -> Result<()> {
        let sql = "UPDATE entries SET stat = NULL WHERE stat IS NOT NULL; UPDATE snapshots SET fingerprint = NULL";
        self.run(|connection| connection.execute_batch(sql))
    }
}
