//! Which files of one change are lost: it deleted, emptied or threw them back, and they have stayed so.

use std::collections::{HashMap, HashSet};

use gix::ObjectId;
use jiff::SignedDuration;

use crate::changes::list::Loaded;
use crate::changes::versions::Versions;
use crate::config::is_temporary;
use crate::error::Result;
use crate::git::{Commits, Repository, Selection, can_be_made_again, is_dependency};
use crate::history::{Contents, History, WriteGuard, selection_of};
use crate::index::{Held, Link, VersionRef};
use crate::model::{AbsPath, Change, ChangeKind, Hash, Ownership, is_among};

/// A long deletion or move spans several changes, with at most this between them.
pub(super) const LONGEST_PAUSE: SignedDuration = SignedDuration::from_secs(30);
/// The endings of what compilers leave beside their sources. They count only if git ignores the file.
const COMPILED: &str = "o obj a lo la so dylib pyc class d map";

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Harm {
    Deleted,
    Emptied,
    /// Its content was replaced by an older one.
    Discarded,
}

#[derive(Debug, Clone)]
pub(crate) struct LostFile {
    pub path: AbsPath,
    /// What it was before.
    pub version: VersionRef,
    pub(super) harm: Harm,
    pub(super) is_certain: bool,
}

pub(super) struct Judge<'a> {
    pub history: &'a History,
    pub versions: Versions<'a>,
    pub contents: Contents<'a>,
    /// By folder, the top of the repository that it is in.
    tops: HashMap<AbsPath, Option<AbsPath>>,
    pub repositories: HashMap<AbsPath, Option<Commits>>,
    selections: HashMap<AbsPath, Selection>,
    is_build_folder: HashMap<AbsPath, bool>,
}

impl<'a> Judge<'a> {
    pub fn new(history: &'a History, guard: &'a WriteGuard) -> Self {
        Self {
            history,
            versions: Versions::new(history),
            contents: Contents::new(history, guard),
            tops: HashMap::new(),
            repositories: HashMap::new(),
            selections: HashMap::new(),
            is_build_folder: HashMap::new(),
        }
    }

    /// The cheap tests come first, so that only a file that still looks lost is read.
    pub fn lost_files(&mut self, loaded: &Loaded) -> Result<Vec<LostFile>> {
        let change = &loaded.change;
        let mut links = Vec::from_iter(&loaded.links);
        links.sort_by(|a, b| (&a.path, a.seen).cmp(&(&b.path, b.seen)));
        let moved = HashSet::<&AbsPath>::from_iter(
            links.iter().filter_map(|link| link.renamed_from.as_ref()),
        );
        let mut old_trees = HashMap::new();
        let mut lost = Vec::new();
        for chain in links.chunk_by(|a, b| a.path == b.path) {
            let link = Link {
                before: chain[0].before.clone(),
                follows: chain[0].follows,
                last_before: chain[0].last_before,
                ..chain[chain.len() - 1].clone()
            };
            let Some(harm) = harm_on_disk(&link).filter(|_| !moved.contains(&link.path)) else {
                continue;
            };
            // A transcript shows only a part of a loss, so `found` judges those.
            if self
                .versions
                .snapshot(link.after.snapshot)?
                .snapshot
                .is_replayed()
                || self.is_built(&change.project, &link.path)
                || (harm == Harm::Discarded && !self.went_back(change, &link, &mut old_trees)?)
                || self.belongs_to_other_change(&link)?
                || (harm == Harm::Deleted && self.is_scratch(change, &link.path)?)
            {
                continue;
            }
            lost.push(LostFile {
                path: link.path,
                version: link.before,
                harm,
                is_certain: link.ownership != Ownership::Uncertain,
            });
        }
        self.drop_moved(change, &mut lost)?;
        self.drop_kept_by_git(&mut lost)?;
        Ok(lost)
    }

    /// Whether the file has had content since, or was already emptied when this change deleted it.
    fn belongs_to_other_change(&self, link: &Link) -> Result<bool> {
        let has_content = |version: &VersionRef| version.held.size().is_some_and(|size| size > 0);
        let was_empty = link.before.held.size() == Some(0);
        let since = if was_empty { link.follows } else { link.seen };
        let others = self.history.index.links_since(&link.path, since[0])?;
        Ok(others.iter().any(|other| {
            let is_back =
                has_content(&other.after) || (was_empty && other.after.held.size().is_some());
            (other.seen > link.seen && is_back)
                || (was_empty && other.seen == link.follows && has_content(&other.before))
        }))
    }

