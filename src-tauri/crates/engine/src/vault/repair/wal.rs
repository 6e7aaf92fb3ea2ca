//! Folds the vault's write-ahead log into its file, as SQLite would if it could still open it.
//!
//! The format is in <https://sqlite.org/fileformat2.html#the_write_ahead_log>.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use super::pages::{PAGE, u32_at};
use crate::disk;
use crate::model::AbsPath;

const HEADER: usize = 32;
const FRAME_HEADER: usize = 24;
/// With its last bit set, the checksums read words as big-endian.
const MAGIC: u32 = 0x377f_0682;

struct Checksum {
    sums: [u32; 2],
    is_big_endian: bool,
}

impl Checksum {
    fn add(&mut self, bytes: &[u8]) {
        for (place, word) in bytes.as_chunks::<4>().0.iter().enumerate() {
            let word = u32::from_be_bytes(*word);
            let word = if self.is_big_endian {
                word
            } else {
                word.swap_bytes()
            };
            self.sums[place % 2] = word.wrapping_add(self.sums[0]).wrapping_add(self.sums[1]);
        }
    }

    fn is(&self, stored: &[u8]) -> bool {
        self.sums == [u32_at(stored, 0), u32_at(stored, 4)]
    }
}

/// The vault's number of pages after the last sound commit, and where in the log each page's last image lies.
fn committed(mut log: &File) -> Option<(u32, BTreeMap<u32, u64>)> {
    let mut header = [0; HEADER];
    log.read_exact(&mut header).ok()?;
    let magic = Some(u32_at(&header, 0)).filter(|magic| magic & !1 == MAGIC)?;
    let mut checksum = Checksum {
        sums: [0; 2],
        is_big_endian: magic & 1 == 1,
    };
    checksum.add(&header[..24]);
    let (mut size, mut images, mut uncommitted) = (None, BTreeMap::new(), Vec::new());
    let mut frame = [0; FRAME_HEADER + PAGE];
    for offset in (HEADER as u64..).step_by(frame.len()) {
        if log.read_exact(&mut frame).is_err() {
            break;
        }
        checksum.add(&frame[..8]);
        checksum.add(&frame[FRAME_HEADER..]);
        let page = u32_at(&frame, 0);
        if page == 0 || frame[8..16] != header[16..24] || !checksum.is(&frame[16..]) {
            break;
        }
        uncommitted.push((page, offset + FRAME_HEADER as u64));
        if let pages @ 1.. = u32_at(&frame, 4) {
            size = Some(pages);
            images.extend(uncommitted.drain(..));
        }
    }
    Some((size?, images))
}

/// The log stays as it is, so this can be stopped and run again.
pub(super) fn fold_in(vault: &AbsPath) -> io::Result<()> {
    let mut log = match File::open(vault.with_suffix("-wal").to_path()) {
        Err(error) if disk::is_missing(&error) => return Ok(()),
        log => log?,
    };
    let Some((size, images)) = committed(&log) else {
        return Ok(());
    };
    let mut file = File::options().write(true).open(vault.to_path())?;
    let mut image = [0; PAGE];
    for (page, offset) in images.range(..=size) {
        log.seek(SeekFrom::Start(*offset))?;
        log.read_exact(&mut image)?;
        file.seek(SeekFrom::Start(u64::from(page - 1) * PAGE as u64))?;
        file.write_all(&image)?;
    }
    file.set_len(u64::from(size) * PAGE as u64)?;
    crate::disk::sync_file(&file)
}
