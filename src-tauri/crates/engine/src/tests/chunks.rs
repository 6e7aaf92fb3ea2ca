//! Contents as shared chunks in packs: what a change costs, what damage costs, and what removing frees.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::world::*;
use crate::model::Content;
use crate::vault::{BlobStore, Staging, VaultWriteLock, VaultWriter};

fn number(world: &World, sql: &str) -> usize {
    world.vault().query_row(sql, [], |row| row.get(0)).unwrap()
}

/// The bytes of contents and of their lists.
fn stored(world: &World) -> usize {
    let sql = "SELECT (SELECT coalesce(sum(length(data)), 0) FROM packs) + (SELECT coalesce(sum(length(chunks)), 0) FROM blobs)
                      + (SELECT coalesce(sum(length(runs)), 0) FROM chunk_lists)";
    number(world, sql)
}

/// Whether any pack has these bytes once it is decompressed.
pub(super) fn is_packed(world: &World, bytes: &[u8]) -> bool {
    let vault = world.vault();
    let mut packs = vault.prepare("SELECT data FROM packs").unwrap();
    let frames = packs.query_map([], |row| row.get::<_, Vec<u8>>(0)).unwrap();
    frames.flatten().any(|frame| {
        memchr::memmem::find(&zstd::decode_all(&frame[..]).unwrap_or(frame), bytes).is_some()
    })
}

