//! Writing the rows of one hook call: a checkpoint of each project, or a row with no state where there can be none.

use std::collections::{BTreeMap, HashSet};

use super::caption::Caption;
use super::findings::Findings;
use super::list::Agent;
use super::reach::{outermost_repository, save_widest};
use super::session::Session;
use crate::config::{Settings, protector_of};
use crate::error::{Code, Error, Result};
use crate::history::History;
use crate::model::{AbsPath, Ending, HookEvent, HookRecord, Remark, Target, Trigger};
use crate::save::{self, CheckpointOptions, CheckpointRequest, NamedFiles, Taken};
use crate::{disk, retention};

/// What a row says, whichever project it is written for.
#[derive(Clone)]
pub(super) struct RowText {
    pub caption: Caption,
    /// Its targets are absolute, or relative to the project that the row is for.
    pub record: HookRecord,
    /// For the end of a step: the id of the snapshot from before it.
    pub step_start: Option<String>,
}

pub(super) struct RowWriter<'a> {
    pub history: &'a History,
    pub agent: Agent,
    pub session: &'a Session,
    pub session_id: Option<String>,
    pub prompt: Option<String>,
    /// Endings that are not written yet, each with its step's project. They go on that project's next row.
    pub endings: Vec<(AbsPath, Ending)>,
    /// Told of every project that is to be saved whole, before the first of them is begun.
    pub will_save: &'a dyn Fn(&AbsPath),
    pub findings: &'a Findings,
    /// What the command that is about to run names.
    pub named: NamedFiles,
    /// Those of its files that a checkpoint of a whole project has taken.
    pub held: HashSet<AbsPath>,
    /// The folders that this call has saved whole.
    pub saved_whole: Vec<AbsPath>,
}

