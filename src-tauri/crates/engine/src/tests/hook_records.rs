//! The rows that hook calls leave in the vault. The payloads in the fixtures are the real agents'.

use serde_json::{Value, json};

use super::world::*;
use crate::model::HookRecord;
use crate::vault::{SnapshotRow, Vault};

const PAYLOADS: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../../../tests/fixtures/hook-payloads"
);

fn rows(world: &World) -> Vec<SnapshotRow> {
    let vault = Vault::open_existing(&world.context.vault_path()).unwrap();
    vault.unwrap().snapshots().unwrap()
}

fn last_record(world: &World) -> HookRecord {
    rows(world).pop().unwrap().hook.unwrap()
}

/// One line for each row, oldest first. An ending names its step by the number of the row that started it.
fn story(world: &World) -> Vec<String> {
    let rows = rows(world);
    let line = |row: &SnapshotRow| {
        let hook = row.hook.clone().unwrap_or_default();
        let state = match (hook.is_read_only, hook.has_no_state) {
            (true, true) => "read-only".into(),
            (_, true) => "no state".into(),
            _ => row.snapshot.files.to_string(),
        };
        let project = row.snapshot.project.shown_from(&world.abs(""));
        let mut line = format!("{project}: {} ({state})", row.snapshot.title);
        for ending in &hook.endings {
            let call = Some(&ending.call);
            let start = rows.iter().find(|start| {
                start.snapshot.project == row.snapshot.project
                    && start.hook.as_ref().unwrap().call.as_ref() == call
            });
            line += &format!(" {} {:?}", start.unwrap().number, ending.outcome);
        }
        line
    };
    rows.iter().map(line).collect()
}

fn try_send(world: &World, event: &str, fields: Value) -> Result<()> {
    let mut input = json!({
        "session_id": "f6f8ac08-06c9-40a2-b4f4-dac3aa642575", "prompt_id": "one", "cwd": world.abs("p"),
        "transcript_path": world.abs("transcript.jsonl"), "hook_event_name": event,
    });
    let fields = fields.as_object().unwrap().clone();
    input.as_object_mut().unwrap().extend(fields);
    let input = input.to_string();
    world
        .engine
        .run_hook(Agent::ClaudeCode, input.as_bytes(), &|_| {})
}

fn send(world: &World, event: &str, fields: Value) {
    try_send(world, event, fields).unwrap();
}

fn bash(id: &str, command: &str) -> Value {
    json!({ "tool_name": "Bash", "tool_use_id": id, "tool_input": { "command": command } })
}

fn step(world: &World, call: Value, effect: impl FnOnce()) {
    send(world, "PreToolUse", call.clone());
    effect();
    send(world, "PostToolUse", call);
}

fn project() -> World {
    let world = World::new();
    for path in ["p/.git/HEAD", "p/a.txt", "p/src/b.txt"] {
        world.write(path, "good");
    }
    world
}

/// A real payload, moved to the project.
fn payload(world: &World, name: &str) -> Value {
    let text = std::fs::read_to_string(format!("{PAYLOADS}/{name}.json")).unwrap();
    let folder = Value::from(world.abs("p").as_str()).to_string();
    serde_json::from_str(&text.replace("/home/dev/work/demo", folder.trim_matches('"'))).unwrap()
}

#[test]
fn a_turn_leaves_a_row_for_its_prompt_for_each_side_of_each_step_and_for_its_end() {
    let world = project();
    send(
        &world,
        "UserPromptSubmit",
        json!({ "prompt": "Tidy with TOKEN=hunter2" }),
    );
    step(&world, bash("1", "git status | head"), || {});
    step(&world, bash("2", "make"), || {});
    step(&world, bash("3", "cd src && rm b.txt"), || {
        world.remove("p/src/b.txt")
    });
    let input = json!({ "file_path": world.abs("p/new.txt") });
    let write = json!({ "tool_name": "Write", "tool_use_id": "4", "tool_input": input });
    step(&world, write, || world.write("p/new.txt", "new"));
    for (id, tool) in [("5", "mcp__db__migrate"), ("6", "Agent"), ("7", "Grep")] {
        step(
            &world,
            json!({ "tool_name": tool, "tool_use_id": id }),
            || {},
        );
    }
    let calls = Vec::from_iter(["1", "2", "3"].map(|id| bash(id, "")));
    send(&world, "PostToolBatch", json!({ "tool_calls": calls }));
    send(&world, "Stop", json!({}));
    assert_eq!(
        story(&world),
        [
            "p: Before “Tidy with TOKEN=***” (2)",
            "p: Before $ git status | head (read-only)",
            "p: Before $ make (2)",
            "p: After a command (2) 3 Done",
            "p: Before $ cd src && rm b.txt (2)",
            "p: After $ cd src && rm b.txt (1) 5 Done",
            "p: Before write of new.txt (1)",
            "p: After write of new.txt (1) 7 Done",
            "p: Before mcp__db__migrate (2)",
            "p: After a tool (2) 9 Done",
            "p: At the end of a turn (2)",
        ]
    );
    let rows = rows(&world);
    let record = |number: usize| rows[number - 1].hook.as_ref().unwrap();
    assert!((1..=11).all(|number| record(number).prompt == record(1).prompt));
    assert!(record(1).prompt.is_some() && !record(1).is_before_only);
    assert_eq!(record(5).targets[0].path, "src/b.txt");
    assert_eq!(record(6).targets, record(5).targets);
    let before_edits = rows.iter().filter(|row| row.snapshot.before_edit);
    assert_eq!(
        Vec::from_iter(before_edits.map(|row| row.number)),
        [1, 2, 3, 5, 7, 9]
    );
    assert_eq!(
        world.list("p").len(),
        10,
        "a row with no state is not listed"
    );
    assert_eq!(world.texts("p/new.txt"), ["new"]);
    assert_eq!(world.engine.check().unwrap().problems, []);
}

