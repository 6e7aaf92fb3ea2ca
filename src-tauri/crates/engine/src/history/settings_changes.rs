//! Recognising the restores that install or remove an agent's hook. They are not the person's work, so only
//! `backtrail undo` in their folder offers to reverse them.

use crate::model::{AGENT_TITLES, Snapshot, Trigger};

const TITLE_STARTS: [&str; 3] = [
    "Before changing ",
    "Before undoing the restore of ",
    "Before redoing the restore of ",
];

/// What a restore that changes this agent's settings is of.
pub(crate) fn settings_subject(agent_title: &str) -> String {
    format!("{agent_title}'s settings")
}

pub(crate) fn is_settings_subject(subject: &str) -> bool {
    AGENT_TITLES
        .iter()
        .any(|(_, title)| settings_subject(title) == subject)
}

/// Whether it is the snapshot from before a hook was installed or removed, or from before that was undone or redone.
pub(crate) fn is_settings_change(snapshot: &Snapshot) -> bool {
    snapshot.trigger() == Some(Trigger::PreRestore)
        && TITLE_STARTS
            .iter()
            .filter_map(|start| snapshot.title.strip_prefix(start))
            .any(is_settings_subject)
}
