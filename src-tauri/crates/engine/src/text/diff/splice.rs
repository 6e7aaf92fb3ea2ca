//! Moving whole lines from one version of a text into another, leaving every other byte as it is.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;

use encoding_rs::WINDOWS_1252;

use super::Text;

#[derive(Clone, Copy, PartialEq)]
enum Codec {
    Utf8,
    Latin1,
    Utf16 { is_big_endian: bool },
}

impl Codec {
    /// `None` if the text has a letter that this cannot hold.
    fn encode(self, text: &str) -> Option<Vec<u8>> {
        match self {
            Self::Utf8 => Some(text.into()),
            Self::Latin1 => {
                Some(WINDOWS_1252.encode(text)).filter(|(.., is_lossy)| !is_lossy).map(|(bytes, ..)| bytes.into())
            }
            Self::Utf16 { is_big_endian } => Some(
                text.encode_utf16().flat_map(if is_big_endian { u16::to_be_bytes } else { u16::to_le_bytes }).collect(),
            ),
        }
    }
}

/// A text, and the bytes of each of its lines.
pub(crate) struct Lines<'a> {
    pub text: Text,
    codec: Codec,
    bom: &'a [u8],
    raw: Vec<&'a [u8]>,
    /// Where each line starts in `text`, and where the last ends.
    starts: Vec<usize>,
}

impl<'a> Lines<'a> {
    /// `None` for bytes that are not text.
    pub fn new(bytes: &'a [u8]) -> Option<Self> {
        let text = Text::decode(bytes)?;
        let codec = match text.encoding {
            "Latin-1" => Codec::Latin1,
            name if name.starts_with("UTF-16") => Codec::Utf16 { is_big_endian: name.contains("BE") },
            _ => Codec::Utf8,
        };
        let bom = if text.encoding.ends_with("BOM") { codec.encode("\u{feff}")?.len() } else { 0 };
        let ((bom, body), [cr, lf]) = (bytes.split_at(bom), [codec.encode("\r")?, codec.encode("\n")?]);
        let (mut raw, mut start) = (Vec::new(), 0);
        for (place, unit) in body.chunks(lf.len()).enumerate() {
            let end = (place + 1) * lf.len();
            if end >= body.len() || unit == lf || (unit == cr && !body[end..].starts_with(&lf)) {
                raw.push(body.get(std::mem::replace(&mut start, end)..end)?);
            }
        }
        let ends = text.text.split_inclusive('\n').scan(0, |end, line| Some(std::mem::replace(end, *end + line.len())));
        let starts = ends.chain([text.text.len()]).collect();
        Some(Self { text, codec, bom, raw, starts })
    }

    pub fn excerpt(&self, lines: Range<usize>) -> &str {
        &self.text.text[self.starts[lines.start]..self.starts[lines.end]]
    }

    /// The lines between two offsets in UTF-16 units; `None` unless both are where a line starts or the text ends.
    pub fn between(&self, start: usize, end: usize) -> Option<Range<usize>> {
        let lengths = (0..self.raw.len()).map(|line| self.excerpt(line..line + 1).encode_utf16().count());
        let offsets = Vec::from_iter([0].into_iter().chain(lengths.scan(0, |offset, length| {
            *offset += length;
            Some(*offset)
        })));
        Some(offsets.binary_search(&start).ok()?..offsets.binary_search(&end).ok()?)
            .filter(|lines| lines.start <= lines.end)
    }

    /// This text with some runs of its lines, in order, each replaced by a run of `source`'s. `None` if its encoding
    /// cannot hold them.
    pub fn spliced(&self, source: &Lines<'_>, runs: &[(Range<usize>, Range<usize>)]) -> Option<Vec<u8>> {
        let starts = [0].into_iter().chain(runs.iter().map(|(replaced, _)| replaced.end));
        let ends = runs.iter().map(|(replaced, _)| replaced.start).chain([self.raw.len()]);
        let kept: Vec<&[&[u8]]> = starts.zip(ends).map(|(start, end)| &self.raw[start..end]).collect();
        let kept_lines = || kept.iter().copied().flatten().copied();
        // An emptied file has no encoding of its own.
        if self.raw.is_empty() && self.bom.is_empty() {
            return Some(
                [source.bom]
                    .into_iter()
                    .chain(runs.iter().flat_map(|(_, lines)| &source.raw[lines.clone()]).copied())
                    .flatten()
                    .copied()
                    .collect(),
            );
        }

        // The lines go in as they were, unless the file as a whole has been converted since.
        let has_ending = |line: &[u8]| line.iter().any(|byte| matches!(byte, b'\n' | b'\r'));
        let endings = self
            .text
            .endings
            .zip(source.text.endings)
            .filter(|(own, theirs)| own != theirs && ![own, theirs].contains(&&"mixed"));
        let new_ending = endings.filter(|_| kept_lines().any(has_ending)).map(|(own, _)| own);
        let is_eight_bit = |lines: &Lines<'_>| matches!(lines.codec, Codec::Utf8 | Codec::Latin1);
        let shares_bytes = || {
            let theirs: HashSet<&[u8]> = source.raw.iter().copied().filter(|line| !line.is_ascii()).collect();
            (self.bom.is_empty() && kept_lines().all(<[u8]>::is_ascii))
                || kept_lines().any(|line| theirs.contains(line))
        };
        let codec =
            if is_eight_bit(self) && is_eight_bit(source) && shares_bytes() { source.codec } else { self.codec };

        let mut bytes = self.bom.to_vec();
        for (place, kept) in kept.iter().enumerate() {
            bytes.extend(kept.iter().copied().flatten());
            for line in runs.get(place).into_iter().flat_map(|(_, lines)| lines.clone()) {
                let ending = match new_ending.or_else(|| source.ending_of(line)) {
                    Some("CRLF") => "\r\n",
                    Some("CR") => "\r",
                    _ => "\n",
                };
                bytes.extend_from_slice(&match codec == source.codec && new_ending.is_none() {
                    true => Cow::Borrowed(source.raw[line]),
                    false => Cow::Owned(codec.encode(&source.excerpt(line..line + 1).replace('\n', ending))?),
                });
            }
        }
        Some(bytes)
    }

    fn ending_of(&self, line: usize) -> Option<&'static str> {
        let has = |ending| self.codec.encode(ending).is_some_and(|ending| self.raw[line].ends_with(&ending));
        [("\r\n", "CRLF"), ("\r", "CR")].into_iter().find(|(ending, _)| has(ending)).map(|(_, name)| name)
    }
}
