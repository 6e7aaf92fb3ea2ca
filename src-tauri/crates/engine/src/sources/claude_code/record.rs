//! Turns the prompts of one transcript into records.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use jiff::Timestamp;

use super::transcript::{Backup, Prompt, Transcript};
use crate::disk::Stat;
use crate::model::{AbsPath, Digest, Entry, EntryState, Problem, RelPath, Snapshot, Turn};
use crate::sources::kit::{self, ids};
use crate::sources::{Listing, Output, Placer, Record};

pub(super) const KIND: &str = "claude-code";
pub(super) const EXPIRED: &str = "it has expired: Claude Code has deleted its copy";

/// One session's transcript and copies.
pub(super) struct SessionFiles<'a> {
    pub id: &'a str,
    /// The transcript's path within `projects`, with which the keys of its snapshots start.
    pub part: &'a str,
    pub path: &'a AbsPath,
    pub transcript: &'a Transcript,
    /// The copies that are there, by their paths within the store.
    pub blobs: &'a HashMap<RelPath, Stat>,
    pub placer: &'a Placer<'a>,
}

/// One copy, which many prompts repeat.
struct BackupCopy<'a> {
    backup: &'a Backup,
    entry: Entry,
    /// What the copy adds to the id of each snapshot that has it.
    identity: String,
    /// What the copy adds to the stamp of each snapshot that has it.
    stamp: String,
}

/// The tracked files as they were before one prompt.
struct PromptState<'a> {
    prompt: &'a Prompt,
    key: String,
    snapshot: Snapshot,
    files: BTreeMap<AbsPath, Rc<BackupCopy<'a>>>,
    /// The paths that the prompt's edits and writes reported.
    edited: BTreeMap<AbsPath, Option<Timestamp>>,
    problems: Vec<Problem>,
}

/// What is carried from each prompt to the next.
#[derive(Default)]
struct Carried<'a> {
    project: Option<AbsPath>,
    copies: HashMap<usize, Result<Rc<BackupCopy<'a>>, &'static str>>,
    last_written: HashMap<AbsPath, Timestamp>,
}

impl PromptState<'_> {
    fn stamp(&self) -> String {
        let mut stamp = Digest::new(KIND, &format!("{:?}", self.snapshot));
        for copy in self.files.values() {
            stamp.add(&copy.stamp);
        }
        stamp.finish()
    }

    fn record(&self, base: Option<&Self>) -> Record {
        let is_new = |entry: &&Entry| {
            base.is_none_or(|base| {
                base.files
                    .get(&entry.path)
                    .is_none_or(|old| old.entry != **entry)
            })
        };
        let changed = self
            .files
            .values()
            .map(|copy| &copy.entry)
            .filter(is_new)
            .cloned()
            .collect();
        let listing = match base {
            None => Listing::Whole(changed),
            Some(base) => {
                let removed = base
                    .files
                    .keys()
                    .filter(|path| !self.files.contains_key(*path))
                    .cloned()
                    .collect();
                Listing::Changes {
                    base: base.key.clone(),
                    changed,
                    removed,
                }
            }
        };
        Record {
            key: self.key.clone(),
            problems: self.problems.clone(),
            is_trusted: true,
            gaps: self
                .files
                .values()
                .filter(|copy| matches!(copy.entry.held, EntryState::Unavailable { .. }))
                .count(),
            ..Record::new(self.snapshot.clone(), self.stamp(), listing)
        }
    }

    /// The next prompt's copies would also show what the user changed in between, so they only confirm a shell's work.
    fn turn(&self, previous: Option<&Self>, next: Option<&Self>) -> Turn {
        let is_changed = |(path, copy): &(&AbsPath, &Rc<BackupCopy<'_>>)| {
            let is_first_touch = || {
                copy.backup
                    .time
                    .is_none_or(|time| time >= self.snapshot.time)
                    && previous.is_none_or(|previous| !previous.files.contains_key(*path))
            };
            let differs_later = || {
                next.is_none_or(|next| {
                    next.files
                        .get(*path)
                        .is_none_or(|later| later.backup.blob != copy.backup.blob)
                })
            };
            self.edited.contains_key(*path)
                || is_first_touch()
                || (self.prompt.written_by_shell.contains_key(&copy.backup.key) && differs_later())
        };
        Turn {
            prompt: self.prompt.id.clone(),
            text: self.snapshot.label.clone(),
            before: self.key.clone(),
            after: None,
            changed: self
                .files
                .iter()
                .filter(is_changed)
                .map(|(path, _)| path.clone())
                .collect(),
            is_partial: self.prompt.ran_untracked,
            started: None,
            ended: self
                .edited
                .values()
                .chain(self.prompt.written_by_shell.values())
                .flatten()
                .max()
                .copied(),
        }
    }
}

impl<'a> SessionFiles<'a> {
    /// Adds a record and a turn for each prompt. `cwd` is where the session started, as it was recorded.
    pub fn record(&self, cwd: &AbsPath, written: Timestamp, output: &mut Output<'_>) {
        let prompts = self
            .transcript
            .prompts
            .iter()
            .filter(|prompt| !prompt.files.is_empty());
        let mut carried = Carried::default();
        let mut states: Vec<PromptState<'_>> = prompts
            .map(|prompt| self.state(prompt, cwd, written, &mut carried))
            .collect();
        states.sort_by_key(|state| state.snapshot.time);
        output.add_chain(
            &states,
            |state| state.key.clone(),
            |state, previous| !previous.must_recheck && previous.stamp == state.stamp(),
            |state, base| Ok(state.record(base)),
        );
        for (position, state) in states.iter().enumerate() {
            output
                .turns
                .push(state.turn(states[..position].last(), states.get(position + 1)));
        }
    }

