//! The pages of a SQLite file, and the records on them. Whatever cannot be read is `None`.
//!
//! The format is in <https://sqlite.org/fileformat2.html>.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use rusqlite::types::Value;

use crate::model::AbsPath;
use crate::sqlite;

/// SQLite's default, which every vault has.
pub(super) const PAGE: usize = 4096;
const FILE_HEADER: usize = 100;
/// Above the longest row that a vault has, so a damaged length cannot use up the memory.
const LONGEST_RECORD: usize = 64 << 20;

pub(super) type Page = Box<[u8; PAGE]>;

pub(super) fn u32_at(bytes: &[u8], place: usize) -> u32 {
    u32::from_be_bytes(std::array::from_fn(|byte| bytes[place + byte]))
}

fn u16_at(bytes: &[u8], place: usize) -> usize {
    u16::from_be_bytes([bytes[place], bytes[place + 1]]).into()
}

fn take_varint(bytes: &mut &[u8]) -> Option<i64> {
    let mut value = 0;
    for _ in 0..8 {
        let byte = *bytes.split_off_first()?;
        value = value << 7 | i64::from(byte & 0x7f);
        if byte < 0x80 {
            return Some(value);
        }
    }
    Some(value << 8 | i64::from(*bytes.split_off_first()?))
}

pub(super) struct Pages {
    file: File,
    /// How many whole pages the file has.
    pub count: u32,
}

/// A page of a table or an index.
pub(super) struct Node {
    bytes: Page,
    /// Where each cell starts.
    cells: Vec<usize>,
    /// It belongs to an ordinary table, and not to an index or a table `WITHOUT ROWID`.
    pub has_rowids: bool,
    last_child: Option<u32>,
}

pub(super) struct Record {
    pub rowid: Option<i64>,
    pub values: Vec<Value>,
}

impl Pages {
    pub fn open(path: &AbsPath) -> io::Result<Self> {
        let file = File::open(path.to_path())?;
        let count = (file.metadata()?.len() / PAGE as u64) as u32;
        Ok(Self { file, count })
    }

    /// Pages are numbered from 1. A bad sector is damage like any other.
    pub fn read(&self, number: u32) -> Option<Page> {
        let (mut file, mut page) = (&self.file, Box::new([0; PAGE]));
        let offset = u64::from(number.checked_sub(1)?) * PAGE as u64;
        file.seek(SeekFrom::Start(offset)).ok()?;
        file.read_exact(&mut page[..]).ok().map(|()| page)
    }

    pub fn user_version(&self) -> Option<i64> {
        let first = self
            .read(1)
            .filter(|page| page.starts_with(sqlite::HEADER))?;
        Some(u32_at(&first[..], 60).into())
    }

    pub fn node(&self, number: u32) -> Option<Node> {
        Node::parse(number, self.read(number)?)
    }

    /// One item for each record that the node should have.
    pub fn records<'a>(&'a self, node: &'a Node) -> impl Iterator<Item = Option<Record>> + 'a {
        // The inner nodes of an ordinary table hold only keys.
        let has_records = node.last_child.is_none() || !node.has_rowids;
        let cells = node.cells.iter().filter(move |_| has_records);
        cells.map(|start| self.record(node, *start))
    }

    fn record(&self, node: &Node, start: usize) -> Option<Record> {
        let child = if node.last_child.is_some() { 4 } else { 0 };
        let mut cell = node.bytes.get(start + child..)?;
        let length = usize::try_from(take_varint(&mut cell)?).ok();
        let length = length.filter(|length| *length <= LONGEST_RECORD)?;
        let rowid = if node.has_rowids {
            Some(take_varint(&mut cell)?)
        } else {
            None
        };
        let mut payload = cell
            .split_off(..length_on_page(length, node.has_rowids))?
            .to_vec();
        let overflows = payload.len() < length;
        if overflows {
            let mut next = u32_at(cell.get(..4)?, 0);
            while payload.len() < length {
                let page = self.read(next)?;
                payload.extend(page[4..].iter().take(length - payload.len()));
                next = u32_at(&page[..], 0);
            }
            (next == 0).then_some(())?;
        }
        let values = values_of(&payload)?;
        // A last overflow page that was zeroed ends its chain just as a sound one does.
        let is_zeroed = |value: &Value| matches!(value, Value::Text(text) if text.ends_with('\0'));
        (!overflows || !values.iter().any(is_zeroed)).then_some(Record { rowid, values })
    }
}

/// How much of a record is on its node's own page.
fn length_on_page(length: usize, has_rowid: bool) -> usize {
    let most = if has_rowid {
        PAGE - 35
    } else {
        (PAGE - 12) * 64 / 255 - 23
    };
    let least = (PAGE - 12) * 32 / 255 - 23;
    if length <= most {
        return length;
    }
    let fitting = least + (length - least) % (PAGE - 4);
    if fitting <= most { fitting } else { least }
}

fn values_of(payload: &[u8]) -> Option<Vec<Value>> {
    let mut rest = payload;
    let header_length = usize::try_from(take_varint(&mut rest)?).ok()?;
    let mut types = payload.get(payload.len() - rest.len()..header_length)?;
    let mut body = &payload[header_length..];
    let mut values = Vec::new();
    while !types.is_empty() {
        values.push(match usize::try_from(take_varint(&mut types)?).ok()? {
            0 => Value::Null,
            kind @ 1..=6 => {
                let bytes = body.split_off(..[1, 2, 3, 4, 6, 8][kind - 1])?;
                let sign = i64::from(bytes[0].cast_signed() >> 7);
                Value::Integer(
                    bytes
                        .iter()
                        .fold(sign, |value, byte| value << 8 | i64::from(*byte)),
                )
            }
            kind @ 8..=9 => Value::Integer(kind as i64 - 8),
            kind @ 12.. => {
                let bytes = body.split_off(..(kind - 12) / 2)?.to_vec();
                match kind % 2 {
                    0 => Value::Blob(bytes),
                    _ => Value::Text(String::from_utf8(bytes).ok()?),
                }
            }
            // A vault has no floating-point numbers.
            _ => return None,
        });
    }
    body.is_empty().then_some(values)
}

impl Node {
    pub fn parse(number: u32, bytes: Page) -> Option<Self> {
        let top = if number == 1 { FILE_HEADER } else { 0 };
        let (has_rowids, is_inner) = match bytes[top] {
            2 => (false, true),
            5 => (true, true),
            10 => (false, false),
            13 => (true, false),
            _ => return None,
        };
        let pointers = top + if is_inner { 12 } else { 8 };
        let end = pointers + 2 * u16_at(&bytes[..], top + 3);
        let content = u16_at(&bytes[..], top + 5);
        (end <= content && content <= PAGE).then_some(())?;
        let cells = Vec::from_iter(
            (pointers..end)
                .step_by(2)
                .map(|place| u16_at(&bytes[..], place)),
        );
        let is_in_content = |start: &usize| (content..=PAGE - 4).contains(start);
        cells.iter().all(is_in_content).then(|| Self {
            last_child: is_inner.then(|| u32_at(&bytes[..], top + 8)),
            bytes,
            cells,
            has_rowids,
        })
    }

    pub fn children(&self) -> Vec<u32> {
        let cells = self.cells.iter().filter(|_| self.last_child.is_some());
        let children = cells.map(|start| u32_at(&self.bytes[..], *start));
        children.chain(self.last_child).collect()
    }
}
