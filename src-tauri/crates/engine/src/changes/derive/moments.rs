//! The snapshots of all stores in one order, and what each can say of a path.

use std::cell::OnceCell;
use std::collections::HashMap;

use crate::history::{Contents, Covered, History, Side, WriteGuard, is_settings_change};
use crate::index::{IndexedSnapshot, OpenState, Stretch};
use crate::model::{AbsPath, Coverage, HookEvent, HookRecord, State, Trigger, VAULT_KIND};
use crate::vault::{self, Logged, Vault};
use crate::{sources, sqlite};

/// How far apart, in milliseconds, two tools' times for one event may be.
pub(super) const SKEW: i64 = 2000;

/// A place in the order of all that was recorded.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key {
    /// Unix milliseconds.
    pub time: i64,
    /// Orders the records of one millisecond. A snapshot's is even, which leaves room for what comes just after it.
    pub order: i64,
}

impl Key {
    pub const FIRST: Self = Self::at(i64::MIN);
    pub const LAST: Self = Self::at(i64::MAX);

    pub const fn at(time: i64) -> Self {
        Self { time, order: 0 }
    }

    pub fn just_after(self) -> Self {
        Self {
            order: self.order + 1,
            ..self
        }
    }
}

/// One snapshot.
pub(super) struct Moment<'a> {
    pub indexed: &'a IndexedSnapshot,
    pub hook: Option<&'a HookRecord>,
    pub key: Key,
    /// Backtrail took it. Its times are exact, and it is not a copy of another tool's snapshot.
    pub is_own: bool,
    /// It is from before the stretch, and only says what some files held then.
    pub is_earlier: bool,
    /// The first moment of its series, among those next to it, that covers the same paths.
    epoch: usize,
    covered: OnceCell<Covered<'a>>,
}

impl Moment<'_> {
    pub fn project(&self) -> &AbsPath {
        &self.indexed.snapshot.project
    }

    pub fn trigger(&self) -> Option<Trigger> {
        self.indexed.snapshot.trigger()
    }

    pub fn has_state(&self) -> bool {
        self.hook.is_none_or(|hook| !hook.has_no_state)
    }

    /// It lists a whole tree, so it also says which files were not there.
    pub fn is_whole(&self) -> bool {
        self.indexed.coverage != Coverage::Files && self.indexed.snapshot.unavailable.is_none()
    }

    /// It holds the files that a command names, beside the checkpoint of its project.
    pub fn is_of_named_files(&self) -> bool {
        self.hook.is_some_and(|hook| !hook.has_no_state)
            && self.indexed.coverage == Coverage::Files
            && !self.trigger().is_some_and(Trigger::is_edit)
    }

    pub fn as_open_state(&self, is_end_due: bool) -> Option<OpenState> {
        self.is_whole().then(|| OpenState {
            snapshot: self.indexed.order(),
            is_end_due,
        })
    }

    /// The recorder puts off reading a file that keeps changing, so a version that it merely repeats may be stale.
    pub fn may_be_stale(&self) -> bool {
        self.trigger() == Some(Trigger::Recorder)
    }
}

/// A restore, and what it left at each path. `None` for a database whose rows it changed, or if it was interrupted.
pub(super) struct Restored {
    pub logged: Logged,
    pub written: HashMap<AbsPath, Option<State>>,
}

pub(super) struct Moments<'a> {
    pub all: Vec<Moment<'a>>,
    /// Each series' moments, by their places in `all`.
    pub series: HashMap<i64, Vec<usize>>,
    /// For each project, the series that list it whole.
    pub whole_series: HashMap<&'a AbsPath, Vec<i64>>,
    /// By the place of their pre-restore snapshots.
    pub restores: HashMap<usize, Restored>,
    /// The project and the time of each of our snapshots that follows steps which have been pruned.
    gaps: Vec<(AbsPath, i64)>,
    hooked: HookedSpans<'a>,
    by_number: HashMap<i64, usize>,
    whole_states: HashMap<&'a AbsPath, Vec<usize>>,
    history: &'a History,
    guard: &'a WriteGuard,
}

