//! Which projects an agent's action can reach, and which folder is saved for each.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::own_folders::is_agents_own;
use crate::config::{Context, protector_of, repository_of};
use crate::disk;
use crate::error::{Error, Result};
use crate::git::Inclusion;
use crate::history::{History, selection_of};
use crate::index::repository_or_project_of;
use crate::model::AbsPath;
use crate::save::Scan;

/// Where an agent works.
pub(super) struct Workplace<'a> {
    history: &'a History,
    session_dir: Option<AbsPath>,
    pub working_dir: AbsPath,
    pub project: AbsPath,
}

impl<'a> Workplace<'a> {
    pub fn new(history: &'a History, working_dir: &Path, session_dir: Option<&Path>) -> Self {
        let working_dir = disk::real_path(working_dir);
        let mut place = Self {
            history,
            session_dir: session_dir
                .map(disk::real_path)
                .filter(|dir| !history.context.is_home_or_above(dir)),
            project: working_dir.clone(),
            working_dir,
        };
        let project = place.project_of(&place.working_dir);
        if let Some(project) = project.or(place.session_dir.clone()) {
            place.project = project;
        }
        place
    }

    fn project_of(&self, folder: &AbsPath) -> Option<AbsPath> {
        let context = &self.history.context;
        protector_of(context, folder)
            .or_else(|| self.session_dir.clone().filter(|dir| dir.contains(folder)))
            .or_else(|| repository_or_project_of(context, folder))
    }

    /// After a `cd` out of the session's project, a command may reach either.
    pub fn projects(&self) -> Vec<AbsPath> {
        let of_session = self
            .session_dir
            .as_ref()
            .and_then(|dir| self.project_of(dir))
            .filter(|other| !self.project.contains(other));
        Vec::from_iter(of_session.into_iter().chain([self.project.clone()]))
    }

    /// Each file under the project that it is saved in.
    pub fn files_by_project(&self, files: &[PathBuf]) -> BTreeMap<AbsPath, Vec<AbsPath>> {
        let mut by_project = BTreeMap::<AbsPath, Vec<AbsPath>>::new();
        // The agent writes through a link, to whatever it points at.
        for file in files.iter().map(|path| disk::real_path(path)) {
            by_project
                .entry(self.holder_of(&file))
                .or_default()
                .push(file);
        }
        by_project
    }

    /// A file that lies in no project, such as the agent's own plan, goes with the project that the agent works in.
    fn holder_of(&self, file: &AbsPath) -> AbsPath {
        let context = &self.history.context;
        let is_homeless = context.is_home_or_above(&self.project);
        let is_elsewhere = is_homeless || !self.project.contains(file);
        let Some(folder) = file.parent().filter(|_| is_elsewhere) else {
            return self.project.clone();
        };
        let own = self
            .project_of(&folder)
            .filter(|own| !is_agents_own(context, own));
        // Only its own folder's rules can keep the file out of the vault.
        let is_excluded =
            || selection_of(self.history, &folder).of_file(file, || 0) == Inclusion::Excluded;
        match own {
            Some(own) => own,
            None if is_homeless || is_excluded() => folder,
            None => self.project.clone(),
        }
    }
}

/// The outermost repository at or above `project` and below the home folder, or else the project itself.
pub(super) fn outermost_repository(context: &Context, project: &AbsPath) -> AbsPath {
    let repositories = std::iter::successors(repository_of(context, project), |inner| {
        repository_of(context, &inner.parent()?)
    });
    repositories.last().unwrap_or_else(|| project.clone())
}

/// What [`save_widest`] could not do.
#[derive(Default)]
pub(super) struct Shortfall {
    /// The projects that no checkpoint holds.
    pub unsaved: Vec<AbsPath>,
    pub first_failure: Option<Error>,
}

/// Saves the widest folder around each project that can be saved.
///
/// A command can reach its whole repository wherever in it the agent works, and from a submodule it can reach the
/// repository around that. So this tries the outermost repository, then the closest, then the project alone, since the
/// wider ones may be too large. `save` returns what it walked, or `None` if the folder needed no checkpoint.
pub(super) fn save_widest(
    context: &Context,
    projects: &[AbsPath],
    mut save: impl FnMut(&AbsPath) -> Result<Option<Scan>>,
) -> Shortfall {
    let mut tried = BTreeMap::new();
    let mut shortfall = Shortfall::default();
    'projects: for project in projects {
        let closest = repository_of(context, project).unwrap_or_else(|| project.clone());
        for folder in [
            outermost_repository(context, project),
            closest.clone(),
            project.clone(),
        ] {
            let is_outer = !closest.contains(&folder);
            match tried.entry(folder).or_insert_with_key(&mut save) {
                // The outer repository's rules leave the inner one out, so that needs a checkpoint of its own.
                Ok(Some(scan)) if is_outer && !scan.folders.contains(&closest) => {}
                Ok(_) => continue 'projects,
                Err(error) => _ = shortfall.first_failure.get_or_insert_with(|| error.clone()),
            }
        }
        shortfall.unsaved.push(project.clone());
    }
    shortfall
}
