//! Finds the other repositories that a command changes.

use super::finder::{CHEAP_FILES, Cause, Finder, MOST_REPOSITORIES};
use crate::config::{is_temporary, repository_of};
use crate::disk;
use crate::git::tracked_files;
use crate::model::AbsPath;
use crate::shell::Harm;

impl Finder<'_> {
    pub(super) fn add_busy_folder(&mut self, folder: &AbsPath) {
        let context = &self.history.context;
        let is_bare = ["HEAD", "objects", "refs"].map(|name| folder.child(name).to_path().exists());
        if let Some(top) = repository_of(context, folder) {
            if self.folder(&top).1.is_some() {
                self.add_repository(top, None);
            }
        } else if is_bare == [true; 3]
            && !self.is_in_whole(folder)
            && !is_temporary(context, folder)
        {
            self.bare.push(folder.clone());
        }
    }

    /// A repository that is not saved whole, such as one of dotfiles, has the files that it tracks saved by name.
    pub(super) fn add_checkout(&mut self, git_dir: &AbsPath, top: &AbsPath) {
        if self.is_in_whole(top)
            || self.named.repositories.contains(top)
            || is_temporary(&self.history.context, top)
        {
            return;
        }
        let git_dir = disk::real_path(&git_dir.to_path());
        self.bare.retain(|bare| *bare != git_dir);
        let cause = Cause {
            target: top.clone(),
            harm: Harm::Changes,
            is_lost: false,
            is_only_unlinked: false,
        };
        let files = tracked_files(&git_dir, top);
        if files.len() > CHEAP_FILES {
            return self.give_up(cause);
        }
        for file in files {
            self.add_file(&file, &cause, false);
        }
    }

    pub(super) fn add_repository(&mut self, top: AbsPath, cause: Option<&Cause>) {
        let context = &self.history.context;
        let known = &self.named.repositories;
        if self.is_in_whole(&top)
            || known.contains(&top)
            || context.is_home_or_above(&top)
            || is_temporary(context, &top)
            || !top.child(".git").to_path().exists()
        {
            return;
        } else if known.len() < MOST_REPOSITORIES {
            self.named.repositories.push(top);
        } else if let Some(cause) = cause {
            return self.give_up(cause.clone());
        }
        if let Some(question) = cause.and_then(|cause| self.question_about(cause)) {
            self.named.question_if_late.get_or_insert(question);
        }
    }
}
