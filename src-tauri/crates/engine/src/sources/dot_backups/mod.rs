//! `.backups` folders, written by opencode-local-backup: one folder of plain copies before each edit.

mod folder;
mod manifest;
mod name;
mod plugin;
mod prune;

use std::ffi::OsStr;
use std::io;
use std::path::Path;

use jiff::tz::TimeZone;
use rayon::prelude::*;

use super::plain::Copies;
use super::{Colour, StoreInfo};
use super::{Expiry, Known, Lifetime, Places, Pruner, Reader, Source, Update};
use crate::config::{Context, Moves, Settings};
use crate::disk::{
    Kind, Tree, {self},
};
use crate::error::Error;
use crate::model::{AbsPath, Problem, RelPath, Store};

const KIND: &str = "dot-backups";
const FOLDER: &str = ".backups";

pub(super) struct DotBackups;

/// What follows the time in a name such as the plugin gives.
fn slug_of(folder: &Path) -> Option<&str> {
    name::parse(folder.file_name()?.to_str()?, &TimeZone::UTC).map(|(_, slug)| slug)
}

fn has_manifest(folder: &Path) -> bool {
    folder.join(manifest::FILE_NAME).exists()
}

fn looks_like_snapshot(folder: &Path) -> bool {
    folder.is_dir() && (slug_of(folder).is_some_and(|slug| !slug.is_empty()) || has_manifest(folder))
}

impl Source for DotBackups {
    fn info(&self) -> StoreInfo {
        StoreInfo {
            kind: KIND,
            title: "OpenCode backup",
            description: "A plain copy of each file from just before OpenCode edited it.",
            colour: Colour { light: "#2174c9", dark: "#5aa7f2" },
            agent_titles: &[],
        }
    }

    fn folder_name(&self) -> Option<&'static str> {
        Some(FOLDER)
    }

    /// An empty one is most likely the plugin's, about to be filled.
    fn has_shape(&self, folder: &AbsPath) -> bool {
        let Ok(children) = folder.to_path().read_dir() else { return true };
        let mut children = children.flatten().peekable();
        children.peek().is_none() || children.any(|child| looks_like_snapshot(&child.path()))
    }

    /// Only what is certainly a snapshot. A person may keep files of their own beside those, or in place of them.
    fn owns(&self, path: &Path) -> bool {
        let is_in_store = |path: &Path| {
            let folder = path.parent().and_then(Path::file_name).and_then(OsStr::to_str);
            folder.is_some_and(|name| name.trim_end_matches(['.', ' ']).eq_ignore_ascii_case(FOLDER))
        };
        if path.file_name().is_some_and(|name| name == manifest::FILE_NAME) {
            return path.parent().is_some_and(is_in_store);
        }
        is_in_store(path) && (slug_of(path).is_some_and(|slug| slug.starts_with("auto-")) || has_manifest(path))
    }

    fn add_places(&self, context: &Context, settings: &Settings, places: &mut Places) {
        plugin::add_places(context, settings, places);
    }

    fn rechecks_cheaply(&self) -> bool {
        true
    }

    fn cursor(&self, store: &Store, _: &Context) -> Option<String> {
        let metadata = store.path.to_path().metadata().ok()?;
        let modified = metadata.modified().ok().filter(|time| !disk::is_racy(*time))?;
        Some(format!("{modified:?}:{:?}", metadata.permissions()))
    }

    fn read(&self, store: &Store, known: &Known<'_>, context: &Context) -> Result<Update, Problem> {
        let unreadable = |error| Problem::unreadable(&store.path, &error);
        let tree = Tree::open(&store.path).map_err(unreadable)?;
        if !store.trusted && !self.has_shape(&store.path) {
            return Ok(Update { is_gone: true, ..Update::default() });
        }
        let folders = tree.children(None).map_err(unreadable)?.into_iter();
        let (unchanged, to_read): (Vec<RelPath>, Vec<RelPath>) =
            folders.filter(|(_, kind)| *kind == Kind::Folder).map(|(name, _)| name).partition(|name| {
                known.stamp(name.as_str()).is_some_and(folder::is_final) && !known.must_recheck(name.as_str())
            });

        let mut update = Update { unchanged: unchanged.iter().map(RelPath::to_string).collect(), ..Update::default() };
        let moves = if store.trusted { Moves::load(context) } else { Moves::default() };
        let readings: Vec<folder::Reading> =
            to_read.par_iter().map(|name| folder::read(store, &tree, name, &moves, context)).collect();
        for reading in readings {
            update.unsettled |= reading.unsettled;
            match reading.record {
                Ok(record) => update.add_unless_known(record, known),
                Err(problems) => update.problems.extend(problems),
            }
        }
        Ok(update)
    }

    fn open(&self, store: &Store, _: &Context) -> io::Result<Box<dyn Reader>> {
        Copies::beneath(&store.path, folder::MISSING_COPY)
    }

    fn lifetime(&self, _: &Store, context: &Context) -> Lifetime {
        Lifetime::of(plugin::expiry(context).days, "The plugin")
    }

    fn pruner(&self) -> Option<&dyn Pruner> {
        Some(self)
    }

    fn expiry(&self, context: &Context) -> Option<Expiry> {
        Some(plugin::expiry(context))
    }

    fn set_expiry(&self, context: &Context, days: u32) -> Option<Result<(), Error>> {
        Some(plugin::set_expiry(context, days))
    }
}
