//! Going back to a time.

use super::tools::*;
use super::world::*;

/// Half a minute after the last snapshot so far, and as long before the next.
fn mark(world: &World) -> i64 {
    world.last_time() + 30_000
}

fn plan_at(
    world: &World,
    path: &str,
    time: Option<i64>,
    change: impl FnOnce(&mut TimeRequest),
) -> Result<Plan> {
    world.list(path.split('/').next().unwrap());
    let mut request = TimeRequest::new(vec![world.abs(path)], time.map(at));
    change(&mut request);
    world.engine.plan(&Request::At(request))
}

/// What "p/a.txt" was then, with a "?" if it may be older.
fn text_at(world: &World, time: i64) -> Option<String> {
    world.write("p/a.txt", "wrecked");
    let plan = plan_at(world, "p", Some(time), |_| {}).unwrap();
    let origin = plan
        .preview()
        .origins
        .iter()
        .find(|origin| origin.path == world.abs("p/a.txt"))?;
    let text = world
        .cat(
            &SnapshotRef::new(&origin.snapshot, world.abs("p")),
            "p/a.txt",
        )
        .unwrap();
    Some(format!(
        "{text}{}",
        if origin.may_be_older { "?" } else { "" }
    ))
}

#[test]
fn it_is_the_first_copy_before_an_edit_after_that_time_or_else_the_last_until_then() {
    let world = World::new();
    let start = mark(&world);
    world.backup("p", &[("a.txt", "one")]);
    let between = mark(&world);
    world.sidecar("p", &[("a.txt", "two")]);
    assert_eq!(
        [start, between, mark(&world)].map(|time| text_at(&world, time).unwrap()),
        ["one", "two", "two?"]
    );
}

#[test]
fn a_recorded_time_of_change_or_another_version_in_between_rules_that_copy_out() {
    let changes: [fn(&World); 3] = [
        |world| {
            drop(world.backup_with("p", &[("a.txt", "later")], |manifest| {
                manifest["files"][0]["mtimeMs"] = (world.last_time() - 1).into()
            }))
        },
        |world| {
            drop((
                world.save("p/a.txt", "later"),
                world.sidecar("p", &[("a.txt", "later")]),
            ))
        },
        |world| {
            drop((
                world.write("p/a.txt", "seen"),
                world.checkpoint("p"),
                world.sidecar("p", &[("a.txt", "later")]),
            ))
        },
    ];
    for change in changes {
        let world = World::new();
        world.save("p/a.txt", "then");
        let time = mark(&world);
        change(&world);
        assert_eq!(text_at(&world, time).unwrap(), "then?");
    }
}

#[test]
fn the_damage_that_a_restore_saved_is_not_taken_for_the_past() {
    let world = World::new();
    world.save("p/a.txt", "then");
    let time = mark(&world);
    world.write("p/a.txt", "wrecked");
    world.restore(&world.backup_with("p", &[("a.txt", "wrong")], |manifest| {
        manifest["timeMs"] = 5.into()
    }));
    assert_eq!(text_at(&world, time).unwrap(), "then?");
}

#[test]
fn an_agents_steps_and_a_copy_made_in_mid_turn_count_at_their_own_times() {
    let world = World::new();
    world.write("p/a.txt", "one");
    let times = std::cell::RefCell::new(Vec::new());
    let step = |text| {
        (
            times.borrow_mut().push(mark(&world)),
            world.write("p/a.txt", text),
        )
            .1
    };
    world.opencode("p", "Go", &[&|| step("two"), &|| step("three")]);
    let claude = world.claude("p", "one");
    let prompt = claude.prompt("Go on", &[]);
    times.borrow_mut().push(mark(&world));
    claude.first_edit(&prompt, "a.txt", "four");
    times.borrow_mut().push(mark(&world));
    claude.prompt("And on", &["a.txt"]);
    assert_eq!(
        Vec::from_iter(
            times
                .take()
                .into_iter()
                .map(|time| text_at(&world, time).unwrap())
        ),
        ["one?", "two?", "three", "four"]
    );
}

