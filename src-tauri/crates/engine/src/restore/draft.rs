//! A plan that is being drawn up. The planners tell it what each path should become (the `want_` methods), and it keeps
//! the steps that are both needed and allowed.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::io;

use gix::bstr::ByteSlice;

use super::saved_folders::SavedFolders;
use super::{Plan, Preview, modes};
use crate::disk::{Kind, OnDisk, Tree};
use crate::error::{Error, Result, cause};
use crate::git;
use crate::history::{ContentRef, Contents, History, Side, WriteGuard, withheld_from_agents};
use crate::index::IndexedSnapshot;
use crate::model::{
    AbsPath, Action, Content, Coverage, Digest, Fidelity, FileStep, GitStep, Grade, Reason,
    RefChange, RelPath, Remark, RowsStep, State, Step, count_of,
};
use crate::save::cannot_save;
use crate::sqlite::Header;
use crate::sqlite::tables::TableChange;
use crate::vault::{BlobStore, Logged, Vault};

pub(super) struct Draft<'a> {
    pub history: &'a History,
    pub tree: Tree,
    pub contents: Contents<'a>,
    pub steps: BTreeMap<RelPath, FileStep>,
    /// What the user believes to be at each path, where that is known. The preview lists any path that differs.
    pub expected: HashMap<RelPath, State>,
    pub skipped: Vec<Remark>,
    pub left: Vec<Remark>,
    pub warnings: Vec<Remark>,
    /// A copy that its store lists could not be read.
    pub has_failed_to_read: bool,
    /// The files that are already as the snapshot has them.
    pub equal: HashSet<RelPath>,
    /// The new contents that are SQLite databases.
    pub sqlite_contents: HashSet<Content>,
    /// The steps that go through SQLite. The rules for files and folders do not apply to them.
    pub edits: Vec<RowsStep>,
    /// The databases whose rows are no longer as the restore that is being reversed left them.
    pub overtaken: HashSet<RelPath>,
    pub tables: Vec<TableChange>,
    /// The databases that are restored by table or are as they should be, and whose companions a purge therefore spares.
    pub by_table: HashSet<AbsPath>,
    /// The git directories and `.git` files that steps may write. Only `want_git` adds one.
    pub git_places: BTreeSet<AbsPath>,
    pub refs: Vec<RefChange>,
    pub project: AbsPath,
    pub saved_folders: SavedFolders,
    /// The folders that should be there, even if no file comes back in them.
    pub wanted_folders: BTreeSet<RelPath>,
    /// The mode that each folder had, for those that have to be made.
    pub folder_modes: HashMap<AbsPath, Option<u32>>,
    pub guard: &'a WriteGuard,
    pub copies: HashMap<Content, ContentRef>,
    /// Whether each folder that has been looked at is a git directory.
    git_folders: HashMap<RelPath, bool>,
}

impl<'a> Draft<'a> {
    /// Paths are walked from `anchor` without following links.
    pub fn new(
        history: &'a History,
        guard: &'a WriteGuard,
        anchor: &AbsPath,
        project: &AbsPath,
    ) -> Result<Self> {
        Ok(Self {
            history,
            tree: Tree::open_nearest(anchor, &history.hashes)
                .map_err(|error| Error::io("open", anchor, &error))?,
            contents: Contents::new(history, guard),
            steps: BTreeMap::new(),
            expected: HashMap::new(),
            skipped: Vec::new(),
            left: Vec::new(),
            warnings: Vec::new(),
            equal: HashSet::new(),
            has_failed_to_read: false,
            project: project.clone(),
            saved_folders: SavedFolders::new(history),
            wanted_folders: BTreeSet::new(),
            folder_modes: HashMap::new(),
            guard,
            sqlite_contents: HashSet::new(),
            copies: HashMap::new(),
            edits: Vec::new(),
            overtaken: HashSet::new(),
            tables: Vec::new(),
            by_table: HashSet::new(),
            git_folders: HashMap::new(),
            git_places: BTreeSet::new(),
            refs: Vec::new(),
        })
    }

