-- A cache: a change here needs only a new number in the index's file name. Times are Unix milliseconds, and
-- `folded` columns hold text for searching. More indexes are in `lookups.sql`.

CREATE TABLE flags (name TEXT PRIMARY KEY) STRICT;

CREATE TABLE stores (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    path       TEXT NOT NULL UNIQUE,
    kind       TEXT NOT NULL,
    project    TEXT,
    trusted    INTEGER NOT NULL,
    own        INTEGER NOT NULL,           -- Backtrail's own store, which holds copies of the others' snapshots
    moves      TEXT NOT NULL,              -- the moves by which its paths were placed
    cursor     TEXT,
    generation INTEGER NOT NULL DEFAULT 0, -- lets a writer see that another process got there first
    revision   INTEGER NOT NULL DEFAULT 0, -- rises only with changes that people see
    bytes      INTEGER NOT NULL DEFAULT 0,
    snapshot_bytes INTEGER NOT NULL DEFAULT 0 -- the share of `bytes` that its snapshots take up
) STRICT;

CREATE TABLE projects (
    id     INTEGER PRIMARY KEY,
    path   TEXT NOT NULL UNIQUE,
    folded TEXT NOT NULL
) STRICT;

CREATE TABLE snapshots (
    number      INTEGER PRIMARY KEY AUTOINCREMENT,
    series      INTEGER NOT NULL, -- snapshots kept as changes from one another share their first one's number
    store       INTEGER NOT NULL,
    project     INTEGER NOT NULL,
    id          TEXT NOT NULL,
    part        TEXT NOT NULL,    -- the name of the part of its store that it was read from
    key         TEXT NOT NULL,    -- its name within its store
    native_id   TEXT NOT NULL,
    is_copy     INTEGER NOT NULL, -- of a snapshot that another store took first
    kind        TEXT NOT NULL,    -- the kind of store that first took it
    time        INTEGER NOT NULL,
    label       TEXT,
    title       TEXT NOT NULL,
    agent       TEXT,
    tool        TEXT,
    session     TEXT,
    before_edit INTEGER NOT NULL,
    files       INTEGER NOT NULL,
    bytes       INTEGER NOT NULL,
    coverage    TEXT NOT NULL,
    stamp       TEXT NOT NULL,
    folded      TEXT NOT NULL,
    pinned      INTEGER NOT NULL,
    kept_since  INTEGER NOT NULL, -- its time, or when it was copied
    objection   TEXT,             -- why its source would never prune it
    tags        TEXT NOT NULL,
    prompt      TEXT,
    note        INTEGER NOT NULL,
    unavailable TEXT,
    trusted     INTEGER NOT NULL,
    gaps        INTEGER NOT NULL,
    hook        TEXT,             -- JSON, of what Backtrail's own hook saw
    shadowed    INTEGER NOT NULL, -- it is not listed: another record of it is shown in its place, or it holds no state
    UNIQUE (store, key)
) STRICT;
CREATE INDEX snapshots_by_id ON snapshots (id);
CREATE INDEX snapshots_by_series ON snapshots (series, number, shadowed);
CREATE INDEX pinned ON snapshots (number) WHERE pinned;
CREATE INDEX prompted ON snapshots (project) WHERE prompt IS NOT NULL;

CREATE TABLE turns (
    prompt  TEXT NOT NULL,
    store   INTEGER NOT NULL,
    text    TEXT,
    before  TEXT NOT NULL, -- a snapshot's key
    after   TEXT,
    changed TEXT NOT NULL, -- JSON
    partial INTEGER NOT NULL,
    started INTEGER,
    ended   INTEGER,
    PRIMARY KEY (prompt, store, before)
) STRICT, WITHOUT ROWID;
CREATE INDEX turns_by_before ON turns (store, before);

-- A part that never changes, and has nothing but its snapshots, needs no row.
CREATE TABLE parts (
    id    INTEGER PRIMARY KEY,
    store INTEGER NOT NULL,
    name  TEXT NOT NULL,
    stamp TEXT NOT NULL,
    bytes INTEGER NOT NULL,
    memo  TEXT NOT NULL,
    UNIQUE (store, name)
) STRICT;

CREATE TABLE files (
    id     INTEGER PRIMARY KEY,
    path   TEXT NOT NULL UNIQUE,
    folded TEXT NOT NULL
) STRICT;

-- One row serves every snapshot of its series from `since` up to, but not including, `until`. So the index grows
-- with edits, however many snapshots repeat a file.
CREATE TABLE entries (
    series  INTEGER NOT NULL,
    file    INTEGER NOT NULL,
    since   INTEGER NOT NULL,
    until   INTEGER NOT NULL,
    kind    TEXT NOT NULL, -- 'file', 'link', 'absent' or 'unavailable'
    mode    INTEGER,
    size    INTEGER,
    detail  TEXT,          -- the locator, or the reason why it is unavailable
    hash    BLOB,
    modified INTEGER,
    touched INTEGER,
    provenance TEXT,       -- null for a plain copy
    PRIMARY KEY (series, file, since)
) STRICT, WITHOUT ROWID;
CREATE INDEX entries_by_file ON entries (file, series, since, until);

