//! What every kind of store must do.

use super::tools::*;
use super::world::*;

/// The one file that is snapshotted, within its project. It is in a folder, as one tool sees only inner repositories.
const FILE: &str = "in/a.txt";

struct Tool {
    kind: &'static str,
    /// Snapshots the file as it is on disk.
    take: fn(&World, &str) -> SnapshotRef,
    /// Deletes the stored bytes of the only snapshot of "p", and nothing that tells of them.
    lose: fn(&World, &SnapshotRef),
    /// What to delete for the store of "p" to be gone.
    store: &'static str,
}

fn text(world: &World, project: &str) -> String {
    world.read(&format!("{project}/{FILE}"))
}

fn lose_files(world: &World, folder: &str) {
    let files = walkdir::WalkDir::new(world.path(folder))
        .into_iter()
        .flatten()
        .map(walkdir::DirEntry::into_path);
    files
        .filter(|file| std::fs::read(file).is_ok_and(|bytes| bytes.ends_with(b"one")))
        .for_each(|file| std::fs::remove_file(file).unwrap());
}

fn lose_object(world: &World, git_dir: &str) {
    let id = sha1("blob 3\0one");
    world.remove(&format!("{git_dir}/objects/{}/{}", &id[..2], &id[2..]));
}

const TOOLS: [Tool; 8] = [
    Tool {
        kind: "dot-backups",
        take: |world, project| world.backup(project, &[(FILE, &text(world, project))]),
        lose: |world, _| lose_files(world, "p/.backups"),
        store: "p/.backups",
    },
    Tool {
        kind: "preimage",
        take: World::checkpoint,
        lose: |world, _| {
            world
                .journal("p")
                .execute_batch("DELETE FROM blobs")
                .unwrap()
        },
        store: "p/.preimage",
    },
    Tool {
        kind: "claude-code",
        take: |world, project| {
            world
                .claude(project, project.rsplit('/').next().unwrap())
                .prompt("Go on", &[FILE])
        },
        lose: |world, _| lose_files(world, ".claude"),
        store: ".claude",
    },
    Tool {
        kind: "opencode",
        take: |world, project| {
            // Equal trees in a row would be one snapshot.
            world.write(&format!("{project}/z.txt"), world.last_time().to_string());
            world.opencode(project, "Go on", &[&|| {}])
        },
        lose: |world, _| lose_object(world, &world.opencode_dir("p")),
        store: OPENCODE,
    },
    Tool {
        kind: "kilo-nested",
        take: |world, project| {
            world.kilo_nested(
                project,
                &["in"],
                &world.last_time().to_string(),
                "pre ses_1 msg_1",
            )
        },
        lose: |world, _| {
            lose_object(
                world,
                &format!("{}/repos/{}", world.nested_dir("p"), &sha1("in")[..16]),
            )
        },
        store: OPENCODE,
    },
    Tool {
        kind: "vscode",
        take: |world, project| {
            world.write(&format!("{project}/AGENTS.md"), "");
            SnapshotRef::new(
                world
                    .save(&format!("{project}/{FILE}"), &text(world, project))
                    .0
                    .id,
                world.abs(project),
            )
        },
        lose: |world, _| lose_files(world, HISTORY),
        store: HISTORY,
    },
    Tool {
        kind: "sidecar",
        take: |world, project| {
            world.write(&format!("{project}/AGENTS.md"), "");
            world.sidecar(project, &[(FILE, &text(world, project))])
        },
        lose: |world, snapshot| world.remove(&format!("p/{FILE}.{}", snapshot.id)),
        store: "p/in",
    },
    Tool {
        kind: "memory-handoffs",
        take: |world, project| world.handoff(project, "abc123", &text(world, project)),
        lose: |world, _| lose_files(world, "p/.opencode"),
        store: "p/.opencode",
    },
];

impl Tool {
    fn is_of_notes(&self) -> bool {
        self.kind == "memory-handoffs"
    }

