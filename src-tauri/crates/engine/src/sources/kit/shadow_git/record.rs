//! Turns a run of git trees into records, each given as its changes from the one before.

use std::cell::RefCell;
use std::collections::HashMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Repositories;
use super::compare::{Changes, Comparer, Halt, Mount, Tally};
use crate::git::Patterns;
use crate::model::{Coverage, Digest, Entry, Snapshot};
use crate::sources::{Listing, Output, Record};

/// A snapshot that consists of one tree from each of one or more repositories.
pub(crate) struct GitSnapshot {
    pub key: String,
    pub snapshot: Snapshot,
    pub mounts: Vec<Mount>,
    /// The folders that the tool looked at, where "" is the whole project.
    pub folders: Vec<String>,
    /// The tool leaves out new files above this size.
    pub size_limit: Option<u64>,
    /// Whatever differs from the snapshot before was written no earlier than this.
    pub changed_since: Option<Timestamp>,
}

#[derive(Serialize, Deserialize)]
struct TreeStamp {
    facts: String,
    tally: Tally,
}

/// Adds a chain of snapshots, which are given oldest first.
pub(crate) fn add_snapshots(
    repositories: &mut Repositories,
    snapshots: &[GitSnapshot],
    output: &mut Output<'_>,
) {
    let repositories = RefCell::new(repositories);
    // The tally of each snapshot that a later one can build on, by its key.
    let tallies = RefCell::new(HashMap::<String, Tally>::new());
    output.add_chain(
        snapshots,
        |taken| taken.key.clone(),
        |taken, previous| {
            let Ok(TreeStamp { facts: old, tally }) = serde_json::from_str(previous.stamp) else {
                return false;
            };
            let is_unchanged = !previous.must_recheck
                && old == facts(&mut repositories.borrow_mut(), taken, &tally);
            // A folder that was lost then may be back by now, and a record of changes would never list its files.
            if is_unchanged && !tally.has_lost_folder {
                tallies.borrow_mut().insert(taken.key.clone(), tally);
            }
            is_unchanged
        },
        |taken, base| {
            let tally = base.and_then(|base| tallies.borrow_mut().remove(&base.key));
            let (record, tally) = build(&mut repositories.borrow_mut(), taken, base.zip(tally));
            if record.snapshot.unavailable.is_none() {
                tallies.borrow_mut().insert(taken.key.clone(), tally);
            }
            Ok(record)
        },
    );
}

/// A digest of everything that would make the record come out differently.
fn facts(repositories: &mut Repositories, taken: &GitSnapshot, tally: &Tally) -> String {
    let mut facts = Digest::new(
        "facts",
        &format!("{:?} {:?}", taken.snapshot, taken.folders),
    );
    for mount in &taken.mounts {
        let repository = repositories.get(&mount.repository);
        let is_there = repository.size(mount.tree).is_ok();
        facts.add(format!("{is_there} {:?}", repository.lost_lenders));
        facts.add(if is_there && tally.has_gaps {
            &repository.pack_names
        } else {
            ""
        });
    }
    facts.finish()
}

fn compare(
    repositories: &mut Repositories,
    taken: &GitSnapshot,
    base: Option<(&GitSnapshot, Tally)>,
) -> Result<Changes, Halt> {
    let mut changes = Changes::default();
    let mounts = &taken.mounts;
    let old = base.map(|(base, tally)| {
        changes.tally = tally;
        &base.mounts
    });
    for (position, mount) in mounts.iter().enumerate() {
        let project = &taken.snapshot.project;
        let worktree = mount
            .folder
            .as_ref()
            .map_or_else(|| project.clone(), |folder| project.join(folder));
        let evidence = repositories.evidence(&mount.repository, &worktree);
        Comparer {
            repository: evidence.shadow,
            evidence,
            mount,
            mounts,
            changes: &mut changes,
        }
        .compare(old.map(|old| old[position].tree))?;
    }
    Ok(changes)
}

fn build(
    repositories: &mut Repositories,
    taken: &GitSnapshot,
    base: Option<(&GitSnapshot, Tally)>,
) -> (Record, Tally) {
    let places = |taken: &'_ GitSnapshot| {
        Vec::from_iter(
            taken
                .mounts
                .iter()
                .map(|mount| (mount.folder.clone(), mount.repository.clone())),
        )
    };
    let base = base.filter(|(base, _)| {
        base.snapshot.project == taken.snapshot.project && places(base) == places(taken)
    });
    let base_key = base.as_ref().map(|(base, _)| base.key.clone());
    let (compared, base_key) = match compare(repositories, taken, base) {
        Err(Halt::BaseLost) => (compare(repositories, taken, None), None),
        compared => (compared, base_key),
    };
    let mut snapshot = taken.snapshot.clone();
    let (
        Changes {
            changed,
            removed,
            problems,
            tally,
            ..
        },
        base_key,
    ) = match compared {
        Ok(changes) => (changes, base_key),
        Err(halt) => {
            snapshot.unavailable = Some(if let Halt::Unavailable(reason) = halt {
                reason
            } else {
                "it cannot be read".into()
            });
            let mut nothing = Changes::default();
            nothing.tally = Tally {
                has_gaps: true,
                has_lost_folder: true,
                ..Tally::default()
            };
            (nothing, None)
        }
    };
    snapshot.files = tally.files;

    let project = &snapshot.project;
    let modified = taken.changed_since.filter(|_| base_key.is_some());
    let changed = changed
        .into_iter()
        .map(|(path, held)| Entry {
            modified,
            ..Entry::new(project.join(&path), held)
        })
        .collect();
    let listing = match base_key {
        Some(base) => Listing::Changes {
            base,
            changed,
            removed: removed.iter().map(|path| project.join(path)).collect(),
        },
        None => Listing::Whole(changed),
    };
    let (coverage, gaps) = match snapshot.unavailable {
        Some(_) => (Coverage::Files, 2),
        None => {
            let skip = tally
                .holes
                .iter()
                .map(|hole| Patterns::exactly(hole))
                .collect();
            (
                Coverage::Repositories {
                    folders: taken.folders.clone(),
                    skip,
                    size_limit: taken.size_limit,
                },
                usize::from(tally.has_gaps),
            )
        }
    };
    let stamp = TreeStamp {
        facts: facts(repositories, taken, &tally),
        tally,
    };
    let record = Record::new(
        snapshot,
        serde_json::to_string(&stamp).unwrap_or_default(),
        listing,
    );
    (
        Record {
            key: taken.key.clone(),
            coverage,
            problems,
            gaps,
            ..record
        },
        stamp.tally,
    )
}
