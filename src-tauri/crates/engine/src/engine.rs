use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use crate::context::Context;
use crate::disk;
use crate::error::Result;
use crate::history::{
    Activity, Comparison, Day, Detail, FileDiff, FilePatch, History, Overview, PatchStyle, Root, Version,
};
use crate::index::Filter;
use crate::model::{AbsPath, Event, Phase, Problem, Snapshot, SnapshotRef};
use crate::restore::{self, LoggedRestore, Plan, Report, Request, UndoState};
use crate::settings::Settings;
use crate::sources::Recheck;
use crate::vault::{CheckReport, Vault};
use crate::watch::Watch;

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

    /// Searches every root, and reads every snapshot's record again.
    pub fn scan(&self) -> Result<()> {
        self.run(|history| history.index.verify().and_then(|()| history.scan(Recheck::All, &|| true)))
    }

    /// Brings up to date the stores in and above `folder` and in the tools' usual places; with `everywhere`, every
    /// other known store too.
    pub fn refresh(&self, folder: &AbsPath, everywhere: bool) -> Result<()> {
        self.run(|history| history.refresh_around(folder, everywhere))
    }

    /// Searches the roots, then keeps the index fresh until the result is dropped.
    pub fn watch(&self) -> Watch {
        Watch::start(self.history.clone())
    }

    /// The project that holds `folder`; outside any project, that folder itself.
    pub fn project_at(&self, folder: &Path) -> AbsPath {
        let folder = disk::real_path(folder);
        self.history.project_of(&folder).unwrap_or(folder)
    }

    /// The identity of a path that a user typed, with the stores above it brought up to date. It need not exist.
    pub fn identify(&self, path: &Path) -> Result<AbsPath> {
        self.run(|history| history.identify(path))
    }

    pub fn overview(&self) -> Result<Overview> {
        self.run(History::overview)
    }

    /// What was skipped, unreadable or unwatched: anywhere, or where there could be history for this path.
    pub fn problems(&self, around: Option<&AbsPath>) -> Result<Vec<Problem>> {
        self.run(|history| history.problems(around))
    }

    /// Newest first.
    pub fn snapshots(&self, filter: &Filter, offset: usize, limit: Option<usize>) -> Result<Vec<Snapshot>> {
        self.run(|history| {
            Ok(history.index.page(filter, offset, limit)?.into_iter().map(|indexed| indexed.snapshot).collect())
        })
    }

    /// Newest first.
    pub fn days(&self, filter: &Filter) -> Result<Vec<Day>> {
        self.run(|history| history.days(filter))
    }

    pub fn activity(&self, filter: &Filter) -> Result<Activity> {
        self.run(|history| history.activity(filter))
    }

    /// A file's distinct versions from every store, newest first.
    pub fn versions(&self, path: &AbsPath) -> Result<Vec<Version>> {
        self.run(|history| history.versions(path))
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

    /// The restores that stopped part way, newest first. Empty while one is running.
    pub fn interrupted(&self) -> Result<Vec<LoggedRestore>> {
        restore::interrupted(&self.history)
    }

    /// Verifies every blob and reference in the vault.
    pub fn check(&self) -> Result<CheckReport> {
        let progress = |done, total| self.history.progress(Phase::Checking, done, Some(total), || None);
        Vault::open_existing(&self.history.vault_path)?
            .map_or_else(|| Ok(CheckReport::default()), |vault| vault.check(progress))
    }
}
