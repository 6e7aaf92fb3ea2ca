//! Installing agents' hooks, and what they save.

use std::io::Cursor;
use std::sync::Arc;

use serde_json::{Value, json};

use super::world::*;

const SETTINGS: &str = ".claude/settings.json";

fn run(world: &World, agent: Agent, input: Value) -> Result<()> {
    world
        .engine
        .run_hook(agent, input.to_string().as_bytes(), &|_| {})
}

fn claude(world: &World, folder: &str, tool: &str, input: Value) -> Result<()> {
    let call = json!({ "session_id": "s", "cwd": world.abs(folder), "hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": input });
    run(world, Agent::ClaudeCode, call)
}

fn newest(world: &World) -> SnapshotRef {
    let snapshot = world.list("p").remove(0);
    SnapshotRef::new(snapshot.id, snapshot.project)
}

fn set_hook(world: &World, agent: Agent, program: Option<&str>) -> Result<HookPlan> {
    let plan = world.engine.plan_hook(agent, program.map(AsRef::as_ref))?;
    world.engine.apply_hook(&plan).map(|()| plan)
}

#[test]
fn a_patch_saves_each_file_that_it_names_and_a_new_one_as_absent() {
    let world = World::new();
    ["p/a.txt", "p/src/b.txt", "p/c.txt", "p/untouched.txt"]
        .iter()
        .for_each(|path| world.write(path, "good"));
    let patch = "*** Begin Patch\n*** Update File: a.txt\n*** Move to: moved.txt\n@@\n+*** Add File: no\n*** Delete File: src/b.txt\r\n*** Add File: new/d.txt\n*** End Patch";
    run(
        &world,
        Agent::Kilo,
        json!({ "tool": "apply_patch", "args": { "patchText": patch }, "directory": world.abs("p"), "worktree": "/" }),
    )
    .unwrap();
    ["p/a.txt", "p/new/d.txt"]
        .iter()
        .for_each(|path| world.write(path, "bad"));
    assert_eq!(
        world.statuses(&newest(&world)),
        [
            "a.txt Modified",
            "moved.txt Identical",
            "new/d.txt Added",
            "src/b.txt Identical"
        ]
    );
    let snapshot = world.list("p").remove(0);
    assert_eq!(
        (
            snapshot.agent.as_deref(),
            snapshot.tool.as_deref(),
            snapshot.before_edit
        ),
        (Some("kilo"), Some("patch"), true)
    );
}

#[test]
fn every_call_that_may_write_leaves_a_record_even_when_nothing_changed() {
    let world = World::new();
    world.write("p/a.txt", "one");
    let calls = [
        ("Edit", json!({ "file_path": world.abs("p/a.txt") })),
        ("Write", json!({ "file_path": world.abs("p/new.txt") })),
        ("Bash", json!({ "command": "make" })),
        ("Read", json!({})),
    ];
    calls
        .iter()
        .chain(&calls)
        .for_each(|(tool, input)| claude(&world, "p", tool, input.clone()).unwrap());
    assert_eq!(
        world.titles("p"),
        [
            "Before $ make (1)",
            "Before write of new.txt (1)",
            "Before edit of a.txt (1)"
        ]
        .repeat(2)
    );
    assert_eq!(world.engine.check().unwrap().blobs, 1);
}

#[test]
fn with_the_hook_a_file_that_rm_took_comes_back_and_without_it_we_say_that_no_copy_exists() {
    let world = World::new();
    [
        "p/.git/HEAD",
        "p/pkg/package.json",
        "p/top.txt",
        "p/pkg/a.txt",
    ]
    .iter()
    .for_each(|path| world.write(path, "good"));
    let session = world.claude("p", "one");
    let prompt = session.prompt("Tidy", &["pkg/a.txt"]);
    session.shell("rm top.txt");
    assert_lines(
        &world.remarks(&world.plan_prompt(&prompt, false).preview().warnings),
        &["p: …PromptRecordIncomplete…PromptRecordIncomplete"],
    );
    assert!(
        failure(world.plan_with(&prompt, |request| request.paths =
            vec![world.abs("p/top.txt")]))
        .message
        .contains("has nothing at")
    );

    claude(
        &world,
        "p/pkg",
        "Bash",
        json!({ "command": "TOKEN=hunter2 rm ../top.txt" }),
    )
    .unwrap();
    world.remove("p/top.txt");
    assert_eq!(
        world.list("p")[0].label.as_deref(),
        Some("TOKEN=*** rm ../top.txt")
    );
    world.restore(&newest(&world));
    assert_eq!(world.read("p/top.txt"), "good");
}

