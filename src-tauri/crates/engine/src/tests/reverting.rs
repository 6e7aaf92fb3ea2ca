//! Putting back one hunk, and reverting one change beneath later ones.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::world::*;

const FILE: &str = "p/a.txt";

impl World {
    pub fn plan_hunk(&self, diff: &FileDiff, hunk: usize) -> Result<Plan> {
        let snapshot = SnapshotRef::new(
            &diff.old.snapshot.as_ref().unwrap().id,
            diff.project.clone(),
        );
        let request = HunkRequest::new(
            snapshot,
            diff.path.clone(),
            diff.hunks[hunk].lines,
            diff.disk.clone().unwrap(),
        );
        self.engine.plan(&Request::Hunk(request))
    }

    fn plan_revert(&self, snapshot: &SnapshotRef, change: impl FnOnce(&mut RevertRequest)) -> Plan {
        self.engine.refresh(&snapshot.project, false).unwrap();
        let mut request = RevertRequest::new(snapshot.clone());
        change(&mut request);
        self.engine.plan(&Request::Revert(request)).unwrap()
    }

    fn diff_of(&self, old: &[u8], now: &[u8]) -> FileDiff {
        self.write(FILE, old);
        let snapshot = self.save_all("p");
        self.write(FILE, now);
        self.engine
            .file_diff(&self.abs(FILE), Some(&snapshot), None)
            .unwrap()
    }
}

#[test]
fn a_hunk_leaves_every_other_byte_and_follows_a_file_that_was_converted() {
    let cases: [[&[u8]; 3]; 6] = [
        [
            b"\xef\xbb\xbfa\r\nb\nc\rd",
            b"\xef\xbb\xbfA\nb\nc\rD",
            b"\xef\xbb\xbfa\r\nb\nc\rD",
        ],
        [b"a\nb\nc\n", b"A\r\nb\r\nC\r\n", b"a\r\nb\r\nC\r\n"],
        [
            b"\xe9 old\nb\n\xe8\n",
            "new\nb\nè\n".as_bytes(),
            "é old\nb\nè\n".as_bytes(),
        ],
        [b"\xe9\nb\nc\n", b"b\nC\n", b"\xe9\nb\nC\n"],
        [
            b"a\nb\n",
            b"\xff\xfeA\0\n\0b\0\n\0",
            b"\xff\xfea\0\n\0b\0\n\0",
        ],
        [b"\xff\xfea\0", b"", b"\xff\xfea\0"],
    ];
    for [old, now, expected] in cases {
        let world = World::new();
        world.apply(&world.plan_hunk(&world.diff_of(old, now), 0).unwrap());
        assert_eq!(std::fs::read(world.path(FILE)).unwrap(), expected);
        world.undo();
        assert_eq!(std::fs::read(world.path(FILE)).unwrap(), now);
    }
}

#[test]
fn a_hunk_is_refused_if_the_file_has_changed_or_cannot_hold_it() {
    let world = World::new();
    let diff = world.diff_of(b"a\nb\n", b"A\nb\n");
    world.write(FILE, "top\nA\nb\n");
    assert_eq!(failure(world.plan_hunk(&diff, 0)).code, Code::Changed);
    let diff = world.diff_of("日本\né\n".as_bytes(), b"\xe9\n");
    assert!(
        failure(world.plan_hunk(&diff, 0))
            .message
            .contains("cannot hold the old lines")
    );
}

#[test]
fn a_revert_takes_out_one_change_and_keeps_the_later_ones() {
    let world = World::new();
    let before = world.backup("p", &[("a.txt", "one\r\ntwo\r\nthree\r\nfour")]);
    world.backup("p", &[("a.txt", "one\r\ntwo\r\nthree\r\nfour")]);
    world.backup("p", &[("a.txt", "BAD\r\ntwo\r\nthree\r\nfour")]);
    world.write(FILE, "BAD\r\ntwo\r\nthree\r\ngood");
    let plan = world.plan_revert(&before, |_| {});
    assert_lines(
        &[plan.preview().patches[0].patch.clone()],
        &["-BAD\n+one\n"],
    );
    world.apply(&plan);
    assert_eq!(world.read(FILE), "one\r\ntwo\r\nthree\r\ngood");
    assert!(world.plan_revert(&before, |_| {}).preview().is_empty());
    world.undo();
    assert_eq!(world.read(FILE), "BAD\r\ntwo\r\nthree\r\ngood");
}

