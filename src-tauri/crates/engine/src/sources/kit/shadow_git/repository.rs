//! Reads the objects and refs of one shadow git directory. Errors complete the sentence "It is unavailable: …".

use std::collections::BTreeMap;

use gix::ObjectId;
use gix::hash::Kind as HashKind;
use gix::objs::tree::EntryKind;
use gix::objs::{CommitRef, Find, FindHeader, Kind, TreeRef};
use jiff::Timestamp;

use crate::config::{Context, Moves};
use crate::disk;
use crate::git::{CheckoutRules, read_config_file};
use crate::model::{AbsPath, Problem, ProblemKind};
use crate::sources::kit;

/// Git inflates an object whole, so a damaged header must not be able to ask for any amount of memory.
const LARGEST_USUAL_OBJECT: usize = 64 << 20;
/// The limit for a file whose store is large enough to hold it.
const LARGEST_FILE: usize = 1 << 30;
/// The highest ratio that deflate can reach.
const BEST_COMPRESSION: u64 = 1032;

pub(super) type TreeItems = BTreeMap<Vec<u8>, (EntryKind, ObjectId)>;

pub(crate) struct ShadowRepository {
    pub path: AbsPath,
    /// Its own objects, then those that it borrows from a project that has moved.
    databases: Vec<gix::odb::Handle>,
    /// The folders of those object databases.
    folders: Vec<AbsPath>,
    /// The folders that it borrows objects from, and that are nowhere to be found.
    pub lost_lenders: Vec<AbsPath>,
    /// The names of all the packs. When they change, a missing object may have come back.
    pub(super) pack_names: String,
    pub(super) rules: CheckoutRules,
}

pub(crate) struct Commit {
    pub tree: ObjectId,
    pub parents: Vec<ObjectId>,
    pub time: Option<Timestamp>,
    pub message: String,
}

/// The folder whose files a git directory holds, as it was recorded.
pub(crate) fn worktree_of(git_dir: &AbsPath) -> Option<AbsPath> {
    AbsPath::recorded(
        &read_config_file(&git_dir.child("config"))?
            .string("core.worktree")?
            .to_string(),
    )
}

/// Reports the packs that a killed `git gc` left behind. They can be far larger than the store itself.
pub(crate) fn abandoned_packs(git_dir: &AbsPath) -> Vec<Problem> {
    let packs = kit::children(&git_dir.child("objects/pack")).into_iter();
    let problem = |pack: AbsPath| {
        let size = pack.to_path().metadata().ok()?.len();
        let size = crate::disk::size_in_words(size);
        let message = format!(
            "This unfinished pack takes up {size} and holds no snapshot, so it is not read. \
             It can be deleted while the tool is closed."
        );
        Some(Problem::new(ProblemKind::Unused, &pack, message))
    };
    packs
        .filter(|pack| pack.name().starts_with("tmp_") || pack.name().starts_with(".tmp-"))
        .filter_map(problem)
        .collect()
}

fn open_objects(folder: &AbsPath, largest: usize) -> Option<gix::odb::Handle> {
    let options = gix::odb::store::init::Options {
        alloc_limit_bytes: Some(largest),
        current_dir: Some(folder.to_path()),
        ..Default::default()
    };
    let objects = gix::odb::at_opts(folder.to_path(), HashKind::Sha1, [], options).ok()?;
    Some(
        objects
            .with_pack_cache(|| Box::<gix::odb::pack::cache::lru::StaticLinkedList<64>>::default()),
    )
}

impl ShadowRepository {
    /// A directory that cannot be opened simply has no objects.
    pub(super) fn open(path: AbsPath, moves: &Moves, context: &Context) -> Self {
        let own = path.child("objects");
        let alternates = disk::read_text_file(&own.child("info/alternates").to_path())
            .ok()
            .flatten();
        let mut folders = vec![own];
        let mut lost_lenders = Vec::new();
        for lender in alternates
            .iter()
            .flat_map(|text| text.lines())
            .filter_map(AbsPath::recorded)
        {
            let places = moves.places(&lender);
            let found: Vec<AbsPath> = places
                .iter()
                .filter(|place| place.to_path().is_dir())
                .cloned()
                .collect();
            if found.is_empty() {
                lost_lenders.extend(places.into_iter().next());
            }
            folders.extend(found);
        }
        let packs = folders
            .iter()
            .flat_map(|folder| kit::children(&folder.child("pack")));
        let pack_names = Vec::from_iter(packs.map(|pack| pack.name().to_owned())).concat();
        let databases = folders
            .iter()
            .filter_map(|folder| open_objects(folder, LARGEST_USUAL_OBJECT))
            .collect();
        Self {
            rules: CheckoutRules::of(&path, context),
            path,
            databases,
            folders,
            lost_lenders,
            pack_names,
        }
    }

    pub(super) fn why_missing(&self) -> String {
        match self.lost_lenders.first() {
            Some(lender) => format!("it was borrowed from {lender}, which is gone"),
            None => "it is missing from its store, and has most likely expired".into(),
        }
    }

    fn search<T>(
        &self,
        databases: &[gix::odb::Handle],
        mut find: impl FnMut(&gix::odb::Handle) -> gix::Result<Option<T>>,
    ) -> Result<T, String> {
        let mut failure = None;
        for objects in databases {
            match find(objects) {
                Ok(Some(found)) => return Ok(found),
                Ok(None) => {}
                Err(_) => {
                    failure = Some("its object in the store is damaged or cannot be read".into())
                }
            }
        }
        Err(failure.unwrap_or_else(|| self.why_missing()))
    }

