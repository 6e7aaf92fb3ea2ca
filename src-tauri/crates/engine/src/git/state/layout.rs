//! Which files of a git directory matter, and what each is for. Names are relative to that directory.

use std::collections::{BTreeMap, HashMap};
use std::io;

use gix::ObjectId;

use crate::disk::{self, Kind, Stat, Tree};
use crate::model::{AbsPath, RelPath, State, is_among};

/// What a file that git rewrites is for. Objects, which it never rewrites, are no part.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Part {
    /// `HEAD`, or a loose ref.
    Ref,
    PackedRefs,
    /// The other way to keep refs. Its files are read as one whole.
    Reftable,
    Log,
    Index,
    /// The bulk of a split index.
    SharedIndex,
    /// A merge, rebase, cherry-pick or bisection that is under way.
    Operation,
    /// A file that stands by itself, such as `config` or a hook.
    Setting,
}

/// Splits off "worktrees/NAME/", under which a linked worktree keeps its own files. The main one's prefix is "".
pub(crate) fn split_worktree(name: &str) -> (&str, &str) {
    let rest = name
        .strip_prefix("worktrees/")
        .and_then(|rest| Some(rest.split_once('/')?.1))
        .unwrap_or(name);
    name.split_at(name.len() - rest.len())
}

impl Part {
    /// `None` for what git makes again by itself, and for what other programs keep there, but for git-crypt's keys.
    pub fn of(name: &str) -> Option<Self> {
        let name = split_worktree(name).1;
        let last = name.rsplit('/').next()?;
        if last.ends_with(".lock") || disk::is_temporary(last) {
            return None;
        }
        let settings = "config config.worktree description shallow commondir gitdir locked objects/info/alternates";
        let operations = "MERGE_HEAD MERGE_MSG MERGE_MODE MERGE_AUTOSTASH SQUASH_MSG CHERRY_PICK_HEAD REVERT_HEAD REBASE_HEAD";
        Some(match name.split_once('/') {
            _ if is_among(settings, name) => Self::Setting,
            Some(("refs", _)) => Self::Ref,
            Some(("logs", _)) => Self::Log,
            Some(("reftable", _)) => Self::Reftable,
            Some(("rebase-merge" | "rebase-apply" | "sequencer", _)) => Self::Operation,
            Some(("hooks" | "info" | "git-crypt", _)) if name != "info/refs" => Self::Setting,
            None if name == "HEAD" => Self::Ref,
            None if name == "packed-refs" => Self::PackedRefs,
            None if name == "index" => Self::Index,
            None if name.starts_with("sharedindex.") => Self::SharedIndex,
            None if is_among(operations, name) || name.starts_with("BISECT_") => Self::Operation,
            _ => return None,
        })
    }

    /// Whether git takes "NAME.lock" before it changes this file.
    pub fn is_locked(name: &str) -> bool {
        let own = split_worktree(name).1;
        is_among("config config.worktree shallow reftable/tables.list", own)
            || matches!(
                Self::of(name),
                Some(Self::Ref | Self::PackedRefs | Self::Index)
            )
    }
}

/// The id of a loose object.
pub(crate) fn loose_id(name: &str) -> Option<ObjectId> {
    let (folder, rest) = name.strip_prefix("objects/")?.split_once('/')?;
    ObjectId::from_hex([folder, rest].concat().as_bytes()).ok()
}

/// Whether the file is named after its content: a loose object, a part of a pack, or a large file of LFS or git-annex.
pub(crate) fn is_object(name: &str) -> bool {
    match name.strip_prefix("objects/pack/") {
        Some(file) => {
            let ending = file.rsplit('.').next().unwrap_or_default();
            !file.starts_with('.') && is_among("pack idx promisor mtimes", ending)
        }
        None if name.starts_with("objects/") => loose_id(name).is_some(),
        None => {
            (name.starts_with("lfs/objects/") || name.starts_with("annex/objects/"))
                && !disk::is_temporary(name.rsplit('/').next().unwrap_or_default())
        }
    }
}

