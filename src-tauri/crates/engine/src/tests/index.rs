use super::world::*;

fn all(world: &World, filter: Filter) -> Vec<Snapshot> {
    world.engine.refresh(&world.abs(""), true).unwrap();
    world.engine.snapshots(&filter, 0, None).unwrap()
}

fn index_file(world: &World) -> std::path::PathBuf {
    world.context.cache_dir.to_path().join("index-6.db")
}

#[test]
fn an_index_that_is_corrupt_or_gone_is_rebuilt_with_the_same_ids() {
    let spoilings: [fn(&World); 5] = [
        |world| world.remove(".cache"),
        |world| std::fs::write(index_file(world), "junk ".repeat(999)).unwrap(),
        |world| {
            std::fs::File::options()
                .write(true)
                .open(index_file(world))
                .unwrap()
                .set_len(9000)
                .unwrap()
        },
        |world| {
            let mut bytes = std::fs::read(index_file(world)).unwrap();
            bytes[8192..].fill(0xa5);
            std::fs::write(index_file(world), bytes).unwrap();
        },
        |world| {
            rusqlite::Connection::open(index_file(world))
                .unwrap()
                .execute_batch("DROP TABLE snapshots")
                .unwrap()
        },
    ];
    for spoil in spoilings {
        let mut world = World::new();
        world.restore(&world.backup("work/p", &[("a.txt", "good")]));
        world.checkpoint("work/p");
        world.engine.add_root(&world.path("work")).unwrap();
        world.engine.scan().unwrap();
        let before = all(&world, Filter::default());
        world.restart();
        spoil(&world);
        assert_eq!(
            (before.len(), &before),
            (3, &all(&world, Filter::default()))
        );
    }
}

#[test]
fn many_threads_can_make_or_rebuild_the_index_at_once() {
    for round in 0..30 {
        let world = World::new();
        world.backup("p", &[("a.txt", "good")]);
        if round % 2 == 1 {
            world.write(".cache/backtrail/index-6.db", "junk ".repeat(999));
        }
        let engine = &world.engine;
        let project = &world.abs("p");
        std::thread::scope(|scope| {
            for _ in 0..6 {
                scope.spawn(|| {
                    engine.refresh(project, false).unwrap();
                    assert_eq!(
                        engine.snapshots(&Filter::default(), 0, None).unwrap().len(),
                        1
                    );
                });
            }
        });
    }
}

#[test]
fn the_index_grows_with_edits_and_not_with_checkpoints() {
    let world = World::new();
    (0..100).for_each(|number| world.write(&format!("p/{number}.txt"), "same"));
    for number in 0..20 {
        world.write("p/0.txt", number.to_string());
        world.checkpoint("p");
        if number % 7 == 0 {
            world.list("p");
        }
    }
    assert!(world.list("p").iter().all(|snapshot| snapshot.files == 100));
    let rows = rusqlite::Connection::open(index_file(&world))
        .unwrap()
        .query_row("SELECT count(*) FROM entries", [], |row| row.get(0));
    assert_eq!(rows, Ok(100 + 19));
}

#[test]
fn every_term_must_match_without_regard_to_case_or_unicode_form() {
    let world = World::new();
    world.backup("shop", &[("docs/Men\u{fa}.md", "1"), ("cart.js", "1")]);
    world.backup_with("shop", &[("cart.js", "2")], |manifest| {
        manifest["tool"] = "write".into()
    });
    world.write("books/cart.py", "3");
    world.checkpoint("books");
    ["shop", "books"]
        .iter()
        .for_each(|project| drop(world.list(project)));

    let count = |search: &str| {
        all(
            &world,
            Filter {
                search: Some(search.into()),
                ..Filter::default()
            },
        )
        .len()
    };
    let searches = [
        "cart.",
        "MENU\u{301}",
        "cart.js men\u{fa}.",
        "/books cart",
        "cart. write",
        "cart nothing",
        "%",
    ];
    assert_eq!(searches.map(count), [3, 1, 1, 1, 1, 0, 0]);
    for search in searches.into_iter().chain([".js", "js cart."]) {
        let filter = Filter {
            search: Some(search.into()),
            ..Filter::default()
        };
        let page = world.engine.snapshots(&filter, 0, Some(50)).unwrap();
        assert_eq!(page.len(), count(search), "a short page of {search}");
    }
    assert_eq!(
        all(
            &world,
            Filter {
                store: Some("preimage".into()),
                ..Filter::default()
            }
        )
        .len(),
        1
    );
    assert_eq!(
        all(
            &world,
            Filter {
                tool: Some("edit".into()),
                ..Filter::default()
            }
        )
        .len(),
        1
    );
}

#[test]
fn days_and_bars_follow_local_time_and_account_for_every_snapshot() {
    let mut world = World::new();
    world.context.time_zone = std::sync::Arc::new(std::sync::LazyLock::new(|| {
        jiff::tz::TimeZone::posix("CST6CDT,M3.2.0,M11.1.0").unwrap()
    }));
    world.context.clock = std::sync::Arc::new(|| "2024-11-20T12:00:00Z".parse().unwrap());
    world.restart();
    // The third of November has 25 hours there. The last time is from a clock that ran ahead.
    for time in [
        "2024-11-03T04:59:00Z",
        "2024-11-03T05:00:00Z",
        "2024-11-04T05:30:00Z",
        "2030-01-01T12:00:00Z",
    ] {
        world.backup_with("p", &[("a.txt", time)], |manifest| {
            manifest["timeMs"] = time
                .parse::<jiff::Timestamp>()
                .unwrap()
                .as_millisecond()
                .into()
        });
    }
    world.list("p");

    let days: Vec<_> = world
        .engine
        .days(&Filter::default())
        .unwrap()
        .iter()
        .map(|day| format!("{} {}", day.start, day.snapshots))
        .collect();
    assert_eq!(
        days,
        [
            "2030-01-01T06:00:00Z 1",
            "2024-11-03T05:00:00Z 2",
            "2024-11-02T05:00:00Z 1"
        ]
    );
    let bars = world.engine.activity(&Filter::default()).unwrap().bars;
    assert_eq!(
        bars.iter()
            .filter_map(|bar| bar.counts.get("dot-backups").copied())
            .collect::<Vec<_>>(),
        [1, 2, 1]
    );
    assert!(bars.len() == 30 && bars.windows(2).all(|pair| pair[0].end == pair[1].start));
}

