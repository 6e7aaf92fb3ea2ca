//! A change that nothing has been recorded after ends at the disk. That part of it is worked out when it is asked for.

use std::collections::{BTreeMap, HashSet};

use super::derive::{LONG_RUN, LONGEST_UNSEEN_RUN, is_ticked, unsaved_if_gone};
use super::renames::mark_renames;
use super::versions::Versions;
use crate::disk::{Kind, Tree};
use crate::error::Result;
use crate::history::{Contents, Covered, History, Side, WriteGuard, disk_side};
use crate::index::{ChangeRow, Held, IndexedSnapshot, Link, OpenState, VersionRef};
use crate::model::{AbsPath, Ownership, VAULT_KIND};
use crate::vault::{self, Vault};

pub(super) fn finish_at_disk(
    history: &History,
    guard: &WriteGuard,
    row: &mut ChangeRow,
    versions: &mut Versions<'_>,
    contents: &mut Contents<'_>,
) -> Result<()> {
    let mut links = Vec::new();
    for mut link in std::mem::take(&mut row.links) {
        if link.after.held.is_on_disk() {
            let before = versions.side(&link.path, &link.before, contents)?;
            let now = versions.side(&link.path, &link.after, contents)?;
            let Some(held) = held_if_changed(&before, &now, contents) else {
                continue;
            };
            link.after.held = held;
        }
        links.push(link);
    }
    for state in &row.open_states {
        let snapshot = versions.snapshot(state.snapshot)?;
        let mut found = links_to_disk(history, guard, &snapshot, state, contents)?;
        mark_renames(&mut found, versions, contents)?;
        links.extend(found);
        let left_out = unsaved_if_gone(&snapshot.snapshot.project, &snapshot.coverage);
        for path in left_out
            .into_iter()
            .filter(|path| path.to_path().symlink_metadata().is_err())
        {
            row.change.complete = false;
            if !row.change.unsaved.contains(&path) {
                row.change.unsaved.push(path);
            }
        }
    }
    row.links = links;
    Ok(())
}

/// What the disk has, if that is known to differ from `before`.
fn held_if_changed(before: &Side, now: &Side, contents: &mut Contents<'_>) -> Option<Held> {
    match (before, now) {
        (Side::Unavailable { .. }, Side::Present(_))
        | (_, Side::Unknown(_) | Side::Unavailable { .. }) => None,
        (Side::Absent(_) | Side::Unlisted, Side::Absent(_)) => None,
        (_, Side::Present(copy)) => contents.differ(before, now).then_some(Held::OnDisk {
            size: Some(copy.size),
        }),
        (_, Side::Absent(_) | Side::Unlisted) => Some(Held::Absent),
    }
}

/// The files that differ from a whole snapshot, and that no store has seen since.
fn links_to_disk(
    history: &History,
    guard: &WriteGuard,
    snapshot: &IndexedSnapshot,
    state: &OpenState,
    contents: &mut Contents<'_>,
) -> Result<Vec<Link>> {
    let project = &snapshot.snapshot.project;
    let covered = Covered::new(history, snapshot, guard);
    let entries = history.index.entries(snapshot)?;
    let listed = HashSet::<&AbsPath>::from_iter(entries.iter().map(|indexed| &indexed.entry.path));
    let untouched = untouched_since(history, snapshot);
    let mut sides = BTreeMap::new();
    for indexed in &entries {
        let path = &indexed.entry.path;
        if !untouched.contains(path)
            && snapshot.has_looked_at(path)
            && covered.store_around(path, &[]).is_none()
        {
            sides.insert(path.clone(), Side::stored(&snapshot.store, indexed));
        }
    }
    let (on_disk, _) = covered.on_disk_except(&[], |path| listed.contains(path));
    let added = on_disk
        .into_iter()
        .filter(|(_, kind)| *kind != Kind::Folder);
    sides.extend(added.map(|(path, _)| (path, Side::Absent(None))));

    let hook = history.index.hook_record(snapshot)?;
    let start = snapshot.snapshot.time.as_millisecond();
    let mut links = Vec::new();
    for (path, before) in sides {
        let now = disk_side(history, snapshot, &path, contents)?;
        let Some(after) = held_if_changed(&before, &now, contents) else {
            continue;
        };
        let written = now
            .copy()
            .and_then(|copy| jiff::Timestamp::try_from(copy.modified()?).ok());
        let written = written.map(|time| time.as_millisecond() - start);
        let is_own = snapshot.snapshot.store == VAULT_KIND;
        if (is_own && written.is_some_and(|after| after > LONGEST_UNSEEN_RUN))
            || history.index.is_seen_after(snapshot, &path)?
        {
            continue;
        }
        let is_named = hook.as_ref().is_some_and(|hook| hook.names(project, &path));
        let may_be_refused = state.is_end_due && after != Held::Absent;
        let ran_at_once = !state.is_end_due && written.is_some_and(|after| after <= LONG_RUN);
        let ownership = if (is_named && !may_be_refused) || ran_at_once || !is_own {
            Ownership::Certain
        } else {
            Ownership::Uncertain
        };
        let before = match &before {
            Side::Present(copy) => Held::Stored {
                size: copy.size,
                hash: None,
            },
            Side::Absent(_) | Side::Unlisted => Held::Absent,
            Side::Unavailable { .. } | Side::Unknown(_) => Held::Unavailable,
        };
        let version = |held| VersionRef {
            snapshot: state.snapshot,
            held,
        };
        links.push(Link {
            path,
            is_ticked: is_ticked(ownership, [&before, &after], state.is_end_due),
            before: version(before),
            after: version(after),
            seen: [i64::MAX, 0],
            follows: [start, 0],
            last_before: start,
            renamed_from: None,
            ownership,
            is_named,
        });
    }
    Ok(links)
}

/// The files whose size, times and inode are as our own checkpoint found them, and which therefore need not be read.
fn untouched_since(history: &History, snapshot: &IndexedSnapshot) -> HashSet<AbsPath> {
    let find = || {
        let number =
            vault::number_of(&snapshot.key).filter(|_| snapshot.snapshot.store == VAULT_KIND)?;
        let vault = Vault::open_existing(&history.context.vault_path()).ok()??;
        let files = vault.files(&vault.snapshot(number).ok()??).ok()?;
        let tree = Tree::open(&snapshot.snapshot.project).ok()?;
        let mark_of =
            |path: &AbsPath| Some(tree.stat(&path.relative_to(tree.path())?).ok()??.mark());
        let files = files
            .into_iter()
            .filter(|(path, (_, mark))| mark.is_some() && *mark == mark_of(path));
        Some(files.map(|(path, _)| path).collect())
    };
    find().unwrap_or_default()
}
