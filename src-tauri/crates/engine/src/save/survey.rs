//! The first half of a checkpoint: finding the files that it should hold. Nothing is written here.

use super::budget::Allotment;
use super::databases::{CapturedDatabase, capture_all};
use super::request::{CheckpointOptions, CheckpointRequest};
use super::scan::{MOST_IGNORED, Scan};
use crate::config::project_budget;
use crate::disk::{Kind, Stat, Tree};
use crate::error::{Code, Error, Result, cause};
use crate::git::{Inclusion, Selection};
use crate::history::{History, SaveFilter};
use crate::model::{AbsPath, Coverage};
use crate::sqlite;

pub(super) struct Survey<'a> {
    pub history: &'a History,
    pub request: &'a CheckpointRequest,
    pub options: &'a CheckpointOptions<'a>,
    pub tree: Tree,
    pub selection: Selection,
    pub scan: Scan,
    /// The files that were asked for by name.
    pub named: Vec<AbsPath>,
    /// The paths that were asked for by name, and do not exist.
    pub absent: Vec<AbsPath>,
    pub databases: Vec<CapturedDatabase>,
    pub coverage: Coverage,
    pub allotment: Allotment,
    /// The folders that were scanned, relative to the project.
    folders: Vec<String>,
}

impl<'a> Survey<'a> {
    /// With no `paths`, it surveys the whole project.
    pub fn make(
        history: &'a History,
        request: &'a CheckpointRequest,
        options: &'a CheckpointOptions<'a>,
        paths: &[AbsPath],
        filter: SaveFilter<'_>,
        selection: Selection,
    ) -> Result<Self> {
        let project = &request.project;
        if let Some(path) = paths
            .iter()
            .find(|path| options.is_strict && !project.contains(path))
        {
            let message =
                format!("{path} is not in {project}. Take a checkpoint of each project by itself.");
            return Err(Error::at(Code::Usage, path, message));
        }
        let anchor = project.common_folder(paths.iter().filter(|path| *path != project));
        let opened = if paths.is_empty() {
            Tree::open(&anchor)
        } else {
            Tree::open_nearest(&anchor, &Default::default())
        };
        let mut survey = Self {
            history,
            request,
            options,
            tree: opened.map_err(|error| Error::io("open", &anchor, &error))?,
            selection,
            scan: Scan::default(),
            named: Vec::new(),
            absent: Vec::new(),
            databases: Vec::new(),
            coverage: Coverage::Files,
            allotment: Allotment::default(),
            folders: Vec::new(),
        };
        let is_whole = paths.is_empty() || paths.contains(project);
        let budget = is_whole.then(|| project_budget(&history.context));
        survey.scan.room_for_ignored = budget.filter(|bytes| *bytes > 0).map(|_| MOST_IGNORED);
        for path in if paths.is_empty() {
            std::slice::from_ref(project)
        } else {
            paths
        } {
            survey.add(path, filter)?;
        }
        for folder in options
            .named
            .iter()
            .filter(|_| !is_whole)
            .flat_map(|named| &named.folders)
        {
            let stat = folder
                .relative_to(survey.tree.path())
                .and_then(|name| survey.tree.stat(&name).ok()?);
            if let Some(stat) = stat.filter(|stat| stat.kind == Kind::Folder) {
                survey.scan.folder_modes.insert(folder.clone(), stat.mode);
            }
        }
        survey.databases = capture_all(history, request, filter)?;
        survey.scan.files.retain(|path, _| {
            !survey
                .databases
                .iter()
                .any(|database| database.stands_for(path))
        });
        survey.leave_out_shredded();
        survey.allotment =
            Allotment::new(&survey.scan, options, project, request.max_bytes, budget);
        if let Some(tell) = options.will_read {
            tell(survey.allotment.files, survey.allotment.bytes);
        }
        if !survey.folders.is_empty() {
            let folders = std::mem::take(&mut survey.folders);
            survey.coverage = Coverage::Checkpoint {
                folders,
                left_out: survey.scan.left_out.clone(),
            };
        }
        Ok(survey)
    }

