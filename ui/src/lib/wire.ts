// Generated from the Rust types by `UPDATE_WIRE=1 cargo test wire`. Do not edit.

/**
 * An absolute path with no `.` or `..` in it: a file's identity. Clones share their text, as a checkpoint has each
 * path in several lists.
 */
export type AbsPath = string;

/**
 * The kind of a restore. Undo and redo are restores too.
 */
export type Action = "restore" | "undo" | "redo";

export type Activity = {
/**
 * Whether each bar is an hour, and not one or more days.
 */
hourly: boolean,
/**
 * Oldest first, with no gaps, across the filter's time or else up to now.
 */
bars: Array<Bar>, };

export type Agent = "claude-code" | "opencode" | "kilo" | "codex" | "gemini" | "qwen" | "copilot" | "cline" | "cursor";

export type AppEvent = { "type": "open_request_waiting" } | { "type": "dragging", is_over: boolean, } | { "type": "matches", search: number, matches: Array<Match>, };

export type Bar = { start: string, end: string,
/**
 * Snapshots, by kind of store.
 */
counts: { [key in string]: number }, };

/**
 * What a plan goes back to, where that is not one snapshot.
 */
export type Basis = { "type": "time", time: string, } | { "type": "latest" } | { "type": "rescue" } | { "type": "prompt", text: string | null, } | { "type": "next_version", prompt: string | null, } | { "type": "change", id: string, kind: ChangeKind, title: string, };

export type Budget = {
/**
 * In bytes, for each project. 0 saves no ignored folders and no large files.
 */
limit: number,
/**
 * It may be above the limit, since what a command names is saved anyway.
 */
used: number,
/**
 * What did not fit, the largest first.
 */
unfit: Array<Unfit>, };

/**
 * A cell's values as SQL literals, cut short with "…" if they are long. A side is `None` if it lacks the row or the
 * column.
 */
export type CellDiff = { old: string | null, new: string | null, changed: boolean, };

export type Change = { id: string, kind: ChangeKind,
/**
 * `None` if no agent made it.
 */
agent: string | null,
/**
 * A prompt's or a command's first line, or else a description of what happened to the files.
 */
title: string,
/**
 * The id of the prompt that it is a step of.
 */
prompt: string | null, project: AbsPath, started: string,
/**
 * `None` while it ends at the disk, because nothing has been recorded since it started.
 */
ended: string | null,
/**
 * False if some of its effect was not saved.
 */
complete: boolean,
/**
 * In the order of their paths. A query may ask for only the first few; `counts` is of them all.
 */
files: Array<ChangedFile>, counts: FileCounts,
/**
 * What it did to git's branches, stashes, index and the like.
 */
refs: Array<RefChange>,
/**
 * How it ended. `None` if nobody saw its end, so that it ends at the next state or at the disk.
 */
outcome: Outcome | null,
/**
 * What it changed, or may have changed, and cannot come back.
 */
unsaved: Array<AbsPath>,
/**
 * It has been undone as a whole, and that still stands.
 */
undone: boolean,
/**
 * The time to go back to, for the project as it was before this change.
 */
before: string,
/**
 * The snapshot from before it, or the checkpoint or note that it is.
 */
snapshot: string | null,
/**
 * A restore's number in the restore log.
 */
restore: number | null, };

export type ChangeDay = {
/**
 * In local time.
 */
date: string,
/**
 * How many groups started on it.
 */
count: number, };

/**
 * Which changes to list. The default is all of them.
 */
export type ChangeFilter = {
/**
 * This project, those inside it, and those around it.
 */
project?: AbsPath,
/**
 * An agent's name, or "" for the changes that no agent made.
 */
agent?: string,
/**
 * Leave out the changes that no agent made.
 */
only_agents?: boolean, since?: string,
/**
 * Exclusive.
 */
until?: string,
/**
 * Words, each of which must be in a prompt, a command, a path, the agent or an id.
 */
search?: string,
/**
 * Also list manual checkpoints and notes.
 */
with_marks?: boolean, };

/**
 * A change that is no step of a prompt, with its own steps.
 */
export type ChangeGroup = { change: Change,
/**
 * Oldest first. In a search, only those that match, if any does.
 */
steps: Array<Change>, };

export type ChangeKind = "prompt" | "edit" | "command" | "tool" | "restore" | "other" | "checkpoint" | "note";

export type ChangedFile = { path: AbsPath, change: FileChange,
/**
 * Where a renamed file was.
 */
from: AbsPath | null, ownership: Ownership, };

export type CheckpointDetails = { label: string | null, tags: Array<string>,
/**
 * Relative to the project. An empty list means the whole project.
 */
paths: Array<string>, };

export type CheckpointReport = {
/**
 * The files and folders that should be in it, and could not be saved.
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
 * The label as the tool recorded it.
 */
label: string | null,
/**
 * A line for people: the label, or a description where the label is missing or made by a machine.
 */
title: string, agent: string | null, tool: string | null, session: string | null,
/**
 * It was taken because an edit was about to be made.
 */
before_edit: boolean, files: number,
/**
 * Kept in the vault, and never pruned.
 */
pinned: boolean, tags: Array<string>,
/**
 * The tool's own id for the prompt that it was taken under. The prompt's first line is then the label.
 */
prompt: string | null,
/**
 * A note on where a session stood. Its one entry is the note itself, and not a version of any file.
 */
note: boolean,
/**
 * Why nothing of it can be read.
 */
unavailable: string | null, };

export type Choice = "old" | "now";

export type Code = "usage" | "not_found" | "ambiguous" | "unavailable" | "refused" | "not_confirmed" | "changed" | "not_saved" | "interrupted" | "conflict" | "nothing_to_do" | "settings" | "vault" | "index" | "index_damaged" | "io";

export type ColumnDiff = { name: string, is_key: boolean, };

/**
 * Where the `backtrail` command is installed.
 */
export type CommandPlace = { path: AbsPath,
/**
 * If not, its folder is not on this app's `PATH`, or another `backtrail` comes before it.
 */
is_found: boolean, };

/**
 * One path of a snapshot, and how it compares.
 */
export type ComparedFile = { path: AbsPath,
/**
 * The path within the project.
 */
name: string,
/**
 * Whether the snapshot has the file.
 */
state: Presence, size: number | null,
/**
 * The other side's grade, unless that is the disk or a plain copy.
 */
to_grade?: Grade, status: Status,
/**
 * How many lines were added. `None` unless both sides are text and the lines were counted.
 */
added: number | null, removed: number | null, reason: string | null,
/**
 * Why it cannot be restored in place.
 */
save_as_only: string | null, fidelity: Fidelity,
/**
 * How it was got, as a phrase. `None` for a plain copy in a store.
 */
how: string | null, };

