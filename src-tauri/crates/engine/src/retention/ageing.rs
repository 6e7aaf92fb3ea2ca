//! From when a snapshot ages: not from when it was taken, but from when what it holds was last on disk.
//!
//! Nobody sees the moment at which a version leaves the disk. So it counts as there until the next snapshot shows
//! otherwise, which can only keep it longer.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;

use super::needs::Needs;
use crate::error::Result;
use crate::index::{Holder, Ledger, Run};
use crate::model::{Coverage, Trigger};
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
                if is_settled || !places.contains(&place) || self.was_replaced_at_once(holder) {
                    continue;
                }
                let in_newer_run = newer.and_then(|newer| {
                    let holders = &ledger.snapshots[newer.holders.clone()];
                    holders
                        .get(holders.partition_point(|other| time_of(other) < time_of(holder)))
                        .map(time_of)
                });
                let age = match (
                    in_newer_run
                        .into_iter()
                        .chain(next_in_series(ledger, place))
                        .min(),
                    ages.get(&place),
                ) {
                    (Some(time), Some(LastOnDisk::Until(known))) => {
                        LastOnDisk::Until(time.max(*known))
                    }
                    (Some(time), _) => LastOnDisk::Until(time),
                    (None, _) if self.is_on_disk(run)? => LastOnDisk::Now {
                        file: self.name(run),
                    },
                    // It is the newest version that differs from the disk, and is spared as that.
                    (None, _) => continue,
                };
                ages.insert(place, age);
            }
        }
        Ok(ages)
    }
}
