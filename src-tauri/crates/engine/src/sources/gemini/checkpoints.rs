//! The commits of the whole project from before each edit.

use std::collections::HashMap;

use jiff::Timestamp;
use jiff::civil::DateTime;
use serde::Deserialize;

use crate::model::AbsPath;
use crate::sources::kit::shadow_git::{Label, add_logged_commits};
use crate::sources::{Input, Output, kit};

pub(super) const KIND: &str = "gemini";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Checkpoint {
    commit_hash: String,
}

/// A commit's own time is in whole seconds. The name of its checkpoint has a finer one.
fn time_of(file: &AbsPath) -> Option<(String, Timestamp)> {
    let (seconds, rest) = file.name().split_once('_')?;
    let time = DateTime::strptime(
        "%Y-%m-%dT%H-%M-%S%.f",
        format!("{seconds}.{}", rest.get(..3)?),
    )
    .ok()?;
    let checkpoint: Checkpoint =
        serde_json::from_slice(&std::fs::read(file.to_path()).ok()?).ok()?;
    Some((
        checkpoint.commit_hash,
        jiff::tz::Offset::UTC.to_timestamp(time).ok()?,
    ))
}

pub(super) fn add(
    input: &Input<'_>,
    project: &AbsPath,
    folder: &AbsPath,
    git_dir: &AbsPath,
    output: &mut Output<'_>,
) {
    // An edit that follows no change gets the commit before it again, and the first time counts.
    let times = HashMap::<_, _>::from_iter(
        kit::children(&folder.child("checkpoints"))
            .iter()
            .rev()
            .filter_map(time_of),
    );
    let label = |commit: &str| Label {
        time: times.get(commit).copied(),
        prompt: None,
    };
    add_logged_commits(input, KIND, project, git_dir, label, output);
}
