import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import test from "node:test";
import { fileURLToPath } from "node:url";

import { App, KEYS } from "../support/app.js";
import { Home } from "../support/home.js";
import { until } from "../support/until.js";

function project(t) {
  const home = new Home(t);
  home.backup(
    "p",
    { "src/Cafe\u0301.js": "coffee\n", "tea.js": "tea\n" },
    { time: Date.now() - 300_000, tool: "patch" },
  );
  home.backup("p", { "notes.md": "older notes\n" }, { time: Date.now() - 200_000, tool: "write" });
  home.backup("p", { "notes.md": "good notes\n" }, { time: Date.now() - 100_000 });
  home.write("p/notes.md", "damaged\n");
  home.json("", "roots", "add", "p");
  return home;
}

const focus = (app) => app.run(() => document.activeElement.getAttribute("aria-label"));

test("a deleted file is found by typing its name, restored by keys, and its restore is listed and undone", async (t) => {
  const home = project(t);
  const app = await App.launch(home, { view: "snapshots" });
  await app.see("#page-lost", "2");
  await app.press("5");
  await app.click("#view-restores");
  await app.see(".notice", "No restores yet");
  await app.press("3");
  await app.click("#view-deleted");
  await app.see(".entry", "tea.js");
  await app.press("/");
  await app.type("header input", `CAF\u00c9${KEYS.enter}`);
  await app.gone(".entry", "tea.js");
  assert.deepEqual(await app.texts(".entry mark"), ["Cafe\u0301"]);
  await app.see("[aria-busy=false] .code", "coffee");

  await app.press(KEYS.enter);
  await app.see(".menu [data-highlighted]", "Restore this version");
  await app.press(KEYS.enter);
  await app.see(".toast", "Restored");
  assert.equal(home.read("p/src/Cafe\u0301.js"), "coffee\n");
  await app.see("#page-lost", "1");

  await app.show("restores");
  await app.click(".restore button", "Undo");
  await app.see(".restore", "Undone");
  assert.ok(!home.exists("p/src"));
});

test("a search shows what each snapshot was found by, and the tool filter narrows it", async (t) => {
  const app = await App.launch(project(t), { view: "snapshots" });
  await app.type("header input", "TEA");
  await app.gone(".snapshot", "notes.md");
  await app.see(".snapshot .detail mark", "tea");
  assert.equal((await app.texts(".snapshot")).length, 1);
  await app.press(KEYS.escape);
  await app.click("header button", "All tools");
  await app.click(".menu-item", "write");
  await app.see(".row.removed", "older notes");
  assert.deepEqual(await app.texts(".snapshot .title"), ["Before write of notes.md"]);
});

test("a snapshot that is pinned in the window stays in Pinned when its store goes, and restores", async (t) => {
  const home = project(t);
  const app = await App.launch(home, { view: "snapshots" });
  await app.click("#view-pinned");
  await app.see(".notice", "Nothing is pinned");
  await app.click("#view-snapshots");
  await app.see("[aria-busy=false] .code", "good notes");
  await app.click("#pin");
  await app.see("#pin", "Pinned");

  fs.rmSync(home.path("p/.backups"), { recursive: true });
  await app.see("#view-snapshots", "Snapshots 1");
  await app.click("#view-pinned");
  await app.click("#restore", "Restore this version");
  await app.see(".toast", "Restored");
  assert.equal(home.read("p/notes.md"), "good notes\n");
});

test("keys move between panes and versions, and hand a version to the diff tool, clipboard and file manager", async (t) => {
  const home = project(t);
  const tool = home.fakeProgram("compare");
  const app = await App.launch(home, {
    view: "snapshots",
    hasPanel: true,
    env: { OPENCODE_BACKUP_DIFF_CMD: `${tool.program} --wait` },
  });
  await app.see(".tally", "2 versions");
  await app.press(KEYS.tab);
  assert.equal(await focus(app), "Contents");
  await app.press(KEYS.left);
  await app.see("[aria-busy=false] .row.removed", "older notes");
  await app.press(KEYS.escape);
  assert.equal(await focus(app), "Snapshots");

  await app.press("d");
  const [flag, copy, live] = await tool.ran();
  assert.deepEqual([flag, fs.readFileSync(copy, "utf8"), live], ["--wait", "older notes\n", home.path("p/notes.md")]);
  await app.press("c");
  await app.see(".toast", "Copied");
  assert.equal(
    execFileSync("xclip", ["-o", "-selection", "clipboard"], { env: app.desktop.env }).toString(),
    "older notes\n",
  );
  await app.click("[aria-label='Open this version']");
  await app.click(".menu-item", "Show this version in the file manager");
  assert.equal(
    fileURLToPath(await until("the file manager", async () => (await app.desktop.askPanel("revealed"))[0])),
    copy,
  );

  await app.gone(".menu");
  await app.press("?");
  await app.see(".dialog", "restore and other actions");
});

