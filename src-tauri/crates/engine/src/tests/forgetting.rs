use super::world::*;

/// It does not compress, so it lies in the vault's pages as it is.
fn secret(seed: u8) -> Vec<u8> {
    noise(seed, 40).into_iter().map(|byte| byte | 0x80).collect()
}

fn is_anywhere(world: &World, bytes: &[u8]) -> bool {
    [".local", ".cache"].iter().any(|folder| super::system::holds(&world.path(folder), bytes))
}

fn forget(world: &World, path: &str) -> ForgetPlan {
    let plan = world.engine.plan_forget(&world.abs(path)).unwrap();
    world.engine.forget(&plan).map(|()| plan).unwrap()
}

#[test]
fn it_is_erased_from_checkpoints_pins_the_restore_log_free_pages_and_the_wal() {
    let world = World::new();
    world.write("p/a.txt", "one");
    world.write("p/.env", secret(1));
    let first = world.save_all("p");
    // Another program keeps the log from being folded in and removed.
    let reader = world.vault();
    reader.execute_batch("SELECT 1 FROM blobs").unwrap();
    world.engine.set_pinned(&first, true).unwrap();
    world.write("p/a.txt", "two");
    world.write("p/.env", secret(2));
    world.restore(&first);
    world.engine.copy_out(&first, &world.abs("p/.env")).unwrap();
    assert!(is_anywhere(&world, &secret(1)) && is_anywhere(&world, &secret(2)));

    let plan = forget(&world, "p/.env");
    assert_eq!((plan.versions, plan.restores), (2, 1));
    assert!(!is_anywhere(&world, &secret(1)) && !is_anywhere(&world, &secret(2)));
    assert!(failure(world.cat(&first, "p/.env")).message.contains("forgotten"));
    assert_eq!(world.engine.check().unwrap().problems, []);
    assert_eq!(world.names(&world.undo().written), ["p/a.txt"]);
    assert!(world.purge(&first).deleted.is_empty() && world.exists("p/.env"));
}

#[test]
fn what_still_holds_it_is_named_and_it_is_not_saved_again_unasked() {
    let world = World::new();
    ["p/.env", "p/copy.txt"].iter().for_each(|path| world.write(path, "hunter2"));
    world.backup("p", &[(".env", "hunter2")]);
    world.engine.protect(&world.path("p")).unwrap();
    assert_lines(
        &world.remarks(&forget(&world, "p/.env").still_held),
        &["p/.backups: …its own copy", "p/copy.txt: …same bytes", "p/.env: …still on disk"],
    );
    forget(&world, "p/copy.txt");

    world.backup("p", &[(".env", "hunter2"), ("b.txt", "other")]);
    world.list("p");
    assert_eq!((world.engine.keep().unwrap(), world.save_with("p", |_| {}).unwrap().skipped.len()), (1, 0));
    assert!(!is_anywhere(&world, b"hunter2"));
    world.write("p/.env", "rotated");
    assert_eq!(world.cat(&world.save_all("p"), "p/.env").unwrap(), "rotated");
}

#[test]
fn only_what_the_plan_showed_is_erased() {
    let world = World::new();
    ["p/keys/a", "p/keys/b", "p/keys.txt"].iter().for_each(|path| world.write(path, path));
    world.save_all("p");
    let plan = world.engine.plan_forget(&world.abs("p/keys")).unwrap();
    assert_eq!(world.names(&plan.files), ["p/keys/a", "p/keys/b"]);
    world.write("p/keys/c", "new");
    world.save_all("p");
    assert_eq!((failure(world.engine.forget(&plan)).code, world.texts("p/keys/a").len()), (Code::Changed, 1));
    assert_eq!(failure(world.engine.plan_forget(&world.abs("p/typo"))).code, Code::NotFound);
}
