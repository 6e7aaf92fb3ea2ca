//! Decides which of a project's files a checkpoint saves. Each repository follows its own ignore rules, and
//! `.backtrailignore` can override them in both directions.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use gix::glob::pattern::Case;
use parking_lot::{Mutex, MutexGuard};

use super::ignore::{FolderRules, Patterns, last_match};
use crate::config::Context;
use crate::disk::{self, is_home_or_above};
use crate::model::{AbsPath, Reason, Remark, is_among};
use crate::text::{DecodeError, decode_lossy};

pub(crate) const OWN_RULES: &str = ".backtrailignore";
/// An ignored file up to this size is more likely a `.env` than build output.
const IGNORED_FILE_LIMIT: u64 = 1 << 20;
/// How many folders inside one ignored folder are searched for repositories. Build output can have very many.
const MOST_FOLDERS_SEARCHED: usize = 2000;

/// Only names that are never a person's own work. `build`, `dist` and `vendor` often are, unless they are ignored.
const DEPENDENCIES: &str = "node_modules bower_components site-packages .venv __pycache__ .tox .mypy_cache .pytest_cache \
    .ruff_cache .next .nuxt .svelte-kit .turbo .gradle .terraform .pnpm-store .parcel-cache .angular .dart_tool .nox \
    .docusaurus .zig-cache .stack-work elm-stuff";

/// Where builds usually put their output. These count only if they are ignored.
const BUILD_OUTPUT: &str = "build dist out target obj coverage vendor venv .cache _build .build .output .expo .vite .pixi \
    .direnv .eggs .hypothesis .nyc_output htmlcov storybook-static cmake-build-debug cmake-build-release zig-out Pods \
    DerivedData";
/// Frameworks keep a folder named `cache` in one of these.
const AROUND_CACHES: &str = "tmp var bootstrap framework .yarn";

/// By folder, the bytes of each `.backtrailignore` as a checkpoint last read them. They count while the file is gone or
/// unreadable: `git clean` takes an untracked one, and that must not let in the secrets that it kept out.
pub(crate) type SavedRules = HashMap<AbsPath, Vec<u8>>;

/// Whether a checkpoint saves a file or folder and, if not, why.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Inclusion {
    Take,
    /// The folder is left out, but must be entered for some tracked files, repositories or exceptions in it.
    Sift,
    /// Installed packages or a cache, which can be made again.
    Dependency,
    /// Git ignores it, and a build makes it.
    BuildOutput,
    /// Git ignores it, so it is saved only if it fits in the project's budget.
    Ignored,
    /// `.backtrailignore` excludes it.
    Excluded,
}

impl Inclusion {
    pub fn is_left_out(self) -> bool {
        !matches!(self, Self::Take | Self::Sift)
    }
}

/// The rules for the files and folders directly in one folder. Later pattern lists take precedence.
#[derive(Clone, Default)]
pub(crate) struct SelectionRules {
    git: FolderRules,
    own: Vec<Arc<Patterns>>,
    /// The paths that `.backtrailignore` lets back in, up to their first wildcard.
    exceptions: Vec<AbsPath>,
    /// Why this folder is left out, if it is entered only for its exceptions.
    left_out_as: Option<Inclusion>,
    /// True if `.backtrailignore` has let this whole folder back in.
    is_forced: bool,
}

/// This file is ours and not git's, so it may have any line endings, and be UTF-16 if it has a BOM.
fn own_lines(bytes: &[u8]) -> String {
    decode_lossy(bytes).replace('\r', "\n")
}

/// The patterns of some version of the `.backtrailignore` in `folder`, in either letter case.
pub(crate) fn own_patterns(folder: &AbsPath, bytes: &[u8]) -> Patterns {
    Patterns::parse(folder, own_lines(bytes).as_bytes(), Case::Fold)
}

/// Whether a folder that a checkpoint left out holds only what a build or an install makes. It need not exist any more.
pub(crate) fn can_be_made_again(folder: &AbsPath) -> bool {
    is_dependency(folder) || is_named_like_output(folder)
}

