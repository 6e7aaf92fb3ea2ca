import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import test from "node:test";

import { Home, REPOSITORY } from "../support/home.js";
import { until } from "../support/until.js";

/** As they were at each of preimage's captures, and "live" as they were left. */
const TABLES = JSON.parse(fs.readFileSync(`${REPOSITORY}/tests/fixtures/sample-tables.json`, "utf8"));
const BOOKS = "work/ledger/data/books.db";

function assertHolds(home, { snapshot, table, columns, rows }) {
  const found = JSON.parse(
    home.query(BOOKS, `SELECT json_group_array(json_array(${columns.map((name) => `quote(${name})`)})) FROM ${table}`),
  );
  // Versions of SQLite spell one REAL differently.
  const byValue = (cell) => (/^-?[\d.]+(e[+-]?\d+)?$/.test(cell) && /[.e]/.test(cell) ? `real ${Number(cell)}` : cell);
  const sorted = (rows) => rows.map((row) => JSON.stringify(row.map(byValue))).sort();
  assert.deepEqual(sorted(found), sorted(rows), `${table} of ${snapshot}`);
}

for (const snapshot of ["0004", "0005", "0007"]) {
  test(`every table of capture ${snapshot} comes back, the others stay, and undo returns the damage`, (t) => {
    const home = new Home(t);
    home.unpackSamples();
    const [wanted, damaged] = [snapshot, "live"].map((name) => TABLES.filter((table) => table.snapshot === name));
    const [before, restore] = [
      home.fingerprint("work"),
      ["restore", snapshot, "--db", "data/books.db", "--remove-extra"],
    ];
    const { plan } = home.json("work/ledger", ...restore, "--dry-run");
    assert.deepEqual(home.fingerprint("work"), before);

    assert.deepEqual(home.json("work/ledger", ...restore, "--plan", plan).skipped, []);
    const others = damaged.filter(({ table }) => !wanted.some((one) => one.table === table));
    [...wanted, ...others].forEach((table) => assertHolds(home, table));
    assert.equal(
      home.query(
        BOOKS,
        "SELECT group_concat(type) FROM (SELECT type FROM sqlite_schema WHERE tbl_name = 'budgets' AND sql NOT NULL ORDER BY 1)",
      ),
      "index,table,trigger",
    );

    home.json("work/ledger", "undo", "--yes");
    damaged.forEach((table) => assertHolds(home, table));
    assert.equal(home.query(BOOKS, "SELECT count(*) FROM sqlite_schema WHERE tbl_name = 'budgets'"), "0");
  });
}

for (const mode of ["WAL", "DELETE"]) {
  test(`in ${mode} mode, a database is captured and restored while another program writes to it`, async (t) => {
    const home = new Home(t);
    home.write("app/package.json", "{}");
    home.sql(
      "app/app.db",
      `PRAGMA journal_mode = ${mode}; CREATE TABLE a (id INTEGER PRIMARY KEY); CREATE TABLE b (id INTEGER PRIMARY KEY); CREATE TABLE users (name PRIMARY KEY); INSERT INTO users VALUES ('ada')`,
    );
    const program = spawn("sqlite3", ["-cmd", ".timeout 60000", home.path("app/app.db")], { env: home.env });
    let [said, complaints, isWriting] = ["", "", true];
    program.stderr.on("data", (text) => (complaints += text));
    const write = () =>
      program.stdin.write(
        "BEGIN IMMEDIATE; INSERT INTO a VALUES (NULL); INSERT INTO b VALUES (NULL); COMMIT; SELECT 1;\n",
      );
    program.stdout.on("data", (text) => {
      said += text;
      setTimeout(() => (isWriting ? write() : program.stdin.end()), 5);
    });
    home.cleanups.push(() => program.kill());
    write();
    await until("the first write", () => said);
    const run = async (...args) => assert.equal(await home.start("app", ...args).ended, 0, args.join(" "));

    await run("checkpoint", "--db", "app.db", "--table", "users");
    const [{ id }] = home.json("app", "list");
    home.sql("app/app.db", "DELETE FROM users");
    await run("restore", id, "--db", "app.db", "--yes");
    isWriting = false;
    await once(program, "exit");
    assert.equal(complaints, "");
    assert.equal(
      home.query("app/app.db", "SELECT name || (SELECT count(*) FROM a) FROM users"),
      `ada${said.trim().split("\n").length}`,
    );
    for (const { id } of home.json("app", "list")) {
      home.write("copy.db", home.run("app", "cat", id, "app.db").bytes);
      assert.equal(
        home.query(
          "copy.db",
          "SELECT (SELECT count(*) FROM a) = (SELECT count(*) FROM b), * FROM pragma_integrity_check",
        ),
        "1|ok",
      );
    }
  });
}

test("diff --db shows the keys that restore --row takes", (t) => {
  const home = new Home(t);
  home.write("app/package.json", "{}");
  home.sql(
    "app/app.db",
    "CREATE TABLE t (a, b, v, PRIMARY KEY (a, b)); INSERT INTO t VALUES (1, 'x', 'old'), (2, 'y', 'old')",
  );
  const { id } = home.json("app", "checkpoint");
  home.sql("app/app.db", "UPDATE t SET v = 'new'");
  assert.match(
    home.run("app", "diff", id, "--db", "app.db").out,
    /modified t {2}2 rows changed\n {2}changed 1,'x' {2}v: 'old' → 'new'/,
  );
  home.json("app", "restore", id, "--db", "app.db", "--table", "t", "--row", "2,'y'", "--yes");
  assert.equal(home.query("app/app.db", "SELECT group_concat(v) FROM (SELECT v FROM t ORDER BY a)"), "new,old");
});
