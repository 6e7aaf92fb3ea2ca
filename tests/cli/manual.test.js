// The manual's commands, taken from its Markdown and typed at a terminal, and its links.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";

import { Home, PROGRAMS, REPOSITORY } from "../support/home.js";
import { cart, Session } from "../support/session.js";
import { Transcript } from "../support/transcript.js";

const DOCS = fs.readdirSync(path.join(REPOSITORY, "docs"), { recursive: true }).map((name) => `docs/${name}`);
const PAGES = ["README.md", "CHANGELOG.md", ...DOCS.filter((name) => name.endsWith(".md"))];
const BLOCK = /^```(\w*)\n([^]*?)^```$/gm;
const read = (page) => fs.readFileSync(path.join(REPOSITORY, page), "utf8");

/** The lines that run Backtrail, without their comments. The others build or install something. */
function commandsOf(page) {
  const blocks = [...read(page).matchAll(BLOCK)].filter(([, language]) => language === "sh");
  const lines = blocks.flatMap(([, , text]) => text.match(/^backtrail\b.*/gm) ?? []);
  return lines.map((line) => line.replace(/ +#.*/, ""));
}

/** The ids that the manual shows, where a reader types their own. */
const [CHANGE, SNAPSHOT] = ["ch-730e95e6a8d2", "65a6304b"];
const SHOP = "work/shop";
const CART = `${SHOP}/src/cart.js`;
const TAX = `${SHOP}/src/tax.js`;
const DISCOUNTS = "export function applyDiscount() {}\n";
const EDITED = cart({ imports: true, total: true });
const HOUR = 3_600_000;

/** Backtrail was not installed when an agent removed all that it had written. */
function lostFiles(home) {
  const agent = new Transcript(home, SHOP).prompt("Add the cart");
  agent.write("src/cart.js", cart()).write("src/discounts.js", DISCOUNTS);
  agent.prompt("Clean up").bash("rm -rf src");
}

function addFiles(home) {
  home.write(CART, cart());
  home.write(TAX, "0.2\n");
}

/** Each page's scene gives the ids to type, and what must hold after some of its commands. */
const SCENES = {
  "README.md"(home) {
    lostFiles(home);
    const after = {
      "backtrail rescue": () => assert.equal(home.read(CART), cart()),
      "backtrail setup"() {
        assert.match(home.read(".claude/settings.json"), /hook run claude-code/);
        const agent = new Session(home, SHOP);
        agent.prompt("Clean up again", () => agent.run("rm -rf src"));
      },
      backtrail: (said) => assert.match(said, /Clean up again/),
      "backtrail revert --last": () => assert.equal(home.read(CART), cart()),
      "backtrail undo": () => assert.ok(!home.exists(CART)),
    };
    return { after };
  },

  "docs/guides/rescue.md"(home) {
    lostFiles(home);
    const after = {
      "backtrail rescue ~/work/shop --into ~/rescued": () =>
        assert.deepEqual([home.read("rescued/src/cart.js"), home.exists(CART)], [cart(), false]),
      "backtrail rescue ~/work/shop": () => assert.equal(home.read(CART), cart()),
      'backtrail grep --all "applyDiscount"': (said) => assert.match(said, /discounts\.js/),
    };
    return { after };
  },

  "docs/guides/undo.md"(home) {
    addFiles(home);
    const agent = new Session(home, SHOP);
    agent.prompt("Add discounts", () => {
      agent.edit("src/cart.js", EDITED);
      agent.edit("src/tax.js", "0.3\n");
    });
    const change = home.json(SHOP, "changes")[0].id;
    agent.prompt("Clean up", () => {
      agent.edit("notes.md", "Cleaned.\n");
      agent.run("rm -rf src");
    });
    const notes = `${SHOP}/notes.md`;
    const after = {
      "backtrail revert --last": () => assert.deepEqual([home.read(CART), home.exists(notes)], [EDITED, true]),
      "backtrail revert --last-prompt": () => assert.ok(!home.exists(notes)),
      "backtrail undo": () => assert.ok(home.exists(notes)),
      [`backtrail revert ${CHANGE} src/cart.js --hunk 2`]: () => assert.equal(home.read(CART), cart({ imports: true })),
      [`backtrail revert ${CHANGE} src/tax.js`]: () => assert.equal(home.read(TAX), "0.2\n"),
    };
    return { change, after };
  },

  "docs/guides/protect.md"(home) {
    addFiles(home);
    const after = {
      "backtrail status": (said) => assert.match(said, /Claude Code +Hook installed/),
      "backtrail protect ~/work/shop": () => assert.ok(home.json(SHOP, "status").protected),
      "backtrail setup --remove"() {
        const { hooks, recording } = home.json(SHOP, "status");
        assert.deepEqual([hooks.filter(({ installed }) => installed), recording], [[], false]);
        assert.equal(home.json(SHOP, "list", "upgrade").length, 1);
      },
    };
    return { after };
  },

  "docs/guides/go-back.md"(home) {
    const earlier = new Transcript(home, SHOP, { time: Date.now() - HOUR }).prompt("Add the cart");
    earlier.write("src/cart.js", cart()).write("src/cart.js", EDITED);
    new Transcript(home, SHOP).prompt("Simplify").write("src/cart.js", "// To do\n");
    const { snapshot } = home.json(SHOP, "log", "src/cart.js").find(({ size }) => size === cart().length);
    const after = {
      "backtrail restore --at 10m src --into ~/earlier": () => assert.equal(home.read("earlier/src/cart.js"), EDITED),
      "backtrail restore --at 10m src": () => assert.equal(home.read(CART), EDITED),
      [`backtrail restore ${SNAPSHOT} src/cart.js`]: () => assert.equal(home.read(CART), cart()),
    };
    return { snapshot, after };
  },

  "docs/guides/free-up-room.md"(home) {
    addFiles(home);
    const old = home.backup(SHOP, { "src/tax.js": "0.1\n" }, { time: Date.now() - 20 * 24 * HOUR });
    home.backup(SHOP, { "src/tax.js": "0.15\n" }, { time: Date.now() - 10 * 24 * HOUR });
    const isKept = () => home.exists(`${SHOP}/.backups/${old}`);
    const after = {
      "backtrail prune": () => assert.ok(isKept()),
      "backtrail prune --days 7 --store dot-backups": () => assert.ok(!isKept()),
      [`backtrail pin ${SNAPSHOT}`]: () => assert.equal(home.json(SHOP, "list", "--pinned").length, 1),
    };
    return { snapshot: home.json(SHOP, "list")[0].id, after };
  },

  "docs/guides/remove-a-secret.md"(home) {
    addFiles(home);
    home.write(`${SHOP}/.env`, "WORD=swordfish\n");
    const agent = new Session(home, SHOP);
    agent.prompt("Log in with swordfish", () => agent.edit("src/tax.js", "0.3\n"));
    const [{ snapshot }] = home.json(SHOP, "log", ".env");
    assert.match(home.run(SHOP, "cat", snapshot, ".env").out, /swordfish/);
    const after = {
      "backtrail forget .env": () => assert.equal(home.run(SHOP, "cat", snapshot, ".env").status, 1),
      [`backtrail forget --label ${CHANGE}`]: () => assert.doesNotMatch(home.run(SHOP, "changes").out, /swordfish/),
    };
    return { change: home.json(SHOP, "changes")[0].id, after };
  },

  "docs/guides/trouble.md"(home) {
    addFiles(home);
    home.json(SHOP, "checkpoint");
    return { after: { "backtrail check": (said) => assert.match(said, /is sound: 1 snapshot/) } };
  },

  "docs/databases.md"(home) {
    const database = `${SHOP}/app.db`;
    home.sql(database, "CREATE TABLE users (id INTEGER PRIMARY KEY); INSERT INTO users VALUES (7), (8)");
    const has = (ids) => () => assert.equal(home.query(database, "SELECT group_concat(id) FROM users"), ids);
    const after = {
      "backtrail checkpoint --db app.db": () => home.sql(database, "DELETE FROM users"),
      [`backtrail restore ${SNAPSHOT} --db app.db --table users --row 7`]: has("7"),
      [`backtrail restore ${SNAPSHOT} --db app.db`]: has("7,8"),
      "backtrail undo": has("7"),
    };
    return { snapshot: home.json(SHOP, "checkpoint").id, after };
  },
};

/** Runs a command in the shop, and says yes if it asks. */
async function typeAtTerminal(home, command) {
  const options = { cwd: home.path(SHOP), env: home.env, timeout: 120_000 };
  const terminal = spawn("script", ["-qec", command, "/dev/null"], options);
  let said = "";
  terminal.stdout.setEncoding("utf8").on("data", (text) => {
    said += text;
    if (said.endsWith("[y/N] ")) terminal.stdin.write("y\n");
  });
  const [status] = await once(terminal, "close");
  return { status, said };
}

for (const [page, setScene] of Object.entries(SCENES))
  test(`the commands of ${page} do what it says`, async (t) => {
    const home = new Home(t);
    Object.assign(home.env, { PATH: `${PROGRAMS}:${home.env.PATH}`, BACKTRAIL_PAGER: "", NO_COLOR: "1" });
    // `setup` starts a recorder, which this stops.
    home.cleanups.push(() => home.run("", "setup", "--remove", "--yes"));
    home.write(`${SHOP}/package.json`, "{}\n");
    const { change = CHANGE, snapshot = SNAPSHOT, after } = setScene(home);

    const commands = commandsOf(page);
    for (const command of Object.keys(after)) assert.ok(commands.includes(command), `${page} lacks ${command}`);
    for (const command of commands) {
      const typed = command.replace(CHANGE, change).replace(SNAPSHOT, snapshot);
      const { status, said } = await typeAtTerminal(home, typed);
      assert.equal(status, 0, `${command}\n${said}`);
      after[command]?.(said);
    }
  });

test("every page with commands has a scene", () => {
  // That page's commands need the reader that it has you write.
  const pages = PAGES.filter((page) => page !== "docs/adding-a-store.md" && commandsOf(page).length > 0);
  assert.deepEqual(pages.toSorted(), Object.keys(SCENES).toSorted());
});

const proseOf = (page) => read(page).replace(BLOCK, "");

/** The anchors that GitHub gives a page's headings. */
function anchorsOf(page) {
  const headings = proseOf(page).match(/(?<=^#+ ).*/gm);
  return headings.map((text) =>
    text
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );
}

/** A page's relative links, each with its target's path in the repository. */
function linksOf(page) {
  const links = [...proseOf(page).matchAll(/\]\((?!\w+:)([^)#]*)#?([^)]*)\)/g)];
  return links.map(([, file, anchor]) => ({ page, file: file ? path.join(page, "..", file) : page, anchor }));
}

test("every link leads to a file and a heading that exist, and the index has every page", () => {
  const isBroken = ({ file, anchor }) =>
    !fs.existsSync(path.join(REPOSITORY, file)) || (anchor && !anchorsOf(file).includes(anchor));
  assert.deepEqual(PAGES.flatMap(linksOf).filter(isBroken), []);

  const listed = ["docs/README.md", ...linksOf("docs/README.md").map(({ file }) => file)];
  const unlisted = PAGES.filter((page) => page.startsWith("docs/") && !listed.includes(page));
  assert.deepEqual(unlisted, []);
});