fn is_named_like_output(folder: &AbsPath) -> bool {
    let Some(outer) = folder.parent() else {
        return false;
    };
    let is_beside = |ending: &str| {
        let mut entries = outer.to_path().read_dir().into_iter().flatten().flatten();
        entries.any(|entry| entry.file_name().to_string_lossy().ends_with(ending))
    };
    match folder.name() {
        "cache" => is_among(AROUND_CACHES, outer.name()),
        "bin" => is_beside("proj") || is_beside("go.mod"),
        "deps" => is_beside("mix.exs"),
        name => is_among(BUILD_OUTPUT, name),
    }
}

pub(crate) fn is_named_like_dependency(folder: &AbsPath) -> bool {
    is_among(DEPENDENCIES, folder.name())
}

pub(crate) fn is_dependency(folder: &AbsPath) -> bool {
    let has = |name: &str| folder.to_path().join(name).exists();
    is_named_like_dependency(folder)
        || has("CACHEDIR.TAG")
        || has("pyvenv.cfg")
        || has("conda-meta")
        || (folder.name() == "target" && has("../Cargo.toml"))
        || (folder.name() == "vendor" && has("autoload.php"))
}

/// Whether there is a repository inside `folder`. The search is breadth-first, and skips dependencies, which can be
/// fetched again.
fn holds_repository(folder: &AbsPath) -> bool {
    let mut pending = VecDeque::from([folder.clone()]);
    for _ in 0..MOST_FOLDERS_SEARCHED {
        let Some(folder) = pending.pop_front() else {
            break;
        };
        for child in std::fs::read_dir(folder.to_path())
            .into_iter()
            .flatten()
            .flatten()
        {
            if child.file_name() == ".git" {
                return true;
            } else if child.file_type().is_ok_and(|kind| kind.is_dir()) {
                pending.extend(
                    Some(AbsPath::new(&child.path())).filter(|inner| !is_dependency(inner)),
                );
            }
        }
    }
    false
}

impl SelectionRules {
    fn add_own(&mut self, folder: &AbsPath, bytes: &[u8]) {
        let lines = own_lines(bytes);
        self.own.push(Arc::new(Patterns::parse(
            folder,
            lines.as_bytes(),
            self.git.case(),
        )));
        for start in lines
            .lines()
            .filter_map(|line| line.strip_prefix('!')?.split(['*', '?', '[']).next())
        {
            self.exceptions.push(AbsPath::new(
                &folder.to_path().join(start.trim().trim_start_matches('/')),
            ));
        }
    }

    /// Git ignores nothing that it tracks, and `git reset` would overwrite it.
    pub fn tracks(&self, path: &AbsPath, is_folder: bool) -> bool {
        self.git
            .repository
            .as_ref()
            .is_some_and(|repository| repository.tracks(path, is_folder))
    }

    pub fn of_file(&self, path: &AbsPath, size: impl FnOnce() -> u64) -> Inclusion {
        if let Some(is_excluded) = last_match(&self.own, path, false) {
            return if is_excluded {
                Inclusion::Excluded
            } else {
                Inclusion::Take
            };
        }
        if let Some(reason) = self.left_out_as {
            let is_tracked = reason != Inclusion::Excluded && self.tracks(path, false);
            return if is_tracked { Inclusion::Take } else { reason };
        }
        let is_ignored = !self.is_forced && self.git.matches(path, false);
        if is_ignored && size() > IGNORED_FILE_LIMIT && !self.tracks(path, false) {
            Inclusion::Ignored
        } else {
            Inclusion::Take
        }
    }

