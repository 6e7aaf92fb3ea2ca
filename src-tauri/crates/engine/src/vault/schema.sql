-- Format 4. A change here needs the same change in `migration.rs`. Some inserts are positional, so new columns go last.
-- Times are Unix milliseconds.

-- Every other path is relative to one of these, so a move is one update.
CREATE TABLE projects (
    id   INTEGER PRIMARY KEY,
    path TEXT NOT NULL UNIQUE
) STRICT;

CREATE TABLE blobs (
    id     INTEGER PRIMARY KEY,
    hash   BLOB NOT NULL UNIQUE, -- BLAKE3 of the whole content
    size   INTEGER NOT NULL,
    chunks TEXT NOT NULL DEFAULT '[]', -- JSON, of runs of ids: [[first, length], ...]
    depth  INTEGER NOT NULL DEFAULT 0  -- at 0 the ids are of `chunks`, else of `chunk_lists` whose depth is one less
) STRICT;

-- The shared pieces of long lists, each as in `blobs.chunks`.
CREATE TABLE chunk_lists (id INTEGER PRIMARY KEY, runs TEXT NOT NULL UNIQUE) STRICT;

CREATE TABLE chunks (
    id    INTEGER PRIMARY KEY,
    mark  INTEGER NOT NULL, -- the first 64 bits of its BLAKE3 hash
    pack  INTEGER,          -- null if its bytes were lost to damage
    start INTEGER NOT NULL, -- within its pack's plain bytes
    size  INTEGER NOT NULL
) STRICT;
CREATE INDEX chunks_by_mark ON chunks (mark);
CREATE INDEX chunks_by_pack ON chunks (pack);

-- One zstd frame of about 128 KiB of chunks. Packs are cached by id, so an id is never used again.
CREATE TABLE packs (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    size     INTEGER NOT NULL, -- before compression
    is_loose INTEGER NOT NULL, -- it is small, and waits to be compressed together with others
    data     BLOB NOT NULL
) STRICT;
CREATE INDEX loose_packs ON packs (id, size) WHERE is_loose;

-- A checkpoint's coverage can name hundreds of folders and seldom changes, so checkpoints share it.
CREATE TABLE coverages (id INTEGER PRIMARY KEY, json TEXT NOT NULL) STRICT;

-- Our own snapshots, and copies of other stores'. Every hook call adds one, which costs only this row if nothing is new.
CREATE TABLE snapshots (
    number      INTEGER PRIMARY KEY AUTOINCREMENT,
    id          TEXT NOT NULL UNIQUE,
    project     INTEGER NOT NULL REFERENCES projects,
    time        INTEGER NOT NULL,
    title       TEXT NOT NULL,
    tool        TEXT NOT NULL,
    pinned      INTEGER NOT NULL DEFAULT 0,
    label       TEXT,
    tags        TEXT NOT NULL DEFAULT '[]',
    agent       TEXT,
    session     TEXT,
    prompt      TEXT,
    before_edit INTEGER NOT NULL DEFAULT 1,
    note        INTEGER NOT NULL DEFAULT 0,
    files       INTEGER NOT NULL DEFAULT 0,
    -- 'Files', or JSON: {"Tree":{"skip"}}, {"Repositories":{"folders","skip","size_limit"}} or
    -- {"Checkpoint":{"folders","left_out"}}.
    coverage    TEXT NOT NULL DEFAULT 'Files',
    -- Whether its paths outside the project may be restored in place.
    trusted     INTEGER NOT NULL DEFAULT 1,
    -- These four are null unless it is a copy. `origin` is its id in the store that took it.
    origin      TEXT,
    store       TEXT,
    native_id   TEXT,
    copied      INTEGER,
    -- Snapshots that are kept as changes from one another share their first one's number.
    series      INTEGER NOT NULL DEFAULT 0,
    -- It is a checkpoint of its whole project.
    whole       INTEGER NOT NULL DEFAULT 0,
    -- A hash of the names, sizes, times and inodes of all its files. While they stay so, the project is unchanged.
    fingerprint BLOB,
    -- If it is set, it stands in for `coverage`.
    shared_coverage INTEGER REFERENCES coverages,
    -- JSON of what an agent's hook saw, as `model/hook_record.rs` describes it. In such a row's title, U+FFFC is the label.
    hook        TEXT
) STRICT;
CREATE INDEX hook_calls ON snapshots (session) WHERE hook IS NOT NULL;
CREATE INDEX snapshots_by_series ON snapshots (series, number);
CREATE INDEX pins ON snapshots (number) WHERE pinned;
CREATE INDEX whole_checkpoints ON snapshots (project, number) WHERE whole;

