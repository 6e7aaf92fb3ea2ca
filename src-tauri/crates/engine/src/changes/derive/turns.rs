//! The claims of the prompts that agents' own stores know of.

use std::collections::{HashMap, HashSet};

use super::claims::{Claim, Claims, FileClaim, Rank, Reach, Timing, Window};
use super::moments::{Key, Moments, SKEW};
use super::transitions::seen_at;
use crate::index::{Awaits, Stretch, StretchTurn};
use crate::model::{AbsPath, ChangeKind, Coverage, EntryState, Outcome};

/// Far more prompts than ever start, in all projects together, while one is running.
const MOST_PROMPTS_AT_ONCE: usize = 50;

pub(super) fn add(claims: &mut Claims, moments: &Moments<'_>, stretch: &Stretch) {
    let is_hooks = |claim: &&Claim| {
        !moments.all[claim.anchor].indexed.snapshot.is_replayed() || claim.is_tentative
    };
    let first = claims.all.iter().take_while(is_hooks).count();
    let mut prompts = HashMap::<(&str, &AbsPath), usize>::new();
    // A transcript has the prompt too.
    for (place, claim) in claims
        .all
        .iter()
        .enumerate()
        .filter(|(_, claim)| claim.kind == ChangeKind::Prompt)
    {
        let snapshot = &moments.all[claim.anchor].indexed.snapshot;
        prompts.extend(
            snapshot
                .prompt
                .as_deref()
                .filter(|_| snapshot.is_replayed())
                .map(|id| ((id, &snapshot.project), place)),
        );
    }
    let mut seen = HashSet::new();
    for turn in &stretch.turns {
        // A forked session repeats its parent's turns, and the vault repeats those that it has copied.
        let is_repeat = !seen.insert((&turn.prompt, turn.before));
        let before = moments.numbered(turn.before);
        let after = turn.after.map(|number| moments.numbered(number));
        // A snapshot that is not among the moments only echoes our hooks.
        let (Some(before), false, false) = (before, is_repeat, after == Some(None)) else {
            continue;
        };
        let moment = &moments.all[before];
        let started = turn.started.unwrap_or(i64::MIN).max(moment.key.time);
        if moments.is_hooked(moment, started) {
            continue;
        }
        let number = *prompts
            .entry((&turn.prompt, moment.project()))
            .or_insert_with(|| {
                claims.add(Claim {
                    title: Some(turn.text.clone().unwrap_or_else(|| "A prompt".into())),
                    agent: moment.indexed.snapshot.agent.clone(),
                    joins: Some(turn.prompt.clone()),
                    ..Claim::new(ChangeKind::Prompt, before, started)
                })
            });
        let claim = &mut claims.all[number];
        claim.is_complete &= !turn.is_partial && moment.indexed.snapshot.unavailable.is_none();
        if moment.indexed.coverage == Coverage::Files {
            claim.end_at(turn.ended.unwrap_or(started).max(started));
            claim_files(claims, moments, stretch, turn, number, before);
        } else {
            claim_tree(claims, moments, number, before, after.flatten(), started);
        }
    }
    adopt_steps(claims, moments, first);
}

/// The store has copies of the files that the prompt changed, and none from after it.
fn claim_files(
    claims: &mut Claims,
    moments: &Moments<'_>,
    stretch: &Stretch,
    turn: &StretchTurn,
    claim: usize,
    before: usize,
) {
    let moment = &moments.all[before];
    for path in turn
        .changed
        .iter()
        .filter(|path| moments.vouches_for(before, path))
    {
        let mut runs = stretch.files.get(path).into_iter().flatten();
        let run = runs.find(|run| {
            run.series == moment.indexed.series() && run.numbers.contains(&turn.before)
        });
        let Some(run) =
            run.filter(|run| !matches!(run.entry.entry.held, EntryState::Unavailable { .. }))
        else {
            claims.all[claim].unsaved.push(path.clone());
            continue;
        };
        let from = seen_at(moment.key, run);
        let reach = Reach::WrittenBy(turn.ended.unwrap_or(i64::MIN).max(from.time));
        claims.claim_file(
            path,
            FileClaim {
                claim,
                rank: Rank::PromptsFile,
                from,
                reach,
            },
        );
    }
}

/// The store has the whole tree from before the prompt, and mostly from after it too.
fn claim_tree(
    claims: &mut Claims,
    moments: &Moments<'_>,
    number: usize,
    before: usize,
    after: Option<usize>,
    started: i64,
) {
    let moment = &moments.all[before];
    let claim = &mut claims.all[number];
    if after.is_some() {
        claim.outcome = Some(Outcome::Done);
    }
    let after =
        after.or_else(|| moments.next_whole_state(moment.project(), moment.key.just_after()));
    match after {
        Some(after) => claim.end_at(moments.all[after].key.time.max(started)),
        None => {
            claim.awaits = Awaits::AnySnapshot;
            claim.open_states.extend(moment.as_open_state(false));
        }
    }
    claims.windows.push(Window {
        claim: number,
        rank: Rank::ToolsStep,
        before,
        start: moment.key.max(Key::at(started)),
        end: after.map_or(Key::LAST, |after| moments.all[after].key),
        timing: Timing::Trusted,
    });
}

/// Puts the steps that know of no prompt beneath the prompts, from `first` on, that were running then.
fn adopt_steps(claims: &mut Claims, moments: &Moments<'_>, first: usize) {
    let (steps, prompts) = claims.all.split_at_mut(first);
    let mut by_start = Vec::from_iter(prompts.iter().zip(first..));
    by_start.sort_by_key(|(prompt, _)| prompt.started);
    let snapshot_of = |claim: &Claim| &moments.all[claim.anchor].indexed.snapshot;
    let mut by_session = HashMap::<_, Vec<_>>::new();
    for prompt in &by_start {
        by_session
            .entry(&snapshot_of(prompt.0).session)
            .or_default()
            .push(*prompt);
    }
    for step in steps
        .iter_mut()
        .filter(|step| step.kind.is_step() && step.prompt.is_none())
    {
        let own = snapshot_of(step);
        let candidates = match &own.session {
            Some(_) => by_session.get(&own.session).map_or(&[][..], Vec::as_slice),
            None => &by_start,
        };
        let begun =
            &candidates[..candidates.partition_point(|(prompt, _)| prompt.started <= step.started)];
        // Without a session to go by, only a prompt that was running in that project can be the one.
        let is_its_own = |(prompt, _): &&(&Claim, usize)| {
            own.session.is_some()
                || (snapshot_of(prompt).project.overlaps(&own.project)
                    && prompt
                        .ended
                        .is_none_or(|ended| step.started <= ended + SKEW))
        };
        step.prompt = begun
            .iter()
            .rev()
            .take(MOST_PROMPTS_AT_ONCE)
            .find(is_its_own)
            .map(|(_, place)| *place);
    }
}
