//! One file's history, and its stored bytes.

use std::collections::HashMap;
use std::io::{self, Write};

use jiff::Timestamp;
use serde::Serialize;

use super::guard::WriteGuard;
use super::pair::disk_side;
use super::{Contents, History, Side, ensure_available, not_in_snapshot};
use crate::error::{Code, Error, Result};
use crate::model::NextStep;
use crate::model::{AbsPath, Content, Grade, Presence, SnapshotRef};

/// One distinct content of a file, however many snapshots hold it.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Version {
    /// The newest snapshot that holds it at its best fidelity, with its kind of store and its project.
    pub snapshot: String,
    pub store: String,
    pub project: AbsPath,
    /// The title of the change that made it or, if none is known, of the first snapshot that holds it.
    pub title: String,
    /// When it first appeared.
    #[cfg_attr(test, ts(type = "string"))]
    pub time: Timestamp,
    /// When the newest snapshot that holds it was taken.
    #[cfg_attr(test, ts(type = "string"))]
    pub last_seen: Timestamp,
    /// The id of the change that made it, that change's agent, and the first line of its prompt.
    pub change: Option<String>,
    pub agent: Option<String>,
    pub prompt: Option<String>,
    pub state: Presence,
    pub size: Option<u64>,
    #[serde(flatten)]
    pub grade: Grade,
    pub same_as_disk: bool,
    pub reason: Option<String>,
    /// How many snapshots hold it.
    pub snapshots: usize,
    /// Equal for equal versions, wherever they are held.
    pub key: String,
}

pub(super) fn version_key(side: &Side, content: Option<Content>) -> String {
    match side.copy().zip(content) {
        Some((copy, content)) => format!(
            "{}:{}",
            if copy.is_link { "link" } else { "file" },
            content.hash
        ),
        None if side.presence() == Presence::Unavailable => {
            format!(
                "unavailable:{}:{}",
                side.size().unwrap_or(0),
                side.reason().unwrap_or("")
            )
        }
        None if side.presence() == Presence::Absent => "absent".into(),
        None => "unknown".into(),
    }
}

/// Finds out a side's content; one that cannot be read becomes unavailable.
pub(super) fn content_of(side: &mut Side, contents: &mut Contents<'_>) -> Option<Content> {
    let content = contents.content(side.copy()?);
    side.unless_failed(content)
}

pub(crate) fn key_of_version(side: &mut Side, contents: &mut Contents<'_>) -> String {
    let content = content_of(side, contents);
    version_key(side, content)
}

/// Each is dated and named by the first snapshot that holds it. The one that was held last comes first.
pub(crate) fn versions_of(history: &History, path: &AbsPath) -> Result<Vec<Version>> {
    let holders = history.index.holders(path)?;
    let guard = WriteGuard::load(history)?;
    let mut contents = Contents::new(history, &guard);
    let holder = holders
        .iter()
        .map(|(holder, ..)| holder)
        .find(|holder| holder.is_trusted_for(path));
    let disk = holder
        .map(|holder| disk_side(history, holder, path, &mut contents))
        .transpose()?;
    let on_disk = disk.map(|mut side| key_of_version(&mut side, &mut contents));

    let mut versions = Vec::<Version>::new();
    let mut positions = HashMap::new();
    for (holder, entry, count) in holders {
        let mut side = Side::stored(&holder.store, &entry);
        let key = key_of_version(&mut side, &mut contents);
        let (time, title) = history
            .index
            .first_holder(&entry)?
            .unwrap_or((holder.snapshot.time, holder.snapshot.title.clone()));
        let snapshot = holder.snapshot;
        let position = *positions.entry(key.clone()).or_insert(versions.len());
        match versions.get_mut(position) {
            Some(version) => {
                version.snapshots += count;
                if side.grade().fidelity < version.grade.fidelity {
                    (version.snapshot, version.store, version.project) =
                        (snapshot.id, snapshot.store, snapshot.project);
                    version.grade = side.grade();
                }
                if time <= version.time {
                    (version.time, version.title) = (time, title);
                }
            }
            None => versions.push(Version {
                snapshot: snapshot.id,
                store: snapshot.store,
                project: snapshot.project,
                title,
                time,
                last_seen: snapshot.time,
                change: None,
                agent: None,
                prompt: None,
                state: side.presence(),
                size: side.size(),
                grade: side.grade(),
                same_as_disk: side.presence() != Presence::Unavailable
                    && on_disk.as_ref() == Some(&key),
                reason: side.reason().map(String::from),
                snapshots: count,
                key,
            }),
        }
    }
    Ok(versions)
}

/// Writes a stored file's bytes to `out`. It writes nothing unless the whole copy can be read.
pub(crate) fn write_stored(
    history: &History,
    name: &SnapshotRef,
    path: &AbsPath,
    out: &mut dyn Write,
) -> Result<Grade> {
    let snapshot = history.index.resolve(name)?;
    let guard = WriteGuard::load(history)?;
    ensure_available(&snapshot.snapshot)?;
    let entry = history
        .index
        .entry(&snapshot, path)?
        .ok_or_else(|| not_in_snapshot(&snapshot.snapshot, path))?;
    let id = &snapshot.snapshot.id;
    let unavailable = |reason: String| {
        let message = format!("{path} is unavailable in snapshot {id}: {reason}.");
        Error::at(Code::Unavailable, path, message).then(NextStep::ListVersions)
    };
    match Side::stored(&snapshot.store, &entry) {
        Side::Present(copy) => {
            let mut contents = Contents::new(history, &guard);
            contents
                .read(&copy, &mut io::sink())
                .and_then(|_| contents.read(&copy, out))
                .map(|_| Grade::of(entry.entry.provenance))
                .map_err(unavailable)
        }
        Side::Unavailable { reason, .. } => Err(unavailable(reason)),
        _ => Err(unavailable("the file did not exist then".into())),
    }
}
