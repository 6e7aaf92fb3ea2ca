//! From a change's links to the files that people see, and to a title.

use std::collections::{BTreeMap, HashSet};

use crate::index::{Held, Link};
use crate::model::{AbsPath, ChangedFile, FileChange, FileCounts, count_of};

/// Joins the links of one file that follow one another with nothing between, and drops those that then change nothing.
pub(super) fn joined(mut links: Vec<Link>) -> Vec<Link> {
    links.sort_by(|a, b| (&a.path, a.seen).cmp(&(&b.path, b.seen)));
    // Two steps that share a file have one and the same link.
    links.dedup_by(|a, b| a.path == b.path && a.seen == b.seen);
    let moved =
        HashSet::<AbsPath>::from_iter(links.iter().filter_map(|link| link.renamed_from.clone()));
    let continues = |a: &Link, b: &Link| {
        a.path == b.path
            && a.seen == b.follows
            && a.is_ticked == b.is_ticked
            && a.renamed_from.is_none()
            && b.renamed_from.is_none()
            && !moved.contains(&a.path)
    };
    let chains = links.chunk_by(continues).filter_map(|chain| {
        let (first, last) = chain.first().zip(chain.last())?;
        let is_back = first.before.held == last.after.held
            && (first.before.held == Held::Absent || first.before.held.hash().is_some());
        (chain.len() == 1 || !is_back).then(|| Link {
            after: last.after.clone(),
            seen: last.seen,
            ownership: chain
                .iter()
                .map(|link| link.ownership)
                .max()
                .unwrap_or(first.ownership),
            is_named: chain.iter().any(|link| link.is_named),
            ..first.clone()
        })
    });
    chains.collect()
}

/// What became of each file in the end, in the order of their paths.
pub(super) fn net_files(links: &[Link]) -> Vec<ChangedFile> {
    let mut in_order = Vec::from_iter(links);
    in_order.sort_by_key(|link| link.seen);
    let mut chains = BTreeMap::<&AbsPath, Vec<&Link>>::new();
    // For each path, where its file was before the change moved it there.
    let mut origins = BTreeMap::<&AbsPath, &AbsPath>::new();
    for link in in_order {
        chains.entry(&link.path).or_default().push(link);
        if let Some(from) = &link.renamed_from {
            let origin = origins.remove(from).unwrap_or(from);
            origins.insert(&link.path, origin);
        }
    }
    let existence = |chain: &[&Link]| {
        let ends = [&chain[0].before, &chain[chain.len() - 1].after];
        ends.map(|version| version.held != Held::Absent)
    };
    let is = |path: &AbsPath, wanted| {
        chains
            .get(path)
            .is_some_and(|chain| existence(chain) == wanted)
    };
    origins.retain(|path, origin| is(path, [false, true]) && is(origin, [true, false]));
    let moved = HashSet::<&AbsPath>::from_iter(origins.values().copied());
    let files = chains.iter().filter_map(|(path, chain)| {
        let from = origins.get(path).copied().cloned();
        let change = match existence(chain) {
            [false, false] => return None,
            [true, false] if moved.contains(path) => return None,
            [true, false] => FileChange::Deleted,
            [false, true] if from.is_some() => FileChange::Renamed,
            [false, true] => FileChange::Added,
            [true, true] => FileChange::Modified,
        };
        Some(ChangedFile {
            path: (*path).clone(),
            change,
            from,
            ownership: chain.iter().map(|link| link.ownership).min()?,
        })
    });
    files.collect()
}

/// "Edited cart.ts", "Deleted 34 files", "Edited 2 files, created 1 file".
pub(super) fn describe(project: &AbsPath, files: &[ChangedFile]) -> String {
    if let [only] = files {
        let name = only.path.name();
        return match (only.change, &only.from) {
            (_, Some(from)) if from.is_beside(&only.path) => {
                format!("Renamed {} to {name}", from.name())
            }
            (_, Some(from)) => {
                format!("Moved {} to {}", from.name(), only.path.shown_from(project))
            }
            (FileChange::Added, _) => format!("Created {name}"),
            (FileChange::Deleted, _) => format!("Deleted {name}"),
            (FileChange::Modified | FileChange::Renamed, _) => format!("Edited {name}"),
        };
    }
    let counts = FileCounts::of(files);
    let parts = [
        ("deleted", counts.deleted),
        ("edited", counts.modified),
        ("created", counts.added),
        ("moved", counts.renamed),
    ];
    let parts = parts.iter().filter(|(_, count)| *count > 0);
    let parts = parts.map(|(verb, count)| format!("{verb} {}", count_of(*count, "file")));
    let mut text = Vec::from_iter(parts).join(", ");
    match text.get_mut(..1) {
        Some(first) => first.make_ascii_uppercase(),
        None => text = "Changed nothing".into(),
    }
    text
}
