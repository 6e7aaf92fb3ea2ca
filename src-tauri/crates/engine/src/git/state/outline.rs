//! What repositories held, in short, and what differs between two such times in words.

use std::collections::{BTreeMap, BTreeSet};

use gix::bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::image::{Image, STASH};
use super::layout::{Part, split_worktree};
use crate::model::{AbsPath, RefChange, RefKind};

/// The repositories of one snapshot. The vault keeps it as JSON, so the names here are part of its format. A path is
/// relative to the project if it lies inside it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Summary {
    /// By their git directories.
    pub repositories: BTreeMap<String, Outline>,
    /// The text of each `.git` that is a file, as a linked worktree's and a submodule's are.
    pub pointers: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Outline {
    pub refs: BTreeMap<String, String>,
    /// The id and the title of each, oldest first.
    pub stashes: Vec<(String, String)>,
    /// A digest of each index, setting, operation and reftable.
    pub parts: BTreeMap<String, String>,
    /// It rises whenever objects are found deleted or altered.
    pub object_losses: u64,
    /// Some objects did not fit in the budget.
    pub is_partial: bool,
    /// It is there, and was not read.
    pub is_unknown: bool,
    /// The project no longer leads to it. It is saved this once more, to show what the step did to it.
    pub is_left_behind: bool,
}

const OPERATION: &str = "operation";
const REFTABLE: &str = "reftable";

impl Outline {
    pub fn of(image: &Image) -> Self {
        let mut refs = image.refs();
        let stashes = image.stashes(&refs).into_iter();
        let stashes = stashes.map(|line| (line.id().into(), line.message().to_str_lossy().into()));
        let stashes = stashes.collect();
        refs.remove(STASH);
        let single = image.files.iter().filter_map(|(name, file)| {
            let digest = match Part::of(name)? {
                Part::Index => image.staged(name)?,
                Part::Setting => file.state.fingerprint(),
                _ => return None,
            };
            Some((name.clone(), digest))
        });
        let mut parts = BTreeMap::from_iter(single);
        for worktree in image.worktrees() {
            for (name, part) in [(OPERATION, Part::Operation), (REFTABLE, Part::Reftable)] {
                let digest = image.digest_of(&worktree, part);
                parts.extend(digest.map(|digest| (format!("{worktree}{name}"), digest)));
            }
        }
        Self {
            refs,
            stashes,
            parts,
            ..Self::default()
        }
    }

    pub fn is_empty(&self) -> bool {
        self.refs.is_empty() && self.parts.is_empty()
    }

    fn worktrees(&self) -> BTreeSet<&str> {
        let names = self.refs.keys().chain(self.parts.keys());
        names.map(|name| split_worktree(name).0).collect()
    }
}

/// A ref's name as people write it.
pub(crate) fn short_name(name: &str) -> &str {
    let starts = ["refs/heads/", "refs/tags/", "refs/remotes/"];
    let short = starts.iter().find_map(|start| name.strip_prefix(start));
    short.unwrap_or(name)
}

/// The branch that a symbolic ref names, or the start of an id.
fn short_value(value: &str) -> String {
    match value.strip_prefix("ref:") {
        Some(name) => short_name(name.trim()).into(),
        None if value.len() >= 40 && value.bytes().all(|byte| byte.is_ascii_hexdigit()) => {
            value[..7].into()
        }
        None => "an unreadable value".into(),
    }
}

fn worktree_name(prefix: &str) -> Option<String> {
    let name = prefix.strip_prefix("worktrees/")?;
    Some(name.trim_end_matches('/').into())
}

/// The keys whose values differ, each with both values.
fn unlike<'a>(
    before: &'a BTreeMap<String, String>,
    after: &'a BTreeMap<String, String>,
) -> impl Iterator<Item = (&'a str, [Option<&'a String>; 2])> {
    let names = BTreeSet::from_iter(before.keys().chain(after.keys()));
    let pairs = names
        .into_iter()
        .map(|name| (name.as_str(), [before.get(name), after.get(name)]));
    pairs.filter(|(_, [before, after])| before != after)
}

/// What took the repository at `place` from one outline to the other. The words are an order if it `is_planned`, and
/// otherwise a report.
pub(crate) fn differences(
    place: &AbsPath,
    [before, after]: [&Outline; 2],
    is_planned: bool,
) -> Vec<RefChange> {
    let mut changes = Vec::new();
    let mut add = |kind, worktree: &str, name: &str, values: [Option<String>; 2]| {
        let worktree = worktree_name(worktree);
        changes.push(RefChange::new(
            place, kind, worktree, name, values, is_planned,
        ));
    };
    let presence = |is_there: [bool; 2]| is_there.map(|is_there| is_there.then(String::new));
    if before.is_empty() != after.is_empty() {
        let values = presence([!before.is_empty(), !after.is_empty()]);
        add(RefKind::Repository, "", "", values);
        return changes;
    }
    let worktrees = [before.worktrees(), after.worktrees()];
    for prefix in worktrees[0].symmetric_difference(&worktrees[1]) {
        let values = presence(worktrees.each_ref().map(|all| all.contains(prefix)));
        let name = worktree_name(prefix).unwrap_or_default();
        add(RefKind::Worktree, "", &name, values);
    }
    let is_in_both = |(name, _): &(&str, _)| {
        let prefix = split_worktree(name).0;
        worktrees.iter().all(|all| all.contains(prefix))
    };
    for (name, values) in unlike(&before.refs, &after.refs).filter(is_in_both) {
        let (worktree, name) = split_worktree(name);
        let kind = match name.split('/').nth(1) {
            None => RefKind::Head,
            Some("heads") => RefKind::Branch,
            Some("tags") => RefKind::Tag,
            Some("remotes") => RefKind::RemoteBranch,
            Some(_) => RefKind::OtherRef,
        };
        let values = values.map(|value| value.map(|value| short_value(value)));
        add(kind, worktree, short_name(name), values);
    }
    for (ours, theirs, side) in [(before, after, 0), (after, before, 1)] {
        for (id, title) in ours.stashes.iter().rev() {
            if !theirs.stashes.iter().any(|(other, _)| other == id) {
                let values = [0, 1].map(|place| (place == side).then(|| short_value(id)));
                add(RefKind::Stash, "", title, values);
            }
        }
    }
    for (name, values) in unlike(&before.parts, &after.parts).filter(is_in_both) {
        let (worktree, name) = split_worktree(name);
        let kind = match name {
            "index" => RefKind::Index,
            OPERATION => RefKind::Operation,
            REFTABLE => RefKind::Reftable,
            _ => RefKind::Setting,
        };
        add(
            kind,
            worktree,
            name,
            presence(values.map(|value| value.is_some())),
        );
    }
    if before.object_losses != after.object_losses {
        add(
            RefKind::Objects,
            "",
            "",
            presence([!is_planned, is_planned]),
        );
    }
    changes
}
