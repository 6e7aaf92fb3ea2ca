// What there is to say about a diff, beyond what its lines show.
import { sentence } from "./format";
import type { FileDiff, Pane } from "./wire";

/** Why a side has no file to show. */
export function absence(pane: Pane): { title: string; detail: string } {
  const reason = pane.reason && sentence(pane.reason);
  if (pane.state === "unavailable") return { title: "Unavailable", detail: reason ?? "" };
  if (!pane.snapshot && pane.state === "absent")
    return { title: "Not on disk", detail: reason ?? "It has been deleted or moved." };
  if (!pane.snapshot) return { title: "Not compared with the disk", detail: reason ?? "" };
  if (pane.state === "absent") return { title: "Not there at the time", detail: "The file did not exist then." };
  return { title: "Not saved at that time", detail: "Most likely it was added later." };
}

/** The one side that has text, where the other has no file at all. It gets the whole width. */
export function loneText({ old, new: fresh }: FileDiff): { shown: Pane; missing: Pane } | undefined {
  const isMissing = (pane: Pane): boolean => pane.state === "absent" || pane.state === "unknown";
  if (old.text !== null && isMissing(fresh)) return { shown: old, missing: fresh };
  return fresh.text !== null && isMissing(old) ? { shown: fresh, missing: old } : undefined;
}

export function notesOn(diff: FileDiff, of?: "change"): string {
  const missing = loneText(diff)?.missing;
  const emptiness = (pane: Pane): string | false =>
    pane.text === "" &&
    (of
      ? pane === diff.new && "It emptied the file."
      : pane.snapshot
        ? "The saved version is empty."
        : "The file on disk is empty.");
  const arePictures = diff.old.picture && diff.new.picture;
  const notes = [
    missing && `${absence(missing).title}. ${absence(missing).detail}`,
    diff.status === "identical" && diff.old.state === "present" && "Identical, byte for byte.",
    diff.status === "binary" && !arePictures && "These differ, and are not text that can be compared by line.",
    diff.status === "too_large" && "These differ, and are too large to compare by line. Restoring works as usual.",
    diff.status === "mode_only" && "The contents are identical.",
    emptiness(diff.new) || emptiness(diff.old),
    ...new Set(
      [diff.old, diff.new].map(
        ({ fidelity, how }) => how && `${of ? "A version" : "This version"} is ${fidelity}: ${how}.`,
      ),
    ),
    ...diff.notes,
    diff.save_as_only && `${sentence(diff.save_as_only)} It can only be saved somewhere else.`,
  ];
  return notes.filter(Boolean).join(" ");
}
