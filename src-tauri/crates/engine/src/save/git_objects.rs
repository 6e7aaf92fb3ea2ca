//! Saving a repository's objects: each file of them once, or past the budget, those that no remote has.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::io::{self, Write};

use crate::disk::{self, Stat, Tree};
use crate::error::{Result, cause};
use crate::git::{
    Image, Objects, has_lost_objects, is_object, list_objects, loose_file, loose_id, unpushed,
};
use crate::model::{AbsPath, Content, Entry, EntryState, RelPath, State};
use crate::vault::{Files, by_path, held_blob, state_held};

/// `git gc` may move objects into a new pack while they are being read.
const ATTEMPTS: usize = 3;
/// The mark of an object that was taken out of a pack.
const UNPACKED: i64 = 0;

/// Adds a blob that holds what it is given to write. The inner error is the writer's own.
pub(super) type Put<'a> =
    dyn FnMut(&mut dyn FnMut(&mut dyn Write) -> io::Result<()>) -> Result<io::Result<Content>> + 'a;

/// How many bytes of one repository's objects may be saved.
#[derive(Clone, Copy)]
pub(super) struct Allowance {
    pub budget: u64,
    /// For what no remote has.
    pub most: u64,
}

pub(super) struct ObjectSaver<'a, 'put> {
    /// Where the repository's entries go.
    pub folder: AbsPath,
    pub old: &'a Files,
    pub files: &'a mut Files,
    pub put: &'a mut Put<'put>,
}

pub(super) struct SavedObjects {
    pub is_partial: bool,
    /// Since the last checkpoint.
    pub has_lost_some: bool,
}

/// An object's name says what it holds, and git touches its times whenever it is added again. So those do not count.
fn mark_of(stat: &Stat) -> i64 {
    let inode = stat.identity.unwrap_or_default().1;
    (inode.rotate_left(32) ^ stat.size).cast_signed()
}

impl ObjectSaver<'_, '_> {
    /// Keeps the last checkpoint's entry, if it has this mark.
    pub fn reuse(&mut self, name: &str, mark: i64) -> bool {
        let path = self.folder.child(name);
        let known = self.old.get(&path).filter(|(_, old)| *old == Some(mark));
        self.files.extend(known.map(|known| (path, known.clone())));
        known.is_some()
    }

    pub fn add(&mut self, name: &str, held: EntryState, mark: Option<i64>) {
        let entry = Entry::new(self.folder.child(name), held);
        self.files.extend([by_path(entry, mark)]);
    }

    fn leave_out(&mut self, name: &str, reason: String) {
        let reason = reason.into();
        self.add(name, EntryState::Unavailable { reason, size: None }, None);
    }

    fn old_objects(&self) -> BTreeMap<String, State> {
        let own = self.old.range(self.folder.clone()..);
        let own =
            own.map_while(|(path, (entry, _))| Some((path.relative_to(&self.folder)?, entry)));
        own.filter(|(name, _)| is_object(name.as_str()))
            .map(|(name, entry)| (name.to_string(), state_held(&entry.held)))
            .collect()
    }

    pub fn save_objects(
        &mut self,
        tree: &Tree,
        image: &Image,
        allowance: Allowance,
        was_partial: bool,
    ) -> Result<SavedObjects> {
        let has_remote = image
            .refs()
            .keys()
            .any(|name| name.starts_with("refs/remotes/"));
        let room = if has_remote {
            allowance.budget.min(allowance.most)
        } else {
            allowance.most
        };
        let mut listed = Vec::new();
        let mut is_torn = true;
        for _ in 0..ATTEMPTS {
            if is_torn && let Ok(objects) = list_objects(tree) {
                listed = objects;
                is_torn = !self.save_files(tree, &mut listed, room)?;
            }
        }
        let is_unsaved = |name: &RelPath| {
            let file = self.files.get(&self.folder.join(name));
            file.is_some_and(|(entry, _)| state_held(&entry.held) == State::Absent)
        };
        let unsaved = Vec::from_iter(listed.iter().filter(|(name, _)| is_unsaved(name)));
        if has_remote
            && unsaved
                .iter()
                .any(|(name, _)| name.as_str().starts_with("objects/"))
        {
            self.save_unpushed(tree, image, allowance.most)?;
        }
        let mut old = self.old_objects();
        // Those that were taken out of a pack were never on the disk.
        old.retain(|name, _| !was_partial || loose_id(name).is_none());
        let sizes =
            HashMap::from_iter(listed.iter().map(|(name, stat)| (name.as_str(), stat.size)));
        Ok(SavedObjects {
            is_partial: is_torn || !unsaved.is_empty(),
            has_lost_some: !is_torn && has_lost_objects(&old, &sizes),
        })
    }

    /// Returns false if one of them went meanwhile.
    fn save_files(
        &mut self,
        tree: &Tree,
        listed: &mut [(RelPath, Stat)],
        mut room: u64,
    ) -> Result<bool> {
        // Loose objects are the latest work, and a pack is of no use without its index.
        listed.sort_by_key(|(name, stat)| {
            let name = name.as_str();
            (
                loose_id(name).is_none(),
                !name.ends_with(".pack"),
                Reverse(stat.modified),
            )
        });
        let mut is_whole = true;
        for (path, stat) in listed.iter() {
            let name = path.as_str();
            let pack = name
                .strip_prefix("objects/pack/")
                .and(name.rsplit_once('.'));
            let pack = pack.filter(|(_, ending)| *ending != "pack");
            let fits = match pack {
                Some((stem, _)) => {
                    let pack = self.files.get(&self.folder.child(&format!("{stem}.pack")));
                    pack.is_none_or(|(_, mark)| mark.is_some())
                }
                None => stat.size <= room,
            };
            if !self.reuse(name, mark_of(stat)) {
                if !fits {
                    self.leave_out(name, "it did not fit in the project's budget".into());
                    continue;
                }
                let mut copy = |out: &mut dyn Write| {
                    let file = tree.open_file(path)?;
                    let buffer = stat.size.clamp(1, 1 << 20) as usize;
                    io::copy(&mut io::BufReader::with_capacity(buffer, file), out).map(drop)
                };
                match (self.put)(&mut copy)? {
                    Ok(content) => {
                        let held = held_blob(content, false, Some(stat.mode));
                        self.add(name, held, Some(mark_of(stat)));
                    }
                    Err(error) if disk::is_missing(&error) => is_whole = false,
                    Err(error) => {
                        self.leave_out(name, format!("it could not be read: {}", cause(&error)));
                    }
                }
            }
            room = room.saturating_sub(stat.size);
        }
        Ok(is_whole)
    }

    /// Saves them as loose objects, whichever pack they are in.
    fn save_unpushed(&mut self, tree: &Tree, image: &Image, mut room: u64) -> Result<()> {
        let objects = Objects::of(&tree.path().to_path(), image.hash_kind());
        for id in unpushed(image, &objects) {
            let hex = id.to_string();
            let name = format!("objects/{}/{}", &hex[..2], &hex[2..]);
            let saved = self.files.get(&self.folder.child(&name));
            if saved.is_some_and(|(_, mark)| mark.is_some()) || self.reuse(&name, UNPACKED) {
                continue;
            }
            if let Some(bytes) = loose_file(id, &objects)
                && let Some(rest) = room.checked_sub(bytes.len() as u64)
                && let Ok(content) = (self.put)(&mut |out| out.write_all(&bytes))?
            {
                room = rest;
                self.add(
                    &name,
                    held_blob(content, false, Some(0o444)),
                    Some(UNPACKED),
                );
            }
        }
        Ok(())
    }
}
