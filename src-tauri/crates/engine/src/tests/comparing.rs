//! The status that each kind of difference gets.

use super::world::*;

const PICTURE: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR";

fn changed_project(world: &World) -> SnapshotRef {
    for name in [
        "deleted",
        "endings",
        "huge",
        "mode",
        "modified",
        "same",
        "unavailable",
    ] {
        world.write(&format!("p/{name}"), format!("{name}\nsecond\n"));
    }
    world.write("p/picture", PICTURE);
    let snapshot = world.checkpoint("p");
    world
        .journal("p")
        .execute(
            "DELETE FROM blobs WHERE sha = ?1",
            [sha256(b"unavailable\nsecond\n")],
        )
        .unwrap();
    world.remove("p/deleted");
    world.write("p/added", "new\n");
    world.write("p/endings", "endings\r\nsecond\r\n");
    std::fs::File::create(world.path("p/huge"))
        .unwrap()
        .set_len(17 << 20)
        .unwrap();
    world.chmod("p/mode", 0o755);
    world.write("p/modified", "modified\nchanged\nthird\n");
    world.write("p/picture", [PICTURE, b"!"].concat());
    snapshot
}

#[test]
fn each_kind_of_difference_has_its_own_status() {
    let world = World::new();
    let expected = [
        "added Added",
        "deleted Deleted",
        "endings LineEndingsOnly",
        "huge TooLarge",
        if cfg!(unix) {
            "mode ModeOnly"
        } else {
            "mode Identical"
        },
        "modified Modified",
        "picture Binary",
        "same Identical",
        "unavailable Unavailable",
    ];
    let snapshot = changed_project(&world);
    assert_eq!(world.statuses(&snapshot), expected);
    for (name, status) in expected.map(|line| line.split_once(' ').unwrap()) {
        let diff = world
            .engine
            .file_diff(&world.abs(&format!("p/{name}")), Some(&snapshot), None)
            .unwrap();
        assert_eq!(
            format!("{:?}", diff.status),
            status,
            "the window agrees with the list"
        );
        assert_eq!(
            diff.new
                .picture
                .is_some_and(|url| url.starts_with("data:image/png;base64,iVBOR")),
            name == "picture"
        );
    }
}

#[test]
fn a_whole_tree_lists_what_differs_and_counts_the_rest() {
    let world = World::new();
    (0..500).for_each(|number| world.write(&format!("p/{number}"), "same\n"));
    let snapshot = world.checkpoint("p");
    world.write("p/7", "same\nmore\n");
    world.list("p");
    let comparison = world
        .engine
        .compare(&snapshot, None, &[], Detail::Brief)
        .unwrap();
    let entries: Vec<_> = comparison
        .entries
        .iter()
        .map(|change| (change.name.as_str(), change.added, change.removed))
        .collect();
    assert_eq!(
        (entries, comparison.identical),
        (vec![("7", Some(1), Some(0))], 499)
    );
}

#[test]
fn between_two_snapshots_a_path_that_one_does_not_mention_is_unknown() {
    let world = World::new();
    let old = world.backup("p", &[("a", "1\n"), ("b", "1\n")]);
    let new = world.backup("p", &[("a", "2\n"), ("c", "2\n")]);
    world.list("p");
    let statuses: Vec<_> = world
        .engine
        .compare(&old, Some(&new), &[], Detail::Full)
        .unwrap()
        .entries
        .iter()
        .map(|change| change.status)
        .collect();
    assert_eq!(
        statuses,
        [Status::Modified, Status::Unknown, Status::Unknown]
    );

    world.write("p/a", "disk\n");
    let backwards = world
        .engine
        .file_diff(&world.abs("p/a"), None, Some(&old))
        .unwrap();
    assert_eq!(
        [backwards.old.text.unwrap(), backwards.new.text.unwrap()],
        ["disk\n", "1\n"]
    );
}

#[test]
fn utf16_without_a_bom_is_not_shown_and_the_cause_is_named() {
    let world = World::new();
    world.write("p/a.txt", "old\n");
    let snapshot = world.save_all("p");
    world.write("p/a.txt", b"n\0e\0w\0\n\0");
    let diff = world
        .engine
        .file_diff(&world.abs("p/a.txt"), Some(&snapshot), None)
        .unwrap();
    assert_eq!(diff.status, Status::Binary);
    assert_lines(
        &diff.notes,
        &["UTF-16 without a byte order mark…save it as UTF-8"],
    );
}