export type Comparison = { whole_tree: boolean, entries: Array<ComparedFile>,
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
 * The label as the tool recorded it.
 */
label: string | null,
/**
 * A line for people: the label, or a description where the label is missing or made by a machine.
 */
title: string, agent: string | null, tool: string | null, session: string | null,
/**
 * It was taken because an edit was about to be made.
 */
before_edit: boolean, files: number,
/**
 * Kept in the vault, and never pruned.
 */
pinned: boolean, tags: Array<string>,
/**
 * The tool's own id for the prompt that it was taken under. The prompt's first line is then the label.
 */
prompt: string | null,
/**
 * A note on where a session stood. Its one entry is the note itself, and not a version of any file.
 */
note: boolean,
/**
 * Why nothing of it can be read.
 */
unavailable: string | null, };

/**
 * A place where the change that is being reverted was edited again later.
 */
export type Conflict = {
/**
 * It stays the same for as long as both sides do.
 */
id: string, path: AbsPath,
/**
 * The line in the file on disk, counted from 1. `None` if the conflict is over the whole file.
 */
line: number | null,
/**
 * The text from before the change. This and `now` are cut short with "…" if they are long.
 */
old: string, now: string, choice: Choice | null, };

export type DatabaseDiff = { path: AbsPath, tables: Array<TableDiff>,
/**
 * The tables that a restore takes by default, where the capture was of only some.
 */
captured: Array<string>, notes: Array<string>, };

/**
 * Tables and rows of a SQLite database.
 */
export type DatabaseRequest = { snapshot: SnapshotRef, path: AbsPath, scope: TableScope, };

/**
 * A local day on which there are snapshots.
 */
export type Day = { start: string, snapshots: number,
/**
 * Where each run of one prompt's snapshots starts, counting from the day's newest.
 */
prompts: Array<number>, };

/**
 * What the engine tells its host while it works and watches.
 */
export type EngineEvent = { "type": "progress" } & Progress | { "type": "search_finished" } | { "type": "history_changed" } | { "type": "disk_changed", projects: Array<AbsPath>, } | { "type": "files_lost", project: AbsPath, files: number, snapshot: string, change: string | null, sentence: string, };

/**
 * A failure. Programs switch on `code`; `message` names the cause and the next step.
 */
export type Failure = { code: Code, message: string, path: AbsPath | null,
/**
 * A repair of the vault would mend it.
 */
is_vault_damage?: boolean, };

/**
 * The best comes first.
 */
export type Fidelity = "exact" | "rebuilt" | "approximate";

export type FileChange = "added" | "modified" | "deleted" | "renamed";

/**
 * One file of a change, or some of its hunks.
 */
export type FileChoice = { path: AbsPath,
/**
 * Places in the [`FileDiff::hunks`](crate::FileDiff::hunks) of the change's diff, from 0. `None` is the whole file.
 */
hunks: Array<number> | null,
/**
 * The `version` of that diff's new side. If the change ends at the disk and that has changed, the plan fails.
 */
shown: string | null, };

export type FileCounts = { added: number, modified: number, deleted: number, renamed: number, };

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
 * The old side is a SQLite database, and the new is one or is gone: [`Engine::compare_tables`](crate::Engine::compare_tables)
 * shows how they differ.
 */
is_database: boolean,
/**
 * Why the old side cannot be restored in place.
 */
save_as_only: string | null,
/**
 * A fingerprint of the file on disk as it is shown here, for [`RestoreRequest::shown`](crate::RestoreRequest::shown).
 */
disk: string | null, };

/**
 * The snapshot that one file of a plan comes from.
 */
export type FileOrigin = { path: AbsPath, time: string, title: string, snapshot: string,
/**
 * The kind of store.
 */
store: string,
/**
 * It is the last version up to the time that was asked for, and the file may have changed after it.
 */
may_be_older: boolean, fidelity: Fidelity,
/**
 * How it was got, as a phrase. `None` for a plain copy in a store.
 */
how: string | null, };

export type FilePage = { total: number, files: Array<FileSummary>, };

/**
 * A file, and the newest snapshot that has a copy of it.
 */
export type FileSummary = { path: AbsPath,
/**
 * The path within the project.
 */
name: string, project: AbsPath, snapshot: string, store: string, time: string, size: number, deleted: boolean, fidelity: Fidelity,
/**
 * How it was got, as a phrase. `None` for a plain copy in a store.
 */
how: string | null, };

/**
 * Which snapshots or files to list. The default is all of them.
 */
export type Filter = {
/**
 * This project and those inside it, and what snapshots of a whole tree around it hold of it.
 */
project?: AbsPath,
/**
 * These files, and whatever is beneath these folders.
 */
paths?: Array<AbsPath>,
/**
 * A kind of store.
 */
store?: string, tool?: string, pinned?: boolean, since?: string,
/**
 * Exclusive.
 */
until?: string,
/**
 * Words, each of which must be in a path, the project, the label, the tool or an id.
 */
search?: string, };

export type ForgetPlan = {
/**
 * The plan's id. It is the same for as long as the same contents would go.
 */
plan: string, path: AbsPath,
/**
 * The files at or beneath it that the vault has contents of.
 */
files: Array<AbsPath>,
/**
 * How many distinct contents that is.
 */
versions: number,
/**
 * How many restores can then no longer be undone for those files.
 */
restores: number,
/**
 * Other tools' stores, other saved files with the same bytes, and the file itself.
 */
still_held: Array<Remark>, };

/**
 * The commands of the well-known programs that are installed, the default first.
 */
export type FoundPrograms = { editors: Array<string>, diff_tools: Array<string>, };

/**
 * The sizes of the window and its panes, in CSS pixels. A pane with no width follows the window's width.
 */
export type Geometry = { width: number | null, height: number | null, maximized: boolean, sidebar: number | null, list: number | null, };

/**
 * What is shown beside a version.
 */
export type Grade = { fidelity: Fidelity,
/**
 * How it was got, as a phrase. `None` for a plain copy in a store.
 */
how: string | null, };

export type GrepReport = { files: number,
/**
 * How many contents were read.
 */
read: number,
/**
 * The files with a version that could not be searched.
 */
skipped: Array<Remark>, cancelled: boolean, };

/**
 * A change to an agent's files, planned and not yet made.
 */
export type HookPlan = {
/**
 * The plan's id. The same change always has the same id.
 */
plan: string, agent: Agent, file: AbsPath,
/**
 * The lines that change, as a patch's hunks. Those of any other file follow its name. It is empty if nothing changes.
 */
patch: string, };

