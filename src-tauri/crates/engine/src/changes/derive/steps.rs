//! The claims of the snapshots that were taken because something was about to happen: our hooks' prompts and steps,
//! restores, and other tools' copies from before an edit.

use std::collections::HashMap;

use super::claims::{Claim, Claims, FileClaim, Rank, Reach, Timing, Window};
use super::git_spans::git_span;
use super::moments::{Key, Moment, Moments, SKEW};
use super::named;
use super::owners::LONGEST_UNSEEN_RUN;
use super::transitions::seen_at;
use crate::index::{Awaits, Stretch, StretchRun};
use crate::model::{
    AbsPath, ChangeKind, Coverage, Ending, EntryState, HookEvent, Outcome, Trigger,
};
use crate::text::MASK;
use crate::{git, shell};

/// An edit whose end is never reported may wait this many milliseconds for the person's approval.
const LONGEST_APPROVAL: i64 = 5 * 60 * 1000;

/// A hook call that ended a step.
type Ended<'a> = (usize, &'a Ending);

struct Steps<'a, 'claims> {
    claims: &'claims mut Claims,
    moments: &'a Moments<'a>,
    /// The entries of each snapshot that holds only the files that were about to be written.
    named: HashMap<usize, Vec<&'a StretchRun>>,
    endings: HashMap<(&'a str, &'a str), Vec<Ended<'a>>>,
    /// For each hook call, the next one of its session.
    next_calls: HashMap<usize, usize>,
    sessions: HashMap<&'a str, Session<'a>>,
}

#[derive(Default)]
struct Session<'a> {
    /// The latest prompt's claim, and whether the ends of its steps are reported.
    prompt: Option<(usize, bool)>,
    /// Prompts and steps by the agent's ids for them.
    by_id: HashMap<&'a str, usize>,
    last_claim: Option<usize>,
}

fn session_of<'a>(moment: &Moment<'a>) -> &'a str {
    moment
        .indexed
        .snapshot
        .session
        .as_deref()
        .unwrap_or_default()
}

pub(super) fn add<'a>(claims: &mut Claims, moments: &'a Moments<'a>, stretch: &'a Stretch) {
    let mut steps = Steps {
        claims,
        moments,
        named: HashMap::new(),
        endings: HashMap::new(),
        next_calls: HashMap::new(),
        sessions: HashMap::new(),
    };
    for run in stretch.files.values().flatten() {
        let place = moments.numbered(run.numbers.start);
        if let Some(place) = place.filter(|place| moments.all[*place].indexed.is_before_write()) {
            steps.named.entry(place).or_default().push(run);
        }
    }
    let recent = || {
        moments
            .all
            .iter()
            .enumerate()
            .filter(|(_, moment)| !moment.is_earlier)
    };
    let mut last_calls = HashMap::new();
    for (place, moment) in recent().filter(|(_, moment)| moment.is_own) {
        let session = session_of(moment);
        for ending in moment.hook.iter().flat_map(|hook| &hook.endings) {
            let ended = steps.endings.entry((session, &ending.call)).or_default();
            ended.push((place, ending));
        }
        if !session.is_empty()
            && let Some(last) = last_calls.insert(session, place)
        {
            steps.next_calls.insert(last, place);
        }
    }
    for (place, moment) in recent() {
        steps.add(place, moment);
    }
}

