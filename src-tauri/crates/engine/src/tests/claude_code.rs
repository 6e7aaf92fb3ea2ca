use serde_json::json;

use super::tools::*;
use super::world::*;

#[test]
fn an_empty_prompt_record_followed_by_update_and_delta_rows_restores_all_three_files() {
    let world = World::new();
    let files = ["a.ts", "app/[locale]/page.tsx", "src/b.ts"];
    files
        .iter()
        .for_each(|file| world.write(&format!("p/{file}"), format!("good {file}")));
    let claude = world.claude("p", "one");
    let prompt = claude.prompt("Fix it", &[]);
    let snapshot =
        json!({ "messageId": prompt.id, "trackedFileBackups": { "a.ts": claude.copy("a.ts", 1) } });
    claude.row(json!({ "type": "file-history-snapshot", "messageId": "reply", "snapshot": snapshot, "isSnapshotUpdate": true }));
    claude.edit("a.ts", "bad");
    files[1..]
        .iter()
        .for_each(|file| claude.first_edit(&prompt, file, "bad"));

    assert_eq!(world.titles("p"), ["Before “Fix it” (3)"]);
    assert_eq!(
        world.plan_prompt(&prompt, false).preview().write,
        world.plan(&prompt).preview().write
    );
    world.restore(&prompt);
    files
        .iter()
        .for_each(|file| assert_eq!(world.read(&format!("p/{file}")), format!("good {file}")));
}

#[test]
fn restoring_a_prompt_touches_only_the_files_that_it_changed() {
    let world = World::new();
    let names: Vec<String> = (0..35).map(|number| format!("{number}.txt")).collect();
    let tracked: Vec<&str> = names
        .iter()
        .map(String::as_str)
        .chain(["edited.txt", "removed.txt"])
        .collect();
    tracked
        .iter()
        .for_each(|file| world.write(&format!("p/{file}"), "old"));
    let claude = world.claude("p", "one");
    claude.prompt("Earlier", &tracked);
    let prompt = claude.prompt("The wreck", &tracked);
    claude.edit("edited.txt", "bad");
    claude.first_edit(&prompt, "created.txt", "new");
    claude.shell("rm removed.txt");
    world.remove("p/removed.txt");
    names
        .iter()
        .for_each(|file| world.write(&format!("p/{file}"), "weeks of work"));

    for has_next_prompt in [false, true] {
        if has_next_prompt {
            claude.prompt("Later", &tracked);
        }
        let plan = world.plan_prompt(&prompt, false);
        assert_eq!(
            world.names(&plan.preview().write),
            ["p/edited.txt", "p/removed.txt"]
        );
        let left = world.remarks(&plan.preview().left);
        assert_eq!(
            left.iter()
                .filter(|line| line.contains("ChangedByUnknown"))
                .count(),
            35
        );
        assert!(
            left.contains(&"p/created.txt: CreatedByPrompt".into())
                && plan.preview().delete.is_empty()
        );
    }
    assert_eq!(
        world.names(&world.apply(&world.plan_prompt(&prompt, true)).deleted),
        ["p/created.txt"]
    );
    assert_eq!(
        [world.read("p/edited.txt"), world.read("p/7.txt")],
        ["old", "weeks of work"]
    );
}

#[test]
fn a_checkpoint_of_2_files_deletes_none_of_the_other_200() {
    let world = World::new();
    (0..202).for_each(|number| world.write(&format!("p/{number}.txt"), "good"));
    let claude = world.claude("p", "one");
    let prompt = claude.prompt("Two files", &[]);
    ["0.txt", "1.txt"]
        .iter()
        .for_each(|file| claude.first_edit(&prompt, file, "bad"));
    let report = world.purge(&prompt);
    assert_eq!(
        (
            report.written.len(),
            report.deleted.len(),
            world.tree("p").len()
        ),
        (2, 0, 202)
    );
}

#[test]
fn a_file_that_did_not_exist_is_kept_apart_from_one_that_has_expired() {
    let world = World::new();
    world.write("p/old.txt", "old");
    let claude = world.claude("p", "one");
    let prompt = claude.prompt("Both", &[]);
    ["old.txt", "new.txt"]
        .iter()
        .for_each(|file| claude.first_edit(&prompt, file, "live"));
    claude.row(json!({ "type": "file-history-delta", "snapshotMessageId": prompt.id, "trackingPath": "odd.txt", "backup": {} }));
    world.write("p/odd.txt", "live");
    let id = world.list("p").remove(0).id;
    world.remove(".claude/file-history");

    assert_eq!(
        world.statuses(&SnapshotRef::new(id, world.abs("p"))),
        ["new.txt Added", "old.txt Unavailable"]
    );
    let report = world.purge(&prompt);
    assert_lines(&world.remarks(&report.skipped), &["p/old.txt: …expired"]);
    assert_eq!(world.names(&report.deleted), ["p/new.txt"]);
}

