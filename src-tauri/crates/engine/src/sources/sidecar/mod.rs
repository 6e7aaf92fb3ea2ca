//! Backups that lie beside their files, such as `cart.js.backup.1798189062149`. All the backups in a project are one
//! store, and those with the same suffix are one snapshot.

mod find;
mod name;
mod prune;

use std::io;
use std::path::Path;

use super::kit::{self, Copies, Fields};
use super::{
    Colour, Input, Inventory, Lifetime, OpenStore, Output, Parser, Pruner, Record, Scattered,
    Source, Stamp, StoreInfo, Watched,
};
use crate::config::Context;
use crate::disk;
use crate::model::{AbsPath, Digest, Entry, Problem, ProblemKind, Snapshot, Store, count_of};
use crate::text::first_line;
use find::{IsOtherStore, SidecarFile, find, folder_of, project_of};
use name::{Cause, Name, OLD_FOLDER};
use prune::SidecarPruner;

const KIND: &str = "sidecar";
/// This stands as the store's path, since the store has no folder of its own.
const PATTERN: &str = "*.backup.*";

pub(super) struct Sidecar {
    pruner: SidecarPruner,
    is_other_store: IsOtherStore,
}

impl Sidecar {
    pub const fn skipping(is_other_store: IsOtherStore) -> Self {
        Self {
            pruner: SidecarPruner { is_other_store },
            is_other_store,
        }
    }
}

fn stamp_of(project: &AbsPath, backups: &[SidecarFile]) -> String {
    let mut stamp = Digest::new(KIND, project.as_str());
    for SidecarFile {
        path,
        stat,
        metadata,
    } in backups
    {
        stamp.add(format!("{path} {stat:?} {metadata:?}"));
    }
    stamp.finish()
}

/// `folder` is the store's, which may lie inside the project.
fn record(project: &AbsPath, folder: &AbsPath, backups: &[SidecarFile]) -> Option<Record> {
    let Name {
        suffix,
        time,
        cause,
        ..
    } = backups.first()?.name()?;
    let mut id = Digest::new(KIND, suffix);
    let mut entries = Vec::new();
    let mut problems = Vec::new();
    let mut label = None;
    let mut tags = Vec::new();
    for backup in backups {
        id.add(backup.path.name())
            .add(backup.stat.size.to_le_bytes());
        // The tool copies text, and keeps no mode.
        entries.push(Entry::new(
            folder.join(&backup.original()?),
            kit::present(&backup.path, &backup.stat, None),
        ));
        let Some(file) = backup.metadata.as_ref().map(|(path, _)| folder.join(path)) else {
            continue;
        };
        match kit::read_json(&file.to_path()) {
            Ok(about) => {
                label = label.or_else(|| first_line(about.field("description").as_str()?));
                tags.extend(
                    about
                        .field("tags")
                        .as_array()
                        .into_iter()
                        .flatten()
                        .filter_map(|tag| first_line(tag.as_str()?)),
                );
            }
            Err(why) => problems.push(Problem::new(
                ProblemKind::Damaged,
                &file,
                format!(
                    "This cannot be read: {why}. The backup is listed without its description."
                ),
            )),
        }
    }
    let subject = if let [only] = &entries[..] {
        only.path.name().into()
    } else {
        count_of(entries.len(), "file")
    };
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
        tags,
        ..Snapshot::new(id.finish(), KIND, suffix.into(), project.clone(), time)
    };
    let bytes = backups
        .iter()
        .map(|backup| backup.stat.size + backup.metadata.as_ref().map_or(0, |(_, stat)| stat.size))
        .sum();
    Some(Record {
        bytes,
        problems,
        stamp: stamp_of(project, backups),
        ..Record::with_entries(snapshot, entries)
    })
}

impl Source for Sidecar {
    fn info(&self) -> StoreInfo {
        StoreInfo {
            kind: KIND,
            title: "Sidecar",
            description: "Backups that a tool left beside the files that it wrote.",
            colour: Colour {
                light: "#bd3b82",
                dark: "#f288bf",
            },
            agent_titles: &[],
        }
    }

    fn scattered(&self) -> Option<&dyn Scattered> {
        Some(self)
    }

    fn folder(&self, store: &Store) -> AbsPath {
        folder_of(store)
    }

    /// A project is watched as a whole, and a backup's name then tells its store. Other folders are not.
    fn watched(&self, store: &Store, context: &Context) -> Vec<Watched> {
        let project = self.folder(store);
        if disk::is_project(&project) {
            return Vec::new();
        }
        let (found, _) = find(&project, self.is_other_store, context).unwrap_or_default();
        found
            .values()
            .flatten()
            .filter_map(|backup| project.join(&backup.path).parent())
            .map(Watched::alone)
            .collect()
    }

    fn open(&self, store: &Store, _: &Context) -> io::Result<Box<dyn OpenStore>> {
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
        Some(&self.pruner)
    }
}

impl Scattered for Sidecar {
    fn is_store_file(&self, path: &Path) -> bool {
        name::is_sidecar(path)
    }

    fn store_of(&self, file: &AbsPath, context: &Context) -> Option<Store> {
        let folder = file
            .ancestors()
            .skip(1)
            .find(|folder| folder.name() != OLD_FOLDER)?;
        let project = project_of(&folder, context);
        Some(Store {
            kind: KIND,
            path: project.child(PATTERN),
            project: Some(project),
            trusted: false,
        })
    }
}

/// The backups with one suffix are a part.
impl Parser for Sidecar {
    /// The project, and the backups.
    type Part = (AbsPath, Vec<SidecarFile>);

    fn list(&self, input: &Input<'_>) -> Result<Inventory<Self::Part>, Problem> {
        let folder = folder_of(input.store);
        let found = find(&folder, self.is_other_store, input.context);
        let (found, problems) = found.map_err(|error| Problem::unreadable(&folder, &error))?;
        let project = input.placer.project_around(&folder);
        let mut inventory = Inventory {
            is_gone: found.is_empty(),
            problems,
            ..Inventory::default()
        };
        for (suffix, backups) in found {
            // The tool neither locks nor renames, so a fresh backup may be partial and its metadata may come later.
            let is_fresh = backups
                .iter()
                .any(|backup| disk::is_racy(backup.stat.modified));
            let stamp = if is_fresh {
                Stamp::Busy
            } else {
                Stamp::Text(stamp_of(&project, &backups))
            };
            inventory.add(suffix, stamp, (project.clone(), backups));
        }
        Ok(inventory)
    }

    fn parse(
        &self,
        input: &Input<'_>,
        (project, backups): Self::Part,
        output: &mut Output<'_>,
    ) -> Result<(), Problem> {
        if let Some(record) = record(&project, &folder_of(input.store), &backups) {
            output.add(record);
        }
        Ok(())
    }
}
