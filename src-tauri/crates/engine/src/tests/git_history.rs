//! Git's history is saved with a checkpoint, and comes back through the one restore path.

use super::agent::Stage;
use super::world::*;

const PURGE: &str = "git reflog expire --expire=now --all && git gc -q --prune=now";

fn words(refs: &[RefChange]) -> Vec<String> {
    refs.iter().map(|moved| moved.words.clone()).collect()
}

/// The command is reverted, that is undone, and that is redone. With `between`, git collects its garbage each time.
#[track_caller]
fn assert_comes_back(stage: &Stage, command: &str, between: &str) {
    let good = stage.git_state();
    stage.agent_runs(command);
    stage.sh(between);
    let harmed = stage.git_state();
    assert_ne!(harmed, good, "{command} does no harm");
    let report = stage.apply(&stage.plan_last());
    assert_eq!((report.skipped, report.left), (vec![], vec![]), "{command}");
    assert_eq!(stage.git_state(), good, "{command}");
    stage.assert_sound();
    stage.undo();
    // An undo takes no object out of a repository that stays, so it cannot break one again.
    if !command.contains(".git/objects") && !harmed.0.starts_with("fatal") {
        assert_eq!(stage.git_state(), harmed, "undoing the revert of {command}");
    }
    stage.sh(between);
    stage.redo();
    assert_eq!(stage.git_state(), good, "redoing the revert of {command}");
    stage.assert_sound();
    assert_eq!(stage.engine.check().unwrap().problems, []);
}

#[test]
fn whatever_a_command_does_to_refs_comes_back_after_gc() {
    for command in [
        "git branch -D feature",
        "git branch -m feature feature/renamed",
        "git tag -d v1 && git tag v2",
        "git stash drop 'stash@{1}'",
        "git stash clear",
        "git stash -u",
        "git reset --hard HEAD~1",
        "git reset",
        "git commit --amend -am rewritten",
        "git checkout -f --orphan fresh && git commit -am squashed && git branch -M main",
        "git checkout -f --detach feature",
        "git config --unset user.token && rm .git/hooks/pre-push .git/info/exclude",
        "rm -rf .git && git init -qb main && git add -A && git commit -m again",
    ] {
        // Expiring every reflog drops stashes too, which would be a second accident.
        let gc = "git reflog expire --expire=now HEAD $(git for-each-ref --format='%(refname)' refs/heads) && git gc -q --prune=now";
        assert_comes_back(&Stage::with_repository(), command, gc);
    }
}

#[test]
fn a_repository_comes_back_whatever_is_deleted_of_it() {
    for (given, command) in [
        ("", "rm -rf .git"),
        ("git gc -q", "cd .. && rm -rf p"),
        ("", "rm -rf .git/*"),
        ("", "rm -rf .git/objects"),
        ("git gc -q", "rm -f .git/objects/pack/*"),
        ("git gc -q", "rm -rf .git/refs .git/packed-refs .git/logs"),
        ("", "rm .git/index .git/HEAD"),
        (
            "git gc -q",
            "find . -type f | LC_ALL=C xargs sed -i 's/[eD]/EE/g'",
        ),
        (
            "",
            &format!("git branch -D feature && git stash clear && {PURGE}"),
        ),
        ("git commit -qam three", "git rebase feature --exec false"),
        (
            "git commit -qam three; git rebase feature --exec false || true",
            "git rebase --abort",
        ),
    ] {
        let stage = Stage::with_repository();
        stage.sh(given);
        assert_comes_back(&stage, command, "");
    }
}

