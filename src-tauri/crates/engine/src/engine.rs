use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::capture::{self, CheckpointReport, CheckpointRequest};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::forget::{self, ForgetPlan, LabelPlan};
use crate::history::{
    Activity, Comparison, Day, Detail, FileDiff, FilePatch, FileSummary, GrepReport, History, Lookup, Loss, Match,
    Note, Overview, PatchStyle, Recent, Root, StoreDetail, TimelineRow, Version,
};
use crate::hooks::{self, Agent, HookPlan};
use crate::index::Filter;
use crate::model::{AbsPath, Event, Phase, Problem, Snapshot, SnapshotRef};
use crate::pins::{self, PinReport};
use crate::protect::{self, ProtectReport, Protection};
use crate::record::Recorder;
use crate::restore::{self, LoggedRestore, Plan, Report, Request, UndoState};
use crate::retention::{self, Limits, PrunePlan, PruneReport, ToolRetention, VaultUse};
use crate::settings::{Preferences, Settings};
use crate::sources::Recheck;
use crate::tables::{DatabaseDiff, TablePage};
use crate::vault::{CheckReport, RestoreLock, Vault};
use crate::watch::Watch;
use crate::{disk, keeping, outside};

/// The one face that the window and the command line call. Any number of threads and processes may use the same
/// folders at once. Every path given to it must be absolute.
#[derive(Clone)]
pub struct Engine {
    history: Arc<History>,
}

impl Engine {
    /// Touches nothing yet. `listener` is called from whichever thread is at work.
    pub fn open(context: Context, listener: impl Fn(Event) + Send + Sync + 'static) -> Self {
        Self { history: Arc::new(History::new(context, Box::new(listener))) }
    }

    fn run<T>(&self, mut work: impl FnMut(&History) -> Result<T>) -> Result<T> {
        self.history.healing(|| work(&self.history))
    }

    pub fn context(&self) -> &Context {
        &self.history.context
    }

    pub fn roots(&self) -> Result<Vec<Root>> {
        Settings::load(self.context())?;
        Ok(self.history.places().0)
    }

    /// It is searched at the next [`scan`](Self::scan) or [`Watch::search`].
    pub fn add_root(&self, folder: &Path) -> Result<()> {
        self.run(|history| history.add_root(folder))
    }

    pub fn remove_root(&self, folder: &Path) -> Result<()> {
        // Any rebuilding comes first, since removing cannot be tried a second time.
        self.run(|history| history.index.verify())?;
        self.history.remove_root(folder)
    }

    /// Every store that holds anything, as the index has it.
    pub fn stores(&self) -> Result<Vec<StoreDetail>> {
        self.run(History::store_details)
    }

    /// Reads a tool's data folder that is not in its usual place, now and from now on.
    pub fn add_store(&self, folder: &Path) -> Result<()> {
        self.run(|history| history.add_store(folder))
    }

    pub fn remove_store(&self, folder: &Path) -> Result<()> {
        self.run(|history| history.index.verify())?;
        self.history.remove_store(folder)
    }

    /// Has the history of `old`, a project or a home, follow it to `new`. Returns the real path of that.
    pub fn relink(&self, old: &Path, new: &Path) -> Result<AbsPath> {
        self.run(|history| history.relink(old, new))
    }

    /// Searches every root, and reads every snapshot's record again.
    pub fn scan(&self) -> Result<()> {
        self.run(|history| history.index.verify().and_then(|()| history.scan(Recheck::All, &|| true)))
    }

    /// Brings up to date the stores in and above `folder` and in the tools' usual places; with `everywhere`, every
    /// other known store too.
    pub fn refresh(&self, folder: &AbsPath, everywhere: bool) -> Result<()> {
        self.run(|history| history.refresh_around(folder, everywhere))
    }

    /// Searches the roots, then keeps the index fresh and the vault pruned until the result is dropped.
    pub fn watch(&self) -> Watch {
        Watch::start(self.history.clone())
    }

