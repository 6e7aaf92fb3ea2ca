// Seeded histories, held against a model of what each command should do.
import assert from "node:assert/strict";
import test from "node:test";

import { Chance, Tally, during, seeds, sized } from "../support/chance.js";
import { Home } from "../support/home.js";
import { Model } from "../support/model.js";
import { HOUR, TimelineModel } from "../support/timeline-model.js";

/** Few, so that they keep meeting. */
const PATHS = ["a", "b", "c", "a/x", "a/y", "b/x", "a/x/deep"];

function start(t) {
  const home = new Home(t);
  home.write("outside/x", "not ours");
  const outside = home.fingerprint("outside");
  home.cleanups.push(() => assert.deepEqual(home.fingerprint("outside"), outside, "a link was followed"));
  const kinds = {
    nothing: () => undefined,
    file: (word) => `file 644 ${word}`,
    program: (word) => `file 755 ${word}`,
    "empty-file": () => "file 644 ",
    "empty-folder": () => "folder",
    "link-to-file": () => `link ${home.path("outside/x")}`,
    "link-to-folder": () => `link ${home.path("outside")}`,
    "broken-link": (word) => `link ${word}`,
  };
  return { model: new Model(home), kinds };
}

for (const purge of [false, true]) {
  test(`every kind meets every other in a restore ${purge ? "with" : "without"} purge, its undo and its redo`, (t) => {
    const { model, kinds } = start(t);
    const names = [...Object.keys(kinds), "full-folder"];
    const lay = (side) => {
      for (const pair of names.flatMap((stored) => names.map((live) => [stored, live]))) {
        const [file, word] = [pair.join("_"), `side${side}`];
        model.edit(file, kinds[pair[side]]?.(word));
        if (pair[side] === "full-folder") model.edit(`${file}/x`, kinds.file(word));
      }
    };
    lay(0);
    const snapshot = model.checkpoint();
    lay(1);
    model.restore(snapshot, purge);
    for (const verb of ["undo", "redo", "undo"]) assert.ok(model.reverse(verb));
    model.audit();
  });
}

for (const seed of seeds(sized(2, 40))) {
  test(`random edits, checkpoints, restores, undos, redos and prunes, from seed ${seed}`, (t) => {
    const [{ model, kinds }, chance, tally] = [start(t), new Chance(seed), new Tally()];
    const edit = () => {
      const [file, state] = [chance.pick(PATHS), chance.pick(Object.values(kinds))(`v${chance.below(5)}`)];
      model.edit(file, state);
      return `edit ${file} ${state}`;
    };
    const checkpoint = () => `checkpoint ${model.checkpoint().id}`;
    const restore = () => {
      const choices = model.snapshots.filter(({ isCheckpoint }) => isCheckpoint);
      if (choices.length === 0) return checkpoint();
      const [snapshot, purge] = [chance.pick(choices), chance.below(2) === 0];
      model.restore(snapshot, purge);
      return `restore ${snapshot.id} ${purge ? "--purge" : ""}`;
    };
    const reverse = (verb) => () => {
      if (model.stacks[verb].length === 0) return edit();
      return model.reverse(verb) ? verb : `tangled-${verb}`;
    };
    const prune = () => `prune of ${model.prune(1 + chance.below(3))}`;
    const [undo, redo] = [reverse("undo"), reverse("redo")];
    const actions = [edit, edit, edit, checkpoint, checkpoint, restore, restore, undo, undo, undo, redo, redo, prune];

    const story = [];
    while (story.length < 80) {
      story.push(during(`after\n${story.join("\n")}\nin ${JSON.stringify(model.tree())}`, chance.pick(actions)));
      tally.add(story.at(-1).split(" ")[0]);
    }
    during(`after\n${story.join("\n")}`, () => model.audit());
    t.diagnostic(String(tally));
  });
}

/** The clock runs ahead of the files' own times, or behind them. Neither may be believed. */
const TIMELINES = [
  { name: "a slider at 5 days", days: 5, startHours: 0 },
  { name: "a vault past its cap", days: 365, capMiB: 1, startHours: -24 * 400 },
];

for (const [{ name, ...limits }, seed] of TIMELINES.flatMap((one) => seeds(sized(1, 20)).map((seed) => [one, seed]))) {
  test(`hooks, moves and passing days with ${name}, from seed ${seed}`, (t) => {
    const [model, chance, tally] = [new TimelineModel(new Home(t), limits), new Chance(seed), new Tally()];
    const folder = () => chance.pick(["src", "lib", "docs"]);
    const file = () => `${folder()}/${chance.pick(["a", "b"])}`;
    const content = () => new Chance(chance.below(1000)).bytes(60_000);
    const actions = {
      write: () => model.write(file(), content()),
      edit: () => model.editWithHook(file(), content()),
      remove: () => model.remove(chance.pick([file, file, folder])()),
      move: () =>
        model.move(
          ...chance.pick([
            [file(), file()],
            [folder(), folder()],
          ]),
        ),
      hook: () => model.shellHook(),
      checkpoint: () => model.checkpoint(),
      wait: () => model.wait(chance.pick([2, 20, 47, 100, 200]) * HOUR),
    };
    const weighted = [...Object.keys(actions), "write", "write", "edit", "hook", "hook", "wait"];

    const story = [];
    while (story.length < 120) {
      story.push(chance.pick(weighted));
      tally.add(story.at(-1));
      during(`after ${story.join(" ")}`, () => {
        actions[story.at(-1)]();
        if (story.length % 30 === 0) model.assertEveryMomentComesBack();
      });
    }
    model.assertMomentsComeBackInPlace();
    assert.ok(model.pruned() > 0, "nothing was ever pruned");
    t.diagnostic(`${tally}; ${model.pruned()} pruned`);
  });
}
