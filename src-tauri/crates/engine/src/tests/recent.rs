use std::time::{Duration, SystemTime};

use super::world::*;

fn write_ago(world: &World, path: &str, text: &str, minutes: u64) {
    world.write(path, text);
    world.set_modified(path, SystemTime::now() - Duration::from_secs(60 * minutes));
}

fn recent(world: &World) -> Vec<String> {
    world.list("p");
    let describe = |recent| match recent {
        Recent::File(RecentFile {
            path,
            deleted,
            versions,
            ..
        }) => {
            let lines = Vec::from_iter(versions.iter().filter_map(|version| version.lines));
            format!(
                "{}{} {lines:?}",
                path.name(),
                if deleted { " deleted" } else { "" }
            )
        }
        Recent::Many { files, deleted, .. } => format!("{} files, {deleted} deleted", files.len()),
    };
    world
        .engine
        .recent(10)
        .unwrap()
        .into_iter()
        .map(describe)
        .collect()
}

#[test]
fn the_ten_last_changed_are_listed_by_when_they_changed_and_not_by_their_snapshots() {
    let world = World::new();
    for number in 0..12 {
        world.backup("p", &[(&format!("{number}.txt"), "old\n")]);
        write_ago(
            &world,
            &format!("p/{number}.txt"),
            "new\nnew\n",
            10 + number,
        );
    }
    world.backup("p", &[("same.txt", "same")]);
    world.write("p/same.txt", "same");
    assert_eq!(
        recent(&world),
        Vec::from_iter((0..10).map(|number| format!("{number}.txt [(2, 1)]")))
    );

    world.remove("p/11.txt");
    assert_eq!(
        recent(&world)[..2],
        ["11.txt deleted [(0, 1)]", "0.txt [(2, 1)]"]
    );
}

#[test]
fn a_file_offers_its_last_few_distinct_versions_that_differ_from_the_disk() {
    let world = World::new();
    for lines in [1, 2, 3, 4, 5, 5, 6] {
        world.backup("p", &[("a.txt", &"line\n".repeat(lines))]);
    }
    world.write("p/a.txt", "line\n".repeat(6));
    assert_eq!(recent(&world), ["a.txt [(1, 0), (2, 0), (3, 0), (4, 0)]"]);
}

#[test]
fn many_files_that_changed_together_are_one_item_and_those_that_changed_apart_are_not() {
    let world = World::new();
    for name in (0..40)
        .map(|number| format!("src/{number}.txt"))
        .chain((0..4).map(|number| format!("{number}.md")))
    {
        world.write(&format!("p/{name}"), "old\n");
    }
    world.go_back(1);
    world.checkpoint("p");
    assert!(recent(&world).is_empty());

    (0..4).for_each(|number| write_ago(&world, &format!("p/{number}.md"), "new\n", 10 + number));
    world.remove("p/src");
    assert_lines(
        &recent(&world),
        &["40 files, 40 deleted", "0.md", "1.md", "2.md", "3.md"],
    );
}

#[test]
fn a_deleted_folder_is_one_item_and_one_plan_though_each_file_has_its_own_snapshot() {
    let world = World::new();
    for number in 0..14 {
        world.go_back(40 - number);
        for text in ["older", "newest"] {
            world.backup("p", &[(&format!("src/{number}/a.txt"), text)]);
        }
    }
    assert_eq!(recent(&world), ["14 files, 14 deleted"]);
    let Recent::Many { files, .. } = world.engine.recent(10).unwrap().remove(0) else {
        panic!("not one item")
    };

    let plan = world.engine.plan(&Request::Files(files)).unwrap();
    assert_eq!(plan.preview().origins.len(), 14);
    world.apply(&plan);
    assert!((0..14).all(|number| world.read(&format!("p/src/{number}/a.txt")) == "newest"));
    world.undo();
    assert!(!world.exists("p/src"));
}
