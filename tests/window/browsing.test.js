import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import test from "node:test";

import { App, KEYS } from "../support/app.js";
import { Home } from "../support/home.js";
import { until } from "../support/until.js";

const DAY = 86_400_000;

function launchOn(home, root) {
  home.json("", "roots", "add", root);
  return App.launch(home, { view: "snapshots" });
}

test("snapshots, stores, problems and edits appear and go by themselves", async (t) => {
  const home = new Home(t);
  home.backup("p", { "a.txt": "good\n" }, { time: Date.now() - DAY });
  const app = await launchOn(home, "p");
  await app.see("#status", "1 project, 0 protected");
  await app.see("#view-snapshots", "Snapshots 1");
  await app.see(".notes", "Not on disk");

  const added = home.backup("p", { "b.txt": "good" });
  await app.click(".snapshot", "Before edit of b.txt");
  await app.see("h2", "b.txt");
  fs.rmSync(home.path("p/.backups", added), { recursive: true });
  await app.gone(".snapshot", "b.txt");
  await app.see(".notice", "That version is gone");
  await app.click(".snapshot", "a.txt");
  home.write("p/a.txt", "edited meanwhile\n");
  await app.see(".row.added", "edited meanwhile");
  home.backup("p/packages/inner", { "c.txt": "good" });
  await app.see("nav button", "inner");

  home.write("p/.backups/2020-01-01_00-00-00_broken/.backup-meta.json", "{");
  await app.click("footer button", "1 problem");
  await app.see(".dialog li", "2020-01-01_00-00-00_broken/.backup-meta.json This manifest cannot be read");
});

test("the diff marks words, folds context, steps through changes, and takes any version on either side", async (t) => {
  const home = new Home(t);
  const text = (port, name) =>
    [
      `const port = ${port};`,
      ...Array.from({ length: 300 }, (_, line) => `line(${line});`),
      `const name = "${name}";`,
      "",
    ].join("\n");
  home.backup("p", { "config.js": text(1000, "first") }, { time: Date.now() - 2 * DAY });
  home.backup("p", { "config.js": text(3000, "shop") });
  home.write("p/config.js", text(8080, "store"));
  const app = await launchOn(home, "p");
  const marks = (side, expected) =>
    until(`${expected} marked in ${side}`, async () => String(await app.texts(`.${side} .isMarked`)) === expected);

  await marks("removed", "3000,shop");
  await marks("added", "8080,store");
  await app.see(".fold", "294 unchanged lines");
  await until("syntax colours", () =>
    app.run(
      () => new Set([...document.querySelectorAll(".text span")].map((span) => getComputedStyle(span).color)).size > 2,
    ),
  );
  await app.click("[aria-label='Next change']");
  await app.see(".position", "2 of 2");
  await app.see(".isCurrent[data-number='302']");

  await app.click("[role=radio]");
  await marks("removed", "1000,first");
  await app.click("button[aria-label^='Right side']");
  await app.click(".menu-item:nth-child(2)");
  await marks("added", "3000,shop");
  await app.click("button[aria-label^='Left side']");
  await app.click(".menu-item", "On disk now");
  await marks("removed", "8080,store");

  await app.click("[aria-label=Unified]");
  await app.see(".removed[data-number='302']", "store");
  await app.click(".fold");
  await app.see(".code .row", "line(10);");
});

test("the lines that are coloured are the lines that are counted, in both layouts", async (t) => {
  const home = new Home(t);
  const pairs = [
    ["a\n\nb\n\nc\n", "A\n\nB\n\nc\n", 2, 2],
    ["a\nb\n", "a\nb\nc\n\n", 2, 0],
    ["a\nb\nc\n", "a\n", 0, 2],
    ["a\nb\n", "a\nb", 1, 1],
    ["a\n", "a\nb", 1, 0],
    ["b\n", "\na\nb\n", 2, 0],
    ["a\nb\n", "", 0, 2],
    ["", "a", 1, 0],
    ["x(1)\n\n\ny\n", "x(1,\n2)\n\n\n\ny\n", 3, 1],
  ];
  home.backup("p", Object.fromEntries(pairs.map(([old], index) => [`${index}.txt`, old])));
  pairs.forEach(([, fresh], index) => home.write(`p/${index}.txt`, fresh));
  const app = await launchOn(home, "p");

  for (const layout of ["Side by side", "Unified"]) {
    await app.click(`[aria-label='${layout}']`);
    for (const [index, [, , added, removed]] of pairs.entries()) {
      await app.click("[role=treeitem].file", `${index}.txt`);
      await app.see("[aria-busy=false] h2", `${index}.txt`);
      await app.see(".code .row");
      const drawn = [await app.texts(".row.added"), await app.texts(".row.removed")];
      assert.deepEqual(
        drawn.map((lines) => lines.length),
        [added, removed],
        `${index}.txt, ${layout}`,
      );
    }
  }
});

