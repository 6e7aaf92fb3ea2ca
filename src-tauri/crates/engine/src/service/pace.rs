//! Decides when a project's changes have settled, and limits how often a file that never settles is saved.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use crate::model::AbsPath;

/// A burst of changes is over once nothing has changed for this long.
const QUIET: Duration = Duration::from_millis(700);
const LONGEST_BURST: Duration = Duration::from_secs(15);
/// A file that has been changing for this long is busy. It gets its own schedule, and no longer holds up the others.
const BUSY_AFTER: Duration = Duration::from_secs(3);
/// A busy file is saved this long after it began to change, or later if it is in debt.
const FIRST_SAMPLE: Duration = Duration::from_secs(5);
/// The rate limit is a debt of time. Each save of a file adds this much, and as much again for each MiB. The debt
/// shrinks as time passes.
const COST: Duration = Duration::from_secs(30);
/// A file whose debt is above this waits until it is not.
const CREDIT: Duration = Duration::from_secs(15 * 60);
/// Whatever its debt, a file that has not changed for this long is saved.
const SURELY_SETTLED: Duration = Duration::from_secs(60);

/// The first and the last change since a save.
#[derive(Clone, Copy)]
struct ChangeSpan {
    first: Instant,
    last: Instant,
}

#[derive(Default)]
pub(super) struct Pace {
    changed: HashMap<AbsPath, ChangeSpan>,
    /// When each file's debt reaches zero.
    debt_ends: HashMap<AbsPath, Instant>,
}

impl Pace {
    pub fn note_change(&mut self, path: AbsPath, now: Instant) {
        self.changed
            .entry(path)
            .or_insert(ChangeSpan {
                first: now,
                last: now,
            })
            .last = now;
    }

    /// When a file that is busy or over its credit may be saved. Any other file gets `None`, and goes with the burst.
    fn own_due_time(
        &self,
        path: &AbsPath,
        ChangeSpan { first, last }: ChangeSpan,
    ) -> Option<Instant> {
        let debt = self
            .debt_ends
            .get(path)
            .map_or(Duration::ZERO, |end| end.saturating_duration_since(first));
        let wanted = if last - first > BUSY_AFTER {
            (first + FIRST_SAMPLE.max(debt / 4)).min(last + QUIET)
        } else if debt > CREDIT {
            last + QUIET
        } else {
            return None;
        };
        let allowed = (first + debt.saturating_sub(CREDIT)).min(last + SURELY_SETTLED);
        Some(wanted.max(allowed))
    }

    /// When the next checkpoint is due, or `None` if nothing has changed.
    pub fn due(&self) -> Option<Instant> {
        let mut burst: Option<ChangeSpan> = None;
        let mut earliest_own: Option<Instant> = None;
        for (path, &span) in &self.changed {
            if let Some(due) = self.own_due_time(path, span) {
                earliest_own = Some(earliest_own.map_or(due, |earliest| earliest.min(due)));
            } else {
                let burst = burst.get_or_insert(span);
                burst.first = burst.first.min(span.first);
                burst.last = burst.last.max(span.last);
            }
        }
        let burst_end = burst.map(|burst| (burst.last + QUIET).min(burst.first + LONGEST_BURST));
        burst_end.into_iter().chain(earliest_own).min()
    }

    /// The changed files that a checkpoint taken now should not read yet.
    pub fn deferred(&self, now: Instant) -> HashSet<AbsPath> {
        let waiting = self
            .changed
            .iter()
            .filter(|(path, span)| self.own_due_time(path, **span).is_some_and(|due| due > now));
        waiting.map(|(path, _)| path.clone()).collect()
    }

    /// Records that a checkpoint has saved every changed file except the `deferred` ones.
    pub fn note_checkpoint(
        &mut self,
        deferred: &HashSet<AbsPath>,
        size_of: impl Fn(&AbsPath) -> Option<u64>,
        now: Instant,
    ) {
        self.debt_ends.retain(|_, end| *end > now);
        for (path, _) in self.changed.extract_if(|path, _| !deferred.contains(path)) {
            if let Some(size) = size_of(&path) {
                *self.debt_ends.entry(path).or_insert(now) +=
                    COST * (1 + (size >> 20).min(100) as u32);
            }
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    /// The seconds at which checkpoints are taken, given when each file is written, in tenths of a second.
    fn saves(writes: impl IntoIterator<Item = (u64, String)>, size: u64) -> Vec<u64> {
        let start = Instant::now();
        let mut pace = Pace::default();
        let mut saves = Vec::new();
        for (tenths, name) in writes.into_iter().chain([(1_000_000, String::new())]) {
            let now = start + Duration::from_millis(100 * tenths);
            while let Some(due) = pace.due().filter(|due| *due <= now) {
                pace.note_checkpoint(&pace.deferred(due), |_| Some(size), due);
                saves.push((due - start).as_secs());
            }
            pace.note_change(AbsPath::from(format!("/{name}")), now);
        }
        saves
    }

    #[test]
    fn a_burst_is_one_save_and_each_settled_edit_its_own() {
        assert_eq!(saves((0..80).map(|step| (step, step.to_string())), 10), [8]);
        assert_eq!(
            saves((0..20).map(|step| (step * 20, "a".into())), 10).len(),
            20
        );
    }

    #[test]
    fn a_file_that_never_stops_is_sampled_and_its_last_state_is_saved() {
        for (step, size, most) in [(1, 10, 160), (20, 10, 160), (1, 40 << 20, 10)] {
            let saves = saves(
                (0..36_000)
                    .step_by(step)
                    .map(|tenths| (tenths, "log".into())),
                size,
            );
            assert!(
                (3..most).contains(&saves.len()) && saves[0] <= 5,
                "{saves:?}"
            );
            assert!((3598..=3660).contains(saves.last().unwrap()), "{saves:?}");
        }
    }

    #[test]
    fn a_busy_file_does_not_hold_up_another_file() {
        let writes =
            (0..3000).map(|tenths| (tenths, if tenths == 2000 { "work" } else { "log" }.into()));
        assert!(saves(writes, 40 << 20).contains(&200));
    }
}
