//! The built-in snapshots of OpenCode and Kilo: bare trees in a shadow git directory, which sessions name.

pub(super) mod config;
pub(super) mod database;
mod session;
mod storage;
mod timeline;

use std::collections::HashSet;
use std::io;

use jiff::Timestamp;

use super::git::{
    Repositories, {self},
};
use super::{Colour, StoreInfo};
use super::{Known, Lifetime, Part, Places, Reader, Source, Update, Watched, plain};
use crate::config::{Context, Moves, Settings};
use crate::model::{AbsPath, Problem, ProblemKind, Store, count_of};
use crate::sqlite;
use database::Database;
use session::{Heading, Moment, Session, When};
use storage::Storage;
use timeline::Timeline;

const KIND: &str = "opencode";
const FOLDER: &str = "snapshot";
const DAYS_KEPT: u32 = 7;

pub(super) struct OpenCode;

/// `<data>/snapshot/<project id>[/<worktree key>]`
struct Layout {
    git_dir: AbsPath,
    data_dir: AbsPath,
    project_dir: AbsPath,
}

/// Where one session is recorded.
enum Origin {
    Database(usize, Heading),
    Storage(String),
}

#[derive(Default)]
struct Survey {
    databases: Vec<Database>,
    /// Each with its part's name and stamp.
    sessions: Vec<(String, Option<String>, Origin)>,
    failures: Vec<Problem>,
}

impl Layout {
    fn of(git_dir: &AbsPath) -> Option<Self> {
        let is_top = |folder: &AbsPath| folder.parent().is_some_and(|parent| parent.name() == FOLDER);
        let project_dir = git_dir.ancestors().take(2).find(is_top)?;
        Some(Self { git_dir: git_dir.clone(), data_dir: project_dir.parent()?.parent()?, project_dir })
    }

    fn is_shared(&self) -> bool {
        self.git_dir == self.project_dir
    }

    fn app(&self) -> &'static str {
        let is_kilo = self.data_dir.name() == "kilo" || self.data_dir.child("kilo.db").to_path().exists();
        if is_kilo { "kilo" } else { "opencode" }
    }

    fn storage(&self) -> Storage {
        Storage(self.data_dir.child("storage"))
    }

    /// A project's id can change under its sessions, so the folder counts first.
    fn owns(&self, worktree: &AbsPath, session: &Heading) -> bool {
        let Some(directory) = &session.directory else { return false };
        let is_another_worktree =
            |folder: AbsPath| self.project_dir.child(&git::key_of(folder.as_str())).to_path().exists();
        let is_beneath = || {
            worktree.contains(directory)
                && !directory.ancestors().take_while(|folder| folder != worktree).any(is_another_worktree)
        };
        directory == worktree || (session.project_id == self.project_dir.name() && (self.is_shared() || is_beneath()))
    }

    fn survey(&self, worktree: &AbsPath, context: &Context) -> Survey {
        let mut survey = Survey::default();
        for path in database::paths_in(&self.data_dir, context) {
            let listed = Database::open(&path).and_then(|database| {
                for heading in database.headings()?.into_iter().filter(|heading| self.owns(worktree, heading)) {
                    let (name, stamp) = (format!("{path}/{}", heading.id), database.stamp(&heading)?);
                    survey.sessions.push((name, Some(stamp), Origin::Database(survey.databases.len(), heading)));
                }
                Ok(database)
            });
            match listed {
                Ok(database) => survey.databases.push(database),
                Err(error) => {
                    survey.sessions.retain(|(name, ..)| !is_part_of(name, &path));
                    survey.failures.push(database::failure(&path, &error));
                }
            }
        }
        if self.is_shared() {
            let stored = self.storage().sessions(self.project_dir.name()).into_iter();
            survey.sessions.extend(stored.map(|(id, stamp)| (format!("storage/{id}"), stamp, Origin::Storage(id))));
        }
        survey
    }

    /// Reads those that have changed, and remembers the rest.
    fn sessions(&self, survey: Survey, known: &Known<'_>, update: &mut Update) -> Vec<Session> {
        let recall = |name: &str| serde_json::from_str::<Session>(&known.memory.memo(name)?).ok();
        let (Survey { databases, sessions: listed, mut failures }, mut sessions) = (survey, Vec::new());
        for (name, stamp, origin) in listed {
            update.unsettled |= stamp.is_none();
            if let Some(session) = known.part_stands(&name, stamp.as_deref()).then(|| recall(&name)).flatten() {
                update.unchanged_parts.push(name);
                sessions.push(session);
                continue;
            }
            let (place, read) = match origin {
                Origin::Database(which, heading) => (databases[which].path.clone(), databases[which].session(&heading)),
                Origin::Storage(id) => (self.storage().0, Ok(self.storage().session(self.project_dir.name(), &id))),
            };
            let Ok(session) = read.map_err(|error| failures.push(database::failure(&place, &error))) else { continue };
            let message = format!(
                "{} of session {} cannot be read; any snapshot named only there is left out.",
                count_of(session.damaged, "record"),
                session.id
            );
            let problems = Vec::from_iter(
                (session.damaged > 0 && stamp.is_some()).then(|| Problem::new(ProblemKind::Damaged, &place, message)),
            );
            let memo = serde_json::to_string(&session).unwrap_or_default();
            update.parts.push(Part { name, stamp: stamp.unwrap_or_default(), memo, bytes: 0, problems });
            sessions.push(session);
        }
        let settled: HashSet<String> =
            update.parts.iter().map(|part| &part.name).chain(&update.unchanged_parts).cloned().collect();
        for name in known.parts.keys().filter(|name| !settled.contains(*name)) {
            if failures.iter().any(|failure| is_part_of(name, &failure.path)) {
                update.unchanged_parts.push(name.clone());
                sessions.extend(recall(name));
            }
        }
        update.unsettled |= databases.iter().any(|database| sqlite::is_being_written(&database.path));
        update.is_partial = !failures.is_empty();
        update.problems.extend(failures);
        sessions
    }
}

