//! `.preimage` journals: one SQLite database in which every checkpoint lists the whole tree.

mod journal;
mod prune;
mod record;
mod tables;

use std::io;

use super::{
    Colour, Input, Inventory, Lifetime, OpenStore, Output, Parser, Pruner, Source, Stamp, StoreInfo,
};
use crate::config::Context;
use crate::model::{AbsPath, Problem, ProblemKind, Store};
use crate::sqlite;
use journal::{Checkpoint, Journal, Rows, journal_path};
use record::KIND;

pub(super) struct Preimage;

impl Source for Preimage {
    fn info(&self) -> StoreInfo {
        StoreInfo {
            kind: KIND,
            title: "preimage",
            description: "The whole project at each of preimage's checkpoints.",
            colour: Colour {
                light: "#7a55d1",
                dark: "#ab8ff3",
            },
            agent_titles: &[],
        }
    }

    fn folder_name(&self) -> Option<&'static str> {
        Some(".preimage")
    }

    fn open(&self, store: &Store, _: &Context) -> io::Result<Box<dyn OpenStore>> {
        match Journal::open(&journal_path(store)) {
            Ok(Some(journal)) => Ok(Box::new(journal)),
            Ok(None) => Err(io::Error::other("its journal is gone")),
            Err(problem) => Err(io::Error::other(problem.message)),
        }
    }

    fn lifetime(&self, _: &Store, _: &Context) -> Lifetime {
        Lifetime::endless("preimage keeps checkpoints until they are pruned by hand.")
    }

    fn pruner(&self) -> Option<&dyn Pruner> {
        Some(&prune::JournalPruner)
    }
}

/// The journal is the only part.
impl Parser for Preimage {
    type Part = AbsPath;

    const RECHECKS_CHEAPLY: bool = true;

    fn list(&self, input: &Input<'_>) -> Result<Inventory<AbsPath>, Problem> {
        let path = journal_path(input.store);
        Ok(Inventory::single(Stamp::of_database(&path), path))
    }

    fn parse(
        &self,
        input: &Input<'_>,
        path: AbsPath,
        output: &mut Output<'_>,
    ) -> Result<(), Problem> {
        output.bytes = sqlite::size(&path);
        output.is_unsettled = sqlite::is_being_written(&path);
        let (Some(project), Some(journal)) = (&input.store.project, Journal::open(&path)?) else {
            return Ok(());
        };

        let mut checkpoints = Vec::new();
        for checkpoint in journal.checkpoints()? {
            match checkpoint {
                Ok(checkpoint) if checkpoint.is_writing => {
                    let message = format!(
                        "Checkpoint {} is unfinished, so it is left out.",
                        checkpoint.native_id()
                    );
                    output
                        .problems
                        .push(Problem::new(ProblemKind::Unfinished, &path, message));
                }
                Ok(checkpoint) => checkpoints.push(checkpoint),
                Err(problem) => output.problems.push(problem),
            }
        }

        // The rows of the checkpoint that was built last. It is mostly the next one's base.
        let mut last_built: Option<(String, Rows)> = None;
        output.add_chain(
            &checkpoints,
            Checkpoint::native_id,
            |checkpoint, previous| {
                is_unchanged(&journal, checkpoint, previous.stamp, previous.must_recheck)
            },
            |checkpoint, base| {
                let rows = journal.rows(checkpoint)?;
                let base = base.and_then(|base| {
                    let kept = last_built
                        .take()
                        .filter(|(key, _)| *key == base.native_id());
                    kept.or_else(|| Some((base.native_id(), journal.rows(base).ok()?)))
                });
                let record = record::build(project, &path, checkpoint, &rows, base.as_ref());
                last_built = Some((checkpoint.native_id(), rows));
                Ok(record)
            },
        );
        Ok(())
    }
}

fn is_unchanged(
    journal: &Journal,
    checkpoint: &Checkpoint,
    stamp: &str,
    must_recheck: bool,
) -> bool {
    let Some(row_count) = stamp.strip_prefix(&checkpoint.stamp_start()) else {
        return false;
    };
    // Early versions wrote without a transaction, so a checkpoint that was short of rows may have gained them since.
    let was_whole = row_count == checkpoint.file_count.to_string();
    (was_whole && !must_recheck)
        || journal
            .row_count(checkpoint)
            .is_ok_and(|now| now.to_string() == row_count)
}
