//! Saving SQLite databases that are in use. `tests/safety/databases.test.js` has another process writing meanwhile.

use rusqlite::Connection;

use super::world::*;

const FILE: &str = "p/app.db";

/// With 400 rows that are only in its log, which is far larger than the database.
fn in_use(world: &World) -> Connection {
    world.write("p/package.json", "{}");
    let live = Connection::open(world.path(FILE)).unwrap();
    live.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF; CREATE TABLE t (n); PRAGMA wal_checkpoint(TRUNCATE)",
    )
    .unwrap();
    (0..400).for_each(|_| live.execute_batch("INSERT INTO t VALUES (1)").unwrap());
    live
}

fn rows_in(world: &World, snapshot: &SnapshotRef) -> i64 {
    let folder = format!("out-{}", snapshot.id);
    let report = world.restore_with(snapshot, |request| {
        request.destination = Destination::Folder(world.path(&folder))
    });
    assert!(
        report.skipped.is_empty() && report.warnings.is_empty(),
        "{report:?}"
    );
    let copy = Connection::open(world.path(&folder).join("app.db")).unwrap();
    copy.query_row("SELECT count(*) FROM t", [], |row| row.get(0))
        .unwrap()
}

fn newest(world: &World) -> SnapshotRef {
    SnapshotRef::new(&world.list("p")[0].id, world.abs("p"))
}

#[test]
fn every_way_of_saving_takes_one_file_with_every_row() {
    let saves: [fn(&World); 6] = [
        |world| drop(world.save_all("p")),
        |world| {
            drop(
                world
                    .save_with("p", |request| request.paths = vec![world.path(FILE)])
                    .unwrap(),
            )
        },
        |world| {
            drop(
                world
                    .save_with("p", |request| {
                        request.paths = vec![world.path("p/app.db-wal")]
                    })
                    .unwrap(),
            )
        },
        |world| world.hook("p", "rm app.db*"),
        |world| world.hook_before_write("p", FILE),
        |world| world.engine.catch_up(&world.abs("p")).unwrap(),
    ];
    for (save, ignored) in saves
        .into_iter()
        .flat_map(|save| ["", "*.db*", "*-wal"].map(|ignored| (save, ignored)))
    {
        let world = World::new();
        let live = in_use(&world);
        world.write("p/.gitignore", ignored);
        save(&world);
        let first = newest(&world);
        live.execute_batch("INSERT INTO t VALUES (2)").unwrap();
        save(&world);
        let second = newest(&world);
        assert_eq!(
            [&first, &second].map(|snapshot| rows_in(&world, snapshot)),
            [400, 401],
            "{ignored}"
        );
        assert!(
            world
                .files_in(&second)
                .iter()
                .all(|name| !name.starts_with("app.db-"))
        );
    }
}

#[test]
fn a_database_that_has_not_changed_is_identical_and_left_alone_open_or_closed() {
    let world = World::new();
    let live = in_use(&world);
    let snapshot = world.save_all("p");
    let assert_untouched = || {
        assert_eq!(
            world.statuses(&snapshot),
            ["app.db Identical", "package.json Identical"]
        );
        let report = world.purge(&snapshot);
        assert!(
            report.restore.is_none() && report.skipped.is_empty() && report.left.is_empty(),
            "{report:?}"
        );
    };
    assert_untouched();
    drop(live);
    assert_untouched();
    world.save_all("p");
    assert_eq!(
        world.tree("p").len(),
        2,
        "saving a closed database makes no companions"
    );
    assert_eq!(world.engine.versions(&world.abs(FILE)).unwrap().len(), 1);
}

#[test]
fn a_change_that_is_only_in_the_log_shows() {
    let world = World::new();
    let live = in_use(&world);
    let snapshot = world.save_all("p");
    live.execute_batch("DELETE FROM t").unwrap();
    assert_eq!(
        world.statuses(&snapshot),
        ["app.db Binary", "package.json Identical"]
    );
}

#[test]
fn one_that_sqlite_cannot_read_or_that_is_locked_is_saved_byte_for_byte_with_its_companions() {
    let world = World::new();
    world.write("p/.gitignore", "*.db*");
    let parts = [
        ("p/app.db", noise(1, 4096)),
        ("p/app.db-wal", noise(2, 2 << 20)),
    ];
    parts
        .iter()
        .for_each(|(path, bytes)| world.write(path, bytes));
    let snapshot = world.save_all("p");
    parts.iter().for_each(|(path, _)| world.remove(path));
    world.restore_with(&snapshot, |request| request.paths = vec![world.abs(FILE)]);
    assert!(
        parts
            .iter()
            .all(|(path, bytes)| std::fs::read(world.path(path)).unwrap() == *bytes)
    );

    let world = World::new();
    let live = in_use(&world);
    live.execute_batch("PRAGMA locking_mode = EXCLUSIVE; INSERT INTO t VALUES (2)")
        .unwrap();
    let snapshot = world.save_all("p");
    assert!(world.files_in(&snapshot).contains(&"app.db-wal".into()));
    assert_eq!(rows_in(&world, &snapshot), 401);
}

#[test]
fn a_torn_copy_is_named_and_never_replaces_a_database() {
    let world = World::new();
    world.write("p/package.json", "{}");
    let fill = |rows: i64| {
        let sql = format!(
            "CREATE TABLE IF NOT EXISTS t (n); CREATE INDEX IF NOT EXISTS i ON t (n);
             WITH RECURSIVE c (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c WHERE n < {rows}) INSERT INTO t SELECT n FROM c"
        );
        Connection::open(world.path(FILE))
            .unwrap()
            .execute_batch(&sql)
            .unwrap();
        std::fs::read(world.path(FILE)).unwrap()
    };
    let old = fill(5);
    let new = fill(5);
    let large = fill(5000);
    // The table from after a write with the index from before it, and a file that ends early.
    for torn in [
        [&new[..8192], &old[8192..]].concat(),
        large[..16384].to_vec(),
    ] {
        world.write(FILE, &torn);
        let snapshot = world.checkpoint("p");
        world.list("p");
        world.engine.set_pinned(&snapshot, true).unwrap();
        world.write(FILE, &large);
        assert_lines(
            &world.remarks(&world.restore(&snapshot).skipped),
            &["p/app.db: …CorruptDatabase"],
        );
        assert!(std::fs::read(world.path(FILE)).unwrap() == large);
        world.remove(FILE);
        assert_lines(
            &world.remarks(&world.restore(&snapshot).warnings),
            &["p/app.db: …CorruptDatabase"],
        );
        assert!(
            std::fs::read(world.path(FILE)).unwrap() == torn,
            "where there is nothing, it is better than none"
        );
    }
}

#[test]
fn forgetting_a_database_forgets_its_companions_and_no_mere_namesake() {
    let world = World::new();
    [
        ("p/app.db", 1),
        ("p/app.db-wal", 2),
        ("p/dream", 3),
        ("p/dream-journal", 4),
    ]
    .iter()
    .for_each(|(path, seed)| world.write(path, noise(*seed, 512)));
    world.save_all("p");
    let erased = |path| world.names(&world.engine.plan_forget(&world.abs(path)).unwrap().files);
    assert_eq!(
        [erased(FILE), erased("p/app.db-wal")],
        [["p/app.db", "p/app.db-wal"]; 2]
    );
    assert_eq!(erased("p/dream"), ["p/dream"]);
}
