//! The rules for refs: which have been pushed, and how stashes and reflogs are merged.

use std::collections::{BTreeMap, HashSet};

use gix::bstr::ByteSlice;
use jiff::Timestamp;

use crate::git::{Image, LogLine, Objects, STASH};

pub(super) type Refs = BTreeMap<String, String>;

pub(super) fn is_remote(name: &str) -> bool {
    name.starts_with("refs/remotes/")
}

/// The ids that have been pushed to a remote-tracking branch since `before`. Without a reflog, any move counts.
pub(super) fn pushes_to<'a>(
    name: &str,
    before: &Image,
    now: &'a Image,
    moved_to: Option<&'a String>,
) -> Vec<&'a str> {
    let (known, lines) = (before.log(name), now.log(name));
    if lines.is_empty() {
        return Vec::from_iter(moved_to.map(String::as_str));
    }
    let is_new_push =
        |line: &LogLine<'_>| line.message() == b"update by push" && !known.contains(line);
    lines
        .into_iter()
        .filter(is_new_push)
        .map(LogLine::id)
        .collect()
}

/// Whether `tip` has been pushed since `before`. What a remote had by then, or what was only fetched, does not count.
pub(super) fn is_pushed(tip: &str, [before, now]: [(&Image, &Refs); 2], objects: &Objects) -> bool {
    let remotes = now
        .1
        .iter()
        .filter(|(name, id)| is_remote(name) && before.1.get(*name) != Some(id));
    let pushes =
        Vec::from_iter(remotes.flat_map(|(name, id)| pushes_to(name, before.0, now.0, Some(id))));
    let known = before.1.iter().filter(|(name, _)| is_remote(name));
    let known = Vec::from_iter(known.map(|(_, id)| id.as_str()));
    if pushes.contains(&tip) {
        // A forced push can move a remote back to what it had before.
        let forced = now.1.iter().any(|(name, id)| {
            is_remote(name) && id == tip && before.1.get(name).is_some_and(|old| old != id)
        });
        return forced || !objects.reaches(known, tip);
    }
    !pushes.is_empty() && objects.reaches(pushes, tip) && !objects.reaches(known, tip)
}

/// Whether a new ref could not be named so, because one is, or would have to be, a folder of the other.
pub(super) fn is_name_taken(name: &str, refs: &Refs) -> bool {
    let folder = format!("{name}/");
    let first_inside = refs.range(folder.clone()..).next();
    first_inside.is_some_and(|(other, _)| other.starts_with(&folder))
        || name
            .match_indices('/')
            .any(|(end, _)| refs.contains_key(&name[..end]))
}

fn text_of<'a>(lines: impl IntoIterator<Item = LogLine<'a>>) -> Vec<u8> {
    let lines = lines.into_iter().flat_map(|line| [line.0, b"\n"]);
    Vec::from_iter(lines).concat()
}

/// Gives the picture's reflog the lines that it has lost since `wanted`.
pub(super) fn mend_log(picture: &mut Image, wanted: &Image, log: &str) {
    let (old, now) = (wanted.bytes(log), picture.bytes(log));
    if now.starts_with(old) {
        return;
    }
    let known = HashSet::<&[u8]>::from_iter(old.lines().map(|line| LogLine(line).event()));
    let is_later = |line: &LogLine<'_>| !known.contains(line.event()) && line.id().len() >= 40;
    let later = now.lines().map(LogLine).filter(is_later);
    let text = text_of(old.lines().map(LogLine).chain(later));
    picture.write(log, text);
}

/// Notes a move in the ref's log, if it keeps one, so that git too can find the commit that it leaves.
pub(super) fn log_move(picture: &mut Image, name: &str, [from, to]: [&str; 2], time: Timestamp) {
    let log = Image::log_of(name);
    let is_id = |id: &str| id.len() >= 40 && id.bytes().all(|byte| byte.is_ascii_hexdigit());
    if picture.bytes(&log).ends_with(b"\n") && is_id(from) && is_id(to) {
        let second = time.as_second();
        let line = format!(
            "{from} {to} Backtrail <backtrail@localhost> {second} +0000\tbacktrail: moved back\n"
        );
        picture.write(&log, [picture.bytes(&log), line.as_bytes()].concat());
    }
}

/// Brings back the stashes that were dropped between `wanted` and `left`. With `may_drop`, it drops those that were made.
pub(super) fn merge_stashes(
    picture: &mut Image,
    [wanted, left]: [(&Image, &Refs); 2],
    may_drop: bool,
) {
    let (wanted, left) = (wanted.0.stashes(wanted.1), left.0.stashes(left.1));
    let now = picture.stashes(&picture.refs());
    let has = |lines: &[LogLine<'_>], line: &LogLine<'_>| {
        lines.iter().any(|other| other.id() == line.id())
    };
    let old = wanted
        .iter()
        .filter(|line| has(&now, line) || !has(&left, line));
    let new = now
        .iter()
        .filter(|line| !(has(&wanted, line) || may_drop && has(&left, line)));
    let merged = Vec::from_iter(old.chain(new).copied());
    if merged.len() == now.len() && merged.iter().all(|line| has(&now, line)) {
        return;
    }
    // Each line starts with the id of the one before it.
    let mut text = Vec::new();
    let mut top = None::<String>;
    for line in merged {
        let previous = top.unwrap_or_else(|| "0".repeat(line.id().len()));
        text.extend([previous.as_bytes(), b" ", line.event(), b"\n"].concat());
        top = Some(line.id().into());
    }
    match top {
        Some(top) => {
            picture.set_ref(STASH, &top);
            picture.write(&Image::log_of(STASH), text);
        }
        None => picture.delete_ref(STASH),
    }
}