    /// Why a folder is left out, not counting any exceptions in it. Returns `None` if it is saved.
    fn reason_to_leave_out(&self, folder: &AbsPath) -> Option<Inclusion> {
        if let Some(is_excluded) = last_match(&self.own, folder, true) {
            return is_excluded.then_some(Inclusion::Excluded);
        }
        if matches!(
            self.left_out_as,
            Some(Inclusion::Dependency | Inclusion::Excluded)
        ) {
            return self.left_out_as;
        }
        if is_dependency(folder) {
            return Some(Inclusion::Dependency);
        }
        // An outer repository often ignores an inner one only to keep out of its way.
        if self.is_forced || folder.child(".git").to_path().exists() {
            return None;
        }
        let is_output = match self.left_out_as {
            // Among ignored data, `out` or `target` is as likely more data.
            Some(Inclusion::Ignored) => {
                folder.name().ends_with("cache") && is_named_like_output(folder)
            }
            Some(reason) => return Some(reason),
            None if self.git.matches(folder, true) => is_named_like_output(folder),
            None => return None,
        };
        let is_marked = || folder.child("CMakeCache.txt").to_path().exists();
        Some(if is_output || is_marked() {
            Inclusion::BuildOutput
        } else {
            Inclusion::Ignored
        })
    }

    /// Whether nothing but git's rules leaves the folder out, so that it may be saved within the budget.
    pub fn is_merely_ignored(&self, folder: &AbsPath) -> bool {
        self.reason_to_leave_out(folder) == Some(Inclusion::Ignored)
    }

    /// Like [`Self::of_folder`], for a checkpoint that will enter a merely ignored folder whatever is in it.
    pub fn of_folder_within_budget(&self, folder: &AbsPath) -> Inclusion {
        match self.reason_to_leave_out(folder) {
            None => Inclusion::Take,
            Some(Inclusion::Ignored) => Inclusion::Ignored,
            Some(_) => self.of_folder(folder),
        }
    }

    pub fn of_folder(&self, folder: &AbsPath) -> Inclusion {
        let Some(reason) = self.reason_to_leave_out(folder) else {
            return Inclusion::Take;
        };
        let has_exceptions = self
            .exceptions
            .iter()
            .any(|exception| folder.contains(exception))
            || (reason != Inclusion::Excluded && self.tracks(folder, true))
            || (matches!(reason, Inclusion::Ignored | Inclusion::BuildOutput)
                && holds_repository(folder));
        if has_exceptions {
            Inclusion::Sift
        } else {
            reason
        }
    }
}

/// Applies the rules to one project, and caches them by folder.
pub(crate) struct Selection {
    project: AbsPath,
    context: Context,
    saved_rules: SavedRules,
    /// By folder, each `.backtrailignore` that has been read from the disk.
    read_rules: Mutex<HashMap<AbsPath, Vec<u8>>>,
    /// Each `.backtrailignore` on disk that could not be decoded.
    undecodable: Mutex<Vec<AbsPath>>,
    by_folder: Mutex<HashMap<AbsPath, Arc<SelectionRules>>>,
}

impl Selection {
    pub fn new(project: &AbsPath, context: &Context, saved_rules: SavedRules) -> Self {
        let selection = Self {
            project: project.clone(),
            context: context.clone(),
            saved_rules,
            read_rules: Mutex::default(),
            undecodable: Mutex::default(),
            by_folder: Mutex::default(),
        };
        // A package goes by the rules of the repository around it too.
        let above: Vec<AbsPath> = project
            .ancestors()
            .take_while(|folder| !is_home_or_above(folder, &context.home))
            .collect();
        let top = above
            .iter()
            .position(|folder| folder.child(".git").to_path().exists())
            .unwrap_or(0);
        let rules = above
            .iter()
            .take(top + 1)
            .rev()
            .fold(SelectionRules::default(), |rules, folder| {
                selection.load(rules, folder)
            });
        selection.cache().insert(project.clone(), Arc::new(rules));
        selection
    }

    /// Adds the rules that `folder` has on disk. Rules that cannot be read, and were never saved, only lead to saving more.
    fn load(&self, mut rules: SelectionRules, folder: &AbsPath) -> SelectionRules {
        rules.git = rules.git.enter(folder, &self.context);
        let mut on_disk = disk::read_small_file(&folder.to_path().join(OWN_RULES))
            .ok()
            .flatten();
        // UTF-16 without a BOM would match nothing, and must not replace saved rules that keep secrets out.
        if on_disk
            .take_if(|bytes| decode_lossy(bytes).contains('\0'))
            .is_some()
        {
            self.undecodable.lock().push(folder.child(OWN_RULES));
        }
        if let Some(bytes) = on_disk {
            rules.add_own(folder, &bytes);
            self.read_rules.lock().insert(folder.clone(), bytes);
        } else if let Some(bytes) = self.saved_rules.get(folder) {
            rules.add_own(folder, bytes);
        }
        rules
    }

