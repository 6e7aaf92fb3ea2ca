//! Comparing and restoring SQLite databases by table and row.

use rusqlite::Connection;

use super::world::*;
use crate::model::NextStep;

pub const DB: &str = "p/app.db";

/// Every definition, and every value with its type, in no order of rows.
pub fn dump(database: &Connection) -> Vec<String> {
    let texts = |sql: &str| -> Vec<String> {
        database
            .prepare(sql)
            .unwrap()
            .query_map([], |row| row.get(0))
            .unwrap()
            .map(Result::unwrap)
            .collect()
    };
    let mut lines = texts(
        "SELECT sql FROM sqlite_schema WHERE sql NOT NULL AND name != 'sqlite_sequence' UNION SELECT 'version ' || user_version FROM pragma_user_version",
    );
    for table in texts(
        "SELECT name FROM pragma_table_list WHERE type IN ('table', 'virtual') AND name NOT LIKE '%schema'",
    ) {
        let mut statement = database
            .prepare(&format!("SELECT * FROM \"{}\"", table.replace('"', "\"\"")))
            .unwrap();
        let width = statement.column_count();
        let row = |row: &rusqlite::Row| {
            Ok(format!(
                "{table} {:?}",
                Vec::from_iter((0..width).map(|place| row.get_ref_unwrap(place)))
            ))
        };
        lines.extend(statement.query_map([], row).unwrap().map(Result::unwrap));
    }
    lines.sort();
    lines
}

impl World {
    pub fn database(&self, sql: &str) -> Connection {
        std::fs::create_dir_all(self.path("p")).unwrap();
        let database = Connection::open(self.path(DB)).unwrap();
        database
            .execute_batch(&format!(
                "PRAGMA synchronous = OFF; PRAGMA foreign_keys = OFF; {sql}"
            ))
            .unwrap();
        database
    }

    pub fn dump(&self) -> Vec<String> {
        dump(&self.database(""))
    }

    fn ask(&self, sql: &str) -> String {
        self.database("")
            .query_row(sql, [], |row| row.get::<_, Option<String>>(0))
            .unwrap()
            .unwrap_or_default()
    }

    pub fn save_database(&self, tables: &[&str]) -> SnapshotRef {
        let tables = tables.iter().map(|name| name.to_string()).collect();
        let report = self.save_with("p", |request| {
            (request.databases, request.tables) = (vec![self.path(DB)], tables)
        });
        SnapshotRef::new(report.unwrap().snapshot.id, self.abs("p"))
    }

    pub fn plan_tables(
        &self,
        snapshot: &SnapshotRef,
        change: impl FnOnce(&mut TableScope),
    ) -> Result<Plan> {
        self.engine.refresh(&snapshot.project, false)?;
        let mut request = DatabaseRequest::new(snapshot.clone(), self.abs(DB));
        change(&mut request.scope);
        self.engine.plan(&Request::Database(request))
    }

    fn restore_tables(
        &self,
        snapshot: &SnapshotRef,
        change: impl FnOnce(&mut TableScope),
    ) -> Report {
        self.apply(&self.plan_tables(snapshot, change).unwrap())
    }

    fn table_diff(&self, snapshot: &SnapshotRef, offset: usize, limit: usize) -> DatabaseDiff {
        self.engine.refresh(&snapshot.project, false).unwrap();
        self.engine
            .compare_tables(
                &self.abs(DB),
                snapshot,
                None,
                &TablePage {
                    offset,
                    limit,
                    tables: Vec::new(),
                },
            )
            .unwrap()
    }
}

fn only(table: &str) -> impl FnOnce(&mut TableScope) {
    let tables = vec![table.to_owned()];
    |scope| scope.tables = tables
}

const SHOP: &str = "
    CREATE TABLE users (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT UNIQUE);
    CREATE TABLE orders (id INTEGER PRIMARY KEY, user REFERENCES users ON DELETE CASCADE, cents);
    CREATE TABLE log (what);
    CREATE INDEX by_user ON orders (user);
    CREATE TRIGGER noted AFTER INSERT ON orders BEGIN INSERT INTO log VALUES ('order'); END;
    INSERT INTO users (name) VALUES ('ada'), ('bo');
    INSERT INTO orders VALUES (1, 1, 100), (2, 2, 200);";

