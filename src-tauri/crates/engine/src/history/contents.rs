//! One way to get at a file's bytes, whether they are in a store or on the disk.

use std::collections::HashMap;
use std::collections::hash_map::Entry as Slot;
use std::io::{self, Write};
use std::sync::Arc;

use super::recipe::{Rebuilder, Recipe};
use super::{History, WriteGuard};
use crate::disk::{Kind, OnDisk, Tree};
use crate::error::cause;
use crate::index::{EntryKey, IndexedEntry};
use crate::model::{
    AbsPath, Content, Entry, EntryState, Grade, Hash, Hashing, Presence, Provenance, RelPath,
    State, Store, Stored, Unavailability,
};
use crate::sources::{self, OpenStore, vault_store};
use crate::sqlite::{HEADER, TempDatabase};
use crate::vault::held_blob;

/// One side of a comparison.
#[derive(Debug, Clone)]
pub(crate) enum Side {
    Present(ContentRef),
    /// Known not to exist; with a note if something else is in its place.
    Absent(Option<&'static str>),
    /// Missing from a snapshot of the whole tree: most likely added since, though that is not proven.
    Unlisted,
    Unavailable {
        reason: String,
        size: Option<u64>,
    },
    Unknown(String),
}

#[derive(Debug, Clone)]
pub(crate) struct ContentRef {
    pub is_link: bool,
    pub mode: Option<u32>,
    pub size: u64,
    pub provenance: Option<Provenance>,
    place: Place,
}

#[derive(Debug, Clone)]
enum Place {
    Store {
        store: Store,
        key: EntryKey,
        stored: Stored,
    },
    Disk {
        project: AbsPath,
        path: AbsPath,
        modified: std::time::SystemTime,
    },
    Memory(Arc<[u8]>),
    Scratch(Arc<TempDatabase>),
}

impl Side {
    pub fn stored(store: &Store, indexed: &IndexedEntry) -> Self {
        match indexed.entry.held.clone() {
            EntryState::Present(stored) => Self::Present(ContentRef {
                is_link: stored.is_link,
                mode: stored.mode,
                size: stored.size,
                provenance: indexed.entry.provenance,
                place: Place::Store {
                    store: indexed.in_original.as_deref().unwrap_or(store).clone(),
                    key: indexed.key,
                    stored,
                },
            }),
            EntryState::Absent => Self::Absent(None),
            EntryState::Unavailable { reason, size } => Self::Unavailable {
                reason: reason.to_string(),
                size,
            },
        }
    }

    /// What a restore wrote, which `vault` holds.
    pub fn restored(vault: &Store, state: State) -> Self {
        let held = match state {
            State::File { content, mode } => held_blob(content, false, Some(mode)),
            State::Link { content } => held_blob(content, true, None),
            State::Absent | State::Folder { .. } => EntryState::Absent,
        };
        let indexed = IndexedEntry {
            key: EntryKey::NONE,
            entry: Entry::new(vault.path.clone(), held),
            in_original: None,
        };
        Self::stored(vault, &indexed)
    }

    pub fn copy(&self) -> Option<&ContentRef> {
        if let Self::Present(copy) = self {
            Some(copy)
        } else {
            None
        }
    }

    pub fn grade(&self) -> Grade {
        Grade::of(self.copy().and_then(|copy| copy.provenance))
    }

    /// It is an ignored file for which its project's budget had no room.
    pub fn is_over_budget(&self) -> bool {
        matches!(self, Self::Unavailable { reason, .. } if reason == Unavailability::OverBudget.as_str())
    }

    pub fn presence(&self) -> Presence {
        match self {
            Self::Present(_) => Presence::Present,
            Self::Absent(_) => Presence::Absent,
            Self::Unavailable { .. } => Presence::Unavailable,
            Self::Unlisted | Self::Unknown(_) => Presence::Unknown,
        }
    }

    pub fn size(&self) -> Option<u64> {
        match self {
            Self::Present(copy) => Some(copy.size),
            Self::Unavailable { size, .. } => *size,
            _ => None,
        }
    }

    pub fn reason(&self) -> Option<&str> {
        match self {
            Self::Absent(note) => *note,
            Self::Unavailable { reason, .. } | Self::Unknown(reason) => Some(reason),
            Self::Present(_) | Self::Unlisted => None,
        }
    }

    /// Returns what `read` gave. If it failed, this side becomes unavailable, with the reason.
    pub fn unless_failed<T>(&mut self, read: Result<T, String>) -> Option<T> {
        read.map_err(|reason| {
            *self = Self::Unavailable {
                reason,
                size: self.size(),
            }
        })
        .ok()
    }
}

impl ContentRef {
    /// Bytes that a plan has worked out.
    pub fn computed(bytes: Vec<u8>) -> Self {
        Self {
            is_link: false,
            mode: None,
            size: bytes.len() as u64,
            provenance: None,
            place: Place::Memory(bytes.into()),
        }
    }

    pub fn with_mode(self, mode: Option<u32>) -> Self {
        Self { mode, ..self }
    }

    /// Whether it is a copy in a store, and neither on disk nor worked out.
    pub fn is_stored(&self) -> bool {
        matches!(self.place, Place::Store { .. })
    }

