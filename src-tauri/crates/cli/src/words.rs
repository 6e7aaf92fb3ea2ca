//! How times, statuses and patches look in a terminal.

use anstyle::Style;
pub use backtrail_engine::words::{age, count, parse_time, size};
use backtrail_engine::{ComparedFile, Context, Grade, Status};
use jiff::Timestamp;

use crate::output::{CYAN, DIM, GREEN, Line, PLAIN, RED, YELLOW};

pub fn time(time: Timestamp, context: &Context) -> String {
    context
        .time_zone()
        .to_datetime(time)
        .strftime("%Y-%m-%d %H:%M:%S")
        .to_string()
}

fn status(status: Status) -> (Style, &'static str) {
    match status {
        Status::Identical => (DIM, "identical"),
        Status::Modified => (YELLOW, "modified"),
        Status::Deleted => (RED, "deleted"),
        Status::Added => (GREEN, "added"),
        Status::ModeOnly => (YELLOW, "mode only"),
        Status::LineEndingsOnly => (YELLOW, "line endings only"),
        Status::Binary => (YELLOW, "binary"),
        Status::TooLarge => (YELLOW, "too large"),
        Status::Unavailable => (RED, "unavailable"),
        Status::Unknown => (DIM, "unknown"),
    }
}

pub fn change(change: &ComparedFile) -> Line {
    let (style, word) = status(change.status);
    let mut line = Line::new(style, format!("{word:<17} ")).and(PLAIN, &change.name);
    if let Some((added, removed)) = change
        .added
        .zip(change.removed)
        .filter(|lines| *lines != (0, 0))
    {
        line = line
            .and(GREEN, format!("  +{added}"))
            .and(RED, format!(" -{removed}"));
    }
    let line = match change.to_grade {
        Some(new) if change.grade.how.is_some() => {
            let [old, new] = [change.grade, new].map(grade);
            line.and(
                DIM,
                format!("  from {}  to {}", old.trim_start(), new.trim_start()),
            )
        }
        new => line.and(DIM, grade(new.unwrap_or(change.grade))),
    };
    match change.reason.as_ref().or(change.save_as_only.as_ref()) {
        Some(reason) => line.and(DIM, format!("  ({reason})")),
        None => line,
    }
}

pub fn patch_line(line: &str) -> Line {
    let style = match line.as_bytes().first() {
        Some(b'+') => GREEN,
        Some(b'-') => RED,
        Some(b'@') => CYAN,
        _ => PLAIN,
    };
    Line::new(style, line)
}

/// What follows a version that is not a plain copy, such as "  rebuilt: an agent's edits, replayed on an exact copy".
pub fn grade(Grade { fidelity, how }: Grade) -> String {
    how.map_or(String::new(), |how| {
        format!("  {}: {how}", <&str>::from(fidelity))
    })
}
