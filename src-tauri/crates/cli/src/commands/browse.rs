//! `list`, `show`, `log`, `deleted` and `cat`.

use std::io::{self, Write};
use std::path::Path;

use backtrail_engine::{Code, Detail, Error, Fidelity, Filter, Presence, Result, Status};

use super::changes;
use crate::Done;
use crate::args::List;
use crate::output::{BOLD, CYAN, DIM, GREEN, Line, Output, PLAIN, YELLOW};
use crate::session::Session;
use crate::suggestions;
use crate::words::{self, count};

pub fn list(session: &Session<'_>, args: List) -> Result<Done> {
    let Session { engine, output, .. } = session;
    let project = session.project();
    let filter = Filter {
        since: args
            .since
            .map(|since| words::parse_time(&since, engine.context()))
            .transpose()?,
        project: (!args.all).then(|| project.clone()),
        search: (!args.terms.is_empty()).then(|| args.terms.join(" ")),
        pinned: args.pinned.then_some(true),
        store: args.store,
        tool: args.tool,
        ..Filter::default()
    };
    engine.refresh(project, args.all)?;

    // One more than the limit tells whether there are more.
    let limit = Some(args.limit).filter(|limit| *limit > 0);
    let mut snapshots = engine.snapshots(&filter, 0, limit.map(|limit| limit.saturating_add(1)))?;
    let has_more = limit.is_some_and(|limit| snapshots.len() > limit);
    snapshots.truncate(limit.unwrap_or(usize::MAX));
    if output.is_json {
        output.json(&snapshots);
    } else {
        let width = snapshots
            .iter()
            .map(|snapshot| snapshot.store.len())
            .max()
            .unwrap_or(0);
        for snapshot in &snapshots {
            let place = if snapshot.project == *project {
                String::new()
            } else {
                format!(", in {}", session.shown(&snapshot.project))
            };
            let line = Line::new(YELLOW, &snapshot.id)
                .and(PLAIN, format!("  {}  ", session.time(snapshot.time)));
            let line = line
                .and(CYAN, format!("{:<width$}  ", snapshot.store))
                .and(PLAIN, &snapshot.title);
            let held = match &snapshot.unavailable {
                Some(_) => "unavailable".into(),
                None if snapshot.note => "note".into(),
                None => count(snapshot.files, "file"),
            };
            let line = line.and(DIM, format!("  ({held}{place})"));
            let line = line.and(
                DIM,
                String::from_iter(snapshot.tags.iter().map(|tag| format!("  #{tag}"))),
            );
            output.line(line.and(GREEN, if snapshot.pinned { "  pinned" } else { "" }));
        }
        let is_narrowed = filter.since.is_some()
            || filter.search.is_some()
            || filter.store.is_some()
            || filter.tool.is_some()
            || args.pinned;
        if has_more {
            output.note("There are more. `--limit 0` lists every one.");
        } else if snapshots.is_empty() {
            output.note(why_none_listed(session, is_narrowed, args.all)?);
        }
    }
    session.warn_of(&engine.problems(filter.project.as_ref())?);
    Ok(Done::Fully)
}

fn why_none_listed(
    session: &Session<'_>,
    is_narrowed: bool,
    is_every_project: bool,
) -> Result<String> {
    if is_narrowed {
        return Ok("No snapshot matches.".into());
    }
    if is_every_project {
        return Ok("No snapshots are known. `backtrail roots add DIR` and `backtrail scan` search for them.".into());
    }
    let project = session.project();
    Ok(
        match session
            .engine
            .overview()?
            .projects
            .iter()
            .rfind(|outer| outer.path.contains(project))
        {
            Some(outer) => format!(
                "{project} has no snapshots of its own. Try `backtrail -C {} list`.",
                outer.path
            ),
            None => {
                format!("No snapshots of {project}. `backtrail list --all` shows other projects'.")
            }
        },
    )
}

pub fn show(session: &Session<'_>, name: &str) -> Result<Done> {
    let output = session.output;
    let paths = session.paths(&[])?;
    let named = session.snapshot(name, &paths);
    let comparison = session
        .engine
        .compare(&named, None, &paths, Detail::Full)
        .map_err(|error| session.explain_if_path(name, || "log", error))?;
    let note = session.engine.note(&named)?;
    if output.is_json {
        let mut shown = serde_json::json!(comparison);
        if let (Some(fields), serde_json::Value::Object(of_note)) =
            (shown.as_object_mut(), serde_json::json!(note))
        {
            fields.extend(of_note);
        }
        output.json(&shown);
    } else {
        let snapshot = &comparison.snapshot;
        output.line(Line::new(YELLOW, &snapshot.id).and(BOLD, format!("  {}", snapshot.title)));
        let place = session.shown_from_home(&snapshot.project);
        output.line(Line::new(
            DIM,
            format!(
                "{}, {} {}, in {place}",
                session.time(snapshot.time),
                snapshot.store,
                snapshot.native_id
            ),
        ));
        output.line(Line::default());
        if let Some(note) = note {
            output.content_as_text(note.text.as_bytes());
            return Ok(Done::Fully);
        }
        let folds_identical = comparison.whole_tree && comparison.identical > 20;
        for change in comparison
            .entries
            .iter()
            .filter(|change| !folds_identical || change.status != Status::Identical)
        {
            output.line(words::change(change));
        }
        if folds_identical {
            output.line(Line::new(
                DIM,
                format!(
                    "{} identical. `--json` lists them.",
                    count(comparison.identical, "other file")
                ),
            ));
        }
    }
    for remark in &comparison.skipped {
        output.warn(format!(
            "{}: {}",
            session.shown(&remark.path),
            remark.reason
        ));
    }
    Ok(Done::Fully)
}

