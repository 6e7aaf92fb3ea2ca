//! Gathers the refs of a store's git directories into checkpoints.

use std::collections::BTreeMap;
use std::path::MAIN_SEPARATOR_STR;

use gix::ObjectId;
use jiff::Timestamp;
use serde_json::Value;

use crate::model::{AbsPath, Digest, Problem, ProblemKind, RelPath, Snapshot, Store, Turn};
use crate::sources::kit::shadow_git::{self, GitSnapshot, Mount, Repositories};
use crate::sources::kit::{self, Fields, ids};
use crate::text::first_line;

pub(super) const KIND: &str = "kilo-nested";

/// The refs of one name, across every repository.
#[derive(Default)]
pub(super) struct NestedCheckpoint {
    session: String,
    name: String,
    mounts: Vec<Mount>,
    committed: Option<Timestamp>,
    pub time: Timestamp,
    /// "pre", "manual" or "head".
    kind: String,
    /// A message's id, or a manual label.
    subject: String,
    message: String,
}

pub(super) fn git_dirs(store: &AbsPath) -> Vec<AbsPath> {
    kit::children(&store.child("repos"))
}

pub(super) fn state_of(store: &AbsPath) -> Result<Value, String> {
    kit::read_json(&store.child("state.json").to_path())
}

/// The project as it was recorded, and the repository's place in it, which is what its git directory is named after.
pub(super) fn place_of(git_dir: &AbsPath, state: &Value) -> Option<(AbsPath, RelPath)> {
    let listed = state
        .field("nested")
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|nested| AbsPath::recorded(nested.field("abs").as_str()?));
    shadow_git::worktree_of(git_dir)
        .into_iter()
        .chain(listed)
        .find_map(|worktree| {
            let mut places = worktree
                .ancestors()
                .filter_map(|project| Some((project.clone(), worktree.relative_to(&project)?)));
            places.find(|(_, folder)| {
                shadow_git::key_of(&folder.as_str().replace('/', MAIN_SEPARATOR_STR))
                    .starts_with(git_dir.name())
            })
        })
}

impl NestedCheckpoint {
    fn detail<'a>(&self, state: &'a Value) -> &'a Value {
        let session = &state.field("sessions")[&self.session];
        let mut listed = session.field("snapshots").as_array().into_iter().flatten();
        match self.name.parse::<u64>() {
            Ok(number) => listed
                .find(|listed| listed.field("seq") == number)
                .unwrap_or(&Value::Null),
            Err(_) => session.field("head"),
        }
    }

    fn describe(&mut self, state: &Value, written: Timestamp) {
        let detail = self.detail(state);
        // Another process may have moved the ref on since the state was written.
        let is_current = |time: &Timestamp| {
            self.committed
                .is_none_or(|committed| time.duration_since(committed).abs().as_secs() < 600)
        };
        self.time = kit::time_from(detail.field("time"))
            .filter(is_current)
            .or(self.committed)
            .unwrap_or(written);
        let (kind, subject) = match self.message.trim().split_once(' ') {
            Some(("pre", rest)) => ("pre", rest.rsplit(' ').next()),
            Some((kind @ ("manual" | "head"), label)) => (kind, Some(label)),
            _ if self.name == "head" => ("head", None),
            _ => (
                detail.field("kind").as_str().unwrap_or("manual"),
                detail.field("messageID").as_str(),
            ),
        };
        self.kind = kind.into();
        self.subject = subject.unwrap_or_default().into();
    }

    pub fn prompt(&self) -> Option<&String> {
        Some(&self.subject).filter(|message| self.kind == "pre" && !message.is_empty())
    }

    fn key(&self) -> String {
        format!("{}/{}", self.session, self.name)
    }

    pub fn snapshot(&self, project: AbsPath, prompts: &BTreeMap<String, String>) -> GitSnapshot {
        let mut id = Digest::new(KIND, &self.key());
        id.add(ids::optional(self.committed.map(ids::time)));
        for mount in &self.mounts {
            id.add(&mount.repository).add(mount.tree.as_bytes());
        }
        let is_named = !["msg_", "manual-"]
            .iter()
            .any(|start| self.subject.starts_with(start));
        let label = match self.kind.as_str() {
            "manual" if is_named => first_line(&self.subject),
            _ => self
                .prompt()
                .and_then(|prompt| prompts.get(prompt))
                .cloned(),
        };
        let (title, tool) = match self.kind.as_str() {
            "pre" if label.is_some() => (kit::of_prompt("Before", label.as_ref()), "prompt"),
            "pre" => (format!("Before turn {}", self.name), "prompt"),
            "head" => ("When the session last went idle".into(), "head"),
            _ => (
                label
                    .clone()
                    .unwrap_or_else(|| format!("Checkpoint {}", self.name)),
                "manual",
            ),
        };
        let snapshot = Snapshot {
            label,
            title,
            agent: Some("kilo".into()),
            tool: Some(tool.into()),
            session: Some(self.session.clone()),
            before_edit: self.kind == "pre",
            prompt: self.prompt().cloned(),
            ..Snapshot::new(id.finish(), KIND, self.key(), project, self.time)
        };
        let folders = self
            .mounts
            .iter()
            .filter_map(|mount| Some(mount.folder.as_ref()?.to_string()))
            .collect();
        GitSnapshot {
            key: self.key(),
            snapshot,
            mounts: self.mounts.clone(),
            folders,
            size_limit: None,
            changed_since: Some(self.time).filter(|_| self.kind == "head"),
        }
    }
}

