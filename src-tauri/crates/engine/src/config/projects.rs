//! Which projects are protected, and which repository a path is in.

use super::context::Context;
use super::settings::Settings;
use crate::error::Result;
use crate::model::AbsPath;

pub(crate) fn protected_projects(context: &Context) -> Result<Vec<AbsPath>> {
    Ok(context.real_folders(&Settings::load(context)?.protected))
}

/// Returns no projects if the settings cannot be read. That failure is reported separately, as a problem.
pub(crate) fn protected_or_none(context: &Context) -> Vec<AbsPath> {
    protected_projects(context).unwrap_or_default()
}

/// The outermost protected project at or above `path`.
pub(crate) fn protector_of(context: &Context, path: &AbsPath) -> Option<AbsPath> {
    protected_or_none(context)
        .into_iter()
        .filter(|project| project.contains(path))
        .min()
}

/// The top folder of the closest git repository at or above `path`. A dotfiles repository in the home folder does not
/// count.
pub(crate) fn repository_of(context: &Context, path: &AbsPath) -> Option<AbsPath> {
    let mut above = path
        .ancestors()
        .take_while(|folder| !context.is_home_or_above(folder));
    above.find(|folder| folder.child(".git").to_path().exists())
}
