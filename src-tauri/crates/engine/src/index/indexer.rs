//! Keeps the index in step with the stores.

use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Instant;

use parking_lot::Mutex;

use super::Index;
use super::change_rows::ChangeRow;
use super::discover::{self, SearchFind};
use super::projects::project_of;
use super::roots::known_places;
use super::store_view::StoreView;
use super::writing::changes::Outdated;
use super::writing::facts::Unreplayed;
use crate::config::{Context, Moves, protector_of};
use crate::disk;
use crate::error::{Code, Result};
use crate::model::{AbsPath, Event, Events, Phase, SnapshotRef, Store};
use crate::sources::{
    self, Batches, ReadOutcome, ReadRequest, Recheck, Record, Source, Update, vault_store,
};
use crate::text::MASK;
use crate::vault::{ForgottenLabels, Vault, take_in_spool_if_idle};

/// Up to this many stores are read one at a time, so that they appear in the same order on every run.
const READ_ALONE: usize = 8;

/// The only code that changes what the index says.
pub(crate) struct Indexer {
    pub context: Arc<Context>,
    pub index: Arc<Index>,
    pub events: Arc<Events>,
    rebuilding: Mutex<()>,
    /// Each store's id and revision as last announced. Another process may be the one that updates the index.
    announced: Mutex<HashMap<AbsPath, (i64, i64)>>,
    foreign_changes: AtomicU64,
    /// Each long reading that is under way has a clone.
    readings: Arc<()>,
    /// Held while facts are replayed. During a long reading, the next replay is not before this.
    next_replay: Mutex<Instant>,
    deriving: Mutex<()>,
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
            readings: Arc::default(),
            next_replay: Mutex::new(Instant::now()),
            deriving: Mutex::default(),
        }
    }

    /// A counter that rises whenever a store other than the vault is seen to have changed.
    pub fn foreign_changes(&self) -> u64 {
        self.foreign_changes.load(Ordering::SeqCst)
    }

    /// Runs `work`, and if the index turns out to be corrupt, builds it again and runs `work` once more.
    pub fn retry_after_rebuild<T>(&self, mut work: impl FnMut() -> Result<T>) -> Result<T> {
        let is_damage = |result: &Result<T>| {
            result
                .as_ref()
                .is_err_and(|error| error.code == Code::IndexDamaged)
        };
        let result = work();
        if !is_damage(&result) {
            return result;
        }
        // Another thread or process may have been emptying the index just then, and must not have its rebuilding undone.
        let _alone = self.rebuilding.lock();
        self.index.disconnect();
        let result = work();
        if !is_damage(&result) {
            return result;
        }
        let mut stores = self.index.stores().unwrap_or_default();
        stores.extend(
            self.announced
                .lock()
                .keys()
                .filter_map(discover::store_named),
        );
        self.index.reset()?;
        self.scan(Recheck::None, &|| true)?;
        self.refresh_stores(&stores)?;
        work()
    }

    /// Rereads the named snapshot from its store. If the index lacks the name, refreshes every known store.
    pub fn refresh_snapshot(&self, name: &SnapshotRef) -> Result<()> {
        match self.index.look_up(name)? {
            Some(found) => self
                .refresh_store(&found.store, Recheck::One(&found.key))
                .map(drop),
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
        project_of(&self.context, path)
            .max(protector_of(&self.context, path))
            .or_else(|| {
                // An index that cannot be used is reported by whatever needs it next.
                let _ = self.refresh_stores(
                    known_places(&self.context)
                        .1
                        .stores
                        .iter()
                        .filter(|store| store.project.is_none()),
                );
                let named = self.index.named_projects().ok()?;
                named
                    .into_iter()
                    .rfind(|folder| folder.contains(path) && !self.context.is_home_or_above(folder))
            })
    }

    /// Reads whatever has changed in one store. Returns whether its tool may be in mid-write.
    pub fn refresh_store(&self, store: &Store, recheck: Recheck<'_>) -> Result<bool> {
        let Some(source) = sources::by_kind(store.kind) else {
            return Ok(false);
        };
        if matches!(recheck, Recheck::One(_)) && !source.rechecks_cheaply() {
            return Ok(false);
        }
        if source.is_own() {
            // What cannot be taken in is read where it waits, and reported there.
            let _ = take_in_spool_if_idle(&self.context.vault_path());
        }
        let folder = source.folder(store);
        let metadata = folder.to_path().symlink_metadata();
        // A project that has moved and left a link behind is known by its new place alone.
        if metadata.as_ref().is_err_and(disk::is_missing)
            || disk::in_real_folder(&store.path.to_path()) != store.path
        {
            return self.forget_store(&store.path).map(|()| false);
        }
        let is_link = metadata.is_ok_and(|metadata| metadata.is_symlink());
        let moves = if store.trusted {
            Moves::load(&self.context).fingerprint()
        } else {
            String::new()
        };
        let (mut earlier, mut _reading) = (Batches::default(), None);
        // The loop repeats for each batch, and if another thread or process updated the store while it was being read here.
        loop {
            let Some(indexed) = self.index.store(store, &moves)? else {
                return Ok(false);
            };
            let request = ReadRequest {
                store: &indexed.store,
                context: &self.context,
                index: &StoreView {
                    index: &self.index,
                    store_id: indexed.id,
                },
                cursor: indexed.cursor.as_deref(),
                recheck,
                is_link,
                is_masked: source.is_own(),
                earlier: &earlier,
            };
            let mut update = match source.read_changes(&request)? {
                ReadOutcome::Changed(update) => update,
                ReadOutcome::Gone => return self.forget_store(&store.path).map(|()| false),
                ReadOutcome::Unchanged => {
                    self.announce_revision(source, store, (indexed.id, indexed.revision));
                    return Ok(false);
                }
            };
            self.hide_forgotten_labels(&mut update);
            if let Some(revision) = self.index.update(&indexed, &update)? {
                self.announce_revision(source, store, revision);
                let Some(batch) = update.batch else {
                    return Ok(update.is_unsettled);
                };
                _reading = Some(self.readings.clone());
                earlier.parts.extend(batch);
                (earlier.problems, earlier.is_unsettled) = (update.problems, update.is_unsettled);
                self.events
                    .progress(Phase::Reading, earlier.parts.len(), None, || {
                        Some(store.path.clone())
                    });
            }
        }
    }

    /// Masks the labels that the user has told Backtrail to forget. The other tools' stores still have them.
    fn hide_forgotten_labels(&self, update: &mut Update) {
        if update.labels().next().is_none() {
            return;
        }
        let forgotten = self.forgotten_labels();
        let hidden = update.labels().filter(|label| forgotten.contains(label));
        update.replace_labels(&hidden.map(|label| (label.clone(), MASK.into())).collect());
    }

    /// A vault that cannot be read is among the problems already.
    fn forgotten_labels(&self) -> ForgottenLabels {
        let vault = Vault::open_existing(&self.context.vault_path())
            .ok()
            .flatten();
        vault
            .and_then(|vault| vault.forgotten_labels().ok())
            .unwrap_or_default()
    }

    pub fn forget_store(&self, path: &AbsPath) -> Result<()> {
        let was_announced = self.announced.lock().remove(path).is_some();
        if self.index.forget_store(path)? || was_announced {
            self.events.announce(Event::HistoryChanged);
        }
        Ok(())
    }

    /// Removes the problems that earlier searches met beneath `root`.
    pub fn forget_search_problems(&self, root: &AbsPath) -> Result<()> {
        self.index.set_search_problems(root, &[]).map(drop)
    }

    /// Records that a new index needs no search of the roots to fill it.
    pub fn mark_filled(&self) -> Result<()> {
        self.index.mark_filled()
    }

    /// Erases the hashes of these files, and then scrubs the index.
    pub fn erase_hashes(&self, paths: &[AbsPath]) -> Result<()> {
        self.index.remove_changes()?;
        self.index.erase_hashes(paths)
    }

    /// Rewrites the index, so that nothing that was deleted can be recovered from its file.
    pub fn scrub(&self) -> Result<()> {
        self.index.remove_changes()?;
        self.index.scrub()
    }

    /// Puts `rows` in place of the changes that were out of date. Returns false if they are so again already.
    pub fn replace_changes(&self, outdated: &Outdated, rows: &[ChangeRow]) -> Result<bool> {
        self.index.replace_changes(outdated, rows)
    }

    /// Whether a search, or the reading of a large store, is under way.
    pub fn is_reading(&self) -> bool {
        Arc::strong_count(&self.readings) > 1
    }

    /// Each batch of a long reading has all the newer facts replayed again, so meanwhile most replays are left out.
    pub fn in_turn_to_replay(&self, replay: impl FnOnce() -> Result<()>) -> Result<()> {
        let mut next = self.next_replay.lock();
        let started = Instant::now();
        if self.is_reading() && started < *next {
            return Ok(());
        }
        replay()?;
        *next = Instant::now() + 5 * started.elapsed();
        Ok(())
    }

    /// The window, the tray and the background jobs all need the same changes, and a long history takes hundreds of
    /// megabytes to derive. So one of them does it, and the others wait.
    pub fn in_turn_to_derive(&self, derive: impl FnOnce() -> Result<()>) -> Result<()> {
        let _alone = self.deriving.lock();
        derive()
    }

    /// Returns false if the facts have changed since `work` was read.
    pub fn replace_replayed(
        &self,
        work: &Unreplayed,
        since: i64,
        until: Option<i64>,
        records: &[(i64, Record)],
    ) -> Result<bool> {
        let (has_changed, is_current) = self.index.replace_replayed(work, since, until, records)?;
        if has_changed {
            self.foreign_changes.fetch_add(1, Ordering::SeqCst);
            self.events.announce(Event::HistoryChanged);
        }
        Ok(is_current)
    }

    fn announce_revision(&self, source: &dyn Source, store: &Store, revision: (i64, i64)) {
        if self.announced.lock().insert(store.path.clone(), revision) != Some(revision) {
            if !source.is_own() {
                self.foreign_changes.fetch_add(1, Ordering::SeqCst);
            }
            self.events.announce(Event::HistoryChanged);
        }
    }

    pub fn refresh_stores<'a>(&self, stores: impl IntoIterator<Item = &'a Store>) -> Result<()> {
        stores
            .into_iter()
            .try_for_each(|store| self.refresh_store(store, Recheck::None).map(drop))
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

    /// Refreshes the stores of every project that holds `path`.
    pub fn refresh_above(&self, path: &AbsPath) -> Result<()> {
        self.refresh_stores(&discover::store_beside(path, &self.context))?;
        path.ancestors()
            .try_for_each(|folder| self.refresh_stores(&discover::stores_in(&folder)))
    }

    /// Refreshes every store that could have history for `folder`. With `everywhere`, refreshes the other known ones too.
    pub fn refresh_around(&self, folder: &AbsPath, everywhere: bool) -> Result<()> {
        if self.index.is_new()? {
            self.scan(Recheck::None, &|| true)?;
        }
        let mut stores = self.known_stores()?;
        stores.retain(|store| {
            everywhere
                || store
                    .project
                    .as_ref()
                    .is_none_or(|project| project.overlaps(folder))
        });
        stores.extend(
            folder
                .ancestors()
                .flat_map(|folder| discover::stores_in(&folder)),
        );
        let mut read = HashSet::new();
        self.refresh_stores(
            stores
                .iter()
                .filter(|store| read.insert(store.path.clone())),
        )?;
        if !self.context.is_home_or_above(folder) && folder.to_path().is_dir() {
            self.search(folder, Recheck::None, &mut read, &|| true)?;
        }
        self.index.speed_up()
    }

    /// Searches every root, for as long as `go_on` says to. It is asked after each folder and each store.
    pub fn scan(&self, recheck: Recheck<'_>, go_on: &dyn Fn() -> bool) -> Result<()> {
        let _reading = self.readings.clone();
        let mut read = HashSet::new();
        for store in self.known_stores()? {
            self.events
                .progress(Phase::Searching, 0, None, || Some(store.path.clone()));
            self.refresh_store(&store, recheck)?;
            read.insert(store.path);
        }
        let (roots, _) = known_places(&self.context);
        for root in &roots {
            let is_inside_another = roots.iter().any(|other| {
                other.path != root.path && discover::reaches(&other.path, &root.path, &self.context)
            });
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
        let mut folders = 0;
        let mut problems = Vec::new();
        let mut outcome = Ok(());
        std::thread::scope(|threads| {
            // While one store is written to the index, the next is read.
            let (handover, handed) = mpsc::sync_channel::<Store>(1);
            let helper = threads.spawn(move || {
                handed
                    .into_iter()
                    .try_for_each(|store| self.refresh_store(&store, recheck).map(drop))
            });
            discover::search(root, &self.context, |sighting| {
                match sighting {
                    SearchFind::Folder(folder) => {
                        folders += 1;
                        self.events.progress(Phase::Searching, folders, None, || {
                            Some(AbsPath::new(folder))
                        });
                    }
                    SearchFind::Store(store) if read.insert(store.path.clone()) => {
                        self.events
                            .progress(Phase::Searching, folders, None, || Some(store.path.clone()));
                        if read.len() <= READ_ALONE || handover.try_send(store.clone()).is_err() {
                            outcome = self.refresh_store(&store, recheck).map(drop);
                        }
                    }
                    SearchFind::Store(_) => {}
                    SearchFind::Problem(problem) => problems.push(problem),
                }
                if outcome.is_ok() && go_on() {
                    ControlFlow::Continue(())
                } else {
                    ControlFlow::Break(())
                }
            });
            drop(handover);
            helper
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })?;
        outcome?;
        if go_on() && self.index.set_search_problems(root, &problems)? {
            self.events.announce(Event::HistoryChanged);
        }
        Ok(())
    }
}
