//! Whether a file looks lost, and which copy of it is the best to bring back.
//!
//! It looks lost if its newest known content is not on the disk, and the disk has nothing there or has gone back to an
//! earlier content. A rename is no loss. Nor is a switch, a stash or a committed deletion, while git still has that content.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use jiff::Timestamp;

use super::harm::{Harm, Judge, walk_project};
use crate::changes::renames::was_renamed;
use crate::error::Result;
use crate::history::{History, Side, WriteGuard, is_stored_companion};
use crate::index::{Held, IndexedEntry, IndexedSnapshot};
use crate::model::{
    AbsPath, Change, ChangeKind, Dropped, EntryState, Method, Provenance, Shape, Unavailability,
};

pub(crate) struct LooksLost {
    pub path: AbsPath,
    pub(super) harm: Harm,
    /// The newest snapshot that names it.
    pub named_by: IndexedSnapshot,
    /// `None` if it has no copy that may be used.
    pub best: Option<Copy>,
    /// It had a newer version than `best`, of which there is no such copy.
    pub has_newer: bool,
    /// It has an approximate copy, which was not asked for.
    pub has_guess: bool,
    /// What deleted it or threw it back, if that is known.
    pub cause: Option<Change>,
}

#[derive(Clone)]
pub(crate) struct Copy {
    pub holder: IndexedSnapshot,
    pub entry: IndexedEntry,
    /// When the file was last seen so.
    pub time: Timestamp,
}

impl Copy {
    fn new(holder: IndexedSnapshot, entry: IndexedEntry) -> Self {
        let time = match entry.entry.touched {
            // A step's snapshot repeats the last version that was known, however old.
            Some(seen) if holder.snapshot.is_replayed() => seen,
            touched => touched.unwrap_or(Timestamp::MIN).max(holder.snapshot.time),
        };
        // The Trash has whole seconds, and nothing of the file comes after it.
        let is_trashed = entry
            .entry
            .provenance
            .is_some_and(|known| known.method == Method::Trash);
        let time = time
            .checked_add(jiff::SignedDuration::from_millis(
                999 * i64::from(is_trashed),
            ))
            .unwrap_or(time);
        Self {
            holder,
            entry,
            time,
        }
    }

    pub fn provenance(&self) -> Option<Provenance> {
        self.entry.entry.provenance
    }

    pub fn is(&self, method: Method) -> bool {
        self.provenance()
            .is_some_and(|known| known.method == method)
    }

    fn side(&self) -> Side {
        Side::stored(&self.holder.store, &self.entry)
    }
}

#[derive(Default)]
pub(crate) struct Wanted {
    pub is_exact_only: bool,
    /// These count as lost if they are missing, or whoever threw them back.
    pub named: HashSet<AbsPath>,
}

pub(crate) fn looks_lost(
    history: &History,
    paths: &[AbsPath],
    wanted: &Wanted,
) -> Result<Vec<LooksLost>> {
    let guard = WriteGuard::load(history)?;
    let mut judge = Judge::new(history, &guard);
    let mut lost = Vec::new();
    for path in paths.iter().filter(|path| guard.refusal(path).is_none()) {
        lost.extend(judge.looks_lost(path, wanted)?);
    }
    judge.drop_held_by_git(&mut lost, wanted);
    judge.drop_carried_on(&mut lost, wanted);
    Ok(lost)
}

