use super::world::*;

fn two_files(world: &World) -> SnapshotRef {
    world.write("p/a.txt", "good a");
    world.write("p/b.txt", "good b");
    let snapshot = world.checkpoint("p");
    world.write("p/a.txt", "live a");
    world.write("p/b.txt", "live b");
    snapshot
}

fn alter(world: &World, sql: &str) {
    world.journal("p").execute_batch(sql).unwrap();
}

#[test]
fn a_blob_that_is_missing_or_fails_its_hash_is_unavailable_and_the_live_file_stays() {
    let a = sha256(b"good a");
    for (damage, reason) in [
        ("DELETE FROM blobs", "missing"),
        (
            "UPDATE blobs SET bytes = CAST('evil a' AS BLOB)",
            "fails its hash",
        ),
    ] {
        for is_hashed_first in [false, true] {
            let world = World::new();
            let snapshot = two_files(&world);
            if is_hashed_first {
                world.statuses(&snapshot);
            }
            alter(&world, &format!("{damage} WHERE sha = '{a}'"));

            assert_eq!(
                world.statuses(&snapshot),
                ["a.txt Unavailable", "b.txt Modified"]
            );
            assert_eq!(
                failure(world.cat(&snapshot, "p/a.txt")).code,
                Code::Unavailable
            );
            assert_lines(
                &world.remarks(&world.purge(&snapshot).skipped),
                &[&format!("p/a.txt…{reason}")],
            );
            assert_eq!(
                [world.read("p/a.txt"), world.read("p/b.txt")],
                ["live a", "good b"]
            );
        }
    }
}

#[test]
fn the_oversize_marker_is_never_restored_but_a_real_file_with_its_text_is() {
    let world = World::new();
    ["p/big.log", "p/real.txt"]
        .iter()
        .for_each(|path| world.write(path, "preimage:skipped:too-large"));
    let snapshot = world.checkpoint("p");
    alter(
        &world,
        "UPDATE files SET size = 20000000 WHERE path = 'big.log'",
    );
    ["p/big.log", "p/real.txt"]
        .iter()
        .for_each(|path| world.write(path, "live"));

    assert_lines(
        &world.remarks(&world.purge(&snapshot).skipped),
        &["p/big.log…too large"],
    );
    assert_eq!(
        [world.read("p/big.log"), world.read("p/real.txt")],
        ["live", "preimage:skipped:too-large"]
    );
}

#[test]
fn an_unfinished_checkpoint_is_reported_and_is_listed_once_it_is_finished() {
    let world = World::new();
    let first = two_files(&world);
    let second = world.checkpoint("p");
    alter(
        &world,
        "UPDATE checkpoints SET status = 'writing' WHERE id = 1",
    );
    assert_eq!(world.list("p").len(), 1);
    assert_lines(
        &world.problems(),
        &["journal.db: Checkpoint 0001 is unfinished"],
    );

    alter(
        &world,
        "UPDATE checkpoints SET status = 'restored' WHERE id = 1",
    );
    assert_eq!((world.list("p").len(), world.problems().len()), (2, 0));
    assert_eq!(
        [&first, &second].map(|snapshot| world.cat(snapshot, "p/a.txt").unwrap()),
        ["good a", "live a"]
    );
}

#[test]
fn a_checkpoint_that_is_short_of_rows_never_leads_to_a_purge() {
    let world = World::new();
    let snapshot = two_files(&world);
    world.list("p");
    alter(&world, "DELETE FROM files WHERE path = 'b.txt'");
    assert!(world.purge(&snapshot).deleted.is_empty());
    assert_eq!(
        [world.read("p/a.txt"), world.read("p/b.txt")],
        ["good a", "live b"]
    );
    assert_lines(&world.problems(), &["Checkpoint 0001 is incomplete"]);
}