    fn is_in_project(&self) -> bool {
        self.store.starts_with("p/")
    }

    fn take(&self, world: &World, project: &str, text: &str) -> SnapshotRef {
        world.write(&format!("{project}/{FILE}"), text);
        (self.take)(world, project)
    }

    /// Where the text is, in a snapshot of "p".
    fn path(&self, snapshot: &SnapshotRef) -> String {
        if self.is_of_notes() {
            format!("p/.opencode/memory/handoffs/{}.md", snapshot.id)
        } else {
            format!("p/{FILE}")
        }
    }
}

fn for_each_source(is_wanted: fn(&Tool) -> bool, test: impl Fn(World, &Tool)) {
    for tool in TOOLS.iter().filter(|tool| is_wanted(tool)) {
        println!("{}", tool.kind);
        test(World::new(), tool);
    }
}

fn ids(world: &World, project: &str) -> Vec<String> {
    world
        .list(project)
        .into_iter()
        .map(|snapshot| snapshot.id)
        .collect()
}

#[test]
fn the_suite_has_every_kind_that_takes_snapshots_but_our_own() {
    let mut kinds: Vec<String> = StoreKind::all().into_iter().map(|kind| kind.kind).collect();
    kinds.retain(|kind| TOOLS.iter().all(|tool| tool.kind != kind));
    // `tests/cli/leftovers.test.js` has these, on what the real tools left.
    let leftovers =
        "codex gemini qwen copilot cline roo vscode-chat cursor vscode-unsaved git trash";
    assert_eq!(kinds.join(" "), format!("{leftovers} vault"));
}

#[test]
fn new_snapshots_are_listed_newest_first_and_give_their_bytes() {
    for_each_source(
        |_| true,
        |world, tool| {
            let mut taken = Vec::new();
            for text in ["one", "", "three\r\n"] {
                taken.push((tool.take(&world, "p", text), text));
                let newest = world.list("p").remove(0);
                assert_eq!(
                    (&newest.native_id, newest.store.as_str()),
                    (&taken.last().unwrap().0.id, tool.kind)
                );
                assert_eq!(newest.project, world.abs("p"));
            }
            for (snapshot, text) in taken {
                let stored = world.cat(&snapshot, &tool.path(&snapshot)).unwrap();
                assert_eq!(stored.rsplit("main\n\n").next().unwrap(), text);
            }
            assert_lines(&world.problems(), &[]);
            let [store] = &world.engine.stores().unwrap()[..] else {
                panic!("not one store")
            };
            assert!(
                store.snapshots == 3 && store.bytes > 0 && store.oldest < store.newest,
                "{store:?}"
            );
        },
    );
}

#[test]
fn an_index_that_grew_step_by_step_equals_one_built_at_once() {
    for_each_source(
        |_| true,
        |mut world, tool| {
            for text in ["one", "two", "two", "one", "four"] {
                tool.take(&world, "p", text);
                world.list("p");
            }
            let all = |world: &World| {
                let describe = |snapshot: Snapshot| {
                    (
                        world.statuses(&SnapshotRef::new(&snapshot.id, world.abs("p"))),
                        snapshot,
                    )
                };
                Vec::from_iter(world.list("p").into_iter().map(describe))
            };
            let grown = all(&world);
            world.restart();
            world.remove(".cache");
            assert_eq!((grown.len(), &grown), (5, &all(&world)));
        },
    );
}

