-- Format 1. Times are Unix milliseconds. A `kind` is 'file', 'link', 'folder' or 'absent'.

-- Every other path is relative to one of these, so a move is one update.
CREATE TABLE projects (
    id   INTEGER PRIMARY KEY,
    path TEXT NOT NULL UNIQUE
) STRICT;

CREATE TABLE blobs (
    id   INTEGER PRIMARY KEY,
    hash BLOB NOT NULL UNIQUE, -- BLAKE3 of the whole content
    size INTEGER NOT NULL
) STRICT;

-- One zstd frame for each MiB of content.
CREATE TABLE chunks (
    blob   INTEGER NOT NULL REFERENCES blobs ON DELETE CASCADE,
    number INTEGER NOT NULL,
    data   BLOB NOT NULL,
    PRIMARY KEY (blob, number)
) STRICT;

CREATE TABLE snapshots (
    number  INTEGER PRIMARY KEY AUTOINCREMENT,
    id      TEXT NOT NULL UNIQUE,
    project INTEGER NOT NULL REFERENCES projects,
    time    INTEGER NOT NULL,
    label   TEXT NOT NULL,
    tool    TEXT NOT NULL
) STRICT;

CREATE TABLE entries (
    snapshot INTEGER NOT NULL REFERENCES snapshots ON DELETE CASCADE,
    path     TEXT NOT NULL,
    kind     TEXT NOT NULL,
    mode     INTEGER,
    blob     INTEGER REFERENCES blobs,
    PRIMARY KEY (snapshot, path)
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
    finished    INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TABLE steps (
    restore     INTEGER NOT NULL REFERENCES restores ON DELETE CASCADE,
    path        TEXT NOT NULL,
    before_kind TEXT NOT NULL,
    before_mode INTEGER,
    before_blob INTEGER REFERENCES blobs,
    after_kind  TEXT NOT NULL,
    after_mode  INTEGER,
    after_blob  INTEGER REFERENCES blobs,
    PRIMARY KEY (restore, path)
) STRICT, WITHOUT ROWID;

CREATE INDEX entries_by_blob ON entries (blob);
CREATE INDEX steps_by_before_blob ON steps (before_blob);
CREATE INDEX steps_by_after_blob ON steps (after_blob);
