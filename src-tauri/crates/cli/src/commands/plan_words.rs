//! Words a restore's plan, and its result.

use super::{changes, tables};
use crate::output::{BOLD, CYAN, DIM, GREEN, Line, PLAIN, RED, YELLOW};
use crate::session::Session;
use crate::words::{self, count};
use backtrail_engine::{
    AbsPath, Action, Basis, Fidelity, FileOrigin, Preview, Reason, Remark, Report,
};

const MOST_LEFT_SHOWN: usize = 20;

pub fn noun(action: Action) -> &'static str {
    match action {
        Action::Undo => "Undo",
        Action::Redo => "Redo",
        Action::Restore => "Restore",
    }
}

fn rescue_summary(preview: &Preview) -> String {
    let graded = [Fidelity::Exact, Fidelity::Rebuilt, Fidelity::Approximate].map(|fidelity| {
        (
            preview
                .origins
                .iter()
                .filter(|origin| origin.grade.fidelity == fidelity)
                .count(),
            <&str>::from(fidelity),
        )
    });
    let counts = graded
        .into_iter()
        .chain([(preview.skipped.len(), "that cannot come back")])
        .filter(|(count, _)| *count > 0);
    let parts = Vec::from_iter(counts.map(|(count, words)| format!("{count} {words}")));
    match preview.write.len() + preview.skipped.len() {
        0 => {
            "Nothing here looks lost. If a missing file was committed, `git restore PATH` brings it back. \
             `backtrail log FILE` lists a file's earlier versions.".into()
        }
        1 => format!("1 file looks lost: {}.", parts.join(", ")),
        lost => format!("{} look lost: {}.", count(lost, "file"), parts.join(", ")),
    }
}

pub fn describe(session: &Session<'_>, preview: &Preview) -> Vec<Line> {
    let heading = match preview.action {
        Action::Restore
            if matches!(
                preview.basis,
                Some(Basis::NextVersion { .. } | Basis::Change { .. })
            ) =>
        {
            "Revert".into()
        }
        Action::Restore if matches!(preview.basis, Some(Basis::Rescue)) => "Rescue".into(),
        Action::Restore => "Restore".into(),
        Action::Undo | Action::Redo => format!(
            "{} the restore of {}",
            noun(preview.action),
            preview.subject
        ),
    };
    let mut lines = vec![Line::new(
        BOLD,
        format!("{heading} in {}", session.shown_from_home(&preview.project)),
    )];
    if let Some(snapshot) = &preview.snapshot {
        let what = match &preview.basis {
            Some(Basis::NextVersion { prompt: Some(_) }) => "the prompt of",
            Some(Basis::NextVersion { .. }) => "the change after",
            Some(
                Basis::Time { .. }
                | Basis::Latest
                | Basis::Rescue
                | Basis::Prompt { .. }
                | Basis::Change { .. },
            )
            | None => "from",
        };
        lines.push(Line::new(
            DIM,
            format!(
                "{what} {}, {}: {}",
                snapshot.id,
                session.time(snapshot.time),
                snapshot.title
            ),
        ));
    }
    match &preview.basis {
        Some(Basis::Time { time }) => lines.push(Line::new(
            DIM,
            format!("as it was at {}", session.time(*time)),
        )),
        Some(Basis::Prompt { text }) => {
            lines.push(Line::new(
                DIM,
                format!(
                    "to before the prompt: {}",
                    text.as_deref().unwrap_or("(unnamed)")
                ),
            ));
        }
        Some(Basis::Change { id, kind, title }) => {
            lines.push(Line::new(
                DIM,
                format!("{id}: {}", changes::title(*kind, title)),
            ));
        }
        Some(Basis::Rescue) => lines.push(Line::new(DIM, rescue_summary(preview))),
        Some(Basis::Latest | Basis::NextVersion { .. }) | None => {}
    }
    let heading_length = lines.len();
    let row = |style, verb: &str, path: &AbsPath, tail: &str| {
        Line::new(style, format!("  {verb:<8}"))
            .and(PLAIN, path.shown_from(&preview.project))
            .and(DIM, tail)
    };
    let tail = |path| {
        if preview.changed.binary_search(path).is_ok() {
            "  (changed since the restore)"
        } else {
            ""
        }
    };
    for path in &preview.write {
        let changes = Vec::from_iter(
            preview
                .tables
                .iter()
                .filter(|change| change.database == *path),
        );
        let (style, verb) = match preview.create.binary_search(path) {
            Ok(_) => (GREEN, "create"),
            Err(_) => (
                YELLOW,
                if changes.is_empty() {
                    "replace"
                } else {
                    "change"
                },
            ),
        };
        let origin = preview
            .origins
            .binary_search_by(|origin| origin.path.cmp(path))
            .ok()
            .map(|found| &preview.origins[found]);
        let origin = origin.map(
            |FileOrigin {
                 store,
                 snapshot,
                 time,
                 may_be_older,
                 grade,
                 ..
             }| {
                let doubt = if *may_be_older { "; may be older" } else { "" };
                format!(
                    "  ({store} {snapshot}, {} old{doubt}){}",
                    words::age(*time, session.engine.context().now()),
                    words::grade(*grade)
                )
            },
        );
        lines.push(row(
            style,
            verb,
            path,
            origin.as_deref().unwrap_or(tail(path)),
        ));
        lines.extend(changes.into_iter().map(tables::change));
    }
    lines.extend(
        preview
            .delete
            .iter()
            .map(|path| row(RED, "delete", path, tail(path))),
    );
    lines.extend(
        preview
            .create_folders
            .iter()
            .map(|path| row(GREEN, "create", path, "/")),
    );
    lines.extend(
        preview
            .delete_folders
            .iter()
            .map(|path| row(RED, "delete", path, "/")),
    );
    lines.extend(
        preview
            .chmod_folders
            .iter()
            .map(|path| row(YELLOW, "chmod", path, "/")),
    );
    lines.extend(preview.refs.iter().map(|moved| {
        Line::new(CYAN, "  git     ").then(changes::ref_line(moved, &preview.project))
    }));
    let mut remark = |style, verb, remarks: &[Remark]| {
        lines.extend(remarks.iter().map(|remark| {
            row(
                style,
                verb,
                &remark.path,
                &with_hint(&remark.reason, preview),
            )
        }));
    };
    let is_outside = |remark: &&Remark| remark.reason == Reason::WritesOutsideProject;
    let (outside, mut notes): (Vec<_>, Vec<_>) = preview.warnings.iter().partition(is_outside);
    if outside.len() == 1 {
        notes.extend(&outside);
    }
    remark(YELLOW, "note", &Vec::from_iter(notes.into_iter().cloned()));
    remark(RED, "skip", &preview.skipped);
    remark(
        DIM,
        "leave",
        &preview.left[..preview.left.len().min(MOST_LEFT_SHOWN)],
    );
    if outside.len() > 1 {
        let words = format!("{} of these files lie outside the project.", outside.len());
        lines.push(Line::new(YELLOW, "  note    ").and(PLAIN, words));
    }
    if let more @ 1.. = preview.left.len().saturating_sub(MOST_LEFT_SHOWN) {
        lines.push(Line::new(
            DIM,
            format!("  leave   {more} more, which `--json` lists"),
        ));
    }
    for patch in &preview.patches {
        lines.extend([
            Line::default(),
            Line::new(BOLD, patch.path.shown_from(&preview.project)),
        ]);
        lines.extend(patch.patch.lines().map(words::patch_line));
    }
    for conflict in preview
        .conflicts
        .iter()
        .filter(|conflict| conflict.choice.is_none())
    {
        let line = conflict
            .line
            .map(|line| format!(":{line}"))
            .unwrap_or_default();
        lines.extend([
            Line::default(),
            Line::new(RED.bold(), "conflict ")
                .and(BOLD, conflict.path.shown_from(&preview.project) + &line),
        ]);
        for (name, text) in [("  was ", &conflict.old), ("  now ", &conflict.now)] {
            lines.extend(
                text.lines()
                    .take(MOST_LEFT_SHOWN)
                    .map(|line| Line::new(DIM, name).and(PLAIN, line)),
            );
        }
    }
    if preview.is_empty() && !preview.conflicts.is_empty() {
        lines.push(Line::new(
            DIM,
            "  Later edits replaced all that it did, and they stay.",
        ));
    } else if lines.len() == heading_length && !matches!(preview.basis, Some(Basis::Rescue)) {
        lines.push(Line::new(DIM, "  Every file that it covers is as it should be already. If files are missing, run `backtrail rescue`."));
    }
    lines
}

