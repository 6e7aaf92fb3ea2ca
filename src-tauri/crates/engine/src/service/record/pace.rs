//! When a project's changes have settled, and how often a file that never settles is saved.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use crate::model::AbsPath;

/// A burst is over once nothing has changed for this long.
const QUIET: Duration = Duration::from_millis(700);
const LONGEST_BURST: Duration = Duration::from_secs(15);
/// A file that has been changing for this long no longer holds up the others.
const RESTLESS_AFTER: Duration = Duration::from_secs(3);
const FIRST_SAMPLE: Duration = Duration::from_secs(5);
/// Each save of a file puts it this far in debt, and as far again for each MiB. Time pays the debt off.
const COST: Duration = Duration::from_secs(30);
const CREDIT: Duration = Duration::from_secs(15 * 60);
/// However deep in debt, a file that has been left alone for this long is saved.
const SURELY_SETTLED: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(super) struct Pace {
    /// When each path was first and last heard of, since it was last saved.
    changed: HashMap<AbsPath, (Instant, Instant)>,
    paid_off: HashMap<AbsPath, Instant>,
}

impl Pace {
    pub fn hear_of(&mut self, path: AbsPath, now: Instant) {
        self.changed.entry(path).or_insert((now, now)).1 = now;
    }

    /// When a path that is restless or in debt may be saved; `None` for any other.
    fn turn_of(&self, path: &AbsPath, (first, last): (Instant, Instant)) -> Option<Instant> {
        let debt = self.paid_off.get(path).map_or(Duration::ZERO, |paid| paid.saturating_duration_since(first));
        let turn = match last - first > RESTLESS_AFTER {
            true => (first + FIRST_SAMPLE.max(debt / 4)).min(last + QUIET),
            false if debt > CREDIT => last + QUIET,
            false => return None,
        };
        Some(turn.max((first + debt.saturating_sub(CREDIT)).min(last + SURELY_SETTLED)))
    }

    pub fn due(&self) -> Option<Instant> {
        let (mut burst, mut turn) = (None::<(Instant, Instant)>, None::<Instant>);
        for (path, &(first, last)) in &self.changed {
            match self.turn_of(path, (first, last)) {
                Some(own) => turn = Some(turn.map_or(own, |turn| turn.min(own))),
                None => burst = Some(burst.map_or((first, last), |burst| (burst.0.min(first), burst.1.max(last)))),
            }
        }
        burst.map(|(first, last)| (last + QUIET).min(first + LONGEST_BURST)).into_iter().chain(turn).min()
    }

    /// Those that a checkpoint taken now should pass over.
    pub fn resting(&self, now: Instant) -> HashSet<AbsPath> {
        let waiting =
            self.changed.iter().filter(|(path, heard)| self.turn_of(path, **heard).is_some_and(|turn| turn > now));
        waiting.map(|(path, _)| path.clone()).collect()
    }

    pub fn saved_all_but(
        &mut self,
        resting: &HashSet<AbsPath>,
        size_of: impl Fn(&AbsPath) -> Option<u64>,
        now: Instant,
    ) {
        self.paid_off.retain(|_, paid| *paid > now);
        for (path, _) in self.changed.extract_if(|path, _| !resting.contains(path)) {
            if let Some(size) = size_of(&path) {
                *self.paid_off.entry(path).or_insert(now) += COST * (1 + (size >> 20).min(100) as u32);
            }
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    /// The seconds at which checkpoints are taken, given when each file is written, in tenths of a second.
    fn saves(writes: impl IntoIterator<Item = (u64, String)>, size: u64) -> Vec<u64> {
        let (start, mut pace, mut saves) = (Instant::now(), Pace::default(), Vec::new());
        for (tenths, name) in writes.into_iter().chain([(1_000_000, String::new())]) {
            let now = start + Duration::from_millis(100 * tenths);
            while let Some(due) = pace.due().filter(|due| *due <= now) {
                pace.saved_all_but(&pace.resting(due), |_| Some(size), due);
                saves.push((due - start).as_secs());
            }
            pace.hear_of(AbsPath::from(format!("/{name}")), now);
        }
        saves
    }

    #[test]
    fn a_burst_is_one_save_and_each_settled_edit_its_own() {
        assert_eq!(saves((0..80).map(|step| (step, step.to_string())), 10), [8]);
        assert_eq!(saves((0..20).map(|step| (step * 20, "a".into())), 10).len(), 20);
    }

    #[test]
    fn a_file_that_never_stops_is_sampled_and_its_last_state_is_saved() {
        for (step, size, most) in [(1, 10, 160), (20, 10, 160), (1, 40 << 20, 10)] {
            let saves = saves((0..36_000).step_by(step).map(|tenths| (tenths, "log".into())), size);
            assert!((3..most).contains(&saves.len()) && saves[0] <= 5, "{saves:?}");
            assert!((3598..=3660).contains(saves.last().unwrap()), "{saves:?}");
        }
    }

    #[test]
    fn it_does_not_hold_up_another_file() {
        let writes = (0..3000).map(|tenths| (tenths, if tenths == 2000 { "work" } else { "log" }.into()));
        assert!(saves(writes, 40 << 20).contains(&200));
    }
}
