//! Finds what a mistyped path, id or command may have meant.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use backtrail_engine::{AbsPath, Change, ChangeFilter, Filter};
use clap::error::{ContextKind, ContextValue, ErrorKind};

use crate::help;
use crate::session::Session;

/// Only the newest are compared with a mistyped id.
const MOST_IDS: usize = 1000;
const MOST_SLIPS: usize = 2;
const LETTERS_PER_SLIP: usize = 3;

fn closest<T>(candidates: impl Iterator<Item = T>, slips: impl Fn(&T) -> usize) -> Option<T> {
    let scored = candidates.map(|candidate| (slips(&candidate), candidate));
    let near = scored.filter(|(slips, _)| (1..=MOST_SLIPS).contains(slips));
    near.min_by_key(|(slips, _)| *slips).map(|(_, found)| found)
}

/// How many slips lie between two names. A short name is near too many others, so it is allowed fewer.
fn slips_in_name(typed: &OsStr, other: &OsStr) -> usize {
    let [typed, other] = [typed, other].map(OsStr::to_string_lossy);
    let slips = strsim::osa_distance(&typed, &other);
    let letters = typed.chars().count().max(other.chars().count());
    if slips * LETTERS_PER_SLIP <= letters {
        slips
    } else {
        MOST_SLIPS + 1
    }
}

fn slips_in_path(typed: &Path, other: &Path) -> usize {
    if typed.iter().count() != other.iter().count() {
        return MOST_SLIPS + 1;
    }
    let names = typed.iter().zip(other);
    names
        .map(|(typed, other)| slips_in_name(typed, other))
        .sum()
}

fn of_project(session: &Session<'_>) -> Filter {
    Filter {
        project: Some(session.project().clone()),
        ..Filter::default()
    }
}

/// A sentence that names what `typed` may have meant: something with history, or else something on disk.
pub fn for_path(session: &Session<'_>, typed: &AbsPath) -> Option<String> {
    match with_history(session, typed) {
        Some(meant) => Some(format!("Did you mean {}?", session.shown(&meant))),
        None => for_path_on_disk(&typed.to_path()),
    }
}

/// What to say of a path that has no history: what it may have meant if it is not on disk, or else where to look.
pub fn for_no_history(session: &Session<'_>, typed: Option<&AbsPath>) -> String {
    let missing = typed.filter(|typed| !typed.to_path().exists());
    let next = missing.and_then(|typed| for_path(session, typed));
    let next = next
        .as_deref()
        .unwrap_or("Check the path, or run `backtrail scan` to search for more stores.");
    format!("No store has a copy of anything there. {next}")
}

/// A project, or a file or folder of this one, which is spelled much like `typed` or has its name in another folder.
fn with_history(session: &Session<'_>, typed: &AbsPath) -> Option<AbsPath> {
    let files = session.engine.files(&of_project(session), false).ok()?;
    let project = session.project();
    let with_folders = files.iter().flat_map(|file| {
        let inside = file
            .path
            .ancestors()
            .take_while(|part| part != project && project.contains(part));
        inside.chain([file.path.clone()])
    });
    let projects = session.engine.overview().ok()?.projects.into_iter();
    let known = BTreeSet::from_iter(with_folders.chain(projects.map(|project| project.path)));
    closest(known.into_iter(), |path| {
        let slips = slips_in_path(&typed.to_path(), &path.to_path());
        if path.name() == typed.name() {
            slips.min(MOST_SLIPS)
        } else {
            slips
        }
    })
}

/// A sentence that names what exists, and differs from `typed` by a slip in one of its names.
pub fn for_path_on_disk(typed: &Path) -> Option<String> {
    let missing = typed.ancestors().take_while(|part| !part.exists()).last()?;
    let (name, rest) = (missing.file_name()?, typed.strip_prefix(missing).ok()?);
    let beside = std::fs::read_dir(missing.parent()?).ok()?.flatten();
    let whole = |other: &OsString| {
        let folder = missing.with_file_name(other);
        PathBuf::from_iter(folder.components().chain(rest.components()))
    };
    let names = BTreeSet::from_iter(beside.map(|entry| entry.file_name())).into_iter();
    let meant = closest(names.filter(|other| whole(other).exists()), |other| {
        slips_in_name(name, other)
    })?;
    let meant = whole(&meant);
    let shown = meant.strip_prefix(".").unwrap_or(&meant);
    Some(format!("Did you mean {}?", shown.display()))
}

/// The error for a command line that does not parse, which names the one likeliest command if that was mistyped.
pub fn for_command(error: clap::Error) -> clap::Error {
    let is_unknown = error.kind() == ErrorKind::InvalidSubcommand;
    // The parser suggests nothing for a word that follows `help`.
    let words = std::env::args_os().filter(|word| !is_unknown || word != "help");
    let mut error = help::command()
        .try_get_matches_from(words)
        .err()
        .unwrap_or(error);
    if let Some(ContextValue::Strings(similar)) = error.get(ContextKind::SuggestedSubcommand)
        && let Some(likeliest) = similar.last().cloned()
    {
        error.insert(
            ContextKind::SuggestedSubcommand,
            ContextValue::String(likeliest),
        );
    }
    error
}

/// Like [`for_path`], for a change's or a snapshot's id.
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