#[test]
fn other_kinds_of_repository_come_back_too() {
    let sha256 = Stage::with_repository_made_by("git init -qb main --object-format=sha256");
    assert_comes_back(&sha256, &format!("git branch -D feature && {PURGE}"), "");

    let stage = Stage::with_repository();
    stage.sh("git update-index --split-index; mkdir -p .git/lfs/objects/ab/cd; echo film > .git/lfs/objects/ab/cd/abcd");
    stage.write("p/.git/git-crypt/keys/default", "key");
    assert_comes_back(&stage, "rm -rf .git", "");
    assert_eq!(stage.read("p/.git/lfs/objects/ab/cd/abcd"), "film\n");
    assert_eq!(stage.read("p/.git/git-crypt/keys/default"), "key");

    let stage = Stage::with_repository();
    stage.sh("git clone -q . ../library; git submodule add -q ../library sub; cd sub; git commit -qm unpushed --allow-empty");
    let tip = stage.sh("git -C sub rev-parse HEAD");
    assert_comes_back(&stage, "rm -rf sub .git/modules", "");
    assert_eq!(
        stage.sh("git -C sub fsck --no-dangling --no-progress; git -C sub rev-parse HEAD"),
        tip
    );

    let stage = Stage::with_repository();
    stage.sh("git worktree add -q --detach trees/fix; cd trees/fix; git commit -qm unnamed --allow-empty; echo x >> a; git add a");
    let inside = "cd trees/fix; git rev-parse HEAD; git status --short";
    let good = stage.sh(inside);
    assert_comes_back(
        &stage,
        &format!("git worktree remove --force trees/fix && rmdir trees && {PURGE}"),
        "",
    );
    assert_eq!(stage.sh(inside), good);
}

#[test]
fn a_command_that_only_moves_refs_is_a_change_in_plain_words() {
    let stage = Stage::with_repository();
    let session = stage.session("s");
    session.prompt("Tidy up");
    for command in [
        "git branch -D feature",
        "git stash drop",
        "git gc -q",
        "git tag v2",
        "git tag -d v2",
    ] {
        session.run(command, || drop(stage.sh(command)));
    }
    session.stop();
    let both = [
        "Deleted the branch feature (…)",
        "Deleted the stash “WIP on main: … two” (…)",
    ];
    assert_lines(&words(&stage.change("Tidy up").refs), &both);
    assert_eq!(stage.change("git gc -q").refs, []);
    let plan = stage.plan_change("git branch -D feature", |_| {});
    assert_lines(
        &words(&plan.preview().refs),
        &["Bring back the branch feature (…)"],
    );
    assert!(plan.preview().write.is_empty() && plan.preview().needs_review);
    assert_eq!(
        plan.preview().plan,
        stage
            .plan_change("git branch -D feature", |_| {})
            .preview()
            .plan
    );

    let undone = [(); 4].map(|()| stage.revert_last(false).unwrap());
    assert_eq!(
        undone,
        [
            "git tag -d v2",
            "git tag v2",
            "git stash drop",
            "git branch -D feature"
        ]
    );
    assert!(stage.change("Tidy up").undone);
    let restore = stage.change("Undid “git branch -D feature”");
    assert_lines(&words(&restore.refs), &["Created the branch feature (…)"]);
    stage.revert(&restore.title);
    assert_eq!(stage.sh("git branch --list feature"), "");
}

#[test]
fn a_whole_prompt_is_taken_out_newest_first() {
    let stage = Stage::with_repository();
    let good = stage.git_state();
    let session = stage.session("s");
    session.prompt("Ship it");
    session.edit("b", "edited\n");
    for command in [
        "git switch -qc ship",
        "git commit -qam ship",
        "git branch -D main feature",
        PURGE,
    ] {
        session.run(command, || drop(stage.sh(command)));
    }
    session.stop();
    stage.revert("Ship it");
    assert_eq!(stage.git_state(), good);
    stage.assert_sound();
}

