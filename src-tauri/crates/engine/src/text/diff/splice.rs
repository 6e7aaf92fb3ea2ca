//! Moves whole lines from one version of a text into another, and leaves every other byte as it is.

use std::collections::HashSet;
use std::ops::Range;

use super::text::Text;

/// A text together with the original bytes of each of its lines.
pub(crate) struct Lines<'a> {
    pub text: Text,
    bom: &'a [u8],
    /// Each line's bytes, including its line ending.
    raw: Vec<&'a [u8]>,
    /// The offset in `text` of each line's start, and then of the text's end.
    starts: Vec<usize>,
}

/// How a line of the source gets into the target.
#[derive(Clone, Copy)]
enum Transfer {
    CopyBytes,
    Reencode,
    /// Re-encoding would rest on a guess that nothing confirms. Only an ASCII line is the same whatever the guess.
    ReencodeOnlyAscii,
}

impl<'a> Lines<'a> {
    /// Returns `None` for bytes that are not text.
    pub fn new(bytes: &'a [u8]) -> Option<Self> {
        let text = Text::decode(bytes)?;
        let (bom, body) = bytes.split_at(text.encoding.bom_length);
        let cr = text.encoding.encode("\r")?;
        let lf = text.encoding.encode("\n")?;
        let mut raw = Vec::new();
        let mut start = 0;
        for (index, unit) in body.chunks(lf.len()).enumerate() {
            let end = (index + 1) * lf.len();
            if end >= body.len() || *unit == *lf || (*unit == *cr && !body[end..].starts_with(&lf))
            {
                raw.push(body.get(start..end)?);
                start = end;
            }
        }
        let starts = offsets(text.text.split_inclusive('\n').map(str::len));
        Some(Self {
            text,
            bom,
            raw,
            starts,
        })
    }

    /// The decoded text of some lines.
    pub fn excerpt(&self, lines: Range<usize>) -> &str {
        &self.text.text[self.starts[lines.start]..self.starts[lines.end]]
    }

    fn decoded_lines(&self) -> impl Iterator<Item = &str> {
        self.text.text.split_inclusive('\n')
    }

    /// The lines between two offsets in UTF-16 units. Returns `None` unless each offset is at a line's start or at the
    /// text's end.
    pub fn between(&self, start: usize, end: usize) -> Option<Range<usize>> {
        let offsets = offsets(self.decoded_lines().map(|line| line.encode_utf16().count()));
        let first = offsets.binary_search(&start).ok()?;
        let last = offsets.binary_search(&end).ok()?;
        (first <= last).then_some(first..last)
    }

    /// Returns this file's bytes with some ranges of its lines replaced. Each of `runs`, which are in order, pairs a
    /// range of this file with the range of `source` that replaces it.
    ///
    /// The lines go in as they were, unless this whole file has been converted to another encoding or line ending
    /// since. Returns `None` if they cannot be converted faithfully.
    pub fn spliced(
        &self,
        source: &Lines<'_>,
        runs: &[(Range<usize>, Range<usize>)],
    ) -> Option<Vec<u8>> {
        // An emptied file has no encoding of its own, so it takes the source's.
        if self.raw.is_empty() && self.bom.is_empty() {
            let mut bytes = source.bom.to_vec();
            for (_, inserted) in runs {
                bytes.extend(source.raw[inserted.clone()].concat());
            }
            return Some(bytes);
        }

        let starts = [0]
            .into_iter()
            .chain(runs.iter().map(|(replaced, _)| replaced.end));
        let ends = runs
            .iter()
            .map(|(replaced, _)| replaced.start)
            .chain([self.raw.len()]);
        let kept_runs: Vec<&[&[u8]]> = starts
            .zip(ends)
            .map(|(start, end)| &self.raw[start..end])
            .collect();
        let kept = kept_runs.concat();
        let transfer = self.transfer_from(source, &kept);
        let new_ending = self.converted_ending(source, &kept);

        let mut bytes = self.bom.to_vec();
        for (index, kept_run) in kept_runs.iter().enumerate() {
            bytes.extend(kept_run.concat());
            let Some((_, inserted)) = runs.get(index) else {
                break;
            };
            for line in inserted.clone() {
                let text = source.excerpt(line..line + 1);
                let encoding = match transfer {
                    Transfer::CopyBytes if new_ending.is_none() => {
                        bytes.extend_from_slice(source.raw[line]);
                        continue;
                    }
                    // Decoding is reversible, so this changes nothing but the line's ending.
                    Transfer::CopyBytes => source.text.encoding,
                    Transfer::ReencodeOnlyAscii if !text.is_ascii() => return None,
                    Transfer::Reencode | Transfer::ReencodeOnlyAscii => self.text.encoding,
                };
                let ending = new_ending.unwrap_or_else(|| source.ending_of(line));
                bytes.extend_from_slice(&encoding.encode(&text.replace('\n', ending))?);
            }
        }
        Some(bytes)
    }

    /// Decides whether this file has been converted to another encoding since `source`. `kept` is the lines that stay.
    fn transfer_from(&self, source: &Lines<'_>, kept: &[&[u8]]) -> Transfer {
        let own = self.text.encoding;
        let theirs = source.text.encoding;
        if own.charset == theirs.charset {
            return Transfer::CopyBytes;
        }
        if own.charset.is_ascii_compatible() && theirs.charset.is_ascii_compatible() {
            let fits_any_encoding = self.bom.is_empty() && kept.iter().all(|line| line.is_ascii());
            let source_lines: HashSet<&[u8]> = source
                .raw
                .iter()
                .copied()
                .filter(|line| !line.is_ascii())
                .collect();
            if fits_any_encoding || kept.iter().any(|line| source_lines.contains(line)) {
                return Transfer::CopyBytes;
            }
        }
        // A line beyond ASCII that reads the same in both versions confirms a guessed encoding.
        let is_confirmed = || {
            let source_lines: HashSet<&str> = source
                .decoded_lines()
                .filter(|line| !line.is_ascii())
                .collect();
            self.decoded_lines().any(|line| source_lines.contains(line))
        };
        if !(own.is_guessed() || theirs.is_guessed()) || is_confirmed() {
            Transfer::Reencode
        } else if own.is_guessed() && theirs.is_guessed() {
            // An edit can change the detector's guess, so two different guesses do not show a conversion.
            Transfer::CopyBytes
        } else {
            Transfer::ReencodeOnlyAscii
        }
    }

    /// Returns this file's line ending if the whole file has been converted to it since `source`.
    fn converted_ending(&self, source: &Lines<'_>, kept: &[&[u8]]) -> Option<&'static str> {
        let own = self.text.endings?.characters()?;
        let theirs = source.text.endings?.characters()?;
        let keeps_an_ending = || {
            kept.iter()
                .any(|line| line.contains(&b'\n') || line.contains(&b'\r'))
        };
        (own != theirs && keeps_an_ending()).then_some(own)
    }

    /// The ending that a line has in the original bytes. A last line that has none counts as ending in LF.
    fn ending_of(&self, line: usize) -> &'static str {
        let ends_with = |ending: &&str| {
            self.text
                .encoding
                .encode(ending)
                .is_some_and(|ending| self.raw[line].ends_with(&ending))
        };
        ["\r\n", "\r"].into_iter().find(ends_with).unwrap_or("\n")
    }
}

/// The offset at which each piece starts, and then the offset at which the last one ends.
fn offsets(lengths: impl Iterator<Item = usize>) -> Vec<usize> {
    let mut offsets = vec![0];
    let mut end = 0;
    for length in lengths {
        end += length;
        offsets.push(end);
    }
    offsets
}
