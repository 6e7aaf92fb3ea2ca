// Which view is on show, and which dialog is over it.
import { asFailure, backend } from "../lib/backend";
import { unlessEqual } from "../lib/tasks";
import type { Failure, Lookup, SnapshotRef } from "../lib/wire";
import { selection } from "./selection.svelte";
import { timeline } from "./timeline.svelte";

export const VIEWS = {
  timeline: "Timeline",
  deleted: "Deleted files",
  pinned: "Pinned",
  restores: "Restores",
  stores: "Stores",
  inside: "Search inside",
};

/** "brought" is the history of what the user dropped on the window, or opened with it. */
export type View = keyof typeof VIEWS | "brought";
type Dialog = "folders" | "settings" | "keys" | "problems";

class Navigation {
  view = $state<View>("timeline");
  dialog = $state<Dialog | null>(null);
  isDragging = $state(false);

  /** The files and folders that the user dropped or opened, or null while their projects are searched. */
  brought = $state.raw<Lookup[] | null>(null);
  broughtAs = $state<"files" | "snapshots">("files");
  failure = $state.raw<Failure | null>(null);
  #lastBringing = 0;

  readonly listsFiles = $derived(this.view === "deleted" || (this.view === "brought" && this.broughtAs === "files"));

  show(view: View): void {
    if (view !== this.view) selection.clear();
    this.view = view;
    this.#lastBringing++;
    timeline.pinned = view === "pinned" || undefined;
    timeline.paths = selection.scope = undefined;
  }

  showBroughtAs(as: "files" | "snapshots"): void {
    if (as !== this.broughtAs) selection.clear();
    this.broughtAs = as;
  }

  /** Shows the history of what the user dropped or opened, starting at `version` if it is given. */
  async showBrought(version: SnapshotRef | null = null): Promise<void> {
    this.show("brought");
    selection.clear();
    timeline.clearFilters();
    this.brought = null;
    this.failure = null;
    this.broughtAs = "files";
    const bringing = this.#lastBringing;
    try {
      const brought = await backend.lookForBrought();
      if (bringing !== this.#lastBringing) return;
      this.brought = brought;
      timeline.paths = selection.scope = brought.map(({ path }) => path);
      if (version && brought[0]) await selection.openFile(brought[0].path, version);
    } catch (thrown) {
      this.failure = asFailure(thrown);
    }
  }

  /** The history of a file that some snapshot is known to hold. */
  showFile(path: string, version: SnapshotRef): void {
    this.show("brought");
    timeline.clearFilters();
    const lookup = { path, is_folder: false, has_history: true, searched: null };
    this.brought = [lookup];
    this.failure = null;
    this.broughtAs = "files";
    timeline.paths = selection.scope = [path];
    void selection.openFile(path, version);
  }

  /** Checks again the dropped paths that had no history, as they may have gained some. */
  async recheck(): Promise<void> {
    const before = this.brought;
    const isLacking = (lookup: Lookup): boolean => !lookup.has_history;
    if (this.view !== "brought" || !before?.some(isLacking)) return;
    const count = (path: string): Promise<number> =>
      backend.files({ paths: [path] }, false, 0).then(
        ({ total }) => total,
        () => 0,
      );
    const now = await Promise.all(
      before.map(async (lookup) => ({ ...lookup, has_history: lookup.has_history || (await count(lookup.path)) > 0 })),
    );
    if (this.brought === before) this.brought = unlessEqual(before, now);
  }

  /** Call before filtering by project or store. It leaves the two views in which such a filter makes no sense. */
  leaveForFilter(): void {
    if (this.view === "brought" || this.view === "stores") this.show("timeline");
  }

  isOpen(dialog: Dialog): boolean {
    return this.dialog === dialog;
  }

  setOpen(dialog: Dialog, isOpen: boolean): void {
    if (isOpen || this.dialog === dialog) this.dialog = isOpen ? dialog : null;
  }
}

export const navigation = new Navigation();
