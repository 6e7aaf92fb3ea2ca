//! What each kind of hook call saves and records.

use std::path::Path;

use super::adapter::{AgentEvent, HookCall, ToolAction, ToolCall};
use super::caption::{Caption, When};
use super::findings::Findings;
use super::input::read_call;
use super::list::Agent;
use super::named::Named;
use super::reach::{Workplace, outermost_repository, save_widest};
use super::rows::{RowText, RowWriter, size_limit};
use super::session::{Session, short_id};
use super::tool_paths::{effects_of, targets_of};
use super::{failures, install};
use crate::config::Settings;
use crate::error::{Code, Result};
use crate::history::History;
use crate::model::{
    AbsPath, Ending, EntryState, HookEvent, HookRecord, Outcome, Trigger, Unavailability,
};
use crate::save::{self, CheckpointOptions, CheckpointRequest};
use crate::vault::HookRow;

/// Records what the agent's `input` reports, and saves the files that it concerns. `will_save` is told of every project
/// that is to be saved whole, before the first of them is begun.
pub(crate) fn record_call(
    history: &History,
    agent: Agent,
    input: &[u8],
    will_save: &dyn Fn(&AbsPath),
    findings: &Findings,
) -> Result<()> {
    let context = &history.context;
    let Some((agent, mut call)) = read_call(context, agent, input)? else {
        return Ok(());
    };
    let session = Session::load(context, call.session.clone());
    if agent.adapter().repeats_call_ids() {
        session.number_call(&mut call.event);
    }
    let mut answer = Answer {
        place: Workplace::new(history, &call.working_dir, call.session_dir.as_deref()),
        rows: RowWriter {
            history,
            agent,
            session: &session,
            session_id: call.session.clone(),
            prompt: call.prompt.as_deref().map(short_id),
            endings: Vec::new(),
            will_save,
            findings,
            named: Default::default(),
            held: Default::default(),
            saved_whole: Vec::new(),
        },
    };
    let outcome = answer.record(&call);
    outcome.and(answer.rows.finish())
}

/// Takes the checkpoints that a hook had no time for, so that the next hook has only the changes to save.
pub(crate) fn catch_up(history: &History, projects: &[AbsPath]) -> Result<()> {
    let shortfall = save_widest(&history.context, projects, |folder| {
        let options = CheckpointOptions::catch_up(size_limit(history, folder));
        save::take(history, &CheckpointRequest::new(folder.clone()), &options)
            .map(|taken| Some(taken.scan))
    });
    shortfall.first_failure.map_or(Ok(()), Err)
}

struct Answer<'a> {
    place: Workplace<'a>,
    rows: RowWriter<'a>,
}

fn record_of(event: HookEvent) -> HookRecord {
    HookRecord {
        event,
        ..HookRecord::default()
    }
}

fn ending(call: &str, outcome: Outcome) -> Ending {
    Ending {
        call: call.into(),
        outcome,
        time: None,
        duration: None,
    }
}

