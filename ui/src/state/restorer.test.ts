import { expect, test, vi } from "vitest";

import { withBackend } from "./testing";

const snapshot = { id: "abcd", project: "/p" };
const preview = (plan) => ({ plan, project: "/p", write: ["/p/a"], create: [], delete: [] });
const offer = (applies_at_once) => ({ preview: preview("first"), applies_at_once });
const report = { action: "restore", subject: "a", restore: 7, skipped: [], written: ["/p/a"] };

async function load(answers) {
  await withBackend(answers);
  return { ...(await import("./restorer.svelte")), ...(await import("./toasts.svelte")) };
}

test("a plan that the engine lets go at once is applied by its id, and its toast can undo it", async () => {
  const plan = vi.fn(async () => offer(true));
  const apply = vi.fn(async () => report);
  const { restorer, toasts } = await load({ plan, apply });
  await restorer.restore(snapshot, { paths: ["/p/a"], oneFile: true, shown: "disk" });
  expect(apply.mock.calls).toEqual([["first"]]);
  expect([restorer.review, toasts.current.text]).toEqual([null, "Restored a. What was there is saved."]);

  toasts.current.action.run();
  expect(plan).toHaveBeenLastCalledWith({ type: "reverse", details: 7 }, true);
});

test("any other plan waits for the user", async () => {
  const apply = vi.fn(async () => report);
  const { restorer } = await load({ plan: async () => offer(false), apply });
  await restorer.restore(snapshot, { paths: ["/p/a"], oneFile: true, shown: "disk" });
  expect([restorer.review.preview.plan, apply.mock.calls]).toEqual(["first", []]);
  await restorer.confirm();
  expect([restorer.review, apply.mock.calls]).toEqual([null, [["first"]]]);
});

test("a plan that the disk has overtaken is made again and shown, not applied", async () => {
  const apply = vi.fn(() => Promise.reject({ code: "changed", message: "It changed." }));
  const { restorer } = await load({ plan: async () => offer(true), apply, planAgain: async () => preview("second") });
  await restorer.finish(3);
  expect(restorer.review).toMatchObject({ preview: { plan: "second" }, isRenewed: true, isFinish: true });
  expect(apply).toHaveBeenCalledOnce();
});

test("a second click does nothing while the first is at work", async () => {
  const plan = vi.fn(async () => offer(false));
  const { restorer } = await load({ plan });
  await Promise.all([restorer.reverse(2), restorer.reverse(1)]);
  expect(plan.mock.calls).toEqual([[{ type: "reverse", details: 2 }, false]]);
});

test("closing the dialog that asks where to leaves no plan and no message", async () => {
  const { restorer, toasts } = await load({ planElsewhere: async () => null });
  await restorer.restore(snapshot, { elsewhere: true });
  expect([restorer.review, toasts.current, restorer.isBusy]).toEqual([null, null, false]);
});
