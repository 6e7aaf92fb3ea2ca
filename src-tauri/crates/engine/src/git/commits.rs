//! What the commits of one of the user's repositories hold. Whatever cannot be read holds nothing.

use std::collections::{BTreeMap, BinaryHeap, HashMap, HashSet};
use std::ops::RangeInclusive;
use std::path::PathBuf;

use gix::ObjectId;
use gix::bstr::ByteSlice;
use gix::hash::Kind as HashKind;
use gix::objs::{Exists, Find, FindExt, FindHeader, Kind, TagRefIter};
use gix::refs::{Target, file};
use jiff::Timestamp;
use sha2::{Digest, Sha256};

use super::repository::Repository;
use crate::model::{AbsPath, hex, text_to_bytes};

/// How far a search goes back, beyond the commits that refs name.
const MOST_COMMITS: usize = 5000;
/// Git inflates an object whole, so a damaged header must not be able to ask for any amount of memory.
const LARGEST_OBJECT: usize = 64 << 20;
/// An end to a circle of symbolic refs, or of tags.
const MOST_HOPS: usize = 5;

pub(crate) struct Commits {
    top: AbsPath,
    pub(super) common_dir: PathBuf,
    pub(super) hash_kind: HashKind,
    pub(super) objects: gix::odb::Handle,
    pub(super) refs: file::Store,
    trees: HashMap<ObjectId, HashMap<Vec<u8>, ObjectId>>,
}

pub(super) struct Commit {
    pub(super) tree: ObjectId,
    parents: Vec<ObjectId>,
    second: i64,
}

/// By its name in git, the blobs that would count as holding a file. With none, any blob does.
type Wanted = BTreeMap<Vec<u8>, (AbsPath, Vec<ObjectId>)>;

/// The SHA-1 id that git gives these bytes, in hexadecimal.
pub(crate) fn blob_id(bytes: &[u8]) -> String {
    gix::objs::compute_hash(HashKind::Sha1, Kind::Blob, bytes)
        .map_or(String::new(), |id| id.to_string())
}

impl Commits {
    pub fn of(repository: &Repository) -> Option<Self> {
        let Repository {
            git_dir,
            common_dir,
            hash_kind,
            ..
        } = repository;
        let options = gix::odb::store::init::Options {
            alloc_limit_bytes: Some(LARGEST_OBJECT),
            current_dir: Some(common_dir.clone()),
            ..Default::default()
        };
        let mut objects = gix::odb::at_opts(common_dir.join("objects"), *hash_kind, [], options)
            .ok()?
            .with_pack_cache(|| Box::<gix::odb::pack::cache::lru::StaticLinkedList<64>>::default());
        // Otherwise each blob that is not there has the packs listed again.
        objects.refresh_never();
        let refs = if git_dir == common_dir {
            file::Store::at(git_dir.clone(), *hash_kind)
        } else {
            file::Store::for_linked_worktree(git_dir.clone(), common_dir.clone(), *hash_kind)
        };
        Some(Self {
            top: repository.top.clone(),
            common_dir: common_dir.clone(),
            hash_kind: *hash_kind,
            objects,
            refs,
            trees: HashMap::new(),
        })
    }

    /// The blobs that git may have made of these bytes: as they are, with LF line endings, or as a pointer for LFS.
    pub fn blobs_of(&self, bytes: &[u8]) -> Vec<ObjectId> {
        let with_lf = bytes
            .contains_str("\r\n")
            .then(|| bytes.replace("\r\n", "\n"));
        let pointer = self.common_dir.join("lfs").is_dir().then(|| {
            let (hash, size) = (hex(&Sha256::digest(bytes)), bytes.len());
            format!("version https://git-lfs.github.com/spec/v1\noid sha256:{hash}\nsize {size}\n")
        });
        let forms = [
            Some(bytes),
            with_lf.as_deref(),
            pointer.as_deref().map(str::as_bytes),
        ];
        let blob = |form| gix::objs::compute_hash(self.hash_kind, Kind::Blob, form).ok();
        forms.into_iter().flatten().filter_map(blob).collect()
    }

    pub fn size_of(&self, id: ObjectId) -> Option<u64> {
        (id.kind() == self.hash_kind).then(|| Some(self.objects.try_header(&id).ok()??.size))?
    }

    /// Its bytes, checked against its id.
    pub fn blob(&self, id: ObjectId) -> Option<Vec<u8>> {
        let mut buffer = Vec::new();
        self.size_of(id)?;
        let object = self.objects.try_find(&id, &mut buffer).ok()??;
        (object.kind == Kind::Blob && object.verify_checksum(&id).is_ok())
            .then(|| object.data.to_vec())
    }

