// What a stranger expects of a command line: a summary, help, completions, a pager and suggestions.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import test from "node:test";

import { Home, PROGRAMS } from "../support/home.js";
import { accidentBeforeInstall } from "../support/transcript.js";

function start(t) {
  const home = new Home(t);
  home.env.PATH = `${PROGRAMS}:${home.env.PATH}`;
  accidentBeforeInstall(home);
  const options = (env) => ({ cwd: home.path("shop"), env: { ...home.env, ...env }, encoding: "utf8", input: "" });
  const bash = (script) => execFileSync("bash", ["-c", script], options());
  const atTerminal = (command, env) =>
    execFileSync("script", ["-qec", command, "/dev/null"], options({ TERM: "xterm", ...env }));
  return { home, bash, atTerminal };
}

test("with no arguments it says what happened, whether it is protected, and what to type", (t) => {
  const { home } = start(t);
  const { status, out } = home.run("shop");
  assert.equal(status, 0);
  assert.match(out, /^Lately in ~\/shop\n.*Clean up what is unused/);
  assert.match(out, /`rm -rf src` deleted 4 files in shop[^]*Nothing is saved before an agent's commands/);
  assert.match(out, /backtrail rescue +bring those files back[^]*backtrail setup/);
  assert.ok(home.run("").out.includes(`backtrail rescue ${home.path("shop")} `));
  assert.match(new Home(t).run("").out, /^Backtrail has found no changes on this computer/);
  assert.equal(home.run("shop", "--json").status, 2);
});

test("help starts with the rescue, and has every command, each with an example that is good usage", (t) => {
  const { home, bash } = start(t);
  const help = home.run("", "--help").out;
  assert.match(help, /If you have just lost work:\n {2}rescue /);
  const listed = [...help.matchAll(/^ {2}([a-z]+) +[A-Z]/gm)].map(([, name]) => name);
  bash("backtrail manual-pages ../man");
  const pages = fs.readdirSync(home.path("man")).flatMap((name) => /^backtrail-(\w+)\.1$/.exec(name)?.[1] ?? []);
  assert.deepEqual(listed.toSorted(), pages.toSorted());
  for (const name of listed) {
    const [, example] = /Example:\n {2}(.*)/.exec(home.run("", "help", name).out);
    assert.ok(example.startsWith(`backtrail ${name}`), example);
    // These two do not end by themselves.
    if (!["record", "open"].includes(name))
      assert.notEqual(bash(`${example} >/dev/null 2>&1; echo $?`), "2\n", example);
  }
});

test("bash completes a command and an option, and the other shells get a script", (t) => {
  const { home, bash } = start(t);
  const complete = (...words) =>
    bash(`source <(backtrail completions bash); COMP_WORDS=(backtrail ${words.join(" ")}); COMP_CWORD=${words.length}
      _backtrail backtrail ${words.at(-1)} ${words.at(-2) ?? "backtrail"}; echo "\${COMPREPLY[@]}"`);
  assert.equal(complete("resc"), "rescue\n");
  assert.equal(complete("rescue", "--ex"), "--exact\n");
  for (const shell of ["zsh", "fish", "powershell"]) assert.match(home.run("", "completions", shell).out, /rescue/);
});

test("a terminal gets a pager, colour and the next step, and a pipe none of them", (t) => {
  const { home, atTerminal } = start(t);
  const paged = atTerminal("backtrail log src/made.js", { PAGER: "sed s/^/paged:/" });
  assert.ok(paged.startsWith("paged:\x1b["), paged);
  assert.match(paged, /paged:.*`backtrail restore ID FILE` brings it back/);
  assert.ok(!atTerminal("backtrail log src/made.js", { PAGER: "", NO_COLOR: "1" }).includes("\x1b"));
  assert.match(atTerminal("backtrail changes", { PAGER: "no-such-pager" }), /rm -rf src/);
  assert.equal(atTerminal("backtrail changes", { PAGER: "true" }), "");
  home.env.PAGER = "sed s/^/paged:/";
  const { out, err } = home.run("shop", "log", "src/made.js");
  assert.deepEqual([/paged/.test(out), out.includes("\x1b"), err], [false, false, ""]);
  assert.equal(home.json("shop", "changes", "-n", "2").length, 2);
  assert.equal(home.json("shop", "log", "-n", "1", "src/edited.js").length, 1);
  assert.doesNotMatch(atTerminal("backtrail --no-pager changes"), /paged/);
  assert.match(
    atTerminal("backtrail rescue --yes; true"),
    /takes this back[^]*For a file that was skipped[^]*backtrail setup/,
  );
});

test("a mistyped path, id or command gets a suggestion", (t) => {
  const { home } = start(t);
  assert.match(home.run("shop", "log", "src/mdae.js").err, /Did you mean src\/made.js\?/);
  assert.match(home.run("shop", "log", "made.js").err, /Did you mean src\/made.js\?/);
  for (const words of [["rescue"], ["deleted"], ["grep", "text"]])
    assert.match(home.run("shop", ...words, "scr").err, /Did you mean src\?/, words[0]);
  assert.doesNotMatch(home.run("shop", "rescue", "s").err, /Did you mean/);
  assert.match(home.run("shop", "-C", "../shpo", "log", "x").err, /Did you mean \.\.\/shop\?/);
  assert.match(home.run("shop", "show", "src/made.js").err, /Try `backtrail log src\/made.js`/);
  assert.match(home.run("shop", "revert", "last").err, /Did you mean `backtrail revert --last`/);
  assert.match(home.run("shop", "restore", "src").err, /Try `backtrail rescue src`/);
  assert.doesNotMatch(home.run("shop", "log", "unheard-of.js").err, /Did you mean/);
  for (const [{ id }] of [home.json("shop", "list"), home.json("shop", "changes")]) {
    const slip = id.slice(0, -1) + (id.endsWith("0") ? "1" : "0");
    assert.match(home.run("shop", "show", slip).err, new RegExp(`Did you mean ${id}\\?`));
  }
  for (const words of [["resuce"], ["help", "resuce"]])
    assert.match(home.run("shop", ...words).err, /a similar subcommand exists: 'rescue'/);
});

test("a mistyped folder gets a suggestion, whether it is on disk or has only history", (t) => {
  const { home } = start(t);
  home.write("notes/drafts/a.txt", "a");
  for (const words of [
    ["-C", "ntoes/drafts", "status"],
    ["protect", "ntoes/drafts"],
    ["roots", "add", "notes/darfts"],
  ])
    assert.match(home.run("", ...words).err, /Did you mean \S*notes\/drafts\?/, words.join(" "));
  assert.doesNotMatch(home.run("", "protect", "ntoes/other").err, /Did you mean/);
  fs.rmSync(home.path("shop"), { recursive: true });
  assert.match(home.run("", "rescue", "shpo").err, /Did you mean shop\?/);
});
