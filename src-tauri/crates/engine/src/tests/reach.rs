//! What is saved before a command: ignored and large files, whatever it names, and the question if that is too much.

use std::io::Cursor;
use std::process::Command;

use serde_json::{Value, json};

use super::agent::Stage;
use super::world::*;

const MIB: usize = 1 << 20;

impl Stage {
    /// A repository with ignored data, and a person's files around it.
    fn in_a_home() -> Self {
        let stage = Self::new(&[
            (".gitignore", "data/\ndist/\n*.bin\n*.log\nnode_modules/\n"),
            (".git/HEAD", "ref: refs/heads/main\n"),
            ("src/a.js", "a"),
            ("data/labels.csv", "1,heron"),
        ]);
        for name in [
            "notes/plan.md",
            "notes/old/idea.md",
            "Documents/Tax 2026/return.txt",
            "Documents/cv.txt",
            "Documents/a.js",
            "Pictures/lake.jpg",
            "Pictures/hill.jpg",
            ".zshrc",
        ] {
            stage.write(name, format!("This is {name}.\n"));
        }
        stage.bash("mkdir ~/notes/empty; chmod 700 ~/notes ~/notes/old");
        stage.link("p/public", stage.path("Pictures"));
        stage
    }

    /// Really runs it, in the scratch home.
    fn bash(&self, command: &str) {
        let mut bash = Command::new("bash");
        bash.args(["-c", command])
            .current_dir(self.path("p"))
            .env_clear();
        bash.env("HOME", self.path(""))
            .env("PATH", std::env::var_os("PATH").unwrap());
        bash.output().unwrap();
    }

    fn persons_files(&self) -> Tree {
        let mut tree = self.tree("");
        let is_ours = |path: &std::path::Path| {
            [".local", ".cache", ".config"]
                .iter()
                .any(|top| path.starts_with(top))
        };
        tree.retain(|path, (mode, _)| {
            let is_checked = *mode & 0o170_000 != 0o40_000 || path.starts_with("notes");
            is_checked && !is_ours(path) && !path.starts_with(".dots")
        });
        tree
    }

    /// It takes up no room, and would take long to read.
    fn write_huge(&self, name: &str) {
        self.write(name, "");
        let file = std::fs::File::options().write(true).open(self.path(name));
        file.unwrap().set_len(6 << 30).unwrap();
    }

    /// The reason that the hook gives Claude Code for asking. The command is not run.
    fn question(&self, command: &str) -> Option<String> {
        let call = json!({ "cwd": self.abs("p"), "tool_name": "Bash", "tool_input": { "command": command } });
        let reply = self
            .engine
            .answer_hook("claude-code", Cursor::new(call.to_string()))
            .reply?;
        let reply = &serde_json::from_str::<Value>(&reply).unwrap()["hookSpecificOutput"];
        assert_eq!(reply["permissionDecision"], "ask");
        Some(reply["permissionDecisionReason"].as_str().unwrap().into())
    }

    fn last_step(&self) -> Change {
        self.changes()
            .into_iter()
            .rfind(|change| change.kind.is_step())
            .unwrap()
    }
}

/// One command on each line. "⏎" is a line break inside a command.
fn commands(table: &str) -> Vec<String> {
    let lines = table.lines().map(str::trim).filter(|line| !line.is_empty());
    lines.map(|line| line.replace('⏎', "\n")).collect()
}

#[track_caller]
fn assert_all_undone(table: &str) {
    assert_all_undone_after("", table);
}

