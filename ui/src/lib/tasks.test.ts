import { expect, test } from "vitest";

import { coalesced } from "./tasks";

test("a burst of calls becomes one more run, which sees the last change", async () => {
  let state = 0;
  const seen: number[] = [];
  const run = coalesced(async () => {
    seen.push(state);
    await Promise.resolve();
  });
  await Promise.all([1, 2, 3, 4].map((value) => ((state = value), run())));
  expect(seen).toEqual([1, 4]);
});
