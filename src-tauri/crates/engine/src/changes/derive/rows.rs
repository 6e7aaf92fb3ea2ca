//! Makes the index's rows of the claims: joins each file's links, finds renames, and names each change.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;

use super::claims::{Claim, Claims};
use super::moments::Moments;
use crate::changes::files::{describe, joined, net_files};
use crate::changes::renames::mark_renames;
use crate::changes::versions::Versions;
use crate::error::Result;
use crate::history::{Contents, History};
use crate::index::{ChangeRow, Held};
use crate::model::{AbsPath, Action, Change, ChangeKind, Digest, FileCounts};

/// Oldest first, each prompt with its steps.
pub(super) fn build(
    history: &History,
    Claims { mut all, .. }: Claims,
    moments: &Moments<'_>,
    contents: &mut Contents<'_>,
) -> Result<Vec<ChangeRow>> {
    let mut versions = Versions::new(history);
    reunite_renames(&mut all, moments);
    let mut rows = Vec::new();
    for claim in &mut all {
        claim.links = joined(std::mem::take(&mut claim.links));
        mark_renames(&mut claim.links, &mut versions, contents)?;
        let is_empty = claim.links.is_empty() && claim.open_states.is_empty();
        let is_listed = !is_empty || !(claim.is_tentative || claim.kind == ChangeKind::Other);
        rows.push(is_listed.then(|| row(claim, moments)));
    }
    for (place, claim) in all.iter().enumerate() {
        if let Some(prompt) = claim.prompt
            && let Some(step) = rows[place].take()
            && let Some(prompt) = &mut rows[prompt]
        {
            prompt.span = [
                prompt.span[0].min(step.span[0]),
                prompt.span[1].max(step.span[1]),
            ];
            prompt.change.ended = prompt.change.ended.max(step.change.ended);
            prompt.steps.push(step);
        }
    }
    // The person's change is seen by the snapshot that the next step starts from, and came before that step.
    let order = |claim: &Claim| {
        (
            claim.started,
            moments.all[claim.anchor].key,
            claim.kind != ChangeKind::Other,
        )
    };
    let mut rows = Vec::from_iter(
        rows.into_iter()
            .zip(&all)
            .filter_map(|(row, claim)| Some((order(claim), row?))),
    );
    rows.sort_by_key(|(order, _)| *order);
    for (_, row) in &mut rows {
        row.steps.sort_by_key(|step| step.change.started);
    }
    Ok(rows.into_iter().map(|(_, row)| row).collect())
}

fn timestamp(time: i64) -> Timestamp {
    Timestamp::from_millisecond(time).unwrap_or_default()
}

