//! Our ignore rules are git's.

use super::world::*;

/// What `git check-ignore` says of `paths`, as if none were tracked.
#[cfg(unix)]
pub(super) fn ignored_by_git(world: &World, project: &str, paths: &[String]) -> Vec<String> {
    let mut arguments = vec![
        "-c",
        "core.quotePath=false",
        "check-ignore",
        "--no-index",
        "--non-matching",
        "--verbose",
        "--",
    ];
    arguments.extend(paths.iter().map(String::as_str));
    let (_, said) = world.try_git(project, &arguments);
    let is_ignored = |line: &str| {
        !line.starts_with("::") && !line.splitn(3, ':').nth(2).unwrap().starts_with('!')
    };
    assert_eq!(said.split_terminator('\n').count(), paths.len());
    paths
        .iter()
        .zip(said.split('\n'))
        .filter(|(_, line)| is_ignored(line))
        .map(|(path, _)| path.clone())
        .collect()
}

#[test]
#[cfg(unix)]
fn a_purge_and_an_agent_keep_off_what_git_ignores_wherever_the_rule_is() {
    type SetUp = fn(&World) -> &'static str;
    fn name_rules(world: &World, config: &str) {
        world.write("my rules", "mine.txt\n");
        world.write(config, "[core]\n\texcludesFile = \"~/my rules\" # mine\n");
    }
    fn worktree(world: &World) {
        world.git("p", &["commit", "--allow-empty", "-m", "first"]);
        world.git("p", &["worktree", "add", "../tree"]);
    }
    let set_ups: [SetUp; 9] = [
        |world| {
            (
                world.write("p/.git/info/exclude", "mine.txt"),
                worktree(world),
                "tree",
            )
                .2
        },
        |world| {
            worktree(world);
            world.git("p", &["config", "extensions.worktreeConfig", "true"]);
            (
                name_rules(world, "p/.git/worktrees/tree/config.worktree"),
                "tree",
            )
                .1
        },
        |world| {
            (
                name_rules(world, "local"),
                world.write(".gitconfig", "[include]\npath = local\n"),
                "p",
            )
                .2
        },
        |world| {
            (
                name_rules(world, "local"),
                world.write(
                    ".gitconfig",
                    "[includeIf \"gitdir:~/p/\"]\npath = ~/local\n",
                ),
                "p",
            )
                .2
        },
        |world| {
            world.git("p", &["checkout", "-b", "work"]);
            (
                name_rules(world, "local"),
                world.write(
                    ".gitconfig",
                    "[includeIf \"onbranch:work\"]\npath = ~/local\n",
                ),
                "p",
            )
                .2
        },
        |world| {
            (
                name_rules(world, ".config/git/config"),
                world.write(".gitconfig", "[other]\nexcludesFile = x\n"),
                "p",
            )
                .2
        },
        |world| {
            (
                world.write("p/rules", "mine.txt"),
                world.git("p", &["config", "core.excludesFile", "rules"]),
                "p",
            )
                .2
        },
        |world| {
            (
                world.write("p/.gitignore", "MINE.*"),
                world.git("p", &["config", "core.ignoreCase", "yes"]),
                "p",
            )
                .2
        },
        |world| {
            (
                world.write("p/.gitignore", "/web/mine.txt"),
                world.write("p/web/package.json", "{}"),
                "p/web",
            )
                .2
        },
    ];
    for (number, set_up) in set_ups.into_iter().enumerate() {
        let world = World::new();
        world.write("p/a.txt", "a");
        world.git("p", &["init"]);
        let project = set_up(&world);
        let snapshot = world.save_all(project);
        let paths = ["mine.txt", "stray.txt"].map(String::from);
        let [mine, stray] = paths.each_ref().map(|name| format!("{project}/{name}"));
        [&mine, &stray]
            .iter()
            .for_each(|path| world.write(path, "new"));
        assert_eq!(
            ignored_by_git(&world, project, &paths),
            ["mine.txt"],
            "set-up {number}"
        );

        let withheld = world
            .engine
            .withheld_from_agents(&world.abs(project), &[world.abs(&mine), world.abs(&stray)]);
        assert_eq!(world.names(&withheld.unwrap()), [mine], "set-up {number}");
        assert_eq!(
            world.names(&world.purge(&snapshot).deleted),
            [stray],
            "set-up {number}"
        );
    }
}

