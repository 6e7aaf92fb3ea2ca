//! The job that keeps the index in step with the stores, and tells the window when a project's files change.
//! Each hint leads to a refresh, and a review every minute catches whatever the hints missed.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::{Duration, Instant};

use notify::RecursiveMode;

use super::job::Job;
use super::shared::{Hint, Shared, ToFollower};
use super::status::JobName;
use super::watcher::{Purpose, StoreWatch, WATCHES_EACH_FOLDER, WatchError};
use crate::config::{Context, protected_or_none};
use crate::error::Result;
use crate::index::discover::{self, SearchFind};
use crate::index::{is_project, known_places};
use crate::model::{AbsPath, Event, Problem, ProblemKind, Store};
use crate::replay;
use crate::sources::{self, Recheck};

/// These delays let a burst of hints become one refresh, one announcement or one look for new stores.
const STORE_DELAY: Duration = Duration::from_millis(25);
const DISK_DELAY: Duration = Duration::from_millis(200);
const DISCOVERY_DELAY: Duration = Duration::from_secs(1);
/// A store that is being written, or that cannot be watched, is polled at least this often.
const LONGEST_POLL: Duration = Duration::from_secs(2);
/// After a refresh, a store is left alone for this many times as long as the refresh took.
const REST_FACTOR: u32 = 4;
const REVIEW_INTERVAL: Duration = Duration::from_secs(60);

pub(super) struct Follower {
    shared: Arc<Shared>,
    stores: HashMap<AbsPath, Store>,
    /// For each watched folder, the stores that asked for it, and whether each asked for its subfolders too.
    stores_by_folder: HashMap<AbsPath, HashMap<AbsPath, bool>>,
    /// Folders that change when a tool makes a new store.
    store_parent_dirs: HashSet<AbsPath>,
    /// Stores with more folders than are watched. A change to a project's file is a hint for them too.
    partly_watched: HashSet<AbsPath>,
    /// The earliest next refresh of each store, so that a slow store is not read as often as its tool writes.
    rest_until: HashMap<AbsPath, Instant>,
    refreshes: HashMap<AbsPath, PendingRefresh>,
    projects: BTreeSet<AbsPath>,
    /// Stores and projects that have to be polled, and why.
    unwatched: BTreeMap<AbsPath, WatchError>,
    /// The projects whose files have changed, and when to announce them.
    changed_projects: Option<(Instant, BTreeSet<AbsPath>)>,
    /// When to look for new stores and projects.
    next_discovery: Option<Instant>,
    /// When to look at every store and project again.
    next_review: Instant,
}

struct PendingRefresh {
    due: Instant,
    /// How long the store was left before this refresh. Polling doubles it each time.
    delay: Duration,
}

impl Job for Follower {
    type Message = ToFollower;

    const NAME: JobName = JobName::Follower;
    const PURPOSE: &'static str = "follows the stores";

    fn start(shared: Arc<Shared>) -> Self {
        Self {
            shared,
            stores: HashMap::new(),
            stores_by_folder: HashMap::new(),
            store_parent_dirs: HashSet::new(),
            partly_watched: HashSet::new(),
            rest_until: HashMap::new(),
            refreshes: HashMap::new(),
            projects: BTreeSet::new(),
            unwatched: BTreeMap::new(),
            changed_projects: None,
            next_discovery: None,
            next_review: Instant::now(),
        }
    }

    fn step(&mut self, messages: Vec<ToFollower>) -> Option<Instant> {
        for message in messages {
            match message {
                ToFollower::Hint(Hint::Changed {
                    path,
                    is_name_change,
                }) => self.take_hint(&path, is_name_change),
                ToFollower::Hint(Hint::Missed) => self.start_over(),
                ToFollower::Review => self.next_review = Instant::now(),
            }
        }
        self.announce_disk_changes();
        self.refresh_what_is_due();

        let refreshes = self.refreshes.values().map(|refresh| refresh.due);
        let announcement = self.changed_projects.as_ref().map(|(due, _)| *due);
        refreshes
            .chain(announcement)
            .chain(self.next_discovery)
            .chain([self.next_review])
            .min()
    }
}