#[test]
fn after_a_hard_reset_40_files_come_back_in_one_step_each_with_its_versions_age() {
    let world = World::new();
    let path = |number: i64| format!("p/src/{}/{number}.txt", number % 4);
    let saved: Vec<i64> = (0..40)
        .map(|number| {
            (
                world.save(&path(number), &format!("work {number}")),
                world.last_time(),
            )
                .1
        })
        .collect();
    (0..30).for_each(|number| world.write(&path(number), "as committed"));
    let damaged = world.tree("p");

    let plan = plan_at(&world, "p", Some(mark(&world)), |_| {}).unwrap();
    let mut origins = plan.preview().origins.clone();
    origins.sort_by_key(|origin| origin.time);
    assert_eq!(
        Vec::from_iter(origins.iter().map(|origin| origin.time.as_millisecond())),
        saved
    );
    assert!(
        origins
            .iter()
            .all(|origin| origin.store == "vscode" && origin.may_be_older)
    );
    world.apply(&plan);
    (0..40).for_each(|number| assert_eq!(world.read(&path(number)), format!("work {number}")));
    world.undo();
    assert_eq!(world.tree("p"), damaged);
}

#[test]
fn what_was_deleted_by_then_stays_deleted_and_what_came_later_goes_only_with_a_purge() {
    let world = World::new();
    ["p/a.txt", "p/dropped.txt"]
        .iter()
        .for_each(|path| world.write(path, "one"));
    world.opencode("p", "Tidy", &[&|| world.remove("p/dropped.txt")]);
    let time = mark(&world);
    let claude = world.claude("p", "one");
    claude.first_edit(&claude.prompt("Add", &[]), "created.txt", "new");
    world.save("p/unknown.txt", "later");
    world.write("p/unknown.txt", "later");

    let plan = plan_at(&world, "p", Some(time), |_| {}).unwrap();
    assert!(plan.preview().is_empty());
    assert_lines(
        &world.remarks(&plan.preview().left),
        &[
            "p/created.txt: AddedSince",
            "p/unknown.txt: NotRecordedThen",
        ],
    );
    let report =
        world.apply(&plan_at(&world, "p", Some(time), |request| request.purge = true).unwrap());
    assert_eq!(
        (world.names(&report.deleted), report.written.len()),
        (vec!["p/created.txt".into()], 0)
    );
}

#[test]
fn a_file_untouched_since_then_is_not_put_back_to_an_older_copy() {
    let mut world = World::new();
    world.save("p/a.txt", "weeks old");
    world.write("p/a.txt", "pulled since");
    world.wait(2);
    let yesterday = world.context.now().as_millisecond() - 86_400_000;
    assert!(
        plan_at(&world, "p", Some(yesterday), |_| {})
            .unwrap()
            .preview()
            .is_empty()
    );
}

#[test]
fn an_unavailable_version_gives_way_to_an_older_one_and_the_plan_says_so() {
    let world = World::new();
    world.save("p/a.txt", "older");
    world.remove(&world.save("p/a.txt", "lost").1);
    world.remove(&world.save("p/b.txt", "lost").1);
    assert_eq!(text_at(&world, mark(&world)).unwrap(), "older?");
    let plan = plan_at(&world, "p", Some(mark(&world)), |_| {}).unwrap();
    assert_lines(
        &world.remarks(&plan.preview().warnings),
        &["p/a.txt: CloserVersionUnavailable"],
    );
    assert_lines(
        &world.remarks(&plan.preview().skipped),
        &["p/b.txt: …deleted its copy"],
    );
}

