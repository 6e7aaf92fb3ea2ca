//! What the disk's times can prove about a path.
//!
//! A file's own times prove nothing about its path: moving a folder changes no time of any file in it. So the folders on
//! the way to it are asked too.

use jiff::Timestamp;

use super::{Stat, Tree};
use crate::model::AbsPath;

/// Whether a path has held what it holds now ever since some time.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Since {
    /// It has. `latest` is the last change, up to that time, to the file or to a folder above it.
    Unchanged {
        latest: Timestamp,
    },
    /// The file has not been written since `written`, but a folder above it may have been swapped for another.
    Unsure {
        written: Timestamp,
    },
    Changed,
}

pub(crate) fn stat_of(path: &AbsPath) -> Option<Stat> {
    Tree::open(&path.parent()?)
        .ok()?
        .stat(&path.last_part()?)
        .ok()?
}

fn last_change(stat: &Stat) -> Timestamp {
    stat.changed
        .max(stat.modified)
        .try_into()
        .unwrap_or(Timestamp::MAX)
}

/// For a path beneath `top`, whether or not anything is there.
pub(crate) fn since(path: &AbsPath, top: &AbsPath, time: Timestamp) -> Since {
    let way = path.ancestors().take_while(|part| top.contains(part));
    // If nothing is there, the closest folder's time says when something last left it.
    let stats = Vec::from_iter(way.filter_map(|part| stat_of(&part)));
    let Some(written) = stats
        .first()
        .map(last_change)
        .filter(|written| *written <= time)
    else {
        return Since::Changed;
    };
    let latest = stats
        .iter()
        .map(last_change)
        .filter(|changed| *changed <= time)
        .fold(written, Ord::max);
    let mut verdict = Since::Unchanged { latest };
    for (height, part) in stats.iter().enumerate() {
        let has_changed = last_change(part) > time;
        // Whatever is moved into a folder changes that folder's time.
        let may_have_moved_in = stats
            .get(height + 1)
            .map(|folder| last_change(folder) > time);
        // On Unix a move sets a folder's change time alone, where adding a file to it sets both.
        if has_changed && part.changed > part.modified && may_have_moved_in != Some(false) {
            return Since::Changed;
        } else if may_have_moved_in == Some(true) && (has_changed || cfg!(windows)) {
            verdict = Since::Unsure { written };
        }
    }
    verdict
}

/// When a file came to be at `path`, given that it was not there at `not_before`.
pub(crate) fn arrival(
    path: &AbsPath,
    file: &Stat,
    top: &AbsPath,
    not_before: Timestamp,
) -> Option<Timestamp> {
    let own = last_change(file);
    let folders = path
        .ancestors()
        .skip(1)
        .take_while(|folder| top.contains(folder));
    let folders = Vec::from_iter(folders.filter_map(|folder| Some((stat_of(&folder)?, folder))));
    let mut time = own;
    for (height, (folder, place)) in folders.iter().enumerate() {
        if own < not_before {
            // The file is older than its arrival, so it came with a folder.
            time = time.max(last_change(folder));
        } else if let Some((parent, _)) = folders.get(height + 1)
            && (folder.changed > folder.modified || is_made_after(place, not_before))
        {
            // The folder may have been filled elsewhere and then moved here. A move changes it and its parent, but on
            // Windows only the parent shows that.
            let moved = if cfg!(windows) {
                last_change(parent)
            } else {
                last_change(folder).min(last_change(parent))
            };
            time = time.max(moved);
        }
    }
    Timestamp::from_millisecond(time.as_millisecond()).ok()
}

fn is_made_after(folder: &AbsPath, time: Timestamp) -> bool {
    let made = folder
        .to_path()
        .symlink_metadata()
        .and_then(|found| found.created());
    made.ok()
        .and_then(|made| Timestamp::try_from(made).ok())
        .is_some_and(|made| made > time)
}

/// The latest time at which `path` can have lost its last content: when what is there now, or else the closest folder
/// above, was last changed.
pub(crate) fn last_disturbed(path: &AbsPath) -> Option<Timestamp> {
    let closest = path.ancestors().find_map(|part| stat_of(&part));
    closest.as_ref().map(last_change)
}
