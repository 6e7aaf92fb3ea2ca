//! Writes the rows of problems.

use rusqlite::{Connection, params};

use crate::model::Problem;

/// What a problem comes and goes with, besides its store.
#[derive(Clone, Copy)]
pub(super) enum Owner {
    Nothing,
    Snapshot(i64),
    Part(i64),
}

pub(super) fn add_problems(
    connection: &Connection,
    store: Option<i64>,
    owner: Owner,
    problems: &[Problem],
) -> rusqlite::Result<()> {
    let (snapshot, part) = match owner {
        Owner::Nothing => (None, None),
        Owner::Snapshot(number) => (Some(number), None),
        Owner::Part(id) => (None, Some(id)),
    };
    for problem in problems {
        let mut insert =
            connection.prepare_cached("INSERT INTO problems VALUES (?1, ?2, ?3, ?4, ?5, ?6)")?;
        insert.execute(params![
            store,
            snapshot,
            part,
            problem.kind,
            problem.path,
            problem.message
        ])?;
    }
    Ok(())
}
