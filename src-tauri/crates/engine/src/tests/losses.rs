//! Which damage raises an alarm, what the alarm says, and bringing the files back.

use std::process::Command;

use super::agent::Stage;
use super::world::*;

/// Twelve files in `src`, and thirty others.
fn project() -> Stage {
    let stage = Stage::new(&[]);
    write_all(&stage, "src", 12, "first");
    write_all(&stage, "docs", 30, "page");
    stage
}

fn write_all(stage: &Stage, folder: &str, count: usize, text: &str) {
    for number in 0..count {
        stage.write(
            &format!("p/{folder}/{number}.txt"),
            format!("{text} {number}\n"),
        );
    }
}

fn git(stage: &Stage, arguments: &str) {
    let mut git = Command::new("git");
    git.env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap())
        .env("HOME", stage.path(""))
        .current_dir(stage.path("p"))
        .args(["-c", "user.name=dev", "-c", "user.email=dev@example.com"]);
    let done = git.args(arguments.split(' ')).output().unwrap();
    assert!(done.status.success(), "git {arguments}: {done:?}");
}

fn commit(stage: &Stage) {
    git(stage, "add -A");
    git(stage, "commit -qm work");
}

fn repository() -> Stage {
    let stage = project();
    git(&stage, "init -qb main");
    commit(&stage);
    stage
}

/// Has an agent run a git command.
fn run_git(stage: &Stage, arguments: &str) {
    stage
        .session("s")
        .run(&format!("git {arguments}"), || git(stage, arguments));
}

fn alarms(stage: &Stage) -> Vec<String> {
    let losses = stage.engine.losses().unwrap();
    losses.into_iter().map(|loss| loss.sentence).collect()
}

fn bring_back(stage: &Stage) {
    stage.apply(
        &stage
            .engine
            .plan(&Request::BringBack {
                project: stage.abs("p"),
                loss: None,
            })
            .unwrap(),
    );
}

#[test]
fn a_command_that_deletes_committed_files_is_named_until_it_is_undone() {
    let stage = repository();
    let agent = stage.session("s");
    agent.prompt("Tidy up");
    agent.run("rm -rf src", || stage.remove("p/src"));
    agent.stop();
    let [loss] = &stage.engine.losses().unwrap()[..] else {
        panic!("{:?}", alarms(&stage));
    };
    assert_eq!(loss.sentence, "`rm -rf src` deleted 12 files in p.");
    let change = stage.change("rm -rf src");
    assert_eq!(
        (
            loss.change.as_ref(),
            loss.kind,
            loss.prompt.as_deref(),
            &loss.agent,
            loss.is_one_change
        ),
        (
            Some(&change.id),
            ChangeKind::Command,
            Some("Tidy up"),
            &change.agent,
            true
        )
    );
    let before = SnapshotRef::new(&loss.snapshot, stage.abs("p"));
    assert_eq!(stage.cat(&before, "p/src/3.txt").unwrap(), "first 3\n");

    stage.revert("rm -rf src");
    assert_lines(&alarms(&stage), &[]);
    // What the restore wrote is in no snapshot yet.
    stage.remove("p/src");
    stage.write("p/notes.txt", "new");
    stage.record();
    assert_lines(&alarms(&stage), &["12 files were deleted from p."]);
    bring_back(&stage);
    assert_eq!(stage.read("p/src/3.txt"), "first 3\n");

    agent.run("rm -rf docs", || stage.remove("p/docs"));
    stage.pass(6 * 24 * 3600);
    assert_lines(&alarms(&stage), &["`rm -rf docs` deleted 30 files in p."]);
    stage.pass(2 * 24 * 3600);
    assert_lines(&alarms(&stage), &[]);
}

#[test]
fn deleted_emptied_and_thrown_back_files_are_one_alarm_and_all_come_back() {
    let stage = project();
    stage.record();
    write_all(&stage, "src", 12, "second");
    stage.record();
    let whole = stage.tree("p");
    stage.session("s").run("./tidy", || {
        write_all(&stage, "src", 12, "first");
        (0..4).for_each(|number| stage.write(&format!("p/src/{number}.txt"), ""));
        (4..7).for_each(|number| stage.remove(&format!("p/src/{number}.txt")));
    });
    assert_lines(
        &alarms(&stage),
        &["`./tidy` deleted 3 files, emptied 4 files and threw away the changes to 5 files in p."],
    );
    bring_back(&stage);
    assert_eq!(stage.tree("p"), whole);
    assert_lines(&alarms(&stage), &[]);
}

#[test]
fn files_that_were_emptied_and_then_deleted_come_back_full() {
    let stage = project();
    let whole = stage.tree("p");
    let agent = stage.session("s");
    agent.run("./empty", || {
        (0..12).for_each(|number| stage.write(&format!("p/src/{number}.txt"), ""))
    });
    agent.run("rm -r src", || stage.remove("p/src"));
    assert_lines(&alarms(&stage), &["`./empty` emptied 12 files in p."]);
    bring_back(&stage);
    assert_eq!(stage.tree("p"), whole);
}

