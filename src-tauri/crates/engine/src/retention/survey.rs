//! Decides which snapshots and versions are past the retention limits, and which of those must be kept anyway.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use jiff::{SignedDuration, Timestamp};

use super::ageing::LastOnDisk;
use super::needs::Needs;
use super::old_versions::{self, Places, VersionLimits};
use super::plan::{Scheme, candidates};
use super::step_ends::ends_of_staying;
use super::vault_rules::Rules;
use super::{PrunePlan, StorePrune, Verdict, expendable};
use crate::error::Result;
use crate::history::{Contents, History, WriteGuard};
use crate::index::{Holder, Ledger, Run, Scope};
use crate::model::{AbsPath, Among, EntryState, Hash, Reason, Store};
use crate::sources::{self, Pruner, vault_store};
use crate::vault::number_of;

/// Automatic pruning leaves what was on disk this recently, whatever the limits and the cap.
const ALWAYS_KEPT: SignedDuration = SignedDuration::from_hours(48);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stage {
    Planning,
    /// Only what the plan would remove is looked at, and more thoroughly.
    Applying,
}

/// One store's part of the ledger.
#[derive(Default)]
struct Share<'a> {
    /// Each with its snapshot's position in the ledger.
    verdicts: Vec<(usize, Verdict)>,
    runs: Vec<&'a Run>,
}

pub(super) fn survey(
    history: &History,
    plan: &PrunePlan,
    purpose: Stage,
) -> Result<Vec<StorePrune>> {
    let PrunePlan {
        limits,
        cutoff,
        scheme,
        ..
    } = *plan;
    let is_automatic = scheme.is_automatic();
    if limits.keep == 0
        && !cutoff.map_or(Ok(false), |cutoff| {
            history.index.has_snapshot_before(cutoff)
        })?
    {
        return Ok(Vec::new());
    }
    let vault = vault_store(&history.context);
    let ledger = history
        .index
        .ledger(Scope::Copies(is_automatic.then_some(&vault.path)))?;
    let guard = WriteGuard::load(history)?;
    let contents = Contents::new(history, &guard);
    let is_thorough = purpose == Stage::Applying;
    let mut needs = Needs {
        history,
        ledger: &ledger,
        contents,
        is_thorough,
        uncounted: HashMap::new(),
        expendable: expendable::find(history, &ledger),
    };

    let is_prunable = |store: &Store| *store == vault || pruner_of(store).is_some();
    let is_old = |time: Timestamp| cutoff.is_some_and(|cutoff| time < cutoff);
    let (runs_beyond_count, mut by_count) = if limits.keep > 0 {
        needs.by_count(limits.keep as usize)
    } else {
        Default::default()
    };
    let beyond_count: HashSet<usize> = runs_beyond_count
        .iter()
        .flat_map(|run| run.holders.clone())
        .collect();
    let mut past = beyond_count.clone();
    past.extend(
        (0..ledger.snapshots.len()).filter(|place| is_old(ledger.snapshots[*place].kept_since)),
    );
    past.retain(|place| is_prunable(&ledger.snapshots[*place].indexed.store));
    // These are looked at for last copies: those that may go, and those that may lose a version.
    let mut at_risk = past.clone();
    let shown_versions: HashSet<Hash> = plan
        .stores
        .iter()
        .flat_map(|store| store.versions.iter().map(|version| version.hash))
        .collect();
    if purpose == Stage::Applying {
        let shown = plan.stores.iter().flat_map(|store| {
            store
                .remove
                .iter()
                .map(|going| (&store.path, &going.key, &going.id))
        });
        let shown: HashSet<_> = shown.collect();
        past.retain(|place| {
            let indexed = &ledger.snapshots[*place].indexed;
            shown.contains(&(&indexed.store.path, &indexed.key, &indexed.snapshot.id))
        });
        let is_shown = |run: &&Run| {
            matches!(&run.entry.entry.held, EntryState::Present(stored)
                if stored.hash.is_some_and(|hash| shown_versions.contains(&hash)))
        };
        let losing = ledger.files.iter().flatten().filter(is_shown);
        let losing = HashSet::<usize>::from_iter(losing.map(Run::newest));
        at_risk.retain(|place| past.contains(place) || losing.contains(place));
    } else if scheme == Scheme::CapByVersion {
        past.clear();
    }
    let last_on_disk = needs.last_on_disk(&past)?;
    let now = history.context.now();
    let ages_from = |place: usize| match last_on_disk.get(&place) {
        Some(LastOnDisk::Now { .. }) => now,
        Some(LastOnDisk::Until(time)) => ledger.snapshots[place].kept_since.max(*time),
        None => ledger.snapshots[place].kept_since,
    };
    by_count.retain(|place, _| !is_old(ages_from(*place)));
    let mut too_young = HashMap::new();
    for &place in &past {
        let is_recent = is_automatic && now.duration_since(ages_from(place)) < ALWAYS_KEPT;
        if is_recent || !(is_old(ages_from(place)) || beyond_count.contains(&place)) {
            too_young.insert(
                place,
                why_young(last_on_disk.get(&place), ages_from(place), history),
            );
        }
    }
    // A copy in an agent's or editor's store never counts as the last copy, since that tool will expire it. The vault keeps
    // its own last copies too, whatever other stores hold.
    let mut last_resorts = needs.last_resorts(&at_risk, &is_prunable, Among::LastingStores)?;
    last_resorts.extend(needs.last_resorts(&at_risk, &|store| *store == vault, Among::Vault)?);
    let mut last_copies = HashMap::new();
    for (run, reason) in &last_resorts {
        last_copies
            .entry(run.newest())
            .or_insert_with(|| reason.clone());
    }
    let needed = [last_copies, by_count, too_young];

    let rules = Rules::load(history, is_automatic);
    let mut stores = Vec::new();
    for share in shares(&ledger, &past, &needed, &ages_from).into_values() {
        let store = share
            .verdicts
            .first()
            .map(|(place, _)| &ledger.snapshots[*place].indexed.store);
        stores.extend(store.map(|store| settle(history, store, share, &rules, purpose)));
    }
    // The vault may lose versions though no snapshot of it goes. And versions that cannot be read cannot be counted, so a
    // vault that will not open would seem to be within the limit: it is listed with its failure instead.
    let has_own = ledger
        .snapshots
        .iter()
        .any(|holder| holder.indexed.store == vault);
    if has_own && stores.iter().all(|store| !store.own) {
        stores.push(settle(history, &vault, Share::default(), &rules, purpose));
    }
    if let Some(own) = stores
        .iter_mut()
        .find(|store| store.own && store.failure.is_none())
        && let Ok(rules) = &rules
    {
        let beyond_count =
            HashSet::<_>::from_iter(runs_beyond_count.iter().map(|run| run.entry.key));
        let is_past = |run, time: Timestamp| {
            let is_recent = is_automatic && now.duration_since(time) < ALWAYS_KEPT;
            !is_recent && (is_old(time) || beyond_count.contains(&run))
        };
        let last_resorts = Vec::from_iter(last_resorts.iter().map(|(run, _)| *run));
        let limits = VersionLimits {
            at_risk: &at_risk,
            last_resorts: &last_resorts,
            is_past: &is_past,
        };
        let is_allowed = |hash: &Hash| match purpose {
            Stage::Planning => scheme != Scheme::CapBySnapshot,
            Stage::Applying => shown_versions.contains(hash),
        };
        old_versions::add(own, &mut needs, &limits, rules, is_allowed)?;
        own.failure = needs.uncounted.remove(&vault).filter(|_| own.is_empty());
    }
    stores.retain(|store| {
        !store.is_empty()
            || !store.spared.is_empty()
            || (store.failure.is_some() && limits.keep > 0)
    });
    stores.sort_by_key(|store| !store.own);
    Ok(stores)
}

