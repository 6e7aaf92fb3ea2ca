//! Recording a run of snapshots that mostly repeat one another as changes, each from the one before.

use super::{Record, Update};

/// `links` are oldest first. `standing` gives the key of one that is known and unchanged. `record` is also handed the
/// link that it may build on: one that was just recorded or, among those that stand, only the last.
pub(super) fn extend<T>(
    update: &mut Update,
    links: &[T],
    standing: impl FnMut(&T) -> Option<String>,
    mut record: impl FnMut(&T, Option<&T>) -> Record,
) {
    let keys: Vec<Option<String>> = links.iter().map(standing).collect();
    let (last_standing, mut base) = (keys.iter().rposition(Option::is_some), None);
    for (position, (link, key)) in links.iter().zip(keys).enumerate() {
        let can_be_built_on = key.is_none() || Some(position) == last_standing;
        match key {
            Some(key) => update.unchanged.push(key),
            None => update.records.push(record(link, base)),
        }
        base = can_be_built_on.then_some(link);
    }
}
