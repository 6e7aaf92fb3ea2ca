//! Which of a project's files a checkpoint takes. Each repository goes by its own ignore rules, and
//! `.backtrailignore` overrides them either way.

use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use super::ignore_rules::{personal_rules_file, read_rules};
use super::{Patterns, is_vast};
use crate::context::Context;
use crate::model::{AbsPath, text_to_bytes};

pub(crate) const OWN_RULES: &str = ".backtrailignore";
/// An ignored file up to this size is more likely a `.env` than build output.
const IGNORED_FILE_LIMIT: u64 = 1 << 20;
/// Of one ignored folder, for repositories. Build output can have very many.
const MOST_FOLDERS_SEARCHED: usize = 2000;

/// Only names that are never a person's own work. `build`, `dist` and `vendor` often are, unless they are ignored.
const DEPENDENCIES: &str = "node_modules bower_components site-packages .venv __pycache__ .tox .mypy_cache .pytest_cache \
    .ruff_cache .next .nuxt .svelte-kit .turbo .gradle .terraform .pnpm-store";

/// By folder, the last text of each `.backtrailignore` that is gone or unreadable. `git clean` takes an untracked one, and
/// that must not let the secrets in that it kept out.
pub(crate) type GoneRules = HashMap<AbsPath, String>;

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

struct Repository {
    top: AbsPath,
    git_dir: PathBuf,
    index: OnceLock<Option<gix::index::File>>,
}

impl Repository {
    fn at(top: &AbsPath) -> Option<Self> {
        let dot_git = top.to_path().join(".git");
        let git_dir = match dot_git.metadata().ok()?.is_dir() {
            true => dot_git,
            false => top.to_path().join(read_rules(&dot_git).ok()??.strip_prefix("gitdir:")?.trim()),
        };
        Some(Self { top: top.clone(), git_dir, index: OnceLock::new() })
    }

    /// Git ignores nothing that it tracks, and `git reset` would overwrite it.
    fn tracks(&self, path: &AbsPath, is_folder: bool) -> bool {
        let read =
            || gix::index::File::at(self.git_dir.join("index"), gix::hash::Kind::Sha1, true, Default::default()).ok();
        let Some((index, name)) = self.index.get_or_init(read).as_ref().zip(path.relative_to(&self.top)) else {
            return false;
        };
        let name = text_to_bytes(&format!("{name}{}", if is_folder { "/" } else { "" }));
        match is_folder {
            true => index.prefixed_entries(name.as_slice().into()).is_some(),
            false => index.entry_by_path(name.as_slice().into()).is_some(),
        }
    }
}

/// What holds for the things directly in one folder. Patterns are weakest first.
#[derive(Clone, Default)]
pub(crate) struct Rules {
    repository: Option<Arc<Repository>>,
    of_git: Vec<Arc<Patterns>>,
    own: Vec<Arc<Patterns>>,
    /// The paths that `.backtrailignore` lets back in, up to their first wildcard.
    exceptions: Vec<AbsPath>,
    /// Why the folder is left out, but for what is sifted from it.
    left_out_as: Option<Verdict>,
    /// `.backtrailignore` has let all of it back in.
    is_forced: bool,
}

fn last_word(patterns: &[Arc<Patterns>], path: &AbsPath, is_folder: bool) -> Option<bool> {
    patterns.iter().rev().find_map(|patterns| patterns.verdict(path, is_folder))
}

