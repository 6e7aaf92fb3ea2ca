//! `changes`, and `show` and `diff` for one change.

use std::path::PathBuf;

use backtrail_engine::{
    AbsPath, Agent, Change, ChangeFilter, ChangeKind, ChangedFile, Detail, FileChange, FileCounts,
    Outcome, Ownership, RefChange, RefKind, Result, ReviewedFile, Since,
};

use super::diff::PatchPrinter;
use crate::Done;
use crate::args::Changes;
use crate::output::{BOLD, CYAN, DIM, GREEN, Line, PLAIN, RED, YELLOW};
use crate::session::Session;
use crate::words::{self, count};

/// How many groups are fetched at once, so that a short list does not load long prompts that it will not show.
const PAGE: usize = 25;

pub fn list(session: &Session<'_>, args: &Changes) -> Result<Done> {
    let Session { engine, output, .. } = session;
    let since = args
        .since
        .as_ref()
        .map(|since| words::parse_time(since, engine.context()));
    let filter = ChangeFilter {
        since: since.transpose()?,
        project: if args.all {
            None
        } else {
            session.enclosing_project()
        },
        search: (!args.terms.is_empty()).then(|| args.terms.join(" ")),
        ..ChangeFilter::default()
    };
    engine.refresh(session.project(), filter.project.is_none())?;

    let limit = if args.limit == 0 {
        usize::MAX
    } else {
        args.limit
    };
    let page = if args.limit == 0 { usize::MAX } else { PAGE };
    let most_files = if output.is_json { usize::MAX } else { 0 };
    let mut changes = Vec::new();
    let mut offset = 0;
    // One more than the limit tells whether there are more.
    while changes.len() <= limit {
        let groups = engine.changes(&filter, offset, page, most_files)?;
        offset += groups.len();
        let is_last = groups.len() < page;
        for group in groups {
            changes.push(group.change);
            let is_recent = |step: &Change| {
                filter
                    .since
                    .is_none_or(|since| step.ended.is_none_or(|ended| ended >= since))
            };
            changes.extend(group.steps.into_iter().rev().filter(is_recent));
        }
        if is_last {
            break;
        }
    }
    let has_more = changes.len() > limit;
    changes.truncate(limit);
    if output.is_json {
        output.json(&changes);
    } else {
        for change in &changes {
            output.line(row(
                session,
                change,
                filter.project.as_ref() != Some(&change.project),
            ));
        }
        output.note(match (changes.is_empty(), has_more) {
            (true, _) if filter.search.is_some() || filter.since.is_some() => "No change matches.",
            (true, _) if filter.project.is_some() => {
                "No changes are known in this project. `backtrail changes --all` shows other projects', and \
                 After `backtrail setup`, each step of an agent is recorded."
            }
            (true, _) => "No changes are known. After `backtrail setup`, each step of an agent is recorded.",
            (false, true) => "There are more; `--limit 0` lists every one. `backtrail revert ID` undoes one.",
            (false, false) => "`backtrail show ID` says what one did, and `backtrail revert ID` undoes it.",
        });
    }
    session.warn_of(&engine.problems(filter.project.as_ref())?);
    Ok(Done::Fully)
}

pub fn who(agent: Option<&str>) -> String {
    match agent {
        None => "You".into(),
        Some(name) => Agent::named(name).map_or_else(|_| name.into(), |agent| agent.title().into()),
    }
}

pub fn title(kind: ChangeKind, title: &str) -> String {
    match kind {
        ChangeKind::Prompt => format!("“{title}”"),
        ChangeKind::Command => format!("$ {title}"),
        _ => title.into(),
    }
}

fn counted(counts: FileCounts) -> Line {
    let parts = [
        (RED, counts.deleted, "deleted"),
        (YELLOW, counts.modified, "modified"),
        (GREEN, counts.added, "added"),
        (CYAN, counts.renamed, "renamed"),
    ];
    let mut line = Line::default();
    for (style, files, verb) in parts.into_iter().filter(|(_, files, _)| *files > 0) {
        line = line.and(style, format!("  {files} {verb}"));
    }
    line
}

/// What is unusual about how it ended.
fn remarks(change: &Change) -> Vec<&'static str> {
    let ending = match change.outcome {
        Some(Outcome::Done) => None,
        Some(Outcome::Failed) => Some("failed"),
        Some(Outcome::Refused) => Some("refused"),
        Some(Outcome::Interrupted) => Some("interrupted"),
        Some(Outcome::Background) => Some("in the background"),
        None if change.kind == ChangeKind::Prompt => None,
        None if change.ended.is_none() => Some("end not seen, so compared with the disk"),
        None => Some("end not seen"),
    };
    let others = [
        (
            change.counts.total() == 0 && change.refs.is_empty() && change.complete,
            "changed nothing",
        ),
        (!change.complete, "not all saved"),
        (change.undone, "undone"),
    ];
    let others = others
        .into_iter()
        .filter_map(|(holds, words)| holds.then_some(words));
    ending.into_iter().chain(others).collect()
}

pub fn row(session: &Session<'_>, change: &Change, shows_project: bool) -> Line {
    let line =
        Line::new(YELLOW, &change.id).and(PLAIN, format!("  {}  ", session.time(change.started)));
    let line = match change.prompt {
        Some(_) => line.and(PLAIN, format!("{:15}", "")),
        None => line.and(CYAN, format!("{:<11}  ", who(change.agent.as_deref()))),
    };
    let style = match change.kind {
        ChangeKind::Prompt => BOLD,
        _ if change.counts.total() == 0 && change.refs.is_empty() => DIM,
        _ => PLAIN,
    };
    let mut notes = Vec::from_iter(remarks(change).into_iter().map(String::from));
    if shows_project && change.prompt.is_none() {
        notes.push(format!("in {}", session.shown_from_home(&change.project)));
    }
    let line = line
        .and(style, title(change.kind, &change.title))
        .then(counted(change.counts));
    let line = match &change.refs[..] {
        [] => line,
        [only] => line.and(CYAN, format!("  {}", only.words)),
        all => line.and(CYAN, format!("  {} in git", count(all.len(), "change"))),
    };
    if notes.is_empty() {
        line
    } else {
        line.and(DIM, format!("  ({})", notes.join("; ")))
    }
}

