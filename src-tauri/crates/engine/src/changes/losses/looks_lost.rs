//! Whether a file looks lost, and which copy of it is the best to bring back.
//!
//! It looks lost if its newest known content is not on the disk, and the disk has nothing there or has gone back to an
//! earlier content. A rename is no loss. Nor is a switch, a stash or a committed deletion, while git still has that content.

use std::cmp::Reverse;

use jiff::Timestamp;

use super::copies::{Copy, LooksLost, Wanted};
use super::harm::{Harm, Judge};
use crate::changes::renames::was_renamed;
use crate::error::Result;
use crate::history::{History, Side, WriteGuard, is_stored_companion};
use crate::index::Held;
use crate::model::{AbsPath, ChangeKind, EntryState, Method, Provenance, Unavailability};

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
}
