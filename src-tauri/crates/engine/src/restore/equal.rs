//! Sets aside the files that a large restore need not touch, reading them on every core. A file's size and times are
//! not enough: a write through a memory map, or any write on Windows, can leave both as they were.

use crate::disk::{OnDisk, Tree};
use crate::history::Side;
use crate::model::{AbsPath, Content, State};
use crate::sqlite::SMALLEST_PAGE;

/// Fewer are not worth starting threads for.
const MANY_FILES: usize = 200;
/// A larger file is read as a stream.
const SMALL_FILE: u64 = 1 << 20;

type ChosenFile<'a> = (&'a AbsPath, &'a Side);

/// Drops the files that are certainly as the snapshot has them. Any in doubt stays, for the plan to look at.
pub(super) fn without_equal<'a>(tree: &Tree, chosen: Vec<ChosenFile<'a>>) -> Vec<ChosenFile<'a>> {
    if chosen.len() < MANY_FILES {
        return chosen;
    }
    let are_equal = tree.map_by_folder(&chosen, |(path, _)| path, is_equal);
    chosen
        .into_iter()
        .zip(are_equal)
        .filter_map(|(file, is_equal)| (!is_equal).then_some(file))
        .collect()
}

fn is_equal(folder: &Tree, (path, side): &ChosenFile<'_>) -> bool {
    let Some((name, copy)) = path.relative_to(folder.path()).zip(side.copy()) else {
        return false;
    };
    // Whether a database is equal depends on its log too.
    let may_be_database =
        copy.size.is_multiple_of(SMALLEST_PAGE) || path.as_str().ends_with("-wal");
    let state = match folder.stat(&name) {
        Ok(Some(stat)) if may_be_database || stat.size != copy.size => None,
        Ok(Some(stat)) if stat.size <= SMALL_FILE => {
            folder
                .read_as_listed(&name, &stat)
                .map(|bytes| State::File {
                    content: Content::of(&bytes),
                    mode: stat.mode,
                })
        }
        Ok(Some(_)) if let Ok(OnDisk::Is(state)) = folder.look(&name) => Some(state),
        _ => None,
    };
    state.is_some_and(|state| copy.is_known_to_be(&state))
}
