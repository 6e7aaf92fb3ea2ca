//! A captured table as a blob of the vault's: one line of JSON with its name, then one for each row, which is `null` if
//! the row was damaged.

use std::io::{self, Write};

use rusqlite::types::Value;
use serde::{Deserialize, Serialize};

use super::open_store::{CapturedRow, OpenStore};

#[derive(Serialize, Deserialize)]
enum Cell {
    Null,
    Integer(i64),
    /// Its bits, which no parser can round.
    Real(u64),
    Text(String),
    /// In hex.
    Blob(String),
}

impl Cell {
    fn of(value: Value) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Integer(number) => Self::Integer(number),
            Value::Real(number) => Self::Real(number.to_bits()),
            Value::Text(text) => Self::Text(text),
            Value::Blob(bytes) => Self::Blob(hex::encode(bytes)),
        }
    }

    fn value(self) -> Option<Value> {
        Some(match self {
            Self::Null => Value::Null,
            Self::Integer(number) => Value::Integer(number),
            Self::Real(bits) => Value::Real(f64::from_bits(bits)),
            Self::Text(text) => Value::Text(text),
            Self::Blob(digits) => Value::Blob(hex::decode(digits).ok()?),
        })
    }
}

fn write_line(out: &mut dyn Write, line: &impl Serialize) -> io::Result<()> {
    let mut bytes = serde_json::to_vec(line)?;
    bytes.push(b'\n');
    out.write_all(&bytes)
}

/// Writes one table of the snapshot with this key.
pub(crate) fn write_rows(
    store: &mut dyn OpenStore,
    key: &str,
    path: &str,
    table: &str,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut outcome = write_line(out, &table);
    store.captured_rows(key, path, table, &mut |row| {
        let cells = row.map(|row| {
            Vec::from_iter(row.into_iter().map(|(name, value)| (name, Cell::of(value))))
        });
        if outcome.is_ok() {
            outcome = write_line(out, &cells);
        }
        outcome.is_ok()
    })?;
    outcome
}

/// A writer that takes such a blob, and passes its rows to `take` until that returns false.
pub(super) struct RowReader<'a> {
    take: &'a mut dyn FnMut(Option<CapturedRow>) -> bool,
    line: Vec<u8>,
    is_past_name: bool,
    is_wanted: bool,
}

impl<'a> RowReader<'a> {
    pub fn new(take: &'a mut dyn FnMut(Option<CapturedRow>) -> bool) -> Self {
        Self {
            take,
            line: Vec::new(),
            is_past_name: false,
            is_wanted: true,
        }
    }
}

fn decode(line: &[u8]) -> Option<CapturedRow> {
    let cells: Vec<(String, Cell)> = serde_json::from_slice(line).ok()?;
    cells
        .into_iter()
        .map(|(name, cell)| Some((name, cell.value()?)))
        .collect()
}

impl Write for RowReader<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            self.line.extend_from_slice(piece);
            if piece.ends_with(b"\n") {
                if self.is_past_name && self.is_wanted {
                    self.is_wanted = (self.take)(decode(&self.line));
                }
                self.is_past_name = true;
                self.line.clear();
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