impl<'a> Moments<'a> {
    pub fn new(history: &'a History, stretch: &'a Stretch, guard: &'a WriteGuard) -> Self {
        let listed = stretch.snapshots.iter();
        let mut all = Vec::from_iter(listed.filter_map(|(indexed, hook)| {
            let snapshot = &indexed.snapshot;
            let is_own = snapshot.store == VAULT_KIND;
            // The index numbers a snapshot anew when it is pinned. The vault never does.
            let number = vault::number_of(&indexed.key).filter(|_| is_own);
            let time = snapshot.time.as_millisecond();
            (!is_settings_change(snapshot) && !sources::has_leftovers(&snapshot.store)).then(|| {
                Moment {
                    indexed,
                    hook: hook.as_ref(),
                    key: Key {
                        time,
                        order: 2 * number.unwrap_or(indexed.order()),
                    },
                    is_own,
                    is_earlier: time < stretch.start,
                    epoch: 0,
                    covered: OnceCell::new(),
                }
            })
        }));
        all.sort_by_key(|moment| moment.key);
        let hooked = HookedSpans::of(&all);
        all.retain(|moment| moment.is_own || !hooked.is_echo(moment, moment.key.time));

        let mut moments = Self {
            all,
            series: HashMap::new(),
            whole_series: HashMap::new(),
            restores: HashMap::new(),
            gaps: Vec::new(),
            hooked,
            by_number: HashMap::new(),
            whole_states: HashMap::new(),
            history,
            guard,
        };
        moments.add_series();
        // A vault that cannot be read is among the problems already. Its restores then end at the next version.
        if let Ok(Some(vault)) = Vault::open_existing(&history.context.vault_path()) {
            moments.gaps = vault::gaps(&vault).unwrap_or_default();
            moments.add_restores(&vault);
        }
        moments
    }

    fn add_series(&mut self) {
        for (place, moment) in self.all.iter().enumerate() {
            let indexed = moment.indexed;
            self.by_number.insert(indexed.order(), place);
            if moment.has_state()
                && !indexed.snapshot.note
                && indexed.snapshot.unavailable.is_none()
            {
                self.series.entry(indexed.series()).or_default().push(place);
            }
            if moment.is_whole() {
                let project = &indexed.snapshot.project;
                self.whole_states.entry(project).or_default().push(place);
                let series = self.whole_series.entry(project).or_default();
                if series.last() != Some(&indexed.series()) {
                    series.push(indexed.series());
                }
            }
        }
        for series in self.whole_series.values_mut() {
            series.sort_unstable();
            series.dedup();
        }
        for places in self.series.values_mut() {
            places.sort_by_key(|place| self.all[*place].indexed.order());
            let mut epoch = places[0];
            for &place in places.iter() {
                if self.all[place].indexed.coverage != self.all[epoch].indexed.coverage {
                    epoch = place;
                }
                self.all[place].epoch = epoch;
            }
        }
    }

