//! Reading a store that keeps each version as a plain file.

use std::fs::File;
use std::io::{self, Write};

use crate::disk::{Stat, Tree};
use crate::model::{AbsPath, EntryState, RelPath, Stored};
use crate::sources::OpenStore;

/// Reads whole copies whose locators are their paths beneath one folder.
pub(crate) struct Copies {
    tree: Tree,
    if_missing: &'static str,
}

impl Copies {
    /// `if_missing` says why a copy may be gone. It completes the sentence "It is unavailable: …".
    pub fn beneath(folder: &AbsPath, if_missing: &'static str) -> io::Result<Box<dyn OpenStore>> {
        Ok(Box::new(Self {
            tree: Tree::open(folder)?,
            if_missing,
        }))
    }

    fn open(&self, stored: &Stored) -> io::Result<File> {
        let path = RelPath::from_stored(&stored.locator).ok_or(io::ErrorKind::InvalidFilename)?;
        self.tree
            .open_file(&path)
            .map_err(|error| match error.kind() {
                io::ErrorKind::NotFound => io::Error::other(self.if_missing),
                _ => error,
            })
    }
}

impl OpenStore for Copies {
    fn probe(&mut self, stored: &Stored) -> io::Result<()> {
        expect_length(self.open(stored)?.metadata()?.len(), stored)
    }

    fn read(&mut self, stored: &Stored, out: &mut dyn Write) -> io::Result<()> {
        expect_length(io::copy(&mut self.open(stored)?, out)?, stored)
    }
}

fn expect_length(length: u64, stored: &Stored) -> io::Result<()> {
    if length == stored.size {
        Ok(())
    } else {
        Err(io::Error::other(wrong_length(length, stored.size)))
    }
}

pub(crate) fn wrong_length(found: u64, expected: u64) -> String {
    let fault = if found < expected {
        "is truncated"
    } else {
        "has the wrong length"
    };
    format!("its copy {fault} ({found} bytes, not {expected})")
}

/// The entry for a copy that [`Copies`] will read. `mode` is `None` if the tool does not keep it.
pub(crate) fn present(copy: &RelPath, stat: &Stat, mode: Option<u32>) -> EntryState {
    EntryState::Present(Stored {
        is_link: false,
        mode,
        size: stat.size,
        locator: copy.to_string(),
        hash: None,
    })
}
