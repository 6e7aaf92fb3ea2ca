//! `.backups` folders, written by opencode-local-backup: one folder of plain copies before each edit.

mod folder;
mod manifest;
mod name;
mod plugin;
mod prune;

use std::io;

use rayon::prelude::*;

use super::plain::Copies;
use super::{Expiry, Known, Lifetime, Places, Pruner, Reader, Source, Update};
use crate::context::Context;
use crate::disk::{self, Kind, Tree};
use crate::error::Error;
use crate::model::{Problem, RelPath, Store};
use crate::settings::{Moves, Settings};

const KIND: &str = "dot-backups";
const FOLDER: &str = ".backups";

pub(super) struct DotBackups;

impl Source for DotBackups {
    fn kind(&self) -> &'static str {
        KIND
    }

    fn title(&self) -> &'static str {
        "OpenCode backup"
    }

    fn folder_name(&self) -> Option<&'static str> {
        Some(FOLDER)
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
