use super::world::*;

fn listed(world: &World, filter: Filter, only_deleted: bool) -> Vec<String> {
    world.names(
        world
            .engine
            .files(&filter, only_deleted)
            .unwrap()
            .iter()
            .map(|file| &file.path),
    )
}

#[test]
fn deleted_files_are_those_with_a_copy_that_are_gone_and_are_found_by_name() {
    let world = World::new();
    for name in [
        "kept.txt",
        "src/Café.txt",
        "now-a-folder",
        "app.db",
        "app.db-wal",
    ] {
        world.write(&format!("p/{name}"), "content");
    }
    // An encrypted database looks like this.
    world.write("p/app.db", [1; 512]);
    let backup = world.backup("p", &[("once.txt", "content")]);
    world.checkpoint("p");
    for gone in [
        "src",
        "now-a-folder",
        "app.db-wal",
        &format!(".backups/{}/.backup-meta.json", backup.id),
    ] {
        world.remove(&format!("p/{gone}"));
    }
    world.write("p/now-a-folder/inside", "");
    world.list("p");

    assert_eq!(
        listed(&world, Filter::default(), true),
        ["p/now-a-folder", "p/src/Café.txt", "p/once.txt"]
    );
    let search = Some("CAFE\u{301} src".into());
    assert_eq!(
        listed(
            &world,
            Filter {
                search,
                ..Filter::default()
            },
            true
        ),
        ["p/src/Café.txt"]
    );
    let counts = [-1, 1].map(|hours| {
        let since = Some(world.context.now() + jiff::SignedDuration::from_hours(hours));
        listed(
            &world,
            Filter {
                since,
                ..Filter::default()
            },
            true,
        )
        .len()
    });
    assert_eq!(
        counts,
        [3, 0],
        "they went just now, however old their copies are"
    );
}

#[test]
#[cfg(unix)]
fn a_path_outside_every_root_has_its_project_searched_and_a_folder_shows_what_is_beneath_it() {
    let world = World::new();
    for name in ["package.json", "lib/inner/a.txt", "lib2/b.txt", "new.txt"] {
        world.write(&format!("p/{name}"), "now");
    }
    world.backup("p/lib/inner", &[("a.txt", "old"), ("gone.txt", "old")]);
    world.backup("p", &[("lib2/b.txt", "old")]);
    world.link("shortcut", "p/lib");

    let found = world
        .engine
        .look_for(&[
            world.path("shortcut"),
            world.path("p/new.txt"),
            world.path("loose.txt"),
        ])
        .unwrap();
    let searched: Vec<_> = found
        .iter()
        .map(|lookup| (lookup.is_folder, lookup.searched.clone()))
        .collect();
    assert_eq!(
        searched,
        [
            (true, Some(world.abs("p"))),
            (false, Some(world.abs("p"))),
            (false, None)
        ]
    );
    let filter = Filter {
        paths: Some(found.into_iter().map(|lookup| lookup.path).collect()),
        ..Filter::default()
    };
    assert_eq!(world.engine.snapshots(&filter, 0, None).unwrap().len(), 1);
    assert_eq!(
        listed(&world, filter, false),
        ["p/lib/inner/gone.txt", "p/lib/inner/a.txt"]
    );
}

#[test]
fn undeleting_takes_each_files_last_copy_with_content_whatever_the_filter_and_leaves_a_file_that_is_back()
 {
    let world = World::new();
    let old = [
        ("a.txt", "old"),
        ("emptied", "work"),
        ("back", "old"),
        ("x", "was a file"),
    ];
    world.backup_with("p", &old, |manifest| manifest["tool"] = "patch".into());
    world.backup(
        "p",
        &[
            ("a.txt", "new"),
            ("emptied", ""),
            ("always-empty", ""),
            ("x/y.txt", "is a folder"),
        ],
    );
    world.list("p");
    let plan = |tool: Option<&str>| {
        world
            .engine
            .plan(&Request::Undelete(Filter {
                tool: tool.map(String::from),
                ..Filter::default()
            }))
            .unwrap()
    };
    assert!(
        plan(Some("patch")).preview().origins[0]
            .title
            .contains("Before edit")
    );

    let stale = plan(None);
    world.write("p/back", "new work");
    assert_eq!(failure(world.engine.apply(&stale)).code, Code::Changed);
    let report = world.apply(&plan(None));
    assert_lines(
        &world.remarks(&[report.warnings, report.skipped].concat()),
        &["p/emptied: …LastCopyEmpty", "p/x: NewerCopyInTheWay"],
    );
    let texts = ["a.txt", "emptied", "always-empty", "back", "x/y.txt"]
        .map(|name| world.read(&format!("p/{name}")));
    assert_eq!(texts, ["new", "work", "", "new work", "is a folder"]);
}
