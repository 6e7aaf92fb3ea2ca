//! Gives each transition to the claim that made it. What nobody claims is the person's.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::claims::{Claim, Claims, FileClaim, Rank, Reach, Timing, Window};
use super::moments::{Key, Moments, SKEW};
use super::transitions::Transition;
use crate::index::{Awaits, Held, Link};
use crate::model::{ChangeKind, Outcome, Ownership};

/// A command that runs for more milliseconds than this gives the person time to type.
pub(crate) const LONG_RUN: i64 = 10_000;
/// So does one that waits for approval. A shorter wait is only the hooks' own time.
pub(super) const LONG_WAIT: i64 = 3000;
/// A command whose end nobody saw is taken to be over after this many milliseconds.
pub(crate) const LONGEST_UNSEEN_RUN: i64 = 10 * 60 * 1000;
/// A command may write for this many milliseconds after it was told to stop.
const LEEWAY: i64 = 200;
/// Of the claims on one file, only the last few to begin can still be running.
const MOST_CLAIMS_AT_ONCE: usize = 16;

/// `transitions` must be in the order in which they were seen.
pub(super) fn assign(claims: &mut Claims, moments: &Moments<'_>, transitions: Vec<Transition>) {
    let mut by_file = std::mem::take(&mut claims.by_file);
    for on_file in by_file.values_mut() {
        on_file.sort_by_key(|claim| claim.from);
    }
    let mut waiting = std::mem::take(&mut claims.windows);
    waiting.sort_by_key(|window| Reverse(window.start));
    let mut open = Vec::<Window>::new();
    // The changes that are made up here, by their prompt and the moment that shows them.
    let mut made_up = HashMap::<(Option<usize>, usize), usize>::new();

    for transition in transitions {
        let is_on_disk = transition.seen == Key::LAST;
        while let Some(window) = waiting.pop_if(|window| window.start < transition.seen) {
            open.push(window);
        }
        open.retain(|window| !is_on_disk && transition.seen <= window.end);
        let on_file = by_file.get(&transition.path).map_or(&[][..], Vec::as_slice);
        let named = best_file_claim(on_file, &transition);
        let mut owners = window_owners(&open, moments, &transition);
        if let Some(named) =
            named.filter(|named| owners.first().is_none_or(|owner| named.rank < owner.rank))
        {
            owners = vec![Owner::certain(named.claim, named.rank)];
        }
        let is_unreadable =
            [&transition.before, &transition.after].map(|side| side.held == Held::Unavailable);
        let exists_throughout = ![&transition.before, &transition.after]
            .iter()
            .any(|side| side.held == Held::Absent);
        // A file that could not be read for a while has not been shown to change.
        let is_no_news = is_unreadable.contains(&true) && exists_throughout;
        // Nor has one that a step left alone, and only made room for in the budget.
        if is_no_news
            && !is_unreadable[1]
            && !is_on_disk
            && transition.written.is_none()
            && !transition.was_saved
        {
            continue;
        }
        let seen_by = &moments.all[transition.seen_by];
        let is_unexplained = seen_by.indexed.snapshot.is_replayed()
            && seen_by.hook.is_none_or(|hook| hook.is_unexplained);
        if owners.is_empty()
            && !is_on_disk
            && !is_no_news
            && !is_unexplained
            && !follows_gap(moments, &transition)
        {
            let claim = *made_up
                .entry((None, transition.seen_by))
                .or_insert_with(|| claims.add(persons_change(moments, &transition)));
            let (_, latest) = transition.bounds();
            let change = &mut claims.all[claim];
            change.started = if change.links.is_empty() {
                latest
            } else {
                change.started.max(latest)
            };
            change.ended = Some(change.started);
            owners.push(Owner::certain(claim, Rank::ToolsStep));
        }
        for owner in owners {
            let mut number = owner.claim;
            if owner.rank == Rank::ToolsStep && claims.all[number].kind == ChangeKind::Prompt {
                number = *made_up
                    .entry((Some(number), transition.seen_by))
                    .or_insert_with(|| {
                        let step = step_of(&claims.all[number], number, &transition);
                        claims.add(step)
                    });
            }
            add_link(&mut claims.all[number], &transition, &owner);
        }
    }
}

