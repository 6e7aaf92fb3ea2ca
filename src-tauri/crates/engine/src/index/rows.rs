//! The index's rows as Rust values, and the column lists that they are read from.

use rusqlite::Row;

use super::sql::KNOWN_KINDS;
use crate::model::{
    AbsPath, Coverage, Entry, EntryState, Hash, Json, Millis, Problem, Provenance, RelPath,
    Snapshot, Store, Stored,
};
use crate::sources;

#[derive(Debug, Clone)]
pub(crate) struct IndexedSnapshot {
    pub snapshot: Snapshot,
    pub store: Store,
    /// The snapshot's name within that store.
    pub key: String,
    pub coverage: Coverage,
    /// Whether its paths outside the project may be restored in place.
    pub is_trusted: bool,
    pub(super) number: i64,
    pub(super) series: i64,
}

impl IndexedSnapshot {
    /// The folder from which `path` is opened: the project or, for a trusted path outside it, the file's own folder.
    pub fn base_of(&self, path: &AbsPath) -> AbsPath {
        base_of(&self.snapshot.project, self.is_trusted, path)
    }

    /// Whether this snapshot is trusted to restore `path` in place.
    pub fn is_trusted_for(&self, path: &AbsPath) -> bool {
        (self.is_trusted || self.snapshot.project.contains(path)) && !self.store.path.contains(path)
    }

    /// Whether the tool looked at `path` when it took this snapshot.
    /// A tool that looks in one folder may still list the rest of the tree, as it last saw it.
    pub fn has_looked_at(&self, path: &AbsPath) -> bool {
        let Coverage::Repositories { folders, .. } = &self.coverage else {
            return true;
        };
        let inside = path.relative_to(&self.snapshot.project);
        let holds = |folder: &String| {
            RelPath::from_stored(folder).is_none_or(|folder| {
                inside
                    .as_ref()
                    .is_some_and(|path| *path == folder || path.is_beneath(&folder))
            })
        };
        folders.iter().any(holds)
    }

    /// Whether the tool looked at this folder, or at some part of it.
    pub fn has_looked_within(&self, folder: &AbsPath) -> bool {
        let Coverage::Repositories { folders, .. } = &self.coverage else {
            return true;
        };
        self.has_looked_at(folder)
            || folders
                .iter()
                .any(|inner| folder.contains(&self.snapshot.project.child(inner)))
    }

    /// Whether the snapshot holds just the files that were about to be written.
    pub fn is_before_write(&self) -> bool {
        self.coverage == Coverage::Files && self.snapshot.before_edit
    }

    /// A number that settles which of two snapshots of one millisecond is the later.
    pub fn order(&self) -> i64 {
        self.number
    }

    /// The snapshots of one series have the same number here.
    pub fn series(&self) -> i64 {
        self.series
    }

    /// Whether both snapshots belong to the same series.
    pub fn shares_series_with(&self, other: &Self) -> bool {
        self.series == other.series
    }
}

pub(super) fn base_of(project: &AbsPath, is_trusted: bool, path: &AbsPath) -> AbsPath {
    path.parent()
        .filter(|_| is_trusted && !project.contains(path))
        .unwrap_or_else(|| project.clone())
}

pub(super) const SNAPSHOT_COLUMN_COUNT: usize = 26;

/// Joins `snapshots s` to what [`snapshot_from`] reads, and appends `more_columns`.
pub(super) fn select_snapshots(more_columns: &str, from: &str) -> String {
    format!(
        "SELECT s.id, s.native_id, projects.path, s.time, s.label, s.title, s.agent, s.tool, s.session, s.before_edit,
                s.files, s.coverage, s.number, s.series, s.key, s.kind, s.pinned,
                s.tags, s.prompt, s.note, s.unavailable, s.trusted, {STORE_COLUMNS} {more_columns}
         FROM {from} CROSS JOIN stores ON stores.id = s.store AND stores.kind IN {}
         CROSS JOIN projects ON projects.id = s.project",
        *KNOWN_KINDS
    )
}

