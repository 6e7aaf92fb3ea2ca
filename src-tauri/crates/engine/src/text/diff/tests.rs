//! Tests of decoding, comparing, marking and splicing.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::text::{DecodeError, decode};

fn compare(old: &[u8], new: &[u8]) -> TextDiff {
    TextDiff::new(&Text::decode(old).unwrap(), &Text::decode(new).unwrap())
}

fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(to_bytes).collect()
}

#[test]
fn twenty_six_inserted_lines_are_plus_26_and_minus_0() {
    let lines = |range: std::ops::Range<u32>, word: &str| {
        range.map(|n| format!("{word} {n}\n")).collect::<String>()
    };
    let new = lines(0..10, "line") + &lines(0..26, "new") + &lines(10..1000, "line");
    let diff = compare(lines(0..1000, "line").as_bytes(), new.as_bytes());
    assert_eq!(
        (diff.status, diff.added, diff.removed),
        (Status::Modified, 26, 0)
    );
}

#[test]
fn different_latin1_files_are_different() {
    let diff = compare(b"caf\xe9\n", b"caf\xe8\n");
    assert_eq!(
        (diff.status, diff.added, diff.removed),
        (Status::Modified, 1, 1)
    );
}

#[test]
fn every_common_encoding_reads_as_text() {
    let cases = [
        ("café au lait\r\n".as_bytes().to_vec(), "UTF-8"),
        (
            "\u{feff}café au lait\n".as_bytes().to_vec(),
            "UTF-8 with BOM",
        ),
        (b"caf\xe9 au lait\r".to_vec(), "Latin-1"),
        (
            utf16("\u{feff}café au lait\r\n", u16::to_le_bytes),
            "UTF-16 LE with BOM",
        ),
        (
            utf16("\u{feff}café au lait\n", u16::to_be_bytes),
            "UTF-16 BE with BOM",
        ),
    ];
    for (bytes, encoding) in cases {
        let text = Text::decode(&bytes).unwrap();
        assert_eq!(
            (text.text.as_str(), text.encoding.to_string().as_str()),
            ("café au lait\n", encoding)
        );
    }
}

#[test]
fn other_legacy_encodings_read_as_text() {
    let cases = [
        (encoding_rs::SHIFT_JIS, "これは日本語のテキストです。\n"),
        (encoding_rs::WINDOWS_1251, "Это текст на русском языке.\n"),
    ];
    for (charset, expected) in cases {
        assert_eq!(
            Text::decode(&charset.encode(expected).0).unwrap().text,
            expected
        );
    }
}

#[test]
fn utf16_without_a_bom_is_refused_with_its_cause() {
    for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        assert_eq!(
            decode(&utf16("café au lait\n", to_bytes)),
            Err(DecodeError::NulBytes)
        );
    }
    assert_eq!(decode(b"\xff\xfea\0b"), Err(DecodeError::NotUnicode));
}

#[test]
fn a_picture_is_told_from_text_that_starts_like_one() {
    assert_eq!(picture_type(b"BM\x3a\0\0\0\0\0\0\0"), Some("image/bmp"));
    assert_eq!(picture_type(b"GIF89a\x01\0\x01\0"), Some("image/gif"));
    assert_eq!(
        picture_type(b"\0\0\x01\0\x01\0"),
        Some("image/vnd.microsoft.icon")
    );
    assert_eq!(
        [picture_type(b"BMW,1916\n"), picture_type(b"GIFT LIST\n")],
        [None, None]
    );
}

/// Replaces the first line of `now` with the first line of `old`.
fn splice_first_line(old: &[u8], now: &[u8]) -> Option<Vec<u8>> {
    Lines::new(now)
        .unwrap()
        .spliced(&Lines::new(old).unwrap(), &[(0..1, 0..1)])
}

#[test]
fn a_line_is_not_reencoded_on_a_guess_that_nothing_confirms() {
    let now = "new\nnaïve\n".as_bytes();
    assert_eq!(splice_first_line(b"caf\xe9\nplain\n", now), None);
    assert_eq!(
        splice_first_line(b"plain\ncaf\xe9\n", now).unwrap(),
        "plain\nnaïve\n".as_bytes()
    );
    assert_eq!(
        splice_first_line(b"caf\xe9\nna\xefve\n", now).unwrap(),
        "café\nnaïve\n".as_bytes()
    );
}

#[test]
fn other_bytes_are_not_text() {
    for bytes in [
        &b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"[..],
        b"\0\0\0\0",
        b"\xff\xfe\0\0a\0\0\0",
        b"\x01\x02\x03\xfe\x04",
    ] {
        assert!(Text::decode(bytes).is_none(), "{bytes:?}");
    }
}

#[test]
fn what_lines_cannot_show_is_said() {
    let said = |old: &[u8], new: &[u8]| {
        let diff = compare(old, new);
        (diff.status, diff.notes.join(" "))
    };
    assert_eq!(
        said(b"a\r\nb\r\n", b"a\nb\n"),
        (
            Status::LineEndingsOnly,
            "Only the line endings differ: CRLF → LF.".into()
        )
    );
    assert_eq!(said(b"a\r\nb\n", b"a\nb\r\n").0, Status::LineEndingsOnly);
    assert_eq!(
        said(b"a\r\nb\r\n", b"a\nc\n"),
        (
            Status::Modified,
            "The line endings differ: CRLF → LF.".into()
        )
    );
    assert_eq!(
        said(b"\xe9\n", "é\n".as_bytes()),
        (
            Status::Modified,
            "Only the encoding differs: Latin-1 → UTF-8.".into()
        )
    );
    assert_eq!(
        said(b"a\n", b"a"),
        (
            Status::Modified,
            "The new side has no newline at its end.".into()
        )
    );
}

