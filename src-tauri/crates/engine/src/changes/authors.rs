//! Dates and names each version of a file by the change that made it.

use super::versions::Versions;
use crate::error::Result;
use crate::history::{Contents, History, Version, WriteGuard, key_of_version};
use crate::model::{AbsPath, ChangeKind};

/// A version that no known change made keeps the date and title of the first snapshot that has it. Newest first.
pub(crate) fn name_versions(
    history: &History,
    path: &AbsPath,
    found: &mut [Version],
) -> Result<()> {
    let guard = WriteGuard::load(history)?;
    let mut contents = Contents::new(history, &guard);
    let mut versions = Versions::new(history);
    for (change, link) in history.index.links_at(path)? {
        if link.after.held.is_on_disk() {
            continue;
        }
        let mut side = versions.side(path, &link.after, &mut contents)?;
        let key = key_of_version(&mut side, &mut contents);
        // A later change that merely went back to the version did not make it.
        let is_new = |version: &&mut Version| {
            version.key == key
                && version.change.is_none()
                && version.time.as_millisecond() >= link.last_before
        };
        let Some(version) = found.iter_mut().find(is_new) else {
            continue;
        };
        version.prompt = match (&change.prompt, change.kind) {
            (Some(prompt), _) => history.index.change_title(prompt)?,
            (None, ChangeKind::Prompt) => Some(change.title.clone()),
            (None, _) => None,
        };
        version.time = version.time.min(change.ended.unwrap_or(change.started));
        version.title = change.title;
        version.agent = change.agent;
        version.change = Some(change.id);
    }
    // A transcript has one time for both sides of an edit, and what the edit made is the later.
    found.sort_by_key(|version| std::cmp::Reverse((version.time, version.change.is_some())));
    Ok(())
}
