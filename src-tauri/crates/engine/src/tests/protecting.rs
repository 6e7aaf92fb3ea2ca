//! The recorder, keeping, and the cap.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{
    Receiver, {self},
};
use std::time::{Duration, Instant};

use super::tools::OPENCODE;
use super::world::*;

struct Running {
    events: Receiver<Event>,
    _jobs: (Recorder, Watch),
}

fn start(world: &World) -> Running {
    let (sender, events) = mpsc::channel();
    let engine = Engine::open(world.context.clone(), move |event| drop(sender.send(event)));
    Running { events, _jobs: (engine.record(), engine.watch()) }
}

/// Gives up long before the recorder would look again unasked.
#[track_caller]
fn wait_until(mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(30), "it never came true");
        std::thread::sleep(Duration::from_millis(50));
    }
}

#[track_caller]
fn wait_for_title(world: &World, title: &str) {
    wait_until(|| world.list("p").first().is_some_and(|newest| newest.title == title));
}

fn protected(files: usize) -> World {
    let world = World::new();
    (0..files).for_each(|number| world.write(&format!("p/src/{number}.txt"), number.to_string()));
    world.engine.protect(&world.path("p")).unwrap();
    world
}

#[test]
fn it_catches_up_then_records_each_settled_change_and_stops_when_unprotected() {
    let world = protected(2);
    world.write("p/src/0.txt", "while nothing was running");
    assert!(!world.engine.protection(&world.abs("p/src")).unwrap().recording);
    let _running = start(&world);
    wait_for_title(&world, "Changed src/0.txt");
    assert!(world.engine.protection(&world.abs("p/src")).unwrap().recording);
    world.write("p/new/deep/a.txt", "one");
    wait_for_title(&world, "Added new/deep/a.txt");
    world.write("p/new/deep/a.txt", "two");
    wait_for_title(&world, "Changed new/deep/a.txt");

    world.write("q/a.txt", "one");
    world.engine.unprotect(&world.path("p")).and_then(|_| world.engine.protect(&world.path("q"))).unwrap();
    for text in ["two", "three"] {
        world.write("q/a.txt", text);
        wait_until(|| world.list("q").len() > 1 && world.texts("q/a.txt")[0] == text);
        world.write("p/src/1.txt", text);
    }
    assert_eq!(world.list("p").len(), 4);
}

#[test]
fn a_write_between_its_first_walk_and_its_first_watch_is_recorded() {
    // It reads the clock at each step of its start, which lets the write fall after each in turn.
    for step in 0..6 {
        let mut world = protected(1);
        let (late, readings, tester) = (world.path("p/late.txt"), AtomicUsize::new(0), std::thread::current().id());
        world.context.clock = Arc::new(move || {
            if std::thread::current().id() != tester && readings.fetch_add(1, Ordering::SeqCst) == step {
                std::fs::write(&late, "late").unwrap();
            }
            jiff::Timestamp::now()
        });
        world.restart();
        let _recorder = world.engine.record();
        wait_for_title(&world, "Added late.txt");
    }
}

#[test]
fn many_deletions_are_announced_and_brought_back_but_a_move_is_not_a_loss() {
    let world = protected(30);
    let running = start(&world);
    // Only once it has caught up: a move in the middle of that first look would be recorded as two steps.
    world.write("p/src/1.txt", "changed");
    wait_for_title(&world, "Changed src/1.txt");
    std::fs::rename(world.path("p/src"), world.path("p/lib")).unwrap();
    wait_for_title(&world, "Added 30 files, deleted 30 files");
    assert!(world.engine.losses().unwrap().is_empty());

    let whole = world.tree("p");
    for gone in ["p/lib", "p"] {
        world.remove(gone);
        wait_until(|| running.events.try_iter().any(|event| matches!(event, Event::FilesLost { files: 30, .. })));
        world.apply(&world.engine.plan(&Request::BringBack(world.abs("p"))).unwrap());
        assert_eq!((world.tree("p"), world.engine.losses().unwrap().len()), (whole.clone(), 0));
        wait_until(|| world.engine.protection(&world.abs("p")).unwrap().files == 30);
    }
    world.write("p/lib/0.txt", "after it came back");
    wait_for_title(&world, "Changed lib/0.txt");
}

