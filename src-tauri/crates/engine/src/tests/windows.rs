//! What only Windows brings: drive letters, letter case, reserved names, locked files and long paths.

use std::fs::{self, File};
use std::os::windows::fs::OpenOptionsExt;
use std::path::Path;

use super::world::*;
use crate::disk::HELD_UNTIL_RETRY;

const SHARE_NOTHING: u32 = 0;
const SHARE_READING: u32 = 1;

fn folder_on_other_drive() -> tempfile::TempDir {
    tempfile::tempdir_in(
        std::env::var_os("OTHER_DRIVE").expect("set OTHER_DRIVE, as scripts/platforms does"),
    )
    .unwrap()
}

/// The ways that programs spell one path.
fn spellings(path: &Path) -> [String; 4] {
    let text = path.to_str().unwrap();
    [
        text.into(),
        text[..1].to_lowercase() + &text[1..],
        text.replace('\\', "/"),
        format!(r"\\?\{text}"),
    ]
}

fn hold(world: &World, path: &str, sharing: u32) -> File {
    File::options()
        .read(true)
        .share_mode(sharing)
        .open(world.path(path))
        .unwrap()
}

/// A checkpoint as another system could have written it: each of these names holds "stored".
fn checkpoint_with(world: &World, names: &[&str]) -> SnapshotRef {
    (0..names.len()).for_each(|number| world.write(&format!("p/{number}"), "stored"));
    let snapshot = world.checkpoint("p");
    for (number, name) in names.iter().enumerate() {
        world.remove(&format!("p/{number}"));
        world
            .journal("p")
            .execute(
                "UPDATE files SET path = ?1 WHERE path = ?2",
                [name, &*number.to_string()],
            )
            .unwrap();
    }
    snapshot
}

