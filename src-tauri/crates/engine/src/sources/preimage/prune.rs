//! Removing whole checkpoints from a journal, by the rules that keep its own tool safe.

use std::sync::mpsc;
use std::time::Duration;

use rusqlite::{Connection, TransactionBehavior};

use super::journal::{Journal, problem};
use super::{Preimage, journal_path};
use crate::context::Context;
use crate::disk::sqlite;
use crate::model::Store;
use crate::sources::{Candidate, Objections, Pruner, Removal};

/// The tool waits ten seconds for the lock, and its hooks then let the edit go ahead unprotected.
const LONGEST_VACUUM: Duration = Duration::from_secs(4);

const GOING: &str = "(SELECT value FROM json_each(?1))";

fn numbers<'a>(going: impl IntoIterator<Item = &'a Candidate<'a>>) -> String {
    serde_json::Value::from_iter(going.into_iter().filter_map(|going| going.key.parse::<i64>().ok())).to_string()
}

/// Only the blobs that these checkpoints use: an early version of the tool wrote a blob before the row that needs it.
fn their_blobs() -> String {
    format!("FROM blobs WHERE sha IN (SELECT sha FROM files GROUP BY sha HAVING min(checkpoint_id IN {GOING}))")
}

fn with_journal<T>(store: &Store, work: impl FnOnce(Connection) -> rusqlite::Result<T>) -> Result<T, String> {
    let path = journal_path(store);
    let journal = Journal::open(&path).map_err(|problem| problem.message)?.ok_or("The journal is gone.")?;
    work(journal.into_connection()).map_err(|error| problem(&path, "The journal", &error).message)
}

fn must_stay(journal: &Connection) -> rusqlite::Result<Objections> {
    let mut objections = Objections::new();
    let mut object = |sql: &str, reason: &str| -> rusqlite::Result<()> {
        for number in journal.prepare(sql)?.query_map([], |row| row.get::<_, i64>(0))? {
            objections.insert(format!("{:04}", number?), reason.into());
        }
        Ok(())
    };
    if journal.table_exists(None, "db_tables")? {
        let sql = "SELECT max(checkpoint_id) FROM db_tables GROUP BY db_path, table_name";
        object(sql, "it has the newest copy of a database table")?;
    }
    let sql = "SELECT id FROM checkpoints WHERE status != 'writing' ORDER BY id DESC LIMIT 1";
    object(sql, "it is the journal's newest checkpoint, which preimage may be using")?;
    Ok(objections)
}

impl Pruner for Preimage {
    fn objections(&self, store: &Store, _: &[Candidate<'_>], _: bool, _: &Context) -> Result<Objections, String> {
        with_journal(store, |journal| must_stay(&journal))
    }

    fn shared_bytes(&self, store: &Store, going: &[Candidate<'_>]) -> Result<u64, String> {
        let sql = format!("SELECT coalesce(sum(octet_length(bytes)), 0) {}", their_blobs());
        with_journal(store, |journal| journal.query_row(&sql, [numbers(going)], |row| row.get(0)))
    }

    fn remove(&self, store: &Store, going: &[Candidate<'_>], _: &Context) -> Result<Removal, String> {
        // Opening it to read first makes sure that it is a journal of plain files.
        with_journal(store, |_| Ok(()))?;
        let failed = |error| {
            format!(
                "The journal cannot be changed ({error}). Check that you may write to it, and that no program is using it."
            )
        };
        let mut journal = sqlite::open_foreign_to_write(&journal_path(store)).map_err(failed)?;
        let kept = delete(&mut journal, going).map_err(failed)?;
        let warning = shrink(&journal).err().map(|error| {
            format!("The journal could not be made smaller just now ({error}). preimage will reuse the room.")
        });
        Ok(Removal { kept, warning })
    }
}

fn delete(journal: &mut Connection, going: &[Candidate<'_>]) -> rusqlite::Result<Objections> {
    let transaction = journal.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let mut kept = must_stay(&transaction)?;
    kept.retain(|key, _| going.iter().any(|going| going.key == key));
    for Candidate { key, time } in going {
        let sql = "SELECT 1 FROM checkpoints WHERE id = ?1 AND created_at = ?2 AND status != 'writing'";
        if !transaction.prepare_cached(sql)?.exists((key.parse::<i64>().ok(), time.as_millisecond()))? {
            kept.insert((*key).into(), "it has changed since the plan was made".into());
        }
    }
    let numbers = numbers(going.iter().filter(|going| !kept.contains_key(going.key)));
    transaction.execute(&format!("DELETE {}", their_blobs()), [&numbers])?;
    for table in ["files", "db_rows", "db_tables"] {
        if transaction.table_exists(None, table)? {
            transaction.execute(&format!("DELETE FROM {table} WHERE checkpoint_id IN {GOING}"), [&numbers])?;
        }
    }
    transaction.execute(&format!("DELETE FROM checkpoints WHERE id IN {GOING}"), [&numbers])?;
    transaction.commit().map(|()| kept)
}

/// The journal has no auto-vacuum, so only rewriting it gives room back.
fn shrink(journal: &Connection) -> rusqlite::Result<()> {
    let ((done, is_done), interrupter) = (mpsc::channel::<()>(), journal.get_interrupt_handle());
    std::thread::scope(|scope| {
        scope.spawn(move || {
            if is_done.recv_timeout(LONGEST_VACUUM) == Err(mpsc::RecvTimeoutError::Timeout) {
                interrupter.interrupt();
            }
        });
        let vacuumed = journal.execute_batch("VACUUM");
        drop(done);
        vacuumed
    })?;
    journal.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")
}
