// The search inside history, whose results arrive a file at a time.
import { asFailure, backend } from "../lib/backend";
import type { Failure, Filter, GrepReport, Match } from "../lib/wire";

class Grep {
  /** For each file, its matching versions, newest first. */
  files = $state.raw<Match[][]>([]);
  /** The search's totals, or null while it runs. */
  report = $state.raw<GrepReport | null>(null);
  failure = $state.raw<Failure | null>(null);
  #search = 0;
  #arrived: Match[][] = [];

  async start(text: string, filter: Filter): Promise<void> {
    const search = this.clear();
    try {
      const report = await backend.grep(search, text, filter);
      if (search === this.#search) this.report = report;
    } catch (thrown) {
      if (search === this.#search) this.failure = asFailure(thrown);
    }
  }

  /** Stops the search, and keeps what it has found. */
  stop(): void {
    void backend.stopGrep(this.#search);
  }

  /** Stops the search and drops its results. Returns the number for the next search. */
  clear(): number {
    this.stop();
    this.files = [];
    this.#arrived = [];
    this.report = null;
    this.failure = null;
    return ++this.#search;
  }

  /** Adds one file's matches. The list is updated once a frame, however many arrive. */
  take(search: number, matches: Match[]): void {
    if (search !== this.#search || this.#arrived.push(matches) > 1) return;
    requestAnimationFrame(() => ([this.files, this.#arrived] = [[...this.files, ...this.#arrived], []]));
  }
}

export const grep = new Grep();
