//! Leaves out the files that only seem lost, because git or another name has them.

use super::copies::{Copy, LooksLost, Wanted};
use super::harm::{Harm, Judge, walk_project};
use crate::error::Result;
use crate::history::{History, WriteGuard};
use crate::model::{AbsPath, Provenance};
use jiff::Timestamp;
use std::collections::{HashMap, HashSet};

impl Judge<'_> {
    pub(super) fn drop_held_by_git(&mut self, lost: &mut Vec<LooksLost>, wanted: &Wanted) {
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
            let is_committed = commits.head_has(&file.path);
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

    /// Leaves out the files whose best copy is only a draft of what was later committed or stashed.
    pub(super) fn drop_carried_on(&mut self, lost: &mut Vec<LooksLost>, wanted: &Wanted) {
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
            let is_in_head = commits.head_has(&file.path);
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
