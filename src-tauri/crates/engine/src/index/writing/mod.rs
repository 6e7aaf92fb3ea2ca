//! The methods that change the index's rows. Code outside `index` writes through the `Indexer`.

pub(super) mod changes;
pub(super) mod facts;
mod problems;
mod records;
mod update;

use rusqlite::params;

use super::rows::problem_from;
use super::sql::{beneath, collect};
use super::stores::{IndexedStore, find};
use super::{EntryKey, Index};
use crate::error::{Code, Result};
use crate::model::{AbsPath, Hash, Problem};
use crate::sources::Update;
use problems::{Owner, add_problems};

impl Index {
    /// Returns the store's id and revision. Returns `None`, and writes nothing, if another thread or process updated
    /// the store after `store` was read.
    pub(super) fn update(
        &self,
        store: &IndexedStore,
        update: &Update,
    ) -> Result<Option<(i64, i64)>> {
        let apply = |is_guarded| {
            self.write(|connection| update::apply(connection, store, update, is_guarded))
        };
        match apply(false) {
            // A record that breaks a constraint looks like damage at first. Guarding each record is slow, so that is
            // only tried second.
            Err(error) if error.code == Code::IndexDamaged => apply(true),
            outcome => outcome,
        }
    }

    /// Erases the hashes of these files, even from free pages and the log. A short secret could be guessed from one.
    pub(super) fn erase_hashes(&self, paths: &[AbsPath]) -> Result<()> {
        let sql = format!(
            "UPDATE entries SET hash = NULL WHERE file IN (SELECT id FROM files WHERE {})",
            beneath("path", "?1")
        );
        self.write(|connection| {
            paths
                .iter()
                .try_for_each(|path| connection.execute(&sql, [path]).map(drop))
        })?;
        self.scrub()
    }

    /// Keeps hashes that the stores lack, so that each copy is read for its hash only once.
    ///
    /// This is the one write that a query may make. It changes no answer, only how long the next one takes.
    pub fn keep_hashes(&self, hashes: &[(EntryKey, Hash)]) -> Result<()> {
        self.write(|connection| {
            let mut keep = connection.prepare_cached(
                "UPDATE entries SET hash = ?4 WHERE series = ?1 AND file = ?2 AND since = ?3",
            )?;
            hashes
                .iter()
                .try_for_each(|(EntryKey([series, file, since]), hash)| {
                    keep.execute(params![series, file, since, hash.as_bytes()])
                        .map(drop)
                })
        })
    }

    /// Removes a store with all that was read from it. Returns whether it was known.
    pub(super) fn forget_store(&self, path: &AbsPath) -> Result<bool> {
        Ok(self.read(|connection| find(connection, path))?.is_some()
            && self.write(|connection| update::remove_store(connection, path))?)
    }

    /// Replaces the problems that earlier searches met beneath `root`. Returns whether they differ.
    pub(super) fn set_search_problems(&self, root: &AbsPath, problems: &[Problem]) -> Result<bool> {
        let theirs = format!(
            "FROM problems WHERE store IS NULL AND {}",
            beneath("path", "?1")
        );
        let listing = format!("SELECT kind, path, message {theirs} ORDER BY rowid");
        if self.read(|connection| collect(connection, &listing, [root], problem_from))? == problems
        {
            return Ok(false);
        }
        self.write(|connection| {
            connection.execute(&format!("DELETE {theirs}"), [root])?;
            add_problems(connection, None, Owner::Nothing, problems).map(|()| true)
        })
    }
}
