//! Finds the changed words within changed lines. Offsets are in UTF-16 units, which is how the window counts.

use std::time::{Duration, Instant};

use serde::Serialize;
use similar::DiffTag;

use super::compare::TextDiff;
use super::lines;
use super::text::Text;

/// The start and end of a stretch of the old text, then of the new.
type Span = [usize; 4];

/// A run of changed lines. Offsets are in UTF-16 units from the start of each text.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Hunk {
    /// The start and end of the lines in the old text, then in the new.
    pub lines: Span,
    /// The same for each change within them.
    pub words: Vec<Span>,
}

/// The time allowed for all the words of one file. Lines that are not reached in time are marked whole.
const TIME_LIMIT: Duration = Duration::from_millis(300);
const MAX_BLOCK_BYTES: usize = 20_000;

pub(crate) fn hunks(diff: &TextDiff, old: &Text, new: &Text) -> Vec<Hunk> {
    let deadline = Instant::now() + TIME_LIMIT;
    let old = lines::split(old.text.as_bytes());
    let new = lines::split(new.text.as_bytes());
    let mut marker = WordMarker::default();
    let mut hunks = Vec::new();
    for op in &diff.ops {
        let old = &old[op.old_range()];
        let new = &new[op.new_range()];
        if op.tag() == DiffTag::Equal {
            marker.keep(old);
            continue;
        }
        let old_start = marker.old_at;
        let new_start = marker.new_at;
        marker.replace_lines(old, new, deadline);
        let lines = [old_start, marker.old_at, new_start, marker.new_at];
        hunks.push(Hunk {
            lines,
            words: std::mem::take(&mut marker.edits),
        });
    }
    hunks
}

/// Walks both texts from start to end, and collects the spans that changed.
#[derive(Default)]
struct WordMarker {
    old_at: usize,
    new_at: usize,
    edits: Vec<Span>,
}

impl WordMarker {
    fn keep(&mut self, pieces: &[&[u8]]) {
        let length = utf16_length(pieces);
        self.old_at += length;
        self.new_at += length;
    }

    fn replace(&mut self, old: &[&[u8]], new: &[&[u8]]) {
        let old_end = self.old_at + utf16_length(old);
        let new_end = self.new_at + utf16_length(new);
        if (old_end, new_end) == (self.old_at, self.new_at) {
            return;
        }
        match self.edits.last_mut() {
            Some([_, old_to, _, new_to]) if *old_to == self.old_at => {
                (*old_to, *new_to) = (old_end, new_end)
            }
            _ => self
                .edits
                .push([self.old_at, old_end, self.new_at, new_end]),
        }
        self.old_at = old_end;
        self.new_at = new_end;
    }

    /// Pairs the lines off from the top or from the bottom, whichever has more in common, and marks the rest whole.
    /// If neither has much, as when text was wrapped anew, the words are compared across lines.
    fn replace_lines(&mut self, old: &[&[u8]], new: &[&[u8]], deadline: Instant) {
        let pairs = old.len().min(new.len());
        let old_unpaired = old.len() - pairs;
        let new_unpaired = new.len() - pairs;
        let similarity = |old: &[&[u8]], new: &[&[u8]]| -> usize {
            old.iter()
                .zip(new)
                .map(|(old, new)| equal_ends(old, new))
                .map(|(start, end)| start + end)
                .sum()
        };
        let from_top = similarity(old, new);
        let from_bottom = similarity(&old[old_unpaired..], &new[new_unpaired..]);
        let shorter: usize = if old_unpaired == 0 { old } else { new }
            .iter()
            .map(|line| line.len())
            .sum();
        if old.len() != new.len() && from_top.max(from_bottom) * 2 < shorter {
            return self.replace_words(&old.concat(), &new.concat(), deadline);
        }
        let (old_first, new_first) = if from_bottom > from_top {
            (old_unpaired, new_unpaired)
        } else {
            (0, 0)
        };
        self.replace(&old[..old_first], &new[..new_first]);
        old[old_first..]
            .iter()
            .zip(&new[new_first..])
            .for_each(|(old, new)| self.replace_words(old, new, deadline));
        self.replace(&old[old_first + pairs..], &new[new_first + pairs..]);
    }

    /// Marks everything but the common prefix and suffix. This is for a block that is too long to compare by word.
    fn replace_middle(&mut self, old: &[u8], new: &[u8]) {
        let (start, end) = equal_ends(old, new);
        self.keep(&[&old[..start]]);
        self.replace(
            &[&old[start..old.len() - end]],
            &[&new[start..new.len() - end]],
        );
        self.keep(&[&old[old.len() - end..]]);
    }

    fn replace_words(&mut self, old: &[u8], new: &[u8], deadline: Instant) {
        if old.len().max(new.len()) > MAX_BLOCK_BYTES {
            return self.replace_middle(old, new);
        } else if old.is_empty() || new.is_empty() || Instant::now() > deadline {
            return self.replace(&[old], &[new]);
        }
        let old_words = words(old);
        let new_words = words(new);
        let ops = lines::diff(&old_words, &new_words, deadline);
        let visible_length = |bytes: &[u8]| {
            bytes
                .iter()
                .filter(|byte| !byte.is_ascii_whitespace())
                .count()
        };
        let kept = ops
            .iter()
            .filter(|op| op.tag() == DiffTag::Equal)
            .flat_map(|op| &old_words[op.old_range()]);
        // In lines that have little in common, marks around each shared bracket only get in the way.
        if kept.map(|word| visible_length(word)).sum::<usize>() * 3
            < visible_length(old).min(visible_length(new))
        {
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

/// Returns the lengths of the common prefix and of the common suffix, which do not overlap.
fn equal_ends(old: &[u8], new: &[u8]) -> (usize, usize) {
    let equal = |(old, new): &(&u8, &u8)| old == new;
    // Backing off to an ASCII byte keeps the cut out of any UTF-8 sequence.
    let start = old.iter().zip(new).take_while(equal).count();
    let start = old[..start]
        .iter()
        .rposition(u8::is_ascii)
        .map_or(0, |last| last + 1);
    let end = old[start..]
        .iter()
        .rev()
        .zip(new[start..].iter().rev())
        .take_while(equal)
        .count();
    (
        start,
        old[old.len() - end..]
            .iter()
            .position(u8::is_ascii)
            .map_or(0, |first| end - first),
    )
}

/// Splits text into runs of letters and digits, runs of blanks, and single symbols. It never cuts inside a UTF-8
/// sequence.
fn words(bytes: &[u8]) -> Vec<&[u8]> {
    let is_letter = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii();
    let is_blank = |byte: &u8| matches!(byte, b' ' | b'\t');
    bytes
        .chunk_by(|a, b| (is_letter(a) && is_letter(b)) || (is_blank(a) && is_blank(b)))
        .collect()
}

fn utf16_length(pieces: &[&[u8]]) -> usize {
    let units = |byte: &u8| match byte {
        0x80..=0xbf => 0,
        0xf0.. => 2,
        _ => 1,
    };
    pieces
        .iter()
        .map(|piece| {
            if piece.is_ascii() {
                piece.len()
            } else {
                piece.iter().map(units).sum()
            }
        })
        .sum()
}