#[test]
fn real_payloads_say_how_each_step_ended() {
    let cases = [
        ("PostToolUse-Bash-2.1.358", "Done", Some(280)),
        ("PostToolUse-Bash-subagent-2.1.358", "Done", Some(188)),
        ("PostToolUse-Edit-2.1.358", "Done", Some(76)),
        ("PostToolUse-Write-2.1.358", "Done", Some(172)),
        ("PostToolUseFailure-Bash-exit3-2.1.358", "Failed", Some(96)),
        (
            "PostToolUse-Bash-background-2.1.358",
            "Background",
            Some(45),
        ),
        (
            "PostToolUse-Bash-timed-out-2.1.358",
            "Background",
            Some(2050),
        ),
    ];
    for (name, outcome, duration) in cases {
        let world = project();
        let after = payload(&world, name);
        let mut before = after.clone();
        before["hook_event_name"] = "PreToolUse".into();
        send(&world, "", before);
        send(&world, "", after);
        assert_lines(
            &story(&world),
            &["p: Before", &format!("p: After…) 1 {outcome}")],
        );
        assert_eq!(last_record(&world).endings[0].duration, duration, "{name}");
    }
}

#[test]
fn a_background_command_ends_at_its_notification_and_a_denied_one_at_its_batch() {
    let world = project();
    step(
        &world,
        bash("toolu_4560bf1f26a79c8c68064d1c", "make &"),
        || {},
    );
    send(
        &world,
        "PreToolUse",
        bash("toolu_06dfc27b92317c903db62ada", "rm a.txt"),
    );
    for name in [
        "PostToolBatch-denied-2.1.358",
        "PostToolBatch-denied-2.1.358",
        "PostToolUse-Agent-2.1.358",
        "SubagentStop-2.1.358",
        "UserPromptSubmit-background-finished-2.1.358",
    ] {
        send(&world, "", payload(&world, name));
    }
    assert_eq!(
        story(&world)[3..],
        [
            "p: After a step (no state) 3 Refused",
            "p: At the end of a turn (2)",
            "p: After a background task (2) 1 Done",
        ]
    );
}

#[test]
fn a_call_whose_after_hook_failed_is_not_taken_for_refused() {
    let world = project();
    send(&world, "PreToolUse", bash("1", "rm a.txt"));
    let torn = std::io::Cursor::new("{ torn");
    assert_eq!(
        world.engine.answer_hook("claude-code", torn),
        HookAnswer::default()
    );
    send(
        &world,
        "PostToolBatch",
        json!({ "tool_calls": [bash("1", "rm a.txt")] }),
    );
    assert_eq!(story(&world), ["p: Before $ rm a.txt (2)"]);
}

