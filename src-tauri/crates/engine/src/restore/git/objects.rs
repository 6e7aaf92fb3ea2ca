//! Which saved objects a repository lacks. No object is ever taken out of one that stays.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use gix::hash::Kind as HashKind;

use crate::git::{Image, Objects, ids_in_pack, loose_id};
use crate::model::{AbsPath, State};
use crate::vault::{BlobStore, Vault};

/// The object files of the images that a restore goes back to.
#[derive(Default)]
pub(super) struct WantedObjects {
    files: BTreeMap<String, State>,
    /// Those that a change gave other bytes under the same name.
    altered: BTreeSet<String>,
    /// Those that were there, and were not saved.
    unsaved: BTreeSet<String>,
}

fn size_on_disk(place: &AbsPath, name: &str) -> Option<u64> {
    let found = place.child(name).to_path().metadata();
    found.ok().map(|found| found.len())
}

impl WantedObjects {
    pub fn add(&mut self, wanted: &Image, left: &Image) {
        for (name, state) in &wanted.objects {
            let Some(content) = state.content() else {
                self.unsaved.insert(name.clone());
                continue;
            };
            let later = left.objects.get(name).and_then(State::content);
            if later.is_some_and(|later| later != content) {
                self.altered.insert(name.clone());
            }
            self.files.insert(name.clone(), *state);
        }
    }

    /// Whether any that were not saved have gone from the disk.
    pub fn lacks_unsaved(&self, place: &AbsPath, start: &str) -> bool {
        let mut unsaved = self.unsaved.iter().filter(|name| name.starts_with(start));
        unsaved.any(|name| size_on_disk(place, name).is_none())
    }

    /// The files to write, so that the repository has every object that the images had.
    pub fn lacking(
        &self,
        place: &AbsPath,
        objects: &Objects,
        hash_kind: HashKind,
        vault: &Vault,
    ) -> BTreeMap<String, State> {
        let is_intact = |name: &str| {
            let size = self
                .files
                .get(name)
                .and_then(State::content)
                .map(|content| content.size);
            !self.altered.contains(name) && size_on_disk(place, name) == size
        };
        let mut lacking = BTreeMap::new();
        let mut packs = BTreeMap::new();
        for (name, state) in &self.files {
            let stem = name
                .strip_prefix("objects/pack/")
                .and(name.rsplit_once('.'));
            let is_lacking = match (loose_id(name), stem) {
                _ if is_intact(name) => false,
                _ if size_on_disk(place, name).is_some() => true,
                (Some(id), _) => !objects.has(id),
                (_, Some((stem, _))) => *packs.entry(stem).or_insert_with(|| {
                    let index = self
                        .files
                        .get(&format!("{stem}.idx"))
                        .and_then(State::content);
                    let is_half_there = ["idx", "pack"]
                        .iter()
                        .any(|ending| size_on_disk(place, &format!("{stem}.{ending}")).is_some());
                    let mut bytes = Vec::new();
                    let read = index
                        .and_then(|index| BlobStore::of(vault).read(index.hash, &mut bytes).ok());
                    let ids = read.and_then(|()| ids_in_pack(bytes, hash_kind));
                    self.files.contains_key(&format!("{stem}.pack"))
                        && (is_half_there
                            || ids.is_none_or(|ids| !ids.into_iter().all(|id| objects.has(id))))
                }),
                (None, None) => true,
            };
            if is_lacking {
                lacking.insert(name.clone(), *state);
            }
        }
        lacking
    }
}

/// Writes saved objects into a scratch git directory, so that commits which the repository has lost can be read.
pub(super) fn unpack(
    files: &BTreeMap<String, State>,
    vault: &Vault,
    cache: &AbsPath,
) -> Option<tempfile::TempDir> {
    let folder = tempfile::tempdir_in(cache.to_path()).ok()?;
    for (name, state) in files
        .iter()
        .filter(|(name, _)| name.starts_with("objects/"))
    {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent()?).ok()?;
        let mut file = fs::File::create(path).ok()?;
        BlobStore::of(vault)
            .read(state.content()?.hash, &mut file)
            .ok()?;
    }
    Some(folder)
}
