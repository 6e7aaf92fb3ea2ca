// Copies of a SQLite database that another process is writing.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import test from "node:test";

import { sized } from "../support/chance.js";
import { Home } from "../support/home.js";
import { until } from "../support/until.js";

/** Each transaction moves money, so the sum is 0 in every state that was ever committed. */
const WRITER = `
import os, random, sqlite3, sys, time
db = sqlite3.connect("app.db", timeout=5, isolation_level=None)
db.execute("PRAGMA journal_mode = " + sys.argv[1])
db.execute("PRAGMA synchronous = OFF")
# So small that pages reach the file long before their commit.
db.execute("PRAGMA cache_size = 10")
while not os.path.exists("../stop"):
    db.execute("BEGIN IMMEDIATE")
    for amount in (1, -1) * 10:
        db.execute("UPDATE accounts SET money = money + ?, noise = randomblob(200) WHERE id = ?", (amount, random.randint(1, 5000)))
    db.execute("UPDATE progress SET done = done + 1")
    db.execute("COMMIT")
    open("../started", "w").close()
    time.sleep(random.random() * float(sys.argv[2]))
`;

const SAVES = {
  "a checkpoint": (home) => home.json("p", "checkpoint"),
  "a checkpoint of the file": (home) => home.json("p", "checkpoint", "app.db"),
  "a hook before a command": (home) => home.hook("p", "Bash", { command: `make ${performance.now()}` }),
  "a hook before a write": (home) => home.hook("p", "Write", { file_path: home.path("p/app.db") }),
  "a capture": (home) => home.json("p", "checkpoint", "--db", "app.db"),
};

/** Each journal mode, with the longest that the writer rests between commits, in seconds. */
const WRITERS = [
  ["WAL", 0],
  ["DELETE", 0],
  ["DELETE", 0.01],
  ["PERSIST", 0.01],
  ["MEMORY", 0.01],
];

for (const [mode, rest] of WRITERS) {
  test(`every way of saving takes a consistent copy of a busy database in ${mode} mode, resting ${rest} s`, async (t) => {
    const home = new Home(t);
    home.write("p/package.json", "{}");
    home.sql(
      "p/app.db",
      `CREATE TABLE accounts (id INTEGER PRIMARY KEY, money, noise); CREATE INDEX by_noise ON accounts (noise);
       INSERT INTO accounts SELECT value, 0, randomblob(200) FROM generate_series(1, 5000);
       CREATE TABLE progress (done); INSERT INTO progress VALUES (0)`,
    );
    const writer = spawn("python3", ["-c", WRITER, mode, String(rest)], {
      cwd: home.path("p"),
      env: home.env,
      stdio: "inherit",
    });
    const ended = once(writer, "exit");
    home.cleanups.push(() => writer.kill());
    await until("the writer to start", () => home.exists("started"));

    let last = 0;
    for (const [way, save] of Array(sized(1, 10)).fill(Object.entries(SAVES)).flat()) {
      save(home);
      const { status, bytes, err } = home.run("p", "cat", home.json("p", "list")[0].id, "app.db");
      assert.equal(status, 0, `${way}: ${err}`);
      home.write("copy.db", bytes);
      assert.equal(home.query("copy.db", "PRAGMA integrity_check; SELECT sum(money) FROM accounts"), "ok\n0", way);
      const done = Number(home.query("copy.db", "SELECT done FROM progress"));
      assert.ok(done > last, `${way} lacks the newest rows`);
      last = done;
    }
    home.write("stop", "");
    assert.deepEqual(await ended, [0, null], "the writer was stalled or disturbed");
  });
}

/** Runs Python with `db` open on a database of one row, and leaves it open. */
async function holding(home, script) {
  const whole = `import sqlite3, sys
db = sqlite3.connect("app.db", timeout=0, isolation_level=None)
${script}
print(flush=True)
sys.stdin.read()
db.commit()`;
  const holder = spawn("python3", ["-c", whole], { cwd: home.path("p"), env: home.env });
  home.cleanups.push(() => holder.kill());
  await once(holder.stdout, "data");
  return () => holder.stdin.end() && once(holder, "exit");
}

function withOneRow(t, start = "") {
  const home = new Home(t);
  home.write("p/package.json", "{}");
  home.sql("p/app.db", `${start} CREATE TABLE t (v); INSERT INTO t VALUES ('good')`);
  return home;
}

