//! The service's one file watcher, and the folders that it watches for each purpose.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use notify::RecursiveMode;
use parking_lot::Mutex;

use super::system_watcher::{SystemWatcher, WatcherEvent};
use crate::config::Context;
use crate::model::AbsPath;
use crate::sources::Watched;

/// An editor keeps a folder for every file that it has ever saved. Only the most recently written are watched.
const STORE_FOLDER_LIMIT: usize = 1000;

/// Linux needs a watch for each folder. On other systems one watch covers a whole tree.
pub(super) const WATCHES_EACH_FOLDER: bool = cfg!(target_os = "linux");

/// Why a folder cannot be watched. It reads as the end of a sentence, after "as".
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub(super) enum WatchError {
    #[error("there are too many folders")]
    OverAllowance,
    #[error("the system's limit of watches is reached")]
    SystemLimit,
    #[error("its disk does not report what Windows or another host writes there")]
    SharedWithHost,
    #[error("{0}")]
    Other(String),
}

impl From<notify::Error> for WatchError {
    fn from(error: notify::Error) -> Self {
        match &error.kind {
            notify::ErrorKind::MaxFilesWatch => Self::SystemLimit,
            notify::ErrorKind::Io(error) => Self::Other(crate::error::cause(error)),
            _ => Self::Other(error.to_string()),
        }
    }
}

/// Why a folder is watched. One folder may be watched for several purposes, and then still costs one watch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// It belongs to a store. Stores matter most, and do not count against the allowance.
    Store,
    /// It is in a protected project. When the allowance is used up, it takes the watch of a `Browsing` folder.
    Recording,
    /// It is in a project that the window lists.
    Browsing,
}

pub(super) struct StoreWatch {
    pub is_new: bool,
    /// Some of the store's folders are not watched.
    pub is_partial: bool,
}

pub(super) struct FolderWatcher(Mutex<Watches>);

struct Watches {
    system: Result<SystemWatcher, WatchError>,
    /// The most folders to watch in projects.
    allowance: usize,
    active: BTreeMap<AbsPath, RecursiveMode>,
    /// The active folders of each [`Purpose`].
    wanted: [BTreeSet<AbsPath>; 3],
    has_displaced: bool,
}

impl FolderWatcher {
    /// `on_event` must not use this watcher: it runs on the thread that [`watch`](Self::watch) waits for.
    pub fn new(context: &Context, on_event: impl FnMut(WatcherEvent) + Send + 'static) -> Self {
        let home = AbsPath::new(&context.home);
        Self(Mutex::new(Watches {
            system: SystemWatcher::new(std::env::consts::OS, home, on_event)
                .map_err(WatchError::from),
            allowance: context.most_folders_watched,
            active: BTreeMap::new(),
            wanted: Default::default(),
            has_displaced: false,
        }))
    }

    /// Returns whether the watch is new for this purpose. If it is, the caller may have missed an earlier change.
    pub fn watch(
        &self,
        folder: &AbsPath,
        mode: RecursiveMode,
        purpose: Purpose,
    ) -> Result<bool, WatchError> {
        let mut watches = self.0.lock();
        let current = watches.active.get(folder).copied();
        if current == Some(mode) || current == Some(RecursiveMode::Recursive) {
            return Ok(watches.wanted[purpose as usize].insert(folder.clone()));
        }
        if current.is_none() {
            watches.make_room(purpose)?;
        }
        let system = watches.system.as_mut().map_err(|error| error.clone())?;
        if current.is_some() {
            system.unwatch(folder);
        }
        if let Err(error) = system.watch(folder, mode) {
            watches.remove(folder);
            // A folder that is gone or unreadable has no changes to report, and the search reports an unreadable one.
            return if std::fs::read_dir(folder.to_path()).is_err() {
                Ok(false)
            } else {
                Err(error.into())
            };
        }
        watches.active.insert(folder.clone(), mode);
        watches.wanted[purpose as usize].insert(folder.clone());
        Ok(true)
    }

