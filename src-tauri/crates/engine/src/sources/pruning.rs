//! The optional traits of a store that Backtrail can prune, and of a tool whose own retention it can set.

use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp};

use crate::config::Context;
use crate::error::{Error, cause, next_step};
use crate::model::{AbsPath, Store, count_of};

/// A snapshot that is past the limits.
pub(crate) struct Candidate<'a> {
    pub key: &'a str,
    pub time: Timestamp,
    pub files: usize,
}

/// Why snapshots must stay, by their keys. Each reason completes "It stays: …".
pub(crate) type Objections = HashMap<String, String>;

#[derive(Default)]
pub(crate) struct Removal {
    pub kept: Objections,
    /// Why the disk space has not been freed.
    pub warning: Option<String>,
}

/// Objects, for this reason, to each candidate that is younger than `grace`.
pub(super) fn object_to_recent(
    candidates: &[Candidate<'_>],
    grace: SignedDuration,
    why: &str,
    context: &Context,
) -> Objections {
    candidates
        .iter()
        .filter(|candidate| context.now().duration_since(candidate.time) < grace)
        .map(|recent| (recent.key.into(), why.into()))
        .collect()
}

/// A [`Pruner`]'s error for a store whose folder will not open.
pub(super) fn cannot_open(error: std::io::Error) -> String {
    format!(
        "It cannot be opened: {}. {}",
        cause(&error),
        next_step(&error)
    )
}

/// Removes snapshots from a store. An error is a sentence, and concerns the whole store.
pub(crate) trait Pruner {
    /// The candidates that must stay by the rules of the store's format.
    fn objections(
        &self,
        store: &Store,
        candidates: &[Candidate<'_>],
        context: &Context,
    ) -> Result<Objections, String>;

    /// The bytes that removing these together would free, beyond their records' own bytes. `contents` is the size of the copies
    /// that no other snapshot in the store has.
    fn shared_bytes(
        &self,
        _store: &Store,
        _going: &[Candidate<'_>],
        _contents: u64,
    ) -> Result<u64, String> {
        Ok(0)
    }

    /// Removes each snapshot wholly or not at all, after checking that it is still the one that was planned.
    fn remove(
        &self,
        store: &Store,
        going: &[Candidate<'_>],
        context: &Context,
    ) -> Result<Removal, String>;

    /// Deletes whatever an interrupted [`remove`](Self::remove) left behind.
    fn tidy(&self, _store: &Store) {}
}

/// Another tool's setting for how long it keeps its snapshots.
pub(crate) trait ExpirySetting {
    fn read(&self, context: &Context) -> Expiry;

    fn write(&self, context: &Context, days: u32) -> Result<(), Error>;
}

/// How long another tool keeps its own snapshots.
pub(crate) struct Expiry {
    /// 0 keeps everything.
    pub days: u32,
    /// The settings file that Backtrail would write.
    pub file: AbsPath,
    /// What takes precedence over that file.
    pub overridden_by: Option<&'static str>,
}

/// When a tool deletes what is in one of its stores.
pub(crate) struct Lifetime {
    /// `None` if age alone never removes a snapshot.
    pub days: Option<u32>,
    /// The rule, as a sentence.
    pub rule: String,
}

impl Lifetime {
    pub(super) fn endless(rule: &str) -> Self {
        Self {
            days: None,
            rule: rule.into(),
        }
    }

    /// 0 keeps everything.
    pub(super) fn of(days: u32, who: &str) -> Self {
        match days {
            0 => Self::endless(&format!("{who} is set to keep everything.")),
            _ => Self {
                days: Some(days),
                rule: format!(
                    "{who} deletes snapshots after {}.",
                    count_of(days as usize, "day")
                ),
            },
        }
    }
}