    pub fn is_own(&self, path: &AbsPath) -> bool {
        self.guard.is_own(path)
    }

    /// The path's name in the closest of `git_places`, if it is in one.
    fn name_in_git(&self, path: &RelPath) -> Option<String> {
        let path = self.tree.path().join(path);
        let place = self
            .git_places
            .iter()
            .rfind(|place| place.contains(&path))?;
        Some(
            path.relative_to(place)
                .map_or(String::new(), |name| name.to_string()),
        )
    }

    pub fn skip(&mut self, path: &AbsPath, reason: Reason) {
        self.skipped.push(Remark::new(path.clone(), reason));
    }

    pub fn skip_step(&mut self, path: &RelPath, reason: Reason) {
        if self.steps.remove(path).is_some() {
            self.skip(&self.tree.path().join(path), reason);
        }
    }

    /// What is at `path` now, or `None` once it has been skipped. A file that cannot be read cannot be saved first,
    /// and that stops the whole restore.
    fn look(&mut self, path: &AbsPath) -> Result<Option<(RelPath, State)>> {
        let refusal = self.guard.refusal(path);
        let reason = match path
            .relative_to(self.tree.path())
            .filter(|_| !self.guard.is_own(path))
        {
            None => refusal.unwrap_or(Reason::OutsideRestoredFolder),
            Some(relative) => match self.tree.look(&relative) {
                Ok(OnDisk::Is(state)) => return Ok(Some((relative, state))),
                // `settle_folders` decides whether the link may be replaced by a folder.
                Ok(OnDisk::BehindLink(_)) => return Ok(Some((relative, State::Absent))),
                Ok(OnDisk::Special) => Reason::SpecialFileInTheWay,
                Err(error) if error.kind() == io::ErrorKind::InvalidFilename => {
                    refusal.unwrap_or(Reason::NameTooLong)
                }
                Err(error) => refusal.ok_or_else(|| cannot_save(path, &error))?,
            },
        };
        self.skip(path, reason);
        Ok(None)
    }

    /// Wants a snapshot's copy of `source` at `path`, with a warning if it goes outside the project or may not be true.
    pub fn want_from(
        &mut self,
        holder: &IndexedSnapshot,
        source: &AbsPath,
        path: &AbsPath,
        copy: &ContentRef,
    ) -> Result<()> {
        if self.is_database_as_stored(holder, source, path, copy)? {
            return Ok(());
        } else if self.differs_only_by_conversion(holder, path, copy) {
            let reason = Reason::OnlyLineEndingsDiffer;
            self.left.push(Remark::new(path.clone(), reason));
            return Ok(());
        }
        let steps = self.steps.len();
        self.want_copy(path, copy)?;
        self.check_database(holder, source, path, copy)?;
        if self.steps.len() > steps {
            self.note_folder_modes(holder, source, path);
            if !self.project.contains(path) {
                self.warnings
                    .push(Remark::new(path.clone(), Reason::WritesOutsideProject));
            } else if holder.snapshot.project.contains(path) && !holder.has_looked_at(path) {
                let reason = Reason::MayBeOlderThanSnapshot;
                self.warnings.push(Remark::new(path.clone(), reason));
            }
            let damage = self
                .contents
                .damage(&holder.snapshot.store, Side::Present(copy.clone()));
            self.warnings.extend(damage.map(|warning| {
                Remark::new(path.clone(), Reason::SpoiledByItsTool(warning.into()))
            }));
        }
        Ok(())
    }

    /// Looks up the modes of the folders above `source`, in case those above `path` have to be made.
    pub fn note_folder_modes(
        &mut self,
        holder: &IndexedSnapshot,
        source: &AbsPath,
        path: &AbsPath,
    ) {
        for (saved, folder) in source.ancestors().zip(path.ancestors()).skip(1) {
            let is_new = folder.relative_to(self.tree.path()).is_some()
                && !self.folder_modes.contains_key(&folder);
            // A folder of another name is one that the person chose to restore into.
            if !is_new || saved.name() != folder.name() {
                break;
            }
            let mode = self.saved_folders.mode_near(holder, &saved);
            self.folder_modes.insert(folder, mode);
        }
    }

