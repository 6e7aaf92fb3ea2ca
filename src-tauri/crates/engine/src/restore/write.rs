//! Changing the files. Everything is staged and checked before the first of them is touched.

use std::collections::HashMap;
use std::io;

use super::databases::database_of;
use super::git::GitLocks;
use super::logged_edit::edit_file;
use crate::disk::{Kind, OnDisk, Staged, Tree, Writer};
use crate::error::{Error, Result};
use crate::git::Part;
use crate::history::History;
use crate::model::{AbsPath, Attributes, FileStep, GitStep, Phase, RelPath, RowsStep, State, Step};
use crate::save::{self, Saved, Ticking};
use crate::sqlite;
use crate::sqlite::Live;
use crate::sqlite::tables::{self, Edit};
use crate::vault::{BlobStore, Vault};

pub(super) struct Stopped {
    pub error: Error,
    /// No file was changed, and no temporary one remains.
    pub left_no_trace: bool,
}

/// Takes its steps from `saved`, so nothing can be written that the vault does not hold.
pub(super) fn carry_out(
    history: &History,
    vault: &Vault,
    tree: &Tree,
    saved: &Saved,
) -> Result<(), Stopped> {
    let mut steps = Vec::new();
    let mut idle = HashMap::<_, Vec<_>>::new();
    let mut edits = Vec::new();
    for step in saved.steps() {
        match step {
            Step::File(step) | Step::Git(GitStep { file: step, .. }) if step.is_idle() => {
                idle.entry(database_of(&step.path)).or_default().push(step)
            }
            Step::File(step) | Step::Git(GitStep { file: step, .. }) => steps.push(step),
            Step::Rows(step) => edits.push(step),
        }
    }
    let mut job = FileWriting {
        history,
        tree,
        steps,
        idle,
        id: &saved.restore().id,
        saved,
        writer: history.context.writer(tree),
        locks: GitLocks::new(&saved.restore().id),
    };
    let staged = job
        .stage(vault)
        .and_then(|staged| {
            job.locks.take(tree, &mut job.writer, saved.steps())?;
            job.check_all().map(|()| staged)
        })
        .map_err(|error| job.stop(error, false))?;
    let mut has_committed = false;
    // Databases come first, because they are the likeliest to be locked or to have changed.
    let edited = edits.into_iter().try_for_each(|step| {
        edit(
            history,
            vault,
            &tree.path().join(&step.path),
            step,
            &mut has_committed,
        )
    });
    let outcome = edited
        .map_err(|error| job.stop(error, false))
        .and_then(|()| job.switch(&staged).map_err(|error| job.stop(error, true)));
    outcome.map_err(|stopped| Stopped {
        left_no_trace: stopped.left_no_trace && !has_committed,
        ..stopped
    })
}

/// Makes the edit in one SQLite transaction. On any early return, closing the connection rolls it back.
fn edit(
    history: &History,
    vault: &Vault,
    path: &AbsPath,
    step: &RowsStep,
    has_committed: &mut bool,
) -> Result<()> {
    let file = edit_file(vault, step, &history.context.cache_dir)?
        .map_err(|error| Error::io("read the edit of", path, &error))?;
    let edit = Edit::open(file).map_err(|fault| fault.at(path))?;
    let mut live = Live::open_to_write(path)?;
    tables::apply(&mut live.connection, &edit, false).map_err(|fault| fault.at(path))?;
    let committed = live.connection.execute_batch("COMMIT");
    // A commit that reports a failure of the disk may still have taken effect.
    *has_committed |= !committed.as_ref().is_err_and(sqlite::is_lock);
    committed.map_err(|error| sqlite::failure(path, &error))
}

fn is_replaced_by_rename(step: &FileStep) -> bool {
    step.before.content().is_some() && step.after.content().is_some()
}

struct FileWriting<'a> {
    history: &'a History,
    tree: &'a Tree,
    /// In the order of their paths, so a folder comes before what is in it.
    steps: Vec<&'a FileStep>,
    /// The idle steps, by the database that they are part of.
    idle: HashMap<RelPath, Vec<&'a FileStep>>,
    id: &'a str,
    saved: &'a Saved,
    writer: Writer<'a>,
    locks: GitLocks<'a>,
}

