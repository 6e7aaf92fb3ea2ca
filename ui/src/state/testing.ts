// For the state modules' tests: stands in for the app, so that a test decides when and how each call is answered.
import { vi } from "vitest";

import type { backend as realBackend } from "../lib/backend";

type Backend = typeof realBackend;

// The first test of a file also compiles the modules, which is slow on a busy machine.
vi.setConfig({ testTimeout: 60_000 });

/** Loads fresh state modules, whose calls go to `answers`. Any other call fails. */
export async function withBackend(answers: Partial<Record<keyof Backend, unknown>>): Promise<void> {
  vi.resetModules();
  vi.stubGlobal("window", { setTimeout: () => 0 });
  vi.stubGlobal("document", { activeElement: null });
  const { backend } = await import("../lib/backend");
  for (const name of Object.keys(backend)) Reflect.set(backend, name, () => Promise.reject(`unexpected call: ${name}`));
  Object.assign(backend, answers);
}

/** An answer that arrives when the test says so. */
export function deferred<T>(): { promise: Promise<T>; resolve: (value: T) => void } {
  let resolve!: (value: T) => void;
  const promise = new Promise<T>((settle) => (resolve = settle));
  return { promise, resolve };
}
