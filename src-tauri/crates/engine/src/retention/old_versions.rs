//! Which versions may go from the vault's snapshots that stay.
//!
//! A version goes from all its snapshots at once, or from none. While one of them needs its bytes, taking it from the
//! others would free nothing.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use jiff::Timestamp;

use super::ageing::LastOnDisk;
use super::needs::Needs;
use super::plan::{OldVersion, StorePrune};
use super::vault_rules::{self, Rules};
use crate::error::Result;
use crate::index::{EntryKey, Run};
use crate::model::{AbsPath, Content, EntryState, Hash};
use crate::sources::vault_store;
use crate::sqlite;
use crate::vault::{self, SnapshotRow};

/// Snapshots, by their positions in the ledger.
pub(super) struct Places(Vec<usize>);

impl Places {
    pub fn of(places: impl IntoIterator<Item = usize>) -> Self {
        let mut places = Vec::from_iter(places);
        places.sort_unstable();
        Self(places)
    }

    pub fn count_in(&self, range: &Range<usize>) -> usize {
        let before = |end: usize| self.0.partition_point(|place| *place < end);
        before(range.end) - before(range.start)
    }
}

/// What the rules for every store say of the runs.
pub(super) struct VersionLimits<'a> {
    /// A run can go only if its newest snapshot is among these.
    pub at_risk: &'a HashSet<usize>,
    /// The runs that are last copies.
    pub last_resorts: &'a [&'a Run],
    /// Whether a run is past the limits, given when it was last on disk.
    pub is_past: &'a dyn Fn(EntryKey, Timestamp) -> bool,
}

/// What the vault's own rules say.
struct Decided {
    /// The snapshots that are removed whole.
    going: Places,
    /// Those that must keep every file, such as pins.
    kept_whole: Places,
    /// The contents that a restore or a captured table needs.
    in_other_use: HashSet<Hash>,
}

/// Adds the versions that may go to the vault's part of a plan, whose snapshots are settled, and counts its bytes.
pub(super) fn add(
    own: &mut StorePrune,
    needs: &mut Needs<'_>,
    limits: &VersionLimits<'_>,
    Rules {
        vault,
        rows,
        reasons,
    }: &Rules,
    is_allowed: impl Fn(&Hash) -> bool,
) -> Result<()> {
    let going = vault_rules::numbers(&own.remove);
    let holders = needs.ledger.snapshots.iter().enumerate();
    let places = holders.filter(|(_, holder)| holder.indexed.store == own.store);
    let places =
        HashMap::<_, _>::from_iter(places.map(|(place, holder)| (&holder.indexed.key, place)));
    let place_of = |number: i64| places.get(&vault::key_of(number)).copied();
    // A snapshot that the index has yet to read may need any version.
    let is_unread = |row: &SnapshotRow| row.snapshot.files > 0 && place_of(row.number).is_none();
    if !rows.iter().any(is_unread) {
        let is_kept_whole = |row: &&SnapshotRow| {
            row.snapshot.pinned || reasons.contains_key(&vault::key_of(row.number))
        };
        let decided = Decided {
            going: Places::of(going.iter().filter_map(|number| place_of(*number))),
            kept_whole: Places::of(
                rows.iter()
                    .filter(is_kept_whole)
                    .filter_map(|row| place_of(row.number)),
            ),
            in_other_use: vault::contents_in_other_use(vault, &going)?,
        };
        own.versions = find(needs, limits, decided)?;
        own.versions.retain(|version| is_allowed(&version.hash));
    }
    if !own.is_empty() {
        let contents = Vec::from_iter(own.versions.iter().map(|version| version.hash));
        own.bytes += vault::bytes_freed_by_removing(vault, &going, &contents)?;
    }
    Ok(())
}

fn content_of(run: &Run) -> Option<Content> {
    match &run.entry.entry.held {
        EntryState::Present(stored) => Some(Content {
            hash: stored.hash?,
            size: stored.size,
        }),
        EntryState::Absent | EntryState::Unavailable { .. } => None,
    }
}

/// A database is of no use without the companions that were saved with it, nor they without it.
fn unit_of(run: &Run) -> AbsPath {
    let path = &run.entry.entry.path;
    sqlite::database_named_by(path).unwrap_or_else(|| path.clone())
}

/// Largest first.
fn find(
    needs: &mut Needs<'_>,
    limits: &VersionLimits<'_>,
    decided: Decided,
) -> Result<Vec<OldVersion>> {
    let ledger = needs.ledger;
    let own = vault_store(&needs.history.context);
    let mut spared_at = HashMap::<AbsPath, Vec<usize>>::new();
    for run in limits.last_resorts {
        spared_at
            .entry(unit_of(run))
            .or_default()
            .push(run.newest());
    }
    let is_spared = |run: &Run| {
        let mut places = spared_at.get(&unit_of(run)).into_iter().flatten();
        decided.kept_whole.count_in(&run.holders) > 0
            || places.any(|place| run.holders.contains(place))
    };

    let mut staying = decided.in_other_use;
    let mut candidates = Vec::new();
    for runs in &ledger.files {
        let mut newer = None;
        for run in runs {
            let holder = &ledger.snapshots[run.newest()];
            if holder.indexed.store != own {
                continue;
            }
            let newer = newer.replace(run);
            let goes_anyway = decided.going.count_in(&run.holders) == run.holders.len();
            let Some(content) = content_of(run).filter(|_| !goes_anyway) else {
                continue;
            };
            let may_go =
                content.size > 0 && limits.at_risk.contains(&run.newest()) && !is_spared(run);
            let age = if may_go {
                needs.age_of_version(run, newer)?
            } else {
                None
            };
            match age {
                Some(LastOnDisk::Until(time)) if (limits.is_past)(run.entry.key, time) => {
                    candidates.push((content, run, time))
                }
                _ => _ = staying.insert(content.hash),
            }
        }
    }
    // A file may have gone back to an old version, unseen.
    for (content, run, _) in &candidates {
        if !staying.contains(&content.hash) && needs.is_on_disk(run)? {
            staying.insert(content.hash);
        }
    }

    let mut versions = HashMap::<Hash, OldVersion>::new();
    candidates.retain(|(content, ..)| !staying.contains(&content.hash));
    for (Content { hash, size }, run, last_on_disk) in candidates {
        let first = &ledger.snapshots[run.holders.start].indexed.snapshot;
        let is_expendable = needs.expendable.contains(&run.entry.key);
        let version = versions.entry(hash).or_insert_with(|| OldVersion {
            path: run.entry.entry.path.clone(),
            project: first.project.clone(),
            size,
            time: first.time,
            last_on_disk,
            hash,
            is_expendable,
        });
        version.time = version.time.min(first.time);
        version.last_on_disk = version.last_on_disk.max(last_on_disk);
        version.is_expendable &= is_expendable;
    }
    let mut versions = Vec::from_iter(versions.into_values());
    // Among sizes within a factor of two, the one that has been off the disk longest comes first.
    versions.sort_by_cached_key(|version| {
        let rank = (version.size.leading_zeros(), version.last_on_disk);
        (rank, version.path.clone(), *version.hash.as_bytes())
    });
    Ok(versions)
}