    /// A git store holds what git made of a file, which for a text file may be other line endings than it had.
    fn differs_only_by_conversion(
        &mut self,
        holder: &IndexedSnapshot,
        path: &AbsPath,
        copy: &ContentRef,
    ) -> bool {
        if !matches!(holder.coverage, Coverage::Repositories { .. }) || copy.is_link {
            return false;
        }
        let on_disk = self.contents.on_disk(&self.project, path);
        let is_comparable = |live: &ContentRef| {
            !live.is_link && live.size != copy.size && live.is_executable() == copy.is_executable()
        };
        if !on_disk.copy().is_some_and(is_comparable) {
            return false;
        }
        let without_cr = |bytes: Vec<u8>| bytes.replace("\r\n", "\n");
        let [stored, live] = [Side::Present(copy.clone()), on_disk]
            .map(|mut side| self.contents.load(&mut side).map(without_cr));
        stored.is_some()
            && stored == live
            && git::converts_line_endings(path, &self.history.context)
    }

    /// Leaves out the files that an agent may not change.
    pub fn withhold_secrets(&mut self) -> Result<()> {
        let changes_file =
            |step: &&FileStep| step.before.content().or(step.after.content()).is_some();
        let steps = self
            .steps
            .values()
            .filter(changes_file)
            .map(|step| &step.path);
        let names = steps.chain(self.edits.iter().map(|step| &step.path));
        let paths = Vec::from_iter(names.map(|name| self.tree.path().join(name)));
        for path in withheld_from_agents(self.history, &self.project, &paths)? {
            let Some(name) = path.relative_to(self.tree.path()) else {
                continue;
            };
            self.steps.remove(&name);
            self.edits.retain(|step| step.path != name);
            self.tables.retain(|change| change.database != path);
            self.skip(&path, Reason::Secret);
        }
        Ok(())
    }

    pub fn want_copy(&mut self, path: &AbsPath, copy: &ContentRef) -> Result<()> {
        let Some((relative, before)) = self.look(path)? else {
            return Ok(());
        };
        let live_mode = if let State::File { mode, .. } = before {
            Some(mode)
        } else {
            None
        };
        let state = |content| {
            if copy.is_link {
                State::Link { content }
            } else {
                State::File {
                    content,
                    mode: modes::restored(copy.mode, live_mode),
                }
            }
        };
        let may_be_equal =
            copy.is_link || before.content().is_some_and(|live| live.size == copy.size);
        if may_be_equal
            && self
                .contents
                .content(copy)
                .is_ok_and(|content| state(content) == before)
        {
            if copy
                .mode
                .zip(live_mode)
                .is_some_and(|(recorded, live)| recorded & !live & 0o044 != 0)
            {
                let reason = Reason::OnlyPermissionsDiffer;
                self.left.push(Remark::new(path.clone(), reason));
            }
            self.equal.insert(relative);
            return Ok(());
        }
        // The copy is read in full now, so that the plan promises nothing that the store cannot give.
        let mut header = Header::default();
        match self.contents.read(copy, &mut header) {
            Ok(content) => {
                self.sqlite_contents
                    .extend(header.is_sqlite().then_some(content));
                self.copies.insert(content, copy.clone());
                let doubt = doubt_about(Grade::of(copy.provenance));
                self.warnings
                    .extend(doubt.map(|reason| Remark::new(path.clone(), reason)));
                self.add(
                    path,
                    FileStep {
                        path: relative,
                        before,
                        after: state(content),
                    },
                );
            }
            Err(reason) => {
                self.has_failed_to_read = true;
                self.skip(path, Reason::Unavailable(reason));
            }
        }
        Ok(())
    }

    pub fn want_absent(&mut self, path: &AbsPath) -> Result<()> {
        if let Some((relative, before)) = self.look(path)? {
            self.add(
                path,
                FileStep {
                    path: relative,
                    before,
                    after: State::Absent,
                },
            );
        }
        Ok(())
    }

