//! The service: recording, the lease, importing, and the cap.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use super::tools::OPENCODE;
use super::world::*;

/// A service with an engine of its own. Like one in another process, it shares only the disk with the world's engine.
struct Running {
    engine: Engine,
    events: Receiver<Event>,
    service: Service,
}

fn start(world: &World) -> Running {
    start_with(world, |_| {})
}

/// `listener` runs inside whichever job sends the event, so it can stall or crash that job.
fn start_with(world: &World, listener: impl Fn(&Event) + Send + Sync + 'static) -> Running {
    let (sender, events) = mpsc::channel();
    let engine = Engine::open(world.context.clone(), move |event| {
        listener(&event);
        let _ = sender.send(event);
    });
    Running {
        service: engine.start_service(),
        engine,
        events,
    }
}

impl Running {
    #[track_caller]
    fn wait_for_event(&self, is_wanted: impl Fn(&Event) -> bool) {
        wait_until(|| self.events.try_iter().any(|event| is_wanted(&event)));
    }

    /// Waits for the index to hold that many snapshots, without refreshing it.
    #[track_caller]
    fn wait_for_snapshots(&self, count: usize) {
        wait_until(|| {
            self.engine
                .snapshots(&Filter::default(), 0, None)
                .unwrap()
                .len()
                == count
        });
    }
}

/// Gives up long before the recorder's next rescan.
#[track_caller]
fn wait_until(mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(
            started.elapsed() < Duration::from_secs(30),
            "it never came true"
        );
        std::thread::sleep(Duration::from_millis(50));
    }
}

#[track_caller]
fn wait_for_title(world: &World, title: &str) {
    wait_until(|| {
        world
            .list("p")
            .first()
            .is_some_and(|newest| newest.title == title)
    });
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
    assert!(
        !world
            .engine
            .protection(&world.abs("p/src"))
            .unwrap()
            .recording
    );
    let _running = start(&world);
    wait_for_title(&world, "Changed src/0.txt");
    assert!(
        world
            .engine
            .protection(&world.abs("p/src"))
            .unwrap()
            .recording
    );
    world.write("p/new/deep/a.txt", "one");
    wait_for_title(&world, "Added new/deep/a.txt");
    world.write("p/new/deep/a.txt", "two");
    wait_for_title(&world, "Changed new/deep/a.txt");

    world.write("q/a.txt", "one");
    world
        .engine
        .unprotect(&world.path("p"))
        .and_then(|_| world.engine.protect(&world.path("q")))
        .unwrap();
    for text in ["two", "three"] {
        world.write("q/a.txt", text);
        wait_until(|| world.list("q").len() > 1 && world.texts("q/a.txt")[0] == text);
        world.write("p/src/1.txt", text);
    }
    assert_eq!(world.list("p").len(), 4);
}

#[test]
fn one_service_holds_the_lease_and_another_takes_over_when_it_stops() {
    let world = protected(1);
    let service = || world.engine.protection(&world.abs("p")).unwrap().service;
    assert_eq!(service(), None);
    let first = start(&world);
    let second = start(&world);
    world.write("p/src/0.txt", "under the first");
    wait_for_title(&world, "Changed src/0.txt");
    assert!(first.service.holds_lease() && !second.service.holds_lease());
    let first_status = service().unwrap();
    assert_eq!(first_status.pid, std::process::id());

    drop(first);
    world.write("p/between.txt", "while neither had the lease");
    wait_for_title(&world, "Added between.txt");
    assert!(second.service.holds_lease() && service().unwrap().since > first_status.since);
    drop(second);
    assert_eq!(service(), None);
    assert!(!world.engine.protection(&world.abs("p")).unwrap().recording);
}

