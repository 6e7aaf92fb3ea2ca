//! The built-in snapshots of OpenCode and Kilo: bare trees in a shadow git directory, which only the sessions name.

mod database;
mod layout;
mod session;
mod storage;
mod timeline;

use std::collections::HashSet;
use std::io;
use std::sync::Arc;

use jiff::Timestamp;
use parking_lot::Mutex;

use super::kit::opencode::{APPS, Database, data_dir, database_paths};
use super::kit::shadow_git::{self, Repositories};
use super::{
    Colour, Input, Inventory, Lifetime, Memos, OpenStore, Output, Parser, Places, Source, Stamp,
    StoreInfo, Watched, kit,
};
use crate::config::{Context, Settings};
use crate::model::{AbsPath, Problem, ProblemKind, Store, count_of};
use crate::sqlite;
use layout::{FOLDER, Layout};
use session::{Heading, Moment, Session, When};
use storage::Storage;
use timeline::{KIND, Timeline};

const DAYS_KEPT: u32 = 7;

pub(super) struct OpenCode;

/// Where one session is recorded.
pub(super) enum SessionPlace {
    Database {
        database: Arc<Mutex<Database>>,
        heading: Heading,
    },
    Files {
        storage: Storage,
        project_id: String,
        id: String,
        is_being_written: bool,
    },
}

impl Source for OpenCode {
    fn info(&self) -> StoreInfo {
        StoreInfo {
            kind: KIND,
            title: "OpenCode",
            description: "A git project's whole tree at each step of an OpenCode or Kilo session.",
            colour: Colour {
                light: "#0c7d74",
                dark: "#45cbbd",
            },
            agent_titles: &[("kilo", "Kilo")],
        }
    }

    fn tool(&self, store: &Store) -> String {
        if Layout::of(&store.path).is_some_and(|layout| layout.app() == "kilo") {
            "Kilo"
        } else {
            "OpenCode"
        }
        .into()
    }

    fn add_places(&self, context: &Context, _: &Settings, places: &mut Places) {
        for data_dir in APPS.map(|app| data_dir(context, app)) {
            places.stores.extend(self.stores_at(&data_dir));
            places.store_parent_dirs.push(data_dir);
        }
        for folder in context.sandboxed_data_dirs() {
            let data_dirs = APPS.map(|app| crate::disk::real_path(&folder.join(app)));
            places
                .stores
                .extend(data_dirs.iter().flat_map(|folder| self.stores_at(folder)));
        }
    }

    fn stores_at(&self, folder: &AbsPath) -> Vec<Store> {
        let top = if folder.name() == FOLDER {
            folder.clone()
        } else {
            folder.child(FOLDER)
        };
        let store = |path: AbsPath, is_shared: bool| {
            let has = |name: &str| path.child(name).to_path().exists();
            (has("HEAD") && has("objects") && !path.to_path().is_symlink()).then(|| {
                let project = shadow_git::worktree_of(&path).filter(|_| !is_shared);
                Store {
                    kind: KIND,
                    path: path.clone(),
                    project,
                    trusted: true,
                }
            })
        };
        let in_project = |project: AbsPath| {
            let keyed = kit::children(&project)
                .into_iter()
                .filter_map(|path| store(path, false));
            store(project, true).into_iter().chain(keyed)
        };
        kit::children(&top)
            .into_iter()
            .flat_map(in_project)
            .collect()
    }

    fn watched(&self, store: &Store, context: &Context) -> Vec<Watched> {
        let Some(layout) = Layout::of(&store.path) else {
            return Vec::new();
        };
        let mut folders = vec![store.path.clone(), layout.data_dir.clone()];
        folders.extend(
            database_paths(&layout.data_dir, context)
                .iter()
                .filter_map(AbsPath::parent),
        );
        if layout.is_shared() {
            folders.extend([
                layout
                    .storage()
                    .folder("session", layout.project_dir.name()),
                layout.storage().0.child("part"),
            ]);
        }
        folders.into_iter().map(Watched::alone).collect()
    }

    fn open(&self, store: &Store, context: &Context) -> io::Result<Box<dyn OpenStore>> {
        Ok(Box::new(Repositories::of(store, context)))
    }

    fn lifetime(&self, store: &Store, _: &Context) -> Lifetime {
        if store.path.child("opencode.gitconfig").to_path().exists() {
            Lifetime::endless(
                "OpenCode 2 is not known to delete snapshots, but it borrows from the project's .git.",
            )
        } else {
            Lifetime::of(DAYS_KEPT, &self.tool(store))
        }
    }
}

/// Each session is a part. Sessions interleave in one run of trees, so a session yields only a memo, and the snapshots
/// are made from all of the memos together.
impl Parser for OpenCode {
    type Part = SessionPlace;

