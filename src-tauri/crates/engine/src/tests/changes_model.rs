//! Plays days of prompts, steps and hand edits, and holds the timeline and every undo against a model of them.
//!
//! Each write puts a word that is used nowhere else into one slot of a file, so the words on disk show whose work is there.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;

use super::agent::{Session, Stage};
use super::random_damage::seeded;
use super::world::*;

const SLOTS: usize = 4;
type Files = BTreeMap<String, [String; SLOTS]>;

/// Numbers choose among whatever files there are by then.
#[derive(Debug, Clone, Copy)]
enum Act {
    Write(usize, usize),
    Create,
    Delete(usize),
    Rename(usize),
}

#[derive(Debug, Clone)]
enum Event {
    Prompt,
    Edit(usize, usize),
    Command(Vec<Act>),
    ReadOnly,
    RefusedEdit(usize),
    Hand(Act),
    Stop,
    /// The recorder saves, if there is one.
    Quiet,
    Night,
    /// Somebody looks at the timeline, so the rest is derived from part way.
    Look,
}

fn act() -> impl Strategy<Value = Act> {
    prop_oneof![
        5 => (0..99usize, 0..SLOTS).prop_map(|(file, slot)| Act::Write(file, slot)),
        2 => Just(Act::Create),
        1 => (0..99usize).prop_map(Act::Delete),
        1 => (0..99usize).prop_map(Act::Rename),
    ]
}

fn event() -> impl Strategy<Value = Event> {
    prop_oneof![
        2 => Just(Event::Prompt),
        4 => (0..99usize, 0..SLOTS).prop_map(|(file, slot)| Event::Edit(file, slot)),
        4 => prop::collection::vec(act(), 0..4).prop_map(Event::Command),
        1 => Just(Event::ReadOnly),
        1 => (0..99usize).prop_map(Event::RefusedEdit),
        4 => act().prop_map(Event::Hand),
        1 => Just(Event::Stop),
        3 => Just(Event::Quiet),
        1 => Just(Event::Night),
        3 => Just(Event::Look),
    ]
}

/// What one step really did.
struct Step {
    prompt: usize,
    before: Files,
    after: Files,
}

struct Play<'a> {
    stage: &'a Stage,
    agent: Session<'a>,
    has_recorder: bool,
    files: Files,
    words: usize,
    prompts: usize,
    steps: Vec<Step>,
}

fn words_of(files: &Files) -> BTreeSet<String> {
    files.values().flatten().cloned().collect()
}

impl Play<'_> {
    fn word(&mut self) -> String {
        self.words += 1;
        format!("word{}", self.words)
    }

    fn pick(&self, number: usize) -> String {
        self.files
            .keys()
            .nth(number % self.files.len())
            .unwrap()
            .clone()
    }

    fn save(&self, name: &str) {
        let slots = self.files[name].iter().enumerate();
        let text = String::from_iter(
            slots.map(|(slot, word)| format!("{word}\nend of {slot}\nstart of {}\n", slot + 1)),
        );
        self.stage.write(&format!("p/{name}"), text);
    }

    fn perform(&mut self, act: Act) {
        let new_name = format!("d{}/{}", self.words % 3, self.word());
        match act {
            Act::Write(file, slot) => {
                let (name, word) = (self.pick(file), self.word());
                self.files.get_mut(&name).unwrap()[slot] = word;
                self.save(&name);
            }
            Act::Create => {
                let slots = std::array::from_fn(|_| self.word());
                self.files.insert(new_name.clone(), slots);
                self.save(&new_name);
            }
            Act::Delete(_) if self.files.len() < 3 => {}
            Act::Delete(file) | Act::Rename(file) => {
                let name = self.pick(file);
                let slots = self.files.remove(&name).unwrap();
                self.stage.remove(&format!("p/{name}"));
                if matches!(act, Act::Rename(_)) {
                    self.files.insert(new_name.clone(), slots);
                    self.save(&new_name);
                }
            }
        }
    }

    fn play(&mut self, event: &Event) {
        let before = self.files.clone();
        match event {
            Event::Prompt => {
                self.prompts += 1;
                self.agent.prompt(&format!("prompt {}", self.prompts));
            }
            Event::Edit(file, slot) => {
                let call = self.agent.begin_edit(&self.pick(*file));
                self.perform(Act::Write(*file, *slot));
                self.agent.end(call);
            }
            Event::Command(acts) => {
                let call = self
                    .agent
                    .begin_command(&format!("make {}", self.steps.len()));
                for act in acts {
                    self.perform(*act);
                    self.play(&Event::Quiet);
                }
                if acts.len() == 2 {
                    self.play(&Event::Look);
                }
                // The agent's own figure, so that a slow machine does not make the command a long one.
                self.agent
                    .end_with(call, serde_json::json!({ "duration_ms": 9999 }));
            }
            Event::ReadOnly => self.agent.run("git status", || {}),
            Event::RefusedEdit(file) => _ = self.agent.begin_edit(&self.pick(*file)),
            Event::Hand(act) => self.perform(*act),
            Event::Stop => self.agent.stop(),
            Event::Quiet if self.has_recorder => self.stage.record(),
            Event::Quiet => {}
            Event::Night => self.stage.pass(86_400),
            Event::Look => _ = self.stage.changes(),
        }
        if matches!(
            event,
            Event::Edit(..) | Event::Command(_) | Event::ReadOnly | Event::RefusedEdit(_)
        ) {
            self.steps.push(Step {
                prompt: self.prompts,
                before,
                after: self.files.clone(),
            });
        }
    }

    fn words_on_disk(&self) -> BTreeSet<String> {
        let bytes = self
            .stage
            .tree("p")
            .into_values()
            .flat_map(|(_, bytes)| bytes);
        let text = String::from_utf8(bytes.collect()).unwrap();
        let words = text
            .split(['\n', '{', '}'])
            .filter(|line| line.starts_with("word"));
        words.map(String::from).collect()
    }

    /// Undoes the change that these steps make up, keeping later work in any conflict, and then takes that back.
    fn check_undo(&self, change: &Change, steps: &[&Step]) {
        let words = |from: fn(&Step) -> [&Files; 2]| -> BTreeSet<String> {
            steps
                .iter()
                .flat_map(|step| &words_of(from(step)[0]) - &words_of(from(step)[1]))
                .collect()
        };
        let written = words(|step| [&step.after, &step.before]);
        let replaced = &words(|step| [&step.before, &step.after]) - &written;
        let (tree, now) = (self.stage.tree("p"), words_of(&self.files));
        let request = UndoRequest {
            on_conflict: Some(Choice::Now),
            ..UndoRequest::new(&change.id)
        };
        let plan = self.stage.engine.plan(&Request::Undo(request)).unwrap();
        assert_eq!(plan.preview().skipped, []);
        let report = self.stage.engine.apply(&plan).unwrap();
        let result = self.words_on_disk();
        let title = &change.title;
        assert_eq!(
            &(&now - &written) - &result,
            BTreeSet::new(),
            "undoing {title} lost other work"
        );
        // A file that was moved and edited between two saves is, for all that anyone saw, another file.
        let is_followed = steps.iter().all(|step| {
            let mut touched = step
                .after
                .iter()
                .filter(|(name, slots)| step.before.get(*name) != Some(slots));
            touched.all(|(name, _)| self.files.contains_key(name))
        });
        if plan.preview().conflicts.is_empty() && is_followed {
            assert_eq!(
                &written & &result,
                BTreeSet::new(),
                "undoing {title} left its work"
            );
            assert_eq!(
                &replaced - &result,
                BTreeSet::new(),
                "undoing {title} did not bring all back"
            );
        }
        if let Some(number) = report.restore {
            self.stage
                .engine
                .apply(&self.stage.engine.plan(&Request::Reverse(number)).unwrap())
                .unwrap();
        }
        assert_eq!(self.stage.tree("p"), tree);
    }
}

