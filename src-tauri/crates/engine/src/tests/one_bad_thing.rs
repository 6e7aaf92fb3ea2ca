//! A bad record, store, blob or copy costs only itself.

use serde_json::json;

use super::tools::at;
use super::world::*;

fn damage_blobs(world: &World) {
    world
        .vault()
        .execute_batch("UPDATE packs SET data = x'00'")
        .unwrap();
}

#[test]
fn saving_a_content_again_mends_its_damaged_blob_by_every_way_of_saving() {
    let saves: [fn(&World); 6] = [
        |world| drop(world.save_all("p")),
        |world| {
            drop(
                world
                    .save_with("p", |request| request.paths = vec![world.path("p/a")])
                    .unwrap(),
            )
        },
        |world| world.hook("p", "make"),
        |world| world.hook_before_write("p", "p/a"),
        |world| {
            let snapshot = world.checkpoint("p");
            world.list("p");
            world.engine.set_pinned(&snapshot, true).unwrap();
        },
        |world| drop(world.restore(&world.backup("p", &[("a", "other")]))),
    ];
    let fill: [fn(&World); 3] = [
        |world| world.write("p/a", "small"),
        |world| world.write("p/a", noise(1, (1 << 20) + 1)),
        |world| {
            rusqlite::Connection::open(world.path("p/a"))
                .unwrap()
                .execute_batch("CREATE TABLE t (n)")
                .unwrap()
        },
    ];
    for (number, (save, fill)) in saves
        .into_iter()
        .flat_map(|save| fill.map(|fill| (save, fill)))
        .enumerate()
    {
        let world = World::new();
        std::fs::create_dir(world.path("p")).unwrap();
        fill(&world);
        world.save_all("p");
        damage_blobs(&world);
        assert_eq!(world.engine.check().unwrap().problems.len(), 1);
        save(&world);
        assert_eq!(world.engine.check().unwrap().problems, [], "case {number}");
    }
}

#[test]
fn a_database_that_is_named_with_db_mends_its_blob_too() {
    let world = World::new();
    world.write("p/a.db", "");
    rusqlite::Connection::open(world.path("p/a.db"))
        .unwrap()
        .execute_batch("CREATE TABLE t (n)")
        .unwrap();
    let save = || {
        world
            .save_with("p", |request| {
                request.databases = vec![world.path("p/a.db")]
            })
            .unwrap()
    };
    save();
    damage_blobs(&world);
    save();
    assert_eq!(world.engine.check().unwrap().problems, []);
}

#[test]
fn once_check_has_found_damage_the_next_checkpoint_trusts_no_files_times() {
    let world = World::new();
    world.write("p/a", "good");
    world.save_all("p");
    let mark = crate::disk::Tree::open(&world.abs("p"))
        .unwrap()
        .stat_all()
        .0[0]
        .1
        .mark();
    world
        .vault()
        .execute("UPDATE entries SET stat = ?1", [mark])
        .unwrap();
    damage_blobs(&world);
    assert!(
        world.cat(&world.save_all("p"), "p/a").is_err(),
        "an unchanged file is not read"
    );
    assert_eq!(world.engine.check().unwrap().problems.len(), 1);
    assert_eq!(world.cat(&world.save_all("p"), "p/a").unwrap(), "good");
}

#[test]
fn a_copy_with_a_gap_does_not_hide_its_original_and_is_completed_later() {
    let world = World::new();
    let snapshot = world.backup("p", &[("a.txt", "good"), ("b.txt", "good")]);
    world.list("p");
    let [a, b] =
        ["a.txt", "b.txt"].map(|name| world.path(&format!("p/.backups/{}/{name}", snapshot.id)));
    std::fs::rename(&a, world.path("aside")).unwrap();
    world.engine.protect(&world.path("p")).unwrap();
    std::fs::rename(world.path("aside"), &a).unwrap();
    // Now each has a file that the other lacks.
    std::fs::remove_file(b).unwrap();
    world.engine.scan().unwrap();

    assert_eq!(world.texts("p/a.txt"), ["good"]);
    assert_eq!(
        world.engine.files(&Filter::default(), true).unwrap().len(),
        2
    );
    assert_eq!(world.plan(&snapshot).preview().write.len(), 2);
    world.engine.keep().unwrap();
    world.remove("p/.backups");
    assert_eq!(
        world.names(&world.restore(&snapshot).written),
        ["p/a.txt", "p/b.txt"]
    );
}

