//! From one transcript's prompts to snapshots.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use jiff::Timestamp;

use super::transcript::{Backup, Prompt, Transcript, file_name};
use super::{EXPIRED, KIND};
use crate::disk::Stat;
use crate::model::{AbsPath, Entry, Held, Problem, RelPath, Snapshot, SnapshotId, Turn};
use crate::settings::Moves;
use crate::sources::{Known, Listing, Record, Update, chain, plain};

pub(super) struct Session<'a> {
    pub id: &'a str,
    /// The name of its part of the store.
    pub part: &'a str,
    pub path: &'a AbsPath,
    pub transcript: &'a Transcript,
    /// The copies that are there, by their paths within the store.
    pub blobs: &'a HashMap<RelPath, Stat>,
    pub moves: &'a Moves,
}

/// The tracked files as they were before one prompt.
struct Moment<'a> {
    prompt: &'a Prompt,
    key: String,
    snapshot: Snapshot,
    /// Where the session started, as it was recorded.
    cwd: &'a AbsPath,
    files: BTreeMap<AbsPath, (&'a Backup, Entry)>,
    problems: Vec<Problem>,
}

impl Moment<'_> {
    fn stamp(&self) -> String {
        let mut stamp = SnapshotId::new(KIND, &format!("{:?}", self.snapshot));
        self.files.values().for_each(|(_, entry)| _ = stamp.add(format!("{entry:?}")));
        stamp.finish()
    }

    fn record(&self, base: Option<&Self>) -> Record {
        let is_new =
            |entry: &&Entry| base.is_none_or(|base| base.files.get(&entry.path).is_none_or(|(_, old)| old != *entry));
        let changed = self.files.values().map(|(_, entry)| entry).filter(is_new).cloned().collect();
        let listing = match base {
            None => Listing::Whole(changed),
            Some(base) => {
                let removed = base.files.keys().filter(|path| !self.files.contains_key(*path)).cloned().collect();
                Listing::Changes { base: base.key.clone(), changed, removed }
            }
        };
        Record {
            key: self.key.clone(),
            problems: self.problems.clone(),
            is_trusted: true,
            gaps: self.files.values().filter(|(_, entry)| matches!(entry.held, Held::Unavailable { .. })).count(),
            ..Record::new(self.snapshot.clone(), self.stamp(), listing)
        }
    }
}