#[test]
fn later_commits_stay_and_the_lost_tip_gets_a_branch() {
    let stage = Stage::with_repository();
    stage.sh("git commit -qam three; echo dirty >> b");
    let lost = stage.sh("git rev-parse HEAD");
    stage.agent_runs("git reset --hard HEAD~1");
    stage.sh(&format!("git commit -qm later --allow-empty; {PURGE}"));
    let later = stage.sh("git rev-parse HEAD");

    let report = stage.apply(&stage.plan_last());
    assert_lines(
        &stage.remarks(&report.left),
        &["p/.git: GitChangedSince…", "p/a: ChangedWithHead"],
    );
    let rescue = format!("backtrail/main-{}", &lost[..7]);
    assert_eq!(
        stage.sh(&format!("git rev-parse HEAD {rescue}")),
        format!("{later}\n{lost}")
    );
    assert_eq!(stage.sh("git status --short --untracked-files=no"), "M b");
    assert_eq!(stage.read("p/b"), "b\ndirty\n");
    stage.assert_sound();
}

#[test]
fn what_was_pushed_stays_and_what_was_only_fetched_does_not() {
    let with_remote = || {
        let stage = Stage::with_repository();
        stage.sh("git commit -qam three; git init -q --bare ../remote; git remote add origin ../remote; git push -qu origin main");
        stage
    };
    let stage = with_remote();
    let old = stage.sh("git rev-parse HEAD");
    stage.agent_runs("git commit --amend -m rewritten && git push -f");
    let pushed = stage.sh("git rev-parse HEAD");
    let report = stage.apply(&stage.plan_last());
    assert_lines(&stage.remarks(&report.left), &["p/.git: GitPushed…"]);
    assert_eq!(
        stage.sh("git rev-parse main origin/main; git for-each-ref --format='%(objectname)' refs/heads/backtrail"),
        [&pushed[..], &pushed, &old].join("\n")
    );

    let stage = with_remote();
    stage.sh("git clone -qb main ../remote ../other; cd ../other; git commit -qm theirs --allow-empty; git push -q");
    stage.sh("git commit -qm mine --allow-empty");
    let mine = stage.sh("git rev-parse HEAD");
    stage.agent_runs("git fetch && git reset --hard origin/main");
    let theirs = stage.sh("git rev-parse HEAD");
    stage.apply(&stage.plan_last());
    assert_eq!(
        stage.sh("git rev-parse main origin/main"),
        format!("{mine}\n{theirs}")
    );
}

#[test]
fn a_commit_that_the_person_may_have_made_stays() {
    let stage = Stage::with_repository();
    stage.session("s").run("make", || {
        stage.pass(60);
        stage.sh("git commit -qm mine; git branch -D feature");
    });
    let mine = stage.sh("git rev-parse HEAD");
    let report = stage.apply(&stage.plan_last());
    assert_lines(&words(&report.refs), &["Bring back the branch feature (…)"]);
    assert_eq!(stage.sh("git rev-parse HEAD"), mine);
    stage.apply(&stage.plan_change("make", |request| request.with_uncertain = true));
    assert_eq!(stage.sh("git log -1 --format=%s"), "two");
}

#[test]
fn a_plain_restore_brings_back_what_is_missing_and_moves_nothing() {
    let stage = Stage::with_repository();
    let (good, snapshot) = (stage.git_state(), stage.save_all("p"));
    assert_eq!(stage.list("p")[0].files, 4);
    stage.sh(&format!(
        "git commit -qam later; git branch -D feature; git stash clear; {PURGE}"
    ));
    let later = stage.sh("git rev-parse HEAD");
    stage.purge(&snapshot);
    assert_eq!(
        stage.sh("git rev-parse HEAD; git stash list | wc -l | tr -d ' '; git branch"),
        format!("{later}\n2\n  feature\n* main")
    );
    stage.assert_sound();

    stage.remove("p");
    let request = Request::At(TimeRequest::new(vec![stage.abs("p")], None));
    stage.apply(&stage.engine.plan(&request).unwrap());
    assert_eq!(stage.git_state().0, good.0);

    // Undoing that would take the repository away, and a commit with it.
    stage.sh("git commit -qm precious");
    assert!(
        stage
            .undo()
            .left
            .iter()
            .any(|remark| remark.reason.names_a_ref())
    );
    assert_eq!(stage.sh("git log -1 --format=%s"), "precious");
    stage.assert_sound();
}