#[test]
fn with_our_own_folders_inside_the_project_an_idle_vault_does_not_grow() {
    let mut world = World::new();
    (world.context.data_dir, world.context.cache_dir) = (world.abs("p/state/data"), world.abs("p/state/cache"));
    world.restart();
    world.write("p/a.txt", "one");
    world.engine.protect(&world.path("p")).unwrap();
    let _running = start(&world);
    for text in ["two", "three"] {
        world.write("p/a.txt", text);
        wait_until(|| !world.list("p").is_empty() && world.texts("p/a.txt")[0] == text);
        // Time enough for a checkpoint of its own writes.
        std::thread::sleep(Duration::from_secs(2));
    }
    assert_eq!(world.titles("p"), ["Changed a.txt (1)", "Changed a.txt (1)", "When it was protected (1)"]);
}

#[test]
fn a_large_changing_file_is_named_and_makes_nothing_grow() {
    let world = protected(1);
    let file = std::fs::File::create(world.path("p/disk.img")).unwrap();
    file.set_len(60 << 20).unwrap();
    let _running = start(&world);
    wait_for_title(&world, "Added disk.img");
    file.set_len(70 << 20).unwrap();
    world.write("p/src/0.txt", "changed");
    wait_for_title(&world, "Changed src/0.txt");
    assert_lines(
        &world.remarks(&world.engine.protection(&world.abs("p")).unwrap().left_out),
        &[".git", "p/disk.img: …limit of 50 MiB"],
    );
    assert!(world.vault_size() < 1 << 20 && std::fs::read_dir(world.path("p")).unwrap().count() == 2);
}

#[test]
#[cfg(target_os = "linux")]
fn at_the_watch_limit_it_polls_and_says_so() {
    let mut world = protected(1);
    world.context.most_folders_watched = 1;
    world.restart();
    let _recorder = world.engine.record();
    wait_until(|| world.engine.protection(&world.abs("p")).unwrap().polling.is_some());
    world.write("p/src/0.txt", "changed");
    wait_for_title(&world, "Changed src/0.txt");
    assert_lines(&world.problems(), &["p: …too many folders…polled"]);
}

#[test]
fn the_home_folder_and_a_disks_root_are_refused() {
    let world = World::new();
    let alias = cfg!(unix).then(|| (world.link("alias", world.path("")), world.path("alias")).1);
    for folder in [world.path(""), world.path("").ancestors().last().unwrap().into()].into_iter().chain(alias) {
        assert_eq!(failure(world.engine.protect(&folder)).code, Code::Refused);
    }
    assert_eq!(failure(world.engine.protect(&world.path("missing"))).code, Code::Io);
    assert!(world.engine.protected().unwrap().is_empty());
}

#[test]
fn after_the_other_tools_folders_are_deleted_versions_labels_and_prompts_still_open() {
    let world = World::new();
    (0..20).for_each(|number| world.write(&format!("p/{number}.txt"), "start"));
    world.backup("p", &[("0.txt", "from a backup")]);
    world.backup("other", &[("a.txt", "not protected")]);
    let step = world.opencode("p", "The wreck", &[&|| world.write("p/1.txt", "bad"), &|| world.remove("p/2.txt")]);
    let before = world.list("p");
    assert_eq!(world.engine.protect(&world.path("p")).unwrap().kept, 4);
    assert_eq!(world.list("p")[1..], before);
    // OpenCode's trees hold the other store's files too.
    let rows = "SELECT count(*) FROM entries WHERE path NOT LIKE '%.backups/%'";
    assert_eq!(world.vault().query_row(rows, [], |row| row.get(0)), Ok(19 + 1 + 21));

    // One that its tool goes on adding to is kept once.
    let claude = world.claude("p", "one");
    let prompt = claude.prompt("Go on", &[]);
    for file in ["3.txt", "4.txt"] {
        claude.first_edit(&prompt, file, "bad");
        world.list("p");
        assert_eq!(world.engine.keep().unwrap(), 1);
    }
    let all = world.list("p");
    let mut world = world;
    world.restart();
    [OPENCODE, ".claude", "p/.backups", ".cache"].iter().for_each(|folder| world.remove(folder));
    assert_eq!((all.len(), world.list("p")), (6, all));
    assert_eq!(world.texts("p/0.txt"), ["start", "from a backup"]);
    assert_eq!(world.names(&world.plan_prompt(&step, false).preview().write), ["p/1.txt", "p/2.txt"]);
    assert_eq!(world.names(&world.plan_prompt(&prompt, false).preview().write), ["p/3.txt", "p/4.txt"]);
}

