//! Reads times as people type them, for the command line and the window alike. Every reading looks to the past.

use jiff::civil::{Date, DateTime, Time};
use jiff::{SignedDuration, Span, Timestamp};

use crate::config::Context;
use crate::error::{Code, Error, Result};

const WEEKDAYS: [&str; 7] = [
    "monday",
    "tuesday",
    "wednesday",
    "thursday",
    "friday",
    "saturday",
    "sunday",
];
const NUMBERS: [&str; 12] = [
    "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven",
    "twelve",
];
const ROUND_NUMBERS: [(&str, u32); 6] = [
    ("fifteen", 15),
    ("twenty", 20),
    ("thirty", 30),
    ("forty", 40),
    ("forty-five", 45),
    ("fifty", 50),
];

/// Reads `now`, a span before now (`1h30m`, `1.5d`, `half an hour ago`), the last time that the clock showed `14:30`,
/// `2pm` or `noon`, a day with or without a time (`yesterday 14:30`, `last friday`, `24 Dec`, `2026-12-24 9:05`), or an RFC 3339
/// time. A day alone means its start.
pub fn parse_time(typed: &str, context: &Context) -> Result<Timestamp> {
    let lowered = typed.to_lowercase().replace(", ", " ");
    let words = Vec::from_iter(
        lowered
            .split_whitespace()
            .filter(|word| !["at", "on"].contains(word)),
    );
    let text = words.join(" ");
    let reader = Reader {
        context,
        now: context.now(),
    };
    // A clock time comes before a span, which can also be written like one.
    let time = (matches!(words[..], ["now"] | ["just" | "right", "now"]).then_some(reader.now))
        .or_else(|| reader.last_showing(clock(&words)?, 1))
        .or_else(|| text.parse().ok())
        .or_else(|| reader.span_before_now(&text))
        .or_else(|| reader.span_before_now(&in_figures(&words)?))
        .or_else(|| reader.iso_local(&text))
        .or_else(|| reader.day_and_clock(&words));
    time.ok_or_else(|| {
        let advice = "Write it like 30m, an hour ago, 2pm, yesterday 14:30 or 2026-12-01T14:30.";
        Error::new(Code::Usage, format!("\"{typed}\" is not a time. {advice}"))
    })
}

/// Like [`parse_time`], but `None` unless the text names a time that a snapshot could have: from 1970 up to now.
pub fn parse_past_time(typed: &str, context: &Context) -> Option<Timestamp> {
    parse_time(typed, context)
        .ok()
        .filter(|time| (Timestamp::UNIX_EPOCH..=context.now()).contains(time))
}

struct Reader<'a> {
    context: &'a Context,
    now: Timestamp,
}

