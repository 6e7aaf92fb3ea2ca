//! Which snapshots hold the versions that must not be lost. A snapshot is named by its position in the ledger.

use std::collections::{HashMap, HashSet};
use std::io;

use crate::error::Result;
use crate::history::{Contents, History, Side, disk_side};
use crate::index::{EntryKey, Ledger, Run, discover};
use crate::model::{Among, Content, Coverage, Provenance, Reason, Store};

/// A version's identity: whether it is a link, and its content.
type VersionKey = (bool, Content);

pub(super) struct Needs<'a> {
    pub history: &'a History,
    pub ledger: &'a Ledger,
    pub contents: Contents<'a>,
    /// Read each copy that is relied on to its end, rather than trust a hash that was kept.
    pub is_thorough: bool,
    /// The stores with a version that could not be told from the others, and so was not counted, each with the cause.
    pub uncounted: HashMap<Store, String>,
    /// The runs that never count as last copies.
    pub expendable: HashSet<EntryKey>,
}

impl<'a> Needs<'a> {
    /// Each file's runs. Files inside a store that a whole-tree snapshot happened to include are left out: they are not the
    /// user's work.
    pub fn files(&self) -> impl Iterator<Item = &'a [Run]> + use<'a> {
        let Ledger { snapshots, files } = self.ledger;
        files.iter().map(Vec::as_slice).filter(|runs| {
            snapshots[runs[0].newest()].indexed.coverage == Coverage::Files
                || !discover::is_in_store(&runs[0].entry.entry.path)
        })
    }

    pub fn name(&self, run: &Run) -> String {
        run.entry
            .entry
            .path
            .shown_from(&self.ledger.snapshots[run.newest()].indexed.snapshot.project)
    }

    fn version(&mut self, run: &Run, is_relied_on: bool) -> Option<VersionKey> {
        let side = Side::stored(
            &self.ledger.snapshots[run.newest()].indexed.store,
            &run.entry,
        );
        let copy = side.copy()?;
        let content = if is_relied_on && self.is_thorough {
            self.contents.read(copy, &mut io::sink())
        } else {
            let store = &self.ledger.snapshots[run.newest()].indexed.store;
            let note = |cause: &String| _ = self.uncounted.insert(store.clone(), cause.clone());
            self.contents.content(copy).inspect_err(note)
        };
        Some((copy.is_link, content.ok()?))
    }

    /// Whether the file on disk has this very content.
    pub fn is_on_disk(&mut self, run: &Run) -> Result<bool> {
        let holder = &self.ledger.snapshots[run.newest()].indexed;
        let disk = disk_side(
            self.history,
            holder,
            &run.entry.entry.path,
            &mut self.contents,
        )?;
        let size = Side::stored(&holder.store, &run.entry).size();
        let on_disk = disk
            .copy()
            .filter(|copy| copy.is_link || Some(copy.size) == size)
            .and_then(|copy| Some((copy.is_link, self.contents.content(copy).ok()?)));
        Ok(on_disk.is_some() && on_disk == self.version(run, false))
    }

    fn is_spoiled(&mut self, run: &Run) -> bool {
        let holder = &self.ledger.snapshots[run.newest()].indexed;
        !Provenance::is_safe_choice(run.entry.entry.provenance)
            || self
                .contents
                .damage(
                    &holder.snapshot.store,
                    Side::stored(&holder.store, &run.entry),
                )
                .is_some()
    }

    /// The runs of versions beyond the newest `keep` of their file; and, with the reason, the snapshots that are the
    /// last to hold one of the newest.
    pub fn by_count(&mut self, keep: usize) -> (Vec<&'a Run>, HashMap<usize, Reason>) {
        let mut beyond = Vec::new();
        let mut needed = HashMap::new();
        for runs in self.files() {
            let mut newest = HashSet::new();
            for run in runs {
                // A guess never counts as one of the versions that are kept.
                let version = if runs.len() > keep
                    && (newest.len() == keep
                        || Provenance::is_safe_choice(run.entry.entry.provenance))
                {
                    self.version(run, newest.len() < keep)
                } else {
                    None
                };
                match version {
                    Some(version) if newest.contains(&version) => {}
                    Some(_) if newest.len() == keep => beyond.push(run),
                    _ => {
                        newest.extend(version);
                        let reason = || Reason::AmongNewestVersions(self.name(run));
                        needed.entry(run.newest()).or_insert_with(reason);
                    }
                }
            }
        }
        (beyond, needed)
    }

    /// The runs that end in `at_risk` and are a file's newest version that differs from the disk. Only the
    /// stores for which `counts` is true are considered. `among` names those stores in the reason.
    pub fn last_resorts(
        &mut self,
        at_risk: &HashSet<usize>,
        counts: &dyn Fn(&Store) -> bool,
        among: Among,
    ) -> Result<Vec<(&'a Run, Reason)>> {
        let snapshots = &self.ledger.snapshots;
        let mut needed = Vec::new();
        for runs in self.files() {
            let runs: Vec<&Run> = runs
                .iter()
                .filter(|run| counts(&snapshots[run.newest()].indexed.store))
                .filter(|run| !self.expendable.contains(&run.entry.key))
                .collect();
            let Some(last) = runs.iter().rposition(|run| at_risk.contains(&run.newest())) else {
                continue;
            };
            let holder = &snapshots[runs[0].newest()].indexed;
            let disk = disk_side(
                self.history,
                holder,
                &runs[0].entry.entry.path,
                &mut self.contents,
            )?;
            let on_disk = disk
                .copy()
                .and_then(|copy| Some((copy.is_link, self.contents.content(copy).ok()?)));
            let is_deleted = matches!(disk, Side::Absent(_));
            // If the disk cannot be read, the newest version may be what is on it, so the one before it stays too.
            let mut wanted = if is_deleted || on_disk.is_some() {
                1
            } else {
                2
            };
            let mut seen = HashSet::<VersionKey>::from_iter(on_disk);
            for run in &runs[..=last] {
                if wanted == 0 {
                    break;
                }
                if self
                    .version(run, false)
                    .is_some_and(|version| seen.contains(&version))
                {
                    continue;
                }
                let version = self.version(run, true);
                let file = self.name(run);
                let reason = match version {
                    Some(_) if is_deleted => Reason::LastCopy { file, among },
                    Some(_) if on_disk.is_some() => Reason::NewestThatDiffers { file, among },
                    Some(_) => Reason::LastIncomparable { file, among },
                    None => Reason::UnreadableMayBeNewest(file),
                };
                needed.push((*run, reason));
                // An empty version may itself be the damage, so like a spoiled version it does not count as one to go back to.
                wanted -= usize::from(
                    version.is_some_and(|version| seen.insert(version) && version.1.size > 0)
                        && !self.is_spoiled(run),
                );
            }
        }
        Ok(needed)
    }
}
