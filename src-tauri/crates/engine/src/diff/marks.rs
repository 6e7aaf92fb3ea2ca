//! From changed lines to changed words, in the UTF-16 offsets that the window counts in.

use std::time::{Duration, Instant};

use similar::DiffTag;

use super::{Text, TextDiff, lines};

/// The start and end of what went from the old text, then of what came in the new.
pub(crate) type Edit = [usize; 4];

/// For all the words of one file. Lines that are not reached in time are marked whole.
const TIME_LIMIT: Duration = Duration::from_millis(300);
const LONGEST_BLOCK: usize = 20_000;

pub(crate) fn edits(diff: &TextDiff, old: &Text, new: &Text) -> Vec<Edit> {
    let deadline = Instant::now() + TIME_LIMIT;
    let (old, new) = (lines::split(old.text.as_bytes()), lines::split(new.text.as_bytes()));
    let mut script = Script::default();
    for op in &diff.ops {
        let (old, new) = (&old[op.old_range()], &new[op.new_range()]);
        if op.tag() == DiffTag::Equal {
            script.keep(old);
        } else if old.len() == new.len() {
            old.iter().zip(new).for_each(|(old, new)| script.replace_words(old, new, deadline));
        } else {
            script.replace_words(&old.concat(), &new.concat(), deadline);
        }
    }
    script.edits
}

#[derive(Default)]
struct Script {
    old_at: usize,
    new_at: usize,
    edits: Vec<Edit>,
}

impl Script {
    fn keep(&mut self, pieces: &[&[u8]]) {
        let length = utf16_length(pieces);
        self.old_at += length;
        self.new_at += length;
    }

    fn replace(&mut self, old: &[&[u8]], new: &[&[u8]]) {
        let (old_end, new_end) = (self.old_at + utf16_length(old), self.new_at + utf16_length(new));
        match self.edits.last_mut() {
            Some([_, old_to, _, new_to]) if *old_to == self.old_at => (*old_to, *new_to) = (old_end, new_end),
            _ => self.edits.push([self.old_at, old_end, self.new_at, new_end]),
        }
        (self.old_at, self.new_at) = (old_end, new_end);
    }

    fn replace_words(&mut self, old: &[u8], new: &[u8], deadline: Instant) {
        if old.is_empty() || new.is_empty() || old.len().max(new.len()) > LONGEST_BLOCK || Instant::now() > deadline {
            return self.replace(&[old], &[new]);
        }
        let (old_words, new_words) = (words(old), words(new));
        let ops = lines::diff(&old_words, &new_words, deadline);
        let ink = |bytes: &[u8]| bytes.iter().filter(|byte| !byte.is_ascii_whitespace()).count();
        let kept = ops.iter().filter(|op| op.tag() == DiffTag::Equal).flat_map(|op| &old_words[op.old_range()]);
        // In lines that have little in common, marks around each shared bracket only get in the way.
        if kept.map(|word| ink(word)).sum::<usize>() * 3 < ink(old).min(ink(new)) {
            return self.replace(&[old], &[new]);
        }
        for op in ops {
            match op.tag() {
                DiffTag::Equal => self.keep(&old_words[op.old_range()]),
                _ => self.replace(&old_words[op.old_range()], &new_words[op.new_range()]),
            }
        }
    }
}

/// Runs of letters and digits, runs of blanks, and each other sign by itself. Never cuts inside a UTF-8 sequence.
fn words(bytes: &[u8]) -> Vec<&[u8]> {
    let is_letter = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii();
    let is_blank = |byte: &u8| matches!(byte, b' ' | b'\t');
    bytes.chunk_by(|a, b| (is_letter(a) && is_letter(b)) || (is_blank(a) && is_blank(b))).collect()
}

fn utf16_length(pieces: &[&[u8]]) -> usize {
    let units = |byte: &u8| match byte {
        0x80..=0xbf => 0,
        0xf0.. => 2,
        _ => 1,
    };
    pieces.iter().map(|piece| if piece.is_ascii() { piece.len() } else { piece.iter().map(units).sum() }).sum()
}
