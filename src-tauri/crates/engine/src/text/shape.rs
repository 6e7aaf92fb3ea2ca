//! Compares texts without what transcripts drop from them, and puts that back.

use gix::bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use crate::model::{Dropped, Shape};

const BOM: &str = "\u{feff}";

impl Shape {
    pub fn of(bytes: &[u8]) -> Self {
        let bytes = bytes.strip_prefix(BOM.as_bytes()).unwrap_or(bytes);
        let with_lf = bytes.contains(&b'\r').then(|| bytes.replace("\r\n", "\n"));
        let whole = with_lf.as_deref().unwrap_or(bytes);
        let (start, end) = (
            whole.len() - whole.trim_ascii_start().len(),
            whole.trim_ascii_end().len(),
        );
        let mark = |bytes: &[u8]| {
            u64::from_le_bytes(std::array::from_fn({
                let hash = blake3::hash(bytes);
                move |place| hash.as_bytes()[place]
            }))
        };
        Self {
            middle: mark(whole.trim_ascii()),
            ends: mark(&[&whole[..start], b"|", &whole[end..]].concat()) as u32,
        }
    }

    /// Whether both could be one text, to a record that drops so much.
    pub fn matches(self, other: Self, dropped: Dropped) -> bool {
        self.middle == other.middle && (dropped == Dropped::Ends || self.ends == other.ends)
    }
}

/// A file's line endings and BOM.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Endings {
    pub has_bom: bool,
    /// Most of its lines end in CRLF.
    pub is_crlf: bool,
    /// Its lines do not all end alike, so tools differ in what they make of it.
    pub is_mixed: bool,
}

impl Endings {
    pub fn of(text: &str) -> Self {
        let (crlf, all) = (text.matches("\r\n").count(), text.matches('\n').count());
        Self {
            has_bom: text.starts_with(BOM),
            is_crlf: 2 * crlf > all,
            is_mixed: 0 < crlf && crlf < all,
        }
    }

    pub fn put_on(self, text: &str) -> String {
        let plain = plain(text);
        let lines = if self.is_crlf {
            plain.replace('\n', "\r\n")
        } else {
            plain
        };
        if self.has_bom {
            format!("{BOM}{lines}")
        } else {
            lines
        }
    }
}

/// With LF endings and no BOM.
pub(crate) fn plain(text: &str) -> String {
    text.strip_prefix(BOM).unwrap_or(text).replace("\r\n", "\n")
}