#[test]
#[cfg(unix)]
fn an_edit_saves_what_a_link_points_at_and_ignored_files_but_not_what_the_user_has_excluded() {
    let world = World::new();
    ["p/dist/a.js", "p/secret.env", "shared/real.txt"]
        .iter()
        .for_each(|path| world.write(path, "good"));
    world.write("p/.gitignore", "dist/\n");
    world.write("p/.backtrailignore", "*.env\n");
    world.link("p/link.txt", world.path("shared/real.txt"));
    for path in ["p/dist/a.js", "p/secret.env", "p/link.txt"] {
        claude(&world, "p", "Edit", json!({ "file_path": world.abs(path) })).unwrap();
    }
    world.list("");
    assert_eq!(
        ["p/dist/a.js", "p/secret.env", "shared/real.txt"].map(|path| world.texts(path).len()),
        [1, 0, 1]
    );
}

#[test]
fn a_shell_in_the_home_folder_or_in_more_than_the_cap_is_refused_and_the_failure_shown_for_a_day() {
    let mut world = World::new();
    world.write("videos/a.mp4", noise(1, 5000));
    world.engine.set_vault_cap(4000).unwrap();
    for folder in ["", "videos", "videos"] {
        let call = json!({ "cwd": world.abs(folder), "tool_name": "Bash", "tool_input": { "command": "make" } });
        assert_eq!(
            world
                .engine
                .answer_hook("claude-code", Cursor::new(call.to_string())),
            HookAnswer::default()
        );
    }
    world.engine.set_vault_cap(0).unwrap();
    assert_lines(
        &world.problems(),
        &[
            "videos: The claude-code hook failed…more than the vault's cap",
            "home folder",
        ],
    );
    assert!(world.list("").is_empty());
    world.wait(2);
    assert_lines(&world.problems(), &[]);
}

#[test]
fn installing_is_repeatable_and_uninstalling_gives_the_settings_back_as_typed() {
    let theirs = [
        "{}\n",
        "\u{feff}{\r\n\t\"model\":   \"x\", // mine\r\n\t\"n\": 1.50\r\n}",
        "{\n    \"hooks\": {\n        \"PreToolUse\": [\n            { \"matcher\": \"Bash\", \"hooks\": [{ \"type\": \"command\", \"command\": \"lint\" }] }\n        ],\n        \"Stop\": []\n    }\n}\n",
        "{\"a\":1,\"hooks\":{\"Stop\":[{\"hooks\":[]}]}}",
        "{ \"model\": \"mine\" }\n",
        "{\"a\": 1,  \"b\" : [1,2] }",
        "{\"a\": 1, \"b\": 2}",
        "{\n  \"hooks\": { \"PreToolUse\": [ {\"hooks\": []} ] },\n  \"z\": [1,2]\n}\n",
    ];
    for text in theirs {
        let world = World::new();
        let real = if cfg!(unix) {
            "dotfiles/claude.json"
        } else {
            SETTINGS
        };
        world.write(real, text);
        if cfg!(unix) {
            world.link(SETTINGS, world.path(real));
        }
        let plan = world
            .engine
            .plan_hook(Agent::ClaudeCode, Some("/old/backtrail".as_ref()))
            .unwrap();
        assert!(plan.patch.contains("hook run claude-code") && world.read(SETTINGS) == text);
        world.engine.apply_hook(&plan).unwrap();
        set_hook(&world, Agent::ClaudeCode, Some("/my $apps/backtrail")).unwrap();
        assert_eq!(
            set_hook(&world, Agent::ClaudeCode, Some("/my $apps/backtrail"))
                .unwrap()
                .patch,
            ""
        );

        let settings: Value =
            json5::from_str(world.read(SETTINGS).trim_start_matches('\u{feff}')).unwrap();
        let ours = settings["hooks"]["PreToolUse"]
            .as_array()
            .unwrap()
            .last()
            .unwrap();
        let command = ours["hooks"][0]["command"].as_str().unwrap();
        assert!(command.contains("'/my $apps/backtrail' hook run claude-code --vault "));
        assert_eq!(ours["hooks"][0]["timeout"], 300);
        let status = world
            .engine
            .protection(&world.abs("p"))
            .unwrap()
            .hooks
            .remove(0);
        // With no drive, that path is not one that Windows can look for.
        assert_eq!((status.installed, status.broken), (true, cfg!(unix)));

        (0..2).for_each(|_| drop(set_hook(&world, Agent::ClaudeCode, None).unwrap()));
        assert_eq!(world.read(real), text);
        assert_eq!(world.path(SETTINGS).is_symlink(), cfg!(unix));
    }
}

