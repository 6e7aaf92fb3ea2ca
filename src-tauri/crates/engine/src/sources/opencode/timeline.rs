//! Turns the trees that sessions recorded into snapshots and turns.
//!
//! A step's last tree is mostly the next one's first, so a snapshot is the first moment of each run of equal trees.
//! That way it never changes once it has been listed.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use super::session::{Moment, Session, When};
use crate::model::{AbsPath, Digest, Snapshot, Turn};
use crate::sources::Placer;
use crate::sources::kit::of_prompt;
use crate::sources::kit::shadow_git::{GitSnapshot, Mount};

pub(super) const KIND: &str = "opencode";

/// From 1.2 on, a new file above this size is left out.
const SIZE_LIMIT: u64 = 2 << 20;

pub(super) struct Timeline<'a> {
    pub worktree: &'a AbsPath,
    /// Whether one git directory serves every worktree of the project.
    pub is_shared: bool,
    pub app: &'a str,
    pub placer: &'a Placer<'a>,
}

impl Timeline<'_> {
    /// Returns each worktree's snapshots, oldest first, and the turns of all of them.
    pub fn build(&self, sessions: &[Session]) -> (Vec<Vec<GitSnapshot>>, Vec<Turn>) {
        let (mut by_root, mut owners) = (
            BTreeMap::<&AbsPath, Vec<(&Session, &Moment)>>::new(),
            HashMap::new(),
        );
        for (position, session) in sessions.iter().enumerate() {
            for moment in &session.moments {
                let root = moment.root.as_ref().unwrap_or(self.worktree);
                // A migration leaves one message in two places.
                let is_first_copy = moment.message.is_empty()
                    || *owners.entry(&moment.message).or_insert(position) == position;
                if is_first_copy && (self.is_shared || root == self.worktree) {
                    by_root.entry(root).or_default().push((session, moment));
                }
            }
        }
        let mut runs = Vec::new();
        let mut turns = Vec::new();
        let mut keys = HashSet::new();
        for (root, mut moments) in by_root {
            moments.sort_by_key(|(_, moment)| moment.time);
            let (mut snapshots, mut prompts) =
                (Vec::<GitSnapshot>::new(), BTreeMap::<&String, Turn>::new());
            let mut projects = HashMap::new();
            let mut previous = None::<&Moment>;
            for (session, moment) in moments {
                let Some(tree) = moment.tree() else { continue };
                let project: &AbsPath = projects
                    .entry(self.placer.path(root, moment.time))
                    .or_insert_with(|| self.placer.project(root, moment.time));
                let key = format!("{tree}@{}", moment.time.as_millisecond());
                let folder = session
                    .directory
                    .as_ref()
                    .and_then(|directory| directory.relative_to(root));
                let folder = folder.map(|folder| folder.to_string()).unwrap_or_default();
                // A session that looks at more of the tree vouches for more of it.
                let is_same = |last: &GitSnapshot| {
                    last.mounts[0].tree == tree
                        && last.snapshot.project == *project
                        && Path::new(&folder).starts_with(&last.folders[0])
                };
                if !snapshots.last().is_some_and(is_same) && keys.insert(key.clone()) {
                    let opens_prompt = moment
                        .prompt
                        .as_ref()
                        .is_none_or(|prompt| !prompts.contains_key(prompt));
                    snapshots.push(GitSnapshot {
                        key,
                        snapshot: self.snapshot(
                            session,
                            moment,
                            tree.to_string(),
                            project,
                            opens_prompt,
                        ),
                        mounts: vec![Mount {
                            folder: None,
                            repository: String::new(),
                            tree,
                        }],
                        folders: vec![folder],
                        size_limit: Some(SIZE_LIMIT),
                        changed_since: if moment.when == When::StepEnd {
                            Some(moment.time)
                        } else {
                            previous.map(|last| last.time)
                        },
                    });
                }
                if let Some((prompt, current)) = moment.prompt.as_ref().zip(snapshots.last()) {
                    // What another session did between two of this prompt's steps is not this prompt's doing.
                    let is_resumed = moment.when == When::StepStart
                        && previous.is_some_and(|last| last.prompt != moment.prompt);
                    if is_resumed
                        && prompts
                            .get(prompt)
                            .is_some_and(|turn| turn.after.as_ref() != Some(&current.key))
                    {
                        turns.extend(prompts.remove(prompt));
                    }
                    let patched = session.patched.get(prompt).into_iter().flatten();
                    let turn = prompts.entry(prompt).or_insert_with(|| Turn {
                        prompt: prompt.clone(),
                        text: session.prompts.get(prompt).cloned(),
                        before: current.key.clone(),
                        after: None,
                        changed: patched
                            .filter_map(|file| file.rebased(root, project))
                            .collect(),
                        is_partial: false,
                        started: Some(moment.time),
                        ended: None,
                    });
                    turn.after = Some(current.key.clone());
                    turn.is_partial = moment.when == When::StepStart;
                }
                previous = Some(moment);
            }
            runs.push(snapshots);
            turns.extend(prompts.into_values());
        }
        (runs, turns)
    }

    fn snapshot(
        &self,
        session: &Session,
        moment: &Moment,
        tree: String,
        project: &AbsPath,
        opens_prompt: bool,
    ) -> Snapshot {
        let text = moment
            .prompt
            .as_ref()
            .and_then(|prompt| session.prompts.get(prompt));
        let (title, tool) = match moment.when {
            When::Undo => ("Before the agent's own undo".into(), "undo"),
            When::StepStart if opens_prompt => (of_prompt("Before", text), "prompt"),
            When::StepStart => (of_prompt("Before a step of", text), "step"),
            When::StepEnd => (of_prompt("After a step of", text), "step"),
        };
        let id = Digest::new(KIND, &tree)
            .add(moment.time.as_millisecond().to_le_bytes())
            .finish();
        Snapshot {
            label: text.cloned(),
            title,
            agent: Some(self.app.into()),
            tool: Some(tool.into()),
            session: Some(session.id.clone()).filter(|id| !id.is_empty()),
            before_edit: moment.when != When::StepEnd,
            prompt: moment.prompt.clone(),
            ..Snapshot::new(id, KIND, tree, project.clone(), moment.time)
        }
    }
}
