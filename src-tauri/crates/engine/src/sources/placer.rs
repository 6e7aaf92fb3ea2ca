//! Turns the paths that a tool recorded into today's paths, and says which project they belong to.
//!
//! A project may have moved since a path was recorded, or may have been reached through a link. Readers pass in what
//! was recorded and when, and need not know of either.

use std::collections::HashMap;
use std::sync::OnceLock;

use jiff::Timestamp;
use parking_lot::Mutex;

use super::update::IndexView;
use crate::config::{Context, Moves};
use crate::disk;
use crate::model::{AbsPath, Store};

pub(crate) struct Placer<'a> {
    store: &'a Store,
    context: &'a Context,
    index: Option<&'a dyn IndexView>,
    moves: OnceLock<Moves>,
    agent_projects: OnceLock<Vec<AbsPath>>,
    /// For each folder, its project as the folder spells it, and the project's real path.
    projects: Mutex<HashMap<AbsPath, (AbsPath, AbsPath)>>,
    /// The real path of each folder that an agent worked in. A transcript asks for it on every row.
    workdirs: Mutex<HashMap<AbsPath, AbsPath>>,
}

/// The folder that an agent worked in at some time.
pub(super) struct Workdir<'a> {
    pub project: AbsPath,
    /// The folder after any move, with its links not resolved.
    moved: AbsPath,
    time: Timestamp,
    moves: &'a Moves,
}

impl Workdir<'_> {
    /// Today's path of a file that the agent named.
    pub fn place(&self, recorded: &AbsPath) -> AbsPath {
        let moved = self.moves.apply(recorded, self.time);
        moved.rebased(&self.moved, &self.project).unwrap_or(moved)
    }
}

impl<'a> Placer<'a> {
    pub(super) fn new(
        store: &'a Store,
        context: &'a Context,
        index: Option<&'a dyn IndexView>,
    ) -> Self {
        Self {
            store,
            context,
            index,
            moves: OnceLock::new(),
            agent_projects: OnceLock::new(),
            projects: Mutex::default(),
            workdirs: Mutex::default(),
        }
    }

    /// A store that is not trusted lies inside its project and moves with it, so no move applies to its paths.
    fn moves(&self) -> &Moves {
        self.moves.get_or_init(|| {
            if self.store.trusted {
                Moves::load(self.context)
            } else {
                Moves::default()
            }
        })
    }

    fn agent_projects(&self) -> &[AbsPath] {
        self.agent_projects.get_or_init(|| {
            self.index
                .map(IndexView::named_projects)
                .unwrap_or_default()
        })
    }

    pub(super) fn home(&self) -> AbsPath {
        AbsPath::new(&self.context.home)
    }

    fn is_too_wide(&self, folder: &AbsPath) -> bool {
        disk::is_home_or_above(folder, &self.context.home)
    }

    /// Today's path of a file or folder that was recorded at `time`.
    pub(super) fn path(&self, recorded: &AbsPath, time: Timestamp) -> AbsPath {
        self.moves().apply(recorded, time)
    }

    /// Every path that a folder has had, for a tool that does not say when it recorded the folder.
    pub(super) fn all_paths(&self, recorded: &AbsPath) -> Vec<AbsPath> {
        self.moves().places(recorded)
    }

    /// Today's path of a project that was recorded at `time`.
    pub(super) fn project(&self, recorded: &AbsPath, time: Timestamp) -> AbsPath {
        self.moves().project(recorded, time)
    }

    /// The same, with a way to place the files that were named from that folder.
    pub(super) fn workdir(&self, recorded: &AbsPath, time: Timestamp) -> Workdir<'_> {
        let real_path = |moved: &AbsPath| {
            let mut known = self.workdirs.lock();
            known
                .entry(moved.clone())
                .or_insert_with(|| disk::real_path(&moved.to_path()))
                .clone()
        };
        Workdir {
            project: self.moves().project_by(recorded, time, real_path),
            moved: self.path(recorded, time),
            time,
            moves: self.moves(),
        }
    }

    /// The project and today's path of a file, for a tool that names no project. `workspaces` count as projects, and
    /// must be the same in every call.
    pub(super) fn project_and_path(
        &self,
        recorded: &AbsPath,
        time: Timestamp,
        workspaces: &[AbsPath],
    ) -> Option<(AbsPath, AbsPath)> {
        let path = self.path(recorded, time);
        let mut projects = self.projects.lock();
        let (spelled, real) = projects.entry(path.parent()?).or_insert_with_key(|folder| {
            let mut above = folder
                .ancestors()
                .take_while(|folder| !self.is_too_wide(folder));
            let marked = above.find(|folder| {
                disk::is_project(folder)
                    || workspaces.contains(folder)
                    || self.agent_projects().contains(folder)
            });
            // A project that was deleted outright has lost its markers with it.
            let gone = folder
                .ancestors()
                .take_while(|folder| !folder.to_path().exists())
                .last();
            let project = marked
                .or(gone.filter(|gone| !self.is_too_wide(gone)))
                .unwrap_or_else(|| folder.clone());
            (project.clone(), disk::real_path(&project.to_path()))
        });
        Some((real.clone(), path.rebased(spelled, real)?))
    }

    /// The closest project that holds all of `files`, or else the closest folder that does. `holder` counts as a
    /// project, and is the answer if there are no files.
    pub(super) fn project_holding(&self, files: &[&AbsPath], holder: &AbsPath) -> AbsPath {
        let Some(first) = files.first() else {
            return holder.clone();
        };
        let holds_all = |folder: &AbsPath| files.iter().all(|path| folder.contains(path));
        let shared: Vec<AbsPath> = first.ancestors().skip(1).filter(holds_all).collect();
        let marked = shared
            .iter()
            .find(|folder| *folder == holder || disk::is_project(folder));
        marked.or(shared.first()).unwrap_or(holder).clone()
    }

    /// `folder` if it is a project; else the closest folder around it that an agent has worked in; else `folder`.
    pub(super) fn project_around(&self, folder: &AbsPath) -> AbsPath {
        if disk::is_project(folder) {
            return folder.clone();
        }
        let around = self
            .agent_projects()
            .iter()
            .rfind(|named| named.contains(folder) && !self.is_too_wide(named));
        around.unwrap_or(folder).clone()
    }
}
