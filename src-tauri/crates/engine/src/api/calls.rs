//! Browsing, restoring, saving and pruning.

use super::engine::Engine;
use std::io::Write;
use std::path::{Path, PathBuf};

use super::{places, relink};
use crate::changes::name_versions;
use crate::config::{Preferences, Settings};
use crate::error::{Code, Error, Result};
use crate::history::{
    Activity, Comparison, Day, Detail, FileDiff, FilePatch, FileSummary, GrepReport, History,
    Lookup, Match, Note, Overview, PatchStyle, Recent, StoreDetail, TimelineRow, Version,
    WriteGuard, activity_of, compare_snapshot, compare_tables, file_diff, list_files, meant_by,
    note_of, overview_of, recent_changes, search_versions, store_details, store_problems,
    timeline_days, timeline_rows, versions_of, withheld_from_agents, write_stored,
};
use crate::index::{Filter, Indexer, Root, known_places};
use crate::model::{AbsPath, Event, Grade, Problem, Snapshot, SnapshotRef};
use crate::restore::{
    LoggedRestore, Plan, Report, Request, UndoState, {self},
};
use crate::retention::forget::{
    ForgetPlan, LabelPlan, {self},
};
use crate::retention::{
    CapCut, Limits, PrunePlan, PruneReport, ToolRetention, VaultUse, {self},
};
use crate::save::pins::{
    PinReport, {self},
};
use crate::save::{
    CheckpointReport, CheckpointRequest, {self},
};
use crate::sources::Recheck;
use crate::sqlite::tables::{DatabaseDiff, TablePage};
use crate::vault::{Spool, attend_to_spool};
use crate::{disk, external_tools, sqlite};

/// The report of a save or a restore that was followed by the vault's automatic pruning.
pub struct AfterPruning<T> {
    pub report: T,
    /// A failure to prune does not fail the work before it, which is already done.
    pub prune_failure: Option<Error>,
}

impl Engine {
    pub fn roots(&self) -> Result<Vec<Root>> {
        Settings::load(self.context())?;
        Ok(known_places(&self.history.context).0)
    }

    /// Adds a folder to search for stores. It is searched at the next [`scan`](Self::scan) or [`Service::search`](crate::Service::search).
    pub fn add_root(&self, folder: &Path) -> Result<()> {
        self.update_index(|indexer| places::add_root(indexer, folder))
    }

    pub fn remove_root(&self, folder: &Path) -> Result<()> {
        // Rebuild a corrupt index first, because the removal cannot be retried.
        self.query(|history| history.index.verify())?;
        places::remove_root(&self.indexer, folder)
    }

    /// Every store that holds anything, as the index has it.
    pub fn stores(&self) -> Result<Vec<StoreDetail>> {
        self.query(store_details)
    }

    /// Reads a tool's data folder that is not in its usual place, now and from now on.
    pub fn add_store(&self, folder: &Path) -> Result<()> {
        self.update_index(|indexer| places::add_store(indexer, folder))
    }

    pub fn remove_store(&self, folder: &Path) -> Result<()> {
        self.query(|history| history.index.verify())?;
        places::remove_store(&self.indexer, folder)
    }

    /// Moves the history of `old`, a project or a home folder, to `new`. Returns the real path of `new`.
    pub fn relink(&self, old: &Path, new: &Path) -> Result<AbsPath> {
        self.update_index(|indexer| relink::relink(indexer, old, new))
    }

    /// Searches every root, and reads every snapshot's record again.
    pub fn scan(&self) -> Result<()> {
        self.update_index(|indexer| {
            indexer
                .index
                .verify()
                .and_then(|()| indexer.scan(Recheck::All, &|| true))
        })
    }

    /// Brings up to date the stores in and above `folder` and in the tools' usual places; with `everywhere`, every
    /// other known store too.
    pub fn refresh(&self, folder: &AbsPath, everywhere: bool) -> Result<()> {
        retention::note_limits(self.context());
        self.update_index(|indexer| indexer.refresh_around(folder, everywhere))
    }

