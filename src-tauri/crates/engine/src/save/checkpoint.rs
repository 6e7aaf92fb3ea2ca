//! A snapshot of a project, or of some paths in it, taken whole or not at all.

use std::collections::HashSet;
use std::path::PathBuf;
use std::rc::Rc;

use jiff::Timestamp;
use serde::Serialize;

use super::Scan;
use super::databases::{CapturedDatabase, capture_all};
use super::intake::{Intake, too_large};
use super::live_databases::LiveDatabase;
use crate::config::Moves;
use crate::disk::{
    Kind, Stat, Tree, {self},
};
use crate::error::{Code, Error, Result};
use crate::git::{Selection, Verdict};
use crate::history::{History, WriteGuard};
use crate::model::{AbsPath, Coverage, Digest, Entry, EntryState, Remark, Snapshot, count_of};
use crate::sqlite;
use crate::text::MASK;
use crate::vault::{FORGOTTEN, Files, MANUAL, SnapshotRow, Vault, VaultWriteLock, beside, by_path};

const DEFAULT_MAX_BYTES: u64 = 50 << 20;
/// A folder that is moved during a checkpoint would look deleted, so the checkpoint is begun again.
const ATTEMPTS: usize = 3;
/// Temporary files come and go all the time.
const MOST_FILES_GONE: usize = 4;

#[derive(Debug, Clone)]
pub struct CheckpointRequest {
    pub project: AbsPath,
    /// Files and folders, taken even if they are ignored. None means the whole project.
    pub paths: Vec<PathBuf>,
    /// SQLite databases to take as well, each as of one moment and whatever its size.
    pub databases: Vec<PathBuf>,
    /// Those of their tables that a restore takes by default. None means all.
    pub tables: Vec<String>,
    pub label: Option<String>,
    pub tags: Vec<String>,
    /// A larger file is recorded as unavailable.
    pub max_bytes: u64,
    /// The program that asks, if it is not Backtrail itself.
    pub agent: Option<String>,
}

impl CheckpointRequest {
    pub fn new(project: AbsPath) -> Self {
        Self {
            project,
            paths: Vec::new(),
            databases: Vec::new(),
            tables: Vec::new(),
            label: None,
            tags: Vec::new(),
            max_bytes: DEFAULT_MAX_BYTES,
            agent: None,
        }
    }
}

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct CheckpointReport {
    #[serde(flatten)]
    pub snapshot: Snapshot,
    /// The files and folders that should be in it, and could not be saved.
    pub skipped: Vec<Remark>,
}

/// A manual checkpoint and a hook add a snapshot even if nothing has changed. It records that the disk was in that state
/// then, and so keeps that state from being pruned.
pub(crate) enum Occasion<'a> {
    Manual,
    /// Before an agent's action. A path that does not exist yet is recorded as absent.
    Hook {
        tool: &'a str,
        title: String,
        session: Option<String>,
        most_bytes: u64,
    },
    /// After a hook ran out of time.
    CatchUp {
        most_bytes: u64,
    },
    /// These files are changing too often, and keep the entries that they had.
    Recorder {
        resting: &'a HashSet<AbsPath>,
    },
}

impl Occasion<'_> {
    fn is_always_recorded(&self) -> bool {
        matches!(self, Self::Manual | Self::Hook { .. })
    }
}

pub(crate) struct Taken {
    /// `None` if none was added.
    pub snapshot: Option<Snapshot>,
    pub skipped: Vec<Remark>,
    pub scan: Scan,
}

fn ensure_bounded(history: &History, project: &AbsPath) -> Result<()> {
    let message = if history.context.is_home_or_above(project) {
        format!(
            "{project} is a home folder or a disk's root, and too much to take as one project. Choose a folder inside it."
        )
    } else if WriteGuard::load_or_default(history).refusal(project).is_some() {
        format!("{project} is part of a store or of a repository's own folder. Choose the project around it.")
    } else {
        return Ok(());
    };
    Err(Error::at(Code::Refused, project, message))
}

pub(crate) fn checkpoint(history: &History, request: &CheckpointRequest) -> Result<CheckpointReport> {
    let Taken { snapshot, skipped, .. } = take(history, request, &Occasion::Manual)?;
    Ok(CheckpointReport {
        snapshot: snapshot.ok_or_else(|| Error::new(Code::NothingToDo, "There is nothing to save."))?,
        skipped,
    })
}

