//! A SQLite database and its `-wal`, `-shm` and `-journal` are one unit: all of it changes, or none.

use std::collections::{BTreeSet, HashSet};
use std::io::{self, Read, Write};

use super::draft::Draft;
use crate::disk::Found;
use crate::disk::sqlite::{COMPANIONS, HEADER};
use crate::model::{AbsPath, RelPath, State};

/// Keeps the first bytes that are written to it.
#[derive(Default)]
pub(super) struct Header(Vec<u8>);

impl Header {
    pub fn is_sqlite(&self) -> bool {
        self.0 == HEADER
    }
}

impl Write for Header {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.extend(bytes.iter().take(HEADER.len() - self.0.len()));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The database that `path` is a companion of, by its name; else `path` itself.
pub(super) fn database_of(path: &RelPath) -> RelPath {
    COMPANIONS.iter().find_map(|suffix| path.without_suffix(suffix)).unwrap_or_else(|| path.clone())
}

impl Draft<'_> {
    pub fn keep_databases_whole(&mut self) {
        let skipped: HashSet<AbsPath> = self.skipped.iter().map(|remark| remark.path.clone()).collect();
        let databases: BTreeSet<RelPath> = self.steps.keys().map(database_of).collect();
        for database in databases {
            let was_skipped = |path: &RelPath| skipped.contains(&self.tree.path().join(path));
            let is_involved =
                |path: &RelPath| self.steps.contains_key(path) || was_skipped(path) || self.tree.kind(path).is_some();
            let companions: Vec<RelPath> =
                COMPANIONS.iter().map(|suffix| database.with_suffix(suffix)).filter(is_involved).collect();
            if companions.is_empty() || !is_involved(&database) {
                continue;
            }
            let live = companions.iter().find(|companion| self.is_live(companion));
            let lost = companions.iter().chain([&database]).find(|part| was_skipped(part));
            let reason = match (live, lost) {
                (Some(live), _) => format!(
                    "it is part of a SQLite database that may be in use ({} is there); close the program that uses it, \
                     or restore into another folder",
                    live.name()
                ),
                (None, Some(lost)) => {
                    format!("it is part of one SQLite database with {}, which was skipped", lost.name())
                }
                (None, None) => continue,
            };
            // An encrypted database has no header, but "-wal" and "-shm" speak for themselves. "-journal" is a word.
            if companions.iter().any(|companion| !companion.as_str().ends_with("-journal"))
                || self.has_header(&database)
            {
                companions.iter().chain([&database]).for_each(|part| self.skip_step(part, &reason));
            }
        }
    }

    /// A companion that is just as an earlier restore left it has not been opened by any program since.
    fn is_live(&self, companion: &RelPath) -> bool {
        self.tree.kind(companion).is_some()
            && !self
                .expected
                .get(companion)
                .is_some_and(|expected| self.tree.look(companion).ok() == Some(Found::Is(*expected)))
    }

    fn has_header(&mut self, database: &RelPath) -> bool {
        let (mut live, mut new) = (Header::default(), Header::default());
        if let Ok(file) = self.tree.open_file(database) {
            let _ = io::copy(&mut file.take(HEADER.len() as u64), &mut live);
        }
        if let Some(State::File { content, .. }) = self.steps.get(database).map(|step| step.after) {
            let _ = self.read_new(content, &mut new);
        }
        live.is_sqlite() || new.is_sqlite()
    }
}