#[test]
fn gits_own_lock_and_a_ref_that_moves_after_the_plan_both_stop_a_restore() {
    let stage = Stage::with_repository();
    stage.agent_runs("git reset --hard HEAD~1");
    for lock in ["index", "refs/heads/main", "packed-refs"] {
        let lock = format!("p/.git/{lock}.lock");
        stage.write(&lock, "");
        let harmed = stage.tree("p");
        let error = failure(stage.engine.apply(&stage.plan_last()));
        assert_eq!(
            (error.code, error.path),
            (Code::Refused, Some(stage.abs(&lock)))
        );
        assert_eq!(stage.tree("p"), harmed);
        stage.remove(&lock);
    }
    let plan = stage.plan_last();
    stage.sh("git commit -qm meanwhile --allow-empty");
    let harmed = stage.tree("p");
    assert_eq!(failure(stage.engine.apply(&plan)).code, Code::Changed);
    assert_eq!(stage.tree("p"), harmed);
}

#[test]
fn saving_writes_nothing_in_the_repository_and_stores_only_what_is_new() {
    let stage = Stage::with_repository();
    let blobs = || stage.engine.check().unwrap().blobs;
    let untouched = stage.tree("p");
    stage.agent_runs("make");
    assert_eq!(stage.tree("p"), untouched);
    let first = blobs();
    stage.agent_runs("make");
    assert_eq!(blobs(), first);
    // The new ref's file has the bytes of main's, so only the summary is new.
    stage.agent_runs("git tag v2");
    assert_eq!(blobs(), first + 1);
    assert_eq!(stage.texts("p/.git/config"), [""; 0]);
}

#[test]
fn an_agent_never_changes_refs_and_no_other_store_can() {
    let stage = Stage::with_repository();
    let snapshot = stage.save_all("p");
    stage.agent_runs("git branch -D feature");
    let plan = stage.plan_change("git branch -D feature", |request| {
        request.agents_project = Some(stage.abs("p"))
    });
    assert!(plan.preview().is_empty());
    assert_lines(
        &stage.remarks(&plan.preview().skipped),
        &["p/.git: GitOnlyForThePerson"],
    );
    let plan = stage
        .plan_with(&snapshot, |request| request.is_for_agent = true)
        .unwrap();
    assert!(plan.preview().is_empty());

    // A store that came with the project imitates the vault's own entries, and is then pinned into the vault.
    let summary = r#"{"repositories":{".git":{"refs":{"HEAD":"x"}}},"pointers":{"sub/.git":"gitdir: ../.git"}}"#;
    let foreign = stage.backup(
        "p",
        &[
            (".git/summary", summary),
            (".git/refs/heads/evil", "0"),
            ("a", "theirs"),
        ],
    );
    stage.list("p");
    stage.engine.set_pinned(&foreign, true).unwrap();
    let git = stage.tree("p/.git");
    assert_eq!(stage.restore(&foreign).refs, []);
    assert_eq!((stage.tree("p/.git"), stage.exists("p/sub")), (git, false));
}

#[test]
fn forgetting_names_the_saved_repository_and_can_erase_it() {
    let stage = Stage::with_repository();
    stage.save_all("p");
    stage.list("p");
    let plan = stage.engine.plan_forget(&stage.abs("p/a")).unwrap();
    assert!(
        stage
            .remarks(&plan.still_held)
            .contains(&"p/.git: InSavedRepository".into())
    );
    let plan = stage.engine.plan_forget(&stage.abs("p/.git")).unwrap();
    assert_eq!(stage.names(&plan.files), ["p/.git"]);
    stage.engine.forget(&plan).unwrap();
    let report = stage.engine.check().unwrap();
    assert_eq!((report.blobs, report.problems), (4, vec![]));
    assert_comes_back(&stage, "rm -rf .git", "");

    let stage = Stage::with_repository();
    stage.write("p/.backtrailignore", ".git\n");
    stage.agent_runs("rm -rf .git");
    let change = stage.change("rm -rf .git");
    assert_eq!(
        (change.complete, stage.names(&change.unsaved)),
        (false, vec!["p/.git".into()])
    );
}