#[test]
fn a_restore_is_undone_and_neither_touches_the_store() {
    for_each_source(
        |tool| !tool.is_of_notes(),
        |world, tool| {
            let snapshot = tool.take(&world, "p", "good");
            world.write("p/in/a.txt", "bad");
            world.write("p/in/mine.txt", "added by hand");
            let all_but_ours = || {
                let mut tree = world.tree("");
                tree.retain(|path, _| {
                    !path.to_str().unwrap().contains("backtrail")
                        && !path.to_str().unwrap().contains(".db-")
                });
                tree.retain(|_, (mode, _)| *mode & 0o170_000 != 0o40_000);
                tree
            };
            let damaged = all_but_ours();
            assert_eq!(
                world.names(&world.restore(&snapshot).written),
                ["p/in/a.txt"]
            );
            assert_eq!(
                [text(&world, "p"), world.read("p/in/mine.txt")],
                ["good", "added by hand"]
            );
            world.undo();
            assert_eq!(all_but_ours(), damaged);
        },
    );
}

#[test]
fn a_pin_outlives_the_store() {
    for_each_source(
        |_| true,
        |world, tool| {
            let snapshot = tool.take(&world, "p", "one");
            let before = world.list("p").remove(0);
            world.engine.set_pinned(&snapshot, true).unwrap();
            world.remove(tool.store);
            assert_eq!(
                world.list("p"),
                [Snapshot {
                    pinned: true,
                    ..before
                }]
            );
            assert!(
                world
                    .cat(&snapshot, &tool.path(&snapshot))
                    .unwrap()
                    .ends_with("one")
            );
        },
    );
}

#[test]
fn a_moved_project_lists_all_25_under_the_same_ids_and_restores_into_its_new_place() {
    for_each_source(
        |_| true,
        |world, tool| {
            for number in 0..25 {
                tool.take(&world, "old", &format!("version {number}"));
            }
            let before = ids(&world, "old");
            std::fs::rename(world.path("old"), world.path("new")).unwrap();
            if !tool.is_in_project() {
                world
                    .engine
                    .relink(&world.path("old"), &world.path("new"))
                    .unwrap();
            }

            assert_eq!((before.len(), &before), (25, &ids(&world, "new")));
            if !tool.is_of_notes() {
                world.restore(&SnapshotRef::new(&before[24], world.abs("new")));
                assert_eq!(text(&world, "new"), "version 0");
            }
            assert!(!world.exists("old"));
        },
    );
}

#[test]
#[cfg(unix)]
fn equal_ids_in_two_copies_resolve_to_the_current_project() {
    for_each_source(
        |tool| tool.is_in_project() && !tool.is_of_notes(),
        |world, tool| {
            tool.take(&world, "one", "good");
            assert!(
                std::process::Command::new("cp")
                    .arg("-a")
                    .args([world.path("one"), world.path("two")])
                    .status()
                    .unwrap()
                    .success()
            );
            world.write("one/in/a.txt", "bad");
            world.write("two/in/a.txt", "bad");
            let id = ids(&world, "one").remove(0);
            assert_eq!(ids(&world, "two"), [id.as_str()]);

            assert_eq!(
                failure(world.plan_with(&SnapshotRef::new(&id, world.abs("")), |_| {})).code,
                Code::Ambiguous
            );
            world.restore(&SnapshotRef::new(&id, world.abs("two")));
            assert_eq!([text(&world, "one"), text(&world, "two")], ["bad", "good"]);
        },
    );
}

#[test]
#[cfg(unix)]
fn a_project_that_moved_and_left_a_link_is_listed_once() {
    for_each_source(
        |_| true,
        |world, tool| {
            tool.take(&world, "w/old", "good");
            world.list("w");
            std::fs::rename(world.path("w/old"), world.path("w/new")).unwrap();
            world.link("w/old", "new");
            world.engine.scan().unwrap();
            assert_eq!(
                world.names(world.list("w").iter().map(|snapshot| &snapshot.project)),
                ["w/new"]
            );
        },
    );
}

