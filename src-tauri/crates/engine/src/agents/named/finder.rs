//! What is gathered about a command's targets, and where those really are.

use crate::agents::question::Question;
use crate::config::is_cache;
use crate::disk;
use crate::git::{Selection, SelectionRules};
use crate::history::{History, SaveFilter, selection_of};
use crate::model::AbsPath;
use crate::save::NamedFiles;
use crate::shell::{Certainty, Effect, Harm};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::Metadata;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// The limits of a walk, which leave the hook the time and the memory to answer.
pub(super) const MOST_FILES: usize = 50_000;
pub(super) const TIME_TO_WALK: Duration = Duration::from_secs(3);
pub(super) const MOST_REPOSITORIES: usize = 20;
/// A path that is only mentioned is saved if it holds no more than this. Nor is a larger copy followed to where it goes.
pub(super) const CHEAP_FILES: usize = 2000;
pub(super) const CHEAP_BYTES: u64 = 64 << 20;

pub(super) const TOO_MUCH: &str = "the command names more than can be saved before it";
pub(super) const IS_BARE: &str = "the refs of a bare repository are not saved";
pub(super) const HOLDS_VAULT: &str = "Backtrail's own copies would go with it";

/// What a command names, beyond the ordinary files of the projects that are saved whole.
#[derive(Default)]
pub(crate) struct Named {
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
pub(super) struct Cause {
    pub target: AbsPath,
    pub harm: Harm,
    /// It is plainly removed or overwritten, and is worth a question.
    pub is_lost: bool,
    pub is_only_unlinked: bool,
}

/// The files beneath a target, with their sizes.
#[derive(Default)]
pub(super) struct Listing {
    pub files: Vec<(AbsPath, u64)>,
    pub folders: Vec<AbsPath>,
    pub repositories: Vec<AbsPath>,
    pub is_cut_short: bool,
}

pub(super) struct Finder<'a> {
    pub history: &'a History,
    pub filter: SaveFilter<'a>,
    /// The folders that are saved whole.
    pub whole: &'a [AbsPath],
    pub selections: HashMap<AbsPath, Selection>,
    /// By a folder's spelling: where it really is, and its rules unless nothing in it is saved.
    pub folders: HashMap<AbsPath, (AbsPath, Option<Arc<SelectionRules>>)>,
    pub deadline: Instant,
    pub found: BTreeMap<AbsPath, (u64, Cause)>,
    /// The repositories with no working files in which git changes something.
    pub bare: Vec<AbsPath>,
    pub named: Named,
}

/// Git for Windows' shell spells `C:/` as `/c/`.
pub(super) fn path_of(spelling: &str) -> AbsPath {
    match spelling.as_bytes() {
        [b'/', drive, b'/', ..] if cfg!(windows) && drive.is_ascii_alphabetic() => AbsPath::new(
            Path::new(&format!("{}:{}", char::from(*drive), &spelling[2..])),
        ),
        _ => AbsPath::new(&AbsPath::from_stored(spelling).to_path()),
    }
}

pub(super) fn stat(path: &AbsPath) -> Option<Metadata> {
    path.to_path().symlink_metadata().ok()
}

pub(super) fn is_plain(effect: &Effect) -> bool {
    matches!(
        effect.certainty,
        Certainty::Plain | Certainty::OneOfAll | Certainty::Endless
    )
}

impl Finder<'_> {
    pub(super) fn is_in_whole(&self, path: &AbsPath) -> bool {
        self.whole.iter().any(|project| project.contains(path))
    }

    pub(super) fn rules_in(&mut self, folder: &AbsPath) -> Arc<SelectionRules> {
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

    pub(super) fn folder(&mut self, spelled: &AbsPath) -> (AbsPath, Option<Arc<SelectionRules>>) {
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
    pub(super) fn place_of(&mut self, path: &AbsPath, follows_link: bool) -> AbsPath {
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
}
