//! A pruning plan: which snapshots would be removed, and which are spared and why.

use jiff::Timestamp;
use serde::Serialize;

use super::Limits;
use crate::index::Holder;
use crate::model::{AbsPath, Digest, Reason, Store};
use crate::sources::Candidate;

/// What pruning would do. Making one changes nothing.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct PrunePlan {
    /// The plan's id. It is the same for as long as the same snapshots would go.
    pub plan: String,
    #[serde(flatten)]
    pub limits: Limits,
    #[cfg_attr(test, ts(type = "string | null"))]
    pub cutoff: Option<Timestamp>,
    /// How many would go, and what that would free.
    pub snapshots: usize,
    pub bytes: u64,
    /// The stores that have snapshots past the limits. The vault comes first.
    pub stores: Vec<StorePrune>,
    #[serde(skip)]
    pub(super) is_automatic: bool,
}

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct StorePrune {
    pub kind: String,
    pub path: AbsPath,
    pub project: Option<AbsPath>,
    /// True for the vault, and false for another tool's store.
    pub own: bool,
    pub bytes: u64,
    /// Newest first.
    pub remove: Vec<Verdict>,
    /// The snapshots that are past the limits, and are kept anyway.
    pub spared: Vec<Verdict>,
    #[serde(skip)]
    pub(super) store: Store,
    /// Why everything in it is spared, if it could not be read.
    #[serde(skip)]
    pub(super) failure: Option<String>,
}

/// A snapshot that pruning has looked at.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Verdict {
    pub id: String,
    pub native_id: String,
    pub project: AbsPath,
    #[cfg_attr(test, ts(type = "string"))]
    pub time: Timestamp,
    pub title: String,
    /// Why it stays.
    #[cfg_attr(test, ts(type = "string | null"))]
    pub reason: Option<Reason>,
    /// When what it holds was last on disk.
    #[serde(skip)]
    pub(super) ages_from: Timestamp,
    #[serde(skip)]
    pub(super) key: String,
    #[serde(skip)]
    pub(super) bytes: u64,
    #[serde(skip)]
    pub(super) files: usize,
}

impl Verdict {
    pub(super) fn new(
        Holder { indexed, bytes, .. }: &Holder,
        ages_from: Timestamp,
        reason: Option<Reason>,
    ) -> Self {
        let snapshot = indexed.snapshot.clone();
        let id = snapshot.id;
        let native_id = snapshot.native_id;
        let project = snapshot.project;
        let time = snapshot.time;
        let title = snapshot.title;
        Self {
            id,
            native_id,
            project,
            time,
            title,
            reason,
            ages_from,
            key: indexed.key.clone(),
            bytes: *bytes,
            files: snapshot.files,
        }
    }
}

pub(super) fn candidates<'a>(
    verdicts: impl IntoIterator<Item = &'a Verdict>,
) -> Vec<Candidate<'a>> {
    verdicts
        .into_iter()
        .map(|verdict| Candidate {
            key: &verdict.key,
            time: verdict.time,
            files: verdict.files,
        })
        .collect()
}

impl PrunePlan {
    /// The same plan, for only some of its stores.
    pub fn only(mut self, is_chosen: impl FnMut(&StorePrune) -> bool) -> Self {
        self.stores.retain(is_chosen);
        let mut id = Digest::new("prune", "");
        for store in &self.stores {
            for verdict in &store.remove {
                id.add(store.path.as_str()).add(&verdict.id);
            }
        }
        Self {
            plan: id.finish(),
            snapshots: self.stores.iter().map(|store| store.remove.len()).sum(),
            bytes: self.stores.iter().map(|store| store.bytes).sum(),
            ..self
        }
    }
}
