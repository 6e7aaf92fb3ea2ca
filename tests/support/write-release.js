// Has today's programs write a vault and settings, for every later release to open: `node write-release.js NAME`.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";

import { Home, REPOSITORY, sha256 } from "./home.js";

const [name] = process.argv.slice(2);
if (!name) throw new Error("Name the fixture, such as format-4.");
const archive = path.join(REPOSITORY, "tests/fixtures/releases", `${name}.tar.gz`);
if (fs.existsSync(archive)) throw new Error(`${archive} is what a release wrote, and must stay. Choose another name.`);

let remove;
const home = new Home({ after: (cleanup) => (remove = cleanup) });
const run = (...args) => home.json("shop", ...args);
/** Snapshot id to path to the hash of what was on disk when it was taken. */
const contents = {};
const hashes = (files) =>
  Object.fromEntries(files.map((file) => [file, sha256(fs.readFileSync(home.path("shop", file)))]));

const files = {
  "src/cart.js": "export const total = 1;\n",
  "src/café.txt": Buffer.from("\ufeffone\r\ntwo", "utf16le"),
  "run.sh": "#!/bin/sh\n",
  "empty.txt": "",
  "chunks.txt": Array.from({ length: 60_000 }, (_, line) => `${"a long line ".repeat(3)}${line % 97}\n`).join(""),
  ".gitignore": ".env\n",
  ".env": "KEY=example\n",
};
for (const [file, content] of Object.entries(files)) home.write(`shop/${file}`, content);
fs.chmodSync(home.path("shop/run.sh"), 0o755);
fs.symlinkSync("src/cart.js", home.path("shop/link"));
home.sql(
  "shop/app.db",
  "CREATE TABLE users (id INTEGER PRIMARY KEY, name); INSERT INTO users VALUES (1, 'a'), (2, 'b')",
);
const backup = home.backup("shop", { "src/cart.js": "export const total = 0;\n" });
contents[run("pin", backup).id] = { "src/cart.js": sha256("export const total = 0;\n") };
fs.rmSync(home.path("shop/.backups"), { recursive: true });

const first = run("checkpoint", "-m", "Working", "--tag", "good", "--db", "app.db", "--table", "users").id;
contents[first] = hashes(Object.keys(files));
home.write("shop/src/cart.js", "export const total = 2;\n");
contents[run("protect").id] = hashes(Object.keys(files));

// Two restores that are still to be undone: a file, then a table.
home.write("shop/src/cart.js", "damaged\n");
home.sql("shop/app.db", "DELETE FROM users WHERE id = 2");
const damaged = hashes(["src/cart.js"]);
contents[run("restore", first, "src/cart.js", "--yes").pre_restore] = damaged;
run("restore", first, "--db", "app.db", "--yes");

run("roots", "add", ".");
run("retention", "90", "--keep", "500", "--cap", "512");
const { days, keep, vault } = run("retention");
const expected = { root: home.root, first, contents, snapshots: run("list"), retention: [days, keep, vault.cap] };
home.write("expected.json", JSON.stringify(expected, null, 2));
const kept = [".config/backtrail/settings.json", ".local/share/backtrail", "shop", "expected.json"];
fs.mkdirSync(path.dirname(archive), { recursive: true });
execFileSync("tar", ["-czf", archive, "--owner=0", "--group=0", "--numeric-owner", "-C", home.root, ...kept]);
await remove();
