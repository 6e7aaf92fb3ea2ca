//! The records at which a file turns from one state to another, over all stores and the notes on what was pruned.
//!
//! It takes the same records as [`crate::history::files_at`] does for one time.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::ops::Range;

use jiff::{SignedDuration, Timestamp};

use crate::history::{Contents, Covered, History, Side, WriteGuard};
use crate::index::{Holder, Ledger, Run};
use crate::model::{AbsPath, Coverage, EntryState, Trigger, Unavailability, VersionMark};
use crate::vault::PrunedVersion;

/// Records in a row that all say the same of a file.
pub(super) struct Stretch<'a> {
    pub holders: &'a [Holder],
    /// For a tree that lacks the file and counts only because of a copy beside it, that copy's snapshots.
    pub beside: &'a [Holder],
    source: Source<'a>,
    /// `None` inside if the file was missing.
    mark: OnceCell<Option<VersionMark>>,
}

#[derive(Clone, Copy)]
enum Source<'a> {
    Entry(&'a Run),
    /// Trees that do not list the file.
    Unlisted,
    /// One record that is in no snapshot.
    Note(Timestamp, Option<VersionMark>),
}

#[derive(Clone, Copy)]
pub(super) struct Record<'s, 'a> {
    pub stretch: &'s Stretch<'a>,
    pub holder: Option<&'a Holder>,
    pub time: Timestamp,
}

impl<'a> Stretch<'a> {
    fn new(source: Source<'a>, holders: &'a [Holder]) -> Self {
        Self {
            holders,
            beside: &[],
            source,
            mark: OnceCell::new(),
        }
    }

    /// When the store looked at the file, which may be after it began the snapshot.
    pub fn time_of(&self, holder: &Holder) -> Timestamp {
        let taken = holder.indexed.snapshot.time;
        match self.source {
            Source::Entry(run) => run.entry.entry.touched.map_or(taken, |at| at.max(taken)),
            _ => taken,
        }
    }

    pub fn start(&self) -> Timestamp {
        match self.source {
            Source::Note(time, _) => time,
            _ => self.time_of(&self.holders[0]),
        }
    }

    pub fn modified(&self) -> Option<Timestamp> {
        match self.source {
            Source::Entry(run) => run.entry.entry.modified,
            _ => None,
        }
    }

    pub fn is_missing(&self) -> bool {
        match self.source {
            Source::Entry(run) => run.entry.entry.held == EntryState::Absent,
            Source::Unlisted => true,
            Source::Note(_, mark) => mark.is_none(),
        }
    }

    fn first_after(&self, path: &AbsPath, time: Timestamp) -> Option<Record<'_, 'a>> {
        let record = |holder, time| Record {
            stretch: self,
            holder,
            time,
        };
        if let Source::Note(noted, _) = self.source {
            return (noted > time).then(|| record(None, noted));
        }
        let first = self
            .holders
            .partition_point(|holder| self.time_of(holder) <= time);
        let holder = self.holders[first..]
            .iter()
            .find(|holder| holder.indexed.has_looked_at(path))?;
        Some(record(Some(holder), self.time_of(holder)))
    }
}

pub(super) struct Reader<'a> {
    history: &'a History,
    guard: &'a WriteGuard,
    ledger: &'a Ledger,
    /// Where in the ledger each series of our own whole checkpoints is.
    checkpoints: Vec<Range<usize>>,
    coverages: HashMap<i64, Covered<'a>>,
    contents: Contents<'a>,
}

impl<'a> Reader<'a> {
    pub fn new(history: &'a History, guard: &'a WriteGuard, ledger: &'a Ledger) -> Self {
        let mut checkpoints = Vec::new();
        let mut start = 0;
        for series in ledger
            .snapshots
            .chunk_by(|a, b| a.indexed.shares_series_with(&b.indexed))
        {
            if series
                .iter()
                .any(|holder| holder.indexed.coverage.is_whole_checkpoint())
            {
                checkpoints.push(start..start + series.len());
            }
            start += series.len();
        }
        Self {
            history,
            guard,
            ledger,
            checkpoints,
            coverages: HashMap::new(),
            contents: Contents::new(history, guard),
        }
    }