#[test]
fn a_checkpoint_with_no_rows_purges_nothing_and_says_so() {
    let world = World::new();
    let snapshot = two_files(&world);
    alter(
        &world,
        "DELETE FROM files; UPDATE checkpoints SET file_count = 0",
    );
    let report = world.purge(&snapshot);
    assert!(report.deleted.is_empty());
    assert_lines(&world.remarks(&report.warnings), &["NothingPurged"]);
}

#[test]
#[cfg(unix)]
fn a_checkpoint_from_windows_leaves_a_script_executable() {
    let world = World::new();
    let snapshot = two_files(&world);
    alter(
        &world,
        r"UPDATE checkpoints SET root = 'C:\p'; UPDATE files SET mode = 33206",
    );
    world.chmod("p/a.txt", 0o755);
    world.restore(&snapshot);
    assert_eq!(
        (world.read("p/a.txt").as_str(), world.mode("p/a.txt")),
        ("good a", 0o755)
    );
}

#[test]
fn an_older_schema_is_read_and_left_as_it_is() {
    let world = World::new();
    let snapshot = two_files(&world);
    alter(
        &world,
        "CREATE TABLE db_tables (id INTEGER PRIMARY KEY, checkpoint_id, db_path, table_name); ALTER TABLE checkpoints DROP source",
    );
    let before = std::fs::read(world.path("p/.preimage/journal.db")).unwrap();
    assert_eq!(world.restore(&snapshot).written.len(), 2);
    assert_eq!(
        std::fs::read(world.path("p/.preimage/journal.db")).unwrap(),
        before
    );
}

#[test]
fn a_journal_that_is_being_written_shows_only_what_is_committed() {
    let world = World::new();
    let writer = world.journal("p");
    writer.execute_batch("SELECT * FROM checkpoints").unwrap();
    let snapshot = two_files(&world);
    assert!(
        world
            .path("p/.preimage/journal.db-wal")
            .metadata()
            .unwrap()
            .len()
            > 0,
        "the checkpoint is in the log alone"
    );
    writer
        .execute_batch("BEGIN IMMEDIATE; INSERT INTO checkpoints (created_at, root) VALUES (1800000000000, '/p')")
        .unwrap();

    assert_eq!(
        (
            world.list("p").len(),
            world.cat(&snapshot, "p/a.txt").unwrap().as_str()
        ),
        (1, "good a")
    );
    writer.execute_batch("COMMIT").unwrap();
    assert_eq!(world.list("p").len(), 2);
}

#[test]
fn a_locked_journal_is_named_keeps_its_place_and_comes_back() {
    let world = World::new();
    two_files(&world);
    world.list("p");
    let holder = world.journal("p");
    holder
        .execute_batch("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")
        .unwrap();
    assert_eq!(world.list("p").len(), 1);
    assert_lines(&world.problems(), &["p/.preimage/journal.db…locked"]);
    drop(holder);
    assert_eq!((world.list("p").len(), world.problems().len()), (1, 0));
}

#[test]
fn a_corrupt_journal_is_named_and_left_alone_and_other_stores_load() {
    let world = World::new();
    world.backup("p", &[("a.txt", "good")]);
    world.write("p/.preimage/journal.db", "not a database ".repeat(100));
    assert_eq!(world.list("p").len(), 1);
    assert_lines(&world.problems(), &["p/.preimage/journal.db…corrupt"]);
    assert_eq!(
        world.read("p/.preimage/journal.db"),
        "not a database ".repeat(100)
    );
}

#[test]
fn a_view_in_place_of_a_table_is_never_run() {
    let world = World::new();
    let endless =
        "WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n) SELECT id FROM n";
    alter(
        &world,
        &format!("DROP TABLE checkpoints; CREATE VIEW checkpoints AS {endless}"),
    );
    assert!(world.list("p").is_empty());
    assert_lines(&world.problems(), &["journal.db…cannot be read"]);
}