    /// Finds the project that holds `folder`. Outside any project, returns the folder itself.
    ///
    /// This can be slow: if no marker or store is above the folder, it indexes the agents' stores to learn where they
    /// have worked.
    pub fn find_project(&self, folder: &Path) -> AbsPath {
        let folder = disk::real_path(folder);
        self.project_or_workplace_of(&folder).unwrap_or(folder)
    }

    pub(super) fn project_or_workplace_of(&self, folder: &AbsPath) -> Option<AbsPath> {
        self.indexer.project_or_workplace_of(folder).or_else(|| {
            // A transcript's folder is known only once it has been replayed, which any query does.
            self.history.index.unreplayed().ok()??;
            self.query(|_| Ok(())).ok()?;
            self.indexer.project_or_workplace_of(folder)
        })
    }

    /// Whether a folder that is gone has history, and so can still be worked in.
    pub fn had_files_in(&self, folder: &Path) -> bool {
        let is_known = || {
            self.refresh(&disk::real_path(folder), false)?;
            let folder = self.identify(folder)?;
            self.query(|history| history.index.knows(&folder))
        };
        !folder.exists() && is_known().unwrap_or(false)
    }

    /// Resolves a typed path to the path that history uses, and refreshes the stores above it. It need not exist.
    /// A database's companion means its database.
    pub fn identify(&self, path: &Path) -> Result<AbsPath> {
        self.update_index(|indexer| meant_by(&self.history, &indexer.identify(path)?))
    }

    /// `path` is what [`identify`](Self::identify) made of `typed`. If that was a companion whose own bytes the snapshot
    /// has, this gives the companion.
    pub fn stored_part(
        &self,
        snapshot: &SnapshotRef,
        path: AbsPath,
        typed: &Path,
    ) -> Result<AbsPath> {
        let is_typed = |part: &AbsPath| part.to_path().file_name() == typed.file_name();
        let Some(part) = sqlite::parts(&path).skip(1).find(is_typed) else {
            return Ok(path);
        };
        let entry = self.query(|history| {
            history
                .index
                .entry(&history.index.resolve(snapshot)?, &part)
        })?;
        Ok(if entry.is_some() { part } else { path })
    }

    /// Like [`identify`](Self::identify), having searched each path's project, whether or not a root holds it.
    pub fn look_for(&self, paths: &[PathBuf]) -> Result<Vec<Lookup>> {
        self.update_index(|indexer| places::look_for(&self.history, indexer, paths))
    }

    pub fn overview(&self) -> Result<Overview> {
        let overview = self
            .query(|history| crate::agents::without_own_folders(history, overview_of(history)?))?;
        Ok(Overview {
            problems: [overview.problems.clone(), self.own_problems(None)].concat(),
            ..overview
        })
    }

    /// What was skipped, unreadable or unwatched: anywhere, or where there could be history for this path.
    pub fn problems(&self, around: Option<&AbsPath>) -> Result<Vec<Problem>> {
        Ok([
            self.query(|history| store_problems(history, around))?,
            self.own_problems(around),
        ]
        .concat())
    }

    /// The snapshots that match the filter, newest first.
    pub fn snapshots(
        &self,
        filter: &Filter,
        offset: usize,
        limit: Option<usize>,
    ) -> Result<Vec<Snapshot>> {
        self.query(|history| {
            Ok(history
                .index
                .page(filter, offset, limit)?
                .into_iter()
                .map(|indexed| indexed.snapshot)
                .collect())
        })
    }

    pub fn snapshot(&self, name: &SnapshotRef) -> Result<Snapshot> {
        self.query_fresh(&[Some(name)], |history| {
            Ok(history.index.resolve(name)?.snapshot)
        })
    }

    /// A page of [`snapshots`](Self::snapshots), ready to draw.
    pub fn rows(&self, filter: &Filter, offset: usize, limit: usize) -> Result<Vec<TimelineRow>> {
        self.query(|history| timeline_rows(history, filter, offset, limit))
    }

    /// The days that have matching snapshots, newest first.
    pub fn days(&self, filter: &Filter) -> Result<Vec<Day>> {
        self.query(|history| timeline_days(history, filter))
    }

    pub fn activity(&self, filter: &Filter) -> Result<Activity> {
        self.query(|history| activity_of(history, filter))
    }

