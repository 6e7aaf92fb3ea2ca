//! Random ignore rules match the same paths as they do in `git check-ignore`.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use super::ignoring::ignored_by_git;
use super::world::*;
use crate::git::IgnoreRules;

const FOLDERS: [&str; 6] = ["", "src/", "src/tmp/", "Tmp/", "{src,b}/", "a b/"];
const NAMES: [&str; 8] = ["a.txt", "A.TXT", "b.log", "#c", "!d", "[e]", "é ", ".env"];

fn ignored_by_us(world: &World, project: &str, paths: &[String]) -> Vec<String> {
    let mut rules = IgnoreRules::on_disk(&world.abs(project), &world.context);
    let is_ignored = |path: &&String| {
        rules
            .ignores(&world.abs(&format!("{project}/{path}")), false)
            .unwrap()
    };
    paths.iter().filter(is_ignored).cloned().collect()
}

fn rules_file() -> impl Strategy<Value = String> {
    let pieces = [
        "*",
        "**",
        "?",
        "src",
        "tmp",
        "TMP",
        "a.txt",
        "*.txt",
        "*.LOG",
        "{src,b}",
        "{a,b}.log",
        "a b",
        "a\\ b",
        "[a-b].*",
        "[!a]*",
        "\\[e]",
        "[[:upper:]]*",
        "\\#c",
        "#c",
        "\\!d",
        "é\\ ",
        "é ",
        ".*",
        "[",
        "a\\",
        "$x",
    ];
    let line = (
        select(&["", "", "", "!", "/", "!/"][..]),
        prop::collection::vec(select(pieces.to_vec()), 1..3),
        select(&["", "", "/", " ", "/**"][..]),
        select(&["\n", "\n", "\r\n"][..]),
    );
    let line = line.prop_map(|(start, pieces, end, ending)| {
        format!("{start}{}{end}{ending}", pieces.join("/"))
    });
    (
        select(&["", "", "\u{feff}"][..]),
        prop::collection::vec(line, 0..4),
        any::<bool>(),
    )
        .prop_map(|(bom, lines, is_cut)| {
            let text = format!("{bom}{}", lines.concat());
            if is_cut {
                text.trim_end_matches('\n').into()
            } else {
                text
            }
        })
}

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_rules_ignore_what_git_check_ignore_does(files in prop::array::uniform5(rules_file()), folds_case: bool) {
        let world = World::new();
        let paths = Vec::from_iter(FOLDERS.iter().flat_map(|folder| NAMES.map(|name| format!("{folder}{name}"))));
        FOLDERS.iter().for_each(|folder| std::fs::create_dir_all(world.path(&format!("p/{folder}"))).unwrap());
        world.git("p", &["init", "--template="]);
        world.write(".gitconfig", format!("[core]\nignoreCase = {folds_case}\n"));
        let places = [".config/git/ignore", "p/.git/info/exclude", "p/.gitignore", "p/src/.gitignore", "p/{src,b}/.gitignore"];
        places.iter().zip(&files).for_each(|(place, text)| world.write(place, text));
        prop_assert_eq!(ignored_by_us(&world, "p", &paths), ignored_by_git(&world, "p", &paths));
    }
}
