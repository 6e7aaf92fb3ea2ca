// Generated from the engine's types by `UPDATE_WIRE=1 cargo test wire`. Do not edit.

/**
 * An absolute path with no `.` or `..` in it: a file's identity.
 */
export type AbsPath = string;

/**
 * Undo and redo are restores too.
 */
export type Action = "restore" | "undo" | "redo";

export type Activity = {
/**
 * Each bar is an hour, and not one or more days.
 */
hourly: boolean,
/**
 * Oldest first, with no gaps, across the filter's time or else up to now.
 */
bars: Array<Bar>, };

export type Bar = { start: string, end: string,
/**
 * Snapshots, by kind of store.
 */
counts: { [key in string]: number }, };

/**
 * One path of a snapshot, and how it compares.
 */
export type Change = { path: AbsPath,
/**
 * The path within the project.
 */
name: string,
/**
 * In the snapshot.
 */
state: Presence, size: number | null, status: Status,
/**
 * Lines, where both sides are text and they were counted.
 */
added: number | null, removed: number | null, reason: string | null,
/**
 * Why it cannot be restored in place.
 */
save_as_only: string | null, };

export type Code = "usage" | "not_found" | "ambiguous" | "unavailable" | "refused" | "not_confirmed" | "changed" | "not_saved" | "interrupted" | "nothing_to_do" | "settings" | "vault" | "index" | "index_damaged" | "io";

export type Comparison = { whole_tree: boolean, entries: Array<Change>,
/**
 * How many files are the same on both sides, whether or not they are among the entries.
 */
identical: number,
/**
 * What could not be compared at all.
 */
skipped: Array<Remark>, id: string,
/**
 * The kind of store.
 */
store: string,
/**
 * The tool's own name for the snapshot.
 */
native_id: string, project: AbsPath, time: string,
/**
 * As the tool recorded it.
 */
label: string | null,
/**
 * A line for people: the label, or a description where the label is missing or made by a machine.
 */
title: string, agent: string | null, tool: string | null, session: string | null,
/**
 * Taken just before an edit, and not merely observed.
 */
before_edit: boolean, files: number, };

/**
 * A local day on which there are snapshots.
 */
export type Day = { start: string, snapshots: number, };

/**
 * What the engine tells its host while it works and watches.
 */
export type EngineEvent = { "type": "progress" } & Progress | { "type": "search_finished" } | { "type": "history_changed" } | { "type": "disk_changed", projects: Array<AbsPath>, };

/**
 * A failure. Programs switch on `code`; `message` names the cause and the next step.
 */
export type Failure = { code: Code, message: string, path: AbsPath | null, };

export type FileDiff = { path: AbsPath, project: AbsPath,
/**
 * The path within the project.
 */
name: string, status: Status, old: Pane, new: Pane, hunks: Array<Hunk>, added: number | null, removed: number | null,
/**
 * Differences that the text does not show.
 */
notes: Array<string>,
/**
 * Why the old side cannot be restored in place.
 */
save_as_only: string | null,
/**
 * Names the file on disk as shown here, for [`RestoreRequest::shown`](crate::RestoreRequest::shown).
 */
disk: string | null, };

/**
 * Which snapshots to list. The default is all of them.
 */
export type Filter = {
/**
 * This project, and those inside it.
 */
project?: AbsPath,
/**
 * A kind of store.
 */
store?: string, tool?: string, since?: string,
/**
 * Exclusive.
 */
until?: string,
/**
 * Words, each of which must be in a path, the project, the label, the tool or an id.
 */
search?: string, };

/**
 * A run of changed lines. Offsets are in UTF-16 units from the start of each text.
 */
export type Hunk = {
/**
 * The start and end of the lines in the old text, then in the new.
 */
lines: [number, number, number, number],
/**
 * The same for each change within them.
 */
words: Array<[number, number, number, number]>, };

export type LoggedRestore = { number: number, action: Action, subject: string, project: AbsPath,
/**
 * The snapshot that holds what it replaced.
 */
pre_restore: string | null, time: string, };

export type Overview = { home: AbsPath, roots: Array<Root>, projects: Array<ProjectSummary>, stores: Array<StoreSummary>,
/**
 * Every kind that Backtrail reads, found or not.
 */
kinds: Array<StoreKind>, problems: Array<Problem>, };

export type Pane = {
/**
 * `None` is the disk.
 */
snapshot: Snapshot | null,
/**
 * The `key` of its [`Version`](crate::Version).
 */
version: string, state: Presence, reason: string | null, size: number | null, too_large: boolean, is_link: boolean, modified: string | null, encoding: string | null,
/**
 * With every line ending as `\n`.
 */
text: string | null,
/**
 * A `data:` URL.
 */
picture: string | null, };

