import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import path from "node:path";
import test from "node:test";
import { pathToFileURL } from "node:url";

import { App, KEYS } from "../support/app.js";
import { Home, PROGRAMS } from "../support/home.js";

const drop = (app, ...files) => app.desktop.dropFiles(files, () => app.see(".drop-target"));

test("a file outside every root, dragged onto Home, shows its 4 versions from 200 snapshots", async (t) => {
  const [home, name] = [new Home(t), "src/é #1 100%.js"];
  for (let number = 0; number < 200; number++)
    home.backup(
      "p",
      { [name]: `content ${Math.floor(number / 25) % 4}\n` },
      { time: Date.now() - (300 - number) * 60_000 },
    );
  home.write(`p/${name}`, "content 3\n");
  home.write("elsewhere/a.txt", "");
  home.json("", "roots", "add", "elsewhere");
  const app = await App.launch(home);
  await app.see("#headline", "found no history");

  await drop(app, `p/${name}`);
  await app.see(".row.removed", "content 2");
  const versions = await app.texts(".version");
  assert.deepEqual(
    versions.map((version) => version.includes("on disk now")),
    [true, false, false, false],
  );
  await app.click(".version:last-child");
  await app.see(".row.removed", "content 0");
  await app.click("#restore");
  await app.see(".toast", "Restored");
  assert.equal(home.read(`p/${name}`), "content 0\n");
  await app.see(".version[title*='Kept by Backtrail']");
  assert.equal((await app.texts(".version")).length, 4, "the vault's copy is folded into the version that it equals");
});

test("a folder shows what is beneath it, several things show together, and no history says where we looked", async (t) => {
  const home = new Home(t);
  home.unpackSamples();
  home.write("loose/package.json", "{}");
  home.json("", "roots", "add", "work/ledger");
  const app = await App.launch(home);

  await drop(app, "work/shop/src", "work/ledger/data/books.db", "loose/package.json");
  await app.see(".entry", "books.db");
  assert.deepEqual((await app.texts(".entry .title")).sort(), ["books.db", "cart.js", "coupons.js"]);
  assert.match((await app.texts(".entry"))[0], /^coupons\.js .* Deleted$/);
  await app.see(".unknown", "There is no copy of package.json");
  await app.click(".choice button", "Moments");
  await app.click(".snapshot", "Before patch of 3 files");
  await app.see(".file", "src/coupons.js");
  await app.click("button", "Restore all");
  await app.see(".dialog li", "src/cart.js");
  assert.equal((await app.texts(".dialog li")).length, 2, "only what was dropped is restored");
  await app.press(KEYS.escape);

  await drop(app, "loose/package.json");
  await app.see(".notice", "No history for package.json");
  assert.match((await app.texts(".places"))[0], /All of ~\/loose.*found in ~\/work\/ledger/);
  home.backup("loose", { "package.json": "older" });
  home.json("loose", "list");
  await app.run(() => dispatchEvent(new Event("focus")));
  await app.see(".row.removed", "older");
});

test("`backtrail open`, a second app and the file dialog all show a history in the one window", async (t) => {
  const home = new Home(t);
  home.backup("p", { "a.txt": "first", "b c.txt": "second", "d.txt": "third", "e.txt": "fourth" });
  home.write("p/e.txt", "now");
  const app = await App.launch(home);
  const run = (program, ...args) =>
    assert.equal(
      spawnSync(path.join(PROGRAMS, program), args, { cwd: home.path("p"), env: app.desktop.env, timeout: 60_000 })
        .status,
      0,
    );

  run("backtrail", "open", "a.txt");
  await app.see(".code", "first");
  run("backtrail-app", pathToFileURL(home.path("p/b c.txt")).href);
  await app.see(".code", "second");
  run("backtrail-app", "d.txt");
  await app.see(".code", "third");
  await app.press(KEYS.control, "o");
  await app.desktop.answerDialog("Show the history of", home.path("p/e.txt"));
  await app.see(".code", "fourth");
  assert.equal(app.desktop.windows().length, 1);
});
