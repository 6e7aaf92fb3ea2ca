//! Our own vault, read like any other store.

use std::io::{self, Write};

use super::{Known, Listing, Places, Reader, Record, Source, Update};
use crate::context::Context;
use crate::disk::{self, sqlite};
use crate::error::Error;
use crate::model::{Coverage, Entry, Held, Problem, ProblemKind, Snapshot, State, Store, Stored};
use crate::settings::Settings;
use crate::vault::Vault;

pub(super) struct OwnVault;

impl Source for OwnVault {
    fn kind(&self) -> &'static str {
        "vault"
    }

    fn title(&self) -> &'static str {
        "Backtrail"
    }

    fn add_places(&self, context: &Context, _: &Settings, places: &mut Places) {
        let path = disk::real_path(&context.data_dir);
        places.stores.push(Store { kind: self.kind(), path, project: None, trusted: true });
    }

    fn cursor(&self, store: &Store) -> Option<String> {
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
            let native_id = format!("saved-{number}");
            if known.stamp(&native_id) == Some(&saved.id) {
                update.unchanged.push(native_id);
                continue;
            }
            let entries = vault.entries(number).map_err(unreadable)?;
            let entries: Vec<Entry> = entries
                .iter()
                .map(|(path, state)| Entry { path: saved.project.join(path), held: held(state) })
                .collect();
            update.records.push(Record {
                stamp: saved.id.clone(),
                snapshot: Snapshot {
                    id: saved.id,
                    store: self.kind().into(),
                    native_id,
                    project: saved.project,
                    time: saved.time,
                    title: saved.label.clone(),
                    label: Some(saved.label),
                    agent: Some("backtrail".into()),
                    tool: Some(saved.tool),
                    session: None,
                    before_edit: true,
                    files: entries.len(),
                },
                coverage: Coverage::Files,
                bytes: 0,
                listing: Listing::Whole(entries),
                problems: Vec::new(),
            });
        }
        Ok(update)
    }

    fn open(&self, store: &Store) -> io::Result<Box<dyn Reader>> {
        let vault = Vault::open_existing(&Vault::path_in(&store.path)).map_err(io::Error::other)?;
        Ok(Box::new(vault.ok_or_else(|| io::Error::other("the vault is gone"))?))
    }
}

fn held(state: &State) -> Held {
    let mode = if let State::File { mode, .. } = state { Some(*mode) } else { None };
    state.content().map_or(Held::Absent, |content| {
        let locator = content.hash.to_string();
        Held::Present(Stored { is_link: mode.is_none(), mode, size: content.size, locator, hash: Some(content.hash) })
    })
}

impl Reader for Vault {
    fn probe(&mut self, stored: &Stored) -> io::Result<()> {
        self.find_blob(stored.locator.parse().map_err(io::Error::other)?).map(drop)
    }

    fn read(&mut self, stored: &Stored, out: &mut dyn Write) -> io::Result<()> {
        self.read_blob(stored.locator.parse().map_err(io::Error::other)?, out)
    }
}
