//! Reads a text again from the place where a reader found it.

use std::fs::File;
use std::io::{self, Read};
use std::rc::Rc;

use base64::Engine;
use serde_json::Value;

use super::kit::jsonl::JsonLines;
use crate::model::{AbsPath, Hop, Spot, Within};
use crate::sqlite;
use crate::text::json;

/// Far above any file that an agent's record has whole.
const LARGEST_FILE: u64 = 256 << 20;

#[derive(Default)]
pub(crate) struct Spots {
    lines: Option<(AbsPath, JsonLines)>,
    /// One row mostly has several of the texts that are wanted.
    last: Option<(AbsPath, Within, Rc<Value>)>,
}

pub(super) fn read_file(path: &AbsPath) -> io::Result<Vec<u8>> {
    let found = path.to_path().symlink_metadata()?;
    if !found.is_file() || found.len() > LARGEST_FILE {
        return Err(io::Error::other(
            "it is not a plain file of at most 256 MiB",
        ));
    }
    let mut bytes = Vec::new();
    File::open(path.to_path())?
        .take(LARGEST_FILE)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The text without the number and the separator that start each of its lines. `None` unless they count up by one.
pub(super) fn unnumbered(text: &str, separator: &str) -> Option<(usize, String)> {
    let mut first = None;
    let lines = text.split_inclusive('\n').enumerate().map(|(place, line)| {
        let (number, rest) = line
            .split_once(separator)
            .or_else(|| line.split_once(separator.trim_end_matches(' ')))?;
        let number: usize = number.trim_start().parse().ok()?;
        (first.get_or_insert(number).checked_add(place) == Some(number)).then_some(rest)
    });
    let text = lines.collect::<Option<String>>()?;
    Some((first?, text))
}

impl Spots {
    fn start(&mut self, Spot { file, within, .. }: &Spot) -> Option<Rc<Value>> {
        if let Some((_, _, value)) = self
            .last
            .as_ref()
            .filter(|last| (&last.0, &last.1) == (file, within))
        {
            return Some(value.clone());
        }
        let value = Rc::new(match within {
            Within::Bytes => Value::String(String::from_utf8(read_file(file).ok()?).ok()?),
            Within::Document => json::parse(&read_file(file).ok()?).ok()?,
            Within::Row(offset) => {
                if self.lines.as_ref().is_none_or(|(open, _)| open != file) {
                    self.lines = Some((
                        file.clone(),
                        JsonLines::for_single_rows(File::open(file.to_path()).ok()?),
                    ));
                }
                json::parse(self.lines.as_mut()?.1.row_at(*offset).ok()?).ok()?
            }
            Within::Cell([table, column, key_column, key]) => {
                let sql =
                    format!("SELECT CAST({column} AS TEXT) FROM {table} WHERE {key_column} = ?1");
                Value::String(
                    sqlite::open_foreign(file)
                        .ok()?
                        .query_row(&sql, [key], |row| row.get(0))
                        .ok()?,
                )
            }
        });
        self.last = Some((file.clone(), within.clone(), value.clone()));
        Some(value)
    }

    /// `None` if the tool has since deleted or rewritten its record.
    pub fn value(&mut self, spot: &Spot) -> Option<Value> {
        let start = self.start(spot)?;
        let mut value = None::<Value>;
        for hop in &spot.way {
            let here = value.as_ref().unwrap_or(&start);
            value = Some(match hop {
                Hop::To(pointer) => here.pointer(pointer)?.clone(),
                Hop::Cut(start, end) => here.as_str()?.get(*start..*end)?.into(),
                Hop::Parse => json::parse(here.as_str()?.as_bytes()).ok()?,
                Hop::Unnumber(separator) => unnumbered(here.as_str()?, separator)?.1.into(),
                Hop::EndLine => format!("{}\n", here.as_str()?).into(),
                Hop::Base64 => break,
            });
        }
        Some(value.unwrap_or_else(|| Value::clone(&start)))
    }

    pub fn bytes(&mut self, spot: &Spot) -> Option<Vec<u8>> {
        if spot.within == Within::Bytes && spot.way.is_empty() {
            return read_file(&spot.file).ok();
        }
        match self.value(spot)? {
            Value::String(text) if spot.way.last() == Some(&Hop::Base64) => {
                base64::prelude::BASE64_STANDARD.decode(text).ok()
            }
            Value::String(text) => Some(text.into()),
            _ => None,
        }
    }
}
