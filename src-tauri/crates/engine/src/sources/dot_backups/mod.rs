//! `.backups` folders, written by opencode-local-backup: one folder of plain copies before each edit.

mod folder;
mod manifest;
mod name;
mod plugin;
mod prune;

use std::ffi::OsStr;
use std::io;
use std::path::Path;
use std::sync::Arc;

use jiff::tz::TimeZone;

use super::kit::Copies;
use super::{
    Colour, ExpirySetting, Input, Inventory, Lifetime, OpenStore, Output, Parser, Places, Pruner,
    Source, Stamp, StoreInfo,
};
use crate::config::{Context, Settings};
use crate::disk::{Kind, Tree};
use crate::model::{AbsPath, Problem, RelPath, Store};
use name::{FOLDER, KIND};

pub(super) struct DotBackups;

/// The text after the time, if the folder has a name such as the plugin gives.
fn slug_of(folder: &Path) -> Option<&str> {
    name::parse(folder.file_name()?.to_str()?, &TimeZone::UTC).map(|(_, slug)| slug)
}

fn has_manifest(folder: &Path) -> bool {
    folder.join(manifest::FILE_NAME).exists()
}

fn looks_like_snapshot(folder: &Path) -> bool {
    folder.is_dir()
        && (slug_of(folder).is_some_and(|slug| !slug.is_empty()) || has_manifest(folder))
}

impl Source for DotBackups {
    fn info(&self) -> StoreInfo {
        StoreInfo {
            kind: KIND,
            title: "OpenCode backup",
            description: "A plain copy of each file from just before OpenCode edited it.",
            colour: Colour {
                light: "#2174c9",
                dark: "#5aa7f2",
            },
            agent_titles: &[],
        }
    }

    fn folder_name(&self) -> Option<&'static str> {
        Some(FOLDER)
    }

    /// An empty folder is most likely the plugin's, about to be filled.
    fn has_shape(&self, folder: &AbsPath) -> bool {
        let Ok(children) = folder.to_path().read_dir() else {
            return true;
        };
        let mut children = children.flatten().peekable();
        children.peek().is_none() || children.any(|child| looks_like_snapshot(&child.path()))
    }

    /// Only what is certainly a snapshot belongs to the store. A person may keep files of their own beside those, or in place of them.
    fn owns(&self, path: &Path, last: &OsStr) -> bool {
        // This is asked of every file of a walk, and few lie in a folder whose name starts with a dot.
        let bytes = path.as_os_str().as_encoded_bytes();
        if !memchr::memchr_iter(b'.', bytes)
            .any(|dot| dot == 0 || std::path::is_separator(bytes[dot - 1].into()))
        {
            return false;
        }
        let is_in_store = |path: &Path| {
            let folder = path
                .parent()
                .and_then(Path::file_name)
                .and_then(OsStr::to_str);
            folder.is_some_and(|name| {
                name.trim_end_matches(['.', ' '])
                    .eq_ignore_ascii_case(FOLDER)
            })
        };
        if last == manifest::FILE_NAME {
            return path.parent().is_some_and(is_in_store);
        }
        is_in_store(path)
            && (slug_of(path).is_some_and(|slug| slug.starts_with("auto-")) || has_manifest(path))
    }

    fn add_places(&self, context: &Context, settings: &Settings, places: &mut Places) {
        plugin::add_places(context, settings, places);
    }

    fn open(&self, store: &Store, _: &Context) -> io::Result<Box<dyn OpenStore>> {
        Copies::beneath(&store.path, folder::MISSING_COPY)
    }

    fn lifetime(&self, _: &Store, context: &Context) -> Lifetime {
        Lifetime::of(plugin::expiry(context).days, "The plugin")
    }

    fn pruner(&self) -> Option<&dyn Pruner> {
        Some(&prune::FolderPruner)
    }

    fn expiry_setting(&self) -> Option<&dyn ExpirySetting> {
        Some(&plugin::RetentionDays)
    }
}

/// Each snapshot folder is a part.
impl Parser for DotBackups {
    type Part = (Arc<Tree>, RelPath);

    const RECHECKS_CHEAPLY: bool = true;

    fn store_stamp(&self, store: &Store) -> Option<Stamp> {
        Some(Stamp::of_files([store.path.clone()]))
    }

    fn list(&self, &Input { store, .. }: &Input<'_>) -> Result<Inventory<Self::Part>, Problem> {
        let unreadable = |error| Problem::unreadable(&store.path, &error);
        let tree = Arc::new(Tree::open(&store.path).map_err(unreadable)?);
        if !store.trusted && !self.has_shape(&store.path) {
            return Ok(Inventory {
                is_gone: true,
                ..Inventory::default()
            });
        }
        let mut inventory = Inventory::default();
        for (name, kind) in tree.children(None).map_err(unreadable)? {
            if kind == Kind::Folder {
                // The plugin never changes a folder that it has finished. `parse` says which are not finished.
                inventory.add(name.to_string(), Stamp::Constant, (tree.clone(), name));
            }
        }
        Ok(inventory)
    }

    fn parse(
        &self,
        input: &Input<'_>,
        (tree, name): Self::Part,
        output: &mut Output<'_>,
    ) -> Result<(), Problem> {
        let found = folder::read(input.store, &tree, &name, &input.placer, input.context);
        output.is_unsettled = found.is_unsettled;
        output.is_provisional = found.is_doubtful;
        match found.record {
            Ok(record) => output.add(record),
            Err(problems) => output.problems = problems,
        }
        Ok(())
    }
}
