//! Searching the text of stored versions.

use std::cell::Cell;

use super::world::*;

fn grep(world: &World, text: &str, ignores_case: bool) -> (Vec<Match>, GrepReport) {
    world.list("p");
    let mut found = Vec::new();
    let report = world.engine.grep(
        text,
        ignores_case,
        &Filter::default(),
        &|| true,
        &mut |matches| found.extend(matches),
    );
    (found, report.unwrap())
}

#[test]
fn it_says_which_versions_have_the_text_and_when_it_went() {
    let world = World::new();
    world.write("p/kept.txt", "Needle");
    let mut times = Vec::new();
    for text in [
        "none",
        "a\n  the Needle here\n",
        "Needle again",
        "Needle again",
        "gone",
        "still gone",
    ] {
        world.write("p/a.txt", text);
        world.checkpoint("p");
        times.push(super::tools::at(world.last_time()));
    }
    let (found, _) = grep(&world, "Needle", false);
    let shown = found.iter().map(|one| {
        (
            one.name.as_str(),
            one.time,
            one.line,
            one.excerpt.as_deref(),
            one.on_disk,
            one.gone_by,
        )
    });
    let expected = [
        (
            "a.txt",
            times[3],
            Some(1),
            Some("Needle again"),
            false,
            Some(times[4]),
        ),
        (
            "a.txt",
            times[1],
            Some(2),
            Some("the Needle here"),
            false,
            None,
        ),
        ("kept.txt", times[5], Some(1), Some("Needle"), true, None),
    ];
    assert_eq!(Vec::from_iter(shown), expected);
    assert_eq!(
        [false, true].map(|ignores_case| grep(&world, "needle", ignores_case).0.len()),
        [0, 3]
    );
}

#[test]
fn it_reads_each_content_once_in_any_encoding_and_size() {
    let world = World::new();
    let large = [&vec![b'x'; (17 << 20) - 2][..], "café".as_bytes()].concat();
    let contents = [
        &b"caf\xe9"[..],
        b"\xff\xfec\0a\0f\0\xe9\0",
        "\0café".as_bytes(),
        &large,
    ];
    for (index, bytes) in contents.iter().enumerate() {
        ["a", "b"]
            .iter()
            .for_each(|twin| world.write(&format!("p/{twin}{index}"), bytes));
    }
    (0..2).for_each(|_| drop(world.save_all("p")));
    let (found, report) = grep(&world, "café", false);
    assert_eq!((found.len(), report.files, report.read), (8, 8, 4));
}

#[test]
fn it_streams_stops_when_told_to_and_names_what_it_could_not_read() {
    let world = World::new();
    world.backup("p", &[("a", "text"), ("b", "text"), ("c", "text")]);
    world.list("p");
    let seen = Cell::new(0);
    let report = world.engine.grep(
        "text",
        false,
        &Filter::default(),
        &|| seen.get() == 0,
        &mut |_| seen.update(|seen| seen + 1),
    );
    assert!(report.unwrap().cancelled && seen.get() == 1);
    world.write("p/large", "0123456789");
    world.save_all("p");
    world.write("p/large", [b'x'; 200]);
    world
        .save_with("p", |request| request.max_bytes = Some(100))
        .unwrap();
    assert_lines(
        &world.remarks(&grep(&world, "text", false).1.skipped),
        &["p/large: …larger than the limit"],
    );
}
