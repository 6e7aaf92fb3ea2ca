// The search inside history, whose results arrive a file at a time.
import { asFailure, backend } from "../lib/backend";
import type { Failure, Filter, GrepReport, Match } from "../lib/wire";

class Grep {
  /** For each file, its matching versions, newest first. */
  files = $state.raw<Match[][]>([]);
  /** Null while it runs. */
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

  /** Keeps what has been found. */
  stop(): void {
    void backend.stopGrep(this.#search);
  }

  /** Gives the number for the next search. */
  clear(): number {
    this.stop();
    [this.files, this.#arrived, this.report, this.failure] = [[], [], null, null];
    return ++this.#search;
  }

  /** Drawn once a frame, however many come. */
  take(search: number, matches: Match[]): void {
    if (search !== this.#search || this.#arrived.push(matches) > 1) return;
    requestAnimationFrame(() => ([this.files, this.#arrived] = [[...this.files, ...this.#arrived], []]));
  }
}

export const grep = new Grep();