#[test]
fn only_what_was_appended_is_read_and_a_rewritten_transcript_is_read_afresh() {
    let world = World::new();
    world.write("p/a.txt", "one");
    let claude = world.claude("p", "one");
    claude.prompt("First", &["a.txt"]);
    claude.row(json!({ "type": "attachment", "padding": "x".repeat(1000) }));
    world.list("p");

    world.write(
        &claude.transcript(),
        world.read(&claude.transcript()).replace("First", "Other"),
    );
    claude.prompt("Second", &["a.txt"]);
    assert_eq!(
        world.titles("p"),
        ["Before “Second” (1)", "Before “First” (1)"]
    );
    world.write(
        &claude.transcript(),
        world.read(&claude.transcript()).replace("xxxx", "y"),
    );
    assert_eq!(
        world.titles("p"),
        ["Before “Second” (1)", "Before “Other” (1)"]
    );
}

#[test]
fn torn_unknown_and_misshapen_rows_cost_only_themselves() {
    let world = World::new();
    ["a", "b", "c"]
        .iter()
        .for_each(|name| world.write(&format!("p/{name}.txt"), name));
    let claude = world.claude("p", "one");
    let prompt = claude.prompt("Go", &["a.txt"]);
    claude.append(
        "\u{0}\u{1}not json\n\n[1]\n{\"type\":\"file-history-delta\",\"trackingPath\":7}\n",
    );
    claude.row(json!({ "type": "from-the-future", "cwd": 5, "message": [], "uuid": {} }));
    claude.row(json!({ "type": "user", "message": 3, "toolUseResult": "Error" }));
    claude.first_edit(&prompt, "b.txt", "bad");
    let last = json!({ "type": "file-history-delta", "snapshotMessageId": prompt.id, "trackingPath": "c.txt", "backup": claude.copy("c.txt", 1) });
    let last = last.to_string();
    claude.append(&last[..40]);
    world.age(".claude");

    assert_eq!(world.titles("p"), ["Before “Go” (2)"]);
    assert_lines(
        &world.problems(),
        &[
            "one.jsonl…1 row of file history",
            "one.jsonl…2 rows cannot be read",
            "one.jsonl…last row is cut short",
        ],
    );
    claude.append(&last[40..]);
    assert_eq!(world.titles("p"), ["Before “Go” (3)"]);
    assert_lines(
        &world.problems(),
        &["1 row of file history", "2 rows cannot be read"],
    );
}

#[test]
fn the_index_keeps_only_the_first_line_of_a_prompt() {
    let world = World::new();
    world.write("p/a.txt", "one");
    let claude = world.claude("p", "one");
    claude.prompt("\n  The first line\nSECRET of the second", &["a.txt"]);
    claude.shell("cat a.txt && export SECRET=1");
    claude.row(json!({ "type": "assistant", "message": { "content": [{ "type": "text", "text": "SECRET" }] } }));
    claude.row(
        json!({ "type": "user", "uuid": "output", "isMeta": true, "message": { "content": "SECRET of a command" } }),
    );
    claude.row(json!({ "type": "user", "uuid": "result", "message": { "content": [{ "type": "tool_result", "text": "SECRET" }] } }));
    assert_eq!(world.list("p")[0].label.as_deref(), Some("The first line"));
    assert!(world.cache_holds("The first line") && !world.cache_holds("SECRET"));
}

#[test]
fn a_forked_session_is_shown_once_and_survives_its_parent() {
    let world = World::new();
    world.write("p/a.txt", "one");
    let prompt = world.claude("p", "parent").prompt("Go", &["a.txt"]);
    let fork = world.claude("p", "fork");
    fork.append(&world.read(".claude/projects/slug/parent.jsonl"));
    fork.copy("a.txt", 2);
    assert_eq!(world.list("p").len(), 1);
    for session in ["fork", "parent"] {
        let folder = world.path(&format!(".claude/file-history/{session}"));
        let aside = world.path("aside");
        std::fs::rename(&folder, &aside).unwrap();
        assert_eq!(world.cat(&prompt, "p/a.txt").unwrap(), "one");
        std::fs::rename(aside, folder).unwrap();
    }
}

