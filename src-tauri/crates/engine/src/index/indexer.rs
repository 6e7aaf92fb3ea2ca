//! Keeping the index in step with the stores.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::panic::AssertUnwindSafe;
use std::sync::atomic::Ordering;
use std::sync::mpsc;

use super::Index;
use super::projects::project_of;
use super::roots::known_places;
use crate::config::{Context, Moves, protector_of};
use crate::disk;
use crate::error::{Code, Result};
use crate::index::StoreMemory;
use crate::index::discover::{
    Sighting, {self},
};
use crate::model::{AbsPath, Event, Events, Phase, Problem, ProblemKind, SnapshotRef, Store};
use crate::sources::{
    Known, Recheck, Update, vault_store, {self},
};
use crate::vault::{ForgottenLabels, Vault};
use parking_lot::Mutex;
use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

/// So few stores are read one at a time, and so appear in the same order on every run.
const READ_ALONE: usize = 8;

/// The only code that writes the index.
pub(crate) struct Indexer {
    pub context: Arc<Context>,
    pub index: Arc<Index>,
    pub events: Arc<Events>,
    rebuilding: Mutex<()>,
    /// Each store's id and revision as last announced. Another process may be the one that updates the index.
    announced: Mutex<HashMap<AbsPath, (i64, i64)>>,
    foreign_changes: AtomicU64,
}

impl Indexer {
    pub fn new(context: Arc<Context>, index: Arc<Index>, events: Arc<Events>) -> Self {
        Self {
            context,
            index,
            events,
            rebuilding: Mutex::default(),
            announced: Mutex::default(),
            foreign_changes: AtomicU64::new(0),
        }
    }

    /// A counter that rises whenever a store other than the vault is seen to have changed.
    pub fn foreign_changes(&self) -> u64 {
        self.foreign_changes.load(Ordering::SeqCst)
    }

    /// Runs `work`, and if the index turns out to be corrupt, builds it again and runs `work` once more.
    pub fn retry_after_rebuild<T>(&self, mut work: impl FnMut() -> Result<T>) -> Result<T> {
        let is_damage = |result: &Result<T>| result.as_ref().is_err_and(|error| error.code == Code::IndexDamaged);
        let result = work();
        if !is_damage(&result) {
            return result;
        }
        // Another thread or process may have been emptying it just then, and must not have its rebuilding undone.
        let _alone = self.rebuilding.lock();
        self.index.disconnect();
        let result = work();
        if !is_damage(&result) {
            return result;
        }
        let mut stores = self.index.stores().unwrap_or_default();
        stores.extend(self.announced.lock().keys().filter_map(crate::index::discover::store_named));
        self.index.reset()?;
        self.scan(Recheck::None, &|| true)?;
        self.refresh_stores(&stores)?;
        work()
    }

    /// Rereads the named snapshot from its store. If the index lacks the name, refreshes every known store.
    pub fn refresh_snapshot(&self, name: &SnapshotRef) -> Result<()> {
        match self.index.look_up(name)? {
            Some(found) => self.refresh_store(&found.store, Recheck::One(&found.key)).map(drop),
            None => self.refresh_known_stores(),
        }
    }

    pub fn refresh_known_stores(&self) -> Result<()> {
        self.refresh_stores(&self.known_stores()?)
    }

    /// The spelling that history knows a path by. A project may be reached through a link, while a link inside a
    /// project is a file of its own.
    pub fn identify(&self, path: &Path) -> Result<AbsPath> {
        let spellings = disk::spellings(&AbsPath::new(path));
        for spelling in &spellings {
            self.refresh_above(spelling)?;
            if self.index.knows(spelling)? {
                return Ok(spelling.clone());
            }
        }
        Ok(disk::in_real_folder(path))
    }

    /// The closest project at or above `path`. A folder that is protected, or that an agent has worked in, counts even
    /// with no marker. Only the agents' stores know the latter, so outside any marked project this refreshes them.
    pub fn project_or_workplace_of(&self, path: &AbsPath) -> Option<AbsPath> {
        project_of(&self.context, path).max(protector_of(&self.context, path)).or_else(|| {
            // An index that cannot be used is reported by whatever needs it next.
            let _ = self
                .refresh_stores(known_places(&self.context).1.stores.iter().filter(|store| store.project.is_none()));
            let named = self.index.named_projects().ok()?;
            named.into_iter().rfind(|folder| folder.contains(path) && !self.context.is_home_or_above(folder))
        })
    }

