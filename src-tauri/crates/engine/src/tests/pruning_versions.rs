//! Versions are pruned from the snapshots that stay, by the slider and by the cap.

use super::agent::Stage;
use super::world::*;

const DAY: i64 = 86_400;
const LARGE: usize = 100_000;

impl Stage {
    /// The sizes of the file's versions that can still be read, newest first.
    fn sizes(&self, path: &str) -> Vec<usize> {
        self.engine.refresh(&self.abs("p"), true).unwrap();
        let versions = self.engine.versions(&self.abs(path)).unwrap().into_iter();
        let present = versions.filter(|version| version.state == Presence::Present);
        present
            .map(|version| version.size.unwrap() as usize)
            .collect()
    }

    fn save(&self, project: &str) {
        self.write(&format!("{project}/package.json"), "{}");
        self.engine.catch_up(&self.abs(project)).unwrap();
        self.pass(60);
    }

    fn save_noise(&self, path: &str, sizes: impl IntoIterator<Item = usize>) {
        for size in sizes {
            self.write(path, noise((size % 251) as u8 ^ path.as_bytes()[0], size));
            self.save(path.split('/').next().unwrap());
        }
    }

    fn prune_to_cap(&self, less: u64) {
        self.engine.set_vault_cap(self.vault_size() - less).unwrap();
        self.engine.prune_if_due().unwrap();
    }

    fn problem_kinds(&self, around: &str) -> Vec<ProblemKind> {
        let problems = self.engine.problems(Some(&self.abs(around))).unwrap();
        problems.iter().map(|problem| problem.kind).collect()
    }
}

/// Each command rewrites a large file and leaves a scratch file, whose last copy spares the snapshot.
fn with_scratch_files() -> Stage {
    let stage = Stage::new(&[]);
    let agent = stage.session("s");
    for step in 0..5 {
        agent.run(&format!("build {step}"), || {
            stage.write("p/big", noise(step, LARGE + usize::from(step)));
            stage.write(&format!("p/scratch{step}"), step.to_string());
            stage.pass(1);
        });
        stage.pass(60);
        stage.remove(&format!("p/scratch{step}"));
    }
    agent.run("npm test", || {});
    stage.pass(40 * DAY);
    stage
}

#[test]
fn a_snapshot_that_is_spared_for_one_file_loses_its_old_versions_and_says_so() {
    let stage = with_scratch_files();
    let steps = |story: Vec<String>| {
        Vec::from_iter(story.into_iter().filter(|line| line.starts_with("build")))
    };
    let (story, size) = (steps(stage.story()), stage.vault_size());
    let second = stage.change("build 2");
    let plan = stage.plan_prune(30, 0);
    let going = Vec::from_iter(
        plan.stores[0]
            .versions
            .iter()
            .map(|version| version.size as usize),
    );
    assert_eq!(going, [LARGE, LARGE + 1, LARGE + 2]);
    let report = stage.engine.prune(&plan).unwrap();
    assert_eq!((report.versions.len(), report.bytes), (3, plan.bytes));
    assert!(plan.bytes >= 290_000 && size - stage.vault_size() >= 250_000);
    assert!(stage.plan_prune(30, 0).is_empty());
    assert!(stage.engine.check().unwrap().problems.is_empty());

    assert_eq!(stage.sizes("p/big"), [LARGE + 4, LARGE + 3]);
    assert_eq!(stage.texts("p/scratch1"), ["1"]);
    let remaining = steps(stage.story());
    assert!(
        remaining.iter().all(|line| story.contains(line)),
        "{remaining:?} is not in {story:?}"
    );

    stage.list("p");
    let thinned = stage
        .engine
        .versions(&stage.abs("p/scratch1"))
        .unwrap()
        .remove(0);
    let thinned = SnapshotRef::new(thinned.snapshot, thinned.project);
    let report = stage.purge(&thinned);
    assert_lines(
        &stage.remarks(&report.skipped),
        &["p/big: Unavailable…pruned"],
    );
    assert_eq!(
        std::fs::read(stage.path("p/big")).unwrap(),
        noise(4, LARGE + 4)
    );

    let request = TimeRequest {
        purge: true,
        ..TimeRequest::new(vec![stage.abs("p/big")], Some(second.before))
    };
    stage.write("p/big", "written since");
    let plan = stage.engine.plan(&Request::At(request)).unwrap();
    assert_lines(&stage.remarks(&plan.preview().skipped), &["p/big: Pruned"]);
    assert!(plan.preview().is_empty());
}

