import { expect, test, vi } from "vitest";

import { deferred, withBackend } from "./testing";

const snapshot = { id: "abcd", project: "/p" };

test("a diff that arrives after another file was chosen is never shown", async () => {
  const slow = deferred();
  const next = deferred();
  const fileDiff = vi.fn().mockReturnValueOnce(slow.promise).mockReturnValueOnce(next.promise);
  await withBackend({ fileDiff, versions: async () => [] });
  const { selection } = await import("./selection.svelte");
  await selection.openFile("/p/a", snapshot);
  await selection.openFile("/p/b", snapshot);

  slow.resolve({ path: "/p/a" });
  await vi.waitFor(() => expect(fileDiff).toHaveBeenCalledTimes(2));
  expect([selection.diff, selection.isCurrent]).toEqual([null, false]);
  next.resolve({ path: "/p/b" });
  await vi.waitFor(() => expect([selection.diff, selection.isCurrent]).toEqual([{ path: "/p/b" }, true]));
});

test("choosing the disk for both sides swaps them", async () => {
  await withBackend({ fileDiff: async (path) => ({ path }), versions: async () => [] });
  const { selection } = await import("./selection.svelte");
  await selection.openFile("/p/a", snapshot);
  selection.chooseSide("left", null);
  expect(selection.view).toMatchObject({ left: null, right: snapshot });
});

test("a snapshot that was pruned is closed, and nothing is opened in its place", async () => {
  await withBackend({ compare: () => Promise.reject({ code: "not_found", message: "Gone." }) });
  const { selection } = await import("./selection.svelte");
  selection.open(snapshot);
  await vi.waitFor(() => expect(selection.wasRemoved).toBe(true));
  expect([selection.snapshot, selection.isUsersChoice, selection.failure]).toEqual([null, true, null]);
});
