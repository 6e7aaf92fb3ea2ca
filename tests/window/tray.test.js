import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import test from "node:test";

import { playAccident } from "../support/accident.js";
import { App } from "../support/app.js";
import { Desktop } from "../support/desktop.js";
import { Home, PROGRAMS } from "../support/home.js";
import { until } from "../support/until.js";

function damagedProject(t) {
  const home = new Home(t);
  home.backup("shop", { "src/cart.js": "oldest\n" }, { time: Date.now() - 2 * 3_600_000 });
  home.backup("shop", { "src/cart.js": "one\ntwo\nthree\n" }, { time: Date.now() - 5 * 60_000 });
  home.write("shop/src/cart.js", "damaged\n");
  home.json("", "roots", "add", "shop");
  return home;
}

const hasWebView = ({ child }) => spawnSync("pgrep", ["-g", child.pid, "-f", "WebKitWebProcess"]).status === 0;

test("a tray item restores the bytes with a notification, and Undo reverses it, with no window", async (t) => {
  const home = damagedProject(t);
  const desktop = await Desktop.start(home, { hasPanel: true });
  const app = desktop.startApp(["--background"]);

  const { items } = await desktop.trayItem("src/cart.js — shop");
  assert.match(items[1].label, /^\d minutes ago · OpenCode · \+1 −3$/);
  assert.equal(items[2].label, "2 hours ago · OpenCode · +1 −1");
  await desktop.clickTray("src/cart.js — shop", "+1 −3");
  await until("the notification", async () =>
    (await desktop.askPanel("notifications")).includes("Restored src/cart.js"),
  );
  assert.equal(home.read("shop/src/cart.js"), "one\ntwo\nthree\n");

  await desktop.trayItem("Undo restore of");
  assert.equal((await desktop.askPanel("menu"))[0].label, "Undo restore of src/cart.js — shop, just now");
  await desktop.clickTray("Undo restore of");
  await until("the undo", () => home.read("shop/src/cart.js") === "damaged\n");

  home.backup("shop", { "gone.txt": "kept\n" }, { time: Date.now() - 1000 });
  await desktop.clickTray("gone.txt (deleted)", "+0 −1");
  await until("the deleted file", () => home.read("shop/gone.txt") === "kept\n");
  assert.deepEqual([desktop.windows(), hasWebView(app)], [[], false]);
});

const accident = (home) => playAccident(`${PROGRAMS}/backtrail`, home.env, home.path("storefront"));

test("the tray leads with the latest steps that changed something, and undoes one after its plan", async (t) => {
  const home = new Home(t);
  accident(home);
  const app = await App.launch(home, { hasPanel: true });
  const offers = async () =>
    (await app.desktop.askPanel("menu")).slice(0, 3).map(({ label }) => label.replace(/, [^,]*$/, ""));
  await app.desktop.trayItem("Undo `rm");
  const edits = ["Undo “Edited README.md” — storefront", "Undo “Edited cart.js” — storefront"];
  assert.deepEqual(await offers(), ["Undo `rm -rf src` (34 files) — storefront", ...edits]);

  await app.desktop.clickTray("Undo `rm");
  await app.see(".dialog", "src/cart.js");
  assert.ok(!home.exists("storefront/src"));
  await app.click(".dialog .primary");
  await until(
    "the menu to follow",
    async () => (await offers())[1] === edits[0] && (await offers())[0].includes("Undo restore of 34 files"),
  );
  assert.match(home.read("storefront/src/cart.js"), />= 40[^]*discount\(code\)/);
});

test("an alarm names the command, and a click on its notification opens the window", async (t) => {
  const home = new Home(t);
  const desktop = await Desktop.start(home, { hasPanel: true });
  desktop.startApp(["--background"]);
  await desktop.trayItem("No file differs");
  accident(home);
  await until("the alarm", async () => (await desktop.askPanel("notifications")).length > 0);
  assert.deepEqual(desktop.windows(), []);
  await until(
    "the window",
    async () => (await desktop.askPanel("click the notification")) ?? desktop.windows().length === 1,
  );
  assert.deepEqual(await desktop.askPanel("notifications"), ["`rm -rf src` deleted 34 files in storefront."]);
});

test("Quit says so if it stops the recording", async (t) => {
  const home = damagedProject(t);
  const desktop = await Desktop.start(home, { hasPanel: true });
  desktop.startApp(["--background"]);
  await desktop.trayItem("src/cart.js");
  assert.equal((await desktop.trayItem("Quit")).label, "Quit");
  home.json("shop", "protect");
  await desktop.trayItem("Quit and stop recording");
});

