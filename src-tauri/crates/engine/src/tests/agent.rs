//! A Claude Code session that calls its hooks as the real one does, and the timeline in a few words.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use jiff::SignedDuration;
use serde_json::{Value, json};

use super::world::*;

/// A world whose clock a test can move on. Its project is `p`.
pub struct Stage {
    pub world: World,
    ahead: Arc<AtomicI64>,
    calls: Cell<u32>,
}

impl std::ops::Deref for Stage {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}

impl Stage {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let mut world = World::new();
        let ahead = Arc::new(AtomicI64::new(0));
        let (clock, shift) = (world.context.clock.clone(), ahead.clone());
        world.context.clock =
            Arc::new(move || clock() + SignedDuration::from_secs(shift.load(Ordering::SeqCst)));
        world.restart();
        world.write("p/package.json", "{}");
        for (name, text) in files {
            world.write(&format!("p/{name}"), text);
        }
        Self {
            world,
            ahead,
            calls: Cell::new(0),
        }
    }

    pub fn pass(&self, seconds: i64) {
        self.ahead.fetch_add(seconds, Ordering::SeqCst);
    }

    pub fn session(&self, name: &'static str) -> Session<'_> {
        Session {
            stage: self,
            name,
            prompt: Cell::new(0),
        }
    }

    /// What the recorder does once the project has been quiet.
    pub fn record(&self) {
        self.engine
            .follow_up_hook(&HookFollowUp {
                unsaved: vec![self.abs("p")],
            })
            .unwrap();
    }

    /// Oldest first, each prompt before its steps.
    pub fn changes(&self) -> Vec<Change> {
        self.engine.refresh(&self.abs("p"), true).unwrap();
        let groups = self
            .engine
            .changes(&ChangeFilter::default(), 0, usize::MAX, usize::MAX)
            .unwrap();
        groups
            .into_iter()
            .rev()
            .flat_map(|group| [group.change].into_iter().chain(group.steps))
            .collect()
    }

    /// Each change as "title: files". A step is indented, and a doubtful file has a "?".
    pub fn story(&self) -> Vec<String> {
        let line = |change: &Change| {
            let files = change.files.iter().map(|file| {
                let name = |path: &AbsPath| path.shown_from(&self.abs("p"));
                let sign = match file.change {
                    FileChange::Added => "+".into(),
                    FileChange::Modified => "~".into(),
                    FileChange::Deleted => "-".into(),
                    FileChange::Renamed => format!("{}>", name(file.from.as_ref().unwrap())),
                };
                let doubt = match file.ownership {
                    Ownership::Certain => "",
                    Ownership::Shared => "&",
                    Ownership::Uncertain => "?",
                };
                format!(" {sign}{}{doubt}", name(&file.path))
            });
            let indent = if change.prompt.is_some() { "  " } else { "" };
            let who = if change.kind == ChangeKind::Other {
                "You: "
            } else {
                ""
            };
            format!("{indent}{who}{}:{}", change.title, String::from_iter(files))
        };
        self.changes().iter().map(line).collect()
    }

    /// The newest change with this title.
    pub fn change(&self, title: &str) -> Change {
        let found = self
            .changes()
            .into_iter()
            .rfind(|change| change.title == title);
        found.unwrap_or_else(|| panic!("no \"{title}\" in {:#?}", self.story()))
    }

    pub fn plan_change(&self, title: &str, adjust: impl FnOnce(&mut UndoRequest)) -> Plan {
        let mut request = UndoRequest::new(&self.change(title).id);
        adjust(&mut request);
        self.engine.plan(&Request::Undo(request)).unwrap()
    }

    pub fn revert(&self, title: &str) -> Report {
        self.engine.apply(&self.plan_change(title, |_| {})).unwrap()
    }

    /// Reverts the last step or prompt, and returns its title.
    pub fn revert_last(&self, wants_prompt: bool) -> Result<String> {
        self.engine.refresh(&self.abs("p"), true)?;
        let change = self
            .engine
            .last_change(Some(&self.abs("p")), wants_prompt, false)?;
        self.engine.apply(
            &self
                .engine
                .plan(&Request::Undo(UndoRequest::new(&change.id)))?,
        )?;
        Ok(change.title)
    }
}

pub struct Session<'a> {
    stage: &'a Stage,
    name: &'static str,
    prompt: Cell<u32>,
}

/// A tool call that has begun.
pub struct Call(pub Value);

impl Session<'_> {
    pub fn send(&self, event: &str, fields: &Value) {
        let mut input = json!({
            "session_id": self.name, "cwd": self.stage.abs("p"), "hook_event_name": event,
            "prompt_id": format!("{}-{}", self.name, self.prompt.get()),
        });
        input
            .as_object_mut()
            .unwrap()
            .extend(fields.as_object().unwrap().clone());
        self.stage
            .engine
            .run_hook(Agent::ClaudeCode, input.to_string().as_bytes(), &|_| {})
            .unwrap();
    }

    pub fn prompt(&self, text: &str) {
        self.prompt.set(self.prompt.get() + 1);
        self.send("UserPromptSubmit", &json!({ "prompt": text }));
    }

    pub fn stop(&self) {
        self.send("Stop", &json!({}));
    }

    pub fn begin(&self, tool: &str, input: Value) -> Call {
        self.stage.calls.set(self.stage.calls.get() + 1);
        let call = json!({ "tool_name": tool, "tool_input": input, "tool_use_id": format!("toolu_{}", self.stage.calls.get()) });
        self.send("PreToolUse", &call);
        Call(call)
    }

    pub fn begin_command(&self, command: &str) -> Call {
        self.begin("Bash", json!({ "command": command }))
    }

    pub fn begin_edit(&self, name: &str) -> Call {
        self.begin(
            "Edit",
            json!({ "file_path": self.stage.abs(&format!("p/{name}")) }),
        )
    }

    pub fn end(&self, call: Call) {
        self.end_with(call, json!({}));
    }

    pub fn end_with(&self, Call(mut call): Call, fields: Value) {
        call.as_object_mut()
            .unwrap()
            .extend(fields.as_object().unwrap().clone());
        self.send("PostToolUse", &call);
    }

    pub fn run(&self, command: &str, effect: impl FnOnce()) {
        let call = self.begin_command(command);
        effect();
        self.end(call);
    }

    pub fn edit(&self, name: &str, text: &str) {
        let call = self.begin_edit(name);
        self.stage.write(&format!("p/{name}"), text);
        self.end(call);
    }
}