export type HookStatus = { agent: Agent, title: string, file: AbsPath,
/**
 * The agent has its folder or its program on this computer.
 */
found: boolean, installed: boolean,
/**
 * The program that the hook runs no longer exists.
 */
broken: boolean,
/**
 * It still works, but installing it again would change it.
 */
outdated: boolean,
/**
 * The hook follows the agent's documentation, and has never been tried in the agent.
 */
untested: boolean,
/**
 * When it last recorded a call, in any project.
 */
last_ran: string | null,
/**
 * The worst thing that is wrong with it.
 */
trouble: HookTrouble | null,
/**
 * The same in sentences, with the next step.
 */
problem: string | null, };

/**
 * What kind of thing is wrong with a hook.
 */
export type HookTrouble = "broken" | "disabled" | "untrusted" | "unreadable" | "failed" | "missed" | "outdated";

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

/**
 * One hunk of a file's diff with the disk.
 */
export type HunkRequest = { snapshot: SnapshotRef, path: AbsPath,
/**
 * As [`Hunk::lines`](crate::Hunk::lines) has them.
 */
lines: [number, number, number, number],
/**
 * The [`FileDiff::disk`](crate::FileDiff::disk) of that diff.
 */
shown: string, };

/**
 * A snapshot that has lost some files along with their names.
 */
export type IncompleteSnapshot = { id: string, project: AbsPath, time: string, missing: number, };

/**
 * Erasing one command or prompt from the timeline. The snapshots that it labels stay.
 */
export type LabelPlan = {
/**
 * The plan's id. It is the same for as long as the label is.
 */
plan: string, label: string,
/**
 * The ids of all the snapshots that have this very label.
 */
snapshots: Array<string>,
/**
 * Other tools' stores. Backtrail no longer shows or copies the label from them.
 */
still_held: Array<Remark>, };

/**
 * A snapshot may go once it is past either limit. 0 is no limit.
 */
export type Limits = { days: number,
/**
 * How many versions of each file are kept.
 */
keep: number, };

export type LineCounts = { added: number, removed: number, };

export type LoggedRestore = { number: number, action: Action, subject: string, project: AbsPath,
/**
 * The snapshot that holds what it replaced.
 */
pre_restore: string | null, time: string, finished: boolean,
/**
 * A later one has reversed or finished it.
 */
settled: boolean, };

/**
 * A path that the user brought, and where its history was looked for.
 */
export type Lookup = { path: AbsPath, is_folder: boolean, has_history: boolean,
/**
 * The folder that was searched to any depth, besides the stores above the path and the known ones.
 */
searched: AbsPath | null, };

/**
 * The counts are of the files that have not come back.
 */
export type Loss = {
/**
 * It stays the same while the loss grows.
 */
id: string, project: AbsPath, time: string,
/**
 * The id of the change to show. `None` if the project's folder went with nothing recording it.
 */
change: string | null,
/**
 * Undoing `change` brings back all the files, and takes out no other work. Otherwise use
 * [`Request::BringBack`](crate::Request::BringBack).
 */
is_one_change: boolean,
/**
 * Nothing of ours recorded it, so its files come back by [`Request::Rescue`](crate::Request::Rescue).
 */
is_found: boolean, kind: ChangeKind, title: string, agent: string | null,
/**
 * The title of the prompt that it happened under.
 */
prompt: string | null, files: number, deleted: number, emptied: number,
/**
 * Thrown back to an older content.
 */
discarded: number,
/**
 * How many of them cannot come back.
 */
without_copy: number,
/**
 * How many of the others have no exact copy.
 */
rebuilt: number, approximate: number,
/**
 * A snapshot that has the first of them as it was before.
 */
snapshot: string,
/**
 * Such as "`rm -rf src` deleted 34 files in storefront."
 */
sentence: string, };

/**
 * The lost files of one project that went together.
 */
export type LostGroup = { project: AbsPath,
/**
 * What took them, without its files. `None` for those whose deletion nothing recorded.
 */
change: Change | null,
/**
 * The first line of that change's prompt.
 */
prompt: string | null,
/**
 * When they went or, with no change, when the last of them was saved.
 */
time: string, total: number,
/**
 * How many of them have no exact copy.
 */
rebuilt: number, approximate: number,
/**
 * In the order of their paths. A query may ask for only the first few.
 */
files: Array<FileSummary>, };

/**
 * A file of which some versions cannot be read any more.
 */
export type LostVersions = { path: AbsPath, versions: number, };

/**
 * One version that contains the text.
 */
export type Match = { path: AbsPath,
/**
 * The path within the project.
 */
name: string, project: AbsPath,
/**
 * The newest snapshot that holds the version.
 */
snapshot: string, store: string, time: string,
/**
 * The number of the first line that has the text, counted from 1. `None` if the file is not text, or is very large.
 */
line: number | null, excerpt: string | null,
/**
 * The file on disk has the text too.
 */
on_disk: boolean,
/**
 * When the file was first seen without the text. Set only on the newest match of a file that no longer has it.
 */
gone_by: string | null, fidelity: Fidelity,
/**
 * How it was got, as a phrase. `None` for a plain copy in a store.
 */
how: string | null, };

export type Note = { path: AbsPath, text: string,
/**
 * The previous note in the same session, or else in the same project.
 */
previous: Snapshot | null, links: Array<NoteLink>, id: string,
/**
 * The kind of store.
 */
store: string,
/**
 * The tool's own name for the snapshot.
 */
native_id: string, project: AbsPath, time: string,
/**
 * The label as the tool recorded it.
 */
label: string | null,
/**
 * A line for people: the label, or a description where the label is missing or made by a machine.
 */
title: string, agent: string | null, tool: string | null, session: string | null,
/**
 * It was taken because an edit was about to be made.
 */
before_edit: boolean, files: number,
/**
 * Kept in the vault, and never pruned.
 */
pinned: boolean, tags: Array<string>,
/**
 * The tool's own id for the prompt that it was taken under. The prompt's first line is then the label.
 */
prompt: string | null,
/**
 * A note on where a session stood. Its one entry is the note itself, and not a version of any file.
 */
note: boolean,
/**
 * Why nothing of it can be read.
 */
unavailable: string | null, };

/**
 * A file that a note mentions.
 */
export type NoteLink = { path: AbsPath,
/**
 * The path within the project.
 */
name: string,
/**
 * The version that is closest in time to the note; `None` if the file has no history.
 */
nearest: SnapshotRef | null, };

/**
 * A restore plan, as it is offered to the user.
 */
export type Offer = { preview: Preview,
/**
 * True if the plan holds nothing that the user has not seen, so the click that asked for it may apply it.
 */
applies_at_once: boolean, };

/**
 * A content that goes from every snapshot that has it. If several files had it, one of them is named.
 */
export type OldVersion = { path: AbsPath, project: AbsPath, size: number,
/**
 * When the oldest snapshot that has it was taken.
 */
time: string, last_on_disk: string, };

