// The filters that every view shares, and the list of snapshots that they select, loaded a page at a time.
import { asFailure, backend, isSame } from "../lib/backend";
import { daysOf } from "../lib/layout";
import { termsOf } from "../lib/matches";
import { coalesced, isEqual, unlessEqual } from "../lib/tasks";
import type { Activity, Day, Failure, Filter, SnapshotRef, TimelineRow } from "../lib/wire";

const PAGE_SIZE = 100;
const MOST_PAGES_KEPT = 20;

export interface TimeRange {
  label: string;
  since: string;
  until?: string;
}

type Pages = Record<number, TimelineRow[]>;

class Timeline {
  project = $state<string>();
  /** For changes only. The person is "". */
  agent = $state<string>();
  /** These two are for snapshots only. */
  store = $state<string>();
  tool = $state<string>();
  search = $state("");
  range = $state.raw<TimeRange>();
  /** The time that the chart shows; all of it if undefined. */
  zoom = $state.raw<TimeRange>();

  /** These two come with the view, and are not filters to clear. */
  pinned = $state<true>();
  paths = $state.raw<string[]>();

  /** The count for each day, or null until loaded. After a new filter it covers only the first page until `count` has run. */
  days = $state.raw<Day[] | null>(null);
  activity = $state.raw<Activity | null>(null);
  failure = $state.raw<Failure | null>(null);
  /** The filter that `days` and the pages were loaded for. */
  loadedFilter = $state.raw<Filter>({});
  #pages = $state.raw<Pages>({});

  readonly filter: Filter = $derived({
    project: this.project,
    paths: this.paths,
    store: this.store,
    tool: this.tool,
    pinned: this.pinned,
    search: this.search.trim() || undefined,
    since: this.range?.since,
    until: this.range?.until,
  });
  readonly isFiltered = $derived(
    [this.project, this.store, this.tool, this.filter.search, this.range].some(Boolean) || this.agent !== undefined,
  );
  readonly terms = $derived(termsOf(this.filter.search));
  /** False from a change of view until its rows have come. */
  readonly isOfThisView = $derived(
    this.loadedFilter.pinned === this.pinned && String(this.loadedFilter.paths) === String(this.paths),
  );
  readonly total = $derived(this.days?.reduce((sum, day) => sum + day.snapshots, 0) ?? 0);

  /** Rows that must be loaded: those in view, and the selected one. */
  #wanted: number[] = [0];
  #isStale = true;
  #isCounted = true;
  #chartFilter: Filter | undefined;

  at(index: number): TimelineRow | undefined {
    return this.#pages[Math.floor(index / PAGE_SIZE)]?.[index % PAGE_SIZE];
  }

  /** The row of this snapshot, or -1 if it is not on a loaded page. */
  indexOf(snapshot: SnapshotRef | null | undefined): number {
    for (const [page, rows] of Object.entries(this.#pages)) {
      const row = rows.findIndex((other) => isSame(other, snapshot));
      if (row >= 0) return Number(page) * PAGE_SIZE + row;
    }
    return -1;
  }

  /** What to open first. A pre-restore snapshot holds the very damage that was undone, so it is not offered unasked. */
  get suggestion(): TimelineRow | undefined {
    const isAskedFor = this.loadedFilter.tool || this.loadedFilter.pinned;
    return this.isOfThisView
      ? this.#pages[0]?.find(({ trigger }) => isAskedFor || trigger !== "pre_restore")
      : undefined;
  }

  clearFilters(): void {
    this.project = this.agent = this.store = this.tool = this.range = this.zoom = undefined;
    this.search = "";
  }

  /** A range that does not come from the chart may lie outside it, so the chart widens again. */
  setPeriod(range: TimeRange | undefined): void {
    this.range = range;
    this.zoom = undefined;
  }

  want(indexes: number[]): Promise<void> {
    this.#wanted = indexes.filter((index) => index >= 0);
    return this.#load();
  }

  /** The next load starts afresh. */
  expire(): void {
    this.#isStale = true;
    this.#chartFilter = undefined;
  }

  reload(): Promise<void> {
    this.expire();
    return this.follow();
  }

  /** Loads whatever the filter or the zoom now asks for. The rows come first: the rest reads every snapshot. */
  async follow(): Promise<void> {
    await this.#load();
    await this.count();
    await this.#loadChart();
  }

  /** Resolves once `days` and `total` cover every row. */
  readonly count = coalesced(async () => {
    if (this.#isCounted) return;
    const filter = this.loadedFilter;
    try {
      const days = await backend.days(filter);
      if (filter === this.loadedFilter && !this.#isCounted)
        [this.days, this.#isCounted] = [unlessEqual(this.days, days), true];
    } catch (thrown) {
      this.#isStale = true;
      this.failure = asFailure(thrown);
    }
  });

  readonly #loadChart = coalesced(async () => {
    // The chart shows its own span, with the chosen range marked on it.
    const filter = { ...this.filter, since: this.zoom?.since, until: this.zoom?.until };
    if (isEqual(this.#chartFilter, filter)) return;
    this.#chartFilter = filter;
    try {
      this.activity = unlessEqual(this.activity, await backend.activity(filter));
    } catch (thrown) {
      // The list is marked stale, so that the next load runs and clears the failure.
      this.#chartFilter = undefined;
      this.#isStale = true;
      this.failure = asFailure(thrown);
    }
  });

  readonly #load = coalesced(async () => {
    const filter = this.filter;
    const isNewFilter = !this.days || !isEqual(this.loadedFilter, filter);
    const needsOutline = this.#isStale || isNewFilter;
    const kept = needsOutline || Object.keys(this.#pages).length > MOST_PAGES_KEPT ? {} : this.#pages;
    const pageOf = (index: number): number => Math.floor(Math.max(0, index) / PAGE_SIZE);
    // The margin loads rows before they scroll in, and keeps them loaded when new rows push them down.
    const near = isNewFilter ? [0] : this.#wanted.flatMap((index) => [pageOf(index - 20), pageOf(index + 20)]);
    const missing = near.filter((page, position) => near.indexOf(page) === position && !(page in kept));
    if (!needsOutline && missing.length === 0) return;
    this.#isStale = false;
    try {
      const [pages, days] = await Promise.all([
        Promise.all(missing.map(async (page) => [page, await backend.snapshots(filter, page * PAGE_SIZE, PAGE_SIZE)])),
        needsOutline && !isNewFilter ? backend.days(filter) : undefined,
      ]);
      this.#pages = { ...kept, ...Object.fromEntries(pages) };
      if (needsOutline) {
        this.days = unlessEqual(this.days, days ?? daysOf(this.#pages[0] ?? []));
        this.#isCounted = !isNewFilter;
      }
      this.loadedFilter = unlessEqual(this.loadedFilter, filter);
      this.failure = null;
    } catch (thrown) {
      this.failure = asFailure(thrown);
    }
  });
}

export const timeline = new Timeline();
