//! Joining the git half of a plan to the half for files.

use super::draft::Draft;
use super::git::{GitPlan, GitPlanner};
use crate::disk::OnDisk;
use crate::error::Result;
use crate::history::{ContentRef, History};
use crate::index::IndexedSnapshot;
use crate::model::{AbsPath, FileStep, Reason, State, VAULT_KIND};
use crate::save::{cannot_save, changed};
use crate::vault::{self, Vault};

/// Plans with the vault, which alone can hold a repository. No other store is ever asked.
pub(super) fn plan_git(
    history: &History,
    project: &AbsPath,
    work: impl FnOnce(&mut GitPlanner<'_>, &Vault) -> Result<()>,
) -> Result<GitPlan> {
    let Some(vault) = Vault::open_existing(&history.context.vault_path())? else {
        return Ok(GitPlan::default());
    };
    let mut planner = GitPlanner::new(history, &vault, project);
    work(&mut planner, &vault)?;
    planner.finish()
}

/// What a snapshot has of git at or beneath `folders`, and the disk lacks. With `is_only_if_gone`, only whole repositories.
pub(super) fn missing_from(
    history: &History,
    snapshot: &IndexedSnapshot,
    folders: &[AbsPath],
    is_only_if_gone: bool,
) -> Result<GitPlan> {
    let is_own = snapshot.snapshot.store == VAULT_KIND && snapshot.coverage.is_whole_checkpoint();
    let Some(number) = vault::number_of(&snapshot.key).filter(|_| is_own && !folders.is_empty())
    else {
        return Ok(GitPlan::default());
    };
    plan_git(history, &snapshot.snapshot.project, |planner, vault| {
        let row = vault.snapshot(number)?;
        row.map_or(Ok(()), |row| {
            planner.bring_back(&row, folders, is_only_if_gone)
        })
    })
}

/// The repositories at or beneath `folders` that are gone, from the newest of `holders` that has any.
pub(super) fn gone_from<'a>(
    history: &History,
    holders: impl IntoIterator<Item = &'a IndexedSnapshot>,
    folders: &[AbsPath],
) -> Result<GitPlan> {
    let whole = holders
        .into_iter()
        .filter(|holder| holder.coverage.is_whole_checkpoint());
    match whole.max_by_key(|holder| (holder.snapshot.time, holder.order())) {
        Some(newest) => missing_from(history, newest, folders, true),
        None => Ok(GitPlan::default()),
    }
}

impl Draft<'_> {
    /// The draft's anchor must lie above the plan's places.
    pub fn want_git(&mut self, git: GitPlan) -> Result<()> {
        let anchor = self.tree.path().clone();
        for (path, write) in git.writes {
            let name = path.relative_to(&anchor).filter(|_| !self.is_own(&path));
            let found = name.as_ref().map(|name| self.tree.look(name)).transpose();
            let before = match found.map_err(|error| cannot_save(&path, &error))? {
                Some(OnDisk::Is(state)) => state,
                // `settle_folders` names the link.
                Some(OnDisk::BehindLink(_)) => State::Absent,
                Some(OnDisk::Special) => {
                    self.skip(&path, Reason::SpecialFileInTheWay);
                    continue;
                }
                None => {
                    self.skip(&path, Reason::OutsideRestoredFolder);
                    continue;
                }
            };
            if write
                .before
                .is_some_and(|planned| planned.content() != before.content())
            {
                return Err(changed(&path));
            }
            let after = write.after;
            let is_idle = write.before == Some(after) && before == after;
            if let Some(path) = name.filter(|_| is_idle || !before.matches(&after)) {
                self.steps.insert(
                    path.clone(),
                    FileStep {
                        path,
                        before,
                        after,
                    },
                );
            }
        }
        let copies = git.bytes.into_iter();
        self.copies
            .extend(copies.map(|(content, bytes)| (content, ContentRef::computed(bytes.to_vec()))));
        self.git_places.extend(git.places);
        self.refs.extend(git.refs);
        self.left.extend(git.left);
        self.skipped.extend(git.skipped);
        Ok(())
    }
}