#[test]
#[cfg(unix)]
fn a_pipe_beside_the_journal_is_reported_and_not_waited_on() {
    let world = World::new();
    two_files(&world);
    let pipe = world.path("p/.preimage/journal.db-journal");
    assert!(
        std::process::Command::new("mkfifo")
            .arg(pipe)
            .status()
            .unwrap()
            .success()
    );
    assert!(world.list("p").is_empty());
    assert_lines(&world.problems(), &["journal.db…not a regular file"]);
}

#[test]
fn copies_of_another_store_stay_out_of_the_way_unless_asked_for() {
    let world = World::new();
    let copy = format!(
        "p/.backups/{}/a.txt",
        world.backup("p", &[("a.txt", "older")]).id
    );
    let snapshot = two_files(&world);
    world.remove("p/.backups");
    assert_eq!(
        world.statuses(&snapshot),
        ["a.txt Modified", "b.txt Modified"]
    );
    let report = world.restore(&snapshot);
    assert_eq!(
        (
            report.written.len(),
            report.skipped.len(),
            world.exists("p/.backups")
        ),
        (2, 0, false)
    );
    assert_lines(&world.remarks(&report.left), &["p/.backups/…IsStore"]);
    assert_eq!(world.cat(&snapshot, &copy).unwrap(), "older");
}

#[test]
fn a_plain_number_is_a_checkpoint_of_this_project_and_never_the_start_of_anothers_id() {
    let world = World::new();
    two_files(&world);
    assert_eq!(
        world
            .cat(&SnapshotRef::new("1", world.abs("p")), "p/a.txt")
            .unwrap(),
        "good a"
    );
    (0..200).for_each(|_| drop(world.backup("other", &[("a.txt", "good")])));
    let listed = world.list("other");
    let id = &listed
        .iter()
        .find(|other| other.id[..4].parse::<u32>().is_ok_and(|number| number > 20))
        .unwrap()
        .id;
    for short in [&id[..3], &id[..4]] {
        assert_eq!(
            failure(world.plan_with(&SnapshotRef::new(short, world.abs("p")), |_| {})).code,
            Code::NotFound
        );
    }
}

#[test]
fn a_reused_number_gets_a_new_id() {
    let world = World::new();
    let snapshot = two_files(&world);
    let first = world.list("p").remove(0);
    world.remove("p/.preimage");
    world.checkpoint("p");
    let second = world.list("p").remove(0);
    assert!(first.native_id == second.native_id && first.id != second.id);
    assert_eq!(world.cat(&snapshot, "p/a.txt").unwrap(), "live a");
}

proptest::proptest! {
    #![proptest_config(super::random_damage::seeded(24))]

    /// The index keeps only changes, so removing any checkpoint must leave the others whole.
    #[test]
    fn every_checkpoint_stays_whole_as_others_come_and_go(moves in proptest::collection::vec((0..5, 0..3_usize), 1..24)) {
        let world = World::new();
        world.write("p/fixed.txt", "fixed");
        let mut kept: Vec<(SnapshotRef, Tree)> = Vec::new();
        for (step, (action, which)) in moves.into_iter().enumerate() {
            let file = format!("p/{which}.txt");
            match action {
                0 if !kept.is_empty() => {
                    let (gone, _) = kept.remove(kept.len() - 1 - which % kept.len());
                    alter(&world, &format!("PRAGMA foreign_keys = ON; DELETE FROM checkpoints WHERE id = {}", gone.id));
                }
                1 => drop(world.list("p")),
                _ => {
                    if action == 2 && world.exists(&file) { world.remove(&file) } else { world.write(&file, step.to_string()) }
                    kept.push((world.checkpoint("p"), world.tree("p")));
                }
            }
        }
        assert_eq!(world.list("p").len(), kept.len());
        for (snapshot, tree) in kept {
            world.restore_with(&snapshot, |request| request.destination = Destination::Folder(world.path(&snapshot.id)));
            assert_eq!(world.tree(&snapshot.id), tree);
        }
    }
}
