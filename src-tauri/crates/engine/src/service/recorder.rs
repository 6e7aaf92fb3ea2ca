//! The job that takes a checkpoint of each protected project once a change has settled, whoever made the change.
//! It needs the lease. Hints only say when to look: each checkpoint walks the project itself.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use notify::RecursiveMode;

use super::job::Job;
use super::pace::Pace;
use super::shared::{Hint, Shared, Tick, ToFollower, ToRecorder};
use super::status::JobName;
use super::watcher::{Purpose, WATCHES_EACH_FOLDER, WatchError};
use crate::disk;
use crate::error::Result;
use crate::history::{SaveFilter, WriteGuard};
use crate::model::{AbsPath, Problem, ProblemKind, RelPath};
use crate::save::{self, CheckpointOptions, CheckpointRequest, Scan};

/// A project that cannot be watched is polled, at ten times the length of its last checkpoint within these bounds.
const SHORTEST_POLL: Duration = Duration::from_secs(2);
const LONGEST_POLL: Duration = Duration::from_secs(60);
/// A checkpoint this often catches any change that no event reported.
const RESCAN: Duration = Duration::from_secs(5 * 60);
const RETRY: Duration = Duration::from_secs(15);

pub(super) struct Recorder {
    shared: Arc<Shared>,
    guard: WriteGuard,
    /// Empty while another service holds the lease.
    projects: BTreeMap<AbsPath, RecordedProject>,
}

struct RecordedProject {
    pace: Pace,
    /// When to take a checkpoint even if no hint comes.
    next_rescan: Instant,
    /// The paths that the last checkpoint left out. A change to one of them needs no checkpoint.
    left_out: HashSet<AbsPath>,
    /// The other protected projects that its last checkpoint went through.
    nested: Vec<AbsPath>,
    exists: bool,
    problem: Option<Problem>,
}

impl RecordedProject {
    /// It is due at once, to catch up with what changed while nothing recorded it.
    fn new() -> Self {
        Self {
            pace: Pace::default(),
            next_rescan: Instant::now(),
            left_out: HashSet::new(),
            nested: Vec::new(),
            exists: true,
            problem: None,
        }
    }

    fn due(&self) -> Instant {
        self.pace
            .due()
            .map_or(self.next_rescan, |due| due.min(self.next_rescan))
    }
}

impl Job for Recorder {
    type Message = ToRecorder;

    const NAME: JobName = JobName::Recorder;
    const PURPOSE: &'static str = "records protected projects";
    // Each step goes through every changed path to find what is due, so a flood of hints is taken in large batches.
    const BATCH_DELAY: Duration = Duration::from_millis(20);
    const BATCH_SIZE: usize = 100_000;

    fn start(shared: Arc<Shared>) -> Self {
        Self {
            guard: WriteGuard::load_or_default(&shared.parts.history),
            shared,
            projects: BTreeMap::new(),
        }
    }

    fn step(&mut self, messages: Vec<ToRecorder>) -> Option<Instant> {
        for message in messages {
            match message {
                ToRecorder::Hint(hint) => self.take_hint(&hint),
                ToRecorder::Tick(tick) => self.take_tick(&tick),
            }
        }
        self.save_due_projects();
        let problems = self
            .projects
            .values()
            .filter_map(|project| project.problem.clone());
        self.shared
            .parts
            .status
            .set_problems(Self::NAME, "projects", problems.collect());
        self.projects.values().map(RecordedProject::due).min()
    }
}

