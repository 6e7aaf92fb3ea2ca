//! Roots, and which project a path belongs to.

use std::path::Path;

use serde::Serialize;

use super::History;
use crate::discover;
use crate::disk;
use crate::error::{Code, Error, Result};
use crate::model::{AbsPath, Event, Problem, ProblemKind};
use crate::settings::Settings;
use crate::sources::Places;

/// A folder that is searched for stores.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Root {
    pub path: AbsPath,
    pub origin: RootOrigin,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RootOrigin {
    /// Backtrail's own settings.
    Settings,
    /// Another tool's, such as the `.backups` plugin's `rootDir`.
    Tool,
}

impl History {
    /// What is known without searching. Unreadable settings are a problem to show, and no reason to stop.
    pub fn places(&self) -> (Vec<Root>, Places) {
        let loaded = Settings::load(&self.context);
        let fallback = Settings::default();
        let settings = loaded.as_ref().unwrap_or(&fallback);
        let mut places = discover::usual_places(&self.context, settings);
        let emptied = "This file is empty, so nothing is protected or pruned. Put back a copy, or choose again.";
        let fault = loaded.as_ref().err().map(|error| error.message.as_str()).or(settings.is_blank.then_some(emptied));
        if let Some(message) = fault {
            let path = AbsPath::new(&Settings::path(&self.context));
            places.problems.push(Problem::new(ProblemKind::Unreadable, &path, message));
        }
        let ours = settings.roots.iter().map(|root| (self.root_path(root), RootOrigin::Settings));
        let mut roots: Vec<Root> = Vec::new();
        for (path, origin) in ours.chain(places.roots.iter().map(|root| (root.clone(), RootOrigin::Tool))) {
            if roots.iter().all(|root| root.path != path) {
                roots.push(Root { path, origin });
            }
        }
        (roots, places)
    }

    pub(super) fn root_path(&self, written: &str) -> AbsPath {
        let path = self.context.expand(written);
        disk::real_path(&AbsPath::from(path.to_string_lossy().into_owned()).to_path())
    }

    /// Folders as the settings spell them.
    pub fn places_of(&self, written: &[String]) -> Vec<AbsPath> {
        written.iter().map(|written| self.root_path(written)).collect()
    }

    pub fn try_protected(&self) -> Result<Vec<AbsPath>> {
        Ok(self.places_of(&Settings::load(&self.context)?.protected))
    }

    /// Settings that cannot be read are among the problems already.
    pub fn protected(&self) -> Vec<AbsPath> {
        self.try_protected().unwrap_or_default()
    }

    /// The outermost protected project at or above `path`.
    pub fn protector_of(&self, path: &AbsPath) -> Option<AbsPath> {
        self.protected().into_iter().filter(|project| project.contains(path)).min()
    }

    /// The closest at or above `path`. A dotfiles repository in the home folder does not count.
    pub fn repository_of(&self, path: &AbsPath) -> Option<AbsPath> {
        let mut above = path.ancestors().take_while(|folder| !self.is_vast(folder));
        above.find(|folder| folder.child(".git").to_path().exists())
    }

    pub fn repository_or_project_of(&self, path: &AbsPath) -> Option<AbsPath> {
        self.repository_of(path).or_else(|| self.project_of(path))
    }

    pub fn add_root(&self, folder: &Path) -> Result<()> {
        let root = disk::real_path(folder);
        std::fs::read_dir(root.to_path()).map_err(|error| Error::io("search the folder", &root, &error))?;
        // Otherwise a first root would look like an index that was lost, and be searched unasked.
        if self.places().0.is_empty() {
            self.index.mark_filled()?;
        }
        Settings::update(&self.context, |settings| {
            if settings.roots.iter().all(|known| self.root_path(known) != root) {
                settings.roots.push(root.to_string());
            }
            Ok(())
        })
    }

    /// Its stores leave the timeline, unless another root holds them. They stay on disk.
    pub fn remove_root(&self, folder: &Path) -> Result<()> {
        let root = disk::real_path(folder);
        let is_a_tools = self.places().0.contains(&Root { path: root.clone(), origin: RootOrigin::Tool });
        Settings::update(&self.context, |settings| {
            let count = settings.roots.len();
            settings.roots.retain(|known| self.root_path(known) != root);
            let message = match is_a_tools {
                _ if settings.roots.len() < count => return Ok(()),
                true => format!("{root} comes from the .backups plugin's rootDir. Change it in the plugin's settings."),
                false => format!("{root} is not a root. `backtrail roots` lists them."),
            };
            Err(Error::at(Code::NotFound, &root, message))
        })?;
        let (others, _) = self.places();
        let is_dropped = |path: &AbsPath| root.contains(path) && !others.iter().any(|other| other.path.contains(path));
        for store in self.index.stores()?.iter().filter(|store| !store.trusted && is_dropped(&store.path)) {
            self.index.forget_store(&store.path)?;
        }
        self.forget_stores_at(&root)?;
        self.index.set_search_problems(&root, &[])?;
        self.announce(Event::HistoryChanged);
        Ok(())
    }

    /// The home folder, a folder above it, or a disk's root: too much to search unasked.
    pub fn is_vast(&self, folder: &AbsPath) -> bool {
        disk::is_vast(folder, &self.context.home)
    }

    /// A marker in the home folder, such as a dotfiles repository, does not make everything in it one project.
    pub fn is_project(&self, folder: &AbsPath) -> bool {
        !discover::stores_in(folder).is_empty() || (!self.is_vast(folder) && disk::is_project(folder))
    }

    /// The closest project at or above `path`.
    pub fn project_of(&self, path: &AbsPath) -> Option<AbsPath> {
        path.ancestors().find(|folder| self.is_project(folder))
    }

    /// The same, where a folder that is protected, or that an agent has worked in, is a project even with no marker.
    pub fn project_or_workplace_of(&self, path: &AbsPath) -> Option<AbsPath> {
        self.project_of(path).max(self.protector_of(path)).or_else(|| {
            // An index that cannot be used is reported by whatever needs it next.
            let _ = self.refresh_stores(self.places().1.stores.iter().filter(|store| store.project.is_none()));
            let named = self.index.named_projects().ok()?;
            named.into_iter().rfind(|folder| folder.contains(path) && !self.is_vast(folder))
        })
    }

    /// The spelling that history knows a path by. A project may be reached through a link, while a link inside a
    /// project is a file of its own.
    pub fn identify(&self, path: &Path) -> Result<AbsPath> {
        let spellings = disk::spellings(&AbsPath::new(path));
        for spelling in &spellings {
            self.refresh_above(spelling)?;
            if self.index.knows(spelling)? {
                return Ok(spelling.clone());
            }
        }
        Ok(disk::in_real_folder(path))
    }
}
