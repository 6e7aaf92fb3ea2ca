//! The row that a checkpoint adds to the vault: its id, its title and what its hook saw.

use jiff::Timestamp;

use super::request::{CheckpointOptions, CheckpointRequest};
use crate::error::Result;
use crate::model::{AbsPath, Coverage, Digest, Snapshot, Trigger, count_of};
use crate::text::MASK;
use crate::vault::{Files, SnapshotRow, Transaction};

/// A row that covers only its own entries, until the caller says otherwise. `title` is for one whose options give none.
pub(super) fn new_row(
    transaction: &Transaction<'_>,
    request: &CheckpointRequest,
    options: &CheckpointOptions<'_>,
    time: Timestamp,
    title: impl FnOnce() -> String,
) -> Result<SnapshotRow> {
    let CheckpointRequest {
        project,
        label,
        tags,
        agent,
        ..
    } = request;
    let title = options.title.clone().unwrap_or_else(title);
    let mut id = Digest::new("checkpoint", project.as_str());
    id.add(time.as_nanosecond().to_le_bytes())
        .add(transaction.last_number()?.to_le_bytes());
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
    if let Some((label, hook)) = label.as_ref().zip(row.hook.as_mut())
        && transaction.forgotten_labels()?.contains(label)
    {
        row.snapshot.relabel(MASK);
        hook.targets.clear();
    }
    Ok(row)
}

/// Takes the label and targets off the end of a step that shows no change, since the row from before it has them.
///
/// `twin` is the earlier checkpoint that has just the files of this one, if there is one.
pub(super) fn shorten_if_unchanged(
    transaction: &Transaction<'_>,
    row: &mut SnapshotRow,
    options: &CheckpointOptions<'_>,
    twin: Option<&SnapshotRow>,
) -> Result<()> {
    let start = options.step_start.filter(|_| row.snapshot.label.is_some());
    let Some(start) = start
        .map(|start| transaction.snapshot(start))
        .transpose()?
        .flatten()
    else {
        return Ok(());
    };
    let is_unchanged = match twin {
        _ if row.coverage == Coverage::Files => true,
        Some(twin) if twin.series == start.series => {
            transaction.changes(&start, twin)?.iter().all(Vec::is_empty)
        }
        _ => false,
    };
    if is_unchanged {
        let is_tool = start.snapshot.trigger() == Some(Trigger::Tool);
        row.snapshot.title = if is_tool {
            "After a tool"
        } else {
            "After a command"
        }
        .into();
        row.snapshot.label = None;
        row.hook.iter_mut().for_each(|hook| hook.targets.clear());
    }
    Ok(())
}

/// "Changed src/cart.js", "Changed 2 files, deleted 14 files".
pub(super) fn describe(project: &AbsPath, old: &Files, new: &Files) -> String {
    let changed = new
        .iter()
        .filter(|(path, (entry, _))| old.get(*path).is_some_and(|(before, _)| before != entry));
    let groups: [(&str, Vec<&AbsPath>); 3] = [
        ("changed", changed.map(|(path, _)| path).collect()),
        (
            "added",
            new.keys().filter(|path| !old.contains_key(*path)).collect(),
        ),
        (
            "deleted",
            old.keys().filter(|path| !new.contains_key(*path)).collect(),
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
        None => text.push_str("Changed folders"),
    }
    text
}
