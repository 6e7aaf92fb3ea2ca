//! `relink`. That each kind of store follows a move is in `sources`.

use super::world::*;

fn rename(world: &World, old: &str, new: &str) {
    std::fs::create_dir_all(world.path(new).parent().unwrap()).unwrap();
    std::fs::rename(world.path(old), world.path(new)).unwrap();
}

fn relink(world: &World, old: &str, new: &str) -> Result<AbsPath> {
    world.engine.relink(&world.path(old), &world.path(new))
}

#[test]
fn pins_pre_restore_snapshots_and_undo_follow_too() {
    let world = World::new();
    ["w/old/a.txt", "w/shared.txt"]
        .iter()
        .for_each(|path| world.write(path, "good"));
    let claude = world.claude("w/old", "one");
    let prompt = claude.prompt("Go", &[]);
    ["a.txt", world.abs("w/shared.txt").as_str()]
        .iter()
        .for_each(|key| claude.first_edit(&prompt, key, "bad"));
    world.restore(&prompt);
    world.engine.set_pinned(&prompt, true).unwrap();
    rename(&world, "w/old", "far/away/new");
    relink(&world, "w/old", "far/away/new").unwrap();

    assert_eq!(
        Vec::from_iter(world.list("far").iter().map(|snapshot| snapshot.pinned)),
        [false, true]
    );
    assert!(world.list("w").is_empty());
    world.undo();
    assert_eq!(
        [world.read("far/away/new/a.txt"), world.read("w/shared.txt")],
        ["bad", "bad"]
    );
    assert!(!world.exists("w/old") && world.engine.check().unwrap().problems.is_empty());
}

#[test]
fn moves_add_up_and_the_last_can_be_taken_back() {
    let world = World::new();
    world.write("one/a.txt", "live");
    world.save("one/a.txt", "saved");
    for (old, new) in [("one", "two"), ("two", "three")] {
        rename(&world, old, new);
        relink(&world, old, new)
            .and_then(|_| relink(&world, old, new))
            .unwrap();
    }
    assert_eq!(world.texts("three/a.txt"), ["saved"]);
    relink(&world, "three", "two").unwrap();
    assert_eq!(
        (
            world.texts("two/a.txt").len(),
            world.texts("three/a.txt").len()
        ),
        (1, 0)
    );
}

#[test]
fn a_new_project_at_the_old_place_keeps_its_own_history() {
    let world = World::new();
    world.write("p/a.txt", "the first project");
    world.opencode("p", "First", &[&|| {}]);
    rename(&world, "p", "archive");
    relink(&world, "p", "archive").unwrap();
    world.go_back(-1);
    world.write("p/a.txt", "the second project");
    world.opencode("p", "Second", &[&|| {}]);
    world.list("p");
    world.remove("p");
    assert_eq!(
        [world.titles("archive"), world.titles("p")],
        [["Before “First” (1)"], ["Before “Second” (1)"]]
    );
}

#[test]
fn roots_follow_a_home_that_has_moved() {
    let world = World::new();
    world.backup("old/work/p", &[("a.txt", "one")]);
    world.save("old/work/p/a.txt", "two");
    world.engine.add_root(&world.path("old/work")).unwrap();
    rename(&world, "old", "new");
    relink(&world, "old", "new").unwrap();
    assert_eq!(
        world.names(world.engine.roots().unwrap().iter().map(|root| &root.path)),
        ["new/work"]
    );
    assert_eq!(world.texts("new/work/p/a.txt"), ["two", "one"]);
}

#[test]
fn a_mistake_is_named_and_changes_nothing() {
    let world = World::new();
    world.save("old/a.txt", "saved");
    world.write("new/a.txt", "live");
    for (old, new, words) in [
        ("old", "nowhere", "not a folder"),
        ("olde", "new", "No history"),
        ("new", "new", "both"),
    ] {
        assert!(failure(relink(&world, old, new)).message.contains(words));
    }
    assert!(!world.exists(".config/backtrail/settings.json"));
}

#[test]
fn taking_back_a_wrong_relink_leaves_the_other_project_its_own_history() {
    let world = World::new();
    for project in ["a", "b"] {
        world.write(&format!("{project}/f.txt"), project);
        world.restore(&world.backup(project, &[("f.txt", "restored")]));
    }
    relink(&world, "a", "b")
        .and_then(|_| relink(&world, "b", "a"))
        .unwrap();
    for project in ["a", "b"] {
        let last = world
            .engine
            .undo_state(Some(&world.abs(project)))
            .unwrap()
            .undo
            .unwrap();
        world.apply(&world.engine.plan(&Request::Reverse(last.number)).unwrap());
        assert_eq!(world.read(&format!("{project}/f.txt")), project);
    }
}

#[test]
fn a_project_that_moves_back_brings_what_was_recorded_meanwhile() {
    let world = World::new();
    world.write("a/f.txt", "live");
    for (old, new) in [("a", "b"), ("b", "a")] {
        world.save(&format!("{old}/f.txt"), old);
        rename(&world, old, new);
        relink(&world, old, new).unwrap();
    }
    assert_eq!(world.texts("a/f.txt"), ["b", "a"]);
}
