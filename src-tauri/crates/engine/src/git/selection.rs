//! Which of a project's files a checkpoint takes. Each repository goes by its own ignore rules, and
//! `.backtrailignore` overrides them either way.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use gix::glob::pattern::Case;
use parking_lot::{Mutex, MutexGuard};

use super::Patterns;
use super::ignore::{FolderRules, last_word};
use crate::config::Context;
use crate::disk::{
    is_home_or_above, {self},
};
use crate::model::AbsPath;
use crate::text::decode_lossy;

pub(crate) const OWN_RULES: &str = ".backtrailignore";
/// An ignored file up to this size is more likely a `.env` than build output.
const IGNORED_FILE_LIMIT: u64 = 1 << 20;
/// Of one ignored folder, for repositories. Build output can have very many.
const MOST_FOLDERS_SEARCHED: usize = 2000;

/// Only names that are never a person's own work. `build`, `dist` and `vendor` often are, unless they are ignored.
const DEPENDENCIES: &str = "node_modules bower_components site-packages .venv __pycache__ .tox .mypy_cache .pytest_cache \
    .ruff_cache .next .nuxt .svelte-kit .turbo .gradle .terraform .pnpm-store";

/// By folder, the bytes of each `.backtrailignore` as a checkpoint last read them. They count while the file is gone or
/// unreadable: `git clean` takes an untracked one, and that must not let in the secrets that it kept out.
pub(crate) type SavedRules = HashMap<AbsPath, Vec<u8>>;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Verdict {
    Take,
    /// A folder that is left out, but for some tracked files, repositories or exceptions in it.
    Sift,
    Dependency,
    Ignored,
    /// By `.backtrailignore`.
    Excluded,
}

impl Verdict {
    pub fn is_left_out(self) -> bool {
        !matches!(self, Self::Take | Self::Sift)
    }
}

/// What holds for the things directly in one folder. Patterns are weakest first.
#[derive(Clone, Default)]
pub(crate) struct Rules {
    git: FolderRules,
    own: Vec<Arc<Patterns>>,
    /// The paths that `.backtrailignore` lets back in, up to their first wildcard.
    exceptions: Vec<AbsPath>,
    /// Why the folder is left out, but for what is sifted from it.
    left_out_as: Option<Verdict>,
    /// `.backtrailignore` has let all of it back in.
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

pub(crate) fn is_dependency(folder: &AbsPath) -> bool {
    let has = |name: &str| folder.to_path().join(name).exists();
    DEPENDENCIES.split(' ').any(|name| name == folder.name())
        || has("CACHEDIR.TAG")
        || has("pyvenv.cfg")
        || (folder.name() == "target" && has("../Cargo.toml"))
        || (folder.name() == "vendor" && has("autoload.php"))
}

/// Nearest first, and never among dependencies, which can be fetched again.
fn holds_repository(folder: &AbsPath) -> bool {
    let mut pending = VecDeque::from([folder.clone()]);
    for _ in 0..MOST_FOLDERS_SEARCHED {
        let Some(folder) = pending.pop_front() else { break };
        for child in std::fs::read_dir(folder.to_path()).into_iter().flatten().flatten() {
            if child.file_name() == ".git" {
                return true;
            } else if child.file_type().is_ok_and(|kind| kind.is_dir()) {
                pending.extend(Some(AbsPath::new(&child.path())).filter(|inner| !is_dependency(inner)));
            }
        }
    }
    false
}

impl Rules {
    fn add_own(&mut self, folder: &AbsPath, bytes: &[u8]) {
        let lines = own_lines(bytes);
        self.own.push(Arc::new(Patterns::parse(folder, lines.as_bytes(), self.git.case())));
        for start in lines.lines().filter_map(|line| line.strip_prefix('!')?.split(['*', '?', '[']).next()) {
            self.exceptions.push(AbsPath::new(&folder.to_path().join(start.trim().trim_start_matches('/'))));
        }
    }

    /// Git ignores nothing that it tracks, and `git reset` would overwrite it.
    fn tracks(&self, path: &AbsPath, is_folder: bool) -> bool {
        self.git.repository.as_ref().is_some_and(|repository| repository.tracks(path, is_folder))
    }

    pub fn of_file(&self, path: &AbsPath, size: impl FnOnce() -> u64) -> Verdict {
        match (last_word(&self.own, path, false), self.left_out_as) {
            (Some(true), _) => Verdict::Excluded,
            (Some(false), _) => Verdict::Take,
            (_, Some(Verdict::Ignored | Verdict::Dependency)) if self.tracks(path, false) => Verdict::Take,
            (_, Some(reason)) => reason,
            _ if self.is_forced || !self.git.matches(path, false) => Verdict::Take,
            _ if size() <= IGNORED_FILE_LIMIT || self.tracks(path, false) => Verdict::Take,
            _ => Verdict::Ignored,
        }
    }

    /// Why a folder is left out, before anything is sifted from it.
    fn fault_of(&self, folder: &AbsPath) -> Option<Verdict> {
        match (last_word(&self.own, folder, true), self.left_out_as) {
            (Some(true), _) => Some(Verdict::Excluded),
            (Some(false), _) => None,
            (_, Some(reason @ (Verdict::Dependency | Verdict::Excluded))) => Some(reason),
            _ if is_dependency(folder) => Some(Verdict::Dependency),
            // An outer repository often ignores an inner one only to keep out of its way.
            _ if self.is_forced || folder.child(".git").to_path().exists() => None,
            (_, reason) => reason.or(self.git.matches(folder, true).then_some(Verdict::Ignored)),
        }
    }