#[test]
fn a_conflict_writes_nothing_until_each_has_a_side() {
    let world = World::new();
    let before = world.backup("p", &[("a.txt", "1\n-\n2\n-\n3\n"), ("b.bin", "\0old")]);
    world.backup("p", &[("a.txt", "x\n-\ny\n-\nz\n"), ("b.bin", "\0bad")]);
    world.write(FILE, "xx\n-\nyy\n-\nz\n");
    world.write("p/b.bin", "\0later");
    let tree = world.tree("p");
    let plan = world.plan_revert(&before, |_| {});
    let refusal = failure(world.engine.apply(&plan));
    assert_eq!((refusal.code, world.tree("p")), (Code::Conflict, tree));
    assert_lines(&[refusal.message], &["a.txt:1, a.txt:3, b.bin,"]);

    let ids = plan
        .preview()
        .conflicts
        .iter()
        .map(|conflict| conflict.id.clone());
    world.apply(&world.plan_revert(&before, |request| {
        request.choices = ids.zip([Choice::Now, Choice::Old, Choice::Old]).collect()
    }));
    assert_eq!(
        [world.read(FILE), world.read("p/b.bin")],
        ["xx\n-\n2\n-\n3\n", "\0old"]
    );
}

#[test]
fn of_a_whole_tree_only_what_changed_by_the_next_snapshot_goes_back() {
    let world = World::new();
    ["p/a.txt", "p/deleted.txt", "p/later.txt"]
        .iter()
        .for_each(|path| world.write(path, "good\n"));
    let before = world.checkpoint("p");
    world.write(FILE, "bad\n");
    world.write("p/new/made.txt", "bad\n");
    world.remove("p/deleted.txt");
    world.checkpoint("p");
    world.write("p/later.txt", "better\n");
    world.write("p/seen.txt", "mine\n");
    let last = world.checkpoint("p");
    world.write("p/unseen.txt", "mine\n");

    let newest = world.plan_revert(&last, |_| {});
    assert_eq!(world.names(&newest.preview().delete), ["p/unseen.txt"]);
    assert_lines(
        &world.remarks(&newest.preview().warnings),
        &["unseen.txt: …LaterEditsGoToo"],
    );
    let named = world.plan_revert(&before, |request| {
        request.paths = vec![world.abs("p/later.txt")]
    });
    assert_eq!(world.names(&named.preview().write), ["p/later.txt"]);
    let report = world.apply(&world.plan_revert(&before, |_| {}));
    assert_eq!(
        [world.names(&report.written), world.names(&report.deleted)],
        [vec![FILE, "p/deleted.txt"], vec!["p/new/made.txt"]]
    );
}

#[test]
fn a_whole_prompt_is_reverted_beneath_the_next() {
    for is_claude in [false, true] {
        let world = World::new();
        world.write(FILE, "1\n-\n2\n-\n3\n");
        let texts = ["x\n-\n2\n-\n3\n", "x\n-\ny\n-\n3\n", "x\n-\ny\n-\nkept\n"];
        let first = if is_claude {
            let session = world.claude("p", "one");
            let first = session.prompt("Wreck it", &[]);
            session.first_edit(&first, "a.txt", texts[0]);
            session.edit("a.txt", texts[1]);
            session.prompt("Improve it", &["a.txt"]);
            session.edit("a.txt", texts[2]);
            first
        } else {
            let first = world.opencode(
                "p",
                "Wreck it",
                &[&|| world.write(FILE, texts[0]), &|| {
                    world.write(FILE, texts[1])
                }],
            );
            world.opencode("p", "Improve it", &[&|| world.write(FILE, texts[2])]);
            first
        };
        world.apply(&world.plan_revert(&first, |request| request.prompt = true));
        assert_eq!(world.read(FILE), "1\n-\n2\n-\nkept\n");
    }
}

impl World {
    fn before_command(&self) {
        self.before_tool("Bash", serde_json::json!({ "command": "make" }));
    }

    fn before_editing(&self, path: &str) {
        self.before_tool("Edit", serde_json::json!({ "file_path": self.abs(path) }));
    }

