//! Codex's rollouts. It keeps no copies, so contents come from its patches and from what its commands printed.

mod debug_log;
mod rollout;
mod script;

use super::kit::transcripts::{Facts, add_transcripts, follow};
use super::kit::{self};
use super::{
    Colour, Input, Inventory, Lifetime, Output, Parser, Places, Source, Stamp, StoreInfo, Watched,
};
use crate::config::{Context, Settings};
use crate::model::{AbsPath, Problem, Store};

const KIND: &str = "codex";

pub(super) struct Codex;

pub(super) enum Part {
    Rollout(AbsPath),
    DebugLog(AbsPath),
}

impl Source for Codex {
    fn info(&self) -> StoreInfo {
        StoreInfo {
            kind: KIND,
            title: "Codex",
            description: "What a Codex session read, patched and ran.",
            colour: Colour {
                light: "#0f766e",
                dark: "#5eead4",
            },
            agent_titles: &[],
        }
    }

    fn add_places(&self, context: &Context, _: &Settings, places: &mut Places) {
        for root in context
            .env_path("CODEX_HOME")
            .into_iter()
            .chain([context.home.join(".codex")])
        {
            places.add_if_there(KIND, &root, "sessions");
        }
    }

    fn stores_at(&self, folder: &AbsPath) -> Vec<Store> {
        kit::store_inside(
            KIND,
            folder,
            "sessions",
            &["history.jsonl", "session_index.jsonl", "config.toml"],
        )
    }

    /// Sessions are filed by year, month and day.
    fn watched(&self, store: &Store, _: &Context) -> Vec<Watched> {
        let years = kit::children(&store.path);
        let months = years.iter().flat_map(kit::children).rev().take(2);
        months
            .chain([store.path.clone()])
            .map(Watched::with_children)
            .collect()
    }

    fn lifetime(&self, _: &Store, _: &Context) -> Lifetime {
        Lifetime::endless("Codex keeps a session until you delete it.")
    }
}

impl Parser for Codex {
    type Part = Part;

    fn list(&self, &Input { store, .. }: &Input<'_>) -> Result<Inventory<Part>, Problem> {
        let mut inventory = Inventory::default();
        for (top, deepest) in [
            (store.path.clone(), 4),
            (kit::beside(&store.path, "archived_sessions"), 1),
        ] {
            add_transcripts(&mut inventory, &top, deepest, |path, _| {
                let is_rollout =
                    path.name().starts_with("rollout-") && path.name().ends_with(".jsonl");
                is_rollout.then(|| (Part::Rollout(path.clone()), Vec::new()))
            });
        }
        let log = kit::beside(&store.path, "logs_2.sqlite");
        if log.to_path().is_file() {
            inventory.add("debug log", Stamp::of_database(&log), Part::DebugLog(log));
        }
        Ok(inventory)
    }

    fn parse(&self, input: &Input<'_>, part: Part, output: &mut Output<'_>) -> Result<(), Problem> {
        match part {
            Part::Rollout(file) => {
                let mut rollout = rollout::Rollout::new(&file);
                follow(
                    Facts::new(&input.placer, file.name()),
                    &file,
                    output,
                    |facts, row, offset| rollout.take(facts, row, offset),
                )
            }
            Part::DebugLog(file) => {
                // It only adds to the rollouts, so one that is locked or of another version is no problem.
                output.is_provisional = debug_log::read(input, &file, output).is_err();
                Ok(())
            }
        }
    }
}
