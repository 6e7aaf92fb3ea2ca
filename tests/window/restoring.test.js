import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";

import { App, KEYS } from "../support/app.js";
import { Home } from "../support/home.js";
import { until } from "../support/until.js";

test("the main job: find the snapshots, see the damage, restore, and undo", async (t) => {
  const home = new Home(t);
  home.unpackSamples();
  const damaged = home.fingerprint("work");
  const good = home.read("work/shop/.backups/2026-12-19_09-58-44_auto-write-cart/src/cart.js");
  const app = await App.launch(home, { view: "snapshots" });

  await app.see("#status", "4 projects, 0 protected");
  await app.see("#view-snapshots", "Snapshots 26");
  await app.click(".snapshot", "Before write of cart.js");
  await app.see(".row.removed", "export function discount");
  await app.see(".row.added", "rest of the file unchanged");
  assert.deepEqual(home.fingerprint("work"), damaged, "looking changes nothing");

  await app.click("#restore", "Restore this version");
  await app.see(".toast", "Restored src/cart.js. What was there is saved.");
  assert.equal(home.read("work/shop/src/cart.js"), good);
  await app.see("#restore", "Same as on disk");
  await app.see(".snapshot", "Before restoring src/cart.js");

  await app.click(".toast button", "Undo");
  await app.see(".toast", "Undid the restore");
  assert.deepEqual(home.fingerprint("work"), damaged);

  await app.click("#redo");
  await app.see(".toast", "Restored src/cart.js again");
  assert.equal(home.read("work/shop/src/cart.js"), good);
});

test("a whole snapshot shows its plan first, can purge, and is undone after a restart", async (t) => {
  const home = new Home(t);
  home.unpackSamples();
  home.json("", "roots", "add", "work/ledger");
  const damaged = home.fingerprint("work");
  const app = await App.launch(home, { view: "snapshots" });

  await app.see(".files", "4 files identical to the disk");
  await app.click("button", "Restore all");
  await app.see(".dialog .origin", "before schema change");
  await app.see(".dialog li", "keep scratch/DEBUG.md");
  await app.see(".dialog li", "skip archive.log");
  await app.click(".dialog label", "Also delete files added since");
  await app.see(".dialog li", "delete scratch/DEBUG.md");
  assert.deepEqual(home.fingerprint("work"), damaged);
  await app.click(".dialog button", "delete 1");
  await app.see(".toast", "1 file skipped");
  assert.deepEqual([home.exists("work/ledger/old/importer.py"), home.exists("work/ledger/scratch")], [true, false]);

  await app.quit();
  await app.start();
  await app.click("#undo");
  await app.click(".dialog button", "Undo");
  await app.see(".toast", "Undid");
  assert.deepEqual(home.fingerprint("work"), damaged);
});

test("after a restart, the damage is not what is offered, and Ctrl+Z asks before it takes a file back", async (t) => {
  const home = new Home(t);
  home.json("", "roots", "add", ".");
  const id = home.backup("p", { "gone.txt": "good" });
  home.json("p", "restore", id, "--yes");
  const app = await App.launch(home, { view: "snapshots" });

  await app.see("#restore", "Same as on disk");
  await until("Undo to wake", () => app.run(() => !document.querySelector("#undo").disabled));
  await app.press(KEYS.control, "z");
  await app.see(".dialog li", "delete gone.txt");
  assert.ok(home.exists("p/gone.txt"));
});

test("a change after the plan stops it and shows the new plan; one after the restore makes undo ask", async (t) => {
  const home = new Home(t);
  home.backup("p", { "a.txt": "good", "b.txt": "good" });
  for (const file of ["p/a.txt", "p/b.txt"]) home.write(file, "bad");
  home.json("", "roots", "add", "p");
  const app = await App.launch(home, { view: "snapshots" });

  await app.click("button", "Restore all");
  await app.see(".dialog", "Restore 2 files?");
  home.write("p/b.txt", "new work");
  await app.click(".dialog button", "Restore 2 files");
  await app.see(".dialog [role=alert]", "nothing was written");
  assert.deepEqual([home.read("p/a.txt"), home.read("p/b.txt")], ["bad", "new work"]);
  await app.click(".dialog button", "Restore 2 files");
  await app.see(".toast", "Restored 2 files");

  home.write("p/a.txt", "later work");
  await app.click(".toast button", "Undo");
  await app.see(".dialog [role=alert]", "1 file changed since that restore");
  await app.press(KEYS.escape);
  await app.gone(".dialog");
  assert.equal(home.read("p/a.txt"), "later work");
});

for (const [button, word] of [
  ["Finish", "good"],
  ["Undo", "damaged"],
]) {
  test(`an interrupted restore shows a banner, and ${button} settles it`, async (t) => {
    const home = new Home(t);
    const files = await home.interruptRestore("p");
    const app = await App.launch(home);
    await app.see(".banner", "The restore of 1,500 files in p was interrupted");
    await app.click(".banner button", button);
    await app.gone(".banner");
    assert.ok(files.every((file) => home.read(file).startsWith(word)));
    assert.equal(fs.readdirSync(home.path("p/src")).length, files.length);
  });
}

test("folders are chosen, and a version is saved elsewhere, in the system's dialogs", async (t) => {
  const home = new Home(t);
  home.backup("chosen/p", { "a.txt": "good" });
  home.backup("other/q", { "b.txt": "good" });
  home.write("first/a.txt", "");
  home.json("", "roots", "add", "first");
  const app = await App.launch(home);

  await app.see("#headline", "found no history");
  await app.click("button", "Choose folders");
  await app.desktop.answerDialog("Choose folders to search", home.path("chosen"));
  await app.see("#status", "1 project, 0 protected");
  await app.show("snapshots");
  await app.see("#view-snapshots", "Snapshots 1");
  await app.click("button[aria-label^=Open]");
  await app.click(".menu-item", "Save this version as");
  await app.desktop.answerDialog("Save this version as", home.path("copy.txt"));
  await until("the copy", () => home.read("copy.txt") === "good");

  await app.see(".toast", "Saved copy.txt");
  await app.click("button", "More");
  await app.click(".menu-item", "Copy them to a folder");
  // An empty one, or the dialog would complete the path with what is in it.
  fs.mkdirSync(home.path("empty"));
  await app.desktop.answerDialog("Copy to a folder", home.path("empty"));
  await app.click(".dialog button", "Restore");
  await until("the copy in the folder", () => home.read("empty/a.txt") === "good");
  assert.ok(!home.exists("chosen/p/a.txt"));
});
