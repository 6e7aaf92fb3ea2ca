use super::tools::*;
use super::world::*;
use crate::sources::vscode_names::{file_uri, folder_name};

#[test]
fn folder_names_are_the_editors_own_hashes() {
    assert_eq!(
        folder_name("vscode-remote://localhost:8080/home/dev/work/ferry-times/src/fares.ts"),
        "-22af4f5f"
    );
    assert_eq!(folder_name("file:///c%3A/work/my%20app/a.ts"), "37968ff8");
    assert_eq!(
        file_uri(&AbsPath::new("/a b/[x]+é.ts".as_ref())),
        "file:///a%20b/%5Bx%5D%2B%C3%A9.ts"
    );
}

#[test]
fn editors_are_found_by_shape_in_every_usual_place_and_meet_in_one_history() {
    let mut world = World::new();
    let places = [
        (".config/Never Heard Of", "file://"),
        ("Library/Application Support/Cursor", "file://"),
        ("AppData/Roaming/VSCodium", "file://"),
        (".var/app/com.example.Editor/config/Code", "file://"),
        ("stick/user-data", "file://"),
        (".local/share/code-server", "vscode-remote://localhost:8080"),
        (".next-server/data", "vscode-remote://ssh-remote%2Bbox"),
    ];
    for (place, start) in places {
        world.save_as(
            &format!("{place}/User/History"),
            &format!(
                "{start}{}/p/a%2Bb%20100%25.txt",
                &file_uri(&world.abs(""))["file://".len()..]
            ),
            place,
        );
    }
    world
        .context
        .env
        .insert("VSCODE_PORTABLE".into(), world.path("stick").into());
    world.restart();
    let editors: Vec<String> = world
        .list("p")
        .into_iter()
        .filter_map(|snapshot| snapshot.agent)
        .collect();
    assert_eq!(
        editors,
        [
            "next-server",
            "code-server",
            "stick",
            "VS Code",
            "VSCodium",
            "Cursor",
            "Never Heard Of"
        ]
    );
    assert_eq!(world.texts("p/a+b 100%.txt").len(), 7);
}

#[test]
#[cfg(unix)]
fn a_file_of_another_machine_is_only_ever_saved_elsewhere() {
    let world = World::new();
    world.write("p/a.txt", "local");
    let (snapshot, _) = world.save_as(
        HISTORY,
        &format!("vscode-remote://ssh-remote%2Bbox{}", world.abs("p/a.txt")),
        "remote",
    );
    world.save_as(HISTORY, "file:///c%3A/work/b.txt", "windows");
    assert_eq!(world.list("").len(), 2);
    assert!(world.texts("p/a.txt").is_empty() && world.restore(&snapshot).written.is_empty());
    world.restore_with(&snapshot, |request| {
        request.destination = Destination::Folder(world.path("out"))
    });
    assert_eq!(
        [world.read("p/a.txt"), world.read("out/a.txt")],
        ["local", "remote"]
    );
    assert!(
        world
            .engine
            .overview()
            .unwrap()
            .projects
            .iter()
            .all(|project| !project.missing || project.path == world.abs("out"))
    );
}

#[test]
fn copies_are_listed_before_the_index_names_them_and_may_be_overwritten() {
    let world = World::new();
    let (_, copy) = world.save("p/a.txt", "one");
    world.list("p");
    assert_eq!(world.texts("p/a.txt"), ["one"]);
    world.write(&copy, "two");
    world.write(
        &format!("{}/Late.txt", copy.rsplit_once('/').unwrap().0),
        "three",
    );
    world.list("p");
    assert_eq!(world.texts("p/a.txt"), ["three", "two"]);
}

#[test]
fn a_folder_with_no_index_is_matched_by_its_hash_or_else_kept_apart() {
    let world = World::new();
    world.backup("p", &[("a.txt", "old")]);
    world.list("p");
    world.write(
        &format!(
            "{HISTORY}/{}/Abcd.txt",
            folder_name(&file_uri(&world.abs("p/a.txt")))
        ),
        "new",
    );
    world.write(&format!("{HISTORY}/123abc/Efgh.txt"), "whose?");
    assert_eq!(world.list("").len(), 3);
    assert_eq!(world.texts("p/a.txt"), ["new", "old"]);
    assert_eq!(
        world.texts(&format!("{HISTORY}/123abc/Efgh.txt")),
        ["whose?"]
    );
}

#[test]
fn a_bad_entry_costs_only_itself() {
    let world = World::new();
    world.write("secret", "secret");
    let (_, copy) = world.save("p/a.txt", "one");
    let index = format!("{}/entries.json", copy.rsplit_once('/').unwrap().0);
    world.write(
        &index,
        world.read(&index).replace(
            "[{",
            r#"[{"id":"../../../../../secret","timestamp":1},7,{"source":"Chat Edit: 'tidy up'","#,
        ),
    );
    assert_eq!(world.titles("p"), ["Saved a.txt: Chat Edit: 'tidy up' (1)"]);
    assert_lines(
        &world.problems(),
        &["entries.json…\"\"", "entries.json…secret"],
    );
}

#[test]
fn a_folder_that_the_editor_opened_is_a_project_even_with_no_marker() {
    let world = World::new();
    world.write("site/css/a.css", "a");
    world.write(
        ".config/Code/User/workspaceStorage/1/workspace.json",
        format!(r#"{{"folder":"{}"}}"#, file_uri(&world.abs("site"))),
    );
    world.save("site/css/a.css", "a");
    world.save("gone/src/deep/b.txt", "b");
    assert_eq!(
        world.names(world.list("").iter().map(|snapshot| &snapshot.project)),
        ["gone", "site"]
    );
}