    pub(super) fn size(&self, id: ObjectId) -> Result<u64, String> {
        if id.is_empty_blob() || id.is_empty_tree() {
            return Ok(0);
        }
        self.search(&self.databases, |objects| objects.try_header(&id))
            .map(|header| header.size)
    }

    /// Whether a project that it borrows from has this object.
    pub(super) fn has_borrowed(&self, id: ObjectId) -> bool {
        self.databases
            .iter()
            .skip(1)
            .any(|objects| objects.try_header(&id).is_ok_and(|header| header.is_some()))
    }

    fn object(&self, id: ObjectId) -> Result<(Kind, Vec<u8>), String> {
        self.object_in(&self.databases, id)
    }

    fn object_in(
        &self,
        databases: &[gix::odb::Handle],
        id: ObjectId,
    ) -> Result<(Kind, Vec<u8>), String> {
        if id.is_empty_blob() || id.is_empty_tree() {
            return Ok((
                if id.is_empty_tree() {
                    Kind::Tree
                } else {
                    Kind::Blob
                },
                Vec::new(),
            ));
        }
        let mut buffer = Vec::new();
        let (kind, length) = self.search(databases, |objects| {
            let Some(found) = objects.try_find(&id, &mut buffer)? else {
                return Ok(None);
            };
            found.verify_checksum(&id)?;
            Ok(Some((found.kind, found.data.len())))
        })?;
        buffer.truncate(length);
        Ok((kind, buffer))
    }

    /// The most that the object could inflate to, by the size of the files that may hold it.
    fn most_possible(&self, id: ObjectId) -> u64 {
        let hex = id.to_string();
        let holders = self.folders.iter().flat_map(|folder| {
            kit::children(&folder.child("pack"))
                .into_iter()
                .chain([folder.child(&hex[..2]).child(&hex[2..])])
        });
        let largest = holders
            .filter_map(|file| file.to_path().metadata().ok())
            .map(|file| file.len())
            .max();
        largest.unwrap_or(0).saturating_mul(BEST_COMPRESSION)
    }

    /// Tries again with a higher limit. A small file may need that too, if it is a delta from a large one.
    fn large_object(&self, id: ObjectId) -> Option<Result<(Kind, Vec<u8>), String>> {
        let size = self.size(id).ok()?;
        let possible = self.most_possible(id);
        (size <= possible && possible > LARGEST_USUAL_OBJECT as u64).then(|| {
            if size > LARGEST_FILE as u64 {
                return Err(
                    "it is larger than 1 GiB, the most that Backtrail reads from a git store"
                        .into(),
                );
            }
            let largest = possible.min(LARGEST_FILE as u64) as usize;
            self.object_in(
                &Vec::from_iter(
                    self.folders
                        .iter()
                        .filter_map(|folder| open_objects(folder, largest)),
                ),
                id,
            )
        })
    }

    pub(super) fn blob(&self, id: ObjectId) -> Result<Vec<u8>, String> {
        match self
            .object(id)
            .or_else(|reason| self.large_object(id).unwrap_or(Err(reason)))?
        {
            (Kind::Blob, bytes) => Ok(bytes),
            _ => Err("its object in the store is not a file".into()),
        }
    }

    pub(super) fn tree(&self, id: ObjectId) -> Result<TreeItems, String> {
        let (kind, bytes) = self.object(id)?;
        let tree = TreeRef::from_bytes(&bytes, HashKind::Sha1)
            .ok()
            .filter(|_| kind == Kind::Tree);
        let entries = tree.ok_or("its list of files is damaged")?.entries;
        Ok(entries
            .iter()
            .map(|entry| {
                (
                    entry.filename.to_vec(),
                    (entry.mode.kind(), entry.oid.into()),
                )
            })
            .collect())
    }

    /// A ref may name a tree itself, which then has no time or message.
    pub fn commit(&self, id: ObjectId) -> Option<Commit> {
        let (kind, bytes) = self.object(id).ok()?;
        if kind == Kind::Tree {
            return Some(Commit {
                tree: id,
                parents: Vec::new(),
                time: None,
                message: String::new(),
            });
        }
        let commit = CommitRef::from_bytes(&bytes, HashKind::Sha1).ok()?;
        let time = commit
            .time()
            .ok()
            .and_then(|time| Timestamp::from_second(time.seconds).ok());
        Some(Commit {
            tree: commit.tree(),
            parents: commit.parents().collect(),
            time,
            message: commit.message.to_string(),
        })
    }

    /// Returns the loose and packed refs beneath `prefix`, named without it, and whether any ref could not be read.
    pub fn refs(&self, prefix: &str) -> (Vec<(String, ObjectId)>, bool) {
        let store = gix::refs::file::Store::at(self.path.to_path(), HashKind::Sha1);
        let packed = store.open_packed_buffer();
        let Ok(all) = store.iter_packed(packed.as_ref().ok().and_then(Option::as_ref)) else {
            return (Vec::new(), true);
        };
        let mut refs = Vec::new();
        let mut is_damaged = packed.is_err();
        for reference in all {
            is_damaged |= reference.is_err();
            refs.extend(reference.ok().and_then(|reference| {
                let name = reference.name.to_string().strip_prefix(prefix)?.to_owned();
                Some((name, reference.target.try_id()?.to_owned()))
            }));
        }
        (refs, is_damaged)
    }
}
