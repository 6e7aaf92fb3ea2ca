//! Reads the files beneath one folder without ever following a symlink.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read, Write};
use std::sync::Arc;

#[cfg(unix)]
use cap_fs_ext::DirExt;
use parking_lot::Mutex;
use rayon::prelude::*;

use super::database_lock::DatabaseLock;
use super::platform::{self, Dir};
use super::stat::{Kind, Stat, is_missing, is_racy};
use crate::model::{AbsPath, Attributes, Content, Hashing, RelPath, State};

/// Fewer files are not worth handing to another thread.
const MIN_FILES_PER_THREAD: usize = 16;

/// Folders that could not be listed, each with the reason.
type Unlisted = Vec<(AbsPath, io::Error)>;

/// What a [`Tree`] has at a path.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum OnDisk {
    Is(State),
    /// A pipe, socket or device.
    Special,
    /// This folder on the way to the path is a link.
    BehindLink(RelPath),
}

/// Remembers hashes, so that a file is not read again while its size, times and inode stay the same.
#[derive(Clone, Default)]
pub(crate) struct HashCache(Arc<Mutex<HashMap<AbsPath, (Stat, Content)>>>);

impl HashCache {
    const CAPACITY: usize = 100_000;

    fn get(&self, path: &AbsPath, stat: &Stat) -> Option<Content> {
        let known = self.0.lock();
        known
            .get(path)
            .filter(|(then, _)| then == stat)
            .map(|(_, content)| *content)
    }

    fn put(&self, path: AbsPath, stat: Stat, content: Content) {
        let mut known = self.0.lock();
        if known.len() >= Self::CAPACITY {
            known.clear();
        }
        known.insert(path, (stat, content));
    }
}

/// An open folder. Every path is walked from it one name at a time, so none can lead outside.
pub(crate) struct Tree {
    root: Dir,
    path: AbsPath,
    hashes: HashCache,
}

impl Tree {
    pub fn open(path: &AbsPath) -> io::Result<Self> {
        Ok(Self {
            root: platform::open_folder(path)?,
            path: path.clone(),
            hashes: HashCache::default(),
        })
    }

    /// Opens `path` or, if it is gone, the closest folder above it.
    pub fn open_nearest(path: &AbsPath, hashes: &HashCache) -> io::Result<Self> {
        for folder in path.ancestors() {
            match Self::open(&folder) {
                Err(error) if is_missing(&error) => {}
                opened => {
                    return opened.map(|tree| Self {
                        hashes: hashes.clone(),
                        ..tree
                    });
                }
            }
        }
        Err(io::ErrorKind::NotFound.into())
    }

    pub fn subtree(&self, path: &RelPath) -> io::Result<Self> {
        Ok(Self {
            root: self.folder(Some(path))?,
            path: self.path.join(path),
            hashes: self.hashes.clone(),
        })
    }

    pub fn path(&self) -> &AbsPath {
        &self.path
    }

    /// Opens a folder in the tree. `None` is the tree's own folder.
    pub(super) fn folder(&self, path: Option<&RelPath>) -> io::Result<Dir> {
        match path {
            None => self.root.try_clone(),
            Some(path) => self.in_parent(path, |parent| parent.open_dir_nofollow(path.os_name())),
        }
    }

    /// Runs `act` on the folder that holds `path`, which is reached without following a link.
    pub(super) fn in_parent<T>(
        &self,
        path: &RelPath,
        act: impl FnOnce(&Dir) -> io::Result<T>,
    ) -> io::Result<T> {
        let mut parent = None;
        for folder in path.folders() {
            parent = Some(
                parent
                    .as_ref()
                    .unwrap_or(&self.root)
                    .open_dir_nofollow(folder.os_name())?,
            );
        }
        act(parent.as_ref().unwrap_or(&self.root))
    }

    fn stat_or_fail(&self, path: &RelPath) -> io::Result<Stat> {
        self.in_parent(path, |parent| platform::stat_in(parent, &path.os_name()))
    }

    /// The first name on the way to `path` that is not a real folder.
    fn first_non_folder(&self, path: &RelPath) -> Option<(RelPath, Kind)> {
        let mut kinds = path
            .folders()
            .map_while(|folder| Some((self.stat_or_fail(&folder).ok()?.kind, folder)));
        kinds
            .find(|(kind, _)| *kind != Kind::Folder)
            .map(|(kind, folder)| (folder, kind))
    }

    /// Returns `None` if nothing can be reached at `path` without following a link.
    pub fn stat(&self, path: &RelPath) -> io::Result<Option<Stat>> {
        match self.stat_or_fail(path) {
            Ok(stat) => Ok(Some(stat)),
            Err(error) if is_missing(&error) || self.first_non_folder(path).is_some() => Ok(None),
            Err(error) => Err(error),
        }
    }

