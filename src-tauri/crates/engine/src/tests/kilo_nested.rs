use super::tools::*;
use super::world::*;

const BOTH: [&str; 2] = ["ui", "vendor/geo"];

fn project() -> World {
    let world = World::new();
    ["p/ui/a.js", "p/vendor/geo/b.py", "p/outer.txt"]
        .iter()
        .for_each(|path| world.write(path, "start"));
    world
}

#[test]
fn refs_alone_give_the_turn_the_manual_label_and_the_head() {
    let world = project();
    world.kilo_nested("p", &BOTH, "1", "pre ses_1 msg_1");
    world.kilo_nested("p", &BOTH[..1], "2", "manual before the big refactor");
    world.kilo_nested("p", &BOTH, "head", "head ses_1");
    world.write(
        &format!("{}/state.json", world.nested_dir("p")),
        "{\"version\":",
    );
    world.git(
        &format!("{}/repos/{}", world.nested_dir("p"), &sha1("ui")[..16]),
        &["--git-dir", ".", "pack-refs", "--all"],
    );
    assert_eq!(
        world.titles("p"),
        [
            "When the session last went idle (2)",
            "before the big refactor (1)",
            "Before turn 1 (2)"
        ]
    );
    assert_lines(&world.problems(), &["state.json…refs alone"]);
}

#[test]
fn a_head_that_moves_gets_a_new_id() {
    let world = project();
    let head = world.kilo_nested("p", &BOTH, "head", "head ses_1");
    let old = world.list("p").remove(0).id;
    world.write("p/ui/a.js", "later");
    world.kilo_nested("p", &BOTH, "head", "head ses_1");
    assert!(matches!(&world.list("p")[..], [only] if only.id != old));
    assert_eq!(world.cat(&head, "p/ui/a.js").unwrap(), "later");
}

#[test]
fn a_purge_stays_within_the_inner_repositories() {
    let world = project();
    let snapshot = world.kilo_nested("p", &BOTH, "1", "pre ses_1 msg_1");
    ["p/ui/new.js", "p/vendor/other.txt", "p/new.txt"]
        .iter()
        .for_each(|path| world.write(path, "new"));
    assert_eq!(
        world.names(&world.purge(&snapshot).deleted),
        ["p/ui/new.js"]
    );
}

#[test]
fn one_prompt_is_restored_across_the_outer_project_and_its_inner_repositories() {
    let world = project();
    world.write("p/.gitignore", "ui\nvendor\n");
    // The id that the next message will get.
    let message = format!("pre ses_1 msg_{}", world.last_time() + 120_000);
    let snapshot = world.kilo_nested("p", &BOTH, "1", &message);
    world.opencode(
        "p",
        "Both at once",
        &[&|| {
            ["p/outer.txt", "p/ui/a.js"]
                .iter()
                .for_each(|path| world.write(path, "bad"))
        }],
    );
    assert_eq!(
        world.titles("p").last().unwrap(),
        "Before “Both at once” (2)"
    );

    // Until the session goes idle, nothing says what the turn did inside.
    let plan = world.plan_prompt(&snapshot, false);
    assert_eq!(world.names(&plan.preview().write), ["p/outer.txt"]);
    assert_lines(
        &world.remarks(&plan.preview().left),
        &["p/ui/a.js: ChangedByUnknown"],
    );

    world.kilo_nested("p", &BOTH, "head", "head ses_1");
    world.write("p/vendor/geo/b.py", "by hand");
    assert_eq!(
        world.names(&world.plan_prompt(&snapshot, false).preview().write),
        ["p/outer.txt", "p/ui/a.js"]
    );
}

#[test]
fn the_users_autocrlf_and_the_plugins_data_dir_count() {
    let world = project();
    world.write(".gitconfig", "[core]\n\tautocrlf = true\n");
    world.write("p/ui/a.js", "a\r\n");
    let snapshot = world.kilo_nested("p", &BOTH[..1], "1", "pre ses_1 msg_1");
    std::fs::rename(world.path(OPENCODE), world.path("elsewhere")).unwrap();
    world.write(
        ".config/kilo/kilo.jsonc",
        r#"{"plugin": [["kilo-plugin-nested-git-checkpoints", {"dataDir": "~/elsewhere"}],]}"#,
    );
    assert_eq!(world.cat(&snapshot, "p/ui/a.js").unwrap(), "a\r\n");
}