#[test]
fn a_path_has_one_identity_however_its_drive_or_share_is_spelled() {
    let path = |text: &str| AbsPath::new(Path::new(text));
    for text in spellings(Path::new(r"C:\shop\a.txt")) {
        assert_eq!(path(&text).as_str(), r"C:\shop\a.txt");
    }
    for text in [
        r"\\server\share\a.txt",
        "//server/share/a.txt",
        r"\\?\UNC\server\share\a.txt",
    ] {
        assert_eq!(path(text).as_str(), r"\\server\share\a.txt");
    }
    assert_eq!(
        path(r"\\server\share\a").to_literal_path(),
        Path::new(r"\\?\UNC\server\share\a")
    );
    assert_eq!(
        path(r"\\server\share"),
        path(r"\\server\share\a.txt").parent().unwrap()
    );
    assert_eq!(
        path(r"C:\shop\..\..\a.txt").shown_from(&path(r"c:\")),
        "a.txt"
    );
    assert!(!path(r"C:\shop").contains(&path(r"D:\shop\a.txt")));
}

#[test]
fn an_agents_edits_meet_in_one_history_however_it_spells_the_path() {
    let world = World::new();
    for (number, key) in spellings(&world.path("p/a.txt")).iter().enumerate() {
        world.write("p/a.txt", number.to_string());
        world
            .claude("p", &format!("session-{number}"))
            .prompt("Go on", &[key]);
    }
    world.list("p");
    assert_eq!(world.texts("p/a.txt"), ["3", "2", "1", "0"]);
}

#[test]
fn a_root_is_added_once_however_it_is_spelled() {
    let world = World::new();
    world.backup("w/p", &[("a.txt", "good")]);
    spellings(&world.path("w"))
        .iter()
        .for_each(|root| world.engine.add_root(Path::new(root)).unwrap());
    world.engine.scan().unwrap();
    assert_eq!(
        world.names(world.engine.roots().unwrap().iter().map(|root| &root.path)),
        ["w"]
    );
    assert_eq!(world.engine.stores().unwrap().len(), 1);
}

#[test]
fn no_path_from_a_store_names_a_drive_a_share_or_a_stream() {
    let world = World::new();
    world.write("p/a.txt", "safe");
    let names = [
        "C:evil",
        r"C:\evil",
        r"\evil",
        r"\\server\share\evil",
        "a.txt:stream",
        "a.txt::$DATA",
    ];
    let snapshot = checkpoint_with(&world, &names);
    let before = world.tree("p");
    assert_eq!(
        (world.restore(&snapshot).skipped.len(), world.tree("p")),
        (names.len(), before)
    );
}

#[test]
fn a_project_on_another_drive_is_saved_purged_and_brought_back() {
    let world = World::new();
    let folder = folder_on_other_drive();
    let project = AbsPath::new(folder.path());
    let path = |name: &str| folder.path().join(name);
    let write = |name, text| {
        fs::create_dir_all(path(name).parent().unwrap()).and(fs::write(path(name), text))
    };
    ["Cargo.toml", "a.txt", r"src\b.txt"]
        .into_iter()
        .try_for_each(|name| write(name, "good"))
        .unwrap();
    let saved = world
        .engine
        .checkpoint(&CheckpointRequest::new(project.clone()))
        .unwrap();
    let snapshot = SnapshotRef::new(saved.snapshot.id, project);
    fs::remove_dir_all(path("src")).unwrap();
    ["a.txt", r"new\c.txt"]
        .into_iter()
        .try_for_each(|name| write(name, "bad"))
        .unwrap();
    let texts =
        || ["a.txt", r"src\b.txt", r"new\c.txt"].map(|name| fs::read_to_string(path(name)).ok());

    world.purge(&snapshot);
    assert_eq!(texts(), [Some("good".into()), Some("good".into()), None]);
    world.undo();
    assert_eq!(texts(), [Some("bad".into()), None, Some("bad".into())]);
}

#[test]
fn a_file_on_another_drive_than_its_project_is_named_and_the_rest_is_restored() {
    let world = World::new();
    let folder = folder_on_other_drive();
    let far = folder.path().join("far.txt");
    let write_both = |text| (world.write("p/a.txt", text), fs::write(&far, text).unwrap());
    write_both("good");
    let snapshot = world
        .claude("p", "session")
        .prompt("Go on", &["a.txt", far.to_str().unwrap()]);
    write_both("bad");

    assert_lines(
        &world.remarks(&world.restore(&snapshot).skipped),
        &["far.txt…Outside"],
    );
    assert_eq!(
        [world.read("p/a.txt"), fs::read_to_string(&far).unwrap()],
        ["good", "bad"]
    );
    world.restore_with(&snapshot, |request| {
        request.paths = vec![AbsPath::new(&far)]
    });
    assert_eq!(fs::read_to_string(&far).unwrap(), "good");
}

#[test]
fn of_two_names_that_differ_only_by_case_one_is_restored_and_the_other_named() {
    let world = World::new();
    let snapshot = checkpoint_with(
        &world,
        &["README.md", "readme.md", "Src/a.txt", "src/b.txt"],
    );
    assert_lines(
        &world.remarks(&world.restore(&snapshot).skipped),
        &["p/readme.md…SameNameOnThisDisk(\"README.md"],
    );
    assert_eq!(
        ["p/README.md", "p/src/a.txt", "p/src/b.txt"].map(|path| world.read(path)),
        ["stored"; 3]
    );
    assert_eq!(
        world.names(&world.undo().deleted),
        ["p/README.md", "p/Src/a.txt", "p/src/b.txt"]
    );
}

#[test]
fn a_purge_does_not_take_a_file_or_folder_whose_case_has_changed_for_a_new_one() {
    let world = World::new();
    ["p/Readme.md", "p/src/a.txt", "p/lib/b.txt"]
        .iter()
        .for_each(|path| world.write(path, "good"));
    let snapshot = world.checkpoint("p");
    ["p/Readme.md", "p/src", "p/lib"]
        .iter()
        .for_each(|path| world.remove(path));
    ["p/README.md", "p/SRC/a.txt", "p/LIB/added.txt"]
        .iter()
        .for_each(|path| world.write(path, "bad"));

    assert_eq!(
        world.names(&world.purge(&snapshot).deleted),
        ["p/LIB/added.txt"]
    );
    assert_eq!(
        ["p/Readme.md", "p/src/a.txt", "p/lib/b.txt"].map(|path| world.read(path)),
        ["good"; 3]
    );
    world.undo();
    assert_eq!(
        ["p/README.md", "p/SRC/a.txt", "p/LIB/added.txt"].map(|path| world.read(path)),
        ["bad"; 3]
    );
    assert!(!world.exists("p/lib/b.txt"));
}

#[test]
fn another_case_does_not_lead_into_the_vault_or_an_agents_store() {
    let world = World::new();
    world.write("p/a.txt", "good");
    world.claude("p", "session").prompt("Go on", &["a.txt"]);
    world.list("p");
    let hostile = [
        ".LOCAL/share/Backtrail/evil",
        ".Cache/backtrail/evil",
        ".CLAUDE/File-History/evil",
    ];
    let snapshot = world.backup("q", &hostile.map(|path| (path, "evil")));
    let report = world.restore_with(&snapshot, |request| {
        request.destination = Destination::Folder(world.path(""))
    });
    assert_lines(&world.remarks(&report.skipped), &["InStore"; 3]);
}

#[test]
fn a_short_name_does_not_lead_into_a_store() {
    let world = World::new();
    world.write("p/.backups/kept", "safe");
    world.write("p/notes~1.txt", "good");
    let listing = std::process::Command::new("cmd")
        .args(["/c", "dir", "/x", "/a"])
        .arg(world.path("p"))
        .output();
    let listing = String::from_utf8_lossy(&listing.unwrap().stdout).into_owned();
    let hostile = format!(
        "{}/kept",
        listing
            .split_whitespace()
            .take_while(|word| *word != ".backups")
            .last()
            .unwrap()
    );
    assert!(
        hostile.contains('~') && world.exists(&format!("p/{hostile}")),
        "{hostile}"
    );

    let snapshot = checkpoint_with(&world, &[&hostile]);
    world.write("p/notes~1.txt", "bad");
    assert_lines(
        &world.remarks(&world.restore(&snapshot).skipped),
        &["kept…ShortName"],
    );
    assert_eq!(
        [world.read("p/.backups/kept"), world.read("p/notes~1.txt")],
        ["safe", "good"]
    );
}

#[test]
fn names_that_windows_keeps_or_forbids_are_refused_in_the_preview_and_the_rest_is_restored() {
    let names = [
        "CON",
        "nul.txt",
        "src/aux.c",
        "com1/a",
        "COM0",
        "lpt¹.txt",
        "a.txt.",
        "a.txt ",
        "why?",
        "a*",
        "a|b",
    ];
    for name in names {
        let world = World::new();
        world.write("p/a.txt", "good");
        let snapshot = checkpoint_with(&world, &[name]);
        let good = world.tree("p");
        world.write("p/a.txt", "bad");
        let plan = world.plan(&snapshot);
        assert_lines(
            &world.remarks(&plan.preview().skipped),
            &[&format!("p/{name}: …NameNotAllowed")],
        );
        world.apply(&plan);
        assert_eq!(world.tree("p"), good, "{name}");
    }
}

#[test]
fn a_file_that_another_program_holds_is_named_before_anything_is_changed() {
    for sharing in [SHARE_NOTHING, SHARE_READING] {
        let world = World::new();
        let snapshot = world.backup("p", &[("a.txt", "good"), ("held.txt", "good")]);
        ["p/a.txt", "p/held.txt"]
            .iter()
            .for_each(|path| world.write(path, "bad"));
        let plan = world.plan(&snapshot);
        let before = world.tree("p");
        let held = hold(&world, "p/held.txt", sharing);
        let error = failure(world.engine.apply(&plan));
        drop(held);

        assert_lines(
            &[error.message],
            &["held.txt…Close the program…Nothing was changed"],
        );
        assert_eq!(world.tree("p"), before);
        world.apply(&plan);
        assert_eq!(world.read("p/held.txt"), "good");
    }
}

#[test]
fn a_purge_whose_file_is_opened_part_way_can_be_finished_once_it_is_let_go() {
    let world = World::new();
    world.write("p/a.txt", "good");
    let snapshot = world.checkpoint("p");
    let good = world.tree("p");
    ["p/held.txt", "p/z.txt"]
        .iter()
        .for_each(|path| world.write(path, "added"));
    let path = world.path("p/held.txt");
    let mut held = Vec::new();
    *world.context.faults.0.lock().unwrap() = Some(Box::new(move |_| {
        held.push(
            File::options()
                .read(true)
                .share_mode(SHARE_READING)
                .open(&path)?,
        );
        Ok(())
    }));
    let error = failure(
        world.engine.apply(
            &world
                .plan_with(&snapshot, |request| request.purge = true)
                .unwrap(),
        ),
    );
    assert_lines(
        &[error.message],
        &["held.txt…Close the program…stopped part way"],
    );
    *world.context.faults.0.lock().unwrap() = None;

    let stopped = world.engine.interrupted().unwrap()[0].number;
    world.apply(&world.engine.plan(&Request::Finish(stopped)).unwrap());
    assert_eq!(world.tree("p"), good);
}

#[test]
fn a_file_that_is_held_for_a_moment_is_waited_for() {
    for moment in ["sync", "rename"] {
        let world = World::new();
        let snapshot = world.backup("p", &[("a.txt", "good")]);
        world.write("p/a.txt", "bad");
        let path = world.path("p/a.txt");
        *world.context.faults.0.lock().unwrap() = Some(Box::new(move |operation| {
            if operation == moment {
                let held = File::options()
                    .read(true)
                    .share_mode(SHARE_READING)
                    .open(&path)?;
                HELD_UNTIL_RETRY.set(Some(held));
            }
            Ok(())
        }));
        world.restore(&snapshot);
        assert!(HELD_UNTIL_RETRY.take().is_none(), "nothing met the lock");
        assert_eq!(world.read("p/a.txt"), "good");
    }
}

#[test]
fn a_checkpoint_names_a_file_that_it_cannot_read_and_a_purge_by_it_spares_that_file() {
    let world = World::new();
    ["p/a.txt", "p/held.txt"]
        .iter()
        .for_each(|path| world.write(path, "good"));
    let held = hold(&world, "p/held.txt", SHARE_NOTHING);
    let snapshot = world.save_all("p");
    drop(held);
    assert_eq!(
        world.statuses(&snapshot),
        ["a.txt Identical", "held.txt Unavailable"]
    );
    assert!(world.purge(&snapshot).deleted.is_empty());
}

#[test]
fn read_only_files_are_replaced_and_purged_and_come_back_read_only() {
    let world = World::new();
    world.write("p/a.txt", "good");
    let snapshot = world.checkpoint("p");
    for path in ["p/a.txt", "p/added.txt"] {
        world.write(path, "bad");
        world.chmod(path, 0o444);
    }
    let damaged = world.tree("p");
    world.purge(&snapshot);
    assert_eq!(
        (world.read("p/a.txt").as_str(), world.mode("p/a.txt")),
        ("good", 0o444)
    );
    assert!(!world.exists("p/added.txt"));
    world.undo();
    assert_eq!(world.tree("p"), damaged);
}

#[test]
fn a_file_with_a_mode_from_unix_is_restored_and_undone_without_seeming_changed() {
    let world = World::new();
    let snapshot = checkpoint_with(&world, &["run.sh"]);
    world
        .journal("p")
        .execute_batch("UPDATE checkpoints SET root = '/p'; UPDATE files SET mode = 33261")
        .unwrap();
    world.restore(&snapshot);
    assert!(!world.plan_undo().unwrap().preview().needs_review);
}

#[test]
fn paths_past_260_letters_keep_their_project_and_are_restored() {
    let long = "a folder with a long name/".repeat(12);
    for (project, file) in [
        ("p".to_owned(), format!("{long}a.txt")),
        (format!("{long}p"), "a.txt".to_owned()),
    ] {
        let world = World::new();
        let path = format!("{project}/{file}");
        world.write(&path, "one");
        let snapshots = [
            world.checkpoint(&project),
            world.backup(&project, &[(&file, "two")]),
        ];
        world.list(&project);
        assert_eq!(
            world.engine.identify(&world.path(&path)).unwrap(),
            world.abs(&path)
        );
        for (snapshot, text) in snapshots.iter().zip(["one", "two"]) {
            world.remove(&path);
            world.restore(snapshot);
            assert_eq!(world.read(&path), text);
        }
        world.write(&path, "three");
        assert_eq!(
            world.cat(&world.save_all(&project), &path).unwrap(),
            "three"
        );
    }
}

#[test]
fn a_name_too_long_for_the_disk_is_named_and_the_rest_is_restored() {
    let world = World::new();
    let snapshot = checkpoint_with(&world, &["a.txt", &"n".repeat(256)]);
    assert_lines(
        &world.remarks(&world.restore(&snapshot).skipped),
        &["nnn…NameTooLong"],
    );
    assert_eq!(world.read("p/a.txt"), "stored");
}
