//! `.preimage` journals: one SQLite database whose every checkpoint lists the whole tree.

mod journal;
mod prune;
mod record;
mod tables;

use std::io;

use super::{Colour, StoreInfo};
use super::{Known, Lifetime, Pruner, Reader, Source, Update};
use crate::config::Context;
use crate::model::{AbsPath, Problem, ProblemKind, Store};
use crate::sqlite;
use journal::{Checkpoint, Journal, Rows};

const KIND: &str = "preimage";

pub(super) struct Preimage;

fn journal_path(store: &Store) -> AbsPath {
    AbsPath::new(&store.path.to_path().join("journal.db"))
}

impl Source for Preimage {
    fn info(&self) -> StoreInfo {
        StoreInfo {
            kind: KIND,
            title: "preimage",
            description: "The whole project at each of preimage's checkpoints.",
            colour: Colour { light: "#7a55d1", dark: "#ab8ff3" },
            agent_titles: &[],
        }
    }

    fn folder_name(&self) -> Option<&'static str> {
        Some(".preimage")
    }

    fn rechecks_cheaply(&self) -> bool {
        true
    }

    fn cursor(&self, store: &Store, _: &Context) -> Option<String> {
        sqlite::cursor(&journal_path(store))
    }

    fn read(&self, store: &Store, known: &Known<'_>, _: &Context) -> Result<Update, Problem> {
        let path = journal_path(store);
        let mut update = Update {
            shared_bytes: sqlite::size(&path),
            unsettled: sqlite::is_being_written(&path),
            ..Update::default()
        };
        let (Some(project), Some(journal)) = (&store.project, Journal::open(&path)?) else { return Ok(update) };

        let mut checkpoints = Vec::new();
        for checkpoint in journal.checkpoints()? {
            match checkpoint {
                Ok(checkpoint) if checkpoint.is_writing => {
                    let message = format!("Checkpoint {} is unfinished, so it is left out.", checkpoint.native_id());
                    update.problems.push(Problem::new(ProblemKind::Unfinished, &path, message));
                }
                Ok(checkpoint) => {
                    let stands = still_stands(&journal, &checkpoint, known);
                    checkpoints.push((checkpoint, stands));
                }
                Err(problem) => update.problems.push(problem),
            }
        }

        // Each new checkpoint is given as its changes from the one before. Among the known ones, only the last can
        // be built on.
        let last_known =
            checkpoints.iter().rposition(|(_, stands)| *stands).filter(|last| last + 1 < checkpoints.len());
        let mut previous: Option<(String, Rows)> = None;
        for (position, (checkpoint, stands)) in checkpoints.iter().enumerate() {
            if *stands {
                update.unchanged.push(checkpoint.native_id());
                let rows = (Some(position) == last_known).then(|| journal.rows(checkpoint).ok()).flatten();
                previous = rows.map(|rows| (checkpoint.native_id(), rows));
                continue;
            }
            match journal.rows(checkpoint) {
                Ok(rows) => {
                    update.records.push(record::build(project, &path, checkpoint, &rows, previous.as_ref()));
                    previous = Some((checkpoint.native_id(), rows));
                }
                Err(problem) => update.problems.push(problem),
            }
        }
        Ok(update)
    }

    fn open(&self, store: &Store, _: &Context) -> io::Result<Box<dyn Reader>> {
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
        Some(self)
    }
}

fn still_stands(journal: &Journal, checkpoint: &Checkpoint, known: &Known<'_>) -> bool {
    let native_id = checkpoint.native_id();
    let Some(row_count) = known.stamp(&native_id).and_then(|stamp| stamp.strip_prefix(&checkpoint.stamp_start()))
    else {
        return false;
    };
    // Early versions wrote without a transaction, so one that was short of rows may have gained them since.
    let was_whole = row_count == checkpoint.file_count.to_string();
    (was_whole && !known.must_recheck(&native_id))
        || journal.row_count(checkpoint).is_ok_and(|now| now.to_string() == row_count)
}
