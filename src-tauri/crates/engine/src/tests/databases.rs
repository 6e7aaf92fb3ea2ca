use super::world::*;

const DATABASE: &str = "SQLite format 3\0";

#[test]
fn a_database_in_use_is_skipped_and_reported_and_keeps_its_rows() {
    let world = World::new();
    world.write("p/a.txt", "good");
    let open = || rusqlite::Connection::open(world.path("p/app.db")).unwrap();
    open()
        .execute_batch("PRAGMA journal_mode = WAL; CREATE TABLE t (n)")
        .unwrap();
    let snapshot = world.checkpoint("p");
    world.write("p/a.txt", "bad");
    open().execute_batch("INSERT INTO t VALUES (1)").unwrap();
    let live = open();
    live.execute_batch("INSERT INTO t VALUES (2)").unwrap();

    let report = world.purge(&snapshot);
    assert_lines(
        &world.remarks(&report.skipped),
        &["p/app.db: …DatabaseInUse"],
    );
    assert_eq!(world.names(&report.written), ["p/a.txt"]);
    drop(live);
    assert_eq!(
        open().query_row("SELECT count(*) FROM t", [], |row| row.get(0)),
        Ok(2)
    );
    assert_eq!(
        world.names(&world.restore(&snapshot).written),
        ["p/app.db"],
        "once closed, it restores"
    );
}

#[test]
fn a_deleted_database_comes_back_without_the_journal_that_it_left_behind() {
    let world = World::new();
    let snapshot = world.backup("p", &[("app.db", DATABASE), ("dream", "text")]);
    ["p/app.db-journal", "p/dream-journal"]
        .iter()
        .for_each(|path| world.write(path, "left"));
    let report = world.restore(&snapshot);
    assert_eq!(world.names(&report.written), ["p/app.db", "p/dream"]);
    assert_eq!(world.names(&report.deleted), ["p/app.db-journal"]);
    world.undo();
    assert_eq!(world.read("p/app.db-journal"), "left");
}

#[test]
fn a_stored_database_comes_back_with_its_log_and_goes_with_it() {
    let world = World::new();
    let snapshot = world.backup("p", &[("app.db", DATABASE), ("app.db-wal", "recent rows")]);
    let report = world.restore_with(&snapshot, |request| {
        request.paths = vec![world.abs("p/app.db")]
    });
    assert_eq!(world.names(&report.written), ["p/app.db", "p/app.db-wal"]);

    world.write("p/app.db-shm", "a program has opened it");
    assert_eq!(failure(world.plan_undo()).code, Code::Refused);
    world.remove("p/app.db-shm");
    assert_eq!(world.undo().deleted, report.written);
}

#[test]
fn a_database_whose_log_is_lost_is_not_restored_without_it() {
    let world = World::new();
    let snapshot = world.backup("p", &[("app.db", DATABASE), ("app.db-wal", "recent rows")]);
    world.remove(&format!("p/.backups/{}/app.db-wal", snapshot.id));
    assert_lines(
        &world.remarks(&world.restore(&snapshot).skipped),
        &[
            "p/app.db: DatabasePartSkipped…app.db-wal",
            "p/app.db-wal: …missing",
        ],
    );
    assert!(!world.exists("p/app.db"));
}

#[test]
fn restoring_only_a_log_saves_the_database_that_it_will_change() {
    let world = World::new();
    let snapshot = world.backup("p", &[("app.db", DATABASE), ("app.db-wal", "recent rows")]);
    world.write("p/app.db", DATABASE);
    assert_eq!(
        world.names(&world.restore(&snapshot).written),
        ["p/app.db-wal"]
    );

    world.write("p/app.db", format!("{DATABASE} with the log folded in"));
    world.remove("p/app.db-wal");
    world.undo();
    assert_eq!(world.read("p/app.db"), DATABASE);
}

#[test]
fn what_an_undo_had_to_skip_is_what_the_next_undo_takes_up() {
    let world = World::new();
    world.restore(&world.backup("p", &[("earlier.txt", "good")]));
    ["p/a.txt", "p/app.db"]
        .iter()
        .for_each(|path| world.write(path, "live"));
    world.restore(&world.backup("p", &[("a.txt", "good"), ("app.db", DATABASE)]));
    world.write("p/app.db-wal", "in use");
    assert_eq!(world.names(&world.undo().written), ["p/a.txt"]);

    world.remove("p/app.db-wal");
    world.write("p/a.txt", "new work, which is not undone a second time");
    assert_eq!(world.names(&world.undo().written), ["p/app.db"]);
    assert_eq!(world.names(&world.undo().deleted), ["p/earlier.txt"]);
}

#[test]
fn damage_that_is_only_in_the_log_is_never_called_identical() {
    let world = World::new();
    let snapshot = world.backup("p", &[("app.db", DATABASE)]);
    world.write("p/app.db", DATABASE);
    world.write("p/app.db-wal", "DELETE FROM everything");
    assert_eq!(world.statuses(&snapshot), ["app.db Unknown"]);
    assert!(!world.engine.versions(&world.abs("p/app.db")).unwrap()[0].same_as_disk);
    assert_lines(
        &world.remarks(&world.restore(&snapshot).skipped),
        &["p/app.db: DatabaseInUse…app.db-wal"],
    );
}

#[test]
fn a_restore_of_many_files_sees_an_edit_a_deletion_and_a_log() {
    let world = World::new();
    (0..250).for_each(|number| world.write(&format!("p/src/{}/{number}.txt", number % 5), "good"));
    world.write("p/app.db", format!("{DATABASE:4096}"));
    let snapshot = world.save_all("p");
    world.write("p/src/2/7.txt", "evil");
    world.remove("p/src/3/8.txt");
    world.write("p/app.db-wal", "DELETE FROM everything");
    let report = world.restore(&snapshot);
    assert_eq!(
        world.names(&report.written),
        ["p/src/2/7.txt", "p/src/3/8.txt"]
    );
    assert_lines(
        &world.remarks(&report.skipped),
        &["p/app.db: DatabaseInUse…app.db-wal"],
    );
}
