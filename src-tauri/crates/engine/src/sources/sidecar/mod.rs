//! Backups that lie beside their files, such as `cart.js.backup.1798189062149`. A project's are one store, and those
//! with one suffix are one snapshot.

mod name;
mod prune;

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use super::plain::{
    Copies, Fields, {self},
};
use super::{Colour, StoreInfo};
use super::{Known, Lifetime, Listing, Pruner, Reader, Record, Source, Update, Watched};
use crate::config::Context;
use crate::disk::{
    Kind, Stat, Tree, {self},
};
use crate::model::{AbsPath, Digest, Entry, Problem, ProblemKind, RelPath, Snapshot, Store, count_of};
use crate::text::first_line;
use name::{Cause, METADATA, Name, OLD_FOLDER};

const KIND: &str = "sidecar";
/// Stands as the store's path, since it has no folder of its own.
const PATTERN: &str = "*.backup.*";

pub(super) struct Sidecar;

struct Backup {
    path: RelPath,
    stat: Stat,
    metadata: Option<(RelPath, Stat)>,
}

type BySuffix = BTreeMap<String, Vec<Backup>>;

impl Backup {
    fn name(&self) -> Option<Name<'_>> {
        name::parse(self.path.name(), true)
    }

    /// By its name, which a move leaves true, and not by what its metadata says.
    fn original(&self) -> Option<RelPath> {
        let (name, folder) = (self.name()?, self.path.parent());
        let folder = if name.is_in_old_folder { folder?.parent() } else { folder };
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

/// The closest project. With no marker, the outermost of an unbroken line of folders that all hold backups.
fn project_of(folder: &AbsPath, context: &Context) -> AbsPath {
    let mut way = vec![folder.clone()];
    while let Some(outer) =
        way.last().filter(|last| !disk::is_unsearched(last.name().as_ref())).and_then(AbsPath::parent)
    {
        way.push(outer);
    }
    way.retain(|folder| !disk::is_home_or_above(folder, &context.home));
    let marked = way.iter().find(|folder| disk::is_project(folder));
    marked.or_else(|| way.iter().skip(1).take_while(|outer| holds_sidecars(outer)).last()).unwrap_or(folder).clone()
}

/// The backups of one project, and the folders that could not be listed.
fn find(project: &AbsPath, context: &Context) -> io::Result<(BySuffix, Vec<Problem>)> {
    let (tree, mut found) = (Tree::open(project)?, BTreeMap::<_, Vec<_>>::new());
    if project_of(project, context) != *project {
        return Ok(Default::default());
    }
    let (is_home_or_above, is_marked) = (disk::is_home_or_above(project, &context.home), disk::is_project(project));
    let stat = |path: &RelPath| tree.stat(path).ok().flatten().filter(|stat| stat.kind == Kind::File);
    let unlisted = tree.walk(None, |path, kind| {
        if kind == Kind::Folder {
            let folder = project.join(path);
            let is_others = is_home_or_above
                || disk::is_unsearched(&path.os_name())
                || super::store_named(&folder.to_path()).is_some()
                || disk::is_project(&folder);
            return path.name() == OLD_FOLDER || (!is_others && (is_marked || holds_sidecars(&folder)));
        }
        let is_in_old_folder =
            path.name().ends_with(".bak") && path.parent().is_some_and(|folder| folder.name() == OLD_FOLDER);
        if let Some((name, stat_of_copy)) =
            name::parse(path.name(), is_in_old_folder).and_then(|name| Some((name, stat(path)?)))
        {
            let beside = Some(path.with_suffix(METADATA)).filter(|_| name.cause == Cause::Request);
            let metadata = beside.and_then(|beside| Some((beside.clone(), stat(&beside)?)));
            found.entry(name.suffix.to_owned()).or_default().push(Backup {
                path: path.clone(),
                stat: stat_of_copy,
                metadata,
            });
        }
        false
    });
    found.values_mut().for_each(|backups| backups.sort_by(|a, b| a.path.cmp(&b.path)));
    Ok((found, unlisted.iter().map(|(folder, error)| Problem::unreadable(folder, error)).collect()))
}

fn stamp_of(project: &AbsPath, backups: &[Backup]) -> String {
    let mut stamp = Digest::new(KIND, project.as_str());
    backups.iter().for_each(|Backup { path, stat, metadata }| _ = stamp.add(format!("{path} {stat:?} {metadata:?}")));
    stamp.finish()
}

/// `folder` is the store's, which may lie inside the project.
fn record(project: &AbsPath, folder: &AbsPath, backups: &[Backup]) -> Option<Record> {
    let Name { suffix, time, cause, .. } = backups.first()?.name()?;
    let (mut id, mut entries, mut problems) = (Digest::new(KIND, suffix), Vec::new(), Vec::new());
    let (mut label, mut tags) = (None, Vec::new());
    for backup in backups {
        id.add(backup.path.name()).add(backup.stat.size.to_le_bytes());
        // The tool copies text, and keeps no mode.
        entries.push(Entry::new(folder.join(&backup.original()?), plain::held(&backup.path, &backup.stat, None)));
        let Some(file) = backup.metadata.as_ref().map(|(path, _)| folder.join(path)) else { continue };
        match plain::read_json(&file.to_path()) {
            Ok(about) => {
                label = label.or_else(|| first_line(about.field("description").as_str()?));
                tags.extend(
                    about.field("tags").as_array().into_iter().flatten().filter_map(|tag| first_line(tag.as_str()?)),
                );
            }
            Err(why) => problems.push(Problem::new(
                ProblemKind::Damaged,
                &file,
                format!("This cannot be read: {why}. The backup is listed without its description."),
            )),
        }
    }
    let subject = if let [only] = &entries[..] { only.path.name().into() } else { count_of(entries.len(), "file") };
    let (title, tool) = match cause {
        Cause::Write => (format!("Before a write to {subject}"), "write"),
        Cause::Request => (format!("Backup of {subject}"), "manual"),
        Cause::Restore => (format!("Before another tool restored {subject}"), "restore"),
    };
    let snapshot = Snapshot {
        title: label.clone().unwrap_or(title),
        label,
        tool: Some(tool.into()),
        before_edit: cause != Cause::Request,
        files: entries.len(),
        tags,
        ..Snapshot::new(id.finish(), KIND, suffix.into(), project.clone(), time)
    };
    let bytes =
        backups.iter().map(|backup| backup.stat.size + backup.metadata.as_ref().map_or(0, |(_, stat)| stat.size)).sum();
    Some(Record { bytes, problems, ..Record::new(snapshot, stamp_of(project, backups), Listing::Whole(entries)) })
}

impl Source for Sidecar {
    fn info(&self) -> StoreInfo {
        StoreInfo {
            kind: KIND,
            title: "Sidecar",
            description: "Backups that a tool left beside the files that it wrote.",
            colour: Colour { light: "#bd3b82", dark: "#f288bf" },
            agent_titles: &[],
        }
    }

    fn is_scattered_file(&self, path: &Path) -> bool {
        name::is_sidecar(path)
    }

    fn store_of_scattered(&self, file: &AbsPath, context: &Context) -> Option<Store> {
        let folder = file.ancestors().skip(1).find(|folder| folder.name() != OLD_FOLDER)?;
        let project = project_of(&folder, context);
        Some(Store { kind: KIND, path: project.child(PATTERN), project: Some(project), trusted: false })
    }

    fn folder(&self, store: &Store) -> AbsPath {
        store.project.clone().unwrap_or_else(|| store.path.clone())
    }

    /// A project is watched as a whole, and a backup's name then tells its store. Other folders are not.
    fn watched(&self, store: &Store, context: &Context) -> Vec<Watched> {
        let project = self.folder(store);
        let found =
            if disk::is_project(&project) { BTreeMap::new() } else { find(&project, context).unwrap_or_default().0 };
        found.values().flatten().filter_map(|backup| project.join(&backup.path).parent()).map(Watched::alone).collect()
    }

    fn cursor(&self, _: &Store, _: &Context) -> Option<String> {
        None
    }

    fn read(&self, store: &Store, known: &Known<'_>, context: &Context) -> Result<Update, Problem> {
        let folder = self.folder(store);
        let (found, problems) = find(&folder, context).map_err(|error| Problem::unreadable(&folder, &error))?;
        let named = if disk::is_project(&folder) { Vec::new() } else { known.memory.named_projects() };
        let project =
            named.iter().rfind(|named| named.contains(&folder) && !disk::is_home_or_above(named, &context.home));
        let project = project.unwrap_or(&folder);
        let mut update = Update { is_gone: found.is_empty(), problems, ..Update::default() };
        for (suffix, backups) in found {
            // There is no lock or rename, so a fresh one may be partial and its metadata may come later.
            update.unsettled |= backups.iter().any(|backup| disk::is_racy(backup.stat.modified));
            match known.stamp(&suffix) == Some(&stamp_of(project, &backups)) {
                true => update.unchanged.push(suffix),
                false => update.records.extend(record(project, &folder, &backups)),
            }
        }
        Ok(update)
    }

    fn open(&self, store: &Store, _: &Context) -> io::Result<Box<dyn Reader>> {
        Copies::beneath(&self.folder(store), "its backup file has been deleted")
    }

    fn sign_of_damage(&self) -> Option<(&'static [u8], &'static str)> {
        let warning = "its backup has replacement characters in it; the tool spoils any byte that is not UTF-8, so this may not be the original";
        Some(("\u{fffd}".as_bytes(), warning))
    }

    fn lifetime(&self, _: &Store, _: &Context) -> Lifetime {
        Lifetime::endless("They stay until someone prunes them, or cleans the project.")
    }

    fn pruner(&self) -> Option<&dyn Pruner> {
        Some(self)
    }
}
