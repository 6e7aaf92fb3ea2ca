// Lists of changes. Only a stretch of each is loaded, which slides as the reader scrolls.
import { SvelteMap } from "svelte/reactivity";

import { asFailure, backend } from "../lib/backend";
import { fileCount } from "../lib/changes";
import { coalesced, isEqual, unlessEqual } from "../lib/tasks";
import type { Change, ChangeFilter, ChangeGroup, Failure, LineCounts } from "../lib/wire";
import { timeline } from "./timeline.svelte";

const STRIDE = 20;
const MOST_LOADED = 100;
const COUNTED_AT_ONCE = 6;
/** Counting waits until the click or the key that brought the rows has been answered. */
const COUNTED_AFTER_MS = 150;
/** Enough to say which path a search found. */
const FILES_LISTED = 8;

class ChangeList {
  /** Newest first, or null until loaded. */
  groups = $state.raw<ChangeGroup[] | null>(null);
  /** How many newer groups are not loaded. */
  offset = $state(0);
  hasOlder = $state(false);
  failure = $state.raw<Failure | null>(null);
  /** The filter that `groups` were loaded for. */
  loadedFilter = $state.raw<ChangeFilter | null>(null);
  readonly #filter: () => ChangeFilter;
  readonly #first: number;
  #wanted: { offset: number; limit: number };

  constructor(filter: () => ChangeFilter, first: number) {
    this.#filter = filter;
    this.#first = first;
    this.#wanted = { offset: 0, limit: first };
  }

  get filter(): ChangeFilter {
    return this.#filter();
  }

  readonly reload = coalesced(async () => {
    const filter = this.filter;
    if (!isEqual(filter, this.loadedFilter)) this.#wanted = { offset: 0, limit: this.#first };
    const { offset, limit } = this.#wanted;
    try {
      const found = await backend.changes(filter, offset, limit + 1, filter.search ? FILES_LISTED : 0);
      if (found.length === 0 && offset > 0) return void this.toNewest();
      const known = Object.fromEntries((this.groups ?? []).map((group) => [group.change.id, group]));
      this.groups = found.slice(0, limit).map((group) => unlessEqual(known[group.change.id] ?? group, group));
      this.offset = offset;
      this.hasOlder = found.length > limit;
      this.loadedFilter = unlessEqual(this.loadedFilter, filter);
      this.failure = null;
    } catch (thrown) {
      this.failure = asFailure(thrown);
    }
  });

  #slide(offset: number, limit: number): Promise<void> {
    this.#wanted = { offset: Math.max(0, offset), limit };
    return this.reload();
  }

  older(): Promise<void> {
    const loaded = this.groups?.length ?? 0;
    const limit = Math.min(MOST_LOADED, loaded + STRIDE);
    return this.#slide(this.offset + loaded + STRIDE - limit, limit);
  }

  newer(): Promise<void> {
    return this.#slide(this.offset - STRIDE, Math.min(MOST_LOADED, (this.groups?.length ?? 0) + STRIDE));
  }

  toNewest(): Promise<void> {
    return this.#slide(0, this.#first);
  }

  async toOldest(): Promise<void> {
    const days = await backend.changeDays(this.filter);
    await this.#slide(days.reduce((sum, day) => sum + day.count, 0) - 2 * STRIDE, 2 * STRIDE);
  }
}

/** The lines that changes added and removed. Counting reads their files, so it follows the rows and never delays them. */
class Tallies {
  readonly #known = new SvelteMap<string, LineCounts | null>();
  /** The state that each change was counted in. */
  #countedAs: Record<string, string> = {};
  #waiting: Change[] = [];

  of(change: Change): LineCounts | null | undefined {
    return this.#known.get(change.id);
  }

  /** Asks for a change to be counted, until the function that it returns is called. */
  want(change: Change): () => void {
    const isKnown = change.ended !== null && this.#countedAs[change.id] === JSON.stringify(change);
    if (!isKnown && fileCount(change) > 0 && this.#waiting.push(change) === 1)
      setTimeout(this.#count, COUNTED_AFTER_MS);
    return () => (this.#waiting = this.#waiting.filter((other) => other !== change));
  }

  readonly #count = coalesced(async () => {
    while (this.#waiting.length > 0) {
      const batch = this.#waiting.splice(0, COUNTED_AT_ONCE);
      // A row without its lines still says how many files changed.
      const counts = await backend.countLines(batch.map(({ id }) => id)).catch(() => []);
      batch.forEach((change, index) => {
        this.#countedAs[change.id] = JSON.stringify(change);
        this.#known.set(change.id, counts[index] ?? null);
      });
    }
  });
}

export const changes = new ChangeList(() => {
  const { project, search, since, until } = timeline.filter;
  return { project, search, since, until, agent: timeline.agent, with_marks: true };
}, STRIDE);
/** What agents did lately, for Home. */
export const lately = new ChangeList(() => ({ only_agents: true }), 8);
export const tallies = new Tallies();
