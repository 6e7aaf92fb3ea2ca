//! What was done to files right after a snapshot, or for a prompt.

use std::collections::{BTreeMap, BTreeSet};

use super::pair::{Pair, unmentioned};
use super::prompts::prompt_changes;
use super::sightings::{Later, later_than};
use super::{
    Contents, Covered, History, PromptChanges, Side, WriteGuard, ensure_available, is_named,
    not_in_snapshot,
};
use crate::disk::Kind;
use crate::error::{Code, Error, Result};
use crate::index::IndexedSnapshot;
use crate::model::{AbsPath, Coverage, SnapshotRef};
use crate::text::diff::Status;

/// One file, on both sides of a change.
pub(crate) struct Alteration {
    pub path: AbsPath,
    pub before: Side,
    /// `None` if no store has a version from after it, so that only the disk can say.
    pub after: Option<Side>,
}

/// The snapshot from before a change, and the files that were changed.
pub(crate) type Alterations = (IndexedSnapshot, Vec<Alteration>);

impl Contents<'_> {
    /// Whether two sides differ in content or in existence. A side that cannot be read differs from everything.
    pub fn differ(&mut self, a: &Side, b: &Side) -> bool {
        Pair {
            old: a.clone(),
            new: b.clone(),
        }
        .status(self)
            != Status::Identical
    }
}

/// Finds each file's "after" version. For a file that is named, or that the snapshot holds by itself, that is its next
/// version in any store. For the other files of a whole tree, it is in the same tool's next snapshot.
pub(crate) fn alterations_after(
    history: &History,
    snapshot: &IndexedSnapshot,
    names: &[AbsPath],
    guard: &WriteGuard,
) -> Result<Alterations> {
    ensure_available(&snapshot.snapshot)?;
    // Nothing was about to happen when a person or the recorder took a checkpoint. Its change is the next real one,
    // however many hook calls found nothing new before that.
    let awaits_change = !snapshot.snapshot.before_edit && snapshot.coverage.is_whole_checkpoint();
    let repeat = if awaits_change {
        history.index.last_repeat_of(snapshot)?
    } else {
        None
    };
    let snapshot = repeat.as_ref().unwrap_or(snapshot);
    let own = &snapshot.snapshot;
    let covered = Covered::new(history, snapshot, guard);
    let mut before = sides_before(history, snapshot, names)?;
    let asked = match names {
        [] if covered.is_whole_tree() => vec![own.project.clone()],
        [] => before.keys().cloned().collect(),
        names => names.to_vec(),
    };
    let mut later = later_than(history, &asked, own.time, guard)?;
    let has_next = covered.is_whole_tree() && history.index.has_whole_tree_after(snapshot)?;
    let on_disk = if covered.is_whole_tree() && !has_next {
        covered.on_disk(names).0
    } else {
        Vec::new()
    };
    let unlisted = on_disk
        .into_iter()
        .filter(|(_, kind)| *kind != Kind::Folder)
        .map(|(path, _)| path);
    for path in BTreeSet::from_iter(later.keys().cloned().chain(unlisted)) {
        if !before.contains_key(&path) && covered.includes(&path) {
            before.insert(path, (Side::Unlisted, own.time));
        }
    }
    if let Some(name) = names
        .iter()
        .find(|name| !before.keys().any(|path| name.contains(path)))
    {
        return Err(not_in_snapshot(own, name));
    }

    let mut contents = Contents::new(history, guard);
    let mut found = Vec::new();
    for (path, (before, time)) in before
        .into_iter()
        .filter(|(path, _)| covered.store_around(path, names).is_none())
    {
        let mut later = Vec::from_iter(
            later
                .remove(&path)
                .into_iter()
                .flatten()
                .filter(|later| later.time > time),
        );
        later.retain(|later| {
            !(awaits_change && later.is_before_write) || contents.differ(&before, &later.side)
        });
        let goes_by_tool = snapshot.coverage != Coverage::Files && !names.contains(&path);
        let after = match later
            .iter()
            .find(|later| goes_by_tool && later.kind == own.store)
        {
            Some(next) => Some(next.side.clone()),
            None if goes_by_tool && has_next => continue,
            None => later
                .into_iter()
                .map(|later| later.side)
                .find(|side| contents.differ(&before, side)),
        };
        // If neither side can be read, nothing shows that the file changed.
        let is_unknowable = [Some(&before), after.as_ref()]
            .iter()
            .flatten()
            .all(|side| matches!(side, Side::Unavailable { .. }));
        if after
            .as_ref()
            .is_none_or(|after| contents.differ(&before, after))
            && !(goes_by_tool && is_unknowable && after.is_some())
        {
            found.push(Alteration {
                path,
                before,
                after,
            });
        }
    }
    Ok((snapshot.clone(), found))
}

/// The snapshot's files, each with the time at which the store read it.
fn sides_before(
    history: &History,
    snapshot: &IndexedSnapshot,
    names: &[AbsPath],
) -> Result<BTreeMap<AbsPath, (Side, jiff::Timestamp)>> {
    let entries = history
        .index
        .entries(snapshot)?
        .into_iter()
        .filter(|indexed| {
            is_named(names, &indexed.entry.path) && snapshot.has_looked_at(&indexed.entry.path)
        });
    let sides = entries.map(|indexed| {
        let time = indexed
            .entry
            .touched
            .map_or(snapshot.snapshot.time, |touched| {
                touched.max(snapshot.snapshot.time)
            });
        (
            indexed.entry.path.clone(),
            (Side::stored(&snapshot.store, &indexed), time),
        )
    });
    Ok(sides.collect())
}

/// The prompt's changes, from each store that knows of it. If a store records no end, the next prompt's start is used.
pub(crate) fn alterations_for_prompt(
    history: &History,
    name: &SnapshotRef,
    names: &[AbsPath],
    guard: &WriteGuard,
) -> Result<Vec<Alterations>> {
    let mut all = Vec::new();
    let mut seen = BTreeSet::new();
    for PromptChanges {
        before: start,
        after: end,
        mut paths,
        ..
    } in prompt_changes(history, name)?
    {
        let covered = Covered::new(history, &start, guard);
        let mut sides = sides_before(history, &start, &[])?;
        paths.retain(|path| {
            is_named(names, path)
                && start.has_looked_at(path)
                && covered.store_around(path, &[]).is_none()
                && seen.insert(path.clone())
        });
        let mut later = later_than(
            history,
            if end.is_some() { &[] } else { &paths },
            start.snapshot.time,
            guard,
        )?;
        let mut found = Vec::new();
        for path in paths {
            let before = sides
                .remove(&path)
                .map_or_else(|| unmentioned(&covered, &path), |(side, _)| side);
            let is_next = |later: &Later| {
                later.kind == start.snapshot.store && later.prompt != start.snapshot.prompt
            };
            let after = match &end {
                Some(end) => Some(
                    history
                        .index
                        .entry(end, &path)?
                        .map_or(Side::Unlisted, |entry| Side::stored(&end.store, &entry)),
                ),
                None => later
                    .remove(&path)
                    .into_iter()
                    .flatten()
                    .find(is_next)
                    .map(|later| later.side),
            };
            found.push(Alteration {
                path,
                before,
                after,
            });
        }
        drop(covered);
        all.push((start, found));
    }
    match names
        .iter()
        .find(|name| !seen.iter().any(|path| name.contains(path)))
    {
        Some(name) => Err(Error::at(
            Code::NotFound,
            name,
            format!("That prompt changed nothing at {name}. Check the path."),
        )),
        None => Ok(all),
    }
}
