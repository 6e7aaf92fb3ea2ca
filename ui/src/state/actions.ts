// What can be done with the change or the version on show. The buttons, the menus and the keys all take it from here.
import type { MenuItem } from "../components/common/MenuItems.svelte";
import { backend, refOf } from "../lib/backend";
import { canUndo, isMark } from "../lib/changes";
import { contains, count, foldersBetween, moment, typeable, within } from "../lib/format";
import type { Change, FileDiff, Note, Pane, Snapshot, TableScope } from "../lib/wire";
import { files } from "./files.svelte";
import { library } from "./library.svelte";
import { navigation } from "./navigation.svelte";
import { protector } from "./protector.svelte";
import { type RestoreOptions, restorer } from "./restorer.svelte";
import { reviewer, type UndoChoices } from "./reviewer.svelte";
import { selection } from "./selection.svelte";
import { timeline } from "./timeline.svelte";
import { toasts } from "./toasts.svelte";

/** What the engine shows in place of a text that was erased. */
const ERASED = "***";

/** With no choices, undoes all that start ticked. */
export function undoChange({ id, restore }: Change, chosen: UndoChoices | null = null): void {
  void (restore !== null && chosen === null ? restorer.undoRestore(restore, id) : restorer.undoChange(id, chosen));
}

export function goBackBefore({ project, before, title }: Change): void {
  void restorer.restoreAt([project], before, false, title);
}

/** What is seldom done with a change, and so has no button of its own. */
export function rarerActions(change: Change): MenuItem[] {
  const { project, before, kind, title } = change;
  const erase = {
    label: `Erase this ${kind}’s text from history…`,
    isDanger: true,
    startsGroup: true,
    run: () => protector.planForgetLabel(change),
  };
  return [
    { label: "Copy the project from before this to a folder…", run: () => restorer.restoreAt([project], before, true) },
    ...((kind === "prompt" || kind === "command") && title !== ERASED ? [erase] : []),
  ];
}

function changeActions(change: Change): MenuItem[] {
  return [
    ...(canUndo(change)
      ? [
          {
            label: reviewer.isAltered ? "Undo what is ticked" : "Undo this",
            run: () => undoChange(change, reviewer.choices),
          },
        ]
      : []),
    { label: "Go back to before this…", run: () => goBackBefore(change) },
    ...rarerActions(change),
  ];
}

/** The chosen version's side: the one that comes from a snapshot, and the left if both do, unless that is the one before it. */
export function versionIn(diff: FileDiff): Pane {
  return diff.old.snapshot && !selection.isPair ? diff.old : diff.new;
}

export function isReady(): boolean {
  return selection.isCurrent && !restorer.isBusy;
}

function restore(diff: FileDiff, options: RestoreOptions): void {
  const { snapshot } = versionIn(diff);
  if (snapshot && isReady()) void restorer.restore(snapshot, options);
}

export function restoreTables({ path, old }: FileDiff, scope: Partial<TableScope>): void {
  const whole = { tables: [], rows: [], remove_extra: false, purge: false };
  if (old.snapshot && isReady())
    void restorer.restoreTables({ snapshot: refOf(old.snapshot), path, scope: { ...whole, ...scope } });
}

/** The action that puts back one hunk. Undefined unless a version is being compared with the file on disk. */
export function hunkAction({
  path,
  old,
  new: fresh,
  disk,
  hunks,
  save_as_only,
}: FileDiff): ((index: number) => void) | undefined {
  const { snapshot } = old;
  if (!snapshot || disk === null || save_as_only || old.is_link || fresh.is_link) return undefined;
  return (index) => {
    if (hunks[index] && isReady()) void restorer.restoreHunk(snapshot, path, hunks[index], disk);
  };
}

