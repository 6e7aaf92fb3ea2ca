// The change under review, and which of its files and hunks are ticked to be undone.
import { SvelteMap } from "svelte/reactivity";

import { asFailure, backend } from "../lib/backend";
import { isMark } from "../lib/changes";
import { coalesced, unlessEqual } from "../lib/tasks";
import type { Change, Failure, FileDiff, Review, ReviewedFile, UndoRequest } from "../lib/wire";
import { selection } from "./selection.svelte";

/** A whole file, none of it, or some hunks of the diff whose sides are these versions. */
type Tick = boolean | { hunks: number[]; old: string; shown: string };

export type UndoChoices = Pick<UndoRequest, "files" | "with_refs">;

const FIRST_DIFF_WAIT_MS = 30;

/** A review that arrives with its first lines is drawn in one frame. It does not wait for a slow diff. */
function firstDiff({ change, files }: Review): Promise<FileDiff | undefined> | undefined {
  const file = files.find((file) => file.change === "modified");
  if (!file?.lines || file.lines.added + file.lines.removed > 1000) return undefined;
  const timeout = new Promise<undefined>((resolve) => setTimeout(resolve, FIRST_DIFF_WAIT_MS));
  return Promise.race([backend.changeDiff(change.id, file.path).catch(() => undefined), timeout]);
}

class Reviewer {
  id = $state<string | null>(null);
  /** The last review that loaded. It stays on screen while the next one loads, but nothing can be undone from it. */
  review = $state.raw<Review | null>(null);
  /** The open row, if it is a checkpoint or a note. That is compared with the disk, and has no review. */
  mark = $state.raw<Change | null>(null);
  failure = $state.raw<Failure | null>(null);
  /** False if the change was opened automatically, in which case a newer one may replace it. */
  isUsersChoice = false;
  /** Rises whenever the diffs on show may be out of date. */
  generation = $state(0);
  /** The cards that the user has opened or closed. */
  readonly opened = new SvelteMap<string, boolean>();
  readonly diffs = new SvelteMap<string, FileDiff>();
  /** The hunks of each file that were undone from this review. */
  readonly undoneHunks = new SvelteMap<string, number[]>();
  readonly #ticks = new SvelteMap<string, Tick>();
  #keepsRefs = $state(false);

  readonly isCurrent = $derived(this.id !== null && this.review?.change.id === this.id);
  readonly undoable = $derived(this.review?.files.filter((file) => this.canTick(file)) ?? []);
  readonly ticked = $derived(this.undoable.filter((file) => this.tickOf(file) !== false));
  /** It did something in git that is still to be undone. */
  readonly hasRefs = $derived(Boolean(this.review?.change.refs.length) && !this.review?.change.undone);
  readonly areRefsTicked = $derived(this.hasRefs && !this.#keepsRefs);
  readonly isAltered = $derived(
    this.areRefsTicked !== this.hasRefs || this.undoable.some((file) => this.tickOf(file) !== file.ticked),
  );

  /** What to undo. Null leaves it to the engine, which then counts the change as undone. */
  get choices(): UndoChoices | null {
    if (!this.isAltered) return null;
    const files = this.ticked.map((file) => {
      const tick = this.tickOf(file);
      const part = typeof tick === "object" ? tick : undefined;
      return { path: file.path, hunks: part?.hunks ?? null, shown: part?.shown ?? null };
    });
    return { files, with_refs: this.areRefsTicked };
  }

  open(change: Change | string | null, isUsersChoice = true, afterMs = 0): void {
    const id = typeof change === "object" ? (change?.id ?? null) : change;
    this.isUsersChoice = isUsersChoice;
    if (id === this.id) return;
    this.id = id;
    this.failure = null;
    this.mark = change && typeof change === "object" && isMark(change) ? change : null;
    if (!id || this.mark) this.review = null;
    selection.open(this.mark?.snapshot ? { id: this.mark.snapshot, project: this.mark.project } : null);
    if (afterMs === 0) void this.reload();
    else setTimeout(() => void (id === this.id && this.reload()), afterMs);
  }

  readonly reload = coalesced(async () => {
    const id = this.id;
    if (!id || this.mark) return;
    try {
      const review = await backend.review(id);
      const isSame = this.review?.change.id === id;
      const first = isSame ? undefined : await firstDiff(review);
      if (id !== this.id) return;
      if (!isSame) {
        for (const map of [this.#ticks, this.undoneHunks, this.opened, this.diffs]) map.clear();
        this.#keepsRefs = false;
        if (first) this.diffs.set(first.path, first);
      } else if (review.change.ended === null || review.change.ended !== this.review?.change.ended) this.generation++;
      this.review = unlessEqual(this.review, review);
      this.failure = null;
    } catch (thrown) {
      if (id !== this.id) return;
      this.failure = asFailure(thrown);
      this.review = null;
    }
  });

  async loadDiff(path: string): Promise<void> {
    const id = this.review?.change.id;
    const diff = id && (await backend.changeDiff(id, path));
    if (!diff || id !== this.review?.change.id) return;
    const tick = this.#ticks.get(path);
    // The hunks that were ticked are no longer the ones on show.
    if (typeof tick === "object" && (tick.old !== diff.old.version || tick.shown !== diff.new.version))
      this.#ticks.set(path, false);
    this.diffs.set(path, unlessEqual(this.diffs.get(path) ?? diff, diff));
  }

  /** Call after any restore, with the change that it undid. What was ticked here has then been done. */
  noteRestore(change: string | null): void {
    if (change !== this.id) return this.undoneHunks.clear();
    for (const [path, tick] of this.#ticks) {
      if (typeof tick !== "object") continue;
      this.undoneHunks.set(path, [...(this.undoneHunks.get(path) ?? []), ...tick.hunks]);
      this.#ticks.set(path, false);
    }
  }

  canTick({ since, unavailable }: ReviewedFile): boolean {
    return since !== "undone" && unavailable === null;
  }

  tickOf(file: ReviewedFile): Tick {
    return this.canTick(file) && (this.#ticks.get(file.path) ?? file.ticked);
  }

  isHunkTicked(file: ReviewedFile, hunk: number): boolean {
    const tick = this.tickOf(file);
    return typeof tick === "object" ? tick.hunks.includes(hunk) : tick;
  }

  tickFiles(files: ReviewedFile[], isOn: boolean): void {
    this.isUsersChoice = true;
    for (const { path } of files) this.#ticks.set(path, isOn);
  }

  tickRefs(isOn: boolean): void {
    this.isUsersChoice = true;
    this.#keepsRefs = !isOn;
  }

  toggleHunk(file: ReviewedFile, diff: FileDiff, toggled: number): void {
    this.isUsersChoice = true;
    const hunks = [...diff.hunks.keys()].filter((hunk) => this.isHunkTicked(file, hunk) !== (hunk === toggled));
    const isPart = hunks.length > 0 && hunks.length < diff.hunks.length;
    this.#ticks.set(file.path, isPart ? { hunks, old: diff.old.version, shown: diff.new.version } : hunks.length > 0);
  }
}

export const reviewer = new Reviewer();
