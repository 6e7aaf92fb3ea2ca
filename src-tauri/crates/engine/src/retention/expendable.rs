//! The copies that are not spared as last copies: of large ignored files, and of files outside every project.
//!
//! They are saved because a command might destroy them. Kept for ever, they would soon be most of the vault.

use std::collections::{HashMap, HashSet};

use crate::history::{History, selection_of};
use crate::index::{EntryKey, Ledger};
use crate::model::{AbsPath, EntryState};
use crate::sources::vault_store;
use crate::vault::{self, Vault};

/// An ignored file up to this size, such as a `.env`, is kept like any other.
const LARGEST_SPARED: u64 = 1 << 20;

/// Among the vault's runs. If the vault cannot be read, no ignored file is among them.
pub(super) fn find(history: &History, ledger: &Ledger) -> HashSet<EntryKey> {
    let own = vault_store(&history.context);
    let vault = Vault::open_existing(&history.context.vault_path());
    let ignored = vault
        .ok()
        .flatten()
        .map(|vault| vault::ignored_when_saved(&vault));
    let ignored = ignored.and_then(Result::ok).unwrap_or_default();
    let holders = ledger.snapshots.iter().map(|holder| &holder.indexed);
    let projects = holders.filter(|holder| holder.store == own);
    let projects = HashSet::<&AbsPath>::from_iter(projects.map(|holder| &holder.snapshot.project));

    let mut selections = HashMap::new();
    let runs = ledger.files.iter().flatten().filter(|run| {
        let holder = &ledger.snapshots[run.newest()].indexed;
        let (project, entry) = (&holder.snapshot.project, &run.entry.entry);
        if holder.store != own || holder.snapshot.note {
            return false;
        } else if !project.contains(&entry.path) {
            return !entry
                .path
                .ancestors()
                .any(|folder| projects.contains(&folder));
        }
        // A file that has since been added to git is the person's work. The rules of a project that is gone went with it.
        matches!(&entry.held, EntryState::Present(stored) if stored.size > LARGEST_SPARED)
            && ignored.contains(&entry.path)
            && (!project.to_path().exists()
                || selections
                    .entry(project)
                    .or_insert_with(|| selection_of(history, project))
                    .is_ignored(&entry.path))
    });
    runs.map(|run| run.entry.key).collect()
}
