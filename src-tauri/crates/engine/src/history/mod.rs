//! The timeline, a file's versions, and how they compare with the disk.

mod changes;
mod compare;
mod contents;
mod coverage;
mod databases;
mod fences;
mod files;
mod grep;
mod losses;
mod notes;
mod past;
mod places;
mod prompts;
mod recent;
mod refresh;
mod relink;
mod resolve;
mod secrets;
mod sightings;
mod stores;
mod timeline;
mod versions;
mod view;

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

pub(crate) use changes::Alteration;
pub use compare::{Change, Comparison, Detail, FilePatch, PatchStyle};
pub(crate) use compare::{ensure_available, not_in_snapshot};
pub(crate) use contents::{Contents, Copy, Side};
pub(crate) use coverage::{Covered, is_named};
pub(crate) use databases::{Flaw, StoredDatabase, ensure_tables};
pub(crate) use fences::Fences;
pub use files::{FileSummary, Lookup};
pub use grep::{GrepReport, Match};
pub use losses::Loss;
pub use notes::{Note, NoteLink};
pub(crate) use past::{Doubt, FileAtTime};
pub use places::{Root, RootOrigin};
pub(crate) use prompts::PromptChanges;
pub use recent::{Recent, RecentFile, RecentVersion};
pub use stores::StoreDetail;
pub use timeline::{Activity, Bar, Day, Overview, StoreKind, TimelineRow};
pub use versions::Version;
pub use view::{FileDiff, Pane};

use crate::context::Context;
use crate::disk::{self, HashCache};
use crate::error::{Code, Result};
use crate::index::Index;
use crate::model::{AbsPath, Event, Phase, Problem, Progress};
use crate::sources::Recheck;
use crate::vault::Vault;

const PROGRESS_INTERVAL: Duration = Duration::from_millis(80);

pub(crate) struct History {
    pub context: Context,
    pub index: Index,
    pub hashes: HashCache,
    pub vault_path: AbsPath,
    /// Problems of this process's own background jobs, by job. They end with it, so they are not in the index.
    passing_problems: Mutex<BTreeMap<&'static str, Vec<Problem>>>,
    data_dir: AbsPath,
    pub cache_dir: AbsPath,
    listener: Box<dyn Fn(Event) + Send + Sync>,
    last_progress: Mutex<Instant>,
    rebuilding: Mutex<()>,
    sightings: Mutex<recent::Sightings>,
    /// Each store's id and revision as last announced. Another process may be the one that updates the index.
    announced: Mutex<HashMap<AbsPath, (i64, i64)>>,
    foreign_changes: AtomicU64,
}

impl History {
    pub fn new(context: Context, listener: Box<dyn Fn(Event) + Send + Sync>) -> Self {
        let (data_dir, cache_dir) = (disk::real_path(&context.data_dir), disk::real_path(&context.cache_dir));
        Self {
            context,
            index: Index::new(&cache_dir),
            hashes: HashCache::default(),
            vault_path: Vault::path_in(&data_dir),
            passing_problems: Mutex::default(),
            data_dir,
            cache_dir,
            listener,
            last_progress: Mutex::new(Instant::now()),
            rebuilding: Mutex::default(),
            sightings: Mutex::default(),
            announced: Mutex::default(),
            foreign_changes: AtomicU64::new(0),
        }
    }

    pub fn announce(&self, event: Event) {
        (self.listener)(event);
    }

    pub fn set_passing_problems(&self, job: &'static str, problems: Vec<Problem>) {
        let earlier = locked(&self.passing_problems).insert(job, problems.clone());
        if earlier.unwrap_or_default() != problems {
            self.announce(Event::HistoryChanged);
        }
    }

    pub fn passing_problems_of(&self, job: &str) -> Vec<Problem> {
        locked(&self.passing_problems).get(job).cloned().unwrap_or_default()
    }

    /// Rises whenever a store other than the vault is seen to have changed.
    pub fn foreign_changes(&self) -> u64 {
        self.foreign_changes.load(Ordering::SeqCst)
    }

    pub fn progress(&self, phase: Phase, done: usize, total: Option<usize>, path: impl FnOnce() -> Option<AbsPath>) {
        let mut last = locked(&self.last_progress);
        if last.elapsed() >= PROGRESS_INTERVAL {
            *last = Instant::now();
            drop(last);
            self.announce(Event::Progress(Progress { phase, done, total, path: path() }));
        }
    }

    /// Runs `work`, and if the index turns out to be corrupt, builds it again and runs `work` once more.
    pub fn healing<T>(&self, mut work: impl FnMut() -> Result<T>) -> Result<T> {
        let is_damage = |result: &Result<T>| result.as_ref().is_err_and(|error| error.code == Code::IndexDamaged);
        let result = work();
        if !is_damage(&result) {
            return result;
        }
        // Another thread or process may have been emptying it just then, and must not have its rebuilding undone.
        let _alone = locked(&self.rebuilding);
        self.index.disconnect();
        let result = work();
        if !is_damage(&result) {
            return result;
        }
        let mut stores = self.index.stores().unwrap_or_default();
        stores.extend(locked(&self.announced).keys().filter_map(crate::discover::store_named));
        self.index.reset()?;
        self.scan(Recheck::None, &|| true)?;
        self.refresh_stores(&stores)?;
        work()
    }
}

/// What these mutexes guard stays usable whatever a panicking thread left half done.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
