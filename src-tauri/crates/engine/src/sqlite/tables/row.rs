//! Encodes a row as bytes, keeping each value's exact type. The vault stores rows in this form.

use std::cmp::Ordering;

use rusqlite::types::ValueRef;

use super::fault::Result;

pub(super) type RowStream<'a> = Box<dyn Iterator<Item = Result<EncodedRow>> + 'a>;

/// One value of a row. It is `None` for a column that the row's table does not have.
pub(super) type Cell<'a> = Option<ValueRef<'a>>;

const MAX_SHOWN_CHARS: usize = 200;

/// Each cell is a tag, then eight bytes for a number, or a length of four bytes and the bytes of a text or BLOB.
#[derive(Debug, Clone, Default)]
pub(super) struct EncodedRow {
    /// The rowid, if the table has one that is not its primary key.
    pub rowid: Option<i64>,
    pub bytes: Vec<u8>,
}

impl EncodedRow {
    pub fn push(&mut self, cell: Cell<'_>) {
        let mut put = |tag: u8, head: &[u8], body: &[u8]| {
            self.bytes.push(tag);
            self.bytes.extend_from_slice(head);
            self.bytes.extend_from_slice(body);
        };
        match cell {
            None => put(0, &[], &[]),
            Some(ValueRef::Null) => put(1, &[], &[]),
            Some(ValueRef::Integer(number)) => put(2, &number.to_le_bytes(), &[]),
            Some(ValueRef::Real(number)) => put(3, &number.to_le_bytes(), &[]),
            Some(ValueRef::Text(text)) => put(4, &(text.len() as u32).to_le_bytes(), text),
            Some(ValueRef::Blob(blob)) => put(5, &(blob.len() as u32).to_le_bytes(), blob),
        }
    }

    /// Decodes the cells. After the last one it yields `None` for ever, as columns may have been added since the row
    /// was stored.
    pub fn cells(&self) -> impl Iterator<Item = Cell<'_>> {
        let mut rest = &self.bytes[..];
        std::iter::repeat_with(move || {
            let tag = *rest.split_off_first()?;
            let mut take = |length: usize| rest.split_off(..length);
            Some(match tag {
                1 => ValueRef::Null,
                2 => ValueRef::Integer(i64::from_le_bytes(*take(8)?.first_chunk()?)),
                3 => ValueRef::Real(f64::from_le_bytes(*take(8)?.first_chunk()?)),
                4 | 5 => {
                    let length = u32::from_le_bytes(*take(4)?.first_chunk()?) as usize;
                    if tag == 4 {
                        ValueRef::Text(take(length)?)
                    } else {
                        ValueRef::Blob(take(length)?)
                    }
                }
                _ => return None,
            })
        })
    }
}

/// Compares both value and type, so 5 is not the same as 5.0.
pub(super) fn is_same(a: ValueRef<'_>, b: ValueRef<'_>) -> bool {
    match (a, b) {
        (ValueRef::Real(a), ValueRef::Real(b)) => a.to_bits() == b.to_bits(),
        _ => a == b,
    }
}

/// Whether a capture in JSON would have turned `live` into `stored`.
pub(super) fn may_have_been(stored: ValueRef<'_>, live: ValueRef<'_>) -> bool {
    match (stored, live) {
        (ValueRef::Null, ValueRef::Real(live)) => live.is_infinite(),
        (ValueRef::Integer(_) | ValueRef::Real(_), ValueRef::Real(_)) => {
            order(Some(stored), Some(live), false).is_eq()
        }
        (ValueRef::Text(stored), ValueRef::Text(live)) => {
            live.split(|byte| *byte == 0).next() == Some(stored)
        }
        _ => false,
    }
}

/// Orders two cells as SQLite's ORDER BY does, with the NOCASE or BINARY collation.
pub(super) fn order(a: Cell<'_>, b: Cell<'_>, ignores_case: bool) -> Ordering {
    use ValueRef::{Blob, Integer, Null, Real, Text};
    let class = |cell: Cell<'_>| match cell {
        None => 0,
        Some(Null) => 1,
        Some(Integer(_) | Real(_)) => 2,
        Some(Text(_)) => 3,
        Some(Blob(_)) => 4,
    };
    // Not every integer is a float, so a tie between floats is settled between integers.
    let mixed = |integer: i64, real: f64| {
        (integer as f64)
            .partial_cmp(&real)
            .unwrap_or(Ordering::Equal)
            .then_with(|| i128::from(integer).cmp(&(real as i128)))
    };
    match (a, b) {
        (Some(Integer(a)), Some(Integer(b))) => a.cmp(&b),
        (Some(Real(a)), Some(Real(b))) => a.partial_cmp(&b).unwrap_or(Ordering::Equal),
        (Some(Integer(a)), Some(Real(b))) => mixed(a, b),
        (Some(Real(a)), Some(Integer(b))) => mixed(b, a).reverse(),
        (Some(Text(a)), Some(Text(b))) if ignores_case => {
            let mut letters = a
                .iter()
                .zip(b)
                .map(|(a, b)| (a.to_ascii_lowercase(), b.to_ascii_lowercase()));
            let first = letters.find(|(a, b)| a != b || *a == 0);
            first
                .map_or(Ordering::Equal, |(a, b)| a.cmp(&b))
                .then(a.len().cmp(&b.len()))
        }
        (Some(Text(a)), Some(Text(b))) | (Some(Blob(a)), Some(Blob(b))) => a.cmp(b),
        _ => class(a).cmp(&class(b)),
    }
}

/// Formats a value as an SQL literal, cut short with "…" if it is long.
pub(super) fn literal(value: ValueRef<'_>) -> String {
    let ending = |is_cut: bool| if is_cut { "…'" } else { "'" };
    match value {
        ValueRef::Null => "NULL".into(),
        ValueRef::Integer(number) => number.to_string(),
        ValueRef::Real(number) => format!("{number:?}").replace("inf", "Inf"),
        ValueRef::Text(text) => {
            let text = String::from_utf8_lossy(&text[..text.len().min(4 * MAX_SHOWN_CHARS + 4)]);
            let shown: String = text.chars().take(MAX_SHOWN_CHARS).collect();
            format!(
                "'{}{}",
                shown.replace('\'', "''"),
                ending(shown.len() < text.len())
            )
        }
        ValueRef::Blob(blob) => {
            let shown = hex::encode_upper(&blob[..blob.len().min(MAX_SHOWN_CHARS / 2)]);
            format!("X'{shown}{}", ending(blob.len() > MAX_SHOWN_CHARS / 2))
        }
    }
}
