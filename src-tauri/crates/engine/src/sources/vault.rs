//! Our own vault, read and pruned like any other store.

use std::collections::HashMap;
use std::io::{self, Write};

use jiff::SignedDuration;

use super::{Candidate, Known, Lifetime, Listing, Objections, Places, Pruner, Reader, Record, Removal, Source, Update};
use crate::context::Context;
use crate::disk::{self, sqlite};
use crate::error::Error;
use crate::model::{AbsPath, Entry, Problem, ProblemKind, Snapshot, Store, Stored};
use crate::settings::Settings;
use crate::vault::{self, SnapshotRow, Vault};

const KIND: &str = "vault";

/// What automatic pruning leaves, whatever the limits.
const UNDO_POINTS_KEPT: usize = 20;
const TIME_KEPT: SignedDuration = SignedDuration::from_hours(48);

pub(super) struct OwnVault;

pub(crate) fn store(data_dir: &AbsPath) -> Store {
    Store { kind: KIND, path: data_dir.clone(), project: None, trusted: true }
}

fn open(store: &Store) -> Result<Vault, String> {
    let vault = Vault::open_existing(&Vault::path_in(&store.path)).map_err(|error| error.message)?;
    vault.ok_or_else(|| "the vault is gone".into())
}

impl Source for OwnVault {
    fn kind(&self) -> &'static str {
        KIND
    }

    fn title(&self) -> &'static str {
        "Backtrail"
    }

    fn add_places(&self, context: &Context, _: &Settings, places: &mut Places) {
        places.stores.push(store(&disk::real_path(&context.data_dir)));
    }

    fn rechecks_cheaply(&self) -> bool {
        true
    }

    fn cursor(&self, store: &Store, _: &Context) -> Option<String> {
        sqlite::cursor(&Vault::path_in(&store.path))
    }

    fn read(&self, store: &Store, known: &Known<'_>, _: &Context) -> Result<Update, Problem> {
        let path = Vault::path_in(&store.path);
        let unreadable = |error: Error| Problem::new(ProblemKind::Unreadable, &path, error.message);
        let mut update = Update {
            shared_bytes: sqlite::size(&path),
            unsettled: sqlite::is_being_written(&path),
            ..Update::default()
        };
        let Some(vault) = Vault::open_existing(&path).map_err(unreadable)? else { return Ok(update) };
        for (number, saved) in vault.snapshots().map_err(unreadable)? {
            let (key, stamp) = (vault::key_of(number), format!("{}:{}", saved.id, saved.pinned));
            if known.stamp(&key) == Some(&stamp) {
                update.unchanged.push(key);
            } else {
                let entries = vault.entries(number, &saved.project).map_err(unreadable)?;
                update.records.push(record(key, stamp, saved, entries));
            }
        }
        Ok(update)
    }

    fn open(&self, store: &Store, _: &Context) -> io::Result<Box<dyn Reader>> {
        Ok(Box::new(open(store).map_err(io::Error::other)?))
    }

    fn lifetime(&self, _: &Store, _: &Context) -> Lifetime {
        Lifetime::endless("Backtrail prunes it to your retention setting, and spares pins and last copies.")
    }

    fn pruner(&self) -> Option<&dyn Pruner> {
        Some(self)
    }
}

fn record(key: String, stamp: String, saved: SnapshotRow, entries: Vec<Entry>) -> Record {
    let SnapshotRow { id, project, time, title, tool, pinned, tags, origin } = saved;
    let own = Snapshot {
        label: Some(title.clone()),
        title,
        agent: Some("backtrail".into()),
        tool: Some(tool).filter(|tool| !tool.is_empty()),
        before_edit: true,
        files: entries.len(),
        pinned,
        tags,
        ..Snapshot::new(id, KIND, key, project, time)
    };
    let record = Record { is_trusted: true, ..Record::new(own, stamp, Listing::Whole(entries)) };
    let Some(origin) = origin else { return record };
    let vault::Origin { id, store, native_id, label, agent, session, before_edit, prompt, note, .. } = origin;
    Record {
        snapshot: Snapshot {
            id,
            store,
            native_id,
            label,
            agent,
            session,
            before_edit,
            prompt,
            note,
            ..record.snapshot
        },
        coverage: origin.coverage,
        copied: Some(origin.copied),
        is_trusted: origin.is_trusted,
        ..record
    }
}

impl Reader for Vault {
    fn probe(&mut self, stored: &Stored) -> io::Result<()> {
        self.find_blob(stored.locator.parse().map_err(io::Error::other)?).map(drop)
    }

    fn read(&mut self, stored: &Stored, out: &mut dyn Write) -> io::Result<()> {
        self.read_blob(stored.locator.parse().map_err(io::Error::other)?, out)
    }
}

fn numbers(going: &[Candidate<'_>]) -> Vec<i64> {
    going.iter().filter_map(|going| vault::number_of(going.key)).collect()
}

impl Pruner for OwnVault {
    fn objections(
        &self,
        store: &Store,
        candidates: &[Candidate<'_>],
        is_automatic: bool,
        context: &Context,
    ) -> Result<Objections, String> {
        let vault = open(store)?;
        let (snapshots, log) =
            vault.snapshots().and_then(|all| Ok((all, vault.restores()?))).map_err(|error| error.message)?;
        let keys: HashMap<&String, String> =
            snapshots.iter().map(|(number, saved)| (&saved.id, vault::key_of(*number))).collect();

        let is_new = |old: &&Candidate<'_>| is_automatic && context.now().duration_since(old.time) < TIME_KEPT;
        let mut objections: Objections = candidates
            .iter()
            .filter(is_new)
            .map(|new| (new.key.into(), "it is less than 48 hours old".into()))
            .collect();
        let mut undo_points = HashMap::<&AbsPath, usize>::new();
        for logged in log.iter().filter(|logged| !logged.followed) {
            let count = undo_points.entry(&logged.restore.project).or_default();
            *count += 1;
            let reason = match logged.is_interrupted() {
                true => "its restore was interrupted, and is not settled yet",
                false if is_automatic && *count <= UNDO_POINTS_KEPT => "it is one of its project's last 20 undo points",
                false => continue,
            };
            let key = logged.restore.pre_restore.as_ref().and_then(|id| keys.get(id));
            objections.extend(key.map(|key| (key.clone(), reason.into())));
        }
        Ok(objections)
    }

    fn shared_bytes(&self, store: &Store, going: &[Candidate<'_>], _: u64) -> Result<u64, String> {
        open(store)?.weigh(&numbers(going)).map_err(|error| error.message)
    }

    fn remove(&self, store: &Store, going: &[Candidate<'_>], _: &Context) -> Result<Removal, String> {
        open(store)?.remove_snapshots(&numbers(going)).map(|()| Removal::default()).map_err(|error| error.message)
    }
}
