//! A file's metadata, and when its timestamps can be trusted.

use std::io;
use std::time::{Duration, SystemTime};

use jiff::Timestamp;

/// FAT stores times to two seconds, the coarsest of any common file system.
const TIME_RESOLUTION: Duration = Duration::from_secs(2);

/// Whether an error means that nothing is at the path.
pub(crate) fn is_missing(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
    )
}

/// Whether `time` is so recent that the file could change again and keep the same timestamp. Git calls this "racy".
pub(crate) fn is_racy(time: SystemTime) -> bool {
    is_racy_at(time, SystemTime::now())
}

pub(crate) fn is_racy_at(time: SystemTime, now: SystemTime) -> bool {
    now.duration_since(time)
        .unwrap_or_else(|ahead| ahead.duration())
        < TIME_RESOLUTION
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    File,
    Link,
    Folder,
    /// A pipe, socket or device.
    Special,
}

impl Kind {
    pub(super) fn of(is_link: bool, is_folder: bool, is_file: bool) -> Self {
        if is_link {
            Self::Link
        } else if is_folder {
            Self::Folder
        } else if is_file {
            Self::File
        } else {
            Self::Special
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Stat {
    pub kind: Kind,
    pub size: u64,
    pub mode: u32,
    pub modified: SystemTime,
    /// On Unix the inode's change time, which programs cannot set back.
    pub changed: SystemTime,
    /// The device and inode numbers, on systems that have them.
    pub identity: Option<(u64, u64)>,
    /// The number of hard links to the file.
    pub name_count: u64,
    /// Its bytes are only in the cloud, and reading it would download them.
    pub is_online_only: bool,
}

impl Stat {
    /// A hash of the metadata, which changes whenever the file does. It is reliable only if the file's times were not
    /// [racy](is_racy) when they were read.
    pub fn mark(&self) -> i64 {
        let hash = blake3::hash(self.facts().as_flattened());
        i64::from_le_bytes(std::array::from_fn(|place| hash.as_bytes()[place]))
    }

    /// The fields that [`Self::mark`] hashes.
    pub fn facts(&self) -> [[u8; 16]; 5] {
        let nanos = |time: SystemTime| {
            time.duration_since(SystemTime::UNIX_EPOCH)
                .unwrap_or_default()
                .as_nanos()
        };
        [
            self.size.into(),
            self.mode.into(),
            nanos(self.modified),
            nanos(self.changed),
            self.identity.unwrap_or_default().1.into(),
        ]
        .map(u128::to_le_bytes)
    }

    /// The modification time, cut to milliseconds as it is in the index and the vault.
    pub fn modified_at(&self) -> Option<Timestamp> {
        Timestamp::from_millisecond(Timestamp::try_from(self.modified).ok()?.as_millisecond()).ok()
    }
}