#[test]
fn the_cap_changes_no_steps_files_and_a_step_that_lost_a_version_is_incomplete() {
    let stage = Stage::new(&[]);
    let agent = stage.session("s");
    for step in 0..4 {
        let text = crate::model::hex(&noise(step, LARGE));
        agent.run(&format!("build {step}"), || stage.write("p/big", &text));
        stage.pass(60);
        // Another tool has the same bytes, and goes on having them.
        stage.go_back(0);
        stage.backup_with("p", &[("big", &text)], |manifest| {
            manifest["tool"] = "manual".into()
        });
        stage.pass(120);
        agent.run("npm test", || {});
    }
    let story = stage.story();
    stage.pass(3 * DAY);
    stage.prune_to_cap(150_000);
    assert_eq!(stage.story(), story);
    stage.remove("p/.backups");
    stage.engine.scan().unwrap();
    let is_complete = |step| stage.change(&format!("build {step}")).complete;
    assert_eq!([1, 2, 3].map(is_complete), [false, false, true]);
    let plan = stage.plan_change("build 2", |_| {});
    assert!(plan.preview().is_empty() && plan.preview().skipped.len() == 1);
}

#[test]
fn pins_and_a_version_that_is_back_on_disk_keep_their_bytes() {
    let stage = with_scratch_files();
    stage.list("p");
    let first = stage
        .engine
        .versions(&stage.abs("p/scratch0"))
        .unwrap()
        .remove(0);
    let first = SnapshotRef::new(first.snapshot, first.project);
    let plan = stage.plan_prune(30, 0);
    // Both happen after the plan was shown.
    stage.engine.set_pinned(&first, true).unwrap();
    stage.write("p/big", noise(1, LARGE + 1));
    stage.engine.prune(&plan).unwrap();
    assert_eq!(
        stage.sizes("p/big"),
        [LARGE + 4, LARGE + 3, LARGE + 1, LARGE]
    );
}

#[test]
fn the_cap_takes_the_largest_old_versions_of_the_largest_project_and_says_so() {
    let stage = Stage::new(&[]);
    stage.save_noise("q/data", [250_000, 10, 11]);
    stage.save_noise("p/data", [100_000, 300_000, 100_001, 100_002, 100_003]);
    stage.pass(47 * 3600);
    stage.prune_to_cap(200_000);
    assert_eq!(stage.sizes("p/data").len(), 5);
    assert_eq!(stage.problem_kinds("p"), [ProblemKind::OverCap]);

    stage.pass(2 * 3600);
    stage.engine.prune_if_due().unwrap();
    assert_eq!(stage.sizes("p/data"), [100_003, 100_002, 100_001, 100_000]);
    assert_eq!(stage.sizes("q/data").len(), 3);
    assert_eq!(stage.problem_kinds("p"), [ProblemKind::CutShort]);
    assert_eq!(stage.problem_kinds("q"), []);
    stage.pass(29 * DAY);
    assert_eq!(stage.problem_kinds("p"), []);
}

#[test]
fn a_project_whose_recent_work_fills_the_vault_costs_a_small_one_nothing() {
    let stage = Stage::new(&[]);
    stage.save_noise("q/data", 1000..1005);
    stage.pass(3 * DAY);
    stage.save_noise("p/data", 200_000..200_004);
    stage.prune_to_cap(400_000);
    assert_eq!(
        [stage.sizes("p/data").len(), stage.sizes("q/data").len()],
        [4, 5]
    );
}

