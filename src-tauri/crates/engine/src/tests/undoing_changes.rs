//! Undoing a change, and keeping later work.

use rusqlite::Connection;

use super::agent::Stage;
use super::world::*;

/// Twenty numbered lines, with some replaced.
fn lines(edits: &[(usize, &str)]) -> String {
    let line = |number| {
        edits
            .iter()
            .find(|(at, _)| *at == number)
            .map_or(format!("{number}\n"), |(_, text)| format!("{text}\n"))
    };
    (1..=20).map(line).collect()
}

#[test]
fn undoing_a_prompt_takes_out_its_edits_and_commands_and_keeps_the_persons() {
    let stage = Stage::new(&[("a", &lines(&[])), ("old/x", "x")]);
    let agent = stage.session("s");
    agent.prompt("Go");
    agent.edit("a", &lines(&[(1, "first")]));
    stage.write("p/a", lines(&[(1, "first"), (10, "between")]));
    agent.edit(
        "a",
        &lines(&[(1, "first"), (10, "between"), (20, "second")]),
    );
    agent.run("rm -r old", || stage.remove("p/old"));
    agent.run("make", || stage.write("p/new/deep/y", "y"));
    agent.stop();
    stage.write(
        "p/a",
        lines(&[(1, "first"), (10, "between"), (15, "after"), (20, "second")]),
    );

    let diff = stage
        .engine
        .change_diff(&stage.change("Go").id, &stage.abs("p/a"))
        .unwrap();
    assert_eq!(diff.old.text, Some(lines(&[(10, "between")])));
    let tree = stage.tree("p");
    assert_eq!(stage.revert_last(true).unwrap(), "Go");
    assert_eq!(stage.read("p/a"), lines(&[(10, "between"), (15, "after")]));
    assert_eq!(
        (stage.read("p/old/x"), stage.exists("p/new")),
        ("x".into(), false)
    );
    assert_eq!(failure(stage.revert_last(true)).code, Code::NothingToDo);

    stage.undo();
    assert_eq!(stage.tree("p"), tree);
    assert!(!stage.change("Go").undone);
}

#[test]
fn repeating_last_walks_backwards_over_one_line() {
    let stage = Stage::new(&[("a", "0")]);
    let agent = stage.session("s");
    agent.prompt("Go");
    for text in ["1", "2", "3"] {
        agent.run(&format!("set {text}"), || stage.write("p/a", text));
        agent.run("npm test", || {});
    }
    for (title, text) in [("set 3", "2"), ("set 2", "1")] {
        assert_eq!(
            (stage.revert_last(false).unwrap(), stage.read("p/a")),
            (title.into(), text.into())
        );
    }
    stage.undo();
    assert_eq!(stage.revert_last(false).unwrap(), "set 2");
    assert_eq!(
        (stage.revert_last(true).unwrap(), stage.read("p/a")),
        ("Go".into(), "0".into())
    );
}

#[test]
fn a_conflict_writes_nothing_until_a_side_is_chosen() {
    for (choice, kept) in [(Choice::Now, "mine"), (Choice::Old, "5")] {
        let stage = Stage::new(&[("a", &lines(&[])), ("b", "1")]);
        let agent = stage.session("s");
        agent.prompt("Go");
        agent.edit("a", &lines(&[(5, "agent"), (15, "agent")]));
        agent.edit("b", "2");
        stage.write("p/a", lines(&[(5, "mine"), (15, "agent")]));
        let tree = stage.tree("p");
        let plan = stage.plan_change("Go", |_| {});
        assert_eq!(failure(stage.engine.apply(&plan)).code, Code::Conflict);
        assert_eq!(stage.tree("p"), tree);
        let id = plan.preview().conflicts[0].id.clone();
        stage.apply(&stage.plan_change("Go", |request| _ = request.choices.insert(id, choice)));
        assert_eq!(
            [stage.read("p/a"), stage.read("p/b")],
            [lines(&[(5, kept)]), "1".into()]
        );
    }
}

