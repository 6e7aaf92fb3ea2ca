//! Pruning other tools' stores.

use super::world::*;

/// Each spared snapshot's reason, newest first.
pub fn reasons(plan: &PrunePlan) -> Vec<String> {
    plan.stores
        .iter()
        .flat_map(|store| &store.spared)
        .filter_map(|verdict| Some(format!("{:?}", verdict.reason.as_ref()?)))
        .collect()
}

fn backups(world: &World, texts: &[&str]) -> Vec<SnapshotRef> {
    texts
        .iter()
        .map(|text| world.backup("p", &[("a.txt", text)]))
        .collect()
}

#[test]
fn what_goes_is_what_the_plan_showed_and_planning_removes_nothing() {
    let world = World::new();
    world.write("p/a.txt", "now");
    world.go_back(40);
    backups(&world, &["one", "two"]);
    world.go_back(10);
    backups(&world, &["three", "four"]);
    let size = || {
        world
            .tree("p")
            .values()
            .map(|(_, bytes)| bytes.len() as u64)
            .sum::<u64>()
    };
    let before = (world.tree("p"), size());

    let counts = [0, 90, 30, 7].map(|days| world.plan_prune(days, 0).snapshots);
    assert_eq!((counts, &world.tree("p")), ([0, 0, 2, 3], &before.0));
    let plan = world.plan_prune(30, 0);
    world.prune(&plan);
    assert_eq!(
        (world.texts("p/a.txt"), before.1 - size()),
        (vec!["four".into(), "three".into()], plan.bytes)
    );
    assert_eq!(
        std::fs::read_dir(world.path("p")).unwrap().count(),
        2,
        "the project gains nothing"
    );
}

#[test]
fn pins_and_each_files_newest_version_that_differs_from_the_disk_are_spared() {
    let world = World::new();
    let pinned = world.backup("p", &[("a.txt", "Pinned")]);
    backups(&world, &["old", "differs", "differs", "on disk"]);
    for name in ["gone.txt", "gone.txt", "emptied.txt"] {
        world.backup("p", &[(name, "content")]);
    }
    world.write("p/a.txt", "on disk");
    world.write("p/emptied.txt", "");
    world.list("p");
    world.engine.set_pinned(&pinned, true).unwrap();

    let plan = world.plan_prune(1, 0);
    let expected = [
        "NewestThatDiffers…emptied.txt",
        "LastCopy…gone.txt",
        "NewestThatDiffers…a.txt",
        "Pinned",
    ];
    assert_lines(&reasons(&plan), &expected);
    world.prune(&plan);
    assert_eq!(
        (world.texts("p/a.txt"), world.list("p").len()),
        (vec!["differs".into(), "Pinned".into()], 4)
    );
}

#[test]
fn a_newest_copy_that_cannot_be_read_does_not_count_as_the_one_that_is_kept() {
    let world = World::new();
    for text in ["one", "two", "three"] {
        world.write("p/a.txt", text);
        world.checkpoint("p");
    }
    world.remove("p/a.txt");
    // The hashes are known by now, so only reading it again can show the damage.
    let plan = world.plan_prune(1, 0);
    world
        .journal("p")
        .execute(
            "UPDATE blobs SET bytes = x'7878787878' WHERE sha = ?1",
            [sha256(b"three")],
        )
        .unwrap();
    let report = world.engine.prune(&plan).unwrap();
    assert_eq!(
        (
            plan.snapshots,
            report.removed.len(),
            report.skipped[0].native_id.as_str()
        ),
        (2, 1, "0002")
    );
}

#[test]
fn what_has_come_to_be_needed_since_the_plan_stays_and_what_was_not_shown_stays_too() {
    let world = World::new();
    backups(&world, &["one", "two", "three"]);
    world.write("p/a.txt", "three");
    let plan = world.plan_prune(1, 0);
    world.remove("p/a.txt");

    let report = world.engine.prune(&plan).unwrap();
    assert_lines(
        &Vec::from_iter(
            report
                .skipped
                .into_iter()
                .filter_map(|verdict| Some(format!("{:?}", verdict.reason?))),
        ),
        &["LastCopy"],
    );
    assert_eq!(world.texts("p/a.txt"), ["three", "two"]);
}

