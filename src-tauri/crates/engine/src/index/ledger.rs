//! Loads every snapshot and every copy at once, for deciding what may be pruned and what a file was at some time.

use std::cmp::Reverse;
use std::ops::Range;

use jiff::Timestamp;

use super::rows::{
    ENTRY_COLUMNS, SNAPSHOT_COLUMN_COUNT, entry_from, select_snapshots, snapshot_from,
};
use super::sql::{beneath, collect};
use super::{Index, IndexedEntry, IndexedSnapshot};
use crate::error::Result;
use crate::model::{AbsPath, Method, Millis};

pub(crate) struct Ledger {
    pub snapshots: Vec<Holder>,
    /// Each file's copies, newest first.
    pub files: Vec<Vec<Run>>,
}

impl Ledger {
    /// Whether `snapshot`, which need not be in the ledger, is one of those that share the run.
    pub fn is_holder(&self, run: &Run, snapshot: &IndexedSnapshot) -> bool {
        let [first, last] =
            [run.holders.start, run.newest()].map(|place| &self.snapshots[place].indexed);
        snapshot.shares_series_with(first)
            && (first.number..=last.number).contains(&snapshot.number)
    }

    /// The snapshots of the run's series just before and just after it.
    pub fn neighbours(&self, run: &Run) -> impl Iterator<Item = &Holder> {
        let first = &self.snapshots[run.holders.start].indexed;
        let places = [run.holders.start.checked_sub(1), Some(run.holders.end)];
        let beside = places
            .into_iter()
            .filter_map(|place| self.snapshots.get(place?));
        beside.filter(|other| other.indexed.shares_series_with(first))
    }

    /// Whether the run may be taken for what was at `path`. What git lost, or an editor never saved, need not have been on
    /// the disk at its time.
    pub fn was_on_disk(&self, run: &Run, path: &AbsPath) -> bool {
        let provenance = run.entry.entry.provenance;
        self.snapshots[run.newest()].indexed.is_trusted_for(path)
            && provenance.is_none_or(|known| !known.is_leftover() || known.method == Method::Trash)
    }
}

pub(crate) struct Holder {
    pub indexed: IndexedSnapshot,
    /// Its time, or when it was copied into its store.
    pub kept_since: Timestamp,
    /// The disk space that this snapshot alone takes up.
    pub bytes: u64,
    /// Why its source would never remove it.
    pub objection: Option<String>,
}

/// One copy of a file, and the snapshots that share it.
pub(crate) struct Run {
    pub entry: IndexedEntry,
    pub holders: Range<usize>,
}

impl Run {
    pub fn newest(&self) -> usize {
        self.holders.end - 1
    }
}

/// Which part of the index a ledger is of.
#[derive(Clone, Copy)]
pub(crate) enum Scope<'a> {
    /// The copies in every store, or in that one alone.
    Copies(Option<&'a AbsPath>),
    /// Every entry for these files and folders, including absent and unavailable ones.
    Paths(&'a [AbsPath]),
}

impl Ledger {
    pub(super) fn load(index: &Index, scope: Scope<'_>) -> Result<Self> {
        let (wanted, of_snapshot, of_entry) = match scope {
            Scope::Copies(store) => {
                let is_wanted = "(?1 IS NULL OR stores.path = ?1)";
                let series = format!(
                    "SELECT series FROM snapshots JOIN stores ON stores.id = store WHERE {is_wanted}"
                );
                let of_entry = format!("e.kind IN ('file', 'link') AND e.series IN ({series})");
                (store.map(AbsPath::to_string), is_wanted.into(), of_entry)
            }
            Scope::Paths(paths) => {
                let is_named = beneath("named.path", "given.value");
                let files = format!(
                    "file IN (SELECT named.id FROM json_each(?1) given CROSS JOIN files named ON {is_named})"
                );
                let paths =
                    serde_json::Value::from_iter(paths.iter().map(AbsPath::as_str)).to_string();
                (
                    Some(paths),
                    format!("s.series IN (SELECT series FROM entries WHERE {files})"),
                    files,
                )
            }
        };
        let snapshots = select_snapshots(", s.kept_since, s.bytes, s.objection", "snapshots s");
        let snapshots = format!("{snapshots} WHERE {of_snapshot} ORDER BY s.series, s.number");
        let runs = format!(
            "SELECT e.series, e.since, e.until, {ENTRY_COLUMNS} FROM entries e CROSS JOIN files ON files.id = e.file
             WHERE {of_entry}"
        );
        let (snapshots, mut runs) = index.read(|connection| {
            let snapshots = collect(connection, &snapshots, [&wanted], |row| {
                Ok(Holder {
                    indexed: snapshot_from(row)?,
                    kept_since: row.get::<_, Millis>(SNAPSHOT_COLUMN_COUNT)?.0,
                    bytes: row.get(SNAPSHOT_COLUMN_COUNT + 1)?,
                    objection: row.get(SNAPSHOT_COLUMN_COUNT + 2)?,
                })
            })?;
            let position = |place: (i64, i64)| {
                snapshots.partition_point(|holder| {
                    (holder.indexed.series, holder.indexed.number) < place
                })
            };
            let runs = collect(connection, &runs, [&wanted], |row| {
                let (series, since, until) = row.try_into()?;
                Ok(Run {
                    entry: entry_from(row, 3)?,
                    holders: position((series, since))..position((series, until)),
                })
            })?;
            Ok((snapshots, runs))
        })?;

        runs.retain(|run| !run.holders.is_empty());
        let age = |run: &Run| {
            let IndexedSnapshot {
                snapshot, number, ..
            } = &snapshots[run.newest()].indexed;
            Reverse((snapshot.time, *number))
        };
        runs.sort_by(|a, b| (&a.entry.entry.path, age(a)).cmp(&(&b.entry.entry.path, age(b))));
        let mut files = Vec::<Vec<Run>>::new();
        for run in runs {
            match files.last_mut() {
                Some(copies) if copies[0].entry.entry.path == run.entry.entry.path => {
                    copies.push(run)
                }
                _ => files.push(vec![run]),
            }
        }
        Ok(Self { snapshots, files })
    }
}