#[test]
fn the_next_call_finds_refusals_and_interruptions_in_the_transcript() {
    let name = "transcript-refused-and-interrupted-2.1.358.jsonl";
    let real = std::fs::read_to_string(format!("{PAYLOADS}/{name}")).unwrap();
    let older = real.replace("toolDenialBeforeRun", "unknown");
    for (file, transcript, refusal) in [
        ("transcript.jsonl", &real, "Refused"),
        ("transcript.jsonl", &older, "Interrupted"),
        ("transcript/subagents/agent-a2f6.jsonl", &real, "Refused"),
    ] {
        let world = project();
        let input = json!({ "file_path": world.abs("p/b.txt") });
        for call in [
            bash("toolu_4245750807800eb39dcdfa39", "touch refused"),
            bash("toolu_b37912b194c60064cfe351b6", "touch started"),
            json!({ "tool_name": "Write", "tool_use_id": "toolu_8994348a5ce1bee4004e4cfb", "tool_input": input }),
            bash("still running", "make"),
        ] {
            send(&world, "PreToolUse", call);
        }
        world.write(file, "x".repeat(3 << 20) + "\n" + transcript);
        send(&world, "UserPromptSubmit", json!({ "prompt": "Next" }));
        let time: jiff::Timestamp = "2026-12-30T01:29:19.162Z".parse().unwrap();
        assert_eq!(
            last_record(&world).endings[1].time,
            Some(time.as_millisecond())
        );
        send(&world, "Stop", json!({}));
        assert_eq!(
            story(&world)[4..],
            [
                &format!("p: Before “Next” (2) 1 {refusal} 2 Interrupted 3 Refused"),
                "p: At the end of a turn (2)"
            ]
        );
    }
}

#[test]
fn a_step_ends_in_the_project_that_it_began_in_even_if_that_has_gone() {
    let world = project();
    world.write("q/.git/HEAD", "");
    let from = |folder: &str, mut call: Value| {
        call["cwd"] = world.abs(folder).as_str().into();
        call
    };
    send(&world, "PreToolUse", bash("1", "touch c; cd ../q"));
    send(
        &world,
        "PostToolUse",
        from("q", bash("1", "touch c; cd ../q")),
    );
    send(
        &world,
        "PreToolUse",
        from("p/src", bash("2", "rm -r ../../p")),
    );
    assert_eq!(last_record(&world).targets[0].path, "");
    world.remove("p");
    send(
        &world,
        "PostToolUseFailure",
        from("p/src", bash("2", "rm -r ../../p")),
    );
    send(&world, "Stop", from("p/src", json!({})));
    assert_eq!(
        story(&world)[1..],
        [
            "p: After a command (2) 1 Done",
            "p: Before $ rm -r ../../p (2)",
            "p: After $ rm -r ../../p (0) 3 Failed",
            "p: At the end of a turn (0)",
        ]
    );
    assert!(
        rows(&world)
            .iter()
            .all(|row| row.series == 1 && row.coverage.is_whole_checkpoint())
    );
}

#[test]
fn the_end_of_a_step_is_named_if_its_start_is_missing_or_the_recorder_saw_its_change_first() {
    let world = project();
    send(&world, "PostToolUse", bash("1", "rm x"));
    assert_eq!(last_record(&world).targets[0].path, "x");
    step(&world, bash("2", "rm a.txt"), || {
        world.remove("p/a.txt");
        world.engine.catch_up(&world.abs("p")).unwrap();
    });
    let labels = Vec::from_iter(rows(&world).into_iter().map(|row| row.snapshot.label));
    assert_eq!(
        Vec::from_iter(labels.iter().map(Option::as_deref)),
        [Some("rm x"), Some("rm a.txt"), None, Some("rm a.txt")]
    );
}

#[test]
fn a_step_that_is_debounced_or_cannot_be_saved_still_leaves_rows() {
    let world = project();
    world.write("p/.backtrailignore", ".env\n");
    send(&world, "PreToolUse", bash("1", "make"));
    world.write(
        ".config/backtrail/settings.json",
        r#"{ "hookDebounceSeconds": 3600 }"#,
    );
    send(&world, "PostToolUse", bash("1", "make"));
    step(&world, bash("2", "rm a.txt"), || world.remove("p/a.txt"));
    let input = json!({ "file_path": world.abs("p/.env") });
    step(
        &world,
        json!({ "tool_name": "Edit", "tool_use_id": "3", "tool_input": input }),
        || {},
    );
    assert_eq!(
        story(&world)[1..],
        [
            "p: After a command (3) 1 Done",
            "p: Before $ rm a.txt (no state)",
            "p: After a command (no state) 3 Done",
            "p: Before edit of .env (no state)",
            "p: After edit of .env (no state) 5 Done",
        ]
    );
    let last_saved = world.engine.protection(&world.abs("p")).unwrap().last_saved;
    assert_eq!(last_saved, Some(rows(&world)[1].snapshot.time));
    let latest = SnapshotRef::new(SnapshotRef::LATEST, world.abs("p"));
    assert_eq!(world.cat(&latest, "p/a.txt").unwrap(), "good");

    let world = project();
    world.write("p/video.mp4", noise(1, 400_000));
    world.engine.set_vault_cap(300_000).unwrap();
    send(&world, "UserPromptSubmit", json!({ "prompt": "Go" }));
    for event in ["PreToolUse", "PostToolUse"] {
        assert_eq!(
            failure(try_send(&world, event, bash("1", "make"))).code,
            Code::Refused
        );
    }
    assert_eq!(
        story(&world),
        [
            "p: Before “Go” (no state)",
            "p: Before $ make (no state)",
            "p: After a command (no state) 2 Done"
        ]
    );
    assert!(world.list("").is_empty());
}

