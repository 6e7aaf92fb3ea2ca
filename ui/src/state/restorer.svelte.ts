// Planning, confirming and applying restores, and taking them back.
import { asFailure, backend, refOf } from "../lib/backend";
import { count, quoted, visible } from "../lib/format";
import { listElement } from "../lib/keys";
import { coalesced, unlessEqual } from "../lib/tasks";
import type {
  Choice,
  DatabaseRequest,
  Filter,
  Hunk,
  LoggedRestore,
  Loss,
  Offer,
  Preview,
  Progress,
  Report,
  Request,
  SnapshotRef,
  UndoState,
} from "../lib/wire";
import { library } from "./library.svelte";
import { repair } from "./repair.svelte";
import { reviewer, type UndoChoices } from "./reviewer.svelte";
import { selection } from "./selection.svelte";
import { timeline } from "./timeline.svelte";
import { toasts } from "./toasts.svelte";

export interface RestoreOptions {
  /** Files and folders. With none, the whole snapshot is restored. */
  paths?: string[];
  /** Asks the user where to restore to, instead of restoring in place. */
  elsewhere?: boolean;
  /** The one path is a file, not a folder. */
  oneFile?: boolean;
  purge?: boolean;
  /** The `disk` of the diff that the user is looking at. */
  shown?: string;
}

/** A plan that waits for the user's yes. */
export interface Review {
  preview: Preview;
  /** Undefined where purging is not on offer. */
  purge?: boolean;
  /** It is shown in its change's review, and not in a dialog. */
  isInline?: boolean;
  /** The files that the user has unticked. Undefined where the plan can only be applied whole. */
  unticked?: ReadonlySet<string>;
  /** The title of the change that it goes back to before. */
  before?: string;
  tables?: DatabaseRequest;
  isFinish?: boolean;
  isElsewhere?: boolean;
  /** An earlier plan was overtaken by a change on disk. */
  isRenewed?: boolean;
}

/** A return to some time, while the user is still choosing it. */
export interface TimeTravel {
  /** The sets of paths that the user can choose to take back, the likeliest first. */
  scopes: string[][];
  when?: string;
}

const NONE: ReadonlySet<string> = new Set();

/** The files that a plan writes or deletes, less those that are unticked. */
export function tickedIn({ preview, unticked }: Review): Pick<Preview, "write" | "delete"> {
  const isTicked = (path: string): boolean => !unticked?.has(path);
  return { write: preview.write.filter(isTicked), delete: preview.delete.filter(isTicked) };
}

class Restorer {
  travel = $state.raw<TimeTravel | null>(null);
  review = $state.raw<Review | null>(null);
  refusal = $state.raw<{ tables: DatabaseRequest; message: string } | null>(null);
  undoState = $state.raw<UndoState>({ undo: null, redo: null, interrupted: [] });
  /** Every restore, newest first. Null until it is first loaded. */
  log = $state.raw<LoggedRestore[] | null>(null);
  /** The number of the restore that is open in the Restores view. */
  chosen = $state<number | null>(null);
  isBusy = $state(false);
  progress = $state.raw<Progress | null>(null);

  readonly isInline = $derived(this.review?.isInline ?? false);

  readonly reload = coalesced(async () => {
    // A vault that cannot be read is among the problems already.
    this.undoState = await backend
      .undoState(timeline.project ?? null)
      .catch(() => ({ undo: null, redo: null, interrupted: [] }));
    this.log = unlessEqual(this.log, await backend.restores().catch(() => []));
  });

