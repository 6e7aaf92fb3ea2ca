//! Turns bytes into text. `encoding_rs` reads the byte order mark (BOM) and decodes, and `chardetng` names the encoding
//! of bytes that have no BOM and are not UTF-8. Backtrail adds no guesses of its own.

use std::borrow::Cow;
use std::fmt;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// How far the detector reads past the first byte that is not UTF-8. It is much slower than decoding.
const DETECTOR_SAMPLE_BYTES: usize = 16 << 10;

/// How a file's text is stored as bytes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Encoding {
    pub(super) charset: &'static encoding_rs::Encoding,
    pub(super) bom_length: usize,
}

impl Encoding {
    /// True for a legacy encoding such as Latin-1. Nothing in the file declares it, so the detector may be wrong.
    pub fn is_guessed(self) -> bool {
        self.bom_length == 0 && self.charset != UTF_8
    }

    /// Encodes `text` without a BOM. Returns `None` if this encoding lacks one of its characters.
    pub(super) fn encode(self, text: &str) -> Option<Cow<'_, [u8]>> {
        // `encoding_rs` has no encoder for UTF-16, and would write UTF-8 in its place.
        if self.charset == UTF_16LE {
            Some(text.encode_utf16().flat_map(u16::to_le_bytes).collect())
        } else if self.charset == UTF_16BE {
            Some(text.encode_utf16().flat_map(u16::to_be_bytes).collect())
        } else {
            let (bytes, _, is_lossy) = self.charset.encode(text);
            (!is_lossy).then_some(bytes)
        }
    }
}

impl fmt::Display for Encoding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let familiar_names = [
            (UTF_16LE, "UTF-16 LE"),
            (UTF_16BE, "UTF-16 BE"),
            (WINDOWS_1252, "Latin-1"),
        ];
        let familiar = familiar_names
            .into_iter()
            .find(|(charset, _)| *charset == self.charset);
        let name = familiar.map_or(self.charset.name(), |(_, name)| name);
        let suffix = if self.bom_length > 0 { " with BOM" } else { "" };
        write!(formatter, "{name}{suffix}")
    }
}

impl From<Encoding> for String {
    fn from(encoding: Encoding) -> Self {
        encoding.to_string()
    }
}

/// Why some bytes cannot be read as text. Each message completes "Cannot read FILE: …".
#[derive(Debug, Clone, Copy, PartialEq, thiserror::Error)]
pub(crate) enum DecodeError {
    #[error(
        "it has NUL bytes, so it is binary, damaged, or UTF-16 without a byte order mark (if it is text, save it as UTF-8)"
    )]
    NulBytes,
    #[error("it is neither UTF-8 nor UTF-16 text (save it as UTF-8)")]
    NotUnicode,
}

/// Decodes `bytes` without their BOM. Encoding the text again gives exactly the same bytes, so two different files in
/// one encoding never read as equal.
pub(crate) fn decode(bytes: &[u8]) -> Result<(Cow<'_, str>, Encoding), DecodeError> {
    let encoding = detect(bytes)?;
    let body = &bytes[encoding.bom_length..];
    let text = encoding
        .charset
        .decode_without_bom_handling_and_without_replacement(body);
    let text = text.ok_or(DecodeError::NotUnicode)?;
    if text.contains('\0') {
        return Err(DecodeError::NulBytes);
    }
    // Some East Asian encodings have two spellings for one character.
    if encoding.is_guessed() && encoding.encode(&text).as_deref() != Some(body) {
        return Err(DecodeError::NotUnicode);
    }
    Ok((text, encoding))
}

/// Decodes UTF-8, or UTF-16 with a BOM, and replaces each invalid byte with U+FFFD. This suits input of which one bad
/// byte must not cost the rest, and which is never written back.
pub(crate) fn decode_lossy(bytes: &[u8]) -> Cow<'_, str> {
    UTF_8.decode(bytes).0
}

fn detect(bytes: &[u8]) -> Result<Encoding, DecodeError> {
    if let Some((charset, bom_length)) = encoding_rs::Encoding::for_bom(bytes) {
        return Ok(Encoding {
            charset,
            bom_length,
        });
    }
    // This keeps binary files away from the detector, which names an encoding for any bytes at all.
    if memchr::memchr(0, bytes).is_some() {
        return Err(DecodeError::NulBytes);
    }
    let valid_length = encoding_rs::Encoding::utf8_valid_up_to(bytes);
    if valid_length == bytes.len() {
        return Ok(Encoding {
            charset: UTF_8,
            bom_length: 0,
        });
    }
    let sample = &bytes[..bytes.len().min(valid_length + DETECTOR_SAMPLE_BYTES)];
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(sample, sample.len() == bytes.len());
    Ok(Encoding {
        charset: detector.guess(None, Utf8Detection::Deny),
        bom_length: 0,
    })
}