impl Judge<'_> {
    fn looks_lost(&mut self, path: &AbsPath, wanted: &Wanted) -> Result<Option<LooksLost>> {
        let history = self.history;
        let holders = history.index.holders(path)?.into_iter();
        let holders =
            holders.filter(|(holder, ..)| holder.is_trusted_for(path) && !holder.snapshot.note);
        let mut copies = Vec::from_iter(holders.map(|(holder, entry, _)| Copy::new(holder, entry)));
        copies.retain(|copy| copy.entry.entry.held != EntryState::Absent);
        // What was never saved was never on the disk.
        copies.sort_by_key(|copy| {
            (
                copy.is(Method::Unsaved),
                Reverse((copy.time, copy.holder.snapshot.time)),
                // A transcript has one time for both sides of an edit.
                copy.holder.snapshot.before_edit,
                copy.provenance().map(|known| known.fidelity),
            )
        });
        let Some(newest) = copies.first().filter(|newest| {
            !matches!(
                newest.entry.entry.held,
                EntryState::Unavailable {
                    reason: Unavailability::Forgotten,
                    ..
                }
            )
        }) else {
            return Ok(None);
        };
        let named_by = newest.holder.clone();
        let disk = self.contents.on_disk(&named_by.base_of(path), path);
        // Most files are as their newest copies have them, and were not put back so by a command.
        let last = history
            .index
            .links_at(path)?
            .pop()
            .filter(|(change, _)| !change.undone);
        let kind = last.as_ref().map(|(change, _)| change.kind);
        let is_named = wanted.named.contains(path);
        let (harm, first) = match &disk {
            Side::Absent(None) => {
                let is_undone = matches!(&last, Some((change, link)) if change.kind == ChangeKind::Restore && link.after.held == Held::Absent);
                if !is_named && (is_undone || was_renamed(history, path)?) {
                    return Ok(None);
                }
                (Harm::Deleted, 0)
            }
            Side::Present(_) => match self.gone_back(path, &disk, &copies, kind, is_named) {
                Some(found) => found,
                None => return Ok(None),
            },
            _ => return Ok(None),
        };
        if !is_named
            && (self.is_built(&named_by.snapshot.project, path)
                || is_stored_companion(history, path, &mut self.contents)?)
        {
            return Ok(None);
        }
        let mut file = LooksLost {
            path: path.clone(),
            harm,
            named_by,
            best: None,
            has_newer: false,
            has_guess: false,
            cause: last
                .filter(|(_, link)| {
                    (harm == Harm::Deleted) == (link.after.held == Held::Absent)
                        || link.after.held.is_on_disk()
                })
                .map(|(change, _)| change)
                .filter(|change| change.kind == ChangeKind::Command || harm == Harm::Deleted),
        };
        // An empty version may itself be the damage.
        let has_content = copies[first..]
            .iter()
            .any(|copy| copy.side().copy().is_some_and(|copy| copy.size > 0));
        for copy in copies
            .drain(first..)
            .filter(|copy| harm == Harm::Deleted || !copy.is(Method::Unsaved))
        {
            let side = copy.side();
            if has_content && side.size() == Some(0) {
                continue;
            } else if harm != Harm::Deleted && self.is_like(&copy, &disk) {
                break;
            }
            let is_guess =
                wanted.is_exact_only && copy.provenance().is_some_and(Provenance::is_approximate);
            if !is_guess
                && side
                    .copy()
                    .is_some_and(|content| self.contents.content(content).is_ok())
            {
                file.best = Some(copy);
                break;
            }
            (file.has_newer, file.has_guess) = (true, file.has_guess || is_guess);
        }
        Ok(Some(file))
    }

    /// Whether the copy is what the disk has, but for what its record may have dropped.
    fn is_like(&mut self, copy: &Copy, disk: &Side) -> bool {
        let (mut side, mut disk) = (copy.side(), disk.clone());
        let Some((stored, live)) = side.copy().zip(disk.copy()) else {
            return false;
        };
        if stored.size == live.size && self.contents.have_same_bytes(stored, live) {
            return true;
        }
        let is_vague = copy.provenance().is_some_and(Provenance::is_approximate)
            || matches!(
                copy.holder.coverage,
                crate::model::Coverage::Repositories { .. }
            );
        is_vague
            && self
                .contents
                .load(&mut side)
                .zip(self.contents.load(&mut disk))
                .is_some_and(|(a, b)| Shape::of(&a).matches(Shape::of(&b), Dropped::Ends))
    }

    /// If the disk has been emptied or has gone back: which, and the place among `copies` of the version that it lost.
    fn gone_back(
        &mut self,
        path: &AbsPath,
        disk: &Side,
        copies: &[Copy],
        last: Option<ChangeKind>,
        is_named: bool,
    ) -> Option<(Harm, usize)> {
        let by_command = last == Some(ChangeKind::Command) || is_named;
        // An edit or a restore that goes back is meant to.
        if last == Some(ChangeKind::Restore) || (!by_command && self.is_like(&copies[0], disk)) {
            return None;
        }
        let lost = copies
            .iter()
            .position(|copy| copy.side().copy().is_some() && !self.is_like(copy, disk))?;
        let version = &copies[lost];
        let is_newest = copies[..lost]
            .iter()
            .all(|copy| copy.side().copy().is_none());
        let live = disk.copy()?;
        let written = Timestamp::try_from(live.modified()?).ok()?;
        if version.is(Method::Unsaved)
            || written.as_second()
                < version
                    .entry
                    .entry
                    .modified
                    .unwrap_or(version.time)
                    .min(version.time)
                    .as_second()
            || !(by_command || is_newest && (lost == 0 || last != Some(ChangeKind::Edit)))
        {
            return None;
        }
        if live.size == 0 {
            return Some((Harm::Emptied, lost));
        }
        let is_earlier = copies[lost..]
            .iter()
            .any(|copy| !copy.is(Method::Unsaved) && self.is_like(copy, disk))
            || {
                let bytes = self.contents.load(&mut disk.clone())?;
                let top = self.top_of(path)?;
                let commits = self.repositories.get_mut(&top)?.as_mut()?;
                let committed = commits.blob_in(commits.tree_before(version.time)?, path)?;
                commits.blobs_of(&bytes).contains(&committed)
            };
        is_earlier.then_some((Harm::Discarded, lost))
    }

    /// Leaves out the files whose best copy is only a draft of what was later committed or stashed.
    fn drop_carried_on(&mut self, lost: &mut Vec<LooksLost>, wanted: &Wanted) {
        let mut asked = HashMap::<AbsPath, Vec<_>>::new();
        let mut in_head = HashSet::new();
        for file in lost
            .iter()
            .filter(|file| !wanted.named.contains(&file.path))
        {
            let Some(top) = self.top_of(&file.path) else {
                continue;
            };
            let Some(Some(commits)) = self.repositories.get_mut(&top) else {
                continue;
            };
            let disk = self.contents.on_disk(&top, &file.path);
            let sides = file.best.iter().map(Copy::side).chain([disk]);
            let contents = sides.filter_map(|mut side| self.contents.load(&mut side));
            let known = contents
                .flat_map(|bytes| commits.blobs_of(&bytes))
                .collect();
            let since = file
                .best
                .as_ref()
                .map_or(file.named_by.snapshot.time, |best| best.time);
            let went = file
                .cause
                .as_ref()
                .and_then(|cause| cause.ended)
                .unwrap_or(Timestamp::MAX);
            let is_in_head = commits
                .head_tree()
                .and_then(|tree| commits.blob_in(tree, &file.path))
                .is_some();
            in_head.extend((is_in_head && file.harm != Harm::Discarded).then(|| file.path.clone()));
            asked.entry(top).or_default().push((
                file.path.clone(),
                since.as_second()..=went.as_second(),
                known,
            ));
        }
        for (top, files) in asked {
            let commits = self.repositories.get_mut(&top).and_then(Option::as_mut);
            let carried = commits
                .map(|commits| commits.carried_on(files))
                .unwrap_or_default();
            lost.retain_mut(|file| {
                let is_carried = carried.contains(&file.path);
                file.has_newer |= is_carried;
                !is_carried || in_head.contains(&file.path)
            });
        }
    }

    fn drop_held_by_git(&mut self, lost: &mut Vec<LooksLost>, wanted: &Wanted) {
        let mut asked = HashMap::<AbsPath, Vec<_>>::new();
        for file in lost
            .iter()
            .filter(|file| !wanted.named.contains(&file.path))
        {
            let bytes = file
                .best
                .as_ref()
                .and_then(|best| self.contents.load(&mut best.side()));
            let Some((top, Some(commits))) = self
                .top_of(&file.path)
                .and_then(|top| Some((top.clone(), self.repositories.get_mut(&top)?)))
            else {
                continue;
            };
            let is_committed = commits
                .head_tree()
                .and_then(|tree| commits.blob_in(tree, &file.path))
                .is_some();
            let is_from_git = file
                .best
                .as_ref()
                .and_then(Copy::provenance)
                .is_some_and(Provenance::is_leftover);
            let blobs = match (file.harm, bytes) {
                (Harm::Deleted | Harm::Emptied, _) if is_committed => continue,
                // If nothing saw it go, the last version that an agent saw need not be its last.
                (Harm::Deleted, _)
                    if file.cause.is_none()
                        && !is_from_git
                        && file.named_by.snapshot.is_replayed() =>
                {
                    Vec::new()
                }
                (_, Some(bytes)) => commits.blobs_of(&bytes),
                (Harm::Deleted, None) if file.best.is_none() => Vec::new(),
                _ => continue,
            };
            asked
                .entry(top)
                .or_default()
                .push((file.path.clone(), blobs));
        }
        for (top, files) in asked {
            let held = self.repositories[&top]
                .as_ref()
                .map(|commits| commits.holding(files))
                .unwrap_or_default();
            lost.retain(|file| !held.contains(&file.path));
        }
    }
}

