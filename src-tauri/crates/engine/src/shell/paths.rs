//! Paths as a command spells them, resolved by their text alone.

pub(super) fn is_absolute(path: &str) -> bool {
    path.starts_with('/')
        || matches!(path.as_bytes(), [drive, b':', b'/', ..] if drive.is_ascii_alphabetic())
}

/// Resolves `path` from `folder` by its text alone. `None` if it is empty, or is relative and the folder is unknown.
pub(crate) fn join(folder: Option<&str>, path: &str) -> Option<String> {
    let start = if is_absolute(path) {
        ""
    } else {
        folder.filter(|_| !path.is_empty())?
    };
    let mut names = Vec::new();
    for name in start.split('/').chain(path.split('/')) {
        match name {
            "" | "." => {}
            ".." if names.last().is_some_and(|last| *last != "..") => drop(names.pop()),
            name => names.push(name),
        }
    }
    let root = if path.starts_with('/') || start.starts_with('/') {
        "/"
    } else {
        ""
    };
    Some(format!("{root}{}", names.join("/")))
}
