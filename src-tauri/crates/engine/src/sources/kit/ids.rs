//! The spellings of the values that go into snapshot ids.
//!
//! Released vaults store those ids, so no spelling here may ever change: every pinned or copied snapshot would be
//! listed twice. `tests/cli/released-ids.test.js` pins the ids.

use jiff::Timestamp;
use jiff::tz::TimeZone;

/// `Some(…)` or `None`.
pub(crate) fn optional(spelled: Option<String>) -> String {
    spelled.map_or_else(|| "None".into(), |spelled| format!("Some({spelled})"))
}

/// RFC 3339 in UTC, with as few digits after the seconds as are needed.
pub(crate) fn time(time: Timestamp) -> String {
    let utc = TimeZone::UTC.to_datetime(time);
    let year = if utc.year() < 0 {
        format!("-{:06}", -utc.year())
    } else {
        format!("{:04}", utc.year())
    };
    let date = format!("{year}-{:02}-{:02}", utc.month(), utc.day());
    let clock = format!("{:02}:{:02}:{:02}", utc.hour(), utc.minute(), utc.second());
    let fraction = format!(".{:09}", utc.subsec_nanosecond());
    format!(
        "{date}T{clock}{}Z",
        fraction.trim_end_matches('0').trim_end_matches('.')
    )
}

/// The shortest decimal that reads back as the same number. It always has a fraction or an exponent.
pub(crate) fn float(number: f64) -> String {
    if number != 0.0 && !(1e-4..1e16).contains(&number.abs()) {
        format!("{number:e}")
    } else if number.fract() == 0.0 {
        format!("{number}.0")
    } else {
        number.to_string()
    }
}

/// The text in double quotes, with backslashes before quotes, backslashes and unprintable characters.
pub(crate) fn quoted(text: &str) -> String {
    let mut spelled = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => spelled.extend(['\\', character]),
            ' '..='~' => spelled.push(character),
            _ => spelled.extend(character.escape_debug()),
        }
    }
    spelled + "\""
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_spelled_as_released_vaults_have_them() {
        for text in [
            "2026-01-02T03:04:00Z",
            "2026-01-02T03:04:05.12Z",
            "1969-12-31T23:59:59.000000001Z",
        ] {
            assert_eq!(time(text.parse().unwrap()), text);
        }
        let floats = [0.0, 1798189062140.0, 1798189062149.1235, 1e16, 0.00001];
        assert_eq!(
            floats.map(float),
            [
                "0.0",
                "1798189062140.0",
                "1798189062149.1235",
                "1e16",
                "1e-5"
            ]
        );
        assert_eq!(
            optional(Some(quoted("0a@v1 é'\"\\\n\u{1}"))),
            r#"Some("0a@v1 é'\"\\\n\u{1}")"#
        );
        assert_eq!(optional(None), "None");
    }
}
