//! Cline's sessions, with the checkpoints that they keep in the project's own repository, and the shadow repositories
//! of its older extension.

mod messages;

use std::io;

use super::kit::shadow_git::{
    GitSnapshot, Repositories, add_checkpoints, add_repositories, add_snapshots, extensions,
    parse_id,
};
use super::kit::transcripts::{Facts, Found, add_transcripts};
use super::kit::{self};
use super::{
    Colour, Input, Inventory, Lifetime, OpenStore, Output, Parser, Places, Source, StoreInfo,
    Watched,
};
use crate::config::{Context, Settings};
use crate::git::Repository;
use crate::model::{AbsPath, Problem, Store};

const KIND: &str = "cline";
const SESSIONS: &str = "sessions";

pub(super) struct Cline;

pub(super) enum Part {
    Session { messages: AbsPath, facts: AbsPath },
    Shadow(AbsPath),
}

impl Source for Cline {
    fn info(&self) -> StoreInfo {
        StoreInfo {
            kind: KIND,
            title: "Cline",
            description: "What a Cline session read, edited and ran, and its checkpoints.",
            colour: Colour {
                light: "#be185d",
                dark: "#f9a8d4",
            },
            agent_titles: &[],
        }
    }

    fn add_places(&self, context: &Context, _: &Settings, places: &mut Places) {
        let roots = context
            .env_path("CLINE_DIR")
            .into_iter()
            .chain([context.home.join(".cline")]);
        for data in context
            .env_path("CLINE_DATA_DIR")
            .into_iter()
            .chain(roots.map(|root| root.join("data")))
        {
            places.add_if_there(KIND, &data, SESSIONS);
        }
        let found = Vec::from_iter(
            extensions(places.editors(context))
                .filter(|folder| folder.name().contains("claude-dev")),
        );
        places.stores.extend(
            found
                .into_iter()
                .map(|folder| kit::own_store(KIND, &folder)),
        );
    }

    fn stores_at(&self, folder: &AbsPath) -> Vec<Store> {
        let data = [folder.clone(), folder.child("data")];
        data.iter()
            .flat_map(|data| kit::store_inside(KIND, data, SESSIONS, &["db/sessions.db"]))
            .collect()
    }

    fn watched(&self, store: &Store, _: &Context) -> Vec<Watched> {
        let is_extension = store.path.name() != SESSIONS;
        vec![Watched::with_children(if is_extension {
            store.path.child("tasks")
        } else {
            store.path.clone()
        })]
    }

    fn open(&self, store: &Store, context: &Context) -> io::Result<Box<dyn OpenStore>> {
        Ok(Box::new(Repositories::of(store, context)))
    }

    fn lifetime(&self, _: &Store, _: &Context) -> Lifetime {
        Lifetime::endless("Cline keeps a session and its checkpoints until you delete it.")
    }
}

impl Parser for Cline {
    type Part = Part;

    fn list(&self, &Input { store, .. }: &Input<'_>) -> Result<Inventory<Part>, Problem> {
        let mut inventory = Inventory::default();
        if store.path.name() != SESSIONS {
            add_repositories(&mut inventory, &store.path, Part::Shadow);
            return Ok(inventory);
        }
        add_transcripts(&mut inventory, &store.path, 2, |path, _| {
            let facts = kit::beside(
                path,
                &format!("{}.json", path.name().strip_suffix(".messages.json")?),
            );
            Some((
                Part::Session {
                    messages: path.clone(),
                    facts: facts.clone(),
                },
                vec![facts],
            ))
        });
        Ok(inventory)
    }

    fn parse(&self, input: &Input<'_>, part: Part, output: &mut Output<'_>) -> Result<(), Problem> {
        let (messages, session) = match part {
            Part::Shadow(git_dir) => {
                add_checkpoints(input, KIND, &git_dir, output);
                return Ok(());
            }
            Part::Session { messages, facts } => (messages, facts),
        };
        let [messages, session] = [messages, session]
            .map(|file| Found::document(&file).map_err(|error| Problem::unreadable(&file, &error)));
        let (messages, session) = (messages?, session?);
        let mut facts = Facts::new(
            &input.placer,
            session.str("/session_id").unwrap_or_default(),
        );
        facts.work_in(session.str("/cwd"));
        messages::read(&mut facts, &messages);
        facts.finish(output);
        add_refs(input, &session, output);
        Ok(())
    }
}

/// A checkpoint is shaped like a stash, whose third parent has the untracked files. Any other kind only names `HEAD`.
fn add_refs(input: &Input<'_>, session: &Found<'_>, output: &mut Output<'_>) -> Option<()> {
    let history = session.items("/metadata/checkpoint/history");
    let first = kit::time_from(&history.first()?.value["createdAt"])?;
    let folder = input
        .placer
        .project(&AbsPath::recorded(session.str("/cwd")?)?, first);
    let repository = Repository::around(&folder, input.context)?;
    let git_dir = repository.shared_folder();
    let mut repositories = Repositories::of(input.store, input.context);
    let objects = repositories.get(git_dir.as_str());
    let snapshots = history
        .iter()
        .filter(|row| row.str("/kind") == Some("stash"))
        .filter_map(|row| {
            let name = row.str("/ref")?;
            let commit = objects.commit(parse_id(name)?)?;
            let untracked = match commit.parents.get(2) {
                Some(parent) => objects.commit(*parent)?.tree,
                None => gix::ObjectId::empty_tree(commit.tree.kind()),
            };
            let label = (kit::time_from(&row.value["createdAt"])?, None);
            Some(GitSnapshot::of_trees(
                input,
                KIND,
                name,
                &repository.top,
                &git_dir,
                &[commit.tree, untracked],
                label,
            ))
        });
    let snapshots = Vec::from_iter(snapshots);
    add_snapshots(&mut repositories, &snapshots, output);
    Some(())
}