#[test]
fn a_damaged_copy_does_not_hide_its_original_and_pinning_again_mends_it() {
    for damage in [
        "UPDATE packs SET data = x'00'",
        "PRAGMA foreign_keys = OFF; DELETE FROM chunks; DELETE FROM blobs",
    ] {
        let world = World::new();
        let snapshot = world.backup("p", &[("a.txt", "good")]);
        world.list("p");
        world.engine.set_pinned(&snapshot, true).unwrap();
        world.vault().execute_batch(damage).unwrap();
        assert_eq!(
            (
                world.cat(&snapshot, "p/a.txt").unwrap(),
                world.texts("p/a.txt")
            ),
            ("good".into(), vec!["good".into()])
        );
        world.engine.set_pinned(&snapshot, true).unwrap();
        assert_eq!(world.engine.check().unwrap().problems, []);
    }
}

#[test]
fn a_damaged_row_of_the_vault_costs_only_its_own_snapshot_or_file() {
    let damages = [
        ("UPDATE snapshots SET tags = 'x' WHERE number = 1", 1),
        ("UPDATE snapshots SET coverage = '{' WHERE number = 1", 1),
        ("UPDATE snapshots SET time = 9e18 WHERE number = 1", 1),
        ("UPDATE coverages SET json = '{'", 2),
        ("UPDATE snapshots SET hook = '{'", 2),
        ("UPDATE entries SET mode = -1 WHERE since = 1", 2),
    ];
    for (damage, listed) in damages {
        let mut world = World::new();
        let [_, second] =
            ["one", "two"].map(|text| (world.write("p/a.txt", text), world.save_all("p")).1);
        world.vault().execute_batch(damage).unwrap();
        world.restart();
        world.remove(".cache");
        assert_eq!(
            (world.list("p").len(), world.problems().len()),
            (listed, 2 - listed),
            "{damage}"
        );
        assert_eq!(world.cat(&second, "p/a.txt").unwrap(), "two");
        assert!(listed == 2 || !world.engine.check().unwrap().problems.is_empty());
    }
}

#[test]
fn prompts_whose_ids_look_alike_are_both_listed() {
    let world = World::new();
    world.write("p/a.txt", "one");
    let session = world.claude("p", "one");
    for id in ["a/b", "a%2Fb"] {
        let snapshot = json!({ "messageId": id, "timestamp": at(world.next_time()), "trackedFileBackups": { "a.txt": session.copy("a.txt", 2) } });
        session.row(
            json!({ "type": "file-history-snapshot", "cwd": world.abs("p"), "snapshot": snapshot }),
        );
    }
    assert_eq!((world.list("p").len(), world.problems()), (2, vec![]));
}

#[test]
fn a_record_that_the_index_refuses_is_named_and_the_rest_are_listed() {
    let world = World::new();
    let [bad, _] = ["bad", "good"].map(|text| world.backup("p", &[("a.txt", text)]));
    world.write("q/a.txt", "other");
    world.save_all("q");
    // No reader is known to repeat a key, so this stands for one that does.
    let refusal = format!(
        "CREATE TRIGGER refuse BEFORE INSERT ON snapshots WHEN new.key = '{}' BEGIN SELECT RAISE(ABORT, 'no'); END",
        bad.id
    );
    rusqlite::Connection::open(world.context.cache_dir.to_path().join("index-6.db"))
        .unwrap()
        .execute_batch(&refusal)
        .unwrap();
    assert_eq!((world.list("p").len(), world.list("q").len()), (1, 1));
    assert_eq!(world.texts("p/a.txt"), ["good"]);
    assert_lines(
        &world.problems(),
        &[&format!(
            "p/.backups: The snapshot \"{}\" is left out",
            bad.id
        )],
    );
}