    pub fn of_temp_database(image: TempDatabase, mode: Option<u32>) -> Self {
        Self {
            is_link: false,
            mode,
            size: image.size(),
            provenance: None,
            place: Place::Scratch(Arc::new(image)),
        }
    }

    /// Whether this copy equals the file on disk, as far as that is known without reading the copy.
    pub fn is_known_to_be(&self, on_disk: &State) -> bool {
        let Place::Store {
            stored: Stored {
                hash: Some(hash), ..
            },
            ..
        } = &self.place
        else {
            return false;
        };
        matches!(on_disk, State::File { content, mode }
            if !self.is_link && content.hash == *hash && self.mode.is_none_or(|own| own == *mode))
    }

    pub fn is_executable(&self) -> bool {
        !self.is_link && self.mode.is_some_and(|mode| mode & 0o100 != 0)
    }

    /// When the file on disk was last changed; `None` for a copy in a store.
    pub fn modified(&self) -> Option<std::time::SystemTime> {
        if let Place::Disk { modified, .. } = self.place {
            Some(modified)
        } else {
            None
        }
    }

    pub fn state(&self, content: Content) -> State {
        if self.is_link {
            State::Link { content }
        } else {
            State::File {
                content,
                mode: self.mode.unwrap_or(0o644),
            }
        }
    }
}

/// Keeps stores and folders open for the length of one job. An error is a phrase that completes "It is unavailable: …".
pub(crate) struct Contents<'a> {
    history: &'a History,
    guard: &'a WriteGuard,
    /// A store that failed to open is not tried again, since a locked one takes seconds to fail.
    readers: HashMap<AbsPath, Result<Box<dyn OpenStore>, String>>,
    rebuilder: Rebuilder<'a>,
    trees: HashMap<AbsPath, Tree>,
    learned: Vec<(EntryKey, Hash)>,
}

impl<'a> Contents<'a> {
    pub fn new(history: &'a History, guard: &'a WriteGuard) -> Self {
        Self {
            history,
            guard,
            readers: HashMap::new(),
            rebuilder: Rebuilder::new(&history.context),
            trees: HashMap::new(),
            learned: Vec::new(),
        }
    }

    pub fn reader(&mut self, store: &Store) -> Result<&mut Box<dyn OpenStore>, String> {
        let reader = self.readers.entry(store.path.clone()).or_insert_with(|| {
            let source = sources::by_kind(store.kind).ok_or("its kind of store is unknown")?;
            source
                .open(store, &self.history.context)
                .map_err(|error| cause(&error))
        });
        reader.as_mut().map_err(|reason| reason.clone())
    }

    fn locate(&mut self, project: &AbsPath, path: &AbsPath) -> io::Result<(&Tree, RelPath)> {
        let tree = match self.trees.entry(project.clone()) {
            Slot::Occupied(slot) => slot.into_mut(),
            Slot::Vacant(slot) => slot.insert(Tree::open_nearest(project, &self.history.hashes)?),
        };
        Ok((
            tree,
            path.relative_to(tree.path())
                .ok_or(io::ErrorKind::InvalidFilename)?,
        ))
    }

    /// What is at `path` now. A store cannot have us read outside its project by naming a path there.
    pub fn on_disk(&mut self, project: &AbsPath, path: &AbsPath) -> Side {
        if path.relative_to(project).is_none() || self.guard.is_own(path) {
            return Side::Unknown(
                "it lies outside its project, so it is not compared with the disk".into(),
            );
        }
        let side = self.locate(project, path).and_then(|(tree, relative)| {
            Ok(match tree.stat(&relative)? {
                None => match tree.look(&relative)? {
                    OnDisk::BehindLink(link) => Side::Unknown(format!(
                        "the folder {link} is now a link, and links are not followed"
                    )),
                    _ => Side::Absent(None),
                },
                Some(stat) if stat.kind == Kind::Folder => {
                    Side::Absent(Some("a folder is there now"))
                }
                Some(stat) if stat.kind == Kind::Special => {
                    Side::Absent(Some("a pipe, socket or device is there now"))
                }
                Some(stat) => Side::Present(ContentRef {
                    is_link: stat.kind == Kind::Link,
                    mode: Some(stat.mode).filter(|_| stat.kind == Kind::File),
                    size: stat.size,
                    provenance: None,
                    place: Place::Disk {
                        project: project.clone(),
                        path: path.clone(),
                        modified: stat.modified,
                    },
                }),
            })
        });
        side.unwrap_or_else(|error| Side::Unavailable {
            reason: unreadable_on_disk(&error),
            size: None,
        })
    }

