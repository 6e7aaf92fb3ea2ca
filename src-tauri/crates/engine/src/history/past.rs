//! What each file was at some time, by what the stores recorded.
//!
//! It is the last record up to that time. The first copy after the time takes its place only where that copy was written
//! between the two, or where nothing was recorded by then. A record that was pruned still counts: an older one never
//! stands in for it.

use std::collections::{BTreeSet, HashMap, HashSet};

use jiff::{SignedDuration, Timestamp};

use super::databases::is_stored_companion;
use super::files::modified;
use super::guard::WriteGuard;
use super::sightings::{Sighting, Sightings};
use super::versions::{content_of, version_key};
use super::{Contents, History, Side};
use crate::error::Result;
use crate::index::{IndexedSnapshot, Ledger, Run, Scope, discover};
use crate::model::{
    AbsPath, EntryState, Phase, Presence, Provenance, Reason, State, Trigger, Unavailability,
    VersionMark,
};
use crate::vault::{PrunedVersion, Vault, pruned_within};

/// One file at the time that was asked for.
pub(crate) struct FileAtTime {
    pub path: AbsPath,
    /// A snapshot that mentions it. Unless `side` is unknown, it has the file as `side` says. `None` if no snapshot does.
    pub holder: Option<IndexedSnapshot>,
    /// Unknown or unavailable if there is no copy from that time.
    pub side: Side,
    /// Set if `side` is only the last record before that time, and the file may have changed after it.
    pub doubt: Option<Doubt>,
    /// The first readable record after that time.
    pub next: Option<Side>,
    /// What it held then was recorded, and every copy of that has been pruned.
    pub is_pruned: bool,
}

pub(crate) struct Doubt {
    /// When the last record was made.
    pub recorded: Timestamp,
    /// That record was made because the file was about to be written.
    pub was_about_to_change: bool,
    /// Why a closer version could not be used.
    pub passed_over: Option<String>,
}

/// A readable sighting.
struct ReadableCopy<'a> {
    holder: &'a IndexedSnapshot,
    side: Side,
    /// Equal for equal versions.
    key: String,
}

struct Past<'a> {
    history: &'a History,
    ledger: &'a Ledger,
    time: Timestamp,
    sightings: Sightings<'a>,
    contents: Contents<'a>,
    /// By the id of its pre-restore snapshot, what a restore left at each path.
    restored: HashMap<String, HashMap<AbsPath, Option<State>>>,
    /// Each file's pruned versions, oldest first.
    pruned: &'a HashMap<AbsPath, Vec<PrunedVersion>>,
}

/// Every file with history at or beneath `paths`, and those of `on_disk` that have none.
pub(crate) fn files_at(
    history: &History,
    paths: &[AbsPath],
    on_disk: &[&AbsPath],
    time: Timestamp,
) -> Result<Vec<FileAtTime>> {
    let ledger = history.index.ledger(Scope::Paths(paths))?;
    let checkpoints = history.index.checkpoints_around(paths, time)?;
    let guard = WriteGuard::load(history)?;
    let pruned = pruned_versions(history, paths, time);
    let mut past = Past {
        history,
        ledger: &ledger,
        time,
        sightings: Sightings::new(history, &guard, &ledger, time, &checkpoints),
        contents: Contents::new(history, &guard),
        restored: HashMap::new(),
        pruned: &pruned,
    };
    let recorded = ledger
        .files
        .iter()
        .map(|runs| (&runs[0].entry.entry.path, runs.as_slice()));
    let known: HashSet<&AbsPath> = recorded.clone().map(|(path, _)| path).collect();
    let unrecorded = BTreeSet::from_iter(on_disk.iter().copied().chain(pruned.keys()))
        .into_iter()
        .filter(|path| !known.contains(*path))
        .map(|path| (path, &[][..]));
    let mut files = Vec::new();
    for (done, (path, runs)) in recorded.chain(unrecorded).enumerate() {
        history
            .events
            .progress(Phase::Comparing, done, Some(known.len().max(done)), || {
                Some(path.clone())
            });
        // A database's companions come back with the copy that they belong to, or not at all.
        let is_companion =
            !paths.contains(path) && is_stored_companion(history, path, &mut past.contents)?;
        if !is_companion && !discover::is_in_store(path) {
            files.extend(past.choose(path, runs)?);
        }
    }
    Ok(files)
}