#[test]
fn a_deleted_project_is_still_listed_and_is_rebuilt_in_place_or_elsewhere() {
    let world = World::new();
    ["p/a.txt", "p/src/b.txt", "p/dropped.txt"]
        .iter()
        .for_each(|path| world.write(path, "first"));
    world.opencode("p", "Tidy", &[&|| world.remove("p/dropped.txt")]);
    world.write("p/src/b.txt", "saved");
    world.save("p/src/b.txt", "saved");
    let whole = world.tree("p");
    world.remove("p");
    world.list("p");
    assert!(
        matches!(&world.engine.overview().unwrap().projects[..], [only] if only.missing && only.path == world.abs("p"))
    );

    world.apply(
        &plan_at(&world, "p", None, |request| {
            request.destination = Destination::Folder(world.path("out"))
        })
        .unwrap(),
    );
    assert!(world.tree("out") == whole && !world.exists("p"));
    let report = world.apply(&plan_at(&world, "p", None, |_| {}).unwrap());
    assert_lines(
        &world.remarks(&report.warnings),
        &["p: RepositoryNotRestored"],
    );
    assert_eq!(world.tree("p"), whole);
}

#[test]
fn a_time_to_come_or_a_path_with_no_history_is_refused() {
    let world = World::new();
    world.save("p/a.txt", "one");
    assert_eq!(
        failure(plan_at(
            &world,
            "p",
            Some(world.context.now().as_millisecond() + 60_000),
            |_| {}
        ))
        .code,
        Code::Usage
    );
    assert_eq!(
        failure(plan_at(&world, "p/other", Some(mark(&world)), |_| {})).code,
        Code::NotFound
    );
}

#[test]
fn a_time_inside_a_turn_gives_the_copy_from_before_its_edit() {
    let world = World::new();
    world.write("p/a.txt", "good");
    let claude = world.claude("p", "one");
    claude.prompt("Go", &["a.txt"]);
    let time = mark(&world);
    world.next_time();
    claude.edit("a.txt", "bad");
    claude.prompt("Help", &["a.txt"]);
    assert_eq!(text_at(&world, time).unwrap(), "good?");
}

#[test]
fn a_prompt_that_changed_nothing_still_shows_that_the_damage_came_later() {
    let world = World::new();
    world.write("p/a.txt", "good");
    world.opencode("p", "First", &[&|| {}]);
    let time = mark(&world);
    world.opencode("p", "Only a question", &[&|| {}]);
    world.write("p/a.txt", "bad");
    world.opencode("p", "Help", &[&|| {}]);
    assert_eq!(text_at(&world, time).unwrap(), "good?");
}

#[test]
fn the_disks_own_time_shows_that_a_later_copy_is_of_the_damage() {
    let world = World::new();
    world.save("p/a.txt", "good");
    let time = mark(&world);
    world.write("p/a.txt", "bad");
    world.set_modified(
        "p/a.txt",
        std::time::UNIX_EPOCH + std::time::Duration::from_millis(time as u64 + 1),
    );
    world.sidecar("p", &[("a.txt", "bad")]);
    world.apply(&plan_at(&world, "p", Some(time), |_| {}).unwrap());
    assert_eq!(world.read("p/a.txt"), "good");
}

#[test]
fn a_folder_swapped_for_an_old_one_comes_back_and_files_with_no_history_are_listed() {
    let mut world = World::new();
    [("p/src/a.txt", "good"), ("p/old/a.txt", "old")]
        .iter()
        .for_each(|(path, text)| world.write(path, text));
    world.go_back(-1);
    let time = mark(&world);
    world.opencode(
        "p",
        "Swap",
        &[&|| {
            (
                world.remove("p/src"),
                std::fs::rename(world.path("p/old"), world.path("p/src")).unwrap(),
            )
                .1
        }],
    );
    world.write("p/src/mine.txt", "added since");
    world.wait(2);
    let report =
        world.apply(&plan_at(&world, "p/src", Some(time), |request| request.purge = true).unwrap());
    assert_eq!(world.read("p/src/a.txt"), "good");
    assert_lines(
        &world.remarks(&report.left),
        &["p/src/mine.txt: NeverRecorded"],
    );
}