/// A large ignored file and a file outside the project, both deleted, beside a deleted file of the person's.
fn with_expendable_files() -> Stage {
    let stage = Stage::new(&[(".gitignore", "*.bin\n.env\n"), (".env", "secret")]);
    stage.write("p/data.bin", noise(1, 1_200_000));
    stage.write("p/work", noise(2, 1_300_000));
    stage.write("elsewhere/notes", noise(3, LARGE));
    let agent = stage.session("s");
    for path in ["p/data.bin", "elsewhere/notes"] {
        let call = agent.begin("Edit", serde_json::json!({ "file_path": stage.abs(path) }));
        stage.remove(path);
        agent.end(call);
    }
    stage.save("p");
    stage.remove("p/work");
    stage.remove("p/.env");
    stage.save("p");
    stage
}

fn copies(stage: &Stage) -> [usize; 4] {
    ["p/data.bin", "elsewhere/notes", "p/work", "p/.env"].map(|path| stage.sizes(path).len())
}

#[test]
fn large_ignored_files_and_files_outside_projects_expire_by_the_slider() {
    let stage = with_expendable_files();
    for (days, left) in [(29, [1, 1, 1, 1]), (2, [0, 0, 1, 1])] {
        stage.pass(days * DAY);
        stage.engine.prune_if_due().unwrap();
        assert_eq!(copies(&stage), left);
    }
}

#[test]
fn past_the_cap_they_go_first_once_they_are_two_days_old() {
    let stage = with_expendable_files();
    stage.save_noise("p/other", [2_500_000, 10, 11]);
    stage.prune_to_cap(1_000_000);
    assert_eq!(copies(&stage), [1, 1, 1, 1]);
    stage.pass(3 * DAY);
    stage.engine.prune_if_due().unwrap();
    assert_eq!(
        (copies(&stage), stage.sizes("p/other").len()),
        ([0, 1, 1, 1], 3)
    );
}

#[test]
fn the_notes_on_pruned_versions_stop_growing_and_still_let_no_older_copy_pass() {
    let stage = Stage::new(&[("a", "pinned")]);
    stage.save("p");
    let pin = SnapshotRef::new(stage.list("p").remove(0).id, stage.abs("p"));
    stage.engine.set_pinned(&pin, true).unwrap();
    let mut times = Vec::new();
    let mut notes = Vec::new();
    for round in 0..3 {
        for step in 0..25 {
            stage.write("p/a", format!("{round} {step}"));
            stage.save("p");
            times.push(stage.context.now());
        }
        stage.pass(40 * DAY);
        stage.engine.prune_if_due().unwrap();
        let count = stage
            .vault()
            .query_row("SELECT count(*) FROM pruned", [], |row| {
                row.get::<_, i64>(0)
            });
        notes.push(count.unwrap());
    }
    assert_eq!(notes, [21, 21, 21]);
    for time in &times[..70] {
        let request = TimeRequest {
            destination: Destination::Folder(stage.path("then")),
            ..TimeRequest::new(vec![stage.abs("p/a")], Some(*time))
        };
        let plan = stage.engine.plan(&Request::At(request)).unwrap();
        assert_lines(&stage.remarks(&plan.preview().skipped), &["p/a: Pruned"]);
    }
}

