//! Repairing a vault that has been cut short or overwritten: each version is exact afterwards, or is reported lost.

use std::collections::BTreeMap;
use std::fs;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::world::*;
use crate::vault::{BlobStore, Vault};

const PAGE: usize = 4096;
const VAULT: &str = ".local/share/backtrail/vault.db";

/// Each version's bytes, by its snapshot's id and its path.
type Versions = BTreeMap<(String, AbsPath), Vec<u8>>;

fn versions(world: &World) -> Versions {
    let vault = Vault::open_existing(&world.context.vault_path())
        .unwrap()
        .unwrap();
    let mut all = Versions::new();
    for row in vault.snapshots().unwrap() {
        for entry in vault.entries(&row).unwrap() {
            if let crate::model::EntryState::Present(stored) = entry.held {
                let mut bytes = Vec::new();
                BlobStore::of(&vault)
                    .read(stored.hash.unwrap(), &mut bytes)
                    .unwrap();
                all.insert((row.snapshot.id.clone(), entry.path), bytes);
            }
        }
    }
    all
}

/// Two projects, whose tables need more than one page each, with a restore. Their files are gone.
fn history() -> World {
    let world = World::new();
    for number in 0..150 {
        world.write(
            &format!("p/src/a-rather-long-name-{number}.js"),
            noise(number, 200 + 9 * usize::from(number)),
        );
    }
    world.write("q/log", noise(200, 150_000));
    let first = world.save_all("p");
    for step in 0..12 {
        world.write(
            &format!("p/src/a-rather-long-name-{step}.js"),
            format!("step {step}"),
        );
        world.remove(&format!("p/src/a-rather-long-name-{}.js", 100 + step));
        world
            .save_with("p", |request| {
                request.label = Some("a long label ".repeat(30))
            })
            .unwrap();
        world.write("q/log", noise(200, 150_000 + 100 * step));
        world.save_all("q");
    }
    world.restore(&first);
    world.remove("p");
    world.remove("q");
    world
}

fn put_vault(world: &World, bytes: &[u8]) {
    for suffix in ["-wal", "-shm"] {
        let _ = fs::remove_file(world.path(&format!("{VAULT}{suffix}")));
    }
    world.write(VAULT, bytes);
}

/// Also holds the report and the new vault to what there was before.
fn repair(world: &World, before: &Versions) -> (RepairReport, Versions) {
    let report = world
        .engine
        .repair(&world.engine.plan_repair().unwrap())
        .unwrap();
    let problems = world.engine.check().unwrap().problems;
    assert!(problems.is_empty(), "{problems:?}");
    let after = versions(world);
    for (key @ (id, path), bytes) in before {
        let is_reported = report.lost.iter().any(|lost| lost.path == *path)
            || report.incomplete.iter().any(|snapshot| snapshot.id == *id)
            || (!after.keys().any(|(kept, _)| kept == id)
                && (report.may_lack_snapshots || report.rebuilt > 0))
            || !report.stand_in_folders.is_empty();
        match after.get(key) {
            Some(kept) => assert!(kept == bytes, "{key:?} has other bytes"),
            None => assert!(is_reported, "{key:?} went unreported: {report:?}"),
        }
    }
    let was_there = |key: &(String, AbsPath)| {
        before.contains_key(key)
            || !before.keys().any(|(id, _)| *id == key.0)
            || report
                .stand_in_folders
                .iter()
                .any(|folder| folder.contains(&key.1))
    };
    assert_eq!(after.keys().find(|key| !was_there(key)), None);
    report
        .kept
        .iter()
        .for_each(|kept| fs::remove_file(kept.to_path()).unwrap());
    (report, after)
}

fn root_page(world: &World, name: &str) -> usize {
    let sql = "SELECT rootpage FROM sqlite_schema WHERE name = ?1";
    world
        .vault()
        .query_row(sql, [name], |row| row.get(0))
        .unwrap()
}

