//! Streams a file of JSON lines that a tool appends to, and later goes on from where the last reading stopped.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};

use serde::{Deserialize, Serialize};

/// A longer row is a pasted file or picture, and is skipped.
const LONGEST_ROW: u64 = 32 << 20;
/// How many bytes before a bookmark are compared, to tell a file that grew from one that was rewritten.
const CHECKED_BYTES: u64 = 256;

/// Where a reading stopped. Keep it in the part's memo. The default is the start of the file.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Bookmark {
    offset: u64,
    /// The hash of the bytes just before `offset`.
    check: String,
}

pub(crate) struct JsonLines {
    file: BufReader<File>,
    row: Vec<u8>,
}

impl JsonLines {
    pub fn new(file: File) -> Self {
        Self {
            file: BufReader::with_capacity(256 << 10, file),
            row: Vec::new(),
        }
    }

    /// For [`Self::row_at`] alone, which would fill a large buffer for each row.
    pub fn for_single_rows(file: File) -> Self {
        Self {
            file: BufReader::new(file),
            row: Vec::new(),
        }
    }

    /// Whether the file has only grown since the bookmark was made. If not, start again from a default bookmark.
    pub fn can_resume(&mut self, bookmark: &Bookmark) -> io::Result<bool> {
        Ok(self.hash_before(bookmark.offset)? == bookmark.check)
    }

    /// Reads again the row that started at `offset`.
    pub fn row_at(&mut self, offset: u64) -> io::Result<&[u8]> {
        self.file.seek(SeekFrom::Start(offset))?;
        self.read_row()?;
        Ok(without_bom(&self.row))
    }

    /// Passes each row after the bookmark to `take`, with its offset, and moves the bookmark past it. Returns whether
    /// the file ends in a row that is cut short. The writer may yet finish that row, so it is left for next time.
    pub fn read_on(
        &mut self,
        bookmark: &mut Bookmark,
        mut take: impl FnMut(&[u8], u64),
    ) -> io::Result<bool> {
        self.file.seek(SeekFrom::Start(bookmark.offset))?;
        loop {
            let mut length = self.read_row()?;
            let has_newline = self.row.ends_with(b"\n");
            if length as u64 == LONGEST_ROW && !has_newline {
                length += self.file.skip_until(b'\n')?;
            } else if has_newline
                || serde_json::from_slice::<serde::de::IgnoredAny>(&self.row).is_ok()
            {
                take(without_bom(&self.row), bookmark.offset);
            } else {
                bookmark.check = self.hash_before(bookmark.offset)?;
                return Ok(!self.row.trim_ascii().is_empty());
            }
            bookmark.offset += length as u64;
        }
    }

    fn read_row(&mut self) -> io::Result<usize> {
        self.row.clear();
        (&mut self.file)
            .take(LONGEST_ROW)
            .read_until(b'\n', &mut self.row)
    }

    fn hash_before(&mut self, offset: u64) -> io::Result<String> {
        let mut bytes = Vec::new();
        // Seeking empties the buffer, so these few bytes can be read without filling it.
        self.file
            .seek(SeekFrom::Start(offset.saturating_sub(CHECKED_BYTES)))?;
        self.file
            .get_mut()
            .take(offset.min(CHECKED_BYTES))
            .read_to_end(&mut bytes)?;
        Ok(blake3::hash(&bytes).to_hex()[..16].into())
    }
}

fn without_bom(row: &[u8]) -> &[u8] {
    row.strip_prefix("\u{feff}".as_bytes()).unwrap_or(row)
}
