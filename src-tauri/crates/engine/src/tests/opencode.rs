use super::tools::*;
use super::world::*;

#[test]
fn each_distinct_tree_is_a_snapshot_under_its_prompt() {
    let world = World::new();
    world.write("p/a.txt", "one");
    world.opencode(
        "p",
        "Add b\nand more",
        &[&|| world.write("p/b.txt", "b"), &|| {}],
    );
    let first = world.list("p");
    world.opencode("p", "Only talk", &[&|| {}]);
    world.opencode("p", "Drop a", &[&|| world.remove("p/a.txt")]);
    assert_eq!(
        world.titles("p"),
        [
            "After a step of “Drop a” (1)",
            "After a step of “Add b” (2)",
            "Before “Add b” (1)"
        ]
    );
    assert_eq!(world.list("p")[1..], first);
    assert_eq!(
        world.engine.days(&Filter::default()).unwrap()[0].prompts,
        [0, 1]
    );
}

#[test]
fn a_tree_that_returns_is_listed_again_and_still_answers_to_its_id() {
    let world = World::new();
    world.write("p/a.txt", "one");
    let tree = world.opencode(
        "p",
        "There and back",
        &[&|| world.write("p/a.txt", "two"), &|| {
            world.write("p/a.txt", "one")
        }],
    );
    assert_eq!(
        (world.list("p").len(), world.cat(&tree, "p/a.txt").unwrap()),
        (3, "one".into())
    );
}

#[test]
fn restoring_a_prompt_leaves_what_was_done_before_and_after_it() {
    let world = World::new();
    ["a", "b", "c", "d"]
        .iter()
        .for_each(|name| world.write(&format!("p/{name}.txt"), "start"));
    world.opencode("p", "Earlier", &[&|| world.write("p/a.txt", "earlier")]);
    let steps: [&dyn Fn(); 3] = [
        &|| world.write("p/b.txt", "bad"),
        &|| world.remove("p/c.txt"),
        &|| world.write("p/new/e.txt", "e"),
    ];
    world.opencode("p", "The wreck", &steps);
    let step = SnapshotRef::new(&world.list("p")[1].id, world.abs("p"));
    world.write("p/d.txt", "by hand");
    world.opencode("p", "Later", &[&|| world.write("p/a.txt", "later")]);
    world
        .engine
        .set_pinned(
            &SnapshotRef::new(&world.list("p")[5].id, world.abs("p")),
            true,
        )
        .unwrap();

    let report = world.apply(&world.plan_prompt(&step, true));
    assert_eq!(
        (world.names(&report.written), world.names(&report.deleted)),
        (
            vec!["p/b.txt".into(), "p/c.txt".into()],
            vec!["p/new/e.txt".into()]
        )
    );
    assert_eq!(
        ["a", "b", "c", "d"].map(|name| world.read(&format!("p/{name}.txt"))),
        ["later", "start", "start", "by hand"]
    );
}

#[test]
fn trees_are_compared_so_an_unchanged_folder_is_never_opened_again() {
    let world = World::new();
    (0..50).for_each(|number| world.write(&format!("p/big/{number}.txt"), number.to_string()));
    let tree = world.opencode("p", "First", &[&|| {}]);
    world.list("p");
    let git_dir = world.opencode_dir("p");
    let big = world.git(
        &git_dir,
        &["--git-dir", ".", "rev-parse", &format!("{}:big", tree.id)],
    );
    world.opencode("p", "Second", &[&|| world.write("p/a.txt", "a")]);
    world.remove(&format!("{git_dir}/objects/{}/{}", &big[..2], &big[2..]));
    assert_eq!(world.list("p")[0].files, 51);

    // Read afresh, the folder is what is unavailable, and nothing in it is taken for added since.
    world.engine.scan().unwrap();
    let newest = SnapshotRef::new(&world.list("p")[0].id, world.abs("p"));
    assert_eq!(
        world.statuses(&newest),
        ["a.txt Identical", "big Unavailable"]
    );
    assert!(world.purge(&newest).deleted.is_empty());
}

