use super::world::*;

/// It does not compress, so it lies in the vault's pages as it is.
fn secret(seed: u8) -> Vec<u8> {
    noise(seed, 40)
        .into_iter()
        .map(|byte| byte | 0x80)
        .collect()
}

fn is_anywhere(world: &World, bytes: &[u8]) -> bool {
    [".local/share/backtrail", ".cache"]
        .iter()
        .any(|folder| super::system::holds(&world.path(folder), bytes))
}

fn forget(world: &World, path: &str) -> ForgetPlan {
    let plan = world.engine.plan_forget(&world.abs(path)).unwrap();
    world.engine.forget(&plan).map(|()| plan).unwrap()
}

#[test]
fn it_is_erased_from_checkpoints_pins_the_restore_log_free_pages_and_the_wal() {
    let world = World::new();
    world.write("p/a.txt", "one");
    world.write("p/.env", secret(1));
    let first = world.save_all("p");
    // Another program keeps the log from being folded in and removed.
    let reader = world.vault();
    reader.execute_batch("SELECT 1 FROM blobs").unwrap();
    world.engine.set_pinned(&first, true).unwrap();
    world.write("p/a.txt", "two");
    world.write("p/.env", secret(2));
    world.restore(&first);
    world.engine.copy_out(&first, &world.abs("p/.env")).unwrap();
    assert!(is_anywhere(&world, &secret(1)) && is_anywhere(&world, &secret(2)));

    let plan = forget(&world, "p/.env");
    assert_eq!((plan.versions, plan.restores), (2, 1));
    assert!(!is_anywhere(&world, &secret(1)) && !is_anywhere(&world, &secret(2)));
    assert!(
        failure(world.cat(&first, "p/.env"))
            .message
            .contains("forgotten")
    );
    assert_eq!(world.engine.check().unwrap().problems, []);
    assert_eq!(world.names(&world.undo().written), ["p/a.txt"]);
    assert!(world.purge(&first).deleted.is_empty() && world.exists("p/.env"));
}

#[test]
fn what_still_holds_it_is_named_and_it_is_not_saved_again_unasked() {
    let world = World::new();
    ["p/.env", "p/copy.txt"]
        .iter()
        .for_each(|path| world.write(path, "hunter2"));
    world.backup("p", &[(".env", "hunter2")]);
    world.engine.protect(&world.path("p")).unwrap();
    assert_lines(
        &world.remarks(&forget(&world, "p/.env").still_held),
        &[
            "p/.backups: …HeldByTool",
            "p/copy.txt: …SameBytesElsewhere",
            "p/.env: …StillOnDisk",
        ],
    );
    forget(&world, "p/copy.txt");

    world.backup("p", &[(".env", "hunter2"), ("b.txt", "other")]);
    world.list("p");
    assert_eq!(
        (
            world.engine.keep().unwrap(),
            world.save_with("p", |_| {}).unwrap().skipped.len()
        ),
        (1, 0)
    );
    assert!(!is_anywhere(&world, b"hunter2"));
    world.write("p/.env", "rotated");
    assert_eq!(
        world.cat(&world.save_all("p"), "p/.env").unwrap(),
        "rotated"
    );
}

#[test]
fn only_what_the_plan_showed_is_erased() {
    let world = World::new();
    ["p/keys/a", "p/keys/b", "p/keys.txt"]
        .iter()
        .for_each(|path| world.write(path, path));
    world.save_all("p");
    let plan = world.engine.plan_forget(&world.abs("p/keys")).unwrap();
    assert_eq!(world.names(&plan.files), ["p/keys/a", "p/keys/b"]);
    world.write("p/keys/c", "new");
    world.save_all("p");
    assert_eq!(
        (
            failure(world.engine.forget(&plan)).code,
            world.texts("p/keys/a").len()
        ),
        (Code::Changed, 1)
    );
    assert_eq!(
        failure(world.engine.plan_forget(&world.abs("p/typo"))).code,
        Code::NotFound
    );
}

#[test]
fn it_stays_forgotten_wherever_it_moves() {
    type Move = fn(&World) -> (&'static str, &'static str);
    fn rename(world: &World, from: &str, to: &str) {
        std::fs::rename(world.path(from), world.path(to)).unwrap();
    }
    let moves: [Move; 3] = [
        |world| {
            rename(world, "p", "q");
            world
                .engine
                .relink(&world.path("p"), &world.path("q"))
                .unwrap();
            ("q", "q/.env")
        },
        |world| (rename(world, "p", "q"), ("q", "q/.env")).1,
        |world| (rename(world, "p/.env", "p/old.txt"), ("p", "p/old.txt")).1,
    ];
    for change in moves {
        let world = World::new();
        world.write("p/.env", secret(1));
        world.write("p/a.txt", "kept");
        world.save_all("p");
        forget(&world, "p/.env");
        let (project, file) = change(&world);
        let snapshot = world.save_all(project);
        assert!(
            failure(world.cat(&snapshot, file))
                .message
                .contains("forgotten")
        );
        assert!(!is_anywhere(&world, &secret(1)));
        assert_eq!(world.files_in(&snapshot), ["a.txt"]);
    }
}

