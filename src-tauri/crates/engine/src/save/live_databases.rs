//! The SQLite databases among a checkpoint's files. Each is saved as one consistent copy, without its companions.

use std::collections::BTreeMap;
use std::io;

use super::intake::{Intake, too_large};
use crate::disk::Stat;
use crate::error::{Error, Result};
use crate::model::{AbsPath, EntryState};
use crate::sqlite::{self, CopyFailure};
use crate::vault::{Files, held_blob, join_by_path};

pub(super) struct LiveDatabase {
    pub path: AbsPath,
    /// The database itself, then the companions that it has.
    pub parts: Vec<(AbsPath, Stat)>,
}

impl LiveDatabase {
    /// Takes every database that may have changed since `old` out of `files`, with its companions.
    pub fn take_from(files: &mut BTreeMap<AbsPath, Stat>, old: &Files) -> Vec<Self> {
        let mut paths = Vec::new();
        for (path, stat, before) in join_by_path(files, old) {
            let is_unchanged = before.is_some_and(|(_, mark)| *mark == Some(stat.mark()));
            if let Some(database) =
                sqlite::database_named_by(path).filter(|database| files.contains_key(database))
            {
                paths.extend(sqlite::is_companion(path).then_some(database));
            } else if !is_unchanged && sqlite::is_database(path, stat) {
                paths.push(path.clone());
            }
        }
        let take = |path: AbsPath| {
            let main = files.remove_entry(&path)?;
            let companions = sqlite::parts(&path).skip(1).filter(sqlite::is_companion);
            let parts = [main]
                .into_iter()
                .chain(companions.filter_map(|part| files.remove_entry(&part)))
                .collect();
            Some(Self { path, parts })
        };
        paths.into_iter().filter_map(take).collect()
    }

    /// Merely reading a database changes its `-shm`.
    pub fn parts_with_rows(&self) -> impl Iterator<Item = (&AbsPath, &Stat)> {
        let parts = self.parts.iter().map(|(path, stat)| (path, stat));
        parts.filter(|(path, _)| **path == self.path || !path.as_str().ends_with("-shm"))
    }

    fn stats(&self) -> impl Iterator<Item = &Stat> {
        self.parts_with_rows().map(|(_, stat)| stat)
    }

    /// The database's own, with the times of whichever part was written last.
    pub fn stat(&self) -> Stat {
        let latest = |all: Stat, part: &Stat| Stat {
            modified: all.modified.max(part.modified),
            changed: all.changed.max(part.changed),
            ..all
        };
        self.stats().fold(self.parts[0].1, latest)
    }

    /// As [`Stat::mark`], for all its parts together.
    pub fn mark(&self) -> i64 {
        self.stats().fold(0, |mark, stat| mark ^ stat.mark())
    }

    /// What to record at its path and, if SQLite cannot read it, at its companions'.
    pub fn save(&self, intake: &Intake<'_>) -> Result<Vec<(AbsPath, EntryState)>> {
        let unavailable = |reason: &str| EntryState::Unavailable {
            reason: reason.into(),
            size: None,
        };
        let held = match sqlite::consistent_copy(
            &self.path,
            intake.max_bytes,
            &intake.history.context.cache_dir,
        ) {
            Ok(image) => {
                let unreadable = |error| Error::io("read the copy of", &self.path, &error);
                let hash = || image.read(&mut io::sink());
                match intake
                    .if_forgotten_once_hashed(&self.path, hash)
                    .map_err(unreadable)?
                {
                    Some(instead) => instead,
                    None => {
                        let copy = |out: &mut dyn io::Write| {
                            io::copy(
                                &mut io::BufReader::with_capacity(256 << 10, image.open_file()?),
                                out,
                            )
                            .map(drop)
                        };
                        let content = intake.staging.add(copy)?.map_err(unreadable)?;
                        held_blob(content, false, Some(self.stat().mode))
                    }
                }
            }
            Err(CopyFailure::TooLarge) => too_large(intake.max_bytes),
            Err(CopyFailure::Unreadable) => return self.save_as_files(intake),
            Err(CopyFailure::Locked) => {
                // Files that hold still are what a crash would leave, and SQLite recovers from that.
                let saved = self.save_as_files(intake)?;
                if self.has_held_still(intake) {
                    return Ok(saved);
                }
                unavailable(
                    "it is a SQLite database that another program keeps locked while it writes",
                )
            }
            Err(CopyFailure::Cache(error)) => unavailable(error.message.trim_end_matches('.')),
        };
        Ok(vec![(self.path.clone(), held)])
    }

    fn save_as_files(&self, intake: &Intake<'_>) -> Result<Vec<(AbsPath, EntryState)>> {
        let listed = Vec::from_iter(self.parts.iter().map(|(path, stat)| (path, stat)));
        let mut saved = Vec::new();
        intake.save(&listed, |place, outcome| {
            saved.extend(outcome.map(|(held, _)| (self.parts[place].0.clone(), held)));
            Ok(())
        })?;
        Ok(saved)
    }

    fn has_held_still(&self, intake: &Intake<'_>) -> bool {
        let stat_now = |path: &AbsPath| {
            intake
                .tree
                .stat(&path.relative_to(intake.tree.path())?)
                .ok()?
        };
        let listed = |path: &AbsPath| {
            self.parts
                .iter()
                .find(|(part, _)| part == path)
                .map(|(_, stat)| *stat)
        };
        sqlite::parts(&self.path)
            .all(|part| part.as_str().ends_with("-shm") || stat_now(&part) == listed(&part))
    }
}
