//! Copying other stores' snapshots into the vault, under the same ids.

use std::collections::HashMap;
use std::io;

use crate::config::Moves;
use crate::error::{Code, Error, Result};
use crate::history::{Contents, History, Side, WriteGuard};
use crate::index::{IndexedEntry, IndexedSnapshot};
use crate::model::Unavailability;
use crate::model::{AbsPath, Content, Entry, EntryState, Hashing, Phase, Snapshot, Stored};
use crate::sources::write_rows;
use crate::vault::{
    self, BlobStore, Files, ForgottenContents, KeptTable, SnapshotRow, Transaction, held_blob,
};

/// A snapshot with fewer files is not worth keeping as changes from another.
const FEWEST_CHAINED: usize = 10;

pub(crate) struct Copier<'a> {
    history: &'a History,
    transaction: &'a Transaction<'a>,
    contents: Contents<'a>,
    forgotten: ForgottenContents<'a>,
    /// The contents that have been read, by store and locator, so that a file which a thousand trees share is read once.
    read: HashMap<(AbsPath, String), Content>,
    /// The number and files of the last copy that was made, which the next may be stored as changes from.
    last: Option<(i64, Files)>,
}

impl<'a> Copier<'a> {
    pub fn new(
        history: &'a History,
        transaction: &'a Transaction<'a>,
        guard: &'a WriteGuard,
    ) -> Result<Self> {
        let contents = Contents::new(history, guard);
        let forgotten = ForgottenContents::load(transaction, Moves::load(&history.context))?;
        Ok(Self {
            history,
            transaction,
            contents,
            forgotten,
            read: HashMap::new(),
            last: None,
        })
    }

    /// Fills the gaps in the copy with this number, and mends its damaged blobs. Nothing sound in it is replaced.
    pub fn complete(
        &mut self,
        number: i64,
        original: &IndexedSnapshot,
        pinned: bool,
    ) -> Result<()> {
        let mut saved = self
            .transaction
            .snapshot(number)?
            .map(|row| self.transaction.files(&row))
            .transpose()?
            .unwrap_or_default();
        saved.retain(|_, (entry, _)| match entry.held {
            EntryState::Present(Stored {
                hash: Some(hash),
                size,
                ..
            }) => BlobStore::of(self.transaction).holds(Content { hash, size }),
            _ => false,
        });
        let captures = self.transaction.captures_in(number)?;
        let tables = self.transaction.kept_tables(number)?;
        vault::drop_snapshot(self.transaction, number)?;
        self.last = None;
        let number = self.copy_except(original, saved, pinned)?;
        for (path, names) in captures {
            vault::add_capture(self.transaction, number, &path, &names)?;
        }
        tables
            .iter()
            .filter(|table| BlobStore::of(self.transaction).holds(table.rows))
            .try_for_each(|table| vault::add_kept_table(self.transaction, number, table))
    }

    pub fn copy(&mut self, original: &IndexedSnapshot, pinned: bool) -> Result<()> {
        self.copy_except(original, Files::new(), pinned).map(drop)
    }

    /// Copies a snapshot, except for `files`, which are in the vault already. Returns the copy's number.
    fn copy_except(
        &mut self,
        original: &IndexedSnapshot,
        mut files: Files,
        pinned: bool,
    ) -> Result<i64> {
        let is_present = |entry: &Entry| matches!(entry.held, EntryState::Present(_));
        let listed = self.history.index.entries(original)?;
        let mut failure = original.snapshot.unavailable.clone();
        for (done, indexed) in listed.iter().enumerate() {
            let path = &indexed.entry.path;
            self.history
                .events
                .progress(Phase::Saving, done, Some(listed.len()), || {
                    Some(path.clone())
                });
            if !files.contains_key(path) {
                let held = self.save(original, indexed)?.unwrap_or_else(|reason| {
                    EntryState::Unavailable {
                        reason: failure.insert(reason).as_str().into(),
                        size: None,
                    }
                });
                files.insert(
                    path.clone(),
                    (
                        Entry {
                            held,
                            ..indexed.entry.clone()
                        }
                        .into(),
                        None,
                    ),
                );
            }
        }
        // If no file could be read, the store is most likely locked. An empty copy would go on hiding the snapshot later.
        if let Some(reason) = failure
            .as_ref()
            .filter(|_| !files.values().any(|(entry, _)| is_present(entry)))
        {
            return Err(cannot_copy(&original.snapshot, reason));
        }

        let snapshot = Snapshot {
            pinned,
            ..original.snapshot.clone()
        };
        for draft in vault::drafts_of(self.transaction, &snapshot)? {
            if self
                .transaction
                .files(&draft)?
                .iter()
                .all(|(path, (old, _))| {
                    files.get(path).is_some_and(|(new, _)| new.held == old.held)
                })
            {
                vault::drop_snapshot(self.transaction, draft.number)?;
            }
        }
        let base = vault::last_copy_like(self.transaction, &snapshot)?
            // A copy with gaps shares no rows, because each gap is later filled from its own original.
            .filter(|base| {
                base.snapshot.time <= snapshot.time
                    && files.len() >= FEWEST_CHAINED
                    && failure.is_none()
            });
        let old = match (&base, self.last.take()) {
            (Some(base), Some((number, files))) if base.number == number => files,
            (Some(base), _) => self.transaction.files(base)?,
            (None, _) => Files::new(),
        };
        let coverage = original.coverage.clone();
        let is_trusted = original.is_trusted;
        let copied = Some(self.history.context.now());
        let mut row = SnapshotRow {
            number: 0,
            series: 0,
            snapshot,
            coverage,
            is_trusted,
            copied,
            hook: None,
        };
        self.transaction
            .add_snapshot(&mut row, &files, base.as_ref().zip(Some(&old)))?;
        self.copy_captures(row.number, original, &files)?;
        self.last = Some((row.number, files));
        Ok(row.number)
    }

