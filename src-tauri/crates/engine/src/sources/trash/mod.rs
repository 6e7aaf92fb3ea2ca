//! The Trash of Linux, macOS and Windows. Items are copied out of it, and it is never changed.

mod ds_store;
mod items;

use std::io::{self, Write};

use super::kit::{self};
use super::{
    Colour, Input, Inventory, Lifetime, OpenStore, Output, Parser, Places, Record, Source, Stamp,
    StoreInfo, Watched,
};
use crate::config::{Context, Settings};
use crate::disk::{self, Kind, OnDisk, Stat, Tree};
use crate::git::is_dependency;
use crate::model::{
    AbsPath, Digest, Entry, EntryState, Fidelity, Method, Problem, ProblemKind, Provenance,
    RelPath, Snapshot, Store, Stored,
};
use items::Item;

const KIND: &str = "trash";
/// Far above any folder of a person's own files.
const MOST_FILES: usize = 100_000;

pub(super) struct Trash;

/// The folders in which another volume's Trash may lie: those above the user's own, and the usual places for mounting.
fn volumes(context: &Context, settings: &Settings) -> Vec<AbsPath> {
    let own = context
        .real_folders(&settings.roots)
        .into_iter()
        .chain([AbsPath::new(&context.home)]);
    let user = context.env_text("USER").into_iter();
    let mounts = user.flat_map(|user| {
        [
            format!("/media/{user}"),
            format!("/run/media/{user}"),
            "/Volumes".into(),
        ]
    });
    let mounted = mounts
        .filter_map(|folder| AbsPath::recorded(&folder))
        .flat_map(|folder| kit::children(&folder));
    let mut volumes = Vec::from_iter(own.flat_map(|folder| folder.ancestors()).chain(mounted));
    volumes.sort();
    volumes.dedup();
    volumes
}

impl Source for Trash {
    fn info(&self) -> StoreInfo {
        StoreInfo {
            kind: KIND,
            title: "Trash",
            description: "The files and folders in your Trash.",
            colour: Colour {
                light: "#78716c",
                dark: "#c4bdb8",
            },
            agent_titles: &[],
        }
    }

    fn add_places(&self, context: &Context, settings: &Settings, places: &mut Places) {
        let home = AbsPath::new(&context.home);
        let mut folders = vec![
            AbsPath::new(&context.xdg_data_dir()).child("Trash"),
            home.child(".Trash"),
            home.child("Library/Mobile Documents/.Trash"),
        ];
        for volume in volumes(context, settings) {
            match disk::user_id() {
                Some(user) => folders.extend(
                    [".Trash-", ".Trash/", ".Trashes/"]
                        .map(|start| volume.child(&format!("{start}{user}"))),
                ),
                // Windows lets each user list only their own.
                None => folders.extend(
                    kit::children(&volume.child("$Recycle.Bin"))
                        .into_iter()
                        .filter(|own| own.to_path().read_dir().is_ok()),
                ),
            }
        }
        let is_folder = |folder: &&AbsPath| {
            folder
                .to_path()
                .symlink_metadata()
                .is_ok_and(|found| found.is_dir())
        };
        places.stores.extend(
            folders
                .iter()
                .filter(is_folder)
                .map(|folder| kit::own_store(KIND, folder)),
        );
    }

    fn stores_at(&self, folder: &AbsPath) -> Vec<Store> {
        let is_trash = folder.ancestors().take(2).any(|part| {
            part.name().starts_with(".Trash") || ["Trash", "$Recycle.Bin"].contains(&part.name())
        });
        Vec::from_iter(is_trash.then(|| kit::own_store(KIND, folder)))
    }

    fn watched(&self, store: &Store, _: &Context) -> Vec<Watched> {
        let records = store.path.child("info");
        vec![Watched::alone(if records.to_path().is_dir() {
            records
        } else {
            store.path.clone()
        })]
    }

    fn open(&self, store: &Store, _: &Context) -> io::Result<Box<dyn OpenStore>> {
        Ok(Box::new(Items(Tree::open(&store.path)?)))
    }

    fn lifetime(&self, _: &Store, _: &Context) -> Lifetime {
        Lifetime::endless("It stays until the Trash is emptied.")
    }

    fn has_leftovers(&self) -> bool {
        true
    }
}

/// Each item is a part.
impl Parser for Trash {
    type Part = Item;

