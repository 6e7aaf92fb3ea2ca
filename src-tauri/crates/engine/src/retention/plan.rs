//! Working out what would go, and what is spared and why.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use jiff::Timestamp;
use serde::Serialize;

use super::needs::Needs;
use super::{Limits, cutoff};
use crate::error::Result;
use crate::history::{Contents, History};
use crate::index::Holder;
use crate::model::{AbsPath, SnapshotId, Store};
use crate::sources::{self, Candidate};

/// What pruning would do. Making one changes nothing.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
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
    /// Those with snapshots that are past the limits. The vault comes first.
    pub stores: Vec<StorePrune>,
    #[serde(skip)]
    pub(super) is_automatic: bool,
}

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct StorePrune {
    pub kind: String,
    pub path: AbsPath,
    pub project: Option<AbsPath>,
    /// The vault, and not another tool's store.
    pub own: bool,
    pub bytes: u64,
    /// Newest first.
    pub remove: Vec<Verdict>,
    /// Past the limits, and staying all the same.
    pub spared: Vec<Verdict>,
    #[serde(skip)]
    pub(super) store: Store,
}

/// A snapshot that pruning has looked at.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Verdict {
    pub id: String,
    pub native_id: String,
    pub project: AbsPath,
    #[cfg_attr(test, ts(type = "string"))]
    pub time: Timestamp,
    pub title: String,
    /// Why it stays.
    pub reason: Option<String>,
    #[serde(skip)]
    pub(super) key: String,
    #[serde(skip)]
    pub(super) bytes: u64,
}

impl Verdict {
    fn new(Holder { indexed, bytes, .. }: &Holder, reason: Option<String>) -> Self {
        let snapshot = indexed.snapshot.clone();
        let (id, native_id, project, time, title) =
            (snapshot.id, snapshot.native_id, snapshot.project, snapshot.time, snapshot.title);
        Self { id, native_id, project, time, title, reason, key: indexed.key.clone(), bytes: *bytes }
    }
}

pub(super) fn candidates(verdicts: &[Verdict]) -> Vec<Candidate<'_>> {
    verdicts.iter().map(|verdict| Candidate { key: &verdict.key, time: verdict.time }).collect()
}

impl PrunePlan {
    /// The same plan, for only some of its stores.
    pub fn only(mut self, is_chosen: impl FnMut(&StorePrune) -> bool) -> Self {
        self.stores.retain(is_chosen);
        let mut id = SnapshotId::new("prune", "");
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

/// An automatic plan is for the vault alone, and never counts on a copy in a store that another tool may expire.
pub(crate) fn plan(history: &History, limits: Limits, is_automatic: bool) -> Result<PrunePlan> {
    let cutoff = cutoff(limits.days, &history.context);
    let empty =
        PrunePlan { plan: String::new(), limits, cutoff, snapshots: 0, bytes: 0, stores: Vec::new(), is_automatic };
    let stores = survey(history, &empty, false)?;
    Ok(PrunePlan { stores, ..empty }.only(|_| true))
}

/// Applies the terms of `plan` to the stores and the disk as they are now.
pub(super) fn survey(history: &History, plan: &PrunePlan, is_thorough: bool) -> Result<Vec<StorePrune>> {
    let PrunePlan { limits, cutoff, is_automatic, .. } = *plan;
    if limits.keep == 0 && !cutoff.map_or(Ok(false), |cutoff| history.index.has_snapshot_before(cutoff))? {
        return Ok(Vec::new());
    }
    let vault = history.vault_store();
    let (ledger, fences) = (history.index.ledger(is_automatic.then_some(&vault.path))?, history.fences()?);
    let mut needs = Needs { history, ledger: &ledger, contents: Contents::new(history, &fences), is_thorough };

    let is_old = |place: &usize| cutoff.is_some_and(|cutoff| ledger.snapshots[*place].kept_since < cutoff);
    let (mut past, mut by_count) =
        if limits.keep > 0 { needs.by_count(limits.keep as usize) } else { Default::default() };
    past.extend((0..ledger.snapshots.len()).filter(is_old));
    by_count.retain(|place, _| !is_old(place));
    let last_resorts = needs.last_resorts(&past)?;

    let snapshots = ledger.snapshots.iter().map(|holder| &holder.indexed.snapshot);
    let pins: HashSet<_> = snapshots.filter(|snapshot| snapshot.pinned).map(|pin| (&pin.id, &pin.project)).collect();
    let mut by_store = BTreeMap::<(bool, &AbsPath), (&Store, Vec<Verdict>)>::new();
    for place in past {
        let holder @ Holder { indexed, objection, .. } = &ledger.snapshots[place];
        let is_pinned = pins.contains(&(&indexed.snapshot.id, &indexed.snapshot.project));
        let reason = [objection.as_ref(), last_resorts.get(&place), by_count.get(&place)].into_iter().flatten().next();
        let reason = if is_pinned { Some("it is pinned".into()) } else { reason.cloned() };
        let store = &indexed.store;
        by_store
            .entry((*store != vault, &store.path))
            .or_insert((store, Vec::new()))
            .1
            .push(Verdict::new(holder, reason));
    }
    let settle = |(store, verdicts): (&Store, _)| settle(history, store, verdicts, is_automatic);
    Ok(by_store.into_values().filter_map(settle).collect())
}

/// Lets the store's source have its say. `None` for a kind of store that is never pruned.
fn settle(history: &History, store: &Store, mut verdicts: Vec<Verdict>, is_automatic: bool) -> Option<StorePrune> {
    let pruner = sources::by_kind(store.kind)?.pruner()?;
    verdicts.sort_by_cached_key(|verdict| Reverse((verdict.time, verdict.key.clone())));
    let object = |verdicts: &mut [Verdict], objection: &dyn Fn(&str) -> Option<String>| {
        for verdict in verdicts.iter_mut().filter(|verdict| verdict.reason.is_none()) {
            verdict.reason = objection(&verdict.key);
        }
    };
    let weighed = pruner.objections(store, &candidates(&verdicts), is_automatic, &history.context).and_then(
        |objections: HashMap<_, _>| {
            object(&mut verdicts, &|key| objections.get(key).cloned());
            let going: Vec<Verdict> = verdicts.iter().filter(|verdict| verdict.reason.is_none()).cloned().collect();
            if going.is_empty() { Ok(0) } else { weigh(store, &going) }
        },
    );
    if let Err(failure) = &weighed {
        object(&mut verdicts, &|_| Some(failure.clone()));
    }
    let (remove, spared) = verdicts.into_iter().partition(|verdict| verdict.reason.is_none());
    Some(StorePrune {
        kind: store.kind.into(),
        path: store.path.clone(),
        project: store.project.clone(),
        own: *store == history.vault_store(),
        bytes: weighed.unwrap_or(0),
        remove,
        spared,
        store: store.clone(),
    })
}

/// What removing these from their store would free.
pub(super) fn weigh(store: &Store, going: &[Verdict]) -> Result<u64, String> {
    let pruner = sources::by_kind(store.kind).and_then(|source| source.pruner());
    let shared = pruner.map_or(Ok(0), |pruner| pruner.shared_bytes(store, &candidates(going)))?;
    Ok(shared + going.iter().map(|verdict| verdict.bytes).sum::<u64>())
}
