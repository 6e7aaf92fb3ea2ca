//! The claims of a command on the files that were saved because it names them, and that no whole checkpoint holds.

use super::claims::{Claim, Reach};
use super::moments::{Key, Moment};
use super::owners::LONGEST_UNSEEN_RUN;
use crate::index::StretchRun;
use crate::model::{AbsPath, Ending, EntryState, Outcome, Target};

/// How far the claim reaches, or `None` if the command never ran. `endings` have the moments that report them.
pub(super) fn reach(
    claim: &mut Claim,
    start: Key,
    endings: &[(&Moment<'_>, &Ending)],
) -> Option<Reach> {
    let latest = start.time + LONGEST_UNSEEN_RUN;
    let saved_again = endings
        .iter()
        .rfind(|(moment, _)| moment.is_of_named_files());
    Some(match (saved_again, endings.last()) {
        (_, Some((_, ending))) if ending.outcome == Outcome::Refused => return None,
        (Some((_, ending)), _) if ending.outcome == Outcome::Background => Reach::WrittenBy(latest),
        (Some((end, _)), _) => {
            claim.end_at(end.key.time);
            Reach::Until {
                end: end.key,
                ran_from: i64::MIN,
            }
        }
        (None, _) => Reach::NextVersion {
            limit: Key::at(latest),
        },
    })
}

/// A whole checkpoint may have left out a folder that was then saved by name.
pub(super) fn drop_saved(unsaved: &mut Vec<AbsPath>, moment: &Moment<'_>, runs: &[&StretchRun]) {
    unsaved.retain(|path| {
        let target = Target {
            path: Target::spelling_of(path),
            is_glob: true,
            is_recursive: true,
        };
        let is_saved = |run: &&StretchRun| {
            let entry = &run.entry.entry;
            matches!(entry.held, EntryState::Present(_))
                && (path.contains(&entry.path) || target.covers(&Target::spelling_of(&entry.path)))
        };
        let is_named = moment
            .hook
            .is_some_and(|hook| hook.names(moment.project(), path));
        !(is_named && runs.iter().any(is_saved))
    });
}
