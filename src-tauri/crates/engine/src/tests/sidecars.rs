use super::world::*;

const LOOK_ALIKES: [&str; 9] = [
    "db.backup.sql",
    "backup_plan.md",
    "a.txt.backup.170000000000",
    "a.txt.backup.17000000000000",
    "a.txt.backup.1700000000000.old",
    "a.txt.backup_1700000000000",
    "a.txt.backup_1700000000000_UPPER",
    "a.txt.1700000000000.bak",
    ".backup.1700000000000",
];

#[test]
fn every_form_is_read_even_if_ignored_and_look_alikes_are_not() {
    let world = World::new();
    world.write("p/.gitignore", "*backup*\n");
    LOOK_ALIKES
        .iter()
        .for_each(|name| world.write(&format!("p/{name}"), "mine"));
    let forms = [
        "a.txt.backup.1700000000001",
        "a.txt.backup_1700000000002_x1",
        "a.txt.pre_restore_1700000000003",
        "a.txt.backup.1700000000004_abc",
        "a.txt.pre-restore.1700000000005",
        ".smart-ai-bridge-backups/a.txt.1700000000006.bak",
    ];
    forms
        .iter()
        .for_each(|name| world.write(&format!("p/{name}"), name));
    if cfg!(unix) {
        world.link("p/a.txt.backup.1700000000007", "/etc/passwd");
    }
    assert_eq!(world.list("p").len(), 6);
    assert_eq!(
        world.texts("p/a.txt"),
        Vec::from_iter(forms.into_iter().rev())
    );
}

#[test]
fn descriptions_and_tags_are_shown_and_searched_and_may_come_late() {
    let world = World::new();
    world.write("p/a.txt.backup_1700000000000_x1", "one");
    let id = world.list("p").remove(0).id;
    let about = r#"{"description":"known good","tags":["stable",7],"originalPath":"/etc/passwd"}"#;
    world.write("p/a.txt.backup_1700000000000_x1.meta.json", about);
    let snapshot = world.list("p").remove(0);
    assert_eq!(
        (&snapshot.id, snapshot.label.as_deref(), &snapshot.tags[..]),
        (&id, Some("known good"), &["stable".to_owned()][..])
    );
    let filter = Filter {
        search: Some("STABLE".into()),
        ..Filter::default()
    };
    assert_eq!(
        world.engine.snapshots(&filter, 0, None).unwrap(),
        [snapshot]
    );
}

#[test]
fn one_suffix_is_one_snapshot_across_a_project_but_not_into_the_next() {
    let world = World::new();
    ["p/package.json", "p/inner/package.json"]
        .iter()
        .for_each(|path| world.write(path, "{}"));
    world.sidecar(
        "p",
        &[
            ("a.txt", "a"),
            ("src/deep/b.txt", "b"),
            ("inner/c.txt", "c"),
        ],
    );
    world.sidecar(
        ".",
        &[
            (".bashrc", "home"),
            ("loose/src/d.txt", "d"),
            ("loose/e.txt", "e"),
        ],
    );
    world
        .engine
        .add_root(&world.path(""))
        .and_then(|()| world.engine.scan())
        .unwrap();
    let mut found = Vec::from_iter(
        world
            .list("")
            .iter()
            .map(|snapshot| (snapshot.project.clone(), snapshot.files)),
    );
    found.sort();
    assert_eq!(
        found,
        [("", 1), ("loose", 2), ("p", 2), ("p/inner", 1)]
            .map(|(project, files)| (world.abs(project), files))
    );
}

#[test]
#[cfg(unix)]
fn a_restore_keeps_the_live_mode_and_warns_of_bytes_that_the_tool_spoiled() {
    let world = World::new();
    world.write("p/run.sh", "bad");
    world.chmod("p/run.sh", 0o700);
    let report =
        world.restore(&world.sidecar("p", &[("run.sh", "good"), ("latin1.txt", "caf\u{fffd}")]));
    assert_lines(
        &world.remarks(&report.warnings),
        &["p/latin1.txt: …not UTF-8"],
    );
    assert_eq!(world.mode("p/run.sh"), 0o700);
}

#[test]
fn pruning_takes_exact_matches_by_age_or_count_and_spares_last_copies() {
    for (days, keep) in [(30, 0), (0, 1)] {
        let world = World::new();
        LOOK_ALIKES
            .iter()
            .for_each(|name| world.write(&format!("p/{name}"), "mine"));
        world.write("p/a.txt", "live");
        world.write("p/a.txt.backup_1600000000000_x1", "oldest");
        world.write("p/a.txt.backup_1600000000000_x1.meta.json", "{}");
        world.sidecar("p", &[("a.txt", "older")]);
        world.sidecar("p", &[("deleted.txt", "the last copy")]);
        world.sidecar("p", &[("a.txt", "newest")]);
        let mut expected = world.tree("p");
        expected.retain(|_, (_, bytes)| {
            !["oldest", "{}", "older"]
                .iter()
                .any(|text| text.as_bytes() == bytes)
        });

        world.prune(&world.plan_prune(days, keep));
        assert_eq!(world.tree("p"), expected);
    }
}

#[test]
fn no_other_new_kind_of_store_is_ever_pruned() {
    let world = World::new();
    for text in ["one", "two", "three"] {
        world.write("p/in/a.txt", text);
        world.save("p/in/a.txt", text);
        world.claude("p", "one").prompt("Go", &["in/a.txt"]);
        world.opencode("p", "Go", &[&|| {}]);
        world.kilo_nested("p", &["in"], &text.len().to_string(), "manual label");
        world.handoff("p", "abc123", text);
    }
    assert!(world.plan_prune(1, 1).stores.is_empty());
}

#[test]
fn pruning_counts_neither_on_a_copy_that_will_expire_nor_on_a_spoiled_one() {
    let world = World::new();
    let first = world.sidecar("p", &[("a.txt", "first")]);
    world.sidecar("p", &[("a.txt", "café")]);
    world.sidecar("p", &[("a.txt", "caf\u{fffd}")]);
    world.save("p/a.txt", "only the editor has this");
    assert_eq!(
        Vec::from_iter(
            world.plan_prune(30, 0).stores[0]
                .remove
                .iter()
                .map(|going| &going.native_id)
        ),
        [&first.id]
    );
}

#[test]
fn claude_codes_copies_of_its_own_settings_make_no_project() {
    let world = World::new();
    for path in [
        ".claude/backups/.claude.json",
        ".claude.json",
        "elsewhere/backups/.claude-work.json",
    ] {
        world.write(&format!("{path}.backup.1700000000000"), "{}");
    }
    world.sidecar("p", &[("claude.json", "{}")]);
    world
        .engine
        .add_root(&world.path(""))
        .and_then(|()| world.engine.scan())
        .unwrap();
    assert_eq!(
        world.names(
            world
                .engine
                .overview()
                .unwrap()
                .projects
                .iter()
                .map(|project| &project.path)
        ),
        ["p"]
    );
}
