//! Which files and hunks of a change an undo is to take out.

use std::collections::HashMap;

use super::request::{FileChoice, UndoRequest};
use crate::changes::{FileSides, Loaded, not_in_change};
use crate::error::{Code, Error, Result};
use crate::history::{ContentRef, Contents, Side, is_named, key_of_version};
use crate::index::Link;
use crate::model::{AbsPath, Reason, count_of};
use crate::text::diff::{Lines, TextDiff};

#[derive(Clone, Copy)]
pub(super) enum Tick<'a> {
    Whole,
    /// All but the edits that may be the person's.
    IfCertain,
    Hunks(&'a FileChoice),
}

/// For each path of `links` that is to be undone, how much of it. Both paths of a rename go together.
pub(super) fn ticks<'a>(
    loaded: &Loaded,
    links: &[Link],
    request: &'a UndoRequest,
) -> Result<HashMap<AbsPath, Tick<'a>>> {
    let all = loaded.all_links(|_| true);
    let has = |name: &AbsPath| {
        all.iter()
            .map(|link| &link.path)
            .chain(&loaded.change.unsaved)
            .chain(loaded.change.refs.iter().map(|moved| &moved.repository))
            .any(|path| name.contains(path))
    };
    if let Some(unknown) = request.paths.iter().find(|name| !has(name)) {
        return Err(not_in_change(unknown));
    }
    let mut ticks = HashMap::new();
    match &request.files {
        Some(files) => {
            for file in files {
                if all
                    .binary_search_by(|link| link.path.cmp(&file.path))
                    .is_err()
                {
                    return Err(not_in_change(&file.path));
                }
                let tick = if file.hunks.is_some() {
                    Tick::Hunks(file)
                } else {
                    Tick::Whole
                };
                ticks.insert(file.path.clone(), tick);
            }
        }
        None => {
            for link in links
                .iter()
                .filter(|link| is_named(&request.paths, &link.path))
            {
                // A file that is named is meant, whoever may have changed it.
                let is_meant = request.with_uncertain || request.paths.contains(&link.path);
                ticks.insert(
                    link.path.clone(),
                    if is_meant {
                        Tick::Whole
                    } else {
                        Tick::IfCertain
                    },
                );
            }
        }
    }
    let mut renames = Vec::from_iter(
        links
            .iter()
            .filter_map(|link| Some((link.seen, &link.path, link.renamed_from.as_ref()?))),
    );
    renames.sort();
    // Once each way, since a file may have been renamed several times.
    for (_, new, old) in renames.iter().chain(renames.iter().rev()) {
        let tick = [new, old]
            .iter()
            .find_map(|path| ticks.get(**path).copied());
        if let Some(tick @ (Tick::Whole | Tick::IfCertain)) = tick {
            for path in [new, old] {
                ticks.entry((*path).clone()).or_insert(tick);
            }
        }
    }
    Ok(ticks)
}

/// The file as the change left it, with only the chosen hunks put back.
pub(super) fn hunks_undone(
    sides: &FileSides,
    choice: &FileChoice,
    contents: &mut Contents<'_>,
) -> Result<Side> {
    let path = &choice.path;
    let refused = |why: &str| {
        Error::at(
            Code::Refused,
            path,
            format!("Cannot undo a part of {path}: {why}."),
        )
    };
    let [mut before, mut after] = [sides.before.clone(), sides.after.clone()];
    if sides.is_open
        && choice
            .shown
            .as_ref()
            .is_some_and(|shown| *shown != key_of_version(&mut after, contents))
    {
        let message =
            format!("{path} has changed since it was shown, so nothing was written. Look again.");
        return Err(Error::at(Code::Changed, path, message));
    }
    let bytes = [&mut before, &mut after].map(|side| {
        side.copy().filter(|copy| !copy.is_link)?;
        contents.load(side)
    });
    let [Some(old), Some(new)] = bytes.each_ref().map(|bytes| Lines::new(bytes.as_deref()?)) else {
        return Err(refused(
            "it is not text both before and after the change, so undo the whole file",
        ));
    };
    let hunks = TextDiff::new(&old.text, &new.text).hunks(choice.counts_as_patch);
    let mut chosen = choice.hunks.clone().unwrap_or_default();
    chosen.sort_unstable();
    chosen.dedup();
    let mut runs = Vec::new();
    for number in chosen {
        let hunk = hunks.get(number).ok_or_else(|| {
            let message = format!(
                "The change has {} in {path}, so there is no hunk {}.",
                count_of(hunks.len(), "hunk"),
                number + 1
            );
            Error::at(Code::Usage, path, message)
        })?;
        runs.extend(hunk.iter().map(|(old, new)| (new.clone(), old.clone())));
    }
    let bytes = new
        .spliced(&old, &runs)
        .ok_or_else(|| refused(&Reason::CannotEncode.to_string()))?;
    let mode = after.copy().and_then(|copy| copy.mode);
    Ok(Side::Present(ContentRef::computed(bytes).with_mode(mode)))
}
