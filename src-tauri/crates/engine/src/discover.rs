//! From roots to stores.

use std::ffi::OsStr;
use std::io;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::context::Context;
use crate::disk;
use crate::model::{AbsPath, Problem, Store};
use crate::settings::Settings;
use crate::sources::{Places, SOURCES};

/// Dependencies, build output and version control: large, and not where people work.
const SKIPPED: &str = "node_modules bower_components vendor xampp site-packages venv .venv __pycache__ .tox .mypy_cache \
    .pytest_cache dist build target .next .nuxt .svelte-kit .turbo .gradle .terraform .cache .git .hg .svn";

/// Package caches and bins, which are skipped only at these places in the home folder.
const SKIPPED_IN_HOME: &str = ".cargo .rustup .npm .nvm .yarn .bun .pnpm-store .m2 .nuget .pyenv .rbenv .conda go/pkg \
    .local/share/pnpm .local/share/Trash .local/share/containers .local/share/flatpak .local/share/Steam .Trash \
    Library/Caches Library/Containers AppData/Local";

const SYSTEM_FOLDERS: [&str; 3] = ["/proc", "/sys", "/dev"];

pub(crate) enum Sighting<'a> {
    Folder(&'a Path),
    Store(Store),
    Problem(Problem),
}

/// The stores and roots that the tools' own settings and usual folders give.
pub(crate) fn usual_places(context: &Context, settings: &Settings) -> Places {
    let mut places = Places::default();
    for source in SOURCES {
        source.add_places(context, settings, &mut places);
    }
    places
}

pub(crate) fn store_names() -> impl Iterator<Item = &'static str> {
    SOURCES.iter().filter_map(|source| source.folder_name())
}

/// Whether a folder above `path` has a store's name.
pub(crate) fn is_in_store(path: &AbsPath) -> bool {
    Path::new(path.as_str()).iter().rev().skip(1).any(|folder| store_names().any(|name| folder == name))
}

/// The store that a folder of this name would be.
fn store_at(path: &Path) -> Option<Store> {
    let name = path.file_name()?;
    let source = SOURCES.iter().find(|source| source.folder_name().is_some_and(|folder| name == folder))?;
    let path = AbsPath::new(path);
    Some(Store { kind: source.kind(), project: path.parent(), path, trusted: false })
}

pub(crate) fn store_named(path: &AbsPath) -> Option<Store> {
    store_at(&path.to_path())
}

/// The stores that lie directly in `folder`, by their real paths.
pub(crate) fn stores_in(folder: &AbsPath) -> Vec<Store> {
    let paths = store_names().map(|name| folder.to_path().join(name));
    paths.filter(|path| path.is_dir()).filter_map(|path| store_at(&disk::in_real_folder(&path).to_path())).collect()
}

fn is_skipped(name: &OsStr) -> bool {
    SKIPPED.split(' ').any(|skipped| name == skipped)
}

fn skipped_places(context: &Context) -> Vec<PathBuf> {
    let in_home = SKIPPED_IN_HOME.split(' ').map(|place| context.home.join(place));
    in_home.chain(SYSTEM_FOLDERS.map(Into::into)).collect()
}

/// Whether a search from `root` would come to `folder`.
pub(crate) fn reaches(root: &AbsPath, folder: &AbsPath, context: &Context) -> bool {
    let skipped_places = skipped_places(context);
    let mut way = folder.ancestors().take_while(|step| step != root);
    root.contains(folder)
        && way.all(|step| !is_skipped(step.name().as_ref()) && !skipped_places.contains(&step.to_path()))
}

/// Walks everything beneath `root`, to any depth, following no link.
pub(crate) fn search(root: &AbsPath, context: &Context, mut see: impl FnMut(Sighting<'_>) -> ControlFlow<()>) {
    let skipped_places = skipped_places(context);
    let mut walk = WalkDir::new(root.to_path()).into_iter();
    while let Some(step) = walk.next() {
        let flow = match step {
            Ok(entry) if entry.file_type().is_file() => continue,
            Ok(entry) => {
                let (path, is_folder) = (entry.path(), entry.file_type().is_dir());
                let store = store_at(path).filter(|_| path.is_dir());
                let is_passed_over = entry.depth() > 0
                    && (is_skipped(entry.file_name())
                        || skipped_places.iter().any(|place| place.as_os_str() == path.as_os_str()));
                if is_folder && (store.is_some() || is_passed_over) {
                    walk.skip_current_dir();
                }
                match store {
                    Some(store) => see(Sighting::Store(store)),
                    None if is_folder && !is_passed_over => see(Sighting::Folder(path)),
                    None => continue,
                }
            }
            Err(error) => match error.io_error() {
                // Removed while we were looking.
                Some(cause) if cause.kind() == io::ErrorKind::NotFound && error.depth() > 0 => continue,
                Some(cause) => see(Sighting::Problem(Problem::unreadable(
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