#[test]
fn a_copy_that_is_lost_after_it_was_hashed_is_not_listed_as_present_and_the_live_file_stays() {
    for_each_source(
        |_| true,
        |world, tool| {
            let snapshot = tool.take(&world, "p", "one");
            world.list("p");
            let states = || {
                Vec::from_iter(
                    world
                        .engine
                        .versions(&world.abs(&tool.path(&snapshot)))
                        .unwrap()
                        .iter()
                        .map(|version| version.state),
                )
            };
            assert_eq!(states(), [Presence::Present]);
            (tool.lose)(&world, &snapshot);
            world.write("p/in/a.txt", "live");
            assert_eq!(states(), [Presence::Unavailable]);
            world.engine.scan().unwrap();
            // Where a copy is its own record, the snapshot goes with it.
            if ["sidecar", "memory-handoffs"].contains(&tool.kind) {
                return assert_eq!(states(), []);
            }
            assert_lines(
                &world.problems(),
                if tool.is_in_project() {
                    &["a.txt…missing"]
                } else {
                    &[]
                },
            );
            assert_lines(
                &world.remarks(&world.purge(&snapshot).skipped),
                &["p/in/a.txt: "],
            );
            assert_eq!(text(&world, "p"), "live");
        },
    );
}

#[test]
fn a_removed_store_leaves_the_index() {
    for_each_source(
        |_| true,
        |world, tool| {
            let snapshot = tool.take(&world, "p", "one");
            assert_eq!(world.list("p").len(), 1);
            world.remove(tool.store);
            assert!(world.list("p").is_empty());
            assert!(
                world
                    .engine
                    .versions(&world.abs(&tool.path(&snapshot)))
                    .unwrap()
                    .is_empty()
            );
            assert!(world.engine.stores().unwrap().is_empty());
        },
    );
}

#[test]
#[cfg(unix)]
fn a_store_that_is_a_link_is_reported_and_not_read() {
    for_each_source(
        |tool| tool.store.starts_with("p/."),
        |world, tool| {
            tool.take(&world, "private", "secret");
            let folder = if tool.is_of_notes() {
                ".opencode/memory/handoffs"
            } else {
                &tool.store[2..]
            };
            world.link(
                &format!("clone/{folder}"),
                world.path("private").join(folder),
            );
            assert!(world.list("clone").is_empty());
            assert_lines(&world.problems(), &["clone/…is a link"]);
        },
    );
}

#[test]
fn a_file_in_200_snapshots_with_4_contents_has_4_versions() {
    for_each_source(
        // Starting git this often takes Wine minutes.
        |tool| !tool.is_of_notes() && (cfg!(unix) || tool.store != OPENCODE),
        |world, tool| {
            for number in 0..200 {
                tool.take(&world, "p", &format!("content {}", number / 25 % 4));
            }
            let newest = ids(&world, "p").remove(0);
            let versions = world.engine.versions(&world.abs("p/in/a.txt")).unwrap();
            let facts: Vec<_> = versions
                .iter()
                .map(|version| (version.snapshots, version.same_as_disk))
                .collect();
            assert_eq!(facts, [(50, true), (50, false), (50, false), (50, false)]);
            assert_eq!(versions[0].snapshot, newest);
        },
    );
}

#[test]
fn new_snapshots_are_noticed_while_watching() {
    for_each_source(
        |_| true,
        |world, tool| {
            tool.take(&world, "w/p", "first");
            let watcher = super::watching::Watcher::begin(&world, 1);
            tool.take(&world, "w/p", "second");
            watcher.wait_for(2);
        },
    );
}

#[test]
fn versions_from_every_store_and_from_nested_projects_meet_in_one_history() {
    let world = World::new();
    world.write("p/inner/a.txt", "one");
    world.checkpoint("p");
    world.backup("p/inner", &[("a.txt", "one")]);
    world.restore(&world.backup("p/inner", &[("a.txt", "two")]));
    world.list("p");
    let versions = world.engine.versions(&world.abs("p/inner/a.txt")).unwrap();
    let facts: Vec<_> = versions
        .iter()
        .map(|version| {
            (
                version.store.as_str(),
                version.snapshots,
                version.same_as_disk,
            )
        })
        .collect();
    assert_eq!(facts, [("dot-backups", 1, true), ("vault", 3, false)]);
}
