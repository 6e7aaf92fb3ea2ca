// What people open the window for, each from Home and in a counted number of clicks.
import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";

import { accident, cart, PROMPT, Session } from "../support/session.js";
import { App, KEYS } from "../support/app.js";
import { Home } from "../support/home.js";
import { until } from "../support/until.js";

const VAULT = ".local/share/backtrail/vault.db";

async function start(t, prepare = () => {}) {
  const home = new Home(t);
  const scene = accident(home);
  prepare(scene.agent, home);
  const damaged = home.fingerprint("storefront");
  const app = await App.launch(home);
  await app.see("#headline", "files in storefront look lost");
  await app.countClicks();
  return { home, app, damaged, ...scene };
}

const only = (tree, part) => Object.fromEntries(Object.entries(tree).filter(([file]) => file.includes(part)));

test("one command is undone in 2 clicks, and that is undone in turn", async (t) => {
  const { home, app, before, damaged } = await start(t);
  await app.click(".recent", PROMPT);
  await app.click("[aria-label^='Undo sed -i']");
  await app.see(".toast", "Undid “sed -i s/0.2/TAX/ src/tax.ts”");
  assert.equal(await app.clicks(), 2);
  assert.deepEqual(home.fingerprint("storefront"), { ...damaged, ...only(before, "tax.ts") });
  await app.see(".step", "src/tax.ts Undone");
  await app.see(".idle", "2 commands changed nothing");

  await app.click(".toast button", "Undo");
  await app.see(".toast", "Undid the restore");
  assert.deepEqual(home.fingerprint("storefront"), damaged);
});

test("a prompt is undone in 4 clicks, keeping one file, one hunk and a later edit", async (t) => {
  const { home, app, before, damaged } = await start(t);
  await app.click(".recent", PROMPT);
  await app.see(".guidance", "Later edits to cart.ts are kept");
  await app.see(".folder", "34 files deleted by rm -rf src/legacy");
  await app.click("[aria-label='Undo line 2']");
  await app.click("[aria-label='Undo src/discounts.ts']");
  await app.click("#undo-change", "Undo 36 of 37 files");
  await app.see(".toast", "Undid");
  assert.equal(await app.clicks(), 4);
  assert.equal(home.read("storefront/src/cart.ts"), cart({ imports: true, later: true }));
  const now = home.fingerprint("storefront");
  assert.deepEqual(now, { ...before, ...only(damaged, "discounts.ts"), ...only(now, "cart.ts") });
});

test("a deleted folder is brought back in 2 clicks", async (t) => {
  const { home, app, before, damaged } = await start(t);
  await app.see(".loss", "rm -rf src/legacy deleted 34 files in storefront");
  await app.click(".loss button", "Review and restore");
  await app.see(".file-card", "src/legacy/rule-0.ts");
  await app.click("#undo-change", "Undo this");
  await app.see(".toast", "brought back 34 files");
  assert.equal(await app.clicks(), 2);
  assert.deepEqual(home.fingerprint("storefront"), { ...damaged, ...only(before, "legacy") });
  await app.click("#page-home");
  await app.see("#headline", "Claude Code last worked in storefront");
});

test("a restore is undone from its row, and keeps what was written after it", async (t) => {
  const { home, app } = await start(t);
  await app.click(".recent", PROMPT);
  await app.click("[aria-label='Undo Edited cart.ts']");
  await app.see(".toast", "Undid");
  assert.equal(home.read("storefront/src/cart.ts"), cart({ later: true }));
  home.write("storefront/src/cart.ts", `${cart({ later: true })}// mine\n`);
  await app.click("[aria-label^='Undo Undid']");
  const merged = `${cart({ imports: true, total: true, later: true })}// mine\n`;
  await until("the agent's edit beside the later one", () => home.read("storefront/src/cart.ts") === merged);
});

test("everything is protected in 2 clicks", async (t) => {
  const { home, app } = await start(t);
  home.cleanups.push(() => home.run("", "setup", "--remove", "--yes"));
  await app.click("#protect-all");
  await app.see(".dialog", "adds a hook to ~/.claude/settings.json");
  assert.equal(home.exists(".claude"), false);
  await app.click(".dialog .primary", "Protect everything");
  await app.see("#status", "Protecting 1 agent and 1 project");
  assert.equal(await app.clicks(), 2);
  assert.match(home.read(".claude/settings.json"), /hook run claude-code/);
  assert.deepEqual(JSON.parse(home.read(".config/backtrail/settings.json")).protected, [home.path("storefront")]);
  assert.ok(home.exists(".config/autostart/backtrail-record.desktop"));

  await app.click("#page-protection");
  await app.see("#headline", "Your agents and their projects are protected");
  assert.deepEqual(await app.texts(".projects .clip"), ["storefront"]);
  home.write("storefront/mine.txt", "by hand");
  await app.click("#page-timeline");
  await app.see(".change", "mine.txt You");
});

