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
        (|world| world.vault().execute_batch("PRAGMA user_version = 99").unwrap(), "newer Backtrail"),
        (|world| world.vault().execute_batch("PRAGMA application_id = 1").unwrap(), "not a Backtrail vault"),
        (|world| world.write(".local/share/backtrail/vault.db", "junk ".repeat(100)), "not a database"),
    ];
    for (spoil, said) in spoilings {
        let world = World::new();
        let snapshot = restored(&world);
        world.write("p/a.txt", "damaged again");
        spoil(&world);
        let before = world.tree(".local");

        let error = failure(world.engine.apply(&world.plan(&snapshot)));
        assert!(error.code == Code::Vault && error.message.contains(said), "{error}");
        assert_eq!(world.read("p/a.txt"), "damaged again");
        assert!(world.tree(".local") == before);
        assert_lines(&world.problems(), &[said]);
    }
}

#[test]
fn a_lost_or_damaged_blob_is_found_by_check_and_undo_leaves_the_live_file() {
    for damage in
        ["UPDATE chunks SET data = x'00'", "DELETE FROM chunks", "PRAGMA foreign_keys = OFF; DELETE FROM blobs"]
    {
        let world = World::new();
        restored(&world);
        assert!(world.engine.check().unwrap().problems.is_empty());
        world.vault().execute_batch(damage).unwrap();

        assert!(
            world.engine.check().unwrap().problems.iter().any(|problem| problem.path == world.abs("p/a.txt")),
            "{damage}"
        );
        assert_eq!(failure(world.plan_undo()).code, Code::Refused);
        assert_eq!(world.read("p/a.txt"), "good");
    }
}

#[test]
fn saving_a_content_again_mends_its_damaged_blob() {
    let world = World::new();
    let snapshot = restored(&world);
    world.vault().execute_batch("UPDATE chunks SET data = x'00'").unwrap();
    world.write("p/a.txt", "damaged");
    world.restore(&snapshot);
    world.undo();
    assert_eq!((world.read("p/a.txt").as_str(), world.engine.check().unwrap().problems.len()), ("damaged", 0));
}

#[test]
#[cfg(unix)]
fn the_vault_and_the_index_are_their_owners_alone() {
    let world = World::new();
    restored(&world);
    for folder in [".local/share/backtrail", ".cache/backtrail"] {
        let files = world.tree(folder);
        assert_eq!(world.mode(folder), 0o700);
        assert!(!files.is_empty() && files.values().all(|(mode, _)| mode & 0o777 == 0o600), "{:?}", files.keys());
    }
}

#[test]
fn a_vault_of_each_earlier_format_opens_whole() {
    let formats = [include_str!("../vault/formats/1.sql"), include_str!("../vault/formats/2.sql")];
    for format in 1..=formats.len() {
        let world = World::new();
        world.write("p/a.txt", "restored");
        world.write(".local/share/backtrail/vault.db", "");
        let vault = world.vault();
        let header =
            format!("PRAGMA application_id = {}; PRAGMA user_version = {format};", u32::from_be_bytes(*b"BkTr"));
        vault.execute_batch(&format!("PRAGMA journal_mode = WAL; {} {header}", formats[..format].concat())).unwrap();
        vault.execute("INSERT INTO projects VALUES (1, ?1)", [world.abs("p")]).unwrap();
        for (id, text) in [(1, "damaged"), (2, "restored")] {
            vault
                .execute(
                    "INSERT INTO blobs VALUES (?1, ?2, ?3)",
                    (id, blake3::hash(text.as_bytes()).as_bytes(), text.len()),
                )
                .unwrap();
            vault
                .execute(
                    "INSERT INTO chunks VALUES (?1, 0, ?2)",
                    (id, zstd::bulk::compress(text.as_bytes(), 3).unwrap()),
                )
                .unwrap();
        }
        let restore = "INSERT INTO snapshots (number, id, project, time, label, tool) VALUES (1, 'aaaaaaaaaaaa', 1, 9, 'Before', 'pre-restore');
            INSERT INTO entries (snapshot, path, kind, mode, blob) VALUES (1, 'a.txt', 'file', 420, 1);
            INSERT INTO restores (number, id, action, time, subject, anchor, project, origin, pre_restore, finished)
                VALUES (1, 'r', 'restore', 9, 'a.txt', 1, 1, 1, 1, 1);
            INSERT INTO steps VALUES (1, 'a.txt', 'file', 420, 1, 'file', 420, 2);";
        let pin = "INSERT INTO snapshots VALUES (2, 'copy', 1, 5, 'A title', '', 1);
            INSERT INTO origins VALUES (2, 'bbbbbbbbbbbb', 'preimage', '0001', 'a label', NULL, NULL, 0, 'Files', 7);
            INSERT INTO entries VALUES (2, 'a.txt', 'file', NULL, 2, NULL, NULL), (2, 'big', 'unavailable', NULL, NULL, 'too large', 9);";
        vault.execute_batch(&[restore, pin][..format].concat()).unwrap();

        let describe = |Snapshot { id, store, label, files, pinned, .. }| {
            format!("{id} {store} {} {files} {pinned}", label.unwrap())
        };
        let expected = ["aaaaaaaaaaaa vault Before 1 false", "bbbbbbbbbbbb preimage a label 2 true"];
        assert_eq!(Vec::from_iter(world.list("p").into_iter().map(describe)), expected[..format]);
        assert_eq!(world.texts("p/a.txt"), ["damaged", "restored"][..format]);
        world.undo();
        assert_eq!((world.read("p/a.txt").as_str(), world.engine.check().unwrap().problems.len()), ("damaged", 0));
    }
}
