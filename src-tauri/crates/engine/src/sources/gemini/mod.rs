//! Gemini CLI's chats, and the shadow repositories that it keeps if its checkpointing is on.

mod chat;
mod checkpoints;

use std::io;

use super::kit::shadow_git::Repositories;
use super::kit::transcripts::add_transcripts;
use super::kit::{self};
use super::{
    Colour, Input, Inventory, Lifetime, OpenStore, Output, Parser, Places, Source, Stamp,
    StoreInfo, Watched,
};
use crate::config::{Context, Settings};
use crate::disk;
use crate::model::{AbsPath, Problem, Store};
use checkpoints::KIND;

pub(super) struct Gemini;

/// Each has its project's folder in the store.
pub(super) enum Part {
    Chat(AbsPath, AbsPath),
    Checkpoints(AbsPath, AbsPath),
}

fn project_of(folder: &AbsPath) -> Option<AbsPath> {
    AbsPath::recorded(
        disk::read_text_file(&folder.child(".project_root").to_path())
            .ok()??
            .trim(),
    )
}

impl Source for Gemini {
    fn info(&self) -> StoreInfo {
        StoreInfo {
            kind: KIND,
            title: "Gemini CLI",
            description: "What a Gemini CLI session read, edited and ran, and its checkpoints.",
            colour: Colour {
                light: "#1d5fd0",
                dark: "#8ab4f8",
            },
            agent_titles: &[],
        }
    }

    fn add_places(&self, context: &Context, _: &Settings, places: &mut Places) {
        let homes = [context.home.clone(), context.home.join(".cache")];
        for home in context.env_path("GEMINI_CLI_HOME").into_iter().chain(homes) {
            places.add_if_there(KIND, &home.join(".gemini"), "tmp");
        }
    }

    fn stores_at(&self, folder: &AbsPath) -> Vec<Store> {
        kit::store_inside(KIND, folder, "tmp", &["projects.json"])
    }

    fn watched(&self, store: &Store, _: &Context) -> Vec<Watched> {
        Watched::two_levels(&store.path)
    }

    fn open(&self, store: &Store, context: &Context) -> io::Result<Box<dyn OpenStore>> {
        Ok(Box::new(Repositories::of(store, context)))
    }

    fn lifetime(&self, _: &Store, _: &Context) -> Lifetime {
        Lifetime::of(30, "Unless its settings say otherwise, Gemini CLI")
    }
}

impl Parser for Gemini {
    type Part = Part;

    fn list(&self, &Input { store, .. }: &Input<'_>) -> Result<Inventory<Part>, Problem> {
        let mut inventory = Inventory::default();
        add_transcripts(&mut inventory, &store.path, 4, |path, depth| {
            let folder = path.ancestors().nth(depth.checked_sub(1)?)?;
            let is_chat = folder.child("chats").contains(path) && path.name().contains(".json");
            is_chat.then(|| (Part::Chat(folder, path.clone()), Vec::new()))
        });
        for folder in kit::children(&store.path) {
            let git_dir = kit::beside(&store.path, "history")
                .child(folder.name())
                .child(".git");
            if git_dir.to_path().is_dir() {
                let stamp =
                    Stamp::of_files([git_dir.child("logs/HEAD"), folder.child("checkpoints")]);
                inventory.add(
                    format!("{} checkpoints", folder.name()),
                    stamp,
                    Part::Checkpoints(folder, git_dir),
                );
            }
        }
        Ok(inventory)
    }

    fn parse(&self, input: &Input<'_>, part: Part, output: &mut Output<'_>) -> Result<(), Problem> {
        let (Part::Chat(folder, _) | Part::Checkpoints(folder, _)) = &part;
        // Early releases kept only a hash of the project's path.
        let Some(project) = project_of(folder) else {
            return Ok(());
        };
        match &part {
            Part::Chat(_, file) => return chat::read(input, &project, file, output),
            Part::Checkpoints(_, git_dir) => {
                checkpoints::add(input, &project, folder, git_dir, output)
            }
        }
        Ok(())
    }
}