/// Waits for any restore or other checkpoint, so that it never sees one half done.
pub(crate) fn take(history: &History, request: &CheckpointRequest, occasion: &Occasion<'_>) -> Result<Taken> {
    let (project, guard) = (&request.project, WriteGuard::load_or_default(history));
    let mut paths: Vec<AbsPath> = request.paths.iter().map(|path| disk::in_real_folder(path)).collect();
    // To name a part of a database is to name all of it.
    for path in paths.iter_mut().filter(|path| sqlite::is_companion(path)) {
        *path = sqlite::database_named_by(path).unwrap_or_else(|| path.clone());
    }
    if paths.contains(project) {
        paths.retain(|path| !project.contains(path));
        paths.extend((!paths.is_empty()).then(|| project.clone()));
    }
    if paths.is_empty() || paths.contains(project) {
        ensure_bounded(history, project)?;
    }
    let failed = |error: Error| Error { message: format!("{} Nothing was saved.", error.message), ..error };
    let lock = VaultWriteLock::acquire(&history.context.vault_path()).map_err(failed)?;
    let vault = Vault::open_or_create(&history.context.vault_path(), &lock).map_err(failed)?;
    let saved_rules = vault.saved_rules(project).map_err(failed)?;
    let attempt = |is_last: bool| {
        let selection = Selection::new(project, &history.context, saved_rules.clone());
        let taking = Taking::survey(history, request, occasion, &paths, &guard, selection)?;
        vault.durably(|| taking.save(&vault, is_last))
    };
    let is_settled = |outcome: &Result<Taken>| !outcome.as_ref().is_err_and(|error| error.code == Code::Changed);
    let outcome = (1..ATTEMPTS).map(|_| attempt(false)).find(is_settled).unwrap_or_else(|| attempt(true));
    if matches!(occasion, Occasion::Hook { .. }) && !paths.is_empty() {
        vault.close_lazily();
    }
    outcome.map_err(failed)
}

struct Taking<'a> {
    history: &'a History,
    request: &'a CheckpointRequest,
    occasion: &'a Occasion<'a>,
    tree: Tree,
    selection: Selection,
    scan: Scan,
    /// The files that were asked for by name.
    named: Vec<AbsPath>,
    absent: Vec<AbsPath>,
    databases: Vec<CapturedDatabase>,
    coverage: Coverage,
}

impl<'a> Taking<'a> {
    fn survey(
        history: &'a History,
        request: &'a CheckpointRequest,
        occasion: &'a Occasion<'a>,
        paths: &[AbsPath],
        guard: &WriteGuard,
        selection: Selection,
    ) -> Result<Self> {
        let (project, is_manual) = (&request.project, matches!(occasion, Occasion::Manual));
        let outside = paths.iter().find(|path| !project.contains(path));
        if let Some(path) = outside.filter(|_| is_manual) {
            return Err(Error::at(
                Code::Usage,
                path,
                format!("{path} is not in {project}. Take a checkpoint of each project by itself."),
            ));
        }
        let anchor = project.common_folder(paths.iter().filter(|path| *path != project));
        let opened =
            if paths.is_empty() { Tree::open(&anchor) } else { Tree::open_nearest(&anchor, &Default::default()) };
        let tree = opened.map_err(|error| Error::io("open", &anchor, &error))?;
        let mut scan = Scan::default();
        let (mut named, mut absent, mut folders) = (Vec::new(), Vec::new(), Vec::new());
        for path in if paths.is_empty() { std::slice::from_ref(project) } else { paths } {
            let (name, unreadable) = (path.relative_to(tree.path()), |error| Error::io("read", path, &error));
            let stat = name.as_ref().map(|name| tree.stat(name)).transpose().map_err(unreadable)?.flatten();
            match (stat, guard.refusal(path)) {
                (_, Some(reason)) if is_manual => {
                    return Err(Error::at(Code::Refused, path, format!("Cannot save {path}: {reason}.")));
                }
                (_, Some(_)) => {}
                // Only the user may override their own rule.
                _ if is_manual
                    && request.agent.is_some()
                    && [selection.of_file(path, || 0), selection.of_folder(path)].contains(&Verdict::Excluded) =>
                {
                    return Err(Error::at(
                        Code::Refused,
                        path,
                        format!("Cannot save {path}: it is in .backtrailignore."),
                    ));
                }
                _ if path == project
                    || stat.is_some_and(|stat| stat.kind == Kind::Folder && project.contains(path)) =>
                {
                    selection.admit(path);
                    scan.add_folder(history, &tree, name, &selection, guard).map_err(unreadable)?;
                    folders.push(path.relative_to(project).map(|folder| folder.to_string()).unwrap_or_default());
                }
                // That is how a user keeps a secret out of the vault.
                _ if !is_manual && selection.of_file(path, || 0) == Verdict::Excluded => {}
                (Some(stat), _) if matches!(stat.kind, Kind::File | Kind::Link) => {
                    scan.files.insert(path.clone(), stat);
                    named.push(path.clone());
                    for companion in sqlite::parts(path).skip(1).filter(sqlite::is_companion) {
                        let stat = companion.relative_to(tree.path()).and_then(|name| tree.stat(&name).ok()?);
                        scan.files.extend(stat.filter(|stat| stat.kind == Kind::File).map(|stat| (companion, stat)));
                    }
                }
                _ if is_manual => {
                    return Err(Error::at(
                        Code::NotFound,
                        path,
                        format!("There is no file or folder at {path}. Check the path."),
                    ));
                }
                (None, _) => absent.push(path.clone()),
                (Some(_), _) => {}
            }
        }
        let databases = capture_all(history, request, guard)?;
        scan.files.retain(|path, _| !databases.iter().any(|database| database.stands_for(path)));
        let coverage = if folders.is_empty() {
            Coverage::Files
        } else {
            Coverage::Checkpoint { folders, left_out: scan.left_out.clone() }
        };
        Ok(Self { history, request, occasion, tree, selection, scan, named, absent, databases, coverage })
    }

