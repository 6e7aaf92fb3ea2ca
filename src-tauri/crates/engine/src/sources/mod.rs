//! One module for each kind of store. A source says where its stores are, what changed since it was last read, and
//! gives an entry's bytes. It knows nothing of the index, the window or restoring.

mod dot_backups;
mod preimage;
mod pruning;
mod vault;

use std::collections::HashMap;
use std::io::{self, Write};

use jiff::Timestamp;

pub(crate) use pruning::{Candidate, Expiry, Objections, Pruner, Removal};
pub(crate) use vault::store as vault_store;

use crate::context::Context;
use crate::error::Error;
use crate::model::{AbsPath, Coverage, Entry, Problem, Snapshot, Store, Stored};
use crate::settings::Settings;

pub(crate) static SOURCES: &[&dyn Source] = &[&dot_backups::DotBackups, &preimage::Preimage, &vault::OwnVault];

pub(crate) fn by_kind(kind: &str) -> Option<&'static dyn Source> {
    SOURCES.iter().copied().find(|source| source.kind() == kind)
}

pub(crate) trait Source: Sync {
    /// As the command line spells it.
    fn kind(&self) -> &'static str;

    /// As the window shows it.
    fn title(&self) -> &'static str;

    /// The name of the folder that holds such a store inside a project.
    fn folder_name(&self) -> Option<&'static str> {
        None
    }

    /// Adds the places that are known without searching.
    fn add_places(&self, _context: &Context, _settings: &Settings, _places: &mut Places) {}

    /// A cheap text that changes when the store does; `None` if the store has to be read to know.
    fn cursor(&self, store: &Store) -> Option<String>;

    /// What differs from `known`. An error means that the store as a whole cannot be read just now.
    fn read(&self, store: &Store, known: &Known<'_>, context: &Context) -> Result<Update, Problem>;

    fn open(&self, store: &Store) -> io::Result<Box<dyn Reader>>;

    /// `None` if this kind of store is never pruned.
    fn pruner(&self) -> Option<&dyn Pruner> {
        None
    }

    /// `None` unless the tool has a setting for how long it keeps its snapshots.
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
}

#[derive(Default)]
pub(crate) struct Places {
    pub stores: Vec<Store>,
    /// Folders that another tool's settings say to search.
    pub roots: Vec<AbsPath>,
    pub problems: Vec<Problem>,
}

/// Which snapshots to read again although they are known already.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Recheck<'a> {
    None,
    One(&'a str),
    All,
}

/// What was read from a store before.
pub(crate) struct Known<'a> {
    /// Each snapshot's stamp, by its key: its native id, unless it is a copy.
    pub stamps: HashMap<String, String>,
    pub recheck: Recheck<'a>,
}

impl Known<'_> {
    fn stamp(&self, native_id: &str) -> Option<&str> {
        self.stamps.get(native_id).map(String::as_str)
    }

    fn must_recheck(&self, native_id: &str) -> bool {
        self.recheck == Recheck::All || self.recheck == Recheck::One(native_id)
    }
}

#[derive(Default)]
pub(crate) struct Update {
    /// The keys of known snapshots that stand as they are. The other known ones are dropped.
    pub unchanged: Vec<String>,
    pub records: Vec<Record>,
    /// Those that belong to no snapshot.
    pub problems: Vec<Problem>,
    /// The size of whatever no record accounts for.
    pub shared_bytes: u64,
    /// The tool may be in mid-write: look again soon.
    pub unsettled: bool,
}

/// A snapshot that is new, or no longer what it was.
pub(crate) struct Record {
    pub snapshot: Snapshot,
    /// Whatever lets the source tell later that the snapshot has not changed.
    pub stamp: String,
    pub coverage: Coverage,
    pub bytes: u64,
    pub listing: Listing,
    pub problems: Vec<Problem>,
    pub copied: Option<Copied>,
    /// Why it must never be pruned. It completes "It stays: …".
    pub objection: Option<&'static str>,
}

/// Of a snapshot that another store took first, and whose ids are that store's.
pub(crate) struct Copied {
    /// Its name in the store that holds the copy.
    pub key: String,
    pub time: Timestamp,
}

pub(crate) enum Listing {
    Whole(Vec<Entry>),
    /// The entries of `base`, with these changes. No snapshot that still stands may have the same base.
    Changes {
        base: String,
        changed: Vec<Entry>,
        removed: Vec<AbsPath>,
    },
}
