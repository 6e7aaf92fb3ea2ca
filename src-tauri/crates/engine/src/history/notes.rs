//! Notes: an agent's written summary of a session, with the files that it mentions. A note is listed as a snapshot.

use std::collections::BTreeMap;

use serde::Serialize;

use super::guard::WriteGuard;
use super::pair::Pair;
use super::{Contents, History, Side};
use crate::error::{Code, Error, Result};
use crate::index::{Filter, IndexedSnapshot};
use crate::model::{AbsPath, Snapshot, SnapshotRef};
use crate::sources;

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Note {
    #[serde(flatten)]
    pub snapshot: Snapshot,
    pub path: AbsPath,
    pub text: String,
    /// The previous note in the same session, or else in the same project.
    pub previous: Option<Snapshot>,
    pub links: Vec<NoteLink>,
}

/// A file that a note mentions.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct NoteLink {
    pub path: AbsPath,
    /// The path within the project.
    pub name: String,
    /// The version that is closest in time to the note; `None` if the file has no history.
    pub nearest: Option<SnapshotRef>,
}

/// `None` if the snapshot is not a note.
pub(crate) fn note_of(history: &History, name: &SnapshotRef) -> Result<Option<Note>> {
    let indexed = history.index.resolve(name)?;
    let guard = WriteGuard::load(history)?;
    if !indexed.snapshot.note {
        return Ok(None);
    }
    let (path, mut side) = side_of_note(history, &indexed)?;
    let Some(bytes) = Contents::new(history, &guard).load(&mut side) else {
        let reason = side.reason().unwrap_or("it is too large to show");
        return Err(Error::at(
            Code::Unavailable,
            &path,
            format!("The note {path} is unavailable: {reason}."),
        ));
    };
    let text = String::from_utf8_lossy(&bytes).into_owned();
    let snapshot = &indexed.snapshot;
    let paths = sources::by_kind(&snapshot.store)
        .map(|source| source.paths_in_note(&text, &snapshot.project));
    let link = |path: AbsPath| {
        let holders = history
            .index
            .holders(&path)?
            .into_iter()
            .map(|(holder, ..)| holder.snapshot);
        let nearest = holders.min_by_key(|holder| holder.time.duration_since(snapshot.time).abs());
        let nearest = nearest.map(|holder| SnapshotRef::new(holder.id, holder.project));
        Ok(NoteLink {
            name: path.shown_from(&snapshot.project),
            path,
            nearest,
        })
    };
    let links = paths
        .into_iter()
        .flatten()
        .map(link)
        .collect::<Result<_>>()?;
    let previous = note_before(history, snapshot)?.map(|previous| previous.snapshot);
    Ok(Some(Note {
        snapshot: indexed.snapshot,
        path,
        text,
        previous,
        links,
    }))
}

/// The previous note. A note of archived lines belongs to no session, and so has none.
fn note_before(history: &History, note: &Snapshot) -> Result<Option<IndexedSnapshot>> {
    let filter = Filter {
        project: Some(note.project.clone()),
        store: Some(note.store.clone()),
        ..Filter::default()
    };
    let earlier = history
        .index
        .page(&filter, 0, None)?
        .into_iter()
        .skip_while(|other| other.snapshot.id != note.id)
        .skip(1);
    let earlier = earlier.filter(|other| {
        note.session.is_some()
            && other.snapshot.session.is_some()
            && other.snapshot.project == note.project
    });
    Ok(earlier.min_by_key(|other| other.snapshot.session != note.session))
}

fn side_of_note(history: &History, note: &IndexedSnapshot) -> Result<(AbsPath, Side)> {
    let entry = history
        .index
        .entries(note)?
        .pop()
        .filter(|_| note.snapshot.note)
        .ok_or_else(|| {
            Error::new(
                Code::Usage,
                format!(
                    "Snapshot {} is not a note, and a note is compared only with another.",
                    note.snapshot.id
                ),
            )
        })?;
    Ok((entry.entry.path.clone(), Side::stored(&note.store, &entry)))
}

/// A note is not a version of a file on disk. So unless `to` is given, it is compared with the previous note.
pub(super) fn note_pair(
    history: &History,
    note: &IndexedSnapshot,
    to: Option<&SnapshotRef>,
) -> Result<BTreeMap<AbsPath, Pair>> {
    let (path, side) = side_of_note(history, note)?;
    let pair = match (to, note_before(history, &note.snapshot)?) {
        (Some(to), _) => Pair {
            old: side,
            new: side_of_note(history, &history.index.resolve(to)?)?.1,
        },
        (None, Some(previous)) => Pair {
            old: side_of_note(history, &previous)?.1,
            new: side,
        },
        (None, None) => Pair {
            old: Side::Absent(None),
            new: side,
        },
    };
    Ok(BTreeMap::from([(path, pair)]))
}