#[test]
fn git_raises_an_alarm_when_it_throws_away_what_no_commit_holds() {
    for command in ["reset --hard", "checkout ."] {
        // No store has seen what the commit holds.
        let stage = repository();
        write_all(&stage, "src", 12, "unsaved");
        run_git(&stage, command);
        let sentence = format!("`git {command}` threw away the changes to 12 files in p.");
        assert_lines(&alarms(&stage), &[&sentence]);
        bring_back(&stage);
        assert_eq!(stage.read("p/src/11.txt"), "unsaved 11\n");
    }

    let stage = repository();
    write_all(&stage, "new", 10, "untracked");
    run_git(&stage, "clean -fd");
    write_all(&stage, "src", 12, "committed");
    commit(&stage);
    run_git(&stage, "reset --hard HEAD~");
    assert_lines(
        &alarms(&stage),
        &[
            "`git reset --hard HEAD~` threw…12 files",
            "`git clean -fd` deleted 10 files",
        ],
    );
}

#[test]
fn git_raises_none_while_it_holds_what_was_there() {
    let stage = repository();
    let quietly = |arguments: &str| {
        run_git(&stage, arguments);
        assert_eq!((arguments, alarms(&stage)), (arguments, Vec::new()));
    };
    quietly("checkout -qb feature");
    write_all(&stage, "src", 12, "feature");
    write_all(&stage, "new", 15, "feature");
    commit(&stage);
    quietly("checkout -q main");
    quietly("gc -q");
    quietly("tag -am kept kept feature");
    quietly("branch -D feature");

    write_all(&stage, "src", 12, "stashed");
    write_all(&stage, "drafts", 12, "stashed");
    quietly("stash -u");
    stage.write("p/docs/0.txt", "a later stash");
    quietly("stash");
    quietly("stash pop stash@{1}");

    // The new content is HEAD's, and the old is in no commit, but nothing went back.
    stage.session("s").run("format && git commit", || {
        write_all(&stage, "src", 12, "formatted");
        commit(&stage);
    });
    assert_lines(&alarms(&stage), &[]);

    run_git(&stage, "rm -rq docs");
    assert_lines(
        &alarms(&stage),
        &["`git rm -rq docs` deleted 30 files in p."],
    );
    quietly("commit -qm gone");
    quietly("commit -qm later --allow-empty");
}

#[test]
fn a_rename_a_cleaned_build_folder_a_restore_and_a_few_deletions_raise_none() {
    let stage = project();
    let start = stage.checkpoint("p");
    let agent = stage.session("s");
    write_all(&stage, "dist", 20, "built");
    agent.run("mv src lib", || {
        std::fs::rename(stage.path("p/src"), stage.path("p/lib")).unwrap()
    });
    agent.run("cp -r lib app", || write_all(&stage, "app", 12, "first"));
    agent.run("rm -r lib", || stage.remove("p/lib"));
    agent.run("rm -r dist", || stage.remove("p/dist"));
    agent.run("rm docs/[0-8].txt", || {
        (0..9).for_each(|number| stage.remove(&format!("p/docs/{number}.txt")))
    });
    assert_lines(&alarms(&stage), &[]);
    write_all(&stage, "more", 12, "more");
    stage.record();
    stage.purge(&start);
    stage.record();
    assert!(!stage.exists("p/more/0.txt"));
    assert_lines(&alarms(&stage), &[]);
}

#[test]
fn half_of_a_small_project_is_many() {
    for (kept, expected) in [(3, &["4 files were deleted from p."][..]), (4, &[])] {
        let stage = Stage::new(&[]);
        write_all(&stage, "src", 4, "going");
        write_all(&stage, "docs", kept, "staying");
        stage.record();
        stage.remove("p/src");
        stage.record();
        assert_lines(&alarms(&stage), expected);
    }
}

#[test]
fn a_deletion_that_spans_several_saves_or_steps_is_one_alarm() {
    let stage = project();
    stage.record();
    let whole = stage.tree("p");
    for number in 0..12 {
        stage.remove(&format!("p/src/{number}.txt"));
        if number % 4 == 3 {
            stage.pass(15);
            stage.record();
        }
    }
    assert_lines(&alarms(&stage), &["12 files were deleted from p."]);
    assert!(!stage.engine.losses().unwrap()[0].is_one_change);
    bring_back(&stage);
    assert_eq!(stage.tree("p"), whole);

    let agent = stage.session("s");
    agent.prompt("Tidy up");
    for number in 0..10 {
        agent.run(&format!("rm docs/{number}.txt"), || {
            stage.remove(&format!("p/docs/{number}.txt"))
        });
    }
    assert_lines(&alarms(&stage), &["Claude Code deleted 10 files in p."]);
    assert_eq!(
        stage.engine.losses().unwrap()[0].change,
        Some(stage.change("Tidy up").id)
    );
}