impl<'a> Steps<'a, '_> {
    fn add(&mut self, place: usize, moment: &Moment<'a>) {
        let snapshot = &moment.indexed.snapshot;
        let event = moment.hook.map(|hook| hook.event);
        match (moment.trigger(), event) {
            (None, Some(_)) => {}
            (None, _) if snapshot.note => self.add_mark(place, ChangeKind::Note),
            (None, _) if snapshot.before_edit && snapshot.prompt.is_none() => {
                self.add_tools_step(place)
            }
            (Some(Trigger::Manual), _) => self.add_mark(place, ChangeKind::Checkpoint),
            (Some(Trigger::PreRestore), _) => self.add_restore(place),
            (None | Some(Trigger::Recorder), _) | (_, Some(HookEvent::Notice)) => {}
            (_, Some(HookEvent::TurnEnd)) => self.end_turn(place),
            (_, Some(HookEvent::AfterTool)) => self.add_if_start_is_missing(place),
            (Some(Trigger::Prompt), _) => self.add_prompt(place),
            (Some(Trigger::Edit | Trigger::Write | Trigger::Patch), _) => self.add_edit(place),
            (Some(trigger), _) if moment.is_of_named_files() => self.add_named(place, trigger),
            (Some(Trigger::Shell), _) => self.add_command(place, ChangeKind::Command),
            (Some(_), _) => self.add_command(place, ChangeKind::Tool),
        }
    }

    fn session(&mut self, place: usize) -> &mut Session<'a> {
        self.sessions
            .entry(session_of(&self.moments.all[place]))
            .or_default()
    }

    fn new_claim(&self, kind: ChangeKind, place: usize) -> Claim {
        let moment = &self.moments.all[place];
        let agent = moment.indexed.snapshot.agent.clone();
        Claim {
            agent: agent.filter(|agent| agent != "backtrail"),
            ..Claim::new(kind, place, moment.key.time)
        }
    }

    fn add_mark(&mut self, place: usize, kind: ChangeKind) {
        let mut claim = self.new_claim(kind, place);
        claim.title = Some(self.moments.all[place].indexed.snapshot.title.clone());
        claim.outcome = Some(Outcome::Done);
        claim.end_at(claim.started);
        self.claims.add(claim);
    }

    /// A hook call that saves two projects leaves two records, which are one claim. Returns its place.
    fn claim_for_call(&mut self, kind: ChangeKind, place: usize) -> usize {
        let moments = self.moments;
        let moment = &moments.all[place];
        let label = &moment.indexed.snapshot.label;
        let id = moment.hook.and_then(|hook| match kind {
            ChangeKind::Prompt => hook.prompt.as_deref(),
            _ => hook.call.as_deref(),
        });
        let session = self.session(place);
        let last = session.last_claim;
        let known = match id {
            Some(id) => session.by_id.get(id).copied(),
            None => last.filter(|last| {
                let claim = &self.claims.all[*last];
                let other = &moments.all[claim.anchor];
                claim.kind == kind
                    && (other.project() != moment.project()
                        || (kind != ChangeKind::Edit && moment.is_of_named_files()))
                    && other.indexed.snapshot.label == *label
                    && moment.key.time - other.key.time < SKEW
            }),
        };
        if let Some(known) = known {
            return known;
        }
        let mut claim = self.new_claim(kind, place);
        claim.joins = id.map(String::from);
        if kind != ChangeKind::Edit {
            claim.title = Some(label.clone().unwrap_or_else(|| unnamed(kind).into()));
        }
        if kind != ChangeKind::Prompt {
            claim.prompt = self.prompt_of(place);
        }
        let number = self.claims.add(claim);
        let session = self.session(place);
        session.by_id.extend(id.map(|id| (id, number)));
        session.last_claim = Some(number);
        number
    }

    /// A subagent may still work for an earlier prompt, which its calls then name.
    fn prompt_of(&mut self, place: usize) -> Option<usize> {
        let id = self.moments.all[place]
            .hook
            .and_then(|hook| hook.prompt.as_deref());
        let session = self.session(place);
        let named = id.and_then(|id| session.by_id.get(id).copied());
        named.or(session.prompt.map(|(claim, _)| claim))
    }

    fn expects_ends(&mut self, place: usize) -> bool {
        self.session(place)
            .prompt
            .is_some_and(|(_, expects)| expects)
    }

    fn endings_of(&self, place: usize) -> Vec<Ended<'a>> {
        let moment = &self.moments.all[place];
        let call = moment.hook.and_then(|hook| hook.call.as_deref());
        let endings = call.and_then(|call| self.endings.get(&(session_of(moment), call)));
        endings.cloned().unwrap_or_default()
    }

    fn add_prompt(&mut self, place: usize) {
        let claim = self.claim_for_call(ChangeKind::Prompt, place);
        let expects_ends = self.moments.all[place]
            .hook
            .is_some_and(|hook| !hook.is_before_only);
        self.session(place).prompt = Some((claim, expects_ends));
    }

    fn end_turn(&mut self, place: usize) {
        if let Some(prompt) = self.prompt_of(place) {
            let claim = &mut self.claims.all[prompt];
            claim.end_at(self.moments.all[place].key.time);
            claim.outcome = Some(Outcome::Done);
        }
    }

    fn add_edit(&mut self, place: usize) {
        let number = self.claim_for_call(ChangeKind::Edit, place);
        let moments = self.moments;
        let start = moments.all[place].key;
        let endings = self.endings_of(place);
        // An edit that spans projects is saved again in each, one after another.
        let ended = endings.iter().rfind(|(end, ending)| {
            ending.outcome == Outcome::Refused || moments.all[*end].has_state()
        });
        let expects_end = self.expects_ends(place);
        let next_call = self
            .next_calls
            .get(&place)
            .map(|next| moments.all[*next].key);
        let claim = &mut self.claims.all[number];
        claim.is_complete &= moments.all[place].has_state();
        claim.outcome = endings.last().map(|(_, ending)| ending.outcome);
        match ended {
            Some((end, ending)) if ending.outcome != Outcome::Refused && ending.time.is_none() => {
                let end = moments.all[*end].key;
                claim.end_at(end.time);
                let ran_from = ending
                    .duration
                    .map_or(i64::MIN, |ran| end.time - ran - SKEW);
                self.claim_named(place, number, Rank::OwnEdit, Reach::Until { end, ran_from });
            }
            // An edit takes no time, so one whose end was due and never came was refused, or failed.
            Some(_) => self.own_nothing(place, number),
            None if expects_end && endings.is_empty() => self.own_nothing(place, number),
            None => {
                let limit = next_call
                    .unwrap_or(Key::LAST)
                    .min(Key::at(start.time + LONGEST_APPROVAL));
                self.claim_named(
                    place,
                    number,
                    Rank::OwnEditWithNoEnd,
                    Reach::NextVersion { limit },
                );
            }
        }
        let claim = &mut self.claims.all[number];
        let named = self.named.get(&place).into_iter().flatten();
        let names = Vec::from_iter(named.map(|run| run.entry.entry.path.name()));
        claim.title.get_or_insert_with(|| match names[..] {
            [only] => format!("Edit of {only}"),
            _ => "An edit".into(),
        });
    }

    fn add_named(&mut self, place: usize, trigger: Trigger) {
        let kind = if trigger == Trigger::Shell {
            ChangeKind::Command
        } else {
            ChangeKind::Tool
        };
        let number = self.claim_for_call(kind, place);
        let all = &self.moments.all;
        let endings = Vec::from_iter(
            self.endings_of(place)
                .into_iter()
                .map(|(end, ending)| (&all[end], ending)),
        );
        let claim = &mut self.claims.all[number];
        claim.lacks_named = false;
        claim.reaches = claim.reaches.max(all[place].key.time);
        named::drop_saved(
            &mut claim.unsaved,
            &all[place],
            self.named.get(&place).map_or(&[], Vec::as_slice),
        );
        if let Some(reach) = named::reach(claim, all[place].key, &endings) {
            self.claim_named(place, number, Rank::OwnCommand, reach);
        }
    }

    fn own_nothing(&mut self, place: usize, number: usize) {
        self.claims.all[number].end_at(self.moments.all[place].key.time);
    }

    fn claim_named(&mut self, place: usize, claim: usize, rank: Rank, reach: Reach) {
        for run in self.named.get(&place).into_iter().flatten() {
            let entry = &run.entry.entry;
            if matches!(entry.held, EntryState::Unavailable { .. }) {
                self.claims.all[claim].unsaved.push(entry.path.clone());
            }
            let from = seen_at(self.moments.all[place].key, run);
            self.claims.claim_file(
                &entry.path,
                FileClaim {
                    claim,
                    rank,
                    from,
                    reach,
                },
            );
        }
    }

    fn add_restore(&mut self, place: usize) {
        let moments = self.moments;
        let start = moments.all[place].key;
        let restore = moments.restores.get(&place);
        let mut claim = self.new_claim(ChangeKind::Restore, place);
        claim.end_at(start.time);
        claim.outcome = restore
            .is_some_and(|restore| restore.logged.finished)
            .then_some(Outcome::Done);
        let claim = self.claims.add(claim);
        for run in self.named.get(&place).into_iter().flatten() {
            let path = &run.entry.entry.path;
            let is_logged =
                restore.is_some_and(|restore| matches!(restore.written.get(path), Some(Some(_))));
            let reach = if is_logged {
                Reach::Until {
                    end: start.just_after(),
                    ran_from: i64::MIN,
                }
            } else {
                Reach::NextVersion {
                    limit: start.just_after(),
                }
            };
            self.claims.claim_file(
                path,
                FileClaim {
                    claim,
                    rank: Rank::OwnEdit,
                    from: start,
                    reach,
                },
            );
        }
    }

    /// Another tool copied some files, or the whole tree, because an agent was about to act.
    fn add_tools_step(&mut self, place: usize) {
        let moment = &self.moments.all[place];
        let kind = if moment.is_whole() {
            ChangeKind::Tool
        } else {
            ChangeKind::Edit
        };
        let mut claim = self.new_claim(kind, place);
        claim.is_tentative = true;
        claim
            .agent
            .get_or_insert_with(|| moment.indexed.snapshot.store.clone());
        let claim = self.claims.add(claim);
        if moment.is_whole() {
            self.open_window(
                claim,
                place,
                moment.key.just_after(),
                Rank::ToolsStep,
                Timing::Trusted,
            );
        } else {
            let limit = Key::at(moment.key.time + LONGEST_APPROVAL);
            self.claim_named(place, claim, Rank::ToolsEdit, Reach::NextVersion { limit });
        }
    }

    /// The hook before it ran out of time, so the step is known only by its end.
    fn add_if_start_is_missing(&mut self, place: usize) {
        let moment = &self.moments.all[place];
        let call = moment.hook.and_then(|hook| hook.call.as_deref());
        let is_known = call.is_none_or(|call| self.session(place).by_id.contains_key(call));
        // With no label, it had a start, which has been pruned since.
        if is_known || moment.indexed.snapshot.label.is_none() || self.prompt_of(place).is_none() {
            return;
        }
        let kind = if moment.is_whole() {
            ChangeKind::Command
        } else {
            ChangeKind::Edit
        };
        let number = self.claim_for_call(kind, place);
        let ending = self.endings_of(place).first().map(|(_, ending)| *ending);
        let claim = &mut self.claims.all[number];
        claim.is_complete = false;
        claim.outcome = ending.map(|ending| ending.outcome);
        claim.end_at(moment.key.time);
        self.claims.windows.push(Window {
            claim: number,
            rank: Rank::OwnCommandWithNoEnd,
            before: place,
            start: Key {
                order: moment.key.order - 1,
                ..moment.key
            },
            end: moment.key,
            timing: Timing::Missing,
        });
    }

    fn add_command(&mut self, place: usize, kind: ChangeKind) {
        let number = self.claim_for_call(kind, place);
        let moments = self.moments;
        let moment = &moments.all[place];
        let endings = self.endings_of(place);
        let expects_end = self.expects_ends(place);
        let claim = &mut self.claims.all[number];
        claim.outcome = endings.last().map(|(_, ending)| ending.outcome);
        // The first release kept no record but the label, which is the whole command unless it was cut or masked.
        let label = moment.indexed.snapshot.label.as_deref();
        let whole_command = label.filter(|label| !label.ends_with('…') && !label.contains(MASK));
        if moment.hook.map_or_else(
            || whole_command.is_some_and(shell::is_read_only),
            |hook| hook.is_read_only,
        ) {
            claim.outcome.get_or_insert(Outcome::Done);
            return self.own_nothing(place, number);
        } else if claim.outcome == Some(Outcome::Refused) {
            return self.own_nothing(place, number);
        }
        claim.is_complete &= moment.has_state();
        claim.lacks_named |= moment.hook.is_some_and(|hook| hook.names_more);
        let Some(&(ended_by, ending)) = endings.first() else {
            let timing = if expects_end {
                Timing::Missing
            } else {
                Timing::NeverReported
            };
            let from = moment.key.just_after();
            self.open_window(number, place, from, Rank::OwnCommandWithNoEnd, timing);
            return;
        };
        let ended_at = moments.all[ended_by].key;
        let timing = match ending.time {
            _ if !moment.has_state() => Timing::Missing,
            Some(time) => Timing::Stopped(time),
            None if !moments.all[ended_by].has_state() => Timing::Stopped(ended_at.time),
            None => Timing::Finished {
                duration: ending.duration,
            },
        };
        let end = self.open_window(number, place, ended_at, Rank::OwnCommand, timing);
        if let Some(start) = end.filter(|_| ending.outcome == Outcome::Background) {
            let finished = endings
                .iter()
                .find(|(_, ending)| ending.outcome != Outcome::Background);
            let finished = finished
                .and_then(|(notice, _)| {
                    moments.next_whole_state(moment.project(), moments.all[*notice].key)
                })
                .map(|state| moments.all[state].key);
            let end = finished.unwrap_or(Key::at(start.time + LONGEST_UNSEEN_RUN));
            let has_finished =
                finished.is_some_and(|end| end.time - start.time <= LONGEST_UNSEEN_RUN);
            let claim = &mut self.claims.all[number];
            claim.reaches = claim.reaches.max(end.time);
            claim.ended = claim.ended.max(finished.map(|end| end.time));
            self.claims.windows.push(Window {
                claim: number,
                rank: Rank::BackgroundCommand,
                before: place,
                start,
                end,
                timing: Timing::Background { has_finished },
            });
        }
    }

    /// Claims all that changed from `before` up to the first whole state from `ended` on, and returns that state's key.
    fn open_window(
        &mut self,
        number: usize,
        before: usize,
        ended: Key,
        rank: Rank,
        timing: Timing,
    ) -> Option<Key> {
        let moments = self.moments;
        let moment = &moments.all[before];
        let after = moments.next_whole_state(moment.project(), ended);
        let claim = &mut self.claims.all[number];
        claim.unsaved.extend(unsaved_targets(moment));
        claim.git_spans.extend(git_span(
            moment,
            after.map(|after| &moments.all[after]),
            timing,
        ));
        match after.map(|after| &moments.all[after]) {
            Some(after) => {
                claim.reaches = claim.reaches.max(after.key.time);
                claim.ended = claim.ended.max(Some(match timing {
                    Timing::Stopped(time) => time,
                    _ => after.key.time,
                }));
                claim.unsaved.extend(gone_unsaved(moment, after));
            }
            None => {
                claim.awaits = Awaits::AnySnapshot;
                claim.open_states.extend(
                    moment
                        .as_open_state(!matches!(timing, Timing::NeverReported | Timing::Trusted)),
                );
            }
        }
        let end = after.map(|after| moments.all[after].key);
        self.claims.windows.push(Window {
            claim: number,
            rank,
            before,
            start: moment.key,
            end: end.unwrap_or(Key::LAST),
            timing,
        });
        end
    }
}

