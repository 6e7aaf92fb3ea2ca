use std::sync::Arc;

use serde_json::json;

use super::world::*;

fn file_in(snapshot: &SnapshotRef, name: &str) -> String {
    format!("p/.backups/{}/{name}", snapshot.id)
}

#[test]
fn one_broken_manifest_among_1000_is_counted_and_hides_nothing() {
    let world = World::new();
    let all: Vec<_> = (0..1000)
        .map(|number| world.backup("p", &[("a.txt", &number.to_string())]))
        .collect();
    world.write(&file_in(&all[500], ".backup-meta.json"), "{\"files\": [");

    let listed = world.list("p");
    assert_eq!(
        listed
            .iter()
            .filter(|snapshot| snapshot.tool.as_deref() == Some("edit"))
            .count(),
        999
    );
    assert_lines(
        &world.problems(),
        &[&format!(
            "{}/.backup-meta.json: This manifest cannot be read",
            all[500].id
        )],
    );
    assert_eq!(
        world.cat(&all[500], "p/a.txt").unwrap(),
        "500",
        "its copy is still offered, as a legacy folder's"
    );
}

#[test]
fn a_legacy_folder_takes_its_time_from_its_name_in_local_time_or_else_from_the_folder() {
    let mut world = World::new();
    world.context.time_zone = std::sync::Arc::new(std::sync::LazyLock::new(|| {
        jiff::tz::TimeZone::fixed(jiff::tz::offset(-6))
    }));
    world.restart();
    world.write(
        "p/.backups/2024-11-10_09-15-00_before-redesign/src/a.txt",
        "old",
    );
    world.write("p/.backups/by hand/b.txt", "older");
    world.write("p/.backups/stray-file", "not a snapshot");
    let then = std::time::UNIX_EPOCH + std::time::Duration::from_secs(1_000_000_000);
    world.set_modified("p/.backups/by hand", then);

    let listed: Vec<_> = world
        .list("p")
        .into_iter()
        .map(|snapshot| format!("{} {} {:?}", snapshot.time, snapshot.title, snapshot.tool))
        .collect();
    assert_eq!(
        listed,
        [
            "2024-11-10T15:15:00Z before-redesign Some(\"auto\")",
            "2001-09-09T01:46:40Z by hand Some(\"auto\")"
        ]
    );
    assert!(world.problems().is_empty());
}

#[test]
fn a_half_written_snapshot_waits_for_its_manifest_or_for_a_minute() {
    let mut world = World::new();
    let name = format!(
        "{}_auto-edit-a",
        jiff::Timestamp::now().strftime("%Y-%m-%d_%H-%M-%S")
    );
    world.write(&format!("p/.backups/{name}/a.txt"), "half");
    assert!(world.list("p").is_empty());
    assert_lines(&world.problems(), &["still being written"]);

    world.context.clock = Arc::new(|| jiff::Timestamp::now() + jiff::SignedDuration::from_secs(90));
    world.restart();
    assert_eq!(world.list("p")[0].tool.as_deref(), Some("auto"));

    world.write(&format!("p/.backups/{name}/a.txt"), "half and whole");
    let manifest = json!({ "tool": "edit", "files": [{ "relativePath": "a.txt", "size": 14 }] });
    world.write(
        &format!("p/.backups/{name}/.backup-meta.json"),
        manifest.to_string(),
    );
    assert_eq!(world.list("p")[0].title, "Before edit of a.txt");
    assert!(world.problems().is_empty());
}

