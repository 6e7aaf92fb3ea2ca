//! Damages stores at random. The tests are seeded, so every run has the same cases. `PROPTEST_CASES` asks for more.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

use super::world::*;

pub(super) fn seeded(cases: u32) -> Config {
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |cases| cases.parse().unwrap());
    Config {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        max_shrink_iters: 50,
        ..Config::default()
    }
}

const DEFINITIONS: [&str; 7] = [
    "(a INTEGER PRIMARY KEY, b, c)",
    "(a INTEGER PRIMARY KEY AUTOINCREMENT, b TEXT UNIQUE, c REAL)",
    "(a, b, c)",
    "(a, b, c, PRIMARY KEY (b, a))",
    "(a, b TEXT COLLATE NOCASE, c, PRIMARY KEY (b, a)) WITHOUT ROWID",
    "(a BLOB PRIMARY KEY, b NUMERIC, c, d AS (length(c)) STORED)",
    "(a INT, b, c UNIQUE ON CONFLICT REPLACE)",
];
const VALUES: [&str; 16] = [
    "NULL",
    "1",
    "2",
    "3",
    "5",
    "5.0",
    "-0.5",
    "9e999",
    "9223372036854775807",
    "9007199254740993",
    "'a'",
    "'A'",
    "'5'",
    "'a' || char(0) || 'é'",
    "x''",
    "x'00ff'",
];
const DAMAGE: [&str; 13] = [
    "DELETE FROM $t WHERE b IS $1 OR a IS $2",
    "UPDATE $t SET c = $1 WHERE a IS NOT $2",
    "UPDATE $t SET a = $1, b = $2 WHERE c IS $3",
    INSERT,
    "DROP TABLE $t",
    "CREATE TABLE $t $d",
    "ALTER TABLE $t ADD e DEFAULT 7",
    "ALTER TABLE $t DROP c",
    "ALTER TABLE $t RENAME b TO renamed",
    "ALTER TABLE $t RENAME TO moved",
    "DROP INDEX of_$t",
    "CREATE INDEX of_$t ON $t (c, a)",
    "VACUUM",
];
const INSERT: &str = "INSERT INTO $t (a, b, c) VALUES ($1, $2, $3)";

fn statements(
    shapes: &'static [&str],
    count: std::ops::Range<usize>,
) -> impl Strategy<Value = Vec<String>> {
    let parts = (
        select(shapes),
        select(&["t1", "t2", "t3"]),
        select(&DEFINITIONS),
        [(); 3].map(|()| select(&VALUES)),
    );
    let statement = parts.prop_map(|(shape, table, definition, [a, b, c])| {
        shape
            .replace("$t", table)
            .replace("$d", definition)
            .replace("$1", a)
            .replace("$2", b)
            .replace("$3", c)
    });
    prop::collection::vec(statement, count)
}

/// A line's ending follows from its text, as the diff does not tell endings apart.
fn text(lines: &[u8], encoding: usize, is_cut: bool) -> Vec<u8> {
    let line = |number: &u8| {
        format!(
            "{}{}",
            ["a", "b é", "", "d", "e", "}"][usize::from(*number)],
            if number.is_multiple_of(2) {
                "\n"
            } else {
                "\r\n"
            }
        )
    };
    let text = String::from_iter(
        ["start\n".into()]
            .into_iter()
            .chain(lines.iter().map(line))
            .chain(is_cut.then(|| "end".into())),
    );
    match encoding {
        0 => text.into_bytes(),
        1 => format!("\u{feff}{text}").into_bytes(),
        2 => text.chars().map(|letter| letter as u8).collect(),
        _ => format!("\u{feff}{text}")
            .encode_utf16()
            .flat_map(u16::to_be_bytes)
            .collect(),
    }
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn a_random_database_randomly_damaged_and_restored_equals_the_original(
        tables in statements(&["CREATE TABLE $t $d; CREATE INDEX of_$t ON $t (b)"], 2..6),
        rows in statements(&[INSERT], 10..60),
        damage in statements(&DAMAGE, 1..10),
    ) {
        let world = World::new();
        let run = |statements: &[String]| {
            let database = world.database("");
            // One that its table refuses is no damage.
            statements.iter().for_each(|sql| drop(database.execute_batch(sql)));
            drop(database);
            world.dump()
        };
let good = run(&[tables, rows].concat());
let snapshot = world.save_database(&[]);
        let damaged = run(&damage);
        let report = world.apply(&world.plan_tables(&snapshot, |scope| scope.purge = true).unwrap());
        prop_assert_eq!(world.dump(), good);
        report.restore.map(|_| world.undo());
        prop_assert_eq!(&world.dump(), &damaged);

        // Keeping what was added may be refused, but never costs a row.
        match world.plan_tables(&snapshot, |_| {}) {
            Ok(plan) => {
                prop_assert!(plan.preview().tables.iter().all(|table| table.deleted == 0));
                world.apply(&plan).restore.map(|_| world.undo());
            }
            Err(error) => prop_assert_eq!(error.code, Code::Refused, "{}", error),
        }
        prop_assert_eq!(world.dump(), damaged);
    }

    #[test]
    fn restoring_all_hunks_in_any_order_gives_the_old_file_exactly(
        lines in [(); 2].map(|()| prop::collection::vec(0..6_u8, 0..14)),
        cuts: [bool; 2],
        encoding in 0..4_usize,
        order in prop::collection::vec(any::<Index>(), 30),
    ) {
let world = World::new();
let old = text(&lines[0], encoding, cuts[0]);
        world.write("p/a.txt", &old);
        let snapshot = world.save_all("p");
        world.write("p/a.txt", text(&lines[1], encoding, cuts[1]));
        for next in order {
            let diff = world.engine.file_diff(&world.abs("p/a.txt"), Some(&snapshot), None).unwrap();
            if !diff.hunks.is_empty() {
                world.apply(&world.plan_hunk(&diff, next.index(diff.hunks.len())).unwrap());
            }
        }
        prop_assert_eq!(std::fs::read(world.path("p/a.txt")).unwrap(), old);
    }
}
