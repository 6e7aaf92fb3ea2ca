//! What a source must do if its snapshots may be pruned, and what it may say of its own tool's pruning.

use std::collections::HashMap;

use jiff::Timestamp;

use crate::config::Context;
use crate::model::{AbsPath, Store, count_of};

/// A snapshot that is past the limits.
pub(crate) struct Candidate<'a> {
    pub key: &'a str,
    pub time: Timestamp,
    pub files: usize,
}

/// Reasons, by snapshot's key. Each completes "It stays: …".
pub(crate) type Objections = HashMap<String, String>;

#[derive(Default)]
pub(crate) struct Removal {
    pub kept: Objections,
    /// Why the room has not come back.
    pub warning: Option<String>,
}

/// An error is a sentence, and concerns the whole store.
pub(crate) trait Pruner {
    /// Which must stay by the rules of the store's format.
    fn objections(
        &self,
        store: &Store,
        candidates: &[Candidate<'_>],
        is_automatic: bool,
        context: &Context,
    ) -> Result<Objections, String>;

    /// What removing these together would free, beyond their records' own bytes. `contents` is the size of the copies
    /// that no other snapshot in the store has.
    fn shared_bytes(&self, _store: &Store, _going: &[Candidate<'_>], _contents: u64) -> Result<u64, String> {
        Ok(0)
    }

    /// Removes each wholly or not at all, having made sure again that it is that snapshot.
    fn remove(&self, store: &Store, going: &[Candidate<'_>], context: &Context) -> Result<Removal, String>;

    /// Deletes whatever an interrupted [`remove`](Self::remove) left of ours.
    fn tidy(&self, _store: &Store) {}
}

/// How long another tool keeps its own snapshots.
pub(crate) struct Expiry {
    /// 0 keeps everything.
    pub days: u32,
    /// The settings file that we would write.
    pub file: AbsPath,
    /// What takes precedence over that file.
    pub overridden_by: Option<&'static str>,
}

/// When a tool deletes what is in one of its stores.
pub(crate) struct Lifetime {
    /// `None` if age alone never removes a snapshot.
    pub days: Option<u32>,
    /// A sentence.
    pub rule: String,
}

impl Lifetime {
    pub(super) fn endless(rule: &str) -> Self {
        Self { days: None, rule: rule.into() }
    }

    /// 0 keeps everything.
    pub(super) fn of(days: u32, who: &str) -> Self {
        match days {
            0 => Self::endless(&format!("{who} is set to keep everything.")),
            _ => Self {
                days: Some(days),
                rule: format!("{who} deletes snapshots after {}.", count_of(days as usize, "day")),
            },
        }
    }
}
