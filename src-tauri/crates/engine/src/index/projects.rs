//! Finds the project that a path belongs to.

use super::discover;
use crate::config::{Context, repository_of};
use crate::disk;
use crate::model::AbsPath;
use crate::sources;

/// A marker in the home folder, such as a dotfiles repository, does not make everything in it one project.
pub(crate) fn is_project(context: &Context, folder: &AbsPath) -> bool {
    discover::stores_in(folder)
        .iter()
        .any(|store| !sources::has_leftovers(store.kind))
        || (!context.is_home_or_above(folder) && disk::is_project(folder))
}

/// The closest project at or above `path`.
pub(crate) fn project_of(context: &Context, path: &AbsPath) -> Option<AbsPath> {
    path.ancestors().find(|folder| is_project(context, folder))
}

pub(crate) fn repository_or_project_of(context: &Context, path: &AbsPath) -> Option<AbsPath> {
    repository_of(context, path).or_else(|| project_of(context, path))
}
