use super::world::*;

fn restored(world: &World) -> SnapshotRef {
    world.write("p/a.txt", "damaged");
    let snapshot = world.backup("p", &[("a.txt", "good")]);
    world.restore(&snapshot);
    snapshot
}

#[test]
fn a_vault_that_cannot_be_used_stops_the_restore_and_is_left_untouched() {
    type Spoil = fn(&World);
    let spoilings: [(Spoil, &str); 3] = [
        (
            |world| {
                world
                    .vault()
                    .execute_batch("PRAGMA user_version = 99")
                    .unwrap()
            },
            "newer Backtrail",
        ),
        (
            |world| {
                world
                    .vault()
                    .execute_batch("PRAGMA application_id = 1")
                    .unwrap()
            },
            "not a Backtrail vault",
        ),
        (
            |world| world.write(".local/share/backtrail/vault.db", "junk ".repeat(100)),
            "not a database",
        ),
    ];
    for (spoil, said) in spoilings {
        let world = World::new();
        let snapshot = restored(&world);
        world.write("p/a.txt", "damaged again");
        spoil(&world);
        let before = world.tree(".local");

        let error = failure(world.engine.apply(&world.plan(&snapshot)));
        assert!(
            error.code == Code::Vault && error.message.contains(said),
            "{error}"
        );
        assert_eq!(world.read("p/a.txt"), "damaged again");
        assert!(world.tree(".local") == before);
        assert_lines(&world.problems(), &[said]);
    }
}

#[test]
fn a_lost_or_damaged_blob_is_found_by_check_and_undo_leaves_the_live_file() {
    for damage in [
        "UPDATE packs SET data = x'00'",
        "DELETE FROM chunks",
        "PRAGMA foreign_keys = OFF; DELETE FROM blobs",
    ] {
        let world = World::new();
        restored(&world);
        assert!(world.engine.check().unwrap().problems.is_empty());
        world.vault().execute_batch(damage).unwrap();

        assert!(
            world
                .engine
                .check()
                .unwrap()
                .problems
                .iter()
                .any(|problem| problem.path == world.abs("p/a.txt")),
            "{damage}"
        );
        assert_eq!(failure(world.plan_undo()).code, Code::Refused);
        assert_eq!(world.read("p/a.txt"), "good");
    }
}

#[test]
#[cfg(unix)]
fn the_vault_and_the_index_are_their_owners_alone() {
    let world = World::new();
    restored(&world);
    for folder in [".local/share/backtrail", ".cache/backtrail"] {
        let files = world.tree(folder);
        assert_eq!(world.mode(folder), 0o700);
        assert!(
            !files.is_empty() && files.values().all(|(mode, _)| mode & 0o777 == 0o600),
            "{:?}",
            files.keys()
        );
    }
}