test("a narrow window starts unified, and a long diff stays level and keeps its place through an edit", async (t) => {
  const home = new Home(t);
  const text = (word) =>
    Array.from({ length: 20_000 }, (_, line) => `line ${line % 50 === 25 ? word : line}\n`).join("");
  home.backup("p", { "long.txt": text("old") });
  home.write("p/long.txt", text("new"));
  const app = await App.launch(home, { size: [900, 600], view: "snapshots" });
  await app.see(".row.added", "line new");
  assert.equal((await app.texts(".column")).length, 1);

  await app.click("[aria-label='Side by side']");
  await app.click("[aria-label='Previous change']");
  const tops = () =>
    app.run(() =>
      [...document.querySelectorAll("[data-number='19976']")].map((row) => row.getBoundingClientRect().top),
    );
  await until(
    "the last change, level on both sides",
    async () => (await tops()).length === 2 && new Set(await tops()).size === 1,
  );
  const before = await tops();
  home.write("p/long.txt", text("newer"));
  await app.see(".row.added", "line newer");
  assert.deepEqual(await tops(), before);
});

test("copying gives the text as it is in the file, without numbers, signs or wrapping", async (t) => {
  const home = new Home(t);
  const text = `function f() {\n\treturn "${"word  ".repeat(60)}";\n\n}`;
  home.backup("p", { "a.js": text });
  const app = await launchOn(home, "p");
  await app.see(".isContinued");
  const copied = await app.run(() => {
    const [column, clipboardData] = [document.querySelector(".column"), new DataTransfer()];
    getSelection().selectAllChildren(column);
    column.dispatchEvent(new ClipboardEvent("copy", { clipboardData, bubbles: true }));
    return clipboardData.getData("text/plain");
  });
  assert.equal(copied, text);
});

test("each kind of difference is shown for what it is", async (t) => {
  const home = new Home(t);
  home.unpackSamples();
  const app = await launchOn(home, "work");
  const open = async (file, selector, text) => {
    await app.click("[role=treeitem].file", file);
    await app.see(selector, text);
  };

  await open("bank.txt", ".sides", "UTF-16 LE with BOM");
  await app.see(".row.removed", "Saldo: 12,50 €");
  await open("q3.csv", ".notes", "Only the line endings differ: CRLF → LF.");
  await open("run.sh", ".notes", "755 → 644 (no longer executable)");
  await open("books.db", ".database", "");
  await open("archive.log", ".notice", "It was too large for preimage to keep.");
  await open("DEBUG.md", ".notes", "Not saved at that time");
  await open("active.toml", ".notes", "This is a link.");
  await open("chart.png", "figure", "16 × 16");
  assert.equal((await app.texts("figure")).length, 2);

  await app.type("input[aria-label=Search]", "strings");
  await app.see("h2", "strings.txt");
});

