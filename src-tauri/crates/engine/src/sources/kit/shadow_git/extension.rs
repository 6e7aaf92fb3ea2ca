//! The shadow repositories that Cline's extension, Roo Code and their forks keep in an editor's data.

use std::collections::HashMap;

use super::logged::{Label, add_logged_commits};
use super::worktree_of;
use crate::model::AbsPath;
use crate::sources::{Input, Inventory, Output, Stamp, kit};
use crate::text::first_line;

/// The folders of the extensions that have tasks, in every editor.
pub(crate) fn extensions(editors: &[AbsPath]) -> impl Iterator<Item = AbsPath> {
    let all = editors
        .iter()
        .flat_map(|data| kit::children(&data.child("User/globalStorage")));
    all.filter(|extension| extension.child("tasks").to_path().is_dir())
}

/// There is a repository for each workspace, or one for each task.
pub(crate) fn add_repositories<T>(
    inventory: &mut Inventory<T>,
    extension: &AbsPath,
    part: fn(AbsPath) -> T,
) {
    let of_tasks = kit::children(&extension.child("tasks"))
        .into_iter()
        .map(|task| task.child("checkpoints"));
    for folder in kit::children(&extension.child("checkpoints"))
        .into_iter()
        .chain(of_tasks)
    {
        let log = folder.child(".git/logs/HEAD");
        if log.to_path().is_file() {
            inventory.add(
                folder.shown_from(extension),
                Stamp::of_files([log]),
                part(folder.child(".git")),
            );
        }
    }
}

pub(crate) fn add_checkpoints(
    input: &Input<'_>,
    kind: &str,
    git_dir: &AbsPath,
    output: &mut Output<'_>,
) {
    let Some(project) = worktree_of(git_dir) else {
        return;
    };
    let mut tasks = kit::children(&input.store.path.child("tasks"));
    if let Some(own) = tasks.iter().find(|task| task.contains(git_dir)) {
        tasks = vec![own.clone()];
    }
    let mut labels = HashMap::new();
    for task in tasks {
        let rows = kit::read_json(&task.child("ui_messages.json").to_path()).unwrap_or_default();
        let mut prompt = None;
        for (place, row) in rows.as_array().into_iter().flatten().enumerate() {
            let commit = row["lastCheckpointHash"].as_str().or(row["text"]
                .as_str()
                .filter(|_| row["say"] == "checkpoint_saved"));
            if let Some(commit) = commit {
                labels
                    .entry(commit.trim_start_matches("HEAD ").to_owned())
                    .or_insert_with(|| prompt.clone());
            } else if place == 0 || row["say"] == "user_feedback" {
                prompt = row["text"].as_str().and_then(first_line);
            }
        }
    }
    let label = |commit: &str| Label {
        time: None,
        prompt: labels.get(commit).cloned().flatten(),
    };
    add_logged_commits(input, kind, &project, git_dir, label, output);
}
