import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";

import { App, KEYS } from "../support/app.js";
import { Home } from "../support/home.js";
import { until } from "../support/until.js";

const DAY = 86_400_000;
const SETTINGS = ".config/backtrail/settings.json";
const PLUGIN = ".config/opencode/auto-backup.json";

/** Two projects, each with a.txt from 400, 60, 20, 10 and 2 days ago; in one, an old file that is gone, and a stranger. */
function ageingProjects(t) {
  const home = new Home(t);
  for (const project of ["one", "two"]) {
    home.write(`w/${project}/a.txt`, "now");
    for (const days of [400, 60, 20, 10, 2])
      home.backup(`w/${project}`, { "a.txt": `${days} `.repeat(5000) }, { time: Date.now() - days * DAY });
  }
  home.backup("w/one", { "gone.txt": "last copy" }, { time: Date.now() - 50 * DAY });
  home.write("w/one/.backups/2020-01-01_10-00-00_holiday/photo.txt", "mine");
  home.write(PLUGIN, '{"retentionDays": 30, "debounceMs": 5}');
  home.json("", "roots", "add", "w");
  return home;
}

const kib = (bytes) => `${Number((bytes / 1024).toFixed(1))} KiB`;
const count = (home, project) => fs.readdirSync(home.path("w", project, ".backups")).length;
const bytes = (home) =>
  Object.keys(home.fingerprint("w"))
    .map((file) => fs.statSync(home.path(file)))
    .reduce((sum, stat) => sum + (stat.isFile() ? stat.size : 0), 0);

test("moving the slider removes and saves nothing, and Apply removes exactly what it previewed", async (t) => {
  const home = ageingProjects(t);
  const [before, size] = [[home.fingerprint("w"), home.read(SETTINGS), home.read(PLUGIN)], bytes(home)];
  const app = await App.launch(home, { view: "snapshots" });
  await app.see("footer b", "30 days");
  assert.deepEqual(await app.texts("#outlook"), [], "it is quiet until it is moved");
  await app.click("header button", "Any time");
  await app.click(".menu-item", "Choose on a chart");
  await app.see(".cut", "30 days");

  await app.type("footer input", KEYS.end);
  const stops = {
    Forever: 0,
    "365 days": 2,
    "90 days": 2,
    "30 days": 4,
    "14 days": 6,
    "7 days": 8,
    "5 days": 8,
    "1 day": 8,
  };
  for (const [stop, going] of Object.entries(stops)) {
    await app.see("footer b", stop);
    const { snapshots, bytes } = home.json(
      "",
      "prune",
      "--days",
      `${parseInt(stop) || 0}`,
      "--store",
      "dot-backups",
      "--dry-run",
    );
    assert.equal(snapshots, going);
    const expected =
      stop === "30 days" ? "" : `Would remove nothing${going ? `; other tools’ ${kib(bytes)} can go too` : ""}`;
    await until(`"${expected}"`, async () => String(await app.texts("#outlook:not(.stale)")) === expected);
    await app.press(KEYS.left);
  }
  await app.drag("footer input", 0.02, 0.43);
  await app.see(".cut", "14 days");
  await app.see("#outlook:not(.stale)", "can go too");
  const [preview] = await app.texts("#outlook");
  await app.click("#review");
  await app.see(".dialog .total", "Removes nothing");
  await app.see(".dialog li", "It has the last copy of gone.txt, which is deleted.");
  await app.see(".dialog li", "may not be a snapshot");
  await app.click(".dialog button", "Tick all");
  assert.deepEqual([home.fingerprint("w"), home.read(SETTINGS), home.read(PLUGIN)], before);

  await app.click(".dialog button", "Apply");
  await app.see(".toast", "Removed");
  const freed = kib(size - bytes(home));
  assert.deepEqual(
    [preview, ...(await app.texts(".toast span"))],
    [`Would remove nothing; other tools’ ${freed} can go too`, `Removed 6 snapshots and freed ${freed}.`],
  );
  assert.deepEqual([count(home, "one"), count(home, "two"), home.read(PLUGIN)], [4, 2, before[2]]);
  assert.equal(JSON.parse(home.read(SETTINGS)).retentionDays, 14);
  await app.click("#review");
  await app.see(".dialog .total", "Removes nothing");
  await app.gone(".dialog li", "Can go");
});

test("only a ticked store is pruned, by count too, and the plugin's setting is a choice of its own", async (t) => {
  const home = ageingProjects(t);
  const app = await App.launch(home);
  await app.click("#review");
  await app.type("#keep", "1");
  await app.click(".dialog button", "Cancel");
  await app.gone(".dialog");
  assert.deepEqual(await app.texts("#outlook, footer .keep"), []);
  await app.type("footer input", KEYS.end);
  await app.click("footer button[aria-label*='sooner, after 30 days']");
  await app.see(".dialog .sooner", "sooner than Backtrail");
  await app.type("#keep", "2");
  await app.click(".dialog .store", "~/w/two/.backups");
  await app.see(".dialog .total", "Removes 3 snapshots");
  await app.click(".dialog .tool label", "will then delete nothing, in every project");
  await app.click(".dialog button", "Apply");
  await app.see(".toast", "Removed 3 snapshots");

  assert.deepEqual([count(home, "one"), count(home, "two")], [7, 2]);
  assert.deepEqual(JSON.parse(home.read(PLUGIN)), { retentionDays: 0, debounceMs: 5 });
  assert.deepEqual(JSON.parse(home.read(SETTINGS)), { roots: [home.path("w")], retentionDays: 0, keepVersions: 2 });
});

test("the app prunes its own vault unasked, and nothing else", async (t) => {
  const home = ageingProjects(t);
  const id = home.json("w/one", "list")[0].id;
  for (let number = 0; number < 23; number++) {
    home.write("w/one/a.txt", `damaged ${number}`);
    home.json("w/one", "restore", id, "--yes");
  }
  home.sql(".local/share/backtrail/vault.db", `UPDATE snapshots SET time = time - ${40 * DAY}`);
  fs.rmSync(home.path(".cache"), { recursive: true });
  const before = home.fingerprint("w");

  await App.launch(home);
  await until("the vault to be pruned", () => home.json("", "check").snapshots === 20);
  assert.deepEqual(home.fingerprint("w"), before);
});