    fn state(
        &self,
        prompt: &'a Prompt,
        cwd: &AbsPath,
        written: Timestamp,
        carried: &mut Carried<'a>,
    ) -> PromptState<'a> {
        let typed = prompt.typed.clone().unwrap_or_default();
        let time = typed.time.or(prompt.recorded).unwrap_or(written);
        let workdir = self.placer.workdir(cwd, time);
        let project = &workdir.project;
        let place = |recorded: &AbsPath| workdir.place(recorded);
        if carried.project.replace(project.clone()).as_ref() != Some(project) {
            carried.copies.clear();
        }

        let mut backups: Vec<(&Backup, usize)> = prompt
            .files
            .iter()
            .filter_map(|number| Some((self.transcript.backups.get(*number)?, *number)))
            .collect();
        // Where two keys are one file, the earlier copy is the one from before the prompt.
        backups.sort_by_key(|(backup, _)| (backup.time, &backup.key));
        // The id leaves out the session: a fork repeats its parent's prompts, and they are the same snapshots.
        let mut id = Digest::new(KIND, &prompt.id);
        let mut files = BTreeMap::new();
        let mut problems = Vec::new();
        let mut edited = BTreeMap::from_iter(
            prompt
                .edited
                .iter()
                .map(|(path, time)| (place(&AbsPath::new(&cwd.to_path().join(path))), *time)),
        );
        for (backup, number) in backups {
            let make = || {
                Ok(Rc::new(self.copy(
                    backup,
                    place(&recorded_path(backup, cwd)?),
                    &carried.last_written,
                )))
            };
            match carried.copies.entry(number).or_insert_with(make) {
                Ok(copy) => {
                    id.add(&copy.identity);
                    files
                        .entry(copy.entry.path.clone())
                        .or_insert_with(|| copy.clone());
                }
                Err(fault) => problems.push(Problem::unsafe_path(self.path, &backup.key, fault)),
            }
        }
        // Beneath a linked folder, an edit names the file by its key and its copy by where it really is.
        for spelled in prompt.edited.iter().filter(|(path, _)| {
            !files.contains_key(&place(&AbsPath::new(&cwd.to_path().join(path))))
        }) {
            let real = files
                .values()
                .find(|copy| cwd.to_path().join(&copy.backup.key) == cwd.to_path().join(spelled.0));
            edited.extend(real.map(|copy| (copy.entry.path.clone(), *spelled.1)));
        }
        let by_shell = files.values().filter_map(|copy| {
            Some((
                &copy.entry.path,
                prompt.written_by_shell.get(&copy.backup.key)?,
            ))
        });
        carried.last_written.extend(
            by_shell
                .chain(&edited)
                .filter_map(|(path, time)| Some((path.clone(), (*time)?))),
        );

        let snapshot = Snapshot {
            title: kit::of_prompt("Before", typed.text.as_ref()),
            label: typed.text,
            agent: Some(KIND.into()),
            tool: Some("prompt".into()),
            session: Some(self.id.into()),
            before_edit: true,
            files: files.len(),
            prompt: Some(prompt.id.clone()),
            ..Snapshot::new(id.finish(), KIND, prompt.id.clone(), project.clone(), time)
        };
        PromptState {
            prompt,
            key: format!(
                "{}/{}",
                self.part,
                prompt.id.replace('%', "%25").replace('/', "%2F")
            ),
            snapshot,
            files,
            edited,
            problems,
        }
    }

    fn copy(
        &self,
        backup: &'a Backup,
        path: AbsPath,
        last_written: &HashMap<AbsPath, Timestamp>,
    ) -> BackupCopy<'a> {
        let found = |name| {
            self.blobs
                .get_key_value(&RelPath::parse(format!("{}/{name}", self.id)).ok()?)
        };
        let held = match backup.blob.as_ref().map(found) {
            None => EntryState::Absent,
            Some(None) => EntryState::Unavailable {
                reason: EXPIRED.into(),
                size: None,
            },
            Some(Some((copy, stat))) => kit::present(copy, stat, Some(stat.mode)),
        };
        let entry = Entry {
            modified: last_written.get(&path).copied(),
            touched: backup.time.filter(|_| backup.is_first),
            ..Entry::new(path, held)
        };
        let blob = ids::optional(backup.blob.as_deref().map(ids::quoted));
        let time = ids::optional(backup.time.map(ids::time));
        let identity = format!("{} {blob} {time}", backup.key);
        let stamp = format!("{entry:?}");
        BackupCopy {
            backup,
            entry,
            identity,
            stamp,
        }
    }
}

/// The path of the file that a backup is a copy of. The error completes the sentence "The path …".
fn recorded_path(backup: &Backup, cwd: &AbsPath) -> Result<AbsPath, &'static str> {
    let name = RelPath::parse(
        backup
            .key
            .rsplit(std::path::is_separator)
            .next()
            .unwrap_or_default(),
    )?;
    match (
        backup.real_folder.as_deref().and_then(AbsPath::recorded),
        AbsPath::recorded(&backup.key),
    ) {
        (Some(folder), _) => Ok(folder.join(&name)),
        (None, Some(path)) => Ok(path),
        (None, None) => Ok(cwd.join(&RelPath::parse(
            backup.key.replace(std::path::MAIN_SEPARATOR, "/"),
        )?)),
    }
}
