//! From a run of trees to snapshots, each given as its changes from the one before.

use std::cell::RefCell;

use gix::ObjectId;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Repositories;
use super::compare::{Changes, Comparer, Halt, Tally};
use crate::git::Patterns;
use crate::model::{Coverage, Digest, Entry, RelPath, Snapshot};
use crate::sources::{Known, Listing, Record, Update, chain};

/// A tree, at its place in the project.
#[derive(Clone, PartialEq)]
pub(in crate::sources) struct Mount {
    /// `None` is the project's own folder.
    pub folder: Option<RelPath>,
    /// Its git directory, within the store.
    pub repository: String,
    pub tree: ObjectId,
}

/// One moment of one or more repositories.
pub(in crate::sources) struct Capture {
    pub key: String,
    pub snapshot: Snapshot,
    pub mounts: Vec<Mount>,
    /// The folders that the tool looked at, where "" is the whole project.
    pub folders: Vec<String>,
    /// The tool leaves out new files above this size.
    pub size_limit: Option<u64>,
    /// What differs from the capture before was written no earlier than this.
    pub changed_since: Option<Timestamp>,
}

#[derive(Serialize, Deserialize)]
struct Stamp {
    facts: String,
    tally: Tally,
}

/// `captures` are oldest first.
pub(in crate::sources) fn record(
    repositories: &mut Repositories,
    captures: &[Capture],
    known: &Known<'_>,
    update: &mut Update,
) {
    let repositories = RefCell::new(repositories);
    let old_stamp = |capture: &Capture| serde_json::from_str::<Stamp>(known.stamp(&capture.key)?).ok();
    let standing = |capture: &Capture| {
        let Stamp { facts: old, tally } = old_stamp(capture).filter(|_| !known.must_recheck(&capture.key))?;
        (old == facts(&mut repositories.borrow_mut(), capture, &tally)).then(|| capture.key.clone())
    };
    let mut last: Option<(String, Option<Tally>)> = None;
    chain::extend(update, captures, standing, |capture, base| {
        let tally = base.and_then(|base| match last.take().filter(|(key, _)| *key == base.key) {
            Some((_, tally)) => tally,
            // A folder that was lost then may be back by now, and its files would never be listed.
            None => old_stamp(base).map(|stamp| stamp.tally).filter(|tally| !tally.has_lost_folder),
        });
        let (record, tally) = build(&mut repositories.borrow_mut(), capture, base.zip(tally));
        last = Some((capture.key.clone(), record.snapshot.unavailable.is_none().then_some(tally)));
        record
    });
}

/// Whatever would make the record come out differently.
fn facts(repositories: &mut Repositories, capture: &Capture, tally: &Tally) -> String {
    let mut facts = Digest::new("facts", &format!("{:?} {:?}", capture.snapshot, capture.folders));
    for mount in &capture.mounts {
        let repository = repositories.get(&mount.repository);
        let is_there = repository.size(mount.tree).is_ok();
        facts.add(format!("{is_there} {:?}", repository.lost_lenders));
        facts.add(if is_there && tally.has_gaps { &repository.supply } else { "" });
    }
    facts.finish()
}

fn compare(
    repositories: &mut Repositories,
    capture: &Capture,
    base: Option<(&Capture, Tally)>,
) -> Result<Changes, Halt> {
    let (mut changes, mounts) = (Changes::default(), &capture.mounts);
    let old = base.map(|(base, tally)| {
        changes.tally = tally;
        &base.mounts
    });
    for (position, mount) in mounts.iter().enumerate() {
        let project = &capture.snapshot.project;
        let worktree = mount.folder.as_ref().map_or_else(|| project.clone(), |folder| project.join(folder));
        let evidence = repositories.evidence(&mount.repository, &worktree);
        Comparer { repository: evidence.shadow, evidence, mount, mounts, changes: &mut changes }
            .compare(old.map(|old| old[position].tree))?;
    }
    Ok(changes)
}

fn build(repositories: &mut Repositories, capture: &Capture, base: Option<(&Capture, Tally)>) -> (Record, Tally) {
    let places = |capture: &'_ Capture| {
        Vec::from_iter(capture.mounts.iter().map(|mount| (mount.folder.clone(), mount.repository.clone())))
    };
    let base =
        base.filter(|(base, _)| base.snapshot.project == capture.snapshot.project && places(base) == places(capture));
    let base_key = base.as_ref().map(|(base, _)| base.key.clone());
    let (compared, base_key) = match compare(repositories, capture, base) {
        Err(Halt::BaseLost) => (compare(repositories, capture, None), None),
        compared => (compared, base_key),
    };
    let mut snapshot = capture.snapshot.clone();
    let (Changes { changed, removed, problems, tally, .. }, base_key) = match compared {
        Ok(changes) => (changes, base_key),
        Err(halt) => {
            snapshot.unavailable =
                Some(if let Halt::Unavailable(reason) = halt { reason } else { "it cannot be read".into() });
            let mut nothing = Changes::default();
            nothing.tally = Tally { has_gaps: true, has_lost_folder: true, ..Tally::default() };
            (nothing, None)
        }
    };
    snapshot.files = tally.files;

    let (project, modified) = (&snapshot.project, capture.changed_since.filter(|_| base_key.is_some()));
    let changed =
        changed.into_iter().map(|(path, held)| Entry { modified, ..Entry::new(project.join(&path), held) }).collect();
    let listing = match base_key {
        Some(base) => {
            Listing::Changes { base, changed, removed: removed.iter().map(|path| project.join(path)).collect() }
        }
        None => Listing::Whole(changed),
    };
    let (coverage, gaps) = match snapshot.unavailable {
        Some(_) => (Coverage::Files, 2),
        None => {
            let skip = tally.holes.iter().map(|hole| Patterns::exactly(hole)).collect();
            (
                Coverage::Repositories { folders: capture.folders.clone(), skip, size_limit: capture.size_limit },
                usize::from(tally.has_gaps),
            )
        }
    };
    let stamp = Stamp { facts: facts(repositories, capture, &tally), tally };
    let record = Record::new(snapshot, serde_json::to_string(&stamp).unwrap_or_default(), listing);
    (Record { key: capture.key.clone(), coverage, problems, gaps, ..record }, stamp.tally)
}