pub fn log(session: &Session<'_>, typed: &Path, limit: usize) -> Result<Done> {
    let Session { engine, output, .. } = session;
    let path = session.path(typed)?;
    let mut versions = engine.versions(&path)?;
    if limit > 0 {
        versions.truncate(limit);
    }
    if output.is_json {
        output.json(&versions);
    }
    let width = versions
        .iter()
        .map(|version| version.store.len())
        .max()
        .unwrap_or(0);
    for version in versions.iter().filter(|_| !output.is_json) {
        let size = match (version.state, version.size) {
            (Presence::Present, Some(size)) => words::size(size),
            (Presence::Absent, _) => "no file".into(),
            (Presence::Present, None) | (Presence::Unavailable | Presence::Unknown, _) => {
                "unavailable".into()
            }
        };
        let author = match &version.change {
            Some(_) => format!("{}: ", changes::who(version.agent.as_deref())),
            None => String::new(),
        };
        let line = Line::new(YELLOW, &version.snapshot)
            .and(PLAIN, format!("  {}  ", session.time(version.time)));
        let line = line
            .and(CYAN, format!("{:<width$}", version.store))
            .and(PLAIN, format!("{size:>12}  {author}{}", version.title));
        let line = line.and(
            DIM,
            if version.snapshots > 1 {
                format!("  (in {} snapshots)", version.snapshots)
            } else {
                String::new()
            },
        );
        let line = line.and(
            DIM,
            version
                .reason
                .as_ref()
                .map(|reason| format!("  ({reason})"))
                .unwrap_or_default(),
        );
        output.line(line.and(DIM, words::grade(version.grade)).and(
            GREEN,
            if version.same_as_disk {
                "  same as disk"
            } else {
                ""
            },
        ));
    }
    if versions.is_empty() {
        output.note(if path.to_path().is_dir() {
            format!(
                "{path} is a folder. `backtrail list {}` finds the snapshots of files in it.",
                path.name()
            )
        } else {
            let next = crate::suggestions::for_path(session, &path)
                .unwrap_or_else(|| "`backtrail scan` searches the roots for more stores.".into());
            format!("No store has a version of {path}. {next}")
        });
    }
    session.warn_of(&engine.problems(Some(&path))?);
    Ok(Done::Fully)
}

pub fn deleted(session: &Session<'_>, typed: Option<&Path>) -> Result<Done> {
    let Session { engine, output, .. } = session;
    let folder = typed.map_or_else(
        || session.project().to_path(),
        |folder| session.absolute(folder),
    );
    let found = engine.look_for(&[folder])?;
    let has_history = found.iter().any(|lookup| lookup.has_history);
    let folders: Vec<_> = found.into_iter().map(|lookup| lookup.path).collect();
    let filter = Filter {
        paths: Some(folders.clone()),
        ..Filter::default()
    };
    // A script restores what this lists, so it has no guesses.
    let (guesses, files): (Vec<_>, Vec<_>) = engine
        .files(&filter, true)?
        .into_iter()
        .partition(|file| file.grade.fidelity == Fidelity::Approximate);
    if output.is_json {
        output.json(&files);
    } else {
        for file in &files {
            let line = Line::new(YELLOW, &file.snapshot)
                .and(PLAIN, format!("  {}  ", session.time(file.time)));
            output.line(
                line.and(DIM, format!("{:>10}  ", words::size(file.size)))
                    .and(PLAIN, session.shown(&file.path))
                    .and(DIM, words::grade(file.grade)),
            );
        }
        output.note(if !files.is_empty() {
            "`backtrail restore SNAPSHOT PATH` brings one back, and `backtrail rescue` brings back all that look lost.".into()
        } else if !guesses.is_empty() {
            "No deleted file here has an exact copy.".into()
        } else if has_history {
            "Every file here that a store has a copy of is still on disk.".into()
        } else {
            suggestions::for_no_history(session, folders.first())
        });
    }
    if !guesses.is_empty() {
        output.note(format!(
            "`backtrail rescue` also has an approximate copy of {}.",
            count(guesses.len(), "deleted file")
        ));
    }
    session.warn_of(&engine.problems(folders.first())?);
    Ok(Done::Fully)
}

/// Writes to standard output. It never fails, because [`Output`] reports a failure when the command ends.
struct Content<'a>(&'a Output);

impl Write for Content<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.bytes(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Prints the exact bytes, except that a terminal gets decoded and escaped text.
pub fn cat(session: &Session<'_>, name: &str, typed: &Path) -> Result<Done> {
    let Session { engine, output, .. } = session;
    let path = session.path(typed)?;
    let snapshot = session.snapshot_to_read(name, std::slice::from_ref(&path))?;
    let path = engine.stored_part(&snapshot, path, typed)?;
    let grade = if output.is_terminal() {
        let shown = engine
            .file_diff(&path, Some(&snapshot), Some(&snapshot))?
            .old;
        let Some(text) = shown.text else {
            // If it cannot be read at all, this says why.
            engine.write_stored(&snapshot, &path, &mut io::sink())?;
            return Err(Error::new(
                Code::Refused,
                format!("{path} is not text, or is very large. Send it to a file with `> FILE`."),
            ));
        };
        output.content_as_text(text.as_bytes());
        shown.grade
    } else {
        engine.write_stored(&snapshot, &path, &mut Content(output))?
    };
    output.tell_grade("This version", grade);
    Ok(Done::Fully)
}
