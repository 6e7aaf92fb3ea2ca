//! Keeps the plans that a window or a menu has shown, and decides which may be applied without review.
//!
//! A caller confirms a plan by its id alone, so what is applied is always what the engine itself worked out.

use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use serde::Serialize;

use super::engine::Engine;
use super::setup::{ProtectAllPlan, SetupReport};
use crate::agents::{Agent, HookPlan};
use crate::error::{Code, Error, Result};
use crate::model::{AbsPath, SnapshotRef};
use crate::restore::{Basis, Choice, Destination, Plan, Preview, Report, Request, RescueRequest};
use crate::retention::forget::{ForgetPlan, LabelPlan};
use crate::retention::{Limits, PrunePlan, PruneReport};

/// The tray and the window can each have a restore waiting. Every other kind of plan is shown in one dialog only.
const RESTORE_PLANS_KEPT: usize = 4;

/// What the user clicked to ask for a restore. It tells how much they already know about that restore.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Control {
    /// A button, menu item or key in the window.
    Window,
    /// A button in the window, on the notice that describes the very restore that it undoes.
    Notice,
    Tray,
}

/// A restore plan, as it is offered to the user.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Offer {
    pub preview: Preview,
    /// True if the plan holds nothing that the user has not seen, so the click that asked for it may apply it.
    pub applies_at_once: bool,
}

/// The newest plans of one kind, by id.
struct RecentPlans<T> {
    capacity: usize,
    newest_first: Mutex<VecDeque<(String, Arc<T>)>>,
}

impl<T> RecentPlans<T> {
    fn new(capacity: usize) -> Self {
        Self {
            capacity,
            newest_first: Mutex::default(),
        }
    }

    fn insert(&self, id: &str, plan: T) {
        let mut plans = self.newest_first.lock();
        plans.push_front((id.to_owned(), Arc::new(plan)));
        plans.truncate(self.capacity);
    }

    fn get(&self, id: &str) -> Result<Arc<T>> {
        let plans = self.newest_first.lock();
        let found = plans
            .iter()
            .find(|(known, _)| known == id)
            .map(|(_, plan)| plan.clone());
        found.ok_or_else(|| {
            Error::new(
                Code::NotFound,
                "That plan has expired, so nothing was done. Start again.",
            )
        })
    }
}

/// The numbers of the restores that were applied through a [`PlanStore`].
#[derive(Default)]
struct AppliedRestores {
    last: Option<i64>,
    in_this_window: Vec<i64>,
}

/// Makes plans, keeps the newest, and applies one when it is given its id.
pub struct PlanStore {
    engine: Engine,
    restores: RecentPlans<(Request, Plan)>,
    prunes: RecentPlans<PrunePlan>,
    /// Each is kept with the program that the hook runs, which is `None` for an uninstall.
    hooks: RecentPlans<(HookPlan, Option<PathBuf>)>,
    forgets: RecentPlans<ForgetPlan>,
    labels: RecentPlans<LabelPlan>,
    protections: RecentPlans<ProtectAllPlan>,
    applied: Mutex<AppliedRestores>,
    /// Held while a plan is being applied.
    writing: Mutex<()>,
}

impl PlanStore {
    pub fn new(engine: Engine) -> Self {
        Self {
            engine,
            restores: RecentPlans::new(RESTORE_PLANS_KEPT),
            prunes: RecentPlans::new(1),
            hooks: RecentPlans::new(1),
            forgets: RecentPlans::new(1),
            labels: RecentPlans::new(1),
            protections: RecentPlans::new(1),
            applied: Mutex::default(),
            writing: Mutex::default(),
        }
    }

    pub fn plan_restore(&self, request: Request, control: Control) -> Result<Offer> {
        let plan = self.engine.plan(&request)?;
        let preview = plan.preview().clone();
        let applies_at_once =
            !preview.needs_review && self.is_already_seen(&request, &preview, control);
        self.restores.insert(&preview.plan, (request, plan));
        Ok(Offer {
            preview,
            applies_at_once,
        })
    }

