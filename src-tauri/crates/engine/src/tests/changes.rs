//! Who did what: the timeline of changes.

use serde_json::json;

use super::agent::Stage;
use super::world::*;

#[test]
fn a_step_owns_just_what_it_did_and_the_rest_is_the_persons() {
    for has_recorder in [false, true] {
        let stage = Stage::new(&[("a", "1"), ("b", "1"), ("old/x", "x"), ("old/y", "y")]);
        let record = || has_recorder.then(|| stage.record());
        let agent = stage.session("s");
        agent.prompt("Tidy up");
        agent.edit("a", "2");
        record();
        stage.write("p/b", "mine");
        record();
        agent.run("ls -la", || {});
        agent.run("rm -rf old", || {
            stage.remove("p/old/x");
            record();
            stage.remove("p/old");
        });
        agent.run("mv a c", || {
            std::fs::rename(stage.path("p/a"), stage.path("p/c")).unwrap()
        });
        agent.run("npm test", || {});
        agent.stop();
        record();
        assert_eq!(
            stage.story(),
            [
                "Tidy up: a>c -old/x -old/y",
                "  Edited a: ~a",
                "  ls -la:",
                "  rm -rf old: -old/x -old/y",
                "  mv a c: a>c",
                "  npm test:",
                "You: Edited b: ~b",
            ]
        );
        let step = stage.change("rm -rf old");
        assert_eq!(
            (step.kind, step.agent.as_deref(), step.complete),
            (ChangeKind::Command, Some("claude-code"), true)
        );
        assert_eq!(step.prompt, Some(stage.change("Tidy up").id));
    }
}

#[test]
fn a_refused_step_owns_nothing() {
    let stage = Stage::new(&[("a", "1"), ("b", "1")]);
    let agent = stage.session("s");
    agent.prompt("Go");
    agent.begin_edit("a");
    stage.write("p/a", "mine");
    let denied = agent.begin_command("rm b");
    agent.send("PostToolBatch", &json!({ "tool_calls": [denied.0] }));
    stage.remove("p/b");
    agent.stop();
    assert_eq!(
        stage.story(),
        [
            "Go:",
            "  Edit of a:",
            "  rm b:",
            "You: Edited a: ~a",
            "You: Deleted b: -b"
        ]
    );
    assert_eq!(stage.change("rm b").outcome, Some(Outcome::Refused));
}

#[test]
fn a_step_with_no_end_ends_at_the_disk_and_then_at_the_next_state() {
    let stage = Stage::new(&[("a", "1"), ("src/x", "x")]);
    let agent = stage.session("s");
    agent.prompt("Go");
    agent.begin_command("rm -r src; sleep 99");
    stage.remove("p/src");
    stage.write("p/a", "mine");
    let story = ["Go: ~a? -src/x", "  rm -r src; sleep 99: ~a? -src/x"];
    assert_eq!(stage.story(), story);
    let step = stage.change("rm -r src; sleep 99");
    assert_eq!((step.outcome, step.ended), (None, None));

    agent.prompt("Stop that");
    assert_eq!(stage.story()[..2], story);
    assert!(stage.change("rm -r src; sleep 99").ended.is_some());
    let report = stage.revert("Go");
    assert_eq!(stage.remarks(&report.left), ["p/a: MayBeThePersons"]);
    assert_eq!([stage.read("p/a"), stage.read("p/src/x")], ["mine", "x"]);
}

#[test]
fn what_a_command_did_not_name_is_uncertain_if_it_waited_or_ran_long() {
    for (waited, ran, doubt) in [(0, 1, ""), (60, 1, "?"), (0, 60, "?")] {
        let stage = Stage::new(&[("a", "1"), ("b", "1")]);
        let agent = stage.session("s");
        agent.prompt("Go");
        let call = agent.begin_command("make > a");
        stage.write("p/a", "2");
        stage.write("p/b", "2");
        stage.pass(waited + ran);
        agent.end_with(call, json!({ "duration_ms": ran * 1000 }));
        assert_eq!(stage.story()[1], format!("  make > a: ~a ~b{doubt}"));
        stage.revert("make > a");
        assert_eq!(
            [stage.read("p/a"), stage.read("p/b")],
            ["1", if doubt.is_empty() { "1" } else { "2" }]
        );
    }
}

