//! Resolves symlinks in paths, and recognises a project's folder.

use std::path::Path;

use crate::model::{AbsPath, fold};

const MARKERS: [&str; 10] = [
    ".git",
    "package.json",
    "composer.json",
    "Cargo.toml",
    "pyproject.toml",
    "go.mod",
    ".opencode",
    "opencode.jsonc",
    "opencode.json",
    "AGENTS.md",
];

pub(crate) fn is_project(folder: &AbsPath) -> bool {
    let folder = folder.to_path();
    MARKERS
        .iter()
        .any(|marker| folder.join(marker).symlink_metadata().is_ok())
}

/// True for the home folder, a folder above it, and a disk's root. Those are too large to search unasked.
pub(crate) fn is_home_or_above(folder: &AbsPath, home: &Path) -> bool {
    folder.parent().is_none() || folder.contains(&AbsPath::new(home))
}

/// Whether the last name is one like `BACKUP~1`, by which Windows also reaches a file that has a longer one.
pub(crate) fn is_short_name(path: &AbsPath) -> bool {
    let is_listed = |folder: AbsPath| {
        let mut entries = folder.to_path().read_dir().into_iter().flatten().flatten();
        entries.any(|entry| fold(&entry.file_name().to_string_lossy()) == fold(path.name()))
    };
    cfg!(windows)
        && path.name().contains('~')
        && path.to_path().symlink_metadata().is_ok()
        && !path.parent().is_some_and(is_listed)
}

/// The ways to spell `path`: with only the links in its first name resolved, then its first two, and so on.
/// The path need not exist.
pub(crate) fn spellings(path: &AbsPath) -> Vec<AbsPath> {
    let mut found: Vec<AbsPath> = path
        .ancestors()
        .filter_map(|start| resolve_start(path, &start))
        .collect();
    found.reverse();
    found.dedup();
    found
}

/// `path` with every link resolved, as far as it exists.
pub(crate) fn real_path(path: &Path) -> AbsPath {
    let path = AbsPath::new(path);
    path.ancestors()
        .find_map(|start| resolve_start(&path, &start))
        .unwrap_or(path)
}

/// `path` with the links above it resolved. If it is a link itself, it stays one.
pub(crate) fn in_real_folder(path: &Path) -> AbsPath {
    let path = AbsPath::new(path);
    path.parent()
        .zip(path.last_part())
        .map_or(path, |(folder, name)| {
            real_path(&folder.to_path()).join(&name)
        })
}

/// Resolves the links in `start`, which is `path` or a folder above it, and appends the rest of `path`.
fn resolve_start(path: &AbsPath, start: &AbsPath) -> Option<AbsPath> {
    let real = AbsPath::new(&dunce::canonicalize(start.to_path()).ok()?);
    Some(
        path.relative_to(start)
            .map_or_else(|| real.clone(), |rest| real.join(&rest)),
    )
}
