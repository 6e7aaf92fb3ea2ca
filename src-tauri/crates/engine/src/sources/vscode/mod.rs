//! The Local History of VS Code and the editors that are built on it: a folder for each file, with a plain copy after
//! each save.

mod folder;

use std::io;
use std::sync::Arc;
use std::time::Duration;

use super::kit::Copies;
use super::{
    Colour, Input, Inventory, Lifetime, OpenStore, Output, Parser, Places, Source, Stamp,
    StoreInfo, Watched,
};
use crate::config::{Context, Settings};
use crate::disk::{self, Kind, Tree};
use crate::model::{AbsPath, Problem, RelPath, Store};
use folder::{EditorHistory, INDEX, KIND, MISSING_COPY};

/// Until `entries.json` catches up, a quick second save overwrites a copy and leaves no other trace.
const INDEX_LAG: Duration = Duration::from_secs(11 * 60);

pub(super) struct VsCode;

fn stamp_of(folder: &AbsPath) -> Stamp {
    let times = [folder.clone(), folder.child(INDEX)].map(|path| {
        path.to_path()
            .metadata()
            .and_then(|found| found.modified())
            .ok()
    });
    let is_recent = times
        .iter()
        .flatten()
        .any(|time| time.elapsed().unwrap_or_else(|ahead| ahead.duration()) < INDEX_LAG);
    if is_recent {
        Stamp::Unknown
    } else {
        Stamp::Text(format!("{times:?}"))
    }
}

fn store_at(history: &std::path::Path) -> Option<Store> {
    history.is_dir().then(|| Store {
        kind: KIND,
        path: disk::real_path(history),
        project: None,
        trusted: true,
    })
}

impl Source for VsCode {
    fn info(&self) -> StoreInfo {
        StoreInfo {
            kind: KIND,
            title: "Editor history",
            description: "Each file after each save in VS Code or an editor that is built on it.",
            colour: Colour {
                light: "#3d7d1f",
                dark: "#8bcf68",
            },
            agent_titles: &[],
        }
    }

    fn tool(&self, store: &Store) -> String {
        let product = store
            .path
            .ancestors()
            .skip(2)
            .find(|folder| !["data", "Data", "user-data"].contains(&folder.name()));
        match product
            .as_ref()
            .map_or("", |folder| folder.name().trim_start_matches('.'))
        {
            "" | "Code" => "VS Code".into(),
            name => name.into(),
        }
    }

    fn add_places(&self, context: &Context, _: &Settings, places: &mut Places) {
        for user in Vec::from_iter(
            places
                .editors(context)
                .iter()
                .map(|data| data.to_path().join("User")),
        ) {
            match store_at(&user.join("History")) {
                Some(store) => places.stores.push(store),
                None => places.store_parent_dirs.push(disk::real_path(&user)),
            }
        }
    }

    fn stores_at(&self, folder: &AbsPath) -> Vec<Store> {
        let ways = [
            "",
            "History",
            "User/History",
            "data/User/History",
            "user-data/User/History",
            "data/user-data/User/History",
        ];
        let candidates = ways.iter().map(|way| folder.to_path().join(way));
        candidates
            .filter(|history| history.ends_with("User/History"))
            .filter_map(|history| store_at(&history))
            .collect()
    }

    fn watched(&self, store: &Store, _: &Context) -> Vec<Watched> {
        vec![Watched::with_children(store.path.clone())]
    }

    fn open(&self, store: &Store, _: &Context) -> io::Result<Box<dyn OpenStore>> {
        Copies::beneath(&store.path, MISSING_COPY)
    }

    fn lifetime(&self, _: &Store, _: &Context) -> Lifetime {
        Lifetime::endless(
            "Unless its settings say otherwise, the editor keeps the last 50 saves of each file, however old.",
        )
    }
}

/// Each file's folder is a part.
impl Parser for VsCode {
    type Part = (Arc<EditorHistory>, RelPath);

    fn list(&self, &Input { store, .. }: &Input<'_>) -> Result<Inventory<Self::Part>, Problem> {
        let unreadable = |error| Problem::unreadable(&store.path, &error);
        let tree = Tree::open(&store.path).map_err(unreadable)?;
        let children = tree.children(None).map_err(unreadable)?;
        let history = Arc::new(EditorHistory::new(tree, self.tool(store)));
        let mut inventory = Inventory::default();
        for (name, kind) in children {
            if kind == Kind::Folder {
                inventory.add(
                    name.to_string(),
                    stamp_of(&store.path.join(&name)),
                    (history.clone(), name),
                );
            }
        }
        Ok(inventory)
    }

    fn parse(
        &self,
        input: &Input<'_>,
        (history, name): Self::Part,
        output: &mut Output<'_>,
    ) -> Result<(), Problem> {
        match history.read_folder(input, &name, output) {
            // The editor has deleted the folder since it was listed.
            Err(error) if disk::is_missing(&error) => Ok(()),
            result => {
                result.map_err(|error| Problem::unreadable(&input.store.path.join(&name), &error))
            }
        }
    }
}