/// Leaves out the deleted files that are elsewhere in `folder` now, with their names and their contents.
pub(crate) fn drop_moved(
    history: &History,
    folder: &AbsPath,
    lost: &mut Vec<LooksLost>,
) -> Result<()> {
    let may_be_moved = |file: &LooksLost| {
        file.harm == Harm::Deleted && file.cause.is_none() && file.best.is_some()
    };
    let mut by_name = HashMap::<_, Vec<_>>::from_iter(
        lost.iter()
            .filter(|file| may_be_moved(file))
            .map(|file| (file.path.name().to_owned(), Vec::new())),
    );
    let sizes = HashSet::<u64>::from_iter(
        lost.iter()
            .filter(|file| may_be_moved(file))
            .filter_map(|file| file.best.as_ref()?.side().size()),
    );
    if by_name.is_empty() {
        return Ok(());
    }
    let mut by_size = HashMap::<_, Vec<_>>::new();
    for found in walk_project(folder) {
        let (path, size) = (
            AbsPath::new(found.path()),
            found.metadata().map_or(0, |file| file.len()),
        );
        by_name
            .get_mut(path.name())
            .into_iter()
            .for_each(|paths| paths.push(path.clone()));
        // A file that has history of its own under another name is a copy, and no rename.
        if size > 0 && sizes.contains(&size) && !history.index.knows(&path)? {
            by_size.entry(size).or_default().push(path);
        }
    }
    let guard = WriteGuard::load(history)?;
    let mut judge = Judge::new(history, &guard);
    lost.retain(|file| {
        let Some(best) = file
            .best
            .as_ref()
            .filter(|best| may_be_moved(file) && best.side().size() > Some(0))
        else {
            return true;
        };
        let same_size = best.side().size().and_then(|size| by_size.get(&size));
        let mut others = by_name
            .get(file.path.name())
            .into_iter()
            .chain(same_size)
            .flatten();
        !others.any(|other| {
            let disk = judge.contents.on_disk(folder, other);
            judge.is_like(best, &disk)
        })
    });
    Ok(())
}
