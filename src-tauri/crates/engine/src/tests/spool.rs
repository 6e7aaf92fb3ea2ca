//! Hooks that cannot have the vault at once, and checkpoints that other writers come between.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::agent::Stage;
use super::chunks::is_packed;
use super::world::*;
use crate::vault::{Spool, VaultWriteLock};

const SPOOL: &str = ".local/share/backtrail/spool";
const VAULT: &str = ".local/share/backtrail/vault.db";

fn occupy(world: &World) -> VaultWriteLock {
    VaultWriteLock::acquire(&world.context.vault_path()).unwrap()
}

fn waiting(world: &World) -> usize {
    Spool::beside(&world.context.vault_path()).entries().len()
}

/// `before_call` is given the number of each hook call.
fn work(stage: &Stage, mut before_call: impl FnMut(u32)) {
    let agent = stage.session("one");
    before_call(0);
    agent.prompt("Tidy up");
    before_call(1);
    agent.run("ls", || {});
    before_call(2);
    let call = agent.begin_edit("a.txt");
    stage.write("p/a.txt", "edited");
    before_call(3);
    agent.end(call);
    before_call(4);
    let call = agent.begin_command("rm b.txt");
    stage.remove("p/b.txt");
    before_call(5);
    agent.end(call);
    before_call(6);
    agent.run("make", || {});
    agent.stop();
}

fn stage() -> Stage {
    Stage::new(&[("a.txt", "precious"), ("b.txt", "also precious")])
}

fn rows(world: &World) -> String {
    let sql = "SELECT group_concat(concat(title, ' ', files, ' ', hook ->> 'event', ' ', hook ->> 'has_no_state'), char(10))
               FROM (SELECT * FROM snapshots ORDER BY time, number)";
    world.vault().query_row(sql, [], |row| row.get(0)).unwrap()
}

#[test]
fn whichever_calls_find_the_vault_busy_it_ends_up_with_the_same_history() {
    let alone = stage();
    work(&alone, drop);
    for busy in [0b111_1111, 0b101_0101, 0b010_1010, 0b001_1100, 0b110_0011] {
        let stage = stage();
        let mut lock = None;
        work(&stage, |call| {
            lock = None;
            lock = (busy >> call & 1 == 1).then(|| occupy(&stage));
        });
        assert!(lock.is_none() || waiting(&stage) > 0);
        assert_eq!(stage.story(), alone.story(), "while it waits, {busy:b}");
        drop(lock);
        assert_eq!(
            (stage.story(), waiting(&stage)),
            (alone.story(), 0),
            "{busy:b}"
        );
        assert_eq!(rows(&stage), rows(&alone), "{busy:b}");
        stage.revert("Tidy up");
        assert_eq!(
            [stage.read("p/a.txt"), stage.read("p/b.txt")],
            ["precious", "also precious"]
        );
        assert_eq!(stage.engine.check().unwrap().problems, []);
    }
}

#[test]
fn what_waits_keeps_its_id_and_time_and_is_restored_with_its_folders() {
    let stage = stage();
    std::fs::create_dir(stage.path("p/empty")).unwrap();
    let lock = occupy(&stage);
    stage.session("one").run("rm -r a.txt empty", || {
        stage.remove("p/a.txt");
        stage.remove("p/empty");
    });
    let listed = stage.list("p");
    let before = SnapshotRef::new(&listed[1].id, stage.abs("p"));
    stage.pass(600);
    let plan = std::thread::scope(|scope| {
        scope.spawn(|| {
            std::thread::sleep(std::time::Duration::from_millis(200));
            drop(lock);
        });
        stage.plan(&before)
    });
    stage.apply(&plan);
    assert_eq!(stage.read("p/a.txt"), "precious");
    assert!(stage.path("p/empty").is_dir());
    let facts = |snapshot: &Snapshot| (snapshot.id.clone(), snapshot.time.as_millisecond());
    assert!(
        stage.list("p")[1..]
            .iter()
            .map(facts)
            .eq(listed.iter().map(facts))
    );
}

#[test]
fn a_damaged_vault_costs_no_copy_and_each_file_is_spooled_once() {
    let mut stage = stage();
    stage.write("p/large", noise(1, 300_000));
    // A file that was written just now is read by every hook.
    stage.world.context.disk_clock =
        || std::time::SystemTime::now() + std::time::Duration::from_secs(3);
    stage.world.restart();
    stage.write(VAULT, "junk ".repeat(100));
    work(&stage, drop);
    stage.list("p");
    assert_eq!(stage.texts("p/a.txt"), ["edited", "precious"]);
    assert_lines(&stage.problems(), &["not a database", "not a database"]);
    let files = stage.tree(SPOOL);
    assert!(Spool::beside(&stage.context.vault_path()).size() < 400_000);
    assert!(cfg!(windows) || files.values().all(|(mode, _)| mode & 0o077 == 0));

    stage.remove(VAULT);
    stage.revert("rm b.txt");
    assert_eq!(
        (stage.read("p/b.txt").as_str(), waiting(&stage)),
        ("also precious", 0)
    );
    assert_eq!(stage.problems(), [""; 0]);
}