#[test]
fn settings_that_cannot_be_understood_or_have_changed_are_left_alone() {
    let world = World::new();
    for bytes in [
        &b"{\"model\": "[..],
        b"[]",
        b"{\"hooks\": []}",
        b"\xff\xfe{\0}\0",
    ] {
        world.write(SETTINGS, bytes);
        assert_eq!(
            failure(set_hook(&world, Agent::ClaudeCode, Some("/bin/backtrail"))).code,
            Code::Settings
        );
        assert_eq!(std::fs::read(world.path(SETTINGS)).unwrap(), bytes);
    }
    world.write(".config/kilo/plugins/backtrail.js", "// mine");
    assert_eq!(
        failure(set_hook(&world, Agent::Kilo, None)).code,
        Code::Settings
    );

    world.write(SETTINGS, "{}");
    let plan = world
        .engine
        .plan_hook(Agent::ClaudeCode, Some("/bin/backtrail".as_ref()))
        .unwrap();
    world.write(SETTINGS, "{\"new\": 1}");
    assert_eq!(failure(world.engine.apply_hook(&plan)).code, Code::Changed);
}

#[test]
fn the_sessions_own_project_is_saved_wherever_its_command_runs_and_whatever_fails_there() {
    let world = World::new();
    world.write("p/a.txt", "one");
    world.write("other/.git/HEAD", "");
    world.write("other/large.bin", noise(1, 300_000));
    world.engine.set_vault_cap(100_000).unwrap();
    let args = json!({ "command": "rm ../p/a.txt", "workdir": world.abs("other") });
    let call =
        json!({ "tool": "bash", "args": args, "directory": world.abs("p"), "worktree": "/" });
    assert_eq!(
        failure(run(&world, Agent::Opencode, call)).code,
        Code::Refused
    );
    assert_eq!(world.cat(&newest(&world), "p/a.txt").unwrap(), "one");
}

#[test]
fn forgetting_a_file_erases_the_commands_that_name_it() {
    let world = World::new();
    for (text, command) in [("one", "sed -i s/x/TOPSECRET/ .env"), ("two", "make")] {
        world.write("p/.env", text);
        claude(&world, "p", "Bash", json!({ "command": command })).unwrap();
    }
    world.list("p");
    world
        .engine
        .forget(&world.engine.plan_forget(&world.abs("p/.env")).unwrap())
        .unwrap();
    assert_eq!(
        world.titles("p"),
        ["Before $ make (1)", "Before a command (1)"]
    );
    assert!(!world.cache_holds("TOPSECRET"));
}

#[test]
fn a_patch_that_spans_two_projects_goes_by_the_rules_of_each() {
    let world = World::new();
    ["p/.git/HEAD", "p/a.txt", "q/.git/HEAD", "q/.env", "q/b.txt"]
        .iter()
        .for_each(|path| world.write(path, "good"));
    world.write("q/.backtrailignore", ".env\n");
    let patch = "*** Update File: a.txt\n*** Update File: ../q/.env\n*** Update File: ../q/b.txt";
    let call =
        json!({ "tool": "patch", "args": { "patchText": patch }, "directory": world.abs("p") });
    run(&world, Agent::Opencode, call).unwrap();
    assert_eq!(
        [world.titles("p"), world.titles("q")],
        [
            ["Before patch of a.txt (1)"],
            ["Before patch of 2 files (1)"]
        ]
    );
    assert!(world.texts("q/.env").is_empty());
}

