// Random edits, reads and hand edits. Whatever is not called approximate must be a content that the file really had.
import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";

import { Chance, during, seeds, sized, Tally } from "../support/chance.js";
import { Home, sha256 } from "../support/home.js";
import { Transcript } from "../support/transcript.js";

const NAMES = ["a.txt", "b.txt", "c.txt"];

function play(home, chance) {
  let serial = 0;
  const word = () => `word${serial++}é`;
  /** A long text is past what an edit's record repeats of it. */
  const text = (bom) => {
    const lines = Array.from({ length: chance.pick([3, 6, 1200]) }, word);
    const ending = chance.pick(["\n", "\r\n"]);
    return bom + lines.join(ending) + chance.pick([ending, ending, ""]);
  };
  const read = (name) => home.read(`p/${name}`);
  const someWord = (name) => chance.pick(read(name).match(/word\d+é/g));
  const byHand = (name, change) => {
    home.write(`p/${name}`, change(read(name)));
    traceless.add(name);
  };
  const session = () => new Transcript(home, "p").prompt("Go on");
  const [truth, traceless] = [new Set(), new Set()];
  for (const name of NAMES) home.write(`p/${name}`, text(chance.pick(["", "\ufeff"])));
  let agent = session();
  const edit = (name) => agent.edit(name, someWord(name), word());
  const acts = [
    edit,
    edit,
    edit,
    (name) => agent.write(name, text("")),
    (name) => agent.write(name, text("")),
    (name) => agent.read(name),
    (name) => agent.read(name, 1, 2).read(name, 3),
    (name) => agent.bash(`cat ${name}`),
    (name) => agent.bash(`sed -i s/${someWord(name)}/${word()}/ ${name}`),
    (name) => {
      home.write("p/tidy.sh", `sed -i s/${someWord(name)}/${word()}/ ${name}`);
      agent.bash("sh tidy.sh");
    },
    // The next edit's record repeats a short file, so this leaves a trace.
    (name) => read(name).length < 5000 && home.write(`p/${name}`, read(name).replace(someWord(name), word())),
    (name) => byHand(name, (old) => old.replace(someWord(name), word())),
    (name) => byHand(name, (old) => old.replace(/\r?\n/g, chance.pick(["\n", "\r\n"]))),
    () => (agent = session()),
    () => home.json("p", "list"),
  ];
  for (let step = 0; step <= 30; step++) {
    if (step > 0) chance.pick(acts)(chance.pick(NAMES));
    for (const name of NAMES) truth.add(`${name} ${sha256(read(name))}`);
  }
  if (chance.below(2) === 0) for (const name of NAMES) fs.rmSync(home.path("p", name));
  return { truth, traceless };
}

test("an exact version is always true, and a rebuilt one unless a hand edit left no trace", (t) => {
  const tally = new Tally();
  for (const seed of seeds(sized(12, 400))) {
    const home = new Home(t);
    const { truth, traceless } = play(home, new Chance(seed));
    during(`seed ${seed}`, () => {
      for (const name of NAMES) {
        for (const { snapshot, state, fidelity, how } of home.json("p", "log", name)) {
          if (state !== "present") continue;
          const isTrue = truth.has(`${name} ${sha256(home.run("p", "cat", snapshot, name).bytes)}`);
          const mayBeWrong = fidelity === "approximate" || (fidelity === "rebuilt" && traceless.has(name));
          assert.ok(isTrue || mayBeWrong, `${name} was never as in ${snapshot}, which is ${fidelity}: ${how}`);
          tally.add(`${isTrue ? "true" : "wrong"} and ${fidelity}`);
        }
      }
    });
  }
  t.diagnostic(`${tally}`);
  for (const kind of ["true and exact", "true and rebuilt", "wrong and approximate"]) assert.ok(tally.has(kind), kind);
});
