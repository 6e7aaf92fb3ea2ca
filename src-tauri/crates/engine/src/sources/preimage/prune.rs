//! Removing whole checkpoints from a journal, by the rules that keep its own tool safe.

use std::collections::HashSet;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use rusqlite::{Connection, Transaction, TransactionBehavior};

use super::journal::{Journal, journal_path, problem};
use crate::config::Context;
use crate::model::Store;
use crate::sources::{Candidate, Objections, Pruner, Removal};
use crate::sqlite;

/// The tool waits ten seconds for the lock, and its hooks then let the edit go ahead unprotected.
const LONGEST_VACUUM: Duration = Duration::from_secs(4);
/// Deleting therefore goes in batches, and the tool has the lock in between. Its busy handler sleeps for up to 100 ms.
const LONGEST_BATCH: Duration = Duration::from_millis(400);
const PAUSE: Duration = Duration::from_millis(150);

/// About what a row of `files` takes, with its indexes.
const BYTES_PER_FILE_ROW: u64 = 150;

fn with_journal<T>(
    store: &Store,
    work: impl FnOnce(Connection) -> rusqlite::Result<T>,
) -> Result<T, String> {
    let path = journal_path(store);
    let journal = Journal::open(&path)
        .map_err(|problem| problem.message)?
        .ok_or("The journal is gone.")?;
    work(journal.into_connection()).map_err(|error| problem(&path, "The journal", &error).message)
}

fn must_stay(journal: &Connection) -> rusqlite::Result<Objections> {
    let mut objections = Objections::new();
    let mut object = |sql: &str, reason: &str| -> rusqlite::Result<()> {
        for number in journal
            .prepare(sql)?
            .query_map([], |row| row.get::<_, i64>(0))?
        {
            objections.insert(format!("{:04}", number?), reason.into());
        }
        Ok(())
    };
    if journal.table_exists(None, "db_tables")? {
        let sql = "SELECT max(checkpoint_id) FROM db_tables GROUP BY db_path, table_name";
        object(sql, "it has the newest copy of a database table")?;
    }
    let sql = "SELECT id FROM checkpoints WHERE status != 'writing' ORDER BY id DESC LIMIT 1";
    object(
        sql,
        "it is the journal's newest checkpoint, which preimage may be using",
    )?;
    Ok(objections)
}

pub(super) struct JournalPruner;

