import { expect, test, vi } from "vitest";

import { withBackend } from "./testing";

const time = "2026-12-01T12:00:00Z";
const rowAt = (index) => ({ id: `s${index}`, project: "/p", time, trigger: index === 0 ? "pre_restore" : "edit" });

async function load() {
  const snapshots = vi.fn(async (_, offset, limit) => Array.from({ length: limit }, (_, row) => rowAt(offset + row)));
  await withBackend({ snapshots, days: async () => [{ snapshots: 1000 }], activity: async () => ({}) });
  const { timeline } = await import("./timeline.svelte");
  await timeline.follow();
  return { timeline, snapshots };
}

test("only the pages near the wanted rows are loaded, and a new filter starts again at the top", async () => {
  const { timeline, snapshots } = await load();
  await timeline.want([550]);
  expect([timeline.total, timeline.at(550).id, timeline.at(250)]).toEqual([1000, "s550", undefined]);

  timeline.search = " cart ";
  await timeline.follow();
  expect(snapshots.mock.calls.map(([{ search }, offset]) => [search, offset])).toEqual([
    [undefined, 0],
    [undefined, 500],
    ["cart", 0],
  ]);
  expect(timeline.at(550)).toBeUndefined();
});

test("a pre-restore snapshot is opened first only if the user asked for that tool", async () => {
  const { timeline } = await load();
  expect(timeline.suggestion.id).toBe("s1");
  timeline.tool = "pre-restore";
  await timeline.follow();
  expect(timeline.suggestion.id).toBe("s0");
});