impl Recorder {
    fn take_tick(&mut self, tick: &Tick) {
        let wanted: &[AbsPath] = if tick.holds_lease {
            &tick.protected
        } else {
            &[]
        };
        let count = self.projects.len();
        self.projects.retain(|path, _| wanted.contains(path));
        if self.projects.len() < count {
            // One protected project may lie inside another.
            let is_unwanted =
                |folder: &AbsPath| !wanted.iter().any(|project| project.contains(folder));
            self.shared.watcher.release(Purpose::Recording, is_unwanted);
        }
        for path in wanted {
            let project = self
                .projects
                .entry(path.clone())
                .or_insert_with(RecordedProject::new);
            // No event says that a missing folder is back, or that a folder above it has moved.
            if project.exists != path.to_path().is_dir() {
                project.exists = !project.exists;
                project.pace.note_change(path.clone(), Instant::now());
                self.shared.watcher.forget_beneath(path);
                self.shared.follower.send(ToFollower::Hint(Hint::Missed));
            }
        }
    }

    fn take_hint(&mut self, hint: &Hint) {
        let now = Instant::now();
        for (root, project) in &mut self.projects {
            match hint {
                Hint::Missed => project.pace.note_change(root.clone(), now),
                Hint::Changed { path, .. } if root.contains(path) => {
                    let is_left_out = |part: AbsPath| {
                        project.left_out.contains(&part)
                            || SaveFilter::new(&self.guard).excludes_name(&part)
                    };
                    if !path
                        .ancestors()
                        .take_while(|part| part != root)
                        .any(is_left_out)
                    {
                        project.pace.note_change(path.clone(), now);
                    }
                }
                Hint::Changed { .. } => {}
            }
        }
    }

    /// Whether a protected project around this one saves all that this one would.
    fn is_covered(&self, path: &AbsPath) -> bool {
        let own = &self.projects[path].left_out;
        self.projects.values().any(|outer| {
            let mut left_out = outer.left_out.iter().filter(|left| path.contains(left));
            outer.nested.contains(path) && left_out.all(|left| own.contains(left))
        })
    }

    fn save_due_projects(&mut self) {
        let now = Instant::now();
        let all = Vec::from_iter(self.projects.keys().cloned());
        for path in &all {
            if self.projects[path].due() > now || self.shared.is_stopping() {
                continue;
            }
            let is_covered = self.is_covered(path);
            let Some(project) = self.projects.get_mut(path) else {
                continue;
            };
            if is_covered {
                project.pace = Pace::default();
                project.next_rescan = now + RESCAN;
                project.problem = None;
                continue;
            }
            if let Err(error) = save_project(&self.shared, path, project, &all) {
                let message = format!("It is not being recorded. {}", error.message);
                project.problem = Some(Problem::new(ProblemKind::Unreadable, path, message));
                project.pace = Pace::default();
                project.next_rescan = Instant::now() + RETRY;
            }
            // The project may have gained a store.
            self.guard = WriteGuard::load_or_default(&self.shared.parts.history);
        }
    }
}

fn save_project(
    shared: &Shared,
    path: &AbsPath,
    project: &mut RecordedProject,
    all: &[AbsPath],
) -> Result<()> {
    project.nested.clear();
    let started = Instant::now();
    let deferred = project.pace.deferred(started);
    project.next_rescan = started + RESCAN;
    project.problem = None;
    project.exists = path.to_path().is_dir();
    if !project.exists {
        project
            .pace
            .note_checkpoint(&deferred, |_| None, Instant::now());
        return Ok(());
    }
    let request = CheckpointRequest::new(path.clone());
    let taken = save::take(
        &shared.parts.history,
        &request,
        &CheckpointOptions::recorder(&deferred),
    )?;
    let scan = &taken.scan;
    let nested = all
        .iter()
        .filter(|other| *other != path && scan.folders.contains(*other));
    project.nested = nested.cloned().collect();
    project.pace.note_checkpoint(
        &deferred,
        |path| scan.files.get(path).map(|stat| stat.size),
        Instant::now(),
    );
    let left_out = scan
        .left_out
        .iter()
        .filter_map(|name| RelPath::from_stored(name.trim_end_matches('/')));
    project.left_out = left_out
        .map(|name| path.join(&name))
        .filter(|path| !scan.folders.contains(path))
        .collect();

    // This must follow `note_checkpoint`, which would otherwise count the change noted here as saved.
    match watch_project(shared, path, scan) {
        // Something may have been written between the walk and the new watch.
        Ok(true) => project.pace.note_change(path.clone(), Instant::now()),
        Ok(false) => {}
        Err(reason) => {
            project.next_rescan =
                Instant::now() + (started.elapsed() * 10).clamp(SHORTEST_POLL, LONGEST_POLL);
            let message = format!(
                "It is not fully watched, as {reason}. It is polled for changes instead, which notices them a little later."
            );
            project.problem = Some(Problem::new(ProblemKind::Unwatched, path, message));
        }
    }
    if shared.watcher.take_displaced() {
        shared.follower.send(ToFollower::Hint(Hint::Missed));
    }
    if taken.snapshot.is_some() {
        let indexer = &shared.parts.indexer;
        indexer.retry_after_rebuild(|| indexer.refresh_vault())?;
    }
    Ok(())
}

