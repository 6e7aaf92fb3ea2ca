//! Everything that the window needs to draw one file's diff.

use base64::Engine as _;
use jiff::Timestamp;
use serde::Serialize;

use super::databases::captures_in;
use super::guard::WriteGuard;
use super::pair::{Pair, disk_side, modes_differ, unmentioned};
use super::versions::{content_of, version_key};
use super::{Contents, Covered, History, Side, not_in_snapshot};
use crate::error::{Code, Error, Result};
use crate::index::IndexedSnapshot;
use crate::model::{AbsPath, Content, Grade, Presence, Snapshot, SnapshotRef, State};
use crate::text::diff::{self, Hunk, SIZE_LIMIT, Status, Text};

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct FileDiff {
    pub path: AbsPath,
    pub project: AbsPath,
    /// The path within the project.
    pub name: String,
    pub status: Status,
    pub old: Pane,
    pub new: Pane,
    pub hunks: Vec<Hunk>,
    pub added: Option<usize>,
    pub removed: Option<usize>,
    /// Differences that the text does not show.
    pub notes: Vec<String>,
    /// The old side is a SQLite database, and the new is one or is gone: [`Engine::compare_tables`](crate::Engine::compare_tables)
    /// shows how they differ.
    pub is_database: bool,
    /// Why the old side cannot be restored in place.
    pub save_as_only: Option<String>,
    /// A fingerprint of the file on disk as it is shown here, for [`RestoreRequest::shown`](crate::RestoreRequest::shown).
    pub disk: Option<String>,
}

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Pane {
    /// `None` if this side is the disk.
    pub snapshot: Option<Snapshot>,
    /// The `key` of its [`Version`](crate::Version).
    pub version: String,
    pub state: Presence,
    pub reason: Option<String>,
    pub size: Option<u64>,
    #[serde(flatten)]
    pub grade: Grade,
    pub too_large: bool,
    pub is_link: bool,
    #[cfg_attr(test, ts(type = "string | null"))]
    pub modified: Option<Timestamp>,
    pub encoding: Option<String>,
    /// The decoded text, with every line ending as `\n`.
    pub text: Option<String>,
    /// A `data:` URL.
    pub picture: Option<String>,
}

impl Pane {
    fn new(
        snapshot: Option<IndexedSnapshot>,
        side: &Side,
        content: Option<Content>,
        bytes: Option<&[u8]>,
        text: Option<Text>,
    ) -> Self {
        let picture = bytes.and_then(|bytes| {
            Some(format!(
                "data:{};base64,{}",
                diff::picture_type(bytes)?,
                base64::prelude::BASE64_STANDARD.encode(bytes)
            ))
        });
        Self {
            snapshot: snapshot.map(|indexed| indexed.snapshot),
            version: version_key(side, content),
            state: side.presence(),
            reason: side.reason().map(String::from),
            size: side.size(),
            grade: side.grade(),
            too_large: side.copy().is_some_and(|copy| copy.size > SIZE_LIMIT),
            is_link: side.copy().is_some_and(|copy| copy.is_link),
            modified: side
                .copy()
                .and_then(|copy| copy.modified()?.try_into().ok()),
            encoding: text.as_ref().map(|text| text.encoding.into()),
            text: text.map(|text| text.text),
            picture,
        }
    }
}

/// A side that is `None` is the disk. The disk is read only at a path that one of the snapshots speaks for.
pub(crate) fn file_diff(
    history: &History,
    path: &AbsPath,
    old: Option<&SnapshotRef>,
    new: Option<&SnapshotRef>,
) -> Result<FileDiff> {
    let guard = WriteGuard::load(history)?;
    let mut contents = Contents::new(history, &guard);
    let stored = |name: Option<&SnapshotRef>| -> Result<Option<(IndexedSnapshot, Side)>> {
        let Some(snapshot) = name.map(|name| history.index.resolve(name)).transpose()? else {
            return Ok(None);
        };
        // Each note has a path of its own, and is compared with any other.
        let entry = if snapshot.snapshot.note {
            history.index.entries(&snapshot)?.pop()
        } else {
            history.index.entry(&snapshot, path)?
        };
        let side = match entry {
            Some(entry) => Side::stored(&snapshot.store, &entry),
            None => unmentioned(&Covered::new(history, &snapshot, &guard), path),
        };
        if matches!(side, Side::Unknown(_)) {
            Err(not_in_snapshot(&snapshot.snapshot, path))
        } else {
            Ok(Some((snapshot, side)))
        }
    };
    let old = stored(old)?;
    let new = stored(new)?;
    let (first, _) = old
        .as_ref()
        .or(new.as_ref())
        .ok_or_else(|| Error::new(Code::Usage, "Choose a version for one side."))?;
    let first = first.clone();
    let mut or_disk = |found: Option<(IndexedSnapshot, Side)>| match found {
        Some((snapshot, side)) => Ok((Some(snapshot), side)),
        None => disk_side(history, &first, path, &mut contents).map(|side| (None, side)),
    };
    let (old_snapshot, old) = or_disk(old)?;
    let (new_snapshot, new) = or_disk(new)?;
    diff_of_pair(
        history,
        path,
        Pair { old, new },
        &first,
        [old_snapshot, new_snapshot],
        &guard,
        &mut contents,
    )
}