/// Returns the project as it was recorded, and the checkpoints, oldest first.
pub(super) fn checkpoints(
    store: &Store,
    state: &Value,
    repositories: &mut Repositories,
    problems: &mut Vec<Problem>,
) -> Option<(AbsPath, Vec<NestedCheckpoint>)> {
    let (mut project, mut found) = (None, BTreeMap::<String, NestedCheckpoint>::new());
    for git_dir in git_dirs(&store.path) {
        let Some((top, folder)) = place_of(&git_dir, state) else {
            let message = "This git directory does not name a folder on this system, so its checkpoints cannot be placed.";
            problems.push(Problem::new(ProblemKind::Unreadable, &git_dir, message));
            continue;
        };
        project.get_or_insert(top);
        let name = format!("repos/{}", git_dir.name());
        let repository = repositories.get(&name);
        let (refs, is_damaged) = repository.refs("refs/kilo-nested/");
        let message =
            "Some refs here cannot be read, so this repository is left out of their checkpoints.";
        if is_damaged {
            problems.push(Problem::new(ProblemKind::Damaged, &git_dir, message));
        }
        problems.extend(shadow_git::abandoned_packs(&git_dir));
        for (key, id) in refs {
            let Some((session, number)) = key.rsplit_once('/') else {
                continue;
            };
            let blank = NestedCheckpoint {
                session: session.into(),
                name: number.into(),
                ..NestedCheckpoint::default()
            };
            let checkpoint = found.entry(key).or_insert(blank);
            let listed = checkpoint.detail(state).field("trees")
                [folder.as_str().replace('/', MAIN_SEPARATOR_STR)]
            .as_str();
            let mut tree: ObjectId = listed.and_then(shadow_git::parse_id).unwrap_or(id);
            if let Some(commit) = repository.commit(id) {
                tree = commit.tree;
                checkpoint.committed = checkpoint.committed.max(commit.time);
                checkpoint.message = commit.message.max(std::mem::take(&mut checkpoint.message));
            }
            checkpoint.mounts.push(Mount {
                folder: Some(folder.clone()),
                repository: name.clone(),
                tree,
            });
        }
    }
    let mut checkpoints: Vec<NestedCheckpoint> = found.into_values().collect();
    for checkpoint in &mut checkpoints {
        let reference = store
            .path
            .to_path()
            .join(&checkpoint.mounts[0].repository)
            .join("refs/kilo-nested")
            .join(checkpoint.key());
        let written = reference
            .metadata()
            .and_then(|metadata| metadata.modified())
            .ok()
            .and_then(|time| time.try_into().ok());
        checkpoint.describe(state, written.unwrap_or_default());
    }
    checkpoints.sort_by_key(|checkpoint| {
        (
            checkpoint.time,
            checkpoint.name.parse::<u64>().unwrap_or(u64::MAX),
        )
    });
    Some((project?, checkpoints))
}

/// A turn lasts until its session next went idle or, where that ref has since been replaced, until the next prompt.
pub(super) fn turns(
    checkpoints: &[NestedCheckpoint],
    prompts: &BTreeMap<String, String>,
) -> Vec<Turn> {
    let turn = |(position, start): (usize, &NestedCheckpoint)| {
        let mut later = checkpoints[position + 1..].iter();
        let end = later.find(|next| {
            next.kind == "pre" || (next.kind == "head" && next.session == start.session)
        });
        let end = end.filter(|end| end.session == start.session);
        let prompt = start.prompt()?.clone();
        let text = prompts.get(&prompt).cloned();
        let after = end.map(NestedCheckpoint::key);
        Some(Turn {
            prompt,
            text,
            before: start.key(),
            is_partial: after.is_none(),
            after,
            changed: Vec::new(),
            started: None,
            ended: None,
        })
    };
    checkpoints.iter().enumerate().filter_map(turn).collect()
}