#[test]
fn without_the_lease_a_service_writes_nothing_but_follows_the_stores_and_the_disk_and_tells_of_a_loss()
 {
    let world = protected(30);
    // This stands for a holder that does no work, so any write to the vault would be the waiting service's.
    let lease =
        std::fs::File::create(world.context.data_dir.child("service.lock").to_path()).unwrap();
    lease.lock().unwrap();
    let waiting = start(&world);
    wait_until(|| {
        world.write("p/src/0.txt", "changed");
        waiting
            .events
            .try_iter()
            .any(|event| matches!(event, Event::DiskChanged { .. }))
    });
    world.backup("p", &[("src/0.txt", "from a backup")]);
    waiting.wait_for_snapshots(2);

    world.remove("p/src");
    by_hook(&world, "make");
    waiting.wait_for_event(|event| matches!(event, Event::FilesLost { files: 30, .. }));
    // Stopping waits for every job, so nothing that it had begun can be missed here.
    drop(waiting);
    assert_eq!(
        world.engine.check().unwrap().snapshots,
        2,
        "only the first checkpoint and the hook's are there"
    );
    assert!(!world.exists(".cache/backtrail/last-pruned"));
}

#[test]
#[cfg(unix)]
fn a_service_whose_lock_file_is_deleted_takes_the_lease_again() {
    let world = protected(1);
    let _running = start(&world);
    std::fs::remove_file(world.context.data_dir.child("service.lock").to_path()).unwrap();
    wait_until(|| world.engine.protection(&world.abs("p")).unwrap().recording);
}

#[test]
fn a_job_that_panics_is_reported_to_other_processes_and_restarted() {
    let world = protected(1);
    let has_crashed = AtomicBool::new(false);
    let running = start_with(&world, move |event| {
        let is_saving = matches!(
            event,
            Event::Progress(Progress {
                phase: Phase::Comparing | Phase::Saving,
                ..
            })
        );
        assert!(
            !is_saving || has_crashed.swap(true, Ordering::SeqCst),
            "a planted fault"
        );
    });
    // Most progress events are dropped, so it may take more than one checkpoint to send one.
    for round in 0.. {
        world.write("p/src/0.txt", format!("round {round}"));
        wait_until(|| {
            !world.list("p").is_empty() && world.texts("p/src/0.txt")[0] == format!("round {round}")
        });
        if !world.problems().is_empty() {
            break;
        }
        assert!(round < 10, "the recorder never crashed");
    }
    assert_lines(
        &world.problems(),
        &["records protected projects crashed…a planted fault…restarted"],
    );
    world.write("p/after.txt", "after the crash");
    wait_for_title(&world, "Added after.txt");
    assert!(running.service.holds_lease() && world.engine.check().unwrap().problems.is_empty());

    // A service that is killed leaves its status file behind.
    let status = world.read(".local/share/backtrail/service.json");
    drop(running);
    world.write(".local/share/backtrail/service.json", status);
    assert_lines(&world.problems(), &[]);
    assert_eq!(
        world.engine.protection(&world.abs("p")).unwrap().service,
        None
    );
    let _next = start(&world);
    assert_lines(&world.problems(), &[]);
}

#[test]
fn a_search_that_never_ends_delays_neither_a_checkpoint_nor_a_new_snapshot() {
    let world = protected(1);
    let (enter, entered) = mpsc::channel();
    let (release, released) = mpsc::channel::<()>();
    let released = parking_lot::Mutex::new(released);
    let running = start_with(&world, move |event| {
        if matches!(event, Event::SearchFinished) {
            let _ = enter.send(());
            let _ = released.lock().recv();
        }
    });
    // Declared last, so that it is dropped first, and frees the searcher before the service waits for it.
    let _release = release;
    entered.recv_timeout(Duration::from_secs(30)).unwrap();
    running.service.search();
    world.write("p/src/0.txt", "changed");
    running.wait_for_snapshots(2);
    world.backup("p", &[("src/0.txt", "from a backup")]);
    running.wait_for_snapshots(3);
    assert!(running.service.is_searching());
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
        running.wait_for_event(|event| matches!(event, Event::FilesLost { files: 30, .. }));
        world.apply(
            &world
                .engine
                .plan(&Request::BringBack {
                    project: world.abs("p"),
                    loss: None,
                })
                .unwrap(),
        );
        assert_eq!(
            (world.tree("p"), world.engine.losses().unwrap().len()),
            (whole.clone(), 0)
        );
        wait_until(|| world.engine.protection(&world.abs("p")).unwrap().files == 30);
    }
    world.write("p/lib/0.txt", "after it came back");
    wait_for_title(&world, "Changed lib/0.txt");
}