#[test]
fn a_truncated_or_missing_copy_is_unavailable_and_the_live_file_stays() {
    for is_indexed_first in [false, true] {
        let world = World::new();
        let snapshot = world.backup(
            "p",
            &[
                ("cut.txt", "the whole text"),
                ("gone.txt", "text"),
                ("sound.txt", "good"),
            ],
        );
        if is_indexed_first {
            world.statuses(&snapshot);
        }
        world.write(&file_in(&snapshot, "cut.txt"), "the wh");
        world.remove(&file_in(&snapshot, "gone.txt"));
        ["p/cut.txt", "p/gone.txt", "p/sound.txt"]
            .iter()
            .for_each(|path| world.write(path, "live"));

        let report = world.restore(&snapshot);
        assert_lines(
            &world.remarks(&report.skipped),
            &[
                "p/cut.txt…truncated (6 bytes, not 14)",
                "p/gone.txt…missing",
            ],
        );
        assert_eq!(
            ["p/cut.txt", "p/gone.txt", "p/sound.txt"].map(|path| world.read(path)),
            ["live", "live", "good"]
        );
        assert_eq!(
            failure(world.cat(&snapshot, "p/cut.txt")).code,
            Code::Unavailable
        );
        assert_eq!(world.problems().len(), 2);
    }
}

#[test]
fn files_that_a_parallel_writer_left_out_of_the_manifest_are_listed() {
    let world = World::new();
    let snapshot = world.backup("p", &[("a/index.js", "a")]);
    world.write(&file_in(&snapshot, "b/index.js"), "b");
    assert_eq!(
        world.statuses(&snapshot),
        ["a/index.js Deleted", "b/index.js Deleted"]
    );
}

#[test]
fn a_manifest_from_windows_restores_by_its_relative_paths() {
    let world = World::new();
    world.restore(
        &world.backup_with("p", &[("src/a.txt", "good")], |manifest| {
            manifest["root"] = json!("C:\\work\\p");
            manifest["files"][0]["originalPath"] = json!("c:\\work\\p\\src\\a.txt");
        }),
    );
    assert_eq!(world.read("p/src/a.txt"), "good");
}

#[test]
fn a_file_from_outside_a_windows_project_is_reported_and_can_be_saved_elsewhere() {
    let world = World::new();
    let snapshot = world.backup_with("p", &[("o.txt", "good")], |manifest| {
        manifest["root"] = json!("C:\\p");
        manifest["files"][0]["originalPath"] = json!("D:\\o.txt");
    });
    assert_lines(&world.statuses(&snapshot), &["o.txt Unknown"]);
    assert_lines(
        &world.remarks(&world.restore(&snapshot).skipped),
        &["o.txt…OutsideProject"],
    );
    world.restore_with(&snapshot, |request| {
        request.destination = Destination::Folder(world.path("out"))
    });
    assert_eq!(world.read("out/o.txt"), "good");
}

#[test]
#[cfg(unix)]
fn names_that_the_tool_mangles_go_back_where_they_were() {
    let world = World::new();
    let snapshot = world.backup_with(
        "p",
        &[
            ("back\\slash.txt", "1"),
            ("flat.txt", "2"),
            (".backup-meta.json", "lost"),
        ],
        |manifest| {
            manifest["files"][0]["relativePath"] = json!("back/slash.txt");
            manifest["files"][1]["originalPath"] = json!(world.path("p/..notes/flat.txt"));
        },
    );
    let report = world.restore(&snapshot);
    assert_eq!(
        world.names(&report.written),
        ["p/..notes/flat.txt", "p/back\\slash.txt"]
    );
    assert_lines(
        &world.remarks(&report.skipped),
        &["p/.backup-meta.json…overwrote its copy"],
    );
}

#[test]
fn a_manifest_reads_the_same_however_it_was_saved() {
    let savings: [fn(String) -> Vec<u8>; 3] = [
        |text| format!("\u{feff}{text}\r\n").into_bytes(),
        |text| {
            format!("\u{feff}{text}")
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect()
        },
        |text| {
            format!("\u{feff}{text}")
                .encode_utf16()
                .flat_map(u16::to_be_bytes)
                .collect()
        },
    ];
    for save in savings {
        let world = World::new();
        let manifest = file_in(
            &world.backup("p", &[("é.txt", "good")]),
            ".backup-meta.json",
        );
        let clean = world.list("p");
        world.write(&manifest, save(world.read(&manifest)));
        world.engine.scan().unwrap();
        assert_eq!((world.list("p"), world.problems()), (clean, vec![]));
    }
}

