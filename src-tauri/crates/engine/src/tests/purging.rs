use super::world::*;

#[test]
fn a_file_added_by_hand_survives_unless_it_is_purged_by_name() {
    let world = World::new();
    world.write("p/a.txt", "good");
    let snapshot = world.checkpoint("p");
    world.write("p/a.txt", "bad");
    world.write("p/notes.pdf", "mine");

    assert_lines(
        &world.remarks(&world.restore(&snapshot).left),
        &["p/notes.pdf…NotInSnapshot"],
    );
    world.undo();
    assert_eq!(world.read("p/notes.pdf"), "mine");
    let plan = world
        .plan_with(&snapshot, |request| request.purge = true)
        .unwrap();
    assert!(plan.preview().needs_review);
    assert_eq!(world.names(&world.apply(&plan).deleted), ["p/notes.pdf"]);
    assert!(!world.exists("p/notes.pdf"));
    world.undo();
    assert_eq!(world.read("p/notes.pdf"), "mine");
}

#[test]
fn a_purge_spares_stores_repositories_and_whatever_any_ignore_rule_matches() {
    let world = World::new();
    world.write("p/.gitignore", "*.old\ncache/\n");
    let snapshot = world.checkpoint("p");
    world.write("p/.gitignore", "\u{feff}.env\r\n*.log\r\n!wanted.log\r\n");
    world.write("p/sub/.gitignore", ".gitignore\n/local\n");
    world.write("p/.git/info/exclude", "excluded\n");
    world.write(".config/git/ignore", "personal\n");
    world.backup("p/nested", &[("a.txt", "copy")]);
    let spared = [
        ".env",
        "a.old",
        "a.log",
        "cache/deep/x",
        "sub/local",
        "excluded",
        "personal",
        "node_modules/x",
        "dist/x",
        "x.swp",
        "lib/.git/HEAD",
    ];
    spared
        .iter()
        .chain(&["wanted.log", "local", "new/dir/x"])
        .for_each(|path| world.write(&format!("p/{path}"), "added"));
    std::fs::create_dir(world.path("p/empty")).unwrap();

    assert_eq!(
        world.names(&world.purge(&snapshot).deleted),
        ["p/local", "p/new/dir/x", "p/wanted.log"]
    );
    assert!(
        spared
            .iter()
            .chain(&["nested/.backups", "empty"])
            .all(|path| world.exists(&format!("p/{path}")))
    );
    assert!(!world.exists("p/new"));
}

#[test]
fn a_purge_stays_within_the_paths_named() {
    let world = World::new();
    world.write("p/src/a.txt", "good");
    let snapshot = world.checkpoint("p");
    ["p/src/added", "p/other/added", "p/added"]
        .iter()
        .for_each(|path| world.write(path, "added"));
    let purge = |path| {
        world.restore_with(&snapshot, |request| {
            (request.paths, request.purge) = (vec![world.abs(path)], true)
        })
    };
    assert_eq!(world.names(&purge("p/src").deleted), ["p/src/added"]);
    assert_eq!(
        world.names(&purge("p/other/added").deleted),
        ["p/other/added"]
    );
    assert!(world.exists("p/added") && world.exists("p/other"));
}

#[test]
fn a_snapshot_of_some_files_purges_only_what_stands_in_their_way() {
    let world = World::new();
    let snapshot = world.backup("p", &[("file", "good"), ("folder/a.txt", "good")]);
    ["p/file/inside", "p/folder", "p/unrelated"]
        .iter()
        .for_each(|path| world.write(path, "live"));
    let before = world.tree("p");
    assert_lines(
        &world.remarks(&world.restore(&snapshot).skipped),
        &["p/file…FolderInTheWay", "p/folder/a.txt…FileInTheWay"],
    );
    assert_eq!(world.tree("p"), before);

    assert_eq!(
        world.names(&world.purge(&snapshot).deleted),
        ["p/file/inside", "p/folder"]
    );
    assert_eq!(
        ["p/file", "p/folder/a.txt", "p/unrelated"].map(|path| world.read(path)),
        ["good", "good", "live"]
    );
}

#[test]
fn a_folder_in_the_way_that_holds_a_spared_file_is_not_emptied_in_part() {
    let world = World::new();
    world.write("p/x", "good");
    world.write("p/.gitignore", ".env");
    let snapshot = world.checkpoint("p");
    world.remove("p/x");
    ["p/x/.env", "p/x/code"]
        .iter()
        .for_each(|path| world.write(path, "live"));
    let before = world.tree("p");
    assert_eq!(
        (world.purge(&snapshot).skipped.len(), world.tree("p")),
        (1, before)
    );
}

#[test]
fn a_purge_is_refused_if_the_old_ignore_rules_are_lost() {
    let world = World::new();
    world.write("p/.gitignore", ".env");
    let snapshot = world.checkpoint("p");
    world
        .journal("p")
        .execute_batch("DELETE FROM blobs")
        .unwrap();
    assert_eq!(
        failure(world.plan_with(&snapshot, |request| request.purge = true)).code,
        Code::Unavailable
    );
}

#[test]
fn restoring_a_pre_restore_snapshot_deletes_what_was_absent_only_in_a_purge() {
    let world = World::new();
    let saved = world
        .restore(&world.backup("p", &[("a.txt", "good")]))
        .pre_restore
        .unwrap();
    let saved = SnapshotRef::new(saved, world.abs("p"));
    assert_eq!(
        (world.restore(&saved).left.len(), world.exists("p/a.txt")),
        (1, true)
    );
    assert_eq!(
        (world.purge(&saved).deleted.len(), world.exists("p/a.txt")),
        (1, false)
    );
}

#[test]
fn our_own_folders_inside_a_project_are_neither_restored_nor_purged() {
    let world = World::new();
    world.restore(&world.backup("p", &[("a.txt", "one")]));
    let snapshot = world.checkpoint("");
    world.restore(&world.backup("p", &[("a.txt", "two")]));
    let report = world.purge(&snapshot);
    assert_eq!(
        (world.names(&report.written), report.deleted.len()),
        (vec!["p/a.txt".to_owned()], 0)
    );
    assert_eq!(world.engine.check().unwrap().restores, 3);
}

#[test]
fn a_second_purge_spares_what_the_first_did_and_a_new_repository_stays_whole() {
    let world = World::new();
    world.write("p/a.txt", "good");
    let snapshot = world.checkpoint("p");
    [
        "p/.gitignore",
        "p/.env",
        "p/clone/.git/HEAD",
        "p/clone/code",
    ]
    .iter()
    .for_each(|path| world.write(path, ".env"));
    let before = world.tree("p");
    for _ in 0..2 {
        assert_eq!(
            (world.purge(&snapshot).left.len(), &world.tree("p")),
            (3, &before)
        );
    }
}
