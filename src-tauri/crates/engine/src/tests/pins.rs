use super::world::*;

fn pin(world: &World, snapshot: &SnapshotRef, pinned: bool) -> PinReport {
    world.list("p");
    world.engine.set_pinned(snapshot, pinned).unwrap()
}

#[test]
fn a_pinned_snapshot_is_listed_once_as_it_was_and_outlives_its_store() {
    for folder in [".backups", ".preimage"] {
        let world = World::new();
        world.write("p/a.txt", "good");
        let snapshot = if folder == ".backups" {
            world.backup("p", &[("a.txt", "good")])
        } else {
            world.checkpoint("p")
        };
        let expected = Snapshot {
            pinned: true,
            ..world.list("p").remove(0)
        };

        assert_eq!(pin(&world, &snapshot, true).snapshot, expected);
        assert_eq!(world.list("p"), std::slice::from_ref(&expected));
        assert_eq!(
            world.engine.versions(&world.abs("p/a.txt")).unwrap()[0].snapshots,
            1
        );

        world.remove(&format!("p/{folder}"));
        let mut world = world;
        world.restart();
        world.remove(".cache");
        world.write("p/a.txt", "damaged");
        assert_eq!(world.list("p"), [expected]);
        world.restore(&snapshot);
        assert_eq!(
            (
                world.read("p/a.txt").as_str(),
                world.engine.check().unwrap().problems.len()
            ),
            ("good", 0)
        );
    }
}

#[test]
#[cfg(unix)]
fn a_pin_keeps_links_modes_and_what_was_unavailable_so_a_purge_by_it_is_as_safe_as_before() {
    let world = World::new();
    for name in ["run.sh", "lost.bin"] {
        world.write(&format!("p/{name}"), name);
    }
    world.chmod("p/run.sh", 0o755);
    world.link("p/link", "run.sh");
    let snapshot = world.checkpoint("p");
    world
        .journal("p")
        .execute("DELETE FROM blobs WHERE sha = ?1", [sha256(b"lost.bin")])
        .unwrap();
    let before = world.tree("p");

    assert_lines(
        &world.remarks(&pin(&world, &snapshot, true).skipped),
        &["p/lost.bin: …missing"],
    );
    for path in ["p/.preimage", "p/run.sh", "p/link"] {
        world.remove(path);
    }
    world.write("p/added.txt", "new");
    world.purge(&snapshot);
    assert_eq!(world.tree("p"), before);
}

#[test]
fn a_file_from_outside_the_project_is_kept_by_a_pin_and_still_not_restored_in_place() {
    let world = World::new();
    let outside = world.path("elsewhere/notes.txt");
    let snapshot = world.backup_with("p", &[("notes.txt", "kept")], |manifest| {
        manifest["files"][0]["originalPath"] = outside.to_str().into();
    });
    pin(&world, &snapshot, true);
    world.remove("p/.backups");
    assert_eq!(world.cat(&snapshot, "elsewhere/notes.txt").unwrap(), "kept");
    assert_eq!(
        (
            world.restore(&snapshot).skipped.len(),
            world.exists("elsewhere")
        ),
        (1, false)
    );
}

#[test]
fn unpinning_drops_the_copy_only_if_the_original_still_has_every_byte() {
    for is_spoiled in [false, true] {
        let world = World::new();
        let snapshot = world.backup("p", &[("a.txt", "good")]);
        pin(&world, &snapshot, true);
        if is_spoiled {
            world.write(&format!("p/.backups/{}/a.txt", snapshot.id), "evil");
        }
        assert!(!pin(&world, &snapshot, false).snapshot.pinned);
        assert_eq!(
            (
                world.list("p").len(),
                world.cat(&snapshot, "p/a.txt").unwrap().as_str()
            ),
            (1, "good")
        );
        assert_eq!(
            world.engine.check().unwrap().snapshots,
            usize::from(is_spoiled)
        );
    }
}

#[test]
fn an_unpinned_copy_ages_from_the_day_it_was_copied() {
    let mut world = World::new();
    world.write("p/a.txt", "same");
    let snapshot = world.backup("p", &[("a.txt", "same")]);
    pin(&world, &snapshot, true);
    world.remove("p/.backups");
    pin(&world, &snapshot, false);
    world.save_all("p");
    assert_eq!(world.plan_prune(30, 0).snapshots, 0);
    world.wait(31);
    assert_eq!(world.plan_prune(30, 0).snapshots, 1);
}

#[test]
fn a_store_that_cannot_be_read_is_not_pinned_as_empty() {
    let world = World::new();
    world.write("p/a.txt", "good");
    let snapshot = world.checkpoint("p");
    world.list("p");
    world.write("p/.preimage/journal.db", "junk ".repeat(100));
    assert_eq!(
        failure(world.engine.set_pinned(&snapshot, true)).code,
        Code::Unavailable
    );
    assert_eq!(world.engine.check().unwrap().snapshots, 0);
}

#[test]
fn pinning_again_fills_the_gaps_and_replaces_nothing() {
    let world = World::new();
    let snapshot = world.backup("p", &[("a.txt", "good"), ("b.txt", "late")]);
    let stored = |name: &str| format!("p/.backups/{}/{name}", snapshot.id);
    world.remove(&stored("b.txt"));
    assert_eq!(pin(&world, &snapshot, true).skipped.len(), 1);

    world.write(&stored("a.txt"), "evil");
    world.write(&stored("b.txt"), "late");
    assert!(pin(&world, &snapshot, true).skipped.is_empty());
    world.remove("p/.backups");
    assert_eq!(
        ["p/a.txt", "p/b.txt"].map(|path| world.cat(&snapshot, path).unwrap()),
        ["good", "late"]
    );
}
