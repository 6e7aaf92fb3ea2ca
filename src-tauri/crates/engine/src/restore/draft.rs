//! A plan in the making: takes in what each path should become, and keeps the steps that are needed and allowed.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Write};

use super::{Plan, Preview, modes};
use crate::capture::cannot_save;
use crate::disk::{Found, Kind, Tree};
use crate::error::{Error, Result, cause};
use crate::history::{Contents, Copy, Fences, History};
use crate::model::{AbsPath, Action, Content, RelPath, Remark, SnapshotId, State, count_of};
use crate::vault::{Logged, Step, Vault};

pub(super) struct Draft<'a> {
    pub tree: Tree,
    pub contents: Contents<'a>,
    pub steps: BTreeMap<RelPath, Step>,
    /// What the user takes to be at each path, where that is known.
    pub expected: HashMap<RelPath, State>,
    pub skipped: Vec<Remark>,
    pub left: Vec<Remark>,
    warnings: Vec<Remark>,
    project: AbsPath,
    fences: &'a Fences,
    /// Where the bytes of a state from the restore log are.
    vault: Option<&'a Vault>,
    copies: HashMap<Content, Copy>,
    /// Whether each folder that has been looked at is a git directory.
    git_folders: HashMap<RelPath, bool>,
}

impl<'a> Draft<'a> {
    /// Paths are walked from `anchor` without following links.
    pub fn new(
        history: &'a History,
        fences: &'a Fences,
        vault: Option<&'a Vault>,
        anchor: &AbsPath,
        project: &AbsPath,
    ) -> Result<Self> {
        Ok(Self {
            tree: Tree::open_nearest(anchor, &history.hashes).map_err(|error| Error::io("open", anchor, &error))?,
            contents: Contents::new(history, fences),
            steps: BTreeMap::new(),
            expected: HashMap::new(),
            skipped: Vec::new(),
            left: Vec::new(),
            warnings: Vec::new(),
            project: project.clone(),
            fences,
            vault,
            copies: HashMap::new(),
            git_folders: HashMap::new(),
        })
    }

    pub fn skip(&mut self, path: &AbsPath, reason: impl Into<String>) {
        self.skipped.push(Remark::new(path.clone(), reason));
    }

    pub fn skip_step(&mut self, path: &RelPath, reason: impl Into<String>) {
        if self.steps.remove(path).is_some() {
            self.skip(&self.tree.path().join(path), reason);
        }
    }

    /// What is at `path` now, or `None` once it has been skipped. A file that cannot be read cannot be saved first,
    /// and that stops the whole restore.
    fn look(&mut self, path: &AbsPath) -> Result<Option<(RelPath, State)>> {
        let refusal = self.fences.refusal(path);
        let reason = match path.relative_to(self.tree.path()).filter(|_| !self.fences.is_own(path)) {
            None => refusal.unwrap_or("it lies outside the folder that is being restored"),
            Some(relative) => match self.tree.look(&relative) {
                Ok(Found::Is(state)) => return Ok(Some((relative, state))),
                // Whether the link may go is settled with the other folders.
                Ok(Found::BehindLink(_)) => return Ok(Some((relative, State::Absent))),
                Ok(Found::Special) => "a pipe, socket or device is in its place, and that cannot be saved first",
                Err(error) if error.kind() == io::ErrorKind::InvalidFilename => "its name is too long for this disk",
                Err(error) => refusal.ok_or_else(|| cannot_save(path, &error))?,
            },
        };
        self.skip(path, reason);
        Ok(None)
    }

    /// Wants a copy from a store at `path`.
    pub fn want_copy(&mut self, path: &AbsPath, copy: &Copy) -> Result<()> {
        let Some((relative, before)) = self.look(path)? else { return Ok(()) };
        let live_mode = if let State::File { mode, .. } = before { Some(mode) } else { None };
        let state = |content| match copy.is_link {
            true => State::Link { content },
            false => State::File { content, mode: modes::restored(copy.mode, live_mode) },
        };
        let may_be_equal = copy.is_link || before.content().is_some_and(|live| live.size == copy.size);
        if may_be_equal && self.contents.content(copy).is_ok_and(|content| state(content) == before) {
            if copy.mode.zip(live_mode).is_some_and(|(recorded, live)| recorded & !live & 0o044 != 0) {
                let reason = "only its permissions differ, and a restore never lets more people read a file";
                self.left.push(Remark::new(path.clone(), reason));
            }
            return Ok(());
        }
        // Read in full now, so that the plan promises nothing that the store cannot give.
        match self.contents.read(copy, &mut io::sink()) {
            Ok(content) => {
                self.copies.insert(content, copy.clone());
                self.add(path, Step { path: relative, before, after: state(content) });
            }
            Err(reason) => self.skip(path, reason),
        }
        Ok(())
    }

