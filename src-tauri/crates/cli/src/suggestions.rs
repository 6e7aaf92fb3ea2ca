//! Finds what a mistyped path or id may have meant.

use std::collections::BTreeSet;

use backtrail_engine::{AbsPath, Change, ChangeFilter, Filter};

use crate::session::Session;

/// Only the newest are compared with a mistyped id.
const MOST_IDS: usize = 1000;
const MOST_SLIPS: usize = 2;

fn closest<T>(candidates: impl Iterator<Item = T>, slips: impl Fn(&T) -> usize) -> Option<T> {
    let scored = candidates.map(|candidate| (slips(&candidate), candidate));
    let near = scored.filter(|(slips, _)| (1..=MOST_SLIPS).contains(slips));
    near.min_by_key(|(slips, _)| *slips).map(|(_, found)| found)
}

fn of_project(session: &Session<'_>) -> Filter {
    Filter {
        project: Some(session.project().clone()),
        ..Filter::default()
    }
}

/// A sentence that names a file or folder with history, which is spelled much like `typed` or has its name in another folder.
pub fn for_path(session: &Session<'_>, typed: &AbsPath) -> Option<String> {
    let files = session.engine.files(&of_project(session), false).ok()?;
    let project = session.project();
    let with_folders = files.iter().flat_map(|file| {
        let inside = file
            .path
            .ancestors()
            .take_while(|part| part != project && project.contains(part));
        inside.chain([file.path.clone()])
    });
    let meant = closest(BTreeSet::from_iter(with_folders).into_iter(), |path| {
        let slips = strsim::osa_distance(path.as_str(), typed.as_str());
        if path.name() == typed.name() {
            slips.min(MOST_SLIPS)
        } else {
            slips
        }
    })?;
    Some(format!("Did you mean {}?", session.shown(&meant)))
}

/// The same for a change's or a snapshot's id.
pub fn for_id(session: &Session<'_>, typed: &str) -> Option<String> {
    let engine = &session.engine;
    let ids = if Change::is_id(typed) {
        let groups = engine
            .changes(&ChangeFilter::default(), 0, MOST_IDS, 0)
            .ok()?
            .into_iter();
        Vec::from_iter(
            groups
                .flat_map(|group| group.steps.into_iter().chain([group.change]))
                .map(|change| change.id),
        )
    } else {
        let snapshots = engine
            .snapshots(&of_project(session), 0, Some(MOST_IDS))
            .ok()?;
        Vec::from_iter(snapshots.into_iter().map(|snapshot| snapshot.id))
    };
    // A shorter start is near too many ids.
    let is_long = typed.trim_start_matches("ch-").len() >= 6;
    let meant = closest(ids.into_iter().filter(|_| is_long), |id| {
        strsim::osa_distance(id.get(..typed.len()).unwrap_or(id), typed)
    })?;
    Some(format!("Did you mean {meant}?"))
}
