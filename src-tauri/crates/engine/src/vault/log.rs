//! The restore log: what each restore replaced, and with what. Undo, redo and recovery are all planned from it.

use std::collections::HashMap;

use jiff::Timestamp;
use rusqlite::params;

use super::blobs::BlobStore;
use super::database::Vault;
use super::prune::drop_snapshots;
use super::rows::{project_id, readable};
use super::snapshots::SnapshotRow;
use super::steps::{LoggedSide, sides_of, step_from};
use super::transaction::Transaction;
use crate::error::{Code, Error, Result};
use crate::model::NextStep;
use crate::model::{
    AbsPath, Action, AttributesByPath, GitStep, Json, Millis, State, Step, StepAttributes,
};

/// A restore's own row. `schema.sql` explains the fields.
#[derive(Debug, Clone)]
pub(crate) struct RestoreRow {
    pub id: String,
    pub action: Action,
    pub time: Timestamp,
    pub subject: String,
    pub anchor: AbsPath,
    pub project: AbsPath,
    pub origin: AbsPath,
    pub pre_restore: Option<String>,
    pub follows: Option<i64>,
}

#[derive(Debug, Clone)]
pub(crate) struct Logged {
    pub number: i64,
    pub restore: RestoreRow,
    pub finished: bool,
    /// A later restore has reversed or finished this one.
    pub followed: bool,
}

impl Logged {
    /// Ask only while no restore is running, because a running restore looks the same.
    pub fn is_interrupted(&self) -> bool {
        !self.finished && !self.followed
    }
}

impl Vault {
    /// Newest first.
    pub fn restores(&self) -> Result<Vec<Logged>> {
        let sql = "SELECT r.number, r.id, action, r.time, subject, a.path, p.path, o.path, s.id, follows, finished,
                          settled OR EXISTS (SELECT 1 FROM restores later WHERE later.follows = r.number)
                   FROM restores r
                   JOIN projects a ON a.id = r.anchor
                   JOIN projects p ON p.id = r.project
                   JOIN projects o ON o.id = r.origin
                   LEFT JOIN snapshots s ON s.number = r.pre_restore
                   ORDER BY r.number DESC";
        self.run(|connection| {
            let mut statement = connection.prepare(sql)?;
            readable(statement.query([])?, |row| {
                let (
                    number,
                    id,
                    action,
                    Millis(time),
                    subject,
                    anchor,
                    project,
                    origin,
                    pre_restore,
                    follows,
                    finished,
                    followed,
                ) = row.try_into()?;
                let restore = RestoreRow {
                    id,
                    action,
                    time,
                    subject,
                    anchor,
                    project,
                    origin,
                    pre_restore,
                    follows,
                };
                Ok(Logged {
                    number,
                    restore,
                    finished,
                    followed,
                })
            })
        })
    }

    /// What the restore with this pre-restore snapshot left at each path, if it finished. `None` for a database whose
    /// rows it changed, since nothing records the bytes that SQLite then wrote.
    pub fn written_after(&self, pre_restore: &str) -> Result<HashMap<AbsPath, Option<State>>> {
        let log = self.restores()?;
        let is_it = |logged: &&Logged| {
            logged.finished && logged.restore.pre_restore.as_deref() == Some(pre_restore)
        };
        let Some(Logged {
            number, restore, ..
        }) = log.iter().rfind(is_it)
        else {
            return Ok(HashMap::new());
        };
        Ok(self
            .steps(*number)?
            .iter()
            .map(|step| {
                (
                    restore.anchor.join(step.path()),
                    step.as_file().map(|file| file.after),
                )
            })
            .collect())
    }

    pub fn steps(&self, restore: i64) -> Result<Vec<Step>> {
        self.steps_where(restore, "")
    }

    pub fn git_steps(&self, restore: i64) -> Result<Vec<GitStep>> {
        let steps = self.steps_where(restore, "AND git_name IS NOT NULL")?;
        Ok(steps.iter().filter_map(Step::as_git).cloned().collect())
    }

    pub fn pre_restore_of(&self, restore: i64) -> Result<Option<SnapshotRow>> {
        let ending = "WHERE number = (SELECT pre_restore FROM restores r WHERE r.number = ?1)";
        Ok(self.select(ending, [restore])?.pop())
    }

