//! Walking a project for what a checkpoint should hold, many folders at a time. No file is read here.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::io::{self, Write};

use rayon::prelude::*;

use crate::disk::{self, Kind, Stat, Tree};
use crate::error::cause;
use crate::git::{Inclusion, Selection};
use crate::history::{History, SaveFilter, selection_of};
use crate::index::repository_or_project_of;
use crate::model::{AbsPath, Phase, RelPath};
use crate::sqlite;
use crate::vault::Folders;

/// A project can have hundreds of `__pycache__` folders, and their name alone keeps a purge out of them.
const MOST_DEPENDENCIES_NAMED: usize = 20;
/// Enough to keep the cores busy. A whole level of a large tree would hold every file twice.
const FOLDERS_AT_ONCE: usize = 256;
/// How many names inside ignored folders a checkpoint looks at. Each hook has to look at them all again.
pub(super) const MOST_IGNORED: usize = 20_000;
/// A folder counts as this many names, since it has rules to read and may need a watch.
const COST_OF_FOLDER: usize = 10;

/// How much of a folder is taken.
#[derive(Clone, Copy, PartialEq)]
enum Taking {
    All,
    /// Git ignores it, and its files count against the budget.
    WithinBudget,
    /// It is left out, but for the tracked files, repositories and exceptions in it.
    Exceptions,
}

#[derive(Default)]
pub(crate) struct Scan {
    pub files: BTreeMap<AbsPath, Stat>,
    /// The folders that were entered. They are the ones that the recorder watches.
    pub folders: Vec<AbsPath>,
    /// The folders that are saved, empty ones too.
    pub folder_modes: Folders,
    /// The folders that have a `.git`.
    pub repositories: Vec<AbsPath>,
    /// What the ignore rules left out, relative to the project. A folder ends in "/".
    pub left_out: Vec<String>,
    /// The folders that could not be listed, each with the reason.
    pub unlisted: Vec<(AbsPath, String)>,
    /// A folder went while it was being walked. If it was moved, its files may have been missed in both places.
    pub is_torn: bool,
    /// Those of the files that are saved only if they fit in the budget, because git ignores them.
    pub(super) ignored: HashSet<AbsPath>,
    /// How many more names may be looked at in ignored folders. `None` leaves out all that counts against the budget.
    pub(super) room_for_ignored: Option<usize>,
    dependencies: usize,
}

/// What is in one folder, by name.
type FolderListing = Vec<(RelPath, AbsPath, Stat, Inclusion)>;

/// Also says whether the folder changed meanwhile, and whether it has a `.git`.
fn list(
    tree: &Tree,
    folder: Option<&RelPath>,
    place: &AbsPath,
    taking: Taking,
    has_budget: bool,
    selection: &Selection,
    filter: SaveFilter<'_>,
) -> io::Result<(FolderListing, bool, bool)> {
    let (children, has_lost_folder) = tree.stat_children(folder)?;
    let has_git = children.iter().any(|(name, _)| name.name() == ".git");
    let is_plain = taking == Taking::All
        && !children
            .iter()
            .any(|(name, _)| name.name().starts_with('.'));
    let rules = if is_plain {
        selection.rules_in_plain(place)
    } else {
        selection.rules_in(place)
    };
    let size_of = |path: &AbsPath| {
        let name = path.relative_to(tree.path());
        name.and_then(|name| tree.stat(&name).ok()?)
            .map_or(0, |stat| stat.size)
    };
    let judged = children.into_iter().filter_map(|(name, stat)| {
        let path = tree.path().join(&name);
        let verdict = match stat.kind {
            _ if filter.excludes_name(&path) => return None,
            Kind::Special => return None,
            Kind::Folder if has_budget && taking != Taking::Exceptions => {
                rules.of_folder_within_budget(&path)
            }
            Kind::Folder => rules.of_folder(&path),
            // A database's companions are taken or left out with it, whatever their own names and sizes.
            Kind::File
                if let Some(database) =
                    sqlite::database_named_by(&path).filter(|_| sqlite::is_companion(&path)) =>
            {
                rules.of_file(&database, || size_of(&database))
            }
            Kind::File | Kind::Link => rules.of_file(&path, || stat.size),
        };
        Some((name, path, stat, verdict))
    });
    let mut listing = Vec::from_iter(judged);
    listing.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    Ok((listing, has_lost_folder, has_git))
}

impl Scan {
    /// What a checkpoint of this one folder would take, as far as it can be listed.
    pub fn of_folder(history: &History, folder: &AbsPath, filter: SaveFilter<'_>) -> Self {
        let selection = selection_of(
            history,
            &repository_or_project_of(&history.context, folder).unwrap_or_else(|| folder.clone()),
        );
        selection.admit(folder);
        let mut scan = Self::default();
        let _ = Tree::open(folder)
            .and_then(|tree| scan.add_folder(history, &tree, None, &selection, filter));
        scan
    }