    fn save(mut self, vault: &Vault, is_last_attempt: bool) -> Result<Taken> {
        let (project, time) = (&self.request.project, self.history.context.now());
        for (folder, bytes) in self.selection.changed_rules() {
            vault.save_rules(&folder, &bytes)?;
        }
        let base = if self.coverage.is_whole_checkpoint() { vault.last_checkpoint(project)? } else { None };
        let is_plain =
            self.coverage.is_whole_checkpoint() && self.databases.is_empty() && self.scan.unlisted.is_empty();
        let fingerprint = is_plain.then(|| self.scan.fingerprint());
        if let Some((base, fingerprint)) = base.as_ref().filter(|base| base.snapshot.time <= time).zip(fingerprint)
            && vault.has_fingerprint(base, fingerprint)?
        {
            return self.repeat(vault, base, fingerprint, time);
        }
        let old = base.as_ref().map(|base| vault.files(base)).transpose()?.unwrap_or_default();
        let live = LiveDatabase::take_from(&mut self.scan.files, &old);
        let mut files = self.read(vault, &live, &old, base.as_ref().map(|base| base.snapshot.time), time)?;
        let gone = beside(&self.scan.files, &files).filter(|(.., file)| file.is_none()).count();
        if !is_last_attempt && (self.scan.is_torn || gone > MOST_FILES_GONE) {
            return Err(Error::at(Code::Changed, project, format!("{project} changed while it was being read.")));
        }
        let fingerprint = fingerprint.filter(|_| {
            beside(&self.scan.files, &files)
                .all(|(_, stat, file)| file.is_some_and(|(_, mark)| *mark == Some(stat.mark())))
                && live.iter().all(|database| files.get(&database.path).is_some_and(|(_, mark)| mark.is_some()))
        });
        self.scan.files.extend(live.into_iter().flat_map(|database| database.parts));
        for database in &self.databases {
            files.insert(database.path.clone(), (database.save(vault)?.into(), None));
            if self.selection.is_ignored(&database.path) {
                vault.mark_ignored(&database.path)?;
            }
        }
        let skipped: Vec<Remark> = files
            .values()
            .filter_map(|(entry, _)| match &entry.held {
                EntryState::Unavailable { reason, .. } if reason != FORGOTTEN => {
                    Some(Remark::new(entry.path.clone(), reason))
                }
                _ => None,
            })
            .collect();

        let is_same = old.values().map(|(entry, _)| entry).eq(files.values().map(|(entry, _)| entry));
        if let Some(base) = base.as_ref().filter(|_| is_same && !self.occasion.is_always_recorded()) {
            vault.keep_stats(base, &old, &files)?;
            fingerprint.map_or(Ok(()), |fingerprint| vault.set_fingerprint(base, fingerprint))?;
            return Ok(Taken { snapshot: None, skipped, scan: self.scan });
        }
        // An edit of a file that `.backtrailignore` keeps out.
        if files.is_empty() && self.coverage == Coverage::Files && !matches!(self.occasion, Occasion::Manual) {
            return Ok(Taken { snapshot: None, skipped, scan: self.scan });
        }
        let mut row = self.row(vault, base.as_ref().map(|_| &old), &files, time)?;
        // A series is in the order of time, which a clock that was set back would break.
        vault.add_snapshot(
            &mut row,
            &files,
            base.as_ref().filter(|base| base.snapshot.time <= time).zip(Some(&old)),
        )?;
        fingerprint.map_or(Ok(()), |fingerprint| vault.set_fingerprint(&row, fingerprint))?;
        for CapturedDatabase { path, tables, .. } in &self.databases {
            vault.add_capture(row.number, &path.shown_from(project), tables)?;
        }
        Ok(Taken { snapshot: Some(row.snapshot), skipped, scan: self.scan })
    }

