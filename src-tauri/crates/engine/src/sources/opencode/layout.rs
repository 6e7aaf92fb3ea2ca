//! Where a shadow git directory lies in the app's data folder, and which sessions belong to it.

use super::session::Heading;
use super::storage::Storage;
use crate::model::AbsPath;
use crate::sources::kit::shadow_git;

pub(super) const FOLDER: &str = "snapshot";

/// The git directory is `<data>/snapshot/<project id>[/<worktree key>]`.
pub(super) struct Layout {
    git_dir: AbsPath,
    pub data_dir: AbsPath,
    pub project_dir: AbsPath,
}

impl Layout {
    pub fn of(git_dir: &AbsPath) -> Option<Self> {
        let is_top = |folder: &AbsPath| {
            folder
                .parent()
                .is_some_and(|parent| parent.name() == FOLDER)
        };
        let project_dir = git_dir.ancestors().take(2).find(is_top)?;
        Some(Self {
            git_dir: git_dir.clone(),
            data_dir: project_dir.parent()?.parent()?,
            project_dir,
        })
    }

    /// Whether one git directory serves every worktree of the project, as in older versions.
    pub fn is_shared(&self) -> bool {
        self.git_dir == self.project_dir
    }

    pub fn app(&self) -> &'static str {
        let is_kilo =
            self.data_dir.name() == "kilo" || self.data_dir.child("kilo.db").to_path().exists();
        if is_kilo { "kilo" } else { "opencode" }
    }

    pub fn storage(&self) -> Storage {
        Storage(self.data_dir.child("storage"))
    }

    /// Whether a session belongs here. A project's id can change under its sessions, so the folder counts first.
    pub fn owns(&self, worktree: &AbsPath, session: &Heading) -> bool {
        let Some(directory) = &session.directory else {
            return false;
        };
        let is_another_worktree = |folder: AbsPath| {
            self.project_dir
                .child(&shadow_git::key_of(folder.as_str()))
                .to_path()
                .exists()
        };
        let is_beneath = || {
            worktree.contains(directory)
                && !directory
                    .ancestors()
                    .take_while(|folder| folder != worktree)
                    .any(is_another_worktree)
        };
        directory == worktree
            || (session.project_id == self.project_dir.name() && (self.is_shared() || is_beneath()))
    }
}