/// Takes a checkpoint of each text of "p/a.txt", where "" is no file, and prunes those at the places in `pruned`.
/// Returns a time just after each.
fn pruned_history(world: &World, texts: &[&str], pruned: &[usize]) -> Vec<i64> {
    world.write("p/other.txt", "other");
    let mut times = Vec::new();
    for text in texts {
        match *text {
            "" if !world.exists("p/a.txt") => {}
            "" => world.remove("p/a.txt"),
            text => world.write("p/a.txt", text),
        }
        world.save_all("p");
        let time = world.list("p")[0].time.as_millisecond() + 1;
        // The next write must be stamped later, and the disk's clock is coarser than ours.
        let stamp = || {
            world.write("clock", "");
            let modified = world.path("clock").metadata().unwrap().modified().unwrap();
            jiff::Timestamp::try_from(modified)
                .unwrap()
                .as_millisecond()
        };
        while stamp() <= time {}
        times.push(time);
    }
    let numbers = Vec::from_iter(pruned.iter().map(|place| *place as i64 + 1));
    let lock = crate::vault::VaultWriteLock::acquire(&world.context.vault_path()).unwrap();
    let writer = crate::vault::VaultWriter::open(&lock).unwrap();
    writer
        .transaction(|transaction| crate::vault::remove_old(transaction, &numbers, &[]))
        .unwrap();
    times
}

#[test]
fn an_older_copy_never_stands_in_for_a_version_that_was_pruned() {
    let lost = [
        (&["old", "then", "new"][..], &[1][..]),
        (&["old", "then", "old"], &[1]),
        (&["old", "then", "later", "new"], &[1, 2]),
        (&["old", "then", "", "new"], &[0, 1, 2]),
    ];
    for (texts, pruned) in lost {
        let world = World::new();
        let time = pruned_history(&world, texts, pruned)[1];
        let plan = plan_at(&world, "p", Some(time), |_| {}).unwrap();
        assert_lines(&world.remarks(&plan.preview().skipped), &["p/a.txt…Pruned"]);
        assert_eq!(plan.preview().write, [], "{texts:?}");
    }
}

#[test]
fn any_copy_of_a_pruned_version_will_do_and_a_pruned_deletion_still_counts() {
    let kept = [
        (&["then", "old", "then", "new"][..], &[2][..], Some("then?")),
        (&["older", "old", "then", "then", "new"], &[2], Some("then")),
        (&["older", "then", "then", "new"], &[2], Some("then?")),
        (&["older", "old", "", "", "new"], &[2], None),
    ];
    for (texts, pruned, expected) in kept {
        let world = World::new();
        let time = pruned_history(&world, texts, pruned)[2];
        assert_eq!(text_at(&world, time).as_deref(), expected, "{texts:?}");
        assert_eq!(
            plan_at(&world, "p", Some(time), |_| {})
                .unwrap()
                .preview()
                .skipped,
            []
        );
    }
}

#[test]
fn what_was_pruned_from_another_tools_store_is_named_too() {
    let world = World::new();
    world.go_back(100);
    world.save("p/a.txt", "old");
    world.write("p/a.txt", "then");
    world.checkpoint("p");
    let time = mark(&world);
    for text in ["later", "new"] {
        world.write("p/a.txt", text);
        world.checkpoint("p");
    }
    assert_eq!(text_at(&world, time).unwrap(), "then?");
    world.prune(&world.plan_prune(30, 0));
    let plan = plan_at(&world, "p", Some(time), |_| {}).unwrap();
    assert_lines(&world.remarks(&plan.preview().skipped), &["p/a.txt…Pruned"]);
}

#[test]
fn a_record_from_beyond_a_pruned_version_confirms_nothing() {
    for (text, expected) in [("same", Some("same?")), ("", None)] {
        let world = World::new();
        let time = pruned_history(&world, &[text, "between", text, "new"], &[1])[0];
        let plan = plan_at(&world, "p", Some(time), |request| request.purge = true).unwrap();
        assert_eq!(plan.preview().delete, []);
        assert_eq!(text_at(&world, time).as_deref(), expected);
    }
}
