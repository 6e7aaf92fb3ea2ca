import { expect, test, vi } from "vitest";

import { withBackend } from "./testing";

test("only the plan for the limits on show can be applied", async () => {
  const prune = vi.fn(async () => ({ removed: [], bytes: 0, skipped: [], warnings: [] }));
  await withBackend({
    limits: async () => ({ days: 30, keep: 0 }),
    outlook: async (limits) => ({ limits }),
    planPrune: async (limits) => ({ ...limits, plan: `${limits.days} days` }),
    prune,
  });
  const { retention } = await import("./retention.svelte");
  await retention.reload();
  retention.review();
  await vi.waitFor(() => expect(retention.plan?.plan).toBe("30 days"));

  retention.preview({ days: 90 });
  await retention.apply([], []);
  expect(prune).not.toHaveBeenCalled();
  await vi.waitFor(() => expect(retention.isPlanCurrent).toBe(true));
  await retention.apply(["/p/.backups"], []);
  expect(prune.mock.calls).toEqual([["90 days", ["/p/.backups"], []]]);
});