test("closing the window frees the web view and leaves the tray, which opens it again and quits", async (t) => {
  const desktop = await Desktop.start(damagedProject(t), { hasPanel: true });
  const app = desktop.startApp();
  await until("the web view", () => hasWebView(app));
  await desktop.closeWindow();
  await until("the web view to end", () => !hasWebView(app));

  await desktop.clickTray("Open Backtrail");
  await until("the window", () => desktop.windows().length === 1);
  await desktop.clickTray("Quit");
  assert.equal(await app.ended, 0);
});

test("with no tray host, or no tray library, the window opens and closing it quits", async (t) => {
  for (const hasPanel of [false, true]) {
    const home = damagedProject(t);
    for (const name of ["libayatana-appindicator3.so.1", "libappindicator3.so.1"]) home.write(`lib/${name}`, "");
    const desktop = await Desktop.start(home, { hasPanel });
    const app = desktop.startApp([], hasPanel ? { LD_LIBRARY_PATH: home.path("lib") } : {});
    await desktop.closeWindow();
    await until("the app to quit", () => app.child.exitCode !== null);
    assert.equal(await app.ended, 0);
  }
});

test("a file that changed after its item was drawn is shown, and not restored", async (t) => {
  const home = damagedProject(t);
  // A write through another name is not seen by the watch on the project.
  fs.linkSync(home.path("shop/src/cart.js"), home.path("other-name"));
  const app = await App.launch(home, { hasPanel: true });
  await app.see("#status", "1 project");
  const { id } = await app.desktop.trayItem("src/cart.js", "2 hours ago");
  home.write("other-name", "new work\n");
  await app.desktop.askPanel(id);

  await app.see(".toast", "nothing was restored");
  await app.see(".row.removed", "oldest");
  await app.see(".row.added", "new work");
  assert.equal(home.read("shop/src/cart.js"), "new work\n");
});

test("a change to many files is one item that opens its plan", async (t) => {
  const home = damagedProject(t);
  const files = Object.fromEntries(Array.from({ length: 12 }, (_, index) => [`assets/${index}.txt`, `asset ${index}`]));
  home.backup("shop", files, { time: Date.now() - 30_000 });
  const app = await App.launch(home, { hasPanel: true });

  await app.desktop.clickTray("12 files deleted — shop");
  await app.see(".dialog li", "create assets/0.txt");
  assert.ok(!home.exists("shop/assets"));
  await app.click(".dialog button", "Restore 12 files");
  await app.desktop.trayItem("Undo restore of 12 files");
  assert.equal(home.read("shop/assets/11.txt"), "asset 11");
});

test("a hostile name shows as exactly that in the window and the tray, and opens in the editor", async (t) => {
  const [home, name] = [new Home(t), "<img src=x onerror=alert(1)> & $(id)_a.txt"];
  home.backup("p", { [name]: "good\n" });
  home.write(`p/${name}`, "damaged\n");
  const editor = home.fakeProgram("edit");
  const app = await App.launch(home, { hasPanel: true, env: { EDITOR: editor.program }, args: [`p/${name}`] });

  await app.see("#restore", "Restore this version");
  assert.deepEqual([await app.texts(".entry .title"), await app.texts("main h2 b")], [[name], [name]]);
  assert.equal((await app.desktop.trayItem("_a.txt — p")).label, `${name} — p`);
  assert.ok((await app.desktop.trayItem("Undo “")).label.startsWith(`Undo “Edited ${name}” — p, `));
  await app.press("e");
  const [copy, ...rest] = await editor.ran();
  assert.deepEqual([copy.split("/").pop(), fs.readFileSync(copy, "utf8"), rest], [name, "good\n", []]);
  assert.equal(await app.run(() => document.querySelector("main img")), null);
});

test("the tray's Undo shows the plan for a restore that was not just made here", async (t) => {
  const home = damagedProject(t);
  home.json("shop", "restore", home.json("shop", "list")[0].id, "--yes");
  const app = await App.launch(home, { hasPanel: true });
  await app.desktop.clickTray("Undo restore of src/cart.js");
  await app.see(".dialog", "Undo the restore of src/cart.js?");
  assert.equal(home.read("shop/src/cart.js"), "one\ntwo\nthree\n");
});
