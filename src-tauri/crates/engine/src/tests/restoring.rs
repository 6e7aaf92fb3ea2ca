use std::time::UNIX_EPOCH;

use super::world::*;

#[test]
#[cfg(unix)]
fn deleted_files_and_folders_come_back_with_their_modes_and_links() {
    let world = World::new();
    world.write("p/deep/er/run.sh", "#!/bin/sh");
    world.chmod("p/deep/er/run.sh", 0o755);
    world.write("p/deep/.env", "KEY=1");
    world.chmod("p/deep/.env", 0o600);
    world.write("p/deep/empty", "");
    world.write("p/deep/utf16.txt", b"\xff\xfea\0\r\0\n\0");
    world.link("p/deep/link", "/nowhere/é😀");
    let snapshot = world.checkpoint("p");
    let good = world.tree("p");
    world.remove("p/deep");

    world.restore(&snapshot);
    assert_eq!(world.tree("p"), good);
    world.undo();
    assert_eq!(world.tree("p"), Tree::new());
}

#[test]
fn a_file_or_a_folder_can_be_restored_alone() {
    let world = World::new();
    let snapshot = world.backup(
        "p",
        &[
            ("a.txt", "1"),
            ("src/b.txt", "2"),
            ("src/c/d.txt", "3"),
            ("src2/e.txt", "4"),
        ],
    );
    let only =
        |path: &str| world.plan_with(&snapshot, |request| request.paths = vec![world.abs(path)]);
    assert_eq!(
        world.names(&world.apply(&only("p/src").unwrap()).written),
        ["p/src/b.txt", "p/src/c/d.txt"]
    );
    assert_eq!(
        world.names(&world.apply(&only("p/a.txt").unwrap()).written),
        ["p/a.txt"]
    );
    assert_eq!(failure(only("p/typo.txt")).code, Code::NotFound);
    assert!(!world.exists("p/src2"));
}

#[test]
fn restoring_elsewhere_leaves_the_project_alone_and_can_be_undone_from_it() {
    let world = World::new();
    let snapshot = world.backup("p", &[("src/a.txt", "good")]);
    world.write("p/src/a.txt", "bad");
    let before = world.tree("p");
    world.restore_with(&snapshot, |request| {
        request.destination = Destination::Folder(world.path("new/place"))
    });
    world.restore_with(&snapshot, |request| {
        request.destination = Destination::File(world.path("copy.txt"))
    });
    assert_eq!(
        [world.read("new/place/src/a.txt"), world.read("copy.txt")],
        ["good", "good"]
    );
    assert_eq!(world.tree("p"), before);

    assert!(
        world
            .engine
            .undo_state(Some(&world.abs("p")))
            .unwrap()
            .undo
            .is_some()
    );
    world.undo();
    world.undo();
    assert!(!world.exists("new") && !world.exists("copy.txt"));
    let into_a_file = world.plan_with(&snapshot, |request| {
        request.destination = Destination::Folder(world.path("p/src/a.txt/x"))
    });
    assert_eq!(failure(into_a_file).code, Code::Refused);
}

#[test]
fn planning_writes_nothing_and_names_the_same_plan_until_something_changes() {
    let world = World::new();
    let snapshot = world.backup("p", &[("a.txt", "good"), ("new/b.txt", "good")]);
    world.write("p/a.txt", "bad");
    let before = world.tree("p");
    let id = world.plan(&snapshot).preview().plan.clone();
    assert_eq!(
        (world.tree("p"), world.context.data_dir.to_path().exists()),
        (before, false)
    );
    assert_eq!(world.plan(&snapshot).preview().plan, id);
    world.write("p/a.txt", "BAD");
    assert_ne!(world.plan(&snapshot).preview().plan, id);
}