export type Phase = "searching" | "comparing" | "saving" | "writing" | "checking";

export type Presence = "present" | "absent" | "unavailable" | "unknown";

/**
 * What a plan would do.
 */
export type Preview = {
/**
 * The plan's id. It is the same for as long as the plan is.
 */
plan: string, action: Action,
/**
 * "src/cart.js", "3 files".
 */
subject: string,
/**
 * What is restored; `None` for an undo, redo or recovery.
 */
snapshot: Snapshot | null,
/**
 * The folder that is written to.
 */
project: AbsPath,
/**
 * Files and links.
 */
write: Array<AbsPath>,
/**
 * Those of `write` that replace no file.
 */
create: Array<AbsPath>, delete: Array<AbsPath>, create_folders: Array<AbsPath>, delete_folders: Array<AbsPath>,
/**
 * Asked for, but not possible.
 */
skipped: Array<Remark>,
/**
 * On disk but not in the snapshot, and left in place.
 */
left: Array<Remark>, warnings: Array<Remark>,
/**
 * Changed since the user last saw them: since the diff was drawn, or since the restore that is being undone.
 */
changed: Array<AbsPath>,
/**
 * Whether to show the plan even where a click would otherwise apply it at once.
 */
needs_review: boolean, };

/**
 * Something that was skipped, unreadable or unwatched.
 */
export type Problem = { kind: ProblemKind, path: AbsPath, message: string, };

export type ProblemKind = "unreadable" | "damaged" | "unsafe_path" | "unfinished" | "unwatched";

export type Progress = { phase: Phase, done: number,
/**
 * Unknown while searching.
 */
total: number | null, path: AbsPath | null, };

export type ProjectSummary = { path: AbsPath, snapshots: number,
/**
 * When its newest snapshot was taken.
 */
latest: string, };

/**
 * A path, and why it is being mentioned.
 */
export type Remark = { path: AbsPath, reason: string, };

/**
 * What a restore did.
 */
export type Report = {
/**
 * The snapshot that holds what was replaced.
 */
pre_restore: string | null, written: Array<AbsPath>, deleted: Array<AbsPath>, skipped: Array<Remark>, left: Array<Remark>, warnings: Array<Remark>, action: Action, subject: string,
/**
 * Its number in the restore log; `None` if there was nothing to do.
 */
restore: number | null, };

/**
 * A folder that is searched for stores.
 */
export type Root = { path: AbsPath, origin: RootOrigin, };

export type RootOrigin = "settings" | "tool";

/**
 * One moment in a store.
 */
export type Snapshot = { id: string,
/**
 * The kind of store.
 */
store: string,
/**
 * The tool's own name for the snapshot.
 */
native_id: string, project: AbsPath, time: string,
/**
 * As the tool recorded it.
 */
label: string | null,
/**
 * A line for people: the label, or a description where the label is missing or made by a machine.
 */
title: string, agent: string | null, tool: string | null, session: string | null,
/**
 * Taken just before an edit, and not merely observed.
 */
before_edit: boolean, files: number, };

/**
 * How a caller names a snapshot.
 */
export type SnapshotRef = {
/**
 * Our id or a unique prefix of it, the tool's own id, or `latest`.
 */
id: string,
/**
 * The current project, which settles a name that several snapshots answer to.
 */
project: AbsPath, };

/**
 * How a file went from the old side to the new.
 */
export type Status = "identical" | "modified" | "deleted" | "added" | "mode_only" | "line_endings_only" | "binary" | "too_large" | "unavailable" | "unknown";

export type StoreKind = { kind: string, title: string, };

export type StoreSummary = { kind: string, path: AbsPath, project: AbsPath | null, snapshots: number, bytes: number, problems: number, };

/**
 * What undo and redo would reverse next, and what waits to be settled.
 */
export type UndoState = { undo: LoggedRestore | null, redo: LoggedRestore | null,
/**
 * In any project, newest first.
 */
interrupted: Array<LoggedRestore>, };

/**
 * One distinct content of a file, however many snapshots hold it.
 */
export type Version = {
/**
 * The newest snapshot that holds it, which the next four fields describe.
 */
snapshot: string, store: string, project: AbsPath, title: string, time: string, state: Presence, size: number | null, same_as_disk: boolean, reason: string | null,
/**
 * How many snapshots hold it.
 */
snapshots: number,
/**
 * Equal for equal versions, wherever they are held.
 */
key: string, };
