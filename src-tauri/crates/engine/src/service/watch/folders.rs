//! The set of folders that the system is watching for us.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use notify::{Config, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use crate::config::Context;
use crate::model::AbsPath;
use crate::sources::Watched;

/// An editor keeps a folder for every file that it has ever saved. Those last written to are the ones in use.
const STORE_FOLDER_LIMIT: usize = 1000;

/// Elsewhere one watch covers a whole tree.
pub(crate) const WATCHES_EACH_FOLDER: bool = cfg!(target_os = "linux");

pub(crate) struct Reach {
    pub is_new: bool,
    /// Some of its folders are left out.
    pub is_partial: bool,
}

pub(crate) struct Folders {
    most_in_projects: usize,
    watcher: Result<RecommendedWatcher, String>,
    watched: BTreeSet<AbsPath>,
}

impl Folders {
    pub fn new(context: &Context, take: impl FnMut(notify::Result<notify::Event>) + Send + 'static) -> Self {
        let config = Config::default().with_event_kinds(EventKindMask::CORE).with_follow_symlinks(false);
        let watcher = RecommendedWatcher::new(take, config);
        Self {
            watcher: watcher.map_err(|error| explain(&error)),
            watched: BTreeSet::new(),
            most_in_projects: context.most_folders_watched,
        }
    }

    /// Returns whether the watch is new, or why there can be none.
    pub fn watch(&mut self, folder: &AbsPath, mode: RecursiveMode) -> Result<bool, String> {
        if self.watched.contains(folder) {
            return Ok(false);
        }
        let watcher = self.watcher.as_mut().map_err(|reason| reason.clone())?;
        match watcher.watch(&folder.to_path(), mode) {
            Ok(()) => Ok(self.watched.insert(folder.clone())),
            // One that has gone or is closed to us has nothing to tell, and the search reports the latter.
            Err(_) if std::fs::read_dir(folder.to_path()).is_err() => Ok(false),
            Err(error) => Err(explain(&error)),
        }
    }

    pub fn watch_for_store(&mut self, Watched { folder, with_children }: &Watched) -> Result<Reach, String> {
        let mode =
            if *with_children && !WATCHES_EACH_FOLDER { RecursiveMode::Recursive } else { RecursiveMode::NonRecursive };
        let mut reach = Reach { is_new: self.watch(folder, mode)?, is_partial: false };
        if *with_children && WATCHES_EACH_FOLDER {
            let listing = std::fs::read_dir(folder.to_path()).into_iter().flatten().flatten();
            let mut children: Vec<_> =
                listing.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir())).collect();
            reach.is_partial = children.len() > STORE_FOLDER_LIMIT;
            if reach.is_partial {
                children.sort_by_cached_key(|entry| Reverse(entry.metadata().and_then(|found| found.modified()).ok()));
            }
            for child in children.iter().take(STORE_FOLDER_LIMIT) {
                reach.is_new |= self.watch(&AbsPath::new(&child.path()), RecursiveMode::NonRecursive)?;
            }
        }
        Ok(reach)
    }

    /// Leaves room for stores, which matter more.
    pub fn watch_in_project(&mut self, folder: &AbsPath) -> Result<bool, String> {
        if self.watched.len() >= self.most_in_projects && !self.watched.contains(folder) {
            return Err("there are too many folders".into());
        }
        self.watch(folder, RecursiveMode::NonRecursive)
    }

    /// A watch stays with a folder that is moved, and ends with one that is removed.
    pub fn forget_beneath(&mut self, folder: &AbsPath) {
        if self.watched.contains(folder) {
            for gone in self.watched.extract_if(.., |watched| folder.contains(watched)) {
                if let Ok(watcher) = &mut self.watcher {
                    let _ = watcher.unwatch(&gone.to_path());
                }
            }
        }
    }
}

fn explain(error: &notify::Error) -> String {
    match &error.kind {
        notify::ErrorKind::MaxFilesWatch => "the system's limit of watches is reached".into(),
        notify::ErrorKind::Io(error) => crate::error::cause(error),
        _ => error.to_string(),
    }
}