    /// Plans the same request against the disk as it is now, with purging turned on or off if `purge` is given.
    pub fn plan_restore_again(&self, id: &str, purge: Option<bool>) -> Result<Preview> {
        let mut request = self.restores.get(id)?.0.clone();
        if let Some(purge) = purge {
            request.set_purge(purge);
        }
        Ok(self.plan_restore(request, Control::Window)?.preview)
    }

    /// Plans the same restore for only these of its files. Refuses if that would do anything that was not shown.
    pub fn narrow(&self, id: &str, paths: Vec<AbsPath>) -> Result<Preview> {
        let kept = self.restores.get(id)?;
        let (mut request, shown) = (kept.0.clone(), kept.1.preview());
        let wanted = HashSet::<AbsPath>::from_iter(paths.clone());
        // No paths would mean every file.
        if paths.is_empty() {
            return Err(Error::new(Code::NothingToDo, "No file is ticked."));
        }
        match &mut request {
            Request::Restore(it) if it.destination == Destination::InPlace => it.paths = paths,
            Request::At(it) if it.destination == Destination::InPlace => it.paths = paths,
            Request::Rescue(it) if it.destination == Destination::InPlace => it.paths = Some(paths),
            Request::BringBack { project, .. } if matches!(shown.basis, Some(Basis::Rescue)) => {
                request = Request::Rescue(RescueRequest::new(project.clone(), Some(paths)));
            }
            Request::Undelete(filter) => filter.paths = Some(paths),
            _ => return Err(Error::new(Code::Usage, "That plan cannot be split.")),
        }
        let narrowed = self.plan_restore(request, Control::Window)?.preview;
        // Checked last, so that a write at any time since the plan was shown stops this or the narrowed plan.
        ensure_unchanged(id, &self.engine.plan(&kept.0)?.preview().plan)?;
        let is_within = |part: &[AbsPath], whole: &[AbsPath]| {
            let whole = HashSet::<&AbsPath>::from_iter(whole);
            part.iter()
                .all(|path| whole.contains(path) && wanted.contains(path))
        };
        if is_within(&narrowed.write, &shown.write) && is_within(&narrowed.delete, &shown.delete) {
            return Ok(narrowed);
        }
        let message = "The ticked files cannot be restored without some of the others, so nothing was done. Tick them all.";
        Err(Error::new(Code::Refused, message))
    }

    /// Plans the same undo again, with a side chosen for one of its conflicts.
    pub fn choose(&self, id: &str, conflict: String, side: Choice) -> Result<Preview> {
        let mut request = self.restores.get(id)?.0.clone();
        match &mut request {
            Request::Undo(undo) => undo.choices.insert(conflict, side),
            Request::Revert(revert) => revert.choices.insert(conflict, side),
            _ => return Err(Error::new(Code::Usage, "That plan has no conflicts.")),
        };
        Ok(self.plan_restore(request, Control::Window)?.preview)
    }

    /// Whether the user saw, before they clicked, everything that the plan would change.
    fn is_already_seen(&self, request: &Request, preview: &Preview, control: Control) -> bool {
        match request {
            Request::Restore(request) => match request.destination {
                Destination::InPlace => request.shown.is_some() && preview.write.len() == 1,
                Destination::File(_) => !preview.create.is_empty(),
                Destination::Folder(_) => false,
            },
            Request::Hunk(_) | Request::Finish(_) => true,
            // The tray shows a change's title, and none of its files.
            Request::Undo(_) => control != Control::Tray && !preview.is_empty(),
            Request::Reverse(restore) => {
                // A double click must see the restore that its first click is still making.
                self.wait_for_writes();
                let applied = self.applied.lock();
                let is_one_file = preview.write.len() + preview.delete.len() <= 1;
                // The user may have forgotten an older restore, and one click too many must not take that back.
                match control {
                    Control::Notice => true,
                    Control::Window => is_one_file && applied.in_this_window.contains(restore),
                    Control::Tray => is_one_file && applied.last == Some(*restore),
                }
            }
            Request::Files(_)
            | Request::Undelete(_)
            | Request::Rescue(_)
            | Request::At(_)
            | Request::BeforePrompt { .. }
            | Request::BringBack { .. }
            | Request::Revert(_)
            | Request::Database(_) => false,
        }
    }

