//! What every kind of store must do.

use super::world::*;

/// Snapshots `a.txt` in the project as it is on disk.
type Take = fn(&World, &str) -> SnapshotRef;

fn for_each_source(test: impl Fn(World, Take, &str)) {
    test(
        World::new(),
        |world, project| world.backup(project, &[("a.txt", &world.read(&format!("{project}/a.txt")))]),
        ".backups",
    );
    test(World::new(), World::checkpoint, ".preimage");
}

fn ids(world: &World, project: &str) -> Vec<String> {
    world.list(project).into_iter().map(|snapshot| snapshot.id).collect()
}

#[test]
fn new_snapshots_are_listed_newest_first_and_give_their_bytes() {
    for_each_source(|world, take, _| {
        let mut taken = Vec::new();
        for text in ["one", "", "three"] {
            world.write("p/a.txt", text);
            taken.push((take(&world, "p"), text));
            assert_eq!(world.list("p")[0].native_id, taken.last().unwrap().0.id);
        }
        for (snapshot, text) in taken {
            assert_eq!(world.cat(&snapshot, "p/a.txt").unwrap(), text);
        }
    });
}

#[test]
fn a_moved_project_lists_all_25_under_the_same_ids_and_restores_into_its_new_place() {
    for_each_source(|world, take, _| {
        for number in 0..25 {
            world.write("old/a.txt", format!("version {number}"));
            take(&world, "old");
        }
        let before = ids(&world, "old");
        std::fs::rename(world.path("old"), world.path("new")).unwrap();

        assert_eq!((before.len(), &before), (25, &ids(&world, "new")));
        world.restore(&SnapshotRef::new(&before[24], world.abs("new")));
        assert_eq!(world.read("new/a.txt"), "version 0");
        assert!(!world.exists("old"));
    });
}

#[test]
fn equal_ids_in_two_copies_resolve_to_the_current_project() {
    for_each_source(|world, take, _| {
        world.write("one/a.txt", "good");
        take(&world, "one");
        assert!(
            std::process::Command::new("cp")
                .arg("-a")
                .args([world.path("one"), world.path("two")])
                .status()
                .unwrap()
                .success()
        );
        world.write("one/a.txt", "bad");
        world.write("two/a.txt", "bad");
        let id = ids(&world, "one").remove(0);
        assert_eq!(ids(&world, "two"), [id.as_str()]);

        assert_eq!(failure(world.plan_with(&SnapshotRef::new(&id, world.abs("")), |_| {})).code, Code::Ambiguous);
        world.restore(&SnapshotRef::new(&id, world.abs("two")));
        assert_eq!([world.read("one/a.txt"), world.read("two/a.txt")], ["bad", "good"]);
    });
}

#[test]
fn a_project_that_moved_and_left_a_link_is_listed_once() {
    for_each_source(|world, take, _| {
        world.write("w/old/a.txt", "good");
        take(&world, "w/old");
        world.list("w");
        std::fs::rename(world.path("w/old"), world.path("w/new")).unwrap();
        world.link("w/old", "new");
        assert_eq!(world.names(world.list("w").iter().map(|snapshot| &snapshot.project)), ["w/new"]);
    });
}

#[test]
fn a_copy_that_is_lost_after_it_was_hashed_is_not_listed_as_present_and_a_scan_reports_it() {
    for_each_source(|world, take, folder| {
        world.write("p/a.txt", "one");
        let snapshot = take(&world, "p");
        world.list("p");
        let states = || {
            Vec::from_iter(world.engine.versions(&world.abs("p/a.txt")).unwrap().iter().map(|version| version.state))
        };
        assert_eq!(states(), [Presence::Present]);
        match folder {
            ".backups" => world.remove(&format!("p/.backups/{}/a.txt", snapshot.id)),
            _ => world.journal("p").execute_batch("DELETE FROM blobs").unwrap(),
        }
        assert_eq!(states(), [Presence::Unavailable]);
        world.engine.scan().unwrap();
        assert_lines(&world.problems(), &["a.txt…missing"]);
    });
}

#[test]
fn a_removed_store_leaves_the_index() {
    for_each_source(|world, take, folder| {
        world.write("p/a.txt", "one");
        take(&world, "p");
        assert_eq!(world.list("p").len(), 1);
        world.remove(&format!("p/{folder}"));
        assert!(world.list("p").is_empty());
        assert!(world.engine.versions(&world.abs("p/a.txt")).unwrap().is_empty());
    });
}

#[test]
fn a_store_that_is_a_link_is_reported_and_not_read() {
    for_each_source(|world, take, folder| {
        world.write("private/a.txt", "secret");
        take(&world, "private");
        world.link(&format!("clone/{folder}"), world.path("private").join(folder));
        assert!(world.list("clone").is_empty());
        assert_lines(&world.problems(), &["clone/…is a link"]);
    });
}

#[test]
fn a_file_in_200_snapshots_with_4_contents_has_4_versions() {
    for_each_source(|world, take, _| {
        for number in 0..200 {
            world.write("p/a.txt", format!("content {}", number / 25 % 4));
            take(&world, "p");
        }
        let newest = ids(&world, "p").remove(0);
        let versions = world.engine.versions(&world.abs("p/a.txt")).unwrap();
        let facts: Vec<_> = versions.iter().map(|version| (version.snapshots, version.same_as_disk)).collect();
        assert_eq!(facts, [(50, true), (50, false), (50, false), (50, false)]);
        assert_eq!(versions[0].snapshot, newest);
    });
}

#[test]
fn versions_from_every_store_and_from_nested_projects_meet_in_one_history() {
    let world = World::new();
    world.write("p/inner/a.txt", "one");
    world.checkpoint("p");
    world.backup("p/inner", &[("a.txt", "one")]);
    world.restore(&world.backup("p/inner", &[("a.txt", "two")]));
    world.list("p");
    let versions = world.engine.versions(&world.abs("p/inner/a.txt")).unwrap();
    let facts: Vec<_> =
        versions.iter().map(|version| (version.store.as_str(), version.snapshots, version.same_as_disk)).collect();
    assert_eq!(facts, [("vault", 3, false), ("dot-backups", 1, true)]);
}