    pub fn of_folder(&self, folder: &AbsPath) -> Verdict {
        let Some(fault) = self.fault_of(folder) else { return Verdict::Take };
        let is_sifted = self.exceptions.iter().any(|exception| folder.contains(exception))
            || (fault != Verdict::Excluded && self.tracks(folder, true))
            || (fault == Verdict::Ignored && holds_repository(folder));
        if is_sifted { Verdict::Sift } else { fault }
    }
}

pub(crate) struct Selection {
    project: AbsPath,
    context: Context,
    saved_rules: SavedRules,
    /// By folder, each `.backtrailignore` that has been read from the disk.
    read_rules: Mutex<HashMap<AbsPath, Vec<u8>>>,
    by_folder: Mutex<HashMap<AbsPath, Arc<Rules>>>,
}

impl Selection {
    pub fn new(project: &AbsPath, context: &Context, saved_rules: SavedRules) -> Self {
        let selection = Self {
            project: project.clone(),
            context: context.clone(),
            saved_rules,
            read_rules: Mutex::default(),
            by_folder: Mutex::default(),
        };
        // A package goes by the rules of the repository around it too.
        let above: Vec<AbsPath> =
            project.ancestors().take_while(|folder| !is_home_or_above(folder, &context.home)).collect();
        let top = above.iter().position(|folder| folder.child(".git").to_path().exists()).unwrap_or(0);
        let rules =
            above.iter().take(top + 1).rev().fold(Rules::default(), |rules, folder| selection.load(rules, folder));
        selection.known().insert(project.clone(), Arc::new(rules));
        selection
    }

    /// Adds the rules that `folder` has on disk. Rules that cannot be read, and were never saved, only lead to saving more.
    fn load(&self, mut rules: Rules, folder: &AbsPath) -> Rules {
        rules.git = rules.git.enter(folder, &self.context);
        if let Ok(Some(bytes)) = disk::read_small_file(&folder.to_path().join(OWN_RULES))
            // UTF-16 without a BOM would match nothing, and must not replace saved rules that keep secrets out.
            && !decode_lossy(&bytes).contains('\0')
        {
            rules.add_own(folder, &bytes);
            self.read_rules.lock().insert(folder.clone(), bytes);
        } else if let Some(bytes) = self.saved_rules.get(folder) {
            rules.add_own(folder, bytes);
        }
        rules
    }

    /// The `.backtrailignore` files that have been read and differ from their saved copies, by folder.
    pub fn changed_rules(&self) -> SavedRules {
        let mut read = self.read_rules.lock().clone();
        read.retain(|folder, bytes| self.saved_rules.get(folder) != Some(bytes));
        read
    }

    fn known(&self) -> MutexGuard<'_, HashMap<AbsPath, Arc<Rules>>> {
        self.by_folder.lock()
    }

    pub fn rules_in(&self, folder: &AbsPath) -> Arc<Rules> {
        self.work_out(folder, false)
    }

    /// The same, without asking the disk, for a folder that is taken whole and has no name that starts with a dot.
    pub fn rules_in_plain(&self, folder: &AbsPath) -> Arc<Rules> {
        self.work_out(folder, !self.saved_rules.contains_key(folder))
    }

    fn work_out(&self, folder: &AbsPath, is_plain: bool) -> Arc<Rules> {
        if let Some(rules) = self.known().get(folder) {
            return rules.clone();
        }
        let Some(outer) = folder.parent().filter(|_| self.project.contains(folder)).map(|outer| self.rules_in(&outer))
        else {
            return Arc::default();
        };
        let is_forced = outer.is_forced || last_word(&outer.own, folder, true) == Some(false);
        let inherited = Rules { left_out_as: None, is_forced, ..Rules::clone(&outer) };
        let rules = Arc::new(if is_plain {
            Rules { git: outer.git.in_plain(folder), ..inherited }
        } else {
            self.load(Rules { left_out_as: outer.fault_of(folder), ..inherited }, folder)
        });
        self.known().insert(folder.clone(), rules.clone());
        rules
    }

    pub fn of_file(&self, path: &AbsPath, size: impl FnOnce() -> u64) -> Verdict {
        path.parent().map_or(Verdict::Take, |folder| self.rules_in(&folder).of_file(path, size))
    }

    pub fn has_gone_rules(&self) -> bool {
        self.saved_rules.keys().any(|folder| !folder.child(OWN_RULES).to_path().is_file())
    }

    /// Whether git ignores it, taken or not.
    pub fn is_ignored(&self, path: &AbsPath) -> bool {
        path.parent().is_some_and(|folder| self.rules_in(&folder).git.ignores(path, false))
    }

    pub fn of_folder(&self, folder: &AbsPath) -> Verdict {
        folder.parent().map_or(Verdict::Take, |outer| self.rules_in(&outer).of_folder(folder))
    }

    /// A folder that is asked for by name is taken whatever the rules above it say.
    pub fn admit(&self, folder: &AbsPath) {
        let rules = Rules::clone(&self.rules_in(folder));
        let rules = Rules { left_out_as: None, is_forced: rules.is_forced || rules.left_out_as.is_some(), ..rules };
        self.known().insert(folder.clone(), Arc::new(rules));
    }
}
