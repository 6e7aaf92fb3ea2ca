//! What changed last on disk, and the versions that would take it back.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use jiff::{SignedDuration, Timestamp};

use super::compare::Pair;
use super::versions::content_of;
use super::{Contents, History, Side, locked};
use crate::diff::Status;
use crate::error::Result;
use crate::index::{Filter, IndexedFile, IndexedSnapshot};
use crate::model::{AbsPath, Snapshot, State};

const MOST_VERSIONS: usize = 4;
/// More files than this, changed together since one snapshot, are one change.
const FEW_FILES: usize = 3;
/// The longest pause within one change.
const BURST_GAP: SignedDuration = SignedDuration::from_secs(10);
/// A folder's time moves with any change in it, so a file that nobody saw go is dated no later than this after its copy.
const UNSEEN_DELAY: SignedDuration = SignedDuration::from_hours(24);

/// Each file at the last look: there, or gone since that time. The disk keeps no time for a deletion.
pub(super) type Sightings = HashMap<AbsPath, Option<Timestamp>>;

#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Recent {
    File(RecentFile),
    /// Files that changed together, and the snapshot that has them as they were.
    Many {
        snapshot: Snapshot,
        paths: Vec<AbsPath>,
        deleted: usize,
    },
}

#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct RecentFile {
    pub path: AbsPath,
    pub project: AbsPath,
    pub deleted: bool,
    /// Names the file on disk as it was found, for [`RestoreRequest::shown`](crate::RestoreRequest::shown).
    pub disk: String,
    /// The last few that differ from the disk, newest first.
    pub versions: Vec<RecentVersion>,
}

#[derive(Debug, Clone)]
#[non_exhaustive]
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

struct Burst {
    snapshot: Snapshot,
    /// With each one's place in the order of change.
    files: Vec<(usize, Changed)>,
}

impl Burst {
    fn items(&self) -> usize {
        if self.files.len() > FEW_FILES { 1 } else { self.files.len() }
    }

    fn reaches(&self, time: Timestamp) -> bool {
        self.files.last().is_some_and(|(_, last)| last.time.duration_since(time) <= BURST_GAP)
    }
}

fn modified(metadata: &std::fs::Metadata) -> Option<Timestamp> {
    metadata.modified().ok()?.try_into().ok()
}

impl History {
    /// Newest first.
    pub fn recent(&self, limit: usize) -> Result<Vec<Recent>> {
        let fences = self.fences()?;
        let (mut contents, mut bursts) = (Contents::new(self, &fences), Vec::<Burst>::new());
        for (place, changed) in self.changed_files()?.into_iter().enumerate() {
            let is_full = bursts.iter().map(Burst::items).sum::<usize>() >= limit;
            if is_full && !bursts.iter().any(|burst| burst.reaches(changed.time)) {
                break;
            }
            if !self.is_users_file(&changed.file, &fences)? {
                continue;
            }
            let Some((holder, _)) = self.differing(&changed.file.path, 1, &mut contents)?.pop() else { continue };
            match bursts.iter_mut().rfind(|burst| burst.snapshot == holder.snapshot && burst.reaches(changed.time)) {
                Some(burst) => burst.files.push((place, changed)),
                None => bursts.push(Burst { snapshot: holder.snapshot, files: vec![(place, changed)] }),
            }
        }

        let (many, few): (Vec<Burst>, Vec<Burst>) = bursts.into_iter().partition(|burst| burst.files.len() > FEW_FILES);
        let mut items: Vec<(usize, Recent)> = Vec::new();
        for Burst { snapshot, files } in many {
            let (place, deleted) = (files[0].0, files.iter().filter(|(_, changed)| changed.deleted).count());
            let paths = files.into_iter().map(|(_, changed)| changed.file.path).collect();
            items.push((place, Recent::Many { snapshot, paths, deleted }));
        }
        let mut files: Vec<(usize, Changed)> = few.into_iter().flat_map(|burst| burst.files).collect();
        files.sort_by_key(|(place, _)| *place);
        for (place, changed) in files.into_iter().take(limit) {
            items.extend(self.recent_file(changed.file, &mut contents)?.map(|file| (place, Recent::File(file))));
        }
        items.sort_by_key(|(place, _)| *place);
        Ok(items.into_iter().take(limit).map(|(_, item)| item).collect())
    }

    /// Every file that may differ from a copy of it, the last changed first.
    fn changed_files(&self) -> Result<Vec<Changed>> {
        let files = self.index.files(&Filter::default())?;
        let mut sightings = locked(&self.sightings);
        let (earlier, mut changed) = (std::mem::take(&mut *sightings), Vec::new());
        for file in files {
            let path = file.path.to_path();
            let metadata = path.symlink_metadata().ok().filter(|metadata| !metadata.is_dir());
            let folder_time = || {
                let folder = path.ancestors().skip(1).find_map(|folder| folder.metadata().ok());
                folder.as_ref().and_then(modified).map_or(file.time, |time| time.max(file.time))
            };
            let time = match (&metadata, earlier.get(&file.path)) {
                (Some(metadata), _) => modified(metadata).unwrap_or(file.time),
                (None, Some(Some(gone_since))) => file.time.max(*gone_since),
                (None, Some(None)) => folder_time(),
                (None, None) => folder_time().min(file.time.checked_add(UNSEEN_DELAY).unwrap_or(file.time)),
            };
            sightings.insert(file.path.clone(), metadata.is_none().then_some(time));
            // This spares reading all the files of a tree that nothing has touched.
            let is_untouched = file.has_one_copy
                && time < file.time
                && metadata.as_ref().is_some_and(|metadata| metadata.len() == file.size);
            if !is_untouched {
                changed.push(Changed { file, time, deleted: metadata.is_none() });
            }
        }
        changed.sort_by(|a, b| {
            (Reverse((a.time, a.file.time)), &a.file.path).cmp(&(Reverse((b.time, b.file.time)), &b.file.path))
        });
        Ok(changed)
    }

    /// The newest distinct versions that can be read and whose bytes are not what is on disk.
    fn differing(
        &self,
        path: &AbsPath,
        most: usize,
        contents: &mut Contents<'_>,
    ) -> Result<Vec<(IndexedSnapshot, Pair)>> {
        let (mut found, mut seen, mut disk) = (Vec::new(), HashSet::new(), None);
        for (holder, entry, _) in self.index.holders(path)? {
            if found.len() == most {
                break;
            }
            if !holder.snapshot.project.contains(path) {
                continue;
            }
            let new = match &disk {
                Some(side) => side,
                None => disk.insert(self.disk_side(&holder, path, contents)?),
            };
            let mut pair = Pair { old: Side::stored(&holder.store, &entry), new: new.clone() };
            if matches!(pair.status(contents), Status::Modified | Status::Deleted)
                && content_of(&mut pair.old, contents).is_some_and(|content| seen.insert(content))
            {
                found.push((holder, pair));
            }
        }
        Ok(found)
    }

    fn recent_file(&self, file: IndexedFile, contents: &mut Contents<'_>) -> Result<Option<RecentFile>> {
        let mut differing = self.differing(&file.path, MOST_VERSIONS, contents)?;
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
            lines: pair.read(if deleted { Status::Deleted } else { Status::Modified }, contents).lines,
        });
        let versions = versions.collect();
        Ok(Some(RecentFile { path: file.path, project: file.project, deleted, disk: disk.fingerprint(), versions }))
    }
}
