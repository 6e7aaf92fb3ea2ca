//! A change to a database, with what it replaces, as a file that the vault keeps.
//!
//! The file is each table's rows in the order of their keys, then a [`EditManifest`] as JSON, then the length of that in
//! eight bytes. A row is a byte of flags (1 if it is from after the change, 2 if it has a rowid), the rowid, its
//! length, and its [cells](EncodedRow). Numbers are little-endian, and of eight bytes.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::fault::Result;
use super::layout::ColumnLayout;
use super::row::{EncodedRow, RowStream};
use super::schema::Table;
use crate::sqlite::TempDatabase;

/// The length of what precedes a row's cells: its flags, its rowid and its length.
const ROW_HEADER_BYTES: usize = 17;
const FLAG_AFTER: u8 = 1;
const FLAG_HAS_ROWID: u8 = 2;

/// The two numbers that a program can keep in a database's header. The vault stores them as a JSON array.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(from = "[i64; 2]", into = "[i64; 2]")]
pub(super) struct HeaderIds {
    /// Programs count their migrations with this.
    pub user_version: i64,
    pub application_id: i64,
}

impl From<[i64; 2]> for HeaderIds {
    fn from([user_version, application_id]: [i64; 2]) -> Self {
        Self {
            user_version,
            application_id,
        }
    }
}

impl From<HeaderIds> for [i64; 2] {
    fn from(ids: HeaderIds) -> Self {
        [ids.user_version, ids.application_id]
    }
}

/// Whether a row is from before an edit or after it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum EditSide {
    Before,
    After,
}

/// The edit of one table. `before` is `None` if the edit creates it, and `after` is `None` if the edit drops it.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct TableEdit {
    pub name: String,
    pub before: Option<Table>,
    pub after: Option<Table>,
    pub layout: ColumnLayout,
    /// Where the table's rows lie in the file. They are every row that shares its key with a changed row or, if the
    /// table is rebuilt, all of its rows.
    pub bytes: Range<u64>,
}

impl TableEdit {
    /// Whether the table is created, dropped, or dropped and created again.
    pub fn is_rebuilt(&self) -> bool {
        self.before.as_ref().map(|table| &table.sql) != self.after.as_ref().map(|table| &table.sql)
    }
}

/// Everything about an edit except its rows. The JSON field names are part of the vault's format.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct EditManifest {
    pub tables: Vec<TableEdit>,
    /// The header's numbers before and after the edit, if they change.
    #[serde(rename = "marks")]
    pub header_ids: Option<[HeaderIds; 2]>,
    /// Whether to reject the edit if it breaks a foreign key. False for an undo, which must restore the earlier rows
    /// even if they were invalid.
    #[serde(rename = "guards_keys")]
    pub checks_foreign_keys: bool,
}

#[derive(Debug)]
pub(crate) struct Edit {
    pub(super) manifest: EditManifest,
    pub file: TempDatabase,
}

impl Edit {
    pub fn open(storage: TempDatabase) -> Result<Self> {
        let mut file = storage.open_file()?;
        let mut length = [0; 8];
        let end = file.seek(SeekFrom::End(-8))?;
        file.read_exact(&mut length)?;
        let length = u64::from_le_bytes(length);
        file.seek(SeekFrom::Start(end.saturating_sub(length)))?;
        let manifest =
            serde_json::from_reader(BufReader::new(file.take(length))).map_err(io::Error::from)?;
        Ok(Self {
            manifest,
            file: storage,
        })
    }

    pub fn is_empty(&self) -> bool {
        self.manifest.tables.is_empty() && self.manifest.header_ids.is_none()
    }

    /// Streams one table's rows from before or after the edit.
    pub(super) fn rows(&self, table: &TableEdit, side: EditSide) -> Result<RowStream<'static>> {
        let mut file = self.file.open_file()?;
        file.seek(SeekFrom::Start(table.bytes.start))?;
        let mut file = BufReader::new(file).take(table.bytes.end - table.bytes.start);
        let mut next = move || -> Result<Option<EncodedRow>> {
            while file.limit() > 0 {
                let mut head = [0; ROW_HEADER_BYTES];
                let mut bytes = Vec::new();
                file.read_exact(&mut head)?;
                let number = |start: usize| {
                    i64::from_le_bytes(std::array::from_fn(|place| head[start + place]))
                };
                (&mut file).take(number(9) as u64).read_to_end(&mut bytes)?;
                if (head[0] & FLAG_AFTER != 0) == (side == EditSide::After) {
                    return Ok(Some(EncodedRow {
                        rowid: (head[0] & FLAG_HAS_ROWID != 0).then(|| number(1)),
                        bytes,
                    }));
                }
            }
            Ok(None)
        };
        Ok(Box::new(std::iter::from_fn(move || next().transpose())))
    }
}

/// Writes an edit's file: the rows first, and the manifest side it is finished.
pub(super) struct EditWriter {
    pub manifest: EditManifest,
    pub length: u64,
    out: BufWriter<File>,
    storage: TempDatabase,
}

impl EditWriter {
    pub fn new(storage: TempDatabase) -> Result<Self> {
        Ok(Self {
            manifest: EditManifest::default(),
            length: 0,
            out: BufWriter::new(storage.create_part("")?),
            storage,
        })
    }

    pub fn add(&mut self, side: EditSide, row: &EncodedRow) -> Result<()> {
        let side_flag = if side == EditSide::After {
            FLAG_AFTER
        } else {
            0
        };
        let rowid_flag = if row.rowid.is_some() {
            FLAG_HAS_ROWID
        } else {
            0
        };
        self.out.write_all(&[side_flag | rowid_flag])?;
        self.out.write_all(&row.rowid.unwrap_or(0).to_le_bytes())?;
        self.out
            .write_all(&(row.bytes.len() as u64).to_le_bytes())?;
        self.length += (ROW_HEADER_BYTES + row.bytes.len()) as u64;
        Ok(self.out.write_all(&row.bytes)?)
    }

    pub fn finish(mut self) -> Result<Edit> {
        let manifest = serde_json::to_vec(&self.manifest).map_err(io::Error::from)?;
        self.out.write_all(&manifest)?;
        self.out.write_all(&(manifest.len() as u64).to_le_bytes())?;
        self.out.flush()?;
        Ok(Edit {
            manifest: self.manifest,
            file: self.storage,
        })
    }
}

#[test]
fn a_manifest_keeps_the_field_names_that_vaults_hold() {
    let json = r#"{"tables":[],"marks":[[1,2],[3,4]],"guards_keys":true}"#;
    let manifest: EditManifest = serde_json::from_str(json).unwrap();
    assert_eq!(
        manifest.header_ids.unwrap()[1],
        HeaderIds {
            user_version: 3,
            application_id: 4
        }
    );
    assert_eq!(serde_json::to_string(&manifest).unwrap(), json);
}
