//! Git's own lock files. While "NAME.lock" exists, no git command changes NAME, and while one does, Backtrail does not.

use std::collections::BTreeSet;
use std::io;

use crate::disk::{Kind, Tree, Writer};
use crate::error::{Code, Error, Result};
use crate::git::Part;
use crate::model::{GitStep, RelPath, Step};
use crate::vault::RestoreRow;

/// The locks that one restore holds.
pub(in crate::restore) struct GitLocks<'a> {
    restore: &'a str,
    held: BTreeSet<RelPath>,
}

/// A lock says whose it is, so that one which outlives a crash can be told from git's.
fn text_of(restore: &str) -> String {
    format!(
        "Held by Backtrail's restore {restore}. If that has stopped, `backtrail recover` removes this file.\n"
    )
}

fn lock_of(step: &GitStep) -> Option<RelPath> {
    let is_file = !step.file.before.is_folder() && !step.file.after.is_folder();
    (is_file && Part::is_locked(&step.name)).then(|| step.file.path.with_suffix(".lock"))
}

/// Removes the lock if it is this restore's.
fn remove(tree: &Tree, writer: &mut Writer<'_>, lock: &RelPath, restore: &str) -> io::Result<()> {
    let text = text_of(restore);
    let mut found = Vec::new();
    if tree
        .stat(lock)?
        .is_some_and(|stat| stat.size == text.len() as u64)
    {
        tree.read(lock, &mut found)?;
    }
    if found == text.as_bytes() {
        writer.remove_file(lock)?;
    }
    writer.discard(lock, restore)
}

/// Removes the locks that an interrupted restore left.
pub(in crate::restore) fn remove_stale_locks(
    tree: &Tree,
    writer: &mut Writer<'_>,
    restore: &RestoreRow,
    steps: &[Step],
) -> Result<()> {
    let locks = steps.iter().filter_map(Step::as_git).filter_map(lock_of);
    for lock in locks.filter_map(|lock| restore.anchor.join(&lock).relative_to(tree.path())) {
        remove(tree, writer, &lock, &restore.id)
            .map_err(|error| Error::io("remove", &tree.path().join(&lock), &error))?;
    }
    Ok(())
}

impl<'a> GitLocks<'a> {
    pub fn new(restore: &'a str) -> Self {
        Self {
            restore,
            held: BTreeSet::new(),
        }
    }

    /// A file whose folder is yet to be made has no lock. It is checked just before it is put in place.
    pub fn take(&mut self, tree: &Tree, writer: &mut Writer<'_>, steps: &[Step]) -> Result<()> {
        let locks = steps.iter().filter_map(Step::as_git).filter_map(lock_of);
        for lock in locks.filter(|lock| {
            lock.parent()
                .is_none_or(|folder| tree.kind(&folder) == Some(Kind::Folder))
        }) {
            let path = tree.path().join(&lock);
            self.held.insert(lock.clone());
            match writer.create_lock(&lock, self.restore, &text_of(self.restore)) {
                Ok(()) => {}
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                    let message = format!(
                        "Git is at work in this repository, since {path} is there. Wait for it, then try again. If no git command is running, delete that file first."
                    );
                    return Err(Error::at(Code::Refused, &path, message));
                }
                Err(error) => return Err(Error::io("create", &path, &error)),
            }
        }
        Ok(())
    }

    /// For a folder that is about to be removed.
    pub fn release_within(
        &mut self,
        tree: &Tree,
        writer: &mut Writer<'_>,
        folder: &RelPath,
    ) -> io::Result<()> {
        self.release_if(tree, writer, |lock| lock.is_beneath(folder))
    }

    pub fn release_all(&mut self, tree: &Tree, writer: &mut Writer<'_>) -> io::Result<()> {
        self.release_if(tree, writer, |_| true)
    }

    fn release_if(
        &mut self,
        tree: &Tree,
        writer: &mut Writer<'_>,
        is_meant: impl Fn(&RelPath) -> bool,
    ) -> io::Result<()> {
        let mut outcome = Ok(());
        self.held.retain(|lock| {
            !is_meant(lock)
                || remove(tree, writer, lock, self.restore)
                    .map_err(|error| outcome = Err(error))
                    .is_err()
        });
        outcome
    }
}