    /// In the order in which they start.
    pub fn stretches(
        &self,
        path: &AbsPath,
        runs: &'a [Run],
        notes: &[PrunedVersion],
    ) -> Vec<Stretch<'a>> {
        let snapshots: &'a [Holder] = &self.ledger.snapshots;
        let note = |time, mark| Stretch::new(Source::Note(time, mark), &[]);
        let mut stretches = Vec::new();
        for noted in notes {
            stretches.push(note(noted.time, noted.mark));
            stretches.extend(noted.until.map(|until| note(until, noted.mark)));
        }
        for run in runs.iter().filter(|run| self.ledger.was_on_disk(run, path)) {
            let holders = &snapshots[run.holders.clone()];
            let stretch = Stretch::new(Source::Entry(run), holders);
            let newest = &snapshots[run.newest()];
            // A restore wrote something else just after it.
            if newest.indexed.snapshot.trigger() == Some(Trigger::PreRestore) {
                let written = stretch
                    .time_of(newest)
                    .checked_add(SignedDuration::from_millis(1));
                stretches.extend(written.map(|time| note(time, Some(VersionMark::UNKNOWN))));
            }
            stretches.extend(says_what_it_held(run).then_some(stretch));
            let trees = self.ledger.neighbours(run).filter(|tree| {
                tree.indexed.coverage != Coverage::Files
                    && !runs
                        .iter()
                        .any(|run| self.ledger.is_holder(run, &tree.indexed))
            });
            stretches.extend(trees.map(|tree| Stretch {
                beside: if tree.indexed.coverage.is_whole_checkpoint() {
                    &[]
                } else {
                    holders
                },
                ..Stretch::new(Source::Unlisted, std::slice::from_ref(tree))
            }));
        }
        // Our own checkpoints can vouch that a file was missing even if none of them ever held it.
        for series in &self.checkpoints {
            let mut held = Vec::from_iter(
                runs.iter()
                    .map(|run| run.holders.clone())
                    .filter(|held| series.contains(&held.start)),
            );
            held.sort_by_key(|held| held.start);
            let mut start = series.start;
            for held in held
                .into_iter()
                .chain(std::iter::once(series.end..series.end))
            {
                let gap = snapshots
                    .get(start..held.start)
                    .filter(|gap| !gap.is_empty());
                stretches.extend(gap.map(|gap| Stretch::new(Source::Unlisted, gap)));
                start = held.end;
            }
        }
        stretches.sort_by_key(Stretch::start);
        stretches
    }

    /// Each record that differs from the one before it, up to the first after `end`.
    pub fn turns<'s>(
        &mut self,
        path: &AbsPath,
        stretches: &'s [Stretch<'a>],
        end: Timestamp,
    ) -> Vec<Record<'s, 'a>> {
        let mut open = Vec::from_iter(stretches);
        let mut turns = Vec::<Record<'s, 'a>>::new();
        loop {
            let last = turns.last().copied();
            let now = last.map_or(Timestamp::MIN, |last| last.time);
            let mut next: Option<Record<'s, 'a>> = None;
            // Those that have not started by the best time so far cannot better it.
            open.retain(|stretch| {
                let best = next.map_or(Timestamp::MAX, |next| next.time);
                if stretch.start() >= best {
                    return true;
                }
                let Some(record) = stretch.first_after(path, now) else {
                    return false;
                };
                if record.time < best
                    && last.is_none_or(|last| !self.is_same(last.stretch, stretch))
                    && self.counts(path, &record)
                {
                    next = Some(record);
                }
                true
            });
            turns.extend(next);
            if next.is_none_or(|next| next.time > end) {
                return turns;
            }
        }
    }

    /// `None` if the file was missing.
    pub fn mark(&mut self, stretch: &Stretch<'a>) -> Option<VersionMark> {
        *stretch.mark.get_or_init(|| match stretch.source {
            Source::Note(_, mark) => mark,
            Source::Unlisted => None,
            Source::Entry(run) => match &run.entry.entry.held {
                EntryState::Absent => None,
                EntryState::Unavailable { reason, .. } => {
                    Some(reason.mark().unwrap_or(VersionMark::UNKNOWN))
                }
                // A copy that one snapshot has can cost only one needless note, which is cheaper than reading it.
                EntryState::Present(stored) => Some(VersionMark::of(stored.hash.or_else(|| {
                    let [first, _, ..] = stretch.holders else {
                        return None;
                    };
                    let side = Side::stored(&first.indexed.store, &run.entry);
                    Some(self.contents.content(side.copy()?).ok()?.hash)
                }))),
            },
        })
    }

    fn is_same(&mut self, one: &Stretch<'a>, other: &Stretch<'a>) -> bool {
        if std::ptr::eq(one, other) {
            return true;
        }
        if one.is_missing() || other.is_missing() {
            return one.is_missing() == other.is_missing();
        }
        let mark = self.mark(one);
        mark != Some(VersionMark::UNKNOWN) && mark == self.mark(other)
    }

    /// A tree that does not list a file says nothing of it if it would have left it out.
    fn counts(&mut self, path: &AbsPath, record: &Record<'_, 'a>) -> bool {
        let (Source::Unlisted, Some(Holder { indexed: tree, .. })) =
            (record.stretch.source, record.holder)
        else {
            return true;
        };
        let covered = self.coverages.entry(tree.order());
        covered
            .or_insert_with(|| Covered::new(self.history, tree, self.guard))
            .includes(path)
    }
}

/// A file that was missing just before it was written is no sign that it stayed missing.
fn says_what_it_held(run: &Run) -> bool {
    match &run.entry.entry.held {
        EntryState::Present(_) => true,
        EntryState::Absent => run.entry.entry.touched.is_none(),
        EntryState::Unavailable { reason, .. } => matches!(reason, Unavailability::Pruned(_)),
    }
}