    /// The files that have history: deleted ones first, then newest first.
    pub fn files(&self, filter: &Filter, only_deleted: bool) -> Result<Vec<FileSummary>> {
        self.query(|history| list_files(history, filter, only_deleted))
    }

    /// The files that were last changed or deleted, with the versions that would take that back.
    pub fn recent(&self, limit: usize) -> Result<Vec<Recent>> {
        self.query(|history| recent_changes(history, limit))
    }

    /// A file's distinct versions from every store, newest first.
    pub fn versions(&self, path: &AbsPath) -> Result<Vec<Version>> {
        self.query_changes(|history| {
            let mut versions = versions_of(history, path)?;
            name_versions(history, path, &mut versions).map(|()| versions)
        })
    }

    /// The same, the one that was held last first, and without looking for the changes that made them.
    pub fn stored_versions(&self, path: &AbsPath) -> Result<Vec<Version>> {
        self.query(|history| versions_of(history, path))
    }

    /// A note's text and links, or `None` if the snapshot is not a note.
    pub fn note(&self, snapshot: &SnapshotRef) -> Result<Option<Note>> {
        self.query_fresh(&[Some(snapshot)], |history| note_of(history, snapshot))
    }

    /// Writes a stored file's exact bytes, or a link's target, to `out`.
    pub fn write_stored(
        &self,
        snapshot: &SnapshotRef,
        path: &AbsPath,
        out: &mut dyn Write,
    ) -> Result<Grade> {
        self.query_fresh(&[Some(snapshot)], |history| {
            write_stored(history, snapshot, path, out)
        })
    }

    /// Compares `from` with `to`, or with the disk: all of it, or only those files and folders.
    pub fn compare(
        &self,
        from: &SnapshotRef,
        to: Option<&SnapshotRef>,
        paths: &[AbsPath],
        detail: Detail,
    ) -> Result<Comparison> {
        self.query_fresh(&[Some(from), to], |history| {
            compare_snapshot(history, from, to, paths, detail, None)
        })
    }

    /// Like [`compare`](Self::compare), and hands `take` a patch for each file that differs.
    pub fn patches(
        &self,
        from: &SnapshotRef,
        to: Option<&SnapshotRef>,
        paths: &[AbsPath],
        style: PatchStyle,
        take: &mut dyn FnMut(FilePatch),
    ) -> Result<Comparison> {
        self.query_fresh(&[Some(from), to], |history| {
            compare_snapshot(history, from, to, paths, Detail::Full, Some((style, take)))
        })
    }

    /// One file, ready to draw. A side that is `None` is the disk.
    pub fn file_diff(
        &self,
        path: &AbsPath,
        old: Option<&SnapshotRef>,
        new: Option<&SnapshotRef>,
    ) -> Result<FileDiff> {
        self.query_fresh(&[old, new], |history| file_diff(history, path, old, new))
    }

    /// A SQLite database by table and row. `new` is the disk if it is `None`.
    pub fn compare_tables(
        &self,
        path: &AbsPath,
        old: &SnapshotRef,
        new: Option<&SnapshotRef>,
        page: &TablePage,
    ) -> Result<DatabaseDiff> {
        self.query_fresh(&[Some(old), new], |history| {
            compare_tables(history, path, old, new, page)
        })
    }

    /// Hands `take` the versions that contain `text`, a file at a time, for as long as `go_on` says to.
    pub fn grep(
        &self,
        text: &str,
        ignores_case: bool,
        filter: &Filter,
        go_on: &dyn Fn() -> bool,
        take: &mut dyn FnMut(Vec<Match>),
    ) -> Result<GrepReport> {
        self.query(|history| search_versions(history, text, ignores_case, filter, go_on, take))
    }

    /// A plan needs the vault for a checkpoint's folders, git's history, and the large files that a hook has only held.
    fn wait_for_spool(&self) -> Result<()> {
        let vault = self.context().vault_path();
        // A vault that cannot take them is among the problems, and the plan names the files.
        if !Spool::beside(&vault).is_empty() && attend_to_spool(&vault).is_ok() {
            self.update_index(Indexer::refresh_vault)?;
        }
        Ok(())
    }

