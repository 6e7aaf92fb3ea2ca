//! Going back to a time after deletions and moves, which leave files' own times as they were.

use jiff::Timestamp;

use super::world::*;

impl World {
    fn rename(&self, from: &str, to: &str) {
        std::fs::rename(self.path(from), self.path(to)).unwrap();
    }

    /// A time that is after all that has been written so far, and before all that follows, by the disk's own clock too.
    fn moment(&self) -> Timestamp {
        let disk_time = || {
            self.write("clock", "tick");
            Timestamp::try_from(self.path("clock").metadata().unwrap().modified().unwrap()).unwrap()
        };
        let wait_past =
            |time: Timestamp| while disk_time().as_millisecond() <= time.as_millisecond() {};
        wait_past(self.context.now());
        let moment = self.context.now();
        wait_past(moment);
        moment
    }

    fn go_back_to(&self, time: Timestamp, path: &str, purge: bool) -> Report {
        self.list("p");
        let request = TimeRequest {
            purge,
            ..TimeRequest::new(vec![self.abs(path)], Some(time))
        };
        self.apply(&self.engine.plan(&Request::At(request)).unwrap())
    }
}

fn project() -> World {
    let world = World::new();
    for path in [
        "p/.git/HEAD",
        "p/README",
        "p/src/a.js",
        "p/src/b.js",
        "p/src/deep/c.js",
        "p/new/a.js",
        "p/new/deep/c.js",
    ] {
        world.write(path, path);
    }
    world.moment();
    world
}

type Change = fn(&World);

const ACCIDENTS: [Change; 12] = [
    |world| world.remove("p/src/a.js"),
    |world| world.remove("p/src"),
    |world| world.remove("p/src/deep"),
    |world| world.rename("p/src/a.js", "p/src/z.js"),
    |world| world.rename("p/src", "p/lib"),
    |world| world.rename("p/src", "outside"),
    |world| world.rename("p/new/a.js", "p/src/a.js"),
    |world| (world.remove("p/src"), world.rename("p/new", "p/src")).1,
    |world| {
        (
            world.remove("p/src/deep"),
            world.rename("p/new/deep", "p/src/deep"),
        )
            .1
    },
    |world| {
        (
            world.rename("p/src", "p/x"),
            world.rename("p/new", "p/src"),
            world.rename("p/x", "p/new"),
        )
            .2
    },
    |world| {
        (
            world.remove("p/src"),
            world.rename("p/new", "p/src"),
            world.write("p/src/extra.js", ""),
        )
            .2
    },
    |world| (world.remove("p/src"), world.write("p/src/a.js", "")).1,
];

#[test]
fn every_file_comes_back_whichever_hooks_ran_around_the_accident() {
    // Before the time, before the accident, and after it.
    let hooks = [
        [true, true, true],
        [true, true, false],
        [true, false, true],
        [true, false, false],
        [false, true, true],
        [false, true, false],
    ];
    for (number, accident) in ACCIDENTS.iter().enumerate() {
        for [earlier, before, after] in hooks {
            let world = project();
            let hook_if = |is_called: bool| is_called.then(|| world.hook("p", "anything"));
            let good = world.tree("p");
            hook_if(earlier);
            let time = world.moment();
            hook_if(before);
            world.moment();
            accident(&world);
            hook_if(after);

            let is_exact = earlier && before;
            let report = world.go_back_to(time, "p", is_exact);
            let mut now = world.tree("p");
            now.retain(|path, _| is_exact || good.contains_key(path));
            assert!(
                now == good,
                "accident {number} with hooks {earlier} {before} {after}: {report:#?}"
            );
            assert!(
                report.skipped.is_empty() || !earlier,
                "accident {number}: {report:#?}"
            );
        }
    }
}

#[test]
fn what_was_written_or_moved_between_two_hooks_counts_from_when_it_happened() {
    let changes: [(Change, &str); 3] = [
        (|world| world.write("p/src/a.js", "by hand"), "by hand"),
        (
            |world| world.rename("p/new/a.js", "p/src/a.js"),
            "p/new/a.js",
        ),
        (
            |world| (world.remove("p/src"), world.rename("p/new", "p/src")).1,
            "p/new/a.js",
        ),
    ];
    for (change, text) in changes {
        let world = project();
        world.hook("p", "first");
        let before = world.moment();
        change(&world);
        let after = world.moment();
        world.hook("p", "rm -r src");
        world.remove("p/src");
        for (time, expected) in [(after, text), (before, "p/src/a.js")] {
            world.go_back_to(time, "p/src", false);
            assert_eq!(world.read("p/src/a.js"), expected);
        }
    }
}

#[test]
fn a_file_that_had_gone_by_then_stays_gone() {
    let world = project();
    world.hook("p", "rm src/a.js");
    world.moment();
    world.remove("p/src/a.js");
    let time = world.moment();
    world.hook("p", "rm README");
    world.remove("p/README");
    // Windows has no change time to show that `src` was not swapped since, so there the file comes back too.
    let written = &["p/README", "p/src/a.js"][..if cfg!(windows) { 2 } else { 1 }];
    assert_eq!(
        world.names(&world.go_back_to(time, "p", false).written),
        written
    );
}

