//! Reads shadow git directories, in which a tool keeps trees of a project apart from its `.git`. This reads their objects, refs and settings, and runs no filter or other
//! program that they name.

mod compare;
mod extension;
mod line_endings;
mod logged;
mod record;
mod repository;

use std::collections::HashMap;
use std::io::{self, Write};

use gix::ObjectId;
use sha1::{Digest, Sha1};

pub(crate) use compare::Mount;
pub(crate) use extension::{add_checkpoints, add_repositories, extensions};
pub(crate) use logged::{Label, add_logged_commits};
pub(crate) use record::{GitSnapshot, add_snapshots};
pub(crate) use repository::{ShadowRepository, abandoned_packs, worktree_of};

use crate::config::{Context, Moves};
use crate::git::{self, Conversion};
use crate::model::{AbsPath, RelPath, Store, Stored, hex};
use crate::sources::OpenStore;
use line_endings::Evidence;

/// The git directories of one store, by their paths within it, each opened when it is first needed.
pub(crate) struct Repositories {
    store: AbsPath,
    context: Context,
    moves: Moves,
    open: HashMap<String, ShadowRepository>,
    /// The projects' own repositories, by working folder.
    projects: HashMap<AbsPath, Option<git::Repository>>,
}

impl Repositories {
    pub fn of(store: &Store, context: &Context) -> Self {
        Self {
            store: store.path.clone(),
            context: context.clone(),
            moves: Moves::load(context),
            open: HashMap::new(),
            projects: HashMap::new(),
        }
    }

    /// The git directory at `name` within the store, where "" is the store's own folder. It may be a whole path too.
    pub fn get(&mut self, name: &str) -> &ShadowRepository {
        self.open.entry(name.into()).or_insert_with(|| {
            let inside = || RelPath::from_stored(name).map(|name| self.store.join(&name));
            let path = AbsPath::recorded(name)
                .or_else(inside)
                .unwrap_or_else(|| self.store.clone());
            ShadowRepository::open(path, &self.moves, &self.context)
        })
    }

    fn evidence<'a>(&'a mut self, name: &str, worktree: &'a AbsPath) -> Evidence<'a> {
        self.get(name);
        let project = self
            .projects
            .entry(worktree.clone())
            .or_insert_with(|| git::Repository::at(worktree, &self.context));
        Evidence {
            shadow: &self.open[name],
            worktree,
            project: project.as_ref(),
        }
    }

    fn locate<'a>(
        &mut self,
        stored: &'a Stored,
    ) -> io::Result<(&ShadowRepository, ObjectId, &'a str)> {
        let mut fields = stored.locator.splitn(3, '\t');
        let id = fields
            .next()
            .and_then(parse_id)
            .ok_or(io::ErrorKind::InvalidData)?;
        Ok((
            self.get(fields.next().unwrap_or_default()),
            id,
            fields.next().unwrap_or_default(),
        ))
    }
}

fn locator(id: ObjectId, repository: &str, conversion: Option<&Conversion>) -> String {
    format!(
        "{id}\t{repository}\t{}",
        conversion.map_or("", Conversion::as_str)
    )
    .trim_end()
    .into()
}

pub(crate) fn parse_id(hex: &str) -> Option<ObjectId> {
    ObjectId::from_hex(hex.as_bytes()).ok()
}

/// The SHA-1 of a text in hex, by which these tools name their folders.
pub(crate) fn key_of(text: &str) -> String {
    hex(&Sha1::digest(text))
}

impl OpenStore for Repositories {
    fn probe(&mut self, stored: &Stored) -> io::Result<()> {
        let (repository, id, _) = self.locate(stored)?;
        repository.size(id).map(drop).map_err(io::Error::other)
    }

    fn read(&mut self, stored: &Stored, out: &mut dyn Write) -> io::Result<()> {
        let (repository, id, conversion) = self.locate(stored)?;
        let bytes = repository.blob(id).map_err(io::Error::other)?;
        match conversion {
            "" => out.write_all(&bytes),
            rule => out.write_all(
                &Conversion::from_stored(rule)
                    .apply(&bytes)
                    .map_err(io::Error::other)?,
            ),
        }
    }
}