/**
 * What the window has been asked to show, by a drop, another program or the tray.
 */
export type OpenRequest = { "type": "history", version: SnapshotRef | null,
/**
 * The id of a change whose review is to open instead.
 */
change: string | null, } | { "type": "plan", preview: Preview, } | { "type": "failure", failure: Failure, };

/**
 * How a step ended.
 */
export type Outcome = "done" | "failed" | "refused" | "interrupted" | "background";

/**
 * What some retention limits would remove: the totals of a prune plan, without its lists.
 */
export type Outlook = { limits: Limits,
/**
 * What applying them removes from the vault, and how many snapshots there are past them and kept anyway.
 */
snapshots: number, bytes: number, spared: number,
/**
 * What other tools' stores would lose, each only if it is ticked.
 */
other_snapshots: number, other_bytes: number, tools: Array<ToolRetention>, };

export type Overview = { home: AbsPath, roots: Array<Root>, projects: Array<ProjectSummary>, stores: Array<StoreSummary>,
/**
 * Every kind that Backtrail reads, found or not.
 */
kinds: Array<StoreKind>,
/**
 * The actions that snapshots were taken for.
 */
tools: Array<string>,
/**
 * How many snapshots are pinned.
 */
pinned: number, problems: Array<Problem>,
/**
 * The projects that are recorded.
 */
protected: Array<AbsPath>, };

/**
 * How sure it is that a step, and nobody else, changed a file.
 */
export type Ownership = "certain" | "shared" | "uncertain";

export type Pane = {
/**
 * `None` if this side is the disk.
 */
snapshot: Snapshot | null,
/**
 * The `key` of its [`Version`](crate::Version).
 */
version: string, state: Presence, reason: string | null, size: number | null, too_large: boolean, is_link: boolean, modified: string | null, encoding: string | null,
/**
 * The decoded text, with every line ending as `\n`.
 */
text: string | null,
/**
 * A `data:` URL.
 */
picture: string | null, fidelity: Fidelity,
/**
 * How it was got, as a phrase. `None` for a plain copy in a store.
 */
how: string | null, };

export type Phase = "searching" | "reading" | "comparing" | "saving" | "writing" | "checking" | "upgrading";

export type PinReport = {
/**
 * The files whose bytes its store could not give.
 */
skipped: Array<Remark>,
/**
 * It is read from the vault. If it is not pinned, it will be pruned like any snapshot there.
 */
in_vault: boolean, id: string,
/**
 * The kind of store.
 */
store: string,
/**
 * The tool's own name for the snapshot.
 */
native_id: string, project: AbsPath, time: string,
/**
 * The label as the tool recorded it.
 */
label: string | null,
/**
 * A line for people: the label, or a description where the label is missing or made by a machine.
 */
title: string, agent: string | null, tool: string | null, session: string | null,
/**
 * It was taken because an edit was about to be made.
 */
before_edit: boolean, files: number,
/**
 * Kept in the vault, and never pruned.
 */
pinned: boolean, tags: Array<string>,
/**
 * The tool's own id for the prompt that it was taken under. The prompt's first line is then the label.
 */
prompt: string | null,
/**
 * A note on where a session stood. Its one entry is the note itself, and not a version of any file.
 */
note: boolean,
/**
 * Why nothing of it can be read.
 */
unavailable: string | null, };

export type PlanPatch = { path: AbsPath,
/**
 * Its hunks.
 */
patch: string, };

/**
 * The settings that concern the desktop. An empty command leaves the choice to the environment.
 */
export type Preferences = { editor: string, diff_command: string, terminal: string,
/**
 * `None` leaves it as the desktop has it.
 */
start_at_login: boolean | null, };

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
 * What is restored; `None` for an undo, redo or recovery, or where each file has its own.
 */
snapshot: Snapshot | null, origins: Array<FileOrigin>, basis: Basis | null,
/**
 * The folder that is written to.
 */
project: AbsPath,
/**
 * The files and links that are written.
 */
write: Array<AbsPath>,
/**
 * The paths in `write` at which there is no file now.
 */
create: Array<AbsPath>, delete: Array<AbsPath>, create_folders: Array<AbsPath>, delete_folders: Array<AbsPath>,
/**
 * The folders that are there already, and get their permissions back.
 */
chmod_folders: Array<AbsPath>,
/**
 * What was asked for, and cannot be done.
 */
skipped: Array<Remark>,
/**
 * What differs from the snapshot, and is left as it is on purpose.
 */
left: Array<Remark>, warnings: Array<Remark>,
/**
 * The paths that have changed since the user last saw them: since the diff was drawn, or since the restore that is being undone.
 */
changed: Array<AbsPath>,
/**
 * What changes within databases.
 */
tables: Array<TableChange>,
/**
 * What changes in git's own folders.
 */
refs: Array<RefChange>,
/**
 * A revert's conflicts. The plan cannot be applied until each has a choice.
 */
conflicts: Array<Conflict>,
/**
 * For a revert, a patch from each text file as it is to what it would become. Long patches are left out.
 */
patches: Array<PlanPatch>,
/**
 * Whether to show the plan even where a click would otherwise apply it at once.
 */
needs_review: boolean, };

/**
 * Something that was skipped, unreadable or unwatched.
 */
export type Problem = { kind: ProblemKind, path: AbsPath, message: string, };

export type ProblemKind = "unreadable" | "damaged" | "unsafe_path" | "unfinished" | "unwatched" | "unused" | "hook_failed" | "crashed" | "over_cap" | "cut_short";

export type Progress = { phase: Phase, done: number,
/**
 * Unknown while searching.
 */
total: number | null, path: AbsPath | null, };

export type ProjectState = { path: AbsPath, missing: boolean,
/**
 * The outermost protected project at or above this one.
 */
protected: AbsPath | null,
/**
 * The time of the last checkpoint of all of it.
 */
last_saved: string | null,
/**
 * Why it is polled, or not recorded.
 */
problem: string | null, };

export type ProjectSummary = { path: AbsPath, snapshots: number,
/**
 * When its newest snapshot was taken.
 */
latest: string,
/**
 * Its folder is not there any more.
 */
missing: boolean, };

/**
 * All that `setup` would change. A part that is already as wanted is not in it.
 */
export type ProtectAllPlan = {
/**
 * The plan's id. It is the same for as long as the plan is.
 */
plan: string,
/**
 * Each part is to be turned off.
 */
removes: boolean, hooks: Array<HookPlan>, projects: Array<AbsPath>,
/**
 * Protecting each project that an agent works in later.
 */
later_projects: boolean,
/**
 * The file that starts recording at login.
 */
login: AbsPath | null,
/**
 * Why some agents' hooks cannot be changed.
 */
refusals: Array<string>, };

