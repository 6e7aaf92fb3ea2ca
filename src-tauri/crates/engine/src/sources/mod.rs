//! One module for each kind of store. A source says where its stores are, what changed since it was last read, and
//! gives an entry's bytes. It knows nothing of the index, the window or restoring.

mod chain;
mod claude_code;
mod dot_backups;
mod git;
mod info;
mod kilo_nested;
mod memory_handoffs;
mod opencode;
mod plain;
mod preimage;
mod pruning;
mod reading;
mod sidecar;
mod vault;
mod vscode;

use std::ffi::OsStr;
use std::io::{
    Write, {self},
};
use std::path::Path;

pub use info::Colour;
pub(crate) use info::StoreInfo;
pub(crate) use opencode::config::config_dir as agent_config_dir;
pub(crate) use pruning::{Candidate, Expiry, Lifetime, Objections, Pruner, Removal};
pub(crate) use reading::{Known, Listing, Memory, Part, Recheck, Record, Update};
pub(crate) use vault::store as vault_store;
#[cfg(test)]
pub(crate) use vscode::resource as vscode_names;

use crate::config::{Context, Moves, Settings};
use crate::error::Error;
use crate::model::{AbsPath, Problem, Store, Stored};

/// Those that name their projects come before those that have to work them out.
pub(crate) static SOURCES: &[&dyn Source] = &[
    &dot_backups::DotBackups,
    &preimage::Preimage,
    &claude_code::ClaudeCode,
    &opencode::OpenCode,
    &kilo_nested::KiloNested,
    &vscode::VsCode,
    &sidecar::Sidecar,
    &memory_handoffs::MemoryHandoffs,
    &vault::OwnVault,
];

pub(crate) fn by_kind(kind: &str) -> Option<&'static dyn Source> {
    SOURCES.iter().copied().find(|source| source.kind() == kind)
}

pub(crate) trait Source: Sync {
    fn info(&self) -> StoreInfo;

    fn kind(&self) -> &'static str {
        self.info().kind
    }

    fn title(&self) -> &'static str {
        self.info().title
    }

    /// The program that writes this store.
    fn tool(&self, _store: &Store) -> String {
        self.title().into()
    }

    /// The folder that holds such a store inside a project, from the project's top.
    fn folder_name(&self) -> Option<&'static str> {
        None
    }

    /// Whether a folder of that name really is such a store. People use some of the names for folders of their own.
    fn has_shape(&self, _folder: &AbsPath) -> bool {
        true
    }

    /// Whether `path` is the store's own, given that the folders above it are not. No checkpoint saves such a path,
    /// and no restore writes to it.
    fn owns(&self, path: &Path) -> bool {
        // A checkpoint asks this of every file, and comparing whole paths is slow.
        let Some(last) = path.file_name().map(OsStr::as_encoded_bytes) else { return false };
        self.folder_name().is_some_and(|name| name.as_bytes().ends_with(last) && path.ends_with(name))
            || self.is_scattered_file(path)
    }

    /// Whether, by its name, a file belongs to a store that lies scattered among the user's own files.
    fn is_scattered_file(&self, _path: &Path) -> bool {
        false
    }

    /// The store that such a file belongs to.
    fn store_of_scattered(&self, _file: &AbsPath, _context: &Context) -> Option<Store> {
        None
    }

    /// Adds the places that are known without searching.
    fn add_places(&self, _context: &Context, _settings: &Settings, _places: &mut Places) {}

    /// The stores in a folder that the user has named, if it has the shape of this tool's.
    fn stores_at(&self, _folder: &AbsPath, _moves: &Moves) -> Vec<Store> {
        Vec::new()
    }

    /// The folder that the store goes with, where its own path may be a pattern or not made yet.
    fn folder(&self, store: &Store) -> AbsPath {
        store.path.clone()
    }

    /// The folders whose changes may mean new snapshots.
    fn watched(&self, store: &Store, _context: &Context) -> Vec<Watched> {
        vec![Watched::alone(store.path.clone())]
    }

    /// A cheap text that changes when the store does; `None` if the store has to be read to know.
    fn cursor(&self, store: &Store, context: &Context) -> Option<String>;

    /// Whether one snapshot can be checked again without going through the whole store.
    fn rechecks_cheaply(&self) -> bool {
        false
    }

    /// What differs from `known`. An error means that the store as a whole cannot be read just now.
    fn read(&self, store: &Store, known: &Known<'_>, context: &Context) -> Result<Update, Problem>;

    fn open(&self, store: &Store, context: &Context) -> io::Result<Box<dyn Reader>>;

    /// Bytes that show that the tool spoiled a copy, and what to tell whoever restores it.
    fn sign_of_damage(&self) -> Option<(&'static [u8], &'static str)> {
        None
    }

    /// The files that one of its notes speaks of.
    fn paths_in_note(&self, _text: &str, _project: &AbsPath) -> Vec<AbsPath> {
        Vec::new()
    }

    fn lifetime(&self, store: &Store, context: &Context) -> Lifetime;

    /// `None` if this kind of store is never pruned.
    fn pruner(&self) -> Option<&dyn Pruner> {
        None
    }

    /// `None` unless the tool has a setting for how long it keeps its snapshots, which we can write.
    fn expiry(&self, _context: &Context) -> Option<Expiry> {
        None
    }

    fn set_expiry(&self, _context: &Context, _days: u32) -> Option<Result<(), Error>> {
        None
    }
}

