//! The whole texts that Cursor's agent keeps. No real store has been seen, so every one is marked approximate, and nothing
//! is rebuilt from its diffs.

mod chats;

use super::kit::transcripts::{Facts, Found, copy_at};
use super::kit::{self};
use super::{
    Colour, Input, Inventory, Lifetime, Output, Parser, Places, Source, Stamp, StoreInfo, Watched,
};
use crate::config::{Context, Settings};
use crate::model::{
    AbsPath, Dropped, FileFact, Method, Problem, ProblemKind, RelPath, Store, Text,
};

const KIND: &str = "cursor";
const DATABASE: &str = "User/globalStorage/state.vscdb";

pub(super) struct Cursor;

pub(super) enum Part {
    Chat(String),
    /// The folder of one request's copies.
    Request(AbsPath),
}

fn store_in(data: &AbsPath) -> Option<Store> {
    let database = data.child(DATABASE);
    (data.name().starts_with("Cursor") && database.to_path().is_file())
        .then(|| kit::own_store(KIND, &database))
}

impl Source for Cursor {
    fn info(&self) -> StoreInfo {
        StoreInfo {
            kind: KIND,
            title: "Cursor",
            description: "Each file before and after an edit by Cursor's agent. This has not been tested with Cursor itself.",
            colour: Colour {
                light: "#374151",
                dark: "#d1d5db",
            },
            agent_titles: &[],
        }
    }

    fn add_places(&self, context: &Context, _: &Settings, places: &mut Places) {
        let found = Vec::from_iter(places.editors(context).iter().filter_map(store_in));
        places.stores.extend(found);
    }

    fn stores_at(&self, folder: &AbsPath) -> Vec<Store> {
        Vec::from_iter(store_in(folder))
    }

    fn watched(&self, store: &Store, _: &Context) -> Vec<Watched> {
        Vec::from_iter(store.path.parent().map(Watched::alone))
    }

    fn lifetime(&self, _: &Store, _: &Context) -> Lifetime {
        Lifetime::endless("Cursor keeps a chat's texts until you delete the chat.")
    }
}

fn unreadable(store: &Store, error: &rusqlite::Error) -> Problem {
    Problem::new(
        ProblemKind::Unreadable,
        &store.path,
        format!("Cannot be read: {error}. Try again once Cursor is closed."),
    )
}

impl Parser for Cursor {
    type Part = Part;

    fn store_stamp(&self, store: &Store) -> Option<Stamp> {
        Some(Stamp::of_database(&store.path))
    }

    fn list(&self, &Input { store, .. }: &Input<'_>) -> Result<Inventory<Part>, Problem> {
        let mut inventory = Inventory::default();
        for (chat, stamp) in chats::list(&store.path).map_err(|error| unreadable(store, &error))? {
            inventory.add(format!("chat {chat}"), Stamp::Text(stamp), Part::Chat(chat));
        }
        for extension in ["anysphere.cursor-commits", "anysphere.cursor-retrieval"] {
            for request in kit::children(&kit::beside(&store.path, extension).child("checkpoints"))
            {
                let stamp =
                    Stamp::of_files([request.child("metadata.json"), request.child("files")]);
                inventory.add(
                    format!("{extension} {}", request.name()),
                    stamp,
                    Part::Request(request),
                );
            }
        }
        Ok(inventory)
    }

    fn parse(&self, input: &Input<'_>, part: Part, output: &mut Output<'_>) -> Result<(), Problem> {
        let facts = match part {
            Part::Chat(chat) => {
                chats::read(input, &chat).map_err(|error| unreadable(input.store, &error))?
            }
            Part::Request(folder) => request(input, &folder),
        };
        facts.finish(output);
        Ok(())
    }
}

/// An empty copy may stand for any text, so it is never a version.
fn request<'a>(input: &'a Input<'_>, folder: &AbsPath) -> Facts<'a> {
    let mut facts = Facts::new(&input.placer, folder.name());
    let Ok(metadata) = Found::document(&folder.child("metadata.json")) else {
        return facts;
    };
    let time = metadata.value["startTrackingDateUnixMilliseconds"].as_i64();
    for file in metadata.items("/requestFiles") {
        let name = file
            .str("/fileUuid")
            .and_then(|name| RelPath::parse(name).ok());
        let copy =
            name.and_then(|name| copy_at(folder.child("files").join(&name), Method::Untested));
        if let (Some(path), Some(time), Some((text, _))) = (
            file.str("/fsPath"),
            time,
            copy.filter(|(text, _)| text.content.size > 0),
        ) {
            facts.work_around(path, time);
            facts.look(
                path,
                time,
                vec![(
                    path,
                    FileFact::Had(Text {
                        dropped: Dropped::Endings,
                        ..text
                    }),
                )],
            );
        }
    }
    facts
}
