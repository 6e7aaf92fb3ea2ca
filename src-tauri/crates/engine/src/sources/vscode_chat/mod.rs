//! The edits that an agent made from the chat of VS Code, or of an editor that is built on it.

mod requests;
mod session;

use super::kit::transcripts::{Facts, Found};
use super::kit::{self};
use super::{
    Colour, Input, Inventory, Lifetime, Output, Parser, Places, Source, Stamp, StoreInfo, Watched,
};
use crate::config::{Context, Settings};
use crate::model::{AbsPath, Problem, Store};

const KIND: &str = "vscode-chat";
const WORKSPACES: &str = "workspaceStorage";
const SESSIONS: &str = "chatEditingSessions";

pub(super) struct VsCodeChat;

impl Source for VsCodeChat {
    fn info(&self) -> StoreInfo {
        StoreInfo {
            kind: KIND,
            title: "Editor chat",
            description: "Each file before and after the edits of a chat in VS Code.",
            colour: Colour {
                light: "#0369a1",
                dark: "#7dd3fc",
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
        kit::store_inside(KIND, &folder.child("User"), WORKSPACES, &[WORKSPACES])
    }

    fn watched(&self, store: &Store, _: &Context) -> Vec<Watched> {
        let folders = kit::children(&store.path)
            .into_iter()
            .map(|workspace| workspace.child(SESSIONS));
        let with_chats = folders
            .filter(|folder| folder.to_path().is_dir())
            .map(Watched::with_children);
        with_chats
            .chain([Watched::alone(store.path.clone())])
            .collect()
    }

    fn lifetime(&self, _: &Store, _: &Context) -> Lifetime {
        Lifetime::endless("The editor keeps only its newest chats.")
    }
}

/// Each editing session is a part.
impl Parser for VsCodeChat {
    /// The workspace's folder in the store, and the session's.
    type Part = (AbsPath, AbsPath);

    fn list(&self, &Input { store, .. }: &Input<'_>) -> Result<Inventory<Self::Part>, Problem> {
        let mut inventory = Inventory::default();
        for workspace in kit::children(&store.path) {
            for session in kit::children(&workspace.child(SESSIONS)) {
                let state = session.child("state.json");
                if state.to_path().is_file() {
                    let stamp = Stamp::of_files(
                        requests::files(&workspace, session.name())
                            .into_iter()
                            .chain([state]),
                    );
                    inventory.add(
                        session.shown_from(&store.path),
                        stamp,
                        (workspace.clone(), session),
                    );
                }
            }
        }
        Ok(inventory)
    }

    fn parse(
        &self,
        input: &Input<'_>,
        (workspace, folder): Self::Part,
        output: &mut Output<'_>,
    ) -> Result<(), Problem> {
        let file = folder.child("state.json");
        let unreadable = |error| Problem::unreadable(&file, &error);
        let state = Found::document(&file).map_err(unreadable)?;
        let written = file
            .to_path()
            .metadata()
            .and_then(|file| file.modified())
            .map_err(unreadable)?;
        let mut facts = Facts::new(&input.placer, folder.name());
        let about =
            kit::read_json(&workspace.child("workspace.json").to_path()).unwrap_or_default();
        let session = session::EditingSession {
            store: input.store,
            folder: &folder,
            state: &state,
        };
        facts.work_in(session.path(&about["folder"]).as_ref().map(AbsPath::as_str));
        let written = jiff::Timestamp::try_from(written)
            .unwrap_or_default()
            .as_millisecond();
        session.read(
            &mut facts,
            &requests::read(&workspace, folder.name()),
            written,
        );
        facts.finish(output);
        Ok(())
    }
}
