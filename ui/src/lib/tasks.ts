// Helpers for ordering asynchronous work, and for avoiding needless redraws.

/**
 * Runs `work` at most once at a time. Calls made meanwhile become one more run, so a burst of events or keys never
 * piles up requests. The promise resolves when a run that began after the call has ended.
 */
export function coalesced(work: () => Promise<void>): () => Promise<void> {
  let running: Promise<void> | undefined;
  let next: Promise<void> | undefined;
  const run = (): Promise<void> => {
    if (!running) return (running = work().finally(() => (running = undefined)));
    const again = (): Promise<void> => {
      next = undefined;
      return run();
    };
    return (next ??= running.then(again, again));
  };
  return run;
}

/** Runs jobs one after another. Dropping them skips those that wait, and signals the one that is running. */
export class Queue {
  #last = Promise.resolve();
  #dropping = new AbortController();

  /** Resolves once the job has ended or been skipped. */
  add(job: (dropped: AbortSignal) => Promise<void>): Promise<void> {
    const { signal } = this.#dropping;
    const run = (): Promise<void> | undefined => (signal.aborted ? undefined : job(signal));
    this.#last = this.#last.then(run, run);
    return this.#last;
  }

  drop(): void {
    this.#dropping.abort();
    this.#last = Promise.resolve();
    this.#dropping = new AbortController();
  }
}

export function isEqual<T>(a: T, b: T): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}

/** Keeps the old value if the new one says the same, so that nothing drawn from it is drawn again. */
export function unlessEqual<T>(old: T, fresh: T): T {
  return isEqual(old, fresh) ? old : fresh;
}
