//! What was typed in VS Code, or in an editor that is built on it, and has not been saved.

use std::io::{self, Write};

use super::kit::editors::Resource;
use super::kit::{self};
use super::spots::read_file;
use super::{
    Colour, Input, Inventory, Lifetime, OpenStore, Output, Parser, Places, Record, Source, Stamp,
    StoreInfo, Watched,
};
use crate::config::{Context, Settings};
use crate::model::{
    AbsPath, Content, Digest, Entry, EntryState, Fidelity, Method, Problem, Provenance, RelPath,
    Snapshot, Store, Stored,
};
use crate::text::json;

const KIND: &str = "vscode-unsaved";
/// A backup with no line break this early is torn.
const LONGEST_HEADER: usize = 10_000;

pub(super) struct VsCodeUnsaved;

/// The header and the buffer.
fn split(backup: &[u8]) -> Option<(&str, &[u8])> {
    let end = memchr::memchr(b'\n', backup).filter(|end| *end < LONGEST_HEADER)?;
    Some((str::from_utf8(&backup[..end]).ok()?, &backup[end + 1..]))
}

impl Source for VsCodeUnsaved {
    fn info(&self) -> StoreInfo {
        StoreInfo {
            kind: KIND,
            title: "Unsaved in an editor",
            description: "What was typed in VS Code and has not been saved.",
            colour: Colour {
                light: "#4d7c0f",
                dark: "#bef264",
            },
            agent_titles: &[],
        }
    }

    fn add_places(&self, context: &Context, _: &Settings, places: &mut Places) {
        let found = Vec::from_iter(
            places
                .editors(context)
                .iter()
                .flat_map(|data| self.stores_at(data)),
        );
        places.stores.extend(found);
    }

    fn stores_at(&self, folder: &AbsPath) -> Vec<Store> {
        kit::store_inside(KIND, folder, "Backups", &["User"])
    }

    fn watched(&self, store: &Store, _: &Context) -> Vec<Watched> {
        Watched::two_levels(&store.path)
    }

    fn open(&self, store: &Store, _: &Context) -> io::Result<Box<dyn OpenStore>> {
        Ok(Box::new(Backups(store.path.clone())))
    }

    fn lifetime(&self, _: &Store, _: &Context) -> Lifetime {
        Lifetime::endless("The editor drops it as soon as you save or discard it.")
    }

    fn has_leftovers(&self) -> bool {
        true
    }
}

/// Each backup is a part.
impl Parser for VsCodeUnsaved {
    type Part = AbsPath;

    fn list(&self, &Input { store, .. }: &Input<'_>) -> Result<Inventory<AbsPath>, Problem> {
        let mut inventory = Inventory::default();
        for file in kit::children(&store.path)
            .iter()
            .flat_map(kit::children)
            .flat_map(|scheme| kit::children(&scheme))
        {
            inventory.add(
                file.shown_from(&store.path),
                Stamp::of_files([file.clone()]),
                file,
            );
        }
        Ok(inventory)
    }

    /// A backup that is torn, or is not of a text, holds nothing.
    fn parse(
        &self,
        input: &Input<'_>,
        file: AbsPath,
        output: &mut Output<'_>,
    ) -> Result<(), Problem> {
        if let Some(record) = record(input, &file) {
            output.add(record);
        }
        Ok(())
    }
}

fn record(input: &Input<'_>, file: &AbsPath) -> Option<Record> {
    let time = file
        .to_path()
        .metadata()
        .ok()?
        .modified()
        .ok()?
        .try_into()
        .ok()?;
    let backup = read_file(file).ok()?;
    let (header, buffer) = split(&backup)?;
    let (uri, about) = header.split_once(' ').unwrap_or((header, "{}"));
    if json::parse::<serde_json::Value>(about.as_bytes()).ok()?["typeId"]
        .as_str()
        .is_some_and(|kind| !kind.is_empty())
    {
        return None;
    }
    let resource = Resource::parse(uri)?;
    let (project, path) = match resource.local_path(input.store) {
        Some(path) => input.placer.project_and_path(&path, time, &[])?,
        None => resource.inside_store(input.store)?,
    };
    let (content, name) = (Content::of(buffer), file.shown_from(&input.store.path));
    let id = Digest::new(KIND, uri).add(content.hash.as_bytes()).finish();
    let snapshot = Snapshot {
        title: format!("Unsaved {}", path.name()),
        ..Snapshot::new(id, KIND, name.clone(), project, time)
    };
    let stored = Stored {
        is_link: false,
        mode: None,
        size: content.size,
        locator: name,
        hash: Some(content.hash),
    };
    let provenance = Some(Provenance::new(Fidelity::Exact, Method::Unsaved));
    Some(Record::with_entries(
        snapshot,
        vec![Entry {
            provenance,
            ..Entry::new(path, EntryState::Present(stored))
        }],
    ))
}

struct Backups(AbsPath);

impl OpenStore for Backups {
    fn probe(&mut self, stored: &Stored) -> io::Result<()> {
        self.read(stored, &mut io::sink())
    }

    fn read(&mut self, stored: &Stored, out: &mut dyn Write) -> io::Result<()> {
        let backup = RelPath::parse(stored.locator.replace('\\', "/"))
            .ok()
            .and_then(|name| read_file(&self.0.join(&name)).ok())
            .unwrap_or_default();
        let buffer = split(&backup)
            .map(|(_, buffer)| buffer)
            .filter(|buffer| stored.hash == Some(blake3::hash(buffer)));
        out.write_all(
            buffer
                .ok_or_else(|| io::Error::other("it has been saved, changed or discarded since"))?,
        )
    }
}
