//! Every operation on the user's files fails in turn. When all later ones fail too, that is as good as a crash.

use std::io;
use std::sync::{Arc, Mutex};

use super::world::*;

impl World {
    fn on_operation(&self, hook: impl FnMut(&'static str) -> io::Result<()> + Send + 'static) {
        *self.context.faults.0.lock().unwrap() = Some(Box::new(hook));
    }

    pub fn fail_at(&self, nth: usize, persistently: bool) {
        let mut count = 0;
        self.on_operation(move |_| {
            count += 1;
            if count == nth || (persistently && count > nth) {
                Err(io::ErrorKind::StorageFull.into())
            } else {
                Ok(())
            }
        });
    }

    pub fn stop_failing(&self) {
        self.on_operation(|_| Ok(()));
    }

    pub fn recover(&self, request: fn(i64) -> Request) -> Result<Report> {
        let stopped = self.engine.interrupted()?;
        assert_eq!(stopped.len(), 1);
        self.engine
            .apply(&self.engine.plan(&request(stopped[0].number))?)
    }
}

/// A plan with every kind of step, and the tree before and after it.
fn damaged_project(world: &World) -> (Plan, Tree, Tree) {
    [
        "p/changed",
        "p/gone/file",
        "p/was-file",
        "p/was-folder/file",
    ]
    .iter()
    .for_each(|path| world.write(path, "good"));
    if cfg!(unix) {
        world.link("p/link", "good")
    } else {
        world.write("p/link", "good")
    }
    let snapshot = world.checkpoint("p");
    let good = world.tree("p");
    ["p/gone", "p/was-file", "p/was-folder", "p/link"]
        .iter()
        .for_each(|path| world.remove(path));
    [
        "p/changed",
        "p/added/file",
        "p/was-file/file",
        "p/was-folder",
        "p/link",
    ]
    .iter()
    .for_each(|path| world.write(path, "damaged"));
    (
        world
            .plan_with(&snapshot, |request| request.purge = true)
            .unwrap(),
        world.tree("p"),
        good,
    )
}

fn assert_files_are_whole(world: &World, damaged: &Tree, good: &Tree) {
    for (path, now) in world
        .tree("p")
        .iter()
        .filter(|(path, _)| !path.to_string_lossy().contains(".backtrail-"))
    {
        assert!(
            damaged.get(path) == Some(now) || good.get(path) == Some(now),
            "{path:?} is neither old nor new"
        );
    }
}

#[test]
fn whichever_operation_fails_the_restore_can_be_finished_or_undone() {
    for (persistently, finish) in [(false, false), (false, true), (true, false), (true, true)] {
        let mut interruptions = 0;
        let mut clean_failures = 0;
        for nth in 1.. {
            let mut world = World::new();
            let (plan, damaged, good) = damaged_project(&world);
            world.fail_at(nth, persistently);
            let Err(error) = world.engine.apply(&plan) else {
                break;
            };
            world.stop_failing();
            world.restart();
            assert_files_are_whole(&world, &damaged, &good);

            if error.code == Code::Interrupted {
                interruptions += 1;
                world.remove("p/.preimage");
                world
                    .recover(if finish {
                        Request::Finish
                    } else {
                        Request::Reverse
                    })
                    .unwrap();
                if finish {
                    assert_eq!(world.tree("p"), good, "finishing after {nth}");
                    world.undo();
                }
            } else {
                clean_failures += 1;
                assert_eq!(
                    world.engine.check().unwrap().blobs,
                    0,
                    "a restore that changed nothing leaves nothing"
                );
            }
            assert_eq!(world.tree("p"), damaged, "after {nth}");
            assert!(
                world.engine.interrupted().unwrap().is_empty()
                    && world.engine.check().unwrap().problems.is_empty()
            );
        }
        assert!(
            interruptions > 10 && clean_failures > 0,
            "{interruptions} interruptions, {clean_failures} clean failures"
        );
    }
}

fn interrupt_at_second_rename(world: &World, plan: &Plan) {
    let mut renames = 0;
    world.on_operation(move |operation| {
        renames += usize::from(operation == "rename");
        if renames >= 2 {
            Err(io::ErrorKind::StorageFull.into())
        } else {
            Ok(())
        }
    });
    assert_eq!(failure(world.engine.apply(plan)).code, Code::Interrupted);
    world.stop_failing();
}

#[test]
fn recovery_that_is_itself_interrupted_can_be_finished() {
    for finish in [false, true] {
        for nth in 1.. {
            let world = World::new();
            let (plan, damaged, good) = damaged_project(&world);
            interrupt_at_second_rename(&world, &plan);
            let first = world.engine.interrupted().unwrap()[0].number;
            let request = if finish {
                Request::Finish
            } else {
                Request::Reverse
            };
            world.fail_at(nth, true);
            if world.recover(request).is_ok() {
                assert!(nth > 10);
                break;
            }
            world.stop_failing();
            assert_files_are_whole(&world, &damaged, &good);

            let has_begun = world.engine.interrupted().unwrap()[0].number != first;
            world
                .recover(if has_begun { Request::Finish } else { request })
                .unwrap();
            if finish {
                assert_eq!(world.tree("p"), good, "after {nth}");
                world.undo();
            }
            assert_eq!(world.tree("p"), damaged, "after {nth}");
        }
    }
}

#[test]
fn taking_back_an_interrupted_undo_leaves_the_restore_as_undoable_as_it_was() {
    for nth in 2.. {
        let world = World::new();
        let (plan, damaged, good) = damaged_project(&world);
        world.apply(&plan);
        let undo = world.plan_undo().unwrap();
        world.fail_at(nth, true);
        if world.engine.apply(&undo).is_ok() {
            assert!(nth > 10);
            break;
        }
        world.stop_failing();
        world.recover(Request::Reverse).unwrap();
        assert_eq!(world.tree("p"), good, "after {nth}");
        world.undo();
        assert_eq!(world.tree("p"), damaged, "after {nth}");
    }
}

#[test]
fn an_interrupted_restore_blocks_only_its_own_project_and_settling_it_leaves_edits_made_since() {
    for (request, settled) in [
        (Request::Finish as fn(i64) -> Request, "good"),
        (Request::Reverse, "damaged"),
    ] {
        let world = World::new();
        let snapshot = world.backup("p", &[("a", "good"), ("b", "good")]);
        ["p/a", "p/b"]
            .iter()
            .for_each(|path| world.write(path, "damaged"));
        interrupt_at_second_rename(&world, &world.plan(&snapshot));
        world.write("p/b", "new work");

        assert_eq!(
            failure(world.engine.apply(&world.plan(&snapshot))).code,
            Code::Interrupted
        );
        world.restore(&world.backup("other", &[("a", "good")]));
        assert_lines(
            &world.remarks(&world.recover(request).unwrap().skipped),
            &["p/b…EditedSinceInterruption"],
        );
        assert_eq!(
            [world.read("p/a"), world.read("p/b")],
            [settled, "new work"]
        );
        assert!(world.engine.interrupted().unwrap().is_empty());
    }
}

#[test]
fn everything_is_saved_then_staged_and_synced_before_the_first_rename_and_folders_are_synced_last()
{
    let world = World::new();
    let snapshot = world.backup("p", &[("a", "good"), ("b", "good")]);
    ["p/a", "p/b"]
        .iter()
        .for_each(|path| world.write(path, "damaged"));
    let seen = Arc::new(Mutex::new(Vec::new()));
    let other_process = Engine::open(world.context.clone(), |_| {});
    world.on_operation({
        let seen = seen.clone();
        move |operation| {
            assert_eq!(
                other_process.check().unwrap().snapshots,
                1,
                "committed before anything is written"
            );
            assert!(
                other_process.interrupted().unwrap().is_empty(),
                "a running restore is not an interrupted one"
            );
            seen.lock().unwrap().push(operation);
            Ok(())
        }
    });
    world.restore(&snapshot);
    assert_eq!(
        *seen.lock().unwrap(),
        [
            "create",
            "write",
            "sync",
            "create",
            "write",
            "sync",
            "rename",
            "rename",
            "sync folder"
        ]
    );
}

#[test]
fn a_database_that_is_opened_in_mid_restore_is_not_swapped_under_its_log() {
    for moment in ["sync", "rename"] {
        let world = World::new();
        let snapshot = world.backup("p", &[("a", "good"), ("app.db", "SQLite format 3\0 old")]);
        world.write("p/app.db", "SQLite format 3\0 live");
        let log = world.path("p/app.db-wal");
        world.on_operation(move |operation| {
            if operation == moment {
                std::fs::write(&log, "a row")
            } else {
                Ok(())
            }
        });
        assert_eq!(
            failure(world.engine.apply(&world.plan(&snapshot))).path,
            Some(world.abs("p/app.db-wal"))
        );
        assert_eq!(world.read("p/app.db"), "SQLite format 3\0 live");
    }
}

#[test]
fn an_edit_made_in_mid_restore_is_never_overwritten() {
    for (moment, code) in [("sync", Code::Changed), ("rename", Code::Interrupted)] {
        let world = World::new();
        let snapshot = world.backup("p", &[("a", "good"), ("b", "good")]);
        ["p/a", "p/b"]
            .iter()
            .for_each(|path| world.write(path, "damaged"));
        let path = world.path("p/b");
        world.on_operation(move |operation| {
            if operation == moment {
                std::fs::write(&path, "DAMAGED")
            } else {
                Ok(())
            }
        });
        assert_eq!(
            failure(world.engine.apply(&world.plan(&snapshot))).code,
            code
        );
        assert_eq!(world.read("p/b"), "DAMAGED");
    }
}