    fn leave_out_shredded(&mut self) {
        for path in self.options.named.iter().flat_map(|named| &named.shredded) {
            if self.scan.files.remove(path).is_some() {
                let name = path.relative_to(&self.request.project);
                self.scan.left_out.extend(name.map(|name| name.to_string()));
                self.scan.left_out.sort();
            }
        }
    }

    /// Adds one path that was asked for.
    fn add(&mut self, path: &AbsPath, filter: SaveFilter<'_>) -> Result<()> {
        let project = &self.request.project;
        let is_strict = self.options.is_strict;
        let unreadable = |error| Error::io("read", path, &error);
        // What a command names is saved as far as it can be, and one path that cannot be must not cost the others.
        let named = self
            .options
            .named
            .filter(|_| !self.request.paths.is_empty());
        if let Some(reason) = named.and_then(|named| named.unsaved.get(path)) {
            self.scan.unlisted.push((path.clone(), (*reason).into()));
            return Ok(());
        }
        let name = path.relative_to(self.tree.path());
        let stat = match name.as_ref().map(|name| self.tree.stat(name)).transpose() {
            Err(error) if named.is_some() => {
                let reason = format!("it could not be read: {}", cause(&error));
                self.scan.unlisted.push((path.clone(), reason));
                return Ok(());
            }
            stat => stat.map_err(unreadable)?.flatten(),
        };
        // A file that a step has turned into a folder is gone, and the folder's files were not named.
        let stat = stat.filter(|stat| named.is_none() || stat.kind != Kind::Folder);

        if let Some(reason) = filter.exclusion(path) {
            let refusal = Error::at(
                Code::Refused,
                path,
                format!("Cannot save {path}: {reason}."),
            );
            return if is_strict { Err(refusal) } else { Ok(()) };
        }
        let is_excluded_file = || self.selection.of_file(path, || 0) == Inclusion::Excluded;
        // Only the user may override their own rule.
        let is_agents_request = is_strict && self.request.agent.is_some();
        if is_agents_request
            && (is_excluded_file() || self.selection.of_folder(path) == Inclusion::Excluded)
        {
            return Err(Error::at(
                Code::Refused,
                path,
                format!("Cannot save {path}: it is in .backtrailignore."),
            ));
        }
        if path == project
            || stat.is_some_and(|stat| stat.kind == Kind::Folder && project.contains(path))
        {
            self.selection.admit(path);
            self.scan
                .add_folder(self.history, &self.tree, name, &self.selection, filter)
                .map_err(unreadable)?;
            self.folders.push(
                path.relative_to(project)
                    .map(|folder| folder.to_string())
                    .unwrap_or_default(),
            );
            return Ok(());
        }
        // `.backtrailignore` is how a user keeps a secret out of the vault, so a hook obeys it even for a named file.
        if !is_strict && is_excluded_file() {
            return Ok(());
        }
        match stat {
            Some(stat) if matches!(stat.kind, Kind::File | Kind::Link) => self.add_file(path, stat),
            _ if is_strict => {
                let message = format!("There is no file or folder at {path}. Check the path.");
                return Err(Error::at(Code::NotFound, path, message));
            }
            None => self.absent.push(path.clone()),
            Some(_) => {}
        }
        Ok(())
    }

    /// A database brings its companions with it.
    fn add_file(&mut self, path: &AbsPath, stat: Stat) {
        self.scan.files.insert(path.clone(), stat);
        self.named.push(path.clone());
        for companion in sqlite::parts(path).skip(1).filter(sqlite::is_companion) {
            let stat = companion
                .relative_to(self.tree.path())
                .and_then(|name| self.tree.stat(&name).ok()?);
            if let Some(stat) = stat.filter(|stat| stat.kind == Kind::File) {
                self.scan.files.insert(companion, stat);
            }
        }
    }
}