#[test]
fn another_file_with_the_same_bytes_and_any_empty_file_go_on_being_saved() {
    let world = World::new();
    [("p/keys/a", "same"), ("p/keys/empty", ""), ("p/b", "same")]
        .iter()
        .for_each(|(path, text)| world.write(path, text));
    world.save_all("p");
    forget(&world, "p/keys");
    world.write("p/empty", "");
    assert_eq!(world.files_in(&world.save_all("p")), ["b", "empty"]);
}

#[test]
fn prompts_are_masked_in_every_store_before_they_are_indexed_or_copied() {
    let world = World::new();
    world.write("p/a.txt", "one");
    world
        .claude("p", "one")
        .prompt("use API_KEY=hunter2 here", &["a.txt"]);
    world.opencode("p", "the password is hunter2", &[&|| {}]);
    world.checkpoint("p");
    world
        .journal("p")
        .execute_batch("UPDATE checkpoints SET label = 'mysql -phunter2'")
        .unwrap();
    world.engine.protect(&world.path("p")).unwrap();
    let labels = world
        .list("p")
        .into_iter()
        .filter_map(|snapshot| snapshot.label);
    assert_eq!(
        Vec::from_iter(labels),
        [
            "When it was protected",
            "mysql -p***",
            "the password is ***",
            "use API_KEY=*** here"
        ]
    );
    assert!(!is_anywhere(&world, b"hunter2"));
}

#[test]
fn any_label_can_be_erased_and_does_not_come_back() {
    const SECRET: &str = "try \"xyzzy\" at the door";
    let sources: [fn(&World); 3] = [
        |world| drop(world.claude("p", "one").prompt(SECRET, &["a.txt"])),
        |world| {
            drop(world.opencode(
                "p",
                SECRET,
                &[&|| world.write("p/a.txt", world.last_time().to_string())],
            ))
        },
        |world| world.hook("p", SECRET),
    ];
    for (add, is_protected) in sources
        .into_iter()
        .flat_map(|add| [(add, false), (add, true)])
    {
        let world = World::new();
        world.write("p/a.txt", "one");
        add(&world);
        if is_protected {
            world.engine.protect(&world.path("p")).unwrap();
        }
        let labelled = world
            .list("p")
            .into_iter()
            .rfind(|snapshot| snapshot.title.contains("xyzzy"))
            .unwrap();
        let snapshot = SnapshotRef::new(labelled.id, labelled.project);
        world
            .engine
            .forget_label(&world.engine.plan_forget_label(&snapshot).unwrap())
            .unwrap();
        assert!(!is_anywhere(&world, b"xyzzy"));
        assert_eq!(
            failure(world.engine.plan_forget_label(&snapshot)).code,
            Code::NothingToDo
        );

        add(&world);
        world
            .engine
            .scan()
            .and_then(|()| world.engine.keep())
            .unwrap();
        assert!(
            world
                .titles("p")
                .iter()
                .all(|title| !title.contains("xyzzy"))
                && !is_anywhere(&world, b"xyzzy")
        );
        assert_eq!(world.cat(&snapshot, "p/a.txt").unwrap(), "one");
    }
}

#[test]
fn a_file_in_another_project_that_merely_has_the_same_bytes_is_saved() {
    for name in ["q/LICENSE", "q/COPYING"] {
        let world = World::new();
        world.write("p/tmp/LICENSE", "the licence");
        world.save_all("p");
        forget(&world, "p/tmp");
        world.remove("p/tmp");
        world.write(name, "the licence");
        assert_eq!(
            world.cat(&world.save_all("q"), name).unwrap(),
            "the licence"
        );
    }
}

#[test]
fn a_secret_that_was_renamed_or_copied_is_withheld_from_agents() {
    let world = World::new();
    for (path, text) in [
        ("p/.env", "one"),
        ("p/.env.local", "two"),
        ("p/copy.txt", "two"),
        ("p/a.txt", "plain"),
    ] {
        world.write(path, text);
    }
    world.save_all("p");
    std::fs::rename(world.path("p/.env"), world.path("p/old-settings")).unwrap();
    world.write("p/copy.txt", "edited");
    let asked = ["p/old-settings", "p/copy.txt", "p/a.txt"].map(|path| world.abs(path));
    assert_eq!(
        world
            .engine
            .withheld_from_agents(&world.abs("p"), &asked)
            .unwrap(),
        asked[..2]
    );
}
