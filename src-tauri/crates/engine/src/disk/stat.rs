//! What a disk says of a file without reading it.

use std::time::SystemTime;

use jiff::Timestamp;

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
    pub identity: Option<(u64, u64)>,
    /// More than one for a hard link.
    pub name_count: u64,
}

impl Stat {
    /// Differs after any change to the file. It can be relied on only if it was taken once the file had settled.
    pub fn mark(&self) -> i64 {
        let hash = blake3::hash(self.facts().as_flattened());
        i64::from_le_bytes(std::array::from_fn(|place| hash.as_bytes()[place]))
    }

    pub fn facts(&self) -> [[u8; 16]; 5] {
        let nanos = |time: SystemTime| time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_nanos();
        [
            self.size.into(),
            self.mode.into(),
            nanos(self.modified),
            nanos(self.changed),
            self.identity.unwrap_or_default().1.into(),
        ]
        .map(u128::to_le_bytes)
    }

    /// To the millisecond, as it is stored.
    pub fn modified_at(&self) -> Option<Timestamp> {
        Timestamp::from_millisecond(Timestamp::try_from(self.modified).ok()?.as_millisecond()).ok()
    }
}
