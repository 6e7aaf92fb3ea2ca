// The open snapshot or file, the version chosen in it, and the two sides being compared.
import { asFailure, backend, isSame, refOf } from "../lib/backend";
import { inPlace } from "../lib/fileOrder";
import { contains } from "../lib/format";
import { hasMatch, termsOf } from "../lib/matches";
import type { Side } from "../lib/rows";
import { coalesced, unlessEqual } from "../lib/tasks";
import type { ComparedFile, Comparison, Failure, FileDiff, Note, SnapshotRef, Version } from "../lib/wire";

const FILES_SHOWN_AT_FIRST = 10;

/** A side that is null is the disk. */
type View = {
  path: string;
  line?: number | null;
  /** The right side is the chosen version, and the left the one before it. */ isPair?: boolean;
} & Record<Side, SnapshotRef | null>;

class Selection {
  snapshot = $state.raw<SnapshotRef | null>(null);
  /** The open file, in the views that list files instead of snapshots. */
  file = $state<string | null>(null);
  /** The files and folders that the view is about; undefined for all. */
  scope = $state.raw<string[]>();
  /** The open snapshot compared with the disk, or null while that loads. */
  comparison = $state.raw<Comparison | null>(null);
  /** The open snapshot, if it is a note. It then has no files. */
  note = $state.raw<Note | null>(null);
  showsAllFiles = $state(false);
  view = $state.raw<View | null>(null);
  /** The last diff that loaded. It stays on screen while the next one loads, but nothing can be restored from it. */
  diff = $state.raw<FileDiff | null>(null);
  versions = $state.raw<Version[]>([]);
  versionsOf = $state<string | null>(null);
  /** What a version is compared with when it is chosen. */
  against = $state<"disk" | "previous">("disk");
  failure = $state.raw<Failure | null>(null);
  /** False if the open snapshot was opened automatically, in which case a newer one may replace it. */
  isUsersChoice = false;
  /** The open snapshot was pruned. Nothing takes its place unasked, or a click could restore the wrong file. */
  wasRemoved = $state(false);

  files = $state.raw<ComparedFile[]>([]);
  readonly shownFiles = $derived(
    this.showsAllFiles || this.files.length <= FILES_SHOWN_AT_FIRST + 2
      ? this.files
      : this.files.slice(0, FILES_SHOWN_AT_FIRST),
  );
  readonly fileIndex = $derived(this.shownFiles.findIndex((file) => file.path === this.view?.path));
  #loadedView = $state.raw<View | null>(null);
  readonly isCurrent = $derived(this.view !== null && this.view === this.#loadedView);

  /** Whether the diff on show is of a version and the one before it. */
  readonly isPair = $derived(this.#loadedView?.isPair ?? false);
  /** The place in `versions` of the one on show, or -1. */
  readonly versionIndex = $derived.by(() => {
    const pane = this.isPair ? this.diff?.new : this.diff?.old;
    return pane?.snapshot && this.versionsOf === this.diff?.path
      ? this.versions.findIndex(({ key }) => key === pane.version)
      : -1;
  });

  #search = "";

  /** Opens a snapshot, at the first file that matches `search` if there is one. */
  open(snapshot: SnapshotRef | null, search = ""): void {
    if (isSame(snapshot, this.snapshot)) return;
    this.#reset();
    this.snapshot = snapshot;
    this.#search = search;
    if (!snapshot) this.diff = null;
    void this.#loadFiles();
  }

  /** Opens a file at `version`, or else at the newest that differs from the disk, and scrolls to `line`. */
  async openFile(path: string, version?: SnapshotRef, line?: number | null): Promise<void> {
    this.#reset();
    this.file = path;
    this.isUsersChoice = true;
    if (version) this.#show({ path, left: version, right: null, line });
    else await this.#loadVersions();
  }

  clear(): void {
    this.#reset();
    this.diff = null;
    this.isUsersChoice = false;
  }

  #reset(): void {
    this.snapshot = this.file = this.comparison = this.note = this.view = this.failure = null;
    this.wasRemoved = this.showsAllFiles = false;
    this.against = "disk";
    this.files = [];
  }

  /** Chooses the open snapshot's file at this index. Returns false if there is none. */
  chooseFileAt(index: number): boolean {
    const file = this.files[index];
    if (file) this.chooseFile(file.path);
    return file !== undefined;
  }

  /** Moves to the next older version with 1, or the next newer with -1. */
  stepVersion(by: 1 | -1): void {
    const next = this.isCurrent && this.versionsOf === this.view?.path && this.versions[this.versionIndex + by];
    if (next) this.chooseVersion(next);
  }

  /** The oldest version has none before it, and so is compared with the disk. */
  chooseVersion(version: Version): void {
    if (!this.view) return;
    const named = ({ snapshot, project }: Version): SnapshotRef => ({ id: snapshot, project });
    const older = this.against === "previous" && this.versions[this.versions.indexOf(version) + 1];
    const { path } = this.view;
    this.isUsersChoice = true;
    this.#show(
      older
        ? { path, left: named(older), right: named(version), isPair: true }
        : { path, left: named(version), right: null },
    );
  }

