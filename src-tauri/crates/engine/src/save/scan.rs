//! Walking a project for what a checkpoint should hold, many folders at a time. No file is read here.

use std::collections::{BTreeMap, VecDeque};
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

#[derive(Default)]
pub(crate) struct Scan {
    pub files: BTreeMap<AbsPath, Stat>,
    /// The folders that were entered. They are the ones that the recorder watches.
    pub folders: Vec<AbsPath>,
    /// The folders that are saved, empty ones too.
    pub folder_modes: Folders,
    /// What the ignore rules left out, relative to the project. A folder ends in "/".
    pub left_out: Vec<String>,
    /// The folders that could not be listed, each with the reason.
    pub unlisted: Vec<(AbsPath, String)>,
    /// A folder went while it was being walked. If it was moved, its files may have been missed in both places.
    pub is_torn: bool,
    dependencies: usize,
}

/// What is in one folder, by name.
type FolderListing = Vec<(RelPath, AbsPath, Stat, Inclusion)>;

/// Also says whether the folder changed meanwhile.
fn list(
    tree: &Tree,
    folder: Option<&RelPath>,
    place: &AbsPath,
    is_whole: bool,
    selection: &Selection,
    filter: SaveFilter<'_>,
) -> io::Result<(FolderListing, bool)> {
    let (children, has_lost_folder) = tree.stat_children(folder)?;
    let is_plain = is_whole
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
    Ok((listing, has_lost_folder))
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
        let mut waiting = VecDeque::from([(start, true)]);
        let mut files = Vec::new();
        while !waiting.is_empty() {
            let batch = Vec::from_iter(waiting.drain(..waiting.len().min(FOLDERS_AT_ONCE)));
            let listed = batch.into_par_iter().map(|(folder, is_whole)| {
                let place = folder
                    .as_ref()
                    .map_or_else(|| tree.path().clone(), |folder| tree.path().join(folder));
                (
                    list(tree, folder.as_ref(), &place, is_whole, selection, filter),
                    folder,
                    place,
                    is_whole,
                )
            });
            for (listing, folder, place, is_whole) in listed.collect::<Vec<_>>() {
                history
                    .events
                    .progress(Phase::Comparing, files.len(), None, || Some(place.clone()));
                match listing {
                    Ok((listing, has_lost_folder)) => {
                        self.is_torn |= has_lost_folder;
                        self.folders.push(place);
                        self.take(listing, is_whole, &mut waiting, &mut files);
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
        is_whole: bool,
        waiting: &mut VecDeque<(Option<RelPath>, bool)>,
        files: &mut Vec<(AbsPath, Stat)>,
    ) {
        for (name, path, stat, verdict) in listing {
            self.dependencies += usize::from(verdict == Inclusion::Dependency);
            let is_named = is_whole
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
                if verdict == Inclusion::Take {
                    self.folder_modes.insert(path, stat.mode);
                }
                waiting.push_back((Some(name), verdict == Inclusion::Take));
            } else {
                files.push((path, stat));
            }
        }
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