    /// A remark for each `.backtrailignore` whose rules could not be decoded, and so were not applied.
    pub fn undecodable_rules(&self) -> Vec<Remark> {
        let reason = Reason::RulesNotApplied(DecodeError::NulBytes.to_string());
        self.undecodable
            .lock()
            .iter()
            .map(|path| Remark::new(path.clone(), reason.clone()))
            .collect()
    }

    /// The `.backtrailignore` files that have been read and differ from their saved copies, by folder.
    pub fn changed_rules(&self) -> SavedRules {
        let mut read = self.read_rules.lock().clone();
        read.retain(|folder, bytes| self.saved_rules.get(folder) != Some(bytes));
        read
    }

    fn cache(&self) -> MutexGuard<'_, HashMap<AbsPath, Arc<SelectionRules>>> {
        self.by_folder.lock()
    }

    pub fn rules_in(&self, folder: &AbsPath) -> Arc<SelectionRules> {
        self.compute_rules(folder, false)
    }

    /// Like [`Self::rules_in`], but without reading the disk. Use it for a folder that is saved whole and holds no name
    /// that starts with a dot.
    pub fn rules_in_plain(&self, folder: &AbsPath) -> Arc<SelectionRules> {
        self.compute_rules(folder, !self.saved_rules.contains_key(folder))
    }

    fn compute_rules(&self, folder: &AbsPath, is_plain: bool) -> Arc<SelectionRules> {
        if let Some(rules) = self.cache().get(folder) {
            return rules.clone();
        }
        let Some(outer) = folder
            .parent()
            .filter(|_| self.project.contains(folder))
            .map(|outer| self.rules_in(&outer))
        else {
            return Arc::default();
        };
        let is_forced = outer.is_forced || last_match(&outer.own, folder, true) == Some(false);
        let inherited = SelectionRules {
            left_out_as: None,
            is_forced,
            ..SelectionRules::clone(&outer)
        };
        let rules = Arc::new(if is_plain {
            SelectionRules {
                git: outer.git.in_plain(folder),
                ..inherited
            }
        } else {
            self.load(
                SelectionRules {
                    left_out_as: outer.reason_to_leave_out(folder),
                    ..inherited
                },
                folder,
            )
        });
        self.cache().insert(folder.clone(), rules.clone());
        rules
    }

    pub fn of_file(&self, path: &AbsPath, size: impl FnOnce() -> u64) -> Inclusion {
        path.parent().map_or(Inclusion::Take, |folder| {
            self.rules_in(&folder).of_file(path, size)
        })
    }

    /// Whether a saved `.backtrailignore` is in force although its file is gone.
    pub fn has_gone_rules(&self) -> bool {
        self.saved_rules
            .keys()
            .any(|folder| !folder.child(OWN_RULES).to_path().is_file())
    }

    /// Whether git ignores it, taken or not.
    pub fn is_ignored(&self, path: &AbsPath) -> bool {
        path.parent()
            .is_some_and(|folder| self.rules_in(&folder).git.ignores(path, false))
    }

    pub fn is_ignored_folder(&self, folder: &AbsPath) -> bool {
        folder
            .parent()
            .is_some_and(|outer| self.rules_in(&outer).is_merely_ignored(folder))
    }

    pub fn of_folder(&self, folder: &AbsPath) -> Inclusion {
        folder.parent().map_or(Inclusion::Take, |outer| {
            self.rules_in(&outer).of_folder(folder)
        })
    }

    /// A folder that is asked for by name is taken whatever the rules above it say.
    pub fn admit(&self, folder: &AbsPath) {
        let rules = SelectionRules::clone(&self.rules_in(folder));
        let rules = SelectionRules {
            left_out_as: None,
            is_forced: rules.is_forced || rules.left_out_as.is_some(),
            ..rules
        };
        self.cache().insert(folder.clone(), Arc::new(rules));
    }
}
