//! A SQLite database and its `-wal`, `-shm` and `-journal` are one unit: all of it changes, or none.

use std::collections::{BTreeSet, HashSet};
use std::io::{self, Read};

use super::draft::Draft;
use crate::disk::Found;
use crate::disk::database::Turn;
use crate::disk::sqlite::{COMPANIONS, HEADER, Header};
use crate::error::{Code, Error, Result};
use crate::history::Copy;
use crate::model::{AbsPath, RelPath, State};
use crate::tables::Edit;
use crate::vault::Step;

/// The database that `path` is a companion of, by its name; else `path` itself.
pub(super) fn database_of(path: &RelPath) -> RelPath {
    COMPANIONS.iter().find_map(|suffix| path.without_suffix(suffix)).unwrap_or_else(|| path.clone())
}

fn companions_of(database: &RelPath) -> [RelPath; 3] {
    COMPANIONS.map(|suffix| database.with_suffix(suffix))
}

fn in_use(companion: &RelPath) -> String {
    format!(
        "it is part of a SQLite database that may be in use ({} is there); restore it by table (--db), or close \
         the program that uses it, or restore into another folder",
        companion.name()
    )
}

impl Draft<'_> {
    /// Whatever companions it left behind would corrupt the new file, so they go.
    pub fn want_deleted_database(&mut self, path: &AbsPath, copy: &Copy) -> Result<()> {
        for companion in path.relative_to(self.tree.path()).iter().flat_map(companions_of) {
            self.want_absent(&self.tree.path().join(&companion))?;
            self.expected.extend(self.steps.get(&companion).map(|step| (companion, step.before)));
        }
        self.want_copy(path, copy)
    }

    /// With `is_overtaken`, its rows are not as the restore that is being reversed left them.
    pub fn want_edit(&mut self, path: &AbsPath, edit: Edit, is_overtaken: bool) -> Result<()> {
        let unreadable =
            |reason: String| Error::at(Code::Io, path, format!("Cannot plan the edit of {path}: {reason}. Try again."));
        let (copy, name) = (Copy::of_image(edit.file, None), path.relative_to(self.tree.path()));
        let (content, name) = (
            self.contents.content(&copy).map_err(unreadable)?,
            name.ok_or_else(|| unreadable("it is elsewhere".into()))?,
        );
        self.copies.insert(content, copy);
        // The database is copied only when the plan is applied, and that copy takes the place of this `before`.
        let step =
            Step { path: name.clone(), before: State::File { content, mode: 0o600 }, after: State::Edited { content } };
        self.expected.extend(is_overtaken.then_some((name, step.after)));
        self.edits.push(step);
        Ok(())
    }

    /// Drops the steps of any database that is in use or cannot be restored whole. Returns the other databases.
    pub fn keep_databases_whole(&mut self) -> Vec<RelPath> {
        let is_by_table = |path: &RelPath| self.by_table.contains(&self.tree.path().join(&database_of(path)));
        self.steps
            .retain(|path, step| step.after != State::Absent || self.expected.contains_key(path) || !is_by_table(path));
        let anchor = self.tree.path();
        self.left.retain(|remark| {
            remark.path.relative_to(anchor).is_none_or(|path| path == database_of(&path) || !is_by_table(&path))
        });
        let skipped: HashSet<AbsPath> = self.skipped.iter().map(|remark| remark.path.clone()).collect();
        // An equal main file proves nothing while its log holds commits.
        let equal = std::mem::take(&mut self.equal);
        for database in &equal {
            let log = database.with_suffix("-wal");
            if !equal.contains(&log) && self.tree.stat(&log).is_ok_and(|log| log.is_some_and(|log| log.size > 0)) {
                self.skip(&self.tree.path().join(database), in_use(&log));
            }
        }
        let mut whole = Vec::new();
        for database in self.steps.keys().map(database_of).collect::<BTreeSet<_>>() {
            let was_skipped =
                |path: &RelPath| skipped.contains(&self.tree.path().join(path)) && !self.steps.contains_key(path);
            let is_involved =
                |path: &RelPath| self.steps.contains_key(path) || was_skipped(path) || self.tree.kind(path).is_some();
            let companions: Vec<RelPath> = companions_of(&database).into_iter().filter(is_involved).collect();
            // An encrypted database has no header, but "-wal" and "-shm" speak for themselves. "-journal" is a word.
            let has_log = companions.iter().any(|companion| !companion.as_str().ends_with("-journal"));
            if !(is_involved(&database) && (has_log || self.has_header(&database))) {
                continue;
            }
            let live = companions.iter().find(|companion| self.is_live(companion));
            let lost = companions.iter().chain([&database]).find(|part| was_skipped(part));
            let reason = match (live, lost) {
                (Some(live), _) => in_use(live),
                (None, Some(lost)) => {
                    format!("it is part of one SQLite database with {}, which was skipped", lost.name())
                }
                (None, None) => {
                    whole.push(database);
                    continue;
                }
            };
            companions.iter().chain([&database]).for_each(|part| self.skip_step(part, &reason));
        }
        whole
    }

    /// Gives each part that would not change an idle step, so that it is saved with the others, and so that a program
    /// which opens the database after the plan was made stops the restore.
    pub fn hold_other_parts(&mut self, database: &RelPath) {
        let parts: Vec<RelPath> = companions_of(database).into_iter().chain([database.clone()]).collect();
        if parts.iter().any(|part| self.steps.contains_key(part)) {
            for path in parts {
                if let Ok(Found::Is(state)) = self.tree.look(&path) {
                    self.steps.entry(path.clone()).or_insert(Step { path, before: state, after: state });
                }
            }
        }
    }

    /// A companion that is just as an earlier restore left it has not been opened by any program since.
    fn is_live(&self, companion: &RelPath) -> bool {
        let is_as_left = |expected: &State| self.tree.look(companion).ok() == Some(Found::Is(*expected));
        self.tree.kind(companion).is_some() && !self.expected.get(companion).is_some_and(is_as_left)
    }

    /// Now, or once restored.
    fn has_header(&self, database: &RelPath) -> bool {
        let mut live = Header::default();
        let _turn = Turn::take(&self.tree.path().join(database));
        if let Ok(file) = self.tree.open_file(database) {
            let _ = io::copy(&mut file.take(HEADER.len() as u64), &mut live);
        }
        let new = self.steps.get(database).and_then(|step| step.after.content());
        live.is_sqlite() || new.is_some_and(|content| self.sqlite_contents.contains(&content))
    }
}
