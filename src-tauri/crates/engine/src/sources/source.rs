//! What every kind of store must say about itself, and the optional traits that some kinds add.

use std::ffi::OsStr;
use std::io;
use std::path::Path;

use super::info::StoreInfo;
use super::kit;
use super::open_store::OpenStore;
use super::pruning::{Expiry, ExpirySetting, Lifetime, Pruner};
use super::reading::ReadChanges;
use crate::config::{Context, Settings};
use crate::disk;
use crate::error::Result;
use crate::model::{AbsPath, Problem, Store};

/// A kind of store. The type must also implement [`Parser`](super::Parser), which gives it [`ReadChanges`].
///
/// Stores are found in one of three ways: by [`folder_name`](Self::folder_name) inside a project, by
/// [`add_places`](Self::add_places) in a tool's own folders, or as [`scattered`](Self::scattered) files.
pub(crate) trait Source: ReadChanges {
    fn info(&self) -> StoreInfo;

    /// Opens the store in order to read the bytes of its copies. One that yields only facts has none.
    fn open(&self, _store: &Store, _context: &Context) -> io::Result<Box<dyn OpenStore>> {
        Err(io::Error::other("its store keeps no copies"))
    }

    /// Says when the store's own tool deletes snapshots.
    fn lifetime(&self, store: &Store, context: &Context) -> Lifetime;

    /// The name of the program that writes this store.
    fn tool(&self, _store: &Store) -> String {
        self.info().title.into()
    }

    /// The path of such a store inside a project, relative to the project.
    fn folder_name(&self) -> Option<&'static str> {
        None
    }

    /// Whether a folder of that name really is such a store. People use some of the names for folders of their own.
    fn has_shape(&self, _folder: &AbsPath) -> bool {
        true
    }

    /// Whether `path` belongs to such a store, given that the folders above it do not. No checkpoint saves such a path,
    /// and no restore writes to it.
    ///
    /// A checkpoint asks this of every file and every source, and parsing paths is slow, so `last` is the path's last name.
    fn owns(&self, path: &Path, last: &OsStr) -> bool {
        self.folder_name().is_some_and(|name| {
            name.as_bytes().ends_with(last.as_encoded_bytes()) && path.ends_with(name)
        }) || self
            .scattered()
            .is_some_and(|files| files.is_store_file(path))
    }

    /// Adds the places that are known without a search. A store's project is given as its tool recorded it.
    fn add_places(&self, _context: &Context, _settings: &Settings, _places: &mut Places) {}

    /// The stores in a folder that the user has named. A store's project is given as its tool recorded it.
    fn stores_at(&self, _folder: &AbsPath) -> Vec<Store> {
        Vec::new()
    }

    /// Where a person has to look for everything that the store has of a file.
    fn whole_folder(&self, store: &Store) -> AbsPath {
        store.path.clone()
    }

    /// The folder that must exist for the store to exist. The store's own path may be a pattern, or not be made yet.
    fn folder(&self, store: &Store) -> AbsPath {
        store.path.clone()
    }

    /// The folders in which a change may mean a new snapshot.
    fn watched(&self, store: &Store, _context: &Context) -> Vec<Watched> {
        vec![Watched::alone(store.path.clone())]
    }

    /// Bytes that show that the tool spoiled a copy, and the warning for whoever restores that copy.
    fn sign_of_damage(&self) -> Option<(&'static [u8], &'static str)> {
        None
    }

    /// Whether its snapshots are what was thrown away, and not what the disk held at their times. They make no changes.
    fn has_leftovers(&self) -> bool {
        false
    }

    /// Whether this is Backtrail's own store, into which the snapshots of the others are copied.
    fn is_own(&self) -> bool {
        false
    }

    /// `None` if Backtrail never prunes this kind of store.
    fn pruner(&self) -> Option<&dyn Pruner> {
        None
    }

    /// `None` unless the tool has a retention setting that Backtrail can write.
    fn expiry_setting(&self) -> Option<&dyn ExpirySetting> {
        None
    }

    /// `None` unless the store's files lie among the user's own.
    fn scattered(&self) -> Option<&dyn Scattered> {
        None
    }

    /// `None` unless the store's snapshots are notes.
    fn notes(&self) -> Option<&dyn Notes> {
        None
    }
}

/// Shorthands for callers. A reader cannot override them.
impl dyn Source {
    pub fn kind(&self) -> &'static str {
        self.info().kind
    }

    pub fn title(&self) -> &'static str {
        self.info().title
    }

    pub fn expiry(&self, context: &Context) -> Option<Expiry> {
        Some(self.expiry_setting()?.read(context))
    }

    pub fn set_expiry(&self, context: &Context, days: u32) -> Option<Result<()>> {
        Some(self.expiry_setting()?.write(context, days))
    }

    pub fn paths_in_note(&self, text: &str, project: &AbsPath) -> Vec<AbsPath> {
        self.notes()
            .map(|notes| notes.paths_in(text, project))
            .unwrap_or_default()
    }
}

/// A kind of store that has no folder of its own.
pub(crate) trait Scattered {
    /// Whether a file belongs to such a store, judged by its name alone.
    fn is_store_file(&self, path: &Path) -> bool;

    /// The store that such a file belongs to.
    fn store_of(&self, file: &AbsPath, context: &Context) -> Option<Store>;
}

/// A kind of store whose snapshots are notes, and not versions of files.
pub(crate) trait Notes {
    /// The files that a note mentions.
    fn paths_in(&self, text: &str, project: &AbsPath) -> Vec<AbsPath>;
}

/// What the tools' settings and usual folders give without a search.
#[derive(Default)]
pub(crate) struct Places {
    pub stores: Vec<Store>,
    /// Folders that another tool's settings say to search.
    pub roots: Vec<AbsPath>,
    /// Folders that change when a tool makes a new store.
    pub store_parent_dirs: Vec<AbsPath>,
    pub problems: Vec<Problem>,
    editors: Option<Vec<AbsPath>>,
}

impl Places {
    /// Adds the store `name` in a tool's own folder, or else watches for it.
    pub(super) fn add_if_there(&mut self, kind: &'static str, root: &Path, name: &str) {
        if root.join(name).is_dir() {
            self.stores
                .push(kit::own_store(kind, &AbsPath::new(&root.join(name))));
        } else if root.is_dir() {
            self.store_parent_dirs.push(disk::real_path(root));
        }
    }

    /// The folders of user data of VS Code and of the editors that are built on it.
    pub(super) fn editors(&mut self, context: &Context) -> &[AbsPath] {
        self.editors.get_or_insert_with(|| {
            let found = kit::editors::data_folders(context)
                .into_iter()
                .filter(|data| data.join("User").is_dir());
            found.map(|data| AbsPath::new(&data)).collect()
        })
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Watched {
    pub folder: AbsPath,
    /// Whether the folders directly inside it are watched too.
    pub with_children: bool,
}

impl Watched {
    pub fn alone(folder: AbsPath) -> Self {
        Self {
            folder,
            with_children: false,
        }
    }

    /// A folder, those in it, and those in them.
    pub(super) fn two_levels(folder: &AbsPath) -> Vec<Self> {
        let inner = kit::children(folder)
            .into_iter()
            .filter(|inner| inner.to_path().is_dir());
        inner
            .chain([folder.clone()])
            .map(Self::with_children)
            .collect()
    }

    pub(super) fn with_children(folder: AbsPath) -> Self {
        Self {
            folder,
            with_children: true,
        }
    }
}
