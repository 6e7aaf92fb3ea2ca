// The only file that talks to Tauri.
import { invoke } from "@tauri-apps/api/core";
import { listen } from "@tauri-apps/api/event";

import type {
  AbsPath,
  Activity,
  Agent,
  AppEvent,
  CheckpointReport,
  Choice,
  Comparison,
  DatabaseDiff,
  Day,
  EngineEvent,
  Failure,
  FileDiff,
  FilePage,
  Filter,
  ForgetPlan,
  Geometry,
  GrepReport,
  HookPlan,
  Hunk,
  Limits,
  LoggedRestore,
  Lookup,
  Loss,
  Note,
  Outlook,
  Overview,
  PinReport,
  Preferences,
  Preview,
  Protection,
  ProtectReport,
  PrunePlan,
  PruneReport,
  Report,
  SettingsView,
  SnapshotRef,
  StoreDetail,
  TablePage,
  TableScope,
  TimelineRow,
  UndoState,
  VaultUse,
  Version,
  Visit,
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

export interface Revert {
  snapshot: SnapshotRef;
  /** All that changed, if there are none. */
  paths: AbsPath[];
  prompt: boolean;
  /** By the id of each conflict. */
  choices: Record<string, Choice>;
}

export interface TableRestore {
  snapshot: SnapshotRef;
  path: AbsPath;
  scope: TableScope;
}

export interface CheckpointDetails {
  label: string | null;
  tags: string[];
  /** From the project's top. */
  paths: string[];
}

export const backend = {
  overview: () => invoke<Overview>("overview"),
  stores: () => invoke<StoreDetail[]>("stores"),
  /** Null if the snapshot is not a note. */
  note: (snapshot: SnapshotRef) => invoke<Note | null>("note", { snapshot }),
  days: (filter: Filter) => invoke<Day[]>("days", { filter }),
  activity: (filter: Filter) => invoke<Activity>("activity", { filter }),
  snapshots: (filter: Filter, offset: number, limit: number) =>
    invoke<TimelineRow[]>("snapshots", { filter, offset, limit }),
  files: (filter: Filter, onlyDeleted: boolean, limit: number) =>
    invoke<FilePage>("files", { filter, onlyDeleted, limit }),
  compare: (snapshot: SnapshotRef) => invoke<Comparison>("compare", { snapshot }),
  versions: (path: AbsPath) => invoke<Version[]>("versions", { path }),
  /** A side that is null is the disk. */
  fileDiff: (path: AbsPath, left: SnapshotRef | null, right: SnapshotRef | null) =>
    invoke<FileDiff>("file_diff", { path, old: left, new: right }),
  compareTables: (path: AbsPath, left: SnapshotRef, right: SnapshotRef | null, page: TablePage) =>
    invoke<DatabaseDiff>("compare_tables", { path, old: left, new: right, page }),
  /** Its matches come as events. */
  grep: (search: number, text: string, filter: Filter) => invoke<GrepReport>("grep", { search, text, filter }),
  stopGrep: (search: number) => invoke<null>("stop_grep", { search }),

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
  /** With no time, the last that is known of each file. */
  planAt: (paths: AbsPath[], time: string | null, elsewhere: boolean) =>
    invoke<Preview | null>("plan_at", { paths, time, elsewhere }),
  planBeforePrompt: (snapshot: SnapshotRef) => invoke<Preview>("plan_before_prompt", { snapshot }),
  planHunk: (snapshot: SnapshotRef, path: AbsPath, { lines }: Hunk, shown: string) =>
    invoke<Preview>("plan_hunk", { snapshot, path, lines, shown }),
  planRevert: (revert: Revert) => invoke<Preview>("plan_revert", { ...revert }),
  planTables: (restore: TableRestore) => invoke<Preview>("plan_tables", { ...restore }),
  planUndelete: (filter: Filter) => invoke<Preview>("plan_undelete", { filter }),
  planReverse: (restore: number) => invoke<Preview>("plan_reverse", { restore }),
  planFinish: (restore: number) => invoke<Preview>("plan_finish", { restore }),
  planAgain: (plan: string, purge?: boolean) => invoke<Preview>("plan_again", { plan, purge }),
  apply: (plan: string) => invoke<Report>("apply", { plan }),
  undoState: (project?: AbsPath) => invoke<UndoState>("undo_state", { project }),
  restores: () => invoke<LoggedRestore[]>("restores"),

  setPinned: (snapshot: SnapshotRef, pinned: boolean) => invoke<PinReport>("set_pinned", { snapshot, pinned }),
  limits: () => invoke<Limits>("limits"),
  outlook: (limits: Limits) => invoke<Outlook>("outlook", { limits }),
  planPrune: (limits: Limits) => invoke<PrunePlan>("plan_prune", { limits }),
  prune: (plan: string, stores: AbsPath[], tools: string[]) => invoke<PruneReport>("prune", { plan, stores, tools }),

  checkpoint: (project: AbsPath, details: CheckpointDetails) =>
    invoke<CheckpointReport>("checkpoint", { project, ...details }),
  /** With no project it asks for a folder; null if the user closed the dialog. */
  protect: (project?: AbsPath) => invoke<ProtectReport | null>("protect", { project }),
  unprotect: (project: AbsPath) => invoke<AbsPath>("unprotect", { project }),
  protection: (project: AbsPath) => invoke<Protection>("protection", { project }),
  losses: () => invoke<Loss[]>("losses"),
  planBringBack: (project: AbsPath) => invoke<Preview>("plan_bring_back", { project }),
  planHook: (agent: Agent, installs: boolean) => invoke<HookPlan>("plan_hook", { agent, installs }),
  applyHook: (agent: Agent, installs: boolean, plan: string) => invoke<null>("apply_hook", { agent, installs, plan }),
  planForget: (path: AbsPath) => invoke<ForgetPlan>("plan_forget", { path }),
  forget: (path: AbsPath, plan: string) => invoke<null>("forget", { path, plan }),
  /** Sets the cap first, if one is given. */
  vaultUse: (cap?: number) => invoke<VaultUse>("vault_use", { cap }),

  openInEditor: (snapshot: SnapshotRef, path: AbsPath) => invoke<null>("open_in_editor", { snapshot, path }),
  openInDiffTool: (path: AbsPath, left: SnapshotRef | null, right: SnapshotRef | null) =>
    invoke<null>("open_in_diff_tool", { path, old: left, new: right }),
  /** With no snapshot, the file on disk. */
  reveal: (snapshot: SnapshotRef | null, path: AbsPath) => invoke<null>("reveal", { snapshot, path }),

  takeVisit: () => invoke<Visit | null>("take_visit"),
  lookForBrought: () => invoke<Lookup[]>("look_for_brought"),
  chooseFiles: () => invoke<null>("choose_files"),

  settings: () => invoke<SettingsView>("settings"),
  setPreferences: (preferences: Preferences) => invoke<null>("set_preferences", { preferences }),
  editSettings: () => invoke<null>("edit_settings"),
  geometry: () => invoke<Geometry>("geometry"),
  saveGeometry: (geometry: Geometry) => invoke<null>("save_geometry", { geometry }),

  addHome: () => invoke<null>("add_home"),
  chooseRoots: () => invoke<null>("choose_roots"),
  removeRoot: (root: AbsPath) => invoke<null>("remove_root", { root }),
  chooseStore: () => invoke<null>("choose_store"),
  removeStore: (place: AbsPath) => invoke<null>("remove_store", { place }),
  /** Asks where the project is now, and gives that place; null if the user closed the dialog. */
  locate: (project: AbsPath) => invoke<AbsPath | null>("locate", { project }),
  searchAgain: () => invoke<null>("search_again"),
  isSearching: () => invoke<boolean>("is_searching"),

  onAppEvent: (handle: (event: AppEvent) => void) => listen<AppEvent>("app", ({ payload }) => handle(payload)),
  onEngineEvent: (handle: (event: EngineEvent) => void) =>
    listen<EngineEvent>("engine", ({ payload }) => handle(payload)),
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
