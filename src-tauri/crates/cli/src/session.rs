//! A command's working folder and project, and how typed names and paths are resolved from them.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};

use backtrail_engine::{
    AbsPath, Code, Context, Engine, Error, Problem, Result, SnapshotRef, Version,
};

use crate::output::Output;
use crate::suggestions;
use crate::words;

const MOST_PROBLEMS_SHOWN: usize = 5;

pub struct Session<'a> {
    pub engine: Engine,
    pub output: &'a Output,
    /// The current project. It is found on first use, because finding it can mean indexing the agents' stores.
    pub project: LazyCell<AbsPath, Box<dyn FnOnce() -> AbsPath>>,
    working_folder: PathBuf,
}

impl<'a> Session<'a> {
    pub fn start(context: Context, directory: Option<&Path>, output: &'a Output) -> Result<Self> {
        let given = directory.unwrap_or(Path::new("."));
        // The shell still knows the name of a working folder that an agent has deleted.
        let from_shell = |error| {
            std::env::var_os("PWD")
                .map(|folder| Path::new(&folder).join(given))
                .filter(|folder| folder.is_absolute())
                .ok_or(error)
        };
        let engine = Engine::open(context, output.listener());
        engine.report_upgrade();
        let folder = std::path::absolute(given)
            .or_else(from_shell)
            .and_then(|folder| match std::fs::read_dir(&folder) {
                Err(error) if !engine.had_files_in(&folder) => Err(error),
                _ => Ok(folder),
            });
        let working_folder = folder.map_err(|error| {
            let next = suggestions::for_path_on_disk(&Path::new(".").join(given))
                .unwrap_or_else(|| "Go to a folder that exists, or name one with -C.".into());
            let message = format!("Cannot work in {}: {error}. {next}", given.display());
            Error::new(Code::NotFound, message)
        })?;
        let find_project = {
            let engine = engine.clone();
            let folder = working_folder.clone();
            move || engine.find_project(&folder)
        };
        Ok(Self {
            project: LazyCell::new(Box::new(find_project)),
            engine,
            output,
            working_folder,
        })
    }

    pub fn project(&self) -> &AbsPath {
        &self.project
    }

    /// `None` if the working folder is in no project.
    pub fn enclosing_project(&self) -> Option<AbsPath> {
        self.engine.enclosing_project(&self.working_folder)
    }

    pub fn absolute(&self, path: &Path) -> PathBuf {
        self.working_folder.join(path)
    }

    /// Resolves typed paths, and refreshes the stores that could have history for them or for the current project.
    pub fn paths(&self, typed: &[PathBuf]) -> Result<Vec<AbsPath>> {
        self.engine.refresh(&self.project, false)?;
        typed
            .iter()
            .map(|path| self.engine.identify(&self.absolute(path)))
            .collect()
    }

    pub fn path(&self, typed: &Path) -> Result<AbsPath> {
        self.paths(&[])?;
        self.engine.identify(&self.absolute(typed))
    }

    /// Names a snapshot in the project of the first path, or in the current project if there is no path.
    pub fn snapshot(&self, name: &str, paths: &[AbsPath]) -> SnapshotRef {
        // A project's store may also hold a file from outside it.
        let is_held_here = |path: &AbsPath| {
            let is_here = |version: &Version| version.project == *self.project;
            !self.project.contains(path)
                && self
                    .engine
                    .stored_versions(path)
                    .is_ok_and(|versions| versions.iter().any(is_here))
        };
        let project = paths
            .first()
            .filter(|path| !is_held_here(path))
            .map(|path| {
                let path = path.to_path();
                self.engine.find_project(
                    path.parent()
                        .filter(|_| !path.is_dir() || path.is_symlink())
                        .unwrap_or(&path),
                )
            });
        SnapshotRef::new(name, project.unwrap_or_else(|| self.project.clone()))
    }

    /// Like [`snapshot`](Self::snapshot), but with one file named, `latest` is the newest snapshot that has that file.
    pub fn snapshot_to_read(&self, name: &str, paths: &[AbsPath]) -> Result<SnapshotRef> {
        let newest = match paths {
            [path] if name == SnapshotRef::LATEST => {
                self.engine.stored_versions(path)?.into_iter().next()
            }
            _ => None,
        };
        Ok(newest.map_or_else(
            || self.snapshot(name, paths),
            |version| SnapshotRef::new(version.snapshot, version.project),
        ))
    }

    /// Rewords "not found" if the user typed a path in place of a snapshot, as those who know git often do.
    pub fn explain_if_path(
        &self,
        name: &str,
        better_command: impl FnOnce() -> &'static str,
        error: Error,
    ) -> Error {
        let is_path = || {
            let path = self.absolute(name.as_ref());
            path.exists() || self.engine.had_files_in(&path)
        };
        if error.code != Code::NotFound || error.path.is_some() || !is_path() {
            return error;
        }
        let message = format!(
            "\"{name}\" is a path, and the snapshot comes first. Try `backtrail {} {name}`.",
            better_command()
        );
        Error::new(Code::NotFound, message)
    }

    /// Shows a path relative to the working folder if it is beneath it, else relative to home, else whole.
    pub fn shown(&self, path: &AbsPath) -> String {
        let here = AbsPath::new(&self.working_folder);
        if here.contains(path) && here != *path {
            path.shown_from(&here)
        } else {
            self.shown_from_home(path)
        }
    }

    pub fn shown_from_home(&self, path: &AbsPath) -> String {
        let home = AbsPath::new(self.engine.context().home());
        if home == *path {
            "~".into()
        } else if home.contains(path) {
            format!("~/{}", path.shown_from(&home))
        } else {
            path.to_string()
        }
    }

    pub fn time(&self, time: jiff::Timestamp) -> String {
        words::time(time, self.engine.context())
    }

    pub fn warn_of(&self, problems: &[Problem]) {
        for problem in problems.iter().take(MOST_PROBLEMS_SHOWN) {
            self.output.warn(format!(
                "{}: {}",
                self.shown(&problem.path),
                problem.message
            ));
        }
        if let more @ 1.. = problems.len().saturating_sub(MOST_PROBLEMS_SHOWN) {
            self.output.warn(format!(
                "{} in all, {more} not shown. `backtrail scan` lists them.",
                words::count(problems.len(), "problem")
            ));
        }
    }
}
