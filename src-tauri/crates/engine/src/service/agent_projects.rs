//! The projects that agents work in, and protecting each new one as it appears.

use super::parts::EngineParts;
use crate::config::Settings;
use crate::error::Result;
use crate::history::overview_of;
use crate::index::ChangeFilter;
use crate::model::{AbsPath, Event};
use crate::vault::Vault;
use crate::{agents, changes, disk};

/// Those that are not protected yet. None lies inside another.
pub(crate) fn unprotected(parts: &EngineParts) -> Result<Vec<AbsPath>> {
    let history = &parts.history;
    parts.indexer.retry_after_rebuild(|| {
        changes::refresh(history, &parts.indexer)?;
        let overview = agents::without_own_folders(history, overview_of(history)?)?;
        let mut known = Vec::from_iter(overview.projects.iter().map(|project| &project.path));
        known.sort();
        let mut open = Vec::<AbsPath>::new();
        for project in known {
            let is_open = project.to_path().is_dir()
                && !parts.context().is_home_or_above(project)
                && !overview
                    .protected
                    .iter()
                    .chain(&open)
                    .any(|top| top.contains(project));
            let filter = ChangeFilter {
                project: Some(project.clone()),
                only_agents: true,
                ..ChangeFilter::default()
            };
            if is_open && !history.index.changes(&filter, 0, 1)?.is_empty() {
                open.push(project.clone());
            }
        }
        Ok(open)
    })
}

/// With `protectAgentProjects`, adds them to the protected projects. The recorder then takes their first checkpoints.
pub(super) fn adopt(parts: &EngineParts) -> Result<()> {
    let context = parts.context();
    // Settings that cannot be read are among the problems already.
    let settings = Settings::load(context).unwrap_or_default();
    if settings.protect_agent_projects != Some(true) {
        return Ok(());
    }
    let declined = context.real_folders(&settings.unprotected);
    let vault = Vault::open_existing(&context.vault_path())?;
    // Nobody has looked at this folder, which may be all of Downloads. One that a hook has saved is known to fit.
    let is_fit = |project: &AbsPath| {
        let last = vault
            .as_ref()
            .and_then(|vault| vault.last_checkpoint(project).ok()?);
        disk::is_project(project) || last.is_some()
    };
    let mut new = unprotected(parts)?;
    new.retain(|project| !declined.iter().any(|other| other.overlaps(project)) && is_fit(project));
    if new.is_empty() {
        return Ok(());
    }
    Settings::update(context, |settings| {
        // It may have been turned off meanwhile.
        if settings.protect_agent_projects == Some(true) {
            let protected = context.real_folders(&settings.protected);
            let lacking = new.iter().filter(|project| !protected.contains(project));
            settings.protected.extend(lacking.map(AbsPath::to_string));
        }
        Ok(())
    })?;
    parts.announce(Event::HistoryChanged);
    Ok(())
}
