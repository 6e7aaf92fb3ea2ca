//! The recorder: a checkpoint of each protected project after every settled change, whoever made it. Events from the
//! system only say when to look; each checkpoint walks the project itself.

mod pace;

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{
    Receiver, {self},
};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use notify::event::ModifyKind;
use notify::{EventKind, RecursiveMode};

use crate::agents;
use crate::config::protected_projects;
use crate::error::Result;
use crate::history::{WriteGuard, loss_in};
use crate::model::{AbsPath, Event, Problem, ProblemKind, RelPath};
use crate::save::{
    CheckpointRequest, Occasion, Scan, {self},
};
use crate::service::jobs::Jobs;
use crate::service::watch::{Folders, WATCHES_EACH_FOLDER};
use crate::vault::RecorderLock;
use pace::Pace;

/// How often the settings, the other stores and the projects' own folders are looked at.
const TICK: Duration = Duration::from_secs(1);
const SHORTEST_POLL: Duration = Duration::from_secs(2);
/// Catches whatever the events missed.
const RESCAN: Duration = Duration::from_secs(5 * 60);
const RETRY: Duration = Duration::from_secs(15);

type Hint = notify::Result<notify::Event>;

/// Records for as long as it lives. It keeps other stores' snapshots only while a [`Watch`](crate::Watch) lives too.
pub struct Recorder {
    is_stopped: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Recorder {
    pub(crate) fn start(jobs: Jobs) -> Self {
        let is_stopped = Arc::new(AtomicBool::new(false));
        let stop = is_stopped.clone();
        Self { is_stopped, thread: Some(std::thread::spawn(move || run(&jobs, &|| !stop.load(Ordering::SeqCst)))) }
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.is_stopped.store(true, Ordering::SeqCst);
        // A panic there has been printed already.
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

struct Project {
    pace: Pace,
    /// When to look, even with no hint.
    next_look: Instant,
    /// What the last checkpoint passed over, whose changes are no news.
    left_out: HashSet<AbsPath>,
    is_there: bool,
    problem: Option<Problem>,
    /// The checkpoint from before the last loss that was announced.
    last_loss: Option<String>,
}

impl Project {
    fn due(&self) -> Instant {
        self.pace.due().map_or(self.next_look, |due| due.min(self.next_look))
    }
}

struct Recording<'a> {
    jobs: &'a Jobs,
    folders: Folders,
    guard: WriteGuard,
    projects: BTreeMap<AbsPath, Project>,
}

fn run(jobs: &Jobs, go_on: &dyn Fn() -> bool) {
    let (sender, hints): (_, Receiver<Hint>) = mpsc::channel();
    let folders = Folders::new(&jobs.history.context, move |hint| drop(sender.send(hint)));
    let mut recording =
        Recording { jobs, folders, guard: WriteGuard::load_or_default(&jobs.history), projects: BTreeMap::new() };
    let (mut lock, mut kept_at, mut failures) = (None, None, agents::failures_stamp(&jobs.history.context));
    let (mut next_tick, mut last_tick) = (Instant::now(), jobs.history.context.now());
    while go_on() {
        let due = recording.projects.values().map(Project::due);
        let wait = due.fold(next_tick, Instant::min).saturating_duration_since(Instant::now());
        match hints.recv_timeout(wait) {
            Ok(first) => {
                // A flood is taken in gulps, since finding what is due looks at every changed path.
                std::thread::sleep(wait.min(Duration::from_millis(20)));
                [first].into_iter().chain(hints.try_iter().take(100_000)).for_each(|hint| recording.take_hint(hint));
            }
            // With no watcher at all there is nobody to wait for.
            Err(mpsc::RecvTimeoutError::Disconnected) => std::thread::sleep(wait),
            Err(mpsc::RecvTimeoutError::Timeout) => {}
        }
        if Instant::now() >= next_tick {
            // The timers stand still while the machine sleeps, and the clock does not.
            let has_slept = jobs.history.context.now().duration_since(last_tick).unsigned_abs() > RESCAN;
            (next_tick, last_tick) = (Instant::now() + TICK, jobs.history.context.now());
            recording.follow_settings(has_slept);
            if lock.is_none() && !recording.projects.is_empty() {
                lock = RecorderLock::hold(&jobs.history.context.vault_path()).ok();
            }
            let now = agents::failures_stamp(&jobs.history.context);
            if std::mem::replace(&mut failures, now) != now {
                jobs.history.events.announce(Event::HistoryChanged);
            }
        }
        recording.save_what_is_due();

        let state = Some((jobs.indexer.foreign_changes(), recording.projects.len()));
        if kept_at != state && !recording.projects.is_empty() {
            // A long copying gives way to the projects' own changes, and goes on afterwards.
            let started = Instant::now();
            let has_time = || go_on() && started.elapsed() < TICK;
            let kept = jobs.import(&has_time);
            kept_at = state.filter(|_| has_time() || !matches!(kept, Ok(1..)));
            let failure = kept
                .err()
                .map(|error| Problem::new(ProblemKind::Unreadable, &jobs.history.context.vault_path(), error.message));
            jobs.problems.set("keeping", Vec::from_iter(failure));
        }
    }
}

impl Recording<'_> {
    fn follow_settings(&mut self, has_slept: bool) {
        // Settings that cannot be read just now must not stop the recording.
        if let Ok(protected) = protected_projects(&self.jobs.history.context) {
            for (path, _) in self.projects.extract_if(.., |path, _| !protected.contains(path)) {
                self.folders.forget_beneath(&path);
            }
            for path in protected {
                self.projects.entry(path).or_insert_with(|| Project {
                    pace: Pace::default(),
                    next_look: Instant::now(),
                    left_out: HashSet::new(),
                    is_there: true,
                    problem: None,
                    last_loss: None,
                });
            }
        }
        for (path, project) in &mut self.projects {
            if has_slept || project.is_there != path.to_path().is_dir() {
                project.is_there = path.to_path().is_dir();
                project.pace.hear_of(path.clone(), Instant::now());
                self.folders.forget_beneath(path);
            }
        }
    }

    fn take_hint(&mut self, hint: Hint) {
        let now = Instant::now();
        let Some(hint) = hint.ok().filter(|hint| !hint.need_rescan()) else {
            return self.projects.iter_mut().for_each(|(path, project)| project.pace.hear_of(path.clone(), now));
        };
        let is_of_names =
            matches!(hint.kind, EventKind::Create(_) | EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_)));
        for path in hint.paths.iter().map(|path| AbsPath::new(path)) {
            if is_of_names {
                self.folders.forget_beneath(&path);
            }
            for (top, project) in self.projects.iter_mut().filter(|(top, _)| top.contains(&path)) {
                let mut way = path.ancestors().take_while(|part| part != top);
                if !way.any(|part| project.left_out.contains(&part) || self.guard.refusal_of_name(&part).is_some()) {
                    project.pace.hear_of(path.clone(), now);
                }
            }
        }
    }

    fn save_what_is_due(&mut self) {
        let (jobs, now) = (self.jobs, Instant::now());
        let is_due = |project: &Project| project.due() <= now;
        let due: Vec<AbsPath> =
            self.projects.iter().filter(|(_, project)| is_due(project)).map(|(path, _)| path.clone()).collect();
        for path in &due {
            let Some(mut project) = self.projects.remove(path) else { continue };
            if let Err(error) = self.save(path, &mut project) {
                project.problem = Some(Problem::new(
                    ProblemKind::Unreadable,
                    path,
                    format!("It is not being recorded. {}", error.message),
                ));
                (project.pace, project.next_look) = (Pace::default(), Instant::now() + RETRY);
            }
            self.projects.insert(path.clone(), project);
        }
        jobs.problems.set("record", self.projects.values().filter_map(|project| project.problem.clone()).collect());
        if !due.is_empty() {
            jobs.prune_if_due();
        }
    }

    fn save(&mut self, path: &AbsPath, project: &mut Project) -> Result<()> {
        let (jobs, started) = (self.jobs, Instant::now());
        let (resting, mut scan, mut is_news) = (project.pace.resting(started), Scan::default(), true);
        (project.next_look, project.problem) = (started + RESCAN, None);
        // With no folder nothing is watched, so only the tick can see it come back.
        project.is_there = path.to_path().is_dir();
        if project.is_there {
            let taken = save::take(
                &jobs.history,
                &CheckpointRequest::new(path.clone()),
                &Occasion::Recorder { resting: &resting },
            )?;
            (scan, is_news) = (taken.scan, taken.snapshot.is_some());
        }
        project.pace.saved_all_but(&resting, |path| scan.files.get(path).map(|stat| stat.size), Instant::now());
        // Only now, or the second look that a new watch asks for would count as done.
        if project.is_there {
            self.watch(path, project, &scan, started.elapsed());
        }
        if is_news {
            jobs.indexer.retry_after_rebuild(|| jobs.indexer.refresh_vault())?;
        }
        // A hook may have been the one to take the checkpoint that shows it.
        let loss = loss_in(&jobs.history, path)?
            .filter(|loss| jobs.history.context.now().duration_since(loss.time).unsigned_abs() < RESCAN);
        if let Some(loss) = loss.filter(|loss| project.last_loss.as_ref() != Some(&loss.snapshot)) {
            project.last_loss = Some(loss.snapshot.clone());
            jobs.history.events.announce(Event::FilesLost {
                project: loss.project,
                files: loss.files,
                snapshot: loss.snapshot,
            });
        }
        Ok(())
    }

    fn watch(&mut self, path: &AbsPath, project: &mut Project, scan: &Scan, took: Duration) {
        self.guard = WriteGuard::load_or_default(&self.jobs.history);
        let left_out =
            scan.left_out.iter().filter_map(|name| Some(path.join(&RelPath::from_stored(name.trim_end_matches('/'))?)));
        project.left_out = left_out.filter(|path| !scan.folders.contains(path)).collect();
        let watched = match WATCHES_EACH_FOLDER {
            true => scan
                .folders
                .iter()
                .try_fold(false, |is_new, folder| Ok(self.folders.watch_in_project(folder)? | is_new)),
            false => self.folders.watch(path, RecursiveMode::Recursive),
        };
        match watched {
            // Something may have been written there between the walk and the watch.
            Ok(true) => project.pace.hear_of(path.clone(), Instant::now()),
            Ok(false) => {}
            Err(reason) => {
                let interval = SHORTEST_POLL.max(took * 10).min(RETRY * 4);
                project.next_look = Instant::now() + interval;
                let message = format!(
                    "It is not fully watched, as {reason}. It is polled for changes instead, which notices them a little later."
                );
                project.problem = Some(Problem::new(ProblemKind::Unwatched, path, message));
            }
        }
    }
}