pub fn show(session: &Session<'_>, id: &str) -> Result<Done> {
    let Session { engine, output, .. } = session;
    engine.refresh(session.project(), false)?;
    let review = engine.review(id, Detail::Full)?;
    let change = &review.change;
    if output.is_json {
        let mut shown = serde_json::json!(change);
        shown["files"] = serde_json::json!(review.files);
        shown["steps"] =
            serde_json::json!(review.steps.iter().map(|step| &step.id).collect::<Vec<_>>());
        output.json(&shown);
        return Ok(Done::Fully);
    }
    output.line(
        Line::new(YELLOW, &change.id).and(BOLD, format!("  {}", title(change.kind, &change.title))),
    );
    let place = session.shown_from_home(&change.project);
    let mut facts = vec![
        who(change.agent.as_deref()),
        session.time(change.started),
        format!("in {place}"),
    ];
    facts.extend(remarks(change).into_iter().map(String::from));
    output.line(Line::new(DIM, facts.join(", ")));
    if !review.steps.is_empty() {
        output.line(Line::default());
        review
            .steps
            .iter()
            .for_each(|step| output.line(row(session, step, false)));
    }
    output.line(Line::default());
    review
        .files
        .iter()
        .for_each(|file| output.line(file_row(change, file)));
    for moved in &change.refs {
        output.line(Line::new(CYAN, "git       ").then(ref_line(moved, &change.project)));
    }
    for path in &change.unsaved {
        let line = Line::new(RED, "not saved ").and(PLAIN, path.shown_from(&change.project));
        output.line(line.and(DIM, "  (it cannot come back)"));
    }
    let is_undone = review
        .files
        .iter()
        .all(|file| file.since == Some(Since::Undone));
    if !review.files.is_empty() && is_undone && change.refs.is_empty() {
        output.note(format!(
            "Its files are back as they were. `backtrail diff {}` shows the lines.",
            change.id
        ));
    } else if !review.files.is_empty() {
        output.note(format!(
            "{}. `backtrail diff {id}` shows the lines, and `backtrail revert {id}` undoes it.",
            count(review.files.len(), "file"),
            id = change.id
        ));
    } else if !change.refs.is_empty() {
        output.note(format!("`backtrail revert {}` undoes it.", change.id));
    }
    Ok(Done::Fully)
}

/// It names the repository unless that is the project's own.
pub fn ref_line(moved: &RefChange, project: &AbsPath) -> Line {
    let line = Line::new(PLAIN, &moved.words);
    match moved.repository.shown_from(project) {
        place if place == ".git" || moved.kind == RefKind::Pointer => line,
        place => line.and(DIM, format!("  (in {place})")),
    }
}

fn name_of(change: &Change, file: &ChangedFile) -> Line {
    let (style, verb) = match file.change {
        FileChange::Added => (GREEN, "added"),
        FileChange::Modified => (YELLOW, "modified"),
        FileChange::Deleted => (RED, "deleted"),
        FileChange::Renamed => (CYAN, "renamed"),
    };
    let from = file
        .from
        .as_ref()
        .map(|from| format!("{} → ", from.shown_from(&change.project)));
    let name = from.unwrap_or_default() + &file.path.shown_from(&change.project);
    Line::new(style, format!("{verb:<9} ")).and(PLAIN, name)
}

fn file_row(change: &Change, reviewed: &ReviewedFile) -> Line {
    let mut line = name_of(change, &reviewed.file);
    if let Some(lines) = reviewed
        .lines
        .filter(|lines| lines.added + lines.removed > 0)
    {
        line = line
            .and(GREEN, format!("  +{}", lines.added))
            .and(RED, format!(" -{}", lines.removed));
    }
    line = line.and(DIM, reviewed.grade.map(words::grade).unwrap_or_default());
    let ownership = match reviewed.file.ownership {
        Ownership::Certain => None,
        Ownership::Shared => Some("another command ran at the same time"),
        Ownership::Uncertain => Some("this may have been you"),
    };
    let since = match reviewed.since {
        Some(Since::Changed) => Some("changed again since"),
        Some(Since::Deleted) => Some("deleted since"),
        Some(Since::Undone) => Some("back as it was"),
        Some(Since::Untouched) | None => None,
    };
    let notes = Vec::from_iter(
        [ownership, since, reviewed.unavailable.as_deref()]
            .into_iter()
            .flatten(),
    );
    if notes.is_empty() {
        line
    } else {
        line.and(DIM, format!("  ({})", notes.join("; ")))
    }
}

pub fn diff(session: &Session<'_>, id: &str, typed: &[PathBuf], has_hunks: bool) -> Result<Done> {
    let paths = session.paths(typed)?;
    let mut printer = PatchPrinter::new(session, has_hunks);
    let style = printer.style;
    session
        .engine
        .change_patches(id, &paths, style, &mut |file, mut patch| {
            if let Some(from) = file.from.as_ref().filter(|_| printer.is_for_reading()) {
                patch.change.reason = Some(format!("renamed from {}", session.shown(from)));
            }
            printer.take(patch);
        })?;
    Ok(printer.finish())
}
