//! Follows one file through the snapshots of all stores, and finds each time that its version changed.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use gix::bstr::ByteSlice;

use super::moments::{Key, Moments};
use crate::history::{Contents, Side};
use crate::index::{Held, IndexedSnapshot, StretchRun, VersionRef};
use crate::model::{
    AbsPath, Coverage, Dropped, EntryState, Shape, State, Trigger, Unavailability, VersionMark,
};
use crate::sqlite;

/// A file going from one version to the next, at some time between `confirmed` and `seen`.
pub(super) struct Transition {
    pub path: AbsPath,
    pub before: VersionRef,
    pub after: VersionRef,
    /// When the earlier version was first seen.
    pub established: Key,
    /// When the earlier version was last seen, by any store.
    pub confirmed: Key,
    /// When one of our own hooks or checkpoints last read it.
    pub confirmed_by_us: Key,
    /// When the later version was first seen. [`Key::LAST`] if it is whatever the disk has now.
    pub seen: Key,
    /// The moment that saw it.
    pub seen_by: usize,
    /// When the file says that it was written, if that fits.
    pub written: Option<i64>,
    /// The earlier version was saved, and has been pruned or lost since.
    pub was_saved: bool,
}

impl Transition {
    /// The earliest and the latest millisecond at which it can have happened.
    pub fn bounds(&self) -> (i64, i64) {
        self.written
            .map_or((self.confirmed.time, self.seen.time), |time| (time, time))
    }
}

/// Some snapshots of one series that all say the same of the file.
struct Span<'a> {
    holders: &'a [usize],
    says: Says<'a>,
}

#[derive(Clone, Copy)]
enum Says<'a> {
    Entry(&'a StretchRun),
    /// These whole snapshots do not list it. `listed_by` is the moment just before them, if that one did.
    Unlisted {
        listed_by: Option<usize>,
    },
    /// The restore that began with this snapshot wrote it.
    Restored(State),
}

/// The version that the file has at the point that the walk has reached.
struct Current {
    span: usize,
    holder: usize,
    established: Key,
    confirmed: Key,
    confirmed_by_us: Key,
}

/// With `to_disk`, the last transition is from the file's newest known version to whatever is on disk.
pub(super) fn of_file<'a>(
    moments: &'a Moments<'a>,
    path: &'a AbsPath,
    runs: &'a [StretchRun],
    to_disk: bool,
    contents: &mut Contents<'_>,
) -> Vec<Transition> {
    // A database is saved as one copy. Its log is a part of that, and no file of its own.
    if moments.is_companion(path, contents) {
        return Vec::new();
    }
    let spans = spans_of(moments, path, runs);
    if spans.len() < 2 && !to_disk {
        return Vec::new();
    }
    let walk = Walk {
        moments,
        path,
        spans,
    };
    walk.run(to_disk, contents)
}

fn spans_of<'a>(moments: &'a Moments<'_>, path: &AbsPath, runs: &'a [StretchRun]) -> Vec<Span<'a>> {
    let mut spans = Vec::new();
    let mut listed = Vec::new();
    for run in runs {
        let Some(series) = moments.series.get(&run.series) else {
            continue;
        };
        let position =
            |number| series.partition_point(|place| moments.all[*place].indexed.order() < number);
        let range = position(run.numbers.start)..position(run.numbers.end);
        let holders = &series[range.clone()];
        let Some(first) = holders.first() else {
            continue;
        };
        listed.push((run.series, range));
        // Only our own store can say that a file was there and too large or locked. Another's copy may have expired.
        let is_replayed = moments.all[*first].indexed.snapshot.is_replayed();
        let is_unknown_base = is_replayed && moments.all[*first].indexed.is_before_write();
        let is_silent = !is_unknown_base
            && matches!(&run.entry.entry.held, EntryState::Unavailable { reason, .. }
            if !moments.all[*first].is_own
                || *reason == Unavailability::Forgotten
                || (moments.all[*first].is_of_named_files() && moments.all[*first].indexed.is_before_write()));
        if is_silent {
            continue;
        }
        spans.push(Span {
            holders,
            says: Says::Entry(run),
        });
        let restore = moments.restores.get(first);
        if let Some(state) = restore.and_then(|restore| *restore.written.get(path)?) {
            spans.push(Span {
                holders,
                says: Says::Restored(state),
            });
        }
    }
    listed.sort_by_key(|(series, range)| (*series, range.start));
    let around = moments.whole_series.iter();
    let around = around.filter(|(project, _)| project.contains(path));
    let mut around = Vec::from_iter(around.flat_map(|(_, series)| series));
    around.sort_unstable();
    for number in around {
        let series = &moments.series[number];
        let first = listed.partition_point(|(series, _)| series < number);
        let ranges = listed[first..]
            .iter()
            .take_while(|(series, _)| series == number);
        let mut start = 0;
        for range in ranges
            .map(|(_, range)| range.clone())
            .chain(std::iter::once(series.len()..series.len()))
        {
            if start < range.start {
                let listed_by = start.checked_sub(1).map(|last| series[last]);
                spans.push(Span {
                    holders: &series[start..range.start],
                    says: Says::Unlisted { listed_by },
                });
            }
            start = range.end;
        }
    }
    spans
}

