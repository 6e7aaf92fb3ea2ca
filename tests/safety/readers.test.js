// Every store's reader, fed damaged samples and ones past its limits.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import test from "node:test";
import zlib from "node:zlib";

import { Chance, during, seeds, sized } from "../support/chance.js";
import { Home, PROGRAMS, sha256 } from "../support/home.js";
import { cursorChat, macTrash, unpackLeftovers, windowsTrash } from "../support/leftovers.js";
import { mutate } from "../support/mutate.js";
import { remember } from "../support/scenes.js";

/** What each kind of store reads. A file is chosen from each group, so that the few databases get their turn. */
const READ = {
  "claude-code": [/^\.claude\/projects\/.*\.jsonl$/, /^\.claude\/file-history\//],
  opencode: [
    /\/(opencode|kilo)\.db$/,
    /\/opencode\/storage\/.*\.json$/,
    /\/snapshot\/.*\/objects\/\w\w\//,
    /\/snapshot\/.*\.(pack|idx)$/,
    /\/snapshot\/.*\/(config|alternates|packed-refs|exclude|refs\/.*)$/,
  ],
  "kilo-nested": [/\/nested-snapshot\/.*\/(state\.json|config|refs\/.*)$/, /\/nested-snapshot\/.*\/objects\//],
  vscode: [/\/User\/History\/.*\/entries\.json$/],
  sidecar: [/\.meta\.json$/, /\.backup[._]\d{13}/],
  "memory-handoffs": [/\/memory\/handoffs\//],
  "dot-backups": [/\/\.backup-meta\.json$/, /\/\.backups\//],
  preimage: [/\/journal\.db$/],
};

const MOST_KIB = 400 << 10;

/** A hang is caught by processor time, which a busy machine does not stretch. */
function runBounded(home, ...args) {
  const measured = ["time", "--quiet", "-f", "%M", "-o", home.path("peak"), `${PROGRAMS}/backtrail`, ...args, "--json"];
  const options = { cwd: home.root, env: home.env, encoding: "utf8", maxBuffer: 1 << 28, timeout: 300_000 };
  const { error, status, stdout, stderr } = spawnSync("prlimit", ["--cpu=60", "--core=0", ...measured], options);
  assert.ifError(error);
  const said = `${args.join(" ")} exited ${status}: ${stderr.slice(-2000)}`;
  assert.ok([0, 1, 3].includes(status) && !stderr.includes("panicked"), said);
  assert.ok(Number(home.read("peak")) < MOST_KIB, `${args.join(" ")} took ${home.read("peak").trim()} KiB`);
  return JSON.parse(stdout);
}

function samples(t) {
  const home = new Home(t);
  home.unpackSamples();
  home.unpackToolStores();
  const files = Object.entries(home.fingerprint("")).filter(([, state]) => state.startsWith("100"));
  const matching = (pattern) => files.map(([file]) => file).filter((file) => pattern.test(file));
  const stores = home.json("", "list", "--all", "--limit", "0").map(({ store }) => store);
  assert.deepEqual(new Set(stores), new Set(Object.keys(READ)));
  return { home, matching, count: stores.length };
}

test("damaged stores cause no panic, hang or runaway memory, and hide nothing that is sound", (t) => {
  const { home, matching } = samples(t);
  const reset = remember(home, new Home(t));
  let [mutated, problems] = [0, 0];
  for (const seed of seeds(sized(4, 100))) {
    const chance = new Chance(seed);
    reset();
    // Half are read afresh, and half on top of what the index knew.
    if (chance.below(2) === 0) fs.rmSync(home.path(".cache"), { recursive: true });
    const groups = Object.values(READ).flat();
    const files = new Set(groups.flatMap((pattern) => [1, 2].map(() => chance.pick(matching(pattern).sort()))));
    for (const file of files) mutate(home.path(file), chance, home.env);
    mutated += files.size;
    const sound = home.backup("work/sound", { a: "sound" }, { time: Date.UTC(2020, 0) });

    during(`seed ${seed}`, () => {
      const scan = runBounded(home, "scan");
      assert.ifError(scan.error);
      problems += scan.problems.length;
      const listed = runBounded(home, "list", "--all", "--limit", "0");
      assert.ok(listed.some(({ native_id }) => native_id === sound));
      for (const kind of Object.keys(READ)) {
        const choices = listed.filter(({ store }) => store === kind);
        if (choices.length === 0) continue;
        const [verb, ...rest] = chance.pick([["diff"], ["show"], ["restore", "--purge", "--dry-run"]]);
        runBounded(home, verb, chance.pick(choices).id, ...rest);
      }
      runBounded(home, "restore", "--at", "now", "work", "--dry-run");
    });
  }
  t.diagnostic(`${mutated} files damaged, ${problems} problems reported`);
  assert.ok(problems > 0);
});

/** The same for the readers of leftovers, by the set of samples that has them. */
const LEFTOVERS = {
  claude: {
    "claude-code": [/^\.claude\/projects\/.*\.jsonl$/, /\/subagents\/.*\.jsonl$/, /\/tool-results\//],
    git: [/\.git\/objects\/\w\w\//, /\.git\/(index|HEAD|packed-refs|config)$/, /\.git\/(logs|refs)\//],
    trash: [/\.trashinfo$/, /\.DS_Store$/, /\/\$I/],
    cursor: [/state\.vscdb$/],
  },
  "codex-gemini": {
    codex: [/^\.codex\/.*rollout.*\.jsonl$/],
    gemini: [/^\.gemini\/.*\/chats\//, /^\.gemini\/.*\/checkpoints\//, /^\.gemini\/history\//],
    qwen: [/^\.qwen\/.*\.jsonl$/, /^\.qwen\/file-history\//],
  },
  "copilot-cline": {
    copilot: [/events\.jsonl$/, /^\.copilot\/.*\/index\.json$/, /^\.copilot\/.*\/backups\//],
    cline: [/^\.cline\/.*\.json$/, /claude-dev\/.*\.json$/, /claude-dev\/.*\.git\//],
    roo: [/roo-cline\/.*\.json$/, /roo-cline\/.*\.git\//],
    "vscode-chat": [/\/state\.json$/, /\/chatSessions\//, /\/contents\//],
    "vscode-unsaved": [/\/Code\/Backups\//],
  },
};

for (const [set, kinds] of Object.entries(LEFTOVERS)) {
  test(`damaged leftovers of ${Object.keys(kinds).join(", ")} cause no panic, hang or runaway memory`, (t) => {
    const home = new Home(t);
    if (set === "claude") {
      macTrash(home, "a", home.path("work/orchard/a"), "a");
      windowsTrash(home, home.path("work/orchard/b"), "b");
      cursorChat(home, home.path("work/orchard/c"), "c", "d");
    }
    const found = unpackLeftovers(home, set).stores.map(({ kind }) => kind);
    for (const kind of Object.keys(kinds)) assert.ok(found.includes(kind), kind);
    const files = Object.entries(home.fingerprint("")).flatMap(([file, state]) =>
      state.startsWith("100") ? file : [],
    );
    const groups = Object.values(kinds).flatMap((patterns) =>
      patterns.map((pattern) => files.filter((file) => pattern.test(file)).sort()),
    );
    const reset = remember(home, new Home(t));
    for (const seed of seeds(sized(3, 100))) {
      const chance = new Chance(seed);
      reset();
      if (chance.below(2) === 0) fs.rmSync(home.path(".cache"), { recursive: true });
      for (const file of new Set([...groups, ...groups].map((group) => chance.pick(group))))
        mutate(home.path(file), chance, home.env);
      const sound = home.backup("work/sound", { a: "sound" }, { time: Date.UTC(2020, 0) });
      during(`seed ${seed}`, () => {
        assert.ifError(runBounded(home, "scan").error);
        assert.ok(runBounded(home, "list", "--all", "--limit", "0").some(({ native_id }) => native_id === sound));
        assert.ifError(runBounded(home, "changes", "--all").error);
        assert.ok(runBounded(home, "rescue", "work", "--dry-run").write.includes(home.path("work/sound/a")));
      });
    }
  });
}

const JSON_FILES = [
  /\/\.backup-meta\.json$/,
  /\/User\/History\/.*\/entries\.json$/,
  /\.meta\.json$/,
  /\/nested-snapshot\/.*\/state\.json$/,
  /\/opencode\/storage\/message\/.*\.json$/,
];
const SETTINGS = ["backtrail/settings.json", "opencode/opencode.jsonc", "opencode/auto-backup.json"];

for (const [what, content, cause] of [
  ["nested 200,000 deep", '{"a":['.repeat(100_000), /recursion limit|nesting depth/],
  ["over 16 MiB", `{"a":"${"x".repeat(16 << 20)}"}`, /larger than 16 MiB/],
]) {
  test(`a manifest or settings file that is ${what} is refused by name`, (t) => {
    const { home, matching } = samples(t);
    const manifests = JSON_FILES.map((pattern) => matching(pattern).sort()[0]);
    for (const file of manifests) home.write(file, content);
    const { problems } = runBounded(home, "scan");
    for (const file of manifests)
      assert.ok(
        problems.some(({ path }) => home.path(file).startsWith(path)),
        `${file}: ${JSON.stringify(problems)}`,
      );
    assert.match(problems.find(({ path }) => path === home.path(manifests[0])).message, cause);

    for (const file of SETTINGS) home.write(`.config/${file}`, content);
    const refused = runBounded(home, "scan").problems;
    for (const file of SETTINGS) assert.match(refused.find(({ path }) => path.endsWith(file)).message, cause);
  });
}

test("a transcript's row that is too long or too deep costs only itself", (t) => {
  const { home, matching, count } = samples(t);
  const [file] = matching(READ["claude-code"][0]);
  const row = (content) => `{"type":"user","uuid":"u","message":{"content":${content}}}\n`;
  home.write(file, row(`"${"x".repeat(33 << 20)}"`) + row("[".repeat(200_000) + "]".repeat(200_000)) + home.read(file));
  assert.equal(runBounded(home, "scan").snapshots, count);
});

test("git objects that claim to be vast are unavailable", (t) => {
  const { home, matching, count } = samples(t);
  const objects = matching(/snapshot\/.*\/objects\/\w\w\//).sort();
  for (const [index, file] of objects.entries()) {
    const object = zlib.inflateSync(fs.readFileSync(home.path(file))).toString("latin1");
    const size = [2 ** 30 - 1, 2 ** 40, 2 ** 62][index % 3];
    fs.rmSync(home.path(file));
    home.write(file, zlib.deflateSync(Buffer.from(object.replace(/\d+/, size), "latin1")));
  }
  fs.rmSync(home.path(".cache"), { recursive: true });
  runBounded(home, "scan");
  const listed = runBounded(home, "list", "--all", "--limit", "0");
  assert.ok(listed.length <= count && listed.some(({ unavailable }) => unavailable?.includes("damaged")));
});

test("a large file in a git store is within the limits", (t) => {
  const home = new Home(t);
  home.unpackToolStores();
  const top = home.path(".local/share/opencode/nested-snapshot");
  const ref = fs
    .readdirSync(top, { recursive: true })
    .sort()
    .find((file) => /refs\/kilo-nested\/.+\/./.test(file));
  const [gitDir, name] = `${top}/${ref}`.split(/\/(?=refs\/)/);
  // From before the home moved, like the rest of the store.
  const env = { ...home.env, GIT_COMMITTER_DATE: "2020-01-01T00:00:00Z" };
  const git = (input, ...args) => {
    const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
    return execFileSync("git", ["--git-dir", gitDir, "--work-tree", home.root, ...identity, ...args], { env, input })
      .toString()
      .trim();
  };
  const bytes = Buffer.alloc(65 << 20, "a row of a table\n");
  const tree = git(`100644 blob ${git(bytes, "hash-object", "-w", "--stdin")}\tlarge.csv\n`, "mktree");
  git("", "update-ref", name, git("", "commit-tree", tree, "-m", "Large"));
  home.json("", "scan");
  const [{ id, project }] = home.json("", "list", "--all", "large.csv");
  const file = home.json("", "show", id).entries.find((entry) => entry.name.endsWith("large.csv")).path;
  const { bytes: read, err } = home.run("", "-C", project, "cat", id, file);
  assert.equal(sha256(read), sha256(bytes), err);
});

test("a manifest of 20,000 files is within the limits", (t) => {
  const home = new Home(t);
  const id = home.backup("p", { a: "a" });
  const file = `p/.backups/${id}/.backup-meta.json`;
  const manifest = JSON.parse(home.read(file));
  const named = (relativePath) => ({ ...manifest.files[0], relativePath, originalPath: home.path("p", relativePath) });
  manifest.files = Array.from({ length: 20_000 }, (_, index) => named(`packages/web/src/components/${index}.tsx`));
  home.write(file, JSON.stringify(manifest, null, 2));
  assert.equal(runBounded(home, "-C", "p", "list")[0].files, 20_001);
});
