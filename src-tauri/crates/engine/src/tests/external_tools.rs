//! Opening a stored version in an editor, a terminal or a diff tool.

use super::world::*;

const HOSTILE: &str = "-<img src=x onerror=alert(1)> & $(id)_a.txt";

/// A world whose `PATH` has only these programs. Each writes its name and arguments to `ran`.
fn with_programs(names: &[&str], variables: &[(&str, &str)]) -> (World, SnapshotRef) {
    let mut world = World::new();
    world.write(
        "bin/record",
        "#!/bin/sh\nprintf '%s\\n' \"${0##*/}\" \"$@\" > ran.part; /bin/mv ran.part ran\n",
    );
    world.chmod("bin/record", 0o755);
    names
        .iter()
        .for_each(|name| world.link(&format!("bin/{name}"), "record"));
    world
        .context
        .env
        .insert("PATH".into(), world.path("bin").into());
    world.context.env.extend(
        variables
            .iter()
            .map(|(name, value)| (name.into(), value.into())),
    );
    world.restart();
    let snapshot = world.backup("p", &[(HOSTILE, "old")]);
    world.chmod(&format!("p/.backups/{}/{HOSTILE}", snapshot.id), 0o755);
    world.list("p");
    (world, snapshot)
}

fn ran(world: &World) -> Vec<String> {
    assert!((0..3000).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(10));
        world.exists("ran")
    }));
    let words = world.read("ran").lines().map(String::from).collect();
    world.remove("ran");
    words
}

fn edit(world: &World, snapshot: &SnapshotRef) -> Result<()> {
    world
        .engine
        .open_in_editor(snapshot, &world.abs(&format!("p/{HOSTILE}")))
}

#[test]
fn the_editor_gets_one_argument_which_is_a_read_only_copy_that_cannot_be_run() {
    let (world, snapshot) =
        with_programs(&["my editor"], &[("EDITOR", "'my editor' --wait '$(id)'")]);
    for _ in 0..2 {
        edit(&world, &snapshot).unwrap();
        let words = ran(&world);
        assert_lines(
            &words,
            &[
                "my editor",
                "--wait",
                "$(id)",
                &format!("/.cache/backtrail/opened/…/{HOSTILE}"),
            ],
        );
        assert_eq!(
            (world.read(&words[3]).as_str(), world.mode(&words[3])),
            ("old", 0o400)
        );
    }
}

#[test]
fn the_setting_comes_first_then_each_variable_in_turn_then_an_editor_that_is_installed() {
    let variables = [
        ("OPENCODE_BACKUP_EDITOR", "one"),
        ("VISUAL", "two"),
        ("EDITOR", "three"),
    ];
    for (skipped, expected) in ["one", "two", "three", "gedit"].into_iter().enumerate() {
        let (world, snapshot) = with_programs(
            &["one", "two", "three", "gedit", "ours", "xdg-open"],
            &variables[skipped..],
        );
        edit(&world, &snapshot).unwrap();
        assert_eq!(ran(&world)[0], expected);
        world.write(
            ".config/backtrail/settings.json",
            r#"{"editor": "~/bin/ours"}"#,
        );
        edit(&world, &snapshot).unwrap();
        assert_eq!(ran(&world)[0], "ours");
    }
}

fn set(world: &World, settings: serde_json::Value) {
    world.write(".config/backtrail/settings.json", settings.to_string());
}

/// Runs the script that a terminal was given, as the terminal would. Returns what it printed.
fn run_script(world: &World, script: &str) -> String {
    let output = std::process::Command::new(script)
        .env_clear()
        .current_dir(&world.context.home)
        .output()
        .unwrap();
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn a_terminal_editor_opens_in_the_default_terminal_or_as_the_setting_says() {
    for launcher in ["xdg-terminal-exec", "x-terminal-emulator"] {
        let (world, snapshot) = with_programs(
            &["nvim", "gnome-terminal", launcher],
            &[("EDITOR", "nvim -R")],
        );
        edit(&world, &snapshot).unwrap();
        assert_lines(&ran(&world), &[launcher, "-e", "bin/nvim", "-R", HOSTILE]);
        set(
            &world,
            serde_json::json!({ "terminal": "gnome-terminal --maximize --" }),
        );
        edit(&world, &snapshot).unwrap();
        assert_lines(
            &ran(&world),
            &[
                "gnome-terminal",
                "--maximize",
                "--",
                "bin/nvim",
                "-R",
                HOSTILE,
            ],
        );
    }
}

#[test]
fn a_terminal_that_is_only_named_gets_a_script_which_passes_the_files_name_unexpanded() {
    let variables = [
        ("EDITOR", "nvim -R"),
        ("TERMINAL", "gnome-terminal --maximize"),
    ];
    let (world, snapshot) = with_programs(&["nvim", "gnome-terminal"], &variables);
    edit(&world, &snapshot).unwrap();
    let words = ran(&world);
    assert_lines(
        &words,
        &["gnome-terminal", "--maximize", "-e", "run.command"],
    );
    assert_eq!(run_script(&world, &words[3]), "");
    assert_lines(&ran(&world), &["nvim", "-R", HOSTILE]);
}

#[test]
fn the_terminal_stays_open_after_a_diff_tool_that_prints_and_exits() {
    let (world, snapshot) = with_programs(&["diff", "foot"], &[]);
    set(
        &world,
        serde_json::json!({ "terminal": "foot --", "diffCommand": "diff -u" }),
    );
    world
        .engine
        .open_in_diff_tool(&world.abs(&format!("p/{HOSTILE}")), Some(&snapshot), None)
        .unwrap();
    let words = ran(&world);
    assert_lines(&words, &["foot", "--", "run.command"]);
    assert_eq!(run_script(&world, &words[2]), "\nPress Enter to close.\n");
    assert_lines(&ran(&world), &["diff", "-u", HOSTILE, HOSTILE]);
}

#[test]
fn a_program_that_is_missing_or_fails_is_named_and_the_systems_opener_is_never_tried() {
    let cases = [
        ("", "any editor"),
        ("absent -w", "\"absent -w\""),
        ("vim", "any terminal"),
        ("/bin/false", "status 1"),
    ];
    for (editor, said) in cases {
        let (world, snapshot) = with_programs(
            &["xdg-open", if editor == "vim" { "vim" } else { "open" }],
            &[("EDITOR", editor)],
        );
        let error = failure(edit(&world, &snapshot));
        assert!(
            error.message.contains(said) && !world.exists("ran"),
            "{error}"
        );
    }
}

#[test]
fn the_diff_tool_gets_the_copy_and_the_live_file_or_an_empty_one() {
    let (world, snapshot) = with_programs(&["code"], &[]);
    let live = format!("p/{HOSTILE}");
    let compare = || {
        world
            .engine
            .open_in_diff_tool(&world.abs(&live), Some(&snapshot), None)
            .map(|()| ran(&world))
            .unwrap()
    };
    let words = compare();
    assert_eq!(
        [
            &words[0],
            &words[1],
            &world.read(&words[2]),
            &world.read(&words[3])
        ],
        ["code", "--diff", "old", ""]
    );
    world.write(&live, "new");
    assert_eq!(compare()[3], world.abs(&live).as_str());

    let stranger = world
        .engine
        .open_in_diff_tool(&world.abs("secret"), Some(&snapshot), None);
    assert_eq!(failure(stranger).code, Code::Refused);
}