#[test]
fn any_change_between_plan_and_apply_stops_the_whole_restore() {
    let changes: [fn(&World); 5] = [
        |world| world.write("p/z.txt", "BAD"),
        |world| world.remove("p/z.txt"),
        |world| world.chmod("p/z.txt", 0o400),
        |world| world.write("p/new/b.txt", "made meanwhile"),
        |world| world.link("p/new", world.path("outside")),
    ];
    for change in &changes[..if cfg!(unix) { 5 } else { 4 }] {
        let world = World::new();
        let snapshot = world.backup(
            "p",
            &[("a.txt", "good"), ("new/b.txt", "good"), ("z.txt", "good")],
        );
        ["p/a.txt", "p/z.txt", "outside/file"]
            .iter()
            .for_each(|path| world.write(path, "bad"));
        let plan = world.plan(&snapshot);
        change(&world);
        let changed = [world.tree("p"), world.tree("outside")];

        assert_eq!(failure(world.engine.apply(&plan)).code, Code::Changed);
        assert_eq!([world.tree("p"), world.tree("outside")], changed);
        let state = world.engine.undo_state(None).unwrap();
        assert!(state.undo.is_none() && state.interrupted.is_empty());
    }
}

#[test]
fn a_file_that_changed_since_its_diff_was_drawn_needs_review() {
    let world = World::new();
    let snapshot = world.backup("p", &[("a.txt", "good")]);
    world.write("p/a.txt", "bad");
    world.list("p");
    let shown = world
        .engine
        .file_diff(&world.abs("p/a.txt"), Some(&snapshot), None)
        .unwrap()
        .disk;
    let needs_review = || {
        let plan = world.plan_with(&snapshot, |request| {
            (request.paths, request.shown) = (vec![world.abs("p/a.txt")], shown.clone())
        });
        plan.unwrap().preview().needs_review
    };
    assert!(!needs_review());
    world.write("p/a.txt", "new");
    assert!(needs_review());
}

#[test]
fn a_snapshot_that_is_pruned_between_plan_and_apply_changes_nothing() {
    let world = World::new();
    let snapshot = world.backup("p", &[("a.txt", "good")]);
    world.write("p/a.txt", "bad");
    let plan = world.plan(&snapshot);
    world.remove(&format!("p/.backups/{}", snapshot.id));
    assert_eq!(failure(world.engine.apply(&plan)).code, Code::Unavailable);
    assert_eq!(world.read("p/a.txt"), "bad");
}

#[test]
fn equal_files_are_not_touched_and_restored_ones_get_a_fresh_time() {
    let world = World::new();
    let snapshot = world.backup("p", &[("changed.txt", "good"), ("same.txt", "same")]);
    for (path, text) in [
        ("p/changed.txt", "bad"),
        ("p/same.txt", "same"),
        (&format!("p/.backups/{}/changed.txt", snapshot.id), "good"),
    ] {
        world.write(path, text);
        world.set_modified(path, UNIX_EPOCH);
    }
    world.restore(&snapshot);
    let time = |path| world.path(path).metadata().unwrap().modified().unwrap();
    assert!(time("p/same.txt") == UNIX_EPOCH && time("p/changed.txt") > UNIX_EPOCH);
    let again = world.restore(&snapshot);
    assert!(again.pre_restore.is_none() && again.restore.is_none());
}

#[test]
#[cfg(unix)]
fn a_private_file_stays_private_and_undo_gives_back_the_exact_mode() {
    let world = World::new();
    let snapshot = world.backup("p", &[("run.sh", "good")]);
    world.chmod(&format!("p/.backups/{}/run.sh", snapshot.id), 0o755);
    world.write("p/run.sh", "bad");
    world.chmod("p/run.sh", 0o600);
    world.restore(&snapshot);
    assert_eq!(world.mode("p/run.sh"), 0o700);
    world.undo();
    assert_eq!(world.mode("p/run.sh"), 0o600);
}

#[test]
#[cfg(unix)]
fn links_hard_links_and_read_only_files_are_replaced_with_a_warning() {
    let world = World::new();
    let snapshot = world.backup(
        "p",
        &[("hard", "good"), ("locked", "good"), ("soft", "good")],
    );
    ["other", "p/locked"]
        .iter()
        .for_each(|path| world.write(path, "bad"));
    std::fs::hard_link(world.path("other"), world.path("p/hard")).unwrap();
    world.link("p/soft", "../other");
    world.chmod("p/locked", 0o444);

    let plan = world.plan(&snapshot);
    assert_lines(
        &world.remarks(&plan.preview().warnings),
        &[
            "p/hard…HardLink",
            "p/locked…ReadOnly",
            "p/soft…ReplacesLink",
        ],
    );
    world.apply(&plan);
    assert_eq!(
        ["p/hard", "p/locked", "p/soft", "other"].map(|path| world.read(path)),
        ["good", "good", "good", "bad"]
    );
    assert_eq!(world.mode("p/locked"), 0o444);
}