#[test]
#[cfg(unix)]
fn files_folders_links_and_modes_may_take_each_others_place() {
    let world = World::new();
    world.write("p/x", "file");
    let steps: [&dyn Fn(); 4] = [
        &|| (world.remove("p/x"), world.write("p/x/y", "inner")).1,
        &|| (world.remove("p/x"), world.link("p/x", "target")).1,
        &|| (world.remove("p/x"), world.write("p/x", "script")).1,
        &|| world.chmod("p/x", 0o755),
    ];
    world.opencode("p", "Swap", &steps);
    let statuses = world.list("p").into_iter().map(|snapshot| {
        world
            .statuses(&SnapshotRef::new(snapshot.id, world.abs("p")))
            .join(", ")
    });
    assert_eq!(
        Vec::from_iter(statuses),
        [
            "x Identical",
            "x ModeOnly",
            "x Modified",
            "x Added, x/y Deleted",
            "x Modified"
        ]
    );
}

#[test]
fn line_endings_and_encodings_come_back_as_a_checkout_would_write_them() {
    let world = World::new();
    if cfg!(windows) {
        world.write(".gitconfig", "[core]\neol = lf\n");
    }
    world.write(
        "p/.gitattributes",
        "* text=auto\n*.bat eol=crlf\n*.psd filter=lfs\n*.rc working-tree-encoding=UTF-16LE\n",
    );
    world.write("p/sub/.gitattributes", "*.txt eol=crlf\nkeep.bat binary\n");
    let files = [
        ("run.bat", "a\r\nb\r\n"),
        ("a.txt", "a\n"),
        ("sub/b.txt", "b\r\n"),
        ("sub/keep.bat", "x\ny\r\n"),
        ("app.rc", "h\0i\0\n\0"),
    ];
    files
        .iter()
        .for_each(|(path, text)| world.write(&format!("p/{path}"), text));
    world.write(
        "p/art.psd",
        "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n",
    );
    let first = world.opencode(
        "p",
        "Change the rules",
        &[&|| world.write("p/sub/.gitattributes", "*.txt eol=lf\n")],
    );
    for (path, text) in files {
        assert_eq!(
            world.cat(&first, &format!("p/{path}")).unwrap(),
            text,
            "{path}"
        );
    }
    assert!(
        failure(world.cat(&first, "p/art.psd"))
            .message
            .contains("filter \"lfs\"")
    );
    assert_eq!(
        world.names(&world.plan(&first).preview().write),
        ["p/sub/.gitattributes"]
    );
    assert_eq!(
        world
            .cat(
                &SnapshotRef::new(&world.list("p")[0].id, world.abs("p")),
                "p/sub/b.txt"
            )
            .unwrap(),
        "b\r\n",
        "the rule changed, and the file did not"
    );
}

#[test]
fn a_purge_spares_what_the_tool_never_captures() {
    let world = World::new();
    world.write("p/.gitignore", "ignored/\n");
    world.write("p/inner/a.txt", "inner");
    for command in [&["init"][..], &["add", "."], &["commit", "-m", "first"]] {
        world.git("p/inner", command);
    }
    let tree = world.opencode("p", "Go", &[&|| {}]);
    world.remove("p/inner/.git");
    world.write("p/ignored/x", "x");
    world.write("p/large.bin", vec![0; 3 << 20]);
    world.write("p/.gitignore.backup.1700000000000", "a sidecar");
    world.write("p/added.txt", "added");
    assert_eq!(
        world.statuses(&tree),
        [".gitignore Identical", "added.txt Added"]
    );
    assert_eq!(world.names(&world.purge(&tree).deleted), ["p/added.txt"]);
}

#[test]
fn a_session_in_a_folder_speaks_for_that_folder_alone() {
    let world = World::new();
    ["p/web/a.txt", "p/stale.txt"]
        .iter()
        .for_each(|path| world.write(path, "a"));
    let tree = world.opencode("p", "Go", &[&|| {}]);
    world
        .sessions()
        .execute_batch("UPDATE session SET directory = directory || '/web'")
        .unwrap();
    ["p/web/new.txt", "p/api/new.txt", "p/stale.txt"]
        .iter()
        .for_each(|path| world.write(path, "new"));
    let report = world.purge(&tree);
    assert_eq!(world.names(&report.deleted), ["p/web/new.txt"]);
    assert_lines(
        &world.remarks(&report.left),
        &["p/stale.txt: NotInSnapshotsFolder"],
    );

    // Its copy in the vault is no better a witness.
    world.engine.set_pinned(&tree, true).unwrap();
    let named = world.restore_with(&tree, |request| {
        request.paths = vec![world.abs("p/stale.txt")]
    });
    assert_lines(
        &world.remarks(&named.skipped),
        &["p/stale.txt: NotInSnapshotsFolder"],
    );
    let then = TimeRequest::new(vec![world.abs("p")], Some(at(world.last_time())));
    let report = world.apply(&world.engine.plan(&Request::At(then)).unwrap());
    assert!(
        world
            .names(report.skipped.iter().map(|remark| &remark.path))
            .contains(&"p/stale.txt".into())
    );
    assert_eq!(
        (world.read("p/stale.txt"), world.statuses(&tree)),
        ("new".into(), vec!["web/a.txt Identical".into()])
    );
}

