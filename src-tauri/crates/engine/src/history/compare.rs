//! Comparing a snapshot with the disk, or with another snapshot.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use super::comparison::{Comparison, Detail, FilePatch, PatchStyle};
use super::databases::named_with;
use super::errors::{ensure_available, not_in_snapshot};
use super::notes::note_pair;
use super::pair::{Pair, disk_side, unmentioned};
use super::{Contents, Covered, History, Side, WriteGuard, is_named};
use crate::disk::Kind;
use crate::error::Result;
use crate::index::IndexedSnapshot;
use crate::model::{AbsPath, Coverage, Phase, ProblemKind, Reason, Remark, SnapshotRef};
use crate::text::diff::Status;

const BRIEF_TIME: Duration = Duration::from_millis(250);

/// The entries that were left out of a snapshot because their paths are not safe.
pub(crate) fn refused_entries(
    history: &History,
    snapshot: &IndexedSnapshot,
) -> Result<Vec<Remark>> {
    let refused = history
        .index
        .problems_of(snapshot)?
        .into_iter()
        .filter(|problem| problem.kind == ProblemKind::UnsafePath);
    Ok(refused
        .map(|problem| Remark::new(problem.path, Reason::UnsafePath(problem.message)))
        .collect())
}

fn pairs_of(
    history: &History,
    from: &IndexedSnapshot,
    to: Option<&SnapshotRef>,
    names: &[AbsPath],
    guard: &WriteGuard,
    contents: &mut Contents<'_>,
) -> Result<(BTreeMap<AbsPath, Pair>, Vec<Remark>)> {
    if from.snapshot.note {
        return Ok((note_pair(history, from, to)?, Vec::new()));
    }
    let groups = names
        .iter()
        .map(|name| named_with(history, name))
        .collect::<Result<Vec<_>>>()?;
    let parts = groups.concat();
    let sides = |snapshot: &IndexedSnapshot| -> Result<BTreeMap<AbsPath, Side>> {
        ensure_available(&snapshot.snapshot)?;
        let covered = Covered::new(history, snapshot, guard);
        let counts = |path: &AbsPath| {
            is_named(&parts, path)
                && snapshot.has_looked_at(path)
                && covered.store_around(path, names).is_none()
        };
        let entries = history
            .index
            .entries(snapshot)?
            .into_iter()
            .filter(|indexed| counts(&indexed.entry.path));
        Ok(entries
            .map(|indexed| {
                (
                    indexed.entry.path.clone(),
                    Side::stored(&snapshot.store, &indexed),
                )
            })
            .collect())
    };
    let mut old = sides(from)?;
    let covered = Covered::new(history, from, guard);
    let mut skipped = if names.is_empty() {
        refused_entries(history, from)?
    } else {
        Vec::new()
    };
    let mut pairs: BTreeMap<AbsPath, Pair> = if let Some(to) = to {
        let to = history.index.resolve(to)?;
        let (mut new, covered_by_new) = (sides(&to)?, Covered::new(history, &to, guard));
        for path in new.keys() {
            old.entry(path.clone())
                .or_insert_with(|| unmentioned(&covered, path));
        }
        let pair = |(path, old)| {
            let new = new
                .remove(&path)
                .unwrap_or_else(|| unmentioned(&covered_by_new, &path));
            (path, Pair { old, new })
        };
        old.into_iter().map(pair).collect()
    } else {
        if covered.is_whole_tree() {
            let (found, unlisted) = covered.on_disk_except(names, |path| old.contains_key(path));
            skipped.extend(unlisted);
            for (path, _) in found.into_iter().filter(|(_, kind)| *kind != Kind::Folder) {
                old.entry(path).or_insert(Side::Unlisted);
            }
        }
        let pair = |(path, old)| {
            let new = disk_side(history, from, &path, contents)?;
            Ok((path, Pair { old, new }))
        };
        old.into_iter().map(pair).collect::<Result<_>>()?
    };
    // Nothing can be said of an ignored file that was too much to save, unless it has come or gone.
    pairs.retain(|path, Pair { old, new }| {
        let is_there = |side: &Side| side.is_over_budget() || side.copy().is_some();
        names.contains(path) || !(old.is_over_budget() && is_there(new))
    });
    let is_matched = |name: &AbsPath| pairs.keys().any(|path| name.contains(path));
    match groups.iter().find(|group| !group.iter().any(is_matched)) {
        Some(group) => Err(not_in_snapshot(&from.snapshot, &group[0])),
        None => Ok((pairs, skipped)),
    }
}

/// Compares with the snapshot `to`, or with the disk. Each patch goes to `patches` as it is made, if asked for.
pub(crate) fn compare_snapshot(
    history: &History,
    from: &SnapshotRef,
    to: Option<&SnapshotRef>,
    names: &[AbsPath],
    detail: Detail,
    mut patches: Option<(PatchStyle, &mut dyn FnMut(FilePatch))>,
) -> Result<Comparison> {
    let from = history.index.resolve(from)?;
    let guard = WriteGuard::load(history)?;
    let mut contents = Contents::new(history, &guard);
    let (pairs, skipped) = pairs_of(history, &from, to, names, &guard, &mut contents)?;
    let whole_tree = from.coverage != Coverage::Files;

    let total = pairs.len();
    let mut entries = Vec::new();
    let mut identical = 0;
    let mut spent = Duration::ZERO;
    for (done, (path, mut pair)) in pairs.into_iter().enumerate() {
        history
            .events
            .progress(Phase::Comparing, done, Some(total), || Some(path.clone()));
        let status = pair.status(&mut contents);
        if status == Status::Identical {
            identical += 1;
            if detail == Detail::Full || !whole_tree {
                entries.push(pair.change(path, &from, status, None, &guard));
            }
        } else if detail == Detail::Brief && (spent > BRIEF_TIME || status == Status::Unavailable) {
            entries.push(pair.change(path, &from, status, None, &guard));
        } else {
            let started = Instant::now();
            let reading = pair.read(status, &mut contents);
            spent += started.elapsed();
            let change = pair.change(path, &from, reading.status, reading.lines, &guard);
            if let Some((style, take)) = &mut patches {
                take(pair.file_patch(change.clone(), &reading, *style));
            }
            entries.push(change);
        }
    }
    Ok(Comparison {
        snapshot: from.snapshot.clone(),
        whole_tree,
        entries,
        identical,
        skipped,
    })
}