-- One row serves every snapshot of its series from `since` up to, but not including, `until`, which is null while the
-- newest has it. So an unchanged checkpoint costs no row here.
CREATE TABLE entries (
    series       INTEGER NOT NULL,
    path         TEXT NOT NULL, -- absolute if it lies outside its project; `repositories.rs` explains those under .git/
    since        INTEGER NOT NULL,
    until        INTEGER,
    kind         TEXT NOT NULL, -- 'file', 'link', 'absent' or 'unavailable'
    mode         INTEGER,
    blob         INTEGER REFERENCES blobs,
    reason       TEXT,          -- why it is unavailable; else, unless it is a plain copy, its fidelity and how it was got
    claimed_size INTEGER,
    modified     INTEGER,       -- when the path came to hold this content, as far as the disk showed
    touched      INTEGER,       -- when it was looked at because it was about to be written
    stat         INTEGER,       -- a hash of its size, times and inode; while they stay so, it need not be read again
    PRIMARY KEY (series, path, since)
) STRICT, WITHOUT ROWID;
CREATE INDEX entries_by_blob ON entries (blob);
CREATE INDEX entries_by_path ON entries (path);
CREATE INDEX entries_by_since ON entries (since);
CREATE INDEX entries_by_until ON entries (until) WHERE until IS NOT NULL;

-- The folders that a checkpoint entered, empty ones too. A row serves a run of snapshots, as in `entries`.
CREATE TABLE folders (
    series INTEGER NOT NULL,
    path   TEXT NOT NULL, -- empty for the project itself
    since  INTEGER NOT NULL,
    until  INTEGER,
    mode   INTEGER NOT NULL,
    PRIMARY KEY (series, path, since)
) STRICT, WITHOUT ROWID;

-- A row is committed before the first file is touched, and marked finished after the last is synced.
CREATE TABLE restores (
    number      INTEGER PRIMARY KEY AUTOINCREMENT,
    id          TEXT NOT NULL UNIQUE, -- part of the names of its temporary files
    action      TEXT NOT NULL,        -- 'restore', 'undo' or 'redo'
    time        INTEGER NOT NULL,
    subject     TEXT NOT NULL,        -- "src/cart.js", "3 files"
    anchor      INTEGER NOT NULL REFERENCES projects, -- what its steps are relative to
    project     INTEGER NOT NULL REFERENCES projects, -- where it wrote
    origin      INTEGER NOT NULL REFERENCES projects, -- whose snapshot it restored
    pre_restore INTEGER REFERENCES snapshots,
    follows     INTEGER UNIQUE REFERENCES restores,   -- the restore that it reverses or finishes
    finished    INTEGER NOT NULL DEFAULT 0,
    settled     INTEGER NOT NULL DEFAULT 0            -- set when the restore that followed it is pruned
) STRICT;
CREATE INDEX restores_by_pre_restore ON restores (pre_restore);

-- A kind is 'file', 'link', 'folder' or 'absent'. It is 'edited' for a change to a database through SQLite, whose
-- blob `sqlite/tables/edit.rs` describes.
CREATE TABLE steps (
    restore     INTEGER NOT NULL REFERENCES restores ON DELETE CASCADE,
    path        TEXT NOT NULL,
    before_kind TEXT NOT NULL,
    before_mode INTEGER,
    before_blob INTEGER REFERENCES blobs,
    after_kind  TEXT NOT NULL,
    after_mode  INTEGER,
    after_blob  INTEGER REFERENCES blobs,
    -- JSON: {"owner","extended","names"}. The second is null unless the step puts back what another replaced.
    before_attributes TEXT,
    after_attributes  TEXT,
    git_name          TEXT, -- null unless it is a step in git: `GitStep::name`
    PRIMARY KEY (restore, path)
) STRICT, WITHOUT ROWID;
CREATE INDEX steps_by_before_blob ON steps (before_blob);
CREATE INDEX steps_by_after_blob ON steps (after_blob);