    /// Wants the `after` of a step from the restore log at `path`, and expects to find its `before`.
    pub fn want_logged(
        &mut self,
        path: &AbsPath,
        wanted: &FileStep,
        vault: &Vault,
        was_interrupted: bool,
    ) -> Result<()> {
        let Some((relative, before)) = self.look(path)? else {
            return Ok(());
        };
        self.expected.insert(relative.clone(), wanted.before);
        let after = wanted.after;
        let mut header = Header::default();
        // Only where a file and a folder swap does a restore itself leave a path empty for a moment.
        let is_always_there = after.content().is_some() && wanted.before.content().is_some();
        let is_users_own =
            (before.content().is_some() || is_always_there) && before != wanted.before;
        if after.matches(&before) {
            if wanted.new_folder_mode().is_some() && before == wanted.before {
                let step = FileStep {
                    path: relative.clone(),
                    before,
                    after,
                };
                self.steps.insert(relative, step);
            }
            return Ok(());
        } else if is_users_own && was_interrupted {
            // The log cannot say whether the restore ever reached it.
            self.skip(path, Reason::EditedSinceInterruption);
        } else if is_users_own && after == State::Absent && wanted.before.is_folder() {
            self.left
                .push(Remark::new(path.clone(), Reason::ReplacedOurFolder));
        } else if let Some(Err(error)) = after
            .content()
            .map(|content| BlobStore::of(vault).read(content.hash, &mut header))
        {
            self.skip(path, Reason::Unavailable(cause(&error)));
        } else {
            self.sqlite_contents
                .extend(after.content().filter(|_| header.is_sqlite()));
            self.add(
                path,
                FileStep {
                    path: relative,
                    before,
                    after,
                },
            );
        }
        Ok(())
    }

    fn add(&mut self, path: &AbsPath, step: FileStep) {
        if step.after.matches(&step.before) {
            return;
        }
        match self.guard.refusal(path) {
            Some(reason) => self.skip(path, reason),
            None if self.is_in_git_folder(&step.path) => self.skip(path, Reason::InRepository),
            None => drop(self.steps.insert(step.path.clone(), step)),
        }
    }

    /// A git directory can go by any name, when `.git` is a link or a file that points to it, so it is known by shape.
    pub fn is_in_git_folder(&mut self, path: &RelPath) -> bool {
        let tree = &self.tree;
        path.folders().any(|folder| {
            *self.git_folders.entry(folder).or_insert_with_key(|folder| {
                let kind = |name: &str| tree.kind(&RelPath::child_of(Some(folder), name.as_ref()));
                kind("HEAD").is_some()
                    && ((kind("objects").is_some() && kind("refs").is_some())
                        || kind("commondir") == Some(Kind::File))
            })
        })
    }

    fn warn(&mut self) {
        for step in self
            .steps
            .values()
            .filter(|step| step.after.content().is_some())
        {
            if self.name_in_git(&step.path).is_some() {
                continue;
            }
            let mut warn = |reason| {
                self.warnings
                    .push(Remark::new(self.tree.path().join(&step.path), reason))
            };
            match step.before {
                State::Link { .. } if matches!(step.after, State::File { .. }) => {
                    warn(Reason::ReplacesLink);
                }
                State::File { mode, .. } => {
                    if mode & 0o200 == 0 {
                        warn(Reason::ReadOnly);
                    }
                    if self
                        .tree
                        .stat(&step.path)
                        .is_ok_and(|stat| stat.is_some_and(|stat| stat.name_count > 1))
                    {
                        warn(Reason::HardLink);
                    }
                }
                _ => {}
            }
        }
    }

