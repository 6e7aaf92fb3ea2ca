import { expect, test, vi } from "vitest";

import { deferred, withBackend } from "./testing";

test("a new search stops the one before, whose matches and report are dropped", async () => {
  const slow = deferred();
  const stopGrep = vi.fn(async () => null);
  await withBackend({ grep: async (number) => (number === 1 ? slow.promise : { files: 2 }), stopGrep });
  vi.stubGlobal("requestAnimationFrame", (draw) => draw());
  const { grep } = await import("./grep.svelte");
  const first = grep.start("old", {});
  await grep.start("new", {});
  expect(stopGrep).toHaveBeenLastCalledWith(1);

  grep.take(1, [{ path: "/p/old" }]);
  grep.take(2, [{ path: "/p/new" }]);
  slow.resolve({ files: 1 });
  await first;
  expect([grep.files, grep.report]).toEqual([[[{ path: "/p/new" }]], { files: 2 }]);
});
