//! Removing what a plan showed, and nothing that has come to be needed since.

use std::collections::HashMap;

use serde::Serialize;

use super::plan::{candidates, survey, weigh};
use super::{PrunePlan, StorePrune, Verdict};
use crate::error::Result;
use crate::history::History;
use crate::model::Remark;
use crate::sources::{self, Recheck};
use crate::vault::RestoreLock;

#[derive(Debug, Clone, Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct PruneReport {
    pub removed: Vec<Verdict>,
    /// What that freed.
    pub bytes: u64,
    /// In the plan, and still there.
    pub skipped: Vec<Verdict>,
    /// Stores whose room has not come back.
    pub warnings: Vec<Remark>,
}

pub(crate) fn apply(history: &History, plan: &PrunePlan) -> Result<PruneReport> {
    let mut report = PruneReport::default();
    if plan.stores.iter().all(|store| store.remove.is_empty()) {
        return Ok(report);
    }
    // No restore or pin may come between the last look and the removal.
    let _lock = RestoreLock::acquire(&history.vault_path)?;
    let now = history.healing(|| {
        history.refresh_stores(&history.known_stores()?)?;
        survey(history, plan, true)
    })?;
    for shown in &plan.stores {
        let going = still_going(shown, now.iter().find(|now| now.store == shown.store), &mut report);
        if !going.is_empty() {
            remove(history, shown, going, &mut report);
            // What was removed must be reported, and an index that missed it will catch up at its next refresh.
            let _ = history.refresh_store(&shown.store, Recheck::None);
        }
    }
    Ok(report)
}

fn still_going(shown: &StorePrune, now: Option<&StorePrune>, report: &mut PruneReport) -> Vec<Verdict> {
    let verdicts = now.into_iter().flat_map(|now| now.remove.iter().chain(&now.spared));
    let verdicts: HashMap<_, _> = verdicts.map(|verdict| ((&verdict.key, &verdict.id), verdict)).collect();
    let (going, staying): (Vec<Verdict>, Vec<Verdict>) = (shown.remove.iter())
        .map(|shown| match verdicts.get(&(&shown.key, &shown.id)) {
            Some(now) => (*now).clone(),
            None => Verdict { reason: Some("it has changed or gone since the plan was made".into()), ..shown.clone() },
        })
        .partition(|verdict| verdict.reason.is_none());
    report.skipped.extend(staying);
    going
}

fn remove(history: &History, StorePrune { store, .. }: &StorePrune, going: Vec<Verdict>, report: &mut PruneReport) {
    let Some(pruner) = sources::by_kind(store.kind).and_then(|source| source.pruner()) else { return };
    let bytes = weigh(store, &going).unwrap_or(0);
    let removal = pruner.remove(store, &candidates(&going), &history.context);
    let (mut kept_bytes, mut has_removed) = (0, false);
    for verdict in going {
        let reason = removal.as_ref().map_or_else(Some, |removal| removal.kept.get(&verdict.key)).cloned();
        if reason.is_some() {
            kept_bytes += verdict.bytes;
            report.skipped.push(Verdict { reason, ..verdict });
        } else {
            has_removed = true;
            report.removed.push(verdict);
        }
    }
    match removal.ok().and_then(|removal| removal.warning) {
        Some(warning) => report.warnings.push(Remark::new(store.path.clone(), warning)),
        None if has_removed => report.bytes += bytes.saturating_sub(kept_bytes),
        None => {}
    }
}
