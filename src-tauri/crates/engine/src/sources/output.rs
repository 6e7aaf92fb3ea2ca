//! Collects what a parser finds in one part, and leaves out the records that the index has already.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::record::Record;
use super::update::{IndexView, Indexed, Recheck};
use crate::model::{Fact, Problem, Turn};

pub(crate) struct Output<'a> {
    /// What agents did for each prompt. A turn stays in the index as long as the snapshot that it starts from.
    pub turns: Vec<Turn>,
    /// What a transcript says happened. They replace the part's earlier facts, unless it `has_only_new_facts`.
    pub facts: Vec<Fact>,
    pub has_only_new_facts: bool,
    /// The problems of the part that belong to no one snapshot.
    pub problems: Vec<Problem>,
    /// The disk space of the part that no record accounts for.
    pub bytes: u64,
    /// Set this if the tool may be in the middle of writing the part. The part is parsed again shortly.
    pub is_unsettled: bool,
    /// Set this if the part may yet change without its stamp changing. It is parsed again whenever its store changes.
    pub is_provisional: bool,

    part: String,
    indexed: &'a Indexed,
    index: &'a dyn IndexView,
    recheck: Recheck<'a>,
    records: Vec<Record>,
    unchanged_keys: Vec<&'a str>,
    memo: String,
}

/// What the index has of a snapshot in a chain.
pub(super) struct Previous<'a> {
    pub stamp: &'a str,
    /// Whether the snapshot should be checked against the store as thoroughly as its reader can.
    pub must_recheck: bool,
}

/// The fields of an [`Output`] that only `reading.rs` looks at.
pub(super) struct Collected<'a> {
    pub part: String,
    pub records: Vec<Record>,
    pub unchanged_keys: Vec<&'a str>,
    pub memo: String,
}

impl<'a> Output<'a> {
    pub(super) fn new(
        part: String,
        indexed: &'a Indexed,
        index: &'a dyn IndexView,
        recheck: Recheck<'a>,
    ) -> Self {
        Self {
            turns: Vec::new(),
            facts: Vec::new(),
            has_only_new_facts: false,
            problems: Vec::new(),
            bytes: 0,
            is_unsettled: false,
            is_provisional: false,
            part,
            indexed,
            index,
            recheck,
            records: Vec::new(),
            unchanged_keys: Vec::new(),
            memo: String::new(),
        }
    }

    /// Adds a snapshot that builds on no other.
    pub(super) fn add(&mut self, record: Record) {
        match self.previous(&record.key) {
            Some((key, previous)) if !record.stamp.is_empty() && previous.stamp == record.stamp => {
                self.unchanged_keys.push(key);
            }
            _ => self.records.push(record),
        }
    }

    /// Leaves a snapshot that never changes as the index has it. Returns false if it has to be added.
    pub(super) fn keep(&mut self, key: &str) -> bool {
        let known = self
            .previous(key)
            .filter(|(_, previous)| !previous.must_recheck);
        self.unchanged_keys
            .extend(known.as_ref().map(|(key, _)| *key));
        known.is_some()
    }

    /// Adds a series of snapshots, oldest first, that mostly repeat one another. Each can be given as its changes from
    /// the one before, and those that the index has already are never built.
    ///
    /// `is_unchanged` says whether the index's record of a link still holds. `build` makes the record of any other
    /// link, or says why it cannot. It is also given the link that it may use as its base, if there is one: the link
    /// that was built just before, or the last of the unchanged links.
    pub(super) fn add_chain<T>(
        &mut self,
        links: &[T],
        key_of: impl Fn(&T) -> String,
        mut is_unchanged: impl FnMut(&T, Previous<'a>) -> bool,
        mut build: impl FnMut(&T, Option<&T>) -> Result<Record, Problem>,
    ) {
        let mut unchanged_key = |link: &T| {
            let (key, previous) = self.previous(&key_of(link))?;
            is_unchanged(link, previous).then_some(key)
        };
        let keys: Vec<Option<&str>> = links.iter().map(&mut unchanged_key).collect();
        let last_unchanged = keys.iter().rposition(Option::is_some);
        let mut base = None;
        for (position, (link, key)) in links.iter().zip(keys).enumerate() {
            if let Some(key) = key {
                self.unchanged_keys.push(key);
                base = (Some(position) == last_unchanged).then_some(link);
                continue;
            }
            match build(link, base) {
                Ok(record) => {
                    self.records.push(record);
                    base = Some(link);
                }
                Err(problem) => self.problems.push(problem),
            }
        }
    }

    /// Reorders the records. Of two snapshots of one millisecond, the index takes the later record for the newer.
    pub(super) fn sort_by_key<K: Ord>(&mut self, key: impl FnMut(&Record) -> K) {
        self.records.sort_by_key(key);
    }

    /// Keeps a value in the index for the next parse of this part, or for `Parser::combine`. Any text of the user's
    /// in it must have been through `text::first_line`.
    pub(super) fn set_memo(&mut self, memo: &impl Serialize) {
        self.memo = serde_json::to_string(memo).unwrap_or_default();
    }

    /// The value that the last parse of this part kept.
    pub(super) fn memo<T: DeserializeOwned>(&self) -> Option<T> {
        self.indexed.parts.get(&self.part)?;
        serde_json::from_str(&self.index.memo(&self.part)?).ok()
    }

    /// The same, for a parser that would go on from where it stopped. `None` if everything is to be read again.
    pub(super) fn memo_to_resume<T: DeserializeOwned>(&self) -> Option<T> {
        if self.recheck == Recheck::All {
            None
        } else {
            self.memo()
        }
    }

    pub(super) fn into_collected(self) -> Collected<'a> {
        Collected {
            part: self.part,
            records: self.records,
            unchanged_keys: self.unchanged_keys,
            memo: self.memo,
        }
    }

    fn previous(&self, key: &str) -> Option<(&'a str, Previous<'a>)> {
        let (key, known) = self
            .indexed
            .snapshots
            .get_key_value(key)
            .filter(|(_, known)| known.part == self.part)?;
        let must_recheck = self.recheck == Recheck::All || self.recheck == Recheck::One(key);
        Some((
            key,
            Previous {
                stamp: &known.stamp,
                must_recheck,
            },
        ))
    }
}
