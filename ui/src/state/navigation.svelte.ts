// Which view is on show, and which dialog is over it.
import { asFailure, backend } from "../lib/backend";
import { unlessEqual } from "../lib/tasks";
import type { Change, Failure, Lookup, SnapshotRef } from "../lib/wire";
import { reviewer } from "./reviewer.svelte";
import { selection } from "./selection.svelte";
import { timeline } from "./timeline.svelte";

/** The sidebar's pages, each with its views. The first is where the page opens. */
export const PAGES = {
  home: { title: "Home", tabs: { home: "Home" } },
  timeline: { title: "Timeline", tabs: { timeline: "Changes", files: "Files", inside: "Inside files" } },
  lost: { title: "Lost files", tabs: { lost: "By what took them", deleted: "File by file" } },
  protection: { title: "Protection", tabs: { protection: "Protection" } },
  stores: {
    title: "Sources and storage",
    tabs: { stores: "Stores", snapshots: "Snapshots", pinned: "Pinned", restores: "Restores" },
  },
};

export type Page = keyof typeof PAGES;
/** "brought" is the history of what the user dropped on the window, or opened with it. */
export type View = { [Name in Page]: keyof (typeof PAGES)[Name]["tabs"] }[Page] | "brought";
type Dialog = "folders" | "settings" | "keys" | "problems";

class Navigation {
  view = $state<View>("home");
  showsChart = $state(false);
  dialog = $state<Dialog | null>(null);
  isDragging = $state(false);

  /** The files and folders that the user dropped or opened, or null while their projects are searched. */
  brought = $state.raw<Lookup[] | null>(null);
  broughtAs = $state<"files" | "snapshots">("files");
  failure = $state.raw<Failure | null>(null);
  #lastBringing = 0;
  /** Where closing a file's history leads. */
  #before:
    | {
        view: View;
        change: Change | string | null;
        filters: Pick<typeof timeline, "project" | "agent" | "search" | "range">;
      }
    | undefined;

  readonly page = $derived((Object.keys(PAGES) as Page[]).find((page) => this.view in PAGES[page].tabs) ?? "timeline");
  readonly listsFiles = $derived(
    ["deleted", "files"].includes(this.view) || (this.view === "brought" && this.broughtAs === "files"),
  );
  readonly listsSnapshots = $derived(
    ["snapshots", "pinned"].includes(this.view) || (this.view === "brought" && !this.listsFiles),
  );
  /** Whether the filters apply to what is on show. */
  readonly isFilterable = $derived(!["home", "protection", "stores"].includes(this.view));
  readonly hasChart = $derived(this.showsChart && this.isFilterable);

  show(view: View): void {
    if (view === "brought" && this.view !== view) {
      const { project, agent, search, range } = timeline;
      this.#before = {
        view: this.view,
        change: reviewer.mark ?? reviewer.id,
        filters: { project, agent, search, range },
      };
    }
    if (view !== this.view) {
      reviewer.open(null, false);
      selection.clear();
    }
    this.view = view;
    this.#lastBringing++;
    timeline.pinned = view === "pinned" || undefined;
    timeline.paths = selection.scope = undefined;
    // A filter that the view has no control for must not narrow it unseen.
    if (!this.isFilterable) timeline.clearFilters();
    if (!this.listsSnapshots) timeline.store = timeline.tool = undefined;
    if (view !== "timeline") timeline.agent = undefined;
  }

  /** Opens a change's review, on the whole timeline. */
  showChange(change: Change | string): void {
    this.show("timeline");
    timeline.clearFilters();
    reviewer.open(change);
  }

  /** Leaves a file's history for the view that led to it, and any other view for Home. */
  goBack(): void {
    const before = this.view === "brought" ? this.#before : undefined;
    this.show(before?.view ?? "home");
    Object.assign(timeline, before?.filters);
    if (before?.change) reviewer.open(before.change);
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
  showFile(path: string, version?: SnapshotRef): void {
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

  /** Call before setting a filter. It leaves the views that have none. */
  leaveForFilter(): void {
    if (!this.isFilterable) this.show("timeline");
  }

  isOpen(dialog: Dialog): boolean {
    return this.dialog === dialog;
  }

  setOpen(dialog: Dialog, isOpen: boolean): void {
    if (isOpen || this.dialog === dialog) this.dialog = isOpen ? dialog : null;
  }
}

export const navigation = new Navigation();