#[test]
fn what_installing_replaces_is_saved_first_and_can_be_undone_though_nothing_offers_that() {
    let world = World::new();
    world.write(SETTINGS, "{ \"model\": \"mine\" }");
    for agent in Agent::ALL {
        set_hook(&world, *agent, Some("/bin/backtrail")).unwrap();
    }
    assert_eq!(world.texts(SETTINGS), ["{ \"model\": \"mine\" }"]);
    let assert_nothing_is_offered = || {
        assert!(
            world
                .list("")
                .iter()
                .all(crate::history::is_settings_change)
        );
        let offered = world.engine.undo_state(None).unwrap();
        assert!(offered.undo.is_none() && offered.redo.is_none());
        assert!(world.engine.recent(10).unwrap().is_empty());
        assert!(world.engine.overview().unwrap().projects.is_empty());
    };
    assert_nothing_is_offered();

    let folder = world.abs(".claude");
    let last = world
        .engine
        .undo_state_with_settings(Some(&folder))
        .unwrap()
        .undo;
    world.apply(
        &world
            .engine
            .plan(&Request::Reverse(last.unwrap().number))
            .unwrap(),
    );
    assert_eq!(world.read(SETTINGS), "{ \"model\": \"mine\" }");
    assert_nothing_is_offered();
}

#[test]
fn a_file_in_no_project_is_saved_under_the_agents_project_unless_its_own_folder_excludes_it() {
    let world = World::new();
    let files = [
        ".claude/plans/plan.md",
        ".config/opencode/notes.md",
        "loose/a.txt",
        "loose/.env",
    ];
    for path in files
        .iter()
        .chain(&["p/.git/HEAD", ".config/opencode/package.json"])
    {
        world.write(path, "good");
    }
    world.write("loose/.backtrailignore", ".env\n");
    for path in files {
        claude(
            &world,
            "p",
            "Write",
            json!({ "file_path": world.abs(path) }),
        )
        .unwrap();
    }
    assert_eq!(world.list("p").len(), 3);
    assert_eq!(files.map(|path| world.texts(path).len()), [1, 1, 1, 0]);

    // In the home folder there is no project to put it under.
    claude(
        &world,
        "",
        "Write",
        json!({ "file_path": world.abs(files[0]) }),
    )
    .unwrap();
    if cfg!(unix) {
        world.write("dotfiles/claude.json", "{}");
        world.link(SETTINGS, world.path("dotfiles/claude.json"));
        set_hook(&world, Agent::ClaudeCode, Some("/bin/backtrail")).unwrap();
    }
    world.list("");
    let projects = world.engine.overview().unwrap().projects;
    assert_eq!(
        world.names(projects.iter().map(|project| &project.path)),
        ["p"]
    );
}

#[test]
fn catching_up_saves_what_a_hook_had_no_time_for_once() {
    let world = World::new();
    world.write("p/a.txt", "one");
    (0..2).for_each(|_| world.engine.catch_up(&world.abs("p")).unwrap());
    assert_eq!(world.titles("p"), ["First checkpoint (1)"]);
}

#[test]
fn a_command_saves_its_whole_repository_wherever_the_agent_was_started() {
    let starts = [
        ("p/web", "p/web"),
        ("p/web", "p/web/src"),
        ("p/web/src", "p/web/src"),
        ("p/web", "p/web/gone"),
    ];
    for (is_protected, (session, shell)) in [false, true]
        .into_iter()
        .flat_map(|is| starts.map(|start| (is, start)))
    {
        let mut world = World::new();
        ["p/.git/HEAD", "p/web/package.json", "p/web/src/a.txt"]
            .iter()
            .for_each(|path| world.write(path, "good"));
        if is_protected {
            world.engine.protect(&world.path("p/web")).unwrap();
        }
        world.write("p/api/a.txt", "precious");
        world
            .context
            .env
            .insert("CLAUDE_PROJECT_DIR".into(), world.path(session).into());
        world.restart();
        claude(
            &world,
            shell,
            "Bash",
            json!({ "command": "git reset --hard" }),
        )
        .unwrap();

        assert_eq!(
            world.titles("p/web")[0],
            "Before $ git reset --hard (3)",
            "it is listed where the agent works"
        );
        assert_eq!(world.texts("p/api/a.txt"), ["precious"]);
        ["p/api/a.txt", "p/web/src/a.txt"]
            .iter()
            .for_each(|path| world.remove(path));
        let lost = world
            .engine
            .files(
                &Filter {
                    project: Some(world.abs("p/web")),
                    ..Filter::default()
                },
                true,
            )
            .unwrap();
        assert_eq!(
            world.names(lost.iter().map(|file| &file.path)),
            ["p/web/src/a.txt"]
        );
    }
}