    pub fn kind(&self, path: &RelPath) -> Option<Kind> {
        self.stat(path).ok().flatten().map(|stat| stat.kind)
    }

    /// The owner and extended attributes of what is at `path`, on systems that have them.
    pub fn attributes(&self, path: &RelPath, kind: Kind) -> Option<Attributes> {
        let _lock = DatabaseLock::take(&self.path.join(path));
        self.in_parent(path, |parent| {
            platform::attributes_in(parent, &path.os_name(), kind)
        })
        .ok()
    }

    /// Opens a regular file, and nothing else.
    pub fn open_file(&self, path: &RelPath) -> io::Result<File> {
        let file = self.in_parent(path, |parent| platform::open_in(parent, &path.os_name()))?;
        if file.metadata()?.is_file() {
            Ok(file)
        } else {
            Err(io::Error::other("it is not a regular file"))
        }
    }

    /// Reads a regular file, provided that its metadata still equals `listed` afterwards. On `None`, fall back to
    /// [`Self::read`].
    pub fn read_as_listed(&self, path: &RelPath, listed: &Stat) -> Option<Vec<u8>> {
        let _lock = DatabaseLock::take(&self.path.join(path));
        let file = (listed.kind == Kind::File)
            .then(|| self.open_file(path))?
            .ok()?;
        // Asking for one byte more shows whether the file has grown.
        let mut bytes = Vec::with_capacity(usize::try_from(listed.size).ok()? + 1);
        let size = (&file).take(listed.size + 1).read_to_end(&mut bytes).ok()?;
        (size as u64 == listed.size && platform::stat_of(&file).ok()? == *listed).then_some(bytes)
    }

    /// What is at `path`, reading it only if it may have changed since it was last read.
    pub fn look(&self, path: &RelPath) -> io::Result<OnDisk> {
        let stat = self.stat(path)?;
        match stat
            .and_then(|stat| Some((self.hashes.get(&self.path.join(path), &stat)?, stat.mode)))
        {
            Some((content, mode)) => Ok(OnDisk::Is(State::File { content, mode })),
            None => self.read_found(path, stat, &mut io::sink()),
        }
    }

    /// What is at `path`, with its bytes, or a link's target, written to `out`.
    pub fn read(&self, path: &RelPath, out: &mut dyn Write) -> io::Result<OnDisk> {
        self.read_found(path, self.stat(path)?, out)
    }

    fn read_found(
        &self,
        path: &RelPath,
        stat: Option<Stat>,
        out: &mut dyn Write,
    ) -> io::Result<OnDisk> {
        let Some(stat) = stat else {
            return Ok(match self.first_non_folder(path) {
                Some((link, Kind::Link)) => OnDisk::BehindLink(link),
                _ => OnDisk::Is(State::Absent),
            });
        };
        let mut out = Hashing::new(out);
        Ok(OnDisk::Is(match stat.kind {
            Kind::Special => return Ok(OnDisk::Special),
            Kind::Folder => State::Folder {
                mode: Some(stat.mode),
            },
            Kind::Link => {
                let target =
                    self.in_parent(path, |parent| parent.read_link_contents(path.os_name()))?;
                out.write_all(target.as_os_str().as_encoded_bytes())?;
                State::Link {
                    content: out.content(),
                }
            }
            Kind::File => {
                let _lock = DatabaseLock::take(&self.path.join(path));
                let was_settled = !is_racy(stat.changed);
                let mut file = io::BufReader::with_capacity(64 << 10, self.open_file(path)?);
                io::copy(&mut file, &mut out)?;
                if was_settled && platform::stat_of(file.get_ref())? == stat {
                    self.hashes.put(self.path.join(path), stat, out.content());
                }
                State::File {
                    content: out.content(),
                    mode: stat.mode,
                }
            }
        }))
    }

    /// Maps `visit` over the items in parallel, and keeps their order. Each item is given the tree of its own folder,
    /// which is opened once for consecutive items.
    pub fn map_by_folder<Item: Sync, Outcome: Send>(
        &self,
        items: &[Item],
        path_of: impl Fn(&Item) -> &AbsPath + Sync,
        visit: impl Fn(&Self, &Item) -> Outcome + Sync,
    ) -> Vec<Outcome> {
        let neighbours = Vec::from_iter(items.chunk_by(|a, b| path_of(a).is_beside(path_of(b))));
        let visit_all = |items: &[Item]| {
            let folder = path_of(&items[0])
                .relative_to(&self.path)
                .and_then(|path| self.subtree(&path.parent()?).ok());
            let items = items.par_iter().with_min_len(MIN_FILES_PER_THREAD);
            items
                .map(|item| visit(folder.as_ref().unwrap_or(self), item))
                .collect::<Vec<_>>()
        };
        neighbours
            .into_par_iter()
            .flat_map_iter(visit_all)
            .collect()
    }

