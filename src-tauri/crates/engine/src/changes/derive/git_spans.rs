//! Between which two checkpoints a step may have changed a repository, and whether that was surely its doing.

use super::claims::Timing;
use super::moments::Moment;
use super::owners::{LONG_RUN, LONG_WAIT, LONGEST_UNSEEN_RUN};
use crate::index::GitSpan;
use crate::model::is_among;
use crate::vault;

/// The vault's number for it, if it is a checkpoint that holds the project's repositories.
fn checkpoint_number(moment: &Moment<'_>) -> Option<i64> {
    vault::number_of(&moment.indexed.key)
        .filter(|_| moment.is_own && moment.indexed.coverage.is_whole_checkpoint())
}

fn names_git(command: &str) -> bool {
    let mut words = command.split(|letter: char| !letter.is_alphanumeric());
    words.any(|word| is_among("git gh glab", word))
}

/// `after` is the first whole state from the step's end on.
pub(super) fn git_span(
    before: &Moment<'_>,
    after: Option<&Moment<'_>>,
    timing: Timing,
) -> Option<GitSpan> {
    let length = after.map(|after| after.key.time - before.key.time);
    let number = after.and_then(checkpoint_number);
    let is_named = before
        .indexed
        .snapshot
        .label
        .as_deref()
        .is_some_and(names_git);
    let is_brief = length.is_some_and(|length| length <= LONG_RUN);
    let is_certain = match timing {
        _ if after.is_some() && number.is_none() => false,
        Timing::Finished {
            duration: Some(ran),
        } => {
            is_named || (ran <= LONG_RUN && length.is_some_and(|length| length - ran <= LONG_WAIT))
        }
        Timing::Finished { duration: None } => is_named || is_brief,
        Timing::Stopped(_) | Timing::NeverReported => {
            is_named && length.is_none_or(|length| length <= LONGEST_UNSEEN_RUN)
        }
        Timing::Trusted | Timing::Missing | Timing::Background { .. } => false,
    };
    Some(GitSpan {
        before: checkpoint_number(before)?,
        after: number,
        is_certain,
    })
}