export type ProtectReport = {
/**
 * How many of other tools' snapshots were copied into the vault.
 */
kept: number,
/**
 * The app or `backtrail record` is running.
 */
recording: boolean,
/**
 * The files and folders that should be in it, and could not be saved.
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
 * The label as the tool recorded it.
 */
label: string | null,
/**
 * A line for people: the label, or a description where the label is missing or made by a machine.
 */
title: string, agent: string | null, tool: string | null, session: string | null,
/**
 * It was taken because an edit was about to be made.
 */
before_edit: boolean, files: number,
/**
 * Kept in the vault, and never pruned.
 */
pinned: boolean, tags: Array<string>,
/**
 * The tool's own id for the prompt that it was taken under. The prompt's first line is then the label.
 */
prompt: string | null,
/**
 * A note on where a session stood. Its one entry is the note itself, and not a version of any file.
 */
note: boolean,
/**
 * Why nothing of it can be read.
 */
unavailable: string | null, };

/**
 * How well one project is covered.
 */
export type Protection = { project: AbsPath,
/**
 * The outermost protected project at or above this one.
 */
protected: AbsPath | null,
/**
 * The project is protected, and the app or `backtrail record` is running.
 */
recording: boolean,
/**
 * The service that records all protected projects, if one is running.
 */
service: ServiceStatus | null,
/**
 * Why the service polls the project and does not watch it, or why it cannot record it.
 */
polling: string | null, hooks: Array<HookStatus>,
/**
 * The time of the last checkpoint of the whole project.
 */
last_saved: string | null,
/**
 * How many files that checkpoint saved.
 */
files: number,
/**
 * The paths that the last checkpoint skipped.
 */
left_out: Array<Remark>, budget: Budget, };

/**
 * What pruning would do. Making one changes nothing.
 */
export type PrunePlan = {
/**
 * The plan's id. It is the same for as long as the same snapshots and versions would go.
 */
plan: string, cutoff: string | null,
/**
 * How many would go, how many versions would go from those that stay, and what all that would free.
 */
snapshots: number, versions: number, bytes: number,
/**
 * The stores that have snapshots past the limits. The vault comes first.
 */
stores: Array<StorePrune>, days: number,
/**
 * How many versions of each file are kept.
 */
keep: number, };

export type PruneReport = { removed: Array<Verdict>,
/**
 * The versions that went from snapshots which stayed.
 */
versions: Array<OldVersion>,
/**
 * How many bytes were freed.
 */
bytes: number,
/**
 * The snapshots that the plan would have removed, and that were kept after all.
 */
skipped: Array<Verdict>,
/**
 * Stores whose room has not come back.
 */
warnings: Array<Remark>, };

export type RefChange = {
/**
 * The git directory, such as the project's `.git`.
 */
repository: AbsPath, kind: RefKind,
/**
 * The linked worktree that it belongs to, if it is not the main one's.
 */
worktree: string | null,
/**
 * A ref's short name, a stash's title or a setting's file.
 */
name: string,
/**
 * A short id, or the branch that `HEAD` names. It is "" for what has neither, and `None` for what is not there.
 */
before: string | null, after: string | null,
/**
 * All of that as one sentence. It never has a setting's value.
 */
words: string, };

export type RefKind = "repository" | "worktree" | "pointer" | "head" | "branch" | "tag" | "remote_branch" | "other_ref" | "reftable" | "stash" | "index" | "operation" | "setting" | "objects" | "logs";

/**
 * A path, and why a plan or a report mentions it.
 */
export type Remark = { path: AbsPath, reason: string, code: string };

export type RepairReport = {
/**
 * Where the damaged file is now. `None` if nothing needed repair.
 */
kept: AbsPath | null,
/**
 * How many snapshots and distinct contents the vault now has. Each content has been read back.
 */
snapshots: number, contents: number, lost: Array<LostVersions>, incomplete: Array<IncompleteSnapshot>,
/**
 * How many snapshots lost their titles and times, and kept their files.
 */
rebuilt: number,
/**
 * How many versions lost their permissions, and kept their bytes.
 */
without_modes: number,
/**
 * How many contents lost their names.
 */
nameless: number,
/**
 * The made-up folders that stand in for those whose paths were lost.
 */
stand_in_folders: Array<AbsPath>,
/**
 * Some snapshots may be gone without a trace.
 */
may_lack_snapshots: boolean,
/**
 * Some restores may no longer be undone in full.
 */
may_lack_restores: boolean,
/**
 * The above in sentences, but for the two lists.
 */
notes: Array<string>, };

/**
 * What a restore did.
 */
export type Report = {
/**
 * The snapshot that holds what was replaced.
 */
pre_restore: string | null, written: Array<AbsPath>, deleted: Array<AbsPath>,
/**
 * The folders that were made, removed or given their permissions back.
 */
folders: Array<AbsPath>, skipped: Array<Remark>, left: Array<Remark>, warnings: Array<Remark>, tables: Array<TableChange>, refs: Array<RefChange>, action: Action, subject: string,
/**
 * Its number in the restore log; `None` if there was nothing to do.
 */
restore: number | null, };

export type Request = { "type": "restore", "details": RestoreRequest } | { "type": "undelete", "details": Filter } | { "type": "rescue", "details": RescueRequest } | { "type": "at", "details": TimeRequest } | { "type": "before_prompt", "details": { snapshot: SnapshotRef, purge: boolean, } } | { "type": "bring_back", "details": { project: AbsPath,
/**
 * The `id` of one of its losses. `None` means the latest.
 */
loss: string | null, } } | { "type": "hunk", "details": HunkRequest } | { "type": "undo", "details": UndoRequest } | { "type": "revert", "details": RevertRequest } | { "type": "database", "details": DatabaseRequest } | { "type": "reverse", "details": number } | { "type": "finish", "details": number };

/**
 * Brings back everything that looks lost, each file from its best copy.
 */
export type RescueRequest = {
/**
 * It need not exist any more.
 */
folder: AbsPath,
/**
 * Only these of its files.
 */
paths: Array<AbsPath> | null,
/**
 * Leave out the approximate versions.
 */
is_exact_only: boolean, };

export type RestoreRequest = { snapshot: SnapshotRef,
/**
 * Files and folders. An empty list means the whole snapshot.
 */
paths: Array<AbsPath>,
/**
 * Also delete what the snapshot shows was not there.
 */
purge: boolean,
/**
 * For one file, the [`FileDiff::disk`](crate::FileDiff::disk) that the user was looking at. If the file is no
 * longer that, the plan needs review.
 */
shown: string | null, };

/**
 * Takes out the change that was made right after a snapshot, and keeps later edits.
 */
