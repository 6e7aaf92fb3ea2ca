//! What changed last on disk, and the versions that would take it back.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use jiff::{SignedDuration, Timestamp};

use super::files::{Gap, is_users_file, modified};
use super::guard::WriteGuard;
use super::pair::{Pair, disk_side};
use super::settings_changes::is_settings_change;
use super::versions::content_of;
use super::{Contents, History, Side};
use crate::error::Result;
use crate::index::{Filter, IndexedFile, IndexedSnapshot};
use crate::model::{AbsPath, Snapshot, SnapshotRef, State};
use crate::text::diff::Status;

const MOST_VERSIONS: usize = 4;
/// More files than this, changed together, are one change.
const FEW_FILES: usize = 3;
/// The longest pause within one change.
const BURST_GAP: SignedDuration = SignedDuration::from_secs(10);
/// A deletion that nobody saw is dated by its folder's time, but no later than this after the file's last copy, because
/// any other change in the folder moves that time too.
const UNSEEN_DELAY: SignedDuration = SignedDuration::from_hours(24);

#[derive(Debug, Clone)]
pub enum Recent {
    File(RecentFile),
    /// Files that changed together, each with the snapshot that has it as it was.
    Many {
        project: AbsPath,
        time: Timestamp,
        files: Vec<(SnapshotRef, AbsPath)>,
        deleted: usize,
    },
}

#[derive(Debug, Clone)]
pub struct RecentFile {
    pub path: AbsPath,
    pub project: AbsPath,
    pub deleted: bool,
    /// A fingerprint of the file on disk as it was found, for [`RestoreRequest::shown`](crate::RestoreRequest::shown).
    pub disk: String,
    /// The last few versions that differ from the disk, newest first.
    pub versions: Vec<RecentVersion>,
}

#[derive(Debug, Clone)]
pub struct RecentVersion {
    pub snapshot: Snapshot,
    /// The lines added and removed since, where both sides are text.
    pub lines: Option<(usize, usize)>,
}

struct Changed {
    file: IndexedFile,
    time: Timestamp,
    deleted: bool,
}

/// A changed file that has a version to go back to.
struct ChangedFile {
    /// Its position among the changed files.
    place: usize,
    changed: Changed,
    snapshot: SnapshotRef,
}

/// Files that changed at nearly one time, the last first.
struct Burst(Vec<ChangedFile>);

impl Burst {
    fn is_one_item(&self) -> bool {
        self.0.len() > FEW_FILES
    }

    fn reaches(&self, time: Timestamp) -> bool {
        self.0
            .last()
            .is_some_and(|last| last.changed.time.duration_since(time) <= BURST_GAP)
    }

    /// Whether the file belongs to this burst. An agent's separate edits also come in quick succession, but each has its own
    /// snapshot, and that tells them apart. Deletions have no snapshot.
    fn takes(&self, found: &ChangedFile) -> bool {
        let first = &self.0[0];
        let went_together = first.changed.deleted
            && found.changed.deleted
            && first.snapshot.project == found.snapshot.project;
        self.reaches(found.changed.time) && (went_together || first.snapshot == found.snapshot)
    }
}

/// Newest first.
pub(crate) fn recent_changes(history: &History, limit: usize) -> Result<Vec<Recent>> {
    let guard = WriteGuard::load(history)?;
    let mut contents = Contents::new(history, &guard);
    let mut bursts = Vec::<Burst>::new();
    for (place, changed) in changed_files(history)?.into_iter().enumerate() {
        let items = bursts.iter().map(|burst| {
            if burst.is_one_item() {
                1
            } else {
                burst.0.len()
            }
        });
        if items.sum::<usize>() >= limit
            && !bursts
                .iter()
                .take(limit)
                .any(|burst| burst.reaches(changed.time))
        {
            break;
        }
        if !is_users_file(history, &changed.file, &guard, &mut contents)? {
            continue;
        }
        let Some((holder, _)) =
            differing_versions(history, &changed.file.path, 1, &mut contents)?.pop()
        else {
            continue;
        };
        let found = ChangedFile {
            place,
            changed,
            snapshot: SnapshotRef::new(holder.snapshot.id, holder.snapshot.project),
        };
        match bursts.iter_mut().rfind(|burst| burst.takes(&found)) {
            Some(burst) => burst.0.push(found),
            None => bursts.push(Burst(vec![found])),
        }
    }

    let (many, few): (Vec<Burst>, Vec<Burst>) = bursts.into_iter().partition(Burst::is_one_item);
    let mut items: Vec<(usize, Recent)> = Vec::new();
    for Burst(all) in many {
        let place = all[0].place;
        let project = all[0].snapshot.project.clone();
        let time = all[0].changed.time;
        let deleted = all.iter().filter(|found| found.changed.deleted).count();
        let files = all
            .into_iter()
            .map(|found| (found.snapshot, found.changed.file.path))
            .collect();
        items.push((
            place,
            Recent::Many {
                project,
                time,
                files,
                deleted,
            },
        ));
    }
    let mut files: Vec<ChangedFile> = few.into_iter().flat_map(|burst| burst.0).collect();
    files.sort_by_key(|found| found.place);
    for ChangedFile { place, changed, .. } in files.into_iter().take(limit) {
        items.extend(
            recent_file(history, changed.file, &mut contents)?
                .map(|file| (place, Recent::File(file))),
        );
    }
    items.sort_by_key(|(place, _)| *place);
    Ok(items
        .into_iter()
        .take(limit)
        .map(|(_, item)| item)
        .collect())
}