    fn steps_where(&self, restore: i64, condition: &str) -> Result<Vec<Step>> {
        let sql = format!("SELECT path, before_kind, before_mode, b.hash, b.size, after_kind, after_mode, a.hash, a.size, git_name
                   FROM steps LEFT JOIN blobs b ON b.id = before_blob LEFT JOIN blobs a ON a.id = after_blob
                   WHERE restore = ?1 {condition}");
        self.run(|connection| {
            let mut statement = connection.prepare_cached(&sql)?;
            let rows = statement.query_map([restore], |row| {
                step_from(
                    row.get(0)?,
                    LoggedSide::read(row, 1)?,
                    LoggedSide::read(row, 5)?,
                    row.get(9)?,
                )
            })?;
            rows.collect()
        })
    }

    /// Attributes that are damaged are left out, so that they never keep a file's bytes from coming back.
    pub fn attributes(&self, restore: i64) -> Result<AttributesByPath> {
        let sql = "SELECT path, before_attributes, after_attributes FROM steps WHERE restore = ?1";
        let rows = self.run(|connection| {
            readable(connection.prepare_cached(sql)?.query([restore])?, |row| {
                let [before, after] =
                    [1, 2].map(|column| row.get(column).ok().map(|Json(side)| side));
                Ok((row.get(0)?, StepAttributes { before, after }))
            })
        })?;
        Ok(rows.into_iter().collect())
    }
}

impl Transaction<'_> {
    /// The blobs of both sides must be in the vault already.
    pub fn log_restore(
        &self,
        restore: &RestoreRow,
        steps: &[Step],
        attributes: &AttributesByPath,
    ) -> Result<i64> {
        let number = self.insert_restore(restore, steps, attributes)?;
        // A damaged vault can take rows that it cannot give back, and the restore could then not be undone.
        if self.steps(number)?.len() == steps.len()
            && self
                .restores()?
                .iter()
                .any(|logged| logged.number == number)
        {
            return Ok(number);
        }
        let message = format!(
            "The log of this restore does not read back from {}.",
            self.path
        );
        Err(Error::at(Code::Vault, &self.path, message).then(NextStep::CheckVault))
    }

    fn insert_restore(
        &self,
        restore: &RestoreRow,
        steps: &[Step],
        attributes: &AttributesByPath,
    ) -> Result<i64> {
        self.run(|connection| {
            let folder = |path| project_id(connection, path);
            connection.execute(
                "INSERT INTO restores (id, action, time, subject, anchor, project, origin, pre_restore, follows)
                 VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, (SELECT number FROM snapshots WHERE id = ?8), ?9)",
                params![
                    restore.id,
                    restore.action,
                    restore.time.as_millisecond(),
                    restore.subject,
                    folder(&restore.anchor)?,
                    folder(&restore.project)?,
                    folder(&restore.origin)?,
                    restore.pre_restore,
                    restore.follows
                ],
            )?;
            let number = connection.last_insert_rowid();
            let mut insert = connection.prepare(
                "INSERT INTO steps VALUES (?1, ?2, ?3, ?4, (SELECT id FROM blobs WHERE hash = ?5),
                                                   ?6, ?7, (SELECT id FROM blobs WHERE hash = ?8), ?9, ?10, ?11)",
            )?;
            for step in steps {
                let [before, after] = sides_of(step).map(LoggedSide::columns);
                let attributes = attributes.get(step.path());
                insert.execute(params![
                    number,
                    step.path(),
                    before.0,
                    before.1,
                    before.2,
                    after.0,
                    after.1,
                    after.2,
attributes.and_then(|sides| sides.before.as_ref()).map(Json),
attributes.and_then(|sides| sides.after.as_ref()).map(Json),
                    step.as_git().map(|step| &step.name),
                ])?;
            }
            Ok(number)
        })
    }

    pub fn mark_finished(&self, number: i64) -> Result<()> {
        self.run(|connection| {
            connection
                .execute(
                    "UPDATE restores SET finished = 1 WHERE number = ?1",
                    [number],
                )
                .map(drop)
        })
    }

    /// Deletes the log of a restore that changed nothing, with the snapshot and blobs that only it needed.
    pub fn withdraw(&self, number: i64) -> Result<()> {
        let sql = "DELETE FROM restores WHERE number = ?1 RETURNING pre_restore";
        let snapshot: Option<i64> =
            self.run(|connection| connection.query_row(sql, [number], |row| row.get(0)))?;
        drop_snapshots(self, snapshot.as_slice())?;
        BlobStore::remove_unused(self)
    }
}
