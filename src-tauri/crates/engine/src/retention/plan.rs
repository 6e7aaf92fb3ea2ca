//! A pruning plan: which snapshots and versions would be removed, and which are spared and why.

use jiff::Timestamp;
use serde::Serialize;

use super::Limits;
use crate::index::Holder;
use crate::model::{AbsPath, Digest, Hash, Reason, Store};
use crate::sources::Candidate;

/// What pruning would do. Making one changes nothing.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct PrunePlan {
    /// The plan's id. It is the same for as long as the same snapshots and versions would go.
    pub plan: String,
    #[serde(flatten)]
    pub limits: Limits,
    #[cfg_attr(test, ts(type = "string | null"))]
    pub cutoff: Option<Timestamp>,
    /// How many would go, how many versions would go from those that stay, and what all that would free.
    pub snapshots: usize,
    pub versions: usize,
    pub bytes: u64,
    /// The stores that have snapshots past the limits. The vault comes first.
    pub stores: Vec<StorePrune>,
    #[serde(skip)]
    pub(super) scheme: Scheme,
}

/// Why a plan is made. All but the first are for the vault alone, and spare more.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Scheme {
    Asked,
    Automatic,
    /// It takes no snapshot.
    CapByVersion,
    /// It takes nothing but whole snapshots.
    CapBySnapshot,
}

impl Scheme {
    pub fn is_automatic(self) -> bool {
        self != Self::Asked
    }

    pub fn is_for_cap(self) -> bool {
        matches!(self, Self::CapByVersion | Self::CapBySnapshot)
    }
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
    /// The versions that go from the snapshots which stay, largest first. Only the vault has any.
    pub versions: Vec<OldVersion>,
    #[serde(skip)]
    pub(super) store: Store,
    /// Why everything in it is spared, if it could not be read.
    #[serde(skip)]
    pub(super) failure: Option<String>,
}

impl StorePrune {
    pub fn is_empty(&self) -> bool {
        self.remove.is_empty() && self.versions.is_empty()
    }
}

/// A content that goes from every snapshot that has it. If several files had it, one of them is named.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct OldVersion {
    pub path: AbsPath,
    pub project: AbsPath,
    pub size: u64,
    /// When the oldest snapshot that has it was taken.
    #[cfg_attr(test, ts(type = "string"))]
    pub time: Timestamp,
    #[cfg_attr(test, ts(type = "string"))]
    pub last_on_disk: Timestamp,
    #[serde(skip)]
    pub(super) hash: Hash,
    #[serde(skip)]
    pub(super) is_expendable: bool,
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
    /// Whether it would remove nothing.
    pub fn is_empty(&self) -> bool {
        self.stores.iter().all(StorePrune::is_empty)
    }

    /// The same plan, for only some of its stores.
    pub fn only(mut self, is_chosen: impl FnMut(&StorePrune) -> bool) -> Self {
        self.stores.retain(is_chosen);
        let mut id = Digest::new("prune", "");
        for store in &self.stores {
            for verdict in &store.remove {
                id.add(store.path.as_str()).add(&verdict.id);
            }
            for version in &store.versions {
                id.add(version.hash.as_bytes());
            }
        }
        Self {
            plan: id.finish(),
            snapshots: self.stores.iter().map(|store| store.remove.len()).sum(),
            versions: self.stores.iter().map(|store| store.versions.len()).sum(),
            bytes: self.stores.iter().map(|store| store.bytes).sum(),
            ..self
        }
    }
}
