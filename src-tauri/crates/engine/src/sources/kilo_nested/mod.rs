//! kilo-plugin-nested-git-checkpoints: one shadow git directory for each repository inside a project. Its refs are the
//! truth, and `state.json` only adds detail.

mod checkpoint;

use std::collections::BTreeMap;
use std::io;

use jiff::SignedDuration;
use serde_json::Value;

use super::kit::opencode::{APPS, Database, data_dir, database_paths, plugin_options};
use super::kit::shadow_git::{self, GitSnapshot, Repositories};
use super::kit::{self, Fields};
use super::{
    Colour, Input, Inventory, Lifetime, OpenStore, Output, Parser, Places, Source, Stamp,
    StoreInfo, Watched,
};
use crate::config::{Context, Settings};
use crate::disk;
use crate::model::{AbsPath, Problem, ProblemKind, Store};
use checkpoint::{KIND, NestedCheckpoint, checkpoints, git_dirs, place_of, state_of, turns};

const FOLDER: &str = "nested-snapshot";
const PACKAGE: &str = "kilo-plugin-nested-git-checkpoints";
/// The checkpoint is taken before its host writes the prompt down.
const PROMPT_DELAY: SignedDuration = SignedDuration::from_secs(30);

pub(super) struct KiloNested;

impl Source for KiloNested {
    fn info(&self) -> StoreInfo {
        StoreInfo {
            kind: KIND,
            title: "Kilo nested",
            description: "The repositories inside a project, before each of Kilo's prompts.",
            colour: Colour {
                light: "#877000",
                dark: "#d9c24a",
            },
            agent_titles: &[],
        }
    }

    fn add_places(&self, context: &Context, _: &Settings, places: &mut Places) {
        let options: Vec<Value> = APPS
            .iter()
            .flat_map(|app| plugin_options(context, app, PACKAGE, places))
            .collect();
        let named = options.iter().filter_map(|options| {
            Some(disk::real_path(
                &context.expand(options.field("dataDir").as_str()?),
            ))
        });
        // The folder is OpenCode's even under Kilo.
        for root in named.chain([data_dir(context, "opencode")]) {
            places.stores.extend(self.stores_at(&root));
            places.store_parent_dirs.push(root.child(FOLDER));
        }
    }

    fn stores_at(&self, folder: &AbsPath) -> Vec<Store> {
        let top = if folder.name() == FOLDER {
            folder.clone()
        } else {
            folder.child(FOLDER)
        };
        let store = |path: AbsPath| {
            let place = place_of(git_dirs(&path).first()?, &Value::Null);
            Some(Store {
                kind: KIND,
                path,
                project: place.map(|(project, _)| project),
                trusted: true,
            })
        };
        kit::children(&top)
            .iter()
            .flat_map(kit::children)
            .filter_map(store)
            .collect()
    }

    fn watched(&self, store: &Store, _: &Context) -> Vec<Watched> {
        vec![
            Watched::alone(store.path.clone()),
            Watched::with_children(store.path.child("repos")),
        ]
    }

    fn open(&self, store: &Store, context: &Context) -> io::Result<Box<dyn OpenStore>> {
        Ok(Box::new(Repositories::of(store, context)))
    }

    fn lifetime(&self, _: &Store, _: &Context) -> Lifetime {
        Lifetime::endless("The plugin keeps the last 200 checkpoints of each session, however old.")
    }
}

/// A checkpoint spans every git directory, so the whole store is one part.
impl Parser for KiloNested {
    type Part = ();

    fn list(&self, &Input { store, .. }: &Input<'_>) -> Result<Inventory<()>, Problem> {
        let mut files = vec![store.path.child("state.json")];
        for git_dir in git_dirs(&store.path) {
            files.extend(kit::children(&git_dir.child("refs/kilo-nested")));
            files.extend(
                ["refs/kilo-nested", "packed-refs", "objects/pack"].map(|name| git_dir.child(name)),
            );
        }
        Ok(Inventory::single(Stamp::of_files(files), ()))
    }

    fn parse(&self, input: &Input<'_>, (): (), output: &mut Output<'_>) -> Result<(), Problem> {
        let Input { store, context, .. } = *input;
        output.bytes = kit::size_beneath(&store.path);
        let state = state_of(&store.path).unwrap_or_else(|why| {
            let message = format!(
                "This cannot be read: {why}. The checkpoints are listed from their refs alone."
            );
            output.problems.push(Problem::new(
                ProblemKind::Damaged,
                &store.path.child("state.json"),
                message,
            ));
            Value::Null
        });
        let mut repositories = Repositories::of(store, context);
        let Some((project, checkpoints)) =
            checkpoints(store, &state, &mut repositories, &mut output.problems)
        else {
            return Ok(());
        };
        let prompts = prompts(
            store,
            &checkpoints,
            output.memo().unwrap_or_default(),
            context,
        );
        output.is_unsettled = checkpoints.last().is_some_and(|last| {
            last.prompt()
                .is_some_and(|prompt| !prompts.contains_key(prompt))
                && context.now().duration_since(last.time).abs() < PROMPT_DELAY
        });
        let snapshots: Vec<GitSnapshot> = checkpoints
            .iter()
            .map(|checkpoint| {
                checkpoint.snapshot(input.placer.project(&project, checkpoint.time), &prompts)
            })
            .collect();
        shadow_git::add_snapshots(&mut repositories, &snapshots, output);
        output.turns = turns(&checkpoints, &prompts);
        output.set_memo(&prompts);
        Ok(())
    }
}

/// The first line of each prompt, by its message's id. The plugin keeps only the id, and the words are in its host's
/// database. `earlier` has those that were found before.
fn prompts(
    store: &Store,
    checkpoints: &[NestedCheckpoint],
    mut earlier: BTreeMap<String, String>,
    context: &Context,
) -> BTreeMap<String, String> {
    let databases = std::cell::LazyCell::new(|| {
        let beside = APPS
            .iter()
            .filter_map(|app| Some(store.path.ancestors().nth(4)?.child(app)));
        let paths = APPS
            .map(|app| data_dir(context, app))
            .into_iter()
            .chain(beside)
            .flat_map(|folder| database_paths(&folder, context));
        Vec::from_iter(
            std::collections::BTreeSet::from_iter(paths)
                .iter()
                .filter_map(|path| Database::open(path).ok()),
        )
    });
    let mut text_of = |message: &String| {
        earlier.remove(message).or_else(|| {
            databases
                .iter()
                .find_map(|database| database.prompt(message))
        })
    };
    checkpoints
        .iter()
        .filter_map(NestedCheckpoint::prompt)
        .filter_map(|message| Some((message.clone(), text_of(message)?)))
        .collect()
}
