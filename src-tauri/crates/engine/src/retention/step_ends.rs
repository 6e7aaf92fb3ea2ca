//! Which snapshots show how a step ended. Without them, a step would seem to have done all that came after it.

use std::collections::{HashMap, HashSet};

use crate::model::{HookEvent, Outcome, Trigger};
use crate::vault::SnapshotRow;

/// The snapshots that end a step whose snapshot from before `stays`. `rows` are oldest first.
///
/// One that is spared only as an end does not spare the next state in turn, or a single old step would keep every
/// later one. It does spare what its own hooks reported as its end, where the chain stops.
pub(super) fn ends_of_staying(rows: &[SnapshotRow], stays: impl Fn(i64) -> bool) -> HashSet<i64> {
    let mut ends = HashSet::new();
    let mut calls = HashSet::new();
    // By project: the staying steps that have not met a later state yet, each with its call if that is known.
    let mut awaiting_state = HashMap::<_, Vec<Option<&String>>>::new();
    for row in rows.iter().filter(|row| row.copied.is_none()) {
        let (snapshot, hook) = (&row.snapshot, row.hook.as_ref());
        let step = |call| (&snapshot.project, &snapshot.session, call);
        let awaiting = awaiting_state.entry(&snapshot.project).or_default();
        let endings = hook.into_iter().flat_map(|hook| &hook.endings);
        for ending in endings.filter(|ending| calls.contains(&step(&ending.call))) {
            ends.insert(row.number);
            // An interrupted step's ending may come on a row that holds no state of the project.
            let is_settled =
                row.coverage.is_whole_checkpoint() || ending.outcome == Outcome::Refused;
            if is_settled {
                awaiting.retain(|call| *call != Some(&ending.call));
            }
        }
        if row.coverage.is_whole_checkpoint() && !awaiting.is_empty() {
            ends.insert(row.number);
            awaiting.clear();
        }

        let is_start =
            hook.is_some_and(|hook| hook.event == HookEvent::BeforeTool && !hook.is_read_only);
        let call = hook.and_then(|hook| hook.call.as_ref());
        if is_start && (stays(row.number) || ends.contains(&row.number)) {
            calls.extend(call.map(step));
        }
        let is_command = matches!(snapshot.trigger(), Some(Trigger::Shell | Trigger::Tool));
        if is_command && row.coverage.is_whole_checkpoint() && stays(row.number) {
            awaiting.push(call);
        }
    }
    ends
}