#[test]
fn what_a_restore_wrote_counts_as_recorded() {
    let world = project();
    let good = world.save_all("p");
    world.write("p/README", "damaged");
    world.restore(&good);
    let time = world.moment();
    world.remove("p/README");
    world.go_back_to(time, "p/README", false);
    assert_eq!(world.read("p/README"), "p/README");
}

#[test]
fn a_folder_that_is_swapped_for_one_written_after_the_last_record_comes_back_or_is_named() {
    for is_hidden in [false, true] {
        let world = project();
        world.hook("p", "first");
        world.moment();
        world.write("p/new/a.js", "bad");
        let time = world.moment();
        world.remove("p/src");
        world.rename("p/new", "p/src");
        if is_hidden {
            world.write("p/src/extra.js", "");
        }
        let report = world.go_back_to(time, "p/src/a.js", false);
        let is_named = is_hidden || cfg!(windows);
        assert_eq!(
            (report.skipped.len(), report.written.len()),
            (usize::from(is_named), usize::from(!is_named))
        );
    }
}

#[test]
fn whatever_was_asked_for_and_has_no_copy_is_named() {
    type Story = fn(&World) -> Timestamp;
    let stories: [(Story, &str); 5] = [
        (
            |world| {
                world.hook("p", "make");
                world.hook_before_write("p", "p/made.txt");
                world.write("p/made.txt", "only here");
                (world.moment(), world.remove("p/made.txt")).0
            },
            "p/made.txt: …about to create it",
        ),
        (
            |world| {
                world.hook_before_write("p", "p/src/a.js");
                (world.moment(), world.write("p/README", "damaged")).0
            },
            "p/README: NeverCopied",
        ),
        (
            |world| {
                let time = world.moment();
                world.write("p/README", "damaged");
                (time, world.hook("p", "make")).0
            },
            "p/README: NeverCopied",
        ),
        (
            |world| {
                world.hook_before_write("p", "p/README");
                world.write("p/README", "the edit");
                (world.moment(), world.write("p/README", "p/README")).0
            },
            "p/README: NoCopyAfterEdit",
        ),
        (
            |world| {
                world.engine.set_project_budget(0).unwrap();
                world.write("p/.gitignore", "data/\n");
                ["p/data/rows.csv", "p/node_modules/x"]
                    .iter()
                    .for_each(|path| world.write(path, "left out"));
                world.hook("p", "make distclean");
                (
                    world.moment(),
                    world.remove("p/data"),
                    world.remove("p/node_modules"),
                )
                    .0
            },
            "p/data: NeverSaved",
        ),
    ];
    for (story, named) in stories {
        let world = project();
        let time = story(&world);
        assert_lines(
            &world.remarks(&world.go_back_to(time, "p", false).skipped),
            &[named],
        );
    }
}

#[test]
fn a_folder_that_was_filled_elsewhere_and_swapped_in_later_does_not_stand_for_the_time() {
    for is_filled_further in [false, true] {
        let world = project();
        world.hook("p", "build");
        world.moment();
        world.write("p/next/a.js", "bad");
        let time = world.moment();
        world.remove("p/src");
        world.rename("p/next", "p/src");
        if is_filled_further {
            world.write("p/src/later.js", "");
        }
        world.hook("p", "npm test");
        let report = world.go_back_to(time, "p/src", false);
        if is_filled_further || cfg!(windows) {
            // That hides the move from the folder's times, as Windows always does, so the file may as well have been edited in place.
            assert_eq!(report.skipped[0].path, world.abs("p/src/a.js"));
        } else {
            assert_eq!(world.read("p/src/a.js"), "p/src/a.js");
        }
    }
}

#[test]
fn a_file_that_may_have_existed_then_and_has_only_a_later_copy_is_named() {
    let world = project();
    world.hook("p", "first");
    world.write("p/src/draft.js", "draft");
    let time = world.moment();
    world.write("p/src/draft.js", "more");
    world.hook("p", "rm src/draft.js");
    world.remove("p/src/draft.js");
    for asked in ["p/src", "p/src/draft.js"] {
        assert_eq!(
            world.go_back_to(time, asked, false).skipped[0].path,
            world.abs("p/src/draft.js")
        );
    }
}

#[test]
fn rows_that_went_with_a_deleted_log_come_back() {
    let world = project();
    let live = rusqlite::Connection::open(world.path("live.db")).unwrap();
    live.execute_batch(
        "PRAGMA journal_mode = WAL; CREATE TABLE t (n); PRAGMA wal_checkpoint; INSERT INTO t VALUES (1)",
    )
    .unwrap();
    for suffix in ["", "-wal"] {
        std::fs::copy(
            world.path(&format!("live.db{suffix}")),
            world.path(&format!("p/app.db{suffix}")),
        )
        .unwrap();
    }
    world.moment();
    world.hook("p", "npm test");
    let time = world.moment();
    world.remove("p/app.db-wal");
    world.remove("p/app.db-shm");
    world.go_back_to(time, "p/app.db", false);
    let restored = rusqlite::Connection::open(world.path("p/app.db")).unwrap();
    assert_eq!(
        restored.query_row("SELECT count(*) FROM t", [], |row| row.get(0)),
        Ok(1)
    );
}