pub(super) fn snapshot_from(row: &Row<'_>) -> rusqlite::Result<IndexedSnapshot> {
    let snapshot = Snapshot {
        id: row.get(0)?,
        store: row.get(15)?,
        native_id: row.get(1)?,
        project: row.get(2)?,
        time: row.get::<_, Millis>(3)?.0,
        label: row.get(4)?,
        title: row.get(5)?,
        agent: row.get(6)?,
        tool: row.get(7)?,
        session: row.get(8)?,
        before_edit: row.get(9)?,
        files: row.get(10)?,
        pinned: row.get(16)?,
        tags: row.get::<_, Json<_>>(17)?.0,
        prompt: row.get(18)?,
        note: row.get(19)?,
        unavailable: row.get(20)?,
    };
    Ok(IndexedSnapshot {
        snapshot,
        is_trusted: row.get(21)?,
        store: store_from(row, 22)?,
        key: row.get(14)?,
        coverage: row.get(11)?,
        number: row.get(12)?,
        series: row.get(13)?,
    })
}

pub(super) const ENTRY_COLUMNS: &str = "e.series, e.file, e.since, files.path, e.kind, e.mode, e.size, e.detail, e.hash, e.modified, e.touched, e.provenance";

/// The entry's `series`, `file` and `since` columns.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct EntryKey(pub(super) [i64; 3]);

impl EntryKey {
    /// For a content of the vault's that is no snapshot's entry.
    pub const NONE: Self = Self([0; 3]);
}

#[derive(Debug, Clone)]
pub(crate) struct IndexedEntry {
    pub key: EntryKey,
    pub entry: Entry,
    /// Set where a copy in the vault lacks this file, and the entry is that of its original in this store.
    pub in_original: Option<Box<Store>>,
}

/// Reads [`ENTRY_COLUMNS`], starting at `first`.
pub(super) fn entry_from(row: &Row<'_>, first: usize) -> rusqlite::Result<IndexedEntry> {
    let mode = first + 5;
    let size = first + 6;
    let detail = first + 7;
    let held = match row.get_ref(first + 4)?.as_str()? {
        "absent" => EntryState::Absent,
        "unavailable" => EntryState::Unavailable {
            reason: row.get(detail)?,
            size: row.get(size)?,
        },
        kind => EntryState::Present(Stored {
            is_link: kind == "link",
            mode: row.get(mode)?,
            size: row.get(size)?,
            locator: row.get(detail)?,
            hash: row
                .get::<_, Option<[u8; 32]>>(first + 8)?
                .map(Hash::from_bytes),
        }),
    };
    let key = EntryKey([row.get(first)?, row.get(first + 1)?, row.get(first + 2)?]);
    let modified = Millis::optional(row, first + 9)?;
    let touched = Millis::optional(row, first + 10)?;
    Ok(IndexedEntry {
        key,
        entry: Entry {
            path: row.get(first + 3)?,
            held,
            modified,
            touched,
            provenance: row
                .get_ref(first + 11)?
                .as_str_or_null()?
                .map(Provenance::from_stored),
        },
        in_original: None,
    })
}

pub(super) const STORE_COLUMNS: &str = "stores.kind, stores.path, stores.project, stores.trusted";

/// Reads [`STORE_COLUMNS`], starting at `first`. The query must have left out the stores of unknown kinds.
pub(super) fn store_from(row: &Row<'_>, first: usize) -> rusqlite::Result<Store> {
    let source = sources::by_kind(row.get_ref(first)?.as_str()?)
        .ok_or(rusqlite::types::FromSqlError::InvalidType)?;
    Ok(Store {
        kind: source.kind(),
        path: row.get(first + 1)?,
        project: row.get(first + 2)?,
        trusted: row.get(first + 3)?,
    })
}

pub(super) fn problem_from(row: &Row<'_>) -> rusqlite::Result<Problem> {
    Ok(Problem {
        kind: row.get(0)?,
        path: row.get(1)?,
        message: row.get(2)?,
    })
}