pub fn summary(report: &Report) -> Line {
    let parts = [
        (report.written.len(), "written"),
        (report.deleted.len(), "deleted"),
        (report.skipped.len(), "skipped"),
    ];
    let mut parts: Vec<String> = parts
        .iter()
        .filter(|(files, _)| *files > 0)
        .map(|(files, verb)| format!("{} {verb}", count(*files, "file")))
        .collect();
    if !report.refs.is_empty() {
        parts.push(format!(
            "{} made in git",
            count(report.refs.len(), "change")
        ));
    }
    let done = match (&parts[..], report.tables.len()) {
        ([], _) if !report.folders.is_empty() => {
            format!("{} changed.", count(report.folders.len(), "folder"))
        }
        ([], _) => "Nothing needed writing.".into(),
        ([_], tables @ 1..) if report.written.len() == 1 => {
            format!("{} changed.", count(tables, "table"))
        }
        _ => format!("{}.", parts.join(", ")),
    };
    let way_back = report.pre_restore.as_ref().map(|id| {
        let command = if report.action == Action::Undo {
            "redo"
        } else {
            "undo"
        };
        format!(" If you change your mind, `backtrail {command}` takes this back (snapshot {id}).")
    });
    Line::new(BOLD, done).and(PLAIN, way_back.unwrap_or_default())
}

/// A reason in brackets, with the command that gets further where there is one.
fn with_hint(reason: &Reason, preview: &Preview) -> String {
    // By then `--last` would mean an earlier change.
    let id = match &preview.basis {
        Some(Basis::Change { id, .. }) => id,
        _ => "ID",
    };
    match reason {
        Reason::DatabaseInUse(_) | Reason::DatabaseWrittenSince => {
            format!("  ({reason}. `--db PATH` restores by table)")
        }
        Reason::OnlyLaterCopy | Reason::UnknownAtThatTime => {
            format!("  ({reason}. `backtrail log PATH` lists its versions)")
        }
        Reason::MayBeThePersons | Reason::GitMayBeThePersons(_) | Reason::ChangedWithHead => {
            format!("  ({reason}. `backtrail revert {id} --uncertain` undoes it too)")
        }
        Reason::IgnoredDatabaseChangedAgain => {
            format!("  ({reason}. `backtrail revert {id} --on-conflict keep` merges it)")
        }
        _ => format!("  ({reason})"),
    }
}