#[test]
#[cfg(unix)]
fn a_pipe_in_a_files_place_is_skipped_and_never_opened() {
    let world = World::new();
    let snapshot = world.backup("p", &[("a.txt", "good"), ("pipe", "good")]);
    assert!(
        std::process::Command::new("mkfifo")
            .arg(world.path("p/pipe"))
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(world.statuses(&snapshot), ["a.txt Deleted", "pipe Deleted"]);
    assert_lines(
        &world.remarks(&world.restore(&snapshot).skipped),
        &["p/pipe…SpecialFileInTheWay"],
    );
}

#[test]
#[cfg(target_os = "linux")]
fn names_that_are_not_utf8_keep_their_bytes() {
    use std::os::unix::ffi::OsStrExt;
    let world = World::new();
    world.write("p/a.txt", "good");
    let snapshot = world.checkpoint("p");
    std::fs::write(
        world
            .path("p")
            .join(std::ffi::OsStr::from_bytes(b"caf\xe9.txt")),
        "added",
    )
    .unwrap();
    let before = world.tree("p");
    assert_eq!(world.purge(&snapshot).deleted.len(), 1);
    world.undo();
    assert_eq!(world.tree("p"), before);
}

#[test]
fn a_file_of_several_chunks_is_saved_whole() {
    let world = World::new();
    let snapshot = world.backup("p", &[("big", "good")]);
    let mut bytes = vec![0; (3 << 20) + 17];
    blake3::Hasher::new().finalize_xof().fill(&mut bytes);
    world.write("p/big", &bytes);
    world.restore(&snapshot);
    world.undo();
    assert!(std::fs::read(world.path("p/big")).unwrap() == bytes);
}

#[test]
fn every_kind_of_thing_can_replace_every_other_and_come_back() {
    let kinds: [fn(&World, &str); 6] = [
        |_, _| {},
        |world, text| world.write("p/x", text),
        |world, text| world.link("p/x", text),
        |world, _| world.link("p/x", "../outside"),
        |world, text| world.write("p/x/sub/inner", text),
        |world, text| world.write(&format!("p/x/{text}"), text),
    ];
    let possible = || (0..kinds.len()).filter(|kind| cfg!(unix) || !matches!(kind, 2 | 3));
    for (old, live) in possible().flat_map(|old| possible().map(move |live| (old, live))) {
        let world = World::new();
        ["p/keep", "outside/sub/inner"]
            .iter()
            .for_each(|path| world.write(path, "kept"));
        kinds[old](&world, "old");
        let snapshot = world.checkpoint("p");
        let good = world.tree("p");
        let outside = world.tree("outside");
        if world.exists("p/x") {
            world.remove("p/x");
        }
        kinds[live](&world, "live");
        let damaged = world.tree("p");

        assert!(
            world.plan(&snapshot).preview().delete.is_empty(),
            "{old} over {live}: deletes without a purge"
        );
        let report = world.purge(&snapshot);
        assert_eq!(world.tree("p"), good, "{old} over {live}");
        if report.restore.is_some() {
            world.undo();
            assert_eq!(world.tree("p"), damaged, "undoing {old} over {live}");
            world.redo();
            assert_eq!(world.tree("p"), good, "redoing {old} over {live}");
        }
        assert_eq!(world.tree("outside"), outside);
    }
}

#[test]
fn restores_that_race_each_other_never_mix() {
    let world = World::new();
    let snapshots =
        ["one", "two"].map(|text| world.backup("p", &[("a.txt", text), ("b.txt", text)]));
    ["p/a.txt", "p/b.txt"]
        .iter()
        .for_each(|path| world.write(path, "bad"));
    let plans = snapshots.each_ref().map(|snapshot| {
        (
            world.plan(snapshot),
            Engine::open(world.context.clone(), |_| {}),
        )
    });
    let mut codes = std::thread::scope(|scope| {
        plans
            .each_ref()
            .map(|(plan, engine)| scope.spawn(|| engine.apply(plan).err().map(|error| error.code)))
            .map(|racer| racer.join().unwrap())
    });
    codes.sort_by_key(Option::is_some);
    assert_eq!(codes, [None, Some(Code::Changed)]);
    assert_eq!(world.read("p/a.txt"), world.read("p/b.txt"));
}
