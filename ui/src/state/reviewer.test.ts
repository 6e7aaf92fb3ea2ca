import { expect, test, vi } from "vitest";

import { withBackend } from "./testing";

const files = ["a", "b"].map((name) => ({ path: name, ticked: true, since: "untouched", unavailable: null }));
const diff = (version) => ({ old: { version: "old" }, new: { version }, hunks: [{}, {}, {}] });

async function load(changeDiff) {
  await withBackend({ review: async (id) => ({ change: { id, ended: null, refs: [] }, files }), changeDiff });
  const { reviewer } = await import("./reviewer.svelte");
  reviewer.open("ch-1");
  await vi.waitFor(() => expect(reviewer.isCurrent).toBe(true));
  return reviewer;
}

test("files are named to the engine only while the ticks differ from its own", async () => {
  const reviewer = await load();
  reviewer.tickFiles([files[0]], false);
  reviewer.toggleHunk(files[1], diff("new"), 1);
  expect(reviewer.choices?.files).toEqual([{ path: "b", hunks: [0, 2], shown: "new" }]);
  reviewer.tickFiles([files[0]], true);
  reviewer.toggleHunk(files[1], diff("new"), 1);
  expect(reviewer.choices).toBeNull();
});

test("a file whose diff changes under its ticked hunks is kept whole", async () => {
  const reviewer = await load(async () => diff("newer"));
  reviewer.toggleHunk(files[1], diff("new"), 1);
  await reviewer.loadDiff("b");
  expect(reviewer.choices?.files).toEqual([{ path: "a", hunks: null, shown: null }]);
});
