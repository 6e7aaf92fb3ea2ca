// Settings and manifests as people's editors and shells save them.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import test from "node:test";

import { Home, PROGRAMS } from "../support/home.js";

const SETTINGS = ".config/backtrail/settings.json";

const utf16 = (text) => Buffer.from(text, "utf16le");
const ENCODINGS = {
  "a BOM": (text) => `\ufeff${text}`,
  CRLF: (text) => text.replaceAll("\n", "\r\n"),
  "UTF-16 with CRLF, as PowerShell writes": (text) => utf16(`\ufeff${text.replaceAll("\n", "\r\n")}\r\n`),
  "big-endian UTF-16": (text) => utf16(`\ufeff${text}`).swap16(),
};
const withKeys = (spell) => (text) => text.replace(/"(\w+)":/g, (_, key) => `"${spell(key)}":`);
const FORMS = {
  ...ENCODINGS,
  "capitalised keys": withKeys((key) => key[0].toUpperCase() + key.slice(1)),
  "lower-case keys": withKeys((key) => key.toLowerCase()),
  "upper-case keys": withKeys((key) => key.toUpperCase()),
  "snake-case keys": withKeys((key) => key.replace(/[A-Z]/g, "_$&").toLowerCase()),
};

test("settings read the same in every form, and survive being changed", (t) => {
  const home = new Home(t);
  home.write("café/file", "");
  const clean = { roots: [home.path("café")], retentionDays: 365, keepVersions: 7, vaultCapBytes: 0 };
  for (const [form, save] of Object.entries(FORMS)) {
    home.write(SETTINGS, save(JSON.stringify(clean, null, 2)));
    const { days, keep, vault } = home.json("", "retention");
    assert.deepEqual([days, keep, vault.cap, home.json("", "roots")[0]?.path], [365, 7, 0, clean.roots[0]], form);
    home.json("", "retention", "--keep", "8");
    assert.deepEqual(JSON.parse(home.read(SETTINGS)), { ...clean, keepVersions: 8 }, form);
  }
});

test("a .backups manifest reads the same in every form", (t) => {
  const home = new Home(t);
  const folder = home.backup("p", { "docs/menú.md": "good" }, { time: Date.UTC(2020, 0, 1, 0, 0, 0, 123) });
  const file = `p/.backups/${folder}/.backup-meta.json`;
  const [text, clean] = [home.read(file), home.json("p", "show", folder)];
  for (const [form, save] of Object.entries(FORMS)) {
    home.write(file, save(text));
    fs.rmSync(home.path(".cache"), { recursive: true });
    assert.deepEqual(home.json("p", "show", folder), clean, form);
  }
});

test("the other tools' manifests read the same in every encoding and letter case", (t) => {
  const home = new Home(t);
  home.unpackToolStores();
  const files = Object.keys(home.fingerprint("")).filter((file) => /^(\.local|work)\/.*\.json$/.test(file));
  const manifests = files.filter((file) => /\/(entries|state|[^/]*\.meta|storage\/.*)\.json$/.test(file));
  assert.ok(manifests.length > 20);
  const [texts, clean] = [manifests.map((file) => home.read(file)), home.json("", "list", "--all", "--limit", "0")];
  // Some keys are the names of sessions and folders, and are not for respelling.
  const capitalised = withKeys((key) => (key.includes("_") ? key : key[0].toUpperCase() + key.slice(1)));
  for (const [form, save] of Object.entries({ ...ENCODINGS, capitalised })) {
    manifests.forEach((file, index) => home.write(file, save(texts[index])));
    fs.rmSync(home.path(".cache"), { recursive: true });
    assert.deepEqual(home.json("", "scan").problems, [], form);
    assert.deepEqual(home.json("", "list", "--all", "--limit", "0"), clean, form);
  }
});

test("the plugin's settings name their root in every form", (t) => {
  const home = new Home(t);
  home.write("café/file", "");
  for (const [form, save] of Object.entries(FORMS)) {
    home.write(".config/opencode/auto-backup.json", save(JSON.stringify({ rootDir: home.path("café") }, null, 2)));
    assert.deepEqual(home.json("", "roots"), [{ path: home.path("café"), origin: "tool" }], form);
  }
});

test("a .backtrailignore keeps a secret out in every encoding", (t) => {
  const home = new Home(t);
  for (const file of ["package.json", "señas.txt", "key.pem"]) home.write(`p/${file}`, "{}");
  for (const [form, save] of Object.entries(ENCODINGS)) {
    home.write("p/.backtrailignore", save("key.pem\nseñas.txt\n"));
    const names = home.json("p", "show", home.json("p", "checkpoint").id).entries.map(({ name }) => name);
    assert.deepEqual(names.sort(), [".backtrailignore", "package.json"], form);
  }
});