    pub fn watch_store(
        &self,
        Watched {
            folder,
            with_children,
        }: &Watched,
    ) -> Result<StoreWatch, WatchError> {
        let is_recursive = *with_children && !WATCHES_EACH_FOLDER;
        let mode = if is_recursive {
            RecursiveMode::Recursive
        } else {
            RecursiveMode::NonRecursive
        };
        let mut watch = StoreWatch {
            is_new: self.watch(folder, mode, Purpose::Store)?,
            is_partial: false,
        };
        if *with_children && WATCHES_EACH_FOLDER {
            let listing = std::fs::read_dir(folder.to_path())
                .into_iter()
                .flatten()
                .flatten();
            let mut children: Vec<_> = listing
                .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
                .collect();
            watch.is_partial = children.len() > STORE_FOLDER_LIMIT;
            if watch.is_partial {
                children.sort_by_cached_key(|entry| {
                    Reverse(entry.metadata().and_then(|found| found.modified()).ok())
                });
            }
            for child in children.iter().take(STORE_FOLDER_LIMIT) {
                watch.is_new |= self.watch(&AbsPath::new(&child.path()), mode, Purpose::Store)?;
            }
        }
        Ok(watch)
    }

    /// Whether any `Browsing` folder has lost its watch to a `Recording` one since the last call.
    pub fn take_displaced(&self) -> bool {
        std::mem::take(&mut self.0.lock().has_displaced)
    }

    /// Ends every watch at or beneath a folder that was moved, removed or replaced. The system's watch follows a
    /// folder that is moved, and would otherwise report its changes under the old path.
    pub fn forget_beneath(&self, folder: &AbsPath) {
        let mut watches = self.0.lock();
        if watches.active.contains_key(folder) {
            let stale: Vec<AbsPath> = watches
                .active
                .keys()
                .filter(|path| folder.contains(path))
                .cloned()
                .collect();
            for path in &stale {
                watches.remove(path);
            }
        }
    }

    /// Stops watching for one purpose in the folders that `is_released` picks. Their other purposes keep their watches.
    pub fn release(&self, purpose: Purpose, is_released: impl Fn(&AbsPath) -> bool) {
        let mut watches = self.0.lock();
        let released: Vec<AbsPath> = watches.wanted[purpose as usize]
            .extract_if(.., is_released)
            .collect();
        for path in &released {
            if !watches.wanted.iter().any(|folders| folders.contains(path)) {
                watches.remove(path);
            }
        }
    }
}

impl Watches {
    fn make_room(&mut self, purpose: Purpose) -> Result<(), WatchError> {
        let [stores, recording, browsing] = &self.wanted;
        if purpose == Purpose::Store
            || !WATCHES_EACH_FOLDER
            || self.active.len() - stores.len() < self.allowance
        {
            return Ok(());
        }
        if purpose == Purpose::Browsing {
            return Err(WatchError::OverAllowance);
        }
        let spare = browsing
            .iter()
            .rfind(|folder| !recording.contains(folder) && !stores.contains(folder));
        let spare = spare.cloned().ok_or(WatchError::OverAllowance)?;
        self.remove(&spare);
        self.has_displaced = true;
        Ok(())
    }

    fn remove(&mut self, folder: &AbsPath) {
        for folders in &mut self.wanted {
            folders.remove(folder);
        }
        if self.active.remove(folder).is_some()
            && let Ok(system) = &mut self.system
        {
            system.unwatch(folder);
        }
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn one_allowance_serves_protected_projects_first_and_a_shared_watch_outlives_one_purpose() {
        let home = tempfile::tempdir().unwrap();
        let context = Context {
            most_folders_watched: 2,
            ..Context::within(home.path())
        };
        let watcher = FolderWatcher::new(&context, drop);
        let watch = |name: &str, purpose| {
            std::fs::create_dir_all(home.path().join(name)).unwrap();
            watcher.watch(
                &AbsPath::new(&home.path().join(name)),
                RecursiveMode::NonRecursive,
                purpose,
            )
        };
        assert_eq!(watch("store", Purpose::Store), Ok(true));
        assert_eq!(watch("both", Purpose::Browsing), Ok(true));
        assert_eq!(watch("listed", Purpose::Browsing), Ok(true));
        assert_eq!(
            watch("another", Purpose::Browsing),
            Err(WatchError::OverAllowance)
        );

        assert_eq!(watch("both", Purpose::Recording), Ok(true));
        assert!(!watcher.take_displaced());
        assert_eq!(watch("protected", Purpose::Recording), Ok(true));
        assert!(watcher.take_displaced());
        assert_eq!(
            watch("listed", Purpose::Browsing),
            Err(WatchError::OverAllowance)
        );
        assert_eq!(
            watch("another", Purpose::Recording),
            Err(WatchError::OverAllowance)
        );

        watcher.release(Purpose::Recording, |_| true);
        assert_eq!(watch("both", Purpose::Browsing), Ok(false));
        assert_eq!(watch("listed", Purpose::Browsing), Ok(true));
    }
}