#[test]
fn a_file_stays_deleted_in_the_past_when_the_snapshot_that_showed_it_gone_is_pruned() {
    let stage = Stage::new(&[("a", "0"), (".gitignore", "*.log\n")]);
    stage.save("p");
    // Only the hook before an edit ever sees these two.
    let agent = stage.session("s");
    for name in ["brief", "ignored.log"] {
        stage.write(&format!("p/{name}"), noise(1, 2_000_000));
        agent.begin_edit(name);
        stage.pass(60);
    }
    stage.engine.refresh(&stage.abs("p"), true).unwrap();
    stage.remove("p/brief");
    let mut deleted_by = None;
    let mut notes = Vec::new();
    for round in 0..3 {
        for step in 0..3 {
            stage.write("p/a", format!("{round} {step}"));
            stage.save("p");
            deleted_by.get_or_insert(stage.context.now());
        }
        stage.pass(40 * DAY);
        stage.engine.prune_if_due().unwrap();
        let sql = "SELECT count(*) FROM pruned WHERE mark IS NULL";
        let count = stage.vault().query_row(sql, [], |row| row.get::<_, i64>(0));
        notes.push(count.unwrap());
    }
    let request = TimeRequest {
        destination: Destination::Folder(stage.path("then")),
        ..TimeRequest::new(vec![stage.abs("p")], deleted_by)
    };
    let plan = stage.engine.plan(&Request::At(request)).unwrap();
    stage.engine.apply(&plan).unwrap();
    assert!(stage.path("then/ignored.log").exists());
    assert!(!stage.path("then/brief").exists());
    assert_eq!(notes, [1, 1, 1]);
    assert_eq!(stage.sizes("p/brief"), [2_000_000]);
}

#[test]
fn what_a_restore_replaced_never_stands_in_for_the_pruned_version_that_it_wrote() {
    let stage = Stage::new(&[("a", "first")]);
    let first = stage.save_all("p");
    stage.write("p/a", "second");
    stage.save("p");
    stage.pass(20 * DAY);
    stage.restore(&first);
    stage.pass(60);
    let time = stage.context.now();
    stage.pass(20 * DAY);
    stage.write("p/a", "third");
    stage.set_modified(
        "p/a",
        std::time::SystemTime::now() + std::time::Duration::from_secs(40 * DAY as u64),
    );
    stage.save("p");
    stage.prune(&stage.plan_prune(30, 0));
    let request = TimeRequest::new(vec![stage.abs("p")], Some(time));
    let plan = stage.engine.plan(&Request::At(request)).unwrap();
    assert_lines(&stage.remarks(&plan.preview().skipped), &["p/a: Pruned"]);
}

#[test]
fn a_plan_is_made_again_if_another_process_prunes_a_snapshot_that_it_chose() {
    use std::sync::Arc;
    use std::sync::atomic::{AtomicUsize, Ordering};

    let stage = Stage::new(&[("a", "same"), ("b", "old")]);
    stage.save("p");
    let time = stage.context.now();
    stage.pass(60);
    for text in ["newer", "the newest"] {
        stage.write("p/b", text);
        stage.save("p");
    }
    stage.pass(40 * DAY);
    let (pruner, pruning) = (stage.engine.clone(), stage.plan_prune(30, 0));
    let passes = Arc::new(AtomicUsize::new(0));
    let counted = passes.clone();
    // Progress is reported only so often.
    let pause = || std::thread::sleep(std::time::Duration::from_millis(250));
    let planner = Engine::open(stage.context.clone(), move |event| {
        let Event::Progress(progress) = event else {
            return;
        };
        let is_last_file =
            (progress.phase, progress.done, progress.total) == (Phase::Comparing, 2, Some(3));
        if is_last_file && counted.fetch_add(1, Ordering::SeqCst) == 0 {
            assert_eq!(pruner.prune(&pruning).unwrap().removed.len(), 1);
        }
        pause();
    });
    pause();
    let request = TimeRequest {
        destination: Destination::Folder(stage.path("then")),
        ..TimeRequest::new(vec![stage.abs("p")], Some(time))
    };
    let plan = planner.plan(&Request::At(request)).unwrap();
    assert_eq!(passes.load(Ordering::SeqCst), 2);
    assert!(plan.preview().write.contains(&stage.abs("then/a")));
}