    pub fn head_tree(&self) -> Option<ObjectId> {
        Some(self.commit(self.head()?)?.tree)
    }

    pub fn head_has(&mut self, path: &AbsPath) -> bool {
        self.head_tree()
            .and_then(|tree| self.blob_in(tree, path))
            .is_some()
    }

    /// The tree of the newest commit that leads to `HEAD` and was made before `time`.
    pub fn tree_before(&self, time: Timestamp) -> Option<ObjectId> {
        let mut id = self.head()?;
        for _ in 0..MOST_COMMITS {
            let commit = self.commit(id)?;
            // A commit's time is in whole seconds, and its file's is finer.
            let is_before = commit.second < time.as_second()
                || (commit.second == time.as_second()
                    && self.written(id).is_some_and(|at| at < time));
            if is_before {
                return Some(commit.tree);
            }
            id = *commit.parents.first()?;
        }
        None
    }

    pub fn blob_in(&mut self, tree: ObjectId, path: &AbsPath) -> Option<ObjectId> {
        let name = self.name_of(path)?;
        name.split_str("/").try_fold(tree, |tree, part| {
            if !self.trees.contains_key(&tree) {
                let entries = HashMap::from_iter(self.entries(tree));
                self.trees.insert(tree, entries);
            }
            self.trees[&tree].get(part).copied()
        })
    }

    /// Those of `files` for which a branch, tag, remote or stash, or a recent commit behind one, has one of the given
    /// blobs at that path. Where no blob is given, any counts.
    pub fn holding(&self, files: Vec<(AbsPath, Vec<ObjectId>)>) -> HashSet<AbsPath> {
        let is_stored = |(_, blobs): &(AbsPath, Vec<ObjectId>)| {
            blobs.is_empty() || blobs.iter().any(|blob| self.objects.exists(blob))
        };
        let stored = files.into_iter().filter(is_stored);
        let mut wanted =
            Wanted::from_iter(stored.filter_map(|file| Some((self.name_of(&file.0)?, file))));
        let mut held = HashSet::new();
        if wanted.is_empty() {
            return held;
        }
        let mut seen_trees = HashSet::new();
        let mut seen = HashSet::new();
        // The tips come first, and then what lies behind them, newest first.
        let mut queue = BinaryHeap::from_iter(self.tips().into_iter().map(|tip| (i64::MAX, tip)));
        for _ in 0..queue.len() + MOST_COMMITS {
            let Some((_, id)) = queue.pop().filter(|_| !wanted.is_empty()) else {
                break;
            };
            let Some(commit) = self.commit(id) else {
                continue;
            };
            let mut folders = vec![(Vec::new(), commit.tree)];
            while let Some((folder, tree)) = folders.pop() {
                if !seen_trees.insert((folder.clone(), tree)) {
                    continue;
                }
                for (part, id) in self.entries(tree) {
                    let mut name = [folder.as_slice(), &part].concat();
                    if wanted
                        .get(&name)
                        .is_some_and(|(_, blobs)| blobs.is_empty() || blobs.contains(&id))
                    {
                        held.extend(wanted.remove(&name).map(|(path, _)| path));
                    }
                    name.push(b'/');
                    let next = wanted.range(name.clone()..).next();
                    if next.is_some_and(|(inner, _)| inner.starts_with(&name)) {
                        folders.push((name, id));
                    }
                }
            }
            let parents = commit
                .parents
                .into_iter()
                .filter(|parent| seen.insert(*parent));
            queue.extend(parents.map(|parent| (commit.second, parent)));
        }
        held
    }

    /// Those of `files` to which one of the person's own branches or stashes gave a new content within its seconds, other
    /// than the given blobs. The work on such a file went on, and git has it.
    pub fn carried_on(
        &mut self,
        mut files: Vec<(AbsPath, RangeInclusive<i64>, Vec<ObjectId>)>,
    ) -> HashSet<AbsPath> {
        let mut carried = HashSet::new();
        let Some(earliest) = files.iter().map(|(_, seconds, _)| *seconds.start()).min() else {
            return carried;
        };
        let mut seen = self.tips_among(&["refs/heads/", "refs/stash"]);
        let mut queue = BinaryHeap::from_iter(seen.iter().map(|tip| (i64::MAX, *tip)));
        for _ in 0..queue.len() + MOST_COMMITS {
            let Some((_, id)) = queue.pop().filter(|_| !files.is_empty()) else {
                break;
            };
            let Some(commit) = self.commit(id).filter(|commit| commit.second >= earliest) else {
                continue;
            };
            let before = commit
                .parents
                .first()
                .and_then(|parent| self.commit(*parent));
            let changed = files.extract_if(.., |(path, seconds, known)| {
                seconds.contains(&commit.second)
                    && self.blob_in(commit.tree, path).is_some_and(|blob| {
                        !known.contains(&blob)
                            && before
                                .as_ref()
                                .and_then(|before| self.blob_in(before.tree, path))
                                != Some(blob)
                    })
            });
            carried.extend(changed.map(|(path, ..)| path));
            let parents = commit
                .parents
                .into_iter()
                .filter(|parent| seen.insert(*parent));
            queue.extend(parents.map(|parent| (commit.second, parent)));
        }
        carried
    }

