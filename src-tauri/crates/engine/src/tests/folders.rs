//! Folders come back with their modes, empty ones too.

use super::agent::Stage;
use super::world::*;

impl World {
    fn make_folder(&self, path: &str, mode: u32) {
        std::fs::create_dir_all(self.path(path)).unwrap();
        self.chmod(path, mode);
    }
}

/// A tree with a private folder, a shared one, and empty ones within and beside them.
fn stage() -> Stage {
    let stage = Stage::new(&[("app/private/key", "k"), ("app/main", "m")]);
    stage.chmod("p/app/private", 0o700);
    stage.make_folder("p/app/private/old", 0o750);
    stage.make_folder("p/app/uploads/tmp", 0o1777);
    stage.make_folder("p/logs", 0o2775);
    stage
}

fn wreck(stage: &Stage) {
    stage.remove("p/app");
    stage.remove("p/logs");
}

fn checkpoint(stage: &Stage) -> SnapshotRef {
    let request = CheckpointRequest::new(stage.abs("p"));
    let saved = stage.engine.checkpoint(&request).unwrap().snapshot;
    SnapshotRef::new(saved.id, saved.project)
}

fn go_back(stage: &Stage, time: Option<jiff::Timestamp>, path: &str) {
    stage.list("p");
    let request = TimeRequest {
        time,
        paths: vec![stage.abs(path)],
        destination: Destination::InPlace,
        purge: false,
    };
    stage.apply(&stage.engine.plan(&Request::At(request)).unwrap());
}

#[test]
fn every_way_back_gives_the_same_tree_and_can_be_undone() {
    let ways: [fn(&Stage, Change); 4] = [
        |stage, step| drop(stage.restore(&SnapshotRef::new(step.snapshot.unwrap(), step.project))),
        |stage, step| go_back(stage, Some(step.before), "p"),
        |stage, step| drop(stage.revert(&step.title)),
        |stage, _| drop(stage.revert_last(true).unwrap()),
    ];
    for (number, way) in ways.into_iter().enumerate() {
        let stage = stage();
        let tree = stage.tree("p");
        let agent = stage.session("s");
        agent.prompt("Tidy");
        agent.run("rm -rf app logs", || {
            stage.pass(1);
            wreck(&stage);
        });
        agent.stop();
        let wrecked = stage.tree("p");
        way(&stage, stage.change("rm -rf app logs"));
        assert_eq!(stage.tree("p"), tree, "way {number}");
        stage.undo();
        assert_eq!(stage.tree("p"), wrecked, "way {number}");
        stage.redo();
        assert_eq!(stage.tree("p"), tree, "way {number}");
    }
}

#[test]
fn a_project_that_is_gone_and_a_copy_elsewhere_get_the_modes_too() {
    let stage = stage();
    stage.chmod("p", 0o710);
    let (snapshot, tree) = (checkpoint(&stage), stage.tree("p"));
    let into = Destination::Folder(stage.path("copy"));
    stage.restore_with(&snapshot, |request| request.destination = into);
    stage.remove("p");
    stage.restore(&snapshot);
    assert_eq!([stage.tree("p"), stage.tree("copy")], [tree.clone(), tree]);
    assert_eq!(stage.mode("p"), 0o710);
}

#[test]
fn only_what_is_named_comes_back_and_a_file_from_any_store_gets_its_folders_mode() {
    let stage = stage();
    let snapshot = checkpoint(&stage);
    wreck(&stage);
    stage.restore_with(&snapshot, |request| {
        request.paths = vec![stage.abs("p/logs")]
    });
    assert_eq!(
        (stage.mode("p/logs"), stage.exists("p/app")),
        (0o2775, false)
    );
    go_back(&stage, None, "p/app/uploads");
    assert_eq!(stage.mode("p/app/uploads/tmp"), 0o1777);

    stage.restore(&stage.backup("p", &[("app/private/key", "k")]));
    let private = (
        stage.mode("p/app/private"),
        stage.exists("p/app/private/old"),
    );
    assert_eq!(private, (0o700, false));
}

#[test]
fn a_folder_that_was_opened_up_is_closed_again_and_none_is_opened() {
    let stage = stage();
    let snapshot = checkpoint(&stage);
    stage.chmod("p/app/private", 0o777);
    stage.chmod("p/logs", 0o700);
    let modes = || ["p/app/private", "p/logs"].map(|folder| stage.mode(folder));
    let plan = stage.plan(&snapshot);
    assert_eq!(
        stage.names(&plan.preview().chmod_folders),
        ["p/app/private"]
    );
    stage.apply(&plan);
    assert_eq!(modes(), [0o700, 0o700]);
    stage.undo();
    assert_eq!(modes(), [0o777, 0o700]);
    stage.redo();
    assert_eq!(modes(), [0o700, 0o700]);
}

#[test]
fn a_step_that_changed_only_folders_can_be_undone() {
    type Effect = fn(&Stage);
    let steps: [(&str, Effect); 4] = [
        ("rmdir logs", |stage| stage.remove("p/logs")),
        ("mkdir -p a/b", |stage| stage.make_folder("p/a/b", 0o755)),
        ("chmod 777 app/private", |stage| {
            stage.chmod("p/app/private", 0o777)
        }),
        ("mv app new", |stage| {
            std::fs::rename(stage.path("p/app"), stage.path("p/new")).unwrap()
        }),
    ];
    for (command, effect) in steps {
        let stage = stage();
        let tree = stage.tree("p");
        let agent = stage.session("s");
        agent.run(command, || effect(&stage));
        agent.run("npm test", || {});
        assert_eq!(stage.revert_last(false).unwrap(), command);
        assert_eq!(stage.tree("p"), tree, "{command}");
    }
}

#[test]
fn a_folder_that_was_empty_stays_when_what_was_put_in_it_goes() {
    let ways: [fn(&Stage, &SnapshotRef); 2] = [
        |stage, snapshot| drop(stage.purge(snapshot)),
        |stage, _| drop(stage.revert_last(false).unwrap()),
    ];
    for way in ways {
        let stage = stage();
        let (snapshot, tree) = (checkpoint(&stage), stage.tree("p"));
        stage.session("s").edit("logs/new/today", "t");
        way(&stage, &snapshot);
        assert_eq!(stage.tree("p"), tree);
    }
}

#[test]
fn a_file_in_an_empty_folders_place_stays_and_is_named() {
    let stage = stage();
    let snapshot = checkpoint(&stage);
    stage.remove("p/app/uploads");
    stage.write("p/app/uploads", "mine");
    let report = stage.restore(&snapshot);
    assert_lines(
        &stage.remarks(&report.skipped),
        &["p/app/uploads/tmp: FileInTheWay"],
    );
    assert_eq!(stage.read("p/app/uploads"), "mine");
}

#[test]
fn the_recorder_saves_a_change_to_folders_and_an_unchanged_checkpoint_adds_no_row_for_them() {
    let stage = stage();
    let rows = || -> [i64; 2] {
        let sql = "SELECT (SELECT count(*) FROM snapshots), count(*) FROM folders";
        let counts = stage.vault().query_row(sql, [], |row| row.try_into());
        counts
            .map(|(snapshots, folders)| [snapshots, folders])
            .unwrap()
    };
    let save = || stage.engine.catch_up(&stage.abs("p")).unwrap();
    save();
    save();
    assert_eq!(rows(), [1, 7]);
    checkpoint(&stage);
    assert_eq!(rows(), [2, 7]);
    stage.chmod("p/logs", 0o700);
    save();
    assert_eq!(rows(), [3, 8]);
}