fn with_writer<T>(world: &World, work: impl FnOnce(&VaultWriter<'_>) -> T) -> T {
    let lock = VaultWriteLock::acquire(&world.context.vault_path()).unwrap();
    work(&VaultWriter::open(&lock).unwrap())
}

fn put(writer: &VaultWriter<'_>, bytes: &[u8]) -> Content {
    let put =
        writer.transaction(|transaction| BlobStore::put(transaction, |out| out.write_all(bytes)));
    put.unwrap().unwrap()
}

fn holds(world: &World, bytes: &[u8]) -> bool {
    with_writer(world, |writer| {
        BlobStore::of(writer).holds(Content::of(bytes))
    })
}

fn forget(world: &World, path: &str) {
    let plan = world.engine.plan_forget(&world.abs(path)).unwrap();
    world.engine.forget(&plan).unwrap();
}

#[test]
fn a_change_anywhere_in_a_large_file_costs_kilobytes_in_any_project() {
    let world = World::new();
    let mut bytes = noise(1, 6 << 20);
    world.write("p/big", &bytes);
    world.save_all("p");
    let first = stored(&world);
    let edits: [fn(&mut Vec<u8>); 4] = [
        |bytes| bytes.extend(b"one more line\n"),
        |bytes| bytes[3 << 20] ^= 1,
        |bytes| bytes.insert(100, 7),
        |bytes| drop(bytes.drain(4 << 20..5 << 20)),
    ];
    for edit in edits {
        edit(&mut bytes);
        world.write("other/copy", &bytes);
        world.save_all("other");
        assert!(holds(&world, &bytes));
    }
    assert!(
        stored(&world) - first < 4 * (48 << 10),
        "{}",
        stored(&world) - first
    );
}

#[test]
fn versions_share_the_pieces_of_a_long_list() {
    let world = World::new();
    let mut bytes = noise(2, 12 << 20);
    let lists = "SELECT (SELECT sum(length(chunks)) FROM blobs) + (SELECT sum(length(runs)) FROM chunk_lists)";
    with_writer(&world, |writer| {
        put(writer, &bytes);
        bytes.iter_mut().step_by(40_000).for_each(|byte| *byte ^= 1);
        put(writer, &bytes);
        let scattered = number(&world, lists);
        bytes[6 << 20] ^= 1;
        assert!(BlobStore::of(writer).holds(put(writer, &bytes)));
        assert!(number(&world, lists) - scattered < scattered / 3);
        // Every chunk of this is the same one.
        assert!(BlobStore::of(writer).holds(put(writer, &vec![0; 9 << 20])));
    });
}

#[test]
fn versions_that_are_saved_one_by_one_are_compressed_together() {
    let world = World::new();
    let version = |number: u8| [noise(3, 3000), vec![number]].concat();
    with_writer(&world, |writer| {
        (0..100).for_each(|number| _ = put(writer, &version(number)))
    });
    assert!(stored(&world) < 100 * 3000 / 4, "{}", stored(&world));
    assert!((0..100).all(|number| holds(&world, &version(number))));
}

#[test]
fn damage_costs_only_what_needs_it_and_saving_again_mends_every_version() {
    for damage in [
        "UPDATE packs SET data = x'00' WHERE id = 2",
        "DELETE FROM packs WHERE id = 2",
        "UPDATE chunks SET start = start + 1 WHERE pack = 2",
    ] {
        let world = World::new();
        let old = noise(4, 600_000);
        let new = [&old[..], b"more"].concat();
        world.write("p/log", &old);
        world.write("p/other", "another file");
        world.save_all("p");
        world.vault().execute_batch(damage).unwrap();
        let problems = world.engine.check().unwrap().problems;
        assert_eq!(
            world.names(problems.iter().map(|problem| &problem.path)),
            ["p/log"],
            "{damage}"
        );

        world.write("p/log", &new);
        world.save_all("p");
        assert!(holds(&world, &old) && holds(&world, &new), "{damage}");
        assert_eq!(world.engine.check().unwrap().problems, []);
    }
}

#[test]
fn forgetting_frees_a_files_part_of_a_pack_and_spares_the_chunks_that_another_shares() {
    let world = World::new();
    let (shared, secret) = (noise(5, 200_000), "the password is swordfish; ".repeat(40));
    world.write(
        "p/dump",
        [&shared[..], secret.as_bytes(), &noise(6, 30_000)].concat(),
    );
    world.write("p/public", &shared);
    world.write("p/small", "it lies in the same pack");
    let saved = world.save_all("p");
    assert!(is_packed(&world, b"swordfish"));
    forget(&world, "p/dump");
    assert!(!is_packed(&world, b"swordfish") && holds(&world, &shared));
    assert!(stored(&world) < shared.len() + 1000);
    assert_eq!(
        world.cat(&saved, "p/small").unwrap(),
        "it lies in the same pack"
    );
}

#[test]
fn forgetting_erases_a_damaged_pack_that_may_hold_it() {
    let world = World::new();
    let secret = noise(7, 100);
    world.write("p/key", &secret);
    world.write("p/other", noise(8, 100));
    world.save_all("p");
    (world
        .vault()
        .execute_batch("UPDATE packs SET data = substr(data, 2)"))
    .unwrap();
    assert!(is_packed(&world, &secret));
    forget(&world, "p/key");
    assert!(!super::system::holds(&world.path(".local"), &secret));
}

#[test]
fn what_leans_on_a_chunk_that_has_gone_since_it_was_staged_is_refused() {
    let world = World::new();
    let bytes = noise(9, 100_000);
    world.write("p/a", &bytes);
    world.save_all("p");
    let path = world.context.vault_path();
    let vault = crate::vault::Vault::open_existing(&path).unwrap().unwrap();
    let staging = Staging::new(&path, Some(&vault));
    staging.add(|out| out.write_all(&bytes)).unwrap().unwrap();
    forget(&world, "p/a");
    // Other chunks take the ids that were freed.
    world.write("p/b", noise(10, 200_000));
    world.save_all("p");
    let added = with_writer(&world, |writer| {
        writer.transaction(|transaction| BlobStore::put_staged(transaction, &staging))
    });
    assert_eq!(failure(added).code, Code::Changed);
}

proptest! {
    #![proptest_config(Config { cases: 6, rng_seed: RngSeed::Fixed(18), failure_persistence: None, ..Config::default() })]

    /// Each file is made of parts that others have too.
    #[test]
    fn whatever_is_saved_and_forgotten_the_rest_reads_back_and_nothing_else_is_kept(
        steps in prop::collection::vec(prop::option::weighted(0.7, prop::collection::vec((0..5u8, 0..90_000usize), 0..5)), 4..12),
    ) {
        let world = World::new();
        with_writer(&world, |_| ());
        let mut kept = BTreeMap::new();
        for (step, parts) in steps.into_iter().enumerate() {
            if let Some(parts) = parts {
                let mut bytes = Vec::from_iter(parts.into_iter().flat_map(|(seed, length)| noise(seed, length)));
                bytes.push(step as u8);
                let name = format!("p/{step}");
                world.write(&name, &bytes);
                world.save_all("p");
                kept.insert(name, bytes);
            } else if let Some((name, _)) = kept.pop_first() {
                world.remove(&name);
                forget(&world, &name);
            }
            prop_assert!(kept.values().all(|bytes| holds(&world, bytes)));
            let slack = "SELECT (SELECT coalesce(sum(size), 0) FROM packs) - (SELECT coalesce(sum(size), 0) FROM chunks)";
            prop_assert_eq!(number(&world, slack), 0);
        }
        kept.keys().for_each(|name| forget(&world, name));
        prop_assert_eq!(number(&world, "SELECT (SELECT count(*) FROM packs) + (SELECT count(*) FROM chunks)"), 0);
    }
}