    /// For a project that is just as `base` found it.
    fn repeat(self, vault: &Vault, base: &SnapshotRow, fingerprint: [u8; 32], time: Timestamp) -> Result<Taken> {
        let mut snapshot = None;
        if self.occasion.is_always_recorded() {
            let mut row = self.row(vault, None, &Files::new(), time)?;
            vault.add_twin(&mut row, base).and_then(|()| vault.set_fingerprint(&row, fingerprint))?;
            snapshot = Some(row.snapshot);
        }
        Ok(Taken { snapshot, skipped: Vec::new(), scan: self.scan })
    }

    /// Reads only the files whose size, times or inode differ from those in `old`, which is of the time `since`.
    fn read(
        &self,
        vault: &Vault,
        live: &[LiveDatabase],
        old: &Files,
        since: Option<Timestamp>,
        time: Timestamp,
    ) -> Result<Files> {
        let (mut files, mut to_read) = (Vec::with_capacity(self.scan.files.len()), Vec::new());
        let limit = self.request.max_bytes;
        let is_resting =
            |path: &AbsPath| matches!(self.occasion, Occasion::Recorder { resting } if resting.contains(path));
        for (path, stat, before) in beside(&self.scan.files, old) {
            let known = before.filter(|(_, mark)| is_resting(path) || *mark == Some(stat.mark()));
            match known {
                Some(known) => files.push((path.clone(), known.clone())),
                None if stat.size > limit => files.push(by_path(Entry::new(path.clone(), too_large(limit)), None)),
                None => to_read.push((path, stat)),
            }
        }
        let mut to_copy = Vec::new();
        for database in live {
            let is_resting = database.parts.iter().any(|(path, _)| is_resting(path));
            if old.get(&database.path).is_some_and(|(_, mark)| is_resting || *mark == Some(database.mark())) {
                let known =
                    sqlite::parts(&database.path).filter_map(|part| Some((part.clone(), old.get(&part)?.clone())));
                files.extend(known);
            } else {
                to_copy.push(database);
            }
        }
        let sizes = to_read
            .iter()
            .map(|(_, stat)| stat.size)
            .chain(to_copy.iter().map(|database| database.stat().size.min(limit)));
        self.ensure_affordable(sizes.sum())?;

        let is_asked_for = matches!(self.occasion, Occasion::Manual)
            && self.coverage == Coverage::Files
            && self.request.agent.is_none();
        let forgotten =
            (!is_asked_for).then(|| vault.forgotten_contents(Moves::load(&self.history.context))).transpose()?;
        let intake =
            Intake { history: self.history, vault, tree: &self.tree, forgotten: forgotten.as_ref(), max_bytes: limit };
        let touched =
            Some(time).filter(|_| matches!(self.occasion, Occasion::Hook { .. }) && self.coverage == Coverage::Files);
        let mut add = |path: &AbsPath, held: EntryState, stat: &Stat, mark: Option<i64>| {
            if let EntryState::Unavailable { reason, .. } = &held
                && matches!(self.occasion, Occasion::Manual)
                && self.named.contains(path)
            {
                return Err(Error::at(Code::NotSaved, path, format!("Cannot save {path}: {reason}.")));
            }
            if self.selection.is_ignored(path) {
                vault.mark_ignored(path)?;
            }
            let mark = mark.filter(|_| matches!(held, EntryState::Present(_)));
            let unchanged = old.get(path).map(|(entry, _)| entry).filter(|entry| entry.held == held).cloned();
            let entry = unchanged.unwrap_or_else(|| {
                let arrived = since.and_then(|since| disk::arrival(path, stat, &self.request.project, since));
                Rc::new(Entry { path: path.clone(), held, modified: arrived.or(stat.modified_at()), touched })
            });
            files.push((path.clone(), (entry, mark)));
            Ok(())
        };
        // Asked before the reading: a file that is younger could change again without its times showing it.
        let settled: Vec<bool> = to_read.iter().map(|(_, stat)| !disk::is_racy(stat.changed)).collect();
        intake.save(&to_read, |place, outcome| {
            let ((path, listed), was_settled) = (to_read[place], settled[place]);
            let Some((held, stat)) = outcome else { return Ok(()) };
            add(path, held, &stat, (stat == *listed && was_settled).then(|| stat.mark()))
        })?;
        for database in to_copy {
            let mark = database.is_settled().then(|| database.mark());
            for (path, held) in database.save(&intake)? {
                add(&path, held, &database.stat(), mark)?;
            }
        }

        let mut files = Files::from_iter(files);
        let absent = self.absent.iter().map(|path| Entry { touched, ..Entry::new(path.clone(), EntryState::Absent) });
        let unlisted = self.scan.unlisted.iter().map(|(path, reason)| {
            Entry::new(path.clone(), EntryState::Unavailable { reason: reason.clone(), size: None })
        });
        files.extend(absent.chain(unlisted).map(|entry| by_path(entry, None)));
        Ok(files)
    }

