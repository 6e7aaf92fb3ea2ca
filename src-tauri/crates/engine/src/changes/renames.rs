//! Finds the files that a change only moved.

use std::collections::{HashMap, HashSet};

use super::versions::Versions;
use crate::error::Result;
use crate::history::{Contents, History};
use crate::index::{Held, Link};
use crate::model::{AbsPath, Hash};

/// Pairs each added file with a deleted one that had the same bytes, if there is one, preferring one of the same name.
pub(super) fn mark_renames(
    links: &mut [Link],
    versions: &mut Versions<'_>,
    contents: &mut Contents<'_>,
) -> Result<()> {
    let deleted_size = |link: &Link| {
        link.before
            .held
            .size()
            .filter(|_| link.after.held == Held::Absent)
    };
    let added_size = |link: &Link| {
        link.after
            .held
            .size()
            .filter(|_| link.before.held == Held::Absent)
    };
    let deleted_sizes = HashSet::<u64>::from_iter(links.iter().filter_map(deleted_size));
    let added_sizes = HashSet::<u64>::from_iter(links.iter().filter_map(added_size));
    // Only files of equal size are read.
    let is_shared = |size: u64| deleted_sizes.contains(&size) && added_sizes.contains(&size);

    let mut by_name = HashMap::<(Hash, String), Vec<AbsPath>>::new();
    let mut by_content = HashMap::<Hash, Vec<AbsPath>>::new();
    for link in links
        .iter()
        .rev()
        .filter(|link| deleted_size(link).is_some_and(is_shared))
    {
        let Some(hash) = versions.hash(&link.path, &link.before, contents)? else {
            continue;
        };
        by_name
            .entry((hash, link.path.name().into()))
            .or_default()
            .push(link.path.clone());
        // All empty files are alike, so only its name shows that one has moved.
        if deleted_size(link) != Some(0) {
            by_content.entry(hash).or_default().push(link.path.clone());
        }
    }
    let mut taken = HashSet::new();
    let mut with_new_name = Vec::new();
    for link in links
        .iter_mut()
        .filter(|link| added_size(link).is_some_and(is_shared))
    {
        let Some(hash) = versions.hash(&link.path, &link.after, contents)? else {
            continue;
        };
        link.renamed_from = by_name
            .get_mut(&(hash, link.path.name().into()))
            .and_then(Vec::pop);
        match link.renamed_from.clone() {
            Some(from) => _ = taken.insert(from),
            None => with_new_name.push((link, hash)),
        }
    }
    for (link, hash) in with_new_name {
        let mut candidates = std::iter::from_fn(|| by_content.get_mut(&hash)?.pop());
        link.renamed_from = candidates.find(|from| !taken.contains(from) && *from != link.path);
    }
    Ok(())
}

/// Whether the last thing that happened at `path` is that its file was moved elsewhere.
pub(crate) fn was_renamed(history: &History, path: &AbsPath) -> Result<bool> {
    let renames = history.index.renames_from(path)?;
    let Some(moved) = renames.iter().map(|link| link.seen).max() else {
        return Ok(false);
    };
    let links = history.index.links_at(path)?;
    Ok(links.iter().all(|(_, link)| {
        link.seen <= moved || link.before.held == Held::Absent && link.after.held.is_on_disk()
    }))
}