#[test]
fn whatever_is_cut_off_or_overwritten_each_version_is_exact_or_reported() {
    let world = history();
    let (before, sound) = (versions(&world), fs::read(world.path(VAULT)).unwrap());
    let pages = sound.len() / PAGE;
    let page = prop_oneof![Just(0), 0..50_usize, 0..pages];
    let damage = (
        prop::collection::vec((page, 1..4_usize, any::<Option<u8>>()), 0..4),
        prop_oneof![Just(sound.len()), PAGE..sound.len()],
    );
    let cases = std::env::var("REPAIR_CASES").map_or(30, |cases| cases.parse().unwrap());
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(12),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&damage, |(overwritten, length)| {
        let mut bytes = sound.clone();
        for (first, count, seed) in overwritten {
            let part = &mut bytes[first * PAGE..(first + count).min(pages) * PAGE];
            let junk = seed.map_or(vec![0; part.len()], |seed| noise(seed, part.len()));
            part.copy_from_slice(&junk);
        }
        put_vault(&world, &bytes[..length]);
        repair(&world, &before);
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn a_page_that_only_leads_to_others_or_repeats_them_costs_nothing() {
    let world = history();
    let (before, sound) = (versions(&world), fs::read(world.path(VAULT)).unwrap());
    let roots = [
        "projects",
        "blobs",
        "chunks",
        "packs",
        "snapshots",
        "entries",
        "entries_by_blob",
    ];
    let roots = roots.map(|name| vec![root_page(&world, name)]);
    let schema = "SELECT pageno FROM dbstat WHERE name = 'sqlite_schema'";
    let schema = Vec::from_iter(
        world
            .vault()
            .prepare(schema)
            .unwrap()
            .query_map([], |row| row.get(0))
            .unwrap()
            .flatten(),
    );
    for pages in [vec![1], vec![1, 2], schema].into_iter().chain(roots) {
        let mut bytes = sound.clone();
        pages
            .iter()
            .for_each(|page| bytes[(page - 1) * PAGE..][..PAGE].fill(0));
        put_vault(&world, &bytes);
        let (report, after) = repair(&world, &before);
        assert!(
            report.kept.is_some() && after == before,
            "{pages:?}: {report:?}"
        );
    }
}

#[test]
fn rows_that_are_lost_are_found_again_through_the_indexes() {
    let world = history();
    let (before, sound) = (versions(&world), fs::read(world.path(VAULT)).unwrap());
    let leaf = "SELECT pageno FROM dbstat WHERE name = ?1 AND pagetype = 'leaf'";
    let leaves = ["blobs", "chunks", "entries", "snapshots"].map(|table| {
        world
            .vault()
            .query_row(leaf, [table], |row| row.get::<_, usize>(0))
            .unwrap()
    });
    for page in leaves {
        let mut bytes = sound.clone();
        bytes[(page - 1) * PAGE..][..PAGE].fill(0xff);
        put_vault(&world, &bytes);
        let (report, after) = repair(&world, &before);
        assert!(
            report.kept.is_some() && after == before,
            "{page}: {report:?}"
        );
    }
}

#[test]
fn a_lost_pack_is_named_unless_its_files_are_still_on_disk_and_the_old_file_is_kept() {
    let world = World::new();
    for (seed, name) in ["p/gone", "p/here"].into_iter().enumerate() {
        world.write(name, noise(seed as u8, 3000));
    }
    let snapshot = world.save_all("p");
    world.remove("p/gone");
    world
        .vault()
        .execute_batch("UPDATE packs SET data = zeroblob(100)")
        .unwrap();
    assert!(
        world
            .cat(&snapshot, "p/gone")
            .unwrap_err()
            .message
            .contains("backtrail repair")
    );
    let damaged = fs::read(world.path(VAULT)).unwrap();

    let report = world
        .engine
        .repair(&world.engine.plan_repair().unwrap())
        .unwrap();
    assert_eq!(
        world.names(report.lost.iter().map(|lost| &lost.path)),
        ["p/gone"]
    );
    let kept = report.kept.unwrap();
    assert_eq!(fs::read(kept.to_path()).unwrap(), damaged);
    world.remove("p/here");
    let restored = world.restore(&snapshot);
    assert_eq!(fs::read(world.path("p/here")).unwrap(), noise(1, 3000));
    assert_lines(
        &world.remarks(&restored.skipped),
        &["p/gone…lost when the vault was damaged"],
    );
    assert!(world.engine.plan_repair().unwrap().problems.is_empty());
    let still_held = world
        .engine
        .plan_forget(&world.abs("p/here"))
        .unwrap()
        .still_held;
    assert!(still_held.iter().any(|remark| remark.path == kept));
}

#[test]
fn a_snapshot_that_lost_names_lets_no_purge_delete_those_files() {
    let world = World::new();
    world.write("p/a", "one");
    world.write("p/b", "two");
    let snapshot = world.save_all("p");
    world
        .vault()
        .execute_batch("DELETE FROM entries WHERE path = 'b'")
        .unwrap();
    let report = world
        .engine
        .repair(&world.engine.plan_repair().unwrap())
        .unwrap();
    assert_eq!(
        (&report.incomplete[0].id, report.incomplete[0].missing),
        (&snapshot.id, 1)
    );
    let purge = world.plan_with(&snapshot, |request| request.purge = true);
    assert!(
        purge
            .ok()
            .is_none_or(|plan| plan.preview().delete.is_empty())
    );
}

#[test]
fn what_is_only_in_the_log_is_saved_too() {
    let world = World::new();
    world.write("p/a", "one");
    world.save_all("p");
    let reader = world.vault();
    reader.execute_batch("BEGIN; SELECT * FROM blobs").unwrap();
    world.write("p/a", "two");
    world.save_all("p");
    let before = versions(&world);
    let log = fs::read(world.path(&format!("{VAULT}-wal"))).unwrap();
    let mut bytes = fs::read(world.path(VAULT)).unwrap();
    drop(reader);
    bytes[(root_page(&world, "projects") - 1) * PAGE..][..PAGE].fill(0);
    put_vault(&world, &bytes);
    // Another program holds it open, so SQLite does not fold the log in by itself.
    world.write(&format!("{VAULT}-wal"), log);
    let lock = crate::vault::VaultWriteLock::acquire(&world.context.vault_path()).unwrap();
    crate::vault::repair(&lock, &world.context, &|_, _| {}).unwrap();
    assert!(versions(&world) == before && before.len() == 2);
}

#[test]
fn lost_folders_are_reported_and_a_killed_repair_leaves_no_copy_for_long() {
    let world = history();
    let before = versions(&world);
    let page = root_page(&world, "folders");
    let mut bytes = fs::read(world.path(VAULT)).unwrap();
    bytes[(page - 1) * PAGE..page * PAGE].fill(0);
    put_vault(&world, &bytes);
    assert!(repair(&world, &before).0.has_losses());

    let leftover = format!("{VAULT}.repairing");
    world.write(&leftover, "a secret");
    world.write("q/log", "again");
    world.save_all("q");
    assert!(!world.path(&leftover).exists());
}
