//! Changes the user's files. Only `restore` makes a [`Writer`].

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Write};
use std::time::SystemTime;

#[cfg(unix)]
use cap_fs_ext::DirExt;
use cap_std::fs::OpenOptions;

use super::platform;
use super::stat::{Kind, is_missing};
use super::tree::{OnDisk, Tree};
use crate::model::{Attributes, Content, RelPath, State};

/// Lets a test watch, fail or interleave with each operation, which it is given by name.
#[cfg(test)]
#[derive(Clone, Default)]
pub(crate) struct Faults(pub std::sync::Arc<std::sync::Mutex<Option<FaultHook>>>);
#[cfg(test)]
type FaultHook = Box<dyn FnMut(&'static str) -> io::Result<()> + Send>;

/// How many files are kept open to be synced in one batch. It is well below macOS's limit of 256 open files.
const SYNCED_TOGETHER: usize = 128;
const SYNCS_PER_THREAD: usize = 8;

/// Syncs the items on several threads, because syncs that wait at the same time share one flush of the disk.
fn sync_together<T: Sync>(
    items: &[T],
    sync: impl Fn(&T) -> io::Result<()> + Sync,
) -> io::Result<()> {
    if items.len() <= 2 * SYNCS_PER_THREAD {
        return items.iter().try_for_each(sync);
    }
    std::thread::scope(|threads| {
        let running = Vec::from_iter(
            items
                .chunks(SYNCS_PER_THREAD)
                .map(|some| threads.spawn(|| some.iter().try_for_each(&sync))),
        );
        running.into_iter().try_for_each(|thread| {
            thread
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    })
}

pub(crate) fn is_temporary(name: &str) -> bool {
    name.starts_with(".backtrail-") && name.ends_with(".tmp")
}

impl Tree {
    /// Only its owner may change a mode, and Windows has none.
    pub fn may_change_mode(&self, _path: &RelPath) -> bool {
        #[cfg(unix)]
        {
            let user = rustix::process::geteuid();
            let found = self.path().join(_path).to_path().symlink_metadata();
            let owner = found.map(|found| std::os::unix::fs::MetadataExt::uid(&found));
            user.is_root() || owner.is_ok_and(|owner| owner == user.as_raw())
        }
        #[cfg(not(unix))]
        false
    }

    /// For pruning: moves a folder to `temporary`, at the top of this tree, in one step.
    pub fn set_aside(&self, folder: &RelPath, temporary: &OsStr) -> io::Result<()> {
        self.in_parent(folder, |parent| {
            parent.rename(folder.os_name(), &self.folder(None)?, temporary)
        })
    }

    /// Deletes what was set aside, if anything was.
    pub fn remove_set_aside(&self, temporary: &OsStr) -> io::Result<()> {
        match self.folder(None)?.remove_dir_all(temporary) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            result => result,
        }
    }

    /// Deletes a file from another tool's store. Use it only to prune what the user has reviewed.
    pub fn remove_copy(&self, file: &RelPath) -> io::Result<()> {
        self.in_parent(file, |parent| parent.remove_file(file.os_name()))
    }
}

/// A temporary file that, once synced, is ready to take its target's place.
pub(crate) struct Staged {
    path: RelPath,
    is_hard_link: bool,
}

impl Staged {
    pub fn path(&self) -> &RelPath {
        &self.path
    }
}

/// Changes the files in a tree. New content is staged in a temporary file, synced, and then renamed into place.
pub(crate) struct Writer<'a> {
    tree: &'a Tree,
    /// Folders whose listing has changed since they were synced.
    unsynced: BTreeSet<Option<RelPath>>,
    /// Staged files that are yet to be synced.
    written: Vec<File>,
    #[cfg(test)]
    faults: Faults,
}

impl<'a> Writer<'a> {
    pub fn new(tree: &'a Tree) -> Self {
        Self {
            tree,
            unsynced: BTreeSet::new(),
            written: Vec::new(),
            #[cfg(test)]
            faults: Faults::default(),
        }
    }

    #[cfg(test)]
    pub fn with_faults(self, faults: Faults) -> Self {
        Self { faults, ..self }
    }

    /// Gives a test the chance to fail the operation. Outside tests it does nothing.
    fn begin(&self, _operation: &'static str) -> io::Result<()> {
        #[cfg(test)]
        if let Some(hook) = self.faults.0.lock().unwrap().as_mut() {
            return hook(_operation);
        }
        Ok(())
    }

    /// The path of the staged file. Its name is derived from the restore and the target, so recovery can find it
    /// without keeping a record.
    fn temporary(folder: Option<&RelPath>, target: &RelPath, restore: &str) -> RelPath {
        let target = blake3::hash(target.as_str().as_bytes()).to_hex();
        RelPath::child_of(
            folder,
            OsStr::new(&format!(".backtrail-{restore}-{}.tmp", &target[..16])),
        )
    }

    /// Writes what `fill` gives into `folder`, which is the closest one above `target` that exists already: staging
    /// makes no folders, so a failure leaves no trace. Without `attributes`, it gets those of the file that it replaces.
    pub fn stage(
        &mut self,
        folder: Option<&RelPath>,
        target: &RelPath,
        restore: &str,
        state: &State,
        attributes: Option<&Attributes>,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<Staged> {
        let temporary = Self::temporary(folder, target, restore);
        let folder = self.tree.folder(folder)?;
        self.begin("create")?;
        if let State::File { mode, .. } = *state {
            let mut options = OpenOptions::new();
            platform::keep_private(options.write(true).create_new(true));
            let mut file: File = folder.open_with(temporary.os_name(), &options)?.into_std();
            self.begin("write")?;
            fill(&mut file)?;
            platform::set_attributes(
                &file,
                self.tree.open_file(target).ok().as_ref(),
                attributes,
                mode,
            )?;
            self.begin("sync")?;
            self.written.push(file);
        } else {
            let mut link_target = Vec::new();
            fill(&mut link_target)?;
            platform::create_link(&folder, &temporary.os_name(), &link_target)?;
            if let Some(attributes) = attributes {
                platform::set_link_owner(&folder, &temporary.os_name(), attributes);
            }
        }
        Ok(Staged {
            path: temporary,
            is_hard_link: false,
        })
    }

    /// Like [`Self::stage`], but as one more name of `other`. `None` unless that is just as `state` says, and the system
    /// allows the link.
    pub fn stage_hard_link(
        &self,
        folder: Option<&RelPath>,
        target: &RelPath,
        restore: &str,
        state: &State,
        other: &RelPath,
    ) -> io::Result<Option<Staged>> {
        if self.tree.read(other, &mut io::sink()).ok() != Some(OnDisk::Is(*state)) {
            return Ok(None);
        }
        let temporary = Self::temporary(folder, target, restore);
        let folder = self.tree.folder(folder)?;
        self.begin("create")?;
        let linked = self.tree.in_parent(other, |from| {
            platform::create_hard_link(from, &other.os_name(), &folder, &temporary.os_name())
        });
        // The other name may have been replaced in the meantime.
        if linked.is_ok() && self.tree.read(&temporary, &mut io::sink())? == OnDisk::Is(*state) {
            return Ok(Some(Staged {
                path: temporary,
                is_hard_link: true,
            }));
        }
        self.discard(target, restore).map(|()| None)
    }

    /// Makes a lock file, and fails with `AlreadyExists` if there is one. Where the disk allows, it appears with its text.
    pub fn create_lock(&mut self, lock: &RelPath, restore: &str, text: &str) -> io::Result<()> {
        let state = State::File {
            content: Content::of(text.as_bytes()),
            mode: 0o644,
        };
        let fill = |out: &mut dyn Write| out.write_all(text.as_bytes());
        let staged = self.stage(lock.parent().as_ref(), lock, restore, &state, None, fill)?;
        self.sync_staged()?;
        // On a disk that is failing, a lock made in two steps could stay empty, and then pass for git's own.
        let lacks_links = |error: &io::Error| match error.kind() {
            io::ErrorKind::AlreadyExists | io::ErrorKind::StorageFull => false,
            io::ErrorKind::Unsupported | io::ErrorKind::PermissionDenied => true,
            _ => !cfg!(target_os = "linux"),
        };
        self.tree.in_parent(lock, |folder| {
            match platform::create_hard_link(
                folder,
                &staged.path.os_name(),
                folder,
                &lock.os_name(),
            ) {
                Err(error) if lacks_links(&error) => {
                    let mut options = OpenOptions::new();
                    fill(
                        &mut folder
                            .open_with(lock.os_name(), options.write(true).create_new(true))?,
                    )
                }
                linked => linked,
            }
        })?;
        self.discard(lock, restore)
    }

    pub fn has_many_to_sync(&self) -> bool {
        self.written.len() >= SYNCED_TOGETHER
    }

    /// Syncs the staged files. Call this before putting any of them in place.
    pub fn sync_staged(&mut self) -> io::Result<()> {
        sync_together(&std::mem::take(&mut self.written), platform::sync_file)
    }

    /// Removes whatever a restore staged for `target` and did not use.
    pub fn discard(&self, target: &RelPath, restore: &str) -> io::Result<()> {
        for folder in target.folders().map(Some).chain([None]) {
            let temporary = Self::temporary(folder.as_ref(), target, restore);
            if let Some(kind) = self.tree.kind(&temporary) {
                self.begin("discard")?;
                self.tree.in_parent(&temporary, |folder| match kind {
                    Kind::Folder => folder.remove_dir(temporary.os_name()),
                    _ => folder.remove_file_or_symlink(temporary.os_name()),
                })?;
            }
        }
        Ok(())
    }

    /// On Windows, a file that another program has open can be neither replaced nor removed.
    pub fn ensure_unlocked(&self, file: &RelPath) -> io::Result<()> {
        if cfg!(unix) {
            return Ok(());
        }
        self.tree.in_parent(file, |folder| {
            platform::ensure_unlocked(folder, &file.os_name())
        })
    }

    /// Renames a staged file over its target. A rename replaces a symlink, and never writes through it.
    pub fn put_in_place(&mut self, staged: &Staged, target: &RelPath) -> io::Result<()> {
        let temporary = &staged.path;
        self.begin("rename")?;
        if staged.is_hard_link {
            // Build tools go by times. Only its owner may set one, and the bytes matter more.
            let _ = self
                .tree
                .open_file(temporary)
                .and_then(|file| file.set_modified(SystemTime::now()));
        }
        let from = self.tree.folder(temporary.parent().as_ref())?;
        let to = self.tree.folder(target.parent().as_ref())?;
        platform::retry_if_locked(|| from.rename(temporary.os_name(), &to, target.os_name()))?;
        self.unsynced.extend([temporary.parent(), target.parent()]);
        Ok(())
    }

    pub fn remove_file(&mut self, path: &RelPath) -> io::Result<()> {
        self.begin("remove")?;
        self.tree.in_parent(path, |folder| {
            platform::retry_if_locked(|| folder.remove_file_or_symlink(path.os_name()))
        })?;
        self.unsynced.insert(path.parent());
        Ok(())
    }

    /// Fails unless the folder is empty.
    pub fn remove_folder(&mut self, path: &RelPath) -> io::Result<()> {
        self.begin("remove")?;
        self.tree
            .in_parent(path, |folder| folder.remove_dir(path.os_name()))?;
        self.unsynced.remove(&Some(path.clone()));
        self.unsynced.insert(path.parent());
        Ok(())
    }

    /// A folder that had a mode is made under another name, so that a crash cannot leave it in place without that mode.
    pub fn create_folder(
        &mut self,
        path: &RelPath,
        restore: &str,
        mode: Option<u32>,
        attributes: Option<&Attributes>,
    ) -> io::Result<()> {
        self.begin("mkdir")?;
        let made = self.tree.in_parent(path, |parent| match mode {
            _ if self.tree.kind(path).is_some() => Err(io::ErrorKind::AlreadyExists.into()),
            Some(mode) if cfg!(unix) => {
                let temporary = Self::temporary(path.parent().as_ref(), path, restore);
                platform::create_folder(parent, &temporary.os_name(), Some(mode))?;
                platform::set_folder_attributes(
                    &self.tree.folder(Some(&temporary))?,
                    attributes,
                    mode,
                )?;
                parent.rename(temporary.os_name(), parent, path.os_name())
            }
            _ => platform::create_folder(parent, &path.os_name(), mode),
        });
        match made {
            // The folder was made meanwhile, or exists in another letter case. Opening it proves that it is a real
            // folder.
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                self.discard(path, restore)?;
                self.tree.folder(Some(path)).map(drop)
            }
            made => made.map(|()| _ = self.unsynced.insert(path.parent())),
        }
    }

    pub fn set_folder_mode(&mut self, path: &RelPath, mode: u32) -> io::Result<()> {
        self.begin("chmod")?;
        platform::set_folder_attributes(&self.tree.folder(Some(path))?, None, mode)?;
        self.unsynced.insert(Some(path.clone()));
        Ok(())
    }

    /// Makes the renames and removals so far survive a power cut.
    pub fn sync_folders(&mut self) -> io::Result<()> {
        let folders = Vec::from_iter(std::mem::take(&mut self.unsynced).into_iter().rev());
        folders.iter().try_for_each(|_| self.begin("sync folder"))?;
        let tree = self.tree;
        let sync = |path: &Option<RelPath>| match tree.folder(path.as_ref()) {
            Err(error) if is_missing(&error) => Ok(()),
            folder => platform::sync_folder(&folder?),
        };
        folders
            .chunks(SYNCED_TOGETHER)
            .try_for_each(|some| sync_together(some, sync))
    }
}
