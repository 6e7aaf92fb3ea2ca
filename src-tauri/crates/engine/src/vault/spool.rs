//! The spool: a private folder beside the vault, where a hook leaves its checkpoint if it cannot have the vault at once.
//! Each is one file, which appears whole or not at all. The next writer takes them in, in the order of their names.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use super::lock::SideLock;
use super::pending::Pending;
use super::spool_entry::{Head, HeldFile, SpoolEntry, SpooledContents, write_entry};
use super::staging::Staging;
use crate::config::SPOOL_FOLDER;
use crate::disk::{self, Stat};
use crate::error::{Error, Result};
use crate::model::{AbsPath, Content};

const ENTRY: &str = "entry";
const DAMAGED: &str = "damaged";
/// Shared by those who are making an entry. While nobody has it, a file that belongs to no entry is a leftover.
const MAKING: &str = "spool.lock";

/// How a large file may be held at once, in place of being cut up and compressed. A clone or a plain copy always will do.
#[derive(Clone, Copy)]
pub(crate) struct Hold {
    /// Nothing is about to write to the file, so a hard link will do too.
    pub may_link: bool,
}

pub(crate) struct Spool {
    vault: AbsPath,
    folder: AbsPath,
}

impl Spool {
    pub fn beside(vault: &AbsPath) -> Self {
        Self {
            vault: vault.clone(),
            folder: AbsPath::new(&vault.to_path().with_file_name(SPOOL_FOLDER)),
        }
    }

    pub fn folder(&self) -> &AbsPath {
        &self.folder
    }

    fn files(&self) -> Vec<AbsPath> {
        let found = self.folder.to_path().read_dir().into_iter().flatten();
        let mut files = Vec::from_iter(found.flatten().map(|file| AbsPath::new(&file.path())));
        files.sort();
        files
    }

    fn files_ending(&self, ending: &str) -> impl Iterator<Item = AbsPath> {
        (self.files().into_iter()).filter(move |file| file.name().ends_with(ending))
    }

    /// Oldest first. A writer may take any of them in at any time.
    pub fn entries(&self) -> Vec<SpoolEntry> {
        self.files_ending(ENTRY).map(SpoolEntry).collect()
    }

    /// Newest first, without those that have gone or cannot be read.
    pub fn heads(&self) -> impl Iterator<Item = (SpoolEntry, Head)> + use<> {
        let entries = self.entries().into_iter().rev();
        entries.filter_map(|entry| entry.head().ok().map(|head| (entry, head)))
    }

    pub fn is_empty(&self) -> bool {
        self.entries().is_empty()
    }

    /// The entries that could not be read, and have been set aside.
    pub fn damaged(&self) -> Vec<AbsPath> {
        self.files_ending(DAMAGED).collect()
    }

    /// The size of all that waits.
    pub fn size(&self) -> u64 {
        let waiting = self
            .files()
            .into_iter()
            .filter(|file| !file.name().ends_with(DAMAGED));
        waiting
            .filter_map(|file| Some(file.to_path().metadata().ok()?.len()))
            .sum()
    }

    pub(super) fn set_aside(&self, SpoolEntry(path): &SpoolEntry) -> Result<()> {
        fs::rename(path.to_path(), path.to_path().with_extension(DAMAGED))
            .map_err(|error| Error::io("rename", path, &error))
    }

    /// Deletes what killed hooks left, and the held files of entries that are gone. If `is_erasing`, it waits for the hooks
    /// that are making entries, and deletes the damaged entries too, since nobody can tell what they hold.
    pub(super) fn remove_leftovers(&self, is_erasing: bool) -> Result<()> {
        let is_spared = |file: &AbsPath| {
            file.name().ends_with(ENTRY) || (!is_erasing && file.name().ends_with(DAMAGED))
        };
        if self.files().iter().all(is_spared) {
            return Ok(());
        }
        let lock = if is_erasing {
            Some(SideLock::alone(&self.vault, MAKING)?)
        } else {
            SideLock::try_alone(&self.vault, MAKING)?
        };
        let Some(_lock) = lock else {
            return Ok(());
        };
        let mut held = Vec::new();
        for entry in self.entries() {
            let head = entry
                .head()
                .map_err(|error| Error::io("read", &entry.0, &error))?;
            held.extend(head.held.into_iter().map(|file| file.name));
        }
        for file in self.files() {
            if !is_spared(&file) && !held.iter().any(|name| name == file.name()) {
                fs::remove_file(file.to_path())
                    .map_err(|error| Error::io("delete", &file, &error))?;
            }
        }
        Ok(())
    }

