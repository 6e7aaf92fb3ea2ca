use super::world::*;

impl World {
    pub fn save_with(
        &self,
        project: &str,
        change: impl FnOnce(&mut CheckpointRequest),
    ) -> Result<CheckpointReport> {
        let mut request = CheckpointRequest::new(self.abs(project));
        change(&mut request);
        self.engine.checkpoint(&request)
    }

    /// A checkpoint of our own.
    pub fn save_all(&self, project: &str) -> SnapshotRef {
        SnapshotRef::new(
            self.save_with(project, |_| {}).unwrap().snapshot.id,
            self.abs(project),
        )
    }

    pub fn files_in(&self, snapshot: &SnapshotRef) -> Vec<String> {
        self.engine.refresh(&snapshot.project, false).unwrap();
        let entries = self
            .engine
            .compare(snapshot, None, &[], Detail::Full)
            .unwrap()
            .entries
            .into_iter();
        entries
            .filter(|change| change.state == Presence::Present)
            .map(|change| change.name)
            .collect()
    }

    pub fn vault_size(&self) -> u64 {
        self.engine.vault_use().unwrap().bytes
    }

    fn commit_all(&self, folder: &str) {
        for command in [&["init"][..], &["add", "."], &["commit", "-m", "first"]] {
            self.git(folder, command);
        }
    }
}

#[test]
fn it_takes_every_file_of_more_folders_than_are_listed_at_once() {
    let world = World::new();
    let mut names: Vec<_> = (0..600)
        .flat_map(|folder| [format!("{folder}/a"), format!("{folder}/in/b")])
        .collect();
    names
        .iter()
        .for_each(|name| world.write(&format!("p/{name}"), name));
    let mut taken = world.files_in(&world.save_all("p"));
    names.sort();
    taken.sort();
    assert_eq!(taken, names);
}

#[test]
fn with_no_budget_it_takes_working_files_and_leaves_out_ignored_folders_dependencies_and_stores() {
    let world = World::new();
    world.engine.set_project_budget(0).unwrap();
    world.write(
        "p/.gitignore",
        ".env\n*.log\ndist/\n.vscode/\ninner/\nrepos/\n",
    );
    let taken = [
        ".env",
        ".vscode/settings.json",
        "build/script.sh",
        "inner/a.log",
        "repos/lib/b.txt",
        "small.log",
        "vendor/geo/c.py",
    ];
    let left = [
        ".backups/2026-01-01_00-00-00_auto-edit-a/a",
        ".vscode/mine.json",
        "a.backup.1700000000000",
        "dist/app.js",
        "env/pyvenv.cfg",
        "inner/out/o",
        "node_modules/m/i.js",
        "repos/stray.txt",
    ];
    taken
        .iter()
        .chain(&left)
        .for_each(|path| world.write(&format!("p/{path}"), path));
    world.write("p/large.log", vec![b'x'; (1 << 20) + 1]);
    world.write("p/inner/.gitignore", "out/\n");
    world.write("p/inner/a.log", vec![b'x'; 2 << 20]);
    for folder in ["p/inner", "p/repos/lib", "p"] {
        world.git(folder, &["init"]);
    }
    world.git("p", &["add", "--force", ".vscode/settings.json"]);
    let before = world.tree("p");

    let mut expected = Vec::from_iter(taken.into_iter().chain([".gitignore", "inner/.gitignore"]));
    expected.sort();
    let snapshot = world.save_all("p");
    assert_eq!(
        (world.files_in(&snapshot), world.tree("p")),
        (expected.into_iter().map(String::from).collect(), before)
    );
    assert_lines(
        &world.remarks(&world.engine.protection(&world.abs("p")).unwrap().left_out),
        &[
            "p/.vscode: PartlySaved",
            "p/dist: BuildOutput",
            "p/env: …Dependencies",
            "p/inner/out: ",
            "p/large.log: …IgnoredAndLarge",
            "p/node_modules: ",
            "p/repos: ",
        ],
    );

    // Not even once nothing ignores them any more.
    world.remove("p/.gitignore");
    world.write("p/added.txt", "added");
    assert_eq!(
        world.names(&world.purge(&snapshot).deleted),
        ["p/added.txt"]
    );
}

