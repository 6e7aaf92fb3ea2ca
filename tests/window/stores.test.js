import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";

import { App, KEYS } from "../support/app.js";
import { Home } from "../support/home.js";
import { until } from "../support/until.js";

async function start(t, prepare = () => {}) {
  const home = new Home(t);
  home.unpackToolStores();
  prepare(home);
  const app = await App.launch(home, { view: "snapshots" });

  return { home, app };
}

test("a file with history in three stores has one strip of versions, equal ones folded", async (t) => {
  const { home, app } = await start(t, (home) => {
    const saved = home.read(".local/share/code-server/User/History/-22af4f5f/YNhU.ts");
    home.write("work/ferry-times/src/fares.ts.backup.1798190000000", "only the sidecar has this");
    home.write("work/ferry-times/src/fares.ts.backup.1798190000001", saved);
  });
  await app.type("#search", "fares.ts ferry Saved");
  await app.see("section[aria-label=File]", "10 versions");
  const stores = await app.run(() =>
    [...document.querySelectorAll(".tools [data-store]")].map((version) => version.dataset.store),
  );
  // The version that the editor saved last is dated by the sidecar that had it first.
  assert.deepEqual(stores, ["sidecar", "vscode", ...Array(6).fill("claude-code"), "vscode", "vscode"]);
  const versions = home.json("work/ferry-times", "log", "src/fares.ts");
  assert.deepEqual(
    versions.map(({ snapshots }) => snapshots),
    [1, 1, 1, 3, 4, 3, 2, 3, 2, 1],
  );
});

test("steps stand under their prompt, which is undone as one, and a folder goes back to a time", async (t) => {
  const { home, app } = await start(t);
  const damaged = home.fingerprint("work");
  await app.click("nav .item", "weather");
  await app.gone(".snapshot", "ferry-times");
  assert.deepEqual(await app.texts(".prompt .text"), [
    "Rewrite the weather readme",
    "Remove the legacy forecast code and tidy up",
    "Raise the forecast limit and add a test",
  ]);
  await app.click("#page-timeline");
  await app.click("nav .item", "weather");
  await app.click(".change", "Remove the legacy forecast");
  await app.see(".file-card", "src/legacy.py Deleted");
  await app.click("#undo-change");
  await app.see(".toast", "in 3 files");
  assert.ok(home.exists("work/weather/src/legacy.py"));
  assert.equal(home.fingerprint("work")["work/weather/README.md"], damaged["work/weather/README.md"]);
  await app.click(".toast button", "Undo");
  await app.see(".toast", "Undid the restore");
  assert.deepEqual(home.fingerprint("work"), damaged);

  await app.click("button", "Go back to a time");
  await app.type("#when", "x");
  await app.see(".dialog", "A past time");
  await app.press(KEYS.control, "a");
  await app.type("#when", `2026-12-25 02:55:08${KEYS.enter}`);
  await app.see(".dialog .origin", "As it was");
  await app.see(".dialog li", "replace README.md OpenCode ·");
  await app.see(".dialog li", "keep tests/test_forecast.py");
});

test("a note is read in place, compared with the one before, and leads to its files' history", async (t) => {
  const { app } = await start(t, (home) => home.backup("work/notebook", { "src/search.ts": "as it was\n" }));
  await app.type("#search", "091146-1Knx2F handoff on");
  await until("the search", async () => (await app.texts(".snapshot")).length === 2);
  // Each key opens the first result, and its note loads after that.
  await until("the handoff", async () => {
    await app.click(".snapshot", "Handoff on feat/search");
    return (await app.texts("[aria-label=File] h2")).includes("Handoff on feat/search");
  });
  await app.see("pre", "pending-captures: 1");
  assert.deepEqual(await app.texts("#restore"), []);
  await app.click(".choice button", "Changes since");
  await app.see(".row.removed", "branch: main");
  await app.click(".links button", "src/search.ts");
  await app.see(".code .row", "as it was");
});

test("a project that is gone is located or rebuilt, and the stores are listed and added to", async (t) => {
  const { home, app } = await start(t, (home) => {
    fs.renameSync(home.path("work/planner"), home.path("moved"));
    fs.rmSync(home.path("work/journal"), { recursive: true });
    fs.renameSync(home.path(".claude"), home.path("claude-at-work"));
  });
  await app.click("#view-stores");
  await app.see("tbody", "Committed files were borrowed");
  await app.see("tbody", "Kilo deletes snapshots after 7 days");
  await app.click("button", "Add a place");
  await app.desktop.answerDialog("Choose a tool's data folder", home.path("claude-at-work"));
  await app.see("tbody", "Claude Code Remove ~/claude-at-work/file-history");

  await app.click("nav .item", "planner gone");
  await app.click("button", "Locate");
  await app.desktop.answerDialog("Choose where the project is now", home.path("moved"));
  await app.see(".toast", "followed it to ~/moved");
  await app.see("nav .item[aria-pressed=true]", "moved");
  await app.gone("footer", "problem");

  await app.click("nav .item", "journal gone");
  await app.click("button", "Rebuild…");
  await app.see(".dialog .caution", "no repository was saved");
  await app.click(".dialog button", "Restore 8 files");
  await app.gone("nav .item", "gone");
  assert.match(home.read("work/journal/src/entry.py"), /LIMIT = 25/);
});
