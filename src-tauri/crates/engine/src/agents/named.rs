//! From what a command does to paths, to the files that must be saved before it, anywhere on the disk.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::Metadata;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::question::{Danger, Question};
use crate::config::{is_cache, is_temporary, repository_of};
use crate::disk;
use crate::git::{
    Inclusion, Selection, SelectionRules, can_be_made_again, is_dependency, tracked_files,
};
use crate::history::{History, SaveFilter, WriteGuard, selection_of};
use crate::model::{AbsPath, RelPath};
use crate::save::{LARGE_FILE, MOST_NAMED_BYTES, NamedFiles};
use crate::shell::{Certainty, Effect, Effects, Harm};

/// The limits of a walk, which leave the hook the time and the memory to answer.
const MOST_FILES: usize = 50_000;
const TIME_TO_WALK: Duration = Duration::from_secs(3);
const MOST_REPOSITORIES: usize = 20;
/// A path that is only mentioned is saved if it holds no more than this. Nor is a larger copy followed to where it goes.
const CHEAP_FILES: usize = 2000;
const CHEAP_BYTES: u64 = 64 << 20;

const TOO_MUCH: &str = "the command names more than can be saved before it";
const IS_BARE: &str = "the refs of a bare repository are not saved";
const HOLDS_VAULT: &str = "Backtrail's own copies would go with it";

/// What a command names, beyond the ordinary files of the projects that are saved whole.
#[derive(Default)]
pub(super) struct Named {
    pub to_save: NamedFiles,
    /// The paths that it may create.
    pub absent: BTreeSet<AbsPath>,
    /// The other repositories that it changes or removes.
    pub repositories: Vec<AbsPath>,
    pub question: Option<Question>,
    /// For a removal that is large enough for saving it to run out of time.
    pub question_if_late: Option<Question>,
}

/// The target that a file was found through.
#[derive(Clone)]
struct Cause {
    target: AbsPath,
    harm: Harm,
    /// It is plainly removed or overwritten, and is worth a question.
    is_lost: bool,
    is_only_unlinked: bool,
}

/// The files beneath a target, with their sizes.
#[derive(Default)]
struct Listing {
    files: Vec<(AbsPath, u64)>,
    folders: Vec<AbsPath>,
    repositories: Vec<AbsPath>,
    is_cut_short: bool,
}

struct Finder<'a> {
    history: &'a History,
    filter: SaveFilter<'a>,
    /// The folders that are saved whole.
    whole: &'a [AbsPath],
    selections: HashMap<AbsPath, Selection>,
    /// By a folder's spelling: where it really is, and its rules unless nothing in it is saved.
    folders: HashMap<AbsPath, (AbsPath, Option<Arc<SelectionRules>>)>,
    deadline: Instant,
    found: BTreeMap<AbsPath, (u64, Cause)>,
    /// The repositories with no working files in which git changes something.
    bare: Vec<AbsPath>,
    named: Named,
}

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

/// Git for Windows' shell spells `C:/` as `/c/`.
fn path_of(spelling: &str) -> AbsPath {
    match spelling.as_bytes() {
        [b'/', drive, b'/', ..] if cfg!(windows) && drive.is_ascii_alphabetic() => AbsPath::new(
            Path::new(&format!("{}:{}", char::from(*drive), &spelling[2..])),
        ),
        _ => AbsPath::new(&AbsPath::from_stored(spelling).to_path()),
    }
}

fn stat(path: &AbsPath) -> Option<Metadata> {
    path.to_path().symlink_metadata().ok()
}

fn is_plain(effect: &Effect) -> bool {
    matches!(
        effect.certainty,
        Certainty::Plain | Certainty::OneOfAll | Certainty::Endless
    )
}

impl Finder<'_> {
    fn is_in_whole(&self, path: &AbsPath) -> bool {
        self.whole.iter().any(|project| project.contains(path))
    }

    fn rules_in(&mut self, folder: &AbsPath) -> Arc<SelectionRules> {
        let home = AbsPath::new(&self.history.context.home);
        let around = self
            .whole
            .iter()
            .chain([&home])
            .find(|top| top.contains(folder));
        let top = around
            .cloned()
            .or(folder.ancestors().last())
            .unwrap_or(home);
        let selection = self
            .selections
            .entry(top)
            .or_insert_with_key(|top| selection_of(self.history, top));
        selection.rules_in(folder)
    }

    fn folder(&mut self, spelled: &AbsPath) -> (AbsPath, Option<Arc<SelectionRules>>) {
        if !self.folders.contains_key(spelled) {
            let real = disk::real_path(&spelled.to_path());
            let context = &self.history.context;
            let is_in_cache =
                !self.is_in_whole(&real) && real.ancestors().any(|above| is_cache(context, &above));
            let is_saved = !is_in_cache && self.filter.exclusion(&real).is_none();
            let rules = is_saved.then(|| self.rules_in(&real));
            self.folders.insert(spelled.clone(), (real, rules));
        }
        self.folders[spelled].clone()
    }

    /// The path with the links above it resolved, and the link that it is itself if the effect goes through that.
    fn place_of(&mut self, path: &AbsPath, follows_link: bool) -> AbsPath {
        let Some((folder, name)) = path.parent().zip(path.last_part()) else {
            return path.clone();
        };
        let place = self.folder(&folder).0.join(&name);
        if follows_link && place.to_path().is_symlink() {
            disk::real_path(&place.to_path())
        } else {
            place
        }
    }

    /// Saving is of no use before a command that removes the home folder or the vault.
    fn gravest(&mut self, effects: &Effects) -> Option<(AbsPath, Question)> {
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

    fn add(&mut self, effect: &Effect, is_only_unlinked: bool) {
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

    /// Whether the file needs saving by name. The checkpoint of a whole project takes its ordinary files.
    fn is_wanted(
        &self,
        rules: &SelectionRules,
        path: &AbsPath,
        found: &Metadata,
        cause: &Cause,
    ) -> bool {
        let is_extra = match rules.of_file(path, || found.len()) {
            Inclusion::Ignored => true,
            Inclusion::Take => found.len() > LARGE_FILE || !self.is_in_whole(path),
            _ => false,
        };
        is_extra
            && (found.is_file() || found.is_symlink())
            && !(cause.harm == Harm::Cleans && rules.tracks(path, false))
            && !self.filter.excludes_name(path)
    }

    /// If there is no file yet and it `is_followed`, its coming is recorded, so that undoing the command takes it away.
    fn add_file(&mut self, path: &AbsPath, cause: &Cause, is_followed: bool) {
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
    fn add_copy(&mut self, source: &AbsPath, cause: &Cause) {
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

    fn list(&mut self, top: &AbsPath, cause: &Cause, most: usize) -> Listing {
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

    fn keep(&mut self, files: Vec<(AbsPath, u64)>, cause: &Cause) {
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

    fn add_busy_folder(&mut self, folder: &AbsPath) {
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
    fn add_checkout(&mut self, git_dir: &AbsPath, top: &AbsPath) {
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

    fn add_repository(&mut self, top: AbsPath, cause: Option<&Cause>) {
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

    fn give_up(&mut self, cause: Cause) {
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
    fn question_about(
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
    fn finish(mut self) -> Named {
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