#[test]
fn backtrailignore_overrides_either_way() {
    let world = World::new();
    world.write("p/.gitignore", "data/\ndist/\n*.bin\n");
    world.write(
        "p/.backtrailignore",
        "\u{feff}.env\r\ndocs/\r\n!data/\r\n!dist/keep/app.js\r\n!model.bin\r\n!node_modules/patched/\r\n",
    );
    let paths = [
        ".env",
        "docs/a.md",
        "data/deep/b.csv",
        "dist/keep/app.js",
        "dist/other.js",
        "node_modules/patched/i.js",
        "node_modules/m/i.js",
    ];
    paths
        .iter()
        .for_each(|path| world.write(&format!("p/{path}"), path));
    world.write("p/model.bin", vec![0; 2 << 20]);
    let expected = [
        ".backtrailignore",
        ".gitignore",
        "data/deep/b.csv",
        "dist/keep/app.js",
        "model.bin",
        "node_modules/patched/i.js",
    ];
    assert_eq!(world.files_in(&world.save_all("p")), expected);
}

#[test]
fn a_submodule_goes_by_its_own_rules_and_a_package_by_its_repositorys() {
    let world = World::new();
    world.engine.set_project_budget(0).unwrap();
    [
        "lib/gen/a.txt",
        "lib/tmp/b.txt",
        "p/pkg/gen/c.txt",
        "p/pkg/d.txt",
    ]
    .iter()
    .for_each(|path| world.write(path, "x"));
    world.write("lib/.gitignore", "tmp/\n");
    world.write("p/.gitignore", "gen/\n");
    ["lib", "p"]
        .iter()
        .for_each(|folder| world.commit_all(folder));
    world.git(
        "p",
        &[
            "-c",
            "protocol.file.allow=always",
            "submodule",
            "add",
            "../lib",
            "sub",
        ],
    );
    world.write("p/sub/tmp/b.txt", "x");
    assert_eq!(
        world.files_in(&world.save_all("p")),
        [
            ".gitignore",
            ".gitmodules",
            "pkg/d.txt",
            "sub/.gitignore",
            "sub/gen/a.txt"
        ]
    );
    assert_eq!(world.files_in(&world.save_all("p/pkg")), ["d.txt"]);
}

#[test]
fn named_paths_are_taken_with_label_and_tags_all_or_not_at_all() {
    let world = World::new();
    world.write("p/.gitignore", "dist/\n");
    ["p/a.txt", "p/b.txt", "p/dist/deep/c.js", "q/d.txt"]
        .iter()
        .for_each(|path| world.write(path, "x"));
    let save = |paths: &[&str]| {
        world.save_with("p", |request| {
            request.paths = paths.iter().map(|path| world.path(path)).collect();
            request.label = Some("before lunch".into());
            request.tags = vec!["good".into()];
        })
    };
    for (wrong, code) in [
        ("p/missing.txt", Code::NotFound),
        ("q/d.txt", Code::Usage),
        ("p/.git/config", Code::Refused),
    ] {
        assert_eq!(failure(save(&["p/a.txt", wrong])).code, code);
    }
    assert!(world.list("p").is_empty());

    let snapshot = save(&["p/a.txt", "p/dist"]).unwrap().snapshot;
    assert_eq!(
        (snapshot.label.as_deref(), &snapshot.tags[..]),
        (Some("before lunch"), &["good".to_owned()][..])
    );
    let name = SnapshotRef::new(&snapshot.id, world.abs("p"));
    assert_eq!(world.files_in(&name), ["a.txt", "dist/deep/c.js"]);
    assert!(world.purge(&name).deleted.is_empty());
    for folder in ["", "p/.git"] {
        assert_eq!(failure(world.save_with(folder, |_| {})).code, Code::Refused);
    }
}

#[test]
fn a_file_over_the_limit_is_named_and_never_blanked_or_purged() {
    let world = World::new();
    world.write("p/large.bin", noise(1, 3 << 20));
    world.write("p/huge.bin", noise(2, 5 << 20));
    let report = world
        .save_with("p", |request| request.max_bytes = Some(4 << 20))
        .unwrap();
    assert_lines(
        &world.remarks(&report.skipped),
        &["p/huge.bin: …limit of 4 MiB"],
    );
    world.write("p/large.bin", "wrecked");
    let restored = world.purge(&SnapshotRef::new(report.snapshot.id, world.abs("p")));
    assert_eq!((restored.skipped.len(), restored.deleted.len()), (1, 0));
    assert_eq!(
        ["p/large.bin", "p/huge.bin"].map(|path| std::fs::read(world.path(path)).unwrap()),
        [noise(1, 3 << 20), noise(2, 5 << 20)]
    );
}

