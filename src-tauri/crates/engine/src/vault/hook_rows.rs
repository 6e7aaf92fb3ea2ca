//! The rows that agents' hooks left, read without their titles and coverage, because every hook call asks for them.

use jiff::Timestamp;
use rusqlite::params;

use super::database::Vault;
use super::entries::Files;
use super::folders::Folders;
use super::pending::Pending;
use super::rows::readable;
use super::spool::Spool;
use crate::error::Result;
use crate::model::{AbsPath, HookEvent, HookRecord, Json, Millis, Trigger};

#[derive(Clone)]
pub(crate) struct HookRow {
    pub id: String,
    pub project: AbsPath,
    pub time: Timestamp,
    pub trigger: Option<Trigger>,
    /// It is a checkpoint of its whole project.
    pub is_whole: bool,
    pub record: HookRecord,
}

impl HookRow {
    /// The call that this row is from before, if that call is to have an ending.
    pub fn started_call(&self) -> Option<&str> {
        let record = &self.record;
        let is_start = record.event == HookEvent::BeforeTool && !record.is_read_only;
        record.call.as_deref().filter(|_| is_start)
    }

    /// It holds the files that a command names, beside the checkpoint of its project.
    pub fn is_of_named_files(&self) -> bool {
        !self.is_whole && !self.record.has_no_state && !self.is_edit()
    }

    pub fn is_edit(&self) -> bool {
        self.trigger.is_some_and(Trigger::is_edit)
    }
}

impl Vault {
    /// A session's last rows whose records hold the text `holding`, newest first.
    pub fn hook_rows(
        &self,
        session: Option<&str>,
        holding: &str,
        most: usize,
    ) -> Result<Vec<HookRow>> {
        let sql = "SELECT s.id, p.path, time, tool, whole, hook FROM snapshots s JOIN projects p ON p.id = s.project
                   WHERE hook IS NOT NULL AND session IS ?1 AND instr(hook, ?2) ORDER BY number DESC LIMIT ?3";
        self.run(|connection| {
            let mut statement = connection.prepare_cached(sql)?;
            readable(statement.query(params![session, holding, most])?, |row| {
                Ok(HookRow {
                    id: row.get(0)?,
                    project: row.get(1)?,
                    time: row.get::<_, Millis>(2)?.0,
                    trigger: Trigger::named(row.get_ref(3)?.as_str()?),
                    is_whole: row.get(4)?,
                    record: row.get::<_, Json<_>>(5)?.0,
                })
            })
        })
    }

    /// A snapshot's entries. None if it has been pruned.
    pub fn files_in(&self, id: &str) -> Result<Files> {
        self.snapshot_with_id(id)?
            .map_or(Ok(Files::new()), |row| self.files(&row))
    }

    /// Likewise, its folders.
    pub fn folders_in(&self, id: &str) -> Result<Folders> {
        self.snapshot_with_id(id)?
            .map_or(Ok(Folders::new()), |row| self.folders(&row))
    }

    /// When the agent's hook last left a row. Those of format 3 have no record, and are known by being before an edit.
    pub fn last_hook_call(&self, agent: &str) -> Result<Option<Timestamp>> {
        let ending = "WHERE agent = ?1 AND origin IS NULL AND (hook IS NOT NULL OR before_edit)
                      ORDER BY number DESC LIMIT 1";
        let last = self.select(ending, [agent])?.pop();
        Ok(last.map(|row| row.snapshot.time))
    }
}

impl Spool {
    /// As [`Vault::hook_rows`].
    pub fn hook_rows(&self, session: Option<&str>, holding: &str, most: usize) -> Vec<HookRow> {
        let rows = self.heads().map(|(_, head)| head.row);
        rows.filter(|row| row.snapshot.session.as_deref() == session)
            .filter_map(|row| {
                Some(HookRow {
                    trigger: row.snapshot.trigger(),
                    is_whole: row.coverage.is_whole_checkpoint(),
                    id: row.snapshot.id,
                    project: row.snapshot.project,
                    time: row.snapshot.time,
                    record: row.hook?,
                })
            })
            .filter(|row| {
                serde_json::to_string(&row.record).is_ok_and(|json| json.contains(holding))
            })
            .take(most)
            .collect()
    }

    /// `None` if no such snapshot waits here.
    pub fn pending(&self, id: &str) -> Option<Pending> {
        let (entry, _) = self.heads().find(|(_, head)| head.row.snapshot.id == id)?;
        entry.pending().ok()
    }
}