#[test]
fn every_kind_of_table_comes_back_exactly_and_undo_and_redo_do_too() {
    let cases = [
        (SHOP, "DROP TABLE orders; DELETE FROM log; UPDATE users SET name = name || '!'; INSERT INTO users (name) VALUES ('cy')"),
        (SHOP, "UPDATE users SET name = NULL WHERE id = 1; UPDATE users SET name = 'ada' WHERE id = 2; UPDATE users SET name = 'bo' WHERE id = 1"),
        (SHOP, "ALTER TABLE users RENAME TO people; ALTER TABLE orders RENAME cents TO price; PRAGMA user_version = 2"),
        (SHOP, "DROP INDEX by_user; DROP TRIGGER noted; CREATE UNIQUE INDEX new ON orders (cents); ALTER TABLE log ADD more DEFAULT 1"),
        (
            "CREATE TABLE t (id INTEGER PRIMARY KEY, v); CREATE TABLE empty (a);
             INSERT INTO t (v) VALUES (9223372036854775807), (9e999), (-9e999), ('a' || char(0) || 'b'), (5), (5.0), (x''), (''), (CAST(x'ff' AS TEXT))",
            "UPDATE t SET v = CASE id WHEN 1 THEN v - 1 WHEN 4 THEN 'a' WHEN 5 THEN 5.0 WHEN 6 THEN 5 WHEN 7 THEN '' END; DROP TABLE empty",
        ),
        ("CREATE TABLE t (a, b); INSERT INTO t VALUES (1, 1), (1, 1), (1, 1.0), (2, NULL)", "DELETE FROM t WHERE rowid IN (1, 3); INSERT INTO t VALUES (2, NULL); VACUUM"),
        (
            "CREATE TABLE \"a \"\"b\"\"\" (\"k 1\" BLOB, \"select\" TEXT COLLATE NOCASE, v, twice AS (v * 2), PRIMARY KEY (\"select\", \"k 1\" DESC)) WITHOUT ROWID;
             INSERT INTO \"a \"\"b\"\"\" VALUES (x'00', 'a', 1), (x'01', 'a', 2), (x'00', 'B', 3)",
            "UPDATE \"a \"\"b\"\"\" SET \"select\" = upper(\"select\"); DELETE FROM \"a \"\"b\"\"\" WHERE v = 3",
        ),
        ("CREATE TABLE t (k TEXT PRIMARY KEY, rowid); INSERT INTO t VALUES (NULL, 1), (NULL, 2), ('k', 3)", "DELETE FROM t WHERE rowid = 1; UPDATE t SET rowid = 9 WHERE k = 'k'"),
        ("PRAGMA encoding = 'UTF-16le'; CREATE TABLE t (k TEXT PRIMARY KEY); INSERT INTO t VALUES ('ā'), ('b'), ('😀'), ('ﬁ')", "DELETE FROM t WHERE k IN ('ā', '😀')"),
        ("CREATE TABLE t (id INTEGER PRIMARY KEY, n INTEGER); INSERT INTO t VALUES (1, 2)", "DROP TABLE t; CREATE TABLE t (id TEXT PRIMARY KEY, n TEXT); INSERT INTO t VALUES (1, 2)"),
        (
            "CREATE TABLE t (a); CREATE VIEW v AS SELECT a FROM t; CREATE VIEW w AS SELECT 1; CREATE TRIGGER i INSTEAD OF INSERT ON v BEGIN SELECT 1; END",
            "DROP VIEW v; DROP VIEW w; CREATE TABLE w (x); INSERT INTO w VALUES (1); CREATE VIEW added AS SELECT 2",
        ),
        ("CREATE VIRTUAL TABLE f USING fts5 (body); CREATE VIRTUAL TABLE g USING fts4 (body); INSERT INTO f VALUES ('one'), ('two'); INSERT INTO g VALUES ('x')", "UPDATE f SET body = 'bad' WHERE rowid = 1; DROP TABLE g"),
        ("CREATE VIRTUAL TABLE r USING rtree (id, low, high); INSERT INTO r VALUES (1, 0.1, 2), (2, 3, 4)", "DELETE FROM r WHERE id = 1"),
    ];
    for (schema, damage) in cases {
        let world = World::new();
        world.database(schema);
        let good = world.dump();
        let snapshot = world.save_all("p");
        world.database(damage);
        let damaged = world.dump();
        let bytes = world.tree("p");
        let plan = world
            .plan_tables(&snapshot, |scope| scope.purge = true)
            .expect(damage);
        assert_eq!(world.tree("p"), bytes, "a plan writes nothing");
        world.apply(&plan);
        assert_eq!(world.dump(), good, "{damage}");
        assert!(
            world
                .plan_tables(&snapshot, |scope| scope.purge = true)
                .unwrap()
                .preview()
                .is_empty(),
            "{damage}"
        );
        assert!(
            !world.plan_undo().unwrap().preview().needs_review,
            "{damage}"
        );
        world.undo();
        assert_eq!(world.dump(), damaged, "undo of {damage}");
        world.redo();
        assert_eq!(
            (world.dump(), world.ask("PRAGMA integrity_check")),
            (good, "ok".into()),
            "redo of {damage}"
        );
        assert!(world.engine.check().unwrap().problems.is_empty());
    }
}

