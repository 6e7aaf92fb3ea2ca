//! Copilot CLI's sessions: their events, and the copies that `/rewind` would go back to.

mod events;
mod rewind;

use super::kit::transcripts::{Facts, add_transcripts, follow};
use super::kit::{self};
use super::{
    Colour, Input, Inventory, Lifetime, Output, Parser, Places, Source, StoreInfo, Watched,
};
use crate::config::{Context, Settings};
use crate::model::{AbsPath, Problem, Store};

const KIND: &str = "copilot";
const EVENTS: &str = "events.jsonl";

pub(super) struct Copilot;

impl Source for Copilot {
    fn info(&self) -> StoreInfo {
        StoreInfo {
            kind: KIND,
            title: "Copilot",
            description: "What a Copilot CLI session read, edited and ran, and its copies from before each prompt.",
            colour: Colour {
                light: "#8250df",
                dark: "#d2a8ff",
            },
            agent_titles: &[],
        }
    }

    fn add_places(&self, context: &Context, _: &Settings, places: &mut Places) {
        for root in context
            .env_path("COPILOT_HOME")
            .into_iter()
            .chain([context.home.join(".copilot")])
        {
            places.add_if_there(KIND, &root, "session-state");
        }
    }

    fn stores_at(&self, folder: &AbsPath) -> Vec<Store> {
        kit::store_inside(KIND, folder, "session-state", &["session-state"])
    }

    fn watched(&self, store: &Store, _: &Context) -> Vec<Watched> {
        vec![Watched::with_children(store.path.clone())]
    }

    fn lifetime(&self, _: &Store, _: &Context) -> Lifetime {
        Lifetime::endless("Copilot keeps a session until you delete or rewind it.")
    }
}

/// Each session's events are a part, and so is each index of its copies.
impl Parser for Copilot {
    /// The session's folder, and the file.
    type Part = (AbsPath, AbsPath);

    fn list(&self, &Input { store, .. }: &Input<'_>) -> Result<Inventory<Self::Part>, Problem> {
        let mut inventory = Inventory::default();
        add_transcripts(&mut inventory, &store.path, 3, |path, depth| {
            let session = path.ancestors().nth(depth.checked_sub(1)?)?;
            let is_index = depth == 3
                && path.name() == "index.json"
                && path.parent()?.name().starts_with("rewind-");
            let events = session.child(EVENTS);
            (is_index || *path == events).then(|| ((session, path.clone()), vec![events]))
        });
        Ok(inventory)
    }

    fn parse(
        &self,
        input: &Input<'_>,
        (session, file): Self::Part,
        output: &mut Output<'_>,
    ) -> Result<(), Problem> {
        let mut facts = Facts::new(&input.placer, session.name());
        if file.name() == EVENTS {
            let mut events = events::Events::new(&file);
            return follow(facts, &file, output, |facts, row, offset| {
                events.take(facts, row, offset)
            });
        }
        rewind::read(&mut facts, &file, &session.child(EVENTS))
            .map_err(|error| Problem::unreadable(&file, &error))?;
        facts.finish(output);
        Ok(())
    }
}
