//! Calls that the vault's reader and the api layer still make without a writer.

use std::io::{self, Write};

use super::blobs::BlobStore;
use super::check::{CheckReport, check};
use super::database::Vault;
use super::moves::{relink, take_back_relink};
use super::prune::{bytes_freed_by_removing, remove_snapshots};
use super::transaction::{Transaction, in_transaction};
use crate::error::Result;
use crate::model::{AbsPath, Hash};

impl Vault {
    pub fn weigh(&self, numbers: &[i64]) -> Result<u64> {
        bytes_freed_by_removing(self, numbers)
    }

    pub fn remove_snapshots(&self, numbers: &[i64]) -> Result<()> {
        in_transaction(self, |transaction| remove_snapshots(transaction, numbers))?;
        let _ = self.connection.execute_batch("PRAGMA busy_timeout = 2000; PRAGMA wal_checkpoint(TRUNCATE)");
        Ok(())
    }

    pub fn find_blob(&self, hash: Hash) -> io::Result<(i64, u64)> {
        BlobStore::of(self).find(hash)
    }

    pub fn read_blob(&self, hash: Hash, out: &mut dyn Write) -> io::Result<()> {
        BlobStore::of(self).read(hash, out)
    }

    pub fn check(&self, progress: impl Fn(usize, usize)) -> Result<CheckReport> {
        check(self, progress)
    }

    pub fn forget_stats(&self) -> Result<()> {
        in_transaction(self, |transaction| transaction.forget_stats())
    }

    pub fn durably<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        in_transaction(self, |_| work())
    }

    pub fn relink(&self, from: &AbsPath, to: &AbsPath) -> Result<()> {
        relink(&Transaction(self), from, to)
    }

    pub fn take_back_relink(&self, from: &AbsPath, to: &AbsPath) -> Result<()> {
        take_back_relink(&Transaction(self), from, to)
    }
}