#[test]
fn full_text_search_finds_the_restored_rows() {
    let world = World::new();
    world.database(
        "CREATE TABLE notes (id INTEGER PRIMARY KEY, body); INSERT INTO notes VALUES (1, 'apple');
         CREATE VIRTUAL TABLE outer_index USING fts5 (body, content='notes', content_rowid='id');
         CREATE VIRTUAL TABLE bare USING fts5 (body, content=''); CREATE VIRTUAL TABLE own USING fts5 (body);
         INSERT INTO outer_index (outer_index) VALUES ('rebuild'); INSERT INTO bare (rowid, body) VALUES (1, 'apple'); INSERT INTO own VALUES ('apple')",
    );
    let snapshot = world.save_all("p");
    world.database(
        "DELETE FROM notes; INSERT INTO outer_index (outer_index) VALUES ('rebuild'); DROP TABLE bare; DELETE FROM own",
    );
    let found = |table: &str| {
        world.ask(&format!(
            "SELECT group_concat(rowid) FROM {table} ('apple')"
        ))
    };
    world.restore_tables(&snapshot, |_| {});
    assert_eq!(["outer_index", "bare", "own"].map(found), ["1", "1", "1"]);
    world.undo();
    assert_eq!(["outer_index", "own"].map(found), ["", ""]);
    assert_eq!(
        world.ask("SELECT group_concat(name) FROM sqlite_schema WHERE name LIKE 'bare%'"),
        ""
    );
}

#[test]
fn a_full_text_table_that_is_made_again_keeps_its_settings() {
    let world = World::new();
    world.database(
        "CREATE TABLE notes (id INTEGER PRIMARY KEY, body); CREATE VIRTUAL TABLE own USING fts5 (body);
         CREATE VIRTUAL TABLE outside USING fts5 (body, content='notes', content_rowid='id');
         INSERT INTO own (own, rank) VALUES ('rank', 'bm25(10.0)'), ('automerge', 8);
         INSERT INTO outside (outside, rank) VALUES ('rank', 'bm25(5.0)')",
    );
    let settings = || {
        ["own", "outside"].map(|name| {
            world.ask(&format!(
                "SELECT group_concat(k || quote(v)) FROM {name}_config"
            ))
        })
    };
    let before = settings();
    let snapshot = world.save_all("p");
    world.database("DROP TABLE own; DROP TABLE outside");
    world.restore_tables(&snapshot, |_| {});
    assert_eq!(settings(), before);
}

#[test]
fn what_was_added_since_stays_unless_it_is_asked_to_go_and_no_trigger_or_cascade_fires() {
    let world = World::new();
    world.database(SHOP);
    let snapshot = world.save_all("p");
    world.database(
        "ALTER TABLE users ADD age DEFAULT 7; UPDATE users SET name = 'oops', age = 30 WHERE id = 1; DELETE FROM users WHERE id = 2;
         INSERT INTO users VALUES (9, 'new', 40); DELETE FROM orders WHERE id = 2; CREATE TABLE fresh (a)",
    );
    let users = || {
        world.ask(
            "SELECT group_concat(id || name || age, ' ') FROM (SELECT * FROM users ORDER BY id)",
        )
    };
    let report = world.restore_tables(&snapshot, |_| {});
    assert_lines(
        &world.remarks(&report.left),
        &[
            "table fresh was added",
            "column age of users",
            "1 row of users, added since",
        ],
    );
    assert_eq!(users(), "1ada30 2bo7 9new40");
    assert_eq!(
        world.ask(
            "SELECT (SELECT count(*) FROM orders) || (SELECT count(*) FROM log) || (SELECT seq FROM sqlite_sequence)"
        ),
        "229"
    );
    world.restore_tables(&snapshot, |scope| scope.remove_extra = true);
    assert_eq!(
        (
            users(),
            world.ask("SELECT name FROM sqlite_schema WHERE name = 'fresh'")
        ),
        ("1ada30 2bo7".into(), "fresh".into())
    );
}