#[test]
fn a_made_file_that_was_edited_since_is_a_conflict() {
    let stage = Stage::new(&[]);
    let agent = stage.session("s");
    agent.prompt("Go");
    agent.edit("new", "agent");
    stage.write("p/new", "agent and me");
    let plan = stage.plan_change("Go", |_| {});
    assert_eq!(
        stage.names(
            plan.preview()
                .conflicts
                .iter()
                .map(|conflict| &conflict.path)
        ),
        ["p/new"]
    );
}

#[test]
fn some_files_and_hunks_are_undone_and_the_rest_stays() {
    for (counts_as_patch, hunk, left) in [
        (false, 1, [(2, "x"), (18, "z")].as_slice()),
        (true, 0, &[(18, "z")]),
    ] {
        let stage = Stage::new(&[("a", &lines(&[])), ("b", "1"), ("c", "1")]);
        let agent = stage.session("s");
        agent.prompt("Go");
        agent.edit("a", &lines(&[(2, "x"), (4, "y"), (18, "z")]));
        agent.edit("b", "2");
        agent.edit("c", "2");
        let choice = |name: &str, hunks| FileChoice {
            path: stage.abs(name),
            hunks,
            shown: None,
            counts_as_patch,
        };
        let files = vec![choice("p/a", Some(vec![hunk])), choice("p/b", None)];
        stage.apply(&stage.plan_change("Go", |request| request.files = Some(files)));
        assert_eq!(
            ["p/a", "p/b", "p/c"].map(|path| stage.read(path)),
            [lines(left), "1".into(), "2".into()]
        );
        let undone =
            ["Go", "Edited a", "Edited b", "Edited c"].map(|title| stage.change(title).undone);
        assert_eq!(undone, [false, false, true, false]);
        assert_eq!(stage.change("Undid part of “Go”").kind, ChangeKind::Restore);
    }
}

#[test]
fn an_agents_last_moves_past_a_secret_file_which_the_person_can_still_undo() {
    let stage = Stage::new(&[("a", "1"), (".env", "KEY=1")]);
    let agent = stage.session("s");
    agent.run("rm a", || stage.remove("p/a"));
    agent.run("rm .env", || stage.remove("p/.env"));
    let project = stage.change("rm a").project;
    let last = || {
        stage
            .engine
            .last_change_for_agent(&project, false)
            .unwrap()
            .title
    };
    assert_eq!(last(), "rm .env");
    stage.apply(&stage.plan_change("rm .env", |request| {
        request.agents_project = Some(project.clone())
    }));
    assert_eq!(last(), "rm a");
    assert_eq!(
        stage
            .engine
            .last_change(Some(&project), false, false)
            .unwrap()
            .title,
        "rm .env"
    );
}

#[test]
fn a_moved_file_goes_back_with_its_later_edits_and_an_edit_follows_a_later_move() {
    let stage = Stage::new(&[("dir/a", &lines(&[]))]);
    let agent = stage.session("s");
    agent.prompt("Go");
    agent.edit("dir/a", &lines(&[(1, "agent")]));
    agent.run("mv dir moved", || {
        std::fs::rename(stage.path("p/dir"), stage.path("p/moved")).unwrap()
    });
    stage.write("p/moved/a", lines(&[(1, "agent"), (20, "mine")]));

    stage.revert("Edited a");
    assert_eq!(
        (stage.read("p/moved/a"), stage.exists("p/dir")),
        (lines(&[(20, "mine")]), false)
    );
    stage.undo();
    stage.revert("mv dir moved");
    assert_eq!(
        (stage.read("p/dir/a"), stage.exists("p/moved")),
        (lines(&[(1, "agent"), (20, "mine")]), false)
    );
    stage.undo();
    stage.revert("Go");
    assert_eq!(
        (stage.read("p/dir/a"), stage.exists("p/moved")),
        (lines(&[(20, "mine")]), false)
    );
}

#[test]
fn a_file_and_a_folder_that_swapped_swap_back() {
    let stage = Stage::new(&[("x", "file"), ("y/inner", "inner")]);
    let tree = stage.tree("p");
    let agent = stage.session("s");
    agent.prompt("Go");
    agent.run("swap", || {
        ["p/x", "p/y"].iter().for_each(|path| stage.remove(path));
        stage.write("p/x/new", "new");
        stage.write("p/y", "now a file");
    });
    stage.revert("swap");
    assert_eq!(stage.tree("p"), tree);
}

