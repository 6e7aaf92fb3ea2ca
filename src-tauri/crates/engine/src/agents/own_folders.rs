//! The folders where agents keep their settings, plans and memory. They are not projects.

use super::list::Agent;
use crate::config::{Context, protector_of};
use crate::disk;
use crate::error::Result;
use crate::history::{History, Overview, is_settings_change};
use crate::index::Filter;
use crate::model::{AbsPath, Trigger};

/// Whether `folder` is, or is inside, an agent's settings folder. A folder that the person has protected is theirs, and
/// so is a repository that they keep inside one, such as a skill's.
pub(super) fn is_agents_own(context: &Context, folder: &AbsPath) -> bool {
    is_among(&settings_dirs(context), context, folder)
}

fn settings_dirs(context: &Context) -> Vec<AbsPath> {
    let real = |agent: &Agent| disk::real_path(&agent.adapter().settings_dir(context));
    Agent::ALL.iter().map(real).collect()
}

fn is_among(settings_dirs: &[AbsPath], context: &Context, folder: &AbsPath) -> bool {
    let is_own = |settings: &AbsPath| {
        settings == folder
            || (settings.contains(folder) && !folder.child(".git").to_path().exists())
    };
    settings_dirs.iter().any(is_own) && protector_of(context, folder).is_none()
}

pub(crate) fn without_own_folders(history: &History, mut overview: Overview) -> Result<Overview> {
    let context = &history.context;
    let mut hidden = Vec::new();
    // Settings may be a link into a folder of dotfiles, which installing a hook must not make a project either.
    for file in Agent::ALL
        .iter()
        .flat_map(|agent| agent.adapter().hook_files(context))
    {
        let folder = disk::real_path(&file).parent();
        let Some(project) = overview
            .projects
            .iter()
            .find(|project| Some(&project.path) == folder.as_ref())
        else {
            continue;
        };
        let filter = Filter {
            project: folder,
            tool: Some(Trigger::PreRestore.name().into()),
            ..Filter::default()
        };
        let restores = history.index.page(&filter, 0, None)?;
        let changes = restores.iter().filter(|restore| {
            restore.snapshot.project == project.path && is_settings_change(&restore.snapshot)
        });
        if changes.count() == project.snapshots {
            hidden.push(project.path.clone());
        }
    }
    let settings_dirs = settings_dirs(context);
    overview.projects.retain(|project| {
        !hidden.contains(&project.path) && !is_among(&settings_dirs, context, &project.path)
    });
    Ok(overview)
}