-- What transcripts say happened, as `model/fact.rs` describes it. `replay` makes snapshots of these.
CREATE TABLE facts (
    store     INTEGER NOT NULL,
    part      TEXT NOT NULL,
    time      INTEGER NOT NULL,
    ended     INTEGER NOT NULL,
    project   TEXT NOT NULL,
    may_write INTEGER NOT NULL, -- it is a command that is not read-only
    fact      TEXT NOT NULL     -- JSON
) STRICT;
CREATE INDEX facts_by_part ON facts (store, part);
CREATE INDEX facts_by_time ON facts (time);
CREATE INDEX commands ON facts (time) WHERE may_write;

-- One row: how far the facts have been replayed.
CREATE TABLE replayed (
    since       INTEGER,          -- the earliest time whose facts have come or gone since
    last_number INTEGER NOT NULL, -- of the snapshots
    edits       INTEGER NOT NULL  -- counts those alterations
) STRICT;
INSERT INTO replayed VALUES (NULL, 0, 0);

-- With no store, a problem met while searching. With no snapshot or part, one of the store as a whole.
CREATE TABLE problems (
    store    INTEGER,
    snapshot INTEGER,
    part     INTEGER,
    kind     TEXT NOT NULL,
    path     TEXT NOT NULL,
    message  TEXT NOT NULL
) STRICT;
CREATE INDEX problems_by_snapshot ON problems (snapshot);
CREATE INDEX problems_by_part ON problems (part);

-- What happened between the snapshots, as the `changes` layer has derived it. `model/change.rs` explains the columns
-- that people see, and `change_rows.rs` the rest.
CREATE TABLE changes (
    number      INTEGER PRIMARY KEY,
    id          TEXT NOT NULL UNIQUE,
    parent      INTEGER,          -- the prompt that it is a step of
    kind        TEXT NOT NULL,
    agent       TEXT,
    project     TEXT NOT NULL,
    started     INTEGER NOT NULL,
    latest      INTEGER NOT NULL, -- when it, or its last step, ended
    folded      TEXT,             -- null for a step, whose words its prompt has
    title       TEXT NOT NULL,
    ended       INTEGER,
    complete    INTEGER NOT NULL,
    outcome     TEXT,
    unsaved     TEXT NOT NULL,    -- JSON
    before      INTEGER NOT NULL,
    snapshot    TEXT,
    restore     INTEGER,
    session     TEXT,
    joins       TEXT,
    since       INTEGER NOT NULL,
    until       INTEGER NOT NULL,
    awaits      INTEGER NOT NULL,
    open_states TEXT NOT NULL,    -- JSON
    git_spans   TEXT NOT NULL,    -- JSON
    described   INTEGER NOT NULL,
    links       INTEGER NOT NULL, -- how many it has itself
    removals    INTEGER NOT NULL  -- how many of those leave no file, or an empty one
) STRICT;
-- This one has all that a filter asks about, so that a search never visits the table.
CREATE INDEX timeline ON changes (started, number, parent, kind, agent, project, latest, folded) WHERE parent IS NULL;
CREATE INDEX changes_by_until ON changes (until, since) WHERE parent IS NULL;
CREATE INDEX changes_by_parent ON changes (parent) WHERE parent IS NOT NULL;
CREATE INDEX changes_by_joins ON changes (joins) WHERE joins IS NOT NULL;
CREATE INDEX prompts_by_session ON changes (session, since) WHERE kind = 'prompt';
CREATE INDEX suspects ON changes (latest) WHERE kind != 'restore' AND (removals > 0 OR links >= 3 OR open_states != '[]');
CREATE INDEX risky ON changes (latest)
    WHERE agent IS NOT NULL AND kind IN ('command', 'edit') AND (removals > 0 OR instr(title, 'git ') OR instr(title, 'trash'));
CREATE INDEX awaiting ON changes (project) WHERE awaits > 0;

CREATE TABLE change_links (
    change       INTEGER NOT NULL,
    top          INTEGER NOT NULL, -- the change, or the prompt that it is a step of
    path         TEXT NOT NULL,
    renamed_from TEXT,
    is_open      INTEGER NOT NULL, -- it ends at the disk
    link         TEXT NOT NULL     -- JSON
) STRICT;
CREATE INDEX links_by_change ON change_links (change);
CREATE INDEX links_by_top ON change_links (top);
CREATE INDEX links_by_path ON change_links (path);
CREATE INDEX renames ON change_links (renamed_from) WHERE renamed_from IS NOT NULL;
CREATE INDEX open_links ON change_links (path) WHERE is_open;

-- One row: how far the changes have been derived.
CREATE TABLE derived (
    last_number    INTEGER NOT NULL, -- of the snapshots
    outdated_since INTEGER,          -- the earliest time whose snapshots or turns have since been removed or altered
    edits          INTEGER NOT NULL  -- counts those alterations
) STRICT;
INSERT INTO derived VALUES (0, NULL, 0);
