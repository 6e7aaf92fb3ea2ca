//! From what a command does to paths, to the files that must be saved before it, anywhere on the disk.

mod files;
mod finder;
mod limits;
mod repositories;

use std::collections::{BTreeMap, HashMap};
use std::time::Instant;

use crate::disk;
use crate::history::{History, SaveFilter, WriteGuard};
use crate::model::AbsPath;
use crate::shell::{Certainty, Effects, Harm};

pub(super) use finder::Named;
use finder::{Finder, HOLDS_VAULT, TIME_TO_WALK, path_of};

impl Named {
    pub fn find(history: &History, effects: &Effects, whole: &[AbsPath]) -> Self {
        let is_elsewhere = |folder: &String| {
            !whole
                .iter()
                .any(|project| project.contains(&path_of(folder)))
        };
        if effects.on_paths.is_empty() && !effects.busy_folders.iter().any(is_elsewhere) {
            return Self::default();
        }
        let guard = WriteGuard::load_or_default(history);
        let mut finder = Finder {
            history,
            filter: SaveFilter::new(&guard),
            whole,
            selections: HashMap::new(),
            folders: HashMap::new(),
            deadline: Instant::now() + TIME_TO_WALK,
            found: BTreeMap::new(),
            bare: Vec::new(),
            named: Self::default(),
        };
        let gravest = finder.gravest(effects).map(|(target, question)| {
            finder
                .named
                .to_save
                .unsaved
                .insert(target.clone(), HOLDS_VAULT);
            finder.named.question = Some(question);
            target
        });
        for (place, effect) in effects.on_paths.iter().enumerate() {
            // The rest is still saved, as that part of the command may never run.
            if gravest.as_ref().is_some_and(|grave| {
                effect.certainty == Certainty::OneOfAll || path_of(&effect.path).contains(grave)
            }) {
                continue;
            }
            let is_only_unlinked = match effects.before_first_write {
                Some(count) => place < count && effect.harm == Harm::Removes,
                None => true,
            };
            finder.add(effect, is_only_unlinked);
        }
        for folder in &effects.busy_folders {
            finder.add_busy_folder(&disk::real_path(&path_of(folder).to_path()));
        }
        for (git_dir, top) in &effects.checkouts {
            finder.add_checkout(&path_of(git_dir), &disk::real_path(&path_of(top).to_path()));
        }
        finder.finish()
    }
}
