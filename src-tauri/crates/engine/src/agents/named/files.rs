//! Lists the files that a target covers.

use super::finder::{
    CHEAP_BYTES, CHEAP_FILES, Cause, Finder, Listing, MOST_FILES, is_plain, path_of, stat,
};
use crate::config::{is_cache, is_temporary};
use crate::disk;
use crate::git::{Inclusion, SelectionRules, is_dependency};
use crate::model::{AbsPath, RelPath};
use crate::save::LARGE_FILE;
use crate::shell::{Certainty, Effect, Harm};
use std::fs::Metadata;
use std::time::Instant;

impl Finder<'_> {
    pub(super) fn add(&mut self, effect: &Effect, is_only_unlinked: bool) {
        let context = &self.history.context;
        let spelled = path_of(&effect.path);
        let target = self.place_of(&spelled, effect.follows_link);
        let is_destroyed = matches!(effect.harm, Harm::Overwrites | Harm::Cleans | Harm::Removes);
        let cause = Cause {
            is_lost: is_destroyed && is_plain(effect),
            target: target.clone(),
            harm: effect.harm,
            is_only_unlinked,
        };
        let is_in_whole = self.is_in_whole(&target);
        if effect.harm == Harm::Shreds {
            self.named.to_save.shredded.insert(target);
        } else if let Some(git) = target
            .ancestors()
            .filter(|part| part.name() == ".git")
            .last()
        {
            if let Some(repository) = git.parent().filter(|_| effect.harm != Harm::Mentions) {
                self.add_repository(repository, Some(&cause));
            }
        } else if is_in_whole
            && (effect.harm == Harm::Mentions || effect.certainty >= Certainty::Beneath)
        {
            // The project's own checkpoint is all that can be done for these.
        } else if effect.certainty == Certainty::Endless
            || (Instant::now() > self.deadline && effect.harm != Harm::Mentions)
        {
            let folder = target.parent().filter(|_| !target.to_path().is_dir());
            self.give_up(Cause {
                target: folder.unwrap_or(target),
                ..cause
            });
        } else if !target.to_path().is_dir() || target.to_path().is_symlink() {
            match &effect.source {
                Some(source) if effect.is_recursive && path_of(source).to_path().is_dir() => {
                    self.add_copy(&path_of(source), &cause)
                }
                source => {
                    let size = source
                        .as_ref()
                        .and_then(|source| stat(&path_of(source)))
                        .map(|found| found.len());
                    let is_followed = size.is_none_or(|size| {
                        size <= CHEAP_BYTES
                            || self.found.contains_key(&disk::in_real_folder(
                                &path_of(source.as_deref().unwrap_or_default()).to_path(),
                            ))
                    });
                    self.add_file(&target, &cause, is_followed);
                    // An editor may replace the link, and not write through it.
                    let link = self.place_of(&spelled, false);
                    if link != target && !is_destroyed {
                        self.add_file(&link, &cause, false);
                    }
                }
            }
        } else if !effect.is_recursive || (is_in_whole && effect.harm == Harm::Changes) {
            // It changes at most the folder's mode, or nothing that is worth going past the budget for.
            if !is_in_whole && effect.harm != Harm::Mentions {
                self.named.to_save.folders.insert(target);
            }
        } else if let Some(source) = effect
            .source
            .as_deref()
            .map(path_of)
            .filter(|source| source.to_path().is_dir() && effect.harm == Harm::Overwrites)
        {
            self.add_copy(&source, &cause);
        } else if effect.harm == Harm::Mentions || effect.harm == Harm::Overwrites {
            let listing = self.list(&target, &cause, CHEAP_FILES);
            let bytes: u64 = listing.files.iter().map(|(_, size)| size).sum();
            if !listing.is_cut_short && bytes <= CHEAP_BYTES && !context.is_home_or_above(&target) {
                self.keep(
                    listing.files,
                    &Cause {
                        is_lost: false,
                        ..cause
                    },
                );
            } else if effect.harm == Harm::Overwrites && !is_temporary(context, &target) {
                self.give_up(Cause {
                    is_lost: false,
                    ..cause
                });
            }
        } else {
            let mut listing =
                self.list(&target, &cause, MOST_FILES.saturating_sub(self.found.len()));
            // A copy that mirrors its source removes only what that lacks.
            let source = effect.source.as_deref().map(path_of);
            let is_mirrored =
                |path: &AbsPath| Some(path.rebased(&target, source.as_ref()?)?.to_path().exists());
            listing
                .files
                .retain(|(path, _)| is_mirrored(path) != Some(true));
            self.keep(listing.files, &cause);
            self.named.to_save.folders.extend(listing.folders);
            for repository in listing
                .repositories
                .into_iter()
                .filter(|_| effect.harm != Harm::Changes)
            {
                self.add_repository(repository, Some(&cause));
            }
            if listing.is_cut_short {
                self.give_up(cause);
            }
        }
    }

    /// Whether the file needs saving by name. The checkpoint of a whole project takes its ordinary files, if they are on the disk.
    pub(super) fn is_wanted(
        &self,
        rules: &SelectionRules,
        path: &AbsPath,
        found: &Metadata,
        cause: &Cause,
    ) -> bool {
        let is_extra = match rules.of_file(path, || found.len()) {
            Inclusion::Ignored => true,
            Inclusion::Take => {
                found.len() > LARGE_FILE || !self.is_in_whole(path) || disk::is_online_only(found)
            }
            _ => false,
        };
        is_extra
            && (found.is_file() || found.is_symlink())
            && !(cause.harm == Harm::Cleans && rules.tracks(path, false))
            && !self.filter.excludes_name(path)
    }

    /// If there is no file yet and it `is_followed`, its coming is recorded, so that undoing the command takes it away.
    pub(super) fn add_file(&mut self, path: &AbsPath, cause: &Cause, is_followed: bool) {
        let Some((_, Some(rules))) = path.parent().map(|folder| self.folder(&folder)) else {
            return;
        };
        match stat(path) {
            Some(found) if self.is_wanted(&rules, path, &found, cause) => {
                self.keep(vec![(path.clone(), found.len())], cause)
            }
            None if is_followed
                && matches!(cause.harm, Harm::Changes | Harm::Overwrites)
                && !self.is_in_whole(path)
                && self.named.absent.len() < MOST_FILES
                && rules.of_file(path, || 0) == Inclusion::Take
                && !is_temporary(&self.history.context, path) =>
            {
                self.named.absent.insert(path.clone());
            }
            _ => {}
        }
    }

    /// A folder that is copied or moved overwrites only the files that it has itself.
    pub(super) fn add_copy(&mut self, source: &AbsPath, cause: &Cause) {
        let is_there = stat(&cause.target).is_some();
        if !is_there && self.is_in_whole(&cause.target) {
            return;
        }
        let source = disk::real_path(&source.to_path());
        let is_entered = |entry: &walkdir::DirEntry| {
            entry.depth() == 0
                || !(entry.file_name() == ".git"
                    || (entry.file_type().is_dir() && is_dependency(&AbsPath::new(entry.path()))))
        };
        let mut files = Vec::<(RelPath, Metadata)>::new();
        for entry in walkdir::WalkDir::new(source.to_path())
            .into_iter()
            .filter_entry(is_entered)
            .flatten()
        {
            if files.len() > MOST_FILES || Instant::now() > self.deadline {
                if is_there {
                    self.give_up(Cause {
                        is_lost: false,
                        ..cause.clone()
                    });
                }
                break;
            }
            let name = AbsPath::new(entry.path()).relative_to(&source);
            files.extend(
                name.zip(entry.metadata().ok())
                    .filter(|(_, found)| !found.is_dir()),
            );
        }
        let is_cheap = files.len() <= CHEAP_FILES
            && files.iter().map(|(_, found)| found.len()).sum::<u64>() <= CHEAP_BYTES;
        for (name, new) in files {
            let place = self.place_of(&cause.target.join(&name), false);
            let is_same = |old: Metadata| {
                old.len() == new.len()
                    && old.modified().ok() == new.modified().ok()
                    && new.len() > 1 << 20
            };
            if !stat(&place).is_some_and(is_same) {
                // A file that is moved is saved already, so its new place costs nothing more.
                self.add_file(
                    &place,
                    cause,
                    is_cheap || self.found.contains_key(&source.join(&name)),
                );
            }
        }
    }

    pub(super) fn list(&mut self, top: &AbsPath, cause: &Cause, most: usize) -> Listing {
        let context = &self.history.context;
        let mut listing = Listing::default();
        let is_entered = |rules: &SelectionRules, folder: &AbsPath| {
            !is_cache(context, folder)
                && (rules.is_merely_ignored(folder) || !rules.of_folder(folder).is_left_out())
        };
        let outer = top.parent().map(|outer| self.folder(&outer).1);
        let is_saved = self.whole.contains(top)
            || outer.is_none_or(|rules| rules.is_some_and(|rules| is_entered(&rules, top)));
        let mut pending =
            Vec::from_iter((is_saved && !self.filter.excludes_name(top)).then(|| top.clone()));
        while let Some(folder) = pending.pop() {
            let rules = self.rules_in(&folder);
            listing
                .folders
                .extend(Some(folder.clone()).filter(|folder| !self.is_in_whole(folder)));
            for entry in folder.to_path().read_dir().into_iter().flatten().flatten() {
                if listing.files.len() + listing.folders.len() + pending.len() > most
                    || Instant::now() > self.deadline
                {
                    listing.is_cut_short = true;
                    return listing;
                }
                let path = AbsPath::new(&entry.path());
                match entry.metadata() {
                    _ if path.name() == ".git" => listing.repositories.push(folder.clone()),
                    Ok(found) if found.is_dir() => pending.extend(Some(path).filter(|path| {
                        !self.filter.excludes_name(path) && is_entered(&rules, path)
                    })),
                    Ok(found) if self.is_wanted(&rules, &path, &found, cause) => {
                        listing.files.push((path, found.len()))
                    }
                    _ => {}
                }
            }
        }
        listing
    }

    pub(super) fn keep(&mut self, files: Vec<(AbsPath, u64)>, cause: &Cause) {
        for (path, size) in files {
            if let Some((_, known)) = self.found.get_mut(&path) {
                let is_only_unlinked = known.is_only_unlinked && cause.is_only_unlinked;
                if (cause.is_lost, cause.harm) > (known.is_lost, known.harm) {
                    *known = cause.clone();
                }
                known.is_only_unlinked = is_only_unlinked;
            } else if self.found.len() < MOST_FILES {
                self.found.insert(path, (size, cause.clone()));
            } else if cause.harm != Harm::Mentions {
                let folder = path.parent().filter(|_| path == cause.target);
                return self.give_up(Cause {
                    target: folder.unwrap_or(cause.target.clone()),
                    ..cause.clone()
                });
            }
        }
    }
}