test("a .backtrailignore that can no longer be decoded keeps its last saved rules", (t) => {
  const home = new Home(t);
  for (const file of ["package.json", "key.pem"]) home.write(`p/${file}`, "{}");
  for (const rules of ["key.pem\n", utf16("key.pem\n")]) {
    home.write("p/.backtrailignore", rules);
    const { id } = JSON.parse(home.run("p", "checkpoint", "--json").out);
    const names = home.json("p", "show", id).entries.map(({ name }) => name);
    assert.deepEqual(names.sort(), [".backtrailignore", "package.json"]);
  }
});

/** A vault whose automatic checkpoints are long past the default 30 days. */
function overdue(t) {
  const home = new Home(t);
  home.write("p/package.json", "{}");
  const shellHook = () => {
    const call = { cwd: home.path("p"), tool_name: "Bash", tool_input: { command: "make" } };
    spawnSync(`${PROGRAMS}/backtrail`, ["hook", "run", "claude-code"], { env: home.env, input: JSON.stringify(call) });
  };
  for (const text of ["one", "two", "three", "four"]) {
    home.write("p/a", text);
    home.json("p", "checkpoint");
  }
  const aged = `UPDATE snapshots SET tool = 'bash', time = time - ${100 * 86_400_000}`;
  home.sql(".local/share/backtrail/vault.db", aged);
  fs.rmSync(home.path(".cache"), { recursive: true });
  const old = home.json("p", "list").map(({ id }) => id);
  /** Gives automatic pruning its chances, and counts the old snapshots that remain. */
  const survivors = () => {
    shellHook();
    home.run("p", "checkpoint");
    return home.json("p", "list", "--limit", "0").filter(({ id }) => old.includes(id)).length;
  };
  return { home, survivors };
}

test("settings that cannot be read are named, never overwritten, and prune nothing", (t) => {
  const { home, survivors } = overdue(t);
  const typed = (content) => () => home.write(SETTINGS, content);
  const linked = (target) => () => fs.symlinkSync(home.path(target), home.path(SETTINGS));
  for (const [what, save, cause] of [
    ["a trailing comma", typed('{\n"retentionDays": 0,\n}'), /trailing comma at line 3/],
    ["a torn file", typed('{"retentionDays": 36'), /EOF.*line 1/],
    ["a quoted number", typed('{"retentionDays": "365"}'), /retentionDays.*"365"/],
    ["a negative number", typed('{"retentionDays": -1}'), /retentionDays.*-1/],
    ["null for no limit", typed('{"retentionDays": null}'), /retentionDays is null/],
    ["one key in two spellings", typed('{"retentionDays": 1, "RetentionDays": 0}'), /retentionDays.*twice/],
    ["one key twice", typed('{"retentionDays": 0, "retentionDays": 1}'), /retentionDays.*twice/],
    ["a misspelt key", typed('{"retentionDay": 365}'), /retentionDay is not a setting, but retentionDays is/],
    ["half a key", typed('{"Retention": 0}'), /Retention is not a setting/],
    ["a cap in another unit", typed('{"vaultCapMB": 0}'), /vaultCapMB is not a setting, but vaultCapBytes is/],
    ["Windows-1252", typed(Buffer.from('{"roots": ["café"]}', "latin1")), /neither UTF-8 nor UTF-16/],
    ["UTF-16 with no BOM", typed(utf16('{"retentionDays": 0}')), /UTF-16 without a byte order mark.*save it as UTF-8/],
    ["zeros from a crash", typed(Buffer.alloc(40)), /NUL bytes.*damaged/],
    ["a link to a disk that is not mounted", linked("dotfiles/settings.json"), /link/],
    ["a folder", () => fs.mkdirSync(home.path(SETTINGS)), /not a regular file/],
  ]) {
    fs.rmSync(home.path(SETTINGS), { recursive: true, force: true });
    save();
    const before = home.fingerprint(".config");
    for (const args of [["roots", "add", "."], ["retention", "5"], ["protect"], ["prune", "--yes"]]) {
      const { error } = JSON.parse(home.run("p", ...args, "--json").out);
      assert.deepEqual([error?.code, error?.path], ["settings", home.path(SETTINGS)], `${what}: ${args}`);
      assert.match(error.message.replace(home.root, ""), cause, what);
    }
    assert.deepEqual([survivors(), home.fingerprint(".config")], [4, before], what);
  }
  fs.rmSync(home.path(SETTINGS), { recursive: true });
  assert.ok(survivors() < 4, "with no settings, the default does prune them");
});

test("a settings file that has been emptied is named, and prunes nothing until a limit is chosen", (t) => {
  const { home, survivors } = overdue(t);
  home.write(SETTINGS, "");
  assert.match(home.json("", "scan").problems.find(({ path }) => path === home.path(SETTINGS)).message, /is empty/);
  home.run("p", "prune", "--yes");
  assert.equal(survivors(), 4);
  home.json("", "roots", "add", "p");
  const { days, vault } = home.json("", "retention");
  assert.deepEqual([survivors(), days, vault.cap], [4, 0, 0]);
  home.json("", "retention", "30");
  assert.ok(survivors() < 4);
});