#[test]
fn a_dropped_column_comes_back_beside_one_that_was_added_and_the_rows_added_since() {
    let world = World::new();
    world.database(
        "CREATE TABLE t (id INTEGER PRIMARY KEY, old TEXT); INSERT INTO t VALUES (1, 'was')",
    );
    let snapshot = world.save_all("p");
    world.database(
        "ALTER TABLE t ADD new INT; ALTER TABLE t DROP old; UPDATE t SET new = 5; INSERT INTO t VALUES (2, 6)",
    );
    let damaged = world.dump();
    world.restore_tables(&snapshot, |_| {});
    assert_eq!(
        world.ask("SELECT group_concat(id || quote(old) || new, ' ') FROM t"),
        "1'was'5 2NULL6"
    );
    world.undo();
    assert_eq!(world.dump(), damaged);
}

#[test]
fn a_restore_that_would_break_a_foreign_key_or_a_constraint_is_refused_with_the_way_out() {
    let world = World::new();
    world.database(&format!(
        "{SHOP} INSERT INTO orders VALUES (3, 77, 'broken all along')"
    ));
    let snapshot = world.save_all("p");
    world.database("DELETE FROM users WHERE id = 2; DELETE FROM orders WHERE id = 2; INSERT INTO users VALUES (5, 'cy'); INSERT INTO orders VALUES (5, 5, 0)");
    let damaged = world.dump();
    let refusal = |change: &dyn Fn(&mut TableScope)| failure(world.plan_tables(&snapshot, change));
    let orphan = refusal(&|scope| only("orders")(scope));
    assert_lines(&[orphan.message], &["1 row of orders"]);
    assert_eq!(
        orphan.next_step.as_deref(),
        Some(&NextStep::AddTable("users".into()))
    );
    let orphan =
        refusal(&|scope| (scope.tables, scope.remove_extra) = (vec!["users".into()], true));
    assert_eq!(
        orphan.next_step.as_deref(),
        Some(&NextStep::AddTableExactly("orders".into()))
    );
    assert_lines(
        &[refusal(&|scope| only("user")(scope)).message],
        &["no table \"user\"…log, orders, users"],
    );
    assert_eq!(world.dump(), damaged);
    assert!(world.plan_tables(&snapshot, |_| {}).is_ok());
    world.database("UPDATE users SET name = 'bo' WHERE id = 5");
    let clash = refusal(&|_| {});
    assert_lines(&[clash.message], &["rows of users would not fit…UNIQUE"]);
    assert_eq!(
        clash.next_step.as_deref(),
        Some(&NextStep::RemoveWhatIsInTheWay)
    );
}

