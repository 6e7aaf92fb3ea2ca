//! Verifying the vault, and repairing it.

use serde::Serialize;

use super::engine::Engine;
use crate::error::Result;
use crate::model::{Digest, Phase, Problem, ProblemKind};
use crate::vault::{self, CheckReport, RepairReport, Vault, VaultWriteLock, VaultWriter};

#[derive(Debug, Serialize)]
pub struct RepairPlan {
    /// The plan's id. It is the same for as long as the same things are damaged.
    pub plan: String,
    /// Empty if the vault is sound.
    pub problems: Vec<Problem>,
}

impl Engine {
    fn report_checking(&self, done: usize, total: usize) {
        (self.history.events).progress(Phase::Checking, done, Some(total), || None)
    }

    fn verify(&self) -> Result<CheckReport> {
        match Vault::open_existing(&self.context().vault_path())? {
            Some(vault) => vault::check(&vault, |done, total| self.report_checking(done, total)),
            None => Ok(CheckReport::default()),
        }
    }

    /// Verifies every blob and reference in the vault.
    pub fn check(&self) -> Result<CheckReport> {
        let report = self.verify()?;
        if !report.problems.is_empty() {
            // A vault that cannot be written must still get its report.
            let _ = VaultWriteLock::acquire(&self.context().vault_path()).and_then(|lock| {
                VaultWriter::open(&lock)?.transaction(|transaction| transaction.forget_stats())
            });
        }
        Ok(report)
    }

    /// Whether hooks have left copies that the vault has not taken in.
    pub fn has_waiting_copies(&self) -> bool {
        !vault::Spool::beside(&self.context().vault_path()).is_empty()
    }

    pub fn plan_repair(&self) -> Result<RepairPlan> {
        let path = self.context().vault_path();
        let problems = match self.verify() {
            Ok(report) => report.problems,
            Err(error) if error.is_vault_damage => {
                vec![Problem::new(
                    ProblemKind::Damaged,
                    &path,
                    "It is too damaged to be read as it is.",
                )]
            }
            Err(error) => return Err(error),
        };
        let mut id = Digest::new("repair", path.as_str());
        problems
            .iter()
            .for_each(|problem| _ = id.add(problem.path.as_str()));
        Ok(RepairPlan {
            plan: id.finish(),
            problems,
        })
    }

    /// Saves all that can be read into a sound vault, and keeps the old file. It leaves a sound vault alone.
    pub fn repair(&self, plan: &RepairPlan) -> Result<RepairReport> {
        if plan.problems.is_empty() {
            return Ok(RepairReport::default());
        }
        let lock = VaultWriteLock::acquire(&self.context().vault_path())?;
        let rebuild = || {
            vault::repair(&lock, self.context(), &|done, total| {
                self.report_checking(done, total)
            })
        };
        let mut report = rebuild()?;
        let was_waiting = self.has_waiting_copies();
        // Opening it takes in what the hooks have left in the spool meanwhile, and that may be damaged too.
        drop(VaultWriter::open(&lock)?);
        vault::keep_damaged_entries(&lock, &mut report)?;
        if was_waiting && !self.verify()?.problems.is_empty() {
            report.follow_with(rebuild()?);
        }
        drop(lock);
        self.indexer.retry_after_rebuild(|| {
            self.indexer.forget_store(&self.context().data_dir)?;
            self.indexer.refresh_vault()
        })?;
        Ok(report)
    }
}