    pub fn apply_restore(&self, id: &str, control: Control) -> Result<Report> {
        let kept = self.restores.get(id)?;
        let _writing = self.writing.lock();
        let report = self.engine.apply(&kept.1)?;
        let mut applied = self.applied.lock();
        applied.last = report.restore;
        if control != Control::Tray {
            applied.in_this_window.extend(report.restore);
        }
        Ok(report)
    }

    /// Call when a window opens. From then on, undoing a restore that an earlier window made needs review.
    pub fn start_new_window(&self) {
        self.applied.lock().in_this_window.clear();
    }

    pub fn plan_prune(&self, limits: Limits) -> Result<PrunePlan> {
        self.engine
            .plan_prune(limits)
            .inspect(|plan| self.prunes.insert(&plan.plan, plan.clone()))
    }

    /// Prunes the vault and these stores as planned. Saves the plan's limits as ours, and as those of these tools.
    pub fn apply_prune(
        &self,
        id: &str,
        stores: &[AbsPath],
        tools: &[String],
    ) -> Result<PruneReport> {
        let plan = Arc::unwrap_or_clone(self.prunes.get(id)?)
            .only(|store| store.own || stores.contains(&store.path));
        // The settings come first: if they cannot be saved, nothing has been removed yet.
        self.engine.set_limits(plan.limits)?;
        for kind in tools {
            self.engine.set_tool_retention(kind, plan.limits.days)?;
        }
        let _writing = self.writing.lock();
        self.engine.prune(&plan)
    }

    /// Plans installing a hook that runs `program`, or with no program, uninstalling the hook.
    pub fn plan_hook(&self, agent: Agent, program: Option<PathBuf>) -> Result<HookPlan> {
        let plan = self.engine.plan_hook(agent, program.as_deref())?;
        self.hooks.insert(&plan.plan, (plan.clone(), program));
        Ok(plan)
    }

    pub fn apply_hook(&self, id: &str) -> Result<()> {
        let (shown, program) = &*self.hooks.get(id)?;
        let current = self.engine.plan_hook(shown.agent, program.as_deref())?;
        ensure_unchanged(id, &current.plan)?;
        let _writing = self.writing.lock();
        self.engine.apply_hook(&current)
    }

    pub fn plan_protect_all(&self, program: &Path) -> Result<ProtectAllPlan> {
        self.engine
            .plan_setup(Some(program))
            .inspect(|plan| self.protections.insert(&plan.plan, plan.clone()))
    }

    /// A hook whose file has changed since the plan is among the failures.
    pub fn protect_all(&self, id: &str, with_login: bool) -> Result<SetupReport> {
        let plan = Arc::unwrap_or_clone(self.protections.get(id)?);
        let plan = if with_login {
            plan
        } else {
            plan.without_login()
        };
        let _writing = self.writing.lock();
        Ok(self.engine.apply_setup(&plan))
    }

    pub fn plan_forget(&self, path: &AbsPath) -> Result<ForgetPlan> {
        self.engine
            .plan_forget(path)
            .inspect(|plan| self.forgets.insert(&plan.plan, plan.clone()))
    }

    /// Refuses if the vault has gained a version since the plan was shown, because erasing cannot be undone.
    pub fn apply_forget(&self, id: &str) -> Result<()> {
        let current = self.engine.plan_forget(&self.forgets.get(id)?.path)?;
        ensure_unchanged(id, &current.plan)?;
        let _writing = self.writing.lock();
        self.engine.forget(&current)
    }

    pub fn plan_forget_label(&self, change: &SnapshotRef) -> Result<LabelPlan> {
        self.engine
            .plan_forget_label(change)
            .inspect(|plan| self.labels.insert(&plan.plan, plan.clone()))
    }

    pub fn apply_forget_label(&self, id: &str) -> Result<()> {
        let plan = self.labels.get(id)?;
        let _writing = self.writing.lock();
        self.engine.forget_label(&plan)
    }

    /// Returns once no plan is being applied. Call before quitting.
    pub fn wait_for_writes(&self) {
        drop(self.writing.lock());
    }
}

fn ensure_unchanged(shown_id: &str, current_id: &str) -> Result<()> {
    if shown_id == current_id {
        return Ok(());
    }
    Err(Error::new(
        Code::Changed,
        "The plan has changed since it was shown, so nothing was done. Look at it again.",
    ))
}
