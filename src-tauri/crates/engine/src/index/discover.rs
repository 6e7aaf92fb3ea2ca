//! Finds stores: in the usual places, in the folders that the user names, and by searching roots.

use std::io;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::config::{Context, Moves, Settings};
use crate::disk;
use crate::model::{AbsPath, Problem, Store};
use crate::sources::{self, Places, SOURCES};

/// Something that a search has come to.
pub(crate) enum SearchFind<'a> {
    Folder(&'a Path),
    Store(Store),
    Problem(Problem),
}

/// The stores and roots that the tools' own settings and usual folders give, and those that the user has named.
pub(crate) fn usual_places(context: &Context, settings: &Settings) -> Places {
    let mut places = Places::default();
    let moves = Moves::of(settings);
    let real = |written: &String| disk::real_path(&context.expand(written));
    // People add a tool's folder as a root too. A project could have come with a clone, and only look like one.
    let roots = settings
        .roots
        .iter()
        .map(real)
        .filter(|root| !disk::is_project(root));
    let named: Vec<AbsPath> = settings.stores.iter().map(real).chain(roots).collect();
    for source in SOURCES {
        source.add_places(context, settings, &mut places);
        places
            .stores
            .extend(named.iter().flat_map(|folder| source.stores_at(folder)));
    }
    place_projects(&mut places.stores, &moves);
    places
}

/// Whatever stores a folder that the user names has the shape of.
pub(crate) fn stores_at(folder: &AbsPath, moves: &Moves) -> Vec<Store> {
    let mut stores: Vec<Store> = SOURCES
        .iter()
        .flat_map(|source| source.stores_at(folder))
        .collect();
    place_projects(&mut stores, moves);
    stores
}

/// Readers give a store's project as its tool recorded it. If that project has moved, the store has no one project, as
/// its history may lie on both sides of the move.
fn place_projects(stores: &mut [Store], moves: &Moves) {
    for store in stores {
        store.project = store
            .project
            .as_ref()
            .and_then(|recorded| moves.only_place(recorded));
    }
}

/// Whether `path` is a store in a project, or a part of one that lies among the user's own files.
pub(crate) fn is_store(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|last| SOURCES.iter().any(|source| source.owns(path, last)))
}

pub(crate) fn is_in_store(path: &AbsPath) -> bool {
    Path::new(path.as_str()).ancestors().any(is_store)
}

pub(crate) fn store_named(path: &AbsPath) -> Option<Store> {
    sources::store_named(&path.to_path())
}

/// The store that a file would belong to, if it has the name for it.
pub(crate) fn store_of_file(path: &Path, context: &Context) -> Option<Store> {
    sources::scatterer_of(path)?.store_of(&AbsPath::new(path), context)
}

/// The stores that belong to `folder` itself and have a folder of their own, by their real paths.
pub(crate) fn stores_in(folder: &AbsPath) -> Vec<Store> {
    let paths = SOURCES
        .iter()
        .filter_map(|source| Some(folder.to_path().join(source.folder_name()?)));
    paths
        .filter(|path| path.is_dir())
        .filter_map(|path| sources::store_at(&disk::in_real_folder(&path).to_path()))
        .collect()
}

/// The store that has copies of a file right beside it.
pub(crate) fn store_beside(path: &AbsPath, context: &Context) -> Option<Store> {
    let names = std::fs::read_dir(path.parent()?.to_path()).ok()?.flatten();
    let mut alike = names.filter(|entry| {
        entry
            .file_name()
            .to_str()
            .is_some_and(|name| name.starts_with(path.name()))
    });
    alike.find_map(|entry| store_of_file(&entry.path(), context))
}

/// Whether a search from `root` would come to `folder`.
pub(crate) fn reaches(root: &AbsPath, folder: &AbsPath, context: &Context) -> bool {
    let skipped_places = disk::unsearched_places(&context.home);
    let mut way = folder.ancestors().take_while(|step| step != root);
    root.contains(folder)
        && way.all(|step| {
            !disk::is_unsearched(step.name().as_ref()) && !skipped_places.contains(&step.to_path())
        })
}

/// Walks everything beneath `root`, to any depth, following no link.
pub(crate) fn search(
    root: &AbsPath,
    context: &Context,
    mut see: impl FnMut(SearchFind<'_>) -> ControlFlow<()>,
) {
    let skipped_places = disk::unsearched_places(&context.home);
    let mut walk = WalkDir::new(root.to_path()).into_iter();
    let mut last_scattered = None::<PathBuf>;
    while let Some(step) = walk.next() {
        let flow = match step {
            Ok(entry) if entry.file_type().is_file() => {
                let is_new_folder = last_scattered.as_deref() != entry.path().parent();
                let Some(store) = is_new_folder
                    .then(|| store_of_file(entry.path(), context))
                    .flatten()
                else {
                    continue;
                };
                last_scattered = entry.path().parent().map(Path::to_owned);
                see(SearchFind::Store(store))
            }
            Ok(entry) => {
                let path = entry.path();
                let is_folder = entry.file_type().is_dir();
                let store = sources::store_at(path);
                let is_passed_over = entry.depth() > 0
                    && (disk::is_unsearched(entry.file_name())
                        || skipped_places
                            .iter()
                            .any(|place| place.as_os_str() == path.as_os_str()));
                if is_folder && (store.is_some() || is_passed_over) {
                    walk.skip_current_dir();
                }
                match store {
                    Some(store) => see(SearchFind::Store(store)),
                    None if is_folder && !is_passed_over => see(SearchFind::Folder(path)),
                    None => continue,
                }
            }
            Err(error) => match error.io_error() {
                // Removed while we were looking.
                Some(cause) if cause.kind() == io::ErrorKind::NotFound && error.depth() > 0 => {
                    continue;
                }
                Some(cause) => see(SearchFind::Problem(Problem::unreadable(
                    &error.path().map_or_else(|| root.clone(), AbsPath::new),
                    cause,
                ))),
                None => continue,
            },
        };
        if flow.is_break() {
            return;
        }
    }
}
