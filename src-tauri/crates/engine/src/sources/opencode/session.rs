//! What is kept of one session, whichever generation wrote it: its trees, and the first line of each prompt.

use std::collections::BTreeMap;

use gix::ObjectId;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::AbsPath;
use crate::sources::kit::opencode::prompt_in;
use crate::sources::kit::shadow_git::parse_id;
use crate::sources::kit::{Fields, time_from};

/// A session as its index lists it.
pub(crate) struct Heading {
    pub id: String,
    pub project_id: String,
    pub directory: Option<AbsPath>,
    /// The tree that the tool's own undo replaced, and when.
    pub undone: Option<(String, Timestamp)>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Session {
    pub id: String,
    pub directory: Option<AbsPath>,
    pub moments: Vec<Moment>,
    /// Each prompt's first line, by the id of the user's message.
    pub prompts: BTreeMap<String, String>,
    /// For each prompt, the files changed by steps that were cut short of their last tree.
    pub patched: BTreeMap<String, Vec<AbsPath>>,
    /// How many rows could not be parsed.
    pub damaged: usize,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum When {
    StepStart,
    StepEnd,
    Undo,
}

/// A tree that a session recorded, and when.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Moment {
    tree: String,
    pub time: Timestamp,
    pub when: When,
    pub message: String,
    pub prompt: Option<String>,
    /// The worktree, where the message says.
    pub root: Option<AbsPath>,
}

impl Moment {
    pub fn new(tree: &str, time: Timestamp, when: When) -> Self {
        Self {
            tree: tree.into(),
            time,
            when,
            message: String::new(),
            prompt: None,
            root: None,
        }
    }

    pub fn tree(&self) -> Option<ObjectId> {
        parse_id(&self.tree)
    }
}

impl Session {
    pub fn new(heading: &Heading) -> Self {
        let undone = heading
            .undone
            .iter()
            .map(|(tree, time)| Moment::new(tree, *time, When::Undo));
        Self {
            id: heading.id.clone(),
            directory: heading.directory.clone(),
            moments: undone.collect(),
            ..Self::default()
        }
    }

    /// Adds a message of 1.x or Kilo, with its parts in order. Parts have no time of their own before 1.2.
    pub fn add_message(&mut self, id: &str, message: &Value, parts: &[(Option<Timestamp>, Value)]) {
        if message.field("role") == "user" {
            self.prompts.extend(
                prompt_in(parts.iter().map(|(_, part)| part)).map(|text| (id.into(), text)),
            );
            return;
        }
        let created = time_from(message.field("time").field("created"));
        let completed = time_from(message.field("time").field("completed"));
        let prompt = message.field("parentID").as_str();
        let first = self.moments.len();
        for (time, part) in parts {
            let last = self.moments[first..].last().map(|last| last.when);
            if part.field("type") == "patch" && last != Some(When::StepEnd) {
                let files = part
                    .field("files")
                    .as_array()
                    .into_iter()
                    .flatten()
                    .filter_map(|file| AbsPath::recorded(file.as_str()?));
                self.patched
                    .entry(prompt.unwrap_or(id).into())
                    .or_default()
                    .extend(files);
            }
            let (tree, time, when) = match part.field("type").as_str() {
                Some("step-start") => (
                    part.field("snapshot"),
                    time.or(last.and(completed)).or(created),
                    When::StepStart,
                ),
                Some("step-finish") => (
                    part.field("snapshot"),
                    time.or(completed).or(created),
                    When::StepEnd,
                ),
                Some("patch") if last.is_none() => {
                    (part.field("hash"), created.or(*time), When::StepStart)
                }
                _ => continue,
            };
            self.moments
                .extend(tree.as_str().zip(time).map(|(tree, time)| {
                    Moment {
                        message: id.into(),
                        prompt: prompt.map(String::from),
                        root: message
                            .field("path")
                            .field("root")
                            .as_str()
                            .and_then(AbsPath::recorded),
                        ..Moment::new(tree, time, when)
                    }
                }));
        }
    }

    /// Adds an assistant's row of 2.x, unless it is a copy of a message that has been added already.
    pub fn add_step(
        &mut self,
        id: &str,
        prompt: Option<&str>,
        written: Option<Timestamp>,
        data: &Value,
    ) {
        if self.moments.iter().any(|moment| moment.message == id) {
            return;
        }
        let created = time_from(data.field("time").field("created")).or(written);
        let completed = time_from(data.field("time").field("completed")).or(created);
        for (side, time, when) in [
            ("start", created, When::StepStart),
            ("end", completed, When::StepEnd),
        ] {
            self.moments
                .extend(
                    data.field("snapshot")[side]
                        .as_str()
                        .zip(time)
                        .map(|(tree, time)| Moment {
                            message: id.into(),
                            prompt: prompt.map(String::from),
                            ..Moment::new(tree, time, when)
                        }),
                );
        }
    }
}
