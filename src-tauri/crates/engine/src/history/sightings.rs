//! What the snapshots around some time say of each file.

use std::collections::HashMap;

use jiff::Timestamp;

use super::{Covered, History, Side, WriteGuard};
use crate::error::Result;
use crate::index::{Holder, IndexedSnapshot, Ledger, Run, Scope};
use crate::model::{AbsPath, Coverage, EntryState, Snapshot};

/// What one snapshot says of one file.
#[derive(Clone, Copy)]
pub(super) struct Sighting<'a> {
    /// When the store looked at the file, which may be after it began the snapshot.
    pub time: Timestamp,
    pub holder: &'a IndexedSnapshot,
    /// `None`: the snapshot lists the whole tree, and not this file.
    pub run: Option<&'a Run>,
}

impl Sighting<'_> {
    pub fn side(&self) -> Side {
        self.run.map_or(Side::Absent(None), |run| {
            Side::stored(&self.holder.store, &run.entry)
        })
    }

    /// When the path had come to hold this content, where the store says.
    pub fn modified(&self) -> Option<Timestamp> {
        self.run?.entry.entry.modified
    }

    /// A file that was missing just before it was written is no sign that it stayed missing.
    pub fn was_about_to_exist(&self) -> bool {
        self.run.is_some_and(|run| {
            run.entry.entry.held == EntryState::Absent && run.entry.entry.touched == Some(self.time)
        })
    }
}

/// A file, as a snapshot after some time has it.
pub(super) struct Later {
    pub side: Side,
    /// When the store looked at the file, which may be after it began the snapshot.
    pub time: Timestamp,
    pub snapshot_time: Timestamp,
    pub kind: String,
    pub prompt: Option<String>,
    /// It was taken of this file alone, just before a write to it.
    pub is_before_write: bool,
}

pub(super) struct Sightings<'a> {
    history: &'a History,
    guard: &'a WriteGuard,
    ledger: &'a Ledger,
    time: Timestamp,
    /// Our own checkpoints on either side of the time. They record what they left out, so they can vouch that a file was
    /// missing even if none of them ever held it.
    checkpoints: &'a [IndexedSnapshot],
    coverages: HashMap<i64, Covered<'a>>,
}

impl<'a> Sightings<'a> {
    pub fn new(
        history: &'a History,
        guard: &'a WriteGuard,
        ledger: &'a Ledger,
        time: Timestamp,
        checkpoints: &'a [IndexedSnapshot],
    ) -> Self {
        Self {
            history,
            guard,
            ledger,
            time,
            checkpoints,
            coverages: HashMap::new(),
        }
    }

    /// Oldest first. Of the many snapshots that share one copy, only those next to the time can matter.
    pub fn of(&mut self, path: &AbsPath, runs: &'a [Run]) -> Vec<Sighting<'a>> {
        let snapshots: &'a [Holder] = &self.ledger.snapshots;
        let mut sightings = Vec::new();
        let mut neighbours = Vec::from_iter(self.checkpoints);
        for run in runs.iter().filter(|run| self.ledger.was_on_disk(run, path)) {
            let holders = &snapshots[run.holders.clone()];
            let time_of = |holder: &IndexedSnapshot| {
                run.entry
                    .entry
                    .touched
                    .unwrap_or(Timestamp::MIN)
                    .max(holder.snapshot.time)
            };
            let sight = |holder: &'a IndexedSnapshot| Sighting {
                time: time_of(holder),
                holder,
                run: Some(run),
            };
            let (until, after) = holders
                .split_at(holders.partition_point(|holder| time_of(&holder.indexed) <= self.time));
            let is_first_hand = |sighting: &Sighting<'_>| sighting.holder.has_looked_at(path);
            sightings.extend(
                until
                    .iter()
                    .rev()
                    .map(|holder| sight(&holder.indexed))
                    .find(is_first_hand),
            );
            let mut after = after
                .iter()
                .map(|holder| sight(&holder.indexed))
                .filter(is_first_hand);
            sightings.extend(after.clone().next());
            sightings.extend(after.find(|sighting| sighting.holder.snapshot.before_edit));

            neighbours.extend(self.ledger.neighbours(run).map(|other| &other.indexed));
        }
        for holder in neighbours
            .into_iter()
            .filter(|holder| holder.coverage != Coverage::Files)
        {
            if runs.iter().any(|run| self.ledger.is_holder(run, holder)) {
                continue;
            }
            let covered = self
                .coverages
                .entry(holder.order())
                .or_insert_with(|| Covered::new(self.history, holder, self.guard));
            if covered.includes(path) {
                sightings.push(Sighting {
                    time: holder.snapshot.time,
                    holder,
                    run: None,
                });
            }
        }
        sightings.sort_by_key(|sighting| (sighting.time, sighting.holder.order()));
        sightings
    }
}

/// For every file at or beneath `paths`, the first that each store has of each state after `time`. Oldest first.
pub(super) fn later_than(
    history: &History,
    paths: &[AbsPath],
    time: Timestamp,
    guard: &WriteGuard,
) -> Result<HashMap<AbsPath, Vec<Later>>> {
    let ledger = history.index.ledger(Scope::Paths(paths))?;
    let mut sightings = Sightings::new(history, guard, &ledger, time, &[]);
    let files = ledger.files.iter().map(|runs| {
        let path = &runs[0].entry.entry.path;
        let later = sightings
            .of(path, runs)
            .into_iter()
            .filter(|sighting| sighting.time > time)
            .map(|sighting| {
                let Snapshot {
                    time,
                    store,
                    prompt,
                    ..
                } = &sighting.holder.snapshot;
                Later {
                    side: sighting.side(),
                    time: sighting.time,
                    snapshot_time: *time,
                    kind: store.clone(),
                    prompt: prompt.clone(),
                    is_before_write: sighting.holder.is_before_write(),
                }
            });
        (path.clone(), later.collect())
    });
    Ok(files.collect())
}
