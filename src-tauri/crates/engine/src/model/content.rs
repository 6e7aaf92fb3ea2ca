//! Identifies bytes by their hash, and describes what is at a path.

use std::io::{self, Write};

use serde::{Deserialize, Serialize};

pub(crate) type Hash = blake3::Hash;

pub(crate) fn hex(digest: &[u8]) -> String {
    hex::encode(digest)
}

/// Identifies some bytes by their hash and size, without holding them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Content {
    pub hash: Hash,
    pub size: u64,
}

impl Content {
    pub fn of(bytes: &[u8]) -> Self {
        Self {
            hash: blake3::hash(bytes),
            size: bytes.len() as u64,
        }
    }
}

/// What is at a path. A link's content is its target.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum State {
    Absent,
    /// The mode is unknown for a folder that is yet to be made.
    Folder {
        mode: Option<u32>,
    },
    File {
        content: Content,
        mode: u32,
    },
    Link {
        content: Content,
    },
}

impl State {
    pub fn content(&self) -> Option<Content> {
        match *self {
            Self::File { content, .. } | Self::Link { content } => Some(content),
            Self::Absent | Self::Folder { .. } => None,
        }
    }

    pub fn is_folder(&self) -> bool {
        matches!(self, Self::Folder { .. })
    }

    /// Like `==`, except that any two folders match, because a folder's mode never holds up a restore.
    pub fn matches(&self, other: &Self) -> bool {
        self == other || (self.is_folder() && other.is_folder())
    }

    /// A short string that is equal for two states exactly when they match.
    pub fn fingerprint(&self) -> String {
        match self {
            Self::Absent => "absent".into(),
            Self::Folder { .. } => "folder".into(),
            Self::File { content, mode } => format!("file:{mode:o}:{}", content.hash),
            Self::Link { content } => format!("link:{}", content.hash),
        }
    }
}

/// A writer that hashes the bytes that pass through it.
pub(crate) struct Hashing<W> {
    inner: W,
    hasher: blake3::Hasher,
}

impl<W: Write> Hashing<W> {
    pub fn new(inner: W) -> Self {
        Self {
            inner,
            hasher: blake3::Hasher::new(),
        }
    }

    pub fn content(&self) -> Content {
        Content {
            hash: self.hasher.finalize(),
            size: self.hasher.count(),
        }
    }
}

impl<W: Write> Write for Hashing<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.inner.write(bytes)?;
        self.hasher.update(&bytes[..written]);
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}
