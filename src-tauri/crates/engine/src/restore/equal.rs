//! Sets aside the files that a large restore need not touch, reading them on every core. A file's size and times are
//! not enough: a write through a memory map, or any write on Windows, can leave both as they were.

use rayon::prelude::*;

use crate::disk::{Found, Tree};
use crate::history::Side;
use crate::model::{AbsPath, RelPath};

/// Fewer are not worth starting threads for.
const MANY_FILES: usize = 200;
const SMALLEST_PAGE: u64 = 512;

type Chosen<'a> = (&'a AbsPath, &'a Side);

/// Whatever is in doubt stays, for the plan to look at.
pub(super) fn without_equal<'a>(tree: &Tree, chosen: Vec<Chosen<'a>>) -> Vec<Chosen<'a>> {
    if chosen.len() < MANY_FILES {
        return chosen;
    }
    let folder_of = |path: &AbsPath| path.relative_to(tree.path()).as_ref().and_then(RelPath::parent);
    let neighbours = Vec::from_iter(chosen.chunk_by(|a, b| folder_of(a.0) == folder_of(b.0)));
    let differing = neighbours.into_par_iter().flat_map(|files| {
        let folder = folder_of(files[0].0).and_then(|folder| tree.subtree(&folder).ok());
        files.par_iter().copied().filter(move |file| !is_equal(folder.as_ref().unwrap_or(tree), file))
    });
    differing.collect()
}

fn is_equal(folder: &Tree, (path, side): &Chosen<'_>) -> bool {
    let Some((name, copy)) = path.relative_to(folder.path()).zip(side.copy()) else { return false };
    // Whether a database is equal depends on its log too.
    let may_be_database = copy.size.is_multiple_of(SMALLEST_PAGE) || path.as_str().ends_with("-wal");
    !may_be_database && matches!(folder.look(&name), Ok(Found::Is(state)) if copy.is_known_to_be(&state))
}