/// The person runs `given` first.
#[track_caller]
fn assert_all_undone_after(given: &str, table: &str) {
    let mut failures = Vec::new();
    for command in commands(table) {
        let stage = Stage::in_a_home();
        stage.bash(given);
        let good = stage.persons_files();
        let session = stage.session("s");
        session.run(&command, || stage.bash(&command));
        assert!(stage.persons_files() != good, "{command} did no harm");
        let is_complete = stage.last_step().complete;
        let reverted = stage.revert_last(false);
        let now = stage.persons_files();
        let differing = good
            .keys()
            .chain(now.keys())
            .find(|path| good.get(*path) != now.get(*path));
        if differing.is_some() || !is_complete {
            failures.push(format!(
                "{command}: {differing:?}, complete: {is_complete}, {:?}",
                reverted.err()
            ));
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
fn a_removal_outside_the_project_is_undone_however_its_path_is_spelled() {
    assert_all_undone(
        r#"
        rm -rf ../notes data
        rm -rf ~/Documents/"Tax 2026" ~/Pictures/{lake,hill}.jpg
        rm -r ~/Documents/Tax\ 2026/ 2>/dev/null "${HOME}"/notes
        cd ~/Pictures && rm *.jpg
        cd; cd notes; cd old; cd -; rm plan.md
        cd ~/Pictures; cd missing; rm *
        pushd ~/notes >/dev/null; rm -r old; popd; rm ../.zshrc
        OUT="$HOME/Pictures"; rm -rf "$OUT"/*
        export A=~/notes B=old; rm -r "$A/$B" "${C:-$HOME/Pictures}"
        rm -rf ~/Documents/$NOT_SET
        all=(~/notes ~/Pictures); rm -rf "${all[@]}"
        rm -rf public/*
        ln -s ~/notes n && rm -rf n/
        rm -rf "$(dirname "$PWD")/notes" `pwd`/../Pictures
        wipe() { local d=$1; rm -rf "$d"; }; wipe ~/notes
        if [ -d ~/notes ]; then command rm -r ~/notes; fi
        env -C ~/notes nice -n 1 timeout 5 /bin/rm plan.md
        bash -c 'cd .. && rm -r "$1"' _ notes
        eval "rm -r $HOME/notes"
        bash <<END⏎rm -r ~/notes⏎END
        echo 'rm -r ~/notes' | sh
        cat > go.sh <<'END'⏎cd "$(dirname "$0")/.."⏎rm -r notes⏎END⏎sh go.sh
        "#,
    );
}

#[test]
fn a_removal_of_what_a_search_or_a_loop_finds_is_undone() {
    assert_all_undone(
        r#"
        find ~/Documents -name '*.txt' -delete
        find ~/notes -mindepth 1 -delete
        find ~ -type f \( -name '*.jpg' -o -iname 'CV*' \) -not -path '*/.cache/*' -exec rm {} +
        find ~/notes -name old -prune -exec rm -rf {} \;
        find ~/Documents -type f -exec sh -c 'rm "$1"' _ {} \;
        find ~/Documents -type f -print0 | xargs -0 rm -f
        find ~/Documents -type f | while IFS= read -r f; do rm "$f"; done
        while read -r f; do rm "$f"; done < <(find ~/notes -type f)
        rm $(find ~/notes -name '*.md')
        cd ~/Pictures && ls | grep lake | xargs -I{} rm {}
        ls -t ~/Pictures/* | tail -n +2 | xargs rm
        grep -rl This ~/notes | xargs sed -i s/This/That/
        for f in ~/Pictures/*.jpg; do mv "$f" "${f%.jpg}.png"; done
        for d in notes Pictures; do (cd ~/$d && rm -r ./*); done
        "#,
    );
}

#[test]
fn an_overwrite_or_a_move_outside_the_project_is_undone() {
    assert_all_undone(
        r#"
        echo x > ~/.zshrc; echo y >> ~/notes/plan.md; echo z > ~/new.txt
        cat > ~/.zshrc <<END⏎x⏎END
        cd ~ && echo x > .zshrc | cat
        echo x | tee ~/.zshrc public/lake.jpg >/dev/null
        sed -i s/This/That/ ~/.zshrc ~/notes/*.md
        dd if=src/a.js of=~/.zshrc; truncate -s 0 ~/notes/plan.md; sort -o ~/Documents/cv.txt src/a.js
        mv src/a.js $HOME/Documents/cv.txt
        mv src/a.js ~/Documents
        mv ~/notes ~/Documents/
        mv data ~/archive
        cp src/*.js ~/Documents; cp -t ~/notes src/a.js
        cp -r src/. ~/Documents
        ln -sf ~/notes/plan.md ~/.zshrc
        tar czf ~/Documents/cv.txt src
        chmod -R 777 ~/notes
        gzip ~/Documents/*.txt
        python3 -c 'from pathlib import Path⏎home = Path.home()⏎(home / ".zshrc").write_text("")'
        python3 -c 'import os; base = os.path.expanduser("~"); os.remove(os.path.join(base, "notes", "plan.md"))'
        "#,
    );
}

#[test]
fn what_an_archive_or_a_repository_of_dotfiles_overwrites_is_undone() {
    assert_all_undone_after(
        "mkdir -p old/notes; echo stale > old/notes/plan.md; echo new > old/notes/new.md; tar czf old.tgz old
        cd old; tar cf ../notes.tar notes; python3 -m zipfile -c ../notes.zip notes; cd
        git init -q --bare .dots; git --git-dir=.dots --work-tree=. add .zshrc; echo edited >> .zshrc",
        r#"
        tar -xf notes.tar -C ~
        tar xzf old.tgz --strip-components=1 --directory ~
        cd && tar xf p/notes.tar
        unzip -o notes.zip -d ~ || python3 -m zipfile -e notes.zip ~
        cat notes.tar | tar x --strip-components 1 -C ~/notes notes/plan.md
        git -C ~ --git-dir=$HOME/.dots --work-tree=$HOME checkout-index -af
        "#,
    );
}

#[test]
fn what_cannot_be_foreseen_outside_the_project_makes_the_step_incomplete() {
    for command in [
        "curl -s x | tar xz -C ~",
        "git -C ~/server.git branch -D main",
    ] {
        let stage = Stage::in_a_home();
        stage.bash("git init -q --bare ~/server.git");
        assert_eq!(stage.question(command), None);
        stage.session("s").run(command, || ());
        assert!(!stage.last_step().complete, "{command}");
    }
}

#[test]
fn a_command_that_the_hook_refuses_is_recorded_as_refused() {
    let stage = Stage::in_a_home();
    let call = json!({ "hook_event_name": "PreToolUse", "session_id": "s", "tool_use_id": "1", "cwd": stage.abs("p"),
        "tool_name": "Bash", "tool_input": { "command": "rm -rf ~" } });
    let answer = stage
        .engine
        .answer_hook("codex", Cursor::new(call.to_string()));
    assert!(answer.reply.unwrap().contains("deny"));
    let step = stage.last_step();
    assert_eq!(
        (step.outcome, step.complete),
        (Some(Outcome::Refused), true)
    );
}

#[test]
fn the_rest_of_a_command_that_is_asked_about_is_saved_all_the_same() {
    let stage = Stage::in_a_home();
    let command = "test -e nothing && rm -rf ~; rm ~/notes/plan.md";
    stage
        .session("s")
        .run(command, || stage.remove("notes/plan.md"));
    stage.apply(&stage.plan_last());
    assert!(stage.exists("notes/plan.md"));
}

#[test]
fn the_plain_paths_of_scripts_and_of_other_shells_and_tools_are_saved() {
    let bash = |command: &str| ("Bash", json!({ "command": command }));
    let powershell = |command: &str| ("PowerShell", json!({ "command": command }));
    let calls = [
        bash("python3 -c \"import shutil; shutil.rmtree('../notes')\""),
        bash("python3 -c \"import os, shutil; shutil.rmtree(os.path.expanduser('~/notes'))\""),
        bash(
            "python3 - <<'END'\nfrom pathlib import Path\np = Path.home() / 'notes' / 'plan.md'\np.unlink()\nEND",
        ),
        bash("python3 -c \"import os; os.system('rm -r ~/notes')\""),
        bash("python3 -c \"import subprocess; subprocess.run(['rm', '-rf', '../notes'])\""),
        bash("node -e \"fs.rmSync(path.join(os.homedir(), 'notes'), { recursive: true })\""),
        bash("perl -e 'unlink \"$ENV{HOME}/notes/plan.md\"'"),
        bash("rsync -a --delete src/ ~/notes/"),
        bash("cmd /c rd /s /q '..\\notes'"),
        bash("rm -r ~/notes\nif then"),
        powershell(
            "Remove-Item -Recurse -Force -Path \"$env:USERPROFILE\\notes\" -ErrorAction Stop",
        ),
        powershell("$d = '..\\notes'; cd $d; del /q *.md"),
        powershell("Remove-Item -LiteralPath:'..\\notes\\plan.md' -Confirm:$false"),
        powershell("Get-ChildItem ~\\notes -Recurse | Remove-Item"),
        powershell("Move-Item -Destination x.md -Path ..\\notes\\plan.md"),
        powershell("echo x 2>&1 > %USERPROFILE%\\notes\\plan.md"),
        (
            "mcp__files__write_file",
            json!({ "path": "~/notes/plan.md", "content": "x" }),
        ),
        (
            "mcp__files__moveFile",
            json!({ "source": "../notes", "destination": "../gone" }),
        ),
        (
            "mcp__shell__start_process",
            json!({ "command": "rm -r ~/notes" }),
        ),
    ];
    let lost = calls.into_iter().filter(|(tool, input)| {
        let stage = Stage::in_a_home();
        let session = stage.session("s");
        let call = session.begin(tool, input.clone());
        stage.remove("notes/plan.md");
        session.end(call);
        stage.revert_last(false).is_err() || !stage.exists("notes/plan.md")
    });
    assert_eq!(Vec::from_iter(lost), []);
}

#[test]
fn what_is_only_read_shredded_excluded_or_made_again_is_never_saved() {
    let stage = Stage::in_a_home();
    stage.write("notes/.backtrailignore", "old/\n");
    let others = [
        "p/key.pem",
        "p/dist/a.js",
        "p/data/node_modules/a.js",
        "notes/node_modules/a.js",
        ".npm/a",
    ];
    others.iter().for_each(|name| stage.write(name, "x"));
    let session = stage.session("s");
    session.begin_command("shred -u key.pem ~/.zshrc; cp ~/Documents/cv.txt .; ssh -i ~/Pictures/lake.jpg a; rm -r ~/notes ~/.npm dist");
    let saved = |name: &&str| {
        stage.list("p");
        !stage.texts(name).is_empty()
    };
    let names = [
        ".zshrc",
        "Documents/cv.txt",
        "Pictures/lake.jpg",
        "notes/old/idea.md",
        "notes/plan.md",
    ];
    assert_eq!(
        Vec::from_iter(names.into_iter().chain(others).filter(saved)),
        ["notes/plan.md"]
    );
    session.begin("mcp__files__read_file", json!({ "path": "~/.zshrc" }));
    assert!(!saved(&".zshrc"));
}

#[test]
fn a_command_in_another_repository_saves_all_of_that() {
    for command in [
        "git -C ../other reset --hard",
        "cd ../other/src && make clean",
        "rm -rf ../other",
    ] {
        let stage = Stage::in_a_home();
        stage.write("other/.git/HEAD", "ref: refs/heads/main\n");
        stage.write("other/src/b.js", "b");
        stage
            .session("s")
            .run(command, || stage.remove("other/src"));
        stage.revert_last(false).unwrap();
        assert_eq!(stage.read("other/src/b.js"), "b", "{command}");
    }
}

#[test]
fn named_files_are_saved_for_an_agent_that_works_in_the_home_folder() {
    let stage = Stage::in_a_home();
    let mut call = json!({
        "cwd": stage.abs(""), "tool_name": "Bash", "tool_use_id": "1", "tool_input": { "command": "rm -r notes" },
    });
    stage
        .engine
        .answer_hook("claude-code", Cursor::new(call.to_string()));
    stage.remove("notes");
    call["hook_event_name"] = "PostToolUse".into();
    stage
        .engine
        .answer_hook("claude-code", Cursor::new(call.to_string()));
    stage.revert("rm -r notes");
    assert!(stage.exists("notes/old/idea.md"));
}

#[test]
fn a_step_with_no_end_still_brings_back_what_it_named() {
    let stage = Stage::in_a_home();
    stage.session("s").begin_command("rm -r ~/notes");
    stage.remove("notes");
    stage.revert_last(false).unwrap();
    assert!(stage.exists("notes/old/idea.md"));
}

#[test]
fn databases_and_small_files_get_the_budget_first_and_the_rest_is_named() {
    let stage = Stage::in_a_home();
    stage.engine.set_project_budget(5 * MIB as u64).unwrap();
    stage.write("p/data/small.bin", noise(1, MIB + 1));
    stage.write("p/data/middle.bin", noise(2, 2 * MIB));
    let database = rusqlite::Connection::open(stage.path("p/data/dev.db")).unwrap();
    database
        .execute_batch("CREATE TABLE t AS SELECT zeroblob(3000000) a")
        .unwrap();
    drop(database);
    let session = stage.session("s");
    session.run("./reset", || stage.remove("p/data"));
    let step = stage.last_step();
    assert_eq!(
        (step.complete, stage.names(&step.unsaved)),
        (false, vec!["p/data/middle.bin".into()])
    );
    stage.revert("./reset");
    let back = ["labels.csv", "small.bin", "middle.bin", "dev.db"]
        .map(|name| stage.exists(&format!("p/data/{name}")));
    assert_eq!(back, [true, true, false, true]);

    stage.write("p/data/middle.bin", noise(2, 2 * MIB));
    let report = stage
        .engine
        .checkpoint(&CheckpointRequest::new(stage.abs("p")))
        .unwrap();
    let budget = stage.engine.protection(&stage.abs("p")).unwrap().budget;
    assert_eq!(
        stage.names(budget.unfit.iter().map(|unfit| &unfit.path)),
        ["p/data/middle.bin"]
    );
    assert!((4_000_000..4_100_000).contains(&budget.used), "{budget:?}");
    // While it is there, nothing is amiss.
    let snapshot = SnapshotRef::new(report.snapshot.id, stage.abs("p"));
    assert_eq!(
        [
            report.skipped,
            stage.plan(&snapshot).preview().skipped.clone()
        ],
        [[], []]
    );
}

#[test]
fn what_a_command_names_is_saved_past_the_budget() {
    for (budget, command) in [
        (0, "rm data/big.bin"),
        (1, "rm -r data"),
        (1, "git clean -fdx"),
        (1, "echo > data/big.bin"),
    ] {
        let stage = Stage::in_a_home();
        stage.engine.set_project_budget(budget).unwrap();
        stage.write("p/data/big.bin", noise(1, 2 * MIB));
        let good = stage.persons_files();
        let session = stage.session("s");
        session.prompt("Tidy");
        session.run(command, || {
            stage.bash(if command.starts_with("git") {
                "rm -r data"
            } else {
                command
            })
        });
        assert!(
            stage.last_step().complete,
            "{command}: {:?}",
            stage.last_step()
        );
        stage.revert(command);
        assert!(stage.persons_files() == good, "{command}");
    }
}

#[test]
fn a_file_that_only_enters_or_leaves_the_budget_has_not_changed() {
    let mut stage = Stage::in_a_home();
    // A file that was written just now would have to be read again.
    stage.world.context.disk_clock =
        || std::time::SystemTime::now() + std::time::Duration::from_secs(3);
    stage.world.restart();
    stage.write("p/data/one.bin", noise(1, 2 * MIB));
    stage.write("p/data/two.bin", noise(2, 2 * MIB + 1));
    stage.age("p/data");
    let session = stage.session("s");
    for budget in [0, 8, 0, 1, 8, 3] {
        stage
            .engine
            .set_project_budget(budget * MIB as u64)
            .unwrap();
        stage.record();
        session.run("make", || ());
    }
    session.run("rm data/one.bin", || stage.remove("p/data/one.bin"));
    session.run("make", || stage.write("p/data/new.bin", noise(3, 2 * MIB)));
    session.run("chmod u+r ~/.zshrc", || ());
    session.stop();
    let mut story = stage.story();
    story.retain(|line| !line.ends_with(':'));
    assert_eq!(
        story,
        ["rm data/one.bin: -data/one.bin", "make: +data/new.bin"]
    );
}

#[test]
fn an_ignored_file_that_was_merely_written_to_never_holds_up_an_undo() {
    let stage = Stage::in_a_home();
    stage.write("p/data/live.txt", "one\n");
    stage.session("s").run("make", || {
        stage.remove("p/src");
        stage.write("p/data/live.txt", "two\n");
    });
    stage.write("p/data/live.txt", "three\n");
    let report = stage.revert("make");
    assert_eq!(
        (stage.names(&report.written), stage.read("p/data/live.txt")),
        (vec!["p/src/a.js".into()], "three\n".into())
    );
}

#[test]
fn a_purge_spares_ignored_files_although_they_are_saved() {
    let stage = Stage::in_a_home();
    let saved = stage
        .engine
        .checkpoint(&CheckpointRequest::new(stage.abs("p")))
        .unwrap();
    ["p/data/new.csv", "p/src/new.js"]
        .iter()
        .for_each(|name| stage.write(name, "new"));
    let report = stage.purge(&SnapshotRef::new(saved.snapshot.id, stage.abs("p")));
    assert_eq!(stage.names(&report.deleted), ["p/src/new.js"]);
}

#[test]
fn no_everyday_command_is_asked_about() {
    let mut stage = Stage::in_a_home();
    let temporary = tempfile::tempdir().unwrap();
    stage
        .world
        .context
        .env
        .insert("TMPDIR".into(), temporary.path().into());
    stage.world.restart();
    std::fs::create_dir(temporary.path().join("work")).unwrap();
    std::fs::File::create(temporary.path().join("work/huge"))
        .unwrap()
        .set_len(6 << 30)
        .unwrap();
    let huge = "p/data p/node_modules p/dist p/.venv p/target/debug p/packages/a/node_modules Videos other/build \
        other/node_modules .cache/huggingface .npm/_cacache .gradle/caches .m2/repository .cargo/registry \
        Library/Developer/Xcode/DerivedData/app";
    huge.split(' ')
        .for_each(|folder| stage.write_huge(&format!("{folder}/huge.bin")));
    // Overwriting this would be worth a question.
    stage.remove("Videos/huge.bin");
    stage.write_huge("Videos/film.mov");
    stage.write("p/Cargo.toml", "");
    stage.write(
        "p/install.sh",
        "case $1 in remove) rm -rf \"$PREFIX\"/* ~/.local/share;; esac",
    );
    stage.link("p/films", stage.path("Videos"));
    let commands = commands(include_str!("everyday_commands.txt"));
    assert!(commands.len() >= 200);
    let asked = commands
        .iter()
        .filter_map(|command| Some((command, stage.question(command)?)));
    assert_eq!(Vec::from_iter(asked), []);
}

#[test]
fn the_person_is_asked_before_what_cannot_be_undone_unless_that_is_turned_off() {
    let stage = Stage::in_a_home();
    stage.write_huge("Videos/film.mov");
    stage.write_huge("p/data/huge.bin");
    let [home, vault, videos, data] =
        ["", ".local/share/backtrail", "Videos", "p/data"].map(|name| stage.abs(name));
    let cases = [
        ("rm -rf src/a.js ~/", &home),
        ("cd && rm -rf *", &home),
        ("sudo rm -rf \"$HOME/$NOT_SET\"", &home),
        ("rm -rf ../..", &home),
        ("find ~ -delete", &home),
        (
            "python3 -c \"import shutil, os; shutil.rmtree(os.path.expanduser('~'))\"",
            &home,
        ),
        ("rm -rf ~/.local/share src", &vault),
        ("find ~ -name '*.db' -delete", &vault),
        ("rm -r ~/Videos", &videos),
        ("echo > ~/Videos/film.mov", &videos),
        ("rsync -a --delete src/ ~/Videos", &videos),
        ("rm -rf data", &data),
        ("git clean -fdx", &stage.abs("p")),
    ];
    for (command, place) in cases {
        let reason = stage.question(command).unwrap_or_default();
        assert!(reason.contains(place.as_str()), "{command}: {reason}");
    }
    let session = stage.session("s");
    stage.write("Videos/clip.mov", "clip");
    session.run("rm -r ~/Videos", || stage.remove("Videos"));
    assert_eq!(stage.names(&stage.last_step().unsaved), ["Videos/film.mov"]);
    stage.revert("rm -r ~/Videos");
    assert_eq!(stage.read("Videos/clip.mov"), "clip");

    stage.write(
        ".config/backtrail/settings.json",
        r#"{ "hookAsks": false }"#,
    );
    assert_eq!(stage.question("rm -rf ~"), None);
}

#[test]
fn a_command_that_cannot_be_followed_to_its_end_still_saves_the_project() {
    let commands = [
        format!("{}rm -r src{}", "( ".repeat(5000), " )".repeat(5000)),
        format!("echo {}", "\"$(echo ".repeat(3000)),
        format!("rm {}", "a ".repeat(200_000)),
        format!("a=x; {}rm $a", "a=$a$a; ".repeat(100)),
        format!("rm {}", "{a,b}".repeat(100)),
        format!("find . {}-delete", "! \\( ".repeat(5000)),
        format!("{}rm a", "sudo ".repeat(5000)),
        "f() { f; f; }; f".into(),
        "for a in {1..999}; do for b in {1..999}; do for c in {1..999}; do echo $a$b$c; done; done; done".into(),
        "rm 'never ends".into(),
    ];
    let stage = Stage::in_a_home();
    for command in commands {
        stage.write("p/src/a.js", &command[..10]);
        assert_eq!(stage.question(&command), None);
        stage.remove("p/src/a.js");
        stage.list("p");
        assert_eq!(stage.texts("p/src/a.js")[0], command[..10]);
    }
}

#[test]
fn a_large_file_that_a_command_names_is_held_at_once_and_read_afterwards() {
    for command in ["rm ~/Videos/film.mov", "truncate -s 0 ~/Videos/film.mov"] {
        let stage = Stage::in_a_home();
        let film = noise(9, MIB).repeat(51);
        stage.write("Videos/film.mov", &film);
        let spool = crate::vault::Spool::beside(&stage.context.vault_path());
        stage.session("s").run(command, || {
            assert!(spool.heads().any(|(_, head)| !head.held.is_empty()));
            stage.bash(command);
        });
        stage.revert(command);
        assert!(std::fs::read(stage.path("Videos/film.mov")).unwrap() == film && spool.is_empty());
    }
}
