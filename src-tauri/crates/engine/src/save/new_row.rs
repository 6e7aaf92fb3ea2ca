//! The row that a checkpoint adds to the vault: its id, its title and what its hook saw.

use std::hash::{BuildHasher, RandomState};

use jiff::Timestamp;

use super::request::{CheckpointOptions, CheckpointRequest};
use crate::model::{AbsPath, Digest, Snapshot, count_of};
use crate::vault::{Files, Pending, SnapshotRow, is_git_entry};

/// A checkpoint with no files, which covers only its own entries until the caller says otherwise.
pub(super) fn new_pending(
    request: &CheckpointRequest,
    options: &CheckpointOptions<'_>,
    time: Timestamp,
) -> Pending {
    let CheckpointRequest {
        project,
        label,
        tags,
        agent,
        ..
    } = request;
    let title = options.title.clone().unwrap_or_default();
    // The id is made with no lock, and must differ from that of another which is taken at the same time.
    let mut id = Digest::new("checkpoint", project.as_str());
    id.add(RandomState::new().hash_one(time).to_le_bytes());
    let mut row = SnapshotRow::own(id.finish(), project, time, title, options.trigger);
    row.snapshot = Snapshot {
        label: label.clone(),
        tags: tags.clone(),
        agent: agent.clone().or(row.snapshot.agent),
        session: options.session.clone(),
        before_edit: options.is_before_action,
        ..row.snapshot
    };
    row.hook = options.hook.clone();
    Pending {
        is_always_recorded: options.is_always_recorded,
        step_start: options.step_start.clone(),
        ..Pending::new(row)
    }
}

/// "Changed src/cart.js", "Changed 2 files, deleted 14 files".
pub(super) fn describe(project: &AbsPath, old: &Files, new: &Files) -> String {
    let is_file = |path: &&AbsPath| !is_git_entry(project, path);
    let changed = new
        .iter()
        .filter(|(path, (entry, _))| old.get(*path).is_some_and(|(before, _)| before != entry));
    let groups: [(&str, Vec<&AbsPath>); 3] = [
        (
            "changed",
            changed.map(|(path, _)| path).filter(is_file).collect(),
        ),
        (
            "added",
            new.keys()
                .filter(is_file)
                .filter(|path| !old.contains_key(*path))
                .collect(),
        ),
        (
            "deleted",
            old.keys()
                .filter(is_file)
                .filter(|path| !new.contains_key(*path))
                .collect(),
        ),
    ];
    let is_one_file = groups.iter().map(|(_, paths)| paths.len()).sum::<usize>() == 1;
    let phrases = groups
        .iter()
        .filter(|(_, paths)| !paths.is_empty())
        .map(|(verb, paths)| {
            if is_one_file {
                format!("{verb} {}", paths[0].shown_from(project))
            } else {
                format!("{verb} {}", count_of(paths.len(), "file"))
            }
        });
    let mut text = Vec::from_iter(phrases).join(", ");
    match text.get_mut(..1) {
        Some(first) => first.make_ascii_uppercase(),
        None if (old.values().map(|(entry, _)| entry)).eq(new.values().map(|(entry, _)| entry)) => {
            text.push_str("Changed folders")
        }
        None => text.push_str("Changed git's history"),
    }
    text
}