fn run(events: &[Event], has_recorder: bool, undone: &[usize]) {
    let mut stage = Stage::new(&[]);
    let mut play = Play {
        stage: &stage,
        agent: stage.session("s"),
        has_recorder,
        files: Files::new(),
        words: 0,
        prompts: 0,
        steps: Vec::new(),
    };
    (0..5).for_each(|_| play.perform(Act::Create));
    [&Event::Prompt]
        .into_iter()
        .chain(events)
        .chain([&Event::Stop])
        .for_each(|event| play.play(event));

    let changes = stage.changes();
    let listed = Vec::from_iter(changes.iter().filter(|change| change.kind.is_step()));
    let prompts = Vec::from_iter(
        changes
            .iter()
            .filter(|change| change.kind == ChangeKind::Prompt),
    );
    assert_eq!(
        (listed.len(), prompts.len()),
        (play.steps.len(), play.prompts)
    );
    for (change, step) in listed.iter().zip(&play.steps) {
        let names = step.before.keys().chain(step.after.keys());
        let touched = names.filter(|name| step.before.get(*name) != step.after.get(*name));
        let paths = change
            .files
            .iter()
            .flat_map(|file| [Some(&file.path), file.from.as_ref()])
            .flatten();
        assert_eq!(
            BTreeSet::from_iter(paths.map(|path| path.shown_from(&stage.abs("p")))),
            BTreeSet::from_iter(touched.cloned()),
            "{}",
            change.title
        );
        assert_eq!(change.prompt.as_ref(), Some(&prompts[step.prompt - 1].id));
    }
    for number in undone {
        if let Some(place) = number.checked_rem(listed.len()) {
            play.check_undo(listed[place], &[&play.steps[place]]);
        }
        let place = number % prompts.len();
        play.check_undo(
            prompts[place],
            &Vec::from_iter(play.steps.iter().filter(|step| step.prompt == place + 1)),
        );
    }

    // Deriving a little at a time must give what deriving all at once does.
    let gradual = stage.changes();
    drop(play);
    stage.world.restart();
    stage.remove(".cache");
    assert_eq!(stage.changes(), gradual);
}

proptest! {
    #![proptest_config(seeded(6))]

    #[test]
    fn with_the_hooks_alone(events in prop::collection::vec(event(), 30..60), undone in [0..99usize, 0..99usize, 0..99usize]) {
        run(&events, false, &undone);
    }

    #[test]
    fn with_the_recorder_too(events in prop::collection::vec(event(), 30..60), undone in [0..99usize, 0..99usize, 0..99usize]) {
        run(&events, true, &undone);
    }
}
