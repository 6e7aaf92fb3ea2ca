//! The databases that a checkpoint is asked for by name (`--db`). They are marked to be restored by table.

use std::io;

use super::request::CheckpointRequest;
use crate::disk::{self, Kind, Tree};
use crate::error::{Code, Error, Result};
use crate::history::{History, SaveFilter, ensure_tables};
use crate::model::NextStep;
use crate::model::{AbsPath, Entry};
use crate::sqlite;
use crate::sqlite::TempDatabase;
use crate::sqlite::tables::WorkingCopy;
use crate::vault::{Staging, held_blob};

pub(super) struct CapturedDatabase {
    pub path: AbsPath,
    /// The tables that a restore takes by default. Empty means all.
    pub tables: Vec<String>,
    mode: u32,
    image: TempDatabase,
}

pub(super) fn capture_all(
    history: &History,
    request: &CheckpointRequest,
    filter: SaveFilter<'_>,
) -> Result<Vec<CapturedDatabase>> {
    let project = &request.project;
    let mut captured = Vec::new();
    let paths = std::collections::BTreeSet::from_iter(request.databases.iter().map(|path| {
        let path = disk::real_path(path);
        sqlite::database_named_by(&path)
            .filter(|_| sqlite::is_companion(&path))
            .unwrap_or(path)
    }));
    for path in paths {
        let name = path
            .relative_to(project)
            .filter(|_| filter.exclusion(&path).is_none());
        let name = name.ok_or_else(|| {
            Error::at(
                Code::Usage,
                &path,
                format!("{path} is not a working file of {project}. Run this in its own project."),
            )
        })?;
        let stat = Tree::open(project)
            .and_then(|tree| tree.stat(&name))
            .map_err(|error| Error::io("read", &path, &error))?;
        let missing = || {
            Error::at(
                Code::NotFound,
                &path,
                format!("There is no database at {path}. Check the path."),
            )
        };
        let mode = stat
            .filter(|stat| stat.kind == Kind::File)
            .ok_or_else(missing)?
            .mode;
        let database = WorkingCopy::open(TempDatabase::of_live(&path, &history.context.cache_dir)?)
            .map_err(|fault| fault.at(&path))?;
        // The request has one list of tables for all its databases.
        let tables = Vec::from_iter(
            request
                .tables
                .iter()
                .filter(|name| database.has(name))
                .cloned(),
        );
        if tables.is_empty() || request.databases.len() == 1 {
            ensure_tables(&path, &request.tables, [&database])?;
        }
        captured.push(CapturedDatabase {
            image: database.into_file().map_err(|fault| fault.at(&path))?,
            path,
            tables,
            mode,
        });
    }
    match request.tables.iter().find(|name| {
        !captured
            .iter()
            .any(|database| database.tables.contains(name))
    }) {
        Some(name) => Err(Error::new(
            Code::Usage,
            format!("No database that was named has a table \"{name}\"."),
        )
        .then(NextStep::CheckDatabasesAndTables)),
        None => Ok(captured),
    }
}

impl CapturedDatabase {
    /// True for the database and for its companions, whose contents are in the copy too.
    pub fn stands_for(&self, path: &AbsPath) -> bool {
        sqlite::parts(&self.path).any(|part| part == *path)
    }

    pub fn save(&self, staging: &Staging<'_>) -> Result<Entry> {
        let unreadable = |error: io::Error| Error::io("read the copy of", &self.path, &error);
        let content = staging
            .add(|out| self.image.read(out).map(drop))?
            .map_err(unreadable)?;
        Ok(Entry::new(
            self.path.clone(),
            held_blob(content, false, Some(self.mode)),
        ))
    }
}