    /// What lies directly in a folder, by name. `None` is the tree's own folder.
    pub fn children(&self, folder: Option<&RelPath>) -> io::Result<Vec<(RelPath, Kind)>> {
        let mut children = Vec::new();
        let entries = match folder {
            None => self.root.entries()?,
            Some(_) => self.folder(folder)?.entries()?,
        };
        for entry in entries {
            let entry = entry?;
            let path = RelPath::child_of(folder, &entry.file_name());
            let listed = entry.file_type()?;
            let kind = match Kind::of(listed.is_symlink(), listed.is_dir(), listed.is_file()) {
                // Some file systems do not report a file's type in their listings.
                Kind::Special => self.kind(&path).unwrap_or(Kind::Special),
                kind => kind,
            };
            children.push((path, kind));
        }
        children.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        Ok(children)
    }

    /// Like [`Self::children`], with each one's metadata and in no order. A child that vanishes meanwhile is left out,
    /// and the flag is true if such a child was a folder.
    pub fn stat_children(
        &self,
        folder: Option<&RelPath>,
    ) -> io::Result<(Vec<(RelPath, Stat)>, bool)> {
        let mut children = Vec::new();
        let mut has_lost_folder = false;
        let take = |name: &OsStr, is_listed_as_folder: bool, stat: io::Result<Stat>| {
            match stat {
                Ok(stat) => children.push((RelPath::child_of(folder, name), stat)),
                Err(error) if is_missing(&error) => has_lost_folder |= is_listed_as_folder,
                Err(error) => return Err(error),
            }
            Ok(())
        };
        match folder {
            None => platform::stat_each(&self.root, None, take)?,
            Some(path) => self.in_parent(path, |parent| {
                platform::stat_each(parent, Some(&path.os_name()), take)
            })?,
        }
        Ok((children, has_lost_folder))
    }

    /// Everything beneath the tree with its stat, and the folders that could not be listed.
    pub fn stat_all(&self) -> (Vec<(RelPath, Stat)>, Unlisted) {
        let mut found = Vec::new();
        let mut unreadable = Vec::new();
        let mut pending = vec![None];
        while let Some(folder) = pending.pop() {
            match self.stat_children(folder.as_ref()) {
                Ok((children, _)) => {
                    pending.extend(
                        children
                            .iter()
                            .filter(|(_, stat)| stat.kind == Kind::Folder)
                            .map(|(path, _)| Some(path.clone())),
                    );
                    found.extend(children);
                }
                Err(error) if is_missing(&error) => {}
                Err(error) => unreadable.push((
                    folder.map_or_else(|| self.path.clone(), |path| self.path.join(&path)),
                    error,
                )),
            }
        }
        (found, unreadable)
    }

    /// Visits everything beneath `start`; `visit` says whether to enter a folder. Returns the folders that could not
    /// be listed.
    pub fn walk(
        &self,
        start: Option<&RelPath>,
        mut visit: impl FnMut(&RelPath, Kind) -> bool,
    ) -> Unlisted {
        let mut unreadable = Vec::new();
        let mut pending = vec![start.cloned()];
        while let Some(folder) = pending.pop() {
            match self.children(folder.as_ref()) {
                Ok(children) => {
                    for (path, kind) in children {
                        if visit(&path, kind) && kind == Kind::Folder {
                            pending.push(Some(path));
                        }
                    }
                }
                Err(error) if is_missing(&error) => {}
                Err(error) => {
                    unreadable.push((
                        folder.map_or_else(|| self.path.clone(), |path| self.path.join(&path)),
                        error,
                    ));
                }
            }
        }
        unreadable
    }

    /// Whether this file system ignores letter case. It looks up an existing name in the other case, and writes
    /// nothing.
    pub fn folds_case(&self) -> bool {
        let names: Vec<RelPath> = self
            .children(None)
            .unwrap_or_default()
            .into_iter()
            .map(|(name, _)| name)
            .collect();
        let swap = |letter: char| {
            if letter.is_ascii_uppercase() {
                letter.to_ascii_lowercase()
            } else {
                letter.to_ascii_uppercase()
            }
        };
        let mut other_spellings = names
            .iter()
            .filter_map(|name| {
                RelPath::from_stored(&name.as_str().chars().map(swap).collect::<String>())
            })
            .filter(|spelling| !names.contains(spelling));
        other_spellings
            .next()
            .map_or(cfg!(any(windows, target_os = "macos")), |spelling| {
                self.kind(&spelling).is_some()
            })
    }
}