#[test]
fn with_our_own_folders_inside_the_project_an_idle_vault_does_not_grow() {
    let mut world = World::new();
    world.context.data_dir = world.abs("p/state/data");
    world.context.cache_dir = world.abs("p/state/cache");
    world.restart();
    world.write("p/a.txt", "one");
    world.write("q/a.txt", "one");
    for project in ["p", "q"] {
        world.engine.protect(&world.path(project)).unwrap();
    }
    let _running = start(&world);
    for text in ["two", "three"] {
        // The recorder takes changes in order. So once it has saved q, it has dealt with its own earlier writes in p.
        for file in ["p/a.txt", "q/a.txt"] {
            world.write(file, text);
            wait_until(|| !world.list(&file[..1]).is_empty() && world.texts(file)[0] == text);
        }
    }
    assert_eq!(
        world.titles("p"),
        [
            "Changed a.txt (1)",
            "Changed a.txt (1)",
            "When it was protected (1)"
        ]
    );
}

#[test]
fn a_large_changing_file_is_named_and_makes_nothing_grow() {
    let world = protected(1);
    world.engine.set_project_budget(1 << 20).unwrap();
    let file = std::fs::File::create(world.path("p/disk.img")).unwrap();
    file.set_len(60 << 20).unwrap();
    let _running = start(&world);
    wait_for_title(&world, "Added disk.img");
    file.set_len(70 << 20).unwrap();
    world.write("p/src/0.txt", "changed");
    wait_for_title(&world, "Changed src/0.txt");
    assert_lines(
        &world.remarks(&world.engine.protection(&world.abs("p")).unwrap().left_out),
        &["p/disk.img: OverBudget"],
    );
    assert!(
        world.vault_size() < 1 << 20 && std::fs::read_dir(world.path("p")).unwrap().count() == 2
    );
}

#[test]
#[cfg(target_os = "linux")]
fn at_the_watch_limit_it_polls_and_says_so() {
    let mut world = protected(1);
    world.context.most_folders_watched = 1;
    world.restart();
    let _running = start(&world);
    wait_until(|| {
        world
            .engine
            .protection(&world.abs("p"))
            .unwrap()
            .polling
            .is_some()
    });
    world.write("p/src/0.txt", "changed");
    wait_for_title(&world, "Changed src/0.txt");
    // The follower is at the same limit, and says so too.
    wait_until(|| world.problems().len() == 2);
    assert_lines(
        &world.problems(),
        &[
            "p: …too many folders…once a minute",
            "p: …too many folders…polled",
        ],
    );
}

#[test]
fn the_home_folder_and_a_disks_root_are_refused() {
    let world = World::new();
    let alias = cfg!(unix).then(|| (world.link("alias", world.path("")), world.path("alias")).1);
    for folder in [
        world.path(""),
        world.path("").ancestors().last().unwrap().into(),
    ]
    .into_iter()
    .chain(alias)
    {
        assert_eq!(failure(world.engine.protect(&folder)).code, Code::Refused);
    }
    assert_eq!(
        failure(world.engine.protect(&world.path("missing"))).code,
        Code::Io
    );
    assert!(world.engine.protected().unwrap().is_empty());
}

#[test]
fn after_the_other_tools_folders_are_deleted_versions_labels_and_prompts_still_open() {
    let world = World::new();
    (0..20).for_each(|number| world.write(&format!("p/{number}.txt"), "start"));
    world.backup("p", &[("0.txt", "from a backup")]);
    world.backup("other", &[("a.txt", "not protected")]);
    let step = world.opencode(
        "p",
        "The wreck",
        &[&|| world.write("p/1.txt", "bad"), &|| {
            world.remove("p/2.txt")
        }],
    );
    let before = world.list("p");
    assert_eq!(world.engine.protect(&world.path("p")).unwrap().kept, 4);
    assert_eq!(world.list("p")[1..], before);
    // OpenCode's trees hold the other store's files too.
    let rows = "SELECT count(*) FROM entries WHERE path NOT LIKE '%.backups/%'";
    assert_eq!(
        world.vault().query_row(rows, [], |row| row.get(0)),
        Ok(19 + 1 + 21)
    );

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
    [OPENCODE, ".claude", "p/.backups", ".cache"]
        .iter()
        .for_each(|folder| world.remove(folder));
    assert_eq!((all.len(), world.list("p")), (6, all));
    assert_eq!(world.texts("p/0.txt"), ["start", "from a backup"]);
    assert_eq!(
        world.names(&world.plan_prompt(&step, false).preview().write),
        ["p/1.txt", "p/2.txt"]
    );
    assert_eq!(
        world.names(&world.plan_prompt(&prompt, false).preview().write),
        ["p/3.txt", "p/4.txt"]
    );
}

