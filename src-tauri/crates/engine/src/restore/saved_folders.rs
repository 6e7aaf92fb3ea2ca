//! What our own checkpoints know of folders: their modes, and the empty ones, which no file would bring back.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use jiff::Timestamp;

use crate::error::Result;
use crate::history::History;
use crate::index::IndexedSnapshot;
use crate::model::{AbsPath, Change, ChangeKind, Coverage, HookEvent, Outcome, VAULT_KIND};
use crate::vault::{self, Folders, SnapshotRow, Vault};

const MOST_ROWS_OF_A_CALL: usize = 100;

/// Folders are never worth a failed restore, so a vault that cannot be read simply knows of none.
pub(super) struct SavedFolders {
    vault: Option<Vault>,
    /// For each snapshot that a file comes from, those to ask about its folders.
    informants: HashMap<i64, Rc<[SnapshotRow]>>,
}

/// What one step did to the folders of its project, and to those that it named.
#[derive(Default)]
pub(super) struct FolderChanges {
    /// The empty folders that it removed, with their modes.
    pub removed: Folders,
    /// The modes from before it, of the folders that it removed or changed the mode of.
    pub old_modes: Folders,
    /// The folders whose modes it changed.
    pub altered: Vec<AbsPath>,
    pub added: Vec<AbsPath>,
}

impl FolderChanges {
    pub fn is_empty(&self) -> bool {
        self.removed.is_empty() && self.altered.is_empty() && self.added.is_empty()
    }
}

/// The snapshots of what the command named outside its project, from before it and from after it.
fn named_by_call(
    vault: &Vault,
    start: &SnapshotRow,
) -> Result<Option<(SnapshotRow, Option<SnapshotRow>)>> {
    let Some(call) = start.hook.as_ref().and_then(|hook| hook.call.as_deref()) else {
        return Ok(None);
    };
    let mut rows = vault.hook_rows(start.snapshot.session.as_deref(), call, MOST_ROWS_OF_A_CALL)?;
    rows.retain(|row| row.is_of_named_files() && row.record.call.as_deref() == Some(call));
    let of = |event| {
        let row = rows.iter().find(|row| row.record.event == event);
        row.map_or(Ok(None), |row| vault.snapshot_with_id(&row.id))
    };
    let after = of(HookEvent::AfterTool)?;
    Ok(of(HookEvent::BeforeTool)?.map(|before| (before, after)))
}

impl SavedFolders {
    pub fn new(history: &History) -> Self {
        Self {
            vault: Vault::open_existing(&history.context.vault_path())
                .ok()
                .flatten(),
            informants: HashMap::new(),
        }
    }

    fn ask<T: Default>(&self, question: impl FnOnce(&Vault) -> Result<T>) -> T {
        let answer = self.vault.as_ref().map(question);
        answer.and_then(Result::ok).unwrap_or_default()
    }

    fn row_of(&self, holder: &IndexedSnapshot) -> Option<SnapshotRow> {
        let number = vault::number_of(&holder.key);
        let number = number.filter(|_| holder.snapshot.store == VAULT_KIND)?;
        self.ask(|vault| vault.snapshot(number))
    }

    /// The folders that this very snapshot recorded.
    pub fn of(&self, holder: &IndexedSnapshot) -> Folders {
        let row = self.row_of(holder);
        row.map_or_else(Folders::new, |row| self.ask(|vault| vault.folders(&row)))
    }

    /// Those of them that had no file beneath them, among those that are `wanted`.
    pub fn empty_in(&self, holder: &IndexedSnapshot, wanted: impl Fn(&AbsPath) -> bool) -> Folders {
        let mut folders = self.of(holder);
        folders.retain(|folder, _| wanted(folder));
        if let Some(row) = self.row_of(holder) {
            self.keep_empty(&row, &mut folders);
        }
        folders
    }

    fn keep_empty(&self, row: &SnapshotRow, folders: &mut Folders) {
        folders.retain(|folder, _| self.ask(|vault| Ok(!vault.has_files_in(row, folder)?)));
    }