#[test]
#[cfg(unix)]
fn only_what_is_certainly_a_snapshot_is_removed() {
    let world = World::new();
    let [plain, renamed, added_to, linked, broken] =
        [0; 5].map(|_| world.backup("p", &[("a.txt", "same")]).id);
    let folder = |name: &str| format!("p/.backups/{name}");
    std::fs::rename(
        world.path(&folder(&renamed)),
        world.path(&folder(&format!("{renamed}-keep"))),
    )
    .unwrap();
    world.write(&folder(&format!("{added_to}/same.txt")), "same");
    world.link(&folder(&format!("{linked}/photos")), world.path("photos"));
    world.write(&folder(&format!("{broken}/.backup-meta.json")), "{");
    for stranger in [
        "2020-01-01_10-00-00_my-photos/a.txt",
        "my-notes/a.txt",
        "2020-01-01_10-00-00_a-file",
    ] {
        world.write(&folder(stranger), "same");
    }
    world.write("photos/a.txt", "same");
    world.link(&folder("2020-01-01_10-00-01_a-link"), world.path("photos"));
    world.write("p/a.txt", "same");
    world.write("p/same.txt", "same");
    let mut expected = world.tree("p/.backups");
    expected.retain(|path, _| !path.starts_with(&plain));

    world.prune(&world.plan_prune(1, 0));
    assert_eq!(
        (world.tree("p/.backups"), world.exists("photos/a.txt")),
        (expected, true)
    );
}

#[test]
fn a_file_put_into_a_snapshots_folder_after_the_plan_keeps_it() {
    let world = World::new();
    world.write("p/a.txt", "same");
    let snapshot = world.backup("p", &[("a.txt", "same"), ("src/b.txt", "")]);
    world.write("p/src/b.txt", "");
    let plan = world.plan_prune(1, 0);
    let mine = format!("p/.backups/{}/src/mine.txt", snapshot.id);
    world.write(&mine, "mine");
    assert_eq!(
        (
            plan.snapshots,
            world.engine.prune(&plan).unwrap().skipped.len(),
            world.exists(&mine)
        ),
        (1, 1, true)
    );
}

#[test]
fn a_limit_of_versions_counts_distinct_contents_and_takes_no_other_files_newest() {
    let world = World::new();
    world.backup("p", &[("a.txt", "zero"), ("b.txt", "b")]);
    backups(&world, &["one", "two", "three", "three", "three"]);
    world.write("p/a.txt", "now");
    world.write("p/b.txt", "b");
    assert_eq!(world.plan_prune(0, 4).snapshots, 0);

    let plan = world.plan_prune(0, 2);
    assert_lines(&reasons(&plan), &["AmongNewestVersions…b.txt"]);
    world.prune(&plan);
    assert_eq!(world.texts("p/a.txt"), ["three", "two", "zero"]);
}

#[test]
fn a_journal_loses_whole_checkpoints_keeps_its_newest_and_its_last_rows_and_shrinks() {
    let world = World::new();
    world.write("p/same.txt", "never changes");
    for seed in 0..6 {
        world.write("p/big.bin", noise(seed, 200_000));
        world.checkpoint("p");
    }
    let tables = "CREATE TABLE db_tables (checkpoint_id, db_path, table_name); CREATE TABLE db_rows (checkpoint_id);
        INSERT INTO db_tables VALUES (1, 'a.db', 't'), (2, 'a.db', 't'); INSERT INTO db_rows VALUES (1), (2);
        CREATE TRIGGER trap AFTER DELETE ON checkpoints BEGIN DELETE FROM files; END";
    world.journal("p").execute_batch(tables).unwrap();
    let size = || crate::sqlite::size(&world.abs("p/.preimage/journal.db"));
    let plan = world.plan_prune(1, 0);
    let before = size();
    assert_lines(
        &reasons(&plan),
        &[
            "OnDiskNow…big.bin",
            "NewestThatDiffers…big.bin",
            "database table",
        ],
    );

    world.prune(&plan);
    assert!(
        (600_000..602_000).contains(&plan.bytes) && before - size() >= 590_000,
        "{} {before} {}",
        plan.bytes,
        size()
    );
    let facts = "SELECT (SELECT count(*) FROM files), (SELECT count(*) FROM db_rows), journal_mode,
        (SELECT seq FROM sqlite_sequence WHERE name = 'checkpoints') FROM pragma_journal_mode";
    let facts: (i64, i64, String, i64) = world
        .journal("p")
        .query_row(facts, [], |row| row.try_into())
        .unwrap();
    assert_eq!(facts, (6, 1, "wal".into(), 6));
    world.restore(&SnapshotRef::new("0002", world.abs("p")));
    assert_eq!(
        std::fs::read(world.path("p/big.bin")).unwrap(),
        noise(1, 200_000)
    );
}

#[test]
fn a_journal_that_is_locked_is_left_whole_and_reported() {
    let world = World::new();
    world.write("p/a.txt", "same");
    (0..3).for_each(|_| drop(world.checkpoint("p")));
    let plan = world.plan_prune(1, 0);
    let holder = world.journal("p");
    holder.execute_batch("BEGIN IMMEDIATE").unwrap();
    let report = world.engine.prune(&plan).unwrap();
    assert_eq!(
        (report.skipped.len(), report.bytes, world.list("p").len()),
        (2, 0, 3)
    );
}