#[test]
fn the_diff_counts_pages_and_marks_cells_and_chosen_rows_alone_come_back() {
    let world = World::new();
    world.database("CREATE TABLE t (v, k TEXT PRIMARY KEY); CREATE TABLE gone (a); CREATE TABLE same (a); INSERT INTO t VALUES (5, 'a'), (1, 'b'), (2, 'c')");
    let snapshot = world.save_all("p");
    world.database("UPDATE t SET v = 5.0 WHERE k = 'a'; DELETE FROM t WHERE k > 'a'; INSERT INTO t VALUES (x'0a', 'd'); DROP TABLE gone; CREATE TABLE new (a)");
    let diff = world.table_diff(&snapshot, 0, 1);
    let tables = diff.tables.iter().map(|table| {
        format!(
            "{} {:?} {} {} {}",
            table.name, table.status, table.missing, table.changed, table.extra
        )
    });
    assert_eq!(
        Vec::from_iter(tables),
        [
            "gone Dropped 0 0 0",
            "new Added 0 0 0",
            "same Identical 0 0 0",
            "t Modified 2 1 1"
        ]
    );
    let cells = diff.tables[3].rows[0]
        .cells
        .iter()
        .map(|cell| (cell.old.as_deref(), cell.new.as_deref(), cell.changed));
    assert_eq!(
        Vec::from_iter(cells),
        [
            (Some("'a'"), Some("'a'"), false),
            (Some("5"), Some("5.0"), true)
        ]
    );
    let page = world.table_diff(&snapshot, 2, 5).tables.remove(3).rows;
    assert_eq!(
        Vec::from_iter(page.iter().map(|row| (row.key.as_str(), row.status))),
        [("'c'", RowStatus::Missing), ("'d'", RowStatus::Extra)]
    );

    world.restore_tables(&snapshot, |scope| {
        (scope.tables, scope.rows) = (vec!["T".into()], vec!["c".into()])
    });
    assert_eq!(
        world.ask("SELECT group_concat(k || quote(v), ' ') FROM (SELECT * FROM t ORDER BY k)"),
        "a5.0 c2 dX'0A'"
    );
    let unknown = world.plan_tables(&snapshot, |scope| {
        (scope.tables, scope.rows) = (vec!["t".into()], vec!["z".into()])
    });
    assert!(failure(unknown).message.contains("no row has the key z"));
}

#[test]
fn a_live_database_is_changed_in_place_and_what_its_program_writes_meanwhile_stays() {
    let world = World::new();
    let program = world.database(&format!("PRAGMA journal_mode = WAL; {SHOP}"));
    let snapshot = world.save_database(&[]);
    assert_eq!(world.files_in(&snapshot), ["app.db"]);
    let orders = || {
        program
            .query_row("SELECT group_concat(cents) FROM orders", [], |row| {
                row.get::<_, String>(0)
            })
            .unwrap()
    };
    program
        .execute_batch("UPDATE orders SET cents = 0 WHERE id = 1")
        .unwrap();

    let plan = world.plan_tables(&snapshot, only("orders")).unwrap();
    program
        .execute_batch("UPDATE orders SET cents = 1 WHERE id = 1")
        .unwrap();
    assert_eq!(
        (failure(world.engine.apply(&plan)).code, orders()),
        (Code::Changed, "1,200".into())
    );
    assert!(world.engine.restores().unwrap().is_empty());

    let plan = world.plan(&snapshot);
    program
        .execute_batch("INSERT INTO orders VALUES (3, 1, 300)")
        .unwrap();
    let saved = SnapshotRef::new(world.apply(&plan).pre_restore.unwrap(), world.abs("p"));
    assert_eq!(orders(), "100,200,300");
    assert_eq!(
        Vec::from_iter(
            world
                .table_diff(&saved, 0, 0)
                .tables
                .iter()
                .map(|table| table.changed + table.extra)
        ),
        [0, 1, 0]
    );

    program
        .execute_batch("INSERT INTO orders VALUES (4, 1, 400)")
        .unwrap();
    assert!(world.plan_undo().unwrap().preview().changed.is_empty());
    program
        .execute_batch("UPDATE orders SET cents = 101 WHERE id = 1")
        .unwrap();
    assert_eq!(
        world.names(&world.plan_undo().unwrap().preview().changed),
        [DB]
    );
    world.undo();
    assert_eq!(orders(), "1,200,300,400");
}

#[test]
fn a_capture_of_some_tables_restores_only_those_unless_the_database_is_gone() {
    let world = World::new();
    world.database(SHOP);
    let good = world.dump();
    let snapshot = world.save_database(&["log"]);
    world.database("DELETE FROM log; UPDATE orders SET cents = 0");
    let damaged = world.tree("p");
    let state = || world.ask("SELECT (SELECT count(*) FROM log) || ' ' || sum(cents) FROM orders");
    world.restore(&snapshot);
    assert_eq!(state(), "2 0");
    world.undo();
    assert_eq!(world.tree("p"), damaged);
    world.restore_tables(&snapshot, |_| {});
    assert_eq!(state(), "2 0");

    world.remove(DB);
    world.write("p/app.db-wal", "left behind");
    assert_eq!(
        world.names(&world.restore_tables(&snapshot, |_| {}).deleted),
        ["p/app.db-wal"]
    );
    assert_eq!(world.dump(), good);
    world.undo();
    assert_eq!(
        (world.exists(DB), world.read("p/app.db-wal")),
        (false, "left behind".into())
    );
}