fn why_young(last_on_disk: Option<&LastOnDisk>, ages_from: Timestamp, history: &History) -> Reason {
    match last_on_disk {
        Some(LastOnDisk::Now { file }) => Reason::OnDiskNow(file.to_string()),
        Some(LastOnDisk::Until(time)) if *time == ages_from => {
            let day = history.context.time_zone.to_datetime(*time).date();
            Reason::OnDiskUntil(day.to_string())
        }
        _ => Reason::TooRecent,
    }
}

fn shares<'a>(
    ledger: &'a Ledger,
    past: &HashSet<usize>,
    needed: &[HashMap<usize, Reason>],
    ages_from: &dyn Fn(usize) -> Timestamp,
) -> BTreeMap<&'a AbsPath, Share<'a>> {
    // Pins are matched by id alone, so that a pinned copy's original is spared even after its project has moved.
    let snapshots = ledger
        .snapshots
        .iter()
        .map(|holder| &holder.indexed.snapshot);
    let pins: HashSet<&String> = snapshots
        .filter(|snapshot| snapshot.pinned)
        .map(|pin| &pin.id)
        .collect();
    let mut shares = BTreeMap::<_, Share<'_>>::new();
    for place in past {
        let holder @ Holder {
            indexed, objection, ..
        } = &ledger.snapshots[*place];
        let reason = if pins.contains(&indexed.snapshot.id) {
            Some(Reason::Pinned)
        } else {
            objection
                .clone()
                .map(Reason::StoreObjects)
                .or_else(|| needed.iter().find_map(|needed| needed.get(place)).cloned())
        };
        shares
            .entry(&indexed.store.path)
            .or_default()
            .verdicts
            .push((*place, Verdict::new(holder, ages_from(*place), reason)));
    }
    for run in ledger.files.iter().flatten() {
        if let Some(share) = shares.get_mut(&ledger.snapshots[run.newest()].indexed.store.path) {
            share.runs.push(run);
        }
    }
    shares
}