#[test]
fn overlapping_steps_share_only_what_neither_named() {
    let stage = Stage::new(&[("a", "1"), ("b", "1"), ("c", "1"), ("d", "1")]);
    let [first, second] = ["one", "two"].map(|name| stage.session(name));
    first.prompt("First");
    second.prompt("Second");
    let calls = [
        first.begin_command("make > a"),
        second.begin_command("make > b"),
    ];
    ["p/a", "p/b", "p/c"]
        .iter()
        .for_each(|path| stage.write(path, "2"));
    second.edit("d", "2");
    let [a, b] = calls;
    first.end(a);
    second.end(b);
    assert_eq!(
        stage.story(),
        [
            "First: ~a ~c&",
            "  make > a: ~a ~c&",
            "Second: ~b ~c& ~d",
            "  make > b: ~b ~c&",
            "  Edited d: ~d"
        ]
    );
}

#[test]
fn a_background_command_keeps_what_it_named_and_a_subagent_its_prompt() {
    let stage = Stage::new(&[("a", "1"), ("b", "1")]);
    let agent = stage.session("s");
    agent.prompt("Serve");
    let call = agent.begin_command("npm run dev > out");
    agent.end_with(
        call,
        json!({ "tool_response": { "backgroundTaskId": "b1" } }),
    );
    agent.stop();
    stage.write("p/out", "listening");
    stage.write("p/a", "mine");
    agent.prompt("Next");
    let late = json!({ "prompt_id": "s-1", "agent_id": "sub", "tool_name": "Edit", "tool_use_id": "late", "tool_input": { "file_path": stage.abs("p/b") } });
    agent.send("PreToolUse", &late);
    stage.write("p/b", "2");
    agent.send("PostToolUse", &late);
    assert_eq!(
        stage.story(),
        [
            "Serve: ~b +out",
            "  npm run dev > out: +out",
            "  Edited b: ~b",
            "You: Edited a: ~a",
            "Next:"
        ]
    );
}

#[test]
fn a_project_that_a_command_deleted_comes_back() {
    let stage = Stage::new(&[("src/a", "1")]);
    let tree = stage.tree("p");
    let agent = stage.session("s");
    agent.prompt("Go");
    agent.run("rm -rf ../p", || stage.remove("p"));
    assert_eq!(stage.story()[1], "  rm -rf ../p: -package.json -src/a");
    assert_eq!(stage.revert_last(false).unwrap(), "rm -rf ../p");
    assert_eq!(stage.tree("p"), tree);
}

#[test]
fn the_released_hooks_steps_end_at_the_next_state() {
    let stage = Stage::new(&[("a", "1"), ("b", "1"), ("c", "1")]);
    let agent = stage.session("s");
    agent.begin_edit("a");
    stage.write("p/a", "2");
    agent.begin_command("npm run format");
    stage.write("p/b", "2");
    stage.write("p/a", "3");
    agent.begin_command("rm c");
    stage.remove("p/c");
    agent.begin_edit("new");
    stage.write("p/new", "1");
    assert_eq!(
        stage.story(),
        [
            "Edited a: ~a",
            "npm run format: ~a ~b",
            "rm c: -c",
            "Created new: +new"
        ]
    );
    for title in ["Created new", "rm c", "npm run format", "Edited a"] {
        assert_eq!(stage.revert_last(false).unwrap(), title);
    }
    assert_eq!(
        ["a", "b", "c"].map(|name| stage.read(&format!("p/{name}"))),
        ["1"; 3]
    );
    assert!(!stage.exists("p/new"));
}

#[test]
fn a_change_that_took_unsaved_files_is_incomplete_and_names_them() {
    let stage = Stage::new(&[
        (".gitignore", "data\ndist\n"),
        ("data/rows", "1"),
        ("dist/out", "1"),
        ("a", "1"),
    ]);
    stage.engine.set_project_budget(0).unwrap();
    let agent = stage.session("s");
    agent.prompt("Clean");
    agent.run("make clean", || stage.remove("p/dist"));
    agent.run("make distclean", || {
        ["p/data", "p/a"].iter().for_each(|path| stage.remove(path))
    });
    assert!(stage.change("make clean").complete);
    assert!(!stage.change("Clean").complete);
    let report = stage.revert("make distclean");
    assert_eq!(
        stage.remarks(&report.skipped),
        ["p/data: NotSavedBeforeChange"]
    );
    assert_eq!(stage.read("p/a"), "1");
}