export type RevertRequest = { snapshot: SnapshotRef,
/**
 * Files and folders. An empty list means every file that changed.
 */
paths: Array<AbsPath>,
/**
 * Revert everything that was done for the snapshot's prompt, not only the next change.
 */
prompt: boolean,
/**
 * The side to keep, by the id of each [`Conflict`](crate::Conflict).
 */
choices: { [key in string]: Choice }, };

export type Review = {
/**
 * Its `files` are left empty, as the list below has them all.
 */
change: Change,
/**
 * Oldest first, and likewise with no files.
 */
steps: Array<Change>, files: Array<ReviewedFile>, };

export type ReviewedFile = {
/**
 * The path within the project.
 */
name: string,
/**
 * An undo includes it unless told otherwise.
 */
ticked: boolean,
/**
 * The ids of the steps that changed it.
 */
steps: Array<string>,
/**
 * The next four are `None` if the file was not read, for lack of time.
 */
status: Status | null, lines: LineCounts | null, since: Since | null,
/**
 * Why its earlier version cannot come back.
 */
unavailable: string | null,
/**
 * Of its earlier version.
 */
grade: Grade | null, path: AbsPath, change: FileChange,
/**
 * Where a renamed file was.
 */
from: AbsPath | null, ownership: Ownership, };

/**
 * A folder that is searched for stores.
 */
export type Root = { path: AbsPath, origin: RootOrigin, };

export type RootOrigin = "settings" | "tool";

export type RowDiff = {
/**
 * Identifies the row in [`TableScope::rows`](crate::TableScope::rows). In a table with no key, equal rows share
 * one.
 */
key: string, status: RowStatus, cells: Array<CellDiff>, };

export type RowStatus = "missing" | "changed" | "extra";

export type Safeguards = { agents: Array<HookStatus>, projects: Array<ProjectState>,
/**
 * The app or `backtrail record` is running.
 */
recording: boolean,
/**
 * Recording starts at login.
 */
from_login: boolean,
/**
 * Each project that an agent works in later will be protected.
 */
later_projects: boolean,
/**
 * How many bytes of each project's ignored and large files are saved.
 */
project_budget: number,
/**
 * The agents and the projects that protecting everything would turn on.
 */
open_agents: Array<Agent>, open_projects: Array<AbsPath>, };

/**
 * The running service that holds the lease.
 */
export type ServiceStatus = {
/**
 * The id of its process.
 */
pid: number,
/**
 * When it took the lease.
 */
since: string, };

export type SettingsView = { file: AbsPath, preferences: Preferences, starts_at_login: boolean,
/**
 * Closing the window leaves the app in the tray.
 */
has_tray: boolean,
/**
 * Null if the `backtrail` command is not installed for a terminal.
 */
command: CommandPlace | null, };

export type SetupReport = {
/**
 * The parts that were not done, as sentences. All the others were.
 */
failures: Array<string>,
/**
 * The hooks that are installed, and need something more of the person.
 */
waiting: Array<HookStatus>, };

/**
 * What has become of a file since the change.
 */
export type Since = "untouched" | "undone" | "deleted" | "changed";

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
 * The label as the tool recorded it.
 */
label: string | null,
/**
 * A line for people: the label, or a description where the label is missing or made by a machine.
 */
title: string, agent: string | null, tool: string | null, session: string | null,
/**
 * It was taken because an edit was about to be made.
 */
before_edit: boolean, files: number,
/**
 * Kept in the vault, and never pruned.
 */
pinned: boolean, tags: Array<string>,
/**
 * The tool's own id for the prompt that it was taken under. The prompt's first line is then the label.
 */
prompt: string | null,
/**
 * A note on where a session stood. Its one entry is the note itself, and not a version of any file.
 */
note: boolean,
/**
 * Why nothing of it can be read.
 */
unavailable: string | null, };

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

export type StoreDetail = { kind: string,
/**
 * The program that writes it.
 */
tool: string, path: AbsPath, project: AbsPath | null, snapshots: number, bytes: number,
/**
 * The time of the oldest snapshot that can still be read.
 */
oldest: string | null, newest: string | null,
/**
 * When its tool deletes snapshots, as a sentence.
 */
lifetime: string,
/**
 * The time from which its tool may delete the oldest snapshot.
 */
expires: string | null,
/**
 * The place that the user added, if that is how it was found.
 */
added_as: AbsPath | null, problems: Array<Problem>, };

/**
 * All that a host needs in order to show a kind of store without knowing which kind it is.
 */
export type StoreKind = { kind: string, title: string,
/**
 * One sentence that says what such a store holds.
 */
description: string, colour: { light: string, dark: string, },
/**
 * Titles by agent. A snapshot whose `agent` is a key here is shown under that title instead of `title`.
 */
agent_titles: { [key in string]: string },
/**
 * Whether Backtrail can remove snapshots from such a store.
 */
prunable: boolean, };

export type StorePrune = { kind: string, path: AbsPath, project: AbsPath | null,
/**
 * True for the vault, and false for another tool's store.
 */
own: boolean, bytes: number,
/**
 * Newest first.
 */
remove: Array<Verdict>,
/**
 * The snapshots that are past the limits, and are kept anyway.
 */
spared: Array<Verdict>,
/**
 * The versions that go from the snapshots which stay, largest first. Only the vault has any.
 */
versions: Array<OldVersion>, };

export type StoreSummary = { kind: string, path: AbsPath, project: AbsPath | null, snapshots: number, bytes: number, problems: number, };

export type TableAction = "create" | "drop" | "alter" | "change";

/**
 * What a plan does to one table or view.
 */
export type TableChange = { database: AbsPath, table: string, action: TableAction, inserted: number, updated: number, deleted: number,
/**
 * The changes to its definition, such as "the column age is dropped".
 */
alterations: Array<string>, };

export type TableDiff = { name: string, is_view: boolean, status: TableStatus, columns: Array<ColumnDiff>,
/**
 * Rows that only the old side has.
 */
missing: number, changed: number,
/**
 * Rows that only the new side has.
 */
extra: number,
/**
 * One page of the rows that differ, in key order.
 */
rows: Array<RowDiff>, notes: Array<string>, };

/**
 * Which tables to compare, and which of the rows that differ to give for each.
 */
export type TablePage = {
/**
 * The tables to compare. If it is empty, all are compared.
 */
tables: Array<string>, offset: number, limit: number, };

/**
 * How much of a database to restore. The default is every table, removing nothing.
 */
export type TableScope = {
/**
 * The tables to restore. If it is empty, those that were captured are restored, or else all.
 */
tables: Array<string>,
/**
 * If this is not empty, only the rows with these [keys](crate::RowDiff::key) are restored.
 */
rows: Array<string>,
/**
 * Also delete the rows that were added since.
 */
remove_extra: boolean,
/**
 * Like `remove_extra`, and also drop the tables, columns, indexes, triggers and views that were added since.
 */
purge: boolean, };

