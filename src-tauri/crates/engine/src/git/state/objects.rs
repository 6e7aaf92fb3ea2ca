//! Reading a repository's objects. Whatever cannot be read is missing.

use std::collections::{BinaryHeap, HashSet};
use std::path::Path;

use gix::ObjectId;
use gix::bstr::ByteSlice;
use gix::hash::Kind as HashKind;
use gix::objs::{CommitRef, Exists, Find, Kind, TagRefIter, TreeRefIter};
use sha2::{Digest, Sha256};

use crate::model::hex;

/// Git inflates an object whole, so a damaged header must not be able to ask for any amount of memory.
const LARGEST_OBJECT: usize = 64 << 20;
/// How many seconds a commit's clock may have been behind its parent's.
const CLOCK_SKEW: i64 = 24 * 60 * 60;
/// An end to a circle of tags.
const MOST_HOPS: usize = 5;

pub(crate) struct Objects {
    hash_kind: HashKind,
    stores: Vec<gix::odb::Handle>,
}

pub(super) struct Commit {
    pub tree: ObjectId,
    pub parents: Vec<ObjectId>,
    pub second: i64,
}

pub(super) struct TreeEntry {
    pub name: Vec<u8>,
    pub id: ObjectId,
    pub is_tree: bool,
}

/// The objects that a pack's `.idx` file lists.
pub(crate) fn ids_in_pack(index: Vec<u8>, hash_kind: HashKind) -> Option<Vec<ObjectId>> {
    let index = gix::odb::pack::index::File::from_data(index, "".into(), hash_kind).ok()?;
    Some(index.iter().map(|entry| entry.oid).collect())
}

pub(super) fn parse_id(id: &str) -> Option<ObjectId> {
    ObjectId::from_hex(id.as_bytes()).ok()
}

impl Objects {
    pub fn of(git_dir: &Path, hash_kind: HashKind) -> Self {
        let stores = Vec::new();
        Self { hash_kind, stores }.and(git_dir)
    }

    /// Also looks in another git directory.
    pub fn and(mut self, git_dir: &Path) -> Self {
        let options = gix::odb::store::init::Options {
            alloc_limit_bytes: Some(LARGEST_OBJECT),
            current_dir: Some(git_dir.into()),
            ..Default::default()
        };
        if let Ok(store) = gix::odb::at_opts(git_dir.join("objects"), self.hash_kind, [], options) {
            let mut store = store.with_pack_cache(|| {
                Box::<gix::odb::pack::cache::lru::StaticLinkedList<64>>::default()
            });
            // Otherwise each object that is not there has the packs listed again.
            store.refresh_never();
            self.stores.push(store);
        }
        self
    }

    pub fn has(&self, id: ObjectId) -> bool {
        id.kind() == self.hash_kind && self.stores.iter().any(|store| store.exists(&id))
    }

    /// Whether the commit or tag is there, and its top folder too.
    pub fn has_tree_of(&self, id: &str) -> bool {
        let commit = parse_id(id).and_then(|id| self.commit(self.behind_tags(id).pop()?));
        commit.is_some_and(|commit| self.has(commit.tree))
    }

    pub(super) fn read(&self, id: ObjectId) -> Option<(Kind, Vec<u8>)> {
        let mut buffer = Vec::new();
        let mut stores = self.stores.iter().filter(|_| id.kind() == self.hash_kind);
        stores.find_map(|store| {
            let object = store.try_find(&id, &mut buffer).ok()??;
            Some((object.kind, object.data.to_vec()))
        })
    }

    fn read_as(&self, id: ObjectId, wanted: Kind) -> Option<Vec<u8>> {
        let (kind, bytes) = self.read(id)?;
        (kind == wanted).then_some(bytes)
    }

    pub(super) fn commit(&self, id: ObjectId) -> Option<Commit> {
        let bytes = self.read_as(id, Kind::Commit)?;
        let commit = CommitRef::from_bytes(&bytes, self.hash_kind).ok()?;
        Some(Commit {
            tree: commit.tree(),
            parents: commit.parents().collect(),
            second: commit.time().map_or(0, |time| time.seconds),
        })
    }

    /// Without submodules, whose commits are another repository's.
    pub(super) fn entries(&self, tree: ObjectId) -> Vec<TreeEntry> {
        let bytes = self.read_as(tree, Kind::Tree).unwrap_or_default();
        let entries = TreeRefIter::from_bytes(&bytes, self.hash_kind).map_while(Result::ok);
        let own = entries.filter(|entry| !entry.mode.is_commit());
        own.map(|entry| TreeEntry {
            name: entry.filename.to_vec(),
            id: entry.oid.into(),
            is_tree: entry.mode.is_tree(),
        })
        .collect()
    }

    /// The object, and then what it tags, and so on.
    pub(super) fn behind_tags(&self, id: ObjectId) -> Vec<ObjectId> {
        let tagged = |id: &ObjectId| {
            let tag = self.read_as(*id, Kind::Tag)?;
            TagRefIter::from_bytes(&tag, self.hash_kind)
                .target_id()
                .ok()
        };
        std::iter::successors(Some(id), tagged)
            .take(MOST_HOPS)
            .collect()
    }

    /// Whether `target` is one of `tips`, or lies in the history of one.
    pub fn reaches<'a>(&self, tips: impl IntoIterator<Item = &'a str>, target: &str) -> bool {
        let Some(target) = parse_id(target) else {
            return false;
        };
        let tips = tips.into_iter().filter_map(parse_id);
        let mut seen = HashSet::<ObjectId>::from_iter(tips.flat_map(|tip| self.behind_tags(tip)));
        let oldest = self
            .commit(target)
            .map_or(i64::MAX, |commit| commit.second - CLOCK_SKEW);
        let mut queue = BinaryHeap::from_iter(seen.iter().map(|tip| (i64::MAX, *tip)));
        while !seen.contains(&target)
            && let Some((_, id)) = queue.pop()
        {
            if let Some(commit) = self.commit(id).filter(|commit| commit.second >= oldest) {
                let parents = commit.parents.into_iter().filter(|id| seen.insert(*id));
                queue.extend(parents.map(|parent| (commit.second, parent)));
            }
        }
        seen.contains(&target)
    }

    /// Whether a commit has just these bytes at a path, or with `None`, nothing. Line endings and LFS are allowed for.
    pub fn commit_has(&self, commit: &str, path: &[u8], bytes: Option<&[u8]>) -> bool {
        let Some(commit) = parse_id(commit).and_then(|id| self.commit(id)) else {
            return false;
        };
        let blob = path.split_str("/").try_fold(commit.tree, |tree, name| {
            let mut entries = self.entries(tree).into_iter();
            Some(entries.find(|entry| entry.name == name)?.id)
        });
        match (blob.and_then(|id| self.read_as(id, Kind::Blob)), bytes) {
            (Some(blob), Some(bytes)) => {
                blob == bytes
                    || blob == bytes.replace("\r\n", "\n")
                    || (blob.starts_with(b"version https://git-lfs")
                        && blob.contains_str(hex(&Sha256::digest(bytes))))
            }
            (blob, bytes) => blob.is_none() && bytes.is_none(),
        }
    }
}