impl Reader<'_> {
    fn days_ago(&self, days: i64) -> Option<Date> {
        let today = self
            .now
            .to_zoned_datetime(self.context.time_zone().clone())
            .date();
        today.checked_sub(Span::new().try_days(days).ok()?).ok()
    }

    fn local(&self, time: DateTime) -> Option<Timestamp> {
        self.context.time_zone().to_timestamp(time).ok()
    }

    /// The last time that the clock showed this, today or so many days before. When it is put back, it shows an hour twice.
    fn last_showing(&self, clock: Time, or_days_ago: i64) -> Option<Timestamp> {
        let days = [0, or_days_ago]
            .into_iter()
            .filter_map(|days| self.days_ago(days));
        let showings = days.flat_map(|day| {
            let time = self
                .context
                .time_zone()
                .to_ambiguous_timestamp(day.to_datetime(clock));
            [time.compatible().ok(), time.later().ok()]
        });
        showings.flatten().filter(|time| *time <= self.now).max()
    }

    fn span_before_now(&self, text: &str) -> Option<Timestamp> {
        let before_now = |span: &str| {
            let now = self.now.to_zoned_datetime(self.context.time_zone().clone());
            Some(
                now.checked_sub(span.parse::<Span>().ok()?.abs())
                    .ok()?
                    .timestamp(),
            )
        };
        // jiff allows a fraction only in hours and smaller units.
        before_now(text).or_else(|| {
            let (amount, unit) =
                text.split_at(text.find(|letter: char| !letter.is_ascii_digit() && letter != '.')?);
            if unit.contains(|letter: char| letter.is_ascii_digit()) {
                return None;
            }
            let unit = self.now.duration_since(before_now(&format!("1{unit}"))?);
            let seconds = amount.parse::<f64>().ok()? * unit.as_secs_f64();
            self.now
                .checked_sub(SignedDuration::try_from_secs_f64(seconds).ok()?)
                .ok()
        })
    }

    fn iso_local(&self, text: &str) -> Option<Timestamp> {
        // ISO 8601 needs two digits for the hour, which people leave out.
        let loose = |format: &&str| DateTime::strptime(format, text.replace('t', " ")).ok();
        let strict = text.parse().ok();
        self.local(strict.or_else(|| ["%F %H:%M", "%F %H:%M:%S"].iter().find_map(loose))?)
    }

    /// The day and the clock time may come in either order.
    fn day_and_clock(&self, words: &[&str]) -> Option<Timestamp> {
        self.on_day(words, Time::midnight()).or_else(|| {
            (1..words.len())
                .map(|place| words.split_at(place))
                .find_map(|(first, second)| {
                    let read = |day, time| self.on_day(day, clock(time)?);
                    read(first, second).or_else(|| read(second, first))
                })
        })
    }

    fn on_day(&self, words: &[&str], clock: Time) -> Option<Timestamp> {
        let since_weekday = |name: &str| {
            let day = WEEKDAYS
                .iter()
                .position(|day| name.len() >= 3 && day.starts_with(name))?;
            let today = self.days_ago(0)?.weekday().to_monday_zero_offset();
            Some((i64::from(today) - day as i64).rem_euclid(7))
        };
        let day = match words {
            ["today"] => self.days_ago(0),
            ["yesterday"] => self.days_ago(1),
            [count, "day" | "days", "ago"] => self.days_ago(number(count)?.into()),
            ["last", name] => self.days_ago((since_weekday(name)? + 6) % 7 + 1),
            [name] => match since_weekday(name) {
                Some(0) => return self.last_showing(clock, 7),
                Some(days) => self.days_ago(days),
                None => Date::strptime("%F", name).ok(),
            },
            _ => self.named_date(words),
        };
        self.local(day?.to_datetime(clock))
    }

    /// `24 Dec`, `December 24th`, `24 Dec 2025`. With no year it is the last such day.
    fn named_date(&self, words: &[&str]) -> Option<Date> {
        let today = self.days_ago(0)?;
        let (first, second, year) = match *words {
            [first, second] => (first, second, None),
            [first, second, year] if year.len() == 4 => (first, second, Some(year.parse().ok()?)),
            _ => return None,
        };
        let in_year = |year: i16| {
            [(first, second), (second, first)]
                .iter()
                .find_map(|(day, month)| {
                    let day = ["st", "nd", "rd", "th"]
                        .iter()
                        .find_map(|ending| day.strip_suffix(ending))
                        .unwrap_or(day);
                    let text = format!("{day} {month} {year}");
                    ["%d %B %Y", "%d %b %Y"]
                        .iter()
                        .find_map(|format| Date::strptime(format, &text).ok())
                })
        };
        match year {
            Some(year) => in_year(year),
            None => (in_year(today.year()).filter(|day| *day <= today))
                .or_else(|| in_year(today.year() - 1)),
        }
    }
}

/// `14:30`, `14:30:05`, `2pm`, `2:30 p.m.`, `noon`. A bare number is too easily something else.
fn clock(words: &[&str]) -> Option<Time> {
    let text = match words {
        ["noon" | "midday"] => "12:00".into(),
        ["midnight"] => "0:00".into(),
        [text] => text.to_string(),
        [figures, half] if half.starts_with(['a', 'p']) => format!("{figures}{half}"),
        _ => return None,
    };
    let text = text.trim_end_matches('.').replace(".m", "m");
    let formats = [
        "%H:%M",
        "%H:%M:%S",
        "%I%P",
        "%I:%M%P",
        "%I.%M%P",
        "%I:%M:%S%P",
    ];
    formats
        .iter()
        .find_map(|format| Time::strptime(format, &text).ok())
}

fn number(word: &str) -> Option<u32> {
    let spelt = || {
        (1..)
            .zip(NUMBERS)
            .find_map(|(value, name)| (name == word).then_some(value))
    };
    let round = || {
        ROUND_NUMBERS
            .iter()
            .find_map(|(name, value)| (*name == word).then_some(*value))
    };
    word.parse()
        .ok()
        .or_else(spelt)
        .or_else(round)
        .or(["a", "an"].contains(&word).then_some(1))
}

