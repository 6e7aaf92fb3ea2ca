//! The snapshots of a shadow repository in which each commit is the whole project.

use std::collections::HashSet;

use jiff::Timestamp;

use super::compare::Mount;
use super::record::{GitSnapshot, add_snapshots};
use super::{Repositories, parse_id};
use crate::disk;
use crate::model::{AbsPath, Digest, Snapshot};
use crate::sources::{Input, Output};

/// What the tool's own records say of a commit.
#[derive(Default)]
pub(crate) struct Label {
    pub time: Option<Timestamp>,
    pub prompt: Option<String>,
}

impl GitSnapshot {
    /// `trees` lie over one another. The kind of store is the agent's name too.
    pub fn of_trees(
        input: &Input<'_>,
        kind: &str,
        commit: &str,
        project: &AbsPath,
        git_dir: &AbsPath,
        trees: &[gix::ObjectId],
        (time, prompt): (Timestamp, Option<String>),
    ) -> Self {
        let id = Digest::new(kind, commit).finish();
        let snapshot = Snapshot {
            title: prompt.as_ref().map_or("Checkpoint".into(), |text| {
                format!("Checkpoint for “{text}”")
            }),
            label: prompt,
            agent: Some(kind.into()),
            ..Snapshot::new(
                id,
                kind,
                commit.into(),
                input.placer.project(project, time),
                time,
            )
        };
        let mount = |tree: &gix::ObjectId| Mount {
            folder: None,
            repository: git_dir.to_string(),
            tree: *tree,
        };
        Self {
            key: format!("{git_dir} {commit}"),
            snapshot,
            mounts: trees.iter().map(mount).collect(),
            folders: vec![String::new()],
            size_limit: None,
            changed_since: None,
        }
    }
}

/// Goes by the log of `HEAD`: restoring is a hard reset, which leaves the later commits nowhere else.
pub(crate) fn add_logged_commits(
    input: &Input<'_>,
    kind: &str,
    project: &AbsPath,
    git_dir: &AbsPath,
    label_of: impl Fn(&str) -> Label,
    output: &mut Output<'_>,
) {
    let mut repositories = Repositories::of(input.store, input.context);
    let repository = repositories.get(git_dir.as_str());
    let log = disk::read_text_file(&git_dir.child("logs/HEAD").to_path())
        .ok()
        .flatten()
        .unwrap_or_default();
    let mut seen = HashSet::new();
    let mut last_tree = gix::ObjectId::empty_tree(gix::hash::Kind::Sha1);
    let mut snapshots = Vec::new();
    for name in log
        .lines()
        .filter_map(|line| line.split(' ').nth(1))
        .filter(|name| seen.insert(*name))
    {
        let commit = parse_id(name).and_then(|id| repository.commit(id));
        let Some(commit) =
            commit.filter(|commit| std::mem::replace(&mut last_tree, commit.tree) != commit.tree)
        else {
            continue;
        };
        let Label { time, prompt } = label_of(name);
        if let Some(time) = time.or(commit.time) {
            snapshots.push(GitSnapshot::of_trees(
                input,
                kind,
                name,
                project,
                git_dir,
                &[commit.tree],
                (time, prompt),
            ));
        }
    }
    add_snapshots(&mut repositories, &snapshots, output);
}
