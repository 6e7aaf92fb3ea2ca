//! Commands for pins and retention.

use backtrail_engine::{AbsPath, Limits, PinReport, PrunePlan, PruneReport, Result, SnapshotRef};
use tauri::{AppHandle, command};

use crate::host::off_thread;
use crate::messages::Outlook;

#[command]
pub async fn set_pinned(app: AppHandle, snapshot: SnapshotRef, pinned: bool) -> Result<PinReport> {
    off_thread(app, move |host| host.engine.set_pinned(&snapshot, pinned)).await
}

#[command]
pub async fn limits(app: AppHandle) -> Result<Limits> {
    off_thread(app, |host| host.engine.limits()).await
}

#[command]
pub async fn outlook(app: AppHandle, limits: Limits) -> Result<Outlook> {
    off_thread(app, move |host| {
        let PrunePlan { snapshots, bytes, .. } = host.engine.plan_prune(limits)?;
        Ok(Outlook { limits, snapshots, bytes, tools: host.engine.tool_retention(limits.days)? })
    })
    .await
}

#[command]
pub async fn plan_prune(app: AppHandle, limits: Limits) -> Result<PrunePlan> {
    off_thread(app, move |host| host.plan_prune(limits)).await
}

/// Removes what the plan showed for the vault and these stores, and makes its limits ours and those tools'.
#[command]
pub async fn prune(app: AppHandle, plan: String, stores: Vec<AbsPath>, tools: Vec<String>) -> Result<PruneReport> {
    off_thread(app, move |host| {
        let plan = host.planned_prune(&plan)?.only(|store| store.own || stores.contains(&store.path));
        // The settings first: if they cannot be saved, nothing has gone yet.
        host.engine.set_limits(plan.limits)?;
        tools.iter().try_for_each(|kind| host.engine.set_tool_retention(kind, plan.limits.days))?;
        host.uninterrupted(|engine| engine.prune(&plan))
    })
    .await
}