#[test]
fn snapshots_are_imported_as_they_appear() {
    let world = protected(1);
    let _running = start(&world);
    let snapshot = world.backup("p", &[("src/0.txt", "from a backup")]);
    // The recorder may catch the store half written, and save that too.
    wait_until(|| {
        world
            .vault()
            .prepare("SELECT 1 FROM snapshots WHERE origin NOT NULL")
            .unwrap()
            .exists([])
            .unwrap()
    });
    world.remove("p/.backups");
    assert_eq!(
        world.cat(&snapshot, "p/src/0.txt").unwrap(),
        "from a backup"
    );
}

#[test]
fn a_copy_ages_from_the_day_it_was_copied_and_is_not_copied_again_once_pruned() {
    let mut world = World::new();
    ["one", "two", "three"]
        .iter()
        .for_each(|text| drop(world.backup("p", &[("a.txt", text)])));
    world.write("p/a.txt", "live");
    world.engine.protect(&world.path("p")).unwrap();
    for (days, kept) in [(29, 4), (2, 2)] {
        world.wait(days);
        world
            .engine
            .prune_if_due()
            .and_then(|()| world.engine.keep())
            .unwrap();
        assert_eq!(
            (
                world.engine.check().unwrap().snapshots,
                world.list("p").len()
            ),
            (kept, 4)
        );
    }
}

fn by_hook(world: &World, command: &str) {
    let call = serde_json::json!({ "tool": "bash", "args": { "command": command }, "directory": world.abs("p") });
    world
        .engine
        .run_hook(Agent::Opencode, call.to_string().as_bytes(), &|_| {})
        .unwrap();
}

fn labels(world: &World) -> String {
    Vec::from_iter(
        world
            .list("p")
            .into_iter()
            .rev()
            .filter_map(|snapshot| snapshot.label),
    )
    .join(" ")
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
    world
        .engine
        .set_vault_cap(world.vault_size() - 500_000)
        .and_then(|()| world.engine.prune_if_due())
        .unwrap();
    assert_eq!(world.list("p").len(), 10);
    assert_lines(&world.problems(), &["vault.db: …over its cap"]);

    world.wait(3);
    world.engine.prune_if_due().unwrap();
    let with_copies = |world: &World| {
        let has_copy = |snapshot: &Snapshot| {
            let name = SnapshotRef::new(&snapshot.id, world.abs("p"));
            (world
                .engine
                .write_stored(&name, &world.abs("p/a.bin"), &mut std::io::sink()))
            .is_ok()
        };
        let snapshots = world.list("p").into_iter().rev().filter(has_copy);
        Vec::from_iter(snapshots.filter_map(|snapshot| snapshot.label)).join(" ")
    };
    assert_eq!(with_copies(&world), "manual 2 5 6 7 8 9");
    assert_lines(&world.problems(), &["p: To fit the vault's cap"]);

    world
        .engine
        .set_vault_cap(1)
        .and_then(|()| world.engine.prune_if_due())
        .unwrap();
    assert_eq!(
        with_copies(&world),
        "manual 2 8 9",
        "what is on disk has not begun to age"
    );
    assert!(world.restore(&pinned).pre_restore.is_some());
    world.undo();
    assert_eq!(
        std::fs::read(world.path("p/a.bin")).unwrap(),
        noise(9, 200_000)
    );
}
