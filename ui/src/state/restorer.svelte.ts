// Planning, confirming and applying restores, and taking them back.
import { asFailure, backend, refOf, type RestoreOptions, type Revert, type TableRestore } from "../lib/backend";
import { count, visible } from "../lib/format";
import { listElement } from "../lib/keys";
import { coalesced, unlessEqual } from "../lib/tasks";
import type {
  Choice,
  Filter,
  Hunk,
  LoggedRestore,
  Preview,
  Progress,
  Report,
  SnapshotRef,
  UndoState,
} from "../lib/wire";
import { library } from "./library.svelte";
import { selection } from "./selection.svelte";
import { timeline } from "./timeline.svelte";
import { toasts } from "./toasts.svelte";

/** A plan that waits for the user's yes. */
export interface Review {
  preview: Preview;
  /** Undefined where purging is not on offer. */
  purge?: boolean;
  revert?: Revert;
  tables?: TableRestore;
  isFinish?: boolean;
  isElsewhere?: boolean;
  /** An earlier plan was overtaken by a change on disk. */
  isRenewed?: boolean;
}

/** A return to some time, while the user is still choosing it. */
export interface TimeTravel {
  /** What could go back, the likeliest first. */
  scopes: string[][];
  when?: string;
}

class Restorer {
  travel = $state.raw<TimeTravel | null>(null);
  review = $state.raw<Review | null>(null);
  refusal = $state.raw<{ tables: TableRestore; message: string } | null>(null);
  undoState = $state.raw<UndoState>({ undo: null, redo: null, interrupted: [] });
  /** Newest first; null until first loaded. */
  log = $state.raw<LoggedRestore[] | null>(null);
  /** The number of the one that is open in the list of them. */
  chosen = $state<number | null>(null);
  isBusy = $state(false);
  progress = $state.raw<Progress | null>(null);

  /** The restores made in this window. An older one may be forgotten, so taking it back shows its plan. */
  readonly #madeHere: (number | null)[] = [];

  readonly reload = coalesced(async () => {
    // A vault that cannot be read is among the problems already.
    this.undoState = await backend
      .undoState(timeline.project)
      .catch(() => ({ undo: null, redo: null, interrupted: [] }));
    this.log = unlessEqual(this.log, await backend.restores().catch(() => []));
  });