    pub(super) fn add_folder(
        &mut self,
        history: &History,
        tree: &Tree,
        start: Option<RelPath>,
        selection: &Selection,
        filter: SaveFilter<'_>,
    ) -> io::Result<()> {
        let top = start
            .as_ref()
            .map_or_else(|| tree.path().clone(), |start| tree.path().join(start));
        self.folder_modes
            .extend(disk::stat_of(&top).map(|stat| (top, stat.mode)));
        let mut waiting = VecDeque::from([(start, Taking::All)]);
        let has_budget = self.room_for_ignored.is_some();
        let mut files = Vec::new();
        while !waiting.is_empty() {
            let batch = Vec::from_iter(waiting.drain(..waiting.len().min(FOLDERS_AT_ONCE)));
            let listed = batch.into_par_iter().map(|(folder, taking)| {
                let place = folder
                    .as_ref()
                    .map_or_else(|| tree.path().clone(), |folder| tree.path().join(folder));
                (
                    list(
                        tree,
                        folder.as_ref(),
                        &place,
                        taking,
                        has_budget,
                        selection,
                        filter,
                    ),
                    folder,
                    place,
                    taking,
                )
            });
            for (listing, folder, place, taking) in listed.collect::<Vec<_>>() {
                history
                    .events
                    .progress(Phase::Comparing, files.len(), None, || Some(place.clone()));
                match listing {
                    Ok((listing, has_lost_folder, has_git)) => {
                        self.repositories.extend(has_git.then(|| place.clone()));
                        self.is_torn |= has_lost_folder;
                        self.folders.push(place);
                        self.take(listing, taking, selection, &mut waiting, &mut files);
                    }
                    Err(error) if self.folders.is_empty() => return Err(error),
                    Err(error) if disk::is_missing(&error) => self.is_torn = true,
                    Err(error) => {
                        // A mode that shuts its owner out is nothing to go back to.
                        self.folder_modes.remove(&place);
                        self.left_out
                            .extend(folder.map(|folder| format!("{folder}/")));
                        self.unlisted.push((
                            place,
                            format!("this folder cannot be listed: {}", cause(&error)),
                        ));
                    }
                }
            }
        }
        self.files.append(&mut BTreeMap::from_iter(files));
        self.left_out.sort();
        Ok(())
    }

    fn take(
        &mut self,
        listing: FolderListing,
        taking: Taking,
        selection: &Selection,
        waiting: &mut VecDeque<(Option<RelPath>, Taking)>,
        files: &mut Vec<(AbsPath, Stat)>,
    ) {
        for (name, path, stat, mut verdict) in listing {
            if verdict == Inclusion::Ignored
                && taking != Taking::Exceptions
                && self.room_for_ignored.is_some()
            {
                if stat.kind != Kind::Folder {
                    self.ignored.insert(path.clone());
                    files.push((path, stat));
                    continue;
                } else if self.make_room_for(&path) {
                    self.folder_modes.insert(path, stat.mode);
                    waiting.push_back((Some(name), Taking::WithinBudget));
                    continue;
                }
                verdict = selection.of_folder(&path);
            }
            self.dependencies += usize::from(verdict == Inclusion::Dependency);
            let is_named = taking != Taking::Exceptions
                && verdict != Inclusion::Take
                && (verdict != Inclusion::Dependency
                    || self.dependencies <= MOST_DEPENDENCIES_NAMED);
            if is_named {
                self.left_out.push(format!(
                    "{name}{}",
                    if stat.kind == Kind::Folder { "/" } else { "" }
                ));
            }
            if verdict.is_left_out() {
                continue;
            }
            if stat.kind == Kind::Folder {
                let taking = if verdict == Inclusion::Take {
                    self.folder_modes.insert(path, stat.mode);
                    Taking::All
                } else {
                    Taking::Exceptions
                };
                waiting.push_back((Some(name), taking));
            } else {
                files.push((path, stat));
            }
        }
    }

    /// Whether the names in an ignored folder are few enough. Counting them costs far less than listing them.
    fn make_room_for(&mut self, folder: &AbsPath) -> bool {
        let room = self.room_for_ignored.unwrap_or_default();
        let names = folder.to_path().read_dir().into_iter().flatten().take(room);
        let left = room.checked_sub(names.count() + COST_OF_FOLDER);
        self.room_for_ignored = left.or(self.room_for_ignored);
        left.is_some()
    }

    /// A hash of every file's name and stat, and every folder's name and mode. It differs if any has come, gone or changed.
    pub(super) fn fingerprint(&self) -> [u8; 32] {
        // The hash is several times as fast when it is fed in large pieces.
        let mut facts = io::BufWriter::with_capacity(64 << 10, blake3::Hasher::new());
        for (path, stat) in &self.files {
            for part in [path.as_str().as_bytes(), &[0], stat.facts().as_flattened()] {
                let _ = facts.write_all(part);
            }
        }
        for (path, mode) in &self.folder_modes {
            for part in [path.as_str().as_bytes(), &[0], &mode.to_le_bytes()] {
                let _ = facts.write_all(part);
            }
        }
        let _ = facts.flush();
        facts.get_ref().finalize().into()
    }
}
