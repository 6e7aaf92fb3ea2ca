//! The objects that no remote has, for a repository that is too large to save whole.

use std::collections::{BinaryHeap, HashMap, HashSet};

use gix::ObjectId;
use gix::bstr::ByteSlice;

use super::image::{Image, LogLine};
use super::layout::{Part, split_worktree};
use super::objects::{Objects, parse_id};

/// How far back the remotes' history is searched for the place where a branch left it.
const MOST_COMMITS: usize = 50_000;

/// The objects of the branches, stashes, reflogs and indexes that no remote-tracking branch reaches, newest first. With
/// them comes the one object that each other ref names, because git refuses to fetch while a ref names nothing.
pub(crate) fn unpushed(image: &Image, objects: &Objects) -> Vec<ObjectId> {
    let refs = image.refs();
    let mut found = Vec::new();
    let mut tips = Vec::new();
    for (name, id) in &refs {
        let chain = parse_id(id).map_or(Vec::new(), |id| objects.behind_tags(id));
        // A repository's many old tags would have all of its history walked.
        if !name.starts_with("refs/tags/") {
            tips.extend(
                chain
                    .last()
                    .map(|id| (*id, name.starts_with("refs/remotes/"))),
            );
        }
        found.extend(chain);
    }
    for (name, file) in &image.files {
        if Part::of(name) == Some(Part::Log) && !name.starts_with("logs/refs/remotes/") {
            let ids = file
                .bytes
                .lines()
                .filter_map(|line| parse_id(LogLine(line).id()));
            tips.extend(ids.map(|id| (id, false)));
        } else if Part::of(name) == Some(Part::Index) {
            let head = Image::resolve(&refs, &format!("{}HEAD", split_worktree(name).0));
            found.extend(staged_blobs(image, name, head, objects));
        }
    }
    for id in local_commits(tips, objects) {
        let Some(commit) = objects.commit(id) else {
            continue;
        };
        let parents = commit.parents.iter().filter_map(|id| objects.commit(*id));
        let known = Vec::from_iter(parents.map(|parent| parent.tree));
        found.push(id);
        add_tree(commit.tree, &known, objects, &mut found);
    }
    let mut seen = HashSet::new();
    found.retain(|id| seen.insert(*id));
    found
}

/// The blobs in an index that `HEAD` does not have.
fn staged_blobs(image: &Image, name: &str, head: Option<&str>, objects: &Objects) -> Vec<ObjectId> {
    let mut committed = Vec::new();
    if let Some(commit) = head.and_then(parse_id).and_then(|id| objects.commit(id)) {
        add_tree(commit.tree, &[], objects, &mut committed);
    }
    let committed = HashSet::<ObjectId>::from_iter(committed);
    let index = image.index(name);
    let ids = index
        .iter()
        .flat_map(|index| index.entries())
        .map(|entry| entry.id);
    ids.filter(|id| !committed.contains(id)).collect()
}

/// Each tip comes with whether a remote has it.
fn local_commits(tips: Vec<(ObjectId, bool)>, objects: &Objects) -> Vec<ObjectId> {
    let mut is_pushed = HashMap::new();
    let mut queue = BinaryHeap::new();
    let mut waiting_local = 0;
    let mut local = Vec::new();
    let mut arrivals = tips;
    for _ in 0..MOST_COMMITS {
        for (id, pushed) in arrivals.drain(..) {
            let is_news = is_pushed
                .get(&id)
                .is_none_or(|known: &bool| pushed && !known);
            if let Some(commit) = is_news.then(|| objects.commit(id)).flatten() {
                is_pushed.insert(id, pushed);
                waiting_local += usize::from(!pushed);
                queue.push((commit.second, pushed, id, commit.parents));
            }
        }
        let Some((_, pushed, id, parents)) = queue.pop().filter(|_| waiting_local > 0) else {
            break;
        };
        if !pushed {
            waiting_local -= 1;
            local.push(id);
        }
        arrivals.extend(parents.into_iter().map(|parent| (parent, is_pushed[&id])));
    }
    local.retain(|id| !is_pushed[id]);
    local
}

/// Adds the tree and all in it, less what the `known` trees have at the same paths.
fn add_tree(tree: ObjectId, known: &[ObjectId], objects: &Objects, found: &mut Vec<ObjectId>) {
    let mut waiting = vec![(tree, known.to_vec())];
    while let Some((tree, known)) = waiting.pop() {
        if known.contains(&tree) {
            continue;
        }
        found.push(tree);
        let mut by_name = HashMap::<_, Vec<_>>::new();
        for entry in known.iter().flat_map(|tree| objects.entries(*tree)) {
            by_name.entry(entry.name).or_default().push(entry.id);
        }
        for entry in objects.entries(tree) {
            let known = by_name.remove(&entry.name).unwrap_or_default();
            if entry.is_tree {
                waiting.push((entry.id, known));
            } else if !known.contains(&entry.id) {
                found.push(entry.id);
            }
        }
    }
}

/// The bytes of the file that would hold this object loose.
pub(crate) fn loose_file(id: ObjectId, objects: &Objects) -> Option<Vec<u8>> {
    let (kind, bytes) = objects.read(id)?;
    let header = gix::objs::encode::loose_header(kind, bytes.len() as u64);
    let whole = [&header[..], &bytes].concat();
    Some(miniz_oxide::deflate::compress_to_vec_zlib(&whole, 1))
}