#[test]
fn a_locked_corrupt_or_encrypted_database_is_named_as_such_and_left_as_it_was() {
    let world = World::new();
    world.database(SHOP);
    let snapshot = world.save_all("p");
    let holder = world.database("DELETE FROM log; BEGIN IMMEDIATE");
    let before = dump(&holder);
    let plan = world.plan_tables(&snapshot, |_| {}).unwrap();
    assert_lines(
        &[failure(world.engine.apply(&plan)).message],
        &["locked by another program…Nothing was changed"],
    );
    drop(holder);
    assert_eq!(world.dump(), before);

    let mut torn = std::fs::read(world.path(DB)).unwrap();
    torn[4096..].fill(0xff);
    for (bytes, words) in [(torn, "is corrupt"), (noise(1, 8192), "is encrypted")] {
        world.write(DB, &bytes);
        assert_lines(
            &[failure(world.plan_tables(&snapshot, |_| {})).message],
            &[words],
        );
        assert_eq!(std::fs::read(world.path(DB)).unwrap(), bytes);
    }
}

#[test]
fn a_stored_log_counts_and_a_closed_database_gains_no_companions() {
    let world = World::new();
    let program = world.database(&format!("PRAGMA journal_mode = WAL; {SHOP}"));
    let good = dump(&program);
    let snapshot = world.checkpoint("p");
    program.execute_batch("DELETE FROM orders").unwrap();
    drop(program);
    world.restore_tables(&snapshot, |_| {});
    assert_eq!(
        Vec::from_iter(world.tree("p").into_keys()),
        [std::path::Path::new("app.db")]
    );
    assert_eq!(world.dump(), good);
    assert_eq!(
        world
            .path(".cache/backtrail/databases")
            .read_dir()
            .unwrap()
            .count(),
        0
    );
}