#[test]
fn a_live_log_never_holds_up_an_undo() {
    let stage = Stage::new(&[
        (".gitignore", "*.log\n.env\n"),
        ("app.log", "1\n"),
        ("a", "1"),
    ]);
    let agent = stage.session("s");
    agent.prompt("Go");
    agent.run("npm test", || {
        [("p/app.log", "1\n2\n"), ("p/a", "2"), ("p/.env", "new")]
            .iter()
            .for_each(|(path, text)| stage.write(path, text))
    });
    stage.write("p/app.log", "1\n2\n3\n");
    let report = stage.revert("npm test");
    assert_eq!(
        stage.remarks(&report.left),
        ["p/app.log: IgnoredAndChangedAgain"]
    );
    assert_eq!(
        (
            stage.read("p/app.log"),
            stage.read("p/a"),
            stage.exists("p/.env")
        ),
        ("1\n2\n3\n".into(), "1".into(), false)
    );
}

fn rows(database: &Connection, table: &str) -> String {
    let sql = format!("SELECT coalesce(group_concat(id || name, ' '), '') FROM {table}");
    database.query_row(&sql, [], |row| row.get(0)).unwrap()
}

#[test]
fn a_database_merges_by_row_even_while_it_is_open() {
    for mode in ["WAL", "DELETE"] {
        let stage = Stage::new(&[]);
        let database = Connection::open(stage.path("p/app.db")).unwrap();
        let run = |sql: &str| database.execute_batch(sql).unwrap();
        run(&format!(
            "PRAGMA journal_mode = {mode}; CREATE TABLE users (id INTEGER PRIMARY KEY, name); CREATE TABLE notes (id INTEGER PRIMARY KEY, name);
             INSERT INTO users VALUES (1, 'a'), (2, 'b'), (3, 'c'); INSERT INTO notes VALUES (1, 'n');"
        ));
        let agent = stage.session("s");
        agent.prompt("Go");
        agent.run("migrate", || {
            run("DELETE FROM users WHERE id = 1; UPDATE users SET name = 'x' WHERE id = 2; INSERT INTO users VALUES (4, 'x'); DROP TABLE notes");
        });
        run("INSERT INTO users VALUES (5, 'mine'); UPDATE users SET name = 'mine' WHERE id = 3");
        stage.revert("migrate");
        assert_eq!(
            [rows(&database, "users"), rows(&database, "notes")],
            ["1a 2b 3mine 5mine", "1n"]
        );

        stage.undo();
        run("UPDATE users SET name = 'mine' WHERE id = 2");
        assert_eq!(
            failure(stage.engine.apply(&stage.plan_change("migrate", |_| {}))).code,
            Code::Conflict
        );
        for (choice, expected) in [
            (Choice::Now, "1a 2mine 3mine 5mine"),
            (Choice::Old, "1a 2b 3mine 5mine"),
        ] {
            stage
                .apply(&stage.plan_change("migrate", |request| request.on_conflict = Some(choice)));
            assert_eq!(rows(&database, "users"), expected);
            stage.undo();
        }
    }
}

#[test]
fn a_made_table_that_has_gained_rows_is_a_conflict() {
    let stage = Stage::new(&[]);
    let database = Connection::open(stage.path("p/app.db")).unwrap();
    let run = |sql: &str| database.execute_batch(sql).unwrap();
    run("CREATE TABLE users (id INTEGER PRIMARY KEY, name)");
    let agent = stage.session("s");
    agent.prompt("Go");
    agent.run("migrate", || {
        run("CREATE TABLE notes (id INTEGER PRIMARY KEY, name); INSERT INTO users VALUES (1, 'x')")
    });
    run("INSERT INTO notes VALUES (1, 'mine')");
    assert_eq!(
        stage
            .plan_change("migrate", |_| {})
            .preview()
            .conflicts
            .len(),
        1
    );
    stage.apply(&stage.plan_change("migrate", |request| request.on_conflict = Some(Choice::Now)));
    assert_eq!(
        [rows(&database, "users"), rows(&database, "notes")],
        ["", "1mine"]
    );
}