  restore(snapshot: SnapshotRef, options: RestoreOptions): Promise<void> {
    const { paths = [], elsewhere = false, oneFile = false, purge = false, shown = null } = options;
    const request: Request = { type: "restore", details: { snapshot: refOf(snapshot), paths, purge, shown } };
    return this.#exclusively(async () => {
      const offer = await (elsewhere ? backend.planElsewhere(request, oneFile) : backend.plan(request, false));
      await this.#follow(offer, elsewhere || oneFile ? { isElsewhere: elsewhere } : { purge: false, unticked: NONE });
    });
  }

  /** With no time, rebuilds from the last copy of each file. */
  restoreAt(paths: string[], time: string | null, isElsewhere: boolean, before?: string): Promise<void> {
    const request: Request = { type: "at", details: { paths, time, purge: false } };
    return this.#exclusively(async () => {
      const planning = isElsewhere ? backend.planElsewhere(request, false) : backend.plan(request, false);
      const offer = await planning.finally(() => (this.travel = null));
      await this.#follow(
        offer,
        isElsewhere ? { isElsewhere } : { purge: time ? false : undefined, unticked: NONE, before },
      );
    });
  }

  restoreHunk(snapshot: SnapshotRef, path: string, { lines }: Hunk, shown: string): Promise<void> {
    return this.#start({ type: "hunk", details: { snapshot: refOf(snapshot), path, lines, shown } });
  }

  /** Takes a change out, and keeps later work. With no choices, all that start ticked. */
  undoChange(change: string, chosen: UndoChoices | null): Promise<void> {
    const details = { change, files: null, ...chosen, choices: {} };
    return this.#start({ type: "undo", details }, { isInline: reviewer.id === change });
  }

  /** A restore is taken back by its log, so that Redo follows. If that would replace later work, it is merged like any change. */
  undoRestore(restore: number, change: string): Promise<void> {
    return this.#exclusively(async () => {
      const offer = await backend.plan({ type: "reverse", details: restore }, true);
      if (offer.preview.changed.length === 0) return this.#follow(offer, {});
      await this.#follow(await backend.plan({ type: "undo", details: { change, files: null, choices: {} } }, false), {
        isInline: true,
      });
    });
  }

  dropInlinePlanUnless(change: string | null): void {
    const basis = this.review?.isInline ? this.review.preview.basis : null;
    if (basis?.type === "change" && basis.id !== change) this.review = null;
  }

  choose(conflict: string, side: Choice): Promise<void> {
    return this.#exclusively(async () => {
      const review = this.review;
      if (review) this.review = { ...review, preview: await backend.choose(review.preview.plan, conflict, side) };
    });
  }

  /** Plans restoring tables. A refusal gets a dialog of its own, which offers the wider restores that may work. */
  restoreTables(tables: DatabaseRequest): Promise<void> {
    return this.#exclusively(async () => {
      try {
        this.refusal = null;
        await this.#follow(await backend.plan({ type: "database", details: tables }, false), { tables });
      } catch (thrown) {
        if (asFailure(thrown).code !== "refused") throw thrown;
        this.review = null;
        this.refusal = { tables, message: asFailure(thrown).message };
      }
    });
  }

  /** Brings back the lost files that the filter lists, or only those that no known change took, each from its last copy. */
  restoreLost(filter: Filter, onlyUnexplained: boolean): Promise<void> {
    return this.#exclusively(async () =>
      this.#follow(await backend.planLost(filter, onlyUnexplained), { unticked: NONE }),
    );
  }

  restoreDeletedBy(change: string): Promise<void> {
    return this.#exclusively(async () => this.#follow(await backend.planDeletedBy(change), {}));
  }

  bringBack({ project, id }: Loss): Promise<void> {
    return this.#start({ type: "bring_back", details: { project, loss: id } });
  }

  /** Undoes or redoes. Set `isFromNotice` for the button on a toast or banner that describes this very restore. */
  reverse(restore: number, isFromNotice = false): Promise<void> {
    return this.#start({ type: "reverse", details: restore }, {}, isFromNotice);
  }

  finish(restore: number): Promise<void> {
    return this.#start({ type: "finish", details: restore }, { isFinish: true });
  }

  setPurge(purge: boolean): Promise<void> {
    return this.#exclusively(async () => {
      const review = this.review;
      if (review) this.review = { ...review, purge, preview: await backend.planAgain(review.preview.plan, purge) };
    });
  }

  tick(paths: string[], isOn: boolean): void {
    if (!this.review?.unticked) return;
    const unticked = new Set(this.review.unticked);
    for (const path of paths) unticked[isOn ? "delete" : "add"](path);
    this.review = { ...this.review, unticked };
  }

  confirm(): Promise<void> {
    return this.#exclusively(async () => {
      if (this.review) await this.#apply(this.review);
    });
  }

  #start(request: Request, options: Omit<Review, "preview"> = {}, isFromNotice = false): Promise<void> {
    return this.#exclusively(async () => this.#follow(await backend.plan(request, isFromNotice), options));
  }

  /** Applies the plan or shows it, as the engine has decided. There is no offer if the user closed a dialog. */
  async #follow(offer: Offer | null, options: Omit<Review, "preview">): Promise<void> {
    if (!offer) return;
    const review = { ...options, preview: offer.preview };
    if (offer.preview.basis?.type === "rescue") review.unticked ??= NONE;
    if (offer.applies_at_once) return this.#apply(review);
    // An earlier restore's Undo would stand beside this plan's.
    if (toasts.current?.action) toasts.dismiss();
    this.review = {
      ...review,
      isInline: review.isInline && offer.preview.basis?.type === "change" && offer.preview.basis.id === reviewer.id,
    };
  }

  async #apply(review: Review): Promise<void> {
    try {
      const ticked = review.unticked?.size ? Object.values(tickedIn(review)).flat() : undefined;
      const preview = ticked ? await backend.narrow(review.preview.plan, ticked) : review.preview;
      const report = await backend.apply(preview.plan);
      this.review = null;
      reviewer.noteRestore(preview.basis?.type === "change" ? preview.basis.id : null);
      this.#announce(report, { ...review, preview });
    } catch (thrown) {
      if (asFailure(thrown).code !== "changed") throw thrown;
      this.review = { ...review, preview: await backend.planAgain(review.preview.plan, null), isRenewed: true };
    }
  }

  #announce({ action, subject, restore, skipped, written }: Report, { preview, isElsewhere }: Review): void {
    const undone = preview.basis?.type === "change" && quoted(preview.basis.title);
    const name = visible(subject.length > 40 ? subject.slice(subject.lastIndexOf("/") + 1) : subject);
    const place = isElsewhere ? ` in ${library.place(preview.project)}` : "";
    const verb = isElsewhere ? "Saved" : written.length === 0 && preview.delete.length > 0 ? "Deleted" : "Restored";
    const hasReplaced = written.length > preview.create.length || preview.delete.length > 0;
    const done = {
      restore: undone
        ? `Undid ${undone}${hasReplaced ? ` in ${name}` : `, and brought back ${name}`}.`
        : `${verb} ${name}${place}.`,
      undo: `Undid the restore of ${name}.`,
      redo: `Restored ${name} again.`,
    }[action];
    const remarks = [
      hasReplaced && action === "restore" && "What was there is saved.",
      skipped.length > 0 && `${count(skipped.length, "file")} skipped.`,
      undone && preview.left.length > 0 && `${count(preview.left.length, "file")} left alone.`,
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
    this.isBusy = true;
    this.progress = null;
    selection.isUsersChoice = reviewer.isUsersChoice = true;
    try {
      await work();
    } catch (thrown) {
      this.review = null;
      const { message, is_vault_damage } = asFailure(thrown);
      const run = (): void => {
        toasts.dismiss();
        void repair.start();
      };
      toasts.show({ text: message, isFailure: true, action: is_vault_damage ? { label: "Repair", run } : undefined });
    }
    // The buttons are enabled again only once they describe the disk as it now is.
    if (!this.review) await Promise.all([this.reload(), selection.reload(), reviewer.reload(), library.reload()]);
    this.isBusy = false;
  }
}

export const restorer = new Restorer();
