//! What each file was at some time, from whichever store knows best.
//!
//! It is the first copy taken before an edit after that time, unless the time of change of the copy or of the
//! file on disk, or another version, shows a change in between. Otherwise it is the last version up to that time, which may be older.

use std::collections::HashMap;

use jiff::Timestamp;

use super::files::modified;
use super::versions::{content_of, version_key};
use super::{Contents, Covered, Fences, History, Side};
use crate::discover;
use crate::error::Result;
use crate::index::{IndexedSnapshot, Ledger, Run, Scope};
use crate::model::{AbsPath, Coverage, Held, Phase, Presence, Snapshot};

/// One file at the time that was asked for.
pub(crate) struct Then {
    pub path: AbsPath,
    /// A snapshot that mentions it, and that has it as it was unless `side` is unknown.
    pub holder: IndexedSnapshot,
    pub side: Side,
    pub may_be_older: bool,
    /// Why a better version could not be used.
    pub passed_over: Option<String>,
}

/// A file, as a snapshot after some time has it.
pub(super) struct Later {
    pub side: Side,
    /// When the store looked at the file, which may be after it began the snapshot.
    pub time: Timestamp,
    pub snapshot_time: Timestamp,
    pub kind: String,
    pub prompt: Option<String>,
}

/// What one snapshot says of the file.
#[derive(Clone, Copy)]
struct Sighting<'a> {
    time: Timestamp,
    /// In the ledger.
    place: usize,
    /// `None`: the snapshot lists the whole tree, and not this file.
    run: Option<&'a Run>,
    is_before_edit: bool,
}

impl Sighting<'_> {
    fn modified_after(&self, time: Timestamp) -> bool {
        self.run.and_then(|run| run.entry.entry.modified).is_some_and(|modified| modified > time)
    }

    /// A file that was missing just before it was written is no sign that it stayed missing.
    fn was_about_to_exist(&self) -> bool {
        self.run.is_some_and(|run| run.entry.entry.held == Held::Absent && run.entry.entry.touched == Some(self.time))
    }
}

struct Past<'a> {
    history: &'a History,
    fences: &'a Fences,
    ledger: &'a Ledger,
    time: Timestamp,
    contents: Contents<'a>,
    coverages: HashMap<usize, Covered<'a>>,
}

impl History {
    /// Every file with history at or beneath `paths`.
    pub fn files_at(&self, paths: &[AbsPath], time: Timestamp) -> Result<Vec<Then>> {
        let (ledger, fences) = (self.index.ledger(Scope::Paths(paths))?, self.fences()?);
        let contents = Contents::new(self, &fences);
        let mut past =
            Past { history: self, fences: &fences, ledger: &ledger, time, contents, coverages: HashMap::new() };
        let mut files = Vec::new();
        for (done, runs) in ledger.files.iter().enumerate() {
            let path = &runs[0].entry.entry.path;
            self.progress(Phase::Comparing, done, Some(ledger.files.len()), || Some(path.clone()));
            if !discover::is_in_store(path) {
                files.extend(past.choose(path, runs));
            }
        }
        Ok(files)
    }

    /// For every file at or beneath `paths`, the first that each store has of each state after `time`. Oldest first.
    pub(super) fn later_than(
        &self,
        paths: &[AbsPath],
        time: Timestamp,
        fences: &Fences,
    ) -> Result<HashMap<AbsPath, Vec<Later>>> {
        let (ledger, contents) = (self.index.ledger(Scope::Paths(paths))?, Contents::new(self, fences));
        let mut past = Past { history: self, fences, ledger: &ledger, time, contents, coverages: HashMap::new() };
        let files = ledger.files.iter().map(|runs| {
            let path = &runs[0].entry.entry.path;
            let sightings = past.sightings(path, runs).into_iter().filter(|sighting| sighting.time > time);
            let later = sightings.map(|sighting| {
                let Snapshot { time, store, prompt, .. } = &past.holder(sighting.place).snapshot;
                let (kind, prompt) = (store.clone(), prompt.clone());
                Later { side: past.side(&sighting), time: sighting.time, snapshot_time: *time, kind, prompt }
            });
            (path.clone(), later.collect())
        });
        Ok(files.collect())
    }
}

