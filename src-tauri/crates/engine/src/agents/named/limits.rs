//! Decides what cannot be saved, and whether to ask about it.

use super::finder::{CHEAP_BYTES, CHEAP_FILES, Cause, Finder, IS_BARE, Named, TOO_MUCH, path_of};
use crate::agents::question::{Danger, Question};
use crate::config::is_temporary;
use crate::git::can_be_made_again;
use crate::model::AbsPath;
use crate::save::MOST_NAMED_BYTES;
use crate::shell::{Certainty, Effects, Harm};

impl Finder<'_> {
    /// Saving is of no use before a command that removes the home folder or the vault.
    pub(super) fn gravest(&mut self, effects: &Effects) -> Option<(AbsPath, Question)> {
        let context = &self.history.context;
        let (home, vault) = (AbsPath::new(&context.home), context.vault_path());
        let mut gravest = None;
        for effect in effects
            .on_paths
            .iter()
            .filter(|effect| effect.certainty <= Certainty::OneOfAll)
        {
            let is_removal = matches!(effect.harm, Harm::Removes | Harm::Shreds);
            if !is_removal && effect.harm != Harm::Overwrites {
                continue;
            }
            let place = self.place_of(&path_of(&effect.path), effect.follows_link);
            let takes = |path: &AbsPath| {
                place == *path || (is_removal && effect.is_recursive && place.contains(path))
            };
            let is_all_of_home =
                effect.certainty == Certainty::OneOfAll && place.parent().as_ref() == Some(&home);
            if is_removal && effect.is_recursive && (takes(&home) || is_all_of_home) {
                let reason = format!(
                    "This command removes your home folder, {home}, and Backtrail could not bring that back."
                );
                return Some((
                    home,
                    Question {
                        danger: Danger::Home,
                        reason,
                    },
                ));
            } else if takes(&vault) {
                let reason = format!(
                    "This command destroys the copies that Backtrail keeps in {}, so nothing could be undone afterwards.",
                    context.data_dir
                );
                gravest = Some((
                    place,
                    Question {
                        danger: Danger::Vault,
                        reason,
                    },
                ));
            }
        }
        gravest
    }

    pub(super) fn give_up(&mut self, cause: Cause) {
        if self
            .named
            .to_save
            .unsaved
            .insert(cause.target.clone(), TOO_MUCH)
            .is_none()
            && self.named.question.is_none()
        {
            self.named.question = self.question_about(&cause);
        }
    }

    /// `None` if the loss is not plain, or is of something that is meant to be thrown away.
    pub(super) fn question_about(
        &self,
        Cause {
            target, is_lost, ..
        }: &Cause,
    ) -> Option<Question> {
        let is_worth_asking =
            *is_lost && !is_temporary(&self.history.context, target) && !can_be_made_again(target);
        is_worth_asking.then(|| Question {
            danger: Danger::TooMuch,
            reason: format!(
                "This command destroys more at {target} than Backtrail can save beforehand, so it could not be wholly undone."
            ),
        })
    }

    /// What is destroyed goes before what is only changed, and small files before large ones.
    pub(super) fn finish(mut self) -> Named {
        let bare = self.bare.iter().map(|folder| (folder.clone(), IS_BARE));
        self.named.to_save.unsaved.extend(bare);
        let mut files = Vec::from_iter(std::mem::take(&mut self.found));
        files.retain(|(path, (size, cause))| {
            !self.named.to_save.shredded.contains(path)
                && (cause.harm != Harm::Mentions || *size <= CHEAP_BYTES)
        });
        files.sort_by_key(|(_, (size, cause))| {
            (
                cause.harm < Harm::Overwrites,
                cause.harm == Harm::Mentions,
                *size,
            )
        });
        let mut room = MOST_NAMED_BYTES;
        let (mut lost_files, mut lost_bytes) = (0, 0);
        for (path, (size, cause)) in files {
            if let Some(left) = room.checked_sub(size) {
                room = left;
                self.named
                    .to_save
                    .files
                    .insert(path, cause.is_only_unlinked);
                lost_files += usize::from(cause.is_lost);
                lost_bytes += if cause.is_lost { size } else { 0 };
                if (lost_files > CHEAP_FILES || lost_bytes > CHEAP_BYTES)
                    && self.named.question_if_late.is_none()
                {
                    self.named.question_if_late = self.question_about(&cause);
                }
            } else if cause.harm != Harm::Mentions {
                self.named.to_save.unsaved.insert(path, TOO_MUCH);
                if self.named.question.is_none() {
                    self.named.question = self.question_about(&cause);
                }
            }
        }
        self.named
    }
}
