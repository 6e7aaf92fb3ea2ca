//! Reading the owners, extended attributes and other names of the files that a restore is about to replace.

use std::collections::HashMap;

use super::scan::Scan;
use crate::disk::{Kind, Stat, Tree};
use crate::history::{History, SaveFilter, WriteGuard};
use crate::model::{AbsPath, Attributes, RelPath, State, Step};

/// Every name of a hard link logs the same list, so a long one is cut short. Any one name is enough to link to.
const MOST_NAMES: usize = 16;

pub(crate) fn attributes_on_disk(
    history: &History,
    guard: &WriteGuard,
    tree: &Tree,
    project: &AbsPath,
    steps: &[Step],
) -> HashMap<RelPath, Attributes> {
    let mut found = HashMap::new();
    let mut hard_links = HashMap::<_, (u64, Vec<&RelPath>)>::new();
    for step in steps.iter().filter_map(Step::as_file) {
        if step.is_idle() || step.before == State::Absent {
            continue;
        }
        let Ok(Some(stat)) = tree.stat(&step.path) else {
            continue;
        };
        found.extend(
            tree.attributes(&step.path, stat.kind)
                .map(|attributes| (step.path.clone(), attributes)),
        );
        if let Some(identity) = identity_if_linked(&stat) {
            hard_links
                .entry(identity)
                .or_insert((stat.name_count, Vec::new()))
                .1
                .push(&step.path);
        }
    }

    // Nothing leads from a file to its other names, so the project is searched, and only if some are missing.
    let mut others = HashMap::<_, Vec<AbsPath>>::new();
    if hard_links
        .values()
        .any(|(count, paths)| *count > paths.len() as u64)
        && !history.context.is_home_or_above(project)
    {
        for (path, stat) in Scan::of_folder(history, project, SaveFilter::new(guard)).files {
            let is_replaced = path
                .relative_to(tree.path())
                .is_some_and(|path| found.contains_key(&path));
            if let Some(identity) = identity_if_linked(&stat).filter(|_| !is_replaced) {
                others.entry(identity).or_default().push(path);
            }
        }
    }
    for (identity, (_, paths)) in hard_links {
        let staying = others
            .remove(&identity)
            .unwrap_or_default()
            .into_iter()
            .take(MOST_NAMES / 2);
        let names = staying.chain(paths.iter().map(|path| tree.path().join(path)));
        let names = Vec::from_iter(names.take(MOST_NAMES).map(|name| name.shown_from(project)));
        for path in paths {
            if let Some(attributes) = found.get_mut(path) {
                attributes.names = names.clone();
            }
        }
    }
    found
}

fn identity_if_linked(stat: &Stat) -> Option<(u64, u64)> {
    stat.identity
        .filter(|_| stat.kind == Kind::File && stat.name_count > 1)
}
