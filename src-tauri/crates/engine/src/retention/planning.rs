//! Making a pruning plan.

use jiff::Timestamp;

use super::limits::{Limits, cutoff};
use super::plan::PrunePlan;
use super::survey::{Stage, survey};
use crate::error::Result;
use crate::history::History;

/// An automatic plan is for the vault alone.
pub(crate) fn plan_prune(
    history: &History,
    limits: Limits,
    is_automatic: bool,
) -> Result<PrunePlan> {
    plan_with(
        history,
        limits,
        cutoff(limits.days, &history.context),
        is_automatic,
    )
}

/// All that automatic pruning could take of what is older than `cutoff`.
pub(super) fn plan_before(history: &History, cutoff: Timestamp) -> Result<PrunePlan> {
    plan_with(history, Limits::new(0, 0), Some(cutoff), true)
}

fn plan_with(
    history: &History,
    limits: Limits,
    cutoff: Option<Timestamp>,
    is_automatic: bool,
) -> Result<PrunePlan> {
    let empty = PrunePlan {
        plan: String::new(),
        limits,
        cutoff,
        snapshots: 0,
        bytes: 0,
        stores: Vec::new(),
        is_automatic,
    };
    let stores = survey(history, &empty, Stage::Planning)?;
    Ok(PrunePlan { stores, ..empty }.only(|_| true))
}