/// Whether some of `old` were deleted or altered, other than by being packed anew. `now` has each object's size.
pub(crate) fn has_lost_objects(old: &BTreeMap<String, State>, now: &HashMap<&str, u64>) -> bool {
    let is_repacked = now
        .keys()
        .any(|name| name.ends_with(".pack") && !old.contains_key(*name));
    old.iter().any(
        |(name, state)| match (now.get(name.as_str()), state.content()) {
            (Some(size), Some(content)) => *size != content.size,
            (Some(_), None) => false,
            (None, _) => !is_repacked,
        },
    )
}

/// The git directory that a `.git` file at `pointer` names.
pub(crate) fn pointer_target(pointer: &AbsPath, text: &str) -> Option<AbsPath> {
    let target = text.strip_prefix("gitdir:")?.trim();
    Some(disk::real_path(&pointer.parent()?.to_path().join(target)))
}

/// Visits all that lies in the folders that `visit` asks to enter.
fn walk(tree: &Tree, mut visit: impl FnMut(&RelPath, Stat) -> bool) -> io::Result<()> {
    let mut waiting = vec![None];
    while let Some(folder) = waiting.pop() {
        let mut children = match tree.stat_children(folder.as_ref()) {
            Err(error) if disk::is_missing(&error) => continue,
            listed => listed?.0,
        };
        children.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        for (name, stat) in children {
            if visit(&name, stat) && stat.kind == Kind::Folder {
                waiting.push(Some(name));
            }
        }
    }
    Ok(())
}

/// A git directory, as far as its stats show it. No loose object is looked at.
#[derive(Default)]
pub(crate) struct Listing {
    /// Every [`Part`].
    pub files: Vec<(RelPath, Stat)>,
    /// The packs, and the folders of the other objects. One of these changes when an object comes or goes.
    pub object_signs: Vec<(RelPath, Stat)>,
    /// The git directories of its submodules.
    pub modules: Vec<AbsPath>,
}

impl Listing {
    pub fn of(tree: &Tree) -> io::Result<Self> {
        let mut listing = Self::default();
        let folders = "refs logs hooks info git-crypt reftable rebase-merge rebase-apply sequencer";
        let on_the_way =
            "worktrees objects objects/info objects/pack lfs lfs/objects annex annex/objects";
        walk(tree, |path, stat| {
            let name = path.as_str();
            let own = split_worktree(name).1;
            let top = own.split('/').next().unwrap_or_default();
            if stat.kind != Kind::Folder {
                if stat.kind != Kind::Special && Part::of(name).is_some() {
                    listing.files.push((path.clone(), stat));
                } else if is_object(name) {
                    listing.object_signs.push((path.clone(), stat));
                }
                false
            } else if top == "modules" {
                let is_module = tree.kind(&path.with_suffix("/HEAD")).is_some();
                listing
                    .modules
                    .extend(is_module.then(|| tree.path().join(path)));
                !is_module
            } else if is_among(folders, top) || is_among(on_the_way, own) || top == "worktrees" {
                true
            } else {
                if name.starts_with("objects/") || name.contains("/objects/") {
                    listing.object_signs.push((path.clone(), stat));
                }
                false
            }
        })?;
        Ok(listing)
    }
}

pub(crate) fn list_objects(tree: &Tree) -> io::Result<Vec<(RelPath, Stat)>> {
    let mut objects = Vec::new();
    walk(tree, |path, stat| {
        let name = path.as_str();
        if stat.kind == Kind::File && is_object(name) {
            objects.push((path.clone(), stat));
        }
        let inner = name.strip_prefix("lfs/").or(name.strip_prefix("annex/"));
        is_among("lfs annex", name) || inner.unwrap_or(name).split('/').next() == Some("objects")
    })?;
    Ok(objects)
}
