//! The folders that a search for stores passes over.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

/// Dependencies, build output and version control: large, and not where people work.
const SKIPPED: &str = "node_modules bower_components vendor xampp site-packages venv .venv __pycache__ .tox .mypy_cache \
    .pytest_cache dist build target .next .nuxt .svelte-kit .turbo .gradle .terraform .cache .git .hg .svn";

/// Package caches and trash folders, which are skipped only at these paths in the home folder.
const SKIPPED_IN_HOME: &str = ".cargo .rustup .npm .nvm .yarn .bun .pnpm-store .m2 .nuget .pyenv .rbenv .conda go/pkg \
    .local/share/pnpm .local/share/Trash .local/share/containers .local/share/flatpak .local/share/Steam .Trash \
    Library/Caches Library/Containers AppData/Local";

const SYSTEM_FOLDERS: [&str; 3] = ["/proc", "/sys", "/dev"];

pub(crate) fn is_unsearched(name: &OsStr) -> bool {
    SKIPPED.split(' ').any(|skipped| name == skipped)
}

pub(crate) fn unsearched_places(home: &Path) -> Vec<PathBuf> {
    let in_home = SKIPPED_IN_HOME.split(' ').map(|place| home.join(place));
    in_home.chain(SYSTEM_FOLDERS.map(Into::into)).collect()
}
