// The slider, what it would remove, and the review that comes before anything is removed or saved.
import { asFailure, backend } from "../lib/backend";
import { count, sentence, size } from "../lib/format";
import { coalesced, unlessEqual } from "../lib/tasks";
import type { Failure, Limits, Outlook, PrunePlan, PruneReport } from "../lib/wire";
import { toasts } from "./toasts.svelte";

export function span(days: number): string {
  return days === 0 ? "Forever" : count(days, "day");
}

/** "3 snapshots", "3 snapshots and 1 old version". */
export function amount(snapshots: number, versions: number): string {
  const parts = [snapshots > 0 && count(snapshots, "snapshot"), versions > 0 && count(versions, "old version")];
  return parts.filter(Boolean).join(" and ");
}

function isSame(a: Limits | null | undefined, b: Limits | null | undefined): boolean {
  return a?.days === b?.days && a?.keep === b?.keep;
}

class Retention {
  /** Null while the settings are not read. */
  saved = $state.raw<Limits | null>(null);
  outlook = $state.raw<Outlook | null>(null);
  failure = $state.raw<Failure | null>(null);
  isReviewing = $state(false);
  plan = $state.raw<PrunePlan | null>(null);
  isApplying = $state(false);
  #draft = $state.raw<Limits | null>(null);
  /** The outlooks that have been asked for since history last changed, by their limits. */
  #outlooks: Record<string, Promise<Outlook>> = {};

  readonly limits = $derived(this.#draft ?? this.saved);
  readonly isDraft = $derived(!isSame(this.limits, this.saved));
  readonly isOutlookCurrent = $derived(isSame(this.outlook?.limits, this.limits));
  readonly isPlanCurrent = $derived(this.plan !== null && isSame(this.plan, this.limits));

  reload(): Promise<void> {
    this.#outlooks = {};
    return this.#load();
  }

  #outlookFor(limits: Limits): Promise<Outlook> {
    return (this.#outlooks[`${limits.days} ${limits.keep}`] ??= backend.outlook(limits));
  }

  /** Works out these stops in turn while the user reaches for the slider, so that its preview keeps up with them. */
  async prepare(stops: number[]): Promise<void> {
    const outlooks = this.#outlooks;
    // A failure is shown if the slider gets there.
    for (const days of stops)
      if (this.limits && outlooks === this.#outlooks)
        await this.#outlookFor({ ...this.limits, days }).catch(() => null);
  }

  readonly #load = coalesced(async () => {
    try {
      this.saved = unlessEqual(this.saved, await backend.limits());
      // Nothing shows the outlook until the slider is moved, and it reads every snapshot.
      if (this.limits && (this.isDraft || this.isReviewing)) this.outlook = await this.#outlookFor(this.limits);
      this.failure = null;
    } catch (thrown) {
      this.failure = asFailure(thrown);
    }
  });

  readonly #replan = coalesced(async () => {
    if (!this.isReviewing || !this.limits) return;
    try {
      this.plan = await backend.planPrune(this.limits);
    } catch (thrown) {
      this.isReviewing = false;
      toasts.fail(thrown);
    }
  });

  /** With no change, goes back to the saved limits. */
  preview(change?: Partial<Limits>): void {
    this.#draft = change && this.limits ? { ...this.limits, ...change } : null;
    void this.#load();
    void this.#replan();
  }

  review(): void {
    this.isReviewing = true;
    this.plan = null;
    void this.reload();
    void this.#replan();
  }

  cancel(): void {
    if (!this.isReviewing || this.isApplying) return;
    this.isReviewing = false;
    this.preview();
  }

  /** Prunes the vault and these stores, and gives these tools Backtrail's limit. */
  async apply(stores: string[], tools: string[]): Promise<void> {
    if (!this.plan || !this.isPlanCurrent || this.isApplying) return;
    this.isApplying = true;
    try {
      announce(await backend.prune(this.plan.plan, stores, tools), this.plan);
      this.saved = this.limits;
      this.#draft = null;
    } catch (thrown) {
      toasts.fail(thrown);
    }
    this.isApplying = false;
    this.isReviewing = false;
    await this.reload();
  }
}

function announce({ removed, versions, bytes, skipped, warnings }: PruneReport, { days }: Limits): void {
  const kept = `History is kept ${days === 0 ? "forever" : `for ${span(days)}`}.`;
  const gone = amount(removed.length, versions.length);
  const done = gone ? `Removed ${gone} and freed ${size(bytes)}.` : kept;
  const left = skipped[0]?.reason && `${count(skipped.length, "snapshot")} stayed. ${sentence(skipped[0].reason)}`;
  const remarks = [left, warnings[0]?.reason].filter(Boolean);
  toasts.show({ text: [done, ...remarks].join(" "), isFailure: remarks.length > 0 });
}

export const retention = new Retention();