#[test]
fn a_file_outside_the_project_is_restored_with_a_warning_and_undone() {
    let world = World::new();
    world.write("p/a.txt", "one");
    world.write("shared/ports.toml", "good");
    let claude = world.claude("p", "one");
    let prompt = claude.prompt("Go", &[]);
    claude.first_edit(&prompt, world.abs("shared/ports.toml").as_str(), "bad");

    let report = world.restore(&prompt);
    assert_lines(
        &world.remarks(&report.warnings),
        &["shared/ports.toml: …WritesOutsideProject"],
    );
    assert_eq!(
        (
            world.read("shared/ports.toml"),
            world.texts("shared/ports.toml")
        ),
        ("good".into(), vec!["bad".into(), "good".into()])
    );
    assert!(
        world
            .engine
            .undo_state(Some(&world.abs("shared")))
            .unwrap()
            .undo
            .is_some()
    );
    world.undo();
    assert_eq!(world.read("shared/ports.toml"), "bad");
}

#[test]
fn a_transcript_cannot_name_a_blob_outside_its_folder_or_a_path_in_git() {
    let world = World::new();
    world.write("secret", "secret");
    world.write("p/.git/config", "old");
    let claude = world.claude("p", "one");
    let prompt = claude.prompt("Go", &[".git/config"]);
    for (key, name) in [("a.txt", "../../../secret"), ("../b.txt", "x")] {
        let backup = json!({ "backupFileName": name, "version": 1 });
        claude.row(json!({ "type": "file-history-delta", "snapshotMessageId": prompt.id, "trackingPath": key, "backup": backup }));
    }
    world.write("p/.git/config", "new");
    let report = world.restore(&prompt);
    assert_eq!((report.written.len(), report.skipped.len()), (0, 3));
}

#[test]
fn other_roots_are_found_by_the_variable_or_added_by_hand() {
    let mut world = World::new();
    world.write("p/src/a.txt", "one");
    world.claude("p", "one").prompt("Go", &["src/a.txt"]);
    world.write(
        ".claude/settings.json",
        "\u{feff}{\"cleanupPeriodDays\": 5}",
    );
    std::fs::rename(world.path(".claude"), world.path("other")).unwrap();
    assert!(world.list("p").is_empty());
    assert_eq!(
        failure(world.engine.add_store(&world.path("p"))).code,
        Code::NotFound
    );

    world.engine.add_store(&world.path("other")).unwrap();
    let store = world.engine.stores().unwrap().remove(0);
    assert_eq!(
        (store.added_as, store.expires),
        (
            Some(world.abs("other")),
            Some(at(world.last_time() + 5 * 86_400_000))
        )
    );
    assert_eq!(
        world.engine.find_project(&world.path("p/src")),
        world.abs("p")
    );
    world.engine.remove_store(&world.path("other")).unwrap();
    assert!(world.list("p").is_empty());

    world
        .context
        .env
        .insert("CLAUDE_CONFIG_DIR".into(), world.path("other").into());
    world.restart();
    assert_eq!(world.list("p").len(), 1);
}

#[test]
fn a_prompt_is_joined_to_a_snapshot_row_that_comes_in_a_later_reading() {
    let world = World::new();
    world.write("p/a.txt", "one");
    let claude = world.claude("p", "one");
    let blocks = json!([{ "text": "<ide_selection>x</ide_selection>" }, { "type": "image" }, { "text": "Typed" }]);
    claude.row(json!({ "type": "user", "uuid": "u", "cwd": world.abs("p"), "message": { "content": blocks } }));
    assert!(world.list("p").is_empty());
    claude.first_edit(&SnapshotRef::new("u", world.abs("p")), "a.txt", "two");
    assert_eq!(world.titles("p"), ["Before “Typed” (1)"]);
}

#[test]
fn half_an_emoji_does_not_cost_a_prompt_its_label() {
    let world = World::new();
    world.write("p/a.txt", "one");
    let claude = world.claude("p", "one");
    claude.prompt("Cut HERE", &["a.txt"]);
    world.write(
        &claude.transcript(),
        world.read(&claude.transcript()).replace("HERE", "\\ud83d"),
    );
    assert_eq!(world.titles("p"), ["Before “Cut \u{fffd}” (1)"]);
}

#[test]
fn a_prompt_changed_a_file_only_if_its_command_really_wrote_there() {
    let commands = [
        (
            "git commit -m 'Tidy; rm src later; done' && ls -i src",
            false,
        ),
        ("cat <<END\nrm -rf src\nEND", false),
        ("cd other && rm -r src", false),
        ("cp notes.txt src", false),
        ("rm -r src", true),
        ("cd src && sed -i s/a/b/ *.txt", true),
    ];
    for (command, writes) in commands {
        let world = World::new();
        world.write("p/src/a.txt", "old");
        let session = world.claude("p", "one");
        session.prompt("First", &["src/a.txt"]);
        let prompt = session.prompt("Second", &["src/a.txt"]);
        session.shell(command);
        world.write("p/src/a.txt", "new");
        session.prompt("Third", &["src/a.txt"]);
        assert_eq!(
            world.plan_prompt(&prompt, false).preview().write.len(),
            usize::from(writes),
            "{command}"
        );
    }
}
