//! The claims of the prompts and steps that were replayed from agents' transcripts.

use std::collections::HashMap;

use super::claims::{Claim, Claims, FileClaim, Rank, Reach};
use super::moments::{Key, Moments};
use super::owners::LONGEST_UNSEEN_RUN;
use crate::index::{Stretch, StretchRun};
use crate::model::{ChangeKind, EntryState, HookEvent};

pub(super) fn add(claims: &mut Claims, moments: &Moments<'_>, stretch: &Stretch) {
    let mut entries = HashMap::<i64, Vec<&StretchRun>>::new();
    for run in stretch.files.values().flatten() {
        entries.entry(run.series).or_default().push(run);
    }
    let mut prompts = HashMap::new();
    let mut steps = HashMap::new();
    for (place, moment) in moments.all.iter().enumerate() {
        let snapshot = &moment.indexed.snapshot;
        let Some(hook) = moment
            .hook
            .filter(|_| snapshot.is_replayed() && !moment.is_earlier)
        else {
            continue;
        };
        let new = |kind| Claim {
            agent: snapshot.agent.clone(),
            title: snapshot.label.clone(),
            ..Claim::new(kind, place, moment.key.time)
        };
        match (hook.event, hook.endings.first()) {
            (HookEvent::Prompt, _) => {
                let mut claim = Claim {
                    joins: snapshot.prompt.clone(),
                    ..new(ChangeKind::Prompt)
                };
                claim.title.get_or_insert_with(|| "A prompt".into());
                claim.end_at(moment.key.time);
                prompts.insert(&snapshot.session, claims.add(claim));
            }
            (HookEvent::BeforeTool, Some(ending)) => {
                let mut claim = Claim {
                    prompt: prompts.get(&snapshot.session).copied(),
                    joins: hook.call.clone(),
                    outcome: Some(ending.outcome),
                    is_complete: !hook.names_more,
                    ..new(if snapshot.label.is_some() {
                        ChangeKind::Command
                    } else {
                        ChangeKind::Edit
                    })
                };
                claim.end_at(ending.time.unwrap_or(moment.key.time));
                steps.insert(&hook.call, (claims.add(claim), moment.key));
            }
            (HookEvent::AfterTool, _) => {
                let Some(&(claim, from)) = steps.get(&hook.call) else {
                    continue;
                };
                for run in entries.get(&moment.indexed.series()).into_iter().flatten() {
                    let entry = &run.entry.entry;
                    let reach = match entry.held {
                        EntryState::Unavailable { .. } => Reach::NextVersion {
                            limit: Key::at(moment.key.time + LONGEST_UNSEEN_RUN),
                        },
                        _ => Reach::Until {
                            end: moment.key,
                            ran_from: i64::MIN,
                        },
                    };
                    claims.claim_file(
                        &entry.path,
                        FileClaim {
                            claim,
                            rank: Rank::Transcript,
                            from,
                            reach,
                        },
                    );
                }
            }
            _ => {}
        }
    }
}