    /// The project that holds `folder`; outside any project, that folder itself.
    pub fn project_at(&self, folder: &Path) -> AbsPath {
        let folder = disk::real_path(folder);
        self.history.project_or_workplace_of(&folder).unwrap_or(folder)
    }

    /// The identity of a path that a user typed, with the stores above it brought up to date. It need not exist.
    pub fn identify(&self, path: &Path) -> Result<AbsPath> {
        self.run(|history| history.identify(path))
    }

    /// Like [`identify`](Self::identify), having searched each path's project, whether or not a root holds it.
    pub fn look_for(&self, paths: &[PathBuf]) -> Result<Vec<Lookup>> {
        self.run(|history| history.look_for(paths))
    }

    pub fn overview(&self) -> Result<Overview> {
        let overview = self.run(History::overview)?;
        Ok(Overview { problems: [overview.problems.clone(), self.own_problems(None)].concat(), ..overview })
    }

    /// What was skipped, unreadable or unwatched: anywhere, or where there could be history for this path.
    pub fn problems(&self, around: Option<&AbsPath>) -> Result<Vec<Problem>> {
        Ok([self.run(|history| history.problems(around))?, self.own_problems(around)].concat())
    }

    /// Those of the hooks and the vault.
    fn own_problems(&self, around: Option<&AbsPath>) -> Vec<Problem> {
        let failures = hooks::problems(self.context()).into_iter();
        let failures = failures.filter(|failure| {
            around.is_none_or(|path| path.overlaps(&failure.path) || self.history.fences_or_own().is_own(&failure.path))
        });
        failures.chain(retention::cap_warning(&self.history)).collect()
    }

    /// Newest first.
    pub fn snapshots(&self, filter: &Filter, offset: usize, limit: Option<usize>) -> Result<Vec<Snapshot>> {
        self.run(|history| {
            Ok(history.index.page(filter, offset, limit)?.into_iter().map(|indexed| indexed.snapshot).collect())
        })
    }

    pub fn snapshot(&self, name: &SnapshotRef) -> Result<Snapshot> {
        self.run(|history| Ok(history.resolve(name)?.snapshot))
    }

    /// A page of [`snapshots`](Self::snapshots), ready to draw.
    pub fn rows(&self, filter: &Filter, offset: usize, limit: usize) -> Result<Vec<TimelineRow>> {
        self.run(|history| history.rows(filter, offset, limit))
    }

    /// Newest first.
    pub fn days(&self, filter: &Filter) -> Result<Vec<Day>> {
        self.run(|history| history.days(filter))
    }

    pub fn activity(&self, filter: &Filter) -> Result<Activity> {
        self.run(|history| history.activity(filter))
    }

    /// The files that have history: deleted ones first, then newest first.
    pub fn files(&self, filter: &Filter, only_deleted: bool) -> Result<Vec<FileSummary>> {
        self.run(|history| history.files(filter, only_deleted))
    }

    /// The files that were last changed or deleted, with the versions that would take that back.
    pub fn recent(&self, limit: usize) -> Result<Vec<Recent>> {
        self.run(|history| history.recent(limit))
    }

    /// A file's distinct versions from every store, newest first.
    pub fn versions(&self, path: &AbsPath) -> Result<Vec<Version>> {
        self.run(|history| history.versions(path))
    }

    /// `None` if the snapshot is not a note.
    pub fn note(&self, snapshot: &SnapshotRef) -> Result<Option<Note>> {
        self.run(|history| history.note(snapshot))
    }

    /// Writes a stored file's exact bytes, or a link's target, to `out`.
    pub fn write_stored(&self, snapshot: &SnapshotRef, path: &AbsPath, out: &mut dyn Write) -> Result<()> {
        self.run(|history| history.write_stored(snapshot, path, out))
    }

    /// Compares `from` with `to`, or with the disk: all of it, or only those files and folders.
    pub fn compare(
        &self,
        from: &SnapshotRef,
        to: Option<&SnapshotRef>,
        paths: &[AbsPath],
        detail: Detail,
    ) -> Result<Comparison> {
        self.run(|history| history.compare(from, to, paths, detail, None))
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
        self.run(|history| history.compare(from, to, paths, Detail::Full, Some((style, take))))
    }