    pub fn into_plan(mut self, action: Action, origin: &AbsPath, follows: Option<Logged>) -> Plan {
        let databases = self.keep_databases_whole();
        self.refuse_colliding_names();
        self.settle_folders();
        if follows.is_none() {
            self.warn();
            if self
                .steps
                .values()
                .filter(|step| step.after.content().is_some())
                .count()
                > 1
                && !origin.to_path().exists()
                && self.git_places.is_empty()
            {
                let reason = Reason::RepositoryNotRestored;
                self.warnings
                    .push(Remark::new(self.project.clone(), reason));
            }
        }
        databases
            .iter()
            .for_each(|database| self.hold_other_parts(database));
        let files = std::mem::take(&mut self.steps).into_iter();
        let mut steps =
            BTreeMap::from_iter(files.map(|(path, file)| match self.name_in_git(&path) {
                Some(name) => (path, Step::Git(GitStep { file, name })),
                None => (path, Step::File(file)),
            }));
        steps.extend(
            self.edits
                .into_iter()
                .map(|step| (step.path.clone(), Step::Rows(step))),
        );
        self.skipped.sort_by(|a, b| a.path.cmp(&b.path));
        self.left.sort_by(|a, b| a.path.cmp(&b.path));

        let anchor = self.tree.path().clone();
        let mut id = Digest::new(
            "plan",
            &format!(
                "{action:?} {:?}",
                follows.as_ref().map(|logged| logged.number)
            ),
        );
        let mut preview = Preview {
            plan: String::new(),
            action,
            subject: String::new(),
            snapshot: None,
            origins: Vec::new(),
            basis: None,
            project: self.project,
            write: Vec::new(),
            create: Vec::new(),
            delete: Vec::new(),
            create_folders: Vec::new(),
            delete_folders: Vec::new(),
            chmod_folders: Vec::new(),
            skipped: self.skipped,
            left: self.left,
            warnings: self.warnings,
            changed: Vec::new(),
            tables: self.tables,
            refs: self.refs,
            conflicts: Vec::new(),
            patches: Vec::new(),
            needs_review: false,
        };
        for step in steps.values() {
            let path = anchor.join(step.path());
            id.add(path.as_str());
            let has_changed = match step {
                Step::File(step) => {
                    id.add(step.before.fingerprint())
                        .add(step.after.fingerprint());
                    if step.is_idle() {
                        continue;
                    }
                    preview.list(path.clone(), &step.before, &step.after);
                    self.expected
                        .get(&step.path)
                        .is_some_and(|expected| !expected.matches(&step.before))
                }
                // A new line of a reflog has the time in it.
                Step::Git(step) if git::Part::of(&step.name) == Some(git::Part::Log) => false,
                Step::Git(GitStep { file, .. }) => {
                    id.add(file.before.fingerprint())
                        .add(file.after.fingerprint());
                    false
                }
                Step::Rows(step) => {
                    id.add(step.edit.hash.as_bytes());
                    preview.write.push(path.clone());
                    self.overtaken.contains(&step.path)
                }
            };
            if has_changed {
                preview.changed.push(path);
            }
        }
        preview.plan = id.finish();
        preview.subject = match (&follows, &preview.write[..], &preview.delete[..]) {
            (Some(earlier), ..) => earlier.restore.subject.clone(),
            (None, [], []) if !preview.refs.is_empty() => "git's history".into(),
            (None, [only], []) | (None, [], [only]) => only.shown_from(&preview.project),
            (None, [], []) if !steps.is_empty() => count_of(steps.len(), "folder"),
            (None, write, delete) => count_of(write.len() + delete.len(), "file"),
        };
        preview.needs_review = !(preview.changed.is_empty()
            && preview.skipped.is_empty()
            && preview.refs.is_empty()
            && preview.warnings.is_empty())
            || (follows.is_none() && !preview.delete.is_empty());
        let steps = steps.into_values().collect();
        Plan {
            preview,
            anchor,
            origin: origin.clone(),
            steps,
            logged: None,
            copies: self.copies,
            follows,
            remainder: Vec::new(),
            title: None,
            reverts: Vec::new(),
        }
    }
}

fn doubt_about(Grade { fidelity, how }: Grade) -> Option<Reason> {
    match fidelity {
        Fidelity::Exact => None,
        Fidelity::Rebuilt => Some(Reason::Rebuilt(how?.into())),
        Fidelity::Approximate => Some(Reason::Approximate(how.unwrap_or_default().into())),
    }
}