#[test]
fn a_repository_that_is_too_large_does_not_cost_the_folder_that_the_agent_works_in() {
    let mut world = World::new();
    ["p/.git/HEAD", "p/web/a.txt"]
        .iter()
        .for_each(|path| world.write(path, "good"));
    world.write("p/videos/a.mp4", noise(1, 300_000));
    world.engine.set_vault_cap(200_000).unwrap();
    world
        .context
        .env
        .insert("CLAUDE_PROJECT_DIR".into(), world.path("p/web").into());
    world.restart();
    assert_eq!(
        failure(claude(
            &world,
            "p/web",
            "Bash",
            json!({ "command": "rm a.txt" })
        ))
        .code,
        Code::Refused
    );
    assert_eq!(world.titles("p/web"), ["Before $ rm a.txt (1)"]);
}

#[test]
fn half_a_character_anywhere_in_the_input_does_not_stop_the_hook() {
    let halves: [&[u8]; 3] = [br"\ud83d", br"\uDE00", b"\xf0\x9f"];
    for (half, tool) in halves
        .into_iter()
        .flat_map(|half| ["Write", "Bash"].map(|tool| (half, tool)))
    {
        let world = World::new();
        world.write("p/a.txt", "precious");
        let input =
            json!({ "file_path": world.abs("p/a.txt"), "content": "HALF", "command": "make HALF" });
        let call =
            json!({ "cwd": world.abs("p"), "session_id": "HALF", "tool_name": tool, "tool_input": input }).to_string();
        let bytes = Vec::from_iter(call.split("HALF").map(str::as_bytes)).join(half);
        world
            .engine
            .run_hook(Agent::ClaudeCode, &bytes, &|_| {})
            .unwrap();
        assert_eq!(world.cat(&newest(&world), "p/a.txt").unwrap(), "precious");
    }
}

#[test]
fn a_persons_own_backups_folder_is_saved_and_restored_like_any_other() {
    let own = [
        ".backups/dump.sql",
        ".backups/db/dump.sql",
        ".backups/2026-01-01_10-00-00/dump.sql",
        "src/.backups/a.txt",
    ];
    for has_plugin in [false, true] {
        let world = World::new();
        world.write("p/.git/HEAD", "");
        own.iter()
            .for_each(|path| world.write(&format!("p/{path}"), "precious"));
        if has_plugin {
            world.backup("p", &[("a.txt", "the plugin's")]);
        } else {
            assert_eq!(world.titles("p"), [""; 0], "it is no store");
            assert_eq!(
                world.engine.find_project(&world.path("p/src")),
                world.abs("p")
            );
        }
        claude(
            &world,
            "p",
            "Bash",
            json!({ "command": "rm -r .backups/*" }),
        )
        .unwrap();
        let snapshot = world
            .list("p")
            .into_iter()
            .find(|snapshot| snapshot.store == "vault")
            .unwrap();
        assert_eq!(snapshot.files, own.len());
        own.iter()
            .for_each(|path| world.remove(&format!("p/{path}")));
        assert_eq!(
            world
                .restore(&SnapshotRef::new(snapshot.id, snapshot.project))
                .written
                .len(),
            own.len()
        );
    }
}

#[test]
fn a_hook_that_the_release_installed_is_out_of_date_until_it_is_installed_again() {
    let command = "\"/my \\$apps/backtrail\" hook run claude-code";
    let ours = json!({ "type": "command", "command": command, "timeout": 10 });
    let theirs = json!({ "type": "command", "command": "lint" });
    let settings = |hooks: &[&Value]| {
        let matcher = "Bash|PowerShell|Edit|MultiEdit|Write|NotebookEdit";
        json!({ "a": 1, "hooks": { "PreToolUse": [{ "matcher": matcher, "hooks": hooks }] } })
    };
    for (hooks, left) in [
        (vec![&ours], json!({ "a": 1 })),
        (vec![&theirs, &ours], settings(&[&theirs])),
    ] {
        let world = World::new();
        world.write("p/a.txt", "one");
        world.write(SETTINGS, settings(&hooks).to_string());
        let status = || {
            world
                .engine
                .protection(&world.abs("p"))
                .unwrap()
                .hooks
                .remove(0)
        };
        let is_before_only = || {
            let prompt = json!({ "cwd": world.abs("p"), "hook_event_name": "UserPromptSubmit" });
            run(&world, Agent::ClaudeCode, prompt).unwrap();
            let sql = "SELECT hook LIKE '%is_before_only%' FROM snapshots ORDER BY number DESC";
            world
                .vault()
                .query_row::<bool, _, _>(sql, [], |row| row.get(0))
                .unwrap()
        };
        assert_eq!(
            (status().installed, status().outdated, status().last_ran),
            (true, true, None)
        );
        assert!(is_before_only());
        assert_eq!(status().last_ran, Some(world.list("p")[0].time));

        set_hook(&world, Agent::ClaudeCode, Some("/my $apps/backtrail")).unwrap();
        assert_eq!(
            (status().installed, status().outdated, is_before_only()),
            (true, false, false)
        );
        let now: Value = serde_json::from_str(&world.read(SETTINGS)).unwrap();
        assert_eq!(now["hooks"].as_object().unwrap().len(), 7);
        let groups = now["hooks"]["PreToolUse"].as_array().unwrap();
        assert_eq!(groups.len(), hooks.len());
        assert_eq!(
            groups[hooks.len() - 1]["matcher"],
            now["hooks"]["PostToolUse"][0]["matcher"]
        );

        set_hook(&world, Agent::ClaudeCode, None).unwrap();
        assert_eq!(world.read(SETTINGS), left.to_string());
    }
}