pub(crate) trait Reader {
    /// Makes sure that a copy is still there, as cheaply as can be.
    fn probe(&mut self, stored: &Stored) -> io::Result<()>;

    /// Writes a copy's bytes to `out`. It may find out that they were wrong, and fail, only at the end.
    /// The error completes "It is unavailable: …".
    fn read(&mut self, stored: &Stored, out: &mut dyn Write) -> io::Result<()>;

    /// The databases that the snapshot with this key captured by table.
    fn captures(&mut self, _key: &str) -> io::Result<Vec<Capture>> {
        Ok(Vec::new())
    }

    /// Hands over each row of one table, or `None` for one that is damaged, for as long as `take` says to go on.
    fn captured_rows(
        &mut self,
        _key: &str,
        _path: &str,
        _table: &str,
        _take: &mut dyn FnMut(Option<CapturedRow>) -> bool,
    ) -> io::Result<()> {
        Ok(())
    }
}

/// All of it is untrusted.
pub(crate) struct Capture {
    /// From the project, which it may lead out of.
    pub path: String,
    /// None means all.
    pub tables: Vec<CapturedTable>,
    /// The store has their rows, apart from any copy of the file.
    pub has_rows: bool,
}

pub(crate) struct CapturedTable {
    pub name: String,
    pub ddl: Option<String>,
}

/// Each value with its column.
pub(crate) type CapturedRow = Vec<(String, rusqlite::types::Value)>;

#[derive(Default)]
pub(crate) struct Places {
    pub stores: Vec<Store>,
    /// Folders that another tool's settings say to search.
    pub roots: Vec<AbsPath>,
    /// Folders that change when a tool makes a new store.
    pub store_parent_dirs: Vec<AbsPath>,
    pub problems: Vec<Problem>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Watched {
    pub folder: AbsPath,
    /// The folders directly in it count too.
    pub with_children: bool,
}

impl Watched {
    pub fn alone(folder: AbsPath) -> Self {
        Self { folder, with_children: false }
    }

    fn with_children(folder: AbsPath) -> Self {
        Self { folder, with_children: true }
    }
}

/// The store that a folder at `path` would be, by its name alone.
pub(crate) fn store_named(path: &Path) -> Option<Store> {
    let (source, name) = SOURCES
        .iter()
        .filter_map(|source| Some((source, source.folder_name()?)))
        .find(|(_, name)| path.ends_with(name))?;
    let path = AbsPath::new(path);
    Some(Store { kind: source.kind(), project: path.ancestors().nth(name.split('/').count()), path, trusted: false })
}

/// The store at `path`, by its name and what it holds.
pub(crate) fn store_at(path: &Path) -> Option<Store> {
    store_named(path)
        .filter(|store| path.is_dir() && by_kind(store.kind).is_some_and(|source| source.has_shape(&store.path)))
}

/// The source whose scattered files have names like this one.
pub(crate) fn scatterer_of(path: &Path) -> Option<&'static dyn Source> {
    SOURCES.iter().copied().find(|source| source.is_scattered_file(path))
}