    /// An agent can be started anywhere, and must not fill the disk with a copy of someone's videos.
    fn ensure_affordable(&self, bytes: u64) -> Result<()> {
        let project = &self.request.project;
        match self.occasion {
            Occasion::Hook { most_bytes, .. } | Occasion::CatchUp { most_bytes } if bytes > *most_bytes => {
                let size = disk::size_in_words(bytes);
                let message = format!(
                    "{project} has {size} to save, which is more than the vault's cap. Protect it, or leave some out with a .backtrailignore."
                );
                Err(Error::at(Code::Refused, project, message))
            }
            _ => Ok(()),
        }
    }

    fn row(&self, vault: &Vault, old: Option<&Files>, files: &Files, time: Timestamp) -> Result<SnapshotRow> {
        let CheckpointRequest { project, label, tags, agent, .. } = self.request;
        let (title, tool, session) = match self.occasion {
            Occasion::Manual => (label.clone().unwrap_or_else(|| "Checkpoint".into()), MANUAL, None),
            Occasion::Hook { tool, title, session, .. } => (title.clone(), *tool, session.clone()),
            Occasion::Recorder { .. } | Occasion::CatchUp { .. } => {
                (old.map_or_else(|| "First checkpoint".into(), |old| describe(project, old, files)), "record", None)
            }
        };
        let mut id = Digest::new("checkpoint", project.as_str());
        id.add(time.as_nanosecond().to_le_bytes()).add(vault.last_number()?.to_le_bytes());
        let mut row = SnapshotRow::own(id.finish(), project, time, title, tool);
        row.snapshot = Snapshot {
            label: label.clone(),
            tags: tags.clone(),
            agent: agent.clone().or(row.snapshot.agent),
            session,
            before_edit: matches!(self.occasion, Occasion::Hook { .. }),
            ..row.snapshot
        };
        if let (Occasion::Hook { .. }, Some(label)) = (self.occasion, label)
            && vault.forgotten_labels()?.contains(label)
        {
            row.snapshot.relabel(MASK);
        }
        Ok(SnapshotRow { coverage: self.coverage.clone(), ..row })
    }
}

/// "Changed src/cart.js", "Changed 2 files, deleted 14 files".
fn describe(project: &AbsPath, old: &Files, new: &Files) -> String {
    let changed = new.iter().filter(|(path, (entry, _))| old.get(*path).is_some_and(|(before, _)| before != entry));
    let groups: [(&str, Vec<&AbsPath>); 3] = [
        ("changed", changed.map(|(path, _)| path).collect()),
        ("added", new.keys().filter(|path| !old.contains_key(*path)).collect()),
        ("deleted", old.keys().filter(|path| !new.contains_key(*path)).collect()),
    ];
    let is_one_file = groups.iter().map(|(_, paths)| paths.len()).sum::<usize>() == 1;
    let phrases = groups.iter().filter(|(_, paths)| !paths.is_empty()).map(|(verb, paths)| match is_one_file {
        true => format!("{verb} {}", paths[0].shown_from(project)),
        false => format!("{verb} {}", count_of(paths.len(), "file")),
    });
    let mut text = Vec::from_iter(phrases).join(", ");
    text.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
    text
}
