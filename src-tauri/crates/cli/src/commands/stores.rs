//! `roots`, `scan` and `check`.

use backtrail_engine::{Code, Error, Problem, Result, RootOrigin};
use serde_json::json;

use crate::Done;
use crate::args::RootChange;
use crate::output::{BOLD, DIM, Line, PLAIN, YELLOW};
use crate::session::Session;
use crate::words::{count, size};

const NO_ROOTS: &str = "There are no roots yet. `backtrail roots add ~` searches your whole home folder.";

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
        let origin = if root.origin == RootOrigin::Tool { "  (the .backups plugin's rootDir)" } else { "" };
        output.line(Line::new(PLAIN, &root.path).and(DIM, origin));
    }
    match change {
        Some(RootChange::Add { .. }) => output.note("`backtrail scan` searches the roots."),
        _ if roots.is_empty() => output.note(NO_ROOTS),
        _ => {}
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
            let problems =
                if store.problems > 0 { format!("  {}", count(store.problems, "problem")) } else { String::new() };
            let figures =
                format!("{:<12} {:>16} {:>10}  ", store.kind, count(store.snapshots, "snapshot"), size(store.bytes));
            output
                .line(Line::new(PLAIN, figures).and(BOLD, session.shown_from_home(&store.path)).and(YELLOW, problems));
        }
        list_problems(session, &overview.problems);
        let problems = count(overview.problems.len(), "problem");
        output.line(Line::new(
            PLAIN,
            format!("{} in {}, {problems}.", count(snapshots, "snapshot"), count(overview.stores.len(), "store")),
        ));
    }
    if overview.roots.is_empty() {
        output.note(NO_ROOTS);
    }
    Ok(Done::unless_any(&overview.problems))
}

fn list_problems(session: &Session<'_>, problems: &[Problem]) {
    for problem in problems {
        let path = session.shown_from_home(&problem.path);
        session
            .output
            .line(Line::new(YELLOW, "problem: ").and(BOLD, path).and(PLAIN, format!(": {}", problem.message)));
    }
}

pub fn check(session: &Session<'_>) -> Result<Done> {
    let report = session.engine.check()?;
    if !report.problems.is_empty() {
        for problem in &report.problems {
            session.output.warn(format!("{}: {}", problem.path, problem.message));
        }
        let message = format!(
            "The vault has {}, the first at {}. Whatever is not named can still be restored; check the disk.",
            count(report.problems.len(), "fault"),
            report.problems[0].path
        );
        return Err(Error::new(Code::Vault, message));
    }
    if session.output.is_json {
        session.output.json(&report);
    } else if report.restores + report.snapshots == 0 {
        session.output.line(Line::new(PLAIN, "The vault is empty."));
    } else {
        let held =
            [count(report.snapshots, "snapshot"), count(report.restores, "restore"), count(report.blobs, "blob")]
                .join(", ");
        session.output.line(Line::new(PLAIN, format!("The vault is sound: {held} ({}).", size(report.bytes))));
    }
    Ok(Done::Fully)
}
