//! A version ages from when it was last on disk.

use super::world::*;

const SETTINGS: &str = ".config/backtrail/settings.json";

impl World {
    fn after_pruning(&self, path: &str) -> Vec<String> {
        self.engine.prune_if_due().unwrap();
        self.list("p");
        self.texts(path)
    }
}

#[test]
fn a_hook_that_finds_nothing_new_keeps_its_state_alive() {
    let hooks: [fn(&World); 2] = [
        |world| world.hook("p", "rm a.txt"),
        |world| world.hook_before_write("p", "p/a.txt"),
    ];
    for hook in hooks {
        let mut world = World::new();
        world.write("p/a.txt", "precious");
        hook(&world);
        world.wait(31);
        hook(&world);
        assert_eq!(world.after_pruning("p/a.txt"), ["precious"]);
        for text in ["bad", "worse"] {
            world.write("p/a.txt", text);
            hook(&world);
        }
        world.wait(29);
        assert_eq!(world.after_pruning("p/a.txt"), ["worse", "bad", "precious"]);
        world.wait(2);
        assert_eq!(world.after_pruning("p/a.txt"), ["worse", "bad"]);
    }
}

#[test]
fn an_old_snapshot_ages_from_the_day_that_its_version_was_seen_to_go() {
    let saves: [fn(&World); 2] = [
        |world| world.engine.catch_up(&world.abs("p")).unwrap(),
        |world| world.hook_before_write("p", "p/a.txt"),
    ];
    for (save, (cap, days)) in saves
        .into_iter()
        .flat_map(|save| [(0, 30), (100, 2)].map(|limit| (save, limit)))
    {
        let mut world = World::new();
        world.engine.set_vault_cap(cap).unwrap();
        world.write("p/a.txt", "lasted");
        save(&world);
        world.wait(100);
        assert_eq!(
            world.after_pruning("p/a.txt"),
            ["lasted"],
            "it is still on disk"
        );
        for text in ["bad", "worse"] {
            world.write("p/a.txt", text);
            save(&world);
        }
        world.wait(days - 1);
        assert_eq!(world.after_pruning("p/a.txt"), ["worse", "bad", "lasted"]);
        world.wait(2);
        assert_eq!(world.after_pruning("p/a.txt"), ["worse", "bad"]);
    }
}

#[test]
fn the_cap_takes_what_has_been_off_the_disk_longest_and_not_what_was_saved_first() {
    let mut world = World::new();
    let save = |world: &mut World, file: &str, seed: u8| {
        world.write(
            file,
            format!("{seed} {}", crate::model::hex(&noise(seed, 200_000))),
        );
        world.hook_before_write("p", file);
        world.wait(3);
    };
    for (file, seed) in [
        ("p/lasted", 1),
        ("p/brief", 2),
        ("p/brief", 3),
        ("p/brief", 4),
        ("p/lasted", 5),
        ("p/lasted", 6),
    ] {
        save(&mut world, file, seed);
    }
    world
        .engine
        .set_vault_cap(world.vault_size() - 100_000)
        .unwrap();
    assert_eq!(
        ["p/lasted", "p/brief"].map(|file| world.after_pruning(file).len()),
        [3, 2]
    );
}

#[test]
fn missing_settings_never_prune_more_than_the_limits_that_were_last_in_force() {
    let losses: [fn(&mut World); 3] = [
        |world| world.remove(SETTINGS),
        |world| world.context.config_dir = world.path("snap/config"),
        |world| {
            world.remove(SETTINGS);
            world.engine.add_root(&world.path("p")).unwrap();
        },
    ];
    let choices: [fn(&World); 2] = [
        |world| {
            world
                .engine
                .set_limits(Limits::new(90, 0))
                .and_then(|()| world.engine.set_vault_cap(0))
                .unwrap()
        },
        |world| {
            world.write(SETTINGS, r#"{ "retentionDays": 90, "vaultCapBytes": 0 }"#);
            world.engine.prune_if_due().unwrap();
        },
    ];
    for (lose, choose) in losses
        .into_iter()
        .flat_map(|lose| choices.map(|choose| (lose, choose)))
    {
        let mut world = World::new();
        choose(&world);
        for text in ["1", "2", "3", "4"] {
            world.write("p/a.txt", text);
            world.hook("p", "make");
        }
        lose(&mut world);
        world.wait(60);
        assert_eq!(
            (
                world.after_pruning("p/a.txt").len(),
                world.engine.vault_use().unwrap().cap
            ),
            (4, 0)
        );
        world.engine.set_limits(Limits::new(30, 0)).unwrap();
        assert_eq!(
            world.after_pruning("p/a.txt").len(),
            2,
            "a limit that is chosen again counts"
        );
    }
}

#[test]
fn missing_settings_do_not_keep_a_stricter_limit_and_an_unreadable_record_prunes_nothing() {
    let world = World::new();
    world.engine.set_limits(Limits::new(1, 1)).unwrap();
    world.remove(SETTINGS);
    assert_eq!(world.engine.limits().unwrap(), Limits::new(30, 0));
    world.write(".local/share/backtrail/last-limits.json", "{ \"retention");
    assert_eq!(world.engine.limits().unwrap(), Limits::new(0, 0));
}
