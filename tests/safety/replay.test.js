// Random edits, reads and hand edits. Whatever is not called approximate must be a content that the file really had.
import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";

import { Chance, during, seeds, sized, Tally } from "../support/chance.js";
import { Home } from "../support/home.js";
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
  const session = () => new Transcript(home, "p").prompt("Go on");
  for (const name of NAMES) home.write(`p/${name}`, text(chance.pick(["", "\ufeff"])));
  let agent = session();
  /** Each act says what its record `shows` of the file, or what it changed `byHand` and how to `blur` that. */
  const showing = (shows, act) => (name) => (act(name), { shows });
  const edit = (name) => {
    const isRepeated = read(name).length < 5000;
    agent.edit(name, someWord(name), word());
    return { shows: isRepeated ? ["words"] : [] };
  };
  const write = showing(["words", "endings"], (name) => agent.write(name, text("")));
  const retype = (name) => {
    const [old, typed] = [someWord(name), word()];
    home.write(`p/${name}`, read(name).replace(old, typed));
    return { byHand: "words", blur: (text) => text.replace(typed, old) };
  };
  const acts = [
    edit,
    edit,
    edit,
    write,
    write,
    showing(["words"], (name) => agent.read(name)),
    showing(["words"], (name) => agent.read(name, 1, 2).read(name, 3)),
    showing(["words", "endings"], (name) => agent.bash(`cat ${name}`)),
    showing([], (name) => agent.bash(`sed -i s/${someWord(name)}/${word()}/ ${name}`)),
    showing([], (name) => {
      home.write("p/tidy.sh", `sed -i s/${someWord(name)}/${word()}/ ${name}`);
      agent.bash("sh tidy.sh");
    }),
    retype,
    retype,
    (name) => {
      home.write(`p/${name}`, read(name).replace(/\r?\n/g, chance.pick(["\n", "\r\n"])));
      return { byHand: "endings", blur: (text) => text.replaceAll("\r", "") };
    },
    showing([], () => (agent = session())),
    showing([], () => home.json("p", "list")),
  ];
  const lives = Object.fromEntries(NAMES.map((name) => [name, [{ text: read(name) }]]));
  for (let step = 0; step < 30; step++) {
    const [act, name] = [chance.pick(acts), chance.pick(NAMES)];
    lives[name].push({ ...act(name), text: read(name) });
  }
  if (chance.below(2) === 0) for (const name of NAMES) fs.rmSync(home.path("p", name));
  return lives;
}

/** The hand edits among `steps` that come before any record that would show them. */
function unseen(steps) {
  const shown = new Set();
  return steps.filter(({ shows = [], byHand }) => {
    for (const aspect of shows) shown.add(aspect);
    return byHand && !shown.has(byHand);
  });
}

/** Whether `text` differs from some true content only by hand edits that no record between the two shows. */
function differsOnlyUnseen(life, text) {
  return life.some((step, place) => {
    const [earlier, later] = [unseen(life.slice(0, place + 1).reverse()), unseen(life.slice(place + 1))];
    const blurred = (content) => [...later.toReversed(), ...earlier].reduce((left, { blur }) => blur(left), content);
    return blurred(text) === blurred(step.text);
  });
}

test("an exact version is always true, and a rebuilt one unless a hand edit left no trace", (t) => {
  const tally = new Tally();
  for (const seed of seeds(sized(12, 400))) {
    const home = new Home(t);
    const lives = play(home, new Chance(seed));
    during(`seed ${seed}`, () => {
      for (const name of NAMES) {
        for (const { snapshot, state, fidelity, how } of home.json("p", "log", name)) {
          if (state !== "present") continue;
          const text = home.run("p", "cat", snapshot, name).bytes.toString();
          const isTrue = lives[name].some((step) => step.text === text);
          const mayBeWrong =
            fidelity === "approximate" || (fidelity === "rebuilt" && differsOnlyUnseen(lives[name], text));
          assert.ok(isTrue || mayBeWrong, `${name} was never as in ${snapshot}, which is ${fidelity}: ${how}`);
          tally.add(`${isTrue ? "true" : "wrong"} and ${fidelity}`);
        }
      }
    });
  }
  t.diagnostic(`${tally}`);
  for (const kind of ["true and exact", "true and rebuilt", "wrong and approximate"]) assert.ok(tally.has(kind), kind);
});
