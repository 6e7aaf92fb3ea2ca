//! Where a command stands, and how the names and paths that were typed are understood from there.

use std::path::{Path, PathBuf};

use backtrail_engine::{AbsPath, Code, Context, Engine, Error, Problem, Result, SnapshotRef};

use crate::output::Output;
use crate::words;

const MOST_PROBLEMS_SHOWN: usize = 5;

pub struct Session<'a> {
    pub engine: Engine,
    pub output: &'a Output,
    /// The current project.
    pub project: AbsPath,
    working_folder: PathBuf,
}

impl<'a> Session<'a> {
    pub fn start(context: Context, directory: Option<&Path>, output: &'a Output) -> Result<Self> {
        let given = directory.unwrap_or(Path::new("."));
        let folder = std::path::absolute(given).and_then(|folder| std::fs::read_dir(&folder).map(|_| folder));
        let working_folder = folder.map_err(|error| {
            Error::new(
                Code::NotFound,
                format!(
                    "Cannot work in {}: {error}. Go to a folder that exists, or name one with -C.",
                    given.display()
                ),
            )
        })?;
        let engine = Engine::open(context, output.listener());
        Ok(Self { project: engine.project_at(&working_folder), engine, output, working_folder })
    }

    pub fn absolute(&self, path: &Path) -> PathBuf {
        self.working_folder.join(path)
    }

    /// Brings up to date whatever could have history for these paths, or with none, for the current project.
    pub fn paths(&self, typed: &[PathBuf]) -> Result<Vec<AbsPath>> {
        self.engine.refresh(&self.project, false)?;
        typed.iter().map(|path| self.engine.identify(&self.absolute(path))).collect()
    }

    pub fn path(&self, typed: &Path) -> Result<AbsPath> {
        self.paths(&[])?;
        self.engine.identify(&self.absolute(typed))
    }

    /// A path says which project is meant better than the working folder does.
    pub fn snapshot(&self, name: &str, paths: &[AbsPath]) -> SnapshotRef {
        let project = paths.first().map(|path| {
            let path = path.to_path();
            self.engine.project_at(path.parent().filter(|_| !path.is_dir() || path.is_symlink()).unwrap_or(&path))
        });
        SnapshotRef::new(name, project.unwrap_or_else(|| self.project.clone()))
    }

    /// From the working folder if the path is beneath it, else from home, else whole.
    pub fn shown(&self, path: &AbsPath) -> String {
        let here = AbsPath::new(&self.working_folder);
        if here.contains(path) && here != *path { path.shown_from(&here) } else { self.shown_from_home(path) }
    }

    pub fn shown_from_home(&self, path: &AbsPath) -> String {
        let home = AbsPath::new(self.engine.context().home());
        match home.contains(path) {
            true if home == *path => "~".into(),
            true => format!("~/{}", path.shown_from(&home)),
            false => path.to_string(),
        }
    }

    pub fn time(&self, time: jiff::Timestamp) -> String {
        words::time(time, self.engine.context())
    }

    pub fn warn_of(&self, problems: &[Problem]) {
        for problem in problems.iter().take(MOST_PROBLEMS_SHOWN) {
            self.output.warn(format!("{}: {}", self.shown(&problem.path), problem.message));
        }
        if let more @ 1.. = problems.len().saturating_sub(MOST_PROBLEMS_SHOWN) {
            self.output.warn(format!(
                "{} in all, {more} not shown. `backtrail scan` lists them.",
                words::count(problems.len(), "problem")
            ));
        }
    }
}