    /// Other refs are where tools keep their own snapshots, which the person does not know of.
    fn tips(&self) -> HashSet<ObjectId> {
        self.tips_among(&["refs/heads/", "refs/tags/", "refs/remotes/", "refs/stash"])
    }

    fn tips_among(&self, starts: &[&str]) -> HashSet<ObjectId> {
        let mut tips = HashSet::from_iter(self.head());
        let listing = self.refs.iter().ok();
        let all = listing
            .iter()
            .filter_map(|listing| listing.all().ok())
            .flatten()
            .flatten();
        for reference in all {
            let is_wanted = starts
                .iter()
                .any(|start| reference.name.as_bstr().starts_with_str(start));
            if let Some(id) = reference.target.try_id().filter(|_| is_wanted) {
                tips.insert(self.behind_tags(id.into()));
            }
        }
        tips.extend(self.log("refs/stash").into_iter().map(|line| line.new_oid));
        // A rebase carries the work of the commit that it leaves into new ones. A reset does not.
        let is_rebase = |line: &gix::refs::log::Line| {
            line.message.starts_with(b"rebase") || line.message.starts_with(b"pull")
        };
        let rebases = self.log("HEAD").into_iter().filter(is_rebase);
        tips.extend(rebases.map(|line| line.previous_oid));
        tips
    }

    pub(super) fn log(&self, name: &str) -> Vec<gix::refs::log::Line> {
        let mut buffer = Vec::new();
        let lines = self.refs.reflog_iter(name, &mut buffer).ok().flatten();
        lines
            .into_iter()
            .flatten()
            .flatten()
            .map(Into::into)
            .collect()
    }

    fn head(&self) -> Option<ObjectId> {
        let mut target = self.refs.try_find("HEAD").ok()??.target;
        for _ in 0..MOST_HOPS {
            target = match target {
                Target::Object(id) => return Some(id),
                Target::Symbolic(name) => self.refs.try_find(name.as_bstr()).ok()??.target,
            };
        }
        None
    }

    pub(super) fn behind_tags(&self, id: ObjectId) -> ObjectId {
        let tagged = |id: &ObjectId| {
            let mut buffer = Vec::new();
            let object = self.objects.try_find(id, &mut buffer).ok()??;
            let tag = (object.kind == Kind::Tag).then_some(object.data)?;
            TagRefIter::from_bytes(tag, self.hash_kind).target_id().ok()
        };
        let chain = std::iter::successors(Some(id), tagged);
        chain.take(MOST_HOPS).last().unwrap_or(id)
    }

    pub(super) fn commit(&self, id: ObjectId) -> Option<Commit> {
        let mut buffer = Vec::new();
        let commit = self.objects.find_commit(&id, &mut buffer).ok()?;
        Some(Commit {
            tree: commit.tree(),
            parents: commit.parents().collect(),
            second: commit.time().map_or(0, |time| time.seconds),
        })
    }

    pub(super) fn written(&self, id: ObjectId) -> Option<Timestamp> {
        let name = id.to_string();
        let file = self
            .common_dir
            .join("objects")
            .join(&name[..2])
            .join(&name[2..]);
        file.metadata().ok()?.modified().ok()?.try_into().ok()
    }

    pub(super) fn entries(&self, tree: ObjectId) -> Vec<(Vec<u8>, ObjectId)> {
        let mut buffer = Vec::new();
        let entries = self
            .objects
            .find_tree_iter(&tree, &mut buffer)
            .into_iter()
            .flatten();
        let entries = entries.map_while(Result::ok);
        entries
            .map(|entry| (entry.filename.to_vec(), entry.oid.into()))
            .collect()
    }

    fn name_of(&self, path: &AbsPath) -> Option<Vec<u8>> {
        Some(text_to_bytes(path.relative_to(&self.top)?.as_str()))
    }
}
