//! The checkpoints of Roo Code, and of the extensions that are forks of it.

use std::io;

use super::kit::shadow_git::{Repositories, add_checkpoints, add_repositories, extensions};
use super::kit::{self};
use super::{
    Colour, Input, Inventory, Lifetime, OpenStore, Output, Parser, Places, Source, StoreInfo,
    Watched,
};
use crate::config::{Context, Settings};
use crate::model::{AbsPath, Problem, Store};

const KIND: &str = "roo";

pub(super) struct Roo;

impl Source for Roo {
    fn info(&self) -> StoreInfo {
        StoreInfo {
            kind: KIND,
            title: "Roo Code",
            description: "The whole project before each edit by Roo Code.",
            colour: Colour {
                light: "#a16207",
                dark: "#facc6b",
            },
            agent_titles: &[],
        }
    }

    fn add_places(&self, context: &Context, _: &Settings, places: &mut Places) {
        let found = Vec::from_iter(
            extensions(places.editors(context))
                .filter(|folder| !folder.name().contains("claude-dev")),
        );
        places.stores.extend(
            found
                .into_iter()
                .map(|folder| kit::own_store(KIND, &folder)),
        );
    }

    fn stores_at(&self, folder: &AbsPath) -> Vec<Store> {
        let has_checkpoints = |task: &AbsPath| task.child("checkpoints/.git").to_path().is_dir();
        let is_store = kit::children(&folder.child("tasks"))
            .iter()
            .any(has_checkpoints);
        Vec::from_iter(is_store.then(|| kit::own_store(KIND, folder)))
    }

    fn watched(&self, store: &Store, _: &Context) -> Vec<Watched> {
        vec![Watched::with_children(store.path.child("tasks"))]
    }

    fn open(&self, store: &Store, context: &Context) -> io::Result<Box<dyn OpenStore>> {
        Ok(Box::new(Repositories::of(store, context)))
    }

    fn lifetime(&self, _: &Store, _: &Context) -> Lifetime {
        Lifetime::endless("Roo Code keeps a task's checkpoints until you delete the task.")
    }
}

/// Each shadow repository is a part.
impl Parser for Roo {
    type Part = AbsPath;

    fn list(&self, input: &Input<'_>) -> Result<Inventory<AbsPath>, Problem> {
        let mut inventory = Inventory::default();
        add_repositories(&mut inventory, &input.store.path, |git_dir| git_dir);
        Ok(inventory)
    }

    fn parse(
        &self,
        input: &Input<'_>,
        git_dir: AbsPath,
        output: &mut Output<'_>,
    ) -> Result<(), Problem> {
        add_checkpoints(input, KIND, &git_dir, output);
        Ok(())
    }
}