#[test]
fn settings_that_git_cannot_read_stop_a_purge_and_no_checkpoint() {
    let world = World::new();
    world.write("p/.git/config", "[core\nexcludesFile");
    world.write("p/a.txt", "a");
    let snapshot = world.save_all("p");
    world.write("p/stray.txt", "new");
    assert!(
        failure(world.plan_with(&snapshot, |request| request.purge = true))
            .message
            .contains("not laid out as git")
    );
}

#[test]
fn a_checkpoint_takes_braces_as_git_does_and_what_a_sha256_repository_tracks() {
    let world = World::new();
    world.write("p/.gitignore", "{src,tmp}/\ndist/\n");
    ["p/src/a.txt", "p/dist/tracked.js", "p/dist/built.js"]
        .iter()
        .for_each(|path| world.write(path, "a"));
    world.git("p", &["init", "--object-format=sha256"]);
    world.git("p", &["add", "-f", "dist/tracked.js"]);
    assert_eq!(
        world.files_in(&world.save_all("p")),
        [".gitignore", "dist/tracked.js", "src/a.txt"]
    );
}

#[test]
fn backtrailignore_counts_however_it_was_saved_and_after_it_is_gone() {
    let utf16 = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    let spellings = [
        b"# mine\r.backtrailignore\rsecrets/\r*.env\r".to_vec(),
        b"\xef\xbb\xbfsecrets/\r\n*.env\r\n.backtrailignore".to_vec(),
        b"# caf\xe9\nsecrets/\n*.env\n.backtrailignore\n".to_vec(),
        utf16("\u{feff}secrets/\r\n*.env\r\n.backtrailignore\r\n"),
    ];
    for (rules, is_link) in spellings
        .iter()
        .flat_map(|rules| [(rules, false), (rules, cfg!(unix))])
    {
        let world = World::new();
        ["p/a.txt", "p/secrets/key", "p/prod.env"]
            .iter()
            .for_each(|path| world.write(path, "a"));
        world.write(
            if is_link {
                "dotfiles/rules"
            } else {
                "p/.backtrailignore"
            },
            rules,
        );
        if is_link {
            world.link("p/.backtrailignore", "../dotfiles/rules");
        }
        assert_eq!(world.files_in(&world.save_all("p")), ["a.txt"]);
        world.remove("p/.backtrailignore");
        std::fs::rename(world.path("p"), world.path("q")).unwrap();
        world
            .engine
            .relink(&world.path("p"), &world.path("q"))
            .unwrap();
        assert_eq!(world.files_in(&world.save_all("q")), ["a.txt"]);
    }
}

#[test]
fn a_file_that_was_ignored_when_it_was_saved_stays_withheld_after_a_move() {
    let world = World::new();
    world.write("p/.git/info/exclude", "mine.txt");
    world.write("p/mine.txt", "private");
    world.save_all("p");
    world.remove("p/.git");
    std::fs::rename(world.path("p"), world.path("q")).unwrap();
    world
        .engine
        .relink(&world.path("p"), &world.path("q"))
        .unwrap();
    assert_eq!(
        world
            .engine
            .withheld_from_agents(&world.abs("q"), &[world.abs("q/mine.txt")])
            .unwrap()
            .len(),
        1
    );
}

#[test]
fn a_backtrailignore_in_utf16_without_a_bom_is_named_by_every_checkpoint() {
    let world = World::new();
    world.write("p/.backtrailignore", b"k\0e\0y\0\n\0");
    for _ in 0..2 {
        let report = world.save_with("p", |_| {}).unwrap();
        assert_lines(
            &world.remarks(&report.skipped),
            &["p/.backtrailignore: RulesNotApplied…without a byte order mark"],
        );
    }
}