struct Owner {
    claim: usize,
    rank: Rank,
    ownership: Ownership,
    /// Nothing shows that the step ran at all.
    may_not_have_run: bool,
    is_named: bool,
}

impl Owner {
    fn certain(claim: usize, rank: Rank) -> Self {
        Self {
            claim,
            rank,
            ownership: Ownership::Certain,
            may_not_have_run: false,
            is_named: true,
        }
    }
}

fn best_file_claim<'a>(claims: &'a [FileClaim], transition: &Transition) -> Option<&'a FileClaim> {
    let begun = &claims[..claims.partition_point(|claim| claim.from < transition.seen)];
    let is_next_version = |claim: &FileClaim, limit: Key| {
        // Another tool's time for a copy may be a little earlier than our hook's for the same one.
        let last_look = match claim.rank {
            Rank::OwnEdit | Rank::OwnEditWithNoEnd => claim.from,
            _ => Key::at(claim.from.time + SKEW),
        };
        transition.established <= claim.from
            && transition.confirmed_by_us <= last_look
            && (transition.confirmed < limit || transition.confirmed <= claim.from)
    };
    let owns = |claim: &&FileClaim| match claim.reach {
        Reach::Until { end, ran_from } => {
            transition.seen <= end && transition.seen.time >= ran_from
        }
        Reach::NextVersion { limit } => is_next_version(claim, limit),
        Reach::WrittenBy(time) => {
            transition.confirmed.time < time || is_next_version(claim, Key::at(time + LONG_RUN))
        }
    };
    let candidates = begun.iter().rev().take(MOST_CLAIMS_AT_ONCE).filter(owns);
    candidates.min_by_key(|claim| (claim.rank, Reverse(claim.from)))
}

/// The commands that were running. There are several if they overlapped, and none of them named the file.
fn window_owners(open: &[Window], moments: &Moments<'_>, transition: &Transition) -> Vec<Owner> {
    let seen_by = &moments.all[transition.seen_by];
    // An editor keeps a copy only when the person saves.
    let is_editors_save =
        !seen_by.is_own && !seen_by.is_whole() && !seen_by.indexed.snapshot.before_edit;
    let mut owners = Vec::<Owner>::new();
    for window in open.iter().rev().filter(|_| !is_editors_save) {
        let before = &moments.all[window.before];
        let project = before.project();
        let is_in_sight = project.contains(&transition.path)
            && (before.is_own || before.indexed.has_looked_at(&transition.path));
        if !is_in_sight || owners.iter().any(|owner| owner.claim == window.claim) {
            continue;
        }
        let is_named = before
            .hook
            .is_some_and(|hook| hook.names(project, &transition.path));
        let is_open_ended = !matches!(window.timing, Timing::Finished { .. });
        if is_open_ended && follows_gap(moments, transition) {
            continue;
        }
        owners.extend(
            ownership(window, transition, is_named).map(|ownership| Owner {
                claim: window.claim,
                rank: window.rank,
                ownership,
                may_not_have_run: matches!(window.timing, Timing::Missing | Timing::Stopped(_)),
                is_named,
            }),
        );
    }
    if let Some(place) = owners.iter().position(|owner| owner.is_named) {
        let owner = owners.swap_remove(place);
        let rank = owner.rank.min(Rank::OwnCommandWithNoEnd);
        return vec![Owner { rank, ..owner }];
    }
    let best = owners.iter().map(|owner| owner.rank).min();
    owners.retain(|owner| Some(owner.rank) == best);
    if best == Some(Rank::ToolsStep) {
        // Two stores' records of one step are no overlap.
        owners.truncate(1);
    } else if owners.len() > 1 {
        for owner in &mut owners {
            owner.ownership = owner.ownership.max(Ownership::Shared);
        }
    }
    owners
}