impl Follower {
    fn context(&self) -> &Context {
        self.shared.parts.context()
    }

    /// Treats every project as changed and as unwatched.
    fn start_over(&mut self) {
        let projects = std::mem::take(&mut self.projects);
        self.note_disk_change(projects);
        self.next_review = Instant::now();
    }

    fn note_disk_change(&mut self, projects: BTreeSet<AbsPath>) {
        if !projects.is_empty() {
            let (_, changed) = self
                .changed_projects
                .get_or_insert_with(|| (Instant::now() + DISK_DELAY, BTreeSet::new()));
            changed.extend(projects);
        }
    }

    fn schedule(&mut self, stores: impl IntoIterator<Item = Store>) {
        for store in stores {
            let soon = Instant::now() + STORE_DELAY;
            let due = self
                .rest_until
                .get(&store.path)
                .map_or(soon, |rested| soon.max(*rested));
            let due = self
                .refreshes
                .get(&store.path)
                .map_or(due, |pending| due.min(pending.due));
            self.refreshes.insert(
                store.path.clone(),
                PendingRefresh {
                    due,
                    delay: STORE_DELAY,
                },
            );
            self.stores.entry(store.path.clone()).or_insert(store);
        }
    }

    /// The stores for which a change at `path` may mean new snapshots.
    fn stores_hinted_by(&self, path: &AbsPath) -> Vec<Store> {
        let mut stores = Vec::new();
        // A watch reports the folder itself and its entries, and with subfolders, their entries too.
        for (depth, folder) in path.ancestors().take(3).enumerate() {
            for (store, with_children) in self.stores_by_folder.get(&folder).into_iter().flatten() {
                // A store may be scattered among the user's own files, and then only its own paths count.
                if (depth < 2 || *with_children)
                    && let Some(store) = self.stores.get(store)
                    && (store.trusted || store.path.overlaps(path))
                {
                    stores.push(store.clone());
                }
            }
        }
        stores.extend(
            path.ancestors()
                .find_map(|folder| self.stores.get(&folder))
                .cloned(),
        );
        stores.extend(discover::store_of_file(&path.to_path(), self.context()));
        stores
    }

    fn take_hint(&mut self, path: &AbsPath, is_name_change: bool) {
        let stores = self.stores_hinted_by(path);
        let is_in_store = stores.iter().any(|store| store.path.contains(path));
        // Merely reading a database creates and removes these files, which must not lead to reading it again.
        let is_from_reading =
            path.name().ends_with("-shm") || (is_name_change && path.name().ends_with("-wal"));
        if !is_from_reading {
            // A store that serves every project may have just gained a project that is not watched yet.
            if stores.iter().any(|store| store.project.is_none())
                || path
                    .parent()
                    .is_some_and(|folder| self.store_parent_dirs.contains(&folder))
            {
                self.next_discovery
                    .get_or_insert_with(|| Instant::now() + DISCOVERY_DELAY);
            }
            self.schedule(stores);
        }
        if !is_in_store {
            self.take_project_hint(path, is_name_change);
        }
    }

    fn take_project_hint(&mut self, path: &AbsPath, is_name_change: bool) {
        let around = path
            .ancestors()
            .filter(|folder| self.projects.contains(folder));
        let projects: BTreeSet<AbsPath> = around
            .filter(|project| discover::reaches(project, path, self.context()))
            .collect();
        if is_name_change && !path.to_path().is_dir() {
            // It may be a folder that has gone, with stores and projects in it.
            let inside: Vec<Store> = self
                .stores
                .values()
                .filter(|store| path.contains(&store.path))
                .cloned()
                .collect();
            self.schedule(inside);
            self.projects.retain(|project| !path.contains(project));
        } else if is_name_change && let Some(project) = projects.last() {
            if let Some(store) = discover::store_named(path) {
                self.schedule([store]);
            } else if self.is_searched(project) && !path.to_path().is_symlink() {
                self.watch_tree(project, path);
            }
        }
        self.note_disk_change(projects);
    }

