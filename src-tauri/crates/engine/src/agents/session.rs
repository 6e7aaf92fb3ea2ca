//! What the earlier hook calls of an agent's session left in the vault and its spool.

use std::collections::HashSet;

use super::adapter::AgentEvent;
use crate::config::Context;
use crate::error::Result;
use crate::model::{AbsPath, Digest};
use crate::vault::{Files, Folders, HookRow, Spool, Vault};

/// Far more rows than come between a call and the news that it is over, unless it runs in the background.
const RECENT_ROWS: usize = 100;

/// The vault keeps an agent's ids this short.
pub(super) fn short_id(id: &str) -> String {
    Digest::new("agent's id", id).finish()
}

/// A vault that cannot be read has no earlier rows here. The save that follows reports it.
pub(super) struct Session {
    vault: Option<Vault>,
    spool: Spool,
    id: Option<String>,
    /// Newest first.
    recent: Vec<HookRow>,
}

impl Drop for Session {
    fn drop(&mut self) {
        self.vault.iter().for_each(Vault::close_lazily);
    }
}

impl Session {
    pub fn load(context: &Context, id: Option<String>) -> Self {
        let mut session = Self {
            vault: Vault::open_at_once(&context.vault_path()),
            spool: Spool::beside(&context.vault_path()),
            id,
            recent: Vec::new(),
        };
        session.recent = session.rows("");
        session
    }

    fn rows(&self, holding: &str) -> Vec<HookRow> {
        // The spool is read first, so a row that is taken in meanwhile is found twice, and never missed.
        let mut all = self
            .spool
            .hook_rows(self.id.as_deref(), holding, RECENT_ROWS);
        let rows = |vault: &Vault| {
            vault
                .hook_rows(self.id.as_deref(), holding, RECENT_ROWS)
                .ok()
        };
        let mut in_vault = self.vault.as_ref().and_then(rows).unwrap_or_default();
        in_vault.retain(|row| !all.iter().any(|spooled| spooled.id == row.id));
        all.append(&mut in_vault);
        all.truncate(RECENT_ROWS);
        all
    }

    /// The paths of a row's entries. None if it has been pruned.
    pub fn files_in(&self, row: &HookRow) -> Result<Files> {
        match (
            self.spool
                .pending(&row.id)
                .and_then(|pending| pending.files),
            &self.vault,
        ) {
            (None, Some(vault)) => vault.files_in(&row.id),
            (files, _) => Ok(files.unwrap_or_default()),
        }
    }

    pub fn folders_in(&self, row: &HookRow) -> Result<Folders> {
        match (self.spool.pending(&row.id), &self.vault) {
            (None, Some(vault)) => vault.folders_in(&row.id),
            (pending, _) => Ok(pending.map(|pending| pending.folders).unwrap_or_default()),
        }
    }

    pub fn vault(&self) -> Option<&Vault> {
        self.vault.as_ref()
    }

    /// The rows from before `call`, one for each project and one for the files that it names. A read-only command has none that count.
    pub fn starts_of(&self, call: &str) -> Vec<HookRow> {
        let is_start = |row: &HookRow| row.started_call() == Some(call);
        let mut starts = Vec::from_iter(self.recent.iter().filter(|row| is_start(row)).cloned());
        // Its rows may be further back, or cut in two by the limit.
        if self.recent.len() == RECENT_ROWS
            && (starts.is_empty() || self.recent.last().is_some_and(is_start))
        {
            starts = self.rows(call).into_iter().filter(is_start).collect();
        }
        let mut projects = HashSet::new();
        starts.retain(|row| row.is_of_named_files() || projects.insert(row.project.clone()));
        starts
    }

    /// The rows from before the recent steps that have no ending yet.
    pub fn unended(&self) -> Vec<&HookRow> {
        let mut ended = HashSet::<&str>::new();
        let mut open = Vec::new();
        for row in &self.recent {
            if row.started_call().is_some_and(|call| !ended.contains(call)) {
                open.push(row);
            }
            ended.extend(row.record.endings.iter().map(|ending| &*ending.call));
        }
        open
    }

    /// Makes the id of a call unique, where the agent's says only what the call does. A start adds the time of the
    /// session's row before it, and an end takes the id of the latest open start that does the same.
    pub fn number_call(&self, event: &mut AgentEvent) {
        let is_end = matches!(event, AgentEvent::AfterTool(..));
        let (AgentEvent::BeforeTool(call) | AgentEvent::AfterTool(call, ..)) = event else {
            return;
        };
        let Some(id) = &mut call.id else { return };
        let times = self.recent.iter().map(|row| row.time.as_millisecond());
        let ids = Vec::from_iter(times.chain([0]).map(|time| format!("{id} {time}")));
        let open = if is_end { self.unended() } else { Vec::new() };
        let is_open = |id: &&String| {
            let short = short_id(id);
            open.iter().any(|row| row.started_call() == Some(&short))
        };
        *id = ids.iter().find(is_open).unwrap_or(&ids[0]).clone();
    }

    /// The folder around `project` that the session last saved as a whole.
    pub fn last_saved_around(&self, project: &AbsPath) -> Option<&AbsPath> {
        let saved = self.recent.iter().filter(|row| row.is_whole);
        saved
            .map(|row| &row.project)
            .find(|folder| folder.contains(project))
    }
}