#[test]
fn a_file_that_an_ignore_rule_lets_in_or_keeps_out_is_neither_added_nor_deleted() {
    let stage = Stage::new(&[(".gitignore", "one\n"), ("one/a", "1"), ("two/b", "1")]);
    let agent = stage.session("s");
    agent.prompt("Go");
    agent.run("swap", || stage.write("p/.gitignore", "two\n"));
    assert_eq!(stage.story()[1], "  swap: ~.gitignore");
    assert!(stage.change("swap").complete);
}

#[test]
fn a_restore_is_one_change_and_a_hooks_installation_is_none() {
    let stage = Stage::new(&[("a", "1")]);
    let plan = stage
        .engine
        .plan_hook(Agent::ClaudeCode, Some("/bin/backtrail".as_ref()))
        .unwrap();
    stage.engine.apply_hook(&plan).unwrap();
    let agent = stage.session("s");
    agent.prompt("Go");
    agent.edit("a", "2");
    stage.revert("Go");
    stage.record();
    agent.prompt("Again");
    assert_eq!(
        stage.story(),
        ["Go: ~a", "  Edited a: ~a", "Undid “Go”: ~a", "Again:"]
    );
}

#[test]
fn an_edit_that_another_tool_also_copied_is_listed_once() {
    let stage = Stage::new(&[("a", "1")]);
    let agent = stage.session("s");
    agent.prompt("Go");
    let call = agent.begin_edit("a");
    stage.go_back(0);
    stage.backup("p", &[("a", "1")]);
    stage.write("p/a", "2");
    // The copy is dated a minute from now.
    stage.pass(61);
    agent.end(call);
    agent.stop();
    assert_eq!(stage.story(), ["Go: ~a", "  Edited a: ~a"]);
}

#[test]
fn another_tools_copy_is_a_change_up_to_the_files_next_version() {
    let stage = Stage::new(&[("a", "3"), ("b", "1")]);
    stage.backup("p", &[("a", "1")]);
    stage.backup("p", &[("a", "2")]);
    assert_eq!(stage.story(), ["Edited a: ~a", "Edited a: ~a"]);
    stage.revert_last(false).unwrap();
    assert_eq!(stage.read("p/a"), "2");
    stage.revert_last(false).unwrap();
    assert_eq!(stage.read("p/a"), "1");
}

#[test]
fn a_search_finds_a_change_by_its_command_its_prompt_or_its_files() {
    let stage = Stage::new(&[("Cart.js", "1"), ("b", "1")]);
    let agent = stage.session("s");
    agent.prompt("Fix the totals");
    agent.edit("Cart.js", "2");
    agent.run("rm -rf b", || stage.remove("p/b"));
    agent.prompt("Something else");
    stage.changes();
    let found = |search: &str| {
        let filter = ChangeFilter {
            search: Some(search.into()),
            ..ChangeFilter::default()
        };
        let groups = stage.engine.changes(&filter, 0, 9, 0).unwrap().into_iter();
        Vec::from_iter(
            groups
                .flat_map(|group| [group.change].into_iter().chain(group.steps))
                .map(|change| change.title),
        )
    };
    assert_eq!(found("rm -rf"), ["Fix the totals", "rm -rf b"]);
    assert_eq!(found("cart.JS"), ["Fix the totals", "Edited Cart.js"]);
    assert_eq!(
        found("totals"),
        ["Fix the totals", "Edited Cart.js", "rm -rf b"]
    );
    assert_eq!(found("nowhere"), [""; 0]);
}

#[test]
fn a_version_is_dated_and_named_by_the_change_that_made_it() {
    let stage = Stage::new(&[("logo", "1"), ("README", "1")]);
    let agent = stage.session("s");
    agent.prompt("New logo");
    agent.run("convert logo", || stage.write("p/logo", "2"));
    let made = stage.change("convert logo");
    stage.pass(600);
    agent.run("echo > README", || stage.write("p/README", "2"));
    stage.changes();
    let newest = stage
        .engine
        .versions(&stage.abs("p/logo"))
        .unwrap()
        .remove(0);
    assert_eq!(
        (newest.title.as_str(), newest.prompt.as_deref()),
        ("convert logo", Some("New logo"))
    );
    assert_eq!(
        (Some(newest.time), newest.change),
        (made.ended, Some(made.id))
    );
    assert!(newest.last_seen > newest.time);
}