/// A vault that cannot be read is reported as a store, and hides no other.
fn pruned_versions(
    history: &History,
    paths: &[AbsPath],
    time: Timestamp,
) -> HashMap<AbsPath, Vec<PrunedVersion>> {
    let mut by_path = HashMap::<_, Vec<_>>::new();
    // Asking for the latest copies is asking for those that remain.
    if time != Timestamp::MAX
        && let Ok(Some(vault)) = Vault::open_existing(&history.context.vault_path())
    {
        for version in paths
            .iter()
            .flat_map(|path| pruned_within(&vault, path).unwrap_or_default())
        {
            by_path
                .entry(version.path.clone())
                .or_default()
                .push(version);
        }
    }
    by_path
        .values_mut()
        .for_each(|versions| versions.sort_by_key(|version| version.time));
    by_path
}

impl<'a> Past<'a> {
    /// The error is why its copy is unavailable.
    fn read(&mut self, sighting: &Sighting<'a>) -> Result<ReadableCopy<'a>, String> {
        if sighting
            .run
            .is_some_and(|run| !Provenance::is_safe_choice(run.entry.entry.provenance))
        {
            return Err("its version from then is only approximate, or was never saved; its history has that".into());
        }
        let mut side = sighting.side();
        let content = content_of(&mut side, &mut self.contents);
        match side {
            Side::Unavailable { reason, .. } => Err(reason),
            side => Ok(ReadableCopy {
                holder: sighting.holder,
                key: version_key(&side, content),
                side,
            }),
        }
    }

    /// `None` if the only stores that name the path may not speak for it.
    fn choose(&mut self, path: &AbsPath, runs: &'a [Run]) -> Result<Option<FileAtTime>> {
        let mut sightings = self.sightings.of(path, runs);
        let mut pruned = self.pruned_around(path, &mut sightings);
        let (until, after) =
            sightings.split_at(sightings.partition_point(|sighting| sighting.time <= self.time));
        let named_by = runs
            .iter()
            .map(|run| &self.ledger.snapshots[run.newest()].indexed)
            .find(|holder| holder.is_trusted_for(path));
        if named_by.is_none() && !runs.is_empty() {
            return Ok(None);
        }
        let (next_time, next) = after
            .iter()
            .find_map(|sighting| Some((sighting.time, self.read(sighting).ok()?)))
            .unzip();
        let (last, passed_over) = self.last_record(path, runs, until)?;
        if let Some(restore) = until.last().filter(|_| passed_over.is_some()) {
            self.add_if_pruned(path, restore, &mut pruned)?;
        }
        let recorded = until.last().map(|sighting| sighting.time);
        let mut file = FileAtTime {
            path: path.clone(),
            holder: named_by.cloned(),
            side: Side::Unknown(Reason::NeverCopied.to_string()),
            doubt: None,
            next: next.as_ref().map(|next| next.side.clone()),
            is_pruned: false,
        };
        if let Some((version, since)) = self.pruned_at(&pruned, recorded, after) {
            let following = pruned.iter().find(|other| other.time > self.time);
            let following = following.map(|other| other.time);
            return Ok(Some(self.choose_despite_pruning(
                file, version, since, following, &sightings, next,
            )));
        }

        // What lies beyond a different pruned version says nothing of the time.
        let later = &pruned[pruned.partition_point(|version| version.time <= self.time)..];
        let other = later.iter().find(|version| {
            next.as_ref()
                .is_none_or(|next| !self.is_version(next, version))
        });
        let horizon = other.map_or(Timestamp::MAX, |version| version.time);
        let after = &after[..after.partition_point(|sighting| sighting.time <= horizon)];
        let next = next.filter(|_| next_time <= Some(horizon));
        let is_confirmed = last.as_ref().is_some_and(|last| {
            let is_same_after = next.as_ref().is_some_and(|next| next.key == last.key);
            passed_over.is_none() && (recorded == Some(self.time) || is_same_after)
        });
        let chosen = if is_confirmed {
            last
        } else if let Some(later) = self.later_copy(path, recorded, after) {
            Some(later)
        } else {
            let newest = until.last().map(|sighting| sighting.holder);
            file.doubt = recorded.map(|recorded| Doubt {
                recorded,
                was_about_to_change: newest.is_some_and(IndexedSnapshot::is_before_write),
                passed_over: passed_over.clone(),
            });
            // That it was missing before a version that is lost says nothing of that time.
            last.filter(|last| passed_over.is_none() || last.side.copy().is_some())
        };
        match (chosen, passed_over) {
            (Some(ReadableCopy { holder, side, .. }), _) => {
                (file.holder, file.side) = (Some(holder.clone()), side)
            }
            (None, Some(reason)) => file.side = Side::Unavailable { reason, size: None },
            (None, None) => {}
        }
        Ok(Some(file))
    }

    /// The file's pruned versions, oldest first. The sightings of those whose snapshots have stayed are moved among them.
    fn pruned_around(
        &self,
        path: &AbsPath,
        sightings: &mut Vec<Sighting<'a>>,
    ) -> Vec<PrunedVersion> {
        let split = sightings.partition_point(|sighting| sighting.time <= self.time);
        let last = split.checked_sub(1).and_then(|last| sightings[last].run);
        let is_within_run = last
            .zip(sightings.get(split).and_then(|next| next.run))
            .is_some_and(|(last, next)| std::ptr::eq(last, next));
        let mut versions = self.pruned.get(path).cloned().unwrap_or_default();
        for version in versions
            .iter_mut()
            .filter(|version| version.time <= self.time)
        {
            // Any time that a merged row spans may have had a version of its own.
            if let Some(until) = version
                .until
                .filter(|until| *until < self.time || !is_within_run)
            {
                version.time = until.min(self.time);
            }
        }
        sightings.retain(|sighting| {
            let held = sighting.run.map(|run| &run.entry.entry.held);
            let Some(EntryState::Unavailable {
                reason: Unavailability::Pruned(mark),
                ..
            }) = held
            else {
                return true;
            };
            versions.extend((self.time != Timestamp::MAX).then(|| PrunedVersion {
                path: path.clone(),
                time: sighting.time,
                modified: sighting.modified(),
                mark: Some(*mark),
                until: None,
            }));
            false
        });
        versions.sort_by_key(|version| version.time);
        versions
    }

    /// If `sighting` is from just before a restore that wrote one of the pruned `versions`, adds it again at that time.
    fn add_if_pruned(
        &mut self,
        path: &AbsPath,
        sighting: &Sighting<'a>,
        versions: &mut Vec<PrunedVersion>,
    ) -> Result<()> {
        let written = self.left_by_restore(sighting.holder, path)?.flatten();
        let content = written.and_then(|state| state.content());
        let mark = content.map(|content| VersionMark::of(Some(content.hash)));
        if mark.is_some() && versions.iter().any(|version| version.mark == mark) {
            versions.push(PrunedVersion {
                path: path.clone(),
                time: sighting
                    .time
                    .checked_add(SignedDuration::from_millis(1))
                    .unwrap_or(sighting.time),
                modified: None,
                mark,
                until: None,
            });
            versions.sort_by_key(|version| version.time);
        }
        Ok(())
    }

    /// The pruned version that says more of the time than the last record that remains, and since when it does.
    fn pruned_at<'v>(
        &self,
        versions: &'v [PrunedVersion],
        recorded: Option<Timestamp>,
        after: &[Sighting<'a>],
    ) -> Option<(&'v PrunedVersion, Timestamp)> {
        let (until, later) =
            versions.split_at(versions.partition_point(|version| version.time <= self.time));
        let last = until.last().map(|version| (version, version.time));
        // As with a copy that remains, the first after the time counts if it was written by then.
        let first = later
            .first()
            .filter(|version| {
                after
                    .first()
                    .is_none_or(|sighting| sighting.time > version.time)
            })
            .and_then(|version| {
                Some((
                    version,
                    version.modified.filter(|modified| *modified <= self.time)?,
                ))
            });
        [first, last]
            .into_iter()
            .flatten()
            .max_by_key(|(_, since)| *since)
            .filter(|(_, since)| recorded.is_none_or(|recorded| recorded < *since))
    }

    /// For a file whose closest record was `version`: any copy of that will do, and so will a later one that stands.
    fn choose_despite_pruning(
        &mut self,
        mut file: FileAtTime,
        version: &PrunedVersion,
        since: Timestamp,
        following: Option<Timestamp>,
        sightings: &[Sighting<'a>],
        next: Option<ReadableCopy<'a>>,
    ) -> FileAtTime {
        let after = &sightings[sightings.partition_point(|sighting| sighting.time <= self.time)..];
        // A copy from beyond another pruned version is not the first after the time.
        let after = &after[..after
            .partition_point(|sighting| following.is_none_or(|other| sighting.time <= other))];
        let doubt = Doubt {
            recorded: since,
            was_about_to_change: false,
            passed_over: None,
        };
        // Only a snapshot that lacks a file can justify purging it, so a pruned one leaves a doubt.
        let is_certain = version.time >= self.time && version.mark.is_some();
        let chosen = match next {
            Some(next) if !after.is_empty() && self.is_version(&next, version) => Some(next),
            _ => self
                .later_copy(&file.path, Some(since), after)
                .filter(|_| !is_certain)
                .or_else(|| {
                    file.doubt = Some(doubt).filter(|_| !is_certain);
                    sightings.iter().find_map(|sighting| {
                        self.read(sighting)
                            .ok()
                            .filter(|copy| self.is_version(copy, version))
                    })
                }),
        };
        match chosen {
            Some(ReadableCopy { holder, side, .. }) => {
                (file.holder, file.side) = (Some(holder.clone()), side)
            }
            None if version.mark.is_none() => file.side = Side::Absent(None),
            None => (file.is_pruned, file.doubt) = (true, None),
        }
        file
    }

    fn is_version(&mut self, record: &ReadableCopy<'a>, version: &PrunedVersion) -> bool {
        let content = record.side.copy().map(|copy| self.contents.content(copy));
        match content {
            Some(content) => content
                .is_ok_and(|content| Some(VersionMark::of(Some(content.hash))) == version.mark),
            None => version.mark.is_none(),
        }
    }

    /// The newest readable record up to the time, and why a newer one was passed over.
    fn last_record(
        &mut self,
        path: &AbsPath,
        runs: &'a [Run],
        until: &[Sighting<'a>],
    ) -> Result<(Option<ReadableCopy<'a>>, Option<String>)> {
        let mut passed_over: Option<(&String, String)> = None;
        for sighting in until.iter().rev() {
            let id = &sighting.holder.snapshot.id;
            let record = if sighting.time == self.time {
                self.read(sighting)
            } else if let Some(state) = self.left_by_restore(sighting.holder, path)? {
                state
                    .and_then(|state| self.record_of(state, sighting, runs))
                    .ok_or_else(|| "no snapshot holds what a restore wrote there".into())
            } else if sighting.was_about_to_exist() {
                Err(
                    "an agent was about to create it, and no store has a copy of what it wrote"
                        .into(),
                )
            } else {
                self.read(sighting)
            };
            match record {
                // A copy in the vault and its original are one snapshot, and either will do.
                Ok(record) => {
                    return Ok((
                        Some(record),
                        passed_over
                            .filter(|(lost, _)| *lost != id)
                            .map(|(_, why)| why),
                    ));
                }
                Err(reason) => _ = passed_over.get_or_insert((id, reason)),
            }
        }
        Ok((None, passed_over.map(|(_, why)| why)))
    }

    /// A pre-restore snapshot holds what was replaced. The restore log says what replaced it. The inner `None` is a
    /// database whose rows were restored.
    fn left_by_restore(
        &mut self,
        holder: &IndexedSnapshot,
        path: &AbsPath,
    ) -> Result<Option<Option<State>>> {
        let id = &holder.snapshot.id;
        if holder.snapshot.trigger() != Some(Trigger::PreRestore) {
            return Ok(None);
        }
        if !self.restored.contains_key(id) {
            let vault = Vault::open_existing(&self.history.context.vault_path())?;
            self.restored.insert(
                id.clone(),
                vault
                    .map(|vault| vault.written_after(id))
                    .transpose()?
                    .unwrap_or_default(),
            );
        }
        Ok(self.restored[id].get(path).copied())
    }

    /// Any snapshot's copy of what a restore wrote.
    fn record_of(
        &mut self,
        state: State,
        restore: &Sighting<'a>,
        runs: &'a [Run],
    ) -> Option<ReadableCopy<'a>> {
        let Some(wanted) = state.content() else {
            return self
                .read(&Sighting {
                    run: None,
                    ..*restore
                })
                .ok();
        };
        runs.iter().find_map(|run| {
            let sighting = Sighting {
                holder: &self.ledger.snapshots[run.newest()].indexed,
                run: Some(run),
                ..*restore
            };
            let record = self.read(&sighting).ok()?;
            (self.contents.content(record.side.copy()?) == Ok(wanted)).then_some(record)
        })
    }

    /// The first record after the time, if it shows the file as it already was by then.
    fn later_copy(
        &mut self,
        path: &AbsPath,
        recorded: Option<Timestamp>,
        after: &[Sighting<'a>],
    ) -> Option<ReadableCopy<'a>> {
        let written = path
            .to_path()
            .symlink_metadata()
            .ok()
            .and_then(|found| modified(&found));
        let mut first_key = None;
        for sighting in after {
            let record = match self.read(sighting) {
                Ok(record) => record,
                Err(_)
                    if sighting
                        .modified()
                        .is_some_and(|modified| modified > self.time) =>
                {
                    return None;
                }
                Err(_) => continue,
            };
            if *first_key.get_or_insert_with(|| record.key.clone()) != record.key {
                return None;
            }
            let stands = match sighting.modified() {
                // Nothing says when a file went, and bringing one back does less harm than leaving it lost.
                _ if record.side.presence() == Presence::Absent && recorded.is_some() => false,
                // A time from before the last record, which disagrees, shows only that the file was moved here.
                Some(modified) => {
                    modified <= self.time && recorded.is_none_or(|recorded| recorded <= modified)
                }
                None if sighting.holder.snapshot.before_edit => {
                    !written.is_some_and(|written| self.time < written && written <= sighting.time)
                }
                None => continue,
            };
            return stands.then_some(record);
        }
        None
    }
}