/// `None` if the command cannot have made the transition.
fn ownership(window: &Window, transition: &Transition, is_named: bool) -> Option<Ownership> {
    let (earliest, latest) = transition.bounds();
    let start = window.start.time;
    let end = window.end.time;
    let (is_possible, is_certain) = match window.timing {
        Timing::Trusted => (true, true),
        Timing::Finished { duration: None } => (true, end - start <= LONG_RUN),
        Timing::Finished {
            duration: Some(ran),
        } => {
            let is_while_running = end - start - ran <= LONG_WAIT || earliest >= end - ran - SKEW;
            (true, ran <= LONG_RUN && is_while_running)
        }
        Timing::Stopped(time) => (
            earliest <= time + LEEWAY,
            latest <= time && time - start <= LONG_RUN,
        ),
        Timing::NeverReported => (
            earliest <= start + LONGEST_UNSEEN_RUN,
            latest <= start + LONG_RUN,
        ),
        Timing::Missing => (earliest <= start + LONGEST_UNSEEN_RUN, false),
        Timing::Background { has_finished } => (is_named || has_finished, false),
    };
    // If the step was refused, the person may have written the very files that it named.
    let may_be_refused =
        matches!(window.timing, Timing::Missing) && transition.after.held != Held::Absent;
    is_possible.then_some(if is_certain || (is_named && !may_be_refused) {
        Ownership::Certain
    } else {
        Ownership::Uncertain
    })
}

fn follows_gap(moments: &Moments<'_>, transition: &Transition) -> bool {
    moments.has_gap(
        &transition.path,
        transition.confirmed.time,
        transition.seen.time,
    )
}

fn persons_change(moments: &Moments<'_>, transition: &Transition) -> Claim {
    let moment = &moments.all[transition.seen_by];
    let mut claim = Claim::new(ChangeKind::Other, transition.seen_by, transition.seen.time);
    claim.outcome = Some(Outcome::Done);
    // An edit's hook sees only one path of a file that was renamed. The next whole state shows the other.
    if moment.is_own
        && moments
            .next_whole_state(moment.project(), moment.key)
            .is_none()
    {
        claim.awaits = Awaits::WholeState;
    }
    claim
}

/// An agent's store shows a prompt's steps only as the states between them.
fn step_of(prompt: &Claim, number: usize, transition: &Transition) -> Claim {
    let started = transition.confirmed.time.max(prompt.started);
    let mut step = Claim::new(ChangeKind::Tool, transition.seen_by, started);
    step.agent = prompt.agent.clone();
    step.prompt = Some(number);
    step.outcome = Some(Outcome::Done);
    step.end_at(transition.seen.time);
    step
}

fn add_link(claim: &mut Claim, transition: &Transition, owner: &Owner) {
    let Transition {
        before,
        after,
        seen,
        ..
    } = transition;
    if *seen == Key::LAST {
        claim.awaits = claim.awaits.max(Awaits::WholeState);
    } else {
        claim.reaches = claim.reaches.max(seen.time);
        claim.ended = claim
            .ended
            .or(Some(transition.bounds().1.max(claim.started))
                .filter(|_| claim.open_states.is_empty()));
    }
    if before.held == Held::Unavailable {
        claim.unsaved.push(transition.path.clone());
    }
    claim.links.push(Link {
        path: transition.path.clone(),
        before: before.clone(),
        after: after.clone(),
        seen: [seen.time, seen.order],
        follows: [transition.established.time, transition.established.order],
        renamed_from: None,
        ownership: owner.ownership,
        is_ticked: is_ticked(
            owner.ownership,
            [&before.held, &after.held],
            owner.may_not_have_run,
        ),
        // The table of programs does not know every one, but a command that spells a file's name means it.
        is_named: owner.is_named
            || claim
                .title
                .as_ref()
                .is_some_and(|title| title.contains(transition.path.name())),
        last_before: transition.confirmed.time,
    });
}

/// Whether an undo includes a file unless told otherwise. The sides are from before the step and after it.
pub(crate) fn is_ticked(ownership: Ownership, sides: [&Held; 2], may_not_have_run: bool) -> bool {
    match sides {
        _ if ownership == Ownership::Certain => true,
        // Bringing back a file replaces nothing.
        [_, Held::Absent] => true,
        [Held::Absent, _] => !may_not_have_run,
        _ => false,
    }
}