    /// Gives the copy with this number, whose entries are `files`, its original's captured databases and their rows.
    pub fn copy_captures(
        &mut self,
        number: i64,
        original: &IndexedSnapshot,
        files: &Files,
    ) -> Result<()> {
        let project = &original.snapshot.project;
        let Ok(reader) = self.contents.reader(&original.store) else {
            return Ok(());
        };
        for capture in reader.captures(&original.key).unwrap_or_default() {
            let names = Vec::from_iter(capture.tables.iter().map(|table| table.name.clone()));
            vault::add_capture(self.transaction, number, &capture.path, &names)?;
            let database = AbsPath::new(&project.to_path().join(&capture.path));
            let is_forgotten = files.get(&database).is_some_and(|(entry, _)| {
                matches!(
                    &entry.held,
                    EntryState::Unavailable {
                        reason: Unavailability::Forgotten,
                        ..
                    }
                )
            });
            if !capture.has_rows || is_forgotten {
                continue;
            }
            for table in capture.tables {
                let mut write = |out: &mut dyn io::Write| {
                    write_rows(
                        reader.as_mut(),
                        &original.key,
                        &capture.path,
                        &table.name,
                        out,
                    )
                };
                // It is hashed first, so that what was forgotten never enters the vault. A table that cannot be read
                // costs only itself.
                let mut hashing = Hashing::new(io::sink());
                if write(&mut hashing).is_err()
                    || self
                        .forgotten
                        .instead_of(&database, hashing.content().hash)
                        .is_some()
                {
                    continue;
                }
                let saved = if BlobStore::of(self.transaction).holds(hashing.content()) {
                    Ok(hashing.content())
                } else {
                    BlobStore::put(self.transaction, |out| write(out))?
                };
                if let Ok(rows) = saved {
                    let kept = KeptTable {
                        path: capture.path.clone(),
                        name: table.name,
                        ddl: table.ddl,
                        rows,
                    };
                    vault::add_kept_table(self.transaction, number, &kept)?;
                }
            }
        }
        Ok(())
    }

    /// The inner error is the store's, and costs this one file.
    fn save(
        &mut self,
        original: &IndexedSnapshot,
        indexed: &IndexedEntry,
    ) -> Result<Result<EntryState, String>> {
        let (EntryState::Present(stored), Side::Present(copy)) =
            (&indexed.entry.held, Side::stored(&original.store, indexed))
        else {
            return Ok(Ok(indexed.entry.held.clone()));
        };
        let key = (original.store.path.clone(), stored.locator.clone());
        let is_in_vault = |content: &Content| BlobStore::of(self.transaction).holds(*content);
        let known = match self.read.get(&key) {
            // A snapshot that could not be copied took its blobs back with it.
            Some(content) => Some(*content)
                .filter(|content| BlobStore::of(self.transaction).find(content.hash).is_ok()),
            None => stored
                .hash
                .map(|hash| Content {
                    hash,
                    size: stored.size,
                })
                .filter(is_in_vault),
        };
        let content = match known.map_or_else(|| self.contents.read(&copy, &mut io::sink()), Ok) {
            Ok(content) => content,
            Err(reason) => return Ok(Err(reason)),
        };
        if let Some(instead) = self.forgotten.instead_of(&indexed.entry.path, content.hash) {
            return Ok(Ok(instead));
        }
        if known.is_none() {
            let fill = |out: &mut dyn io::Write| match self.contents.read(&copy, out) {
                Ok(again) if again == content => Ok(()),
                again => Err(cannot_copy(
                    &original.snapshot,
                    &again
                        .err()
                        .unwrap_or_else(|| "it is still being written".into()),
                )),
            };
            BlobStore::put_verified(self.transaction, content, fill)?;
        }
        self.read.insert(key, content);
        Ok(Ok(held_blob(content, copy.is_link, copy.mode)))
    }
}

fn cannot_copy(snapshot: &Snapshot, reason: &str) -> Error {
    Error::new(
        Code::Unavailable,
        format!(
            "Cannot copy snapshot {} into the vault: {reason}. Try again, or choose another.",
            snapshot.id
        ),
    )
}