test("an empty home says so, and its one button covers whichever agent comes", async (t) => {
  const home = new Home(t);
  const app = await App.launch(home);
  await app.see("#headline", "found no history");
  await app.see("#status", "Nothing is protected yet");
  home.cleanups.push(() => home.run("", "setup", "--remove", "--yes"));
  await app.click("#protect-all");
  await app.click(".dialog .primary");
  await app.see("#status", "Protecting 3 agents");
  assert.deepEqual(await app.texts(".projects .item"), []);
});

test("Lost files restores a group, asks about a file that was made anew, and does not list a renamed one", async (t) => {
  const { home, app, before } = await start(t, (agent) =>
    agent.prompt("Mend the build", () => {
      agent.edit("src/legacy/rule-7.ts", "// stub\n");
      agent.run("mv package.json manifest.json");
    }),
  );
  await app.click("#page-lost", "33");
  await app.see(".group", "rm -rf src/legacy deleted 33 files in storefront");
  assert.equal((await app.texts(".group")).length, 1);
  await app.click(".group .restore");
  await app.click(".dialog [role=radio]", "export const rule = 7");
  await app.click(".dialog .primary", "Undo this");
  await app.see(".notice", "No lost files");
  assert.deepEqual(only(home.fingerprint("storefront"), "legacy"), only(before, "legacy"));
});

test("with its own history damaged, Home says so, does not promise the files, and repairs it", async (t) => {
  const { app, home, before } = await start(t, (_, home) => {
    home.json("storefront", "changes");
    home.sql(VAULT, "PRAGMA wal_checkpoint(TRUNCATE)");
    home.write(VAULT, fs.readFileSync(home.path(VAULT)).fill("garbage ", 0, 4096));
  });
  await app.see(".trouble", "cannot read all of its own history");
  assert.deepEqual(await app.texts("#headline"), ["34 files in storefront look lost."]);
  await app.click(".trouble button", "Repair");
  await app.see(".dialog", "Nothing was lost.");
  await app.click(".dialog button", "Done");
  await app.gone(".trouble");
  await app.click(".loss button", "Review and restore");
  await app.see(".file-card", "src/legacy/rule-0.ts");
  await app.click("#undo-change", "Undo this");
  await app.see(".toast", "brought back 34 files");
  assert.deepEqual(only(home.fingerprint("storefront"), "legacy"), only(before, "legacy"));
});

test("a dismissed card stays away after a restart", async (t) => {
  const { app } = await start(t);
  await app.click(".loss [aria-label=Dismiss]");
  await app.see("#headline", "last worked in storefront");
  await app.quit();
  await app.start();
  await app.see("#headline", "last worked in storefront");
  await app.see("#page-lost", "34");
  assert.deepEqual(await app.texts(".loss"), []);
});

test("by keys alone: a command is found and undone, the timeline stays live, and the project goes back", async (t) => {
  const { home, app, agent, before } = await start(t);
  await app.press(KEYS.control, "k");
  await app.type("#search", "rm -rf");
  await until("only that step", async () => String(await app.texts(".step .title")) === "rm -rf src/legacy");
  await app.press(KEYS.enter);
  await app.press(KEYS.down);
  await app.see("[aria-label=Review][aria-busy=false] h2", "rm -rf src/legacy");
  await app.press(KEYS.enter);
  await app.see(".menu [data-highlighted]", "Undo this");
  await app.press(KEYS.tab);
  await app.gone(".menu");
  await app.press(KEYS.escape);
  await app.type("#changes", KEYS.enter);
  await app.see(".menu [data-highlighted]", "Undo this");
  await app.press(KEYS.enter);
  await app.see(".toast", "Undid");
  assert.equal(fs.readdirSync(home.path("storefront/src/legacy")).length, 34);

  await app.press("1");
  agent.prompt("Rename the rate", () => agent.run("sed -i s/rate/vat/ src/tax.ts"));
  await app.see(".recent", "Rename the rate");
  await app.click(".recent", PROMPT);
  await app.click("#go-back");
  await app.click(".dialog label", "Also delete files added since");
  await app.click(".dialog .primary", "delete 1");
  await app.see(".toast", "Restored");
  assert.deepEqual(home.fingerprint("storefront"), before);
});