    /// Reads whatever has changed in one store. Returns whether its tool may be in mid-write.
    pub fn refresh_store(&self, store: &Store, recheck: Recheck<'_>) -> Result<bool> {
        let Some(source) = sources::by_kind(store.kind) else { return Ok(false) };
        if matches!(recheck, Recheck::One(_)) && !source.rechecks_cheaply() {
            return Ok(false);
        }
        let folder = source.folder(store);
        let metadata = folder.to_path().symlink_metadata();
        // A project that has moved and left a link behind is known by its new place alone.
        if metadata.as_ref().is_err_and(disk::is_missing) || disk::in_real_folder(&store.path.to_path()) != store.path {
            return self.forget_store(&store.path).map(|()| false);
        }
        let is_link = metadata.is_ok_and(|metadata| metadata.is_symlink());
        let basis = if store.trusted { Moves::load(&self.context).fingerprint() } else { String::new() };
        loop {
            let indexed = self.index.store(store, &basis)?;
            // Taken before reading, so that a change made meanwhile is seen next time.
            let cursor = source.cursor(&indexed.store, &self.context).filter(|_| !is_link);
            if recheck == Recheck::None && cursor.is_some() && cursor == indexed.cursor {
                self.announce_revision(store, (indexed.id, indexed.revision));
                return Ok(false);
            }
            let (stamps, parts) = (self.index.stamps(&indexed)?, self.index.part_stamps(&indexed)?);
            let known = Known { stamps, parts, recheck, memory: &StoreMemory(&self.index, &indexed) };
            let read = if is_link && !indexed.store.trusted {
                // A clone could bring a link to any folder of the user's, and have its files shown as snapshots.
                let message = "This store is a link, and links are not followed. Put the folder itself here.";
                Ok(Update {
                    problems: vec![Problem::new(ProblemKind::Unreadable, &store.path, message)],
                    ..Update::default()
                })
            } else {
                // Stores are untrusted, and one that trips up its reader must not hide the others.
                let read = AssertUnwindSafe(|| source.read(&indexed.store, &known, &self.context));
                std::panic::catch_unwind(read).unwrap_or_else(|_| {
                    let message =
                        "Backtrail crashed while reading this store. The others are unaffected. Please report this.";
                    Err(Problem::new(ProblemKind::Unreadable, &store.path, message))
                })
            };
            if read.as_ref().is_ok_and(|update| update.is_gone) {
                return self.forget_store(&store.path).map(|()| false);
            }
            let cursor = cursor.filter(|_| read.as_ref().is_ok_and(|update| !update.unsettled && !update.is_partial));
            // A store that is locked or damaged keeps what was read from it before.
            let mut update = read.unwrap_or_else(|problem| Update {
                unchanged: known.stamps.into_keys().collect(),
                unchanged_parts: known.parts.into_keys().collect(),
                problems: vec![problem],
                ..Update::default()
            });
            if update.records.iter().any(|record| record.snapshot.label.is_some()) || !update.turns.is_empty() {
                update.hide_labels(&self.forgotten_labels());
            }
            if let Some(revision) = self.index.update(&indexed, &update, cursor.as_deref())? {
                self.announce_revision(store, revision);
                return Ok(update.unsettled);
            }
        }
    }

    /// A vault that cannot be read is among the problems already.
    fn forgotten_labels(&self) -> ForgottenLabels {
        let vault = Vault::open_existing(&self.context.vault_path()).ok().flatten();
        vault.and_then(|vault| vault.forgotten_labels().ok()).unwrap_or_default()
    }

    pub fn forget_store(&self, path: &AbsPath) -> Result<()> {
        let was_announced = self.announced.lock().remove(path).is_some();
        if self.index.forget_store(path)? || was_announced {
            self.events.announce(Event::HistoryChanged);
        }
        Ok(())
    }

    fn announce_revision(&self, store: &Store, revision: (i64, i64)) {
        if self.announced.lock().insert(store.path.clone(), revision) != Some(revision) {
            self.foreign_changes.fetch_add((*store != vault_store(&self.context)).into(), Ordering::SeqCst);
            self.events.announce(Event::HistoryChanged);
        }
    }