#[test]
fn a_command_whose_end_was_never_seen_or_that_took_the_whole_folder_raises_one() {
    let stage = project();
    stage.session("s").begin_command("rm -rf src");
    assert_lines(&alarms(&stage), &[]);
    stage.remove("p/src");
    assert_lines(&alarms(&stage), &["`rm -rf src` deleted 12 files in p."]);

    for is_protected in [false, true] {
        let stage = project();
        let whole = stage.tree("p");
        if is_protected {
            stage.engine.protect(&stage.path("p")).unwrap();
        }
        stage.session("s").run("rm -rf ../p", || stage.remove("p"));
        assert_lines(&alarms(&stage), &["`rm -rf ../p` deleted 43 files in p."]);
        bring_back(&stage);
        assert_eq!(stage.tree("p"), whole);
    }
}

#[test]
fn removing_a_finished_project_does_not_turn_its_commits_into_losses() {
    let stage = repository();
    run_git(&stage, "rm -rq docs");
    run_git(&stage, "commit -qm gone");
    stage.remove("p");
    assert_lines(&alarms(&stage), &[]);
}

#[test]
fn work_is_lost_once_the_stash_that_held_it_is_dropped() {
    let stage = repository();
    write_all(&stage, "src", 12, "stashed");
    run_git(&stage, "stash");
    assert_lines(&alarms(&stage), &[]);
    run_git(&stage, "stash drop");
    stage.pass(6 * 60);
    assert_lines(
        &alarms(&stage),
        &["`git stash` threw away the changes to 12 files in p."],
    );
}

#[test]
fn another_tools_store_is_enough_to_raise_one() {
    let stage = project();
    let whole = stage.tree("p/src");
    let files = Vec::from_iter(
        (0..12).map(|number| (format!("src/{number}.txt"), format!("first {number}\n"))),
    );
    stage.go_back(0);
    stage.backup(
        "p",
        &Vec::from_iter(
            files
                .iter()
                .map(|(name, text)| (name.as_str(), text.as_str())),
        ),
    );
    stage.engine.refresh(&stage.abs("p"), true).unwrap();
    assert_lines(&alarms(&stage), &[]);
    stage.remove("p/src");
    assert_lines(&alarms(&stage), &["deleted 12 files in p."]);
    bring_back(&stage);
    assert_eq!(stage.tree("p/src"), whole);
}

#[test]
fn bringing_back_a_prompts_deletions_keeps_its_other_work_and_means_the_chosen_loss() {
    let stage = project();
    let agent = stage.session("s");
    agent.prompt("Tidy up");
    agent.edit("login.js", "good work");
    for number in 0..10 {
        agent.run(&format!("rm docs/{number}.txt"), || {
            stage.remove(&format!("p/docs/{number}.txt"))
        });
    }
    agent.stop();
    stage.pass(60);
    agent.run("rm -rf src", || stage.remove("p/src"));
    let older = stage.engine.losses().unwrap().remove(1);
    assert!(!older.is_one_change);
    let request = Request::BringBack {
        project: older.project,
        loss: Some(older.id),
    };
    assert_eq!(
        stage
            .apply(&stage.engine.plan(&request).unwrap())
            .written
            .len(),
        10
    );
    assert_eq!(stage.read("p/login.js"), "good work");
    assert_lines(&alarms(&stage), &["`rm -rf src` deleted 12 files in p."]);
}

#[test]
fn an_alarm_names_the_part_of_a_command_that_did_it() {
    for command in [
        "set -e\nrm -rf src",
        "cd . && echo 'now for the folder that nobody needs' && ls -la && rm -rf src",
    ] {
        let stage = project();
        stage.session("s").run(command, || stage.remove("p/src"));
        assert_lines(&alarms(&stage), &["rm -rf src` deleted 12 files in p."]);
    }
}

#[test]
fn files_that_a_prompts_commands_made_and_removed_raise_none() {
    let stage = project();
    let agent = stage.session("s");
    agent.prompt("Try it");
    agent.run("./generate", || write_all(&stage, "tmp", 12, "scratch"));
    agent.run("rm -rf tmp", || stage.remove("p/tmp"));
    assert_lines(&alarms(&stage), &[]);
}

#[test]
fn the_same_files_lost_again_are_another_event() {
    let stage = project();
    let agent = stage.session("s");
    agent.run("rm -rf src", || stage.remove("p/src"));
    let first = stage.engine.losses().unwrap().remove(0);
    bring_back(&stage);
    agent.run("rm -r src", || stage.remove("p/src"));
    assert!(first.overlaps(&first) && !first.overlaps(&stage.engine.losses().unwrap()[0]));
}