#[test]
fn pruning_frees_objects_with_their_snapshots() {
    let mut stage = Stage::with_repository();
    stage.write("film", noise(1, 300_000));
    stage.sh("git tag film $(git hash-object -w ../film)");
    stage.record();
    stage.sh("git tag -d film; git prune");
    stage.record();
    assert!(stage.engine.check().unwrap().bytes > 300_000);
    stage.world.wait(60);
    stage.record();
    stage.prune(&stage.plan_prune(7, 0));
    assert!(stage.engine.check().unwrap().bytes < 100_000);
    assert_comes_back(&stage, "rm -rf .git", "");
}

#[test]
fn whichever_operation_fails_refs_can_be_finished_or_undone() {
    for command in [
        "rm -rf .git",
        "git reset --hard HEAD~1 && git branch -m feature f && git stash drop && git gc --prune=now",
    ] {
        let stage = Stage::with_repository();
        stage.sh("git gc -q");
        let good = stage.git_state();
        stage.agent_runs(command);
        let harmed = stage.git_state();
        let mut interruptions = 0;
        // Staging takes most of the operations, and is the same for every file.
        for nth in (1..).step_by(3) {
            let plan = stage.plan_change(command, |_| {});
            stage.fail_at(nth, true);
            let outcome = stage.engine.apply(&plan);
            stage.stop_failing();
            match outcome.map_err(|error| error.code) {
                Ok(_) => break,
                Err(Code::Interrupted) if nth % 2 == 0 => {
                    interruptions += 1;
                    stage.recover(Request::Finish).unwrap();
                    assert_eq!(stage.git_state(), good, "{command}: finishing after {nth}");
                    stage.assert_sound();
                    stage.undo();
                }
                Err(Code::Interrupted) => drop(stage.recover(Request::Reverse).unwrap()),
                Err(_) => {}
            }
            assert_eq!(stage.git_state(), harmed, "{command}: after {nth}");
            assert_eq!(
                stage.sh("find . -name '*.lock' -o -name '.backtrail-*'"),
                ""
            );
        }
        assert!(interruptions > 3 && stage.git_state() == good);
    }
}

/// The model is git's own account of each state on the way.
#[test]
fn any_run_of_commands_unwinds_through_every_state_it_had() {
    let commands = [
        "echo $N >> b && git commit -qam $N",
        "echo $N >> a && git add a",
        "git commit --amend -am $N",
        "git reset --hard HEAD~1",
        "git switch -c b$N",
        "git checkout -f feature",
        "git branch -D feature",
        "git tag -f v1",
        "git stash",
        "git stash pop",
        "git stash drop",
        "git merge feature --no-commit --no-ff",
        "echo $N >> ~/notes/a && git tag n$N",
        "mv ~/notes/a ~/notes/$N && echo again > ~/notes/a",
        "rm -f ~/notes/* && cp b ~/notes/a",
        "git pack-refs --all && git reflog expire --expire=now HEAD && git gc -q --prune=now && git tag t$N",
    ];
    let state_of = |stage: &Stage| (stage.git_state(), stage.tree("notes"));
    for seed in 0..8 {
        let stage = Stage::with_repository();
        stage.write("notes/a", "outside the project");
        let mut states = vec![state_of(&stage)];
        for (number, pick) in noise(seed, 7).into_iter().enumerate() {
            stage.agent_runs(
                &commands[usize::from(pick) % commands.len()].replace("$N", &number.to_string()),
            );
            states.push(state_of(&stage));
            states.dedup();
        }
        for state in states.iter().rev().skip(1) {
            let title = stage.revert_last(false).unwrap();
            assert_eq!(state_of(&stage), *state, "seed {seed}: reverting {title}");
        }
        stage.assert_sound();
        for state in &states[1..] {
            stage.undo();
            assert_eq!(state_of(&stage), *state, "seed {seed}: undoing");
        }
        stage.assert_sound();
    }
}