    /// Whether a command of the same prompt made the file, and nothing else has ever touched it.
    fn is_scratch(&self, change: &Change, path: &AbsPath) -> Result<bool> {
        if change.prompt.is_none() {
            return Ok(false);
        }
        let links = self.history.index.links_at(path)?;
        let is_its_command =
            |other: &Change| other.kind == ChangeKind::Command && other.prompt == change.prompt;
        let is_new = |link: &Link| link.before.held == Held::Absent && link.renamed_from.is_none();
        Ok(links.first().is_some_and(|(_, link)| is_new(link))
            && links.iter().all(|(other, link)| {
                is_its_command(other) && link.ownership != Ownership::Uncertain
            }))
    }

    /// Whether the new content is one that a store, or the checked-out commit, had before the change, and is still there.
    fn went_back(
        &mut self,
        change: &Change,
        link: &Link,
        old_trees: &mut HashMap<AbsPath, Option<ObjectId>>,
    ) -> Result<bool> {
        let Link {
            path,
            before,
            after,
            ..
        } = link;
        let size = after.held.size().unwrap_or_default();
        let earlier = self.history.index.copies_by(path, size, link.follows[0])?;
        let committed = self.top_of(path).and_then(|top| {
            let commits = self.repositories.get_mut(&top)?.as_mut()?;
            let tree = old_trees
                .entry(top)
                .or_insert_with(|| commits.tree_before(change.started));
            commits.blob_in((*tree)?, path)
        });
        if earlier.is_empty() && committed.is_none() {
            return Ok(false);
        }
        let now = self.hash(path, after)?;
        let mut is_older = false;
        for copy in earlier {
            is_older = is_older || self.hash(path, &copy)? == now;
        }
        if let Some(blob) = committed.filter(|_| !is_older) {
            is_older = self.blobs(path, after)?.contains(&blob);
        }
        let on_disk = VersionRef {
            snapshot: after.snapshot,
            held: Held::OnDisk { size: None },
        };
        Ok(is_older
            && now.is_some()
            && self.hash(path, before)? != now
            && self.hash(path, &on_disk)? == now)
    }

    /// A move that was made by copying, or was recorded halfway, is two changes.
    fn drop_moved(&mut self, change: &Change, lost: &mut Vec<LostFile>) -> Result<()> {
        if !lost.iter().any(|file| file.harm == Harm::Deleted) {
            return Ok(());
        }
        let pause = LONGEST_PAUSE.as_secs() * 1000;
        let [start, end] = [change.started, change.ended.unwrap_or(change.started)]
            .map(|time| time.as_millisecond());
        let arrivals = self.history.index.arrivals([start - pause, end + pause])?;
        let arrivals = arrivals.iter().filter(|link| {
            change.project.contains(&link.path) && link.path.to_path().symlink_metadata().is_ok()
        });
        let arrived = HashSet::<_>::from_iter(
            arrivals.filter_map(|link| Some((link.path.name(), link.after.held.hash()?))),
        );
        lost.retain(|file| {
            let hash = file
                .version
                .held
                .hash()
                .filter(|_| file.harm == Harm::Deleted);
            hash.is_none_or(|hash| !arrived.contains(&(file.path.name(), hash)))
        });
        Ok(())
    }

    /// Leaves out what a switch, a stash or a commit did: the disk agrees with `HEAD`, and git has what was there.
    fn drop_kept_by_git(&mut self, lost: &mut Vec<LostFile>) -> Result<()> {
        let mut heads = HashMap::new();
        let mut asked = HashMap::<AbsPath, Vec<_>>::new();
        for LostFile {
            path,
            version,
            harm,
            ..
        } in lost.iter()
        {
            let Some(top) = self.top_of(path) else {
                continue;
            };
            let Some(Some(commits)) = self.repositories.get_mut(&top) else {
                continue;
            };
            let head = *heads
                .entry(top.clone())
                .or_insert_with(|| commits.head_tree());
            let committed = head.and_then(|tree| commits.blob_in(tree, path));
            let is_meant = match harm {
                Harm::Deleted => committed.is_none(),
                Harm::Emptied => committed.is_some_and(|blob| blob.is_empty_blob()),
                // Taking a stash back is also a return to an older content, and the disk then differs from `HEAD`.
                Harm::Discarded => true,
            };
            if is_meant {
                let blobs = self.blobs(path, version)?;
                asked.entry(top).or_default().push((path.clone(), blobs));
            }
        }
        for (top, files) in asked {
            if let Some(commits) = &self.repositories[&top] {
                let held = commits.holding(files);
                lost.retain(|file| !held.contains(&file.path));
            }
        }
        Ok(())
    }