    /// Reads the bytes only if their hash is not known already.
    pub fn content(&mut self, copy: &ContentRef) -> Result<Content, String> {
        match &copy.place {
            // Only following a recipe shows that it still works.
            Place::Store { stored, .. } if Recipe::is_in(stored) => {
                self.read(copy, &mut io::sink())
            }
            Place::Store {
                store,
                stored:
                    stored @ Stored {
                        hash: Some(hash),
                        size,
                        ..
                    },
                ..
            } => {
                match self
                    .reader(store)
                    .and_then(|reader| reader.probe(stored).map_err(|error| cause(&error)))
                {
                    Ok(()) => Ok(Content {
                        hash: *hash,
                        size: *size,
                    }),
                    Err(reason) => self.content(&self.original_of(copy).ok_or(reason)?),
                }
            }
            Place::Store { .. } | Place::Memory(_) | Place::Scratch(_) => {
                self.read(copy, &mut io::sink())
            }
            Place::Disk { project, path, .. } => found_content(
                self.locate(project, path)
                    .and_then(|(tree, path)| tree.look(&path)),
            ),
        }
    }

    /// Whether two copies have the same bytes. Where their hashes are known, it does not check that they can be read.
    pub fn have_same_bytes(&mut self, a: &ContentRef, b: &ContentRef) -> bool {
        if let (
            Place::Store { store, stored, .. },
            Place::Store {
                store: other_store,
                stored: other,
                ..
            },
        ) = (&a.place, &b.place)
            && store == other_store
            && stored.locator == other.locator
        {
            return true;
        }
        let [a, b] = [a, b].map(|copy| match &copy.place {
            Place::Store {
                stored: Stored {
                    hash: Some(hash), ..
                },
                ..
            } => Some(*hash),
            _ => self.content(copy).ok().map(|content| content.hash),
        });
        a.is_some() && a == b
    }

    /// The same file in the store that the vault copied it from, if that store still has it.
    fn original_of(&self, copy: &ContentRef) -> Option<ContentRef> {
        let Place::Store { store, key, .. } = &copy.place else {
            return None;
        };
        let original = (*store == vault_store(&self.history.context))
            .then(|| self.history.index.original_entry(*key).ok()?)??;
        Side::stored(store, &original).copy().cloned()
    }

    pub fn read(&mut self, copy: &ContentRef, out: &mut dyn Write) -> Result<Content, String> {
        // Damage shows only at the end, so the vault's copy is tried before anything is written.
        match self.original_of(copy) {
            Some(original) if self.read_only_this(copy, &mut io::sink()).is_err() => {
                self.read_only_this(&original, out)
            }
            _ => self.read_only_this(copy, out),
        }
    }

    fn read_only_this(
        &mut self,
        copy: &ContentRef,
        out: &mut dyn Write,
    ) -> Result<Content, String> {
        match &copy.place {
            Place::Disk { project, path, .. } => found_content(
                self.locate(project, path)
                    .and_then(|(tree, path)| tree.read(&path, out)),
            ),
            Place::Memory(bytes) => {
                let mut out = Hashing::new(out);
                out.write_all(bytes)
                    .map(|()| out.content())
                    .map_err(|error| cause(&error))
            }
            Place::Scratch(image) => image.read(out).map_err(|error| cause(&error)),
            Place::Store { store, key, stored } => {
                let mut out = Hashing::new(out);
                let read = match Recipe::in_locator(stored) {
                    Some(recipe) => self.rebuilder.read(&recipe, stored, &mut out),
                    None => self.reader(store)?.read(stored, &mut out),
                };
                read.map_err(|error| cause(&error))?;
                if stored.hash != Some(out.content().hash) {
                    self.learned.push((*key, out.content().hash));
                }
                Ok(out.content())
            }
        }
    }

    /// Whether the copy starts with SQLite's header.
    pub fn is_database(&mut self, copy: &ContentRef) -> bool {
        let mut start = [0; HEADER.len()];
        // The reading fails once this is full, which is what stops it.
        let _ = self.read_only_this(copy, &mut &mut start[..]);
        start == *HEADER && !copy.is_link
    }

    /// A warning, if the copy shows the sign that its kind of store has spoiled it.
    pub fn damage(&mut self, kind: &str, mut side: Side) -> Option<&'static str> {
        let (sign, warning) = sources::by_kind(kind)?.sign_of_damage()?;
        memchr::memmem::find(&self.load(&mut side)?, sign).map(|_| warning)
    }

    /// The bytes of a side that is present and small enough to compare. One that fails becomes unavailable.
    pub fn load(&mut self, side: &mut Side) -> Option<Vec<u8>> {
        let copy = side
            .copy()
            .filter(|copy| copy.size <= crate::text::diff::SIZE_LIMIT)?;
        let mut bytes = Vec::with_capacity(copy.size as usize);
        let read = self.read(copy, &mut bytes);
        side.unless_failed(read).map(|_| bytes)
    }
}

fn unreadable_on_disk(error: &io::Error) -> String {
    format!("the file on disk cannot be read: {}", cause(error))
}

fn found_content(found: io::Result<OnDisk>) -> Result<Content, String> {
    match found.map_err(|error| unreadable_on_disk(&error))? {
        OnDisk::Is(state) if let Some(content) = state.content() => Ok(content),
        _ => Err("the file on disk went away while it was being read".into()),
    }
}

impl Drop for Contents<'_> {
    fn drop(&mut self) {
        if !self.learned.is_empty() {
            // The hashes are only a cache, so a failure to store them loses nothing.
            let _ = self.history.index.keep_hashes(&self.learned);
        }
    }
}
