//! A change to a database, with what it replaces, as a file that the vault keeps.
//!
//! The file is each table's rows in the order of their keys, then a [`Manifest`] as JSON, then the length of that in
//! eight bytes. A row is a byte of flags (1 if it is from after the change, 2 if it has a rowid), the rowid, its
//! length, and its [cells](Row). Numbers are little-endian, and of eight bytes.

use std::fs::File;
use std::io::{
    BufReader, BufWriter, Read, Seek, SeekFrom, Write, {self},
};
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Result;
use super::layout::Layout;
use super::merge::Rows;
use super::row::Row;
use super::schema::Table;
use crate::sqlite::TempDatabase;

const HEAD: usize = 17;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum When {
    Before,
    After,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct TableEdit {
    pub name: String,
    pub before: Option<Table>,
    pub after: Option<Table>,
    pub layout: Layout,
    /// Its rows' place in the file. They are all that share a key with one that changes, or all if it is rebuilt.
    pub bytes: Range<u64>,
}

impl TableEdit {
    /// Created, dropped, or both.
    pub fn is_rebuilt(&self) -> bool {
        self.before.as_ref().map(|table| &table.sql) != self.after.as_ref().map(|table| &table.sql)
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Manifest {
    pub tables: Vec<TableEdit>,
    /// `user_version` and `application_id`, before and after, if they change.
    pub marks: Option<[[i64; 2]; 2]>,
    /// An undo does not: it has to be able to bring back the damage.
    pub guards_keys: bool,
}

#[derive(Debug)]
pub(crate) struct Edit {
    pub(super) manifest: Manifest,
    pub file: TempDatabase,
}

impl Edit {
    pub fn open(image: TempDatabase) -> Result<Self> {
        let (mut file, mut length) = (image.open_file()?, [0; 8]);
        let end = file.seek(SeekFrom::End(-8))?;
        file.read_exact(&mut length)?;
        let length = u64::from_le_bytes(length);
        file.seek(SeekFrom::Start(end.saturating_sub(length)))?;
        let manifest = serde_json::from_reader(BufReader::new(file.take(length))).map_err(io::Error::from)?;
        Ok(Self { manifest, file: image })
    }

    pub fn is_empty(&self) -> bool {
        self.manifest.tables.is_empty() && self.manifest.marks.is_none()
    }

    pub(super) fn rows(&self, table: &TableEdit, when: When) -> Result<Rows<'static>> {
        let mut file = self.file.open_file()?;
        file.seek(SeekFrom::Start(table.bytes.start))?;
        let mut file = BufReader::new(file).take(table.bytes.end - table.bytes.start);
        let mut next = move || -> Result<Option<Row>> {
            while file.limit() > 0 {
                let (mut head, mut bytes) = ([0; HEAD], Vec::new());
                file.read_exact(&mut head)?;
                let number = |start: usize| i64::from_le_bytes(std::array::from_fn(|place| head[start + place]));
                (&mut file).take(number(9) as u64).read_to_end(&mut bytes)?;
                if (head[0] & 1 != 0) == (when == When::After) {
                    return Ok(Some(Row { rowid: (head[0] & 2 != 0).then(|| number(1)), bytes }));
                }
            }
            Ok(None)
        };
        Ok(Box::new(std::iter::from_fn(move || next().transpose())))
    }
}

pub(super) struct EditWriter {
    pub manifest: Manifest,
    pub length: u64,
    out: BufWriter<File>,
    image: TempDatabase,
}

impl EditWriter {
    pub fn new(image: TempDatabase) -> Result<Self> {
        Ok(Self { manifest: Manifest::default(), length: 0, out: BufWriter::new(image.create_part("")?), image })
    }

    pub fn add(&mut self, when: When, row: &Row) -> Result<()> {
        self.out.write_all(&[u8::from(when == When::After) | u8::from(row.rowid.is_some()) << 1])?;
        self.out.write_all(&row.rowid.unwrap_or(0).to_le_bytes())?;
        self.out.write_all(&(row.bytes.len() as u64).to_le_bytes())?;
        self.length += (HEAD + row.bytes.len()) as u64;
        Ok(self.out.write_all(&row.bytes)?)
    }

    pub fn finish(mut self) -> Result<Edit> {
        let manifest = serde_json::to_vec(&self.manifest).map_err(io::Error::from)?;
        self.out.write_all(&manifest)?;
        self.out.write_all(&(manifest.len() as u64).to_le_bytes())?;
        self.out.flush()?;
        Ok(Edit { manifest: self.manifest, file: self.image })
    }
}
