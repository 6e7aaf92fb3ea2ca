use super::world::*;

const MEMORY: &str = "p/.opencode/memory";

fn note(world: &World, name: &SnapshotRef) -> Note {
    world.list("p");
    world.engine.note(name).unwrap().unwrap()
}

#[test]
fn a_handoff_is_compared_with_the_one_before_in_its_session_or_else_its_project() {
    let world = World::new();
    let first = world.handoff("p", "aaaaaa", "one\n");
    let other = world.handoff("p", "bbbbbb", "other\n");
    let second = world.handoff("p", "aaaaaa", "two\n");
    let before = |name| {
        note(&world, name)
            .previous
            .map(|previous| previous.native_id)
    };
    assert_eq!(
        [before(&first), before(&other), before(&second)],
        [None, Some(first.id.clone()), Some(first.id.clone())]
    );

    let mut patch = Vec::new();
    world
        .engine
        .patches(&second, None, &[], PatchStyle::Readable, &mut |file| {
            patch = file.patch.unwrap()
        })
        .unwrap();
    assert!(String::from_utf8(patch).unwrap().ends_with("-one\n+two\n"));
    let diff = world
        .engine
        .file_diff(&note(&world, &second).path, Some(&first), Some(&second))
        .unwrap();
    assert_eq!((diff.added, diff.removed), (Some(2), Some(2)));
}

#[test]
fn notes_of_one_second_keep_their_order_and_other_files_are_left_out() {
    let world = World::new();
    for name in [
        "2026-01-02-030405-abc123",
        "2026-01-02-030405-abc123-01",
        "README",
        ".tmp-1-2-x",
        "archive/forgotten-20260102T030406Z-x1",
    ] {
        world.write(
            &format!("{MEMORY}/handoffs/{name}.md"),
            "# Forgotten memory lines\n- File: style.md\n",
        );
    }
    let listed: Vec<String> = world
        .list("p")
        .into_iter()
        .map(|snapshot| snapshot.native_id)
        .collect();
    assert_eq!(
        listed,
        [
            "archive/forgotten-20260102T030406Z-x1",
            "2026-01-02-030405-abc123-01",
            "2026-01-02-030405-abc123"
        ]
    );
    assert_eq!(
        note(&world, &SnapshotRef::new(&listed[0], world.abs("p"))).links[0].name,
        ".opencode/memory/style.md"
    );
    assert!(
        world
            .engine
            .files(&Filter::default(), false)
            .unwrap()
            .is_empty()
    );
}

#[test]
fn its_paths_lead_to_the_nearest_version() {
    let world = World::new();
    world.backup("p", &[("src/a.ts", "far")]);
    let near = world.backup("p", &[("src/a.ts", "near")]);
    let name = world.handoff(
        "p",
        "aaaaaa",
        "## Open changes\n- src/a.ts\n- b.ts\n- ../../etc/passwd\n(+3 more)\n\n## Next\n- (resume here)\n",
    );
    let links = note(&world, &name).links;
    assert_eq!(
        Vec::from_iter(
            links
                .iter()
                .map(|link| (link.name.as_str(), link.nearest.is_some()))
        ),
        [("src/a.ts", true), ("b.ts", false)]
    );
    assert_eq!(
        world
            .cat(links[0].nearest.as_ref().unwrap(), "p/src/a.ts")
            .unwrap(),
        world.cat(&near, "p/src/a.ts").unwrap()
    );
}

#[test]
fn a_note_is_saved_elsewhere_but_never_over_or_among_the_memory_files() {
    let world = World::new();
    world.write(&format!("{MEMORY}/activeContext.md"), "goals");
    let name = world.handoff("p", "aaaaaa", "note");
    let file = |path: &str| Destination::File(world.path(&format!("{MEMORY}/{path}")));
    for pinned in [false, true] {
        world.list("p");
        world.engine.set_pinned(&name, pinned).unwrap();
        for destination in [
            Destination::InPlace,
            file("activeContext.md"),
            file("style.md"),
            Destination::Folder(world.path(MEMORY)),
        ] {
            assert_eq!(
                failure(world.plan_with(&name, |request| request.destination = destination)).code,
                Code::Refused
            );
        }
    }
    world.restore_with(&name, |request| {
        request.destination = Destination::Folder(world.path("out"))
    });
    assert!(world.read(&format!("out/{}.md", name.id)).ends_with("note"));
}

#[test]
fn memory_files_get_their_history_from_other_stores_which_leave_the_notes_alone() {
    let world = World::new();
    world.write(&format!("{MEMORY}/activeContext.md"), "goals");
    let name = world.handoff("p", "aaaaaa", "old note");
    let tree = world.opencode(
        "p",
        "Go",
        &[&|| world.write(&format!("{MEMORY}/activeContext.md"), "wrecked")],
    );
    world.remove(&format!("{MEMORY}/handoffs/{}.md", name.id));
    world.handoff("p", "aaaaaa", "new note");
    let report = world.purge(&tree);
    assert_eq!(
        (
            world.names(&report.written),
            report.deleted.len(),
            report.skipped.len()
        ),
        (vec![format!("{MEMORY}/activeContext.md")], 0, 0)
    );
}
