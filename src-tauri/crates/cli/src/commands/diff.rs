//! `diff`, for files.

use backtrail_engine::{Change, Detail, FilePatch, PatchStyle, Result, Status};
use serde::Serialize;

use crate::args::Diff;
use crate::output::Line;
use crate::session::Session;
use crate::{Done, words};

#[derive(Serialize)]
struct Patched {
    #[serde(flatten)]
    change: Change,
    /// Null where there is none, or where it is not UTF-8 and so has no exact form in JSON.
    patch: Option<String>,
}

pub fn diff(session: &Session<'_>, args: &Diff) -> Result<Done> {
    let Session { engine, output, .. } = session;
    let paths = session.paths(&args.paths)?;
    let from = session.snapshot_to_read(&args.snapshot, &paths)?;
    let to = args
        .to
        .as_ref()
        .map(|name| session.snapshot_to_read(name, &paths))
        .transpose()?;
    let style = if output.is_terminal() && !output.is_json {
        PatchStyle::Readable
    } else {
        PatchStyle::Exact
    };

    let mut for_json = Vec::new();
    let mut left_out = Vec::new();
    let mut take = |FilePatch { change, patch, .. }| {
        if patch.is_none() {
            left_out.push(change.clone());
        }
        match patch {
            patch if output.is_json => for_json.push(Patched {
                change,
                patch: patch.and_then(|patch| String::from_utf8(patch).ok()),
            }),
            None => {}
            Some(patch) if style == PatchStyle::Exact => output.bytes(&patch),
            Some(hunks) => show_hunks(session, &change, &String::from_utf8_lossy(&hunks)),
        }
    };
    let compared = if args.no_hunks {
        engine.compare(&from, to.as_ref(), &paths, Detail::Full)
    } else {
        engine.patches(&from, to.as_ref(), &paths, style, &mut take)
    };
    let mut comparison =
        compared.map_err(|error| session.explain_if_path(&args.snapshot, "diff latest", error))?;

    comparison
        .entries
        .retain(|change| change.status != Status::Identical);
    if args.no_hunks {
        left_out.extend(
            comparison
                .entries
                .iter()
                .filter(|change| matches!(change.status, Status::Unavailable | Status::Unknown))
                .cloned(),
        );
    }
    match (output.is_json, args.no_hunks) {
        (true, true) => output.json(&comparison.entries),
        (true, false) => output.json(&for_json),
        (false, _) if comparison.entries.is_empty() => output.note("There are no differences."),
        (false, true) => comparison
            .entries
            .iter()
            .for_each(|change| output.line(words::change(change))),
        (false, false) => {
            for change in &left_out {
                output.warn(format!(
                    "{} is left out: {}.",
                    change.name,
                    change
                        .reason
                        .as_deref()
                        .unwrap_or("it is too large to compare")
                ));
            }
        }
    }
    for remark in &comparison.skipped {
        output.warn(format!(
            "{}: {}",
            session.shown(&remark.path),
            remark.reason
        ));
    }
    Ok(if left_out.is_empty() {
        Done::unless_any(&comparison.skipped)
    } else {
        Done::InPart
    })
}

fn show_hunks(session: &Session<'_>, change: &Change, hunks: &str) {
    session.output.line(words::change(change));
    hunks
        .lines()
        .for_each(|line| session.output.line(words::patch_line(line)));
    session.output.line(Line::default());
}
