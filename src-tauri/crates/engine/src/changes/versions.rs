//! From a link's reference to a version, to that version's bytes.

use std::collections::HashMap;
use std::rc::Rc;

use crate::error::{Code, Error, Result};
use crate::history::{Contents, History, Side, disk_side};
use crate::index::{Held, IndexedSnapshot, VersionRef};
use crate::model::{AbsPath, Content, Hash, State};

/// Remembers the snapshots that it has looked up, since the files of a change share a few.
pub(crate) struct Versions<'a> {
    history: &'a History,
    snapshots: HashMap<i64, Rc<IndexedSnapshot>>,
}

impl<'a> Versions<'a> {
    pub fn new(history: &'a History) -> Self {
        Self {
            history,
            snapshots: HashMap::new(),
        }
    }

    pub fn snapshot(&mut self, number: i64) -> Result<Rc<IndexedSnapshot>> {
        if let Some(known) = self.snapshots.get(&number) {
            return Ok(known.clone());
        }
        let gone = || {
            Error::new(
                Code::Changed,
                "The history changed while it was being read. Try again.",
            )
        };
        let found = Rc::new(self.history.index.numbered(number)?.ok_or_else(gone)?);
        self.snapshots.insert(number, found.clone());
        Ok(found)
    }

    pub fn side(
        &mut self,
        path: &AbsPath,
        version: &VersionRef,
        contents: &mut Contents<'_>,
    ) -> Result<Side> {
        let holder = self.snapshot(version.snapshot)?;
        Ok(match &version.held {
            Held::Absent => Side::Absent(None),
            Held::OnDisk { .. } => disk_side(self.history, &holder, path, contents)?,
            Held::Restored {
                size,
                hash,
                mode,
                is_link,
            } => {
                let hash = hash.parse().unwrap_or(Hash::from_bytes([0; 32]));
                let content = Content { hash, size: *size };
                let state = match mode {
                    Some(mode) if !is_link => State::File {
                        content,
                        mode: *mode,
                    },
                    _ => State::Link { content },
                };
                Side::restored(&holder.store, state)
            }
            Held::Stored { .. } | Held::Unavailable => {
                match self.history.index.entry(&holder, path)? {
                    Some(entry) => Side::stored(&holder.store, &entry),
                    None => Side::Unknown("its snapshot no longer lists it".into()),
                }
            }
        })
    }

    /// `None` if there is no file, or it cannot be read.
    pub fn hash(
        &mut self,
        path: &AbsPath,
        version: &VersionRef,
        contents: &mut Contents<'_>,
    ) -> Result<Option<Hash>> {
        if let Some(known) = version.held.hash().and_then(|hash| hash.parse().ok()) {
            return Ok(Some(known));
        }
        let side = self.side(path, version, contents)?;
        let content = side.copy().and_then(|copy| contents.content(copy).ok());
        Ok(content.map(|content| content.hash))
    }
}