-- The ids of the changes that a restore undid: first the one that was asked for, then its steps that went whole.
-- The first starts with "part:" if some of it was to stay.
CREATE TABLE reverted (
    restore  INTEGER NOT NULL REFERENCES restores ON DELETE CASCADE,
    position INTEGER NOT NULL,
    change   TEXT NOT NULL,
    PRIMARY KEY (restore, position)
) STRICT, WITHOUT ROWID;

-- The ids of the changes whose undoing was asked for and could do nothing. Undoing the last step moves on past them.
CREATE TABLE passed_over (change TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

-- The snapshots that follow pruned steps. What changed before one of them is not known to be the person's doing.
CREATE TABLE gaps (snapshot INTEGER PRIMARY KEY REFERENCES snapshots ON DELETE CASCADE) STRICT;

-- Other stores' snapshots that have been copied once, and are not copied again after they are pruned.
CREATE TABLE kept (
    project INTEGER NOT NULL REFERENCES projects,
    origin  TEXT NOT NULL,
    PRIMARY KEY (project, origin)
) STRICT, WITHOUT ROWID;

-- What the store of a copy knew of the prompt that started from it.
CREATE TABLE turns (
    before  INTEGER NOT NULL REFERENCES snapshots ON DELETE CASCADE,
    prompt  TEXT NOT NULL,
    text    TEXT,
    after   INTEGER,       -- may have been pruned
    changed TEXT NOT NULL, -- JSON, of paths as in `entries`
    partial INTEGER NOT NULL,
    PRIMARY KEY (before, prompt)
) STRICT, WITHOUT ROWID;

-- The databases of a snapshot that were named with --db, and the tables that a restore takes by default.
CREATE TABLE captures (
    snapshot INTEGER NOT NULL REFERENCES snapshots ON DELETE CASCADE,
    path     TEXT NOT NULL,
    tables   TEXT NOT NULL, -- JSON; an empty list means all
    PRIMARY KEY (snapshot, path)
) STRICT, WITHOUT ROWID;

-- The tables that another tool captured row by row. `sources/kept_rows.rs` describes the blob.
CREATE TABLE captured_rows (
    snapshot INTEGER NOT NULL REFERENCES snapshots ON DELETE CASCADE,
    path     TEXT NOT NULL,
    name     TEXT NOT NULL,
    ddl      TEXT,
    blob     INTEGER NOT NULL REFERENCES blobs,
    PRIMARY KEY (snapshot, path, name)
) STRICT, WITHOUT ROWID;
CREATE INDEX captured_rows_by_blob ON captured_rows (blob);

-- The versions that were pruned, from any store, so that an older one is never passed off as one of them.
CREATE TABLE pruned (
    path     TEXT NOT NULL,    -- absolute
    time     INTEGER NOT NULL, -- when it was recorded
    modified INTEGER,          -- as in `entries`
    mark     INTEGER,          -- 64 bits of its hash; 0 if that is not known, and null if the file was missing
    until    INTEGER,          -- set if the row stands for many old versions, of which the last was recorded then
    PRIMARY KEY (path, time)
) STRICT, WITHOUT ROWID;

-- When the cap last took from a project, and the latest time at which anything that it took was on disk.
CREATE TABLE cap_cuts (
    project INTEGER PRIMARY KEY REFERENCES projects,
    time    INTEGER NOT NULL,
    until   INTEGER NOT NULL
) STRICT;

-- 64 bits of a hash of each thing that was forgotten, so that it is not saved again unasked: a content, a content at a
-- path or in a project, or a label.
CREATE TABLE forgotten (mark INTEGER PRIMARY KEY) STRICT;

-- One row. `count` rises whenever rows that were listed before are altered. `is_pending` is set until the file has
-- been rewritten, so that nothing erased lingers in its free space.
CREATE TABLE erasures (count INTEGER NOT NULL, is_pending INTEGER NOT NULL DEFAULT 0) STRICT;
INSERT INTO erasures VALUES (0, 0);

-- The files that were ignored when they were saved, and so may hold secrets, even once the rule is gone.
CREATE TABLE ignored (path TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

-- Each .backtrailignore as a checkpoint last read it. It counts while the file is gone or unreadable.
CREATE TABLE saved_rules (folder TEXT PRIMARY KEY, bytes BLOB NOT NULL) STRICT;

-- For each relink, the numbers of the rows that it moved, as JSON: {"snapshots","restores"}.
CREATE TABLE relinks (number INTEGER PRIMARY KEY, moved TEXT NOT NULL) STRICT;
