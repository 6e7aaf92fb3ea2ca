// The only file that talks to Tauri. The calls themselves are generated into wire.ts from the app's table of calls.
import { invoke } from "@tauri-apps/api/core";
import { listen } from "@tauri-apps/api/event";

import { type AppEvent, callsThrough, type EngineEvent, type Failure, type SnapshotRef } from "./wire";

export const backend = {
  ...callsThrough((name, args) => invoke("call", { call: { name, args } })),
  onAppEvent: (handle: (event: AppEvent) => void) => listen<AppEvent>("app", ({ payload }) => handle(payload)),
  onEngineEvent: (handle: (event: EngineEvent) => void) =>
    listen<EngineEvent>("engine", ({ payload }) => handle(payload)),
};

/** The engine rejects with a `Failure`; anything else that is thrown is wrapped in one. */
export function asFailure(thrown: unknown): Failure {
  const isFailure = typeof thrown === "object" && thrown !== null && "code" in thrown && "message" in thrown;
  return isFailure ? (thrown as Failure) : { code: "io", message: String(thrown), path: null };
}

export function refOf({ id, project }: SnapshotRef): SnapshotRef {
  return { id, project };
}

export function isSame(a: SnapshotRef | null | undefined, b: SnapshotRef | null | undefined): boolean {
  return a?.id === b?.id && a?.project === b?.project;
}