#[test]
fn marks_fall_on_the_changed_word_in_utf16_offsets() {
    let [old, new] =
        ["😀\nport: 3000,\n", "😀\nport: 80,\n"].map(|text| Text::decode(text.as_bytes()).unwrap());
    assert_eq!(
        hunks(&TextDiff::new(&old, &new), &old, &new),
        [Hunk {
            lines: [3, 15, 3, 13],
            words: vec![[9, 13, 9, 11]]
        }]
    );
}

#[test]
fn a_changed_line_is_paired_with_its_like_and_a_new_one_is_marked_whole() {
    let words = |new: &str| {
        let [old, new] = ["call(one);\n", new].map(|text| Text::decode(text.as_bytes()).unwrap());
        hunks(&TextDiff::new(&old, &new), &old, &new)
            .remove(0)
            .words
    };
    assert_eq!(
        words("call(two);\nlog();\n"),
        [[5, 8, 5, 8], [11, 11, 11, 18]]
    );
    assert_eq!(
        words("log();\ncall(two);\n"),
        [[0, 0, 0, 7], [5, 8, 12, 15]]
    );
}

#[test]
fn a_very_long_line_is_marked_where_it_changed() {
    let [old, new] = ["é", "è"].map(|letter| {
        Text::decode(format!("{0}{letter}{0}", "a ".repeat(50_000)).as_bytes()).unwrap()
    });
    assert_eq!(
        hunks(&TextDiff::new(&old, &new), &old, &new)[0].words,
        [[100_000, 100_001, 100_000, 100_001]]
    );
}

/// Lines of raw bytes, on which the detector makes all kinds of guesses. The first is never UTF-8, and starts no BOM.
fn legacy_lines() -> impl Strategy<Value = Vec<Vec<u8>>> {
    let byte = prop_oneof![3 => b'a'..=b'e', 1 => Just(b' '), 2 => 0xc0..=0xfc_u8];
    let line = prop::collection::vec(byte, 0..12).prop_map(|line| [&line[..], b"\n"].concat());
    prop::collection::vec(line, 1..8).prop_map(|mut lines| {
        lines[0].splice(..0, *b"caf\xe9 ");
        lines
    })
}

/// The bytes of a file in one of the Unicode encodings.
fn saved(lines: &[String], encoding: usize, ending: &str) -> Vec<u8> {
    let text: String = lines.iter().map(|line| format!("{line}{ending}")).collect();
    match encoding {
        0 => text.into_bytes(),
        1 => format!("\u{feff}{text}").into_bytes(),
        2 => utf16(&format!("\u{feff}{text}"), u16::to_le_bytes),
        _ => utf16(&format!("\u{feff}{text}"), u16::to_be_bytes),
    }
}

fn range_within(length: usize, ends: [prop::sample::Index; 2]) -> std::ops::Range<usize> {
    let [one, other] = ends.map(|end| end.index(length + 1));
    one.min(other)..one.max(other)
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn splicing_legacy_text_copies_bytes_whatever_the_detector_guesses(
        old in legacy_lines(),
        now in legacy_lines(),
        ends: [[prop::sample::Index; 2]; 2],
    ) {
        let [old_bytes, now_bytes] = [old.concat(), now.concat()];
        let versions = Lines::new(&old_bytes).zip(Lines::new(&now_bytes));
        prop_assume!(versions.is_some());
        let (source, target) = versions.unwrap();
        let replaced = range_within(now.len(), ends[0]);
        let inserted = range_within(old.len(), ends[1]);
        let mut expected = now.clone();
        expected.splice(replaced.clone(), old[inserted.clone()].iter().cloned());
        prop_assert_eq!(target.spliced(&source, &[(replaced, inserted)]), Some(expected.concat()));
    }

    #[test]
    fn spliced_lines_follow_the_encoding_and_endings_of_their_new_file(
        // In UTF-16, each of the last two characters has a byte that looks like a line ending.
        [old, mut now] in [(); 2].map(|()| prop::collection::vec("[ab é😀\u{10a}\u{d15}]{0,5}", 0..8)),
        encodings in [0..4_usize, 0..4_usize],
        endings in [(); 2].map(|()| prop::sample::select(&["\n", "\r\n", "\r"][..])),
        ends: [[prop::sample::Index; 2]; 2],
    ) {
        let replaced = range_within(now.len(), ends[0]);
        let inserted = range_within(old.len(), ends[1]);
        // One line always stays, to show how the file is saved.
        now.push("kept".into());
        let old_bytes = saved(&old, encodings[0], endings[0]);
        let now_bytes = saved(&now, encodings[1], endings[1]);
        now.splice(replaced.clone(), old[inserted.clone()].iter().cloned());
        let spliced = Lines::new(&now_bytes).unwrap().spliced(&Lines::new(&old_bytes).unwrap(), &[(replaced, inserted)]);
        prop_assert_eq!(spliced, Some(saved(&now, encodings[1], endings[1])));
    }

    #[test]
    fn edits_turn_the_old_text_into_the_new(old in "[ab é😀,\n]{0,60}", new in "[ab é😀,\n]{0,60}") {
        let [old, new] = [old, new].map(|text| Text::decode(text.as_bytes()).unwrap());
        let [mut result, wanted] = [&old, &new].map(|side| side.text.encode_utf16().collect::<Vec<_>>());
        for [old_from, old_to, new_from, new_to] in hunks(&TextDiff::new(&old, &new), &old, &new).into_iter().flat_map(|hunk| hunk.words).rev() {
            result.splice(old_from..old_to, wanted[new_from..new_to].iter().copied());
        }
        prop_assert_eq!(result, wanted);
    }
}