impl Answer<'_> {
    fn record(&mut self, call: &HookCall) -> Result<()> {
        let reported = Vec::from_iter(call.event.ended_calls().into_iter().map(short_id));
        if let Some(transcript) = &call.transcript {
            let between_turns = matches!(call.event, AgentEvent::Prompt(_) | AgentEvent::TurnEnd);
            self.find_unreported_endings(transcript, &reported, between_turns);
        }
        match &call.event {
            AgentEvent::Prompt(prompt) => {
                let record = HookRecord {
                    is_before_only: install::is_before_only(
                        &self.rows.history.context,
                        self.rows.agent,
                    ),
                    ..record_of(HookEvent::Prompt)
                };
                self.save_between_steps(Caption::of_prompt(prompt), record, Vec::new())
            }
            AgentEvent::BeforeTool(tool) => self.before(tool),
            AgentEvent::AfterTool(tool, outcome, duration) => self.after(tool, *outcome, *duration),
            AgentEvent::TurnEnd => self.save_between_steps(
                Caption::plain(Trigger::TurnEnd, "At the end of a turn"),
                record_of(HookEvent::TurnEnd),
                Vec::new(),
            ),
            AgentEvent::TasksEnded(tasks) => self.tasks_ended(tasks),
            AgentEvent::CallsOver(_) => {
                self.refuse_unended(&reported);
                Ok(())
            }
        }
    }

    /// `reported` are the calls whose endings this hook call brings itself.
    fn find_unreported_endings(
        &mut self,
        transcript: &Path,
        reported: &[String],
        between_turns: bool,
    ) {
        let mut unended = self.rows.session.unended();
        unended.retain(|row| !reported.iter().any(|call| row.started_call() == Some(call)));
        if unended.is_empty() {
            return;
        }
        for result in self
            .rows
            .agent
            .adapter()
            .unreported_results(transcript, between_turns)
        {
            let call = short_id(&result.id);
            for start in unended.extract_if(.., |row| row.started_call() == Some(&call)) {
                // An edit is over at once, so what the person stopped was the question whether to make it.
                let outcome = if result.may_have_run && !start.is_edit() {
                    Outcome::Interrupted
                } else {
                    Outcome::Refused
                };
                let ending = Ending {
                    time: result.time.map(|time| time.as_millisecond()),
                    ..ending(&call, outcome)
                };
                self.rows.endings.push((start.project.clone(), ending));
            }
        }
    }

    /// A call that is over and had no after-hook never ran, unless that hook failed.
    fn refuse_unended(&mut self, calls: &[String]) {
        let context = &self.rows.history.context;
        for start in self.rows.session.unended() {
            if let Some(call) = calls.iter().find(|call| start.started_call() == Some(call))
                && !failures::has_lost_call_since(context, self.rows.agent.name(), start.time)
            {
                let ending = ending(call, Outcome::Refused);
                self.rows.endings.push((start.project.clone(), ending));
            }
        }
    }

    /// Saves where the agent works, and `others` too.
    fn save_between_steps(
        &mut self,
        caption: Caption,
        record: HookRecord,
        others: Vec<AbsPath>,
    ) -> Result<()> {
        let text = RowText {
            caption,
            record,
            step_start: None,
        };
        let projects = [self.place.projects(), others].concat();
        match self.rows.save_around(&projects, &text) {
            // Talking to an agent in the home folder puts nothing at risk. Its first command reports the refusal.
            Err(error) if error.code == Code::Refused => Ok(()),
            outcome => outcome,
        }
    }

    fn tasks_ended(&mut self, tasks: &[(String, Outcome)]) -> Result<()> {
        let mut record = record_of(HookEvent::Notice);
        let mut projects = Vec::new();
        for (id, outcome) in tasks {
            let call = short_id(id);
            let starts = self.rows.session.starts_of(&call);
            projects.extend(starts.into_iter().map(|start| start.project));
            record.endings.push(ending(&call, *outcome));
        }
        let caption = Caption::plain(Trigger::After, "After a background task");
        self.save_between_steps(caption, record, projects)
    }

    fn before(&mut self, ToolCall { id, action }: &ToolCall) -> Result<()> {
        let record = HookRecord {
            call: id.as_deref().map(short_id),
            is_read_only: action.is_read_only(),
            ..record_of(HookEvent::BeforeTool)
        };
        if record.is_read_only {
            let text = RowText {
                caption: Caption::of_step(When::Before, action, &[]),
                record,
                step_start: None,
            };
            return self.rows.stateless_around(&self.place.project, &text);
        }
        self.save_for(When::Before, action, record)
    }

    /// Saves what `action` can change, going by the agent's input alone.
    fn save_for(&mut self, when: When, action: &ToolAction, record: HookRecord) -> Result<()> {
        let record = HookRecord {
            targets: targets_of(&self.rows.history.context, action, &self.place.working_dir),
            ..record
        };
        let text = |files: &[AbsPath]| RowText {
            caption: Caption::of_step(when, action, files),
            record: record.clone(),
            step_start: None,
        };
        let ToolAction::Write(_, files) = action else {
            return match when {
                When::Before => self.save_before_command(action, text(&[])),
                When::After => self.rows.save_around(&self.place.projects(), &text(&[])),
            };
        };
        // A project that fails must not keep the others from being saved.
        let mut outcome = Ok(());
        for (project, files) in self.place.files_by_project(files) {
            outcome = outcome.and(self.rows.save(&project, &files, &text(&files)));
        }
        outcome
    }

    /// Saves the projects that a command or a tool can reach, and then whatever else it names.
    fn save_before_command(&mut self, action: &ToolAction, mut text: RowText) -> Result<()> {
        let history = self.rows.history;
        let context = &history.context;
        let effects = effects_of(context, action, &self.place.working_dir);
        let mut projects = self.place.projects();
        let widest = projects
            .iter()
            .map(|project| outermost_repository(context, project));
        let whole = Vec::from_iter(widest.filter(|folder| !context.is_home_or_above(folder)));
        let mut named = Named::find(history, &effects, &whole);
        self.pass_on_questions(&mut named);
        let question = self.rows.findings.question(false);
        if question.is_some_and(|it| it.refusal().is_some()) && !self.rows.agent.adapter().can_ask()
        {
            // No hook will follow to say that it never ran.
            let project = self.rows.folder_around(&self.place.project);
            let refused = text
                .record
                .call
                .iter()
                .map(|call| (project.clone(), ending(call, Outcome::Refused)));
            self.rows.endings.extend(refused);
            return self.rows.stateless_around(&self.place.project, &text);
        }
        projects.append(&mut named.repositories);
        let is_elsewhere = |path: &AbsPath| {
            !whole
                .iter()
                .chain(&projects)
                .any(|folder| folder.contains(path))
        };
        text.record.names_more =
            !named.to_save.unsaved.is_empty() || named.to_save.files.keys().any(is_elsewhere);
        self.rows.named = std::mem::take(&mut named.to_save);
        let saved = self.rows.save_around(&projects, &text);
        if saved
            .as_ref()
            .is_err_and(|error| error.code == Code::Refused)
            && !whole.is_empty()
        {
            // The project is too large to save, and the files that the command names in it may not be.
            named = Named::find(history, &effects, &self.rows.saved_whole);
            self.rows.named = std::mem::take(&mut named.to_save);
        }
        let unheld = self
            .rows
            .named
            .files
            .keys()
            .filter(|path| !self.rows.held.contains(*path));
        let mut paths = Vec::from_iter(unheld.chain(self.rows.named.unsaved.keys()).cloned());
        paths.extend(named.absent);
        text.record.names_more = false;
        let holder = self.rows.folder_around(&self.place.project);
        self.rows.save_named(&holder, paths, &text).and(saved)
    }

    fn pass_on_questions(&self, named: &mut Named) {
        let is_silenced = || {
            Settings::load(&self.rows.history.context)
                .is_ok_and(|settings| settings.hook_asks == Some(false))
        };
        if let Some(question) = named.question.take().filter(|_| !is_silenced()) {
            self.rows.findings.ask(question);
        } else if let Some(question) = named.question_if_late.take().filter(|_| !is_silenced()) {
            self.rows.findings.ask_if_late(question);
        }
    }

    fn after(
        &mut self,
        ToolCall { id, action }: &ToolCall,
        outcome: Outcome,
        duration: Option<i64>,
    ) -> Result<()> {
        let call = id.as_deref().map(short_id);
        let starts = Vec::from_iter(
            call.iter()
                .flat_map(|call| self.rows.session.starts_of(call)),
        );
        let record = HookRecord {
            endings: Vec::from_iter(call.iter().map(|call| Ending {
                duration,
                ..ending(call, outcome)
            })),
            call,
            ..record_of(HookEvent::AfterTool)
        };
        if starts.is_empty() && action.is_read_only() {
            return Ok(());
        }
        let lacks_files = |start: &HookRow| start.is_edit() && start.record.has_no_state;
        if starts.is_empty() || starts.iter().any(lacks_files) {
            return self.save_for(When::After, action, record);
        }
        starts
            .iter()
            .filter(|start| !start.is_edit() && !start.is_of_named_files())
            .for_each(|start| (self.rows.will_save)(&start.project));
        let mut saved = Ok(());
        for start in starts.iter().rev() {
            saved = saved.and(self.save_end_of(start, action, &record));
        }
        saved
    }

    /// Saves again what `start` saved, wherever the step has left the agent.
    fn save_end_of(
        &mut self,
        start: &HookRow,
        action: &ToolAction,
        record: &HookRecord,
    ) -> Result<()> {
        let files = if start.is_edit() {
            self.rows.session.files_in(start)?.into_keys().collect()
        } else {
            Vec::new()
        };
        let text = RowText {
            caption: Caption::of_step(When::After, action, &files),
            record: HookRecord {
                targets: start.record.targets.clone(),
                ..record.clone()
            },
            step_start: Some(start.id.clone()),
        };
        if start.is_of_named_files() {
            self.rows.named.folders = self.rows.session.folders_in(start)?.into_keys().collect();
            let mut named = self.rows.session.files_in(start)?;
            named.retain(|_, (entry, _)| !matches!(&entry.held, EntryState::Unavailable { reason, .. } if *reason != Unavailability::Held));
            return self
                .rows
                .save_named(&start.project, named.into_keys().collect(), &text);
        }
        let was_debounced = start.record.has_no_state && self.rows.is_debounced(&start.project);
        if was_debounced || (start.is_edit() && files.is_empty()) {
            return self.rows.stateless(&start.project, &text);
        }
        self.rows.save(&start.project, &files, &text)
    }
}