impl<'a> Session<'a> {
    pub fn record(&self, cwd: &AbsPath, written: Timestamp, known: &Known<'_>, update: &mut Update) {
        let prompts = self.transcript.prompts.iter().filter(|prompt| !prompt.files.is_empty());
        let mut moments: Vec<Moment<'_>> = prompts.map(|prompt| self.moment(prompt, cwd, written)).collect();
        moments.sort_by_key(|moment| moment.snapshot.time);
        let standing = |moment: &Moment<'_>| {
            (known.stamp(&moment.key) == Some(&moment.stamp()) && !known.must_recheck(&moment.key))
                .then(|| moment.key.clone())
        };
        chain::extend(update, &moments, standing, Moment::record);
        for (position, moment) in moments.iter().enumerate() {
            update.turns.push(self.turn(moment, moments[..position].last(), moments.get(position + 1)));
        }
    }

    /// A path as the session spelled it, where it is today.
    fn place(&self, recorded: &AbsPath, cwd: &AbsPath, snapshot: &Snapshot) -> AbsPath {
        let (moved, moved_cwd) = (self.moves.apply(recorded, snapshot.time), self.moves.apply(cwd, snapshot.time));
        moved.rebased(&moved_cwd, &snapshot.project).unwrap_or(moved)
    }

    fn moment<'m>(&'m self, prompt: &'m Prompt, cwd: &'m AbsPath, written: Timestamp) -> Moment<'m> {
        let typed = prompt.typed.clone().unwrap_or_default();
        let time = typed.time.or(prompt.recorded).unwrap_or(written);
        let mut backups: Vec<&Backup> =
            prompt.files.iter().filter_map(|number| self.transcript.backups.get(*number)).collect();
        backups.sort();
        // Not the session: a fork repeats its parent's prompts, and they are the same snapshots.
        let mut id = SnapshotId::new(KIND, &prompt.id);
        backups.iter().for_each(|backup| _ = id.add(&backup.key).add(format!("{:?} {:?}", backup.blob, backup.time)));
        let mut snapshot = Snapshot {
            title: plain::of_prompt("Before", typed.text.as_ref()),
            label: typed.text,
            agent: Some(KIND.into()),
            tool: Some("prompt".into()),
            session: Some(self.id.into()),
            before_edit: true,
            prompt: Some(prompt.id.clone()),
            ..Snapshot::new(id.finish(), KIND, prompt.id.clone(), self.moves.project(cwd, time), time)
        };
        let (mut files, mut problems) = (BTreeMap::new(), Vec::new());
        // Where two keys are one file, the earlier copy is the one from before the prompt.
        backups.sort_by_key(|backup| (backup.is_first && backup.time > Some(time), backup.time));
        for backup in backups {
            match recorded_path(backup, cwd) {
                Ok(recorded) => {
                    let path = self.place(&recorded, cwd, &snapshot);
                    let entry = Entry {
                        touched: backup.time.filter(|_| backup.is_first),
                        ..Entry::new(path.clone(), self.held(backup))
                    };
                    files.entry(path).or_insert((backup, entry));
                }
                Err(fault) => problems.push(Problem::unsafe_path(self.path, &backup.key, fault)),
            }
        }
        snapshot.files = files.len();
        Moment {
            prompt,
            key: format!("{}/{}", self.part, prompt.id.replace('/', "%2F")),
            snapshot,
            cwd,
            files,
            problems,
        }
    }

    fn held(&self, backup: &Backup) -> Held {
        let Some(name) = &backup.blob else { return Held::Absent };
        let found = RelPath::parse(format!("{}/{name}", self.id)).ok().and_then(|copy| self.blobs.get_key_value(&copy));
        found.map_or_else(
            || Held::Unavailable { reason: EXPIRED.into(), size: None },
            |(copy, stat)| plain::held(copy, stat, Some(stat.mode)),
        )
    }

    /// The next prompt's copies would also show what the user changed in between, so they only confirm a shell's work.
    fn turn(&self, moment: &Moment<'_>, previous: Option<&Moment<'_>>, next: Option<&Moment<'_>>) -> Turn {
        let Moment { prompt, cwd, snapshot, files, .. } = moment;
        let edited: BTreeSet<AbsPath> =
            prompt.edited.iter().map(|path| AbsPath::new(&cwd.to_path().join(path))).collect();
        let is_changed = |path: &AbsPath, backup: &Backup| {
            let is_first_touch = previous.is_none_or(|previous| !previous.files.contains_key(path))
                && backup.time.is_none_or(|time| time >= snapshot.time);
            let differs_later =
                next.is_none_or(|next| next.files.get(path).is_none_or(|(later, _)| later.blob != backup.blob));
            is_first_touch
                || edited.contains(&AbsPath::new(&cwd.to_path().join(&backup.key)))
                || edited.iter().any(|edited| self.place(edited, cwd, snapshot) == *path)
                || (prompt.named_in_shell.contains(&backup.key) && differs_later)
        };
        Turn {
            prompt: prompt.id.clone(),
            text: snapshot.label.clone(),
            before: moment.key.clone(),
            after: None,
            changed: files
                .iter()
                .filter(|(path, (backup, _))| is_changed(path, backup))
                .map(|(path, _)| path.clone())
                .collect(),
            is_partial: prompt.ran_untracked,
        }
    }
}

/// The error completes "The path …".
fn recorded_path(backup: &Backup, cwd: &AbsPath) -> Result<AbsPath, &'static str> {
    let name = RelPath::parse(file_name(&backup.key))?;
    match (backup.real_folder.as_deref().and_then(AbsPath::recorded), AbsPath::recorded(&backup.key)) {
        (Some(folder), _) => Ok(folder.join(&name)),
        (None, Some(path)) => Ok(path),
        (None, None) => Ok(cwd.join(&RelPath::parse(backup.key.replace(std::path::MAIN_SEPARATOR, "/"))?)),
    }
}
