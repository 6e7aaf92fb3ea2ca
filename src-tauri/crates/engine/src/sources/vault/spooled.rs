//! The checkpoints that wait in the spool. They are listed while the vault is busy or damaged, under the ids that they
//! will have in it.

use super::super::{Output, Record, Stamp};
use crate::model::{AbsPath, Digest, Problem, ProblemKind, count_of};
use crate::vault::{Spool, Vault, is_git_entry};

/// `None` if nothing waits. An entry never changes, so its name is enough.
pub(super) fn stamp(spool: &Spool) -> Option<Stamp> {
    let entries = spool.entries();
    let mut digest = Digest::new("spool", "");
    entries
        .iter()
        .for_each(|entry| _ = digest.add(entry.0.name()));
    (!entries.is_empty()).then(|| Stamp::Text(digest.finish()))
}

pub(super) fn parse(spool: &Spool, vault: &AbsPath, output: &mut Output<'_>) {
    output.bytes = spool.size();
    output.set_memo(&());
    let mut waiting = Vec::from_iter(spool.heads());
    if let Some(fault) = waiting.iter().find_map(|(_, head)| head.fault.as_ref()) {
        let calls = count_of(waiting.len(), "hook call");
        let message = format!("{fault} Meanwhile the copies from {calls} are kept here.");
        (output.problems).push(Problem::new(
            ProblemKind::Unreadable,
            spool.folder(),
            message,
        ));
    }
    // An entry stays for a moment after the vault has taken it in.
    if let Some(vault) = Vault::open_at_once(vault) {
        waiting.retain(|(_, head)| !vault.has_snapshot(&head.row.snapshot.id).unwrap_or(false));
    }
    waiting.reverse();
    output.add_chain(
        &waiting,
        |(_, head)| key_of(&head.row.snapshot.id),
        |_, _| true,
        |(entry, head), _| {
            let files = entry.pending().ok().and_then(|pending| pending.files);
            let entries = files.iter().flat_map(|files| files.values());
            let entries =
                entries.filter(|(entry, _)| !is_git_entry(&head.row.snapshot.project, &entry.path));
            let mut snapshot = head.row.snapshot.clone();
            snapshot.native_id = key_of(&snapshot.id);
            if files.is_none() {
                snapshot.unavailable = Some("it cannot be read from the spool".into());
            }
            Ok(Record {
                coverage: head.row.coverage.clone(),
                is_trusted: true,
                hook: head.row.hook.clone(),
                ..Record::with_entries(
                    snapshot,
                    entries.map(|(entry, _)| (**entry).clone()).collect(),
                )
            })
        },
    );
}

fn key_of(id: &str) -> String {
    format!("spooled-{id}")
}