/// A repository "p" with a submodule "p/lib", in a home folder that is a repository too.
fn with_submodule() -> World {
    let world = World::new();
    for path in [".git/HEAD", "p/.git/HEAD", "p/top.txt", "p/lib/a.txt"] {
        world.write(path, "good");
    }
    world.write("p/lib/.git", "gitdir: ../.git/modules/lib\n");
    world
}

#[test]
fn a_command_in_a_submodule_saves_the_outermost_repository_below_the_home_folder() {
    let world = with_submodule();
    claude(
        &world,
        "p/lib",
        "Bash",
        json!({ "command": "rm ../top.txt" }),
    )
    .unwrap();
    world.remove("p/top.txt");
    assert_eq!(world.titles(""), ["Before $ rm ../top.txt (2)"]);
    assert_eq!(newest(&world).project, world.abs("p"));
    world.restore(&newest(&world));
    assert_eq!(world.read("p/top.txt"), "good");
}

#[test]
fn a_submodule_is_saved_by_itself_if_the_outer_repository_is_too_large_or_leaves_it_out() {
    let command = json!({ "command": "rm a.txt" });
    let world = with_submodule();
    world.write("p/videos/a.mp4", noise(1, 300_000));
    world.engine.set_vault_cap(200_000).unwrap();
    assert_eq!(
        failure(claude(&world, "p/lib", "Bash", command.clone())).code,
        Code::Refused
    );
    assert_eq!(world.titles(""), ["Before $ rm a.txt (1)"]);
    assert_eq!(world.texts("p/lib/a.txt"), ["good"]);

    let world = with_submodule();
    world.write("p/.backtrailignore", "lib/\n");
    claude(&world, "p/lib", "Bash", command).unwrap();
    assert_eq!(world.list("").len(), 2);
    assert_eq!(
        [world.texts("p/top.txt"), world.texts("p/lib/a.txt")],
        [["good"], ["good"]]
    );
}

#[test]
fn a_hook_that_runs_out_of_time_leaves_every_project_to_catch_up() {
    let world = World::new();
    for path in ["p/a.txt", "q/.git/HEAD", "q/b.txt"] {
        world.write(path, "good");
    }
    // The hook's thread stalls for good when its first checkpoint reads the clock. It is in a home of its own, so
    // that the locks which it holds are not this world's.
    let stalled_home = World::new();
    let tester = std::thread::current().id();
    let mut context = stalled_home.context.clone();
    context.clock = Arc::new(move || {
        while std::thread::current().id() != tester {
            std::thread::park();
        }
        jiff::Timestamp::now()
    });
    let args = json!({ "command": "make", "workdir": world.abs("q") });
    let call = json!({ "tool": "bash", "args": args, "directory": world.abs("p") });
    let follow_up = Engine::open(context, |_| {})
        .answer_hook("opencode", Cursor::new(call.to_string()))
        .follow_up
        .unwrap();
    assert_eq!(world.names(&follow_up.unsaved), ["p", "q"]);
    let failures = crate::agents::problems(&stalled_home.context);
    assert_eq!(
        Vec::from_iter(failures.iter().map(|failure| failure.kind)),
        [ProblemKind::HookFailed]
    );

    world.engine.follow_up_hook(&follow_up).unwrap();
    assert_eq!(
        [world.titles("p"), world.titles("q")],
        [["First checkpoint (1)"], ["First checkpoint (1)"]]
    );
}