    /// Works out a restore, undo, redo or recovery. Writes nothing.
    pub fn plan(&self, request: &Request) -> Result<Plan> {
        self.wait_for_spool()?;
        if matches!(request, Request::BringBack { .. } | Request::Rescue(_)) {
            self.update_index(Indexer::refresh_vault)?;
        }
        let plan = |history: &History| match restore::plan(history, request) {
            // Another process may have pruned a snapshot just after it was chosen.
            Err(error) if error.code == Code::NotFound && request.snapshot().is_none() => {
                restore::plan(history, request)
            }
            planned => planned,
        };
        if matches!(
            request,
            Request::Undo(_) | Request::BringBack { .. } | Request::Rescue(_)
        ) {
            return self.query_changes(plan);
        }
        self.query_fresh(&[request.snapshot()], plan)
    }

    /// Saves what the plan replaces, then carries it out. Stops if any of its files has changed since it was made.
    pub fn apply(&self, plan: &Plan) -> Result<Report> {
        self.query(WriteGuard::load)?;
        let report = restore::apply(&self.history, plan);
        self.note_vault_changed();
        self.history.events.announce(Event::DiskChanged {
            projects: vec![plan.preview().project.clone()],
        });
        report
    }

    /// [`apply`](Self::apply), for a program that runs no background service to prune the vault. Pruning comes second,
    /// so that the snapshot being restored is never pruned first.
    pub fn apply_then_prune(&self, plan: &Plan) -> Result<AfterPruning<Report>> {
        self.apply(plan).map(|report| self.prune_after(report))
    }

    /// [`checkpoint`](Self::checkpoint), for a program that runs no background service to prune the vault.
    pub fn checkpoint_then_prune(
        &self,
        request: &CheckpointRequest,
    ) -> Result<AfterPruning<CheckpointReport>> {
        self.checkpoint(request)
            .map(|report| self.prune_after(report))
    }

    fn prune_after<T>(&self, report: T) -> AfterPruning<T> {
        AfterPruning {
            report,
            prune_failure: self.prune_if_due().err(),
        }
    }

    /// What can be undone and redone, among the restores that touched `project` or came from its snapshots.
    /// With no project, among all restores. Waits for a running restore.
    pub fn undo_state(&self, project: Option<&AbsPath>) -> Result<UndoState> {
        restore::undo_state(&self.history, project, false)
    }

    /// The same, but installing or removing an agent's hook counts too.
    pub fn undo_state_with_settings(&self, project: Option<&AbsPath>) -> Result<UndoState> {
        restore::undo_state(&self.history, project, true)
    }

    /// Every restore, undo and redo that has not been pruned, newest first. Waits for a running restore.
    pub fn restores(&self) -> Result<Vec<LoggedRestore>> {
        restore::log(&self.history)
    }

    /// The restores that stopped part way, newest first. Empty while one is running.
    pub fn interrupted(&self) -> Result<Vec<LoggedRestore>> {
        restore::interrupted(&self.history)
    }

    /// Pinning copies a snapshot into the vault, where it outlives its store and is never pruned.
    pub fn set_pinned(&self, snapshot: &SnapshotRef, pinned: bool) -> Result<PinReport> {
        self.query_fresh(&[Some(snapshot)], |history| {
            pins::set_pinned(history, &self.indexer, snapshot, pinned)
        })
    }

    pub fn limits(&self) -> Result<Limits> {
        Limits::load(self.context())
    }

    /// Saves the retention limits. From now on the vault is pruned to them automatically.
    pub fn set_limits(&self, limits: Limits) -> Result<()> {
        limits.save(self.context())
    }

    /// Works out what every known store would lose. Removes nothing.
    pub fn plan_prune(&self, limits: Limits) -> Result<PrunePlan> {
        self.query(|history| retention::plan_prune(history, limits, false))
    }

    /// Removes what the plan lists, less anything that has come to be needed since.
    pub fn prune(&self, plan: &PrunePlan) -> Result<PruneReport> {
        retention::apply(&self.history, &self.indexer, plan)
    }

    /// The vault's automatic pruning, for a program that runs no background service.
    pub fn prune_if_due(&self) -> Result<()> {
        retention::prune_if_due(&self.history, &self.indexer)
    }

