//! Turns a checkpoint's rows into a record.

use super::journal::{Checkpoint, FileRow, MISSING_BLOB, Rows};
use crate::model::{
    AbsPath, Coverage, Digest, Entry, EntryState, Problem, ProblemKind, RelPath, Snapshot, Stored,
};
use crate::sources::{Listing, Record};

pub(super) const KIND: &str = "preimage";

/// The tool stores the 26 bytes `preimage:skipped:too-large` in place of an oversize file.
const OVERSIZE_SHA: &str = "76fd08af70df8445e9d6952b25b8d404cf6f30c9b8abfdf0288d98676aee28e2";
const OVERSIZE_LENGTH: u64 = 26;
const LONGEST_LINK: u64 = 4095;

/// What the tool never looks at, files as well as folders, at any depth.
const SKIPPED: &str = ".git .hg .svn node_modules .preimage .DS_Store __pycache__ .venv venv .mypy_cache .pytest_cache \
                       .next .turbo .cache dist build coverage target vendor .idea .vscode *.swp";

pub(super) fn build(
    project: &AbsPath,
    journal: &AbsPath,
    checkpoint: &Checkpoint,
    rows: &Rows,
    previous: Option<&(String, Rows)>,
) -> Record {
    let native_id = checkpoint.native_id();
    let mut id = Digest::new(KIND, &native_id);
    id.add(checkpoint.time.as_millisecond().to_le_bytes())
        .add(&checkpoint.root);
    let mut changed = Vec::new();
    let mut problems = Vec::new();
    let mut files = 0;
    for (path, row) in rows {
        if !row.is_only_captured {
            id.add(path).add(&row.sha);
        }
        let path_in_project = match RelPath::parse(path) {
            Ok(path) => path,
            Err(fault) => {
                problems.push(Problem::unsafe_path(
                    journal,
                    &String::from_utf8_lossy(path),
                    fault,
                ));
                continue;
            }
        };
        files += 1;
        if previous.is_none_or(|(_, before)| before.get(path) != Some(row)) {
            let held = state_of(row, checkpoint).unwrap_or_else(|reason| {
                let message = format!(
                    "{path_in_project} is unavailable in checkpoint {native_id}: {reason}."
                );
                problems.push(Problem::new(ProblemKind::Damaged, journal, message));
                EntryState::Unavailable {
                    reason: reason.into(),
                    size: row.size,
                }
            });
            changed.push(Entry::new(project.join(&path_in_project), held));
        }
    }

    // In a checkpoint that is short of rows, or has none, a missing path says nothing, so it must never lead to a purge.
    let listed = rows.values().filter(|row| !row.is_only_captured).count();
    let coverage = if listed == 0 && checkpoint.file_count == 0 {
        Coverage::Files
    } else if listed == checkpoint.file_count {
        Coverage::Tree {
            skip: SKIPPED.split(' ').map(String::from).collect(),
        }
    } else {
        let message = format!(
            "Checkpoint {native_id} is incomplete: it has {listed} files, but recorded {}. Those that it has can be restored.",
            checkpoint.file_count
        );
        problems.push(Problem::new(ProblemKind::Unfinished, journal, message));
        Coverage::Files
    };
    let listing = match previous {
        None => Listing::Whole(changed),
        Some((base, before)) => {
            let gone = before
                .keys()
                .filter(|path| !rows.contains_key(*path))
                .filter_map(|path| RelPath::parse(path).ok());
            Listing::Changes {
                base: base.clone(),
                changed,
                removed: gone.map(|path| project.join(&path)).collect(),
            }
        }
    };
    let is_by_hook = checkpoint.label.as_deref() == Some("auto: agent edit");
    let title = match &checkpoint.label {
        Some(_) if is_by_hook => "Before an agent's edit".into(),
        Some(label) => label.clone(),
        None => format!("Checkpoint {native_id}"),
    };
    let snapshot = Snapshot {
        label: checkpoint.label.clone(),
        title,
        tool: checkpoint.source.clone(),
        before_edit: is_by_hook,
        files,
        ..Snapshot::new(
            id.finish(),
            KIND,
            native_id,
            project.clone(),
            checkpoint.time,
        )
    };
    let stamp = format!(
        "{}{}",
        checkpoint.stamp_start(),
        rows.values()
            .filter(|row| row.blob_length.is_some())
            .count()
    );
    Record {
        coverage,
        problems,
        ..Record::new(snapshot, stamp, listing)
    }
}

/// The state of a file's entry. An error means damage. An oversize file is no error, as the tool means to skip those.
fn state_of(row: &FileRow, checkpoint: &Checkpoint) -> Result<EntryState, &'static str> {
    if row.sha == OVERSIZE_SHA && row.size != Some(OVERSIZE_LENGTH) {
        return Ok(EntryState::Unavailable {
            reason: "it was too large for preimage to keep".into(),
            size: row.size,
        });
    }
    if row.is_only_captured {
        return Ok(EntryState::Unavailable {
            reason: "only its rows were captured".into(),
            size: None,
        });
    }
    // `files.size` will not do, because for a link it counts UTF-16 units.
    let size = row.blob_length.ok_or(MISSING_BLOB)?;
    let (is_link, mode) = match row.kind.as_str() {
        // Windows has no executable bit, and makes its modes up.
        "file"
            if checkpoint.root.get(1..3) == Some(":\\") || checkpoint.root.starts_with("\\\\") =>
        {
            (false, None)
        }
        "file" => (false, row.mode.map(|mode| mode & 0o7777)),
        "symlink" if (1..=LONGEST_LINK).contains(&size) => (true, None),
        _ => return Err("it is neither a file nor a usable link"),
    };
    Ok(EntryState::Present(Stored {
        is_link,
        mode,
        size,
        locator: row.sha.clone(),
        hash: None,
    }))
}