/// `holder` is a snapshot that speaks for the path. A side with no snapshot of its own is the disk, or was worked out.
pub(crate) fn diff_of_pair(
    history: &History,
    path: &AbsPath,
    mut pair: Pair,
    holder: &IndexedSnapshot,
    [old_snapshot, new_snapshot]: [Option<IndexedSnapshot>; 2],
    guard: &WriteGuard,
    contents: &mut Contents<'_>,
) -> Result<FileDiff> {
    let project = holder.snapshot.project.clone();
    let status = pair.status(contents);
    let reading = pair.read(status, contents);
    let [old_bytes, new_bytes] = reading.bytes.each_ref().map(Option::as_deref);
    // The hash is taken from the bytes that are shown. A change made just after they were read must not count as seen.
    let mut content = |side: &mut Side, bytes: Option<&[u8]>| match bytes {
        Some(bytes) => Some(Content::of(bytes)),
        None => content_of(side, contents),
    };
    let old_content = content(&mut pair.old, old_bytes);
    let new_content = content(&mut pair.new, new_bytes);
    let disk = match &pair.new {
        _ if new_snapshot.is_some() => None,
        Side::Present(copy) => new_content.map(|content| copy.state(content).fingerprint()),
        _ => Some(State::Absent.fingerprint()),
    };

    let mut notes = kind_notes(&pair);
    let mut hunks = Vec::new();
    if let (Some(diff), [Some(old), Some(new)]) = (&reading.diff, &reading.texts) {
        notes.extend(diff.notes.iter().cloned());
        hunks = diff::hunks(diff, old, new);
    }
    let [old_text, new_text] = reading.texts;
    let is_database = match (&old_snapshot, pair.old.copy()) {
        (Some(_), Some(copy)) => old_text.is_none() && contents.is_database(copy),
        (Some(snapshot), None) => captures_in(history, snapshot, contents)?
            .iter()
            .any(|(place, _, capture)| place == path && capture.has_rows),
        (None, _) => false,
    } && pair.new.copy().map_or(new_snapshot.is_none(), |copy| {
        copy.size == 0 || contents.is_database(copy)
    });
    let mut unshown = [old_bytes, new_bytes]
        .into_iter()
        .flatten()
        .filter(|bytes| diff::picture_type(bytes).is_none());
    if !is_database
        && (old_text.is_none() || new_text.is_none())
        && let Some(error) = unshown.find_map(|bytes| crate::text::decode(bytes).err())
    {
        notes.push(format!("It is not shown as text, because {error}."));
    }
    Ok(FileDiff {
        path: path.clone(),
        name: path.shown_from(&project),
        status: reading.status,
        old: Pane::new(old_snapshot, &pair.old, old_content, old_bytes, old_text),
        new: Pane::new(new_snapshot, &pair.new, new_content, new_bytes, new_text),
        hunks,
        added: reading.lines.map(|(added, _)| added),
        removed: reading.lines.map(|(_, removed)| removed),
        notes,
        is_database,
        save_as_only: guard
            .refusal_in_place(&holder.base_of(path), path)
            .map(|reason| reason.to_string()),
        project,
        disk,
    })
}

fn kind_notes(pair: &Pair) -> Vec<String> {
    let Some((old, new)) = pair.old.copy().zip(pair.new.copy()) else {
        return Vec::new();
    };
    let note = match (old.is_link, new.is_link, old.mode.zip(new.mode)) {
        (true, true, _) => "This is a link. The text is where it points.".into(),
        (true, false, _) => "A link became a file. A link's text is where it points.".into(),
        (false, true, _) => "A file became a link. A link's text is where it points.".into(),
        (.., Some((old_mode, new_mode))) if modes_differ(old, new) => {
            let meaning = match (old.is_executable(), new.is_executable()) {
                (true, false) => " (no longer executable)",
                (false, true) => " (now executable)",
                _ => "",
            };
            format!("The permissions differ: {old_mode:o} → {new_mode:o}{meaning}.")
        }
        _ => return Vec::new(),
    };
    vec![note]
}