    pub fn begin_entry(&self) -> Result<NewEntry> {
        let _lock = SideLock::shared(&self.vault, MAKING)?;
        let folder = self.folder.to_path();
        if !folder.exists() {
            disk::create_private_folder(&folder)
                .and_then(|()| disk::sync_folder_of(&self.folder))
                .map_err(|error| Error::io("create", &self.folder, &error))?;
        }
        Ok(NewEntry {
            spool: Self::beside(&self.vault),
            held: Vec::new(),
            _lock,
        })
    }
}

/// An entry that is being made. Whoever has one must not wait for the write lock.
pub(crate) struct NewEntry {
    spool: Spool,
    held: Vec<(HeldFile, tempfile::TempPath)>,
    _lock: SideLock,
}

impl NewEntry {
    /// Holds a file as it was listed. If that cannot be done, it must be read now.
    pub fn hold(&mut self, path: &AbsPath, listed: &Stat, hold: Hold) -> bool {
        let original = path.to_path();
        let is_listed = |file: &Path| {
            (file.symlink_metadata()).is_ok_and(|found| {
                found.is_file()
                    && found.len() == listed.size
                    && found.modified().ok() == Some(listed.modified)
            })
        };
        let copy = |name: &Path| {
            reflink_copy::reflink_or_copy(&original, name)?;
            // Windows syncs only a file that is open for writing.
            let copy = File::options().read(true).write(cfg!(windows)).open(name)?;
            disk::sync_file(&copy)?;
            copy.metadata()?.modified()
        };
        // What a failed copy leaves is removed with the other leftovers.
        let make = |name: &Path| match hold.may_link.then(|| fs::hard_link(&original, name)) {
            Some(Ok(())) => Ok(listed.modified),
            _ => copy(name),
        };
        let made = tempfile::Builder::new()
            .prefix("held-")
            .make_in(self.spool.folder.to_path(), make);
        let Some((modified, file)) = made
            .ok()
            .filter(|_| is_listed(&original))
            .map(|made| made.into_parts())
        else {
            return false;
        };
        let held = HeldFile {
            path: path.clone(),
            name: AbsPath::new(&file).name().into(),
            mode: listed.mode,
            size: listed.size,
            modified,
        };
        self.held.push((held, file));
        true
    }

    pub fn holds_any(&self) -> bool {
        !self.held.is_empty()
    }

    /// When this returns, the entry is synced to the disk. `pending` must have its files.
    pub fn finish(
        self,
        pending: &Pending,
        staging: &Staging<'_>,
        fault: Option<String>,
    ) -> Result<()> {
        let folder = &self.spool.folder;
        let (held, files): (Vec<_>, Vec<_>) = self.held.into_iter().unzip();
        let head = Head {
            row: pending.row.clone(),
            fault,
            held,
        };
        staging.stand_alone()?;
        staging.hand_over(|staged, frames| {
            let write = || {
                let file = tempfile::NamedTempFile::new_in(folder.to_path())?;
                write_entry(file.as_file(), &head, (pending, staged), frames)?;
                let last = self.spool.entries().pop();
                let last = last.and_then(|SpoolEntry(last)| {
                    last.name().split('-').next()?.parse::<u64>().ok()
                });
                let name = format!(
                    "{:010}-{}.{ENTRY}",
                    last.unwrap_or(0) + 1,
                    head.row.snapshot.id
                );
                file.persist(folder.child(&name).to_path())?;
                for held in files {
                    held.keep()?;
                }
                disk::sync_folder_of(&folder.child(&name))
            };
            write().map_err(|error| Error::io("write in", folder, &error))
        })
    }
}

/// Reads the contents that wait in the spool.
pub(crate) struct SpoolReader {
    spool: Spool,
    entries: Vec<SpooledContents>,
}

impl SpoolReader {
    pub fn new(spool: Spool) -> Self {
        Self {
            spool,
            entries: Vec::new(),
        }
    }

    fn find(&mut self, content: Content) -> Option<&SpooledContents> {
        let waiting = self.spool.entries();
        (self.entries).retain(|known| waiting.iter().any(|entry| entry.0 == known.entry.0));
        let has_it = |known: &SpooledContents| known.blobs.contains_key(&content);
        for entry in waiting {
            if self.entries.iter().any(has_it) {
                break;
            } else if !self.entries.iter().any(|known| known.entry.0 == entry.0) {
                self.entries.extend(entry.contents());
            }
        }
        self.entries.iter().find(|known| has_it(known))
    }

    pub fn has(&mut self, content: Content) -> bool {
        self.find(content).is_some()
    }

    /// `None` if the spool does not have it, or no longer does.
    pub fn read(&mut self, content: Content, out: &mut dyn Write) -> Option<io::Result<()>> {
        let found = self.find(content)?;
        let file = File::open(found.entry.0.to_path()).ok()?;
        Some(found.read(file, content, out))
    }
}