/** The action of the main button. If there is nothing to run, the label says why. */
export function mainAction(diff: FileDiff): { label: string; run?: () => void } {
  const version = versionIn(diff);
  const offer = (label: string, options: RestoreOptions): { label: string; run: () => void } => ({
    label,
    run: () => restore(diff, { paths: [diff.path], oneFile: true, ...options }),
  });
  if (diff.is_database && !diff.new.snapshot && !diff.save_as_only && diff.status !== "identical")
    return { label: "Restore the database…", run: () => restoreTables(diff, {}) };
  if (version.state === "unavailable") return { label: "Unavailable" };
  if (!(diff.old.snapshot && diff.new.snapshot) && diff.status === "identical") return { label: "Same as on disk" };
  if (version.state !== "present") return offer("Delete this file…", { purge: true });
  if (diff.save_as_only) return offer("Save as…", { elsewhere: true });
  if (selection.isPair) return offer("Restore this version…", {});
  if (diff.disk === null) return offer(`Restore the ${version === diff.old ? "left" : "right"} side…`, {});
  return offer("Restore this version", { shown: diff.disk });
}

async function copy(text: string, what: string): Promise<void> {
  await navigator.clipboard.writeText(text);
  toasts.show({ text: `Copied ${what}.` });
}

export function openActions(diff: FileDiff): MenuItem[] {
  const { path, old, new: fresh } = diff;
  const { snapshot, state, text } = versionIn(diff);
  if (!snapshot) return [];
  const version = refOf(snapshot);
  const isPresent = state === "present";
  const [left = null, right = null] = [old, fresh].map((side) => side.snapshot && refOf(side.snapshot));
  const isOnDisk = [old, fresh].some((side) => !side.snapshot && side.state === "present");
  const offer = (isPossible: boolean, label: string, work: () => Promise<unknown>, key?: string): MenuItem[] =>
    isPossible ? [{ label, key, run: () => void (selection.isCurrent && work().catch(toasts.fail)) }] : [];
  const saveAs = async (): Promise<void> => restore(diff, { paths: [path], oneFile: true, elsewhere: true });
  return [
    offer(isPresent, "Open in the editor", () => backend.openInEditor(version, path), "e"),
    offer(state !== "unavailable", "Compare in the diff tool", () => backend.openInDiffTool(path, left, right), "d"),
    offer(isPresent, "Show this version in the file manager", () => backend.reveal(version, path)),
    offer(isOnDisk, "Show the file on disk in the file manager", () => backend.reveal(null, path)),
    offer(text !== null, "Copy this version’s text", () => copy(text ?? "", "this version’s text"), "c"),
    offer(true, "Copy the file’s path", () => copy(path, "the path")),
    offer(isPresent, "Save this version as…", saveAs),
    offer(true, "Erase from history…", () => protector.planForget(path)).map((item) => ({
      ...item,
      isDanger: true,
      startsGroup: true,
    })),
  ].flat();
}

export function widerRestores(diff: FileDiff): MenuItem[] {
  // The version on show need not be from the snapshot that is open on the timeline.
  const { snapshot } = versionIn(diff);
  const detail = snapshot ? `as of ${moment(snapshot.time)}` : undefined;
  const asFile = {
    label: "Restore the database as a whole file…",
    run: () => restore(diff, { paths: [diff.path], oneFile: true }),
  };
  return [
    ...(diff.is_database ? [asFile] : []),
    ...nearbyChanges(),
    ...foldersBetween(diff.project, diff.path)
      .slice(0, 2)
      .map((folder) => ({
        label: `Restore the folder ${within(diff.project, folder)}…`,
        detail,
        run: () => restore(diff, { paths: [folder] }),
      })),
    { label: "Restore all files saved with it…", detail, run: () => restore(diff, {}) },
    { label: "Copy them to a folder…", detail, run: () => restore(diff, { elsewhere: true }) },
    {
      label: "Go back to a time…",
      run: () => {
        const scopes = [...foldersBetween(diff.project, diff.path), diff.project].map((folder) => [folder]);
        // A moment before the snapshot would be another state, so its time is rounded up to the second.
        const time = snapshot && Math.min(Date.now(), Math.ceil(Date.parse(snapshot.time) / 1000) * 1000);
        restorer.travel = { scopes, when: time ? typeable(new Date(time)) : undefined };
      },
    },
  ];
}