#[test]
fn twenty_at_once_queue_and_all_succeed() {
    let world = World::new();
    (0..50).for_each(|number| world.write(&format!("p/{number}.txt"), number.to_string()));
    let context = &world.context;
    let request = CheckpointRequest::new(world.abs("p"));
    std::thread::scope(|scope| {
        (0..20).for_each(|_| {
            drop(scope.spawn(|| {
                Engine::open(context.clone(), |_| {})
                    .checkpoint(&request)
                    .unwrap()
            }))
        });
    });
    assert_eq!(
        Vec::from_iter(world.list("p").iter().map(|snapshot| snapshot.files)),
        [50; 20]
    );
    assert_eq!(world.engine.check().unwrap().problems, []);
}

#[test]
fn an_unchanged_checkpoint_adds_no_entry_and_a_change_that_hides_its_time_is_seen() {
    let mut world = World::new();
    (0..30).for_each(|number| world.write(&format!("p/{number}.txt"), "one"));
    // A file's times are relied on only once it has been still for two seconds.
    world.context.disk_clock = || std::time::SystemTime::now() + std::time::Duration::from_secs(3);
    world.restart();
    (0..3).for_each(|_| drop(world.save_all("p")));
    let counts = world
        .vault()
        .query_row("SELECT count(*), count(stat) FROM entries", [], |row| {
            row.try_into()
        });
    assert_eq!(counts, Ok((30, 30)));

    world.context.disk_clock = std::time::SystemTime::now;
    world.restart();
    let modified = world
        .path("p/7.txt")
        .metadata()
        .unwrap()
        .modified()
        .unwrap();
    world.write("p/7.txt", "two");
    // Windows gives no time that a program cannot set back.
    if cfg!(unix) {
        world.set_modified("p/7.txt", modified);
    }
    assert_eq!(world.cat(&world.save_all("p"), "p/7.txt").unwrap(), "two");
    for text in (100..150).map(|number| number.to_string()) {
        world.write("p/8.txt", &text);
        assert_eq!(world.cat(&world.save_all("p"), "p/8.txt").unwrap(), text);
    }
}

#[test]
#[cfg(unix)]
fn every_checkpoint_restores_exactly_whichever_others_have_been_pruned() {
    let world = World::new();
    let steps: [&dyn Fn(); 6] = [
        &|| {
            ["p/a", "p/b", "p/dir/c"]
                .iter()
                .for_each(|path| world.write(path, "one"))
        },
        &|| (world.write("p/a", "two"), world.remove("p/b")).1,
        &|| {
            (
                world.remove("p/dir"),
                world.link("p/dir", "a"),
                world.chmod("p/a", 0o755),
            )
                .2
        },
        &|| world.write("p/b", "one"),
        &|| (world.remove("p/a"), world.write("p/a/inner", "")).1,
        &|| world.write("p/b", "last"),
    ];
    let mut taken: Vec<_> = steps
        .iter()
        .map(|step| (step(), world.save_all("p"), world.tree("p")))
        .collect();
    for place in [5, 2, 0] {
        let key = world
            .engine
            .compare(&taken.remove(place).1, None, &[], Detail::Brief)
            .unwrap()
            .snapshot
            .native_id;
        let path = world.context.vault_path();
        let lock = crate::vault::VaultWriteLock::acquire(&path).unwrap();
        let writer = crate::vault::VaultWriter::open(&lock).unwrap();
        writer
            .transaction(|transaction| {
                crate::vault::remove_old(
                    transaction,
                    &[crate::vault::number_of(&key).unwrap()],
                    &[],
                )
            })
            .unwrap();
        drop(writer);
        drop(lock);
        world.write("p/d", &key);
        taken.push(((), world.save_all("p"), world.tree("p")));
    }
    for (_, snapshot, tree) in taken {
        world.remove("p");
        assert_lines(
            &world.remarks(&world.restore(&snapshot).warnings),
            &["p: …RepositoryNotRestored"],
        );
        assert_eq!(world.tree("p"), tree);
    }
    assert_eq!(world.engine.check().unwrap().problems, []);
}

#[test]
fn a_repository_deep_in_an_ignored_folder_is_saved_but_not_one_among_dependencies() {
    let world = World::new();
    world.engine.set_project_budget(0).unwrap();
    world.write("p/.gitignore", "tmp/\n");
    for top in ["p/tmp/clones/team/lib", "p/tmp/node_modules/m"] {
        world.write(&format!("{top}/.git/HEAD"), "");
        world.write(&format!("{top}/a.txt"), "work");
    }
    world.write("p/tmp/clones/stray.txt", "ignored");
    assert_eq!(
        world.files_in(&world.save_all("p")),
        [".gitignore", "tmp/clones/team/lib/a.txt"]
    );
}