    /// Wants exactly this state, whose bytes are in the vault, at `path`.
    pub fn want_state(&mut self, path: &AbsPath, after: State, expected: Option<State>) -> Result<()> {
        let Some((relative, before)) = self.look(path)? else { return Ok(()) };
        self.expected.extend(expected.map(|expected| (relative.clone(), expected)));
        if after == State::Absent && before.content().is_some() && expected.is_some_and(|expected| expected.is_folder())
        {
            self.left.push(Remark::new(path.clone(), "it has taken the place of a folder that the restore made"));
        } else if !after.matches(&before) {
            match after.content().map(|content| self.read_new(content, &mut io::sink())) {
                Some(Err(reason)) => self.skip(path, reason),
                _ => self.add(path, Step { path: relative, before, after }),
            }
        }
        Ok(())
    }

    /// Reads a content that a step would write.
    pub fn read_new(&mut self, content: Content, out: &mut dyn Write) -> Result<(), String> {
        match (self.copies.get(&content), self.vault) {
            (Some(copy), _) => self.contents.read(copy, out).map(drop),
            (None, Some(vault)) => vault.read_blob(content.hash, out).map_err(|error| cause(&error)),
            (None, None) => Err("its copy is missing".into()),
        }
    }

    fn add(&mut self, path: &AbsPath, step: Step) {
        if step.after.matches(&step.before) {
            return;
        }
        match self.fences.refusal(path) {
            Some(reason) => self.skip(path, reason),
            None if self.is_in_git_folder(&step.path) => self.skip(path, Fences::IN_REPOSITORY),
            None => drop(self.steps.insert(step.path.clone(), step)),
        }
    }

    /// A git directory can go by any name, when `.git` is a link or a file that points to it, so it is known by shape.
    fn is_in_git_folder(&mut self, path: &RelPath) -> bool {
        let tree = &self.tree;
        path.folders().any(|folder| {
            *self.git_folders.entry(folder).or_insert_with_key(|folder| {
                let kind = |name: &str| tree.kind(&RelPath::child_of(Some(folder), name.as_ref()));
                kind("HEAD").is_some()
                    && ((kind("objects").is_some() && kind("refs").is_some()) || kind("commondir") == Some(Kind::File))
            })
        })
    }

    fn warn(&mut self) {
        for step in self.steps.values().filter(|step| step.after.content().is_some()) {
            let mut warn = |reason| self.warnings.push(Remark::new(self.tree.path().join(&step.path), reason));
            match step.before {
                State::Link { .. } if matches!(step.after, State::File { .. }) => {
                    warn("it is a link now; the link is replaced by a file, and what it points to is not touched");
                }
                State::File { mode, .. } => {
                    if mode & 0o200 == 0 {
                        warn("it is read-only");
                    }
                    if self.tree.stat(&step.path).is_ok_and(|stat| stat.is_some_and(|stat| stat.name_count > 1)) {
                        warn("it is a hard link; its other names keep the present content");
                    }
                }
                _ => {}
            }
        }
    }

    pub fn into_plan(mut self, action: Action, origin: &AbsPath, follows: Option<Logged>) -> Plan {
        self.keep_databases_whole();
        self.refuse_colliding_names();
        self.settle_folders();
        if follows.is_none() {
            self.warn();
        }
        self.skipped.sort_by(|a, b| a.path.cmp(&b.path));
        self.left.sort_by(|a, b| a.path.cmp(&b.path));

        let anchor = self.tree.path().clone();
        let mut id = SnapshotId::new("plan", &format!("{action:?} {:?}", follows.as_ref().map(|logged| logged.number)));
        let mut preview = Preview {
            plan: String::new(),
            action,
            subject: String::new(),
            project: self.project,
            write: Vec::new(),
            create: Vec::new(),
            delete: Vec::new(),
            create_folders: Vec::new(),
            delete_folders: Vec::new(),
            skipped: self.skipped,
            left: self.left,
            warnings: self.warnings,
            changed: Vec::new(),
            needs_review: false,
        };
        for step in self.steps.values() {
            let path = anchor.join(&step.path);
            id.add(path.as_str()).add(step.before.fingerprint()).add(step.after.fingerprint());
            if self.expected.get(&step.path).is_some_and(|expected| !expected.matches(&step.before)) {
                preview.changed.push(path.clone());
            }
            preview.list(path, &step.before, &step.after);
        }
        preview.plan = id.finish();
        preview.subject = match (&follows, &preview.write[..], &preview.delete[..]) {
            (Some(earlier), ..) => earlier.restore.subject.clone(),
            (None, [only], []) | (None, [], [only]) => only.shown_from(&preview.project),
            (None, write, delete) => count_of(write.len() + delete.len(), "file"),
        };
        preview.needs_review =
            !(preview.changed.is_empty() && preview.skipped.is_empty() && preview.warnings.is_empty())
                || (follows.is_none() && !preview.delete.is_empty());
        let steps = self.steps.into_values().collect();
        Plan { preview, anchor, origin: origin.clone(), steps, logged: None, copies: self.copies, follows }
    }
}