fn is_dependency(folder: &AbsPath) -> bool {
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
    /// Rules that cannot be read, and were never saved, only lead to saving more.
    fn load(mut self, folder: &AbsPath, context: &Context, gone: &GoneRules) -> Self {
        let text = |file: &Path| read_rules(file).ok().flatten();
        let patterns = |text: &String| Arc::new(Patterns::new(folder, text.lines()));
        if let Some(repository) = Repository::at(folder) {
            let files = [personal_rules_file(folder, context), repository.git_dir.join("info/exclude")];
            self.of_git = files.iter().filter_map(|file| text(file).as_ref().map(patterns)).collect();
            self.repository = Some(Arc::new(repository));
        }
        self.of_git.extend(text(&folder.to_path().join(".gitignore")).as_ref().map(patterns));
        if let Some(own) = text(&folder.to_path().join(OWN_RULES)).or_else(|| gone.get(folder).cloned()) {
            self.own.push(patterns(&own));
            let exceptions = own.lines().filter_map(|line| line.strip_prefix('!')?.split(['*', '?', '[']).next());
            self.exceptions.extend(
                exceptions.map(|start| AbsPath::new(&folder.to_path().join(start.trim().trim_start_matches('/')))),
            );
        }
        self
    }

    fn tracks(&self, path: &AbsPath, is_folder: bool) -> bool {
        self.repository.as_ref().is_some_and(|repository| repository.tracks(path, is_folder))
    }

    pub fn of_file(&self, path: &AbsPath, size: impl FnOnce() -> u64) -> Verdict {
        match (last_word(&self.own, path, false), self.left_out_as) {
            (Some(true), _) => Verdict::Excluded,
            (Some(false), _) => Verdict::Take,
            (_, Some(Verdict::Ignored | Verdict::Dependency)) if self.tracks(path, false) => Verdict::Take,
            (_, Some(reason)) => reason,
            _ if self.is_forced || last_word(&self.of_git, path, false) != Some(true) => Verdict::Take,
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
            (_, reason) => reason.or((last_word(&self.of_git, folder, true) == Some(true)).then_some(Verdict::Ignored)),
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
    gone: GoneRules,
    by_folder: Mutex<HashMap<AbsPath, Arc<Rules>>>,
}

impl Selection {
    pub fn new(project: &AbsPath, context: &Context, gone: GoneRules) -> Self {
        // A package goes by the rules of the repository around it too.
        let above: Vec<AbsPath> = project.ancestors().take_while(|folder| !is_vast(folder, &context.home)).collect();
        let top = above.iter().position(|folder| folder.child(".git").to_path().exists()).unwrap_or(0);
        let rules =
            above.iter().take(top + 1).rev().fold(Rules::default(), |rules, folder| rules.load(folder, context, &gone));
        let by_folder = Mutex::new(HashMap::from([(project.clone(), Arc::new(rules))]));
        Self { project: project.clone(), context: context.clone(), gone, by_folder }
    }

    fn known(&self) -> MutexGuard<'_, HashMap<AbsPath, Arc<Rules>>> {
        self.by_folder.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn rules_in(&self, folder: &AbsPath) -> Arc<Rules> {
        self.work_out(folder, false)
    }

    /// The same, without asking the disk, for a folder that is taken whole and has no name that starts with a dot.
    pub fn rules_in_plain(&self, folder: &AbsPath) -> Arc<Rules> {
        self.work_out(folder, !self.gone.contains_key(folder))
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
        let rules = Arc::new(match is_plain {
            true => inherited,
            false => Rules { left_out_as: outer.fault_of(folder), ..inherited }.load(folder, &self.context, &self.gone),
        });
        self.known().insert(folder.clone(), rules.clone());
        rules
    }

    pub fn of_file(&self, path: &AbsPath, size: impl FnOnce() -> u64) -> Verdict {
        path.parent().map_or(Verdict::Take, |folder| self.rules_in(&folder).of_file(path, size))
    }

    pub fn has_gone_rules(&self) -> bool {
        !self.gone.is_empty()
    }

    /// Whether git ignores it, taken or not.
    pub fn is_ignored(&self, path: &AbsPath) -> bool {
        let Some(rules) = path.parent().map(|folder| self.rules_in(&folder)) else { return false };
        !rules.of_git.is_empty()
            && path.ancestors().any(|part| last_word(&rules.of_git, &part, part != *path) == Some(true))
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