/// Commits `files` under git's `settings`, then has OpenCode borrow from the project, as it does from 1.19 on.
fn borrowing(settings: &[(&str, &str)], files: &[(&str, &str)]) -> World {
    let world = World::new();
    world.write(".gitconfig", "[core]\neol = lf\n");
    files
        .iter()
        .for_each(|(path, text)| world.write(&format!("p/{path}"), text));
    world.age("p");
    world.git("p", &["init"]);
    settings
        .iter()
        .for_each(|(key, value)| drop(world.git("p", &["config", key, value])));
    world.git("p", &["add", "."]);
    world.git("p", &["commit", "-m", "first"]);
    let shadow = world.opencode_dir("p");
    world.shadow_tree(&shadow, "p");
    world.write(
        &format!("{shadow}/objects/info/alternates"),
        world.abs("p/.git/objects").as_str(),
    );
    std::fs::copy(
        world.path("p/.git/index"),
        world.path(&format!("{shadow}/index")),
    )
    .unwrap();
    world
}

#[test]
#[cfg(unix)]
fn files_come_back_with_the_line_endings_that_they_had() {
    let ways = [
        (&[("core.autocrlf", "true")][..], ""),
        (&[("core.autocrlf", "input")], ""),
        (&[], "* text=auto\n"),
        (&[], "*.txt text eol=lf\n"),
    ];
    for (settings, attributes) in ways {
        let crlf = [
            "untouched.txt",
            "edited.txt",
            "rewritten.txt",
            "deleted.txt",
        ]
        .map(|name| (name, "a\r\nb\r\n"));
        let files = [
            &crlf[..],
            &[("unix.txt", "a\nb\nc\n"), (".gitattributes", attributes)],
        ]
        .concat();
        let world = borrowing(settings, &files);
        let before = world.tree("p");
        let damage = || {
            world.write("p/edited.txt", "a\r\nbad\r\n");
            world.write("p/rewritten.txt", "bad\n");
            ["p/deleted.txt", "p/unix.txt"]
                .iter()
                .for_each(|path| world.remove(path));
        };
        let report = world.restore(&world.opencode("p", "Go", &[&damage]));
        assert_eq!(
            world.names(&report.written),
            [
                "p/deleted.txt",
                "p/edited.txt",
                "p/rewritten.txt",
                "p/unix.txt"
            ]
        );
        assert!(world.tree("p") == before, "{settings:?} {attributes}");
    }
}

#[test]
fn a_file_that_differs_only_by_gits_conversion_is_left_alone_and_any_other_is_not() {
    for (attributes, written) in [("* text=auto\n", 0), ("", 1)] {
        let world = borrowing(&[], &[(".gitattributes", attributes), ("a.txt", "a\nb\n")]);
        let tree = world.opencode("p", "Go", &[&|| {}]);
        world.list("p");
        world.engine.set_pinned(&tree, true).unwrap();
        world.write("p/a.txt", "a\r\nb\n");
        let report = world.restore(&tree);
        assert_eq!(
            (report.written.len(), report.left.len()),
            (written, 1 - written)
        );
    }
}

