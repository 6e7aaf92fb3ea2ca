//! Makes the snapshots of a replay. Each has a hook record, as if our hook had been there, which `changes` goes by.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::files::Held;
use super::versions::Versions;
use crate::index::{IndexedFact, replayed_key};
use crate::model::{
    AbsPath, Deed, Digest, Ending, Entry, EntryState, HookEvent, HookRecord, NOT_RECORDED, Outcome,
    REPLAYED_TOOL, Snapshot, Stored,
};
use crate::sources::Record;

/// What one fact showed.
pub(super) struct Shown<'a> {
    pub indexed: &'a IndexedFact,
    /// Each with when it was last seen so.
    pub before: BTreeMap<AbsPath, (Held, i64)>,
    pub after: BTreeMap<AbsPath, Held>,
    /// What is new in `before` may be a command's doing, or no change at all.
    pub is_unexplained: bool,
}

fn timestamp(time: i64) -> Timestamp {
    Timestamp::from_millisecond(time).unwrap_or_default()
}

fn entry(versions: &Versions<'_>, path: &AbsPath, held: Held) -> Entry {
    let Held::Version(id) = held else {
        return Entry::new(path.clone(), EntryState::Absent);
    };
    let Some(body) = &versions[id].body else {
        return Entry::new(
            path.clone(),
            EntryState::Unavailable {
                reason: NOT_RECORDED.into(),
                size: None,
            },
        );
    };
    let stored = Stored {
        is_link: body.is_link,
        mode: body.mode,
        size: body.size,
        locator: body.recipe.locator(),
        hash: body.hash,
    };
    Entry {
        modified: Some(timestamp(versions[id].time)),
        provenance: Some(body.provenance),
        ..Entry::new(path.clone(), EntryState::Present(stored))
    }
}

/// Each with the id of its store.
pub(super) fn build(all: &[Shown<'_>], versions: &Versions<'_>) -> Vec<(i64, Record)> {
    let mut records = Vec::new();
    for shown in all {
        let fact = &shown.indexed.fact;
        let before = Vec::from_iter(shown.before.iter().map(|(path, (held, confirmed))| Entry {
            touched: Some(timestamp(*confirmed)).filter(|_| *held != Held::Absent),
            ..entry(versions, path, *held)
        }));
        let after = Vec::from_iter(
            shown
                .after
                .iter()
                .map(|(path, held)| entry(versions, path, *held)),
        );
        if before.is_empty() && matches!(fact.deed, Deed::Look | Deed::Edit) {
            continue;
        }
        let call = Digest::new("call", &fact.id)
            .add(fact.ended.to_le_bytes())
            .finish();
        let names = match Vec::from_iter(shown.before.keys())[..] {
            [only] => only.name().into(),
            ref many => crate::model::count_of(many.len(), "file"),
        };
        let subject = fact.label.as_ref().map_or_else(
            || format!("an edit of {names}"),
            |command| format!("$ {command}"),
        );
        let (event, title) = match fact.deed {
            Deed::Prompt => (HookEvent::Prompt, fact.label.clone().unwrap_or_default()),
            Deed::Look => (HookEvent::Notice, format!("A look at {names}")),
            Deed::ReadOnlyCommand => (HookEvent::BeforeTool, subject.clone()),
            Deed::Edit | Deed::Command(_) => (HookEvent::BeforeTool, format!("Before {subject}")),
        };
        let reach = if let Deed::Command(reach) = &fact.deed {
            Some(reach)
        } else {
            None
        };
        let outcome = if reach.is_some_and(|reach| reach.has_failed) {
            Outcome::Failed
        } else {
            Outcome::Done
        };
        let is_step = event == HookEvent::BeforeTool;
        let hook = HookRecord {
            event,
            call: is_step.then(|| call.clone()),
            is_read_only: fact.deed == Deed::ReadOnlyCommand,
            has_no_state: before.is_empty(),
            names_more: reach
                .is_some_and(|reach| !reach.suspected.is_empty() || !reach.written.is_empty()),
            is_unexplained: shown.is_unexplained,
            endings: Vec::from_iter(is_step.then(|| Ending {
                call: call.clone(),
                outcome,
                time: Some(fact.ended),
                duration: None,
            })),
            ..HookRecord::default()
        };
        let is_before_write = !after.is_empty();
        records.push(record(
            shown.indexed,
            &call,
            title,
            hook,
            before,
            is_before_write,
        ));
        if is_before_write {
            let hook = HookRecord {
                event: HookEvent::AfterTool,
                call: Some(call.clone()),
                ..HookRecord::default()
            };
            records.push(record(
                shown.indexed,
                &call,
                format!("After {subject}"),
                hook,
                after,
                false,
            ));
        }
    }
    records
}

fn record(
    IndexedFact { store, kind, fact }: &IndexedFact,
    call: &str,
    title: String,
    hook: HookRecord,
    entries: Vec<Entry>,
    before_edit: bool,
) -> (i64, Record) {
    let is_after = hook.event == HookEvent::AfterTool;
    let name = format!("{call} {:?} {}", hook.event, fact.label.is_some());
    // A version that turns out better is a new snapshot, or its old copy in the vault would go on hiding it.
    let mut id = Digest::new(kind, &name);
    let mut stamp = Digest::new(
        "stamp",
        &format!("{hook:?} {:?} {}", fact.label, fact.project),
    );
    for entry in &entries {
        stamp
            .add(entry.path.as_str())
            .add(format!("{:?}", entry.touched));
        if let EntryState::Present(stored) = &entry.held {
            id.add(stored.size.to_le_bytes()).add(
                entry
                    .provenance
                    .map_or(0, |known| known.fidelity as u8)
                    .to_le_bytes(),
            );
            stamp.add(&stored.locator);
        }
    }
    let time = timestamp(if is_after { fact.ended } else { fact.time });
    let native_id = format!("{}-{}", if is_after { "after" } else { "at" }, &call);
    let snapshot = Snapshot {
        title,
        label: fact.label.clone(),
        agent: Some(kind.clone()),
        tool: Some(REPLAYED_TOOL.into()),
        session: Some(fact.session.clone()),
        before_edit,
        prompt: (fact.deed == Deed::Prompt).then(|| fact.id.clone()),
        ..Snapshot::new(id.finish(), kind, native_id, fact.project.clone(), time)
    };
    let stamp = stamp.add(&snapshot.id).finish();
    (
        *store,
        Record {
            key: replayed_key(fact.time, &name),
            stamp,
            is_trusted: true,
            hook: Some(hook),
            ..Record::with_entries(snapshot, entries)
        },
    )
}