export type TableStatus = "identical" | "modified" | "added" | "dropped" | "altered";

export type TimeRequest = {
/**
 * Files and folders, which need not exist any more.
 */
paths: Array<AbsPath>,
/**
 * `None` asks for the last known version of each file.
 */
time: string | null,
/**
 * Also delete the files that are known not to have existed then.
 */
purge: boolean, };

export type TimelineRow = {
/**
 * The path that the search found it by, if nothing else about it says why it is listed.
 */
found_by: AbsPath | null,
/**
 * Why Backtrail took it. `None` for another tool's snapshot.
 */
trigger: Trigger | null, id: string,
/**
 * The kind of store.
 */
store: string,
/**
 * The tool's own name for the snapshot.
 */
native_id: string, project: AbsPath, time: string,
/**
 * The label as the tool recorded it.
 */
label: string | null,
/**
 * A line for people: the label, or a description where the label is missing or made by a machine.
 */
title: string, agent: string | null, tool: string | null, session: string | null,
/**
 * It was taken because an edit was about to be made.
 */
before_edit: boolean, files: number,
/**
 * Kept in the vault, and never pruned.
 */
pinned: boolean, tags: Array<string>,
/**
 * The tool's own id for the prompt that it was taken under. The prompt's first line is then the label.
 */
prompt: string | null,
/**
 * A note on where a session stood. Its one entry is the note itself, and not a version of any file.
 */
note: boolean,
/**
 * Why nothing of it can be read.
 */
unavailable: string | null, };

/**
 * A tool that deletes its own snapshots, compared with the number of days for which Backtrail would keep them.
 */
export type ToolRetention = { kind: string, title: string,
/**
 * The tool's own limit. 0 keeps everything.
 */
days: number,
/**
 * It would delete sooner than Backtrail.
 */
sooner: boolean,
/**
 * The settings file that would be written.
 */
file: AbsPath,
/**
 * What takes precedence over that file, so that writing it would change nothing.
 */
overridden_by: string | null,
/**
 * How many of the snapshots that Backtrail knows the tool would delete, given Backtrail's limit.
 */
would_delete: number, };

/**
 * The vault stores this by name, and a snapshot's `tool` shows that name, so the names must not change.
 */
export type Trigger = "manual" | "recorder" | "pre_restore" | "edit" | "write" | "patch" | "shell" | "prompt" | "tool" | "after" | "turn_end";

/**
 * Takes a [`Change`](crate::Change) out of the files, and keeps later work.
 */
export type UndoRequest = {
/**
 * Its id, or the start of that.
 */
change: string,
/**
 * Exactly these files. `None` takes those that start ticked.
 */
files: Array<FileChoice> | null,
/**
 * Whether to put back what it did to git. `None` does so unless only some files are chosen.
 */
with_refs?: boolean,
/**
 * The side to keep, by the id of each [`Conflict`](crate::Conflict).
 */
choices: { [key in string]: Choice }, };

/**
 * What undo and redo would reverse next, and what waits to be settled.
 */
export type UndoState = { undo: LoggedRestore | null, redo: LoggedRestore | null,
/**
 * In any project, newest first.
 */
interrupted: Array<LoggedRestore>, };

/**
 * A file, or some of the files in a folder.
 */
export type Unfit = { path: AbsPath, files: number,
/**
 * As they are on disk now.
 */
bytes: number, };

export type VaultUse = { bytes: number,
/**
 * 0 is no cap.
 */
cap: number, };

/**
 * A snapshot that pruning has looked at.
 */
export type Verdict = { id: string, native_id: string, project: AbsPath, time: string, title: string,
/**
 * Why it stays.
 */
reason: string | null, };

/**
 * One distinct content of a file, however many snapshots hold it.
 */
export type Version = {
/**
 * The newest snapshot that holds it at its best fidelity, with its kind of store and its project.
 */
snapshot: string, store: string, project: AbsPath,
/**
 * The title of the change that made it or, if none is known, of the first snapshot that holds it.
 */
title: string,
/**
 * When it first appeared.
 */
time: string,
/**
 * When the newest snapshot that holds it was taken.
 */
last_seen: string,
/**
 * The id of the change that made it, that change's agent, and the first line of its prompt.
 */
change: string | null, agent: string | null, prompt: string | null, state: Presence, size: number | null, same_as_disk: boolean, reason: string | null,
/**
 * How many snapshots hold it.
 */
snapshots: number,
/**
 * Equal for equal versions, wherever they are held.
 */
key: string, fidelity: Fidelity,
/**
 * How it was got, as a phrase. `None` for a plain copy in a store.
 */
how: string | null, };

/**
 * The lines that a version added to the one before it, and removed.
 */
export type VersionLines = {
/**
 * The `key` of the [`Version`].
 */
key: string, lines: LineCounts, };