fn is_part_of(name: &str, database: &AbsPath) -> bool {
    name.rsplit_once('/').is_some_and(|(path, _)| path == database.as_str())
}

/// The trees that Kilo has pinned and no session names, as when a session was deleted.
fn unnamed_pins(repositories: &mut Repositories, sessions: &[Session]) -> Session {
    let named: HashSet<_> = sessions.iter().flat_map(|session| &session.moments).filter_map(Moment::tree).collect();
    let pins =
        repositories.get("").refs("refs/kilo/snapshots/").0.into_iter().filter(|(_, tree)| !named.contains(tree));
    let moments = pins.filter_map(|(name, tree)| {
        let time = Timestamp::from_millisecond(name.split('/').next()?.parse().ok()?).ok()?;
        Some(Moment::new(&tree.to_string(), time, When::StepEnd))
    });
    Session { moments: moments.collect(), ..Session::default() }
}

impl Source for OpenCode {
    fn info(&self) -> StoreInfo {
        StoreInfo {
            kind: KIND,
            title: "OpenCode",
            description: "A git project's whole tree at each step of an OpenCode or Kilo session.",
            colour: Colour { light: "#0c7d74", dark: "#45cbbd" },
            agent_titles: &[("kilo", "Kilo")],
        }
    }

    fn tool(&self, store: &Store) -> String {
        if Layout::of(&store.path).is_some_and(|layout| layout.app() == "kilo") { "Kilo" } else { "OpenCode" }.into()
    }

    fn add_places(&self, context: &Context, settings: &Settings, places: &mut Places) {
        for data_dir in config::APPS.map(|app| config::data_dir(context, app)) {
            places.stores.extend(self.stores_at(&data_dir, &Moves::of(settings)));
            places.store_parent_dirs.push(data_dir);
        }
    }

