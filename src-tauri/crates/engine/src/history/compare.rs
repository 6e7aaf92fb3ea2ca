//! A snapshot against the disk, or against another snapshot.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use serde::Serialize;

use super::databases::database_with_its_log;
use super::notes::note_pair;
use super::{ContentRef, Contents, Covered, History, Side, WriteGuard, is_named};
use crate::disk::Kind;
use crate::error::{Code, Error, Result};
use crate::index::IndexedSnapshot;
use crate::model::{AbsPath, Coverage, Phase, Presence, ProblemKind, Remark, Snapshot, SnapshotRef};
use crate::text::diff::{SIZE_LIMIT, Status, Text, TextDiff, patch};
use crate::text::holds_secret;

/// One path of a snapshot, and how it compares.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Change {
    pub path: AbsPath,
    /// The path within the project.
    pub name: String,
    /// In the snapshot.
    pub state: Presence,
    pub size: Option<u64>,
    pub status: Status,
    /// Lines, where both sides are text and they were counted.
    pub added: Option<usize>,
    pub removed: Option<usize>,
    pub reason: Option<String>,
    /// Why it cannot be restored in place.
    pub save_as_only: Option<String>,
}

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Comparison {
    #[serde(flatten)]
    pub snapshot: Snapshot,
    pub whole_tree: bool,
    pub entries: Vec<Change>,
    /// How many files are the same on both sides, whether or not they are among the entries.
    pub identical: usize,
    /// What could not be compared at all.
    pub skipped: Vec<Remark>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// Every entry, with its lines counted.
    Full,
    /// For a list on screen: a whole tree's equal files are left out, and lines are counted only while that is quick.
    Brief,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PatchStyle {
    /// The exact bytes, in a form that `git apply` accepts.
    Exact,
    /// The hunks alone, as decoded text.
    Readable,
    /// The same, unless they show what looks like a secret.
    ForAgent,
}

pub struct FilePatch {
    pub change: Change,
    /// `None` if the change is one that a patch cannot carry.
    pub patch: Option<Vec<u8>>,
    /// The patch is withheld from an agent, as the file seems to hold a secret.
    pub is_secret: bool,
}

const BRIEF_TIME: Duration = Duration::from_millis(250);

/// One path's two sides.
pub(super) struct Pair {
    pub old: Side,
    pub new: Side,
}

/// What reading both sides of a pair showed.
pub(super) struct Reading {
    pub status: Status,
    pub bytes: [Option<Vec<u8>>; 2],
    pub texts: [Option<Text>; 2],
    pub diff: Option<TextDiff>,
    /// Added and removed.
    pub lines: Option<(usize, usize)>,
}

impl Reading {
    /// A hunk from the middle of a private key does not show what it is part of.
    fn gives_secret_away(&self, name: &str, patch: Option<&[u8]>) -> bool {
        self.texts.iter().flatten().any(|text| text.text.contains("PRIVATE KEY-----"))
            || holds_secret(name, &String::from_utf8_lossy(patch.unwrap_or_default()))
    }
}

/// Write bits differ with every umask, so only reading and running count.
pub(super) fn modes_differ(old: &ContentRef, new: &ContentRef) -> bool {
    cfg!(unix) && old.mode.zip(new.mode).is_some_and(|(old, new)| (old ^ new) & 0o144 != 0)
}

impl Pair {
    /// From sizes and hashes alone, so any difference in content is `Modified`.
    pub fn status(&mut self, contents: &mut Contents<'_>) -> Status {
        match (&self.old, &self.new) {
            (Side::Unavailable { .. }, _) | (_, Side::Unavailable { .. }) => Status::Unavailable,
            (Side::Unknown(_), _) | (_, Side::Unknown(_)) => Status::Unknown,
            (Side::Present(old), Side::Present(new))
                if old.is_link != new.is_link || (!old.is_link && old.size != new.size) =>
            {
                Status::Modified
            }
            (Side::Present(old), Side::Present(new)) => {
                let if_equal = if modes_differ(old, new) { Status::ModeOnly } else { Status::Identical };
                let (old, new) = (contents.content(old), contents.content(new));
                match self.old.unless_failed(old).zip(self.new.unless_failed(new)) {
                    Some((old, new)) if old == new => if_equal,
                    Some(_) => Status::Modified,
                    None => Status::Unavailable,
                }
            }
            (Side::Present(_), _) => Status::Deleted,
            (_, Side::Present(_)) => Status::Added,
            _ => Status::Identical,
        }
    }

    /// Reads both sides, to tell more exactly than `status` how they differ.
    pub fn read(&mut self, mut status: Status, contents: &mut Contents<'_>) -> Reading {
        let bytes = [contents.load(&mut self.old), contents.load(&mut self.new)];
        let texts = bytes.each_ref().map(|bytes| bytes.as_deref().and_then(Text::decode));
        let (mut diff, mut lines) = (None, None);
        match (status, &texts) {
            _ if [&self.old, &self.new].iter().any(|side| side.presence() == Presence::Unavailable) => {
                status = Status::Unavailable
            }
            // A link and a file that happen to read alike.
            (Status::Modified, _) if bytes[0].is_some() && bytes[0] == bytes[1] => lines = Some((0, 0)),
            (Status::Modified, [Some(old), Some(new)]) => {
                let found = diff.insert(TextDiff::new(old, new));
                (status, lines) = (found.status, Some((found.added, found.removed)));
            }
            (Status::Modified, _) if bytes.contains(&None) => status = Status::TooLarge,
            (Status::Modified, _) => status = Status::Binary,
            (Status::Deleted, [Some(old), _]) => lines = Some((0, old.line_count())),
            (Status::Added, [_, Some(new)]) => lines = Some((new.line_count(), 0)),
            _ => {}
        }
        Reading { status, bytes, texts, diff, lines }
    }

    fn change(
        &self,
        path: AbsPath,
        snapshot: &IndexedSnapshot,
        status: Status,
        lines: Option<(usize, usize)>,
        guard: &WriteGuard,
    ) -> Change {
        Change {
            name: path.shown_from(&snapshot.snapshot.project),
            state: self.old.presence(),
            size: self.old.size(),
            status,
            added: lines.map(|(added, _)| added),
            removed: lines.map(|(_, removed)| removed),
            reason: self.old.reason().or(self.new.reason()).map(String::from),
            save_as_only: guard.refusal_in_place(&snapshot.base_of(&path), &path).map(String::from),
            path,
        }
    }

    fn patch(&self, name: &str, reading: &Reading, style: PatchStyle) -> Option<Vec<u8>> {
        let sides = [&self.old, &self.new];
        let is_too_large = sides.iter().any(|side| side.size().is_some_and(|size| size > SIZE_LIMIT));
        if matches!(reading.status, Status::Unavailable | Status::Unknown) || is_too_large {
            return None;
        }
        Some(match style {
            PatchStyle::Exact => {
                let [old, new] = [0, 1].map(|which| {
                    let (copy, bytes) = sides[which].copy().zip(reading.bytes[which].as_deref())?;
                    Some(patch::Side { bytes, is_link: copy.is_link, is_executable: copy.is_executable() })
                });
                let is_as_decoded = |(bytes, text): (&Option<Vec<u8>>, &Option<Text>)| {
                    bytes.as_deref() == text.as_ref().map(|text| text.text.as_bytes())
                };
                let known =
                    reading.diff.as_ref().filter(|_| reading.bytes.iter().zip(&reading.texts).all(is_as_decoded));
                patch::write(name, old, new, known)
            }
            PatchStyle::Readable | PatchStyle::ForAgent => {
                let mut hunks = Vec::new();
                if reading.lines.is_some() {
                    let [old, new] = reading.texts.each_ref().map(|text| text.as_ref().map_or("", |text| &text.text));
                    patch::write_hunks(old.as_bytes(), new.as_bytes(), reading.diff.as_ref(), &mut hunks);
                }
                hunks
            }
        })
    }
}

/// What a snapshot says of a path that is not among its entries.
pub(super) fn unmentioned(covered: &Covered<'_>, path: &AbsPath) -> Side {
    if covered.includes(path) {
        Side::Unlisted
    } else {
        Side::Unknown("one of the snapshots does not mention it".into())
    }
}

pub(crate) fn ensure_available(snapshot: &Snapshot) -> Result<()> {
    let Some(reason) = &snapshot.unavailable else { return Ok(()) };
    let message = format!("Snapshot {} is unavailable: {reason}. Another store may have the same files.", snapshot.id);
    Err(Error::new(Code::Unavailable, message))
}

pub(crate) fn not_in_snapshot(snapshot: &Snapshot, path: &AbsPath) -> Error {
    let id = &snapshot.id;
    let message = format!(
        "Snapshot {id} has nothing at {path}. `backtrail show {id}` lists its files, and `backtrail log` a file's snapshots."
    );
    Error::at(Code::NotFound, path, message)
}

/// The entries that were left out of a snapshot because their paths are not safe.
pub(crate) fn refused_entries(history: &History, snapshot: &IndexedSnapshot) -> Result<Vec<Remark>> {
    let refused =
        history.index.problems_of(snapshot)?.into_iter().filter(|problem| problem.kind == ProblemKind::UnsafePath);
    Ok(refused.map(|problem| Remark::new(problem.path, problem.message)).collect())
}

/// What is on disk at the path of one of a snapshot's entries.
pub(crate) fn disk_side(
    history: &History,
    snapshot: &IndexedSnapshot,
    path: &AbsPath,
    contents: &mut Contents<'_>,
) -> Result<Side> {
    if snapshot.store.path.contains(path) {
        return Ok(Side::Unknown("its store does not say where on this system it came from".into()));
    }
    let (project, log) = (&snapshot.base_of(path), path.with_suffix("-wal"));
    let side = contents.on_disk(project, path);
    let has_log = side.copy().is_some() && contents.on_disk(project, &log).copy().is_some_and(|log| log.size > 0);
    if has_log && history.index.entry(snapshot, &log)?.is_none() {
        let whole = database_with_its_log(history, path, side.copy().and_then(|copy| copy.mode));
        let unknown = || Side::Unknown(format!("it is a SQLite database with changes waiting in {}", log.name()));
        return Ok(whole.map_or_else(unknown, Side::Present));
    }
    Ok(side)
}

/// Whether a copy's bytes are known not to be what is on disk.
pub(crate) fn differs_from_disk(
    history: &History,
    snapshot: &IndexedSnapshot,
    path: &AbsPath,
    side: &Side,
    contents: &mut Contents<'_>,
) -> Result<bool> {
    let mut pair = Pair { old: side.clone(), new: disk_side(history, snapshot, path, contents)? };
    Ok(matches!(pair.status(contents), Status::Modified | Status::Deleted))
}

fn pairs_of(
    history: &History,
    from: &IndexedSnapshot,
    to: Option<&SnapshotRef>,
    names: &[AbsPath],
    guard: &WriteGuard,
    contents: &mut Contents<'_>,
) -> Result<(BTreeMap<AbsPath, Pair>, Vec<Remark>)> {
    if from.snapshot.note {
        return Ok((note_pair(history, from, to)?, Vec::new()));
    }
    let sides = |snapshot: &IndexedSnapshot| -> Result<BTreeMap<AbsPath, Side>> {
        ensure_available(&snapshot.snapshot)?;
        let covered = Covered::new(history, snapshot, guard);
        let counts = |path: &AbsPath| {
            is_named(names, path) && snapshot.has_looked_at(path) && covered.store_around(path, names).is_none()
        };
        let entries = history.index.entries(snapshot)?.into_iter().filter(|indexed| counts(&indexed.entry.path));
        Ok(entries.map(|indexed| (indexed.entry.path.clone(), Side::stored(&snapshot.store, &indexed))).collect())
    };
    let (mut old, covered) = (sides(from)?, Covered::new(history, from, guard));
    let mut skipped = if names.is_empty() { refused_entries(history, from)? } else { Vec::new() };
    let pairs: BTreeMap<AbsPath, Pair> = if let Some(to) = to {
        let to = history.index.resolve(to)?;
        let (mut new, covered_by_new) = (sides(&to)?, Covered::new(history, &to, guard));
        for path in new.keys() {
            old.entry(path.clone()).or_insert_with(|| unmentioned(&covered, path));
        }
        let pair = |(path, old)| {
            let new = new.remove(&path).unwrap_or_else(|| unmentioned(&covered_by_new, &path));
            (path, Pair { old, new })
        };
        old.into_iter().map(pair).collect()
    } else {
        if covered.is_whole_tree() {
            let (found, unlisted) = covered.on_disk_except(names, |path| old.contains_key(path));
            skipped.extend(unlisted);
            for (path, _) in found.into_iter().filter(|(_, kind)| *kind != Kind::Folder) {
                old.entry(path).or_insert(Side::Unlisted);
            }
        }
        let pair = |(path, old)| {
            let new = disk_side(history, from, &path, contents)?;
            Ok((path, Pair { old, new }))
        };
        old.into_iter().map(pair).collect::<Result<_>>()?
    };
    match names.iter().find(|name| !pairs.keys().any(|path| name.contains(path))) {
        Some(name) => Err(not_in_snapshot(&from.snapshot, name)),
        None => Ok((pairs, skipped)),
    }
}

/// Compares with the snapshot `to`, or with the disk. Each patch goes to `patches` as it is made, if asked for.
pub(crate) fn compare_snapshot(
    history: &History,
    from: &SnapshotRef,
    to: Option<&SnapshotRef>,
    names: &[AbsPath],
    detail: Detail,
    mut patches: Option<(PatchStyle, &mut dyn FnMut(FilePatch))>,
) -> Result<Comparison> {
    let (from, guard) = (history.index.resolve(from)?, WriteGuard::load(history)?);
    let mut contents = Contents::new(history, &guard);
    let (pairs, skipped) = pairs_of(history, &from, to, names, &guard, &mut contents)?;
    let whole_tree = from.coverage != Coverage::Files;

    let (total, mut entries, mut identical, mut spent) = (pairs.len(), Vec::new(), 0, Duration::ZERO);
    for (done, (path, mut pair)) in pairs.into_iter().enumerate() {
        history.events.progress(Phase::Comparing, done, Some(total), || Some(path.clone()));
        let status = pair.status(&mut contents);
        if status == Status::Identical {
            identical += 1;
            if detail == Detail::Full || !whole_tree {
                entries.push(pair.change(path, &from, status, None, &guard));
            }
        } else if detail == Detail::Brief && (spent > BRIEF_TIME || status == Status::Unavailable) {
            entries.push(pair.change(path, &from, status, None, &guard));
        } else {
            let started = Instant::now();
            let reading = pair.read(status, &mut contents);
            spent += started.elapsed();
            let change = pair.change(path, &from, reading.status, reading.lines, &guard);
            if let Some((style, take)) = &mut patches {
                let patch = pair.patch(&change.name, &reading, *style);
                let is_secret =
                    *style == PatchStyle::ForAgent && reading.gives_secret_away(&change.name, patch.as_deref());
                take(FilePatch { patch: patch.filter(|_| !is_secret), is_secret, change: change.clone() });
            }
            entries.push(change);
        }
    }
    Ok(Comparison { snapshot: from.snapshot.clone(), whole_tree, entries, identical, skipped })
}
