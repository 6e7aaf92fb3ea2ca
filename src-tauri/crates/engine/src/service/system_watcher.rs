//! The system's own watches. On Windows, a watch stops anyone from renaming the folders above it. So the user's own
//! folders are watched there through the topmost folder around them, and the events of its other contents are dropped.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use notify::{Config, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use parking_lot::RwLock;

use crate::model::AbsPath;

pub(super) type WatcherEvent = notify::Result<notify::Event>;

type Wanted = BTreeMap<AbsPath, RecursiveMode>;

pub(super) struct SystemWatcher {
    system: RecommendedWatcher,
    /// `None` on the systems where each folder has its own watch.
    home: Option<AbsPath>,
    wanted: Arc<RwLock<Wanted>>,
    tops: HashMap<AbsPath, Top>,
}

#[derive(Default)]
struct Top {
    /// How many of the wanted folders it stands for.
    folders: usize,
    /// None of them has been given up since its watch began. One that was may have been on a disk that went away.
    is_trusted: bool,
}

/// The folder in the home or in the drive's root that `folder` is at or beneath. `None` for the tools' own folders, which
/// are busy, and which nobody renames.
fn top_around(home: &AbsPath, folder: &AbsPath) -> Option<AbsPath> {
    let is_top = |top: &AbsPath| {
        top.parent()
            .is_some_and(|above| above.contains(home) || above.parent().is_none())
    };
    let top = folder.ancestors().find(is_top)?;
    let is_tools = top.name().starts_with('.') || top.name() == "AppData";
    (!is_tools && !top.contains(home)).then_some(top)
}

fn is_wanted(wanted: &Wanted, path: &AbsPath) -> bool {
    let reports = |(depth, folder): (usize, AbsPath)| {
        let mode = wanted.get(&folder);
        mode.is_some_and(|mode| depth < 2 || *mode == RecursiveMode::Recursive)
    };
    path.ancestors().enumerate().any(reports)
}

impl SystemWatcher {
    pub fn new(
        system: &str,
        home: AbsPath,
        mut on_event: impl FnMut(WatcherEvent) + Send + 'static,
    ) -> notify::Result<Self> {
        let config = Config::default()
            .with_event_kinds(EventKindMask::CORE)
            .with_follow_symlinks(false);
        let home = (system == "windows").then_some(home);
        let wanted = Arc::<RwLock<Wanted>>::default();
        let filter = home.is_some().then(|| wanted.clone());
        let pass_on = move |mut event: WatcherEvent| {
            if let (Ok(event), Some(wanted)) = (&mut event, &filter) {
                event
                    .paths
                    .retain(|path| is_wanted(&wanted.read(), &AbsPath::new(path)));
                if event.paths.is_empty() && !event.need_rescan() {
                    return;
                }
            }
            on_event(event);
        };
        Ok(Self {
            system: RecommendedWatcher::new(pass_on, config)?,
            home,
            wanted,
            tops: HashMap::new(),
        })
    }

    /// The folder must not be watched already.
    pub fn watch(&mut self, folder: &AbsPath, mode: RecursiveMode) -> notify::Result<()> {
        let Some(home) = &self.home else {
            return self.system.watch(&folder.to_path(), mode);
        };
        match top_around(home, folder) {
            None => self.system.watch(&folder.to_path(), mode)?,
            Some(_) if !folder.to_path().exists() => return Err(notify::Error::path_not_found()),
            Some(top) => {
                let known = self.tops.entry(top.clone()).or_default();
                if !known.is_trusted {
                    let _ = self.system.unwatch(&top.to_path());
                    self.system
                        .watch(&top.to_path(), RecursiveMode::Recursive)?;
                }
                (known.folders, known.is_trusted) = (known.folders + 1, true);
            }
        }
        self.wanted.write().insert(folder.clone(), mode);
        Ok(())
    }

    pub fn unwatch(&mut self, folder: &AbsPath) {
        let top = self.home.as_ref().and_then(|home| top_around(home, folder));
        let was_wanted = self.wanted.write().remove(folder).is_some();
        if let Some(top) = &top {
            match self.tops.get_mut(top).filter(|_| was_wanted) {
                Some(Top { folders: 0 | 1, .. }) => drop(self.tops.remove(top)),
                Some(known) => {
                    return (known.folders, known.is_trusted) = (known.folders - 1, false);
                }
                None => return,
            }
        }
        // The watch has ended by itself if the folder has gone.
        let _ = self
            .system
            .unwatch(&top.as_ref().unwrap_or(folder).to_path());
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;
    use std::time::Duration;

    use super::*;

    #[test]
    fn the_topmost_folder_is_never_the_home_or_a_tools_own() {
        let drive = if cfg!(windows) { "C:/" } else { "/" };
        let path = |name: &str| AbsPath::new(format!("{drive}{name}").as_ref());
        let top = |name| top_around(&path("Users/me"), &path(name));
        assert_eq!(
            top("Users/me/source/repos/shop/.git"),
            Some(path("Users/me/source"))
        );
        assert_eq!(top("code/shop"), Some(path("code")));
        for own in [
            "",
            "Users",
            "Users/me",
            "Users/me/.claude/projects",
            "Users/me/AppData/Roaming/Code",
        ] {
            assert_eq!(top(own), None, "{own}");
        }
    }

    #[test]
    fn one_watch_serves_two_projects_and_reports_only_those() {
        let home = tempfile::tempdir().unwrap();
        let home = crate::disk::real_path(home.path());
        let [one, two, other] = ["one", "two", "other"].map(|name| home.child("work").child(name));
        for folder in [&one, &two, &other] {
            std::fs::create_dir_all(folder.to_path()).unwrap();
        }
        let (sender, events) = mpsc::channel();
        let mut watcher = SystemWatcher::new("windows", home.clone(), move |event| {
            drop(sender.send(event))
        })
        .unwrap();
        for folder in [&one, &two] {
            watcher.watch(folder, RecursiveMode::Recursive).unwrap();
        }
        assert_eq!(Vec::from_iter(watcher.tops.keys()), [&home.child("work")]);
        watcher.unwatch(&one);
        for folder in [&other, &one, &two] {
            std::fs::write(folder.child("a.txt").to_path(), "a").unwrap();
        }
        let first = events
            .recv_timeout(Duration::from_secs(20))
            .unwrap()
            .unwrap();
        assert!(two.contains(&AbsPath::new(&first.paths[0])), "{first:?}");
        watcher.unwatch(&two);
        assert!(watcher.tops.is_empty());
    }
}