    fn before_tool(&self, tool: &str, input: serde_json::Value) {
        let call =
            serde_json::json!({ "cwd": self.abs("p"), "tool_name": tool, "tool_input": input });
        self.engine
            .run_hook(Agent::ClaudeCode, call.to_string().as_bytes(), &|_| {})
            .unwrap();
    }

    fn plan_revert_of_oldest(&self) -> Plan {
        self.plan_revert(
            &SnapshotRef::new(self.list("p").pop().unwrap().id, self.abs("p")),
            |_| {},
        )
    }
}

#[test]
fn an_edit_that_a_hook_saw_coming_is_no_part_of_the_command_before_it() {
    let world = World::new();
    ["p/.git/HEAD", FILE, "p/gone.txt"]
        .iter()
        .for_each(|path| world.write(path, "first"));
    world.before_command();
    world.remove("p/gone.txt");
    world.before_editing(FILE);
    world.write(FILE, "good");
    world.before_command();
    let plan = world.plan_revert_of_oldest();
    assert_eq!(world.names(&plan.preview().write), ["p/gone.txt"]);
}

#[test]
fn the_change_after_a_manual_checkpoint_is_the_next_real_one_and_a_commands_is_its_own() {
    let hooks: [fn(&World); 3] = [
        |world| world.before_editing(FILE),
        |world| world.before_command(),
        |world| (0..2).for_each(|_| world.before_command()),
    ];
    for (is_manual, hook) in [true, false]
        .into_iter()
        .flat_map(|is_manual| hooks.map(|hook| (is_manual, hook)))
    {
        let mut world = World::new();
        ["p/.git/HEAD", FILE]
            .iter()
            .for_each(|path| world.write(path, "first"));
        if is_manual {
            world.save_all("p");
        } else {
            world.before_command();
        }
        world.wait(1);
        hook(&world);
        world.write(FILE, "damaged");
        assert_eq!(
            world.plan_revert_of_oldest().preview().write.len(),
            usize::from(is_manual)
        );
        let newest = SnapshotRef::new(&world.list("p")[0].id, world.abs("p"));
        assert_eq!(
            world.names(&world.plan_revert(&newest, |_| {}).preview().write),
            [FILE]
        );
    }
}

/// A file of numbered sections. An unchanging line follows each, so that edits to different sections never conflict.
fn sections(
    versions: impl Iterator<Item = (&'static str, usize)>,
    encoding: usize,
    ending: &str,
) -> Vec<u8> {
    let mut text = String::new();
    for (section, (word, line_count)) in versions.enumerate() {
        for line in 0..line_count {
            text += &format!("{word} {section}.{line}{ending}");
        }
        text += &format!("end of {section}{ending}");
    }
    match encoding {
        0 => text.into_bytes(),
        1 => format!("\u{feff}{text}").into_bytes(),
        2 => encoding_rs::WINDOWS_1252.encode(&text).0.into_owned(),
        _ => format!("\u{feff}{text}")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect(),
    }
}

proptest! {
    #![proptest_config(Config { cases: 32, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_revert_gives_exactly_the_old_file_with_the_later_edits_and_can_be_undone(
        // For each section: whether the bad change or a later edit rewrote it, and its lengths before and after that.
        edits in prop::collection::vec((any::<bool>(), 0..3_usize, 0..3_usize), 0..6),
        encoding in 0..4_usize,
        ending in prop::sample::select(&["\n", "\r\n", "\r"][..]),
    ) {
        let file = |has_bad_change: bool, has_later_edits: bool| {
            let versions = [(true, 1, 1)].iter().chain(&edits).map(|&(is_bad, before, after)| {
                if is_bad && has_bad_change {
                    ("bad", after)
                } else if !is_bad && has_later_edits {
                    ("später", after)
                } else {
                    ("café", before)
                }
            });
            sections(versions, encoding, ending)
        };
        let world = World::new();
        world.write(FILE, file(false, false));
        let before = world.checkpoint("p");
        world.write(FILE, file(true, false));
        world.checkpoint("p");
        world.write(FILE, file(true, true));

        world.apply(&world.plan_revert(&before, |_| {}));
        prop_assert_eq!(std::fs::read(world.path(FILE)).unwrap(), file(false, true));
        world.undo();
        prop_assert_eq!(std::fs::read(world.path(FILE)).unwrap(), file(true, true));
    }
}
