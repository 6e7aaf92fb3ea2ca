//! Turns hints and timers into refreshes.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::ControlFlow;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use notify::event::ModifyKind;
use notify::{EventKind, RecursiveMode};

use super::folders::{Folders, Reach, WATCHES_EACH_FOLDER};
use super::{Message, Search, problem_from};
use crate::config::protected_or_none;
use crate::error::Result;
use crate::index::discover::{
    Sighting, {self},
};
use crate::index::{is_project, known_places};
use crate::model::{AbsPath, Event, Problem, ProblemKind, Store};
use crate::service::jobs::Jobs;
use crate::sources::{
    Recheck, {self},
};

/// Lets a burst of hints become one refresh.
const STORE_DELAY: Duration = Duration::from_millis(25);
const DISK_DELAY: Duration = Duration::from_millis(200);
/// For a store that is in mid-write or cannot be watched.
const LONGEST_POLL: Duration = Duration::from_secs(2);
const LOOK_AROUND_DELAY: Duration = Duration::from_secs(1);
/// A store rests for this many times as long as it took to read.
const REST_FACTOR: u32 = 4;
const REVIEW_INTERVAL: Duration = Duration::from_secs(60);

pub(super) fn run(jobs: &Jobs, hints: Sender<Message>, messages: &Receiver<Message>, searcher: &Sender<Search>) {
    let mut keeper = Keeper {
        jobs,
        folders: Folders::new(&jobs.history.context, move |hint| drop(hints.send(Message::Hint(hint)))),
        stores: HashMap::new(),
        hints: HashMap::new(),
        store_parent_dirs: HashSet::new(),
        partly_watched: HashSet::new(),
        next_look_around: None,
        rests: HashMap::new(),
        projects: BTreeSet::new(),
        unwatched: BTreeMap::new(),
        due: HashMap::new(),
        changed_projects: None,
        next_review: Instant::now(),
    };
    // A restore from the command line should show up, even if it is the first ever.
    let _ = crate::vault::VaultWriteLock::if_idle(&jobs.history.context.vault_path(), || Ok(()));
    loop {
        let (wait, waiting_since) =
            (keeper.next_deadline().saturating_duration_since(Instant::now()), jobs.history.context.now());
        match messages.recv_timeout(wait) {
            Ok(Message::Hint(Ok(hint))) if !hint.need_rescan() => keeper.take_hint(&hint),
            // Hints were lost.
            Ok(Message::Hint(_)) => keeper.start_over(),
            Ok(Message::Review) => keeper.next_review = Instant::now(),
            Ok(Message::Stop) | Err(RecvTimeoutError::Disconnected) => return,
            Err(RecvTimeoutError::Timeout) => {}
        }
        // The timers stand still while the machine sleeps, and the clock does not.
        if jobs.history.context.now().duration_since(waiting_since).unsigned_abs() > wait + REVIEW_INTERVAL {
            keeper.start_over();
            let _ = searcher.send(Search::Routine);
        }
        keeper.do_what_is_due();
    }
}

struct Keeper<'a> {
    jobs: &'a Jobs,
    folders: Folders,
    stores: HashMap<AbsPath, Store>,
    /// For each folder that stores have asked to have watched, those stores, and whether its own folders count.
    hints: HashMap<AbsPath, HashMap<AbsPath, bool>>,
    /// Folders that change when a tool makes a new store.
    store_parent_dirs: HashSet<AbsPath>,
    /// Stores with more folders than are watched. A change to a project's file is a hint for them too.
    partly_watched: HashSet<AbsPath>,
    /// When to look for new stores and projects.
    next_look_around: Option<Instant>,
    /// A store that is slow to read rests until then, however fast its tool writes.
    rests: HashMap<AbsPath, Instant>,
    projects: BTreeSet<AbsPath>,
    /// Stores and projects that have to be polled, and why.
    unwatched: BTreeMap<AbsPath, String>,
    /// When to refresh each store, and how long that wait was.
    due: HashMap<AbsPath, (Instant, Duration)>,
    changed_projects: Option<(Instant, BTreeSet<AbsPath>)>,
    next_review: Instant,
}

