//! From when a snapshot or a version ages: not from when it was taken, but from when what it holds was last on disk.
//!
//! Nobody sees the moment at which a version leaves the disk. So it counts as there until the next snapshot shows
//! otherwise, which can only keep it longer.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;

use super::needs::Needs;
use crate::disk;
use crate::error::Result;
use crate::index::{Holder, Ledger, Run};
use crate::model::{Coverage, EntryState, Trigger};
use crate::sources::vault_store;

/// Why a snapshot is younger than its time says.
#[derive(Clone)]
pub(super) enum LastOnDisk {
    /// It is the last to hold this file's present content.
    Now {
        file: String,
    },
    Until(Timestamp),
}

fn time_of(holder: &Holder) -> Timestamp {
    holder.indexed.snapshot.time
}

/// The next snapshot of the same series, by its time.
fn next_in_series(ledger: &Ledger, place: usize) -> Option<Timestamp> {
    let next = ledger.snapshots.get(place + 1)?;
    next.indexed
        .shares_series_with(&ledger.snapshots[place].indexed)
        .then(|| time_of(next))
}

impl Needs<'_> {
    /// A restore, or another tool's edit, replaces a file as soon as it has been copied. Our own hook is called before
    /// an edit that the person may yet refuse.
    fn was_replaced_at_once(&self, Holder { indexed, .. }: &Holder) -> bool {
        let is_restore = indexed.snapshot.trigger() == Some(Trigger::PreRestore);
        indexed.is_before_write()
            && (is_restore || indexed.store != vault_store(&self.history.context))
    }

    /// For those of `places` whose contents outlasted them.
    pub fn last_on_disk(&mut self, places: &HashSet<usize>) -> Result<HashMap<usize, LastOnDisk>> {
        let ledger = self.ledger;
        let mut ages = HashMap::new();
        for &place in places
            .iter()
            .filter(|place| ledger.snapshots[**place].indexed.coverage != Coverage::Files)
        {
            // A whole tree also says which files were not there, and that held until the next one.
            ages.extend(next_in_series(ledger, place).map(|time| (place, LastOnDisk::Until(time))));
        }
        for runs in self.files() {
            // By store, as nothing may count on a copy that another tool will expire. Runs are newest first.
            let mut newer_runs = HashMap::<_, &Run>::new();
            for run in runs {
                let place = run.newest();
                let holder = &ledger.snapshots[run.newest()];
                let newer = newer_runs.insert(&holder.indexed.store.path, run);
                let is_settled = matches!(ages.get(&place), Some(LastOnDisk::Now { .. }));
                if is_settled || !places.contains(&place) {
                    continue;
                }
                let age = match (self.outlasted(run, newer)?, ages.get(&place)) {
                    (Some(LastOnDisk::Until(time)), Some(LastOnDisk::Until(known))) => {
                        LastOnDisk::Until(time.max(*known))
                    }
                    (Some(age), _) => age,
                    // It is the newest version that differs from the disk, and is spared as that.
                    (None, _) => continue,
                };
                ages.insert(place, age);
            }
        }
        Ok(ages)
    }

    /// From when a run ages. `newer` is the file's next run in the same store. `None` if it was never seen to go.
    pub fn age_of_version(&mut self, run: &Run, newer: Option<&Run>) -> Result<Option<LastOnDisk>> {
        let kept_since = self.ledger.snapshots[run.newest()].kept_since;
        Ok(self.outlasted(run, newer)?.map(|age| match age {
            LastOnDisk::Until(time) => LastOnDisk::Until(time.max(kept_since)),
            now @ LastOnDisk::Now { .. } => now,
        }))
    }

    fn outlasted(&mut self, run: &Run, newer: Option<&Run>) -> Result<Option<LastOnDisk>> {
        let ledger = self.ledger;
        let holder = &ledger.snapshots[run.newest()];
        if self.was_replaced_at_once(holder) {
            return Ok(Some(LastOnDisk::Until(time_of(holder))));
        }
        let in_newer_run = newer.and_then(|newer| {
            let holders = &ledger.snapshots[newer.holders.clone()];
            let next = holders.partition_point(|other| time_of(other) < time_of(holder));
            holders.get(next).map(time_of)
        });
        let next = in_newer_run
            .into_iter()
            .chain(next_in_series(ledger, run.newest()));
        Ok(match next.min() {
            Some(time) => Some(LastOnDisk::Until(time)),
            None if self.is_on_disk(run)? => Some(LastOnDisk::Now {
                file: self.name(run),
            }),
            None if self.expendable.contains(&run.entry.key) => {
                Some(LastOnDisk::Until(self.gone_by(run)?))
            }
            None => None,
        })
    }

    /// The earliest time by which a version that has no successor is known to have left the disk.
    fn gone_by(&self, run: &Run) -> Result<Timestamp> {
        let path = &run.entry.entry.path;
        let seen = time_of(&self.ledger.snapshots[run.newest()]);
        let holders = self.history.index.holders(path)?.into_iter();
        let missing = holders.filter(|(_, indexed, _)| indexed.entry.held == EntryState::Absent);
        let times = missing.map(|(holder, ..)| holder.snapshot.time);
        let times = times
            .filter(|time| *time >= seen)
            .chain(disk::last_disturbed(path));
        Ok(times.fold(self.history.context.now(), Ord::min))
    }
}