  compareWith(against: "disk" | "previous"): void {
    const version = this.versions[this.versionIndex];
    this.against = against;
    if (version) this.chooseVersion(version);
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
    const view = { ...this.view, line: null, isPair: false, [side]: chosen };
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
      const note = comparison.note ? await backend.note(refOf(snapshot)) : null;
      if (snapshot !== this.snapshot) return;
      this.note = unlessEqual(this.note, note);
      const isInScope = ({ path }: ComparedFile): boolean =>
        !note && (this.scope?.some((given) => contains(given, path)) ?? true);
      this.comparison = unlessEqual(this.comparison, comparison);
      this.files = unlessEqual(this.files, inPlace(this.files, comparison.entries.filter(isInScope)));
      if (!this.view) this.#chooseFirstFile();
    } catch (thrown) {
      if (snapshot !== this.snapshot) return;
      const failure = asFailure(thrown);
      if (failure.code !== "not_found") return void (this.failure = failure);
      this.open(null);
      this.wasRemoved = true;
      this.isUsersChoice = true;
    }
  });

  #chooseFirstFile(): void {
    const terms = termsOf(this.#search);
    const first = this.files.find((file) => hasMatch(file.name, terms)) ?? this.files[0];
    if (first) this.#showFile(first.path);
    else this.diff = null;
  }

  readonly #loadDiff = coalesced(async () => {
    const view = this.view;
    if (!view) return this.#loadVersions();
    try {
      const diff = await backend.fileDiff(view.path, view.left, view.right);
      if (view !== this.view) return;
      if (diff.path !== this.versionsOf) this.versions = [];
      this.diff = this.diff && signature(this.diff) === signature(diff) ? this.diff : diff;
      this.#loadedView = view;
      this.failure = null;
      void this.#loadVersions();
    } catch (thrown) {
      if (view !== this.view) return;
      this.failure = asFailure(thrown);
      void this.#loadVersions();
    }
  });

  // The versions load separately from the diff, because a long history takes a while to hash for the first time.
  readonly #loadVersions = coalesced(async () => {
    const path = this.file ?? this.diff?.path;
    if (!path) return;
    try {
      const versions = await backend.versions(path);
      if (path !== (this.file ?? this.diff?.path)) return;
      this.versions = unlessEqual(this.versions, versions);
      this.versionsOf = path;
      const first = versions.find(({ state, same_as_disk }) => state === "present" && !same_as_disk) ?? versions[0];
      if (this.file && !this.view && first)
        this.#show({ path, left: { id: first.snapshot, project: first.project }, right: null });
    } catch (thrown) {
      this.failure = asFailure(thrown);
    }
  });
}

/** Identifies a diff cheaply. The contents are left out, because each side's `version` already stands for them. */
function signature(diff: FileDiff): string {
  return JSON.stringify(diff, (key, value: unknown) =>
    ["text", "picture", "hunks"].includes(key) ? undefined : value,
  );
}

export const selection = new Selection();
