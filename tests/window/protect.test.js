import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";

import { App, KEYS } from "../support/app.js";
import { Desktop } from "../support/desktop.js";
import { Home } from "../support/home.js";
import { until } from "../support/until.js";

function project(t) {
  const home = new Home(t);
  for (let index = 0; index < 12; index++) home.write(`shop/src/${index}.js`, `file ${index}\n`);
  home.write("shop/node_modules/left/index.js", "left out");
  home.backup("shop", { "src/0.js": "older\n" });
  home.json("", "roots", "add", "shop");
  return home;
}

test("Protect, a hook and the cap are set in the window, and many deleted files are brought back", async (t) => {
  const home = project(t);
  const app = await App.launch(home);
  await app.click("nav .item", "shop");
  await app.click("#protect");
  await app.see(".toast", "is protected.");
  await app.click("#coverage", "Protected");
  await app.see(".dialog", "node_modules");

  await app.click(".dialog button", "Done");
  await app.click("#page-protection");
  await app.click("#absent-agents");
  await app.click("#hook-claude-code");
  await app.see(".dialog pre", "hook run claude-code");
  assert.equal(home.exists(".claude/settings.json"), false);
  await app.click(".dialog .primary", "Install");
  await app.see("#hook-claude-code", "Turn off");
  assert.match(home.read(".claude/settings.json"), /hook run claude-code/);
  await app.see(".project", "Saving every change");
  await app.click("#page-home");

  const whole = home.fingerprint("shop/src");
  fs.rmSync(home.path("shop/src"), { recursive: true });
  await app.see(".loss", "12 files were deleted from shop");
  await app.click(".loss button", "Review and restore");
  await app.click("#undo-change, .dialog .primary");
  await app.see(".toast", "12 files");
  await app.click("nav .item", "shop");
  await app.gone("nav .tag", "lost");
  assert.deepEqual(home.fingerprint("shop/src"), whole);

  await app.click("section[aria-label=Project] button", "Checkpoint");
  await app.type("#tags", "good, v2");
  await app.type("#paths", "src/0.js, src/1.js");
  await app.type("#label", `Two files${KEYS.enter}`);
  await app.click(".change", "Two files Checkpoint");
  await app.see("#restore", "Same as on disk");
  const [{ tags, files }] = home.json("shop", "list", "--tool", "checkpoint");
  assert.deepEqual([tags, files], [["good", "v2"], 2]);
  await app.click("nav .item", "Settings");
  await app.click(".dialog button", "5 GiB");
  await until("the cap", () => home.json("", "retention").vault.cap === 5 * 2 ** 30);
});

test("a file is forgotten from its menu, after the plan", async (t) => {
  const home = new Home(t);
  home.write("shop/.env", "TOKEN=hunter2");
  const { id } = home.json("shop", "checkpoint");
  home.write("shop/.env", "TOKEN=");
  const app = await App.launch(home, { view: "timeline" });
  await app.click(".change", "Checkpoint");
  await app.see("section[aria-label=File]", "hunter2");
  await app.click("section[aria-label=File] button", "Open");
  await app.click("[role=menuitem]", "Erase from history");
  await app.see(".dialog", "1 version");
  assert.equal(home.run("shop", "cat", id, ".env").out, "TOKEN=hunter2");
  await app.click(".dialog .primary", "Erase");
  await app.gone("section[aria-label=File]", "hunter2");
  assert.equal(home.run("shop", "cat", id, ".env").status, 1);
});

test("the tray takes a checkpoint, and tells of many deletions", async (t) => {
  const home = project(t);
  home.json("shop", "protect");
  const desktop = await Desktop.start(home, { hasPanel: true });
  desktop.startApp(["--background"]);
  await desktop.clickTray("Checkpoint shop");
  await until("the checkpoint", () => home.json("shop", "list")[0].title === "Checkpoint");
  fs.rmSync(home.path("shop/src"), { recursive: true });
  await until("the notification", async () =>
    (await desktop.askPanel("notifications")).includes("12 files were deleted from shop."),
  );
  assert.match((await desktop.trayItem("Bring back")).label, /^Bring back 12 files — shop/);
});

test("while `record` holds the lease the window stays live, and takes over when `record` stops", async (t) => {
  const home = project(t);
  home.json("shop", "protect");
  const holder = () => home.json("shop", "status").service?.pid;
  const { child, ended } = home.start("shop", "record");
  home.cleanups.push(() => child.kill() && ended);
  await until("`record` to take the lease", () => holder() === child.pid);
  const app = await App.launch(home);
  await app.click("nav .item", "shop");
  await app.see("#coverage", "Protected");
  fs.rmSync(home.path("shop/src"), { recursive: true });
  await app.see("nav .item", "shop 12 lost");
  assert.equal(holder(), child.pid);

  child.kill();
  await ended;
  home.write("shop/new.js", "recorded by the app");
  await app.see(".change", "Created new.js");
});
