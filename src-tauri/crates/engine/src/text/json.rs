//! Parses JSON as JavaScript programs write it.

use std::sync::LazyLock;

use regex_lite::{Captures, Regex};
use serde::de::DeserializeOwned;

use super::decode::decode_lossy;

/// Matches an escaped backslash, a whole surrogate pair, or (in the capture group) half of a pair.
static ESCAPES: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r"(?i)\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})").ok()
});

/// Parses JSON whose strings may have been cut in the middle of a character.
///
/// `JSON.stringify` writes half an emoji as a lone surrogate, which Rust's strings cannot hold. Each becomes U+FFFD, as
/// does a byte that is not UTF-8. With a BOM, the text may be UTF-16.
pub(crate) fn parse<T: DeserializeOwned>(bytes: &[u8]) -> serde_json::Result<T> {
    let text = decode_lossy(bytes);
    serde_json::from_str(&text).or_else(|error| {
        let escapes = ESCAPES.as_ref().ok_or(error)?;
        let repair = |found: &Captures<'_>| {
            if found.get(1).is_some() {
                "\u{fffd}".into()
            } else {
                found[0].to_owned()
            }
        };
        serde_json::from_str(&escapes.replace_all(&text, repair))
    })
}

#[test]
fn half_a_character_costs_only_itself() {
    let cases: [(&[u8], &str); 6] = [
        (br#""cut \ud83d""#, "cut \u{fffd}"),
        (br#""\uDE00 cut""#, "\u{fffd} cut"),
        (br#""\ud83d\ude00 and \ud83d""#, "😀 and \u{fffd}"),
        (br#""\ud83d\ud83d\ude00""#, "\u{fffd}😀"),
        (br#""C:\\ud83d \ud83d""#, "C:\\ud83d \u{fffd}"),
        (b"\xef\xbb\xbf\"cut \xf0\x9f\"", "cut \u{fffd}"),
    ];
    for (json, expected) in cases {
        assert_eq!(parse::<String>(json).unwrap(), expected);
    }
    assert!(parse::<String>(br#""never ends \ud83d"#).is_err());
}