#[test]
fn captured_rows_stand_in_for_a_file_that_was_not_kept_and_their_statements_are_untrusted() {
    let world = World::new();
    world.write("p/other.txt", "");
    let snapshot = world.checkpoint("p");
    let planted = world.path("planted.db");
    world.journal("p").execute_batch(&format!(r#"
        CREATE TABLE db_tables (id INTEGER PRIMARY KEY, checkpoint_id, db_path, table_name, ddl);
        CREATE TABLE db_rows (id INTEGER PRIMARY KEY, checkpoint_id, db_path, table_name, pk, row_json);
        INSERT INTO db_tables VALUES (1, 1, 'app.db', 't', 'CREATE TABLE t (id INTEGER PRIMARY KEY, v)'), (2, 1, 'app.db', 'log', NULL),
            (3, 1, 'app.db', 'a', 'CREATE TABLE a (x); DROP TABLE t'), (4, 1, 'app.db', 'b', 'VACUUM INTO ''{}'''),
            (5, 1, 'app.db', 'c', 'CREATE TABLE other (x)'), (6, 1, 'app.db', 'd', 'CREATE TABLE d AS SELECT * FROM t');
        INSERT INTO db_rows VALUES (1, 1, 'app.db', 't', '', '{{"id":1,"v":5}}'), (2, 1, 'app.db', 't', '', '{{"id":2,"v":null}}'),
            (3, 1, 'app.db', 't', '', '{{"id":3,"v":"a"}}'), (5, 1, 'app.db', 'log', '', '{{"what":"last"}}'),
            (4, 1, 'app.db', 't', '', '{{"id":4,"v":"AP8=","__b64_v":true,"__meta":{{"bigints":{{"v":false}},"b64":["__b64_v"]}}}}');"#, planted.display())).unwrap();
    world.database(
        "CREATE TABLE t (id INTEGER PRIMARY KEY, v); CREATE INDEX kept ON t (v); CREATE TABLE log (what);
         INSERT INTO t VALUES (1, 5.0), (2, 9e999), (3, 'a' || char(0) || 'b'); INSERT INTO log VALUES ('first'), ('last')",
    );
    let mut expected = world.dump();
    let report = world.restore_tables(&snapshot, |scope| scope.purge = true);
    assert_lines(
        &world.remarks(&report.warnings),
        &["from captured rows…5.0 may be 5", "log has no key"],
    );
    assert_lines(
        &world.remarks(&report.skipped),
        &["for a does something other", "for b ", "for c ", "for d "],
    );
    expected.push("t [Integer(4), Blob([0, 255])]".into());
    expected.sort();
    assert_eq!((world.dump(), planted.exists()), (expected, false));
    assert!(
        world
            .engine
            .file_diff(&world.abs(DB), Some(&snapshot), None)
            .unwrap()
            .is_database
    );
}

#[test]
fn an_edit_that_was_made_but_not_marked_finished_is_settled_either_way() {
    for finishes in [true, false] {
        let world = World::new();
        world.database(SHOP);
        let good = world.dump();
        let snapshot = world.save_all("p");
        world.database("DELETE FROM log");
        let damaged = world.dump();
        let number = world.restore_tables(&snapshot, |_| {}).restore.unwrap();
        world
            .vault()
            .execute_batch("UPDATE restores SET finished = 0")
            .unwrap();
        world.apply(
            &world
                .engine
                .plan(&if finishes {
                    Request::Finish(number)
                } else {
                    Request::Reverse(number)
                })
                .unwrap(),
        );
        assert_eq!(&world.dump(), if finishes { &good } else { &damaged });
        drop(if finishes { world.undo() } else { world.redo() });
        assert_eq!(&world.dump(), if finishes { &damaged } else { &good });
    }
}

#[test]
fn what_was_added_keeps_its_definition_while_lost_constraints_come_back_and_the_plan_names_each() {
    let world = World::new();
    world.database("CREATE TABLE u (id INTEGER PRIMARY KEY, name TEXT NOT NULL, low AS (floor(id))); INSERT INTO u VALUES (1, 'a'), (2, 'b')");
    let snapshot = world.save_all("p");
    world.database(
        "DROP TABLE u; CREATE TABLE u (id INTEGER PRIMARY KEY, name TEXT, role NOT NULL DEFAULT 'user', up AS (upper(name)), CHECK (role != ''));
         CREATE INDEX by_up ON u (up); INSERT INTO u VALUES (1, 'a', 'admin')",
    );
    let alterations = |purge| {
        world
            .plan_tables(&snapshot, |scope| scope.purge = purge)
            .unwrap()
            .preview()
            .tables[0]
            .alterations
            .clone()
    };
    assert_lines(
        &alterations(false),
        &["column low is added", "name TEXT → name TEXT NOT NULL"],
    );
    assert!(alterations(true).contains(&"the column role is dropped".into()));
    world.restore_tables(&snapshot, |_| {});
    let expected = "CREATE TABLE u (id INTEGER PRIMARY KEY, name TEXT NOT NULL, low AS (floor(id)), role NOT NULL DEFAULT 'user', up AS (upper(name)), CHECK (role != ''))";
    assert_eq!(
        world.ask("SELECT sql FROM sqlite_schema WHERE name = 'u'"),
        expected
    );
    assert_eq!(
        world.ask("SELECT group_concat(up || role) FROM u INDEXED BY by_up"),
        "Aadmin,Buser"
    );
    world.database("INSERT INTO u (id, name) VALUES (3, 'c')");
    assert!(world.plan_undo().unwrap().preview().needs_review);
}

#[test]
fn a_value_is_never_converted_by_a_column_that_has_changed_its_type_nor_a_key_taken_for_another() {
    let world = World::new();
    world.database(
        "CREATE TABLE z (k PRIMARY KEY, zip INTEGER); INSERT INTO z VALUES (7, 1), ('7', 1)",
    );
    let snapshot = world.save_all("p");
    world.database("UPDATE z SET zip = 2");
    let seven =
        |scope: &mut TableScope| (scope.tables, scope.rows) = (vec!["z".into()], vec!["7".into()]);
    assert_eq!(world.restore_tables(&snapshot, seven).tables[0].updated, 1);
    world.database(
        "DROP TABLE z; CREATE TABLE z (k PRIMARY KEY, zip TEXT); INSERT INTO z VALUES (8, '00501')",
    );
    for refused in [
        world.plan_tables(&snapshot, seven),
        world.plan_tables(&snapshot, |_| {}),
    ] {
        assert!(failure(refused).message.contains("has changed its type"));
    }
}

/// A preimage checkpoint that has the rows of `DB` and not its file, and what those rows are.
fn rows_only(world: &World) -> (SnapshotRef, Vec<String>) {
    world.write("p/other.txt", "other");
    let snapshot = world.checkpoint("p");
    let table = "CREATE TABLE t (id INTEGER PRIMARY KEY, v)";
    world.journal("p").execute_batch(&format!(r#"
        CREATE TABLE db_tables (id INTEGER PRIMARY KEY, checkpoint_id, db_path, table_name, ddl);
        CREATE TABLE db_rows (id INTEGER PRIMARY KEY, checkpoint_id, db_path, table_name, pk, row_json);
        INSERT INTO db_tables VALUES (1, 1, 'app.db', 't', '{table}');
        INSERT INTO db_rows VALUES (1, 1, 'app.db', 't', '', '{{"id":1,"v":0.1}}'), (2, 1, 'app.db', 't', '', '{{"id":2,"v":null}}'),
            (3, 1, 'app.db', 't', '', '{{"id":3,"v":"hunter2\n"}}'),
            (4, 1, 'app.db', 't', '', '{{"id":4,"v":"AP8=","__b64_v":true,"__meta":{{"b64":["__b64_v"]}}}}');"#)).unwrap();
    world.database(&format!("{table}; INSERT INTO t VALUES (1, 0.1), (2, NULL), (3, 'hunter2' || char(10)), (4, x'00ff')"));
    let rows = world.dump();
    world.database("DROP TABLE t");
    world.list("p");
    (snapshot, rows)
}

#[test]
fn captured_rows_outlive_their_journal_in_a_pin_and_in_a_protected_project() {
    let ways: [fn(&World, &SnapshotRef); 4] = [
        |world, snapshot| drop(world.engine.set_pinned(snapshot, true).unwrap()),
        |world, _| {
            world.engine.protect(&world.path("p")).unwrap();
            world.engine.keep().unwrap();
        },
        // Neither pinning again nor unpinning gives up rows that the journal has lost.
        |world, snapshot| {
            world.engine.set_pinned(snapshot, true).unwrap();
            world
                .journal("p")
                .execute_batch("DELETE FROM db_rows WHERE id > 1")
                .unwrap();
            world.engine.set_pinned(snapshot, true).unwrap();
            assert!(world.engine.set_pinned(snapshot, false).unwrap().in_vault);
        },
        // The first release's copies have no rows.
        |world, snapshot| {
            world.engine.set_pinned(snapshot, true).unwrap();
            world
                .vault()
                .execute_batch("DELETE FROM captured_rows")
                .unwrap();
            world.engine.keep().unwrap();
        },
    ];
    for keep in ways {
        let world = World::new();
        let (snapshot, rows) = rows_only(&world);
        keep(&world, &snapshot);
        world.remove("p/.preimage");
        world.restore_tables(&snapshot, |_| {});
        assert_eq!(world.dump(), rows);
        assert_eq!(world.engine.check().unwrap().problems, []);
    }
}

#[test]
fn damaged_captured_rows_give_way_to_the_journals_and_forgotten_ones_stay_out() {
    let world = World::new();
    let (snapshot, rows) = rows_only(&world);
    world.engine.set_pinned(&snapshot, true).unwrap();
    let damage = "UPDATE blobs SET chunks = '[]' WHERE id IN (SELECT blob FROM captured_rows)";
    assert_eq!(world.vault().execute(damage, []), Ok(1));
    assert_eq!(world.engine.check().unwrap().problems.len(), 1);
    world.restore_tables(&snapshot, |_| {});
    assert_eq!(world.dump(), rows);

    world
        .engine
        .forget(&world.engine.plan_forget(&world.abs(DB)).unwrap())
        .unwrap();
    world.engine.set_pinned(&snapshot, true).unwrap();
    world.engine.keep().unwrap();
    let kept = world
        .vault()
        .query_row("SELECT count(*) FROM captured_rows", [], |row| row.get(0));
    assert_eq!(kept, Ok(0));
}