test("settings come from the file and go to it, and sizes are remembered", async (t) => {
  const [home, file] = [project(t), ".config/backtrail/settings.json"];
  home.write(file, '{"roots": ["~/p"], "retentionDays": 45, "terminal": "foot", "mine": true}');
  const startsAtLogin = () => home.exists(".config/autostart/Backtrail.desktop");
  const app = await App.launch(home, { view: "snapshots" });
  await app.see("footer b", "45 days");
  await app.press(KEYS.control, ",");
  await app.type("#editor", "no-such-editor -w");
  assert.deepEqual([await app.run(() => document.querySelector("#terminal").value), startsAtLogin()], ["foot", false]);
  await app.click("#start-at-login");
  await until("the settings", () => JSON.parse(home.read(file)).startAtLogin);
  assert.deepEqual(JSON.parse(home.read(file)), {
    roots: ["~/p"],
    retentionDays: 45,
    editor: "no-such-editor -w",
    terminal: "foot",
    startAtLogin: true,
    mine: true,
  });
  assert.match(home.read(".config/autostart/Backtrail.desktop"), /^Exec=.*backtrail-app --background$/m);
  await app.click(".dialog button", "Edit the file");
  await app.see(".toast", 'Cannot find the editor "no-such-editor -w"');
  await app.click(".dialog button", "Done");

  const sizes = () => app.run(() => [innerWidth, innerHeight, document.querySelector("[aria-label=List]").offsetWidth]);
  await app.resize(1200, 700);
  await app.drag("#list-edge", 0.5, 15);
  const chosen = await sizes();
  assert.ok(chosen[2] > 400, `${chosen}`);
  await until("the sizes to be saved", () => JSON.parse(home.read(".config/backtrail/window.json")).list === chosen[2]);
  await app.quit();
  home.write(file, '{"roots": ["~/p"], "startAtLogin": false}');
  await app.start();
  await app.show("snapshots");
  await app.see(".snapshot");
  assert.deepEqual(await sizes(), chosen);
  await until("the login entry to go", () => !startsAtLogin());
});

test("deleted files come back together from their own snapshots, and the keys keep their place", async (t) => {
  const home = new Home(t);
  for (const [index, name] of ["e", "d", "c", "b", "a"].entries())
    home.backup("p", { [`src/${name}.txt`]: `text of ${name}` }, { time: Date.now() - (9 - index) * 86_400_000 });
  home.json("", "roots", "add", "p");
  const app = await App.launch(home, { view: "deleted" });
  await app.click(".file-entry", "c.txt");
  await app.see("[aria-busy=false] .code", "text of c");
  await app.click("#restore");
  await app.gone(".file-entry", "c.txt");
  await app.press("j");
  await app.see(".code", "text of d");

  await app.click("button", "Restore all deleted files in p");
  await app.see(".dialog li", "Before edit of e.txt");
  await app.click(".dialog button", "Restore 4 files");
  await app.see(".notice", "No lost files");
  assert.equal(home.read("p/src/e.txt"), "text of e");
});

test("an open menu keeps its items when the file changes, and a login entry of the user's own is left alone", async (t) => {
  const home = project(t);
  home.write("p/notes.md", "good notes\n");
  home.write(".config/autostart/Backtrail.desktop", "mine");
  const app = await App.launch(home, { view: "snapshots" });
  await app.see("#restore", "Same as on disk");
  await app.press(KEYS.enter);
  await app.see(".menu [data-highlighted]", "Open in the editor");
  home.write("p/notes.md", "new work\n");
  await app.see("#restore", "Restore this version");
  assert.match((await app.texts(".menu [data-highlighted]"))[0], /^Open in the editor/);
  assert.equal(home.read(".config/autostart/Backtrail.desktop"), "mine");
});

test("one click puts the command on the PATH, and a login entry that the desktop removed stays removed", async (t) => {
  const [home, entry, link] = [project(t), ".config/autostart/Backtrail.desktop", ".local/bin/backtrail"];
  home.write(".config/backtrail/settings.json", '{"roots": ["~/p"], "startAtLogin": true}');
  home.write(link, "mine");
  const app = await App.launch(home, { view: "snapshots" });
  await until("the login entry", () => home.exists(entry));
  fs.rmSync(home.path(entry));
  await app.press(KEYS.control, ",");
  await app.click(".dialog button", "Add to PATH");
  await app.see(".toast", "is another program");
  assert.equal(home.read(link), "mine");

  fs.rmSync(home.path(link));
  fs.symlinkSync("moved/away", home.path(link));
  await app.click(".dialog button", "Add to PATH");
  await app.see("#command-place", "~/.local/bin/backtrail");
  await app.see("#path-advice", "export PATH=");
  assert.match(execFileSync(home.path(link), ["--version"], { env: home.env, encoding: "utf8" }), /^backtrail /);
  await app.type("#editor", "mine");
  await until("the settings", () => home.read(".config/backtrail/settings.json").includes("mine"));
  assert.ok(!home.exists(entry));
});