    /// One file, ready to draw. A side that is `None` is the disk.
    pub fn file_diff(&self, path: &AbsPath, old: Option<&SnapshotRef>, new: Option<&SnapshotRef>) -> Result<FileDiff> {
        self.run(|history| history.file_diff(path, old, new))
    }

    /// A SQLite database by table and row. `new` is the disk if it is `None`.
    pub fn compare_tables(
        &self,
        path: &AbsPath,
        old: &SnapshotRef,
        new: Option<&SnapshotRef>,
        page: &TablePage,
    ) -> Result<DatabaseDiff> {
        self.run(|history| history.compare_tables(path, old, new, page))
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
        self.run(|history| history.grep(text, ignores_case, filter, go_on, take))
    }

    /// Works out a restore, undo, redo or recovery. Writes nothing.
    pub fn plan(&self, request: &Request) -> Result<Plan> {
        self.run(|history| restore::plan(history, request))
    }

    /// Saves what the plan replaces, then carries it out. Stops if any of its files has changed since it was made.
    pub fn apply(&self, plan: &Plan) -> Result<Report> {
        restore::apply(&self.history, plan)
    }

    /// For the restores that touched `project` or came from its snapshots, or for all. Waits for a running restore.
    pub fn undo_state(&self, project: Option<&AbsPath>) -> Result<UndoState> {
        restore::undo_state(&self.history, project)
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
        self.run(|history| pins::set_pinned(history, snapshot, pinned))
    }

    pub fn limits(&self) -> Result<Limits> {
        Limits::load(self.context())
    }

    /// From now on the vault is pruned to these automatically.
    pub fn set_limits(&self, limits: Limits) -> Result<()> {
        limits.save(self.context())
    }

    /// Works out what every known store would lose. Removes nothing.
    pub fn plan_prune(&self, limits: Limits) -> Result<PrunePlan> {
        self.run(|history| retention::plan(history, limits, false))
    }

    /// Removes what the plan lists, less anything that has come to be needed since.
    pub fn prune(&self, plan: &PrunePlan) -> Result<PruneReport> {
        retention::apply(&self.history, plan)
    }

    /// The vault's automatic pruning, for a program that does not [`watch`](Self::watch).
    pub fn prune_if_due(&self) -> Result<()> {
        retention::prune_if_due(&self.history)
    }

    /// The tools that delete their own snapshots, beside a limit of `days`.
    pub fn tool_retention(&self, days: u32) -> Result<Vec<ToolRetention>> {
        self.run(|history| retention::tool_retention(history, days))
    }

