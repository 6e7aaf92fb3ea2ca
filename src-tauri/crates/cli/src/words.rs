//! Numbers, times and statuses, as people read them.

use anstyle::Style;
use backtrail_engine::{Change, Code, Context, Error, Result, Status};
use jiff::civil::{DateTime, Time};
use jiff::{Span, Timestamp};

use crate::output::{CYAN, DIM, GREEN, Line, PLAIN, RED, YELLOW};

pub fn count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn size(bytes: u64) -> String {
    indicatif::DecimalBytes(bytes).to_string()
}

pub fn time(time: Timestamp, context: &Context) -> String {
    context.time_zone().to_datetime(time).strftime("%Y-%m-%d %H:%M:%S").to_string()
}

/// "40 minutes old".
pub fn age(time: Timestamp, context: &Context) -> String {
    let seconds = usize::try_from(context.now().duration_since(time).as_secs()).unwrap_or(0);
    let (length, unit) = [(86_400, "day"), (3600, "hour"), (60, "minute")]
        .into_iter()
        .find(|(length, _)| seconds >= 2 * length)
        .unwrap_or((1, "second"));
    format!("{} old", count(seconds / length, unit))
}

/// A span before now, the last time that the clock showed this, a local date or time, or an RFC 3339 time.
pub fn parse_time(text: &str, context: &Context) -> Result<Timestamp> {
    let (zone, now) = (context.time_zone(), context.now().to_zoned_datetime(context.time_zone().clone()));
    let ago = |span: Span| now.checked_sub(span.abs()).map(|then| then.timestamp());
    let last = |clock: Time| {
        let day = if clock <= now.time() { now.date() } else { now.date().yesterday()? };
        zone.to_timestamp(day.to_datetime(clock))
    };
    let clock = || Time::strptime("%H:%M", text).or_else(|_| Time::strptime("%H:%M:%S", text));
    match text {
        "now" => Ok(now.timestamp()),
        // Before spans, which can be written like clock times too.
        _ if let Ok(clock) = clock() => last(clock),
        _ => text
            .parse::<Timestamp>()
            .or_else(|_| text.parse::<Span>().and_then(ago))
            .or_else(|_| text.parse::<DateTime>().and_then(|local| zone.to_timestamp(local))),
    }
    .map_err(|_| {
        Error::new(Code::Usage, format!("\"{text}\" is not a time. Write it like 30m, 7d, 14:30 or 2026-12-01T14:30."))
    })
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
        _ => (DIM, "unknown"),
    }
}

pub fn change(change: &Change) -> Line {
    let (style, word) = status(change.status);
    let mut line = Line::new(style, format!("{word:<17} ")).and(PLAIN, &change.name);
    if let Some((added, removed)) = change.added.zip(change.removed).filter(|lines| *lines != (0, 0)) {
        line = line.and(GREEN, format!("  +{added}")).and(RED, format!(" -{removed}"));
    }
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