#[test]
fn an_entry_that_outlives_its_taking_in_is_not_added_twice_and_a_damaged_one_holds_up_no_other() {
    let stage = stage();
    let lock = occupy(&stage);
    stage.session("one").edit("a.txt", "edited");
    let entries = Spool::beside(&stage.context.vault_path()).entries();
    let first = std::fs::read(entries[0].0.to_path()).unwrap();
    std::fs::write(entries[1].0.to_path(), &first[..40]).unwrap();
    stage.session("one").begin_edit("b.txt");
    stage.write(&format!("{SPOOL}/.tmp-of-a-killed-hook"), "half");
    drop(lock);
    assert_eq!(stage.list("p").len(), 2);
    std::fs::write(entries[0].0.to_path(), first).unwrap();
    assert_eq!((stage.list("p").len(), stage.tree(SPOOL).len()), (2, 1));
    assert_eq!(stage.engine.check().unwrap().problems.len(), 1);
    assert!(repair(&stage).has_losses());
}

/// The vault must be sound afterwards.
fn repair(world: &World) -> RepairReport {
    let report = world.engine.repair(&world.engine.plan_repair().unwrap());
    assert_eq!(world.engine.check().unwrap().problems, []);
    report.unwrap()
}

fn cut_off(file: &std::path::Path, bytes: usize) {
    let whole = std::fs::read(file).unwrap();
    std::fs::write(file, &whole[..whole.len() - bytes]).unwrap();
}

#[test]
fn a_repair_mends_the_vault_from_the_spool_and_reports_what_the_spool_has_lost() {
    for is_spool_damaged in [false, true] {
        let mut stage = stage();
        stage.write("p/large", noise(1, 300_000));
        let saved = stage.save_all("p");
        stage.world.restart();
        cut_off(&stage.path(VAULT), 4096);
        stage
            .session("one")
            .run("rm large", || stage.remove("p/large"));
        if is_spool_damaged {
            let entries = Spool::beside(&stage.context.vault_path()).entries();
            cut_off(&entries[0].0.to_path(), 50_000);
        }
        let report = repair(&stage);
        assert_eq!(report.has_losses(), is_spool_damaged, "{report:?}");
        if !is_spool_damaged {
            stage.restore(&saved);
            assert!(std::fs::read(stage.path("p/large")).unwrap() == noise(1, 300_000));
        }
    }
}

#[test]
fn an_entry_needs_no_chunk_of_the_vaults() {
    let stage = stage();
    let text = hex::encode(noise(2, 100_000));
    stage.write("other/twin", &text);
    stage.save_all("other");
    stage.write("p/a.txt", &text);
    let lock = occupy(&stage);
    stage.session("one").edit("a.txt", "damaged");
    let prune = "PRAGMA foreign_keys = OFF; DELETE FROM entries; DELETE FROM snapshots; DELETE FROM blobs; DELETE FROM chunks; DELETE FROM packs";
    stage.vault().execute_batch(prune).unwrap();
    drop(lock);
    stage.list("p");
    assert!(stage.texts("p/a.txt").contains(&text));
}

#[test]
fn forgetting_covers_what_waits_and_what_was_read_before_it() {
    let stage = Stage::new(&[("key", "swordfish"), ("a.txt", "kept")]);
    let lock = occupy(&stage);
    stage.session("one").prompt("First");
    stage.session("one").begin_edit("key");
    let late = Spool::beside(&stage.context.vault_path())
        .entries()
        .remove(1)
        .0
        .to_path();
    let bytes = std::fs::read(&late).unwrap();
    std::fs::remove_file(&late).unwrap();
    stage.write(&format!("{SPOOL}/1-cut-short.entry"), "swordfish");
    stage.list("p");
    drop(lock);

    let plan = stage.engine.plan_forget(&stage.abs("p/key")).unwrap();
    stage.engine.forget(&plan).unwrap();
    assert!(plan.versions == 1 && stage.tree(SPOOL).is_empty());
    std::fs::write(late, bytes).unwrap();
    assert_eq!((stage.list("p").len(), waiting(&stage)), (2, 0));
    assert!(is_packed(&stage, b"kept") && !is_packed(&stage, b"swordfish"));
}

/// Runs `meddle` once, when a checkpoint has listed its files and is about to read them.
fn meddling(world: &World, meddle: impl Fn() + Send + Sync + 'static) -> Engine {
    let mut context = world.context.clone();
    let (clock, is_due) = (context.clock.clone(), AtomicBool::new(true));
    context.clock = Arc::new(move || {
        if is_due.swap(false, Ordering::SeqCst) {
            meddle();
        }
        clock()
    });
    Engine::open(context, drop)
}

#[test]
fn a_checkpoint_that_a_restore_comes_between_is_read_again() {
    let stage = stage();
    let good = stage.save_all("p");
    stage.write("p/b.txt", "damaged");
    stage.save_all("p");
    // Without a second reading, a.txt would be from after the restore, and b.txt from before it.
    stage.write("p/a.txt", "damaged");
    let (engine, plan) = (stage.engine.clone(), stage.plan(&good));
    let engine = meddling(&stage, move || drop(engine.apply(&plan).unwrap()));
    let taken = engine
        .checkpoint(&CheckpointRequest::new(stage.abs("p")))
        .unwrap();
    let taken = SnapshotRef::new(taken.snapshot.id, stage.abs("p"));
    let texts = ["p/a.txt", "p/b.txt"].map(|file| stage.cat(&taken, file).unwrap());
    assert_eq!(texts, ["precious", "also precious"]);
}