    fn store_stamp(&self, store: &Store) -> Option<Stamp> {
        let marks = ["info", "files", ".DS_Store"].map(|name| store.path.child(name));
        Some(Stamp::of_files(
            marks.into_iter().chain([store.path.clone()]),
        ))
    }

    fn list(&self, input: &Input<'_>) -> Result<Inventory<Item>, Problem> {
        let mut inventory = Inventory::default();
        for item in items::list(input.store, input.context)? {
            let stamp = Stamp::Text(format!("{} {:?}", item.time, item.origin));
            inventory.add(item.place.to_string(), stamp, item);
        }
        Ok(inventory)
    }

    fn parse(&self, input: &Input<'_>, item: Item, output: &mut Output<'_>) -> Result<(), Problem> {
        let top = input.store.path.join(&item.place);
        let files = files_of(input.store, &item.place)
            .map_err(|error| Problem::unreadable(&top, &error))?;
        if files.len() > MOST_FILES {
            let message = "It has too many files to list. Your file manager can put it back.";
            output
                .problems
                .push(Problem::new(ProblemKind::Unused, &top, message));
            return Ok(());
        }
        let placed = item
            .origin
            .as_ref()
            .and_then(|origin| input.placer.project_and_path(origin, item.time, &[]));
        let (project, origin) = match placed {
            Some((_, origin)) if disk::is_project(&top) => (origin.clone(), origin),
            Some(placed) => placed,
            None => {
                let message = "Nothing says where this was, so it can only be saved elsewhere.";
                output
                    .problems
                    .push(Problem::new(ProblemKind::Unused, &top, message));
                (input.store.path.clone(), top.clone())
            }
        };
        let entries = files.into_iter().filter_map(|(name, stat)| {
            let stored = Stored {
                is_link: stat.kind == Kind::Link,
                mode: Some(stat.mode).filter(|_| stat.kind == Kind::File),
                size: stat.size,
                locator: name.to_string(),
                hash: None,
            };
            Some(Entry {
                modified: stat.modified.try_into().ok(),
                provenance: Some(Provenance::new(Fidelity::Exact, Method::Trash)),
                ..Entry::new(
                    input.store.path.join(&name).rebased(&top, &origin)?,
                    EntryState::Present(stored),
                )
            })
        });
        let entries = Vec::from_iter(entries);
        let id = Digest::new(KIND, item.place.as_str())
            .add(item.time.to_string())
            .finish();
        let snapshot = Snapshot {
            title: format!("{} in the Trash", origin.name()),
            ..Snapshot::new(id, KIND, item.place.to_string(), project, item.time)
        };
        if !entries.is_empty() {
            output.add(Record::with_entries(snapshot, entries));
        }
        Ok(())
    }
}

/// The item itself or the files in it, without repositories and dependencies. No link is followed.
fn files_of(store: &Store, place: &RelPath) -> io::Result<Vec<(RelPath, Stat)>> {
    let tree = Tree::open(&store.path)?;
    let mut files = Vec::new();
    let mut waiting = Vec::from_iter(tree.stat(place)?.map(|stat| (place.clone(), stat)));
    while let Some((name, stat)) = waiting.pop().filter(|_| files.len() <= MOST_FILES) {
        match stat.kind {
            Kind::Folder if name.name() == ".git" || is_dependency(&store.path.join(&name)) => {}
            Kind::Folder => waiting.extend(tree.stat_children(Some(&name))?.0),
            Kind::File | Kind::Link => files.push((name, stat)),
            Kind::Special => {}
        }
    }
    Ok(files)
}

struct Items(Tree);

fn gone() -> io::Error {
    io::Error::other("it is no longer in the Trash")
}

impl OpenStore for Items {
    fn probe(&mut self, stored: &Stored) -> io::Result<()> {
        let stat = self
            .0
            .stat(&RelPath::from_stored(&stored.locator).ok_or_else(gone)?)?;
        stat.filter(|stat| stored.is_link || stat.size == stored.size)
            .map(drop)
            .ok_or_else(gone)
    }

    fn read(&mut self, stored: &Stored, out: &mut dyn Write) -> io::Result<()> {
        self.probe(stored)?;
        match self.0.read(
            &RelPath::from_stored(&stored.locator).ok_or_else(gone)?,
            out,
        )? {
            OnDisk::Is(state) if state.content().is_some() => Ok(()),
            _ => Err(gone()),
        }
    }
}