impl RowWriter<'_> {
    fn write<T>(
        &mut self,
        project: &AbsPath,
        files: &[AbsPath],
        text: &RowText,
        save: fn(&History, &CheckpointRequest, &CheckpointOptions<'_>) -> Result<T>,
    ) -> Result<T> {
        let mut record = HookRecord {
            prompt: self.prompt.clone(),
            ..text.record.clone()
        };
        let waiting = self.endings.iter().filter(|(owner, _)| owner == project);
        record
            .endings
            .extend(waiting.map(|(_, ending)| ending.clone()));
        for target in &mut record.targets {
            make_relative(target, project);
        }
        let request = CheckpointRequest {
            paths: files.iter().map(AbsPath::to_path).collect(),
            label: text.caption.label.clone(),
            agent: Some(self.agent.name().into()),
            ..CheckpointRequest::new(project.clone())
        };
        let allow_time = |files, bytes| self.findings.allow_for(files, bytes);
        let options = CheckpointOptions {
            step_start: text.step_start.clone(),
            named: (!text.caption.trigger.is_edit()).then_some(&self.named),
            // The person is waiting at a prompt, and what it has no time for is saved in the background.
            will_read: matches!(record.event, HookEvent::BeforeTool | HookEvent::AfterTool)
                .then_some(&allow_time),
            ..CheckpointOptions::hook(
                text.caption.trigger,
                text.caption.title.clone(),
                self.session_id.clone(),
                record,
                size_limit(self.history, project),
            )
        };
        let saved = save(self.history, &request, &options)?;
        self.endings.retain(|(owner, _)| owner != project);
        Ok(saved)
    }

    /// Records the call, and claims nothing about the disk.
    pub fn stateless(&mut self, project: &AbsPath, text: &RowText) -> Result<()> {
        self.write(project, &[], text, save::record_without_state)
    }

    /// The same for a project that a command reaches, in the folder that its checkpoints are of.
    pub fn stateless_around(&mut self, project: &AbsPath, text: &RowText) -> Result<()> {
        self.stateless(&self.folder_around(project), text)
    }

    /// The folder that the checkpoints of `project` are of.
    pub fn folder_around(&self, project: &AbsPath) -> AbsPath {
        match self.session.last_saved_around(project) {
            Some(folder) => folder.clone(),
            None => outermost_repository(&self.history.context, project),
        }
    }

    /// Saves `files`, or with none, exactly this project as a whole. If that fails, it leaves a row with no state.
    pub fn save(&mut self, project: &AbsPath, files: &[AbsPath], text: &RowText) -> Result<()> {
        let taken = self.write(project, files, text, save::take);
        let Taken { skipped, .. } = taken.inspect_err(|_| drop(self.stateless(project, text)))?;
        match skipped.first().filter(|_| !files.is_empty()) {
            Some(Remark { path, reason, .. }) => Err(Error::at(
                Code::NotSaved,
                path,
                format!("{path} was not saved: {reason}."),
            )),
            None => Ok(()),
        }
    }

    /// Saves the files that a command names under `project`, wherever they are. Those that cannot be saved are recorded
    /// as such, which makes the step incomplete.
    pub fn save_named(
        &mut self,
        project: &AbsPath,
        paths: Vec<AbsPath>,
        text: &RowText,
    ) -> Result<()> {
        // One snapshot is read from one folder, and Windows has none above its drives.
        let mut by_drive = BTreeMap::<_, Vec<AbsPath>>::new();
        for path in paths.into_iter().filter(|path| path.parent().is_some()) {
            let drive = cfg!(windows).then(|| path.ancestors().last());
            by_drive.entry(drive).or_default().push(path);
        }
        by_drive
            .values()
            .try_for_each(|paths| self.write(project, paths, text, save::take).map(drop))
    }

    /// Saves all that can be reached from `projects`.
    pub fn save_around(&mut self, projects: &[AbsPath], text: &RowText) -> Result<()> {
        let history = self.history;
        let context = &history.context;
        // A folder that has gone no longer shows which repository it was in.
        let projects = Vec::from_iter(projects.iter().map(|project| {
            let saved = self.session.last_saved_around(project);
            let is_gone = !project.to_path().exists();
            saved.filter(|_| is_gone).unwrap_or(project).clone()
        }));
        let may_skip = text.record.event == HookEvent::BeforeTool;
        projects
            .iter()
            .filter(|project| {
                !(may_skip && self.is_debounced(&outermost_repository(context, project)))
            })
            .for_each(self.will_save);
        let shortfall = save_widest(context, &projects, |folder| {
            if may_skip && self.is_debounced(folder) {
                return self.stateless(folder, text).map(|()| None);
            }
            let taken = self.write(folder, &[], text, save::take)?;
            self.saved_whole.push(folder.clone());
            let named = self.named.files.keys();
            self.held.extend(
                named
                    .filter(|path| taken.scan.files.contains_key(*path))
                    .cloned(),
            );
            Ok(Some(taken.scan))
        });
        let mut listed = Vec::<&AbsPath>::new();
        for project in &shortfall.unsaved {
            let outermost = outermost_repository(context, project);
            if !listed.iter().any(|other| outermost.contains(other)) {
                // If this fails too, the first failure says why.
                let _ = self.stateless_around(project, text);
                listed.push(project);
            }
        }
        shortfall.first_failure.map_or(Ok(()), Err)
    }

    /// Writes the endings whose projects this call left no other row in.
    pub fn finish(mut self) -> Result<()> {
        let text = RowText {
            caption: Caption::plain(Trigger::After, "After a step"),
            record: HookRecord {
                event: HookEvent::Notice,
                ..HookRecord::default()
            },
            step_start: None,
        };
        while let Some((project, _)) = self.endings.first().cloned() {
            self.stateless(&project, &text)?;
        }
        Ok(())
    }

    /// True if the project's last checkpoint is within `hookDebounceSeconds`. On any error it is false, so the hook saves.
    pub fn is_debounced(&self, project: &AbsPath) -> bool {
        let context = &self.history.context;
        let is_recent = || {
            let seconds = Settings::load(context).ok()?.hook_debounce_seconds?;
            let last = self.session.vault()?.last_checkpoint(project).ok()??;
            let age = context.now().duration_since(last.snapshot.time).as_secs();
            Some((0..i64::from(seconds)).contains(&age))
        };
        is_recent() == Some(true)
    }
}

fn make_relative(target: &mut Target, project: &AbsPath) {
    let path = std::path::Path::new(&target.path);
    if path.is_absolute() {
        let path = disk::in_real_folder(path);
        target.path = match path.relative_to(project) {
            Some(inside) => inside.to_string(),
            None if path == *project => String::new(),
            None => Target::spelling_of(&path),
        };
    }
}

/// The most bytes that a hook may save at once. Only a project that the user has protected may exceed the vault's cap.
pub(super) fn size_limit(history: &History, project: &AbsPath) -> u64 {
    if protector_of(&history.context, project).is_some() {
        return u64::MAX;
    }
    retention::vault_use(history).map_or(u64::MAX, |used| used.limit())
}
