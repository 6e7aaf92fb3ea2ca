//! Comparing one path's two sides.

use super::comparison::{ComparedFile, FilePatch, PatchStyle};
use super::databases::database_with_its_log;
use super::{ContentRef, Contents, Covered, History, Side, WriteGuard};
use crate::error::Result;
use crate::index::IndexedSnapshot;
use crate::model::{AbsPath, Presence};
use crate::text::diff::{SIZE_LIMIT, Status, Text, TextDiff, patch};
use crate::text::holds_secret;

/// One path's two sides.
pub(crate) struct Pair {
    pub old: Side,
    pub new: Side,
}

/// What reading both sides of a pair showed.
pub(crate) struct Reading {
    pub status: Status,
    pub bytes: [Option<Vec<u8>>; 2],
    pub texts: [Option<Text>; 2],
    pub diff: Option<TextDiff>,
    /// How many lines were added, and how many removed.
    pub lines: Option<(usize, usize)>,
}

impl Reading {
    /// The whole texts are checked for private keys, because a hunk from the middle of a key would not be recognised.
    pub fn gives_secret_away(&self, name: &str, patch: Option<&[u8]>) -> bool {
        self.texts
            .iter()
            .flatten()
            .any(|text| text.text.contains("PRIVATE KEY-----"))
            || holds_secret(name, &String::from_utf8_lossy(patch.unwrap_or_default()))
    }
}

/// Write bits differ with every umask, so only reading and running count.
pub(super) fn modes_differ(old: &ContentRef, new: &ContentRef) -> bool {
    cfg!(unix)
        && old
            .mode
            .zip(new.mode)
            .is_some_and(|(old, new)| (old ^ new) & 0o144 != 0)
}

impl Pair {
    /// Compares sizes and hashes only, so any difference in content is `Modified`.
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
                let if_equal = if modes_differ(old, new) {
                    Status::ModeOnly
                } else {
                    Status::Identical
                };
                let old = contents.content(old);
                let new = contents.content(new);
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
        let texts = bytes
            .each_ref()
            .map(|bytes| bytes.as_deref().and_then(Text::decode));
        let mut diff = None;
        let mut lines = None;
        match (status, &texts) {
            _ if [&self.old, &self.new]
                .iter()
                .any(|side| side.presence() == Presence::Unavailable) =>
            {
                status = Status::Unavailable
            }
            // One side is a link, and the other a file whose bytes happen to equal the link's target.
            (Status::Modified, _) if bytes[0].is_some() && bytes[0] == bytes[1] => {
                lines = Some((0, 0))
            }
            (Status::Modified, [Some(old), Some(new)]) => {
                let found = diff.insert(TextDiff::new(old, new));
                status = found.status;
                lines = Some((found.added, found.removed));
            }
            (Status::Modified, _) if bytes.contains(&None) => status = Status::TooLarge,
            (Status::Modified, _) => status = Status::Binary,
            (Status::Deleted, [Some(old), _]) => lines = Some((0, old.line_count())),
            (Status::Added, [_, Some(new)]) => lines = Some((new.line_count(), 0)),
            _ => {}
        }
        Reading {
            status,
            bytes,
            texts,
            diff,
            lines,
        }
    }

    pub fn change(
        &self,
        path: AbsPath,
        snapshot: &IndexedSnapshot,
        status: Status,
        lines: Option<(usize, usize)>,
        guard: &WriteGuard,
    ) -> ComparedFile {
        ComparedFile {
            name: path.shown_from(&snapshot.snapshot.project),
            state: self.old.presence(),
            size: self.old.size(),
            grade: self.old.grade(),
            to_grade: Some(self.new.grade()).filter(|grade| grade.how.is_some()),
            status,
            added: lines.map(|(added, _)| added),
            removed: lines.map(|(_, removed)| removed),
            reason: self.old.reason().or(self.new.reason()).map(String::from),
            save_as_only: guard
                .refusal_in_place(&snapshot.base_of(&path), &path)
                .map(|reason| reason.to_string()),
            path,
        }
    }

    pub fn file_patch(
        &self,
        change: ComparedFile,
        reading: &Reading,
        style: PatchStyle,
    ) -> FilePatch {
        let patch = self.patch(&change.name, reading, style);
        let is_secret = style == PatchStyle::ForAgent
            && reading.gives_secret_away(&change.name, patch.as_deref());
        FilePatch {
            patch: patch.filter(|_| !is_secret),
            is_secret,
            change,
        }
    }

    fn patch(&self, name: &str, reading: &Reading, style: PatchStyle) -> Option<Vec<u8>> {
        let sides = [&self.old, &self.new];
        let is_too_large = sides
            .iter()
            .any(|side| side.size().is_some_and(|size| size > SIZE_LIMIT));
        if matches!(reading.status, Status::Unavailable | Status::Unknown) || is_too_large {
            return None;
        }
        Some(match style {
            PatchStyle::Exact => {
                let [old, new] = [0, 1].map(|which| {
                    let (copy, bytes) = sides[which].copy().zip(reading.bytes[which].as_deref())?;
                    Some(patch::PatchSide {
                        bytes,
                        is_link: copy.is_link,
                        is_executable: copy.is_executable(),
                    })
                });
                let is_as_decoded = |(bytes, text): (&Option<Vec<u8>>, &Option<Text>)| {
                    bytes.as_deref() == text.as_ref().map(|text| text.text.as_bytes())
                };
                let known = reading
                    .diff
                    .as_ref()
                    .filter(|_| reading.bytes.iter().zip(&reading.texts).all(is_as_decoded));
                patch::write(name, old, new, known)
            }
            PatchStyle::Readable | PatchStyle::ForAgent => {
                let mut hunks = Vec::new();
                if reading.lines.is_some() {
                    let [old, new] = reading
                        .texts
                        .each_ref()
                        .map(|text| text.as_ref().map_or("", |text| &text.text));
                    patch::write_hunks(
                        old.as_bytes(),
                        new.as_bytes(),
                        reading.diff.as_ref(),
                        &mut hunks,
                    );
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

/// What is on disk at the path of one of a snapshot's entries.
pub(crate) fn disk_side(
    history: &History,
    snapshot: &IndexedSnapshot,
    path: &AbsPath,
    contents: &mut Contents<'_>,
) -> Result<Side> {
    if snapshot.store.path.contains(path) {
        return Ok(Side::Unknown(
            "its store does not say where on this system it came from".into(),
        ));
    }
    let project = &snapshot.base_of(path);
    let log = path.with_suffix("-wal");
    let side = contents.on_disk(project, path);
    let has_log = side.copy().is_some()
        && contents
            .on_disk(project, &log)
            .copy()
            .is_some_and(|log| log.size > 0);
    if has_log && history.index.entry(snapshot, &log)?.is_none() {
        let whole = database_with_its_log(history, path, side.copy().and_then(|copy| copy.mode));
        let unknown = || {
            Side::Unknown(format!(
                "it is a SQLite database with changes waiting in {}",
                log.name()
            ))
        };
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
    let mut pair = Pair {
        old: side.clone(),
        new: disk_side(history, snapshot, path, contents)?,
    };
    Ok(matches!(
        pair.status(contents),
        Status::Modified | Status::Deleted
    ))
}