    /// Writes to that tool's own settings, keeping the rest of them.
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
        outside::edit(self.context(), &AbsPath::new(&path))
    }

    /// Writes a read-only copy of a version into the cache, for another program to look at.
    pub fn copy_out(&self, snapshot: &SnapshotRef, path: &AbsPath) -> Result<AbsPath> {
        self.run(|history| outside::copy_out(history, snapshot, path))
    }

    pub fn open_in_editor(&self, snapshot: &SnapshotRef, path: &AbsPath) -> Result<()> {
        outside::edit(self.context(), &self.copy_out(snapshot, path)?)
    }

    /// A side that is `None` is the disk.
    pub fn open_in_diff_tool(
        &self,
        path: &AbsPath,
        old: Option<&SnapshotRef>,
        new: Option<&SnapshotRef>,
    ) -> Result<()> {
        self.run(|history| outside::compare(history, path, [old, new]))
    }

    /// Saves a project, or some paths in it, into the vault: all of it or nothing. Waits for any other that is running.
    pub fn checkpoint(&self, request: &CheckpointRequest) -> Result<CheckpointReport> {
        capture::checkpoint(&self.history, request)
    }

    /// Takes a first checkpoint and keeps other tools' snapshots of it. From then on any [`Recorder`] records it.
    pub fn protect(&self, folder: &Path) -> Result<ProtectReport> {
        protect::protect(&self.history, folder)
    }

    pub fn unprotect(&self, folder: &Path) -> Result<AbsPath> {
        protect::unprotect(&self.history, folder)
    }

    pub fn protected(&self) -> Result<Vec<AbsPath>> {
        self.history.try_protected()
    }

    pub fn protection(&self, project: &AbsPath) -> Result<Protection> {
        protect::protection(&self.history, project)
    }

    /// Records the protected projects until the result is dropped.
    pub fn record(&self) -> Recorder {
        Recorder::start(self.history.clone())
    }

    /// What a [`Recorder`] does as snapshots appear: copies those of protected projects into the vault.
    pub fn keep(&self) -> Result<usize> {
        self.run(|history| keeping::keep(history, &|| true))
    }

    /// For each protected project, the last time in the past day that many of its files went and have not come back.
    pub fn losses(&self) -> Result<Vec<Loss>> {
        self.history.losses()
    }

    /// Those of `paths` that have a secret's name, or that the project's ignore rules match or once did.
    pub fn withheld_from_agents(&self, project: &AbsPath, paths: &[AbsPath]) -> Result<Vec<AbsPath>> {
        self.run(|history| history.withheld_from_agents(project, paths))
    }

    /// Works out installing a hook that runs `program`, or with none, removing it. Writes nothing.
    pub fn plan_hook(&self, agent: Agent, program: Option<&Path>) -> Result<HookPlan> {
        hooks::plan(self.context(), agent, program)
    }

    pub fn apply_hook(&self, plan: &HookPlan) -> Result<()> {
        hooks::apply(&self.history, plan)
    }

    /// Saves what the agent's `input` says it is about to change. `beginning` hears of each whole project first.
    pub fn run_hook(&self, agent: Agent, input: &[u8], beginning: &dyn Fn(&AbsPath)) -> Result<()> {
        hooks::run(&self.history, agent, input, beginning)
    }

    /// Takes the checkpoint that a hook had no time for, unless nothing has changed.
    pub fn catch_up(&self, project: &AbsPath) -> Result<()> {
        hooks::catch_up(&self.history, project)
    }

    /// It is among the problems for a day.
    pub fn report_hook_failure(&self, agent: &str, error: &Error) {
        hooks::record_failure(self.context(), agent, error);
    }

    /// Works out erasing a file's or a folder's contents from the vault. Erases nothing.
    pub fn plan_forget(&self, path: &AbsPath) -> Result<ForgetPlan> {
        self.run(|history| forget::plan(history, path))
    }

    /// It cannot be undone.
    pub fn forget(&self, plan: &ForgetPlan) -> Result<()> {
        forget::apply(&self.history, plan)
    }

    /// Works out erasing a snapshot's label, wherever Backtrail has it. Erases nothing.
    pub fn plan_forget_label(&self, snapshot: &SnapshotRef) -> Result<LabelPlan> {
        self.run(|history| forget::plan_label(history, snapshot))
    }

    /// It cannot be undone.
    pub fn forget_label(&self, plan: &LabelPlan) -> Result<()> {
        forget::apply_label(&self.history, plan)
    }

    pub fn vault_use(&self) -> Result<VaultUse> {
        retention::vault_use(&self.history)
    }

    /// In bytes; 0 is no cap. It takes effect at the next automatic pruning.
    pub fn set_vault_cap(&self, cap: u64) -> Result<()> {
        retention::set_cap(&self.history, cap)
    }

    /// Verifies every blob and reference in the vault.
    pub fn check(&self) -> Result<CheckReport> {
        let progress = |done, total| self.history.progress(Phase::Checking, done, Some(total), || None);
        let Some(vault) = Vault::open_existing(&self.history.vault_path)? else { return Ok(CheckReport::default()) };
        let report = vault.check(progress)?;
        if !report.problems.is_empty() {
            // A vault that cannot be written must still get its report.
            let _ = RestoreLock::acquire(&self.history.vault_path).and_then(|_lock| vault.forget_stats());
        }
        Ok(report)
    }
}