#[test]
fn a_backtrailignore_that_is_gone_counts_until_there_is_a_new_one() {
    let world = World::new();
    world.write("p/.backtrailignore", ".env\n");
    world.write("p/.env", "secret");
    world.write("p/a.txt", "work");
    world.save_all("p");
    world.remove("p/.backtrailignore");
    assert_eq!(world.files_in(&world.save_all("p")), ["a.txt"]);
    let left_out = world.engine.protection(&world.abs("p")).unwrap().left_out;
    assert_lines(
        &world.remarks(&left_out),
        &["p/.env: …ExcludedBySavedRules"],
    );
    world.write("p/.backtrailignore", "");
    assert_eq!(
        world.files_in(&world.save_all("p")),
        [".backtrailignore", ".env", "a.txt"]
    );
}

#[test]
fn small_and_large_files_in_any_order_and_of_any_age_each_keep_their_own_bytes() {
    let world = World::new();
    let large = (1 << 20) + 1;
    let most_of_a_batch = [1 << 20; 5];
    let sizes = [
        &[large, large, 0, large][..],
        &most_of_a_batch,
        &[7; 40],
        &most_of_a_batch,
        &[large],
    ]
    .concat();
    for (number, size) in sizes.iter().enumerate() {
        // Some are twins, which share a blob.
        world.write(
            &format!("p/{}/{number:02}", number / 20),
            noise(number as u8 % 30, *size),
        );
    }
    if cfg!(unix) {
        world.link("p/0/link", "00");
    }
    world.set_modified(
        "p/0/02",
        std::time::UNIX_EPOCH - std::time::Duration::from_millis(86_400_500),
    );
    let before = world.tree("p");
    let snapshot = world.save_all("p");
    world.remove("p");
    world.restore(&snapshot);
    assert!(world.tree("p") == before);
}

#[test]
fn a_file_that_has_changed_since_it_was_listed_is_not_read_as_listed() {
    let world = World::new();
    world.write("p/a", "one");
    world.age("p");
    let tree = crate::disk::Tree::open(&world.abs("p")).unwrap();
    let name = crate::model::RelPath::parse("a").unwrap();
    let listed = tree.stat_children(None).unwrap().0[0].1;
    assert_eq!(tree.read_as_listed(&name, &listed).unwrap(), b"one");
    for text in ["two", "longer", ""] {
        world.write("p/a", text);
        assert_eq!(tree.read_as_listed(&name, &listed), None);
    }
}

#[test]
fn a_file_that_grows_after_it_was_listed_is_saved_whole_up_to_the_limit_and_no_further() {
    use crate::model::EntryState;

    let world = World::new();
    world.write("p/a", "small");
    world.save_all("p");
    let index = crate::index::Index::new(&world.context.cache_dir);
    let events = crate::model::Events::new(drop);
    let history =
        crate::history::History::new(world.context.clone().into(), index.into(), events.into());
    let lock = crate::vault::VaultWriteLock::acquire(&world.context.vault_path()).unwrap();
    let writer = crate::vault::VaultWriter::open(&lock).unwrap();
    let tree = crate::disk::Tree::open(&world.abs("p")).unwrap();
    let path = world.abs("p/a");
    let listed = tree.stat_children(None).unwrap().0[0].1;
    for (size, max_bytes) in [(9, 9), (9, 8), (3 << 20, 3 << 20), (3 << 20, 2 << 20)] {
        let bytes = noise(1, size);
        world.write("p/a", &bytes);
        let mut outcomes = Vec::new();
        let take = |_, outcome| {
            outcomes.push(outcome);
            Ok(())
        };
        let staging = crate::vault::Staging::new(&world.context.vault_path(), None);
        let intake = crate::save::Intake {
            history: &history,
            staging: &staging,
            tree: &tree,
            forgotten: None,
            max_bytes,
        };
        intake.save(&[(&path, &listed)], take).unwrap();
        writer
            .transaction(|transaction| crate::vault::BlobStore::put_staged(transaction, &staging))
            .unwrap();
        match outcomes.remove(0).unwrap().0 {
            EntryState::Unavailable { reason, .. } => {
                assert!(
                    size as u64 > max_bytes && reason.to_string().contains("limit"),
                    "{reason}"
                )
            }
            _ => assert!(
                size as u64 <= max_bytes
                    && crate::vault::BlobStore::of(&writer)
                        .find(crate::model::Content::of(&bytes).hash)
                        .is_ok()
            ),
        }
    }
}