impl<'a> FileWriting<'a> {
    fn failure(&self, action: &str, path: &RelPath, error: &io::Error) -> Error {
        Error::io(action, &self.tree.path().join(path), error)
    }

    /// What the log says that the path had, if this puts it back.
    fn attributes(&self, path: &RelPath) -> Option<&'a Attributes> {
        self.saved.attributes().get(path)?.after.as_ref()
    }

    /// The other names that the file had as a hard link, by where each is now. One that this restore changes counts only
    /// once it is staged.
    fn other_names(&self, path: &RelPath, staged: &HashMap<&RelPath, Staged>) -> Vec<RelPath> {
        let project = &self.saved.restore().project;
        let names = self
            .attributes(path)
            .into_iter()
            .flat_map(|attributes| &attributes.names);
        let places = names.filter_map(|name| {
            let other = AbsPath::new(&project.to_path().join(name));
            let name = other.relative_to(self.tree.path())?;
            match self.steps.binary_search_by(|step| step.path.cmp(&name)) {
                Ok(_) => Some(staged.get(&name)?.path().clone()),
                Err(_) => Some(name),
            }
        });
        places.collect()
    }

    /// The bytes come from the vault, which checks them against their hash on the way.
    fn stage(&mut self, vault: &Vault) -> Result<HashMap<&'a RelPath, Staged>> {
        let mut staged = HashMap::new();
        for (done, FileStep { path, after, .. }) in self.steps.iter().copied().enumerate() {
            let history = self.history;
            let tree = self.tree;
            let total = self.steps.len();
            let tick = || {
                history
                    .events
                    .progress(Phase::Writing, done, Some(total), || {
                        Some(tree.path().join(path))
                    })
            };
            tick();
            if let Some(content) = after.content() {
                let folder = path
                    .folders()
                    .rev()
                    .find(|folder| self.tree.kind(folder) == Some(Kind::Folder));
                let others = self.other_names(path, &staged);
                let linked = others.iter().find_map(|other| {
                    self.writer
                        .stage_hard_link(folder.as_ref(), path, self.id, after, other)
                        .transpose()
                });
                let attributes = self.attributes(path);
                let file = linked.unwrap_or_else(|| {
                    self.writer
                        .stage(folder.as_ref(), path, self.id, after, attributes, |out| {
                            BlobStore::of(vault).read(content.hash, &mut Ticking(out, &tick))
                        })
                });
                staged.insert(
                    path,
                    file.map_err(|error| self.failure("write", path, &error))?,
                );
            }
            if self.writer.has_many_to_sync() || done + 1 == total {
                self.writer
                    .sync_staged()
                    .map_err(|error| Error::io("write in", tree.path(), &error))?;
            }
        }
        Ok(staged)
    }

    fn check(&self, path: &RelPath, planned: &State) -> Result<()> {
        let found = self.tree.look(path).map(|found| match found {
            // Nothing is behind a link that is itself about to give way to a folder.
            OnDisk::BehindLink(link)
                if self
                    .steps
                    .iter()
                    .any(|step| step.path == link && step.after.is_folder()) =>
            {
                OnDisk::Is(State::Absent)
            }
            found => found,
        });
        save::expect(self.tree, path, planned, found)
    }

    fn check_all(&self) -> Result<()> {
        self.steps
            .iter()
            .chain(self.idle.values().flatten())
            .try_for_each(|step| self.check(&step.path, &step.before))?;
        self.steps
            .iter()
            .filter(|step| step.before.content().is_some())
            .try_for_each(|step| {
                self.writer
                    .ensure_unlocked(&step.path)
                    .map_err(|error| self.failure("change", &step.path, &error))
            })
    }

    fn check_with_its_database(&self, path: &RelPath, planned: &State) -> Result<()> {
        let mut other_parts = self.idle.get(&database_of(path)).into_iter().flatten();
        other_parts.try_for_each(|step| self.check(&step.path, &step.before))?;
        self.check(path, planned)
    }

    /// Each file is checked once more just before it goes. A write in the instant between that and the rename is lost
    /// to us; no system call closes that gap.
    fn switch(&mut self, staged: &HashMap<&RelPath, Staged>) -> Result<()> {
        let [first, usual, last] = self.rounds();
        self.put_in_place(&first, staged)?;
        for step in self
            .steps
            .iter()
            .rev()
            .filter(|step| step.before != State::Absent && !is_replaced_by_rename(step))
            .filter(|step| step.new_folder_mode().is_none())
        {
            self.check_with_its_database(&step.path, &step.before)?;
            let removed = if step.before.is_folder() {
                self.locks
                    .release_within(self.tree, &mut self.writer, &step.path)
                    .and_then(|()| self.writer.remove_folder(&step.path))
            } else {
                self.writer.remove_file(&step.path)
            };
            match removed {
                // Something has been put in it since the plan, so it stays.
                Err(error)
                    if error.kind() == io::ErrorKind::DirectoryNotEmpty
                        && step.after == State::Absent => {}
                removed => removed.map_err(|error| self.failure("remove", &step.path, &error))?,
            }
        }
        self.put_in_place(&usual, staged)?;
        if !last.is_empty() {
            self.sync()?;
            self.put_in_place(&last, staged)?;
        }
        self.locks
            .release_all(self.tree, &mut self.writer)
            .map_err(|error| Error::io("remove git's lock in", self.tree.path(), &error))?;
        self.sync()
    }

    /// The steps in the order in which git needs them. `packed-refs` goes before any loose ref is removed, which would
    /// bare an older value in it. Refs and the index wait until their objects are safely there, and `HEAD` is last.
    fn rounds(&self) -> [Vec<&'a FileStep>; 3] {
        let in_git = self.saved.steps().iter().filter_map(Step::as_git);
        let parts = HashMap::<_, _>::from_iter(
            in_git.filter_map(|step| Some((&step.file.path, Part::of(&step.name)?))),
        );
        let mut rounds = [Vec::new(), Vec::new(), Vec::new()];
        for step in self.steps.iter().copied() {
            let round = match parts.get(&step.path).filter(|_| !step.after.is_folder()) {
                Some(Part::PackedRefs) if is_replaced_by_rename(step) => 0,
                None => 1,
                Some(_) => 2,
            };
            rounds[round].push(step);
        }
        rounds[2].sort_by_key(|step| step.path.name() == "HEAD");
        rounds
    }

    fn put_in_place(
        &mut self,
        steps: &[&FileStep],
        staged: &HashMap<&RelPath, Staged>,
    ) -> Result<()> {
        for step in steps {
            if let Some(mode) = step.new_folder_mode() {
                self.writer
                    .set_folder_mode(&step.path, mode)
                    .map_err(|error| self.failure("set the mode of", &step.path, &error))?;
            } else if let State::Folder { mode } = step.after {
                self.writer
                    .create_folder(&step.path, self.id, mode, self.attributes(&step.path))
                    .map_err(|error| self.failure("make the folder", &step.path, &error))?;
            } else if let Some(file) = staged.get(&step.path) {
                self.check_with_its_database(
                    &step.path,
                    if is_replaced_by_rename(step) {
                        &step.before
                    } else {
                        &State::Absent
                    },
                )?;
                self.writer
                    .put_in_place(file, &step.path)
                    .map_err(|error| self.failure("replace", &step.path, &error))?;
            }
        }
        Ok(())
    }

    fn sync(&mut self) -> Result<()> {
        self.writer
            .sync_folders()
            .map_err(|error| Error::io("sync", self.tree.path(), &error))
    }

    fn stop(&mut self, error: Error, had_begun: bool) -> Stopped {
        let is_unlocked = self.locks.release_all(self.tree, &mut self.writer).is_ok();
        let made = self.steps.iter().filter(|step| step.after != State::Absent);
        let leftovers = made
            .filter(|step| self.writer.discard(&step.path, self.id).is_err())
            .count();
        // A call that reported failure may still have taken effect, so the disk is asked.
        let is_as_before = |step: &&FileStep| match step.new_folder_mode() {
            Some(_) => self.tree.look(&step.path).ok() == Some(OnDisk::Is(step.before)),
            None => self.check(&step.path, &step.before).is_ok(),
        };
        Stopped {
            error,
            left_no_trace: leftovers == 0
                && is_unlocked
                && (!had_begun || self.steps.iter().all(is_as_before)),
        }
    }
}