#[test]
fn the_persons_own_change_and_a_restore_can_be_undone_too() {
    let stage = Stage::new(&[("a", "1")]);
    stage.record();
    stage.write("p/a", "2");
    stage.record();
    stage.revert("Edited a");
    assert_eq!(
        (stage.read("p/a"), stage.change("Edited a").undone),
        ("1".into(), true)
    );
    stage.revert("Undid “Edited a”");
    assert_eq!(
        (stage.read("p/a"), stage.change("Edited a").undone),
        ("2".into(), false)
    );
}

#[test]
fn last_stops_once_at_a_step_that_it_cannot_undo() {
    let stage = Stage::new(&[(".gitignore", "data\n"), ("data/rows", "1"), ("a", "1")]);
    stage.engine.set_project_budget(0).unwrap();
    let agent = stage.session("s");
    agent.prompt("Go");
    agent.edit("a", "2");
    agent.run("./archive", || {
        std::fs::rename(stage.path("p/data"), stage.path("p/kept")).unwrap()
    });
    assert_eq!(stage.revert_last(false).unwrap(), "./archive");
    assert_eq!([stage.read("p/a"), stage.read("p/kept/rows")], ["2", "1"]);
    assert_eq!(stage.revert_last(false).unwrap(), "Edited a");
}

#[test]
fn an_edit_follows_its_file_even_if_another_has_taken_the_old_name() {
    let stage = Stage::new(&[("a", "1")]);
    let agent = stage.session("s");
    agent.prompt("Go");
    agent.edit("a", "2");
    agent.run("mv a b", || {
        std::fs::rename(stage.path("p/a"), stage.path("p/b")).unwrap()
    });
    agent.edit("a", "unrelated");
    stage.revert("Edited a");
    assert_eq!([stage.read("p/a"), stage.read("p/b")], ["unrelated", "1"]);
}

#[test]
fn later_values_in_a_column_that_the_undo_would_drop_are_a_conflict() {
    for migration in [
        "ALTER TABLE users ADD COLUMN extra",
        "ALTER TABLE users RENAME COLUMN name TO extra",
    ] {
        let stage = Stage::new(&[]);
        let database = Connection::open(stage.path("p/app.db")).unwrap();
        let run = |sql: &str| database.execute_batch(sql).unwrap();
        run("CREATE TABLE users (id INTEGER PRIMARY KEY, name); INSERT INTO users VALUES (1, 'a')");
        let agent = stage.session("s");
        agent.prompt("Go");
        agent.run("migrate", || run(migration));
        run("INSERT INTO users (id, extra) VALUES (2, 'mine')");
        assert_eq!(
            stage
                .plan_change("migrate", |_| {})
                .preview()
                .conflicts
                .len(),
            1
        );
        assert!(
            stage
                .plan_change("migrate", |request| request.on_conflict = Some(Choice::Now))
                .preview()
                .is_empty()
        );
    }
}

#[test]
fn a_later_row_that_is_in_the_way_costs_only_its_table() {
    let stage = Stage::new(&[(".gitignore", "*.db\n")]);
    let database = Connection::open(stage.path("p/app.db")).unwrap();
    let run = |sql: &str| database.execute_batch(sql).unwrap();
    run("CREATE TABLE users (id INTEGER PRIMARY KEY, name UNIQUE); CREATE TABLE notes (id INTEGER PRIMARY KEY, name);
         INSERT INTO users VALUES (1, 'a'); INSERT INTO notes VALUES (1, 'n')");
    let agent = stage.session("s");
    agent.prompt("Go");
    agent.run("wipe app.db", || {
        run("DELETE FROM users; DELETE FROM notes")
    });
    run("INSERT INTO users VALUES (3, 'a'); INSERT INTO notes VALUES (2, 'mine')");
    let report = stage.revert("wipe app.db");
    assert_eq!(
        [rows(&database, "users"), rows(&database, "notes")],
        ["3a", "1n 2mine"]
    );
    assert!(
        matches!(&report.skipped[..], [Remark { reason: Reason::Tables(why), .. }] if why.contains("users"))
    );
}