    fn list(
        &self,
        &Input { store, context, .. }: &Input<'_>,
    ) -> Result<Inventory<SessionPlace>, Problem> {
        let (layout, worktree) = locate(store)?;
        let mut inventory = Inventory::default();
        for path in database_paths(&layout.data_dir, context) {
            if let Err(error) = list_database(&path, &layout, &worktree, &mut inventory) {
                inventory.add_unlisted(format!("{path}/"), database::failure(&path, &error));
            }
        }
        if layout.is_shared() {
            let project_id = layout.project_dir.name();
            for (id, stamp) in layout.storage().sessions(project_id) {
                let name = format!("storage/{id}");
                let is_being_written = stamp == Stamp::Busy;
                let place = SessionPlace::Files {
                    storage: layout.storage(),
                    project_id: project_id.into(),
                    id,
                    is_being_written,
                };
                inventory.add(name, stamp, place);
            }
        }
        let others = [
            "refs/kilo/snapshots",
            "packed-refs",
            "objects/info/alternates",
        ]
        .map(|name| store.path.child(name));
        let objects = Stamp::of_files(
            kit::children(&store.path.child("objects"))
                .into_iter()
                .chain(others),
        );
        inventory.shared_stamp = objects.and(&format!(
            "{:?}",
            Repositories::of(store, context).get("").lost_lenders
        ));
        Ok(inventory)
    }

    fn parse(
        &self,
        _: &Input<'_>,
        place: SessionPlace,
        output: &mut Output<'_>,
    ) -> Result<(), Problem> {
        let (session, path, is_being_written) = match place {
            SessionPlace::Database { database, heading } => {
                let database = database.lock();
                let session = database::session(&database, &heading);
                (
                    session.map_err(|error| database::failure(&database.path, &error))?,
                    database.path.clone(),
                    false,
                )
            }
            SessionPlace::Files {
                storage,
                project_id,
                id,
                is_being_written,
            } => (
                storage.session(&project_id, &id),
                storage.0,
                is_being_written,
            ),
        };
        if session.damaged > 0 && !is_being_written {
            let records = count_of(session.damaged, "record");
            let message = format!(
                "{records} of session {} cannot be read; any snapshot named only there is left out.",
                session.id
            );
            output
                .problems
                .push(Problem::new(ProblemKind::Damaged, &path, message));
        }
        output.set_memo(&session);
        Ok(())
    }

    fn combine(&self, input: &Input<'_>, memos: &Memos<'_>, output: &mut Output<'_>) {
        let store = input.store;
        let (layout, worktree) = match locate(store) {
            Ok(found) => found,
            Err(problem) => return output.problems.push(problem),
        };
        let mut repositories = Repositories::of(store, input.context);
        let mut sessions: Vec<Session> = memos.all();
        sessions.push(unnamed_pins(&mut repositories, &sessions));
        let timeline = Timeline {
            worktree: &worktree,
            is_shared: layout.is_shared(),
            app: layout.app(),
            placer: &input.placer,
        };
        let (runs, turns) = timeline.build(&sessions);
        for snapshots in &runs {
            shadow_git::add_snapshots(&mut repositories, snapshots, output);
        }
        output.turns = turns;

        for lender in &repositories.get("").lost_lenders {
            let message = format!(
                "Committed files were borrowed from {lender}, which is gone, so they are unavailable. \
                 If the project has moved, locate it (`backtrail relink`)."
            );
            output
                .problems
                .push(Problem::new(ProblemKind::Damaged, &store.path, message));
        }
        if runs.is_empty() && memos.is_complete {
            let message = "No session names any snapshot here, so none can be listed.";
            output
                .problems
                .push(Problem::new(ProblemKind::Unused, &store.path, message));
        }
        output
            .problems
            .extend(shadow_git::abandoned_packs(&store.path));
        output.bytes = kit::size_beneath(&store.path.child("objects"));
    }
}

/// The store's layout, and its worktree as it was recorded.
fn locate(store: &Store) -> Result<(Layout, AbsPath), Problem> {
    Layout::of(&store.path).zip(shadow_git::worktree_of(&store.path)).ok_or_else(|| {
        let message = "This git directory does not name a folder on this system, so its snapshots cannot be placed.";
        Problem::new(ProblemKind::Unreadable, &store.path, message)
    })
}

/// Adds all of the store's sessions that are in one database, or none of them.
fn list_database(
    path: &AbsPath,
    layout: &Layout,
    worktree: &AbsPath,
    inventory: &mut Inventory<SessionPlace>,
) -> rusqlite::Result<()> {
    let database = Database::open(path)?;
    let mut sessions = Vec::new();
    for heading in database::headings(&database)? {
        if layout.owns(worktree, &heading) {
            sessions.push((Stamp::Text(database::stamp(&database, &heading)?), heading));
        }
    }
    let database = Arc::new(Mutex::new(database));
    for (stamp, heading) in sessions {
        let name = format!("{path}/{}", heading.id);
        inventory.add(
            name,
            stamp,
            SessionPlace::Database {
                database: database.clone(),
                heading,
            },
        );
    }
    inventory.is_being_written |= sqlite::is_being_written(path);
    Ok(())
}

/// The trees that Kilo has pinned and no session names, as when a session was deleted.
fn unnamed_pins(repositories: &mut Repositories, sessions: &[Session]) -> Session {
    let named: HashSet<_> = sessions
        .iter()
        .flat_map(|session| &session.moments)
        .filter_map(Moment::tree)
        .collect();
    let pins = repositories
        .get("")
        .refs("refs/kilo/snapshots/")
        .0
        .into_iter()
        .filter(|(_, tree)| !named.contains(tree));
    let moments = pins.filter_map(|(name, tree)| {
        let time = Timestamp::from_millisecond(name.split('/').next()?.parse().ok()?).ok()?;
        Some(Moment::new(&tree.to_string(), time, When::StepEnd))
    });
    Session {
        moments: moments.collect(),
        ..Session::default()
    }
}