#[test]
fn a_step_that_changed_nothing_adds_under_a_kibibyte() {
    let world = project();
    world.write("p/.gitignore", "out/\n");
    (0..300).for_each(|package| world.write(&format!("p/packages/{package}/out/a"), ""));
    let size = || -> usize {
        let sql = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size";
        world.vault().query_row(sql, [], |row| row.get(0)).unwrap()
    };
    let command = format!("npm test -- {}", "--a-long-flag ".repeat(30));
    step(&world, bash("first", &command), || {});
    let (start, steps) = (size(), 60);
    (0..steps).for_each(|id| step(&world, bash(&id.to_string(), &command), || {}));
    let each = (size() - start) / steps;
    assert!(each < 1024, "{each} bytes");
    let rows = rows(&world);
    assert!(
        rows[0]
            .snapshot
            .title
            .starts_with("Before $ npm test -- --a-long-flag")
    );
    assert!(format!("{:?}", rows.last().unwrap().coverage).contains("packages/299/out/"));
}

#[test]
fn forgetting_erases_labels_and_targets_on_both_sides_of_a_step() {
    let command = "echo TOPSECRET > hidden.txt";
    let forgets: [fn(&World); 2] = [
        |world| {
            let plan = world.engine.plan_forget(&world.abs("p/hidden.txt"));
            world.engine.forget(&plan.unwrap()).unwrap();
        },
        |world| {
            let latest = SnapshotRef::new(SnapshotRef::LATEST, world.abs("p"));
            let plan = world.engine.plan_forget_label(&latest);
            world.engine.forget_label(&plan.unwrap()).unwrap();
        },
    ];
    for forget in forgets {
        let world = project();
        send(&world, "UserPromptSubmit", json!({ "prompt": command }));
        step(&world, bash("1", command), || {
            world.write("p/hidden.txt", "x")
        });
        world.list("p");
        forget(&world);
        assert!(
            rows(&world)
                .iter()
                .all(|row| row.hook.as_ref().unwrap().targets.is_empty())
        );
        assert_lines(&story(&world), &["Before", "Before", "After…2 Done"]);
        let vault = std::fs::read(world.context.vault_path().to_path()).unwrap();
        assert!(!String::from_utf8_lossy(&vault).contains("TOPSECRET"));
        assert!(!world.cache_holds("TOPSECRET"));
    }
}

#[test]
fn relinking_carries_the_records_and_the_targets_outside_their_project() {
    let world = project();
    world.write("q/c.txt", "good");
    step(&world, bash("1", "rm a.txt ../q/c.txt"), || {});
    world.save_all("q");
    for (from, to) in [("p", "p2"), ("q", "q2")] {
        std::fs::rename(world.path(from), world.path(to)).unwrap();
        world
            .engine
            .relink(&world.path(from), &world.path(to))
            .unwrap();
    }
    let start = rows(&world).remove(0);
    let names = |path| {
        start
            .hook
            .as_ref()
            .unwrap()
            .names(&start.snapshot.project, &world.abs(path))
    };
    assert_eq!(
        ["p2/a.txt", "q2/c.txt", "q/c.txt"].map(names),
        [true, true, false]
    );
}

#[test]
fn a_step_that_stays_keeps_its_end_and_nothing_further() {
    let mut world = project();
    step(&world, bash("1", "rm a.txt"), || world.remove("p/a.txt"));
    step(&world, bash("2", "ls"), || {});
    // Neither of these two reports its end.
    send(&world, "PreToolUse", bash("3", "rm src/b.txt"));
    world.remove("p/src/b.txt");
    send(&world, "PreToolUse", bash("4", "make"));
    step(&world, bash("5", "make again"), || {});
    world.wait(1);
    send(&world, "Stop", json!({}));
    for _ in 0..2 {
        world.wait(40);
        world.engine.prune_if_due().unwrap();
        assert_eq!(
            story(&world),
            [
                "p: Before $ rm a.txt (2)",
                "p: After $ rm a.txt (1) 1 Done",
                "p: Before $ rm src/b.txt (1)",
                "p: Before $ make (0)",
            ]
        );
    }
}