#[test]
#[cfg(unix)]
fn borrowed_objects_go_file_by_file_and_come_back_with_relink() {
    let world = World::new();
    world.write("old/committed.txt", "committed");
    for command in [
        &["init"][..],
        &["add", "."],
        &["commit", "-m", "first"],
        &["gc"],
    ] {
        world.git("old", command);
    }
    world.write(
        &format!("{}/objects/info/alternates", world.opencode_dir("old")),
        format!("{}\n", world.abs("old/.git/objects")),
    );
    world.write("old/fresh.txt", "fresh");
    let tree = world.opencode("old", "Go", &[&|| {}]);
    world.age(OPENCODE);
    assert_eq!(world.cat(&tree, "old/committed.txt").unwrap(), "committed");

    std::fs::rename(world.path("old"), world.path("new")).unwrap();
    assert_eq!(
        world.statuses(&tree),
        ["committed.txt Unavailable", "fresh.txt Deleted"]
    );
    assert_lines(
        &world.problems(),
        &["borrowed from …old/.git/objects, which is gone…relink"],
    );
    world
        .engine
        .relink(&world.path("old"), &world.path("new"))
        .unwrap();
    assert_eq!(
        world
            .cat(
                &SnapshotRef::new(tree.id, world.abs("new")),
                "new/committed.txt"
            )
            .unwrap(),
        "committed"
    );
    assert_lines(&world.problems(), &[]);
}

#[test]
fn trees_that_gc_has_taken_are_shown_as_expired() {
    let world = World::new();
    world.write("p/a.txt", "one");
    let first = world.opencode("p", "Go", &[&|| world.write("p/a.txt", "two")]);
    world.list("p");
    world.git(
        &world.opencode_dir("p"),
        &["--git-dir", ".", "gc", "--prune=now"],
    );
    let [newest, oldest] = &world.list("p")[..] else {
        panic!("not two snapshots")
    };
    assert!(
        newest.unavailable.is_none() && oldest.unavailable.as_ref().unwrap().contains("expired")
    );
    assert_eq!(
        failure(world.plan_with(&first, |request| request.purge = true)).code,
        Code::Unavailable
    );
    assert_eq!(world.texts("p/a.txt"), ["two"]);
    assert_eq!(
        world.engine.stores().unwrap()[0].expires,
        Some(at(newest.time.as_millisecond() + 7 * 86_400_000))
    );
}

#[test]
fn a_damaged_object_is_never_restored() {
    let world = World::new();
    world.write("p/a.txt", "one");
    world.write("p/b.txt", "two");
    let tree = world.opencode("p", "Go", &[&|| {}]);
    let object = |text: &str| {
        let id = sha1(&format!("blob 3\0{text}"));
        world.path(&format!(
            "{}/objects/{}/{}",
            world.opencode_dir("p"),
            &id[..2],
            &id[2..]
        ))
    };
    std::fs::rename(object("two"), object("one")).unwrap();
    assert!(
        failure(world.cat(&tree, "p/a.txt"))
            .message
            .contains("damaged")
    );
}

#[test]
fn a_sparse_50_gb_pack_is_not_read_and_its_size_is_shown() {
    let world = World::new();
    world.write("p/a.txt", "one");
    let tree = world.opencode("p", "Go", &[&|| {}]);
    let pack = world.path(&format!(
        "{}/objects/pack/tmp_pack_x",
        world.opencode_dir("p")
    ));
    let file = std::fs::File::create(&pack).unwrap();
    file.set_len(50_000_000_000).unwrap();
    file.set_times(std::fs::FileTimes::new().set_accessed(std::time::UNIX_EPOCH))
        .unwrap();

    assert_eq!(world.cat(&tree, "p/a.txt").unwrap(), "one");
    let store = world.engine.stores().unwrap().remove(0);
    assert!(
        store.bytes > 50_000_000_000 && store.problems[0].message.contains("46.6 GiB"),
        "{store:?}"
    );
    assert_eq!(
        pack.metadata().unwrap().accessed().unwrap(),
        std::time::UNIX_EPOCH
    );
}

#[test]
fn credentials_and_the_rest_of_a_conversation_stay_out_of_the_index() {
    let world = World::new();
    world.write("p/a.txt", "one");
    world.opencode("p", "The first line\nSECRET", &[&|| {}]);
    // Tables that fail as soon as they are read.
    let tables = ["account", "control_account", "credential"]
        .map(|name| format!("INSERT INTO sqlite_schema VALUES ('table', '{name}', '{name}', 0, 'CREATE VIRTUAL TABLE {name} USING nothing_known(SECRET)');"));
    world
        .sessions()
        .execute_batch(&format!("PRAGMA writable_schema = ON; {}", tables.concat()))
        .unwrap();
    assert_eq!(
        (world.titles("p"), world.problems()),
        (vec!["Before “The first line” (1)".into()], vec![])
    );
    assert!(!world.cache_holds("SECRET"));
}