    fn add_restores(&mut self, vault: &Vault) {
        let is_restore =
            |(_, moment): &(usize, &Moment<'a>)| moment.trigger() == Some(Trigger::PreRestore);
        let places = self.all.iter().enumerate().filter(is_restore);
        let places = HashMap::<&String, usize>::from_iter(
            places.map(|(place, moment)| (&moment.indexed.snapshot.id, place)),
        );
        if places.is_empty() {
            return;
        }
        // The log is newest first, and the remainder of a restore shares the snapshot of the one before it.
        for logged in vault.restores().unwrap_or_default() {
            let pre_restore = logged.restore.pre_restore.as_ref();
            let Some(&place) = pre_restore.and_then(|id| places.get(id)) else {
                continue;
            };
            let steps = vault.steps(logged.number).unwrap_or_default();
            let written = steps.iter().map(|step| {
                let after = step.as_file().filter(|_| logged.finished);
                (
                    logged.restore.anchor.join(step.path()),
                    after.map(|file| file.after),
                )
            });
            let written = written.collect();
            self.restores.insert(place, Restored { logged, written });
        }
    }

    /// The place in `all` of the snapshot with this number in the index.
    pub fn numbered(&self, number: i64) -> Option<usize> {
        self.by_number.get(&number).copied()
    }

    /// The first snapshot from `from` on that lists all of `project`.
    pub fn next_whole_state(&self, project: &AbsPath, from: Key) -> Option<usize> {
        let next = project.ancestors().filter_map(|folder| {
            let states = self.whole_states.get(&folder)?;
            let next = states.partition_point(|place| self.all[*place].key < from);
            states.get(next).copied()
        });
        next.min()
    }

    /// Whether our hooks were reporting the session of another tool's snapshot at this millisecond.
    pub fn is_hooked(&self, moment: &Moment<'_>, time: i64) -> bool {
        self.hooked.is_echo(moment, time)
    }

    /// Whether steps that could have changed `path` between these milliseconds have been pruned.
    pub fn has_gap(&self, path: &AbsPath, after: i64, until: i64) -> bool {
        self.gaps
            .iter()
            .any(|(project, time)| after < *time && *time <= until && project.contains(path))
    }

    /// Whether `path` belongs to a file whose newest copy is a SQLite database, or could be an encrypted one.
    pub fn is_companion(&self, path: &AbsPath, contents: &mut Contents<'_>) -> bool {
        let Some(database) = sqlite::database_named_by(path) else {
            return false;
        };
        let holders = self.history.index.holders(&database).unwrap_or_default();
        let mut copies = holders
            .iter()
            .filter_map(|(holder, entry, _)| Side::stored(&holder.store, entry).copy().cloned());
        copies.next().is_some_and(|copy| {
            contents.is_database(&copy) || sqlite::could_be_encrypted(path.as_str(), copy.size)
        })
    }

    /// Whether both cover the same paths, being neighbours in one series.
    pub fn is_same_epoch(&self, a: usize, b: usize) -> bool {
        self.all[a].epoch == self.all[b].epoch
    }

    /// Whether the snapshot's entry for `path` says what was on the disk.
    pub fn vouches_for(&self, place: usize, path: &AbsPath) -> bool {
        let moment = &self.all[place];
        let indexed = moment.indexed;
        moment.is_own
            || (indexed.is_trusted_for(path)
                && indexed.has_looked_at(path)
                && (!moment.is_whole() || self.covered(place).store_around(path, &[]).is_none()))
    }

    /// Whether the snapshot would have listed `path`, had it been there.
    pub fn covers(&self, place: usize, path: &AbsPath) -> bool {
        let moment = &self.all[place];
        let Coverage::Checkpoint { folders, left_out } = &moment.indexed.coverage else {
            return moment.is_whole() && self.covered(place).includes(path);
        };
        // A checkpoint records what it left out. Today's rules would not do, as a step may have changed them.
        let Some(name) = path.relative_to(moment.project()) else {
            return false;
        };
        let name = name.as_str();
        let is_in = |folder: &String| {
            folder.is_empty()
                || name
                    .strip_prefix(folder)
                    .is_some_and(|rest| rest.starts_with('/'))
        };
        let mut parts = name
            .match_indices('/')
            .map(|(end, _)| &name[..=end])
            .chain([name]);
        folders.iter().any(is_in)
            && !parts.any(|part| {
                left_out
                    .binary_search_by(|listed| listed.as_str().cmp(part))
                    .is_ok()
            })
    }

    fn covered(&self, place: usize) -> &Covered<'a> {
        let first = &self.all[self.all[place].epoch];
        first
            .covered
            .get_or_init(|| Covered::new(self.history, first.indexed, self.guard))
    }
}

/// The times during which our own hooks reported all that an agent did, by session.
struct HookedSpans<'a>(HashMap<&'a str, Vec<HookedSpan<'a>>>);

struct HookedSpan<'a> {
    project: &'a AbsPath,
    times: std::ops::RangeInclusive<i64>,
}

impl<'a> HookedSpans<'a> {
    /// Each span lasts from a prompt to the last hook call before the next prompt.
    fn of(moments: &[Moment<'a>]) -> Self {
        let mut sessions = HashMap::<_, Vec<HookedSpan<'a>>>::new();
        for moment in moments.iter().filter(|moment| moment.is_own) {
            let snapshot = &moment.indexed.snapshot;
            let Some((hook, session)) = moment.hook.zip(snapshot.session.as_deref()) else {
                continue;
            };
            let spans = sessions.entry(session).or_default();
            let time = moment.key.time;
            if hook.event == HookEvent::Prompt && !hook.is_before_only {
                spans.push(HookedSpan {
                    project: &snapshot.project,
                    times: time - SKEW..=time + SKEW,
                });
            } else if let Some(span) = spans.last_mut() {
                span.times = *span.times.start()..=time + SKEW;
            }
        }
        Self(sessions)
    }

    /// Whether another tool's snapshot only repeats what the hooks saw. Its times are less exact than theirs, so it
    /// could make a file seem to go back and forth.
    fn is_echo(&self, moment: &Moment<'_>, time: i64) -> bool {
        let snapshot = &moment.indexed.snapshot;
        let is_within = |spans: &Vec<HookedSpan<'_>>| {
            let next = spans.partition_point(|span| *span.times.start() <= time);
            spans[..next].last().is_some_and(|span| {
                span.times.contains(&time) && span.project.overlaps(&snapshot.project)
            })
        };
        match snapshot.session.as_deref() {
            _ if snapshot.note => false,
            Some(session) => self.0.get(session).is_some_and(is_within),
            None => snapshot.before_edit && self.0.values().any(is_within),
        }
    }
}