    /// The tools that delete their own snapshots, each compared with a limit of `days`.
    pub fn tool_retention(&self, days: u32) -> Result<Vec<ToolRetention>> {
        self.query(|history| retention::tool_retention(history, days))
    }

    /// Writes a retention limit to another tool's settings, and keeps the rest of those settings.
    pub fn set_tool_retention(&self, kind: &str, days: u32) -> Result<()> {
        retention::set_tool_retention(&self.history, kind, days)
    }

    pub fn preferences(&self) -> Result<Preferences> {
        Preferences::load(self.context())
    }

    pub fn set_preferences(&self, preferences: Preferences) -> Result<()> {
        preferences.save(self.context())
    }

    /// Opens `settings.json` in the editor, making it if there is none.
    pub fn edit_settings(&self) -> Result<()> {
        let path = Settings::path(self.context());
        if !path.exists() {
            Settings::update(self.context(), |_| Ok(()))?;
        }
        external_tools::edit(self.context(), &AbsPath::new(&path))
    }

    /// Writes a read-only copy of a version into the cache, for another program to look at.
    pub fn copy_out(&self, snapshot: &SnapshotRef, path: &AbsPath) -> Result<AbsPath> {
        self.query_fresh(&[Some(snapshot)], |history| {
            external_tools::copy_out(history, snapshot, path)
        })
    }

    pub fn open_in_editor(&self, snapshot: &SnapshotRef, path: &AbsPath) -> Result<()> {
        external_tools::edit(self.context(), &self.copy_out(snapshot, path)?)
    }

    /// Opens two versions in the diff tool. A side that is `None` is the disk.
    pub fn open_in_diff_tool(
        &self,
        path: &AbsPath,
        old: Option<&SnapshotRef>,
        new: Option<&SnapshotRef>,
    ) -> Result<()> {
        self.query_fresh(&[old, new], |history| {
            external_tools::compare(history, path, [old, new])
        })
    }

    /// Saves a project, or some paths in it, into the vault: all of it or nothing. Waits for any other that is running.
    pub fn checkpoint(&self, request: &CheckpointRequest) -> Result<CheckpointReport> {
        save::checkpoint(&self.history, request).inspect(|_| self.note_vault_changed())
    }

    /// Those of `paths` that have a secret's name, or that the project's ignore rules match or once did.
    pub fn withheld_from_agents(
        &self,
        project: &AbsPath,
        paths: &[AbsPath],
    ) -> Result<Vec<AbsPath>> {
        self.query(|history| withheld_from_agents(history, project, paths))
    }

    /// Works out erasing a file's or a folder's contents from the vault. Erases nothing.
    pub fn plan_forget(&self, path: &AbsPath) -> Result<ForgetPlan> {
        self.update_index(Indexer::refresh_known_stores)?;
        self.query(|history| forget::plan(history, path))
    }

    /// Erases the planned contents. This cannot be undone.
    pub fn forget(&self, plan: &ForgetPlan) -> Result<()> {
        forget::apply(&self.history, &self.indexer, plan)
    }

    /// Works out erasing a snapshot's or a change's label, wherever Backtrail has it. Erases nothing.
    pub fn plan_forget_label(&self, snapshot: &SnapshotRef) -> Result<LabelPlan> {
        self.update_index(Indexer::refresh_known_stores)?;
        self.query_changes(|history| forget::plan_label(history, snapshot))
    }

    /// Erases the planned label. This cannot be undone.
    pub fn forget_label(&self, plan: &LabelPlan) -> Result<()> {
        forget::apply_label(&self.history, &self.indexer, plan)
    }

    pub fn vault_use(&self) -> Result<VaultUse> {
        retention::vault_use(&self.history)
    }

    /// The projects whose history the cap has made shorter than the limit of days would.
    pub fn cap_cuts(&self) -> Result<Vec<CapCut>> {
        retention::cap_cuts(&self.history)
    }

    /// Sets the vault's cap in bytes, or no cap with 0. It takes effect at the next automatic pruning.
    pub fn set_vault_cap(&self, cap: u64) -> Result<()> {
        retention::set_cap(self.context(), cap)
    }
}