    fn stores_at(&self, folder: &AbsPath, moves: &Moves) -> Vec<Store> {
        let top = if folder.name() == FOLDER { folder.clone() } else { folder.child(FOLDER) };
        let store = |path: AbsPath, is_shared: bool| {
            let has = |name: &str| path.child(name).to_path().exists();
            (has("HEAD") && has("objects") && !path.to_path().is_symlink()).then(|| {
                let project =
                    git::worktree_of(&path).filter(|_| !is_shared).and_then(|worktree| moves.only_place(&worktree));
                Store { kind: KIND, path: path.clone(), project, trusted: true }
            })
        };
        let in_project = |project: AbsPath| {
            let keyed = plain::children(&project).into_iter().filter_map(|path| store(path, false));
            store(project, true).into_iter().chain(keyed)
        };
        plain::children(&top).into_iter().flat_map(in_project).collect()
    }

    fn watched(&self, store: &Store, context: &Context) -> Vec<Watched> {
        let Some(layout) = Layout::of(&store.path) else { return Vec::new() };
        let mut folders = vec![store.path.clone(), layout.data_dir.clone()];
        folders.extend(database::paths_in(&layout.data_dir, context).iter().filter_map(AbsPath::parent));
        if layout.is_shared() {
            folders.extend([
                layout.storage().folder("session", layout.project_dir.name()),
                layout.storage().0.child("part"),
            ]);
        }
        folders.into_iter().map(Watched::alone).collect()
    }

    fn cursor(&self, store: &Store, context: &Context) -> Option<String> {
        let (layout, worktree) = Layout::of(&store.path).zip(git::worktree_of(&store.path))?;
        let survey = Some(layout.survey(&worktree, context)).filter(|survey| survey.failures.is_empty())?;
        let others =
            ["refs/kilo/snapshots", "packed-refs", "objects/info/alternates"].map(|name| store.path.child(name));
        let objects = plain::stamp_of(plain::children(&store.path.child("objects")).into_iter().chain(others))?;
        let lost = format!("{:?}", Repositories::of(store, context).get("").lost_lenders);
        let sessions = survey.sessions.iter().map(|(name, stamp, _)| (name.as_str(), stamp.as_deref()));
        plain::joined(sessions.chain([(lost.as_str(), Some(objects.as_str()))]))
    }

    fn read(&self, store: &Store, known: &Known<'_>, context: &Context) -> Result<Update, Problem> {
        let (layout, worktree) = Layout::of(&store.path).zip(git::worktree_of(&store.path)).ok_or_else(|| {
            let message =
                "This git directory does not name a folder on this system, so its snapshots cannot be placed.";
            Problem::new(ProblemKind::Unreadable, &store.path, message)
        })?;
        let (mut update, mut repositories) = (Update::default(), Repositories::of(store, context));
        let mut sessions = layout.sessions(layout.survey(&worktree, context), known, &mut update);
        sessions.push(unnamed_pins(&mut repositories, &sessions));
        let timeline = Timeline {
            worktree: &worktree,
            is_shared: layout.is_shared(),
            app: layout.app(),
            moves: &Moves::load(context),
        };
        let (runs, turns) = timeline.build(&sessions);
        runs.iter().for_each(|captures| git::record(&mut repositories, captures, known, &mut update));
        update.turns = turns;

        update.problems.extend(repositories.get("").lost_lenders.iter().map(|lender| {
            let message = format!(
                "Committed files were borrowed from {lender}, which is gone, so they are unavailable. \
                 If the project has moved, locate it (`backtrail relink`)."
            );
            Problem::new(ProblemKind::Damaged, &store.path, message)
        }));
        if runs.is_empty() && !update.is_partial {
            let message = "No session names any snapshot here, so none can be listed.";
            update.problems.push(Problem::new(ProblemKind::Unused, &store.path, message));
        }
        update.problems.extend(git::abandoned_packs(&store.path));
        update.shared_bytes = plain::size_beneath(&store.path.child("objects"));
        Ok(update)
    }

    fn open(&self, store: &Store, context: &Context) -> io::Result<Box<dyn Reader>> {
        Ok(Box::new(Repositories::of(store, context)))
    }

    fn lifetime(&self, store: &Store, _: &Context) -> Lifetime {
        match store.path.child("opencode.gitconfig").to_path().exists() {
            true => Lifetime::endless(
                "OpenCode 2 is not known to delete snapshots, but it borrows from the project's .git.",
            ),
            false => Lifetime::of(DAYS_KEPT, &self.tool(store)),
        }
    }
}
