//! Shares out a project's budget among its ignored and large files.

use std::collections::HashMap;

use super::request::CheckpointOptions;
use super::scan::Scan;
use crate::disk::{self, Stat};
use crate::model::{AbsPath, EntryState, HookEvent, Unavailability};
use crate::sqlite;

/// A larger file counts against the budget, even if git does not ignore it.
pub(crate) const LARGE_FILE: u64 = 50 << 20;
/// The most that is saved of what one command names, on top of the budget.
pub(crate) const MOST_NAMED_BYTES: u64 = 5 << 30;
/// A smaller database goes early for being small, and need not be opened to tell.
const SMALL_FILE: u64 = 1 << 20;

/// Which files of a scan are too much to save.
#[derive(Default)]
pub(super) struct Allotment {
    /// The files that count against the budget or were named, and what becomes of each.
    extras: HashMap<AbsPath, Share>,
    /// No file above this size is read.
    pub largest: u64,
    /// What the extra files that are saved add up to.
    pub files: usize,
    pub bytes: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum Share {
    Saved,
    IgnoredAndLeft,
    LargeAndLeft,
}

impl Allotment {
    /// `max_bytes` is the size limit that somebody asked for. A file that git does not ignore then needs no budget.
    pub fn new(
        scan: &Scan,
        options: &CheckpointOptions<'_>,
        project: &AbsPath,
        max_bytes: Option<u64>,
        budget: Option<u64>,
    ) -> Self {
        let Some(mut room) = budget else {
            let is_named = options.hook.is_some();
            let largest = max_bytes.unwrap_or(if is_named {
                MOST_NAMED_BYTES
            } else {
                LARGE_FILE
            });
            let mut allotment = Self {
                largest,
                ..Self::default()
            };
            for (path, stat) in scan
                .files
                .iter()
                .filter(|(_, stat)| is_named && stat.size <= largest)
            {
                allotment.admit(path, stat);
            }
            return allotment;
        };
        let mut allotment = Self {
            largest: max_bytes.unwrap_or(room.max(MOST_NAMED_BYTES)),
            ..Self::default()
        };
        let large = scan.files.iter().filter(|(path, stat)| {
            max_bytes.is_none() && stat.size > LARGE_FILE && !scan.ignored.contains(*path)
        });
        let ignored = scan
            .ignored
            .iter()
            .filter_map(|path| scan.files.get_key_value(path));
        // A database's companions are saved as a part of it.
        let (named, mut others): (Vec<_>, Vec<_>) = (large.chain(ignored))
            .filter(|(path, _)| !sqlite::is_companion(path))
            .partition(|(path, stat)| {
                stat.size <= MOST_NAMED_BYTES && is_named(options, project, path)
            });
        for (path, stat) in named {
            allotment.admit(path, stat);
        }
        if others.iter().map(|(_, stat)| stat.size).sum::<u64>() > room {
            others.sort_by_cached_key(|(path, stat)| {
                let is_database = stat.size > SMALL_FILE && sqlite::is_database(path, stat);
                (!is_database, stat.size, *path)
            });
        }
        for (path, stat) in others {
            if let Some(left) = room
                .checked_sub(stat.size)
                .filter(|_| stat.size <= allotment.largest)
            {
                room = left;
                allotment.admit(path, stat);
            } else if scan.ignored.contains(path) {
                allotment.extras.insert(path.clone(), Share::IgnoredAndLeft);
            } else {
                allotment.extras.insert(path.clone(), Share::LargeAndLeft);
            }
        }
        allotment
    }

    fn admit(&mut self, path: &AbsPath, stat: &Stat) {
        self.extras.insert(path.clone(), Share::Saved);
        self.files += 1;
        self.bytes += stat.size;
    }

    /// What to record in place of a file that is not to be read. It has no size, so that a file which keeps growing does
    /// not count as a change each time.
    pub fn refusal(&self, path: &AbsPath, size: u64) -> Option<EntryState> {
        let reason = match self.extras.get(path) {
            Some(Share::IgnoredAndLeft) => Unavailability::OverBudget,
            Some(Share::LargeAndLeft) => Unavailability::LARGE_AND_OVER_BUDGET.into(),
            _ if size <= self.largest => return None,
            _ => format!(
                "it is larger than the limit of {}",
                disk::size_in_words(self.largest)
            )
            .into(),
        };
        Some(EntryState::Unavailable { reason, size: None })
    }

    /// Whether the file has a limit of its own, and so does not count towards a checkpoint's total.
    pub fn is_extra(&self, path: &AbsPath) -> bool {
        self.extras.contains_key(path)
    }
}

/// What a step has changed is saved again at its end, or there would be nothing to undo it from.
fn is_named(options: &CheckpointOptions<'_>, project: &AbsPath, path: &AbsPath) -> bool {
    let ended = options
        .hook
        .as_ref()
        .filter(|hook| hook.event == HookEvent::AfterTool);
    options
        .named
        .is_some_and(|named| named.files.contains_key(path))
        || ended.is_some_and(|hook| {
            let name = path.shown_from(project);
            hook.targets
                .iter()
                .any(|target| !target.is_recursive && target.covers(&name))
        })
}