impl Share<'_> {
    fn going(&self) -> impl Iterator<Item = &(usize, Verdict)> {
        self.verdicts
            .iter()
            .filter(|(_, verdict)| verdict.reason.is_none())
    }

    fn spare(&mut self, objection: impl Fn(&str) -> Option<Reason>) {
        for (_, verdict) in self
            .verdicts
            .iter_mut()
            .filter(|(_, verdict)| verdict.reason.is_none())
        {
            verdict.reason = objection(&verdict.key);
        }
    }

    /// The size of the copies that only the snapshots which are going have.
    fn contents(&self) -> u64 {
        let going = Places::of(self.going().map(|(place, _)| *place));
        let mut sizes = HashMap::<&String, u64>::new();
        for Run { entry, holders } in &self.runs {
            let EntryState::Present(stored) = &entry.entry.held else {
                continue;
            };
            let size = sizes.entry(&stored.locator).or_insert(stored.size);
            if going.count_in(holders) < holders.len() {
                *size = 0;
            }
        }
        sizes.into_values().sum()
    }
}

/// `None` for the vault, and for a kind of store that is never pruned.
pub(super) fn pruner_of(store: &Store) -> Option<&'static dyn Pruner> {
    sources::by_kind(store.kind)?.pruner()
}

/// Spares what the vault's own rules require. What that frees is known only once its versions are chosen.
fn apply_vault_rules(
    rules: &Result<Rules, String>,
    share: &mut Share<'_>,
    purpose: Stage,
) -> Result<(), String> {
    let Rules { rows, reasons, .. } = rules.as_ref()?;
    share.spare(|key| reasons.get(key).cloned());
    let is_spared: HashMap<i64, bool> = share
        .verdicts
        .iter()
        .filter_map(|(_, verdict)| Some((number_of(&verdict.key)?, verdict.reason.is_some())))
        .collect();
    // The plan has already spared the ends of whatever it leaves out, some of which it left out only as ends.
    let ends = ends_of_staying(rows, |number| {
        is_spared
            .get(&number)
            .copied()
            .unwrap_or(purpose == Stage::Planning)
    });
    share.spare(|key| {
        ends.contains(&number_of(key)?)
            .then_some(Reason::EndsKeptStep)
    });
    Ok(())
}

/// Spares what another tool's store requires. Returns the bytes that the snapshots which still go share.
fn ask_pruner(
    history: &History,
    store: &Store,
    pruner: &dyn Pruner,
    share: &mut Share<'_>,
) -> Result<u64, String> {
    let objections = pruner.objections(
        store,
        &candidates(share.going().map(|(_, verdict)| verdict)),
        &history.context,
    )?;
    share.spare(|key| objections.get(key).cloned().map(Reason::StoreObjects));
    let going = candidates(share.going().map(|(_, verdict)| verdict));
    if going.is_empty() {
        Ok(0)
    } else {
        pruner.shared_bytes(store, &going, share.contents())
    }
}

/// One store's part of the plan. If the store cannot be read, everything in it is spared.
fn settle(
    history: &History,
    store: &Store,
    mut share: Share<'_>,
    rules: &Result<Rules, String>,
    purpose: Stage,
) -> StorePrune {
    share
        .verdicts
        .sort_by_key(|(place, verdict)| Reverse((verdict.time, *place)));
    let shared = match pruner_of(store) {
        Some(pruner) => ask_pruner(history, store, pruner, &mut share),
        None => apply_vault_rules(rules, &mut share, purpose).map(|()| 0),
    };
    let (bytes, failure) = match shared {
        Ok(shared) => (
            shared + share.going().map(|(_, verdict)| verdict.bytes).sum::<u64>(),
            None,
        ),
        Err(failure) => (0, Some(failure)),
    };
    share.spare(|_| failure.clone().map(Reason::Unavailable));
    let (remove, spared) = share
        .verdicts
        .into_iter()
        .map(|(_, verdict)| verdict)
        .partition(|verdict| verdict.reason.is_none());
    let kind = store.kind.into();
    let own = *store == vault_store(&history.context);
    StorePrune {
        kind,
        path: store.path.clone(),
        project: store.project.clone(),
        own,
        bytes,
        remove,
        spared,
        versions: Vec::new(),
        store: store.clone(),
        failure,
    }
}
