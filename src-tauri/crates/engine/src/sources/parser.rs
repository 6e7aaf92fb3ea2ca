//! How a reader describes a store: it lists the store's parts, and parses one part at a time.

use super::output::Output;
use super::placer::Placer;
use super::stamp::Stamp;
use super::update::IndexView;
use crate::config::Context;
use crate::model::{AbsPath, Problem, Store};

/// A part is a piece of a store that can be parsed by itself, such as one transcript or one snapshot's folder. A store
/// that cannot be divided is one part.
///
/// A parser only describes what is there now. `reading.rs` works out what is new, what has changed and what is gone.
pub(crate) trait Parser: Sync {
    /// What `list` passes on to `parse` about one part, such as its path.
    type Part: Send;

    /// Whether it is cheap to check one snapshot again just before it is used.
    const RECHECKS_CHEAPLY: bool = false;

    /// Lists every part. This runs at each refresh, so it should not open the parts. If it fails, the index keeps what
    /// it has of the store.
    fn list(&self, input: &Input<'_>) -> Result<Inventory<Self::Part>, Problem>;

    /// Adds all of one part's snapshots to `output`. Parts are parsed in parallel. If this fails, the index keeps what
    /// it has of the part, and the part is tried again at the next refresh.
    fn parse(
        &self,
        input: &Input<'_>,
        part: Self::Part,
        output: &mut Output<'_>,
    ) -> Result<(), Problem>;

    /// A stamp for the whole store, if there is one that is cheaper than `list`. While it stays the same, the store is
    /// not listed.
    fn store_stamp(&self, _store: &Store) -> Option<Stamp> {
        None
    }

    /// For a store of one part that mostly grows at its end. If it has only grown since the parse that kept `memo`, this
    /// adds just the new records and returns true. That saves looking at every old record.
    fn parse_appended(&self, _part: &Self::Part, _memo: &str, _output: &mut Output<'_>) -> bool {
        false
    }

    /// Adds the snapshots that draw on several parts. This runs after `parse`, whenever anything has changed.
    fn combine(&self, _input: &Input<'_>, _memos: &Memos<'_>, _output: &mut Output<'_>) {}
}

/// The store that is being read, and what a parser may ask while it reads.
pub(crate) struct Input<'a> {
    pub store: &'a Store,
    pub context: &'a Context,
    pub placer: Placer<'a>,
    pub(super) index: &'a dyn IndexView,
}

impl Input<'_> {
    /// Every file that has history in any store.
    pub(super) fn known_files(&self) -> Vec<AbsPath> {
        self.index.files()
    }
}

/// What the parts of a store left with `Output::set_memo`, whether they were parsed just now or earlier.
pub(crate) struct Memos<'a> {
    pub(super) load: &'a dyn Fn() -> Vec<String>,
    /// False if some part could not be read just now. Its earlier memo stands in, if it has one.
    pub is_complete: bool,
}

impl Memos<'_> {
    /// The memos in the order in which their parts were listed.
    pub(super) fn all<T: serde::de::DeserializeOwned>(&self) -> Vec<T> {
        (self.load)()
            .iter()
            .filter_map(|memo| serde_json::from_str(memo).ok())
            .collect()
    }
}

/// The result of listing a store.
pub(crate) struct Inventory<T> {
    pub(super) parts: Vec<ListedPart<T>>,
    /// What could not be listed. While there is any such problem, every refresh lists the store again.
    pub problems: Vec<Problem>,
    /// The beginnings of the names of parts that could not be listed, and so must not be taken for deleted.
    pub(super) unlisted: Vec<String>,
    /// Folders that take up room and hold no snapshot, each with a sentence that says why.
    pub unused: Vec<(AbsPath, &'static str)>,
    /// The stamp of whatever `combine` reads besides the parts.
    pub shared_stamp: Stamp,
    /// Whether the tool is writing to the store right now.
    pub is_being_written: bool,
    /// Whether this is no longer a store at all.
    pub is_gone: bool,
}

pub(super) struct ListedPart<T> {
    pub name: String,
    pub stamp: Stamp,
    /// How many bytes parsing it may have to read, where that can be very many.
    pub size: u64,
    pub part: T,
}

impl<T> Default for Inventory<T> {
    fn default() -> Self {
        Self {
            parts: Vec::new(),
            problems: Vec::new(),
            unlisted: Vec::new(),
            unused: Vec::new(),
            shared_stamp: Stamp::Constant,
            is_being_written: false,
            is_gone: false,
        }
    }
}

impl<T> Inventory<T> {
    /// The inventory of a store that is one part.
    pub(super) fn single(stamp: Stamp, part: T) -> Self {
        let mut inventory = Self::default();
        inventory.add("store", stamp, part);
        inventory
    }

    /// `name` must be unique within the store, must not be empty, and must stay the same from one listing to the next.
    pub(super) fn add(&mut self, name: impl Into<String>, stamp: Stamp, part: T) {
        self.add_large(name, stamp, 0, part);
    }

    /// Such parts are parsed in batches, in the order in which they are added.
    pub(super) fn add_large(&mut self, name: impl Into<String>, stamp: Stamp, size: u64, part: T) {
        self.parts.push(ListedPart {
            name: name.into(),
            stamp,
            size,
            part,
        });
    }

    /// Reports that the parts whose names start with `prefix` cannot be listed just now. The index keeps them.
    pub(super) fn add_unlisted(&mut self, prefix: String, problem: Problem) {
        self.unlisted.push(prefix);
        self.problems.push(problem);
    }
}