struct Walk<'a> {
    moments: &'a Moments<'a>,
    path: &'a AbsPath,
    spans: Vec<Span<'a>>,
}

impl Walk<'_> {
    /// Spans that agree with the current version wait outside the queue, and catch up only when another may disagree.
    /// So the work grows with the file's versions, and not with the snapshots.
    fn run(&self, to_disk: bool, contents: &mut Contents<'_>) -> Vec<Transition> {
        let mut transitions = Vec::new();
        let mut queue = BinaryHeap::new();
        let enqueue = |queue: &mut BinaryHeap<_>, span: usize, position: usize| {
            if position < self.spans[span].holders.len() {
                queue.push(Reverse((self.key(span, position), span, position)));
            }
        };
        (0..self.spans.len()).for_each(|span| enqueue(&mut queue, span, 0));
        let mut agreeing = Vec::<(usize, usize)>::new();
        let mut current = None::<Current>;
        while let Some(Reverse((key, span, position))) = queue.pop() {
            let holders = self.spans[span].holders;
            let holder = holders[position];
            if !self.sees(span, holder) {
                let rest = &holders[position..];
                let same = rest.partition_point(|other| self.moments.is_same_epoch(holder, *other));
                enqueue(&mut queue, span, position + same.max(1));
                continue;
            }
            if let Some(known) = &mut current {
                self.catch_up(&mut agreeing, key, known);
                if self.is_same([(known.span, known.holder), (span, holder)], contents) {
                    // Our own copy outlasts another tool's, unless it has gone already.
                    let is_own = |holder: usize| self.moments.all[holder].is_own;
                    let rank = |span, holder| (self.mark(span).is_none(), is_own(holder));
                    if rank(span, holder) >= rank(known.span, known.holder) {
                        (known.span, known.holder) = (span, holder);
                    }
                    agreeing.push((span, position));
                    continue;
                }
                let is_repeat = position > 0 && matches!(self.spans[span].says, Says::Entry(_));
                if is_repeat && self.moments.all[holder].may_be_stale() {
                    enqueue(&mut queue, span, position + 1);
                    continue;
                }
                transitions.push(self.transition(known, Some((span, holder, key))));
                for (span, position) in agreeing.drain(..) {
                    enqueue(&mut queue, span, position);
                }
            }
            agreeing.push((span, position));
            current = Some(Current {
                span,
                holder,
                established: key,
                confirmed: key,
                confirmed_by_us: Key::FIRST,
            });
        }
        if let Some(known) = current.as_mut().filter(|_| to_disk) {
            self.catch_up(&mut agreeing, Key::LAST, known);
            transitions.push(self.transition(known, None));
        }
        transitions
    }

    /// Moves the agreeing spans on to `until`, and notes the last of their snapshots on the way.
    fn catch_up(&self, agreeing: &mut Vec<(usize, usize)>, until: Key, known: &mut Current) {
        agreeing.retain_mut(|(span, position)| {
            let holders = self.spans[*span].holders;
            let is_passed = |place: &usize| self.key_of(*span, *place) < until;
            let passed = &holders[*position..];
            let passed = &passed[..passed.partition_point(is_passed)];
            let seeing = passed
                .iter()
                .rev()
                .take_while(|place| self.sees(*span, **place));
            // The first of a span was read, even by the recorder.
            let is_read = |place: &&usize| {
                let moment = &self.moments.all[**place];
                moment.is_own && (!moment.may_be_stale() || **place == holders[0])
            };
            if let Some(last) = seeing.clone().next() {
                known.confirmed = known.confirmed.max(self.key_of(*span, *last));
                if let Some(read) = seeing
                    .take_while(|place| self.moments.all[**place].is_own)
                    .find(is_read)
                {
                    known.confirmed_by_us = known.confirmed_by_us.max(self.key_of(*span, *read));
                }
            }
            *position += passed.len();
            *position < holders.len()
        });
    }

    fn key(&self, span: usize, position: usize) -> Key {
        self.key_of(span, self.spans[span].holders[position])
    }

    /// A store may look at a file after it has begun the snapshot.
    fn key_of(&self, span: usize, holder: usize) -> Key {
        let key = self.moments.all[holder].key;
        match self.spans[span].says {
            Says::Entry(run) => seen_at(key, run),
            Says::Unlisted { .. } => key,
            Says::Restored(_) => key.just_after(),
        }
    }

    fn sees(&self, span: usize, holder: usize) -> bool {
        match self.spans[span].says {
            Says::Entry(_) => self.moments.vouches_for(holder, self.path),
            // A checkpoint takes the tracked files even of a folder that it otherwise leaves out.
            Says::Unlisted { listed_by } => {
                self.moments.covers(holder, self.path)
                    || listed_by.is_some_and(|earlier| {
                        self.moments.all[earlier].is_own && !self.moments.covers(earlier, self.path)
                    })
            }
            Says::Restored(_) => true,
        }
    }

    fn held(&self, span: usize) -> Held {
        match self.spans[span].says {
            Says::Entry(run) => match &run.entry.entry.held {
                EntryState::Present(stored) => Held::Stored {
                    size: stored.size,
                    hash: stored.hash.map(|hash| hash.to_string()),
                },
                EntryState::Absent => Held::Absent,
                EntryState::Unavailable { .. } => Held::Unavailable,
            },
            Says::Unlisted { .. } => Held::Absent,
            Says::Restored(state) => {
                state
                    .content()
                    .map_or(Held::Absent, |content| Held::Restored {
                        size: content.size,
                        hash: content.hash.to_string(),
                        mode: match state {
                            State::File { mode, .. } => Some(mode),
                            State::Absent | State::Folder { .. } | State::Link { .. } => None,
                        },
                        is_link: matches!(state, State::Link { .. }),
                    })
            }
        }
    }

    fn side(&self, span: usize, holder: usize) -> Side {
        let store = &self.moments.all[holder].indexed.store;
        match self.spans[span].says {
            Says::Entry(run) => Side::stored(store, &run.entry),
            Says::Unlisted { .. } => Side::Absent(None),
            Says::Restored(state) => Side::restored(store, state),
        }
    }

    /// Which content the span had, if that has been pruned or lost.
    fn mark(&self, span: usize) -> Option<VersionMark> {
        match self.spans[span].says {
            Says::Entry(run) => match &run.entry.entry.held {
                EntryState::Unavailable { reason, .. } => reason.mark(),
                EntryState::Present(_) | EntryState::Absent => None,
            },
            Says::Unlisted { .. } | Says::Restored(_) => None,
        }
    }

    fn is_same(&self, sightings: [(usize, usize); 2], contents: &mut Contents<'_>) -> bool {
        let [mut a, mut b] = sightings.map(|(span, holder)| self.side(span, holder));
        let marks = sightings.map(|(span, _)| self.mark(span));
        // A version is the same one as ever after its bytes have gone, or pruning would seem to have changed the file.
        if let ([Some(mark), other], side, _) | ([other, Some(mark)], _, side) = (marks, &b, &a) {
            let content = || contents.content(side.copy()?).ok();
            let hash = other
                .is_none()
                .then(content)
                .flatten()
                .map(|content| content.hash);
            return other.unwrap_or(VersionMark::of(hash)) == mark;
        }
        let (Some(first), Some(second)) = (a.copy(), b.copy()) else {
            return a.presence() == b.presence();
        };
        let holders = sightings.map(|(_, holder)| self.moments.all[holder].indexed);
        // Stores keep permissions in different ways, and git may have converted the line endings.
        let is_one_kind = holders[0].snapshot.store == holders[1].snapshot.store;
        let modes = first
            .mode
            .zip(second.mode)
            .filter(|_| is_one_kind && cfg!(unix));
        if first.is_link != second.is_link
            || modes.is_some_and(|(old, new)| (old ^ new) & 0o144 != 0)
        {
            return false;
        }
        if [first, second]
            .iter()
            .any(|copy| copy.provenance.is_some_and(|known| known.is_approximate()))
        {
            let [a, b] = [&mut a, &mut b].map(|side| Some(Shape::of(&contents.load(side)?)));
            return a.zip(b).is_some_and(|(a, b)| a.matches(b, Dropped::Ends));
        }
        if first.is_link || first.size == second.size {
            // A checkpoint that somebody asked for may have copied a database through SQLite, as a restore of rows does.
            let is_captured = |holder: &&IndexedSnapshot| {
                matches!(
                    holder.snapshot.trigger(),
                    Some(Trigger::Manual | Trigger::PreRestore)
                )
            };
            let may_be_restamped =
                first.size.is_multiple_of(sqlite::SMALLEST_PAGE) && holders.iter().any(is_captured);
            return contents.have_same_bytes(first, second)
                || (may_be_restamped
                    && contents
                        .load(&mut a)
                        .zip(contents.load(&mut b))
                        .is_some_and(|(a, b)| sqlite::differ_only_in_stamps(&a, &b)));
        }
        let is_git =
            |holder: &&IndexedSnapshot| matches!(holder.coverage, Coverage::Repositories { .. });
        if is_one_kind || !holders.iter().any(is_git) {
            return false;
        }
        let [a, b] = [&mut a, &mut b].map(|side| Some(contents.load(side)?.replace("\r\n", "\n")));
        a.is_some() && a == b
    }

    /// `to` is the span, the moment and the time at which the next version was seen, or `None` for the disk.
    fn transition(&self, from: &Current, to: Option<(usize, usize, Key)>) -> Transition {
        let version = |holder: usize, held| VersionRef {
            snapshot: self.moments.all[holder].indexed.order(),
            held,
        };
        let (seen_by, seen) = to.map_or((from.holder, Key::LAST), |(_, holder, key)| (holder, key));
        let written = to.and_then(|(span, ..)| match self.spans[span].says {
            Says::Entry(run) => Some(run.entry.entry.modified?.as_millisecond()),
            Says::Unlisted { .. } | Says::Restored(_) => None,
        });
        Transition {
            path: self.path.clone(),
            before: version(from.holder, self.held(from.span)),
            after: version(
                seen_by,
                to.map_or(Held::OnDisk { size: None }, |(span, ..)| self.held(span)),
            ),
            established: from.established,
            confirmed: from.confirmed,
            confirmed_by_us: from.confirmed_by_us,
            seen,
            seen_by,
            was_saved: self.mark(from.span).is_some(),
            // The file system's clock lags by a few milliseconds.
            written: written
                .filter(|time| (from.confirmed.time - 1000..=seen.time).contains(time))
                .map(|time| time.max(from.confirmed.time)),
        }
    }
}

/// When the snapshot with this key looked at the run's file.
pub(super) fn seen_at(key: Key, run: &StretchRun) -> Key {
    let touched = run.entry.entry.touched;
    Key {
        time: touched.map_or(key.time, |touched| touched.as_millisecond().max(key.time)),
        ..key
    }
}