#[test]
fn snapshots_are_kept_as_they_appear() {
    let world = protected(1);
    let _running = start(&world);
    let snapshot = world.backup("p", &[("src/0.txt", "from a backup")]);
    wait_until(|| world.engine.check().unwrap().snapshots == 2);
    world.remove("p/.backups");
    assert_eq!(world.cat(&snapshot, "p/src/0.txt").unwrap(), "from a backup");
}

#[test]
fn a_copy_ages_from_the_day_it_was_copied_and_is_not_copied_again_once_pruned() {
    let mut world = World::new();
    ["one", "two", "three"].iter().for_each(|text| drop(world.backup("p", &[("a.txt", text)])));
    world.write("p/a.txt", "live");
    world.engine.protect(&world.path("p")).unwrap();
    for (days, kept) in [(29, 4), (2, 2)] {
        world.wait(days);
        world.engine.prune_if_due().and_then(|()| world.engine.keep()).unwrap();
        assert_eq!((world.engine.check().unwrap().snapshots, world.list("p").len()), (kept, 4));
    }
}

fn by_hook(world: &World, command: &str) {
    let call = serde_json::json!({ "tool": "bash", "args": { "command": command }, "directory": world.abs("p") });
    world.engine.run_hook(Agent::Opencode, call.to_string().as_bytes(), &|_| {}).unwrap();
}

fn labels(world: &World) -> String {
    Vec::from_iter(world.list("p").into_iter().rev().filter_map(|snapshot| snapshot.label)).join(" ")
}

#[test]
fn pruning_by_age_spares_manual_checkpoints_and_a_protected_projects_state_at_the_cut_off() {
    let mut world = protected(1);
    for (label, days) in [("a", 0), ("b", 0), ("c", 40), ("d", 0), ("e", 3)] {
        world.write("p/src/0.txt", label);
        by_hook(&world, label);
        world.wait(days);
    }
    world.engine.prune_if_due().unwrap();
    assert_eq!(labels(&world), "When it was protected c d e");
}

#[test]
fn the_cap_takes_the_oldest_automatic_snapshots_first_and_never_blocks_a_restore() {
    let mut world = World::new();
    for number in 0..10 {
        world.write("p/a.bin", noise(number, 200_000));
        match number {
            1 => drop(world.save_with("p", |request| request.label = Some("manual".into()))),
            _ => by_hook(&world, &number.to_string()),
        }
    }
    let pinned = SnapshotRef::new(&world.list("p")[7].id, world.abs("p"));
    world.engine.set_pinned(&pinned, true).unwrap();
    assert_eq!(world.engine.vault_use().unwrap().cap, 2 << 30);
    world.engine.set_vault_cap(world.vault_size() - 500_000).and_then(|()| world.engine.prune_if_due()).unwrap();
    assert_eq!(world.list("p").len(), 10);
    assert_lines(&world.problems(), &["vault.db: …over its cap"]);

    world.wait(3);
    world.engine.prune_if_due().unwrap();
    assert_eq!((labels(&world).as_str(), world.problems()), ("manual 2 5 6 7 8 9", vec![]));

    world.engine.set_vault_cap(1).and_then(|()| world.engine.prune_if_due()).unwrap();
    assert_eq!(labels(&world), "manual 2 8 9", "what is on disk has not begun to age");
    assert!(world.restore(&pinned).pre_restore.is_some());
    world.undo();
    assert_eq!(std::fs::read(world.path("p/a.bin")).unwrap(), noise(9, 200_000));
}