    /// Whether a build or an install makes the file again. Where there is git, a folder's name alone does not show that.
    pub fn is_built(&mut self, project: &AbsPath, path: &AbsPath) -> bool {
        if !project.contains(path) && is_temporary(&self.history.context, path) {
            return true;
        }
        let has_git = self.top_of(path).is_some();
        let history = self.history;
        let selections = &mut self.selections;
        let mut is_ignored = || {
            let selection = selections.entry(project.clone());
            selection
                .or_insert_with(|| selection_of(history, project))
                .is_ignored(path)
        };
        let folders = path.ancestors().skip(1);
        let mut folders = folders.take_while(|folder| folder.relative_to(project).is_some());
        let is_in_build_folder = folders.any(|folder| {
            let known = self.is_build_folder.entry(folder);
            *known.or_insert_with_key(|folder| {
                is_dependency(folder) || (can_be_made_again(folder) && (!has_git || is_ignored()))
            })
        });
        let ending = path.name().rsplit_once('.').map(|(_, ending)| ending);
        is_in_build_folder
            || (ending.is_some_and(|ending| is_among(COMPILED, ending)) && is_ignored())
    }

    /// The top of the repository that the file is in, which is then among `repositories`.
    pub fn top_of(&mut self, path: &AbsPath) -> Option<AbsPath> {
        let folder = path.parent()?;
        if let Some(known) = self.tops.get(&folder) {
            return known.clone();
        }
        let top = match Repository::at(&folder, &self.history.context) {
            Some(repository) => {
                self.repositories
                    .insert(folder.clone(), Commits::of(&repository));
                Some(folder.clone())
            }
            None => self.top_of(&folder),
        };
        self.tops.insert(folder, top.clone());
        top
    }

    fn hash(&mut self, path: &AbsPath, version: &VersionRef) -> Result<Option<Hash>> {
        self.versions.hash(path, version, &mut self.contents)
    }

    /// The blobs that git may have made of a version. There are none if it is too large to read, or was not saved.
    fn blobs(&mut self, path: &AbsPath, version: &VersionRef) -> Result<Vec<ObjectId>> {
        let mut side = self.versions.side(path, version, &mut self.contents)?;
        let bytes = self.contents.load(&mut side);
        let commits = self
            .top_of(path)
            .and_then(|top| self.repositories[&top].as_ref());
        Ok(commits
            .zip(bytes)
            .map(|(commits, bytes)| commits.blobs_of(&bytes))
            .unwrap_or_default())
    }
}

/// What the link may have done, if the file's size on disk still fits that. Any other edit may be a discarding.
fn harm_on_disk(link: &Link) -> Option<Harm> {
    let (before, after) = (&link.before.held, &link.after.held);
    let on_disk = link
        .path
        .to_path()
        .symlink_metadata()
        .ok()
        .map(|file| file.len());
    match (before.size(), after.size()) {
        _ if *before == Held::Absent => None,
        _ if *after == Held::Absent => on_disk.is_none().then_some(Harm::Deleted),
        (Some(1..), Some(0)) => (on_disk.unwrap_or(0) == 0).then_some(Harm::Emptied),
        (Some(1..), Some(size)) => (on_disk == Some(size)).then_some(Harm::Discarded),
        _ => None,
    }
}

pub(super) fn walk_project(project: &AbsPath) -> impl Iterator<Item = walkdir::DirEntry> {
    let walk = walkdir::WalkDir::new(project.to_path())
        .min_depth(1)
        .into_iter();
    let walk = walk.filter_entry(|entry| {
        entry.file_name() != ".git"
            && !(entry.file_type().is_dir() && is_dependency(&AbsPath::new(entry.path())))
    });
    walk.flatten().filter(|entry| !entry.file_type().is_dir())
}
