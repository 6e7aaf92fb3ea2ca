use super::world::*;

fn versions(world: &World, texts: &[&str]) -> Vec<SnapshotRef> {
    world.write("p/a.txt", "damaged");
    texts
        .iter()
        .map(|text| world.backup("p", &[("a.txt", text)]))
        .collect()
}

#[test]
fn undo_after_a_restart_leaves_the_tree_as_it_was_even_with_the_index_and_the_store_gone() {
    let mut world = World::new();
    ["p/changed", "p/gone/file"]
        .iter()
        .for_each(|path| world.write(path, "good"));
    let snapshot = world.checkpoint("p");
    world.remove("p/gone");
    ["p/changed", "p/added/file"]
        .iter()
        .for_each(|path| world.write(path, "live"));
    world.chmod("p/added", 0o700);
    let damaged = world.tree("p");
    world.purge(&snapshot);
    let restored = world.tree("p");
    assert_ne!(restored, damaged);

    world.restart();
    world.remove(".cache");
    world.remove("p/.preimage");
    world.undo();
    assert_eq!(world.tree("p"), damaged);
    world.redo();
    assert_eq!(world.tree("p"), restored);
}

#[test]
fn repeated_undo_walks_back_and_redo_walks_forward() {
    let world = World::new();
    versions(&world, &["one", "two", "three"])
        .iter()
        .for_each(|snapshot| drop(world.restore(snapshot)));
    type Step = fn(&World) -> Report;
    let (undo, redo): (Step, Step) = (World::undo, World::redo);
    let walk = [
        (undo, "two"),
        (undo, "one"),
        (redo, "two"),
        (undo, "one"),
        (undo, "damaged"),
        (redo, "one"),
        (redo, "two"),
        (redo, "three"),
    ];
    for (step, text) in walk {
        step(&world);
        assert_eq!(world.read("p/a.txt"), text);
    }
    assert!(world.engine.undo_state(None).unwrap().redo.is_none());
}

#[test]
fn a_new_restore_ends_what_could_be_redone() {
    let world = World::new();
    let snapshots = versions(&world, &["one", "two"]);
    world.restore(&snapshots[0]);
    world.undo();
    world.restore(&snapshots[1]);
    assert!(world.engine.undo_state(None).unwrap().redo.is_none());
    world.undo();
    assert!(world.engine.undo_state(None).unwrap().undo.is_none());
}

#[test]
fn an_edit_since_the_restore_needs_review_and_redo_returns_it() {
    let world = World::new();
    world.restore(&versions(&world, &["one"])[0]);
    assert!(!world.plan_undo().unwrap().preview().needs_review);
    world.write("p/a.txt", "new work");

    let plan = world.plan_undo().unwrap();
    assert_eq!(
        (
            plan.preview().needs_review,
            world.names(&plan.preview().changed)
        ),
        (true, vec!["p/a.txt".to_owned()])
    );
    world.apply(&plan);
    assert_eq!(world.read("p/a.txt"), "damaged");
    world.redo();
    assert_eq!(world.read("p/a.txt"), "new work");
}

#[test]
fn undo_leaves_a_folder_that_has_gained_a_file() {
    let world = World::new();
    world.restore(&world.backup("p", &[("new/deep/a.txt", "good")]));
    world.write("p/new/mine.txt", "mine");
    assert_lines(
        &world.remarks(&world.undo().left),
        &["p/new: FolderHasOtherFiles"],
    );
    assert!(world.exists("p/new/mine.txt") && !world.exists("p/new/deep"));
}

#[test]
fn undo_rebuilds_a_project_that_was_deleted_outright() {
    let world = World::new();
    world.restore(&versions(&world, &["one"])[0]);
    world.remove("p");
    assert_lines(
        &world.remarks(&world.undo().warnings),
        &["p: FolderMadeAgain"],
    );
    assert_eq!(world.read("p/a.txt"), "damaged");
}

