// The open snapshot, the file chosen in it, and the two sides being compared.
import { asFailure, backend, isSame, refOf } from "../lib/backend";
import { inPlace } from "../lib/fileOrder";
import type { Side } from "../lib/rows";
import { coalesced, unlessEqual } from "../lib/tasks";
import type { Change, Comparison, Failure, FileDiff, Snapshot, SnapshotRef, Version } from "../lib/wire";

const FILES_SHOWN_AT_FIRST = 10;

/** A side that is null is the disk. */
type View = { path: string } & Record<Side, SnapshotRef | null>;

class Selection {
  snapshot = $state.raw<Snapshot | null>(null);
  /** Null while it loads. */
  comparison = $state.raw<Comparison | null>(null);
  showsAllFiles = $state(false);
  view = $state.raw<View | null>(null);
  /** The last diff that loaded. It stays on screen while the next one loads, but nothing can be restored from it. */
  diff = $state.raw<FileDiff | null>(null);
  versions = $state.raw<Version[]>([]);
  failure = $state.raw<Failure | null>(null);
  /** False while the open snapshot is one that was opened for the user, and may give way to a newer one. */
  isUsersChoice = false;
  /** The open snapshot was pruned. Nothing takes its place unasked, or a click could restore the wrong file. */
  wasRemoved = $state(false);

  files = $state.raw<Change[]>([]);
  readonly shownFiles = $derived(
    this.showsAllFiles || this.files.length <= FILES_SHOWN_AT_FIRST + 2
      ? this.files
      : this.files.slice(0, FILES_SHOWN_AT_FIRST),
  );
  #loadedView = $state.raw<View | null>(null);
  readonly isCurrent = $derived(this.view !== null && this.view === this.#loadedView);

  #search = "";

  /** Starts at the file that `search` speaks of, if there is one. */
  open(snapshot: Snapshot | null, search = ""): void {
    if (isSame(snapshot, this.snapshot)) return;
    this.snapshot = snapshot;
    this.#search = search;
    this.wasRemoved = false;
    [this.comparison, this.view, this.failure, this.showsAllFiles] = [null, null, null, false];
    this.files = [];
    if (!snapshot) this.diff = null;
    void this.#loadFiles();
  }

  chooseFile(path: string): void {
    this.isUsersChoice = true;
    this.#showFile(path);
  }

  #showFile(path: string): void {
    if (!this.snapshot) return;
    if (!this.shownFiles.some((file) => file.path === path)) this.showsAllFiles = true;
    this.#show({ path, left: refOf(this.snapshot), right: null });
  }

  /** The disk is never compared with itself: choosing it for both sides swaps them. */
  chooseSide(side: Side, version: Version | null): void {
    if (!this.view) return;
    const chosen = version && { id: version.snapshot, project: version.project };
    const view = { ...this.view, [side]: chosen };
    this.isUsersChoice = true;
    this.#show(view.left || view.right ? view : { ...this.view, left: this.view.right, right: this.view.left });
  }

  #show(view: View): void {
    this.view = view;
    this.failure = null;
    void this.#loadDiff();
  }

  async reload(): Promise<void> {
    await Promise.all([this.#loadFiles(), this.#loadDiff()]);
  }

  readonly #loadFiles = coalesced(async () => {
    const snapshot = this.snapshot;
    if (!snapshot) return;
    try {
      const comparison = await backend.compare(refOf(snapshot));
      if (snapshot !== this.snapshot) return;
      this.comparison = unlessEqual(this.comparison, comparison);
      this.files = unlessEqual(this.files, inPlace(this.files, comparison.entries));
      if (!this.view) this.#chooseFirstFile();
    } catch (thrown) {
      if (snapshot !== this.snapshot) return;
      const failure = asFailure(thrown);
      if (failure.code !== "not_found") return void (this.failure = failure);
      this.open(null);
      [this.wasRemoved, this.isUsersChoice] = [true, true];
    }
  });

  #chooseFirstFile(): void {
    const terms = this.#search.toLowerCase().split(/\s+/).filter(Boolean);
    const first =
      this.files.find((file) => terms.some((term) => file.name.toLowerCase().includes(term))) ?? this.files[0];
    if (first) this.#showFile(first.path);
    else this.diff = null;
  }

  readonly #loadDiff = coalesced(async () => {
    const view = this.view;
    if (!view) return;
    try {
      const diff = await backend.fileDiff(view.path, view.left, view.right);
      if (view !== this.view) return;
      if (diff.path !== this.diff?.path) this.versions = [];
      this.diff = this.diff && signature(this.diff) === signature(diff) ? this.diff : diff;
      [this.#loadedView, this.failure] = [view, null];
      void this.#loadVersions();
    } catch (thrown) {
      if (view === this.view) this.failure = asFailure(thrown);
    }
  });

  // Apart from the diff, since a long history takes a while to hash for the first time.
  readonly #loadVersions = coalesced(async () => {
    const path = this.diff?.path;
    if (!path) return;
    try {
      const versions = await backend.versions(path);
      if (path === this.diff?.path) this.versions = unlessEqual(this.versions, versions);
    } catch (thrown) {
      this.failure = asFailure(thrown);
    }
  });
}

/** Everything but the contents, for which each side's `version` stands. */
function signature(diff: FileDiff): string {
  return JSON.stringify(diff, (key, value: unknown) =>
    ["text", "picture", "hunks"].includes(key) ? undefined : value,
  );
}

export const selection = new Selection();
