//! A SQLite database and its `-wal`, `-shm` and `-journal` are one unit: all of it changes, or none.

use std::collections::{BTreeSet, HashSet};
use std::io::{self, Read};

use super::draft::Draft;
use crate::disk::{self, DatabaseLock, Kind, OnDisk};
use crate::error::{Code, Error, Result};
use crate::history::{ContentRef, Flaw, Side, database_with_its_log, flaw_in_database};
use crate::index::IndexedSnapshot;
use crate::model::{AbsPath, FileStep, Reason, RelPath, Remark, RowsStep, State};
use crate::sqlite::tables::Edit;
use crate::sqlite::{self, COMPANIONS, HEADER, Header, SMALLEST_PAGE};

/// The database that `path` is a companion of, by its name; else `path` itself.
pub(super) fn database_of(path: &RelPath) -> RelPath {
    COMPANIONS
        .iter()
        .find_map(|suffix| path.without_suffix(suffix))
        .unwrap_or_else(|| path.clone())
}

fn companions_of(database: &RelPath) -> [RelPath; 3] {
    COMPANIONS.map(|suffix| database.with_suffix(suffix))
}

fn in_use(companion: &RelPath) -> Reason {
    Reason::DatabaseInUse(companion.name().to_string())
}

impl Draft<'_> {
    /// Brings back a deleted database. Any companions that it left behind would corrupt the new file, so they are removed.
    pub fn want_deleted_database(&mut self, path: &AbsPath, copy: &ContentRef) -> Result<()> {
        sqlite::parts(path)
            .skip(1)
            .try_for_each(|companion| self.replace_leftover(&companion, None))?;
        self.want_copy(path, copy)
    }

    /// A companion whose database is gone is no sign that a program is using it.
    fn replace_leftover(&mut self, companion: &AbsPath, copy: Option<&ContentRef>) -> Result<()> {
        match copy {
            Some(copy) => self.want_copy(companion, copy)?,
            None => self.want_absent(companion)?,
        }
        if let Some(name) = companion.relative_to(self.tree.path())
            && let Ok(OnDisk::Is(state)) = self.tree.look(&name)
            && state != State::Absent
        {
            self.expected.insert(name, state);
        }
        Ok(())
    }

    /// Whether `path` is a database in use that, with what is waiting in its log, is just as `copy` has it.
    pub fn is_database_as_stored(
        &mut self,
        holder: &IndexedSnapshot,
        source: &AbsPath,
        path: &AbsPath,
        copy: &ContentRef,
    ) -> Result<bool> {
        let name = path.relative_to(self.tree.path());
        let has_log = copy.size.is_multiple_of(SMALLEST_PAGE)
            && name.is_some_and(|name| self.tree.kind(&name.with_suffix("-wal")).is_some());
        if !has_log
            || self
                .history
                .index
                .entry(holder, &source.with_suffix("-wal"))?
                .is_some()
        {
            return Ok(false);
        }
        let live = database_with_its_log(self.history, path, None);
        let is_same = live.is_some_and(|live| {
            !self
                .contents
                .differ(&Side::Present(copy.clone()), &Side::Present(live))
        });
        if is_same {
            self.by_table.insert(path.clone());
        }
        Ok(is_same)
    }

    /// Call once a step may have been added for `path`. If it writes a database, this makes sure of the copy, and clears
    /// away what a deleted one left behind.
    pub fn check_database(
        &mut self,
        holder: &IndexedSnapshot,
        source: &AbsPath,
        path: &AbsPath,
        copy: &ContentRef,
    ) -> Result<()> {
        let step = path
            .relative_to(self.tree.path())
            .and_then(|name| self.steps.get(&name))
            .cloned();
        let Some(step) = step.filter(|step| {
            step.after
                .content()
                .is_some_and(|new| self.sqlite_contents.contains(&new))
        }) else {
            return Ok(());
        };
        let warning =
            match flaw_in_database(self.history, holder, source, copy, &mut self.contents)? {
                Some(Flaw::Corrupt) if step.before.content().is_some() => {
                    let reason = Reason::CorruptDatabase;
                    self.skip_step(&step.path, reason);
                    return Ok(());
                }
                Some(Flaw::Corrupt) => Some(Reason::RestoresCorruptDatabase),
                Some(Flaw::LacksLog) => Some(Reason::DatabaseLacksLog),
                None => None,
            };
        self.warnings
            .extend(warning.map(|warning| Remark::new(path.clone(), warning)));
        if step.before == State::Absent {
            for suffix in COMPANIONS {
                let stored = self
                    .history
                    .index
                    .entry(holder, &source.with_suffix(suffix))?;
                match stored.map(|entry| Side::stored(&holder.store, &entry)) {
                    Some(Side::Unavailable { .. }) => {}
                    side => self.replace_leftover(
                        &path.with_suffix(suffix),
                        side.as_ref().and_then(Side::copy),
                    )?,
                }
            }
        }
        Ok(())
    }

    /// With `is_overtaken`, its rows are not as the restore that is being reversed left them.
    pub fn want_edit(&mut self, path: &AbsPath, edit: Edit, is_overtaken: bool) -> Result<()> {
        let unreadable = |reason: String| {
            Error::at(
                Code::Io,
                path,
                format!("Cannot plan the edit of {path}: {reason}. Try again."),
            )
        };
        let copy = ContentRef::of_temp_database(edit.file, None);
        let name = path.relative_to(self.tree.path());
        let content = self.contents.content(&copy).map_err(unreadable)?;
        let name = name.ok_or_else(|| unreadable("it is elsewhere".into()))?;
        self.copies.insert(content, copy);
        if is_overtaken {
            self.overtaken.insert(name.clone());
        }
        self.edits.push(RowsStep {
            path: name,
            edit: content,
            is_reversed: false,
            copy: None,
        });
        Ok(())
    }

    /// Drops the steps of any database that is in use or cannot be restored whole. Returns the other databases.
    pub fn keep_databases_whole(&mut self) -> Vec<RelPath> {
        let is_by_table = |path: &RelPath| {
            self.by_table
                .contains(&self.tree.path().join(&database_of(path)))
        };
        self.steps.retain(|path, step| {
            step.after != State::Absent || self.expected.contains_key(path) || !is_by_table(path)
        });
        let anchor = self.tree.path();
        self.left.retain(|remark| {
            let is_settled = |path: &RelPath| is_by_table(path) || self.steps.contains_key(path);
            remark
                .path
                .relative_to(anchor)
                .is_none_or(|path| path == database_of(&path) || !is_settled(&path))
        });
        let skipped: HashSet<AbsPath> = self
            .skipped
            .iter()
            .map(|remark| remark.path.clone())
            .collect();
        // A main file that equals the snapshot's may still differ as a database, while its log holds commits.
        let equal = std::mem::take(&mut self.equal);
        for database in &equal {
            let log = database.with_suffix("-wal");
            if !equal.contains(&log)
                && self
                    .tree
                    .stat(&log)
                    .is_ok_and(|log| log.is_some_and(|log| log.size > 0))
            {
                self.skip(&self.tree.path().join(database), in_use(&log));
            }
        }
        let mut whole = Vec::new();
        for database in self.steps.keys().map(database_of).collect::<BTreeSet<_>>() {
            let was_skipped = |path: &RelPath| {
                skipped.contains(&self.tree.path().join(path)) && !self.steps.contains_key(path)
            };
            let is_involved = |path: &RelPath| {
                self.steps.contains_key(path) || was_skipped(path) || self.tree.kind(path).is_some()
            };
            let companions: Vec<RelPath> = companions_of(&database)
                .into_iter()
                .filter(is_involved)
                .collect();
            let live_size = self
                .tree
                .stat(&database)
                .ok()
                .flatten()
                .map(|stat| stat.size);
            let new_size = self
                .steps
                .get(&database)
                .and_then(|step| step.after.content())
                .map(|new| new.size);
            // A database whose own copy is lost has no size to go by.
            let sizes = [live_size, new_size, was_skipped(&database).then_some(0)];
            let has_log = companions.iter().any(|companion| {
                sizes
                    .iter()
                    .flatten()
                    .any(|size| sqlite::could_be_encrypted(companion.as_str(), *size))
            });
            if !(is_involved(&database) && (has_log || self.has_header(&database))) {
                continue;
            }
            let live = companions.iter().find(|companion| self.is_live(companion));
            let lost = companions
                .iter()
                .chain([&database])
                .find(|part| was_skipped(part));
            let reason = match (live, lost) {
                (Some(live), _) => in_use(live),
                (None, Some(lost)) => Reason::DatabasePartSkipped(lost.name().to_string()),
                (None, None) if self.is_open_elsewhere(&database) => Reason::DatabaseOpen,
                (None, None) => {
                    whole.push(database);
                    continue;
                }
            };
            companions
                .iter()
                .chain([&database])
                .for_each(|part| self.skip_step(part, reason.clone()));
        }
        whole
    }

    /// Gives each part that would not change an idle step, so that it is saved with the others, and so that a program
    /// which opens the database after the plan was made stops the restore.
    pub fn hold_other_parts(&mut self, database: &RelPath) {
        let parts: Vec<RelPath> = companions_of(database)
            .into_iter()
            .chain([database.clone()])
            .collect();
        if parts.iter().any(|part| self.steps.contains_key(part)) {
            for path in parts {
                if let Ok(OnDisk::Is(state)) = self.tree.look(&path) {
                    self.steps.entry(path.clone()).or_insert(FileStep {
                        path,
                        before: state,
                        after: state,
                    });
                }
            }
        }
    }

    /// Between its writes a database may have no companion. Its program would go on using the file that was replaced.
    fn is_open_elsewhere(&self, database: &RelPath) -> bool {
        self.tree.kind(database) == Some(Kind::File)
            && disk::is_open_to_write(&self.tree.path().join(database))
    }

    /// A companion that is just as an earlier restore left it has not been opened by any program since.
    fn is_live(&self, companion: &RelPath) -> bool {
        let is_as_left =
            |expected: &State| self.tree.look(companion).ok() == Some(OnDisk::Is(*expected));
        self.tree.kind(companion).is_some() && !self.expected.get(companion).is_some_and(is_as_left)
    }

    /// Whether the file has SQLite's header, either now or once it is restored.
    fn has_header(&self, database: &RelPath) -> bool {
        let mut live = Header::default();
        let _turn = DatabaseLock::take(&self.tree.path().join(database));
        if let Ok(file) = self.tree.open_file(database) {
            let _ = io::copy(&mut file.take(HEADER.len() as u64), &mut live);
        }
        let new = self
            .steps
            .get(database)
            .and_then(|step| step.after.content());
        live.is_sqlite() || new.is_some_and(|content| self.sqlite_contents.contains(&content))
    }
}
