//! Making a pruning plan.

use jiff::Timestamp;

use super::limits::{Limits, cutoff};
use super::plan::{PrunePlan, Scheme};
use super::survey::{Stage, survey};
use crate::error::Result;
use crate::history::History;

/// An automatic plan is for the vault alone.
pub(crate) fn plan_prune(
    history: &History,
    limits: Limits,
    is_automatic: bool,
) -> Result<PrunePlan> {
    let scheme = if is_automatic {
        Scheme::Automatic
    } else {
        Scheme::Asked
    };
    plan_with(
        history,
        limits,
        cutoff(limits.days, &history.context),
        scheme,
    )
}

/// All that the cap could take.
pub(super) fn plan_for_cap(history: &History, scheme: Scheme) -> Result<PrunePlan> {
    plan_with(
        history,
        Limits::new(0, 0),
        Some(history.context.now()),
        scheme,
    )
}

fn plan_with(
    history: &History,
    limits: Limits,
    cutoff: Option<Timestamp>,
    scheme: Scheme,
) -> Result<PrunePlan> {
    let empty = PrunePlan {
        plan: String::new(),
        limits,
        cutoff,
        snapshots: 0,
        versions: 0,
        bytes: 0,
        stores: Vec::new(),
        scheme,
    };
    let stores = survey(history, &empty, Stage::Planning)?;
    Ok(PrunePlan { stores, ..empty }.only(|_| true))
}
