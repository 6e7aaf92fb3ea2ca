//! Pruning the vault, and the settings for it.

use super::pruning::reasons;
use super::world::*;

/// Each restore saves another damaged version.
fn restore_times(world: &World, times: u8) {
    let snapshot = world.backup("p", &[("a.txt", "good")]);
    for number in 0..times {
        world.write("p/a.txt", noise(number, 50_000));
        world.restore(&snapshot);
    }
}

fn saved(world: &World) -> usize {
    world
        .engine
        .check()
        .map(|report| (report.problems.is_empty()).then_some(report.snapshots))
        .unwrap()
        .unwrap()
}

#[test]
fn automatic_pruning_takes_only_the_vault_and_leaves_the_last_20_undo_points() {
    let mut world = World::new();
    restore_times(&world, 25);
    (0..3).for_each(|_| drop(world.backup("p", &[("a.txt", "good")])));
    let project = world.tree("p");
    for (days, left) in [(29, 25), (2, 20)] {
        world.wait(days);
        world.list("p");
        world.engine.prune_if_due().unwrap();
        assert_eq!((saved(&world), &world.tree("p")), (left, &project));
    }
    (0..20).for_each(|_| drop(world.undo()));
    assert_eq!(
        std::fs::read(world.path("p/a.txt")).unwrap(),
        noise(5, 50_000)
    );
    assert!(world.engine.undo_state(None).unwrap().undo.is_none());
}

#[test]
fn automatic_pruning_leaves_the_last_48_hours_and_does_nothing_with_settings_that_it_cannot_read() {
    let mut world = World::new();
    restore_times(&world, 22);
    world.engine.set_limits(Limits::new(1, 1)).unwrap();
    world.engine.prune_if_due().unwrap();
    assert_eq!(saved(&world), 22);

    world.wait(400);
    for settings in [
        r#"{"retentionDays": 0,"#,
        r#"{"retentionDays": -1}"#,
        r#"{"retentionDays": 0}"#,
    ] {
        world.write(".config/backtrail/settings.json", settings);
        world.engine.prune_if_due().unwrap();
        assert_eq!(saved(&world), 22, "{settings}");
    }
}

#[test]
fn pruning_the_vault_gives_the_room_back() {
    let mut world = World::new();
    restore_times(&world, 10);
    world.wait(2);
    let size = || crate::sqlite::size(&world.abs(".local/share/backtrail/vault.db"));
    let plan = world.plan_prune(1, 0).only(|store| store.own);
    let before = size();
    assert_lines(&reasons(&plan), &["NewestThatDiffers…a.txt"]);
    world.prune(&plan);
    assert!(
        plan.bytes >= 450_000 && before - size() >= 400_000,
        "{} {before} {}",
        plan.bytes,
        size()
    );
    world.undo();
    assert_eq!(
        std::fs::read(world.path("p/a.txt")).unwrap(),
        noise(9, 50_000)
    );
}

#[test]
fn a_restore_that_was_undone_does_not_become_undoable_again_when_its_undo_is_pruned() {
    let mut world = World::new();
    world.write("p/a.txt", "damaged");
    let report = world.restore(&world.backup("p", &[("a.txt", "good")]));
    world.undo();
    world
        .engine
        .set_pinned(
            &SnapshotRef::new(report.pre_restore.unwrap(), world.abs("p")),
            true,
        )
        .unwrap();
    world.wait(2);
    world.write("p/a.txt", "good");
    world.prune(&world.plan_prune(1, 0).only(|store| store.own));

    let state = world.engine.undo_state(None).unwrap();
    assert!(
        saved(&world) == 1 && state.undo.is_none() && state.redo.is_none(),
        "{state:?}"
    );
}

#[test]
fn an_interrupted_restore_is_never_pruned() {
    let mut world = World::new();
    restore_times(&world, 2);
    world
        .vault()
        .execute_batch("UPDATE restores SET finished = 0 WHERE number = 1")
        .unwrap();
    world.wait(2);
    assert_lines(
        &reasons(&world.plan_prune(1, 0).only(|store| store.own)),
        &["NewestThatDiffers", "RestoreInterrupted"],
    );
}

#[test]
fn the_plugins_own_retention_is_read_as_it_reads_it() {
    let mut world = World::new();
    assert!(world.engine.tool_retention(30).unwrap().is_empty());
    world.backup("p", &[("a.txt", "old")]);
    world.list("p");
    let facts = |world: &World, ours| {
        let tool = world.engine.tool_retention(ours).unwrap().remove(0);
        (
            tool.days,
            tool.sooner,
            tool.would_delete,
            tool.overridden_by.is_some(),
        )
    };
    assert_eq!(
        [30, 90, 0].map(|ours| facts(&world, ours)),
        [
            (30, false, 1, false),
            (30, true, 1, false),
            (30, true, 0, false)
        ]
    );
    for (file, days) in [
        (r#"{"retentionDays": 7.9}"#, 7),
        (r#"{"retentionDays": -1}"#, 0),
        (r#"{"retentionDays": 7,}"#, 30),
    ] {
        world.write(".config/opencode/auto-backup.json", file);
        assert_eq!(facts(&world, 30).0, days, "{file}");
    }
    world
        .context
        .env
        .insert("OPENCODE_BACKUP_RETENTION_DAYS".into(), "5".into());
    world.restart();
    assert_eq!(facts(&world, 30), (5, true, 1, true));
    world.write(
        ".config/opencode/opencode.json",
        r#"{"plugin": [["opencode-local-backup", {"retentionDays": 3}]]}"#,
    );
    assert_eq!(facts(&world, 30).0, 3);
}

#[test]
fn writing_the_plugins_retention_keeps_its_other_keys_and_never_replaces_a_broken_file() {
    let world = World::new();
    let file = ".config/opencode/auto-backup.json";
    world.write(
        file,
        r#"{"rootDir": "/w", "retentionDays": 7, "mine": [1]}"#,
    );
    world.engine.set_tool_retention("dot-backups", 90).unwrap();
    assert_eq!(
        world.read(file).replace([' ', '\n'], ""),
        r#"{"rootDir":"/w","retentionDays":90,"mine":[1]}"#
    );

    world.write(file, "{ // mine");
    assert_eq!(
        failure(world.engine.set_tool_retention("dot-backups", 90)).code,
        Code::Settings
    );
    assert_eq!(world.read(file), "{ // mine");
}

#[test]
fn the_vault_never_counts_on_a_copy_that_another_tool_may_delete() {
    let mut world = World::new();
    restore_times(&world, 1);
    world.wait(40);
    world.go_back(29);
    world.backup("p", &[("a.txt", "newer")]);
    assert_lines(
        &reasons(&world.plan_prune(30, 0).only(|store| store.own)),
        &["NewestThatDiffers…a.txt…Vault"],
    );
}