  /** One file that the user is looking at goes at once, unless the plan has something to say. */
  restore(snapshot: SnapshotRef, options: RestoreOptions): Promise<void> {
    return this.#exclusively(async () => {
      const preview = await backend.planRestore(refOf(snapshot), options);
      if (!preview) return;
      const canPurge = !options.elsewhere && !options.oneFile;
      const review = { preview, purge: canPurge ? false : undefined, isElsewhere: options.elsewhere };
      const wasSeen = options.oneFile && (options.elsewhere ? preview.create.length > 0 : options.shown);
      await this.#offer(review, Boolean(wasSeen) && preview.write.length > 0);
    });
  }

  /** With no time, rebuilds from the last copy of each file. */
  restoreAt(paths: string[], time: string | null, isElsewhere: boolean): Promise<void> {
    return this.#exclusively(async () => {
      const preview = await backend.planAt(paths, time, isElsewhere).finally(() => (this.travel = null));
      if (preview) this.review = { preview, isElsewhere, purge: time && !isElsewhere ? false : undefined };
    });
  }

  restoreBeforePrompt(snapshot: SnapshotRef): Promise<void> {
    return this.#exclusively(async () => {
      this.review = { preview: await backend.planBeforePrompt(refOf(snapshot)), purge: false };
    });
  }

  restoreHunk(snapshot: SnapshotRef, path: string, hunk: Hunk, shown: string): Promise<void> {
    return this.#exclusively(async () =>
      this.#offer({ preview: await backend.planHunk(refOf(snapshot), path, hunk, shown) }, true),
    );
  }

  /** With no paths, all that changed after the snapshot, or for its prompt. */
  revert(snapshot: SnapshotRef, paths: string[], prompt = false): Promise<void> {
    return this.#planRevert({ snapshot: refOf(snapshot), paths, prompt, choices: {} });
  }

  async choose(conflict: string, side: Choice): Promise<void> {
    const revert = this.review?.revert;
    if (revert) await this.#planRevert({ ...revert, choices: { ...revert.choices, [conflict]: side } });
  }

  #planRevert(revert: Revert): Promise<void> {
    return this.#exclusively(async () => {
      this.review = { preview: await backend.planRevert(revert), revert };
    });
  }

  /** A refusal keeps its dialog, since the way past it is one of the choices there. */
  restoreTables(tables: TableRestore): Promise<void> {
    return this.#exclusively(async () => {
      try {
        this.refusal = null;
        this.review = { preview: await backend.planTables(tables), tables };
      } catch (thrown) {
        if (asFailure(thrown).code !== "refused") throw thrown;
        [this.review, this.refusal] = [null, { tables, message: asFailure(thrown).message }];
      }
    });
  }

  /** Brings back each deleted file that the filter lists, from its last copy. */
  undelete(filter: Filter): Promise<void> {
    return this.#exclusively(async () => this.#offer({ preview: await backend.planUndelete(filter) }, false));
  }

  bringBack(project: string): Promise<void> {
    return this.#exclusively(async () => this.#offer({ preview: await backend.planBringBack(project) }, false));
  }

  /** Undoes or redoes. `isFresh` is for a restore that the user has only just made, and needs no reminding of. */
  reverse(restore: number, isFresh = false): Promise<void> {
    return this.#exclusively(async () => {
      const preview = await backend.planReverse(restore);
      await this.#offer(
        { preview },
        isFresh || (this.#madeHere.includes(restore) && preview.write.length + preview.delete.length <= 1),
      );
    });
  }

  finish(restore: number): Promise<void> {
    return this.#exclusively(async () =>
      this.#offer({ preview: await backend.planFinish(restore), isFinish: true }, true),
    );
  }

  setPurge(purge: boolean): Promise<void> {
    return this.#exclusively(async () => {
      const review = this.review;
      if (review) this.review = { ...review, purge, preview: await backend.planAgain(review.preview.plan, purge) };
    });
  }

  confirm(): Promise<void> {
    return this.#exclusively(async () => {
      if (this.review) await this.#apply(this.review);
    });
  }

  async #offer(review: Review, mayGoAtOnce: boolean): Promise<void> {
    if (mayGoAtOnce && !review.preview.needs_review) await this.#apply(review);
    else this.review = review;
  }

  async #apply(review: Review): Promise<void> {
    try {
      const report = await backend.apply(review.preview.plan);
      this.review = null;
      this.#madeHere.push(report.restore);
      this.#announce(report, review);
    } catch (thrown) {
      if (asFailure(thrown).code !== "changed") throw thrown;
      this.review = { ...review, preview: await backend.planAgain(review.preview.plan), isRenewed: true };
    }
  }

  #announce({ action, subject, restore, skipped, written }: Report, { preview, isElsewhere, revert }: Review): void {
    const name = visible(subject.length > 40 ? subject.slice(subject.lastIndexOf("/") + 1) : subject);
    const place = isElsewhere ? ` in ${library.place(preview.project)}` : "";
    const verb = isElsewhere ? "Saved" : written.length === 0 && preview.delete.length > 0 ? "Deleted" : "Restored";
    const done = {
      restore: revert ? `Undid that change in ${name}.` : `${verb} ${name}${place}.`,
      undo: `Undid the restore of ${name}.`,
      redo: `Restored ${name} again.`,
    }[action];
    const hasReplaced = written.length > preview.create.length || preview.delete.length > 0;
    const remarks = [
      hasReplaced && action === "restore" && "What was there is saved.",
      skipped.length > 0 && `${count(skipped.length, "file")} skipped.`,
    ];
    const wayBack =
      restore === null
        ? undefined
        : { label: action === "undo" ? "Redo" : "Undo", run: () => void this.reverse(restore, true) };
    toasts.show({ text: [done, ...remarks].filter(Boolean).join(" "), action: wayBack });
  }

  /** A second click, or a held key, must not start a second restore. */
  async #exclusively(work: () => Promise<void>): Promise<void> {
    if (this.isBusy) return;
    // A button that is disabled while it has the focus swallows every key.
    if (document.activeElement?.matches("button:not(.dialog *)")) listElement()?.focus();
    [this.isBusy, this.progress, selection.isUsersChoice] = [true, null, true];
    try {
      await work();
    } catch (thrown) {
      this.review = null;
      toasts.fail(thrown);
    }
    // The buttons wake only once they speak of the disk as it now is.
    if (!this.review) await Promise.all([this.reload(), selection.reload(), library.reload()]);
    this.isBusy = false;
  }
}

export const restorer = new Restorer();