#[test]
fn a_file_that_was_emptied_and_then_deleted_keeps_its_content() {
    let world = World::new();
    backups(&world, &["older", "real work", ""]);
    world.prune(&world.plan_prune(1, 0));
    assert_eq!(world.texts("p/a.txt"), ["", "real work"]);
}

#[test]
#[cfg(unix)]
fn a_snapshot_with_a_copy_of_the_wrong_length_or_a_read_only_folder_stays() {
    let world = World::new();
    world.write("p/src/a.txt", "same");
    let [longer, locked] = [0; 2].map(|_| {
        format!(
            "p/.backups/{}/src",
            world.backup("p", &[("src/a.txt", "same")]).id
        )
    });
    world.write(&format!("{longer}/a.txt"), "same, and more");
    world.chmod(&locked, 0o555);
    assert_lines(
        &reasons(&world.plan_prune(1, 0)),
        &["StoreObjects…read-only", "wrong length"],
    );
    world.chmod(&locked, 0o755);
}

#[test]
fn a_journal_that_a_reader_holds_is_not_said_to_be_smaller() {
    let world = World::new();
    world.write("p/a.txt", "same");
    (0..3).for_each(|_| drop(world.checkpoint("p")));
    let plan = world.plan_prune(1, 0);
    let reader = world.journal("p");
    reader
        .execute_batch("BEGIN; SELECT count(*) FROM files")
        .unwrap();
    let report = world.engine.prune(&plan).unwrap();
    assert_eq!((report.removed.len(), report.bytes), (2, 0));
    assert_lines(&world.remarks(&report.warnings), &["no smaller…VACUUM"]);
}

#[test]
fn a_deletion_that_only_a_pruned_checkpoint_of_a_journal_showed_is_remembered() {
    let world = World::new();
    world.write("p/brief", "its last copy keeps this checkpoint");
    world.checkpoint("p");
    world.remove("p/brief");
    let times = Vec::from_iter((0..4).map(|step| {
        world.write("p/a", step.to_string());
        world.checkpoint("p");
        world.list("p")[0].time
    }));
    world.prune(&world.plan_prune(1, 0));
    assert!(world.list("p").iter().all(|kept| kept.time != times[0]));

    let request = TimeRequest {
        destination: Destination::Folder(world.path("then")),
        ..TimeRequest::new(vec![world.abs("p")], Some(times[0]))
    };
    let plan = world.engine.plan(&Request::At(request)).unwrap();
    assert!(plan.preview().is_empty());
    assert_lines(&world.remarks(&plan.preview().skipped), &["p/a: Pruned"]);
}

#[test]
fn a_file_that_came_back_is_not_taken_for_deleted_when_both_checkpoints_are_pruned() {
    for is_pruned_in_one_go in [true, false] {
        let world = World::new();
        world.go_back(100);
        world.save("p/brief", "before");
        let checkpoint = |text: &str| {
            world.write("p/a", text);
            world.checkpoint("p");
            world.list("p")[0].time
        };
        let deleted = checkpoint("0");
        world.go_back(50);
        world.write("p/brief", "back");
        let returned = checkpoint("1");
        checkpoint("2");
        world.go_back(1);
        checkpoint("3");
        if !is_pruned_in_one_go {
            world.prune(&world.plan_prune(70, 0));
        }
        world.prune(&world.plan_prune(30, 0));
        let is_pruned = |time| world.list("p").iter().all(|kept| kept.time != time);
        assert!(is_pruned(deleted) && is_pruned(returned));

        for (time, folder) in [(deleted, "deleted"), (returned, "returned")] {
            let request = TimeRequest {
                destination: Destination::Folder(world.path(folder)),
                ..TimeRequest::new(vec![world.abs("p")], Some(time))
            };
            world.apply(&world.engine.plan(&Request::At(request)).unwrap());
        }
        assert!(!world.exists("deleted/brief"));
        assert_eq!(world.read("returned/brief"), "back");
    }
}

#[test]
fn a_damaged_vault_keeps_no_other_store_from_being_pruned() {
    let world = World::new();
    world.write("p/a.txt", "now");
    world.write(".local/share/backtrail/vault.db", noise(1, 8192));
    world.go_back(40);
    backups(&world, &["one", "two"]);
    let report = world.engine.prune(&world.plan_prune(30, 0)).unwrap();
    assert_eq!(report.removed.len(), 1);
}
