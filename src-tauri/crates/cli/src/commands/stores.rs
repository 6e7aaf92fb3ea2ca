//! `roots`, `scan`, `stores` and `relink`.

use std::path::Path;

use backtrail_engine::{AbsPath, Filter, Problem, ProblemKind, Result, RootOrigin};
use serde_json::json;

use crate::Done;
use crate::args::{RootChange, StoreChange};
use crate::output::{BOLD, DIM, Line, PLAIN, YELLOW};
use crate::session::Session;
use crate::words::{count, size};

const NO_ROOTS: &str =
    "There are no roots yet. `backtrail roots add ~` searches your whole home folder.";

pub fn roots(session: &Session<'_>, change: Option<RootChange>) -> Result<Done> {
    let Session { engine, output, .. } = session;
    match &change {
        Some(RootChange::Add { dir }) => engine.add_root(&session.absolute(dir))?,
        Some(RootChange::Remove { dir }) => engine.remove_root(&session.absolute(dir))?,
        None => {}
    }
    let roots = engine.roots()?;
    if output.is_json {
        output.json(&roots);
        return Ok(Done::Fully);
    }
    for root in &roots {
        let origin = if root.origin == RootOrigin::Tool {
            "  (the .backups plugin's rootDir)"
        } else {
            ""
        };
        output.line(Line::new(PLAIN, &root.path).and(DIM, origin));
    }
    if matches!(change, Some(RootChange::Add { .. })) {
        output.note("`backtrail scan` searches the roots.");
    } else if roots.is_empty() {
        output.note(NO_ROOTS);
    }
    Ok(Done::Fully)
}

pub fn scan(session: &Session<'_>) -> Result<Done> {
    let Session { engine, output, .. } = session;
    engine.scan()?;
    engine.refresh(&session.project, false)?;
    let overview = engine.overview()?;
    let snapshots: usize = overview.stores.iter().map(|store| store.snapshots).sum();
    if output.is_json {
        output.json(&json!({ "roots": overview.roots, "stores": overview.stores, "snapshots": snapshots, "problems": overview.problems }));
    } else {
        for store in &overview.stores {
            let problems = if store.problems > 0 {
                format!("  {}", count(store.problems, "problem"))
            } else {
                String::new()
            };
            let figures = format!(
                "{:<15} {:>16} {:>10}  ",
                store.kind,
                count(store.snapshots, "snapshot"),
                size(store.bytes)
            );
            output.line(
                Line::new(PLAIN, figures)
                    .and(BOLD, session.shown_from_home(&store.path))
                    .and(YELLOW, problems),
            );
        }
        list_problems(session, &overview.problems);
        let problems = count(overview.problems.len(), "problem");
        output.line(Line::new(
            PLAIN,
            format!(
                "{} in {}, {problems}.",
                count(snapshots, "snapshot"),
                count(overview.stores.len(), "store")
            ),
        ));
    }
    if overview.roots.is_empty() {
        output.note(NO_ROOTS);
    }
    Ok(Done::unless_any(&overview.problems))
}

pub fn stores(session: &Session<'_>, change: Option<StoreChange>) -> Result<Done> {
    let Session { engine, output, .. } = session;
    match &change {
        Some(StoreChange::Add { dir }) => engine.add_store(&session.absolute(dir))?,
        Some(StoreChange::Remove { dir }) => engine.remove_store(&session.absolute(dir))?,
        None => {}
    }
    engine.refresh(&session.project, true)?;
    let stores = engine.stores()?;
    if output.is_json {
        output.json(&stores);
        return Ok(Done::Fully);
    }
    for store in &stores {
        let added = if store.added_as.is_some() {
            "  (added by hand)"
        } else {
            ""
        };
        output.line(
            Line::new(BOLD, &store.tool)
                .and(PLAIN, format!("  {}", session.shown_from_home(&store.path)))
                .and(DIM, added),
        );
        let of = store
            .project
            .as_ref()
            .map(|project| format!(" of {}", session.shown_from_home(project)));
        let span = store.oldest.zip(store.newest).map(|(oldest, newest)| {
            format!(", {} to {}", session.time(oldest), session.time(newest))
        });
        let figures = format!(
            "  {}{}, {}{}",
            count(store.snapshots, "snapshot"),
            of.unwrap_or_default(),
            size(store.bytes),
            span.unwrap_or_default()
        );
        output.line(Line::new(PLAIN, figures));
        let next = store
            .expires
            .map(|time| format!(" The oldest may go from {}.", session.time(time)));
        output.line(Line::new(
            DIM,
            format!("  {}{}", store.lifetime, next.unwrap_or_default()),
        ));
        for Problem {
            kind,
            path,
            message,
            ..
        } in &store.problems
        {
            let (style, word) = if *kind == ProblemKind::Unused {
                (DIM, "unused")
            } else {
                (YELLOW, "problem")
            };
            let place = if *path == store.path {
                String::new()
            } else {
                format!("{}: ", path.shown_from(&store.path))
            };
            output.line(
                Line::new(style, format!("  {word}: ")).and(PLAIN, format!("{place}{message}")),
            );
        }
    }
    if stores.is_empty() {
        output.note("No store is known. `backtrail scan` searches the roots, and `backtrail stores add DIR` reads a tool's folder.");
    }
    Ok(Done::Fully)
}

pub fn relink(session: &Session<'_>, old: &Path, new: &Path) -> Result<Done> {
    let Session { engine, output, .. } = session;
    let from = AbsPath::new(&session.absolute(old));
    let to = engine.relink(&session.absolute(old), &session.absolute(new))?;
    let filter = Filter {
        project: Some(to.clone()),
        ..Filter::default()
    };
    let snapshots: usize = engine.days(&filter)?.iter().map(|day| day.snapshots).sum();
    if output.is_json {
        output.json(&json!({ "from": from, "to": to, "snapshots": snapshots }));
    } else {
        output.line(Line::new(
            PLAIN,
            format!(
                "The history of {from} is now at {to}, which has {}.",
                count(snapshots, "snapshot")
            ),
        ));
    }
    Ok(Done::Fully)
}

fn list_problems(session: &Session<'_>, problems: &[Problem]) {
    for problem in problems {
        let path = session.shown_from_home(&problem.path);
        session.output.line(
            Line::new(YELLOW, "problem: ")
                .and(BOLD, path)
                .and(PLAIN, format!(": {}", problem.message)),
        );
    }
}
