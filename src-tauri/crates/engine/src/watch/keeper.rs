//! Turns hints and timers into refreshes.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::ControlFlow;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use notify::event::ModifyKind;
use notify::{EventKind, RecursiveMode};

use super::folders::{Folders, WATCHES_EACH_FOLDER};
use super::{Message, Search, problem_from};
use crate::discover::{self, Sighting};
use crate::error::Result;
use crate::history::History;
use crate::model::{AbsPath, Event, Problem, ProblemKind, Store};
use crate::sources::Recheck;

/// Lets a burst of hints become one refresh.
const STORE_DELAY: Duration = Duration::from_millis(25);
const DISK_DELAY: Duration = Duration::from_millis(200);
/// For a store that is in mid-write or cannot be watched.
const LONGEST_POLL: Duration = Duration::from_secs(2);
const REVIEW_INTERVAL: Duration = Duration::from_secs(60);

pub(super) fn run(history: &History, hints: Sender<Message>, messages: &Receiver<Message>, searcher: &Sender<Search>) {
    let mut keeper = Keeper {
        history,
        folders: Folders::new(hints),
        stores: HashMap::new(),
        projects: BTreeSet::new(),
        unwatched: BTreeMap::new(),
        due: HashMap::new(),
        changed_projects: None,
        next_review: Instant::now(),
    };
    // A restore from the command line should show up, even if it is the first ever.
    let _ = crate::vault::RestoreLock::if_idle(&history.vault_path, || Ok(()));
    loop {
        let (wait, waiting_since) =
            (keeper.next_deadline().saturating_duration_since(Instant::now()), history.context.now());
        match messages.recv_timeout(wait) {
            Ok(Message::Hint(Ok(hint))) if !hint.need_rescan() => keeper.take_hint(&hint),
            // Hints were lost.
            Ok(Message::Hint(_)) => keeper.start_over(),
            Ok(Message::Review) => keeper.next_review = Instant::now(),
            Ok(Message::Stop) | Err(RecvTimeoutError::Disconnected) => return,
            Err(RecvTimeoutError::Timeout) => {}
        }
        // The timers stand still while the machine sleeps, and the clock does not.
        if history.context.now().duration_since(waiting_since).unsigned_abs() > wait + REVIEW_INTERVAL {
            keeper.start_over();
            let _ = searcher.send(Search::Routine);
        }
        keeper.do_what_is_due();
    }
}

struct Keeper<'a> {
    history: &'a History,
    folders: Folders,
    stores: HashMap<AbsPath, Store>,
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
        self.due.values().map(|(when, _)| *when).chain(disk).fold(self.next_review, Instant::min)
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
        let soon = (Instant::now() + STORE_DELAY, STORE_DELAY);
        self.due.entry(store.path.clone()).and_modify(|due| *due = (due.0.min(soon.0), STORE_DELAY)).or_insert(soon);
        self.stores.entry(store.path.clone()).or_insert(store);
    }

    fn take_hint(&mut self, hint: &notify::Event) {
        let is_of_names =
            matches!(hint.kind, EventKind::Create(_) | EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_)));
        for path in hint.paths.iter().map(|path| AbsPath::new(path)) {
            if is_of_names {
                self.folders.forget_beneath(&path);
            }
            if let Some(store) = path.ancestors().find_map(|part| self.stores.get(&part)).cloned() {
                // Merely reading a database makes and removes these, which must not lead to reading it again.
                let is_reading = path.name().ends_with("-shm") || (is_of_names && path.name().ends_with("-wal"));
                if !is_reading {
                    // A store that serves every project may have just gained one that is not watched yet.
                    if store.project.is_none() {
                        self.next_review = self.next_review.min(Instant::now() + LONGEST_POLL);
                    }
                    self.schedule(store);
                }
                continue;
            }
            let reaches = |project: &&AbsPath| discover::reaches(project, &path, &self.history.context);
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
        !self.history.is_vast(project) && self.history.is_project(project)
    }

    /// Watches `folder` and all beneath it, and picks up the stores there.
    fn adopt(&mut self, project: &AbsPath, folder: &AbsPath) {
        let (history, mut failure) = (self.history, None);
        if !WATCHES_EACH_FOLDER
            && !self.projects.iter().any(|outer| outer != folder && outer.contains(folder) && self.is_searched(outer))
        {
            failure = self.folders.watch(folder, RecursiveMode::Recursive).err();
        }
        discover::search(folder, &history.context, |sighting| {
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
            self.history.announce(Event::DiskChanged { projects: projects.into_iter().collect() });
        }
        let is_review = self.next_review <= now;
        let due: Vec<(AbsPath, Duration)> =
            self.due.extract_if(|_, (when, _)| *when <= now).map(|(path, (_, waited))| (path, waited)).collect();
        if due.is_empty() && !is_review {
            return;
        }
        let history = self.history;
        let outcome = history.healing(|| {
            if is_review {
                self.review()?;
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
        let failure = outcome.err().map(|error| problem_from(history, &error));
        history.set_passing_problems("watch", unwatched.chain(failure).collect());
    }

    fn review(&mut self) -> Result<()> {
        self.next_review = Instant::now() + REVIEW_INTERVAL;
        let stores = self.history.known_stores()?;
        let listed = self.history.index.projects()?.into_iter().map(|project| project.path);
        let projects: BTreeSet<AbsPath> =
            listed.chain(stores.iter().filter_map(|store| store.project.clone())).collect();

        // What has left the index, as when its root was removed, must not be brought back by a hint.
        let known: HashSet<&AbsPath> = stores.iter().map(|store| &store.path).collect();
        self.stores.retain(|path, _| known.contains(path) || self.due.contains_key(path));
        self.projects.retain(|project| projects.contains(project) && !self.unwatched.contains_key(project));
        self.unwatched.clear();
        for store in stores {
            self.watch_store(&store);
            self.schedule(store);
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
        // A store that settings name may not exist yet; its folder will tell when it does.
        let folder = if store.path.to_path().is_dir() {
            Some(store.path.clone())
        } else {
            store.path.parent().filter(|_| store.trusted)
        };
        match folder.map_or(Ok(false), |folder| self.folders.watch(&folder, RecursiveMode::NonRecursive)) {
            Ok(is_new) => is_new,
            Err(reason) => {
                self.unwatched.insert(store.path.clone(), reason);
                true
            }
        }
    }

    fn refresh(&mut self, path: &AbsPath, waited: Duration) -> Result<()> {
        let Some(store) = self.stores.get(path).cloned() else { return Ok(()) };
        let needs_another_look = self.watch_store(&store);
        if self.history.refresh_store(&store, Recheck::None)? || needs_another_look {
            let wait = (waited * 2).min(LONGEST_POLL);
            self.due.entry(store.path).or_insert((Instant::now() + wait, wait));
        }
        Ok(())
    }
}
