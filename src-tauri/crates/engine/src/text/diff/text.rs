//! Telling text from other bytes. Decoding is for the eyes only: a restore never goes through it.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

pub(crate) struct Text {
    /// With every line ending as `\n`.
    pub text: String,
    pub encoding: &'static str,
    /// `None` if there is no line ending to judge by.
    pub endings: Option<&'static str>,
}

impl Text {
    /// `None` for bytes that are not text.
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let strictly =
            |encoding: &'static Encoding, bytes| encoding.decode_without_bom_handling_and_without_replacement(bytes);
        let (text, encoding) = match Encoding::for_bom(bytes) {
            Some((encoding, length)) if encoding == UTF_16LE => {
                (strictly(encoding, &bytes[length..])?, "UTF-16 LE with BOM")
            }
            Some((encoding, length)) if encoding == UTF_16BE => {
                (strictly(encoding, &bytes[length..])?, "UTF-16 BE with BOM")
            }
            Some((_, length)) if let Some(text) = strictly(UTF_8, &bytes[length..]) => (text, "UTF-8 with BOM"),
            _ if is_unmarked_utf16(bytes, 1) => (strictly(UTF_16LE, bytes)?, "UTF-16 LE"),
            _ if is_unmarked_utf16(bytes, 0) => (strictly(UTF_16BE, bytes)?, "UTF-16 BE"),
            _ => match strictly(UTF_8, bytes) {
                Some(text) => (text, "UTF-8"),
                // It gives each byte its own letter, so different files never read as equal.
                None => (strictly(WINDOWS_1252, bytes).filter(|text| !is_full_of_controls(text))?, "Latin-1"),
            },
        };
        if text.contains('\0') {
            return None;
        }
        let (pairs, count) = (memchr::memmem::find_iter(text.as_bytes(), "\r\n").count(), |byte| {
            memchr::memchr_iter(byte, text.as_bytes()).count()
        });
        let endings = match (count(b'\n') - pairs, pairs, count(b'\r') - pairs) {
            (0, 0, 0) => None,
            (_, 0, 0) => Some("LF"),
            (0, _, 0) => Some("CRLF"),
            (0, 0, _) => Some("CR"),
            _ => Some("mixed"),
        };
        let text = if matches!(endings, None | Some("LF")) {
            text.into_owned()
        } else {
            text.replace("\r\n", "\n").replace('\r', "\n")
        };
        Some(Self { text, encoding, endings })
    }

    pub fn line_count(&self) -> usize {
        self.text.split_inclusive('\n').count()
    }
}

/// UTF-16 with no BOM shows itself by printable ASCII that alternates with zeros. `zero_at` is their place in a pair.
fn is_unmarked_utf16(bytes: &[u8], zero_at: usize) -> bool {
    let pairs = bytes.chunks_exact(2).take(1024);
    let is_ascii =
        |pair: &&[u8]| pair[zero_at] == 0 && matches!(pair[1 - zero_at], b'\t' | b'\n' | b'\r' | b' '..=b'~');
    bytes.len() >= 4 && pairs.clone().filter(is_ascii).count() * 10 >= pairs.len() * 7
}

fn is_full_of_controls(text: &str) -> bool {
    let sample = || text.chars().take(8192);
    sample().filter(|letter| letter.is_control() && !matches!(letter, '\t' | '\n' | '\r' | '\x0c' | '\x1b')).count()
        * 20
        > sample().count()
}

/// The media type of a picture that every web view can draw.
pub(crate) fn picture_type(bytes: &[u8]) -> Option<&'static str> {
    Some(match bytes {
        [0x89, b'P', b'N', b'G', ..] => "image/png",
        [0xff, 0xd8, 0xff, ..] => "image/jpeg",
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => "image/gif",
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => "image/webp",
        [b'B', b'M', _, _, _, _, 0, 0, 0, 0, ..] => "image/bmp",
        [0, 0, 1, 0, 1..=255, 0, ..] => "image/x-icon",
        _ => return None,
    })
}