fn row(claim: &mut Claim, moments: &Moments<'_>) -> ChangeRow {
    let moment = &moments.all[claim.anchor];
    let snapshot = &moment.indexed.snapshot;
    let links = std::mem::take(&mut claim.links);
    let restore = moments.restores.get(&claim.anchor);
    let restore = restore
        .filter(|_| claim.kind == ChangeKind::Restore)
        .map(|restore| &restore.logged);
    let title = match (claim.kind, restore, &claim.title) {
        (_, Some(logged), _) => {
            let verb = match logged.restore.action {
                Action::Restore => "Restored",
                Action::Undo => "Undid the restore of",
                Action::Redo => "Redid the restore of",
            };
            format!("{verb} {}", logged.restore.subject)
        }
        (ChangeKind::Edit, _, Some(title)) if links.is_empty() => title.clone(),
        (ChangeKind::Edit, ..) | (.., None) => describe(&snapshot.project, &net_files(&links)),
        (.., Some(title)) => title.clone(),
    };
    // These two kinds are anchored to the snapshot that shows them, and all others to the one that they start from.
    let is_anchored_after = claim.kind == ChangeKind::Other || moment.key.time > claim.started;
    let (before, before_snapshot) = if is_anchored_after {
        let last_seen = links.iter().map(|link| link.last_before).max();
        (last_seen.unwrap_or(claim.started), None)
    } else {
        (
            claim.started,
            moment.has_state().then(|| snapshot.id.clone()),
        )
    };
    // A tracked file is saved even in a folder that is left out.
    let saved = HashSet::<&AbsPath>::from_iter(
        links
            .iter()
            .filter(|link| link.before.held != Held::Unavailable)
            .map(|link| &link.path),
    );
    claim.unsaved.retain(|path| !saved.contains(path));
    claim.unsaved.sort();
    claim.unsaved.dedup();
    let change = Change {
        id: id_of(claim, moments),
        kind: claim.kind,
        agent: claim.agent.clone(),
        title,
        prompt: None,
        project: snapshot.project.clone(),
        started: timestamp(claim.started),
        ended: claim
            .ended
            .filter(|_| claim.open_states.is_empty())
            .map(timestamp),
        complete: claim.is_complete && !claim.lacks_named && claim.unsaved.is_empty(),
        files: Vec::new(),
        counts: FileCounts::default(),
        refs: Vec::new(),
        outcome: claim.outcome,
        unsaved: std::mem::take(&mut claim.unsaved),
        undone: false,
        before: timestamp(before),
        snapshot: before_snapshot,
        restore: restore.map(|logged| logged.number),
    };
    ChangeRow {
        change,
        session: snapshot.session.clone(),
        joins: claim.joins.clone(),
        span: [moment.key.time, claim.reaches.max(moment.key.time)],
        awaits: claim.awaits,
        open_states: std::mem::take(&mut claim.open_states),
        git_spans: std::mem::take(&mut claim.git_spans),
        is_described: restore.is_none()
            && (claim.title.is_none() || (claim.kind == ChangeKind::Edit && !links.is_empty())),
        links,
        steps: Vec::new(),
    }
}

/// An id lasts as long as the snapshot or the prompt that it is made from.
fn id_of(claim: &Claim, moments: &Moments<'_>) -> String {
    let moment = &moments.all[claim.anchor];
    let snapshot = &moment.indexed.snapshot;
    let (role, name) = match (claim.kind, &claim.joins) {
        (ChangeKind::Prompt, Some(prompt)) if !moment.is_own => ("prompt", prompt),
        (kind, Some(call)) if kind.is_step() && snapshot.is_replayed() => ("call", call),
        (ChangeKind::Other, _) => ("seen by", &snapshot.id),
        (ChangeKind::Tool, _) if claim.outcome.is_some() && claim.title.is_none() => {
            ("step to", &snapshot.id)
        }
        _ => ("from", &snapshot.id),
    };
    let mut id = Digest::new(role, name);
    // A duplicated project's stores have the same snapshots as its source's.
    if !moment.is_own {
        id.add(snapshot.project.as_str());
    }
    format!("{}{}", Change::ID_PREFIX, id.finish())
}

/// Moves the person's deletion of a file to the earlier change in which an edit's hook found its bytes at a new path.
fn reunite_renames(claims: &mut [Claim], moments: &Moments<'_>) {
    let mut arrivals = HashMap::<String, (usize, i64)>::new();
    for place in 0..claims.len() {
        if claims[place].kind != ChangeKind::Other {
            continue;
        }
        let moment = &moments.all[claims[place].anchor];
        if !moment.is_whole() {
            let added = claims[place]
                .links
                .iter()
                .filter(|link| link.before.held == Held::Absent);
            arrivals.extend(
                added.filter_map(|link| {
                    Some((link.after.held.hash()?.into(), (place, link.seen[0])))
                }),
            );
            continue;
        }
        for link in std::mem::take(&mut claims[place].links) {
            let hash = link
                .before
                .held
                .hash()
                .filter(|_| link.after.held == Held::Absent);
            let arrival = hash.and_then(|hash| arrivals.remove(hash));
            let owner = arrival
                .filter(|(_, seen)| link.last_before <= *seen)
                .map_or(place, |(owner, _)| owner);
            claims[owner].reaches = claims[owner].reaches.max(link.seen[0]);
            claims[owner].links.push(link);
        }
    }
}
