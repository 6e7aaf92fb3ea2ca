//! `.backups` folders, written by opencode-local-backup: one folder of plain copies before each edit.

mod folder;
mod manifest;
mod name;
mod plugin;
mod prune;

use std::fs::File;
use std::io::{self, Write};

use rayon::prelude::*;

use super::{Expiry, Known, Places, Pruner, Reader, Source, Update};
use crate::context::Context;
use crate::disk::{self, Kind, Tree};
use crate::error::Error;
use crate::model::{Problem, RelPath, Store, Stored};
use crate::settings::Settings;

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

    fn cursor(&self, store: &Store) -> Option<String> {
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
        let readings: Vec<folder::Reading> =
            to_read.par_iter().map(|name| folder::read(store, &tree, name, context)).collect();
        for reading in readings {
            update.unsettled |= reading.unsettled;
            match reading.record {
                Ok(record) if known.stamp(&record.snapshot.native_id) == Some(&record.stamp) => {
                    update.unchanged.push(record.snapshot.native_id);
                }
                Ok(record) => update.records.push(record),
                Err(problems) => update.problems.extend(problems),
            }
        }
        Ok(update)
    }

    fn open(&self, store: &Store) -> io::Result<Box<dyn Reader>> {
        Ok(Box::new(Copies(Tree::open(&store.path)?)))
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

struct Copies(Tree);

impl Copies {
    fn open(&self, stored: &Stored) -> io::Result<File> {
        let path = RelPath::from_stored(&stored.locator).ok_or(io::ErrorKind::InvalidFilename)?;
        self.0.open_file(&path).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => io::Error::other(folder::MISSING_COPY),
            _ => error,
        })
    }
}

fn expect_length(length: u64, stored: &Stored) -> io::Result<()> {
    if length == stored.size { Ok(()) } else { Err(io::Error::other(folder::wrong_length(length, stored.size))) }
}

impl Reader for Copies {
    fn probe(&mut self, stored: &Stored) -> io::Result<()> {
        expect_length(self.open(stored)?.metadata()?.len(), stored)
    }

    fn read(&mut self, stored: &Stored, out: &mut dyn Write) -> io::Result<()> {
        expect_length(io::copy(&mut self.open(stored)?, out)?, stored)
    }
}