    /// Whether to look through all of a project's folders. That is too much for the home folder, and for a folder
    /// that is listed only because a file was restored into it.
    fn is_searched(&self, project: &AbsPath) -> bool {
        let context = self.context();
        !context.is_home_or_above(project)
            && (is_project(context, project) || protected_or_none(context).contains(project))
    }

    /// Watches `folder` and every folder beneath it, and picks up the stores there.
    fn watch_tree(&mut self, project: &AbsPath, folder: &AbsPath) {
        let shared = self.shared.clone();
        let mut failure = None;
        let covers =
            |outer: &AbsPath| outer != folder && outer.contains(folder) && self.is_searched(outer);
        if !WATCHES_EACH_FOLDER && !self.projects.iter().any(covers) {
            failure = shared
                .watcher
                .watch(folder, RecursiveMode::Recursive, Purpose::Browsing)
                .err();
        }
        discover::search(folder, shared.parts.context(), |sighting| {
            match sighting {
                SearchFind::Folder(folder) if WATCHES_EACH_FOLDER && failure.is_none() => {
                    let folder = AbsPath::new(folder);
                    failure = shared
                        .watcher
                        .watch(&folder, RecursiveMode::NonRecursive, Purpose::Browsing)
                        .err();
                    // The walk may have listed this folder just before its watch began.
                    self.schedule(discover::stores_in(&folder));
                }
                SearchFind::Store(store) => self.schedule([store]),
                _ => {}
            }
            if shared.is_stopping() {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        });
        if let Some(reason) = failure {
            self.unwatched.insert(project.clone(), reason);
        }
    }

    fn announce_disk_changes(&mut self) {
        if let Some((_, projects)) = self
            .changed_projects
            .take_if(|(due, _)| *due <= Instant::now())
        {
            let partly_watched = self
                .partly_watched
                .iter()
                .filter_map(|path| self.stores.get(path));
            self.schedule(Vec::from_iter(partly_watched.cloned()));
            self.shared.parts.announce(Event::DiskChanged {
                projects: projects.into_iter().collect(),
            });
        }
    }

    fn refresh_what_is_due(&mut self) {
        let now = Instant::now();
        let is_review_due = self.next_review <= now;
        let is_discovery_due = self.next_discovery.take_if(|due| *due <= now).is_some();
        let due: Vec<_> = self
            .refreshes
            .extract_if(|_, refresh| refresh.due <= now)
            .collect();
        if due.is_empty() && !is_review_due && !is_discovery_due {
            return;
        }
        if is_review_due {
            self.next_review = now + REVIEW_INTERVAL;
        }
        let shared = self.shared.clone();
        let outcome = shared.parts.indexer.retry_after_rebuild(|| {
            // These come first, since a review drops a new store that is neither indexed nor waiting for a refresh.
            let refreshed = due
                .iter()
                .try_for_each(|(path, refresh)| self.refresh(path, refresh.delay));
            replay::refresh(&shared.parts.history, &shared.parts.indexer)?;
            if is_review_due || is_discovery_due {
                self.review(is_review_due)?;
            }
            refreshed
        });
        shared
            .parts
            .status
            .set_problems(Self::NAME, "watch", self.unwatched_problems());
        shared.parts.report(Self::NAME, "refresh", outcome);
    }

    fn unwatched_problems(&self) -> Vec<Problem> {
        let problem = |(path, reason): (&AbsPath, &WatchError)| {
            let how_often = if self.stores.contains_key(path) {
                "every two seconds"
            } else {
                "for new stores once a minute"
            };
            let message = format!(
                "This folder is not fully watched, as {reason}. It is checked {how_often}."
            );
            Problem::new(ProblemKind::Unwatched, path, message)
        };
        self.unwatched.iter().map(problem).collect()
    }

    /// Starts to follow the stores and projects that are new. A full review looks at all the others again too.
    fn review(&mut self, is_full: bool) -> Result<()> {
        let stores = self.shared.parts.indexer.known_stores()?;
        let listed = self.shared.parts.history.index.project_paths()?.into_iter();
        let projects: BTreeSet<AbsPath> = listed
            // Every repository is a store, and most are no project that an agent has worked in.
            .chain(
                stores
                    .iter()
                    .filter(|store| !sources::has_leftovers(store.kind))
                    .filter_map(|store| store.project.clone()),
            )
            .collect();

        // A store that has left the index, as when its root was removed, must not be brought back by a hint.
        let known: HashSet<&AbsPath> = stores.iter().map(|store| &store.path).collect();
        self.stores
            .retain(|path, _| known.contains(path) || self.refreshes.contains_key(path));
        if is_full {
            self.projects.retain(|project| {
                projects.contains(project) && !self.unwatched.contains_key(project)
            });
            self.unwatched.clear();
        }
        self.store_parent_dirs = known_places(self.context())
            .1
            .store_parent_dirs
            .into_iter()
            .collect();
        for folder in &self.store_parent_dirs {
            // If it cannot be watched, the next review still finds its new stores.
            let _ = self
                .shared
                .watcher
                .watch(folder, RecursiveMode::NonRecursive, Purpose::Store);
        }
        for store in stores {
            if self
                .stores
                .insert(store.path.clone(), store.clone())
                .is_none()
                || is_full
            {
                self.watch_store(&store);
                self.schedule([store]);
            }
        }
        for project in projects
            .into_iter()
            .filter(|project| project.to_path().is_dir())
        {
            if !self.projects.insert(project.clone()) {
                continue;
            }
            if self.is_searched(&project) {
                self.watch_tree(&project, &project);
            } else if let Err(reason) =
                self.shared
                    .watcher
                    .watch(&project, RecursiveMode::NonRecursive, Purpose::Browsing)
            {
                self.unwatched.insert(project, reason);
            }
        }
        Ok(())
    }

    /// Returns whether the store needs another refresh, because its watch is new or it cannot have one.
    fn watch_store(&mut self, store: &Store) -> bool {
        let Some(source) = sources::by_kind(store.kind) else {
            return false;
        };
        let watcher = &self.shared.watcher;
        let mut needs_refresh = false;
        for mut watched in source.watched(store, self.shared.parts.context()) {
            // A store that the settings name may not exist yet. A watch on its parent reports when it does.
            if watched.folder == store.path && !store.path.to_path().is_dir() {
                let Some(parent) = store.path.parent().filter(|_| store.trusted) else {
                    continue;
                };
                needs_refresh |=
                    watcher.watch(&parent, RecursiveMode::NonRecursive, Purpose::Store) == Ok(true);
                watched.with_children = false;
            }
            let stores = self
                .stores_by_folder
                .entry(watched.folder.clone())
                .or_default();
            stores.insert(store.path.clone(), watched.with_children);
            match watcher.watch_store(&watched) {
                Ok(StoreWatch { is_new, is_partial }) => {
                    needs_refresh |= is_new;
                    if is_partial {
                        self.partly_watched.insert(store.path.clone());
                    }
                }
                Err(reason) => {
                    self.unwatched.insert(store.path.clone(), reason);
                    needs_refresh = true;
                }
            }
        }
        needs_refresh
    }

    fn refresh(&mut self, path: &AbsPath, last_delay: Duration) -> Result<()> {
        let Some(store) = self.stores.get(path).cloned() else {
            return Ok(());
        };
        let started = Instant::now();
        let needs_refresh = self.watch_store(&store);
        let is_being_written = self
            .shared
            .parts
            .indexer
            .refresh_store(&store, Recheck::None)?;
        let rest = (started.elapsed() * REST_FACTOR).min(LONGEST_POLL);
        self.rest_until
            .insert(store.path.clone(), Instant::now() + rest);
        if is_being_written || needs_refresh {
            let delay = (last_delay * 2).clamp(rest, LONGEST_POLL);
            self.refreshes.entry(store.path).or_insert(PendingRefresh {
                due: Instant::now() + delay,
                delay,
            });
        }
        Ok(())
    }
}