/** One function for each call in src-tauri/src/calls/table.rs. */
export const callsThrough = (send: <T>(name: string, args: object) => Promise<T>) => ({
  /** Newest first. Each change lists at most `most_files` of its files. */
  changes: (filter: ChangeFilter, offset: number, limit: number, most_files: number) => send<Array<ChangeGroup>>("changes", {filter, offset, limit, most_files}),
  changeDays: (filter: ChangeFilter) => send<Array<ChangeDay>>("change_days", {filter}),
  changeAgents: () => send<Array<string>>("change_agents", {}),
  countLines: (changes: Array<string>) => send<Array<LineCounts | null>>("count_lines", {changes}),
  review: (change: string) => send<Review>("review", {change}),
  changeDiff: (change: string, path: AbsPath) => send<FileDiff>("change_diff", {change, path}),
  changeTables: (change: string, path: AbsPath, page: TablePage) => send<DatabaseDiff>("change_tables", {change, path, page}),
  /** Call once as the page loads. At the first start it begins a search of the home folder. */
  begin: () => send<null>("begin", {}),
  dismissed: () => send<Array<string>>("dismissed", {}),
  setDismissed: (card: string, is_dismissed: boolean) => send<null>("set_dismissed", {card, is_dismissed}),
  lost: (filter: Filter, most_files: number) => send<Array<LostGroup>>("lost", {filter, most_files}),
  planDeletedBy: (change: string) => send<Offer>("plan_deleted_by", {change}),
  planLost: (filter: Filter, only_unexplained: boolean) => send<Offer>("plan_lost", {filter, only_unexplained}),
  overview: () => send<Overview>("overview", {}),
  stores: () => send<Array<StoreDetail>>("stores", {}),
  /** Null if the snapshot is not a note. */
  note: (snapshot: SnapshotRef) => send<Note | null>("note", {snapshot}),
  days: (filter: Filter) => send<Array<Day>>("days", {filter}),
  activity: (filter: Filter) => send<Activity>("activity", {filter}),
  snapshots: (filter: Filter, offset: number, limit: number) => send<Array<TimelineRow>>("snapshots", {filter, offset, limit}),
  files: (filter: Filter, only_deleted: boolean, limit: number) => send<FilePage>("files", {filter, only_deleted, limit}),
  compare: (snapshot: SnapshotRef) => send<Comparison>("compare", {snapshot}),
  versions: (path: AbsPath) => send<Array<Version>>("versions", {path}),
  versionLines: (path: AbsPath) => send<Array<VersionLines>>("version_lines", {path}),
  /** A side that is null is the disk. */
  fileDiff: (path: AbsPath, left: SnapshotRef | null, right: SnapshotRef | null) => send<FileDiff>("file_diff", {path, left, right}),
  compareTables: (path: AbsPath, left: SnapshotRef, right: SnapshotRef | null, page: TablePage) => send<DatabaseDiff>("compare_tables", {path, left, right, page}),
  /** The matches arrive as events. Searches are numbered from 1, and each one stops those before it. */
  grep: (number: number, text: string, filter: Filter) => send<GrepReport>("grep", {number, text, filter}),
  stopGrep: (number: number) => send<null>("stop_grep", {number}),
  /** Reads a typed time, and gives it in RFC 3339. Null if the text is not a time in the past. */
  parseTime: (text: string) => send<string | null>("parse_time", {text}),
  /** Set `is_from_notice` if the user clicked on the notice that describes the restore being undone. */
  plan: (request: Request, is_from_notice: boolean) => send<Offer>("plan", {request, is_from_notice}),
  /** Asks the user for a file or a folder to restore to. Null if they closed the dialog. */
  planElsewhere: (request: Request, is_one_file: boolean) => send<Offer | null>("plan_elsewhere", {request, is_one_file}),
  /** Plans the same request against the disk as it is now, with purging turned on or off if `purge` is given. */
  planAgain: (plan: string, purge: boolean | null) => send<Preview>("plan_again", {plan, purge}),
  /** Plans the same restore for only some of its files. */
  narrow: (plan: string, paths: Array<AbsPath>) => send<Preview>("narrow", {plan, paths}),
  choose: (plan: string, conflict: string, side: Choice) => send<Preview>("choose", {plan, conflict, side}),
  apply: (plan: string) => send<Report>("apply", {plan}),
  undoState: (project: AbsPath | null) => send<UndoState>("undo_state", {project}),
  restores: () => send<Array<LoggedRestore>>("restores", {}),
  setPinned: (snapshot: SnapshotRef, pinned: boolean) => send<PinReport>("set_pinned", {snapshot, pinned}),
  limits: () => send<Limits>("limits", {}),
  outlook: (limits: Limits) => send<Outlook>("outlook", {limits}),
  planPrune: (limits: Limits) => send<PrunePlan>("plan_prune", {limits}),
  /** Prunes the vault and these stores, and saves the plan's limits as ours and as those of these tools. */
  prune: (plan: string, stores: Array<AbsPath>, tools: Array<string>) => send<PruneReport>("prune", {plan, stores, tools}),
  vaultUse: () => send<VaultUse>("vault_use", {}),
  setVaultCap: (cap: number) => send<VaultUse>("set_vault_cap", {cap}),
  repair: () => send<RepairReport>("repair", {}),
  planForget: (path: AbsPath) => send<ForgetPlan>("plan_forget", {path}),
  forget: (plan: string) => send<null>("forget", {plan}),
  planForgetLabel: (change: string, project: AbsPath) => send<LabelPlan>("plan_forget_label", {change, project}),
  forgetLabel: (plan: string) => send<null>("forget_label", {plan}),
  checkpoint: (project: AbsPath, details: CheckpointDetails) => send<CheckpointReport>("checkpoint", {project, details}),
  /** With no project, asks the user for a folder. Null if they closed the dialog. */
  protect: (project: AbsPath | null) => send<ProtectReport | null>("protect", {project}),
  unprotect: (project: AbsPath) => send<AbsPath>("unprotect", {project}),
  protection: (project: AbsPath) => send<Protection>("protection", {project}),
  safeguards: () => send<Safeguards>("safeguards", {}),
  planProtectAll: () => send<ProtectAllPlan>("plan_protect_all", {}),
  protectAll: (plan: string, starts_at_login: boolean) => send<SetupReport>("protect_all", {plan, starts_at_login}),
  setProjectBudget: (bytes: number) => send<null>("set_project_budget", {bytes}),
  losses: () => send<Array<Loss>>("losses", {}),
  planHook: (agent: Agent, installs: boolean) => send<HookPlan>("plan_hook", {agent, installs}),
  applyHook: (plan: string) => send<null>("apply_hook", {plan}),
  openInEditor: (snapshot: SnapshotRef, path: AbsPath) => send<null>("open_in_editor", {snapshot, path}),
  openInDiffTool: (path: AbsPath, left: SnapshotRef | null, right: SnapshotRef | null) => send<null>("open_in_diff_tool", {path, left, right}),
  /** Shows a copy of that snapshot's version in the file manager, or with no snapshot, the file on disk. */
  reveal: (snapshot: SnapshotRef | null, path: AbsPath) => send<null>("reveal", {snapshot, path}),
  takeOpenRequest: () => send<OpenRequest | null>("take_open_request", {}),
  lookForBrought: () => send<Array<Lookup>>("look_for_brought", {}),
  /** Does what a drop does, with files from a dialog. */
  chooseFiles: () => send<null>("choose_files", {}),
  addHome: () => send<null>("add_home", {}),
  chooseRoots: () => send<null>("choose_roots", {}),
  removeRoot: (root: AbsPath) => send<null>("remove_root", {root}),
  chooseStore: () => send<null>("choose_store", {}),
  removeStore: (place: AbsPath) => send<null>("remove_store", {place}),
  /** Asks the user where a project has moved to, and gives that folder. Null if they closed the dialog. */
  locate: (project: AbsPath) => send<AbsPath | null>("locate", {project}),
  searchAgain: () => send<null>("search_again", {}),
  isSearching: () => send<boolean>("is_searching", {}),
  settings: () => send<SettingsView>("settings", {}),
  setPreferences: (preferences: Preferences) => send<null>("set_preferences", {preferences}),
  linkCommand: () => send<null>("link_command", {}),
  foundPrograms: () => send<FoundPrograms>("found_programs", {}),
  editSettings: () => send<null>("edit_settings", {}),
  geometry: () => send<Geometry>("geometry", {}),
  saveGeometry: (geometry: Geometry) => send<null>("save_geometry", {geometry}),
});
