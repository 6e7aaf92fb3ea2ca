// A scene, as in scenes.js: undoing a command that harmed git's history and a folder outside the project.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { isDeepStrictEqual as same } from "node:util";

import { Session } from "./session.js";

const ACCIDENT =
  "rm -rf ~/notes; git reset -q --hard HEAD~1; git branch -qD idea; git stash drop -q; git gc -q --prune=now";
const WORK = `git init -qb main --template=; echo one > a; git add a; git commit -qm one
  git switch -qc idea; echo idea > b; git add b; git commit -qm idea; git switch -q main
  echo two > a; git commit -qam two; echo stashed > a; git stash -q; echo staged > a; git add a`;

export function revertingGit(home) {
  const sh = (script) => execFileSync("sh", ["-ec", script], { cwd: home.path("p"), env: home.env, encoding: "utf8" });
  // Whatever a half-done restore leaves, no ref may name an object that is not there.
  const inGit = () => sh("git fsck --no-dangling; git for-each-ref; git stash list --format=%H; git ls-files --stage");
  const state = () => [inGit(), home.read("p/a"), home.exists("notes") && home.fingerprint("notes")];
  home.write(".gitconfig", "[user]\nname = A\nemail = a@example.com\n");
  home.write("notes/plan.md", "the only copy");
  home.write("p/a", "");
  sh(WORK);
  const good = state();
  new Session(home, "p").run(ACCIDENT);
  const harmed = state();
  const args = ["revert", "--last", "--yes"];
  const verify = ({ status }, { finish }) => {
    inGit();
    if (status === 0) assert.deepEqual(state(), good, "success is reported only for what was written");
    const isInterrupted = home.json("p", "recover").length > 0;
    if (isInterrupted) home.json("p", "recover", finish ? "--finish" : "--undo", "--yes");
    if (status === 3 && !same(state(), harmed)) home.json("p", "undo", "--yes");
    const isGood = same(state(), good);
    assert.deepEqual(state(), (isInterrupted ? finish : isGood) ? good : harmed);
    assert.equal(sh("find . ../notes -name '*.lock' -o -name '.backtrail-*' 2>/dev/null || true"), "");

    home.json("p", ...(isGood ? ["undo", "--yes"] : args));
    assert.deepEqual(state(), isGood ? harmed : good);
    assert.deepEqual(home.json("p", "check").problems, []);
    return isInterrupted ? "interrupted" : isGood ? "done" : "refused";
  };
  return { args, verify };
}