#[test]
fn an_undo_with_nothing_left_to_do_still_walks_back() {
    let world = World::new();
    versions(&world, &["one", "two"])
        .iter()
        .for_each(|snapshot| drop(world.restore(snapshot)));
    world.write("p/a.txt", "one");
    assert!(world.undo().pre_restore.is_none());
    world.undo();
    assert_eq!(world.read("p/a.txt"), "damaged");
}

#[test]
fn one_restore_is_never_undone_twice() {
    let world = World::new();
    world.restore(&versions(&world, &["one"])[0]);
    let first = world.plan_undo().unwrap();
    let second = world.plan_undo().unwrap();
    world.apply(&first);
    world.redo();
    assert_eq!(failure(world.engine.apply(&second)).code, Code::NothingToDo);
}

#[test]
fn undo_keeps_to_the_restores_that_touched_the_project() {
    let world = World::new();
    let inner = world
        .restore(&world.backup("p", &[("inner/a.txt", "good")]))
        .restore;
    let outer = world
        .restore(&world.backup("p", &[("b.txt", "good")]))
        .restore;
    world.restore(&world.backup("other", &[("c.txt", "good")]));
    let next_in = |project| {
        world
            .engine
            .undo_state(Some(&world.abs(project)))
            .unwrap()
            .undo
            .map(|logged| logged.number)
    };
    assert_eq!(
        [next_in("p"), next_in("p/inner"), next_in("p/untouched")],
        [outer, inner, None]
    );
}

#[test]
#[cfg(target_os = "linux")]
fn undo_gives_back_the_owner_and_extended_attributes_of_what_was_deleted() {
    use std::os::unix::fs::{MetadataExt, lchown};
    let world = World::new();
    world.write("p/kept", "kept");
    let snapshot = world.save_all("p");
    world.write("p/new/file", "new");
    world.link("p/new/link", "file");
    let paths = ["p/new", "p/new/file", "p/new/link"].map(|path| world.path(path));
    for path in &paths[..2] {
        xattr::set(path, "user.note", b"\0\xff").unwrap();
    }
    // Only root may give a file away. For anyone else it stays their own, before and after.
    paths
        .iter()
        .for_each(|path| drop(lchown(path, Some(1234), Some(5678))));
    let attributes = || {
        paths.each_ref().map(|path| {
            let found = path.symlink_metadata().unwrap();
            (
                found.uid(),
                found.gid(),
                xattr::get(path, "user.note").ok().flatten(),
            )
        })
    };
    let before = attributes();
    world.purge(&snapshot);
    for _ in 0..2 {
        assert!(!world.exists("p/new"));
        world.undo();
        assert_eq!(attributes(), before);
        world.redo();
    }
}

#[test]
#[cfg(unix)]
fn undo_links_a_file_to_its_other_names_again_unless_they_have_changed() {
    use std::os::unix::fs::MetadataExt;
    let world = World::new();
    let pairs = [
        ("replaced", "stays"),
        ("both", "sub/both"),
        ("parted", "edited"),
    ];
    let snapshot = world.backup(
        "p",
        &[
            ("replaced", "old"),
            ("both", "old"),
            ("sub/both", "older"),
            ("parted", "old"),
        ],
    );
    world.write("p/sub/keep", "");
    let path = |name: &str| world.path(&format!("p/{name}"));
    for (name, other) in pairs {
        world.write(&format!("p/{name}"), name);
        world.set_modified(&format!("p/{name}"), std::time::UNIX_EPOCH);
        std::fs::hard_link(path(name), path(other)).unwrap();
    }
    let found = |name: &str| path(name).metadata().unwrap();
    let linked = || pairs.map(|(name, other)| found(name).ino() == found(other).ino());
    world.restore(&snapshot);
    world.write("p/edited", "edited since");
    for _ in 0..2 {
        assert_eq!(linked(), [false; 3]);
        world.undo();
        assert_eq!(linked(), [true, true, false]);
        for (name, _) in pairs {
            assert_eq!(world.read(&format!("p/{name}")), name);
            assert_ne!(found(name).mtime(), 0, "build tools must see the change");
        }
        assert_eq!(world.read("p/edited"), "edited since");
        world.redo();
        assert_eq!(world.read("p/stays"), "replaced");
    }
}
