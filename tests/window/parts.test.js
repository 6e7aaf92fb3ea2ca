// Restoring less than a file: a hunk, one change, a row. And finding the version to take it from.
import assert from "node:assert/strict";
import test from "node:test";

import { App } from "../support/app.js";
import { Home } from "../support/home.js";
import { until } from "../support/until.js";

const FILE = "shop/cart.js";
const cart = (first, last) => `${first}\r\n${"// between\r\n".repeat(60)}${last}`;

async function start(t, now) {
  const home = new Home(t);
  home.backup(
    "shop",
    { "cart.js": cart("const tax = 0.2;", "total(1);") },
    { time: Date.now() - 120_000, slug: "first", tool: "manual" },
  );
  home.backup("shop", { "cart.js": cart("const tax = 0;", "total(2);") });
  home.write(FILE, now);
  home.json("", "roots", "add", "shop");
  const app = await App.launch(home, { view: "snapshots" });
  await app.click(".snapshot", "first");
  await app.see(".row.removed", "0.2");
  return { home, app };
}

test("an arrow puts back one hunk, r the next, and Undo takes it out again", async (t) => {
  const { home, app } = await start(t, cart("const tax = 0;", "total(3);"));
  await app.click("[aria-label='Put back change 2']");
  await app.see(".toast", "Restored one change in cart.js");
  assert.equal(home.read(FILE), cart("const tax = 0;", "total(1);"));
  assert.deepEqual(await app.texts(".arrow"), [], "no arrow lands under the pointer");
  await app.gone("[aria-label='Put back change 2']");
  await app.see("#restore[aria-disabled=false]");
  await app.press("r");
  await app.see("#restore", "Same as on disk");
  assert.equal(home.read(FILE), cart("const tax = 0.2;", "total(1);"));
  await app.click(".toast button", "Undo");
  await app.see(".toast", "Undid");
  assert.equal(home.read(FILE), cart("const tax = 0;", "total(1);"));
});

test("an undo is previewed in its review, and waits for a side of each conflict", async (t) => {
  const { home, app } = await start(t, cart("const tax = 0;", "total(3);"));
  await app.see(".tally", "2 versions");
  await app.click("[aria-label=More]");
  await app.click(".menu-item", "Review the change that replaced it");
  await app.click("#undo-change");
  await app.see("[aria-label=Review] .dialog .plus", "const tax = 0.2;");
  await app.see(".dialog .primary:disabled");
  await app.click("[role=radio]", "total(3);");
  await app.click(".dialog .primary", "Undo this");
  await app.see(".toast", "in cart.js");
  assert.equal(home.read(FILE), cart("const tax = 0.2;", "total(3);"));
});

test("a search inside history says when a text went, and opens the version that has it", async (t) => {
  const { app } = await start(t, cart("const tax = 0;", "total(3);"));
  await app.click("#page-home");
  await app.type("#search", "total(2)");
  await app.click("#view-inside");
  await app.see(".match", "gone by");
  await app.see(".row.removed.isCurrent", "total(2);");
  await app.type("#search", "!");
  await app.see(".notice", "No version contains it");
});

test("a database is a grid, in pages, from which a row and then a table are restored", async (t) => {
  const home = new Home(t);
  home.write("shop/package.json", "{}");
  home.sql(
    "shop/shop.db",
    `PRAGMA journal_mode = WAL; CREATE TABLE users (id INTEGER PRIMARY KEY, name);
    CREATE TABLE orders (id INTEGER PRIMARY KEY, user REFERENCES users); INSERT INTO users VALUES (1, 'Ada'), (2, 'Bo');
    INSERT INTO orders SELECT value, 2 FROM generate_series(1, 150)`,
  );
  home.json("shop", "checkpoint", "--db", "shop.db");
  home.sql(
    "shop/shop.db",
    "UPDATE users SET name = 'oops' WHERE id = 1; DELETE FROM users WHERE id = 2; DELETE FROM orders",
  );
  home.json("", "roots", "add", "shop");
  const names = () => home.query("shop/shop.db", "SELECT group_concat(name) FROM users");
  const app = await App.launch(home, { view: "snapshots" });

  await app.see(".database footer", "1–100 of 150");
  await app.click("[aria-label='Next rows']");
  await app.see(".database footer", "101–150 of 150");
  await app.click("#restore-table");
  await app.see(".dialog", "Restore the table users too");
  await app.click(".dialog button", "Cancel");

  await app.click(".table", "users");
  await app.see("tr.changed del", "'Ada'");
  await app.click("tr.changed button");
  await app.see(".dialog li", "1 row changed back");
  await app.click(".dialog .primary");
  await app.gone("tr.changed");
  assert.equal(names(), "Ada");

  await app.click("#restore[aria-disabled=false]", "Restore the database");
  await app.see(".dialog li", "150 rows put back");
  await app.click(".dialog .primary");
  await app.see(".notice", "Every table is the same");
  await app.click(".toast button", "Undo");
  await until("the undo", () => names() === "Ada");
});
