//! Finds the backups that lie among a project's files.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use super::name::{self, Cause, METADATA, Name, OLD_FOLDER};
use crate::config::Context;
use crate::disk::{self, Kind, Stat, Tree};
use crate::model::{AbsPath, Problem, RelPath, Store};

/// The folder that a store's backups lie beneath.
pub(super) fn folder_of(store: &Store) -> AbsPath {
    store.project.clone().unwrap_or_else(|| store.path.clone())
}

pub(crate) struct SidecarFile {
    pub path: RelPath,
    pub stat: Stat,
    pub metadata: Option<(RelPath, Stat)>,
}

/// Whether a folder has the name of another kind of store. The files in such a folder are that store's.
pub(super) type IsOtherStore = fn(&Path) -> bool;

type BySuffix = BTreeMap<String, Vec<SidecarFile>>;

impl SidecarFile {
    pub(super) fn name(&self) -> Option<Name<'_>> {
        name::parse(self.path.name(), true)
    }

    /// The file that this is a backup of. It is told by the name, which a move leaves true, and not by the metadata.
    pub(super) fn original(&self) -> Option<RelPath> {
        let name = self.name()?;
        let folder = self.path.parent();
        let folder = if name.is_in_old_folder {
            folder?.parent()
        } else {
            folder
        };
        let file = RelPath::from_stored(name.original)?;
        Some(folder.map_or_else(|| file.clone(), |folder| folder.join(&file)))
    }
}

fn holds_sidecars(folder: &AbsPath) -> bool {
    let holds = |folder: &AbsPath| {
        std::fs::read_dir(folder.to_path())
            .is_ok_and(|names| names.flatten().any(|entry| name::is_sidecar(&entry.path())))
    };
    holds(folder) || holds(&folder.child(OLD_FOLDER))
}

/// The folder of a backup's store: the closest project or, with no marker, the outermost of an unbroken line of folders that all hold backups.
pub(super) fn project_of(folder: &AbsPath, context: &Context) -> AbsPath {
    let mut way = vec![folder.clone()];
    while let Some(outer) = way
        .last()
        .filter(|last| !disk::is_unsearched(last.name().as_ref()))
        .and_then(AbsPath::parent)
    {
        way.push(outer);
    }
    way.retain(|folder| !disk::is_home_or_above(folder, &context.home));
    let marked = way.iter().find(|folder| disk::is_project(folder));
    marked
        .or_else(|| {
            way.iter()
                .skip(1)
                .take_while(|outer| holds_sidecars(outer))
                .last()
        })
        .unwrap_or(folder)
        .clone()
}

/// The backups of one project, and the folders that could not be listed.
pub(super) fn find(
    project: &AbsPath,
    is_other_store: IsOtherStore,
    context: &Context,
) -> io::Result<(BySuffix, Vec<Problem>)> {
    let (tree, mut found) = (Tree::open(project)?, BTreeMap::<_, Vec<_>>::new());
    if project_of(project, context) != *project {
        return Ok(Default::default());
    }
    let is_home_or_above = disk::is_home_or_above(project, &context.home);
    let is_marked = disk::is_project(project);
    let stat = |path: &RelPath| {
        tree.stat(path)
            .ok()
            .flatten()
            .filter(|stat| stat.kind == Kind::File)
    };
    let unlisted = tree.walk(None, |path, kind| {
        if kind == Kind::Folder {
            let folder = project.join(path);
            let is_others = is_home_or_above
                || disk::is_unsearched(&path.os_name())
                || is_other_store(&folder.to_path())
                || disk::is_project(&folder);
            return path.name() == OLD_FOLDER
                || (!is_others && (is_marked || holds_sidecars(&folder)));
        }
        let is_in_old_folder = path.name().ends_with(".bak")
            && path
                .parent()
                .is_some_and(|folder| folder.name() == OLD_FOLDER);
        if let Some((name, stat_of_copy)) =
            name::parse(path.name(), is_in_old_folder).and_then(|name| Some((name, stat(path)?)))
        {
            let beside = Some(path.with_suffix(METADATA)).filter(|_| name.cause == Cause::Request);
            let metadata = beside.and_then(|beside| Some((beside.clone(), stat(&beside)?)));
            found
                .entry(name.suffix.to_owned())
                .or_default()
                .push(SidecarFile {
                    path: path.clone(),
                    stat: stat_of_copy,
                    metadata,
                });
        }
        false
    });
    found
        .values_mut()
        .for_each(|backups| backups.sort_by(|a, b| a.path.cmp(&b.path)));
    Ok((
        found,
        unlisted
            .iter()
            .map(|(folder, error)| Problem::unreadable(folder, error))
            .collect(),
    ))
}