#[test]
fn pruned_steps_are_not_passed_off_as_the_persons() {
    let stage = Stage::new(&[("a", "1")]);
    stage
        .engine
        .checkpoint(&CheckpointRequest::new(stage.abs("p")))
        .unwrap();
    let agent = stage.session("s");
    agent.prompt("Go");
    for text in ["2", "3", "4"] {
        agent.run("bump", || stage.write("p/a", text));
    }
    agent.prompt("Go on");
    stage.pass(100 * 86_400);
    agent.prompt("Later");
    agent.edit("a", "5");
    agent.stop();
    stage.changes();
    stage.pass(86_400);
    stage.engine.prune_if_due().unwrap();
    let story = stage.story();
    assert!(
        story.len() < 6 && story.iter().all(|line| !line.starts_with("You")),
        "{story:#?}"
    );
    assert_eq!(story[story.len() - 2..], ["Later: ~a", "  Edited a: ~a"]);
}

#[test]
fn a_forgotten_label_leaves_the_changes_too() {
    let stage = Stage::new(&[("a", "1")]);
    let agent = stage.session("s");
    agent.prompt("Go");
    agent.run("login opensesame", || stage.write("p/a", "2"));
    agent.run("grep hocuspocus a", || {});
    let change = SnapshotRef::new(stage.change("grep hocuspocus a").id, stage.abs("p"));
    stage
        .engine
        .forget_label(&stage.engine.plan_forget_label(&change).unwrap())
        .unwrap();
    assert!(!stage.cache_holds("hocuspocus") && !stage.story().concat().contains("hocuspocus"));

    let snapshot = stage.change("login opensesame").snapshot.unwrap();
    let plan = stage
        .engine
        .plan_forget_label(&SnapshotRef::new(snapshot, stage.abs("p")))
        .unwrap();
    stage.engine.forget_label(&plan).unwrap();
    assert!(!stage.cache_holds("opensesame"));
    assert!(!stage.story().concat().contains("opensesame"));
}

#[test]
fn what_a_command_named_is_not_surely_its_own_if_it_may_have_been_refused() {
    let stage = Stage::new(&[("a", "1")]);
    let agent = stage.session("s");
    agent.prompt("Go");
    agent.begin_command("prettier --write .");
    stage.write("p/a", "mine");
    stage.write("p/new", "mine");
    for _ in 0..2 {
        assert!(stage.plan_change("Go", |_| {}).preview().is_empty());
        stage.record();
    }
}

#[test]
#[cfg(unix)]
fn a_command_that_names_what_was_never_saved_is_incomplete() {
    let stage = Stage::new(&[
        (".gitignore", "data\n"),
        ("data/rows", "1"),
        ("data/more", "1"),
    ]);
    stage.write("docs/report", "1");
    for too_large in ["p/data/rows", "docs/report"] {
        let file = std::fs::File::options()
            .write(true)
            .open(stage.path(too_large));
        file.unwrap().set_len(6 << 30).unwrap();
    }
    let agent = stage.session("s");
    agent.prompt("Go");
    for (command, path) in [
        ("rm data/rows", "p/data/rows"),
        ("rm -rf ~/docs", "docs/report"),
    ] {
        agent.run(command, || stage.remove(path));
        assert_eq!(stage.names(&stage.change(command).unsaved), [path]);
    }
}

#[test]
fn a_clock_that_is_set_back_keeps_the_order() {
    let stage = Stage::new(&[("a", "1"), ("b", "1")]);
    let agent = stage.session("s");
    agent.prompt("One");
    agent.run("rm b", || {
        stage.remove("p/b");
        stage.pass(-3600);
    });
    agent.prompt("Two");
    agent.edit("a", "2");
    assert_eq!(
        stage.story(),
        ["One: -b", "  rm b: -b", "Two: ~a", "  Edited a: ~a"]
    );
}