fn unnamed(kind: ChangeKind) -> &'static str {
    match kind {
        ChangeKind::Prompt => "A prompt",
        ChangeKind::Command => "A command",
        _ => "A tool",
    }
}

/// What a checkpoint left out, other than folders that can simply be made again.
pub(crate) fn unsaved_if_gone(project: &AbsPath, coverage: &Coverage) -> Vec<AbsPath> {
    let Coverage::Checkpoint { left_out, .. } = coverage else {
        return Vec::new();
    };
    let paths = left_out
        .iter()
        .map(|name| project.child(name.trim_end_matches('/')));
    paths.filter(|path| !git::can_be_made_again(path)).collect()
}

/// What the first checkpoint left out, and the second no longer found.
fn gone_unsaved(before: &Moment<'_>, after: &Moment<'_>) -> Vec<AbsPath> {
    let [before, after] = [before.indexed, after.indexed];
    if before.coverage == after.coverage || !matches!(after.coverage, Coverage::Checkpoint { .. }) {
        return Vec::new();
    }
    let still_there = unsaved_if_gone(&after.snapshot.project, &after.coverage);
    let mut gone = unsaved_if_gone(&before.snapshot.project, &before.coverage);
    // One that is no longer left out, because the rules have changed, is still on disk.
    gone.retain(|path| {
        !still_there.iter().any(|other| other.contains(path))
            && path.to_path().symlink_metadata().is_err()
    });
    gone
}

/// What a command named in its project, and the checkpoint before it did not cover.
fn unsaved_targets(moment: &Moment<'_>) -> Vec<AbsPath> {
    let project = moment.project();
    let Some(hook) = moment.hook.filter(|hook| !hook.targets.is_empty()) else {
        return Vec::new();
    };
    let left_out = unsaved_if_gone(project, &moment.indexed.coverage);
    let mut unsaved = Vec::from_iter(
        left_out
            .iter()
            .filter(|path| hook.names(project, path))
            .cloned(),
    );
    for target in &hook.targets {
        let path = AbsPath::new(&project.to_path().join(&target.path));
        let is_left_out = left_out
            .iter()
            .any(|folder| folder.contains(&path) && *folder != path);
        if is_left_out {
            unsaved.push(path);
        }
    }
    unsaved
}
