// The only file that talks to Tauri.
import { invoke } from "@tauri-apps/api/core";
import { listen } from "@tauri-apps/api/event";

import type {
  AbsPath,
  Activity,
  Comparison,
  Day,
  EngineEvent,
  Failure,
  FileDiff,
  Filter,
  Overview,
  Preview,
  Report,
  Snapshot,
  SnapshotRef,
  UndoState,
  Version,
} from "./wire";

export interface RestoreOptions {
  /** Files and folders; all of the snapshot if there are none. */
  paths?: AbsPath[];
  /** Ask where to, instead of restoring in place. */
  elsewhere?: boolean;
  oneFile?: boolean;
  purge?: boolean;
  /** The `disk` of the diff that the user is looking at. */
  shown?: string | null;
}

export const backend = {
  overview: () => invoke<Overview>("overview"),
  days: (filter: Filter) => invoke<Day[]>("days", { filter }),
  activity: (filter: Filter) => invoke<Activity>("activity", { filter }),
  snapshots: (filter: Filter, offset: number, limit: number) =>
    invoke<Snapshot[]>("snapshots", { filter, offset, limit }),
  compare: (snapshot: SnapshotRef) => invoke<Comparison>("compare", { snapshot }),
  versions: (path: AbsPath) => invoke<Version[]>("versions", { path }),
  /** A side that is null is the disk. */
  fileDiff: (path: AbsPath, left: SnapshotRef | null, right: SnapshotRef | null) =>
    invoke<FileDiff>("file_diff", { path, old: left, new: right }),

  /** Null if the user closed the dialog that asks where to. */
  planRestore: (snapshot: SnapshotRef, options: RestoreOptions) =>
    invoke<Preview | null>("plan_restore", {
      snapshot,
      paths: [],
      elsewhere: false,
      oneFile: false,
      purge: false,
      ...options,
    }),
  planReverse: (restore: number) => invoke<Preview>("plan_reverse", { restore }),
  planFinish: (restore: number) => invoke<Preview>("plan_finish", { restore }),
  planAgain: (plan: string, purge?: boolean) => invoke<Preview>("plan_again", { plan, purge }),
  apply: (plan: string) => invoke<Report>("apply", { plan }),
  undoState: (project?: AbsPath) => invoke<UndoState>("undo_state", { project }),

  addHome: () => invoke<null>("add_home"),
  chooseRoots: () => invoke<null>("choose_roots"),
  removeRoot: (root: AbsPath) => invoke<null>("remove_root", { root }),
  searchAgain: () => invoke<null>("search_again"),
  isSearching: () => invoke<boolean>("is_searching"),

  onEvent: (handle: (event: EngineEvent) => void) => listen<EngineEvent>("engine", ({ payload }) => handle(payload)),
};

/** The engine rejects with a `Failure`; anything else is dressed as one. */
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