#[test]
fn a_snapshot_goes_by_its_id_a_prefix_or_its_tools_id_but_restore_refuses_latest() {
    let world = World::new();
    let old = world.backup("p", &[("a.txt", "old")]);
    let _ = world.backup("p", &[("a.txt", "new")]);
    let id = world.list("p").remove(1).id;
    let named = |name: &str| SnapshotRef::new(name, world.abs("p"));
    for (name, text) in [
        (id.as_str(), "old"),
        (&id[..8], "old"),
        (&old.id, "old"),
        ("latest", "new"),
    ] {
        assert_eq!(world.cat(&named(name), "p/a.txt").unwrap(), text);
    }
    assert_eq!(
        failure(world.cat(&named(""), "p/a.txt")).code,
        Code::NotFound
    );
    assert_eq!(
        failure(world.cat(&SnapshotRef::new(&old.id, world.abs("other")), "p/a.txt")).code,
        Code::NotFound
    );
    assert_eq!(
        failure(world.plan_with(&named("latest"), |_| {})).code,
        Code::Refused
    );
}

#[test]
fn many_snapshots_gain_their_lookups_after_the_search_and_are_listed_as_before() {
    let world = World::new();
    let has_lookups = || {
        let index = rusqlite::Connection::open(index_file(&world)).unwrap();
        index
            .prepare("SELECT 1 FROM sqlite_schema WHERE name = 'snapshots_by_time'")
            .unwrap()
            .exists([])
            .unwrap()
    };
    let back_up = |count: usize| {
        (0..count).for_each(|number| _ = world.backup(&format!("p{}", number % 12), &[("a", "x")]))
    };
    world.engine.add_root(&world.path("")).unwrap();
    back_up(24);
    world.engine.scan().unwrap();
    let few = all(&world, Filter::default());
    assert_eq!((few.len(), has_lookups()), (24, false));
    back_up(480);
    world.engine.scan().unwrap();
    assert!(has_lookups());
    assert_eq!(all(&world, Filter::default())[480..], few);
    assert_eq!(
        Vec::from_iter(
            world
                .engine
                .overview()
                .unwrap()
                .projects
                .iter()
                .map(|project| project.snapshots)
        ),
        [42; 12]
    );
}

#[test]
fn a_newer_releases_kind_of_store_is_skipped_and_left_alone() {
    let mut world = World::new();
    world.backup("old", &[("a.txt", "known")]);
    world.backup("new", &[("b.txt", "unknown")]);
    world.engine.add_root(&world.path("")).unwrap();
    world.engine.scan().unwrap();
    let index = rusqlite::Connection::open(index_file(&world)).unwrap();
    let store = world.abs("new/.backups");
    let id: i64 = index
        .query_row(
            "UPDATE stores SET kind = 'future' WHERE path = ?1 RETURNING id",
            [&store],
            |row| row.get(0),
        )
        .unwrap();
    index
        .execute("UPDATE snapshots SET kind = 'future', tool = 'beam', coverage = 'Hologram' WHERE store = ?1", [id])
        .unwrap();
    index
        .execute(
            "INSERT INTO problems VALUES (?1, NULL, NULL, 'strange', ?2, 'Odd.')",
            (id, &store),
        )
        .unwrap();
    let snapshot_id: String = index
        .query_row("SELECT id FROM snapshots WHERE store = ?1", [id], |row| {
            row.get(0)
        })
        .unwrap();
    let rows_left = || {
        let sql = "SELECT (SELECT count(*) FROM stores WHERE id = ?1 AND kind = 'future'),
                          (SELECT count(*) FROM snapshots WHERE store = ?1), (SELECT count(*) FROM problems WHERE store = ?1)";
        index
            .query_row(sql, [id], |row| <(i64, i64, i64)>::try_from(row))
            .unwrap()
    };
    world.restart();

    world.engine.scan().unwrap();
    assert_eq!(
        world.names(
            all(&world, Filter::default())
                .iter()
                .map(|snapshot| &snapshot.project)
        ),
        ["old"]
    );
    assert_eq!(
        world
            .engine
            .days(&Filter::default())
            .unwrap()
            .iter()
            .map(|day| day.snapshots)
            .sum::<usize>(),
        1
    );
    let overview = world.engine.overview().unwrap();
    assert_eq!(
        world.names(overview.projects.iter().map(|project| &project.path)),
        ["old"]
    );
    assert_eq!(
        (overview.stores.len(), overview.tools, overview.problems),
        (1, vec!["edit".to_owned()], vec![])
    );
    assert!(world.texts("new/b.txt").is_empty());
    assert_eq!(
        failure(world.cat(
            &SnapshotRef::new(snapshot_id, world.abs("new")),
            "new/b.txt"
        ))
        .code,
        Code::NotFound
    );
    assert_eq!(rows_left(), (1, 1, 1));

    world.remove("new");
    world.engine.scan().unwrap();
    assert_eq!(rows_left(), (1, 1, 1));
}