/** Leads to the changes that made and that replaced the version on show, where either can be undone. */
function nearbyChanges(): MenuItem[] {
  const { versions, versionIndex } = selection;
  const offer = (label: string, change?: string | null): MenuItem[] =>
    versionIndex >= 0 && change ? [{ label, run: () => navigation.showChange(change) }] : [];
  return [
    ...offer("Review the change that made it", versions[versionIndex]?.change),
    ...offer("Review the change that replaced it", versions[versionIndex - 1]?.change),
  ];
}

export function noteActions(note: Note): MenuItem[] {
  const saveAs = { paths: [note.path], oneFile: true, elsewhere: true };
  return [
    { label: "Copy", key: "c", run: () => void copy(note.text, "the note").catch(toasts.fail) },
    { label: "Save as…", run: () => restorer.restore(note, saveAs) },
  ];
}

export async function locate(project: string): Promise<void> {
  try {
    const place = await backend.locate(project);
    if (!place) return;
    timeline.project = place;
    toasts.show({ text: `Its history has followed it to ${library.place(place)}.` });
  } catch (thrown) {
    toasts.fail(thrown);
  }
}

/** The action that restores every listed deleted file in the open file's project. A restore stays within one project. */
export function undeleteAction(): MenuItem | undefined {
  const deleted = files.page?.files.filter((file) => file.deleted) ?? [];
  const project = (deleted.find((file) => file.path === selection.file) ?? deleted[0])?.project;
  if (!project || deleted.filter((file) => contains(project, file.project)).length < 2) return undefined;
  const filter = { ...files.loadedQuery?.filter, project };
  return {
    label: `Restore all deleted files in ${library.projectName(project)}…`,
    run: () => restorer.restoreLost(filter, false),
  };
}

export async function togglePin(snapshot: Snapshot): Promise<void> {
  selection.isUsersChoice = true;
  try {
    const { pinned, skipped, in_vault } = await backend.setPinned(refOf(snapshot), !snapshot.pinned);
    const unpinned = in_vault ? "Unpinned. Only Backtrail has it, and removes it once it is old." : "Unpinned.";
    const done = pinned
      ? "Pinned. These files are kept as they were then, even if their tool deletes its copies."
      : unpinned;
    const left = skipped.length > 0 ? ` There is no usable copy of ${count(skipped.length, "file")}.` : "";
    toasts.show({ text: done + left, isFailure: skipped.length > 0 });
  } catch (thrown) {
    toasts.fail(thrown);
  }
}

/** The few things that are most often done with what is selected. The buttons above a file have the rest. */
export function allActions(): MenuItem[] {
  const change = reviewer.isCurrent && reviewer.review?.change;
  if (change && !isMark(change)) return changeActions(change);
  const diff = selection.isCurrent ? selection.diff : null;
  const snapshot = diff ? versionIn(diff).snapshot : selection.comparison;
  const { label, run } = diff ? mainAction(diff) : { label: "", run: undefined };
  const logged = restorer.log?.find(
    ({ number, finished, settled }) => number === restorer.chosen && finished && !settled,
  );
  const groups: MenuItem[][] = [
    logged
      ? [
          {
            label: `${logged.action === "undo" ? "Redo" : "Undo"} this restore`,
            run: () => restorer.reverse(logged.number),
          },
        ]
      : [],
    run ? [{ label, run }] : [],
    diff ? openActions(diff).filter(({ key }) => key) : selection.note ? noteActions(selection.note) : [],
    [undeleteAction() ?? []].flat(),
    snapshot ? [{ label: `${snapshot.pinned ? "Unpin" : "Pin"} this moment`, run: () => togglePin(snapshot) }] : [],
  ];
  return groups.flatMap((group) => group.map((item, index) => ({ ...item, startsGroup: index === 0 })));
}
