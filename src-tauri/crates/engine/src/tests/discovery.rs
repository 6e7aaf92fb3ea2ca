use std::sync::{Arc, Mutex};

use super::world::*;

fn scanned_projects(world: &World) -> Vec<String> {
    world.engine.scan().unwrap();
    world.names(
        world
            .engine
            .overview()
            .unwrap()
            .projects
            .iter()
            .map(|project| &project.path),
    )
}

#[test]
fn stores_are_found_at_any_depth_but_not_in_dependency_or_build_folders() {
    let world = World::new();
    let deep = format!("w/{}p", "d/".repeat(200));
    let projects = ["w/.config/nvim", "w/a", "w/a/nested", &deep];
    for project in projects.iter().chain(&[
        "w/a/node_modules/x",
        "w/a/dist",
        "w/a/target/x",
        "w/a/.git/x",
        "w/a/.backups/copy",
        "elsewhere",
    ]) {
        world.backup(project, &[("a.txt", "good")]);
    }
    if cfg!(unix) {
        world.link("w/loop", ".");
        world.link("w/door", "../elsewhere");
    }
    world.engine.add_root(&world.path("w")).unwrap();
    assert_eq!(scanned_projects(&world), projects);

    world.engine.add_root(&world.path("w/a/dist")).unwrap();
    assert!(
        scanned_projects(&world).contains(&"w/a/dist".into()),
        "a root is searched whatever its name"
    );
}

#[test]
fn each_store_is_announced_and_listed_while_the_search_goes_on() {
    let world = World::new();
    ["w/a", "w/b", "w/c"]
        .iter()
        .for_each(|project| drop(world.backup(project, &[("a.txt", "good")])));
    world.engine.add_root(&world.path("w")).unwrap();
    let counts = Arc::new(Mutex::new(Vec::new()));
    let reader = world.engine.clone();
    let searcher = Engine::open(world.context.clone(), {
        let counts = counts.clone();
        move |event| {
            if matches!(event, Event::HistoryChanged) {
                counts
                    .lock()
                    .unwrap()
                    .push(reader.overview().unwrap().projects.len());
            }
        }
    });
    searcher.scan().unwrap();
    assert_eq!(*counts.lock().unwrap(), [1, 2, 3]);
}

#[test]
fn standing_in_the_home_folder_does_not_search_it() {
    let world = World::new();
    world.write(".git/HEAD", "a dotfiles repository");
    world.backup("w/a", &[("a.txt", "good")]);
    world.engine.add_root(&world.path("w")).unwrap();
    assert!(world.list("").is_empty());
    assert_eq!(world.engine.find_project(&world.path("w")), world.abs("w"));
    assert_eq!(
        world.engine.find_project(&world.path("w/a/src")),
        world.abs("w/a")
    );
}

#[test]
fn the_plugins_root_dir_is_searched_and_its_variable_comes_first() {
    let mut world = World::new();
    ["one/p", "two/p"]
        .iter()
        .for_each(|project| drop(world.backup(project, &[("a.txt", "good")])));
    world.write(
        ".config/opencode/auto-backup.json",
        format!(
            "\u{feff}{}",
            serde_json::json!({ "rootDir": format!(" {} ", world.abs("one")) })
        ),
    );
    assert_eq!(scanned_projects(&world), ["one/p"]);

    world
        .context
        .env
        .insert("OPENCODE_BACKUP_ROOT_DIR".into(), world.path("two").into());
    world.restart();
    assert_eq!(
        world.engine.roots().unwrap(),
        [Root {
            path: world.abs("two"),
            origin: RootOrigin::Tool
        }]
    );
}

#[test]
fn removing_a_root_drops_only_the_stores_that_no_other_root_holds() {
    let world = World::new();
    ["w/a", "w/b"]
        .iter()
        .for_each(|project| drop(world.backup(project, &[("a.txt", "good")])));
    ["w", "w/b", "w/b/."]
        .iter()
        .for_each(|root| world.engine.add_root(&world.path(root)).unwrap());
    assert_eq!(
        (
            world.engine.roots().unwrap().len(),
            scanned_projects(&world).len()
        ),
        (2, 2)
    );
    world.engine.remove_root(&world.path("w")).unwrap();
    assert_eq!(scanned_projects(&world), ["w/b"]);
    assert_eq!(
        failure(world.engine.remove_root(&world.path("w"))).code,
        Code::NotFound
    );

    world.remove("w/b");
    assert!(scanned_projects(&world).is_empty());
    assert_lines(&world.problems(), &["w/b: Cannot be read"]);
}

#[test]
fn settings_keep_unknown_keys_and_are_never_overwritten_when_unreadable() {
    let world = World::new();
    let file = ".config/backtrail/settings.json";
    world.backup("p", &[("a.txt", "good")]);
    world.write(file, r#"{"future": {"x": 1}}"#);
    world.engine.add_root(&world.path("p")).unwrap();
    assert_eq!(
        serde_json::from_str::<serde_json::Value>(&world.read(file)).unwrap(),
        serde_json::json!({ "roots": [world.abs("p")], "future": { "x": 1 } })
    );

    world.write(file, "{\"roots\": [oops");
    assert_eq!(
        failure(world.engine.add_root(&world.path("p"))).code,
        Code::Settings
    );
    assert_eq!(
        (world.read(file).as_str(), world.list("p").len()),
        ("{\"roots\": [oops", 1)
    );
    assert_lines(&world.problems(), &["settings.json…line 1"]);
}

#[test]
#[cfg(unix)]
fn a_project_may_be_reached_through_a_link_while_a_link_inside_it_is_its_own_file() {
    let world = World::new();
    world.backup("real", &[("current.ini", "good")]);
    world.write("real/prod.ini", "live");
    world.link("real/current.ini", "prod.ini");
    world.link("alias", "real");
    let identify = |path| world.engine.identify(&world.path(path)).unwrap();
    assert_eq!(
        ["alias/current.ini", "alias", "alias/unknown"].map(identify),
        ["real/current.ini", "real", "real/unknown"].map(|path| world.abs(path))
    );
}