    pub fn refresh_stores<'a>(&self, stores: impl IntoIterator<Item = &'a Store>) -> Result<()> {
        stores.into_iter().try_for_each(|store| self.refresh_store(store, Recheck::None).map(drop))
    }

    pub fn refresh_vault(&self) -> Result<()> {
        self.refresh_stores([&vault_store(&self.context)])
    }

    /// The stores in the tools' usual folders, then the others that are known.
    pub fn known_stores(&self) -> Result<Vec<Store>> {
        let mut stores = known_places(&self.context).1.stores;
        stores.extend(self.index.stores()?);
        let mut seen = HashSet::new();
        stores.retain(|store| seen.insert(store.path.clone()));
        Ok(stores)
    }

    /// The stores of every project that holds `path`.
    pub fn refresh_above(&self, path: &AbsPath) -> Result<()> {
        self.refresh_stores(&discover::store_beside(path, &self.context))?;
        path.ancestors().try_for_each(|folder| self.refresh_stores(&discover::stores_in(&folder)))
    }

    /// Everything that could have history for `folder`; with `everywhere`, every other known store too.
    pub fn refresh_around(&self, folder: &AbsPath, everywhere: bool) -> Result<()> {
        if self.index.is_new()? {
            self.scan(Recheck::None, &|| true)?;
        }
        let mut stores = self.known_stores()?;
        stores.retain(|store| everywhere || store.project.as_ref().is_none_or(|project| project.overlaps(folder)));
        stores.extend(folder.ancestors().flat_map(|folder| discover::stores_in(&folder)));
        let mut read = HashSet::new();
        self.refresh_stores(stores.iter().filter(|store| read.insert(store.path.clone())))?;
        if !self.context.is_home_or_above(folder) && folder.to_path().is_dir() {
            self.search(folder, Recheck::None, &mut read, &|| true)?;
        }
        self.index.speed_up()
    }

    /// Searches every root, for as long as `go_on` says to. It is asked after each folder and each store.
    pub fn scan(&self, recheck: Recheck<'_>, go_on: &dyn Fn() -> bool) -> Result<()> {
        let mut read = HashSet::new();
        for store in self.known_stores()? {
            self.events.progress(Phase::Searching, 0, None, || Some(store.path.clone()));
            self.refresh_store(&store, recheck)?;
            read.insert(store.path);
        }
        let (roots, _) = known_places(&self.context);
        for root in &roots {
            let is_inside_another = roots
                .iter()
                .any(|other| other.path != root.path && discover::reaches(&other.path, &root.path, &self.context));
            if !is_inside_another {
                self.search(&root.path, recheck, &mut read, go_on)?;
            }
        }
        if go_on() && self.index.is_new()? {
            self.index.mark_filled()?;
        }
        self.index.speed_up()
    }

    /// Reads each store as soon as it is found, unless it is in `read`, so results appear while the search goes on.
    pub fn search(
        &self,
        root: &AbsPath,
        recheck: Recheck<'_>,
        read: &mut HashSet<AbsPath>,
        go_on: &dyn Fn() -> bool,
    ) -> Result<()> {
        let (mut folders, mut problems, mut outcome) = (0, Vec::new(), Ok(()));
        std::thread::scope(|threads| {
            // While one store is written to the index, the next is read.
            let (handover, handed) = mpsc::sync_channel::<Store>(1);
            let helper = threads
                .spawn(move || handed.into_iter().try_for_each(|store| self.refresh_store(&store, recheck).map(drop)));
            discover::search(root, &self.context, |sighting| {
                match sighting {
                    Sighting::Folder(folder) => {
                        folders += 1;
                        self.events.progress(Phase::Searching, folders, None, || Some(AbsPath::new(folder)));
                    }
                    Sighting::Store(store) if read.insert(store.path.clone()) => {
                        self.events.progress(Phase::Searching, folders, None, || Some(store.path.clone()));
                        if read.len() <= READ_ALONE || handover.try_send(store.clone()).is_err() {
                            outcome = self.refresh_store(&store, recheck).map(drop);
                        }
                    }
                    Sighting::Store(_) => {}
                    Sighting::Problem(problem) => problems.push(problem),
                }
                if outcome.is_ok() && go_on() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            });
            drop(handover);
            helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })?;
        outcome?;
        if go_on() && self.index.set_search_problems(root, &problems)? {
            self.events.announce(Event::HistoryChanged);
        }
        Ok(())
    }
}