/// Returns whether any of the watches is new.
fn watch_project(shared: &Shared, path: &AbsPath, scan: &Scan) -> Result<bool, WatchError> {
    if !WATCHES_EACH_FOLDER {
        return shared
            .watcher
            .watch(path, RecursiveMode::Recursive, Purpose::Recording);
    }
    let mut is_new = false;
    for folder in &scan.folders {
        is_new |= shared
            .watcher
            .watch(folder, RecursiveMode::NonRecursive, Purpose::Recording)?;
    }
    if disk::is_shared_with_host(path) {
        return Err(WatchError::SharedWithHost);
    }
    Ok(is_new)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Context, Engine};

    #[test]
    fn a_project_inside_another_is_recorded_once_unless_the_outer_leaves_it_out() {
        let home = tempfile::tempdir().unwrap();
        let engine = Engine::open(Context::within(home.path()), |_| {});
        let projects = ["p", "p/inner", "p/node_modules/mine"]
            .map(|name| AbsPath::new(&engine.context().home().join(name)));
        for project in &projects {
            std::fs::create_dir_all(project.to_path()).unwrap();
            std::fs::write(project.child("a.txt").to_path(), "a").unwrap();
        }
        let mut recorder = Recorder::start(Shared::new(engine.service_parts()).0);
        recorder.step(vec![ToRecorder::Tick(Tick {
            protected: Arc::new(projects.clone()),
            holds_lease: true,
            vault: Default::default(),
        })]);
        let snapshots = engine.snapshots(&Default::default(), 0, None).unwrap();
        let mut saved = Vec::from_iter(snapshots.iter().map(|snapshot| &snapshot.project));
        saved.sort();
        assert_eq!(saved, [&projects[0], &projects[2]]);
    }

    /// No other job runs, so the recorder gets no hint of the write, just as if it had come before the watch began.
    #[test]
    fn a_write_between_the_first_walk_and_the_first_watch_is_recorded() {
        let home = tempfile::tempdir().unwrap();
        let engine = Engine::open(Context::within(home.path()), |_| {});
        let project = AbsPath::new(&engine.context().home().join("p"));
        std::fs::create_dir(project.to_path()).unwrap();
        std::fs::write(project.child("early.txt").to_path(), "early").unwrap();
        let mut recorder = Recorder::start(Shared::new(engine.service_parts()).0);
        let tick = Tick {
            protected: Arc::new([project.clone()]),
            holds_lease: true,
            vault: Default::default(),
        };
        let second_look = recorder.step(vec![ToRecorder::Tick(tick)]).unwrap();
        assert_eq!(engine.protection(&project).unwrap().files, 1);

        std::fs::write(project.child("late.txt").to_path(), "late").unwrap();
        let wait = second_look.saturating_duration_since(Instant::now());
        assert!(
            wait < SHORTEST_POLL,
            "the second look is not left to the rescan"
        );
        std::thread::sleep(wait);
        recorder.step(Vec::new());
        assert_eq!(engine.protection(&project).unwrap().files, 2);
    }
}
