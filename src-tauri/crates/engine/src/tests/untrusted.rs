//! A cloned repository can bring a store, so nothing in one is believed.

use serde_json::json;

use super::world::*;

#[test]
fn paths_that_leave_the_project_are_named_and_the_rest_is_restored() {
    let world = World::new();
    world.write("victim", "safe");
    let absolute = world.abs("victim").to_string();
    for hostile in ["../victim", "a/../../victim", "..\\victim", &absolute, ""] {
        let backup = world.backup_with("p", &[("ok.txt", "good")], |manifest| {
            manifest["files"]
                .as_array_mut()
                .unwrap()
                .push(json!({ "relativePath": hostile, "originalPath": absolute, "size": 4 }));
        });
        ["q/ok.txt", "q/evil"]
            .iter()
            .for_each(|path| world.write(path, "good"));
        let checkpoint = world.checkpoint("q");
        world
            .journal("q")
            .execute("UPDATE files SET path = ?1 WHERE path = 'evil'", [hostile])
            .unwrap();

        for (snapshot, file) in [(backup, "p/ok.txt"), (checkpoint, "q/ok.txt")] {
            world.write(file, "bad");
            let skipped = world.restore(&snapshot).skipped;
            let [
                Remark {
                    reason: Reason::UnsafePath(message),
                    ..
                },
            ] = &skipped[..]
            else {
                panic!("{skipped:?}")
            };
            assert!(message.contains(&format!("\"{hostile}\"")), "{message}");
            assert_eq!([world.read(file), world.read("victim")], ["good", "safe"]);
        }
    }
}

#[test]
#[cfg(unix)]
fn nothing_is_written_or_deleted_through_a_linked_folder() {
    let world = World::new();
    let snapshot = world.backup("p", &[("src/a.txt", "good"), ("src/new/b.txt", "good")]);
    world.restore(&snapshot);
    world.remove("p/src");
    world.write("outside/a.txt", "safe");
    world.link("p/src", "../outside");
    let outside = world.tree("outside");

    assert_lines(
        &world.remarks(&world.purge(&snapshot).skipped),
        &[
            "p/src/a.txt…LinkInTheWay(\"src",
            "p/src/new/b.txt…LinkInTheWay(\"src",
        ],
    );
    assert_eq!(
        world.statuses(&snapshot),
        ["src/a.txt Unknown", "src/new/b.txt Unknown"]
    );
    assert!(world.undo().deleted.is_empty());
    assert_eq!(world.tree("outside"), outside);
}

#[test]
#[cfg(unix)]
fn a_snapshot_cannot_plant_a_link_and_write_through_it() {
    let world = World::new();
    world.write("outside/file", "safe");
    world.link("p/door", "../outside");
    world.write("p/evil", "evil");
    let snapshot = world.checkpoint("p");
    world
        .journal("p")
        .execute_batch("UPDATE files SET path = 'door/file' WHERE path = 'evil'")
        .unwrap();
    world.remove("p/door");
    assert_lines(
        &world.remarks(&world.restore(&snapshot).skipped),
        &["p/door/file…FolderIsFileInSnapshot(\"door"],
    );
    assert_eq!(world.read("outside/file"), "safe");
}

#[test]
fn nothing_enters_a_repositorys_folder_or_a_store_under_any_name() {
    let world = World::new();
    ["p/gitdir/HEAD", "p/gitdir/objects/x", "p/gitdir/refs/x"]
        .iter()
        .for_each(|path| world.write(path, "git"));
    world.write("p/.git", "gitdir: gitdir");
    let hostile = [
        ".git",
        "sub/.git/hooks/pre-commit",
        ".GIT/config",
        ".git./config",
        "GIT~1/config",
        ".g\u{200c}it/config",
        ".hg/hgrc",
        "gitdir/hooks/pre-commit",
        ".backups/x/.backup-meta.json",
        ".BACKUPS./2026-01-01_00-00-00_auto-edit-a/a.txt",
        "sub/.Preimage/journal.db",
    ];
    // Where case is ignored, the store's own copy of the file would be in the way of the folders.
    let hostile = &hostile[usize::from(!cfg!(target_os = "linux"))..];
    let snapshot = world.backup(
        "p",
        &Vec::from_iter(hostile.iter().map(|path| (*path, "evil"))),
    );
    let before = world.tree("p");
    let skipped = world.remarks(&world.restore(&snapshot).skipped);
    // Windows drops the dot of `.BACKUPS.`, so the store also holds that file under a name that its manifest lacks.
    let strays = usize::from(cfg!(windows));
    assert_eq!(skipped.len(), hostile.len() + strays, "{skipped:#?}");
    assert_eq!(world.tree("p"), before);

    let sound = world.backup("q", &[("hooks/pre-commit", "evil")]);
    let report = world.restore_with(&sound, |request| {
        request.destination = Destination::Folder(world.path("r/.git"))
    });
    assert!(report.written.is_empty() && !world.exists("r"));
}

#[test]
#[cfg(unix)]
fn a_link_inside_a_store_is_never_read() {
    let world = World::new();
    world.write("private/key", "secret");
    let snapshot = world.backup("p", &[("key", "123456"), ("dir/key", "123456")]);
    world.list("p");
    for (name, target) in [("key", "private/key"), ("dir", "private")] {
        world.remove(&format!("p/.backups/{}/{name}", snapshot.id));
        world.link(
            &format!("p/.backups/{}/{name}", snapshot.id),
            world.path(target),
        );
    }
    world.link(
        "p/.backups/2020-01-01_00-00-00_linked",
        world.path("private"),
    );
    assert_eq!(
        world.statuses(&snapshot),
        ["dir/key Unavailable", "key Unavailable"]
    );
    assert_eq!(world.list("p").len(), 1);
}

#[test]
fn the_window_cannot_read_a_file_that_no_snapshot_speaks_for() {
    let world = World::new();
    ["private", "p/a.txt", "p/node_modules/x", "q/other.txt"]
        .iter()
        .for_each(|path| world.write(path, "secret"));
    let whole = world.checkpoint("p");
    let some = world.backup("q", &[("a.txt", "good")]);
    for (snapshot, path) in [
        (&whole, "private"),
        (&whole, "p/node_modules/x"),
        (&some, "q/other.txt"),
    ] {
        world.engine.refresh(&snapshot.project, false).unwrap();
        assert_eq!(
            failure(
                world
                    .engine
                    .file_diff(&world.abs(path), Some(snapshot), None)
            )
            .code,
            Code::NotFound
        );
    }
    let climbing: AbsPath =
        serde_json::from_value(json!(format!("{}/../private", world.abs("p")))).unwrap();
    assert_eq!(
        failure(world.engine.file_diff(&climbing, Some(&whole), None)).code,
        Code::NotFound
    );
    assert_eq!(
        failure(world.engine.file_diff(&world.abs("private"), None, None)).code,
        Code::Usage
    );
}
