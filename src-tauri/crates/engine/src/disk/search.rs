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

/// macOS asks the user's leave for each of these, or for many folders in them. The tools' own folders are read without a search.
const PRIVATE_ON_MACOS: &str = "Library Pictures Music Movies";

const SYSTEM_FOLDERS: [&str; 3] = ["/proc", "/sys", "/dev"];

pub(crate) fn is_unsearched(name: &OsStr) -> bool {
    SKIPPED.split(' ').any(|skipped| name == skipped)
}

pub(crate) fn unsearched_places(home: &Path) -> Vec<PathBuf> {
    unsearched_on(std::env::consts::OS, home)
}

fn unsearched_on(system: &str, home: &Path) -> Vec<PathBuf> {
    let private = PRIVATE_ON_MACOS.split(' ').filter(|_| system == "macos");
    let in_home = SKIPPED_IN_HOME
        .split(' ')
        .chain(private)
        .map(|place| home.join(place));
    in_home.chain(SYSTEM_FOLDERS.map(Into::into)).collect()
}

#[test]
fn only_macos_has_private_folders() {
    let home = Path::new("home");
    let skips = |system, parts: &[&str]| {
        unsearched_on(system, home).contains(&home.join(PathBuf::from_iter(parts)))
    };
    assert!(skips("macos", &["Library"]) && skips("macos", &["Pictures"]));
    assert!(!skips("macos", &["Documents"]) && !skips("linux", &["Pictures"]));
    assert!(skips("windows", &["AppData", "Local"]));
}
