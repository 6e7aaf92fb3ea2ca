//! `grep`. Each file's matches are printed as soon as it has been searched.

use backtrail_engine::{Filter, Match, Result};

use crate::Done;
use crate::args::Grep;
use crate::output::{BOLD, DIM, GREEN, Line, PLAIN, RED, YELLOW};
use crate::session::Session;
use crate::suggestions;
use crate::words::count;

const MOST_SKIPPED_SHOWN: usize = 10;

pub fn grep(session: &Session<'_>, args: &Grep) -> Result<Done> {
    let Session { engine, output, .. } = session;
    let project = session.project();
    let mut filter = Filter::default();
    match &args.path {
        Some(path) => filter.paths = Some(vec![session.path(path)?]),
        None => {
            engine.refresh(project, args.all)?;
            filter.project = (!args.all).then(|| project.clone());
        }
    }
    let mut found = 0;
    let report = engine.grep(
        &args.text,
        args.ignore_case,
        &filter,
        &|| output.is_wanted(),
        &mut |matches| {
            if output.is_json {
                for (place, one) in matches.iter().enumerate() {
                    output.bytes(if found + place == 0 { b"[\n" } else { b"," });
                    output.json(one);
                }
            } else {
                show(session, &matches);
            }
            found += matches.len();
            output.flush();
        },
    )?;
    if output.is_json {
        output.bytes(if found == 0 { b"[]\n" } else { b"]\n" });
    } else if report.files == 0 {
        output.note(suggestions::for_no_history(
            session,
            filter.paths.iter().flatten().next(),
        ));
    } else if found == 0 {
        output.note(format!(
            "No version of {} contains it.",
            count(report.files, "file")
        ));
    }
    for remark in report.skipped.iter().take(MOST_SKIPPED_SHOWN) {
        output.warn(format!(
            "{}: {}.",
            session.shown(&remark.path),
            remark.reason
        ));
    }
    if let more @ 1.. = report.skipped.len().saturating_sub(MOST_SKIPPED_SHOWN) {
        output.warn(format!("So is a version of {}.", count(more, "more file")));
    }
    Ok(Done::unless_any(&report.skipped))
}

fn show(session: &Session<'_>, matches: &[Match]) {
    let Some(newest) = matches.first() else {
        return;
    };
    let (style, fate) = if newest.on_disk {
        (GREEN, "still there".into())
    } else {
        (
            RED,
            newest.gone_by.map_or("gone now".into(), |time| {
                format!("gone by {}", session.time(time))
            }),
        )
    };
    session
        .output
        .line(Line::new(BOLD, session.shown(&newest.path)).and(style, format!("  {fate}")));
    for Match {
        snapshot,
        time,
        line,
        excerpt,
        grade,
        ..
    } in matches
    {
        let place = line.map_or("(not text, or very large)".into(), |line| {
            format!("{line}: ")
        });
        let mark = grade.how.map_or(String::new(), |_| {
            format!("{}  ", <&str>::from(grade.fidelity))
        });
        let start = Line::new(YELLOW, format!("  {snapshot}"))
            .and(DIM, format!("  {}  {mark}{place}", session.time(*time)));
        session
            .output
            .line(start.and(PLAIN, excerpt.as_deref().unwrap_or_default()));
    }
}