test("no way of saving needs a lock on a database that rests", async (t) => {
  const home = withOneRow(t);
  const committed = fs.readFileSync(home.path("p/app.db"));
  // A commit that is waiting for a reader keeps every new reader out, and has not yet touched the file.
  const release = await holding(
    home,
    `reader = sqlite3.connect("app.db", isolation_level=None)
reader.execute("BEGIN").execute("SELECT * FROM t").fetchall()
db.execute("BEGIN").execute("DELETE FROM t")
try: db.commit()
except sqlite3.OperationalError: reader.rollback()`,
  );
  assert.throws(() => home.query("p/app.db", "SELECT * FROM t"), /locked/);
  for (const [way, save] of Object.entries(SAVES)) {
    save(home);
    const { id, entries } = home.json("p", "show");
    assert.deepEqual(
      entries.filter(({ name }) => name.startsWith("app.db-")).filter(({ state }) => state === "present"),
      [],
      way,
    );
    assert.deepEqual(home.run("p", "cat", id, "app.db").bytes, committed, way);
  }
  assert.deepEqual(await release(), [0, null]);
});

test("a write that was cut short is saved with the journal that takes it back", (t) => {
  const home = withOneRow(t);
  const script = `import os, sqlite3
db = sqlite3.connect("app.db", isolation_level=None)
db.execute("PRAGMA cache_size = 1").execute("BEGIN").execute("UPDATE t SET v = 'torn'")
for _ in range(100): db.execute("INSERT INTO t VALUES (randomblob(3000))")
os._exit(0)`;
  execFileSync("python3", ["-c", script], { cwd: home.path("p"), env: home.env });
  home.json("p", "restore", home.json("p", "checkpoint").id, "--into", "../out", "--yes");
  assert.ok(home.exists("out/app.db-journal"));
  assert.equal(home.query("out/app.db", "SELECT v FROM t"), "good");
});

test("a database that a program has open is not replaced, though it has no companion", async (t) => {
  const home = withOneRow(t);
  const [plain, captured] = [[], ["--db", "app.db"]].map((flags) => home.json("p", "checkpoint", ...flags).id);
  const release = await holding(home, `db.execute("UPDATE t SET v = 'bad'")`);
  const { ino } = fs.statSync(home.path("p/app.db"));
  const { status, out } = home.run("p", "restore", plain, "--yes", "--json");
  assert.deepEqual([status, JSON.parse(out).skipped.map(({ code }) => code)], [3, ["database_open"]]);
  home.json("p", "restore", captured, "--purge", "--yes");
  assert.deepEqual([home.query("p/app.db", "SELECT v FROM t"), fs.statSync(home.path("p/app.db")).ino], ["good", ino]);
  await release();
});

for (const suffix of ["-wal", "-shm", "-journal"]) {
  test(`naming ${suffix} means its database, to every command`, (t) => {
    const home = withOneRow(t, "PRAGMA journal_mode = WAL;");
    const name = `app.db${suffix}`;
    const { id } = home.json("p", "checkpoint", "--db", name);
    const [{ time }] = home.json("p", "list");
    assert.deepEqual(home.run("p", "cat", id, name).bytes, home.run("p", "cat", id, "app.db").bytes);
    home.sql("p/app.db", "UPDATE t SET v = 'bad'");
    home.json("p", "checkpoint", name);
    for (const command of [
      ["log"],
      ["diff", id],
      ["diff", id, "--db"],
      ["grep", "good"],
      ["revert", id, "--dry-run"],
    ]) {
      const [ours, theirs] = [name, "app.db"].map((path) => home.run("p", ...command, path, "--json"));
      assert.deepEqual([ours.status, ours.out], [theirs.status, theirs.out], command.join(" "));
      assert.ok(!("error" in JSON.parse(ours.out)), ours.out);
    }
    for (const damage of [() => home.sql("p/app.db", "DELETE FROM t"), () => fs.rmSync(home.path("p/app.db"))]) {
      for (const command of [[id], ["--at", time], [id, "--db"]]) {
        damage();
        home.json("p", "restore", ...command, name, "--yes");
        assert.equal(home.query("p/app.db", "SELECT v FROM t"), "good", command.join(" "));
      }
    }
    fs.rmSync(home.path("p/app.db"));
    assert.deepEqual(home.json("p", "forget", name, "--yes").files, [home.path("p/app.db")]);
  });
}

test("a companion that was saved byte for byte can still be read, and a mere namesake is a file of its own", (t) => {
  const home = new Home(t);
  const files = { "package.json": "{}", "app.db": "x".repeat(512), "app.db-wal": "log", sea: "a", "sea-wal": "b" };
  for (const [name, text] of Object.entries(files)) home.write(`p/${name}`, text);
  const { id } = home.json("p", "checkpoint");
  assert.equal(home.run("p", "cat", id, "app.db-wal").out, "log");
  for (const name of ["app.db-wal", "sea", "sea-wal"]) home.write(`p/${name}`, "changed");
  assert.deepEqual(
    home.json("p", "diff", id, "app.db").map(({ name }) => name),
    ["app.db-wal"],
  );
  assert.deepEqual(home.json("p", "restore", id, "sea-wal", "--yes").written, [home.path("p/sea-wal")]);
});