fn backup_at_fixed_root(world: &World) -> SnapshotRef {
    world.write("shop/package.json", "{}");
    world.write("shop/src/a.txt", "bad");
    let snapshot = world.backup_with(
        "fixed",
        &[("a.txt", "first"), ("a.txt", "later")],
        |manifest| {
            manifest["files"][0]["originalPath"] = json!(world.path("shop/lib/a.txt"));
            manifest["files"][1]["originalPath"] = json!(world.path("shop/src/a.txt"));
        },
    );
    SnapshotRef::new(snapshot.id, world.abs("shop"))
}

#[test]
fn a_fixed_backup_root_that_the_user_has_named_restores_into_the_real_project() {
    let namings: [fn(&mut World); 4] = [
        |world| {
            drop(
                world
                    .context
                    .env
                    .insert("OPENCODE_BACKUP_ROOT".into(), world.path("fixed").into()),
            )
        },
        |world| {
            world.write(
                ".config/backtrail/settings.json",
                r#"{"backupRoots": ["~/fixed"]}"#,
            )
        },
        |world| {
            world.write(
                ".config/opencode/opencode.json",
                r#"{"plugin": [["opencode-local-backup", {"backupRoot": "~/fixed"}]]}"#,
            )
        },
        |world| {
            let plugin =
                r#"{"package": "@x/opencode-local-backup", "options": {"backupRoot": "~/fixed"}}"#;
            world.write(
                ".config/opencode/opencode.jsonc",
                format!("// mine\n{{\"plugins\": [\"other\", {plugin},],}}"),
            );
        },
    ];
    for name in namings {
        let mut world = World::new();
        let snapshot = backup_at_fixed_root(&world);
        assert_eq!(
            world.list("fixed").len(),
            1,
            "found first by a search, which cannot know to trust it"
        );
        name(&mut world);
        world.restart();

        assert_eq!(world.list("shop")[0].project, world.abs("shop"));
        let report = world.restore(&snapshot);
        assert_eq!(world.read("shop/src/a.txt"), "later");
        assert_lines(
            &world.remarks(&report.skipped),
            &["shop/lib/a.txt…overwrote its copy"],
        );
    }
}

#[test]
fn a_fixed_backup_root_that_nobody_named_offers_only_saving_elsewhere() {
    let world = World::new();
    let snapshot = SnapshotRef::new(backup_at_fixed_root(&world).id, world.abs("fixed"));
    let report = world.restore(&snapshot);
    assert_eq!(
        (
            report.written.len(),
            report.skipped.len(),
            world.read("shop/src/a.txt").as_str()
        ),
        (0, 2, "bad")
    );
    assert!(!world.exists("fixed/a.txt"));

    let diff = world
        .engine
        .file_diff(&world.abs("shop/src/a.txt"), Some(&snapshot), None)
        .unwrap();
    assert!(
        diff.save_as_only.is_some() && diff.new.text.is_none(),
        "the disk outside the project is not read"
    );
    world.restore_with(&snapshot, |request| {
        request.destination = Destination::Folder(world.path("out"))
    });
    assert_eq!(world.read("out/a.txt"), "later");
}

#[test]
fn a_snapshot_older_than_every_retention_setting_restores_and_stays() {
    let world = World::new();
    world.write(
        ".config/opencode/auto-backup.json",
        r#"{"retentionDays": 1}"#,
    );
    world.write("p/.backups/2001-01-01_00-00-00_ancient/a.txt", "good");
    world.write("p/a.txt", "bad");
    let store = world.tree("p/.backups");
    world.restore(&SnapshotRef::new(
        "2001-01-01_00-00-00_ancient",
        world.abs("p"),
    ));
    assert_eq!(
        (world.read("p/a.txt").as_str(), world.tree("p/.backups")),
        ("good", store)
    );
}
