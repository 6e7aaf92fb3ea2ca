//! How the command line, the tray and the window write counts, sizes, ages and untrusted text, and read typed times.
//!
//! The page formats rows as it draws them, so `ui/src/lib/format.ts` has the same rules in TypeScript. The tests of
//! both read `ui/src/lib/format.cases.json`, which keeps the two alike.

use jiff::civil::{DateTime, Time};
use jiff::{SignedDuration, Span, Timestamp};

use crate::config::Context;
use crate::error::{Code, Error, Result};

const MINUTE: usize = 60;
const HOUR: usize = 60 * MINUTE;
const DAY: usize = 24 * HOUR;

/// "1 file", "1,200 files".
pub fn count(count: usize, noun: &str) -> String {
    crate::model::count_of(count, noun)
}

/// "512 bytes", "1.5 GiB".
pub fn size(bytes: u64) -> String {
    crate::disk::size_in_words(bytes)
}

fn seconds_between(time: Timestamp, now: Timestamp) -> usize {
    usize::try_from(now.duration_since(time).as_secs()).unwrap_or(0)
}

/// "40 minutes". The count is rounded down, so hours and days are used only from two upwards.
pub fn age(time: Timestamp, now: Timestamp) -> String {
    let seconds = seconds_between(time, now);
    if seconds < MINUTE {
        count(seconds, "second")
    } else if seconds < 2 * HOUR {
        count(seconds / MINUTE, "minute")
    } else if seconds < 2 * DAY {
        count(seconds / HOUR, "hour")
    } else {
        count(seconds / DAY, "day")
    }
}

/// "just now", "40 minutes ago".
pub fn ago(time: Timestamp, now: Timestamp) -> String {
    if seconds_between(time, now) < MINUTE {
        "just now".into()
    } else {
        format!("{} ago", age(time, now))
    }
}

/// Whether a character could drive a terminal, or hide or reorder the text around it.
fn is_control(letter: char) -> bool {
    letter.is_control() || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The byte that this character stands for, in a file name that is not UTF-8.
fn stray_byte(letter: char) -> Option<u8> {
    matches!(letter, '\u{10fe80}'..='\u{10feff}').then(|| u32::from(letter).to_le_bytes()[0])
}

/// Makes untrusted text safe for a menu or a notification, by showing each control character as one symbol.
pub fn visible(text: &str) -> String {
    const CONTROL_PICTURES: u32 = 0x2400;
    let symbol = |letter: char| {
        if letter < ' ' {
            char::from_u32(CONTROL_PICTURES + u32::from(letter))
                .unwrap_or(char::REPLACEMENT_CHARACTER)
        } else if is_control(letter) || stray_byte(letter).is_some() {
            char::REPLACEMENT_CHARACTER
        } else {
            letter
        }
    };
    text.chars().map(symbol).collect()
}

/// Makes untrusted text safe for a terminal, by writing each control character as an escape unless it is in `kept`.
pub fn escaped(text: &str, kept: &[char]) -> String {
    let mut safe = String::with_capacity(text.len());
    for letter in text.chars() {
        if is_control(letter) && !kept.contains(&letter) {
            safe.extend(letter.escape_default());
        } else if let Some(byte) = stray_byte(letter) {
            safe.extend(byte.escape_ascii().map(char::from));
        } else {
            safe.push(letter);
        }
    }
    safe
}

/// Reads a typed time: `now`, a span before now (`1h30m`, `1.5d`, `2 hours ago`), the last time that the clock showed
/// `14:30`, a local date with or without a time, or an RFC 3339 time.
pub fn parse_time(typed: &str, context: &Context) -> Result<Timestamp> {
    let text = typed.trim().to_lowercase();
    let zone = context.time_zone();
    let now = context.now().to_zoned_datetime(zone.clone());

    let clock_time = || {
        let clock = ["%H:%M", "%H:%M:%S"]
            .iter()
            .find_map(|format| Time::strptime(format, &text).ok())?;
        let day = if clock <= now.time() {
            now.date()
        } else {
            now.date().yesterday().ok()?
        };
        zone.to_timestamp(day.to_datetime(clock)).ok()
    };
    let before_now = |span: &str| {
        Some(
            now.checked_sub(span.parse::<Span>().ok()?.abs())
                .ok()?
                .timestamp(),
        )
    };
    // jiff allows a fraction only in hours and smaller units.
    let fraction_before_now = || {
        let (amount, unit) =
            text.split_at(text.find(|letter: char| !letter.is_ascii_digit() && letter != '.')?);
        let unit = now
            .timestamp()
            .duration_since(before_now(&format!("1{unit}"))?);
        let length =
            SignedDuration::try_from_secs_f64(amount.parse::<f64>().ok()? * unit.as_secs_f64())
                .ok()?;
        now.timestamp().checked_sub(length).ok()
    };
    let local_time = || {
        // ISO 8601 needs two digits for the hour, which people leave out.
        let loose = |format: &&str| DateTime::strptime(format, text.replace('t', " ")).ok();
        let local = text
            .parse()
            .ok()
            .or_else(|| ["%F %H:%M", "%F %H:%M:%S"].iter().find_map(loose))?;
        zone.to_timestamp(local).ok()
    };

    if text == "now" {
        return Ok(now.timestamp());
    }
    let has_one_number = text
        .trim_start_matches(|letter: char| letter.is_ascii_digit() || letter == '.')
        .chars()
        .all(|letter| !letter.is_ascii_digit());
    // A clock time comes before a span, which can also be written like one.
    let time = clock_time()
        .or_else(|| text.parse().ok())
        .or_else(|| before_now(&text))
        .or_else(|| has_one_number.then(fraction_before_now).flatten())
        .or_else(local_time);
    time.ok_or_else(|| {
        Error::new(
            Code::Usage,
            format!("\"{typed}\" is not a time. Write it like 30m, 7d, 14:30 or 2026-12-01T14:30."),
        )
    })
}

/// Like [`parse_time`], but `None` unless the text names a time that a snapshot could have: from 1970 up to now.
pub fn parse_past_time(typed: &str, context: &Context) -> Option<Timestamp> {
    parse_time(typed, context)
        .ok()
        .filter(|time| (Timestamp::UNIX_EPOCH..=context.now()).contains(time))
}