impl Pruner for JournalPruner {
    fn objections(
        &self,
        store: &Store,
        _: &[Candidate<'_>],
        _: &Context,
    ) -> Result<Objections, String> {
        with_journal(store, |journal| must_stay(&journal))
    }

    fn shared_bytes(
        &self,
        store: &Store,
        going: &[Candidate<'_>],
        contents: u64,
    ) -> Result<u64, String> {
        let numbers = serde_json::Value::from_iter(
            going
                .iter()
                .filter_map(|going| going.key.parse::<i64>().ok()),
        );
        let sql = "SELECT total(octet_length(row_json)) FROM db_rows WHERE checkpoint_id IN (SELECT value FROM json_each(?1))";
        let rows = with_journal(store, |journal| {
            if !journal.column_exists(None, "db_rows", "row_json")? {
                return Ok(0.0);
            }
            journal.query_row(sql, [numbers.to_string()], |row| row.get::<_, f64>(0))
        })?;
        Ok(contents
            + rows as u64
            + BYTES_PER_FILE_ROW * going.iter().map(|going| going.files as u64).sum::<u64>())
    }

    fn remove(
        &self,
        store: &Store,
        going: &[Candidate<'_>],
        _: &Context,
    ) -> Result<Removal, String> {
        // Opening it to read first makes sure that it is a journal of plain files.
        with_journal(store, |_| Ok(()))?;
        let failed = |error| {
            format!(
                "The journal cannot be changed ({error}). Check that you may write to it, and that no program is using it."
            )
        };
        let journal = sqlite::open_foreign_to_write(&journal_path(store)).map_err(failed)?;

        let mut kept = must_stay(&journal).map_err(failed)?;
        let (done, outcome) = in_batches(&journal, going, |checkpoint| {
            if !kept.contains_key(checkpoint.key) && !delete_checkpoint(&journal, checkpoint)? {
                kept.insert(
                    checkpoint.key.into(),
                    "it has changed since the plan was made".into(),
                );
            }
            Ok(())
        });
        if let Err(reason) = outcome.map_err(failed) {
            kept.extend(
                going[done..]
                    .iter()
                    .map(|left| (left.key.into(), reason.clone())),
            );
        }
        let shrunk = if done > 0 {
            delete_unused_blobs(&journal).and_then(|()| shrink(&journal))
        } else {
            Ok(())
        };
        let warning = shrunk.err().map(|error| {
            format!(
                "The journal is no smaller: it is in use, or too large to rewrite without holding up preimage ({error}). \
                 To get it back, run `preimage gc` and then `sqlite3 journal.db VACUUM` while no agent is at work."
            )
        });
        Ok(Removal { kept, warning })
    }
}

/// Returns how many items were committed, and why not all were.
fn in_batches<T>(
    journal: &Connection,
    items: &[T],
    mut work: impl FnMut(&T) -> rusqlite::Result<()>,
) -> (usize, rusqlite::Result<()>) {
    let mut done = 0;
    while done < items.len() {
        let mut batch = || {
            let transaction = Transaction::new_unchecked(journal, TransactionBehavior::Immediate)?;
            let started = Instant::now();
            let mut taken = 0;
            for item in items[done..]
                .iter()
                .take_while(|_| started.elapsed() < LONGEST_BATCH)
            {
                work(item)?;
                taken += 1;
            }
            transaction.commit().map(|()| taken)
        };
        match batch() {
            Ok(taken) => done += taken,
            Err(error) => return (done, Err(error)),
        }
        std::thread::sleep(PAUSE);
    }
    (done, Ok(()))
}

/// Returns false, and deletes nothing, if the checkpoint has changed since the plan was made.
fn delete_checkpoint(journal: &Connection, checkpoint: &Candidate<'_>) -> rusqlite::Result<bool> {
    let number = checkpoint.key.parse::<i64>().ok();
    let sql = "SELECT 1 FROM checkpoints WHERE id = ?1 AND created_at = ?2 AND status != 'writing'";
    if !journal
        .prepare_cached(sql)?
        .exists((number, checkpoint.time.as_millisecond()))?
    {
        return Ok(false);
    }
    for table in ["files", "db_rows", "db_tables"] {
        if journal.table_exists(None, table)? {
            journal.execute(
                &format!("DELETE FROM {table} WHERE checkpoint_id = ?1"),
                [number],
            )?;
        }
    }
    journal
        .execute("DELETE FROM checkpoints WHERE id = ?1", [number])
        .map(|_| true)
}

/// The rows are first read without the lock. Under the lock, only the rows added since then are read, as they may use an
/// old blob again.
fn delete_unused_blobs(journal: &Connection) -> rusqlite::Result<()> {
    let mut all = journal.prepare("SELECT sha FROM blobs WHERE typeof(sha) = 'text'")?;
    let mut unused: HashSet<String> = all
        .query_map([], |row| row.get(0))?
        .collect::<rusqlite::Result<_>>()?;
    let mut last_row = i64::MIN;
    let mut spare_used = |unused: &mut HashSet<String>| {
        let mut statement = journal.prepare_cached("SELECT id, sha FROM files WHERE id > ?1")?;
        let mut rows = statement.query([last_row])?;
        while let Some(row) = rows.next()? {
            last_row = last_row.max(row.get(0)?);
            unused.remove(row.get_ref(1)?.as_str().unwrap_or_default());
        }
        Ok::<_, rusqlite::Error>(())
    };
    spare_used(&mut unused)?;
    let (_, outcome) = in_batches(journal, &Vec::from_iter(unused.iter().cloned()), |sha| {
        spare_used(&mut unused)?;
        if unused.contains(sha) {
            journal
                .prepare_cached("DELETE FROM blobs WHERE sha = ?1")?
                .execute([sha])?;
        }
        Ok(())
    });
    outcome
}

/// The journal has no auto-vacuum, so only rewriting it gives room back.
fn shrink(journal: &Connection) -> rusqlite::Result<()> {
    let (done, is_done) = mpsc::channel::<()>();
    let interrupter = journal.get_interrupt_handle();
    let vacuumed = std::thread::scope(|scope| {
        scope.spawn(move || {
            if is_done.recv_timeout(LONGEST_VACUUM) == Err(mpsc::RecvTimeoutError::Timeout) {
                interrupter.interrupt();
            }
        });
        let vacuumed = journal.execute_batch("VACUUM");
        drop(done);
        vacuumed
    });
    std::thread::sleep(PAUSE);
    // The first keeps no writer out, and leaves the second little to do. Even a failed rewrite has filled the log.
    journal.execute_batch("PRAGMA wal_checkpoint(PASSIVE)")?;
    let is_busy: bool =
        journal.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))?;
    if is_busy {
        return Err(rusqlite::Error::SqliteFailure(
            rusqlite::ffi::Error::new(rusqlite::ffi::SQLITE_BUSY),
            None,
        ));
    }
    vacuumed
}