test("the chart, the sidebar and the keyboard find a way through thousands of snapshots and files", async (t) => {
  const home = new Home(t);
  for (let age = 0; age < 2000; age++)
    home.backup(age % 2 ? "w/odd" : "w/even", { [`${age}.txt`]: "x" }, { time: Date.now() - (age + 1) * (DAY / 50) });
  const app = await launchOn(home, "w");
  const listed = () => app.run(() => Number(document.querySelector(".snapshot")?.getAttribute("aria-setsize")));
  await app.see("#status", "2 projects, 0 protected");
  await app.see("#view-snapshots", "Snapshots 2,000");
  await until("every snapshot", async () => (await listed()) === 2000);

  await app.type("#timeline", KEYS.end);
  await app.see("h2", "1999.txt");
  await app.press("k");
  await app.see("h2", "1998.txt");
  assert.ok((await app.texts(".snapshot")).length < 40, "only the rows in view are drawn");

  await app.click("header button", "Any time");
  await app.click(".menu-item", "Choose on a chart");
  await app.see(".slot");
  await app.drag(".plot", 0.25, 0.5);
  await until("about a quarter", async () => Math.abs((await listed()) - 550) < 110);
  const bars = async () => (await app.texts(".slot")).length;
  await app.click("button", "Zoom in");
  await until("fewer bars", async () => (await bars()) < 15);
  await app.click("button", "Show all time");
  await until("every bar", async () => (await bars()) > 39);
  await app.click("nav button", "odd");
  await until("one project", async () => (await listed()) === 1000);

  await app.type("#timeline", KEYS.end);
  await app.see("h2", "1999.txt");
  await app.click("#page-lost");
  await app.click("#view-deleted");
  await app.see(".file-entry", "1.txt");
  await app.type("[role=tree][aria-label=Files]", KEYS.end);
  await app.see(".file-entry[aria-posinset='1000']", "1999.txt");
});

test("keys pressed before a search is counted keep their order, and give way to a click or another search", async (t) => {
  const home = new Home(t);
  for (let age = 0; age < 600; age++)
    home.backup("p", { [`${["ant", "bee"][age % 2]}-${age}.txt`]: "x" }, { time: Date.now() - (age + 1) * 60_000 });
  const app = await launchOn(home, "p");
  await app.see("#view-snapshots", "600");

  // In the page, since the driver is too slow to act between the first rows and their count.
  const act = async (term, actions) => {
    const find = (selector) => document.querySelector(selector);
    const search = (value) =>
      Object.assign(find("#search"), { value }).dispatchEvent(new Event("input", { bubbles: true }));
    const listed = (count) =>
      new Promise((resolve) => {
        const observer = new MutationObserver(() => {
          if (find(".snapshot")?.getAttribute("aria-setsize") === `${count}`) resolve(observer.disconnect());
        });
        observer.observe(document.body, { subtree: true, attributes: true, childList: true });
      });
    search(term);
    await listed(100);
    for (const action of actions) {
      if (action === "click") find("#row-4").click();
      else if (action === "search") search("txt");
      else find("#timeline").dispatchEvent(new KeyboardEvent("keydown", { key: action, bubbles: true }));
    }
    await listed(actions.includes("search") ? 600 : 300);
  };
  for (const [term, actions, row] of [
    ["ant-", ["End", "ArrowUp"], 299],
    ["bee-", ["End", "Home"], 1],
    ["ant-", ["End", "click"], 5],
    ["bee-", ["End", "search"], 1],
  ]) {
    await app.run(act, term, actions);
    // The list is busy until every move has ended, so one that should have been dropped has landed by now.
    await app.see("#timeline[aria-busy=false]");
    await app.see(`.snapshot[aria-selected=true][aria-posinset='${row}']`);
  }
});

test("names and contents are text, and the page can load nothing from outside", async (t) => {
  const home = new Home(t);
  const name = "<img src=x onerror=alert(1)> & $(id)_a.txt";
  home.backup("p", { [name]: "<script>document.title = 'owned'</script>" });
  const app = await launchOn(home, "p");
  await app.see(".snapshot", name);
  await app.see(".code .row", "<script>");
  assert.deepEqual(await app.texts("img[src=x]"), []);

  const blocked = await app.run(() => {
    const violation = new Promise((resolve) =>
      addEventListener("securitypolicyviolation", (event) => resolve(event.effectiveDirective)),
    );
    document.body.append(Object.assign(document.createElement("script"), { textContent: "document.title = 'owned'" }));
    return violation;
  });
  assert.match(blocked, /^script-src/);

  const asked = [];
  const server = http.createServer((request, response) => response.end(`${asked.push(request.url)}`));
  await once(server.listen(0, "127.0.0.1"), "listening");
  home.cleanups.push(() => server.close().closeAllConnections());
  const address = `http://127.0.0.1:${server.address().port}`;
  await app.run(async (address) => {
    await fetch(`${address}/data`, { mode: "no-cors" }).catch(() => {});
    await Object.assign(new Image(), { src: `${address}/picture` })
      .decode()
      .catch(() => {});
  }, address);
  await fetch(`${address}/from-the-test`);
  assert.deepEqual(asked, ["/from-the-test"]);
});