test("going back leaves the files that are unticked in its plan", async (t) => {
  const { home, app, before, damaged } = await start(t);
  await app.click(".recent", PROMPT);
  await app.click("#go-back");
  await app.click(".dialog label", "Also delete files added since");
  await app.click(".dialog [aria-label='replace src/cart.ts']");
  await app.click(".dialog .primary", "Restore 35, delete 1");
  await app.see(".toast", "Restored 36 files");
  assert.deepEqual(home.fingerprint("storefront"), { ...before, ...only(damaged, "cart.ts") });
});

test("a command's text is erased from history, and what it did can still be undone", async (t) => {
  const { home, app } = await start(t, (agent) => agent.prompt("Log in", () => agent.run("touch in # opensesame")));
  await app.click(".recent", "Log in");
  await app.click(".step .title", "opensesame");
  await app.see("[aria-label=Review][aria-busy=false] h2", "opensesame");
  await app.click("[aria-label='More for this change']");
  await app.click("[role=menuitem]", "Erase this command’s text");
  await app.see(".dialog", "opensesame");
  await app.click(".dialog .primary", "Erase for good");
  await app.see(".toast", "Erased");
  await app.gone("body", "opensesame");
  assert.doesNotMatch(home.run("storefront", "changes", "--json").out, /opensesame/);
  await app.click("#undo-change");
  await until("the undo", () => !home.exists("storefront/in"));
});

test("a file's history names who made each version and for which prompt, against the disk or the one before", async (t) => {
  const { home, app } = await start(t, (agent) =>
    agent.prompt("Empty the cart", () => agent.edit("src/cart.ts", "// gone\n")),
  );
  await app.click(".recent", PROMPT);
  await app.click("[aria-label='History of src/cart.ts']");
  await until("the version's facts", async () =>
    (await app.texts(".version")).some((text) => /^Move the discount.* Claude Code Today [\d:]+ \+2 −3$/.test(text)),
  );
  await app.see(".version", "Edited cart.ts You");
  await app.click(".version", PROMPT);
  await app.see("[aria-busy=false] .row.removed", "return sum - discount(sum)");
  await app.click(".choice button", "Previous");
  await app.see(".row.added", "return sum - discount(sum)");
  await app.click("#restore", "Restore this version");
  await app.click(".dialog .primary");
  await app.see(".toast", "Restored src/cart.ts");
  assert.equal(home.read("storefront/src/cart.ts"), cart({ imports: true, total: true }));
  await app.click("[aria-label='Close this history']");
  await app.see("[aria-label=Review] h2", PROMPT);
});

test("a review shows a database's rows, and draws only what is in view of thousands of files", async (t) => {
  const home = new Home(t);
  for (let index = 0; index < 2000; index++) home.write(`p/src/${1000 + index}.txt`, "old\n");
  home.write("p/package.json", "{}");
  home.sql("p/shop.db", "CREATE TABLE users (id INTEGER PRIMARY KEY, name); INSERT INTO users VALUES (1, 'Ada')");
  const agent = new Session(home, "p");
  agent.prompt("Reword", () => agent.run("sed -i s/old/new/ src/*.txt"));
  agent.prompt("Clear the users", () => agent.run("sqlite3 shop.db 'DELETE FROM users'"));
  const app = await App.launch(home);
  await app.click(".recent", "Clear the users");
  await app.see(".file-card tr.missing", "'Ada'");
  await app.click("#undo-change");
  await until("the row", () => home.query("p/shop.db", "SELECT name FROM users") === "Ada");

  await app.click(".change", "Reword");
  await app.see(".file-card .row.added", "new");
  await until("the last file", async () => {
    await app.run(() => (document.querySelector(".stack").scrollTop = 1e9));
    return (await app.texts(".file-card b")).includes("src/2999.txt");
  });
  assert.ok((await app.texts(".file-card")).length < 40);
});

test("the keys reach both ends of a long timeline, of which only a stretch is drawn", async (t) => {
  const home = new Home(t);
  for (let age = 0; age < 300; age++) {
    home.backup("p", { [`${age}.txt`]: "old" }, { time: Date.now() - (age + 1) * 3_600_000 });
    home.write(`p/${age}.txt`, "new");
  }
  home.json("", "roots", "add", "p");
  const app = await App.launch(home, { view: "timeline" });
  await app.see(".file-card b", "0.txt");
  await app.type("#changes", KEYS.end);
  await app.see(".file-card b", "299.txt");
  await until("newer rows", async () => {
    await app.run(() => (document.querySelector("#changes").scrollTop = 0));
    return (await app.texts(".change")).some((text) => text.includes("150.txt"));
  });
  assert.ok((await app.texts(".change")).length <= 100);
  await app.press(KEYS.home);
  await until("the newest", async () => String(await app.texts(".file-card b")) === "0.txt");
});