impl<'a> Past<'a> {
    fn holder(&self, place: usize) -> &'a IndexedSnapshot {
        &self.ledger.snapshots[place].indexed
    }

    fn side(&self, sighting: &Sighting<'_>) -> Side {
        sighting.run.map_or(Side::Absent(None), |run| Side::stored(&self.holder(sighting.place).store, &run.entry))
    }

    fn version(&mut self, sighting: &Sighting<'_>) -> (Side, String) {
        let mut side = self.side(sighting);
        let content = content_of(&mut side, &mut self.contents);
        let key = version_key(&side, content);
        (side, key)
    }

    /// Oldest first. Of the many snapshots that share one copy, only those next to the time can matter.
    fn sightings(&mut self, path: &AbsPath, runs: &'a [Run]) -> Vec<Sighting<'a>> {
        let (mut sightings, snapshots) = (Vec::new(), &self.ledger.snapshots);
        for run in runs.iter().filter(|run| snapshots[run.newest()].indexed.speaks_for(path)) {
            let sight = |place: usize| {
                let snapshot = &snapshots[place].indexed.snapshot;
                let time = run.entry.entry.touched.map_or(snapshot.time, |touched| touched.max(snapshot.time));
                Sighting { time, place, run: Some(run), is_before_edit: snapshot.before_edit }
            };
            let later = run.holders.start
                + snapshots[run.holders.clone()].partition_point(|holder| {
                    run.entry.entry.touched.max(Some(holder.indexed.snapshot.time)) <= Some(self.time)
                });
            let mut after = (later..run.holders.end).map(sight);
            sightings.extend((run.holders.start..later).next_back().map(sight));
            sightings.extend(after.clone().next().into_iter().chain(after.find(|sighting| sighting.is_before_edit)));

            let beside = [run.holders.start.checked_sub(1), Some(run.holders.end).filter(|end| *end < snapshots.len())];
            for place in beside.into_iter().flatten() {
                let holder = self.holder(place);
                let lacks_it = holder.coverage != Coverage::Files
                    && holder.shares_series_with(self.holder(run.newest()))
                    && runs.iter().all(|other| !other.holders.contains(&place))
                    && self
                        .coverages
                        .entry(place)
                        .or_insert_with(|| Covered::new(self.history, holder, self.fences))
                        .includes(path);
                let (time, is_before_edit) = (holder.snapshot.time, holder.snapshot.before_edit);
                sightings.extend(lacks_it.then_some(Sighting { time, place, run: None, is_before_edit }));
            }
        }
        let is_first_hand = |sighting: &Sighting<'_>| self.holder(sighting.place).has_looked_at(path);
        if sightings.iter().any(is_first_hand) {
            sightings.retain(is_first_hand);
        }
        sightings.sort_by_key(|sighting| (sighting.time, sighting.place));
        sightings
    }

    fn choose(&mut self, path: &AbsPath, runs: &'a [Run]) -> Option<Then> {
        let sightings = self.sightings(path, runs);
        let (until, after) = sightings.split_at(sightings.partition_point(|sighting| sighting.time <= self.time));
        let (mut passed_over, holder) = (None, self.holder(sightings.last()?.place));
        let then = |holder: &IndexedSnapshot, side, may_be_older, passed_over| {
            Some(Then { path: path.clone(), holder: holder.clone(), side, may_be_older, passed_over })
        };

        if let Some(first) = after.iter().position(|sighting| sighting.is_before_edit) {
            let (side, key) = self.version(&after[first]);
            let written = path.to_path().symlink_metadata().ok().and_then(|found| modified(&found));
            let has_changed = written.is_some_and(|written| self.time < written && written <= after[first].time)
                || after[..=first].iter().any(|sighting| sighting.modified_after(self.time))
                || after[..first].iter().any(|between| {
                    let (side, other) = self.version(between);
                    side.presence() != Presence::Unavailable && other != key
                });
            match side {
                _ if has_changed => {}
                Side::Unavailable { reason, .. } => passed_over = Some(reason),
                side => return then(self.holder(after[first].place), side, false, None),
            }
        }
        for last in until.iter().rev().filter(|sighting| !sighting.was_about_to_exist()) {
            match self.version(last) {
                (Side::Unavailable { reason, .. }, _) => drop(passed_over.get_or_insert(reason)),
                (side, key) => {
                    let is_confirmed = passed_over.is_none()
                        && (last.time == self.time || after.first().is_some_and(|next| self.version(next).1 == key));
                    return then(self.holder(last.place), side, !is_confirmed, passed_over);
                }
            }
        }
        let side = match passed_over {
            Some(reason) => Side::Unavailable { reason, size: None },
            None => Side::Unknown("no store has a version of it from that time".into()),
        };
        then(holder, side, false, None)
    }
}
