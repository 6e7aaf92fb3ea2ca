//! How the command line, the tray and the window write counts, sizes, ages and untrusted text.
//!
//! The page formats rows as it draws them, so `ui/src/lib/format.ts` has the same rules in TypeScript. The tests of
//! both read `ui/src/lib/format.cases.json`, which keeps the two alike.

use jiff::Timestamp;

pub use super::times::{parse_past_time, parse_time};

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
