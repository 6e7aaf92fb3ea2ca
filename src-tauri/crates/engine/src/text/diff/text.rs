//! A file's bytes as text to show and compare. Restoring a whole file never goes through this.

use std::fmt;

use crate::text::decode::{Encoding, decode};

/// The kind of line ending that a text uses.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Endings {
    Lf,
    CrLf,
    Cr,
    Mixed,
}

impl Endings {
    /// Returns `None` if the text has no line ending.
    fn of(text: &str) -> Option<Self> {
        let crlf = memchr::memmem::find_iter(text.as_bytes(), "\r\n").count();
        let lf = memchr::memchr_iter(b'\n', text.as_bytes()).count() - crlf;
        let cr = memchr::memchr_iter(b'\r', text.as_bytes()).count() - crlf;
        match (lf, crlf, cr) {
            (0, 0, 0) => None,
            (_, 0, 0) => Some(Self::Lf),
            (0, _, 0) => Some(Self::CrLf),
            (0, 0, _) => Some(Self::Cr),
            _ => Some(Self::Mixed),
        }
    }

    /// The characters that end every line. Returns `None` for mixed endings.
    pub(super) fn characters(self) -> Option<&'static str> {
        match self {
            Self::Lf => Some("\n"),
            Self::CrLf => Some("\r\n"),
            Self::Cr => Some("\r"),
            Self::Mixed => None,
        }
    }
}

impl fmt::Display for Endings {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Lf => "LF",
            Self::CrLf => "CRLF",
            Self::Cr => "CR",
            Self::Mixed => "mixed",
        })
    }
}

pub(crate) struct Text {
    /// The decoded text, with every line ending turned into `\n`.
    pub text: String,
    pub encoding: Encoding,
    /// The line endings that the bytes had, or `None` if they had none.
    pub endings: Option<Endings>,
}

impl Text {
    /// Returns `None` for bytes that are not text.
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let (text, encoding) = decode(bytes).ok()?;
        // A legacy encoding has a character for nearly every byte, so a binary file without NULs decodes too.
        if encoding.is_guessed() && is_full_of_controls(&text) {
            return None;
        }
        let endings = Endings::of(&text);
        let text = match endings {
            None | Some(Endings::Lf) => text.into_owned(),
            Some(_) => text.replace("\r\n", "\n").replace('\r', "\n"),
        };
        Some(Self {
            text,
            encoding,
            endings,
        })
    }

    pub fn line_count(&self) -> usize {
        self.text.split_inclusive('\n').count()
    }
}

/// True if over 5% of the text's start is control characters that text files do not use.
fn is_full_of_controls(text: &str) -> bool {
    let sample = || text.chars().take(8192);
    let is_unusual =
        |character: &char| character.is_control() && !"\t\n\r\x0c\x1b".contains(*character);
    sample().filter(is_unusual).count() * 20 > sample().count()
}
