//! A write transaction. Every function that changes the vault's tables takes one.

use std::ops::Deref;

use rusqlite::TransactionBehavior;

use super::database::{Vault, failure};
use crate::error::Result;

/// Proof that a write transaction is open. Outside this folder, only a [`VaultWriter`](super::VaultWriter) hands one
/// out, so it is also proof that the write lock is held.
pub(crate) struct Transaction<'a>(&'a Vault);

/// A transaction reads its own writes.
impl Deref for Transaction<'_> {
    type Target = Vault;

    fn deref(&self) -> &Vault {
        self.0
    }
}

/// When this returns, either all that `work` wrote is synced to the disk, or none of it was written.
pub(super) fn in_transaction<T>(
    vault: &Vault,
    work: impl FnOnce(&Transaction<'_>) -> Result<T>,
) -> Result<T> {
    let open =
        rusqlite::Transaction::new_unchecked(&vault.connection, TransactionBehavior::Immediate)
            .map_err(|error| failure(&vault.path, &error))?;
    let value = work(&Transaction(vault));
    // After a rollback, other packs get the ids of those that were added.
    vault.recent_packs.take();
    let value = value?;
    open.commit()
        .map_err(|error| failure(&vault.path, &error))?;
    Ok(value)
}

impl Transaction<'_> {
    /// If `work` fails, its writes are rolled back and the rest of the transaction can go on.
    pub fn savepoint(&self, work: impl FnOnce() -> Result<()>) -> Result<()> {
        self.run(|connection| connection.execute_batch("SAVEPOINT attempt"))?;
        let outcome = work();
        let ending = if outcome.is_ok() {
            "RELEASE attempt"
        } else {
            self.recent_packs.take();
            "ROLLBACK TO attempt; RELEASE attempt"
        };
        outcome.and(self.run(|connection| connection.execute_batch(ending)))
    }
}