impl Keeper<'_> {
    fn next_deadline(&self) -> Instant {
        let disk = self.changed_projects.iter().map(|(when, _)| *when);
        self.due
            .values()
            .map(|(when, _)| *when)
            .chain(disk)
            .chain(self.next_look_around)
            .fold(self.next_review, Instant::min)
    }

    fn start_over(&mut self) {
        let projects = std::mem::take(&mut self.projects);
        self.note_disk_change(projects);
        self.next_review = Instant::now();
    }

    fn note_disk_change(&mut self, projects: BTreeSet<AbsPath>) {
        if !projects.is_empty() {
            self.changed_projects
                .get_or_insert_with(|| (Instant::now() + DISK_DELAY, BTreeSet::new()))
                .1
                .extend(projects);
        }
    }

    fn schedule(&mut self, store: Store) {
        let soon = Instant::now() + STORE_DELAY;
        let soon = (self.rests.get(&store.path).map_or(soon, |rested| soon.max(*rested)), STORE_DELAY);
        self.due.entry(store.path.clone()).and_modify(|due| *due = (due.0.min(soon.0), STORE_DELAY)).or_insert(soon);
        self.stores.entry(store.path.clone()).or_insert(store);
    }

    fn look_around_soon(&mut self) {
        self.next_look_around.get_or_insert_with(|| Instant::now() + LOOK_AROUND_DELAY);
    }

    /// The stores for which a change at `path` may mean new snapshots.
    fn stores_hinted_by(&self, path: &AbsPath) -> Vec<Store> {
        let asked = path
            .ancestors()
            .take(3)
            .enumerate()
            .filter_map(|(height, folder)| Some((height, self.hints.get(&folder)?)));
        let asked = asked
            .flat_map(|(height, stores)| stores.iter().filter(move |(_, with_children)| height < 2 || **with_children));
        let asked = asked.filter_map(|(store, _)| self.stores.get(store));
        // The user's own files change in the folders of a scattered store, and only a name tells the two apart.
        let asked = asked.filter(|store| store.trusted || store.path.overlaps(path));
        let around = path.ancestors().find_map(|part| self.stores.get(&part));
        asked
            .chain(around)
            .cloned()
            .chain(discover::store_of_file(&path.to_path(), &self.jobs.history.context))
            .collect()
    }

    fn take_hint(&mut self, hint: &notify::Event) {
        let is_of_names =
            matches!(hint.kind, EventKind::Create(_) | EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_)));
        for path in hint.paths.iter().map(|path| AbsPath::new(path)) {
            if is_of_names {
                self.folders.forget_beneath(&path);
            }
            // Merely reading a database makes and removes these, which must not lead to reading it again.
            let is_reading = path.name().ends_with("-shm") || (is_of_names && path.name().ends_with("-wal"));
            let stores = self.stores_hinted_by(&path);
            let is_in_store = stores.iter().any(|store| store.path.contains(&path));
            // A store that serves every project may have just gained one that is not watched yet.
            let may_be_news = stores.iter().any(|store| store.project.is_none())
                || path.parent().is_some_and(|folder| self.store_parent_dirs.contains(&folder));
            if !is_reading {
                stores.into_iter().for_each(|store| self.schedule(store));
                if may_be_news {
                    self.look_around_soon();
                }
            }
            if is_in_store {
                continue;
            }
            let reaches = |project: &&AbsPath| discover::reaches(project, &path, &self.jobs.history.context);
            let projects: BTreeSet<AbsPath> =
                path.ancestors().filter_map(|part| self.projects.get(&part)).filter(reaches).cloned().collect();
            if is_of_names && !path.to_path().is_dir() {
                let inside: Vec<Store> =
                    self.stores.values().filter(|store| path.contains(&store.path)).cloned().collect();
                inside.into_iter().for_each(|store| self.schedule(store));
                self.projects.retain(|project| !path.contains(project));
            } else if is_of_names && let Some(project) = projects.last() {
                match discover::store_named(&path) {
                    Some(store) => self.schedule(store),
                    None if self.is_searched(project) && !path.to_path().is_symlink() => self.adopt(project, &path),
                    None => {}
                }
            }
            self.note_disk_change(projects);
        }
    }

    /// A folder that merely had a file restored into it is not, nor is the home folder.
    fn is_searched(&self, project: &AbsPath) -> bool {
        !self.jobs.history.context.is_home_or_above(project)
            && (is_project(&self.jobs.history.context, project)
                || protected_or_none(&self.jobs.history.context).contains(project))
    }

    /// Watches `folder` and all beneath it, and picks up the stores there.
    fn adopt(&mut self, project: &AbsPath, folder: &AbsPath) {
        let (jobs, mut failure) = (self.jobs, None);
        if !WATCHES_EACH_FOLDER
            && !self.projects.iter().any(|outer| outer != folder && outer.contains(folder) && self.is_searched(outer))
        {
            failure = self.folders.watch(folder, RecursiveMode::Recursive).err();
        }
        discover::search(folder, &jobs.history.context, |sighting| {
            match sighting {
                Sighting::Folder(folder) if WATCHES_EACH_FOLDER && failure.is_none() => {
                    let folder = AbsPath::new(folder);
                    failure = self.folders.watch_in_project(&folder).err();
                    // The walk may have listed this folder just before its watch began.
                    discover::stores_in(&folder).into_iter().for_each(|store| self.schedule(store));
                }
                Sighting::Store(store) => self.schedule(store),
                _ => {}
            }
            ControlFlow::Continue(())
        });
        self.unwatched.extend(failure.map(|reason| (project.clone(), reason)));
    }

    fn do_what_is_due(&mut self) {
        let now = Instant::now();
        if let Some((_, projects)) = self.changed_projects.take_if(|(when, _)| *when <= now) {
            let partly_watched = self.partly_watched.iter().filter_map(|path| self.stores.get(path)).cloned();
            Vec::from_iter(partly_watched).into_iter().for_each(|store| self.schedule(store));
            self.jobs.history.events.announce(Event::DiskChanged { projects: projects.into_iter().collect() });
        }
        let is_review = self.next_review <= now;
        let due: Vec<(AbsPath, Duration)> =
            self.due.extract_if(|_, (when, _)| *when <= now).map(|(path, (_, waited))| (path, waited)).collect();
        let looks_around = self.next_look_around.take_if(|when| *when <= now).is_some();
        if due.is_empty() && !is_review && !looks_around {
            return;
        }
        let jobs = self.jobs;
        let outcome = jobs.indexer.retry_after_rebuild(|| {
            if is_review || looks_around {
                self.review(is_review)?;
            }
            due.iter().try_for_each(|(path, waited)| self.refresh(path, *waited))
        });
        let unwatched = self.unwatched.iter().map(|(path, reason)| {
            let pace =
                if self.stores.contains_key(path) { "every two seconds" } else { "for new stores once a minute" };
            Problem::new(
                ProblemKind::Unwatched,
                path,
                format!("This folder is not fully watched, as {reason}. It is checked {pace}."),
            )
        });
        let failure = outcome.err().map(|error| problem_from(jobs, &error));
        jobs.problems.set("watch", unwatched.chain(failure).collect());
    }

    /// Takes up the stores and projects that are new. If it `is_full`, it looks at all the others again too.
    fn review(&mut self, is_full: bool) -> Result<()> {
        let stores = self.jobs.indexer.known_stores()?;
        let listed = self.jobs.history.index.projects()?.into_iter().map(|project| project.path);
        let projects: BTreeSet<AbsPath> =
            listed.chain(stores.iter().filter_map(|store| store.project.clone())).collect();

        // What has left the index, as when its root was removed, must not be brought back by a hint.
        let known: HashSet<&AbsPath> = stores.iter().map(|store| &store.path).collect();
        self.stores.retain(|path, _| known.contains(path) || self.due.contains_key(path));
        if is_full {
            self.next_review = Instant::now() + REVIEW_INTERVAL;
            self.projects.retain(|project| projects.contains(project) && !self.unwatched.contains_key(project));
            self.unwatched.clear();
        }
        self.store_parent_dirs = known_places(&self.jobs.history.context).1.store_parent_dirs.into_iter().collect();
        // One that is not watched is still looked at once a minute.
        self.store_parent_dirs.iter().for_each(|folder| _ = self.folders.watch(folder, RecursiveMode::NonRecursive));
        for store in stores {
            if self.stores.insert(store.path.clone(), store.clone()).is_none() || is_full {
                self.watch_store(&store);
                self.schedule(store);
            }
        }
        for project in projects.into_iter().filter(|project| project.to_path().is_dir()) {
            if !self.projects.insert(project.clone()) {
                continue;
            }
            if self.is_searched(&project) {
                self.adopt(&project, &project);
            } else if let Err(reason) = self.folders.watch(&project, RecursiveMode::NonRecursive) {
                self.unwatched.insert(project, reason);
            }
        }
        Ok(())
    }

    /// Returns whether the store needs another look: its watch is new, or it cannot have one.
    fn watch_store(&mut self, store: &Store) -> bool {
        let Some(source) = sources::by_kind(store.kind) else { return false };
        let mut needs_another_look = false;
        for mut watched in source.watched(store, &self.jobs.history.context) {
            // A store that settings name may not exist yet; its folder will tell when it does.
            if watched.folder == store.path && !store.path.to_path().is_dir() {
                let Some(parent) = store.path.parent().filter(|_| store.trusted) else { continue };
                needs_another_look |= self.folders.watch(&parent, RecursiveMode::NonRecursive) == Ok(true);
                watched.with_children = false;
            }
            self.hints.entry(watched.folder.clone()).or_default().insert(store.path.clone(), watched.with_children);
            match self.folders.watch_for_store(&watched) {
                Ok(Reach { is_new, is_partial }) => {
                    needs_another_look |= is_new;
                    self.partly_watched.extend(is_partial.then(|| store.path.clone()));
                }
                Err(reason) => {
                    self.unwatched.insert(store.path.clone(), reason);
                    needs_another_look = true;
                }
            }
        }
        needs_another_look
    }

    fn refresh(&mut self, path: &AbsPath, waited: Duration) -> Result<()> {
        let Some(store) = self.stores.get(path).cloned() else { return Ok(()) };
        let (started, needs_another_look) = (Instant::now(), self.watch_store(&store));
        let is_unsettled = self.jobs.indexer.refresh_store(&store, Recheck::None)?;
        let rest = (started.elapsed() * REST_FACTOR).min(LONGEST_POLL);
        self.rests.insert(store.path.clone(), Instant::now() + rest);
        if is_unsettled || needs_another_look {
            let wait = (waited * 2).clamp(rest, LONGEST_POLL);
            self.due.entry(store.path).or_insert((Instant::now() + wait, wait));
        }
        Ok(())
    }
}