#[test]
fn a_write_in_progress_a_bad_row_or_a_newer_layout_costs_only_what_it_must() {
    let world = World::new();
    world.write("p/a.txt", "one");
    world.opencode("p", "Go", &[&|| world.write("p/a.txt", "two")]);
    let database = world.sessions();
    database
        .execute_batch("INSERT INTO part VALUES ('z', 'none', 'ses_p', 'soon', '{torn'); BEGIN; DELETE FROM part")
        .unwrap();
    assert_eq!(world.list("p").len(), 2);
    assert_lines(
        &world.problems(),
        &["opencode.db…1 record of session ses_p"],
    );

    database
        .execute_batch("ROLLBACK; ALTER TABLE part RENAME TO piece")
        .unwrap();
    assert_eq!(world.list("p").len(), 2);
    assert_lines(
        &world.problems(),
        &["1 record", "opencode.db…layout may be newer"],
    );
}

#[test]
fn a_tree_cannot_lead_out_of_its_project_or_stand_for_endless_paths() {
    let world = World::new();
    world.write("p/a.txt", "one");
    let tree = world.opencode("p", "Go", &[&|| {}]);
    let git_dir = world.opencode_dir("p");
    let make =
        |entries: &[(&str, &str)]| {
            let raw = |id: &str| {
                Vec::from_iter(
                    (0..40)
                        .step_by(2)
                        .map(|at| u8::from_str_radix(&id[at..at + 2], 16).unwrap()),
                )
            };
            world.write(
                "tree",
                Vec::from_iter(entries.iter().flat_map(|(name, id)| {
                    [format!("40000 {name}\0").into_bytes(), raw(id)].concat()
                })),
            );
            world.git(
                &git_dir,
                &[
                    "--git-dir",
                    ".",
                    "hash-object",
                    "-w",
                    "--literally",
                    "-t",
                    "tree",
                    world.abs("tree").as_str(),
                ],
            )
        };
    let point_at = |id: &str| {
        let sql =
            "UPDATE part SET data = json_set(data, '$.snapshot', ?1) WHERE data LIKE '%step-%'";
        world.sessions().execute(sql, [id]).unwrap();
        world.engine.scan().unwrap();
        SnapshotRef::new(id, world.abs("p"))
    };
    let report = world.restore(&point_at(&make(&[
        ("..", &tree.id),
        (".git", &tree.id),
        ("a/b", &tree.id),
        ("ok", &tree.id),
    ])));
    assert_eq!(
        (world.names(&report.written), report.skipped.len()),
        (vec!["p/ok/a.txt".into()], 3)
    );

    point_at(&(0..210).fold(tree.id, |inner, _| make(&[("a", &inner), ("b", &inner)])));
    assert!(world.list("p").iter().any(|snapshot| {
        snapshot
            .unavailable
            .as_ref()
            .is_some_and(|why| why.contains("more paths"))
    }));
}

#[test]
fn another_sessions_work_between_two_steps_is_not_part_of_the_prompt() {
    let world = World::new();
    ["a", "b", "c"]
        .iter()
        .for_each(|name| world.write(&format!("p/{name}.txt"), "start"));
    let first = world.opencode("p", "Mine", &[&|| world.write("p/a.txt", "one")]);
    world.opencode("p", "Theirs", &[&|| world.write("p/b.txt", "theirs")]);
    world.opencode(
        "p",
        "Mine, resumed",
        &[&|| {
            ["p/a.txt", "p/c.txt"]
                .iter()
                .for_each(|path| world.write(path, "two"))
        }],
    );
    let adopt = "UPDATE message SET data = json_set(data, '$.parentID', (SELECT min(id) FROM message)) WHERE id = (SELECT max(id) FROM message)";
    world.sessions().execute_batch(adopt).unwrap();
    world.apply(&world.plan_prompt(&first, true));
    assert_eq!(
        ["a", "b", "c"].map(|name| world.read(&format!("p/{name}.txt"))),
        ["start", "theirs", "start"]
    );
}

#[test]
fn a_turn_that_replaces_an_undone_one_is_noticed() {
    let world = World::new();
    world.write("p/a.txt", "start");
    for prompt in ["Undone", "Instead"] {
        world
            .sessions()
            .execute_batch("DELETE FROM part; DELETE FROM message")
            .unwrap();
        world.opencode("p", prompt, &[&|| world.write("p/a.txt", prompt)]);
        assert_eq!(world.list("p")[0].label.as_deref(), Some(prompt));
    }
}