/// "half an hour ago" as "0.5 hour".
fn in_figures(words: &[&str]) -> Option<String> {
    Some(match words.strip_suffix(&["ago"]).unwrap_or(words) {
        ["half", "a" | "an", unit] | ["a", "half", unit] => format!("0.5 {unit}"),
        [count, unit, "and", "a", "half"] | [count, "and", "a", "half", unit] => {
            format!("{}.5 {unit}", number(count)?)
        }
        ["a", "couple", "of", unit] | ["a", "couple", unit] => format!("2 {unit}"),
        [count, unit, "and", more, smaller] => {
            format!("{} {unit} {} {smaller}", number(count)?, number(more)?)
        }
        ["last", unit] => format!("1 {unit}"),
        [count, unit] => format!("{} {unit}", number(count)?),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use jiff::tz::TimeZone;

    use super::*;

    /// In New York, where the clocks went forward on 8 March 2026 and back on 1 November.
    fn read(now: &str, typed: &str) -> Result<Timestamp> {
        let mut context = Context::within(&std::env::temp_dir());
        let now: Timestamp = now.parse().unwrap();
        context.clock = Arc::new(move || now);
        context.time_zone = std::sync::Arc::new(std::sync::LazyLock::new(|| {
            TimeZone::posix("EST5EDT,M3.2.0,M11.1.0").unwrap()
        }));
        parse_time(typed, &context)
    }

    fn assert_readings(now: &str, cases: &[(&str, &str)]) {
        for (typed, expected) in cases {
            let expected = format!("2026-{expected}").parse::<Timestamp>().unwrap();
            assert_eq!(read(now, typed).ok(), Some(expected), "{typed}");
        }
    }

    /// A Wednesday.
    const NOW: &str = "2026-12-23T13:00-05";

    #[test]
    fn days_clock_times_and_spans_are_read_as_people_type_them() {
        assert_readings(
            NOW,
            &[
                ("today", "12-23T00:00-05"),
                ("yesterday", "12-22T00:00-05"),
                ("  Yesterday,   at 14:30 ", "12-22T14:30-05"),
                ("9am yesterday", "12-22T09:00-05"),
                ("2pm", "12-22T14:00-05"),
                ("2:30 PM", "12-22T14:30-05"),
                ("11 a.m.", "12-23T11:00-05"),
                ("12am", "12-23T00:00-05"),
                ("12:15pm", "12-23T12:15-05"),
                ("noon", "12-23T12:00-05"),
                ("midnight", "12-23T00:00-05"),
                ("an hour ago", "12-23T12:00-05"),
                ("Half an hour ago", "12-23T12:30-05"),
                ("an hour and a half ago", "12-23T11:30-05"),
                ("ten minutes ago", "12-23T12:50-05"),
                ("2  days ago", "12-21T13:00-05"),
                ("2 days ago at 3pm", "12-21T15:00-05"),
                ("last week", "12-16T13:00-05"),
                ("19 Dec 09:58", "12-19T09:58-05"),
                ("December 1st, 2026", "12-01T00:00-05"),
                ("twenty minutes ago", "12-23T12:40-05"),
                ("a couple of hours ago", "12-23T11:00-05"),
                ("1 hour and 30 minutes ago", "12-23T11:30-05"),
                ("monday", "12-21T00:00-05"),
                ("last friday 9am", "12-18T09:00-05"),
                ("Thu 9:05", "12-17T09:05-05"),
                ("wednesday", "12-23T00:00-05"),
                ("wednesday 2pm", "12-16T14:00-05"),
                ("last wednesday", "12-16T00:00-05"),
                ("2026-12-01 2:30 pm", "12-01T14:30-05"),
            ],
        );
    }

    #[test]
    fn what_is_no_time_is_refused_with_examples() {
        for typed in [
            "",
            "at",
            "2",
            "13pm",
            "0am",
            "tomorrow",
            "yesterday 25:00",
            "yesterday 2",
            "mo",
            "a banana ago",
            "today yesterday",
            "9999999999 days ago 2pm",
        ] {
            let error = read(NOW, typed).expect_err(typed);
            assert!(error.code == Code::Usage && error.message.contains("yesterday 14:30"));
        }
    }

    #[test]
    fn days_follow_the_calendar_and_hours_the_stopwatch_when_the_clocks_change() {
        assert_readings(
            "2026-03-08T12:00-04",
            &[
                ("today", "03-08T00:00-05"),
                ("yesterday noon", "03-07T12:00-05"),
                ("a day ago", "03-07T12:00-05"),
                ("24 hours ago", "03-07T11:00-05"),
                ("2:30am", "03-08T03:30-04"),
            ],
        );
        assert_readings(
            "2026-11-01T01:10-05",
            &[
                ("1:05", "11-01T01:05-05"),
                ("1:30am", "11-01T01:30-04"),
                ("an hour ago", "11-01T01:10-04"),
                ("last friday 9am", "10-30T09:00-04"),
            ],
        );
    }
}
