use proptest::prelude::*;

use super::*;

fn compare(old: &[u8], new: &[u8]) -> TextDiff {
    TextDiff::new(&Text::decode(old).unwrap(), &Text::decode(new).unwrap())
}

fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(to_bytes).collect()
}

#[test]
fn twenty_six_inserted_lines_are_plus_26_and_minus_0() {
    let lines = |range: std::ops::Range<u32>, word: &str| range.map(|n| format!("{word} {n}\n")).collect::<String>();
    let new = lines(0..10, "line") + &lines(0..26, "new") + &lines(10..1000, "line");
    let diff = compare(lines(0..1000, "line").as_bytes(), new.as_bytes());
    assert_eq!((diff.status, diff.added, diff.removed), (Status::Modified, 26, 0));
}

#[test]
fn different_latin1_files_are_different() {
    let diff = compare(b"caf\xe9\n", b"caf\xe8\n");
    assert_eq!((diff.status, diff.added, diff.removed), (Status::Modified, 1, 1));
}

#[test]
fn every_common_encoding_reads_as_text() {
    let cases = [
        ("café au lait\r\n".as_bytes().to_vec(), "UTF-8"),
        ("\u{feff}café au lait\n".as_bytes().to_vec(), "UTF-8 with BOM"),
        (b"caf\xe9 au lait\r".to_vec(), "Latin-1"),
        (utf16("\u{feff}café au lait\r\n", u16::to_le_bytes), "UTF-16 LE with BOM"),
        (utf16("\u{feff}café au lait\n", u16::to_be_bytes), "UTF-16 BE with BOM"),
        (utf16("café au lait\n", u16::to_le_bytes), "UTF-16 LE"),
        (utf16("café au lait\n", u16::to_be_bytes), "UTF-16 BE"),
    ];
    for (bytes, encoding) in cases {
        let text = Text::decode(&bytes).unwrap();
        assert_eq!((text.text.as_str(), text.encoding), ("café au lait\n", encoding));
    }
}

#[test]
fn other_bytes_are_not_text() {
    for bytes in [&b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"[..], b"\0\0\0\0", b"\xff\xfe\0\0a\0\0\0", b"\x01\x02\x03\xfe\x04"] {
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
        (Status::LineEndingsOnly, "Only the line endings differ: CRLF → LF.".into())
    );
    assert_eq!(said(b"a\r\nb\n", b"a\nb\r\n").0, Status::LineEndingsOnly);
    assert_eq!(said(b"a\r\nb\r\n", b"a\nc\n"), (Status::Modified, "The line endings differ: CRLF → LF.".into()));
    assert_eq!(
        said(b"\xe9\n", "é\n".as_bytes()),
        (Status::Modified, "Only the encoding differs: Latin-1 → UTF-8.".into())
    );
    assert_eq!(said(b"a\n", b"a"), (Status::Modified, "The new side has no newline at its end.".into()));
}

#[test]
fn marks_fall_on_the_changed_word_in_utf16_offsets() {
    let [old, new] = ["😀\nport: 3000,\n", "😀\nport: 80,\n"].map(|text| Text::decode(text.as_bytes()).unwrap());
    assert_eq!(
        hunks(&TextDiff::new(&old, &new), &old, &new),
        [Hunk { lines: [3, 15, 3, 13], words: vec![[9, 13, 9, 11]] }]
    );
}

#[test]
fn a_changed_line_is_paired_with_its_like_and_a_new_one_is_marked_whole() {
    let words = |new: &str| {
        let [old, new] = ["call(one);\n", new].map(|text| Text::decode(text.as_bytes()).unwrap());
        hunks(&TextDiff::new(&old, &new), &old, &new).remove(0).words
    };
    assert_eq!(words("call(two);\nlog();\n"), [[5, 8, 5, 8], [11, 11, 11, 18]]);
    assert_eq!(words("log();\ncall(two);\n"), [[0, 0, 0, 7], [5, 8, 12, 15]]);
}

#[test]
fn a_very_long_line_is_marked_where_it_changed() {
    let [old, new] =
        ["é", "è"].map(|letter| Text::decode(format!("{0}{letter}{0}", "a ".repeat(50_000)).as_bytes()).unwrap());
    assert_eq!(hunks(&TextDiff::new(&old, &new), &old, &new)[0].words, [[100_000, 100_001, 100_000, 100_001]]);
}

proptest! {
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
