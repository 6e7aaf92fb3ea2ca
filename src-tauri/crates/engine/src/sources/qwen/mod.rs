//! Qwen Code's chats, and the copies that they name.

mod chat;

use super::kit::transcripts::{Facts, add_transcripts, follow};
use super::kit::{self};
use super::{
    Colour, Input, Inventory, Lifetime, Output, Parser, Places, Source, StoreInfo, Watched,
};
use crate::config::{Context, Settings};
use crate::model::{AbsPath, Problem, Store};

const KIND: &str = "qwen";

pub(super) struct Qwen;

impl Source for Qwen {
    fn info(&self) -> StoreInfo {
        StoreInfo {
            kind: KIND,
            title: "Qwen Code",
            description: "What a Qwen Code session read, edited and ran, and its copies from before each prompt.",
            colour: Colour {
                light: "#6d3fc8",
                dark: "#bba0f5",
            },
            agent_titles: &[],
        }
    }

    fn add_places(&self, context: &Context, _: &Settings, places: &mut Places) {
        let named = ["QWEN_RUNTIME_DIR", "QWEN_HOME"]
            .into_iter()
            .filter_map(|name| context.env_path(name));
        for root in named.chain([context.home.join(".qwen")]) {
            places.add_if_there(KIND, &root, "projects");
        }
    }

    fn stores_at(&self, folder: &AbsPath) -> Vec<Store> {
        let has_chats = |store: &Store| {
            kit::children(&store.path)
                .iter()
                .any(|project| project.child("chats").to_path().is_dir())
        };
        kit::store_inside(KIND, folder, "projects", &["projects"])
            .into_iter()
            .filter(has_chats)
            .collect()
    }

    fn watched(&self, store: &Store, _: &Context) -> Vec<Watched> {
        Watched::two_levels(&store.path)
    }

    fn lifetime(&self, _: &Store, _: &Context) -> Lifetime {
        Lifetime::of(30, "Qwen Code")
    }
}

impl Parser for Qwen {
    type Part = AbsPath;

    fn list(&self, &Input { store, .. }: &Input<'_>) -> Result<Inventory<AbsPath>, Problem> {
        let mut inventory = Inventory::default();
        add_transcripts(&mut inventory, &store.path, 3, |path, _| {
            let is_chat = path.parent()?.name() == "chats" && path.name().ends_with(".jsonl");
            is_chat.then(|| (path.clone(), Vec::new()))
        });
        Ok(inventory)
    }

    fn parse(
        &self,
        input: &Input<'_>,
        file: AbsPath,
        output: &mut Output<'_>,
    ) -> Result<(), Problem> {
        let session = file.name().trim_end_matches(".jsonl");
        let mut chat = chat::Chat::new(
            &file,
            kit::beside(&input.store.path, "file-history").child(session),
        );
        follow(
            Facts::new(&input.placer, session),
            &file,
            output,
            |facts, row, offset| chat.take(facts, row, offset),
        )
    }
}