/// Every file that may differ from a copy of it, the last changed first.
fn changed_files(history: &History) -> Result<Vec<Changed>> {
    let look = |file: IndexedFile| {
        let metadata = file
            .path
            .to_path()
            .symlink_metadata()
            .ok()
            .filter(|metadata| !metadata.is_dir());
        (metadata.ok_or_else(|| Gap::around(&file.path)), file)
    };
    let files: Vec<_> = history
        .index
        .files(&Filter::default())?
        .into_iter()
        .map(look)
        .collect();
    // The files of a deleted folder all went at once, and no earlier than the last copy of any of them.
    let mut last_copies = HashMap::<AbsPath, Timestamp>::new();
    for (gap, file) in files
        .iter()
        .filter_map(|(found, file)| Some((found.as_ref().err()?, file)))
    {
        let last = last_copies.entry(gap.top.clone()).or_insert(file.time);
        *last = file.time.max(*last);
    }

    let mut gone_since = history.gone_since.lock();
    let earlier = std::mem::take(&mut *gone_since);
    let mut changed = Vec::new();
    for (found, file) in files {
        let time = match (&found, earlier.get(&file.path)) {
            (Ok(metadata), _) => modified(metadata).unwrap_or(file.time),
            (Err(_), Some(Some(time))) => file.time.max(*time),
            (Err(gap), Some(None)) => file.time.max(gap.latest),
            (Err(gap), None) => {
                let last_copy = last_copies[&gap.top];
                gap.latest.clamp(
                    last_copy,
                    last_copy.checked_add(UNSEEN_DELAY).unwrap_or(last_copy),
                )
            }
        };
        let metadata = found.ok();
        gone_since.insert(file.path.clone(), metadata.is_none().then_some(time));
        // This avoids reading every file of a tree that nothing has touched.
        let is_untouched = file.has_one_copy
            && time < file.time
            && metadata
                .as_ref()
                .is_some_and(|metadata| metadata.len() == file.size);
        if !is_untouched {
            changed.push(Changed {
                file,
                time,
                deleted: metadata.is_none(),
            });
        }
    }
    changed.sort_by(|a, b| {
        (Reverse((a.time, a.file.time)), &a.file.path)
            .cmp(&(Reverse((b.time, b.file.time)), &b.file.path))
    });
    Ok(changed)
}

/// The newest distinct versions that can be read and whose bytes are not what is on disk.
fn differing_versions(
    history: &History,
    path: &AbsPath,
    most: usize,
    contents: &mut Contents<'_>,
) -> Result<Vec<(IndexedSnapshot, Pair)>> {
    let mut found = Vec::new();
    let mut seen = HashSet::new();
    let mut disk = None;
    for (holder, entry, _) in history.index.holders(path)? {
        if found.len() == most {
            break;
        }
        if !holder.is_trusted_for(path)
            || !holder.has_looked_at(path)
            || is_settings_change(&holder.snapshot)
            || entry
                .entry
                .provenance
                .is_some_and(|known| known.is_approximate() || known.is_leftover())
        {
            continue;
        }
        let new = match &disk {
            Some(side) => side,
            None => disk.insert(disk_side(history, &holder, path, contents)?),
        };
        let mut pair = Pair {
            old: Side::stored(&holder.store, &entry),
            new: new.clone(),
        };
        if matches!(pair.status(contents), Status::Modified | Status::Deleted)
            && content_of(&mut pair.old, contents).is_some_and(|content| seen.insert(content))
        {
            found.push((holder, pair));
        }
    }
    Ok(found)
}

fn recent_file(
    history: &History,
    file: IndexedFile,
    contents: &mut Contents<'_>,
) -> Result<Option<RecentFile>> {
    let mut differing = differing_versions(history, &file.path, MOST_VERSIONS, contents)?;
    let disk = match differing.first().map(|(_, pair)| pair.new.copy()) {
        None => return Ok(None),
        Some(None) => State::Absent,
        Some(Some(copy)) => match contents.content(copy) {
            Ok(content) => copy.state(content),
            Err(_) => return Ok(None),
        },
    };
    let deleted = disk == State::Absent;
    let versions = differing.iter_mut().map(|(holder, pair)| RecentVersion {
        snapshot: holder.snapshot.clone(),
        lines: pair
            .read(
                if deleted {
                    Status::Deleted
                } else {
                    Status::Modified
                },
                contents,
            )
            .lines,
    });
    let versions = versions.collect();
    Ok(Some(RecentFile {
        path: file.path,
        project: file.project,
        deleted,
        disk: disk.fingerprint(),
        versions,
    }))
}
