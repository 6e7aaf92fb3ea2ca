// Copies of a SQLite database that another process is writing.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import test from "node:test";

import { sized } from "../support/chance.js";
import { Home } from "../support/home.js";
import { until } from "../support/until.js";

/** Each transaction moves money, so the sum is 0 in every state that was ever committed. */
const WRITER = `
import os, random, sqlite3, sys
db = sqlite3.connect("app.db", timeout=5, isolation_level=None)
db.execute("PRAGMA journal_mode = " + sys.argv[1])
db.execute("PRAGMA synchronous = OFF")
while not os.path.exists("../stop"):
    db.execute("BEGIN IMMEDIATE")
    for amount in (1, -1) * 10:
        db.execute("UPDATE accounts SET money = money + ?, noise = randomblob(200) WHERE id = ?", (amount, random.randint(1, 5000)))
    db.execute("UPDATE progress SET done = done + 1")
    db.execute("COMMIT")
    open("../started", "w").close()
`;

const SAVES = {
  "a checkpoint": (home) => home.json("p", "checkpoint"),
  "a checkpoint of the file": (home) => home.json("p", "checkpoint", "app.db"),
  "a hook before a command": (home) => home.hook("p", "Bash", { command: `make ${performance.now()}` }),
  "a hook before a write": (home) => home.hook("p", "Write", { file_path: home.path("p/app.db") }),
};

for (const mode of ["WAL", "DELETE"]) {
  test(`every way of saving takes a consistent copy of a busy database in ${mode} mode`, async (t) => {
    const home = new Home(t);
    home.write("p/package.json", "{}");
    home.sql(
      "p/app.db",
      `CREATE TABLE accounts (id INTEGER PRIMARY KEY, money, noise); CREATE INDEX by_noise ON accounts (noise);
       INSERT INTO accounts SELECT value, 0, randomblob(200) FROM generate_series(1, 5000);
       CREATE TABLE progress (done); INSERT INTO progress VALUES (0)`,
    );
    const writer = spawn("python3", ["-c", WRITER, mode], {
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