    /// A folder's mode when `holder` was taken. If that did not record it, the checkpoints on either side are asked.
    pub fn mode_near(&mut self, holder: &IndexedSnapshot, folder: &AbsPath) -> Option<u32> {
        if !self.informants.contains_key(&holder.order()) {
            let (project, time) = (&holder.snapshot.project, holder.snapshot.time);
            let rows = [
                self.row_of(holder),
                self.ask(|vault| vault.checkpoint_until(project, time)),
                self.ask(|vault| vault.checkpoint_from(project, time, 0)),
            ];
            let rows = rows.into_iter().flatten().collect();
            self.informants.insert(holder.order(), rows);
        }
        let mut rows = self.informants[&holder.order()].iter();
        rows.find_map(|row| self.ask(|vault| vault.folder_mode(row, folder)))
    }

    /// Whether the project's last checkpoint up to `time` had this folder, with no file in it.
    pub fn was_empty(&self, project: &AbsPath, time: Timestamp, folder: &AbsPath) -> bool {
        self.ask(|vault| {
            let Some(row) = vault.checkpoint_until(project, time)? else {
                return Ok(false);
            };
            Ok(vault.folder_mode(&row, folder)?.is_some() && !vault.has_files_in(&row, folder)?)
        })
    }

    /// Nothing, unless it is a command or a tool that started from a checkpoint of ours.
    pub fn changed_by(&self, step: &Change) -> FolderChanges {
        let may_change = matches!(step.kind, ChangeKind::Command | ChangeKind::Tool)
            && step.outcome != Some(Outcome::Refused);
        let Some(id) = step.snapshot.as_ref().filter(|_| may_change) else {
            return FolderChanges::default();
        };
        self.ask(|vault| {
            let mut changes = FolderChanges::default();
            let Some(start) = vault.snapshot_with_id(id)? else {
                return Ok(changes);
            };
            let mut pairs = Vec::from_iter(named_by_call(vault, &start)?);
            if start.coverage.is_whole_checkpoint() {
                let project = &start.snapshot.project;
                let after = step
                    .ended
                    .map(|ended| vault.checkpoint_from(project, ended, start.number));
                pairs.push((start, after.transpose()?.flatten()));
            }
            for (before, after) in pairs {
                let old = vault.folders(&before)?;
                // If it ends at the disk, a folder that is new or has another mode may well be the person's doing.
                let new = match after {
                    _ if old.is_empty() => continue,
                    Some(after) => vault.folders(&after)?,
                    None => {
                        let mut left = old.clone();
                        left.retain(|folder, _| folder.to_path().symlink_metadata().is_ok());
                        left
                    }
                };
                let found = self.compare(&before, old, &new);
                changes.removed.extend(found.removed);
                changes.old_modes.extend(found.old_modes);
                changes.altered.extend(found.altered);
                changes.added.extend(found.added);
            }
            Ok(changes)
        })
    }

    fn compare(&self, before: &SnapshotRow, old: Folders, new: &Folders) -> FolderChanges {
        let project = &before.snapshot.project;
        let left_out = match &before.coverage {
            Coverage::Checkpoint { left_out, .. } => &left_out[..],
            _ => &[],
        };
        let left_out =
            BTreeSet::from_iter(left_out.iter().filter_map(|name| name.strip_suffix('/')));
        let was_looked_for = |folder: &AbsPath| {
            let mut way = folder.ancestors();
            project.contains(folder)
                && !way.any(|part| left_out.contains(&*part.shown_from(project)))
        };
        let added = new.keys().filter(|folder| !old.contains_key(*folder));
        let added = Vec::from_iter(added.filter(|folder| was_looked_for(folder)).cloned());

        let mut old_modes = old;
        old_modes.retain(|folder, mode| new.get(folder) != Some(mode));
        let (altered, mut removed): (BTreeMap<_, _>, Folders) = old_modes
            .clone()
            .into_iter()
            .partition(|(folder, _)| new.contains_key(folder));
        self.keep_empty(before, &mut removed);
        FolderChanges {
            removed,
            old_modes,
            altered: altered.into_keys().collect(),
            added,
        }
    }
}
